"""The Grid screen: every question against every model and condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from workbench.analysis.grid import Grid, GridColumn, State, build_grid
from workbench.analysis.grid_views import (
    EVERY_QUESTION,
    ORDERS,
    filters_of,
    listed_rows,
    shared_wrong_answer,
    summary_of,
)
from workbench.errors import WorkbenchError
from workbench.records import Cell, Result
from workbench.reports.grid import arm_captions
from workbench.reports.verdicts import answer_text
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.store.runs import latest_run
from workbench.store.selection import Selection, cells_of
from workbench.suites import condition_title, task_of
from workbench.text import one_line, plural
from workbench.tui.dialogs.annotating import correction_form
from workbench.tui.dialogs.choosing import run_options
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.side_by_side import SideBySide
from workbench.tui.dialogs.why import find_causes
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.keys.labelling import UNDO
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, WorkScreen
from workbench.tui.state.board_choice import load_board_choice
from workbench.tui.style import look
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.grid_columns import GridColumns
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.search import SEARCH, SearchLine

_ANY_TASK = "any task"
_BOARD = "the Board's runs"
_LIST_HELP = (
    "A row is a question, and a column is a model under a condition: 40 is 40% noise, i20 is integration at 20%, "
    "rej is rejection, cou is counterfactual and cb is closed-book. Enter shows the responses side by side."
)


@dataclass(frozen=True, slots=True)
class _Wanted:
    runs: tuple[int, ...] | None = None
    """The chosen runs. None means the latest run, and an empty tuple every run."""
    task: str = _ANY_TASK
    show: str = EVERY_QUESTION
    order: str = "difficulty"


class _Listing(NamedTuple):
    runs: tuple[int, ...]
    grid: Grid
    rows: Sequence[int]
    source: object
    """What the grid was built from. While that stays the same, the grid is reused."""


def _task_name(cell: Cell) -> str:
    return cell.condition.perturbation or cell.condition.task


class GridScreen(WorkScreen):
    help_text = "This screen shows which questions fail, for which models, and why. Labels count."
    DEFAULT_CSS = """
    GridScreen LineList { height: 1fr; scrollbar-gutter: stable; }
    GridScreen #row { height: 3; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    GridScreen #summary { height: 2; padding: 0 1; background: $surface; }
    """
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        Action("open", "Show this question's responses side by side", "responses", special_key="enter"),
        Action("filter", "Filter the questions: all wrong, by tag, category, cause and more", "filter"),
        Action("sort", "Sort by difficulty or by disagreement", "sort"),
        Action("why", "Find the causes of the listed questions' failures, by asking again", "why"),
        Action("why_here", "Show the experiments on this response"),
        Action("column(1)", special_key="right", priority=True),
        Action("column(-1)", special_key="left", priority=True),
        Action("correct", "Correct the expected answer"),
        Action("label", "Label this response"),
        Action("note", "Write a note on this response"),
        Action("category", "Put this response in a category of your own"),
        SEARCH,
        Action("task", "Show one task only"),
        Action("scope", "Choose a run, or the Board's runs"),
        UNDO,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._wanted = _Wanted()
        self._listing = _Listing((), Grid([], [], []), (), None)
        self._listed_for: object = None
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._columns = GridColumns()
        self._search = SearchLine()
        self._about_row = Static(id="row")
        self._summary = Static(id="summary")

    def body(self) -> ComposeResult:
        yield Vertical(self._search, self._columns, self._list, id="body", classes="pane")
        yield self._about_row
        yield self._summary

    def choices(self) -> list[Choice]:
        runs = self._listing.runs
        scope = f"{'run' if len(runs) == 1 else 'runs'} {' '.join(map(str, runs))}" if runs else "every run"
        wanted = self._wanted
        return [
            Choice("filter", wanted.show),
            Choice("sort", f"by {wanted.order}"),
            Choice("task", wanted.task),
            Choice("scope", scope),
        ]

    def receive(self, subject: object, came_from: str) -> None:
        if isinstance(subject, tuple):
            self._choose(runs=subject, task=_ANY_TASK, show=EVERY_QUESTION)

    def _choose(self, **changes: Any) -> None:
        self._wanted = replace(self._wanted, **changes)
        self.reload_now()

    def _read(self, store: Store, wanted: _Wanted, search: str, revision: object) -> _Listing:
        latest = latest_run(store)
        runs = wanted.runs if wanted.runs is not None else (latest.id,) if latest else ()
        source = runs, wanted.task, revision
        grid = self._listing.grid
        if source != self._listing.source:
            self.workspace.use_same_rules(store, runs)
            grid = build_grid(store, runs, lambda cell: wanted.task in (_ANY_TASK, _task_name(cell)))
        return _Listing(runs, grid, listed_rows(store, grid, wanted.show, wanted.order, search), source)

    async def reload(self) -> None:
        wanted, search, revision = self._wanted, self._search.words, self.workspace.store.revision()
        listing = await self.workspace.read(lambda store: self._read(store, wanted, search, revision))
        is_same_list = (wanted, search, listing.runs) == self._listed_for
        cursor = self._row_of_current_question(listing) if is_same_list else 0
        self._listing = listing
        self._listed_for = wanted, search, listing.runs
        self._columns.follow(listing.grid, self.workspace.names)
        self._list.fill(len(listing.rows), cursor)
        self.query_one("#body").border_title = f"{len(listing.rows):,} of {plural(len(listing.grid.rows), 'question')}"
        self._show_current()
        summary = await self.workspace.read(lambda store: summary_of(store, listing.grid, listing.rows, wanted.show))
        self._summary.update(look.text(" ".join([summary, *listing.grid.notes]) if listing.rows else ""), layout=False)

    def _row_of_current_question(self, listing: _Listing) -> int | None:
        if not self._listing.rows:
            return None
        question = self._listing.grid.rows[self._index].question
        return next(
            (row for row, index in enumerate(listing.rows) if listing.grid.rows[index].question == question), None
        )

    @property
    def _index(self) -> int:
        if not self._listing.rows:
            raise WorkbenchError("No question is listed.")
        return self._listing.rows[self._list.cursor]

    def _row(self, row: int, width: int) -> Content:
        index = self._listing.rows[row]
        line = self._listing.grid.rows[index]
        marks = self._columns.cells(index, has_cursor=row == self._list.cursor)
        noted = look.annotation_marks(
            any(one.has_note for one in line.annotations), any(one.category for one in line.annotations)
        )
        return look.fitted(noted + look.line(line.question.text), width - marks.cell_length) + marks

    def results(self) -> list[Result]:
        ids = self._listing.grid.result_ids(self.workspace.store, self._index, [self._columns.column])
        return load_results(self.workspace.store, ids[:1])

    def _response_line(self) -> Content:
        cell = self._columns.column.cell
        where = f"{arm_captions(self._listing.grid)[cell.arm]} · {condition_title(cell.condition)}"
        parts = [look.named(where, self.workspace.names), look.text("not asked", look.MUTED)]
        for result in self.results():
            response = result.attempt.response
            parts[1:] = [
                look.line(response.error or split_reasoning(response.raw)[0], look.BAD if response.error else "")
            ]
            parts[1:1] = [look.text(f"cause: {result.finding.cause}", look.INFO)] if result.finding else []
        return Content(" · ").join(parts)

    def _show_current(self) -> None:
        grid, store = self._listing.grid, self.workspace.store
        if not self._listing.rows:
            advice = (
                "No question matches. Press f to change the filter." if grid.rows else "There are no responses yet."
            )
            self._about_row.update(look.text(advice), layout=False)
            return
        first = load_results(store, grid.result_ids(store, self._index, self._asked_columns()[:1])[:1])
        lines = [look.line(grid.rows[self._index].question.text, "bold"), self._response_line()]
        answer = answer_text(first[0].sample.answer) if first else ""
        expected = f"Expected: {one_line(answer, 60)}" if answer else ""
        if shared_wrong_answer(store, grid, self._index):
            lines.append(look.text(f"{expected} · All models give one other answer. E corrects it.", look.WARNING))
        elif task_of(self._columns.column.cell.condition).wants_rejection:
            lines.append(look.text("Expected: a rejection", look.MUTED))
        else:
            lines.append(look.text(expected, look.MUTED))
        self._about_row.update(look.lines(*lines), layout=False)

    def _asked_columns(self) -> list[GridColumn]:
        return [column for column in self._listing.grid.columns if column.clusters[self._index] is not None]

    def action_column(self, step: int) -> None:
        self._columns.step(step)
        self._list.redraw()
        self._show_current()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "column" or not self._search.has_focus

    def action_open(self) -> None:
        """Show the models side by side under each condition in turn, and then one model under every condition."""
        asked = self._asked_columns()
        here = self._columns.column.cell
        conditions = list(dict.fromkeys(column.cell.condition for column in asked))
        groups = []
        if len(conditions) < len(asked):
            groups = [[column for column in asked if column.cell.condition == condition] for condition in conditions]
        start = conditions.index(here.condition) if groups and here.condition in conditions else 0
        one_model = [column for column in asked if column.cell.arm == here.arm]
        if len(one_model) > 1 or not groups:
            groups.append(one_model if groups else asked)
        ids = [self._listing.grid.result_ids(self.workspace.store, self._index, group) for group in groups]
        self.app.push_screen(SideBySide(self.workspace, "Responses", ids, start))

    on_line_list_picked = action_open

    def action_correct(self) -> None:
        store, grid = self.workspace.store, self._listing.grid
        result = (
            shared_wrong_answer(store, grid, self._index) or load_results(store, grid.result_ids(store, self._index))[0]
        )
        self.app.push_screen(correction_form(self.workspace, result, about=result.attempt.response.raw))

    def action_why_here(self) -> None:
        super().action_why()

    def action_why(self) -> None:
        self._find_causes()

    @background
    async def _find_causes(self) -> None:
        grid, rows = self._listing.grid, self._listing.rows

        def failures(store: Store) -> list[int]:
            failing = {
                index: [one for one in grid.columns if one.states[index] in (State.FAILED, State.MIXED)]
                for index in rows
            }
            return [
                one for index, columns in failing.items() if columns for one in grid.result_ids(store, index, columns)
            ]

        result_ids = await self.workspace.read(failures)
        if not result_ids:
            raise WorkbenchError("No listed question has a failure to explain.")
        await find_causes(self.app, self.workspace, result_ids)

    def action_search(self) -> None:
        self._search.open()

    def on_input_changed(self) -> None:
        self.reload_now()

    async def _pick(self, title: str, options: Sequence[Option], current: str) -> str:
        return await self.app.push_screen_wait(Picker(title, options, current)) or current

    @background
    async def action_filter(self) -> None:
        options = [Option(*pair) for pair in filters_of(self._listing.grid).items()]
        self._choose(show=await self._pick("Show", options, self._wanted.show))

    @background
    async def action_sort(self) -> None:
        self._choose(order=await self._pick("Sort by", [Option(*pair) for pair in ORDERS.items()], self._wanted.order))

    @background
    async def action_task(self) -> None:
        tasks = dict.fromkeys(
            _task_name(one.cell) for one in cells_of(self.workspace.store, Selection(self._listing.runs))
        )
        self._choose(task=await self._pick("Task", list(map(Option, [_ANY_TASK, *tasks])), self._wanted.task))

    @background
    async def action_scope(self) -> None:
        if picked := await self._pick("Runs", [Option(_BOARD), *await run_options(self.workspace)], ""):
            self.receive(load_board_choice(self.workspace.store).runs if picked == _BOARD else (int(picked),), "")
