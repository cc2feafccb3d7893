"""The Runs screen: every run, and the report of the one under the cursor."""

from rich.console import Group
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from workbench.analysis.baseline import read_targets
from workbench.analysis.report import Report, build_report, outline
from workbench.engine.execution.judging import Judging, drop_judge, judges_of
from workbench.engine.grading.rescoring import rescore
from workbench.engine.start import resume
from workbench.errors import WorkbenchError
from workbench.records import RunSpec
from workbench.reports.blocks import Curves
from workbench.reports.run import run_blocks
from workbench.reports.terminal import renderables
from workbench.store.database import Store
from workbench.store.runs import Run, delete_run, list_runs, set_name, set_note
from workbench.store.selection import Selection
from workbench.text import dollars, local_time, plural
from workbench.tui.dialogs.base import Confirm
from workbench.tui.dialogs.choosing import described, pick_scoring, pick_sides, pick_tag
from workbench.tui.dialogs.data import import_results
from workbench.tui.dialogs.export import export_run
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.models import ModelPicker
from workbench.tui.dialogs.options import targets_field, typed_targets
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.ab import ABScreen
from workbench.tui.screens.base import COMMON_KEYS, WorkScreen
from workbench.tui.screens.label import LabelScreen
from workbench.tui.style import look
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.plot import Plot

_QUICK = 3000  # responses up to which the whole report is ready at once
_STATES = {"done": ("✓", look.GOOD), "running": ("◌", look.NOTED), "planning": ("◌", look.NOTED)}


