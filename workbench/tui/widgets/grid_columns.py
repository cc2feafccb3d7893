"""The columns of the grid: their headings, and the part of them that fits on the screen."""

from itertools import groupby

from textual.content import Content
from textual.widget import Widget

from workbench.analysis.grid import Grid, GridColumn
from workbench.errors import WorkbenchError
from workbench.reports.grid import arm_captions, cell_mark, short_title
from workbench.reports.names import ModelNames
from workbench.tui.style import look

_ROOM_FOR_QUESTIONS = 30
_NARROWEST = 4
_ROOM_FOR_A_NAME = 15


class GridColumns(Widget):
    DEFAULT_CSS = "GridColumns { height: 2; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self._grid = Grid([], [], [])
        self._names = ModelNames()
        self._first = 0
        self._column_width = _NARROWEST
        self._marks: dict[tuple[int, int], tuple[str, str, bool]] = {}
        self.cursor = 0

    def follow(self, grid: Grid, names: ModelNames) -> None:
        self._grid = grid
        self._names = names
        self._marks = {}
        fewest_a_model = min((len(list(own)) for _, own in groupby(grid.columns, lambda one: one.cell.arm)), default=1)
        self._column_width = max(_NARROWEST, -(-_ROOM_FOR_A_NAME // fewest_a_model))
        self.step(0)

    @property
    def column(self) -> GridColumn:
        if not self._grid.columns:
            raise WorkbenchError("No question is listed.")
        return self._grid.columns[self.cursor]

    @property
    def _width(self) -> int:
        """The width of a column. It leaves room for the models' names if all columns still fit."""
        return max(_NARROWEST, min(self._column_width, self._room // max(1, len(self._grid.columns))))

    @property
    def _room(self) -> int:
        return max(_NARROWEST, self.size.width - _ROOM_FOR_QUESTIONS)

    @property
    def in_view(self) -> range:
        count = self._room // self._width
        self._first = max(0, min(self._first, self.cursor, len(self._grid.columns) - count), self.cursor - count + 1)
        return range(self._first, min(len(self._grid.columns), self._first + count))

    def step(self, columns: int) -> None:
        self.cursor = max(0, min(len(self._grid.columns) - 1, self.cursor + columns))
        self.refresh()

    def cells(self, row: int, has_cursor: bool) -> Content:
        """Return a row's marks, aligned under the headings.

        Neighbours of one colour form one span, spaces included, because every span makes scrolling slower.
        """
        pieces: list[tuple[str, str]] = []
        padding = " " * (self._width - 3)
        for number in self.in_view:
            mark, colour, is_unsure = self._mark(number, row)
            left, right = "[]" if has_cursor and number == self.cursor else "  "
            around = colour if left == " " else ""
            pieces += [(left, around), (mark, colour + " underline" * is_unsure), (right + padding, around)]
        spans = groupby(pieces, lambda piece: piece[1])
        return Content.assemble(*(("".join(text for text, _ in own), style) for style, own in spans))

    def _mark(self, number: int, row: int) -> tuple[str, str, bool]:
        """Return a cell's mark, its colour, and whether its verdict is borderline."""
        column = self._grid.columns[number]
        cluster = column.clusters[row]
        key = number, id(cluster)  # many rows share one cluster
        if key not in self._marks:
            mark = cell_mark(column.cell.condition, cluster)
            is_unsure = any(opinions.borderline and not opinions.label for opinions in cluster or ())
            self._marks[key] = mark.text, look.TONES[mark.tone], is_unsure
        return self._marks[key]

    def render(self) -> Content:
        columns = [self._grid.columns[number] for number in self.in_view]
        captions = arm_captions(self._grid)
        models = Content().join(
            " " + look.heading(captions[arm], self._names, len(list(own)) * self._width - 1)
            for arm, own in groupby(columns, lambda column: column.cell.arm)
        )
        conditions = Content().join(
            " "
            + look.fitted(
                look.line(short_title(one.cell.condition), "bold" if one is self.column else look.MUTED),
                self._width - 1,
            )
            for one in columns
        )
        hidden = len(self._grid.columns) - len(columns)
        hint = f" ← → {hidden} more columns" if hidden else ""
        room = self.size.width - conditions.cell_length - 1
        first, second = (look.fitted(look.text(text, look.MUTED), room) for text in (hint, " question"))
        return look.lines(first + models, second + conditions)
