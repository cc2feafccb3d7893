"""The parts of a report, free of any format. All their text is plain, and may come from a model or a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from workbench.records import Match
from workbench.store.selection import Selection

Tone = Literal["", "muted", "strong", "good", "bad", "warning"]


@dataclass(frozen=True, slots=True)
class Responses:
    """Those behind a figure. The TUI lists them when the figure is chosen."""

    selection: Selection
    title: str


@dataclass(frozen=True, slots=True)
class Name:
    """A caption that holds models' full names. Each is shown by its short name, in its colour."""

    caption: str


@dataclass(frozen=True, slots=True)
class Rate:
    """A rate or a mean, with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    is_rate: bool = True
    mark: Literal["", "best", "level"] = ""
    failed: int = 0
    unscored: int = 0
    corrected: "Rate | None" = None
    doubtful: bool = False
    """Whether a judge decides it that the labels show to be unreliable."""
    borderline_range: tuple[float, float] | None = None
    """The values that its borderline verdicts allow, if they reach outside the interval."""
    show_n: bool = False
    target: object = None


@dataclass(frozen=True, slots=True)
class Words:
    """A cell of text with a tone, or that can be chosen."""

    text: str
    tone: Tone = ""
    target: object = None


Cell = str | Name | Rate | Words


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    detail: bool = False
    """Whether its section is left out of the short report in a terminal."""


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    tone: Tone = ""


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str | Name]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    numeric: Sequence[int] = ()
    """The columns to align right."""
    bars: bool = False
    """Whether there is room to draw each rate as a bar."""


@dataclass(frozen=True, slots=True)
class Point:
    label: str
    value: float
    low: float
    high: float
    x: str = ""


@dataclass(frozen=True, slots=True)
class Curves:
    """Rates against an axis, a line for each caption."""

    title: str
    lines: dict[str, list[Point]]
    ticks: dict[str, float]
    """Each `x` of the points, with its place from 0 to 1."""


@dataclass(frozen=True, slots=True)
class Intervals:
    """Estimates with their intervals: rates, or with `signed` differences around zero."""

    title: str
    points: Sequence[Point]
    signed: bool = False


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
class ShownResponse:
    caption: str
    question: str
    expected: str
    text: str
    matches: Sequence[Match]
    verdicts: Sequence[str]
    """Its verdict first, and then each other filter that it belongs to."""
    tone: Tone
    reason: str


@dataclass(frozen=True, slots=True)
class ResponseList:
    """Only the HTML page has one."""

    responses: Sequence[ShownResponse]


Block = Heading | Paragraph | Table | Curves | Intervals | Diff | Facts | ResponseList


def without_details(blocks: Iterable[Block]) -> Iterator[Block]:
    in_detail = False
    for block in blocks:
        if isinstance(block, Heading):
            in_detail = block.detail
        if not in_detail:
            yield block
