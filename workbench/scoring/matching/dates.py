"""Dates in folded text, however they are spelled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.scoring.matching.numbers import ORDINALS, chinese_value
from workbench.scoring.matching.packs import PACKS

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_FOREIGN = {name: n for pack in PACKS.values() for n, name in enumerate(pack.words.months.split(), 1)}
_FOREIGN_FORM = re.compile(
    rf"(?<![\w.,])(?P<day>\d\d?)(?:\.|er| de)? (?P<month>{'|'.join(_FOREIGN)})\b(?:(?: del?)? (?P<year>\d{{4}}))?",
    re.ASCII,
)
_DAY = rf"(?:\d{{1,2}}(?:st|nd|rd|th)?|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)}))(?![a-z\d]|[.,:]\d\b)"
_TO = r"(?: ?- ?| (?:to|and|through|until|&) (?:the )?)"
_YEAR = r"(?:(?:, ?| | of )(?P<year>\d{4})(?!\d))"
_ZH = "[\\d一二三四五六七八九十]{1,3}"
_FORMS = tuple(
    re.compile(form, re.ASCII)
    for form in (
        rf"\b{_MONTH} ?(?:the )?(?P<day>{_DAY})(?:{_TO}(?P<last>{_DAY}))?{_YEAR}?",
        rf"(?<![\w.,])(?P<day>{_DAY})(?:{_TO}(?P<last>{_DAY}))?(?: day)?(?: of)?[ -]?{_MONTH}(?:-?{_YEAR})?",
        rf"\b{_MONTH}{_YEAR}",
        r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"(?:(?P<year>\d{{4}})年)?(?<![\d十])(?P<month>{_ZH})月(?:份|(?P<day>{_ZH})(?:[日号]|(?=[-至到~])|$)"
        rf"(?:[-至到~和、](?P<last>{_ZH})[日号])?)?",
    )
)
_NAMED = re.compile("|".join((*_NAMES, *_FOREIGN)))  # without it, the slow forms cannot match
_SLASHED = re.compile(r"(?<![\d/.-])(\d\d?)[/.-](\d\d?)[/.-](\d{4})(?!\d)", re.ASCII)


class Date(NamedTuple):
    year: int | None
    month: int
    day: int | None
    start: int
    end: int
    ambiguous: bool = False
    """Written like 01/02/2024, which reads two ways."""


def _number(word: str) -> int:
    if digits := re.match(r"[0-9]+", word):
        return int(digits[0])
    if not word.isascii():
        return chinese_value(word)
    if word in _FOREIGN:
        return _FOREIGN[word]
    if word[:3] in _NAMES:
        return _NAMES.index(word[:3]) + 1
    *tens, unit = re.split("[ -]", word)
    return ORDINALS[unit] + (0 if not tens else 20 if tens[0] == "twenty" else 30)


def find_dates(text: str) -> Iterator[Date]:
    """Every date, with both ends of a range. "February 2022" has no day."""
    taken = bytearray(len(text))
    for form in (*_FORMS[:2], _FOREIGN_FORM, *_FORMS[2:]) if _NAMED.search(text) else _FORMS[3:]:
        for hit in form.finditer(text):
            start, end = hit.span()
            if taken[hit.start("month")]:
                continue
            taken[start:end] = b"\1" * (end - start)
            parts = hit.groupdict()
            year, month = int(parts["year"]) if parts["year"] else None, _number(parts["month"])
            days = [_number(day) for day in (parts.get("day"), parts.get("last")) if day]
            for day in days or (None,):
                yield Date(year, month, day, start, end - (text[end - 1] == "."))
    for hit in _SLASHED.finditer(text):
        a, b, year = map(int, hit.groups())
        readings = {(month, day) for month, day in ((a, b), (b, a)) if month <= 12}
        if "." in hit[0] and b <= 12:  # with dots, the day comes first
            readings = {(b, a)}
        for month, day in sorted(readings):
            yield Date(year, month, day, *hit.span(), ambiguous=len(readings) > 1)


def reads_two_ways(text: str) -> bool:
    """Whether `text` is a date like 01/02/2024."""
    return bool(_SLASHED.fullmatch(text)) and any(date.ambiguous for date in find_dates(text))
