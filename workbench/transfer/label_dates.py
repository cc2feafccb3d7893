"""Parsing and comparing the dates of labels, in the formats that people and their tools write."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

_UNIX_TIME = re.compile(r"\d{10}(?:\d{3})?(?:\.\d+)?")  # in seconds or milliseconds
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d")  # in either order


def _with_zone(time: datetime) -> datetime:
    return time.replace(tzinfo=time.tzinfo or UTC)


def _parse(stamp: str, day_first: bool) -> datetime | None:
    """Parse a date in any format. Return None if it is not a date, or has no year."""
    from dateutil import parser

    year_first = re.match(r"\d{4}", stamp) is not None
    with suppress(ValueError, OverflowError):
        time = parser.parse(stamp, dayfirst=day_first and not year_first, default=datetime(1, 1, 1))
        if time.year > 1:
            return _with_zone(time)
    return None


def readings(stamp: str) -> set[datetime]:
    """Return every time that a stamp may mean: two for 10/2/2026, and none for a non-date. The default zone is UTC."""
    with suppress(ValueError):
        return {_with_zone(datetime.fromisoformat(stamp))}
    if _UNIX_TIME.fullmatch(stamp):
        number = float(stamp)
        seconds = number if number < 1e10 else number / 1000
        return {datetime.fromtimestamp(seconds, UTC)}
    times = (_parse(stamp, day_first=False), _parse(stamp, day_first=True))
    return {time for time in times if time is not None}


def is_ambiguous(stamp: str) -> bool:
    return len(readings(stamp)) > 1


def is_later(stamp: str, other: str) -> bool:
    """Return whether `stamp` is after `other` in every reading of both. Return False if either is not a date."""
    times = readings(stamp)
    other_times = readings(other)
    if not times or not other_times:
        return False
    return min(times) > max(other_times)


def is_day_first(stamps: Iterable[str]) -> bool | None:
    """Return whether a file writes the day before the month, or None if its dates do not show this or disagree."""
    evidence = set()
    for stamp in stamps:
        if match := _DAY_AND_MONTH.match(stamp):
            first, second = map(int, match.groups())
            if max(first, second) > 12:
                evidence.add(first > 12)
    return evidence.pop() if len(evidence) == 1 else None


def disambiguated(stamp: str, day_first: bool | None) -> str:
    """Convert an ambiguous stamp to ISO form, if its file shows which reading is meant. Other stamps are unchanged."""
    if day_first is None or not is_ambiguous(stamp):
        return stamp
    time = _parse(stamp, day_first)
    return time.isoformat() if time else stamp
