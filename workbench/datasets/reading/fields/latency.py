"""Reading how long a logged response took."""

import re
from collections.abc import Iterable
from statistics import median

from workbench.datasets.reading.columns import plain_name

_UNITS = r"ms|msecs?|millis|milliseconds?|s|secs?|seconds?"
_NAME = re.compile(
    r"(?:total|response|request|e2e)?(?:latency|duration|elapsed(?:time)?|responsetime|totaltime|timetaken)"
    rf"(?:in)?(?P<unit>{_UNITS})?"
)
_VALUE = re.compile(rf"(?i)\s*(?P<number>\d+(?:,\d{{3}})*(?:\.\d+)?|\d+,\d\d?)\s*(?P<unit>{_UNITS})?\s*")
_LONGEST_USUAL_SECONDS = 100


def is_latency(name: str) -> bool:
    return bool(_NAME.fullmatch(plain_name(name.rpartition(".")[2])))


def _number(value: re.Match[str]) -> float:
    has_decimal_comma = re.fullmatch(r"\d+,\d\d?", value["number"])
    return float(value["number"].replace(",", "." if has_decimal_comma else ""))


def unit_of(name: str, values: Iterable[object]) -> tuple[str, bool]:
    """Return the column's unit, and whether the file states it. Otherwise the size of the values decides."""
    named = _NAME.fullmatch(plain_name(name.rpartition(".")[2]))
    if named and named["unit"]:
        return named["unit"], True
    bare = [_number(found) for value in values if (found := _VALUE.fullmatch(str(value))) and not found["unit"]]
    if not bare:
        return "seconds", True
    return "seconds" if median(bare) < _LONGEST_USUAL_SECONDS else "milliseconds", False


def seconds_in(value: object, unit: str) -> float | None:
    """Return a cell's time in seconds, or None if it is not a time. A unit in the cell overrides the column's."""
    found = _VALUE.fullmatch(str(value))
    if not found:
        return None
    return _number(found) / 1000 if (found["unit"] or unit).lower().startswith("m") else _number(found)
