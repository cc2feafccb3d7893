"""The running metric table: a row for each model, and a column for each condition and metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from workbench.analysis.metrics import Figure, figure
from workbench.records import Cell, Condition
from workbench.reports.run import metric_title
from workbench.store.results import Tally
from workbench.suites import TASKS
from workbench.suites.task import Metric
from workbench.text import plural
from workbench.tui import look
from workbench.tui.widgets.pane import Pane

_GAP = 2


@dataclass(frozen=True, slots=True)
class _Column:
    condition: Condition
    metric: Metric
    title: str
    figures: Sequence[Figure | None]
    texts: Sequence[Content]

    @property
    def width(self) -> int:
        return max(len(self.title), *(text.cell_length for text in self.texts))


def figure_text(found: Figure | None, unit: str = "%") -> Content:
    failed = look.text(f" !{found.failed}", look.BAD) if found and found.failed else Content()
    if found is None or found.value is None or found.low is None or found.high is None:
        return look.text("–", look.MUTED) + failed
    spread = f" {found.low * 100:.0f}–{found.high * 100:.0f} n{found.n}"
    return Content.assemble((f"{found.value * 100:.0f}{unit}", "bold"), (spread, look.MUTED), failed)


def _title(condition: Condition, metric: Metric) -> str:
    return str(condition) if metric.name == "accuracy" else metric_title(metric.name)


class MetricTable(Pane):
    help_text = (
        "Each cell holds a rate in percent, its 95% interval and n; !2 means two failed requests. Arrow keys "
        "move between cells. Enter or a click lists the responses behind one."
    )
    DEFAULT_CSS = "MetricTable { height: auto; max-height: 70%; text-wrap: nowrap; }"
    BINDINGS = [
        Binding("left", "step(-1, 0)"),
        Binding("right", "step(1, 0)"),
        Binding("up", "step(0, -1)"),
        Binding("down", "step(0, 1)"),
        Binding("enter", "pick"),
    ]

    @dataclass
    class Picked(Message):
        cell: Cell

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[_Column] = []
        self.whole = False
        self._models: Sequence[str] = ()
        self._condition: Condition | None = None
        self._scoring = "final"
        self._column = self._row = 0

    def tabulate(
        self,
        models: Sequence[str],
        conditions: Sequence[Condition],
        current: Condition,
        tallies: Mapping[Cell, Tally],
        scoring: str,
    ) -> None:
        cells = {(cell.model, cell.condition): cell for cell in tallies}
        shape, self.columns = [(column.condition, column.metric) for column in self.columns], []
        for condition in conditions:
            for metric in (metric for metric in TASKS[condition.task].metrics if not metric.aside):
                found = (cells.get((model, condition)) for model in models)
                figures = [figure(cell, tallies[cell], metric, scoring) if cell else None for cell in found]
                texts = [figure_text(one, "%" if self.app.size.width >= 100 else "") for one in figures]
                self.columns.append(_Column(condition, metric, _title(condition, metric), figures, texts))
        if current != self._condition or shape != [(column.condition, column.metric) for column in self.columns]:
            self._column = [column.condition for column in self.columns].index(current)
        self._models, self._condition, self._scoring = models, current, scoring
        self._row = min(self._row, len(models) - 1)
        self.draw()

    def _bands(self, room: int) -> list[list[int]]:
        """Columns by line. A task starts a new line unless all of it fits."""
        bands: list[list[int]] = []
        used = 0
        for index, column in enumerate(self.columns):
            task = column.condition.task
            first = not index or self.columns[index - 1].condition.task != task
            needed = [one for one in self.columns if one.condition.task == task] if first else [column]
            if not bands or used + sum(one.width + _GAP for one in needed) > room:
                bands.append([])
                used = 0
            bands[-1].append(index)
            used += column.width + _GAP
        return bands

    def _band(self, band: list[int], names: Sequence[Content]) -> list[Content]:
        head, rows = Content(" " * names[0].cell_length), list(names)
        for index in band:
            column = self.columns[index]
            style = f"bold underline {look.NOTED}" if column.condition == self._condition else look.MUTED
            head += " " * _GAP + look.fitted(look.text(column.title, style), column.width)
            for row, text in enumerate(column.texts):
                cell = look.clickable(look.fitted(text, column.width), f"screen.metric({index}, {row})")
                here = self.has_focus and (index, row) == (self._column, self._row)
                rows[row] += " " * _GAP + (cell.stylize("reverse") if here else cell)
        return [head, *rows]

    def draw(self) -> None:
        if not self.columns or not self.text_width:
            return
        names = [look.text(look.letter(index), "bold") for index in range(len(self._models))]
        if self.text_width >= 116:
            width = min(32, max(look.line(model).cell_length for model in self._models))
            names = [name + " " + look.fitted(look.line(m), width) for name, m in zip(names, self._models, strict=True)]
        bands = self._bands(self.text_width - names[0].cell_length)
        fit = len(bands) if self.whole else max(1, (self.app.size.height // 4 - 2) // (len(names) + 1))
        here = next(number for number, band in enumerate(bands) if self._column in band)
        first = min(here // fit * fit, max(0, len(bands) - fit))
        table = look.lines(*(line for band in bands[first : first + fit] for line in self._band(band, names)))
        firsts = (column for column in self.columns if column.metric == TASKS[column.condition.task].metrics[0])
        labels = sum(found.labels for column in firsts for found in column.figures if found)
        resting = f" · labels decide {plural(labels, 'response')}" if labels else ""
        more = "M shows every task" if len(bands) > fit else "M shows fewer" if self.whole else ""
        self.show(table, f"Rate in %, 95% interval, n · {self._scoring} scoring{resting}", more)

    on_resize = on_focus = on_blur = draw

    def action_step(self, columns: int, rows: int) -> None:
        self._column = max(0, min(len(self.columns) - 1, self._column + columns))
        self._row = max(0, min(len(self._models) - 1, self._row + rows))
        self.draw()

    def action_pick(self) -> None:
        self.pick(self._column, self._row)

    def pick(self, column: int, row: int) -> None:
        self._column, self._row = column, row
        if found := self.columns[column].figures[row] if self.columns else None:
            self.post_message(self.Picked(found.cell))
        else:
            self.notify("No responses stand behind this cell yet. E runs every task and noise rate.")
