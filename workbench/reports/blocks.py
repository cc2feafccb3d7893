"""The parts of a report, free of any format. All their text is plain, and may be foreign."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    strong: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    numeric: Sequence[int] = ()
    """The columns to align right."""


@dataclass(frozen=True, slots=True)
class Point:
    label: str
    value: float
    low: float
    high: float
    x: float = 0.0


@dataclass(frozen=True, slots=True)
class Curves:
    """Rates against noise, a line for each name."""

    title: str
    lines: dict[str, list[Point]]


@dataclass(frozen=True, slots=True)
class Intervals:
    """Estimates with their intervals: rates, or with `signed` differences around zero."""

    title: str
    points: Sequence[Point]
    signed: bool = False


Block = Heading | Paragraph | Table | Curves | Intervals
