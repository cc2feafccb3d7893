"""The A/B screen: does prompt B really beat prompt A?"""

from dataclasses import replace
from random import sample

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from workbench.analysis.comparison import AMOUNTS, Comparison, Comparisons, Pair, compare
from workbench.analysis.metrics import mean_metrics_in_runs
from workbench.analysis.prompt_history import stored_comparisons
from workbench.analysis.sides import Sides
from workbench.datasets.holding_back import DEVELOPMENT, HELD_BACK
from workbench.errors import WorkbenchError
from workbench.records import Cell, Result, RunSpec, captions
from workbench.reports.blocks import Paragraph
from workbench.reports.comparison import flip_values, verdict_blocks
from workbench.store.database import Store
from workbench.store.prompts import pinned, prompt_title, save_prompt
from workbench.store.results import load_results
from workbench.store.runs import get_run, list_runs
from workbench.store.selection import Selection, cells_of
from workbench.suites import condition_title, task_of
from workbench.suites.prompts import BUILT_IN
from workbench.text import metric_title, plural
from workbench.transfer.prompts import load_prompt
from workbench.tui.dialogs.choosing import pick_sides, run_options
from workbench.tui.dialogs.estimate import approved_plan
from workbench.tui.dialogs.export import export_subject
from workbench.tui.dialogs.history import browse_history
from workbench.tui.dialogs.label import LabelDialog
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.keys.labelling import UNDO
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, RESPONSE_ACTIONS, WARNINGS
from workbench.tui.screens.planning import SETUP_ACTIONS, PlanningScreen
from workbench.tui.state.setup import command_for
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.answer import Side
from workbench.tui.widgets.answers import Answers
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.prompt_diff import prompt_diff
from workbench.tui.widgets.question import QuestionPane, expected_line
from workbench.tui.widgets.report_pane import ReportPane

_VERDICT_HELP = (
    "B − A is in points, with its 95% interval. p is the chance of such a difference by luck alone. "
    "Green means that B is better, and red means that B is worse."
)
_FLIPS_HELP = "This list shows the requests where A and B differ."
_DIFF_HELP = "Text that B removes from A is struck out. Text that B adds is underlined."
_FIGURES_ARE_OLD = "The figures above are not for these two prompts. Press r to compare them.\n"
_MAIN_METRIC = "each task's main one"
_FIRST_STEPS = [
    Paragraph("Both prompts get the same samples and documents."),
    Paragraph("Press e to edit B, or p to choose other prompts."),
    Paragraph("Then press r to compare them on this task, or R to compare on every task."),
    Paragraph(
        "A third of the questions is held back to confirm the winner. Press a for that, or to let a model write B.",
        "muted",
    ),
    Paragraph("Press c to compare any two models, settings or runs that you already have.", "muted"),
]


def _compare(workspace: Workspace, store: Store, sides: Sides | None, metric: str | None) -> Comparisons | None:
    """Compare the sides. If there are none, or one of their runs was deleted, use the latest A/B check."""
    runs = list_runs(store)
    if sides is None or not set(sides.runs) <= {run.id for run in runs}:
        sides = next((Sides((run.id,)) for run in runs if run.kind == "ab" and run.planned), None)
        metric = None
    if sides is None:
        return None
    workspace.use_same_rules(store, sides.runs)
    return compare(store, sides, metrics=[metric] if metric else (), look_at_others=True)


