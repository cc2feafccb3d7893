"""The Runs screen: every run, and the report of the one under the cursor."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.content import Content

from workbench.analysis.baseline import check_targets
from workbench.analysis.metrics import mean_metrics_in_runs
from workbench.analysis.report import Report, build_report, outline
from workbench.engine.execution.why import failures_of_run
from workbench.engine.project import write_project
from workbench.engine.start import resume
from workbench.errors import WorkbenchError
from workbench.reports.blocks import Paragraph, RequestPairs, Responses
from workbench.reports.listing import Description, descriptions
from workbench.reports.run import run_blocks
from workbench.scoring import scoring_title
from workbench.store.database import Store
from workbench.store.runs import Run, delete_run, list_runs, set_name, set_note
from workbench.store.selection import Selection
from workbench.suites.judge_questions import support_questions, task_questions
from workbench.text import dollars, local_time, plural
from workbench.tui.dialogs.base import Confirm
from workbench.tui.dialogs.choosing import pick_scoring, pick_sides, pick_tag
from workbench.tui.dialogs.data import import_results
from workbench.tui.dialogs.export import export_run
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.judging import ask_judge, show_judge_card
from workbench.tui.dialogs.options import targets_field, typed_list
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.scorers import apply_scorer
from workbench.tui.dialogs.why import find_causes
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, WARNINGS, WorkScreen
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.report_pane import ReportPane

_QUICK = 3000  # with up to this many responses, the whole report is fast enough to build in one step
_SHORTEST_REST = 8  # with less room, the facts that other runs share are left out
_LIST_HELP = "Runs are listed newest first. Each row starts with what is unique to it. Enter goes to the report."
_REPORT_HELP = "The arrows move between figures, and Enter lists the responses behind one."
_EMPTY = Paragraph("There are no runs yet. Press R on the Bench (1), or press a here to import results.")


def _status(run: Run) -> Content:
    """Return the run's status and number of failures. The text is empty for a finished run with no failures."""
    parts = []
    if run.status != "done":
        is_going = run.status in ("running", "planning")
        parts.append(look.text(f" {run.status}", look.INFO if is_going else look.WARNING))
    if run.failed:
        parts.append(look.text(f" {run.failed:,} failed", look.BAD))
    return Content().join(parts)


