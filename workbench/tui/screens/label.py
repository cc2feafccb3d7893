"""The Label screen: lists of responses, to read or to label with y and n."""

from collections import Counter
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.analysis.agreement import agreements
from workbench.analysis.audited_figures import AuditedFigure, AuditTarget, audited_figure
from workbench.analysis.reading_list import MOST_CHECKED
from workbench.analysis.tallies import load_tallies
from workbench.engine.grading.phrase_suggestions import suggest_phrases
from workbench.engine.grading.support import least_supported
from workbench.errors import WorkbenchError
from workbench.records import Condition, Diagnostic, Result
from workbench.reports.audits import citation, target_title
from workbench.reports.blocks import Responses
from workbench.reports.listing import agreement_blocks
from workbench.reports.names import without_default_prompt
from workbench.store import results
from workbench.store.database import Store
from workbench.store.label_queues import AUDIT, QUEUES, kinds_of_doubt
from workbench.store.selection import Selection, cells_of, ids_with_opinions, select_ids, tag_values
from workbench.store.tallies import Tally
from workbench.suites import condition_title, task_of
from workbench.text import one_line, plural
from workbench.tui.dialogs.audit import CitationDialog, pick_audit
from workbench.tui.dialogs.base import BlocksNotice
from workbench.tui.dialogs.choosing import filter_name, pick_filter, run_options
from workbench.tui.dialogs.phrases import PhraseEditor
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.teaching import offer_phrases
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.keys.labelling import LABEL_ACTIONS, Labelling
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, RESPONSE_ACTIONS, WorkScreen
from workbench.tui.state.interview import open_aspects
from workbench.tui.state.label_place import LabelPlace, load_place, save_place
from workbench.tui.style import look
from workbench.tui.widgets.bars import Bar, Choice
from workbench.tui.widgets.figure_line import audit_line, figures_line
from workbench.tui.widgets.findings import find_ahead
from workbench.tui.widgets.label_view import LabelView
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.search import SEARCH, SearchLine

_EVERY_RUN = "every run"
_ANY_MODEL = "any model"
_ANY_TASK = "any task"
_PAGE = 20
_MOST_SKIPPED = 200
_MARGINS = (0.1, 0.075, 0.05, 0.03)
_LEAST_SUPPORTED = "least supported"
_QUEUES = {name: queue.about for name, queue in QUEUES.items()}
_QUEUES[_LEAST_SUPPORTED] = f"most likely to be made up, among the latest {MOST_CHECKED:,}"
_LIST_HELP = "After you answer, the next response is shown. Use the arrow keys to go back."
_EMPTY = "There are no responses in this list.\n\nRun samples on the Bench (1), or press f to list other responses."


def _task_names(condition: Condition) -> tuple[str, str]:
    return condition.task, condition_title(condition)