class ABScreen(PlanningScreen):
    help_text = "Edit a prompt, try it against the current one, and see whether the difference is real."
    AUTO_FOCUS = "#verdicts"
    ACTIONS = [
        Action("run", "Compare the prompts on this task", "run"),
        Action("run_all", "Compare the prompts on every task and noise rate", "all tasks"),
        Action("edit", "Edit prompt B", "edit B"),
        Action("prompt", "Choose prompt A or B", "prompts"),
        Action("next_round", "Keep B as the new A, and edit the next B"),
        Action("confirm", "Confirm the winner on the held-back questions"),
        Action("suggest", "Suggest a new B: a model rewrites it from its failures"),
        Action("optimize", "Search for a better prompt than A, and test it (optimize)"),
        Action("history", "Show prompt B's history, to compare or restore versions"),
        Action("label", "Label this sample's two responses", "label"),
        Action("label_blind", "Label every pair that differs, blind to which is A or B"),
        Action("compare", "Compare any two models, settings or runs", "compare others"),
        Action("export", "Save the comparison as HTML, Markdown, JSON or CSV", "write to a file"),
        Action("diff", "Show how the prompts differ, or the samples that differ"),
        Action("metric", "Choose the metric"),
        *SETUP_ACTIONS,
        *RESPONSE_ACTIONS,
        UNDO,
        JUDGE_BORDERLINE,
        WARNINGS,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._sides: Sides | None = None
        self._metric: str | None = None
        self._found: Comparisons | None = None
        self._flips: list[tuple[Comparison, Pair]] = []
        self._places: dict[Cell, str] = {}
        """The caption that distinguishes each cell in the list of differing samples."""
        self._questions: dict[int, str] = {}
        self._diff_wanted = False
        self._list = LineList(self._row, self._show_current, _FLIPS_HELP, id="flips").add_class("pane")
        self._verdicts = ReportPane(_VERDICT_HELP, id="verdicts")
        self._diff = Pane(_DIFF_HELP, id="diff")
        self._question = QuestionPane()
        self._answers = Answers()

    def receive(self, subject: object, came_from: str) -> None:
        """Show a comparison, which is given by its sides or by two versions of a prompt."""
        if isinstance(subject, Sides):
            self._follow(subject)
            self.reload_now()
        elif isinstance(subject, tuple):
            self._compare_versions(subject)

    def _follow(self, sides: Sides) -> None:
        self._sides = sides
        self._metric = None
        self._diff_wanted = False

    def body(self) -> ComposeResult:
        yield self._verdicts
        yield self._diff
        yield Vertical(self._list, self._question, self._answers, id="body")

    def choices(self) -> list[Choice]:
        chosen = self.workspace.choices
        prompts = f"A {self.prompt_label(chosen.spec.prompts[0])}, B {self.prompt_label(chosen.prompt_b)}"
        return self.setup_choices(prompts)

    def in_view(self) -> Selection | None:
        return Selection(runs=self._found.runs) if self._found else None

    def results(self) -> list[Result]:
        return self._answers.results if self._flips else []

    async def reload(self) -> None:
        asked = self._sides, self._metric
        found = self._found = await self.workspace.read(lambda store: _compare(self.workspace, store, *asked))
        self._flips = [(item, pair) for item in found.items for pair in item.flips] if found else []
        cells = list(dict.fromkeys(pair[0].cell for _, pair in self._flips))
        facts = [cell.facts | {"task": condition_title(cell.condition), "noise": None} for cell in cells]
        self._places = dict(zip(cells, captions(facts, always=()), strict=True))
        self._list.fill(len(self._flips))
        self._list.refresh(layout=True)
        self._list.border_title = f"A B · {plural(len(self._flips), 'request')} where A and B differ"
        self._show_verdicts()
        self._show_diff()
        self._show_current()

    def _show_verdicts(self) -> None:
        names = self.workspace.names
        found = self._found
        if found is None:
            self._verdicts.show_blocks(_FIRST_STEPS, names, "No A/B check yet")
            return
        run = f" · run {found.runs[0]}" if len(found.runs) == 1 else ""
        self._verdicts.show_blocks(verdict_blocks(found), names, look.named(f"A: {found.a} · B: {found.b}{run}", names))

    def _show_diff(self) -> None:
        """Show the prompts' diff instead of the differing samples if there are none, or if a prompt just changed."""
        show_flips = bool(self._flips) and not self._diff_wanted
        if show_flips and self._diff.display:
            self.call_after_refresh(self._list.focus)
        self._diff.display = not show_flips
        self.query_one("#body").display = show_flips
        if show_flips or self.workspace.setup is None:
            return
        if self._found and not (self._found.prompts or self._diff_wanted):
            self._diff.show(look.text("A and B have the same result on every sample.", look.MUTED))
            return
        store = self.workspace.store
        a = self.setup.whole.prompts[0]
        try:
            b = load_prompt(self.workspace.choices.prompt_b, store)
        except WorkbenchError as error:
            self._diff.show(look.text(f"{error} Press p to choose another.", look.BAD), "Prompt B")
            return
        title = f"From A ({prompt_title(store, a)}) to B ({prompt_title(store, b)})"
        diff = prompt_diff(a, b, self.question)
        if self._found and [prompt.body for prompt in self._found.prompts or ()] != [a.body, b.body]:
            diff = look.text(_FIGURES_ARE_OLD, look.WARNING) + diff
        self._diff.show(diff, title)

    def _question_of(self, result_id: int) -> str:
        if result_id not in self._questions:
            found = load_results(self.workspace.store, [result_id])
            self._questions[result_id] = found[0].sample.question if found else ""
        return self._questions[result_id]

    def _row(self, index: int, width: int) -> Content:
        item, pair = self._flips[index]
        a = pair[0]
        if item.metric in a.scores:
            marks = look.text(" → ".join(flip_values(item, pair, "final")) + " ")
        else:
            marks = Content().join(look.mark(task_of(side.cell.condition), side.opinions) + " " for side in pair)
        place = look.named(self._places[a.cell], self.workspace.names, "muted").truncate(width * 2 // 5, ellipsis=True)
        question = marks + look.line(self._question_of(a.id))
        return look.fitted(question, width - place.cell_length - 1) + " " + place

    def _show_current(self) -> None:
        if not (self._flips and self._found):
            return
        pair = load_results(self.workspace.store, [side.id for side in self._flips[self._list.cursor][1]])
        if len(pair) < 2:  # its run has just been deleted
            return
        self._question.ask(pair[0].sample, pair[0].documents, pair[0].cell.condition)
        self._list.border_subtitle = expected_line(pair[0].sample, task_of(pair[0].cell.condition))
        names = captions([result.cell.facts for result in pair], self._found.varied[:1])
        sides = [
            Side(look.named(f"{letter}: {name or f'run {result.run_id}'}", self.workspace.names), result)
            for letter, name, result in zip("AB", names, pair, strict=True)
        ]
        self._answers.follow(sides, self.workspace.config.phrases)

    def action_documents(self) -> None:
        self._question.toggle()
        self._question.toggle_class("-wanted")

    def action_label_blind(self) -> None:
        shuffled = [side for _, pair in sample(self._flips, len(self._flips)) for side in sample(pair, 2)]
        ids = [side.id for side in shuffled if side.opinions and not side.opinions.label]
        if not ids:
            raise WorkbenchError("There are no unlabelled responses where A and B differ.")
        self.app.push_screen(LabelDialog(self.workspace, list(dict.fromkeys(ids)), blind=True))

    def action_diff(self) -> None:
        self._diff_wanted = not self._diff.display
        self._show_diff()

    async def _use(self, side: str, name: str | None) -> None:
        if not name:
            return
        if side == "A":
            await self.workspace.choose(prompts=(name,))
        else:
            load_prompt(name, self.workspace.store)
            self.workspace.remember(prompt_b=name)
        self._diff_wanted = True
        self._show_diff()

    @background
    async def action_prompt(self) -> None:
        current = {"B": self.workspace.choices.prompt_b, "A": self.setup.spec.prompts[0]}
        options = [Option(side, f"now {self.prompt_label(name)}") for side, name in current.items()]
        if side := await self.app.push_screen_wait(Picker("Which prompt?", options)):
            await self._use(side, await self.pick_prompt(f"Prompt {side}", current[side]))

    @background
    async def action_edit(self) -> None:
        await self._use("B", await self.edit_prompt(self.workspace.choices.prompt_b))

    @background
    async def action_next_round(self) -> None:
        """Use B's current version as A, and edit B. A is pinned, so that editing B's file does not change it."""
        b = self.workspace.choices.prompt_b
        _, title = await self.workspace.query(lambda store: save_prompt(store, load_prompt(b, store)))
        await self._use("A", b if b in BUILT_IN else pinned(title))
        await self._use("B", await self.edit_prompt(b))

    @background
    async def action_history(self) -> None:
        if pair := await browse_history(self.app, self.workspace, self.workspace.choices.prompt_b):
            self._compare_versions(pair)

    @background
    async def _compare_versions(self, pair: tuple[str, str]) -> None:
        await self._use("A", pair[0])
        await self._use("B", pair[1])
        if stored := await self.workspace.read(lambda store: next(stored_comparisons(store, *pair), None)):
            self._follow(stored[0])
            self.reload_now()
        else:
            self.notify("These versions have not been run on the same samples. Press r to compare them.")

    @background
    async def action_confirm(self) -> None:
        """Repeat the current check with exactly the same prompts, on the held-back questions that are still unseen."""
        found = self._comparison
        if not found.prompts:
            raise WorkbenchError("Only a comparison of two prompts can be confirmed.")
        titles = await self.workspace.query(lambda store: [save_prompt(store, prompt)[1] for prompt in found.prompts])
        shown = get_run(self.workspace.store, found.runs[-1]).spec
        spec = replace(shown, prompts=tuple(map(pinned, titles)), until_decided=False, name="confirmation")
        await self._check(replace(spec, unseen=True, part=HELD_BACK, limit=None, budget=None))

    @background
    async def action_suggest(self) -> None:
        from workbench.tui.dialogs.optimizing import suggest_prompt

        name = self.workspace.choices.prompt_b
        if draft := await suggest_prompt(self.app, self.workspace, self.setup, name, self.question):
            await self._use("B", await self.edit_prompt(name, draft))

    @background
    async def action_optimize(self) -> None:
        from workbench.tui.dialogs.optimizing import start_search

        result = await start_search(self.app, self.workspace, self.setup)
        if result and result.test:
            await self._use("B", result.best)
            self._follow(Sides(result.test.runs))
            self.reload_now()

    def _with_both_prompts(self, spec: RunSpec) -> RunSpec:
        prompts = (spec.prompts[0], self.workspace.choices.prompt_b)
        return replace(spec, prompts=prompts, targets=(), part=DEVELOPMENT)

    @background
    async def _start(self, spec: RunSpec) -> None:
        await self._check(self._with_both_prompts(spec))

    async def _check(self, spec: RunSpec) -> None:
        if plan := await approved_plan(self.app, self.workspace, spec):
            self.workspace.start(plan, lambda run_id: self._follow(Sides((run_id,))), "ab")

    def action_run(self) -> None:
        self._start(self.setup.current)

    def action_run_all(self) -> None:
        self._start(self.setup.whole.spec)

    def action_copy_command(self) -> None:
        command = command_for(self._with_both_prompts(self.setup.current), self.workspace.database_flag, "ab")
        self.copy(command, "Copied the command.")

    @property
    def _comparison(self) -> Comparisons:
        if self._found is None:
            raise WorkbenchError("There is no comparison yet. Press r to make one.")
        return self._found

    @background
    async def action_export(self) -> None:
        found = self._comparison
        await export_subject(self.app, self.workspace, f"compare-{'-'.join(map(str, found.runs))}", found)

    @background
    async def action_compare(self) -> None:
        options = await run_options(self.workspace)
        if not options:
            raise WorkbenchError("There are no runs to compare yet.")
        picked = await self.app.push_screen_wait(Picker("Which run do you want to compare?", options))
        if picked and (sides := await pick_sides(self.app, self.workspace, int(picked))):
            self._follow(sides)
            self.reload_now()

    @background
    async def action_metric(self) -> None:
        runs = self._comparison.runs
        store = self.workspace.store
        tasks = [task_of(stored.cell.condition) for stored in cells_of(store, Selection(runs=runs))]
        names = [metric.name for task in tasks for metric in task.metrics]
        names += [metric.name for metric in mean_metrics_in_runs(store, runs)]
        options = [Option(name, name=metric_title(name)) for name in dict.fromkeys([_MAIN_METRIC, *names, *AMOUNTS])]
        if picked := await self.app.push_screen_wait(Picker("Metric", options, self._metric or _MAIN_METRIC)):
            self._sides = self._sides or Sides(runs)
            self._metric = None if picked == _MAIN_METRIC else picked
            self.reload_now()
