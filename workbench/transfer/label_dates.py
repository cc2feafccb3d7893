"""When a label was given, from a date as people and their tools write it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

_UNIX_TIME = re.compile(r"\d{10}(?:\d{3})?(?:\.\d+)?")


def readings(stamp: str) -> set[datetime]:
    """Every time that it may mean: two for 10/2/2026, and none if it is no date. Without a zone, it is UTC."""
    with suppress(ValueError):
        time = datetime.fromisoformat(stamp)
        return {time.replace(tzinfo=time.tzinfo or UTC)}
    if _UNIX_TIME.fullmatch(stamp):
        seconds = float(stamp)
        return {datetime.fromtimestamp(seconds if seconds < 1e10 else seconds / 1000, UTC)}
    return set(filter(None, (_parse(stamp, day_first=False), _parse(stamp, day_first=True))))


def _parse(stamp: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    year_first = re.match(r"\d{4}", stamp) is not None
    with suppress(ValueError, OverflowError):
        time = parser.parse(stamp, dayfirst=day_first and not year_first, default=datetime(1, 1, 1))
        if time.year > 1:
            return time.replace(tzinfo=time.tzinfo or UTC)
    return None


def is_later(stamp: str, other: str) -> bool:
    """False where either is no date, or where the order depends on how one is read."""
    ours, theirs = readings(stamp), readings(other)
    return bool(ours and theirs) and min(ours) > max(theirs)


def is_day_first(stamps: Iterable[str]) -> bool | None:
    """Whether a file writes the day before the month. None if none of its dates shows that, or they disagree."""
    shown = set()
    for stamp in stamps:
        if numbers := re.match(r"(\d\d?)[/.-](\d\d?)[/.-]\d", stamp):
            first, second = map(int, numbers.groups())
            if max(first, second) > 12:
                shown.add(first > 12)
    return shown.pop() if len(shown) == 1 else None


def unambiguous(stamp: str, day_first: bool | None) -> str:
    """In ISO form if it reads two ways and its file shows which is meant. Otherwise as it was written."""
    if day_first is None or len(readings(stamp)) < 2 or not (time := _parse(stamp, day_first)):
        return stamp
    return time.isoformat()
