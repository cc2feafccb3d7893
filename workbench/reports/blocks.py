"""The parts of a report, free of any format. All their text is plain, and may be foreign."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.text import bar, percent


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    strong: bool = False
    warning: bool = False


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
    x: str = ""


@dataclass(frozen=True, slots=True)
class Curves:
    """Rates against an axis, a line for each name."""

    title: str
    lines: dict[str, list[Point]]
    ticks: dict[str, float]
    """Each `x` of the points, with its place from 0 to 1."""
    swept: str = ""
    """The axis, if the user asked for its sweep."""

    def as_bars(self) -> Table:
        """For where nothing can be drawn but text."""
        rows = [
            [name if point is line[0] else "", point.x, bar(point.value, 20), percent(point.value)]
            for name, line in self.lines.items()
            for point in line
        ]
        return Table(["model", self.swept, "0 to 100%", "rate"], rows, self.title, (3,))


@dataclass(frozen=True, slots=True)
class Diff:
    """A text in pieces, each marked "" if both versions have it, "-" if only the old, and "+" if only the new."""

    title: str
    pieces: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Facts:
    """What a report rests on, by name."""

    values: dict[str, str]

    @property
    def text(self) -> str:
        return " ".join(f"{name.capitalize()}: {value}." for name, value in self.values.items())


@dataclass(frozen=True, slots=True)
class Intervals:
    """Estimates with their intervals: rates, or with `signed` differences around zero."""

    title: str
    points: Sequence[Point]
    signed: bool = False


Block = Heading | Paragraph | Table | Curves | Intervals | Diff | Facts
