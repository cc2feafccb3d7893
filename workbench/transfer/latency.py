"""Reading how long a logged response took."""

import re
from collections.abc import Sequence
from statistics import median

from workbench.datasets.reading.columns import TIME_UNITS, match_latency

_VALUE = re.compile(rf"(?i)\s*(?P<number>\d+(?:,\d{{3}})*(?:\.\d+)?|\d+,\d\d?)\s*(?P<unit>{TIME_UNITS})?\s*")
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_LONGEST_USUAL_SECONDS = 100
_LONGEST_SECONDS = 1000


def _has_decimal_comma(value: object) -> bool:
    found = _VALUE.fullmatch(str(value))
    return bool(found and re.fullmatch(r"\d+,\d\d?|0,\d+", found["number"]))


class LatencyColumn:
    def __init__(self, name: str, values: Sequence[object]) -> None:
        """Work out the column's unit. If the file does not state it, the size of the values decides."""
        self._comma = "." if any(map(_has_decimal_comma, values)) else ""
        named = match_latency(name)
        matches = filter(None, (_VALUE.fullmatch(str(value)) for value in values))
        bare = [self._number(found) for found in matches if not found["unit"]]
        self.unit = named["unit"] if named and named["unit"] else "seconds"
        self.is_guessed = bool(bare) and not (named and named["unit"])
        if self.is_guessed and (median(bare) >= _LONGEST_USUAL_SECONDS or max(bare) >= _LONGEST_SECONDS):
            self.unit = "milliseconds"
        self.unread = [value for value in values if value not in (None, "") and self.seconds_in(value) is None]

    def _number(self, value: re.Match[str]) -> float:
        number = value["number"]
        return float(number.replace(",", self._comma if number.count(",") == 1 and "." not in number else ""))

    def seconds_in(self, value: object) -> float | None:
        """Return a cell's time in seconds, or None if it is not a time. A unit in the cell overrides the column's."""
        if clock := _CLOCK.fullmatch(str(value).strip()):
            return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
        found = _VALUE.fullmatch(str(value))
        if not found:
            return None
        return self._number(found) / (1000 if (found["unit"] or self.unit).lower().startswith("m") else 1)