class RunsScreen(WorkScreen):
    help_text = "This screen lists every run in the database, and shows the report of the selected run."
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        Action("run", "Resume this run, and retry what failed", "resume"),
        Action("next_section", "Go to the report's next section", "next section"),
        Action("previous_section", "Go to the report's previous section"),
        Action("label", "List and label the responses of this run or figure", "responses"),
        Action("compare", "Compare two of its models or settings, or compare with another run", "compare"),
        Action("export", "Save the report, the responses or the labels", "write to a file"),
        Action("why", "Find the causes of this run's failures, by asking again", "why"),
        Action("grid", "Show this run's questions in the grid"),
        Action("import", "Import results or labels from a file"),
        Action("judge", "Ask a model to judge this run's responses"),
        Action("judge_card", "Show a judge's card, to check it or drop it"),
        Action("rescore", "Score again with the current rules"),
        Action("apply_scorer", "Apply one of your own scorers"),
        Action("init", "Write a project file from this run, for use as a CI gate"),
        Action("name", "Name this run, or add a note to it"),
        Action("delete", "Delete this run"),
        Action("scoring", "Choose the scoring used for the report"),
        Action("by", "Break the figures down by a tag"),
        Action("targets", "Set targets for the reports to check"),
        JUDGE_BORDERLINE,
        WARNINGS,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self._descriptions: dict[int, Description] = {}
        self._shown: int | None = None
        self._targets: tuple[str, ...] = ()
        self._card_due: tuple[int, str] | None = None
        """The run and the judge whose card will be shown when the judging ends."""
        self._scoring = "final"
        self._by: str | None = None
        self._list = LineList(self._row, self._show_current, _LIST_HELP, id="runs")
        self._report = ReportPane(_REPORT_HELP, id="body")

    def body(self) -> ComposeResult:
        yield self._list.add_class("pane")
        yield self._report

    def receive(self, subject: object, came_from: str) -> None:
        """Follow the newest run, which another screen has just started."""
        self._list.move_to(0)
        self._report.focus()

    def in_view(self) -> Selection | None:
        return Selection(runs=(self._run.id,))

    def choices(self) -> list[Choice]:
        choices = [Choice("targets", f"targets {' '.join(self._targets)}")] if self._targets else []
        if self._scoring != "final":
            choices.append(Choice("scoring", f"scoring: {scoring_title(self._scoring)}"))
        if self._by:
            choices.append(Choice("by", f"by {self._by}"))
        return choices

    def unavailable(self) -> set[str]:
        is_finished = not self._runs or (
            self._run.planned and self._run.answered == self._run.total and not self._is_unfinished_search
        )
        return super().unavailable() | ({"run"} if is_finished else set())

    @property
    def _run(self) -> Run:
        if not self._runs:
            raise WorkbenchError("There are no runs yet.")
        return self._runs[self._list.cursor]

    def _row(self, index: int, width: int) -> Content:
        run = self._runs[index]
        number = look.text(f"{run.id:>{len(str(self._runs[0].id))}} ", look.MUTED)
        when = local_time(run.created_at)[5:]
        facts = (
            f" {run.answered:>5,}  {dollars(run.cost):>7}  {when}" if width >= 100 else f" {run.answered:>5,}  {when}"
        )
        right = _status(run) + look.text(facts, look.MUTED)
        room = width - number.cell_length - right.cell_length
        return number + look.fitted(self._description(run, room), room) + right

    def _description(self, run: Run, width: int) -> Content:
        """Return the run's description. The models' names are shortened to leave room for the other facts."""
        names = self.workspace.names
        distinctive, common = self._descriptions[run.id]
        before, models, after = f" · {distinctive} · ".partition(f" · {', '.join(run.spec.models)} · ")
        shown = look.named(distinctive, names)
        if models and shown.cell_length >= width:
            first, last = (look.named(facts.strip(" ·"), names) for facts in (before, after))
            room = width - 1 - sum(facts.cell_length + len(" · ") for facts in (first, last) if facts)
            shown = Content(" · ").join(filter(None, (first, look.model_list(run.spec.models, names, room), last)))
        if shown.cell_length + _SHORTEST_REST > width:
            return shown
        return shown + look.line(names.shorten(common), look.MUTED).pad_left(2)

    def _whole(self, store: Store, run: Run) -> Report:
        return build_report(store, run.id, self.workspace.config.phrases, self._targets, self._scoring, self._by)

    async def reload(self) -> None:
        followed = self._run.id if self._list.cursor else None  # at the top, the cursor follows the newest run
        self._runs = await self.workspace.read(list_runs)
        self._descriptions = descriptions(self._runs)
        self._list.fill(len(self._runs), next((i for i, run in enumerate(self._runs) if run.id == followed), 0))
        self._list.refresh(layout=True)
        self._list.border_title = plural(len(self._runs), "run")
        if self._runs:
            await self._load(self._run)
        else:
            self._report.show_blocks([_EMPTY], self.workspace.names, "Report")

    async def _load(self, run: Run) -> None:
        if run.total > _QUICK and self._shown != run.id:
            self._show(await self.workspace.read(lambda store: outline(store, run.id)), "loading the analysis…")
        try:
            self._show(await self.workspace.read(lambda store: self._whole(store, run)))
        except WorkbenchError as error:  # a target that this run has no figure for
            self._show(await self.workspace.read(lambda store: outline(store, run.id)), for_screen(str(error)))

    @background
    async def _show_current(self) -> None:
        if self._runs:
            await self._load(self._run)

    def _show(self, report: Report, remark: str = "") -> None:
        if not self._runs or report.run.id != self._run.id:
            return
        if report.run.id != self._shown:
            self._report.go_to_top()
        self._shown = report.run.id
        names = self.workspace.names
        self._report.show_blocks(run_blocks(report, names), names, subtitle=remark)

    def action_next_section(self) -> None:
        self._report.step_section(1)

    def action_previous_section(self) -> None:
        self._report.step_section(-1)

    def on_line_list_picked(self) -> None:
        self._report.focus()

    def action_label(self) -> None:
        behind = self._report.target if self._report.has_focus else None
        whole_run = Responses(Selection(runs=(self._run.id,)), f"run {self._run.id}")
        self.open_target(behind if isinstance(behind, Responses | RequestPairs) else whole_run)

    @background
    async def action_export(self) -> None:
        run = self._run
        await export_run(self.app, self.workspace, run.id, lambda store: self._whole(store, run))

    def action_why(self) -> None:
        self._find_causes(self._run.id)

    @background
    async def _find_causes(self, run_id: int) -> None:
        failures = await self.workspace.read(lambda store: failures_of_run(store, run_id))
        if not failures:
            raise WorkbenchError("This run has no failure under noise, integration, rejection or cases.")
        if await find_causes(self.app, self.workspace, failures):
            await self._load(self._run)
            self._report.go_to_section("Causes")

    async def action_grid(self) -> None:
        await self.hand_over("grid", (self._run.id,))

    @background
    async def action_import(self) -> None:
        if await import_results(self.app, self.workspace):
            self._list.move_to(0)

    @property
    def _is_unfinished_search(self) -> bool:
        return self._run.kind == "optimize" and self._run.status != "done"

    @background
    async def _resume_search(self, run: Run) -> None:
        from workbench.tui.dialogs.optimizing import run_search

        await run_search(self.app, self.workspace, replace(run.spec, max_cost=None), run.id)

    def action_run(self) -> None:
        run = self._run
        if self._is_unfinished_search:
            self._resume_search(run)
            return
        config = self.workspace.config
        if run.planned and run.answered == run.total:
            raise WorkbenchError(f"Run {run.id} has no requests left to send.")
        self.workspace.runner.submit(lambda store, say: resume(store, run.id, config, say))

    @background
    async def action_compare(self) -> None:
        if sides := await pick_sides(self.app, self.workspace, self._run.id):
            await self.hand_over("ab", sides)

    @background
    async def action_judge(self) -> None:
        run = self._run
        options = [
            Option("borderline", "only where the offline scoring is unsure"),
            Option("all", plural(run.answered, "response")),
            Option("support", "whether each response is supported by its documents"),
        ]
        about = await self.app.push_screen_wait(Picker("Ask a judge about", options))
        if not about:
            return
        selection = Selection(runs=(run.id,), show="borderline" if about == "borderline" else "all")
        questions = support_questions if about == "support" else task_questions
        if judge := await ask_judge(self.app, self.workspace, selection, questions):
            self._card_due = run.id, judge

    @background
    async def action_judge_card(self, run_id: int | None = None, judge: str | None = None) -> None:
        self.open_target(await show_judge_card(self.app, self.workspace, run_id or self._run.id, judge))

    def keep_up(self) -> None:
        super().keep_up()
        if self._card_due and self.is_current and not self.workspace.runner.busy:
            self.action_judge_card(*self._card_due)
            self._card_due = None

    def action_name(self) -> None:
        run = self._run

        async def keep(name: str, note: str) -> None:
            await self.workspace.query(lambda store: set_name(store, run.id, name))
            await self.workspace.query(lambda store: set_note(store, run.id, note))

        self.app.push_screen(Form(f"Run {run.id}", [Field("name", run.spec.name), Field("note", run.note)], keep))

    @background
    async def action_delete(self) -> None:
        run = self._run
        words = f"{self._descriptions[run.id]}\n\nIts responses and labels are kept for reuse."
        if await self.app.push_screen_wait(Confirm(f"Delete run {run.id}?", words)):
            await self.workspace.query(lambda store: delete_run(store, run.id))

    @background
    async def action_scoring(self) -> None:
        self._scoring = await pick_scoring(self.app, self._scoring)
        self.reload_now()

    @background
    async def action_by(self) -> None:
        self._by = await pick_tag(self.app, self.workspace, Selection(runs=(self._run.id,)), self._by)
        self.reload_now()

    @background
    async def action_rescore(self) -> None:
        self.notify(await self.workspace.rescore(Selection(runs=(self._run.id,))))

    @background
    async def action_apply_scorer(self) -> None:
        await apply_scorer(self.app, self.workspace, Selection(runs=(self._run.id,)))

    @background
    async def action_init(self) -> None:
        run = self._run
        self.notify(await self.workspace.query(lambda store: write_project(store, run.id, self.workspace.config)))

    def action_targets(self) -> None:
        async def accept(typed: str) -> None:
            targets = typed_list(typed)
            check_targets(targets, means=mean_metrics_in_runs(self.workspace.store, [self._run.id]))
            self._targets = targets
            self.reload_now()

        self.app.push_screen(Form("Targets", [targets_field(self._targets)], accept))
