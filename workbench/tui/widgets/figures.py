"""Tables of figures whose cells can be chosen, with the arrows or a click."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message

from workbench.analysis.metrics import Figure
from workbench.tui.style import look
from workbench.tui.widgets.pane import Pane

_GAP = 2


@dataclass(frozen=True, slots=True)
class Spot:
    """A cell: its texts from the fullest to the shortest, and what choosing it means."""

    texts: Sequence[Content]
    target: object = None


@dataclass(frozen=True, slots=True)
class Grid:
    title: str
    columns: Sequence[Content]
    names: Sequence[Content]
    rows: Sequence[Sequence[Spot]]
    below: Sequence[Content] = ()


def figure_texts(found: Figure | None, mark: str = "") -> list[Content]:
    failed = look.text(f" !{found.failed}", look.BAD) if found and found.failed else Content()
    if found is None or found.value is None or found.low is None or found.high is None:
        return [look.text("–", look.MUTED) + failed]
    rate = Content.assemble((f"{found.value * 100:.0f}%", "bold"), (mark, look.GOOD))
    spread, n = f" {found.low * 100:.0f}–{found.high * 100:.0f}", f" n{found.n}"
    texts = [Content.assemble(rate, (rest, look.MUTED), failed) for rest in (spread + n, spread, "")]
    if found.corrected:
        _, spread_out, bare = figure_texts(replace(found.corrected, failed=0))
        after = zip((" corrected ", " → ", " → "), (spread_out, spread_out, bare), strict=True)
        return [text + look.text(word, look.NOTED) + more for text, (word, more) in zip(texts, after, strict=True)]
    return texts


class FigureTables(Pane):
    DEFAULT_CSS = "FigureTables { text-wrap: nowrap; }"
    BINDINGS = [
        Binding("left", "step(-1, 0)"),
        Binding("right", "step(1, 0)"),
        Binding("up", "step(0, -1)"),
        Binding("down", "step(0, 1)"),
        Binding("enter", "pick"),
    ]

    @dataclass
    class Picked(Message):
        target: object

    class Moved(Message):
        pass

    def __init__(self, help: str, name_room: int = 0, id: str | None = None) -> None:
        """With `name_room`, figures keep their intervals for as long as so many cells are left for the names."""
        super().__init__(help, id)
        self._grids: Sequence[Grid] = ()
        self._name_room, self._words = name_room or 1, ("", "")
        self._column = self._row = 0

    @property
    def _rows(self) -> list[Sequence[Spot]]:
        return [row for grid in self._grids for row in grid.rows]

    @property
    def target(self) -> object:
        return self._rows[self._row][self._column].target if self._grids else None

    def tabulate(self, grids: Sequence[Grid], title: str, subtitle: str = "") -> None:
        self._grids, self._words = grids, (title, subtitle)
        self.action_step(0, 0)

    def _layout(self, grid: Grid) -> tuple[int, int, list[int]]:
        """How much each cell leaves out, the width of the names, and those of the columns."""
        for brevity in range(3):
            widths = [
                max(title.cell_length, *(_text(row[index], brevity).cell_length for row in grid.rows))
                for index, title in enumerate(grid.columns)
            ]
            room, wanted = (
                self.text_width - sum(widths) - _GAP * len(widths),
                max(name.cell_length for name in grid.names),
            )
            if room >= min(wanted, self._name_room):
                break
        return brevity, max(1, min(room, wanted)), widths

    def cuts_names(self, grid: Grid) -> bool:
        return self._layout(grid)[1] < max(name.cell_length for name in grid.names)

    def draw(self) -> None:
        lines: list[Content] = []
        number, cursor_line = 0, 0
        layouts = [self._layout(grid) for grid in self._grids] if self.text_width else []
        widest = max((width for _, width, _ in layouts), default=0)
        for grid, (brevity, name_width, widths) in zip(self._grids, layouts, strict=False):
            name_width = max(name_width, min(widest, self.text_width - sum(widths) - _GAP * len(widths)))
            if grid.title:
                lines += [*([Content()] if lines else []), look.line(grid.title, f"bold {look.NOTED}")]
            titles = (look.fitted(title, width) for title, width in zip(grid.columns, widths, strict=True))
            lines.append(Content(" " * _GAP).join([Content(" " * name_width), *titles]))
            for name, row in zip(grid.names, grid.rows, strict=True):
                # Cut short, a name could be another's.
                if name.cell_length > name_width >= look.NARROWEST_NAME and grid.title:
                    lines += name.wrap(self.text_width)
                    name = Content()
                cells = [look.shortened(name, name_width)]
                for index, (spot, width) in enumerate(zip(row, widths, strict=True)):
                    cell = look.clickable(look.fitted(_text(spot, brevity), width), f"choose({index}, {number})")
                    here = self.has_focus and (index, number) == (self._column, self._row)
                    cells.append(cell.stylize("reverse") if here else cell)
                cursor_line = len(lines) if number == self._row else cursor_line
                lines.append(Content(" " * _GAP).join(cells))
                number += 1
            lines += [part for note in grid.below for part in note.wrap(self.text_width)]
        self.show(look.lines(*lines), *self._words)
        if self.has_focus:
            self.scroll_to_region(Region(0, max(0, cursor_line - 2), 1, 4), animate=False, immediate=True)

    on_resize = on_focus = on_blur = draw

    def action_step(self, columns: int, rows: int) -> None:
        if self._grids:
            self._row = max(0, min(len(self._rows) - 1, self._row + rows))
            self._column = max(0, min(len(self._rows[self._row]) - 1, self._column + columns))
        self.draw()
        self.post_message(self.Moved())

    def action_choose(self, column: int, row: int) -> None:
        self._column, self._row = column, row
        self.action_step(0, 0)
        self.action_pick()

    def action_pick(self) -> None:
        if self.target is None:
            self.notify("No responses stand behind this cell.")
        else:
            self.post_message(self.Picked(self.target))


def _text(spot: Spot, brevity: int) -> Content:
    return spot.texts[min(brevity, len(spot.texts) - 1)]
