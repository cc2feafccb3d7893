"""The parts of a report, independent of the output format.

All their text is plain text, and may come from a model or a file.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from workbench.records import Match
from workbench.store.selection import Selection

Tone = Literal["", "muted", "strong", "good", "bad", "warning"]


@dataclass(frozen=True, slots=True)
class Responses:
    """The responses that a figure was computed from. The TUI lists them when the user selects the figure."""

    selection: Selection
    title: str


@dataclass(frozen=True, slots=True)
class RequestPairs:
    """The clean and perturbed results behind a stress test's figure. The TUI shows each pair side by side."""

    pairs: Sequence[tuple[int, int]]
    title: str


@dataclass(frozen=True, slots=True)
class Name:
    """A caption that contains full model names. Each model is shown with its short name and its colour."""

    caption: str


@dataclass(frozen=True, slots=True)
class Rate:
    """A rate or a mean, with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    is_rate: bool = True
    mark: Literal["", "best", "level", "unranked"] = ""
    failed: int = 0
    unscored: int = 0
    corrected: "Rate | None" = None
    doubtful: bool = False
    """Whether the rate depends on a judge that the labels show to be unreliable."""
    borderline_range: tuple[float, float] | None = None
    """The lowest and highest rate that the borderline verdicts allow, if that range exceeds the interval."""
    stopped_early: bool = False
    show_n: bool = False
    target: object = None


@dataclass(frozen=True, slots=True)
class Words:
    """A text cell that can have a tone, and a target that makes it selectable."""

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
    by_table: Sequence[tuple["Table", str]] = field(default=(), compare=False)
    """Its wording under each table that it applies to, for a format that sets the tables apart.

    By default it applies to the table before it.
    """


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str | Name]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    numeric: Sequence[int] = ()
    """The columns to align right."""
    bars: bool = False
    """Whether there is room to draw each rate as a bar."""
    note: str = ""
    """The conditions under which the figures were measured."""
    second_half: int = 0
    """The column at which a printed table is divided into two blocks, or 0 if it is not."""


@dataclass(frozen=True, slots=True)
class Point:
    label: str
    value: float
    low: float
    high: float
    x: str = ""
    cell: Cell | None = None
    """What the TUI shows and opens when the point is chosen."""


@dataclass(frozen=True, slots=True)
class Curves:
    """A chart of rates against an axis, with a line for each caption."""

    title: str
    lines: dict[str, list[Point]]
    ticks: dict[str, float]
    """The position of each `x` of the points, from 0 to 1."""
    x_title: str
    y_title: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Intervals:
    """A chart of estimates with their intervals: rates, or with `signed` differences around zero."""

    title: str
    points: Sequence[Point]
    x_title: str
    signed: bool = False
    note: str = ""
    repeats_bars: bool = False
    """Whether a table already draws the same bars in a terminal."""


Chart = Curves | Intervals


@dataclass(frozen=True, slots=True)
class Diff:
    """A diff as pieces of text, marked "" (in both versions), "-" (only in the old one) or "+" (only in the new)."""

    title: str
    pieces: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Facts:
    """Named facts about a report, such as its date, models and scoring."""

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
    """The response's verdict, followed by the other filters that match the response."""
    tone: Tone
    reason: str


@dataclass(frozen=True, slots=True)
class ResponseList:
    """A list of responses. Only the HTML report has one."""

    responses: Sequence[ShownResponse]


@dataclass(frozen=True, slots=True)
class GridLine:
    question: str
    marks: Sequence[Words]
    filters: Sequence[str]
    """The filters that list this question."""


@dataclass(frozen=True, slots=True)
class QuestionGrid:
    """The verdict on each question in each column. Only the HTML report has one."""

    columns: Sequence[tuple[str, str]]
    """The model and the condition of each column."""
    lines: Sequence[GridLine]


Block = Heading | Paragraph | Table | Curves | Intervals | Diff | Facts | ResponseList | QuestionGrid


def without_details(blocks: Iterable[Block]) -> Iterator[Block]:
    in_detail = False
    for block in blocks:
        if isinstance(block, Heading):
            in_detail = block.detail
        if not in_detail:
            yield block
