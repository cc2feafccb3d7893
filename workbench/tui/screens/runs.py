"""The Runs screen: every run, and the report of the one under the cursor."""

from rich.console import Group
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from workbench.analysis.baseline import read_targets
from workbench.analysis.comparison import compare_runs
from workbench.analysis.report import Report, build_report, outline
from workbench.engine.judging import Judging
from workbench.engine.running import Execution, reopen
from workbench.engine.verdicts import rescore
from workbench.errors import WorkbenchError
from workbench.records import RunSpec
from workbench.reports.blocks import Curves
from workbench.reports.listing import started
from workbench.reports.run import run_blocks
from workbench.reports.terminal import renderables
from workbench.store.database import Store
from workbench.store.runs import Run, list_runs
from workbench.store.selection import Selection
from workbench.text import dollars, plural
from workbench.tui import look
from workbench.tui.actions import key
from workbench.tui.background import background
from workbench.tui.dialogs.data import import_results
from workbench.tui.dialogs.export import export_run
from workbench.tui.dialogs.form import Form
from workbench.tui.dialogs.models import ModelPicker
from workbench.tui.dialogs.options import targets_field, typed_targets
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.screens.ab import ABScreen
from workbench.tui.screens.base import COMMON_KEYS, WorkScreen
from workbench.tui.screens.label import LabelScreen
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.plot import NoisePlot

_QUICK = 3000  # responses up to which the whole report is ready at once
_STATES = {"done": ("✓", look.GOOD), "running": ("◌", look.NOTED), "planning": ("◌", look.NOTED)}


def _about(run: Run) -> str:
    tasks = ", ".join(run.tasks) if len(run.tasks) < 3 else plural(len(run.tasks), "task")
    prompts = [" vs ".join(run.spec.prompts)] if run.spec.prompts != ("default",) else []
    return " · ".join([", ".join(run.spec.models), run.data_name, tasks, *prompts])


class RunsScreen(WorkScreen):
    help_text = "Every run in the database, from here or from the commands, with the report that `report` prints."
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        key("e", "export", "export", "Export the report, the responses or the labels", show=True),
        key("b", "browse", "browse", "Browse and label this run's responses", show=True),
        key("c", "compare", "compare", "Compare this run with another, or its two prompts", show=True),
        key("r", "resume", "resume", "Resume this run, and retry what failed", show=True),
        key("g", "plot", "plot", "Show or hide the plot of accuracy against noise", show=True),
        key("i", "import", "import", "Import results made elsewhere", show=True),
        key("J", "judge", "judge", "Ask a model to judge this run's responses", show=True),
        key("S", "rescore", "rescore", "Score this run again with today's rules", show=True),
        key("t", "targets", "targets", "Set targets to hold the reports against"),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self._shown: int | None = None
        self._targets: tuple[str, ...] = ()
        self._curves: Curves | None = None
        self._plot_wanted: bool | None = None
        self._list = LineList(
            self._row, self._show_current, "The runs, newest first. Enter browses the responses of one.", id="runs"
        )
        self._report = Pane("The run's report. The arrows and Page Down scroll it.", id="report")
        self._plot = NoisePlot(id="plot", classes="pane")
        self._plot.display = False

    def body(self) -> ComposeResult:
        yield self._list.add_class("pane")
        yield Horizontal(self._report, self._plot, id="body")

    def choices(self) -> list[Choice]:
        plot = [("g", "plot accuracy against noise", "plot")] if self._curves and not self._plot.display else []
        targets = [*(self._run.spec.targets if self._runs else ()), *self._targets]
        return [("t", " ".join(targets) or "no targets", "targets"), *plot]

    @property
    def _run(self) -> Run:
        if not self._runs:
            raise WorkbenchError("There are no runs yet.")
        return self._runs[self._list.cursor]

    def _row(self, index: int, width: int) -> Content:
        run = self._runs[index]
        glyph, style = _STATES.get(run.status, ("‖", look.WARY))
        when = started(run) if width >= 110 else started(run)[5:]
        left = Content.assemble(
            (f"{run.id:>{len(str(self._runs[0].id))}} ", "bold"),
            (f"{when} ", look.MUTED),
            (f"{glyph} {run.status:<{self._status_width}} ", style),
        )
        failed = look.text(f" !{run.failed:,}", look.BAD) if run.failed else ""
        right = Content.assemble(failed, f" {run.answered:,}/{run.total:,} ", (f"{dollars(run.cost):>8}", look.MUTED))
        return look.fitted(left + look.line(_about(run)), width - right.cell_length) + right

    def _whole(self, store: Store, run: Run) -> Report:
        return build_report(store, run.id, self.workspace.config.phrases, self._targets)

    async def reload(self) -> None:
        following = self._list.cursor and self._run.id  # at the top, the cursor follows the newest run
        self._runs = await self.workspace.query(list_runs)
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
            self._show(await self.workspace.query(lambda store: outline(store, run.id)), "the analysis follows…")
        try:
            self._show(await self.workspace.query(lambda store: self._whole(store, run)))
        except WorkbenchError as error:  # a target that this run has no figure for
            self._show(await self.workspace.query(lambda store: outline(store, run.id)), str(error))

    @background
    async def _show_current(self) -> None:
        await self._load(self._run)

    def _show(self, report: Report, remark: str = "") -> None:
        if report.run.id != self._run.id:
            return
        if report.run.id != self._shown:
            self._report.scroll_home(animate=False)
        blocks = list(run_blocks(report))
        self._shown, self._curves = report.run.id, next((b for b in blocks if isinstance(b, Curves)), None)
        self._report.show(Group(*renderables(blocks)), "Report", remark)
        if self._curves:
            self._plot.draw(self._curves)
        self.on_resize()

    def on_resize(self) -> None:
        roomy = self.has_class("-wide") or self.has_class("-tall")
        self._plot.display = bool(self._curves) and (roomy if self._plot_wanted is None else self._plot_wanted)
        self._report.display = roomy or not self._plot.display

    def action_plot(self) -> None:
        if not self._curves:
            raise WorkbenchError("A plot needs a run with several noise rates. E on the Bench makes one.")
        self._plot_wanted = not self._plot.display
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
        self.workspace.runner.submit(lambda store, say: Execution(store, reopen(store, run.id, config), config, say))

    @background
    async def action_compare(self) -> None:
        run = self._run
        options = [Option(str(run.id), _about(run), "its two prompts")] * (run.kind == "ab")
        options += [Option(str(one.id), _about(one), f"run {one.id}") for one in self._runs if one is not run]
        if not options:
            raise WorkbenchError("There is no other run to compare it with.")
        if picked := await self.app.push_screen_wait(Picker(f"Compare run {run.id}, as A, with", options)):
            if int(picked) != run.id:
                await self.workspace.query(lambda store: compare_runs(store, run.id, int(picked)))
            await ABScreen.open(self.app, tuple(dict.fromkeys((run.id, int(picked)))))

    @background
    async def action_judge(self) -> None:
        run, config = self._run, self.workspace.config
        options = [
            Option("borderline", "only where the fuzzy scoring is unsure"),
            Option("all", f"{run.answered:,} responses"),
        ]
        model = await self.app.push_screen_wait(ModelPicker("The judge", config))
        if model and (show := await self.app.push_screen_wait(Picker(f"Ask {model} about", options))):
            selection = Selection(runs=(run.id,), show=show)
            self.workspace.runner.submit(lambda store, say: Judging(store, selection, RunSpec((model,)), config, say))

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
