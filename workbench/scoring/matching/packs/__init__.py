"""The languages whose rejections and error flags can be read, and telling which of them a text may be in."""

import re

from workbench.scoring.matching.normalise import has_chinese
from workbench.scoring.matching.packs import de, en, es, fr, zh

PACKS = {"en": en.PACK, "zh": zh.PACK, "de": de.PACK, "es": es.PACK, "fr": fr.PACK}
NAMES = tuple(
    dict.fromkeys([*(one.name for pack in PACKS.values() for one in pack.phrases), *(text for text, _ in en.FUZZY)])
)

_ENGLISH_ENDING = re.compile(r"[a-z]{4}(?:ed|ly|ght)\b")
# Some of these stand in other languages too, but hardly two of them.
_ALSO_ENGLISH = frozenset(
    ["on", "at", "to", "for", "his", "her", "its", "their", "took", "won", "been", "will", "said"]
)
_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u3040-\u30ff\uac00-\ud7af]")
# Whoever declines says "not". These are the words for it in some languages that have no pack.
_NOT = """non nessun nessuna nao nenhum nenhuma niet geen nie brak ikke ingen inte ej ei nem nincs nu tidak bukan degil
yok khong nelze neni nemohu nema hindi"""
_OTHER_NEGATIONS = frozenset(_NOT.split())


def languages_of(text: str) -> tuple[str, ...]:
    """The packs to read folded `text` with. English always counts, since models fall back on it."""
    words = set(_WORD.findall(text[:2000]))
    english = len(words & en.PACK.common)
    others = [
        code
        for code, pack in PACKS.items()
        if code not in ("en", "zh") and (len(words & pack.common) > english / 2 or not english)
    ]
    return ("en", *(["zh"] if has_chinese(text) else []), *others)


def _known_words(words: list[str]) -> int:
    return max(sum(word in pack.common for word in words) for pack in PACKS.values())


def lacks_a_pack(text: str, question: str) -> bool:
    """Whether folded `text` seems to be in a language that no pack reads."""
    text = text[:1000]
    if not text.isascii():
        if len(_OTHER_SCRIPT.findall(text)) > len(text) / 5:
            return True
        if has_chinese(text):
            return False
    words = _WORD.findall(text.replace("non-", ""))
    known = _known_words(words)
    negations = sum(word in _OTHER_NEGATIONS for word in words)
    if len(words) > 1 and negations and known <= max(negations, len(words) / 8):
        return True
    if (_ENGLISH_ENDING.search(text) and text.isascii()) or len(_ALSO_ENGLISH.intersection(words)) > 1:
        return False
    asked = _WORD.findall(question)
    return (
        len(words) > 3
        and not known
        and (len(words) > 11 or not text.isascii() or (len(asked) > 2 and not _known_words(asked)))
    )


def any_word(kind: str) -> str:
    """A pattern for what the packs' `Words` give under this name."""
    return "|".join(filter(None, (getattr(pack.words, kind) for pack in PACKS.values())))
