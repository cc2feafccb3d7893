"""Finding dates in folded text, in any format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.scoring.matching.numbers import ORDINALS, chinese_value
from workbench.scoring.matching.packs import PACKS

_MONTH_PREFIXES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_FOREIGN_MONTHS = {name: number for pack in PACKS.values() for number, name in enumerate(pack.words.months.split(), 1)}
_DAY = rf"(?:\d{{1,2}}(?:st|nd|rd|th)?|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)}))(?![a-z\d]|[.,:]\d\b)"
_TO = r"(?: ?- ?| (?:to|and|through|until|&) (?:the )?)"
_DAY_OR_RANGE = rf"(?P<day>{_DAY})(?:{_TO}(?P<last_day>{_DAY}))?"
_YEAR = r"(?:(?:, ?| | of )(?P<year>\d{4})(?!\d))"
_ZH_NUMBER = "[\\d一二三四五六七八九十]{1,3}"

_MONTH_FIRST = re.compile(rf"\b{_MONTH} ?(?:the )?{_DAY_OR_RANGE}{_YEAR}?", re.ASCII)
_DAY_FIRST = re.compile(rf"(?<![\w.,]){_DAY_OR_RANGE}(?: day)?(?: of)?[ -]?{_MONTH}(?:-?{_YEAR})?", re.ASCII)
_FOREIGN = re.compile(
    rf"(?<![\w.,])(?P<day>\d\d?)(?:\.|er| de)? (?P<month>{'|'.join(_FOREIGN_MONTHS)})\b"
    r"(?:(?: del?)? (?P<year>\d{4}))?",
    re.ASCII,
)
_MONTH_AND_YEAR = re.compile(rf"\b{_MONTH}{_YEAR}", re.ASCII)
_YEAR_FIRST = re.compile(r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)", re.ASCII)
_CHINESE = re.compile(
    rf"(?:(?P<year>\d{{4}})年)?(?<![\d十])(?P<month>{_ZH_NUMBER})月"
    rf"(?:份|(?P<day>{_ZH_NUMBER})(?:[日号]|(?=[-至到~])|$)(?:[-至到~和、](?P<last_day>{_ZH_NUMBER})[日号])?)?",
    re.ASCII,
)
_YEAR_LAST = re.compile(r"(?<![\d/.-])(\d\d?)[/.-](\d\d?)[/.-](\d{4})(?!\d)", re.ASCII)

# Where two forms match the same month, the earlier one wins.
_FORMS_WITHOUT_MONTH_NAME = (_YEAR_FIRST, _CHINESE)
_ALL_FORMS = (_MONTH_FIRST, _DAY_FIRST, _FOREIGN, _MONTH_AND_YEAR, *_FORMS_WITHOUT_MONTH_NAME)
_MONTH_NAME = re.compile("|".join((*_MONTH_PREFIXES, *_FOREIGN_MONTHS)))  # without one, the slow forms cannot match


class Date(NamedTuple):
    """A date, with its span in the folded text."""

    year: int | None
    month: int
    day: int | None
    start: int
    end: int
    ambiguous: bool = False
    """Whether it is written like 01/02/2024, where day and month could be swapped."""


def _day_or_month_number(word: str) -> int:
    """Return the number of a day or a month that is written in digits or in words."""
    if digits := re.match(r"[0-9]+", word):
        return int(digits[0])
    if not word.isascii():
        return chinese_value(word)
    if word in _FOREIGN_MONTHS:
        return _FOREIGN_MONTHS[word]
    if word[:3] in _MONTH_PREFIXES:
        return _MONTH_PREFIXES.index(word[:3]) + 1
    tens, _, ordinal = word.replace("-", " ").rpartition(" ")
    return {"": 0, "twenty": 20, "thirty": 30}[tens] + ORDINALS[ordinal]


def _dates_of(match: re.Match[str]) -> Iterator[Date]:
    """Yield the date that one of the forms matched, or both ends of its range."""
    fields = match.groupdict()
    year = int(fields["year"]) if fields["year"] else None
    month = _day_or_month_number(fields["month"])
    days = [_day_or_month_number(day) for day in (fields.get("day"), fields.get("last_day")) if day]
    start, end = match.span()
    if match[0].endswith("."):
        end -= 1
    if not days:
        yield Date(year, month, None, start, end)
    for day in days:
        yield Date(year, month, day, start, end)


def _year_last_readings(match: re.Match[str]) -> Iterator[Date]:
    """Yield each valid reading of a date like 01/02/2024."""
    first, second, year = map(int, match.groups())
    if "." in match[0] and second <= 12:  # with dots, the day comes first
        readings = {(second, first)}
    else:
        readings = {(month, day) for month, day in ((first, second), (second, first)) if month <= 12}
    for month, day in sorted(readings):
        yield Date(year, month, day, match.start(), match.end(), ambiguous=len(readings) > 1)


def find_dates(text: str) -> Iterator[Date]:
    """Yield every date in folded text, with both ends of a range. "February 2022" has no day."""
    forms = _ALL_FORMS if _MONTH_NAME.search(text) else _FORMS_WITHOUT_MONTH_NAME
    is_taken = bytearray(len(text))
    for form in forms:
        for match in form.finditer(text):
            if is_taken[match.start("month")]:
                continue
            start, end = match.span()
            is_taken[start:end] = b"\1" * (end - start)
            yield from _dates_of(match)
    for match in _YEAR_LAST.finditer(text):
        yield from _year_last_readings(match)


def reads_two_ways(text: str) -> bool:
    """Return whether `text` is an ambiguous date, like 01/02/2024."""
    return bool(_YEAR_LAST.fullmatch(text)) and any(date.ambiguous for date in find_dates(text))