class LabelScreen(Labelling, WorkScreen):
    help_text = "A label overrides every automatic scoring. It applies to the same text and sample in any run."
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        *LABEL_ACTIONS,
        Action("filter", "Choose a queue to label, or filter by verdict or tag", "filter"),
        SEARCH,
        Action("models", "List one model only"),
        Action("task", "List one task only"),
        Action("scope", "List one run only"),
        Action("audit", "Audit a figure, to cite it"),
        Action("export", "Show the audit's sentence to cite"),
        Action("margin", "Aim the audit at a wider or narrower interval"),
        Action("teach", "Add a phrase that the scoring missed in labelled responses"),
        Action("back", word="back", special_key="escape"),
        Action("agreement", "Show how well the scorings agree with the labels"),
        Action("phrases", "Add, disable and try phrases and thresholds"),
        *RESPONSE_ACTIONS,
        JUDGE_BORDERLINE,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._selection = Selection(queue="borderline")
        self._scope = _EVERY_RUN
        self._model = _ANY_MODEL
        self._task_name = _ANY_TASK
        self._listed: Selection | None = None
        self._ids: list[int] = []
        self._loaded: dict[int, Result] = {}
        self._figures: dict[object, Content] = {}
        self._audit: AuditTarget | None = None
        self._audited: AuditedFigure | None = None
        self._margin = 0.05
        self._came_from: str | None = None
        self._offered_phrases: set[str] = set()
        self._has_a_place = False
        """Whether the list has been chosen, by the user or from the last sitting."""
        self._start_at = 0
        self._kinds: dict[int, str] = {}
        """The kind of doubt of each response that is left in the borderline queue."""
        self._left_by_kind = Counter[str]()
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._search = SearchLine()
        self._view = LabelView()

    def receive(self, subject: object, came_from: str) -> None:
        self._came_from = came_from
        if isinstance(subject, AuditTarget):
            self._start_audit(subject)
        elif isinstance(subject, Responses):
            self.show_only(subject)

    def _start_audit(self, target: AuditTarget) -> None:
        self.show_only(Responses(replace(target.selection, queue=AUDIT), target_title(target)))
        self._audit = target
        self._audited = None

    def unavailable(self) -> set[str]:
        names = super().unavailable() | (
            {"models", "task", "scope", "judge_borderline"} if self._is_auditing else {"export", "margin"}
        )
        return names if self._came_from else names | {"back"}

    @property
    def _is_auditing(self) -> bool:
        return self._selection.queue == AUDIT

    def show_only(self, responses: Responses) -> None:
        self._scope = responses.title
        self._model = _ANY_MODEL
        self._task_name = _ANY_TASK
        self._select(responses.selection)

    def _select(self, selection: Selection) -> None:
        self._has_a_place = True
        self._selection = selection
        self._listed = None
        self._search.value = selection.search
        self.reload_now()

    def body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield Vertical(self._search, self._list, id="side", classes="pane")
            yield self._view
        yield Bar(id="figure")

    def choices(self) -> list[Choice]:
        names = self.workspace.names
        if self._is_auditing:
            return [Choice("filter", "audit"), Choice("audit", look.named(f"of {self._scope}", names))]
        return [
            Choice("filter", filter_name(self._selection)),
            Choice("models", look.named(self._model, names)),
            Choice("task", self._task_name),
            Choice("scope", look.named(f"in {self._scope}", names, "muted")),
        ]

    def _result(self, row: int) -> Result | None:
        """Return the result in a row, or None if its run has been deleted."""
        if self._ids[row] not in self._loaded:
            if len(self._loaded) > 20 * _PAGE:
                self._loaded.clear()
            first = row - row % _PAGE
            page = results.load_results(self.workspace.store, self._ids[first : first + _PAGE])
            self._loaded |= {result.id: result for result in page}
        found = self._loaded.get(self._ids[row])
        return self.workspace.labels.shown(found) if found else None

    @property
    def current(self) -> Result | None:
        return self._result(self._list.cursor) if self._ids else None

    @property
    def _blind(self) -> bool:
        return self._listed is not None and self._listed.queue == AUDIT

    @property
    def _unfiltered(self) -> Selection:
        selection = self._selection
        return Selection(selection.runs, selection.cell_keys, selection.cell_ids)

    def in_view(self) -> Selection | None:
        return self._unfiltered

    def results(self) -> list[Result]:
        return [result] if (result := self.current) else []

    def _row(self, row: int, width: int) -> Content:
        result = self._result(row)
        if result is None:
            return look.text("deleted", look.MUTED)
        is_hidden = self._blind and open_aspects(result)
        mark = look.NOT_RUN if is_hidden else look.mark(task_of(result.cell.condition), result.opinions)
        is_labelled = not is_hidden and result.opinions and result.opinions.label
        noted = look.annotation_marks(any(label.note for label in result.labels), bool(result.category))
        return Content.assemble(
            mark, ("✎", look.INFO) if is_labelled else " ", " ", noted, look.line(result.sample.question)
        )

    def _find(self, store: Store, selection: Selection) -> list[int]:
        if selection.queue != _LEAST_SUPPORTED:
            return select_ids(store, selection)
        if selection == self._listed:  # ordering takes seconds, so it is not done again after each label
            selection = replace(selection, result_ids=tuple(self._ids))
            return (
                ids_with_opinions(store, selection, lambda opinions: opinions.unanswered(["supported"]))
                if self._ids
                else []
            )
        return least_supported(store, selection, self.workspace.config.phrases)

    async def _return_to_last_place(self) -> None:
        remembered = await self.workspace.read(load_place)
        if remembered and not self._has_a_place:
            place, self._audit = remembered
            self._selection = place.selection
            self._scope, self._model, self._task_name = place.scope, place.model, place.task
            self._start_at = place.result_id
        self._has_a_place = True

    def _remember_place(self) -> None:
        if (listed := self._listed) and self._ids:
            choices = self._scope, self._model, self._task_name
            result_id = self._ids[self._list.cursor]
            save_place(
                self.workspace.store, LabelPlace(listed.queue, listed.runs, listed.cell_ids, *choices, result_id)
            )

    on_screen_suspend = on_unmount = _remember_place

    async def reload(self) -> None:
        if not self._has_a_place:
            await self._return_to_last_place()
        selection = self._selection
        found = await self.workspace.read(lambda store: self._find(store, selection))
        doubtful = found if selection.queue == "borderline" else []
        self._kinds = await self.workspace.read(lambda store: kinds_of_doubt(store, doubtful)) if doubtful else {}
        self._left_by_kind = Counter(self._kinds.values())
        if selection != self._listed:
            self.asks_about_support = selection.queue == _LEAST_SUPPORTED
            self._interview = None
        # A response keeps its place once labelled, so that the arrows and undo can return to it.
        is_same_list = selection == self._listed and self.current is not None
        self._ids = list(dict.fromkeys([*self._ids, *found])) if is_same_list else found
        self._listed = selection
        self._loaded = {}
        self._figures = {}
        first_row = found.index(self._start_at) if self._start_at in found else 0
        self._start_at = 0
        self._list.fill(len(self._ids), None if is_same_list else first_row)
        count = f"{len(found):,} {'listed' if selection.queue == 'browse' else 'left'}"
        self.query_one("#side").border_title = count
        self._show_current()
        if self._audit and self._is_auditing:
            await self._follow_audit(self._audit)
        await self._look_for_phrases()

    async def _follow_audit(self, target: AuditTarget) -> None:
        """Update the audit's progress. Show the sentence to cite when the audit first has enough labels."""

        def read(store: Store) -> tuple[AuditedFigure, Content]:
            audited = audited_figure(store, target)
            return audited, audit_line(audited, self._margin)

        before = self._audited
        self._audited, line = await self.workspace.read(read)
        self.query_one("#figure", Bar).show(line)
        if before and not before.corrected and self._audited.corrected and self.is_current:
            self.action_export()

    async def _look_for_phrases(self) -> None:
        """Suggest a phrase that the scoring misses.

        This is skipped in an audit, as it would change the verdicts being checked.
        """
        if self._is_auditing or not self.workspace.labels.any_given:
            return
        settings = self.workspace.config.phrases
        suggestions = await self.workspace.read(lambda store: suggest_phrases(store, settings))
        if suggestions and suggestions[0].phrase not in self._offered_phrases:
            self._offered_phrases.add(suggestions[0].phrase)
            self.notify(f'The scoring misses "{suggestions[0].phrase}". Press a and type "add a phrase" to add it.')

    def _show_current(self) -> None:
        result = self.current
        self._show_figure(result)
        if result is None:
            self._view.clear(_EMPTY)
            return
        cell = result.cell
        whose = without_default_prompt(str(cell.arm))
        where = f"{whose} · {condition_title(cell.condition)} · sample {result.sample.id} · run {result.run_id}"
        if result.id in self._kinds:
            similar = self._left_by_kind[self._kinds[result.id]] - 1
            where = f"{plural(similar, 'similar response')} left · {where}" if similar > 0 else where
        title = look.named(f"{self._list.cursor + 1:,} of {len(self._ids):,} · {where}", self.workspace.names)
        self._view.show(result, title, self.interview(result), self.workspace.config.phrases, self._blind)
        self.call_after_refresh(self._examine_next)

    def _examine_next(self) -> None:
        row = self._list.cursor + 1
        if row < len(self._ids):
            find_ahead(self._result(row), self.workspace.config.phrases)

    @background
    async def _show_figure(self, result: Result | None) -> None:
        """Show the figures that include the current response. During an audit, the bar shows its progress instead."""
        bar = self.query_one("#figure", Bar)
        if self._is_auditing:
            return
        if result is None:
            bar.show(Content())
            return
        cell = result.cell
        scope = replace(self._unfiltered, cell=cell)
        if not (scope.cell_keys or scope.cell_ids):
            scope = replace(scope, runs=(result.run_id,))
        if scope not in self._figures:
            tallies = await self.workspace.read(lambda store: load_tallies(store, scope))
            self._figures[scope] = figures_line(cell, tallies.get(cell, Tally()))
        bar.show(self._figures[scope])

    def show_change(self, back_to: Result | None = None) -> None:
        self._loaded = {}
        if back_to and back_to.id in self._ids:
            self._list.move_to(self._ids.index(back_to.id))
        self._list.redraw()
        self._show_current()

    def circumstances(self) -> dict[str, bool]:
        listed = self._listed or self._selection  # after a search, the sample is no longer random
        return {"audit": self._blind and not listed.search, "settles": listed.queue == "disputed"}

    def action_skip(self) -> None:
        if self._list.cursor + 1 >= len(self._ids):
            self.notify("That was the last response. Press f to list others.")
        self._list.action_step(1)

    def skip_labelled(self) -> None:
        """Go to the next response that still needs a label. A list of labelled ones is walked through in order."""
        if self._selection.show == "labelled" or self._selection.queue == "disputed" or self.asks_about_support:
            self.action_skip()
            return
        for row in range(self._list.cursor + 1, min(len(self._ids), self._list.cursor + _MOST_SKIPPED)):
            result = self._result(row)
            is_stale = result and result.opinions and Diagnostic.STALE_LABEL in result.opinions.diagnostics
            if result and (open_aspects(result) or is_stale):
                self._list.move_to(row)
                return
        self._list.move_to(self._list.cursor + _MOST_SKIPPED)
        if self._list.cursor + 1 >= len(self._ids):
            self.notify("No later response in this list lacks a label. Press Home for the top, or f to list others.")

    def action_margin(self) -> None:
        self._margin = _MARGINS[(_MARGINS.index(self._margin) + 1) % len(_MARGINS)]
        self.reload_now()

    @background
    async def action_audit(self) -> None:
        if target := await pick_audit(self.app, self.workspace):
            self._start_audit(target)

    def action_export(self) -> None:
        if not (self._is_auditing and self._audited and self._audited.corrected):
            raise WorkbenchError("There is no figure to cite yet. Continue the random audit, or press f to start one.")
        self.app.push_screen(CitationDialog(citation(self._audited)))

    @background
    async def action_teach(self) -> None:
        await offer_phrases(self.app, self.workspace)

    async def action_back(self) -> None:
        if self._came_from:
            await self.app.switch_mode(self._came_from)

    def action_search(self) -> None:
        self._search.open()

    def on_input_changed(self) -> None:
        self._selection = replace(self._selection, search=self._search.words)
        self.reload_now()

    @background
    async def action_filter(self) -> None:
        before = self._selection
        tags = await self.workspace.read(lambda store: tag_values(store, replace(before, tag=None)))
        picked = await pick_filter(self.app, self.workspace, before, self._unfiltered, tags, _QUEUES)
        if picked is before:
            return
        if picked.queue == AUDIT:
            self.action_audit()
        elif self._is_auditing:
            self.show_only(Responses(replace(picked, cell_ids=()), _EVERY_RUN))
        else:
            self._select(picked)

    @background
    async def action_scope(self) -> None:
        options = [Option(_EVERY_RUN), *await run_options(self.workspace)]
        if picked := await self.app.push_screen_wait(Picker("Run", options)):
            runs = () if picked == _EVERY_RUN else (int(picked),)
            selection = Selection(runs, show=self._selection.show, queue=self._selection.queue)
            self.show_only(Responses(selection, f"run {picked}" if runs else _EVERY_RUN))

    def _filter_by(self, model: str, task: str) -> None:
        """List only this model and task, within the chosen runs."""
        if self._is_auditing:
            raise WorkbenchError("An audit covers only one figure. Press f to choose another, or to leave the audit.")
        whole = replace(self._selection, cell_keys=(), cell_ids=(), cell=None, arm=None, result_ids=())
        cell_ids = [
            stored.id
            for stored in cells_of(self.workspace.store, whole)
            if model in (_ANY_MODEL, stored.cell.arm.model) and task in (_ANY_TASK, *_task_names(stored.cell.condition))
        ]
        is_filtered = (model, task) != (_ANY_MODEL, _ANY_TASK)
        if is_filtered and not cell_ids:
            raise WorkbenchError(f"{model} has no responses for {task}.")
        self._model = model
        self._task_name = task
        self._scope = f"run {whole.runs[0]}" if whole.runs else _EVERY_RUN
        self._select(replace(whole, cell_ids=tuple(cell_ids) if is_filtered else ()))

    @background
    async def action_models(self) -> None:
        cells = cells_of(self.workspace.store, Selection(self._selection.runs))
        models = dict.fromkeys([_ANY_MODEL, *(stored.cell.arm.model for stored in cells)])
        if model := await self.app.push_screen_wait(Picker("Model", list(map(Option, models)), self._model)):
            self._filter_by(model, self._task_name)

    @background
    async def action_task(self) -> None:
        cells = cells_of(self.workspace.store, Selection(self._selection.runs))
        tasks = sorted({name for stored in cells for name in _task_names(stored.cell.condition)})
        options = list(map(Option, [_ANY_TASK, *tasks]))
        if task := await self.app.push_screen_wait(Picker("Task", options, self._task_name)):
            self._filter_by(self._model, task)

    @background
    async def action_agreement(self) -> None:
        scope = self._unfiltered
        blocks = list(agreement_blocks(*await self.workspace.read(lambda store: agreements(store, scope))))
        title = self.workspace.names.shorten(f"Agreement with the labels in {self._scope}")
        self.app.push_screen(BlocksNotice(title, blocks, self.workspace.names))

    def action_phrases(self) -> None:
        result = self.current
        example = one_line(result.response.raw, 300) if result and result.response else ""
        self.app.push_screen(PhraseEditor(self.workspace, self._unfiltered, example))
