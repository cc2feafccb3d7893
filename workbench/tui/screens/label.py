"""The Label screen: queues of responses to judge with one key each."""

from collections.abc import Callable
from dataclasses import replace

from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.analysis.agreement import agreements
from workbench.analysis.tallies import load_tallies
from workbench.records import Cell, Result
from workbench.reports.listing import agreement_blocks
from workbench.store import results
from workbench.store.database import Store
from workbench.store.runs import list_runs
from workbench.store.selection import Selection, cells_of, select_ids, tag_values
from workbench.store.tallies import Tally
from workbench.suites import condition_title
from workbench.text import one_line, plural
from workbench.tui.dialogs.choosing import described, filter_name, pick_filter
from workbench.tui.dialogs.phrases import PhraseEditor
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.bindings import key
from workbench.tui.keys.labelling import LABEL_KEYS, Labelling, open_questions, question_line
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_KEYS, RESPONSE_KEYS, WorkScreen
from workbench.tui.style import look
from workbench.tui.widgets.answer import AnswerPane, Side
from workbench.tui.widgets.bars import Bar, Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.metrics import audit_line, figures_line
from workbench.tui.widgets.pane import Pane, side_by_side
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.widgets.search import SEARCH, SearchLine

_AUDIT, _EVERY_RUN, _EVERYTHING, _PAGE = "random audit", "every run", "any model or task", 20
_WIDTHS = (0.2, 0.15, 0.1, 0.06)
_QUEUES = {
    "borderline": "where the fuzzy scoring is unsure, the most doubtful first",
    "scorings disagree": "where exact, fuzzy and the judge differ",
    "disputed": "where people's labels differ; yours settles it",
    _AUDIT: "a fair sample, with the automatic verdict hidden",
    "browse": "every response, labelled or not",
}
_AIMS: tuple[Callable[[Cell], str], ...] = (
    lambda cell: cell.arm.model,
    lambda cell: cell.condition.task,
    lambda cell: f"{cell.arm.model} on {condition_title(cell.condition)}",
)
_LIST_HELP = "The queue. Each key labels the response under the cursor and moves on; the arrows go back to one."
_AGREEMENT_HELP = (
    "How well each scoring agrees with the labels. Only the random audit is a fair sample: the other queues "
    "pick the hard cases."
)


