"""The language packs for detecting rejections and error flags, and the choice of packs for a text."""

import re
from pathlib import Path

from workbench.scoring.matching.packs import en_patterns, zh_patterns
from workbench.scoring.matching.packs.loading import load_pack
from workbench.scoring.matching.phrases import Pack

_PATTERNS = {"en": en_patterns.PHRASES, "zh": zh_patterns.PHRASES}
_FILES = sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
PACKS = {path.stem: load_pack(path, _PATTERNS.get(path.stem, ())) for path in _FILES}
_PHRASE_NAMES = [phrase.name for pack in PACKS.values() for phrase in pack.phrases]
NAMES = tuple(dict.fromkeys([*_PHRASE_NAMES, *(text for text, _ in en_patterns.FUZZY)]))

_ENGLISH_ENDING = re.compile(r"[a-z]{4}(?:ed|ly|ght)\b")
# Some of these words occur in other languages too, but rarely two of them together.
_ALSO_ENGLISH = frozenset(
    ["on", "at", "to", "for", "his", "her", "its", "their", "took", "won", "been", "will", "said"]
)
_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile("[\u0370-\u03ff\u0500-\u1cff]")
_NOT_RUSSIAN = re.compile("[іїєґўјљњћџ]")
# A rejection nearly always contains "not". These are the words for it in some languages that have no pack.
_NOT = "niet geen nie brak ikke ingen inte ej ei nem nincs nu tidak bukan degil yok khong nelze neni nemohu nema hindi"
_OTHER_NEGATIONS = frozenset(_NOT.split())


def _may_be_in(pack: Pack, text: str, words: set[str], english_words: int) -> bool:
    if pack.script:
        return not text.isascii() and re.search(pack.script, text) is not None
    return not english_words or len(words & pack.common) > english_words / 2


def languages_of(text: str) -> tuple[str, ...]:
    """Return the packs to read folded `text` with. English is always included, since models fall back to it."""
    words = set(_WORD.findall(text[:2000]))
    english_words = len(words & PACKS["en"].common)
    return tuple(code for code, pack in PACKS.items() if code == "en" or _may_be_in(pack, text, words, english_words))


def _known_words(words: list[str]) -> int:
    return max(sum(word in pack.common for word in words) for pack in PACKS.values())


def lacks_a_pack(text: str, question: str) -> bool:
    """Return whether folded `text` seems to be in a language that no pack reads."""
    text = text[:1000]
    if not text.isascii():
        if len(_OTHER_SCRIPT.findall(text)) > len(text) / 5 or _NOT_RUSSIAN.search(text):
            return True
        if any(pack.script and re.search(pack.script, text) for pack in PACKS.values()):
            return False
    words = _WORD.findall(text)
    negations = sum(word in _OTHER_NEGATIONS for word in words)
    if len(words) > 1 and negations and _known_words(words) <= max(negations, len(words) / 8):
        return True
    if (_ENGLISH_ENDING.search(text) and text.isascii()) or len(_ALSO_ENGLISH.intersection(words)) > 1:
        return False
    asked = _WORD.findall(question)
    return (
        len(words) > 3
        and not _known_words(words)
        and (len(words) > 11 or not text.isascii() or (len(asked) > 2 and not _known_words(asked)))
    )


def any_word(kind: str) -> str:
    """Return a pattern that matches the named field of any pack's `Words`."""
    return "|".join(filter(None, (getattr(pack.words, kind) for pack in PACKS.values())))