class RunsScreen(WorkScreen):
    help_text = "Every run in the database, from here or from the commands, with the report that `report` prints."
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        key("e", "export", "export", "Export the report, the responses or the labels", show=True),
        key("b", "browse", "browse", "Browse and label this run's responses", show=True),
        key("c", "compare", "compare", "Compare two of its arms or conditions, or it with another run", show=True),
        key("r", "resume", "resume", "Resume this run, and retry what failed", show=True),
        key("g", "plot", "plot", "Show the next plot, or none", show=True),
        key("i", "import", "import", "Import results made elsewhere", show=True),
        key("J", "judge", "judge", "Ask a model to judge this run's responses", show=True),
        key("S", "rescore", "rescore", "Score this run again with today's rules", show=True),
        key("n", "name", "name", "Name this run, or keep a note with it", show=True),
        key("D", "delete", "delete", "Delete this run", show=True),
        key("K", "drop_judge", "drop judge", "Take a judge's verdicts out of this run"),
        key("s", "scoring", "scoring", "Choose the scoring behind the summary and the analysis"),
        key("y", "by", "by tag", "Break the figures down by a tag"),
        key("t", "targets", "targets", "Set targets to hold the reports against"),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self._shown: int | None = None
        self._targets: tuple[str, ...] = ()
        self._scoring = "final"
        self._by: str | None = None
        self._curves: list[Curves] = []
        self._curve = 0
        self._plot_wanted: bool | None = None
        self._list = LineList(
            self._row, self._show_current, "The runs, newest first. Enter browses the responses of one.", id="runs"
        )
        self._report = Pane("The run's report. The arrows and Page Down scroll it.", id="report")
        self._plot = Plot(id="plot", classes="pane")
        self._plot.display = False

    def body(self) -> ComposeResult:
        yield self._list.add_class("pane")
        yield Horizontal(self._report, self._plot, id="body")

    def choices(self) -> list[Choice]:
        plot = (
            [("g", f"plot {self._curves[0].title.lower()}", "plot")] if self._curves and not self._plot.display else []
        )
        targets = [*(self._run.spec.targets if self._runs else ()), *self._targets]
        return [
            ("t", " ".join(targets) or "no targets", "targets"),
            *([("y", f"by {self._by}", "by")] if self._by else []),
            *plot,
        ]

    @property
    def _run(self) -> Run:
        if not self._runs:
            raise WorkbenchError("There are no runs yet.")
        return self._runs[self._list.cursor]

    def _row(self, index: int, width: int) -> Content:
        run = self._runs[index]
        glyph, style = _STATES.get(run.status, ("‖", look.WARY))
        when = local_time(run.created_at) if width >= 110 else local_time(run.created_at)[5:]
        left = Content.assemble(
            (f"{run.id:>{len(str(self._runs[0].id))}} ", "bold"),
            (f"{when} ", look.MUTED),
            (f"{glyph} {run.status:<{self._status_width}} ", style),
        )
        failed = look.text(f" !{run.failed:,}", look.BAD) if run.failed else ""
        right = Content.assemble(failed, f" {run.answered:,}/{run.total:,} ", (f"{dollars(run.cost):>8}", look.MUTED))
        return look.fitted(left + look.line(described(run)), width - right.cell_length) + right

    def _whole(self, store: Store, run: Run) -> Report:
        return build_report(store, run.id, self.workspace.config.phrases, self._targets, self._scoring, self._by)

    async def reload(self) -> None:
        following = self._list.cursor and self._run.id  # at the top, the cursor follows the newest run
        self._runs = await self.workspace.read(list_runs)
        self._status_width = max((len(run.status) for run in self._runs), default=0)
        self._list.fill(len(self._runs), next((i for i, run in enumerate(self._runs) if run.id == following), 0))
        self._list.refresh(layout=True)
        self._list.border_title = plural(len(self._runs), "run")
        if self._runs:
            await self._load(self._run)
        else:
            self._report.show(look.text("No runs yet. Press R on the Bench (1), or i to import results."), "Report")

    async def _load(self, run: Run) -> None:
        if run.total > _QUICK and self._shown != run.id:
            self._show(await self.workspace.read(lambda store: outline(store, run.id)), "the analysis follows…")
        try:
            self._show(await self.workspace.read(lambda store: self._whole(store, run)))
        except WorkbenchError as error:  # a target that this run has no figure for
            self._show(await self.workspace.read(lambda store: outline(store, run.id)), str(error))

    @background
    async def _show_current(self) -> None:
        if self._runs:
            await self._load(self._run)

    def _show(self, report: Report, remark: str = "") -> None:
        if not self._runs or report.run.id != self._run.id:
            return
        if report.run.id != self._shown:
            self._report.scroll_home(animate=False)
        blocks = list(run_blocks(report))
        self._shown, self._curves = report.run.id, [block for block in blocks if isinstance(block, Curves)]
        self._report.show(
            Group(*renderables(block for block in blocks if not isinstance(block, Curves))), "Report", remark
        )
        if self._curves:
            self._plot.draw(self._curves[self._curve % len(self._curves)])
        self.on_resize()

    def on_resize(self) -> None:
        roomy = self.has_class("-wide") or self.has_class("-tall")
        self._plot.display = bool(self._curves) and (roomy if self._plot_wanted is None else self._plot_wanted)
        self._report.display = roomy or not self._plot.display

    def action_plot(self) -> None:
        if not self._curves:
            raise WorkbenchError("A plot needs a run with a sweep, or several noise rates. E on the Bench makes one.")
        self._curve = (self._curve + 1) % len(self._curves) if self._plot.display else 0
        self._plot_wanted = not self._plot.display or self._curve > 0
        self._plot.draw(self._curves[self._curve])
        self.on_resize()

    @background
    async def action_browse(self) -> None:
        await LabelScreen.open(self.app, Selection(runs=(self._run.id,)), f"run {self._run.id}")

    def on_line_list_picked(self) -> None:
        self.action_browse()

    @background
    async def action_export(self) -> None:
        run = self._run
        await export_run(self.app, self.workspace, run.id, lambda store: self._whole(store, run))

    @background
    async def action_import(self) -> None:
        if await import_results(self.app, self.workspace):
            self._list.move_to(0)

    def action_resume(self) -> None:
        run, config = self._run, self.workspace.config
        if run.planned and run.answered == run.total:
            raise WorkbenchError(f"Run {run.id} has nothing left to ask.")
        self.workspace.runner.submit(lambda store, say: resume(store, run.id, config, say))

    @background
    async def action_compare(self) -> None:
        if sides := await pick_sides(self.app, self.workspace, self._run.id):
            await ABScreen.open(self.app, sides)

    @background
    async def action_judge(self) -> None:
        run, config = self._run, self.workspace.config
        options = [
            Option("borderline", "only where the fuzzy scoring is unsure"),
            Option("all", f"{run.answered:,} responses"),
            Option("support", "whether each response is supported by its documents"),
        ]
        model = await self.app.push_screen_wait(ModelPicker("The judge", config))
        if model and (show := await self.app.push_screen_wait(Picker(f"Ask {model} about", options))):
            selection = Selection(runs=(run.id,), show="all" if show == "support" else show)
            self.workspace.runner.submit(
                lambda store, say: Judging(store, selection, RunSpec((model,)), config, say, support=show == "support")
            )

    @background
    async def action_drop_judge(self) -> None:
        run = self._run
        if not (judges := await self.workspace.read(lambda store: judges_of(store, run.id))):
            raise WorkbenchError(f"Run {run.id} has no judge. J asks one.")
        if judge := await self.app.push_screen_wait(Picker("Drop which judge?", list(map(Option, judges)))):
            await self.workspace.query(lambda store: drop_judge(store, run.id, judge))

    def action_name(self) -> None:
        run = self._run

        async def keep(name: str, note: str) -> None:
            await self.workspace.query(lambda store: set_name(store, run.id, name))
            await self.workspace.query(lambda store: set_note(store, run.id, note))

        self.app.push_screen(Form(f"Run {run.id}", [Field("name", run.spec.name), Field("note", run.note)], keep))

    @background
    async def action_delete(self) -> None:
        run = self._run
        words = f"{described(run)}\n\nIts responses stay reusable, and its labels stay."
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
        selection, phrases = Selection(runs=(self._run.id,)), self.workspace.config.phrases
        scored, changed = await self.workspace.query(lambda store: rescore(store, selection, phrases))
        self.notify(f"Scored {plural(scored, 'response')} again; {plural(changed, 'verdict')} changed.")

    def action_targets(self) -> None:
        async def accept(typed: str) -> None:
            targets = typed_targets(typed)
            read_targets(targets)
            self._targets = targets
            self.reload_now()

        self.app.push_screen(Form("Targets", [targets_field(self._targets)], accept))
