"""The Board screen: every model in one table, across runs and imports."""

from textual.app import ComposeResult
from textual.content import Content

from workbench.analysis.board import Board, Entry, Line, Standings, build_board
from workbench.errors import WorkbenchError
from workbench.reports.board import mark
from workbench.store.runs import get_run
from workbench.store.selection import Selection
from workbench.suites import condition_title
from workbench.text import dollars, metric_title, seconds
from workbench.tui.dialogs.choosing import pick_scoring, pick_tag
from workbench.tui.dialogs.export import export_subject
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_KEYS, WorkScreen
from workbench.tui.screens.label import LabelScreen
from workbench.tui.style import look
from workbench.tui.widgets.bars import Bar, Choice
from workbench.tui.widgets.figures import FigureTables, Grid, Spot, figure_texts

_HELP = (
    "Each cell holds a rate, and where there is room its 95% interval and n. ★ is a column's best, and ≈ cannot be "
    "told from it by a paired, Holm-corrected test. Enter or a click lists the responses behind a cell."
)


def _row(line: Line) -> list[Spot]:
    spots = [
        Spot(figure_texts(entry.figure if entry else None, mark(entry) if entry else ""), entry)
        for entry in line.entries
    ]
    amounts = ("unknown" if line.latency is None else seconds(line.latency), dollars(line.cost))
    return spots + [Spot([look.text(amount, look.MUTED)]) for amount in amounts]


def _grid(table: Standings) -> Grid:
    columns = [look.line(title, look.MUTED) for title in (*table.columns, "latency", "cost")]
    names, rows = [look.line(line.caption) for line in table.lines], [_row(line) for line in table.lines]
    return Grid(table.title, columns, names, rows, [look.line(warning, look.WARY) for warning in table.warnings])


class BoardScreen(WorkScreen):
    help_text = "Arms as rows, from every run and import. Different settings are never pooled."
    AUTO_FOCUS = "FigureTables"
    BINDINGS = [
        key("e", "export", "export", "Save the board as HTML, Markdown, JSON, CSV or LaTeX", show=True),
        key("R", "runs", "runs", "Choose the runs"),
        key("s", "scoring", "scoring", "Choose the scoring"),
        key("y", "by", "by tag", "Break the figures down by a tag", show=True),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._board: Board | None = None
        self._runs: tuple[int, ...] = ()
        self._scoring = "final"
        self._by: str | None = None
        self._tables = FigureTables(_HELP, name_room=30, id="body")

    def body(self) -> ComposeResult:
        yield self._tables
        yield Bar(id="figure")

    def choices(self) -> list[Choice]:
        runs = f"runs {' '.join(map(str, self._runs))}" if self._runs else "every run"
        by = [("y", f"by {self._by}", "by")] if self._by else []
        return [("R", runs, "runs"), ("s", f"{self._scoring} scoring", "scoring"), *by]

    async def reload(self) -> None:
        runs, scoring, by = self._runs, self._scoring, self._by
        try:
            board = self._board = await self.workspace.read(lambda store: build_board(store, runs, scoring, by))
        except WorkbenchError:
            self._runs, self._by = (), None  # a run has been deleted, or has no such tag
            raise
        self._tables.tabulate(
            [_grid(table) for table in board.tables], "★ best · ≈ level with the best", " ".join(board.notes)
        )
        if not board.tables:
            self._tables.show(
                look.text("No responses yet. Press R on the Bench (1), or i on Runs (4) to import."), "Board"
            )

    def on_figure_tables_moved(self) -> None:
        entry, words = self._tables.target, Content()
        if isinstance(entry, Entry):
            pool, one = entry.pool, entry.figure
            place = (
                f" · run {', '.join(map(str, pool.runs))} · {pool.cell.arm} · {condition_title(pool.cell.condition)}"
            )
            words = (
                look.text(f"{metric_title(one.metric)} ")
                + figure_texts(one)[0]
                + look.line(place, look.MUTED).pad_left(1)
            )
        self.query_one("#figure", Bar).show(words)

    async def on_figure_tables_picked(self, event: FigureTables.Picked) -> None:
        assert isinstance(event.target, Entry)
        pool = event.target.pool
        await LabelScreen.open(
            self.app, pool.selection, f"{condition_title(pool.cell.condition)}, {pool.cell.arm.model}"
        )

    def action_runs(self) -> None:
        async def accept(typed: str) -> None:
            words = typed.replace(",", " ").split()
            if not all(word.isdecimal() and len(word) < 12 for word in words):
                raise WorkbenchError("Type the runs' numbers, as in 3 4 7.")
            self._runs = tuple(get_run(self.workspace.store, int(word)).id for word in words)
            self.reload_now()

        self.app.push_screen(
            Form("Runs", [Field("runs", " ".join(map(str, self._runs)), "as in 3 4 7; every run")], accept)
        )

    @background
    async def action_scoring(self) -> None:
        self._scoring = await pick_scoring(self.app, self._scoring)
        self.reload_now()

    @background
    async def action_by(self) -> None:
        self._by = await pick_tag(self.app, self.workspace, Selection(runs=self._runs), self._by)
        self.reload_now()

    @background
    async def action_export(self) -> None:
        if self._board:
            await export_subject(self.app, "board", self._board)