class LabelScreen(Labelling, WorkScreen):
    help_text = "A label outranks every automatic scoring, and applies to the same text for the same sample in any run."
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        *LABEL_KEYS,
        key("Q", "queue", "queue", "Choose the queue"),
        key("v", "filter", "filter", "Filter by verdict, by label, or where models disagree"),
        key("R", "scope", "run", "Choose the run to label"),
        key("m", "aim", "aim", "Label one model or one task only"),
        key("W", "width", "width", "Choose the width that the audit aims at"),
        SEARCH,
        key("a", "agreement", "agreement", "Show or hide how well the scorings agree with the labels", show=True),
        key("p", "phrases", "phrases", "Add, disable and try phrases and thresholds", show=True),
        *RESPONSE_KEYS,
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._selection, self._scope = Selection(queue="borderline"), _EVERY_RUN
        self._listed: Selection | None = None
        self._ids: list[int] = []
        self._loaded: dict[int, Result] = {}
        self._figures: dict[object, Content] = {}
        self._width = 0.1
        self._agreement_open, self._aim = False, _EVERYTHING
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._search, self._question, self._answer = SearchLine(), QuestionPane(), AnswerPane()

    @classmethod
    async def open(cls, app: App[object], selection: Selection, scope: str) -> None:
        await app.switch_mode("label")
        assert isinstance(app.screen, cls)
        app.screen.select(selection, scope)

    def select(self, selection: Selection, scope: str) -> None:
        self._aim = self._aim if selection.cell_ids == self._selection.cell_ids else _EVERYTHING
        self._selection, self._scope, self._listed = selection, scope, None
        self._search.value = selection.search
        self.reload_now()

    def body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield Vertical(self._search, self._list, id="side", classes="pane")
            yield Vertical(self._answer, self._question, id="main")
        yield Pane(_AGREEMENT_HELP, id="agreement")
        yield Bar(id="asked")
        yield Bar(id="figure")

    def choices(self) -> list[Choice]:
        selection = self._selection
        return [
            ("Q", selection.queue, "queue"),
            ("v", filter_name(selection), "filter"),
            ("R", self._scope, "scope"),
            ("m", self._aim, "aim"),
        ]

    def _result(self, row: int) -> Result | None:
        """None once its run has been deleted."""
        if self._ids[row] not in self._loaded:
            if len(self._loaded) > 20 * _PAGE:
                self._loaded.clear()
            page = self._ids[row - row % _PAGE : row - row % _PAGE + _PAGE]
            self._loaded |= {result.id: result for result in results.load_results(self.workspace.store, page)}
        return self.workspace.labels.shown(found) if (found := self._loaded.get(self._ids[row])) else None

    @property
    def current(self) -> Result | None:
        return self._result(self._list.cursor) if self._ids else None

    @property
    def _blind(self) -> bool:
        return self._listed is not None and self._listed.queue == _AUDIT

    def results(self) -> list[Result]:
        return [result] if (result := self.current) else []

    def _row(self, row: int, width: int) -> Content:
        if (result := self._result(row)) is None:
            return look.text("deleted", look.MUTED)
        hidden = self._blind and open_questions(result)
        mark = look.NOT_RUN + " " if hidden else look.mark(result.cell.condition.task, result.opinions)
        return Content.assemble(mark, " ", look.line(result.sample.question))

    async def reload(self) -> None:
        selection = self._selection
        found = await self.workspace.read(lambda store: select_ids(store, selection))
        # A response keeps its place once labelled, so that the arrows and undo can return to it.
        same = selection == self._listed and self.current is not None
        self._ids, self._listed = list(dict.fromkeys([*self._ids, *found])) if same else found, selection
        self._loaded, self._figures = {}, {}
        self._list.fill(len(self._ids), None if same else 0)
        left = f"{len(found):,} left" if selection.queue != "browse" else plural(len(found), "response")
        self.query_one("#side").border_title = left
        self._show_current()
        if self._agreement_open:
            scope = Selection(selection.runs, selection.cell_keys, selection.cell_ids)
            agreed = await self.workspace.read(lambda store: agreements(store, scope))
            self.query_one("#agreement", Pane).show(
                side_by_side(agreement_blocks(*agreed)),
                f"Agreement in {self._scope if self._aim == _EVERYTHING else self._aim}",
            )

    def _show_current(self) -> None:
        result = self.current
        self.query_one("#asked", Bar).show(question_line(result))
        self._answer.display = result is not None
        self._show_figure(result)
        if result is None:
            self._question.clear(
                "Nothing is waiting here.\n\nRun samples on the Bench (1). Or try another queue (Q), filter (v) or "
                "run (R): the random audit checks the scorings on a fair sample."
            )
            return
        cell = result.cell
        place = f"{self._list.cursor + 1:,} of {len(self._ids):,} · run {result.run_id} · {cell.arm}"
        self._question.ask(result.sample, result.documents, cell.condition, place)
        side = Side(result.sample.question, result, blind=self._blind)
        self._answer.follow(side, self.workspace.config.phrases)

    @background
    async def _show_figure(self, result: Result | None) -> None:
        """The figures that the current response counts towards."""
        shown = Content()
        if result:
            cell, keys, ids = result.cell, self._selection.cell_keys, self._selection.cell_ids
            scope = Selection(() if keys or ids else (result.run_id,), keys, ids, cell), self._blind and self._width

            def read(store: Store) -> Content:
                tally = load_tallies(store, scope[0]).get(cell, Tally())
                return audit_line(cell, tally, scope[1]) if scope[1] else figures_line(cell, tally)

            if scope not in self._figures:
                self._figures[scope] = await self.workspace.read(read)
            shown = self._figures.get(scope, shown)
        self.query_one("#figure", Bar).show(shown)

    def on_screen_resume(self) -> None:
        self.app.clear_notifications()

    def changed(self, back_to: Result | None = None) -> None:
        self._loaded = {}
        self.app.clear_notifications()
        if back_to and back_to.id in self._ids:
            self._list.move_to(self._ids.index(back_to.id))
        self._list.redraw()
        self._show_current()

    def circumstances(self) -> dict[str, bool]:
        listed = self._listed or self._selection  # a search makes the sample an unfair one
        return {"audit": self._blind and not listed.search, "settles": listed.queue == "disputed"}

    def action_skip(self) -> None:
        if self._list.cursor + 1 >= len(self._ids):
            self.notify("That was the last in this queue. Q offers the others.")
        self._list.action_step(1)

    def action_width(self) -> None:
        self._width = _WIDTHS[(_WIDTHS.index(self._width) + 1) % len(_WIDTHS)]
        self._show_current()

    def action_search(self) -> None:
        self._search.open()

    def on_input_changed(self) -> None:
        self._selection = replace(self._selection, search=self._search.words)
        self.reload_now()

    @background
    async def action_queue(self) -> None:
        options = [Option(*pair) for pair in _QUEUES.items()]
        if queue := await self.app.push_screen_wait(Picker("Queue", options, self._selection.queue)):
            # A filter or a search would make the audit's sample an unfair one.
            fair = replace(self._selection, show="all", search="", tag=None) if queue == _AUDIT else self._selection
            self.select(replace(fair, queue=queue), self._scope)

    @background
    async def action_filter(self) -> None:
        before = self._selection
        tags = await self.workspace.read(lambda store: tag_values(store, replace(before, tag=None)))
        if (picked := await pick_filter(self.app, before, tags)) is not before:
            self.select(replace(picked, queue="browse"), self._scope)

    @background
    async def action_scope(self) -> None:
        runs = {f"run {run.id}": run for run in await self.workspace.read(list_runs)}
        options = [Option(name, described(run)) for name, run in runs.items()]
        if scope := await self.app.push_screen_wait(Picker("Run", [Option(_EVERY_RUN), *options], self._scope)):
            self.select(
                replace(self._selection, runs=(runs[scope].id,) if scope in runs else (), cell_keys=(), cell_ids=()),
                scope,
            )

    @background
    async def action_aim(self) -> None:
        whole = replace(self._selection, cell_keys=(), cell_ids=())
        aims: dict[str, list[int]] = {_EVERYTHING: []}
        cells = await self.workspace.read(lambda store: cells_of(store, whole))
        for name in _AIMS:
            for one in cells:
                aims.setdefault(name(one.cell), []).append(one.id)
        if aim := await self.app.push_screen_wait(Picker("Aim at", list(map(Option, aims)), self._aim)):
            self.select(replace(whole, cell_ids=tuple(aims[aim])), self._scope if whole.runs else _EVERY_RUN)
            self._aim = aim

    def action_agreement(self) -> None:
        self._agreement_open = self.query_one("#agreement").display = not self._agreement_open
        self.reload_now()

    def action_phrases(self) -> None:
        result, selection = self.current, self._selection
        example = one_line(result.response.raw, 300) if result and result.response else ""
        self.app.push_screen(
            PhraseEditor(self.workspace, Selection(selection.runs, selection.cell_keys, selection.cell_ids), example)
        )
