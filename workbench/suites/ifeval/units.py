"""Counting sentences and tokens, and naming languages, the same way every time and with no download."""

import re
from functools import cache, lru_cache
from typing import Any

_MARKS = ")\";}]*:@'({["
_STOP = re.compile(rf"[.?!](?=[\s{re.escape(_MARKS)}])")
_NEXT = re.compile(r"\s*(\S)")
_NUMBER = re.compile(r"-?[.,]?\d[\d,.-]*")
_ABBREVIATIONS = frozenset(
    re.findall(r"\S+", "mr mrs ms dr prof sr jr st vs inc ltd co corp u.s u.k u.s.a a.m p.m ph.d d.c")
)
_FUSED = re.compile(r"\b(can(?=not\b)|gim(?=me\b)|gon(?=na\b)|got(?=ta\b)|lem(?=me\b)|wan(?=na\b))", re.IGNORECASE)
_BREAK = re.compile(r"""\s+|--|\.{2,}|[:,](?!\d)|[`;@#$%&?!*()\[\]{}<>"«»“”‘’„]""")
_CLITIC = re.compile(r"(?<=[^'])(?:'s|'m|'d|'ll|'re|'ve|n't|'S|'M|'D|'LL|'RE|'VE|N'T)$")


def _period_ends_sentence(text: str, index: int) -> bool:
    start = index
    while start and not text[start - 1].isspace() and text[start - 1] not in _MARKS:
        start -= 1
    word = text[start:index]
    following = _NEXT.match(text, index + 1)
    after = following[1] if following else " "
    continues = after.islower() or after in ";:,.!?"
    if word.endswith(".") or word.lower() in _ABBREVIATIONS:
        return False
    if len(word) == 1 and word.isalpha():
        return not (continues or (word.isupper() and after.isupper()))
    return not (continues and _NUMBER.fullmatch(word))


def count_sentences(text: str) -> int:
    text = text.rstrip()
    last = len(text.rstrip("\"')]}"))
    return 1 + sum(
        stop.end() < last and (stop[0] != "." or _period_ends_sentence(text, stop.start()))
        for stop in _STOP.finditer(text)
    )


def capital_tokens(text: str) -> list[tuple[int, int]]:
    """Where the all-capital tokens are."""
    cuts = sorted([gap.span() for gap in _BREAK.finditer(text)] + [(m.end(), m.end()) for m in _FUSED.finditer(text)])
    spans, start = [], 0
    for end, following in [*cuts, (len(text), len(text))]:
        clitic = _CLITIC.search(text[start:end].rstrip(".'"))
        middle = start + clitic.start() if clitic else end
        spans += [(a, b) for a, b in ((start, middle), (middle, end)) if text[a:b].isupper()]
        start = following
    return spans


@cache
def _detectors() -> Any:
    from pathlib import Path

    from langdetect import detector_factory  # loading its profiles takes 0.3 s

    factory = detector_factory.DetectorFactory()
    # Sorted, because the order of the sums, and so a close call, must not depend on the file system.
    profiles = sorted(Path(detector_factory.PROFILES_DIRECTORY).iterdir())
    factory.load_json_profile([path.read_text("utf-8") for path in profiles])
    factory.set_seed(0)
    return factory


@lru_cache(maxsize=16)
def language_of(text: str) -> str | None:
    """None when the text has nothing to go by."""
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text[:100_000])
    try:
        return str(detector.detect())
    except LangDetectException:
        return None
