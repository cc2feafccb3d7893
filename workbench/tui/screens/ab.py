"""The A/B screen: does prompt B really beat prompt A?"""

from dataclasses import replace
from random import sample

from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.analysis.comparison import AMOUNTS, Comparisons, Pair, compare
from workbench.analysis.sides import Sides
from workbench.axes import caption
from workbench.errors import WorkbenchError
from workbench.records import Cell, Result, RunSpec, captions, differing
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.store.runs import list_runs, prompt_title
from workbench.store.selection import Selection, cells_of
from workbench.suites import TASKS, condition_title
from workbench.transfer.prompts import load_prompt
from workbench.tui.dialogs.choosing import described, pick_sides
from workbench.tui.dialogs.export import export_subject
from workbench.tui.dialogs.label import LabelDialog
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.bindings import key
from workbench.tui.keys.labelling import UNDO
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_KEYS, RESPONSE_KEYS
from workbench.tui.screens.planning import SETUP_KEYS, PlanningScreen
from workbench.tui.state.setup import command_for
from workbench.tui.style import look
from workbench.tui.widgets.answer import Answers, Side
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.comparison import prompt_diff, tally_text, verdict_text
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.question import QuestionPane

_VERDICT_HELP = (
    "For each model and task: both rates, B minus A in points with its paired 95% interval, McNemar's exact p, "
    "and the change per request. While a check runs, the verdict is anytime-valid: stop whenever you like."
)
_MAIN = "each task's main one"
_FIRST_STEPS = (
    "Both prompts get the same samples and documents, and stored responses are reused.\n"
    "e edits B, and b chooses another. R compares them on this task; E on every task, which shows trade-offs.\n"
    "k compares any two models, settings or runs that you have."
)


def _compare(store: Store, sides: Sides | None, metric: str | None) -> Comparisons | None:
    """Without `sides`, or once one of their runs is deleted, the latest A/B check."""
    runs = list_runs(store)
    if sides is None or not set(sides.runs) <= {run.id for run in runs}:
        sides, metric = next((Sides((run.id,)) for run in runs if run.kind == "ab" and run.planned), None), None
    return compare(store, sides, metrics=[metric] if metric else (), look_at_others=True) if sides else None


def _captions(cells: list[Cell]) -> dict[Cell, str]:
    """What tells the flips' cells apart, the model last, since its name is the longest."""
    facts = [cell.facts for cell in cells]
    names = sorted(differing(facts), key=lambda name: name == "model")
    return {
        cell: " · ".join(caption(name, own[name]) for name in names if own.get(name) is not None)
        or condition_title(cell.condition)
        for cell, own in zip(cells, facts, strict=True)
    }


class ABScreen(PlanningScreen):
    help_text = "Edit a prompt, try it against the current one, and read whether the difference is real."
    AUTO_FOCUS = "#verdicts"
    BINDINGS = [
        key("R,r", "run", "compare", "Compare the prompts on this task and noise rate", show=True),
        key("E", "run(True)", "on every task", "Compare the prompts on every task and noise rate", show=True),
        key("e", "edit", "edit B", "Edit prompt B", show=True),
        key("l", "label", "label", "Label this flipped sample's responses", show=True),
        key("L", "label_blind", "label blind", "Label every flipped pair, blind to the side", show=True),
        key("D", "diff", "diff", "Show how the prompts differ, or the flipped samples", show=True),
        key("U", "until_decided", "until decided", "Stop as soon as there is a winner, or run to the end", show=True),
        key("k", "sides", "other sides", "Compare any two models, settings or runs", show=True),
        key("M", "metric", "metric", "Choose the metric"),
        key("a", "prompt('a')", "A", "Choose prompt A"),
        key("b", "prompt('b')", "B", "Choose prompt B"),
        key("X", "export", "export", "Save the comparison as HTML, Markdown, JSON or CSV", show=True),
        *SETUP_KEYS,
        *RESPONSE_KEYS,
        replace(UNDO, show=False),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sides: Sides | None = None
        self._metric: str | None = None
        self._found: Comparisons | None = None
        self._flips: list[Pair] = []
        self._captions: dict[Cell, str] = {}
        self._until_decided = self._diff_wanted = False
        self._list = LineList(
            self._row, self._show_current, "The samples on which A and B differ. l labels the two responses."
        )
        self._verdicts = Pane(_VERDICT_HELP, id="verdicts")
        self._diff = Pane("What B drops from A is struck out, and what it adds is underlined.", id="diff")
        self._question, self._answers = QuestionPane(), Answers()

    @classmethod
    async def open(cls, app: App[object], sides: Sides) -> None:
        await app.switch_mode("ab")
        assert isinstance(app.screen, cls)
        app.screen._follow(sides)
        app.screen.reload_now()

    def _follow(self, sides: Sides) -> None:
        self._sides, self._metric, self._diff_wanted = sides, None, False

    def body(self) -> ComposeResult:
        yield self._verdicts
        yield self._diff
        with Horizontal(id="body"):
            yield Vertical(self._list, id="side", classes="pane")
            yield Vertical(self._question, self._answers, id="main")

    def choices(self) -> list[Choice]:
        choices = self.workspace.choices
        prompts = [
            ("a", self.prompt_label(choices.spec.prompts[0]), "prompt('a')"),
            ("b", self.prompt_label(choices.prompt_b), "prompt('b')"),
        ]
        early = [("U", "until decided", "until_decided")] if self._until_decided else []
        return self.setup_choices(*prompts, lettered=False) + early

    def results(self) -> list[Result]:
        return self._answers.results if self._flips else []

    async def reload(self) -> None:
        sides, metric = self._sides, self._metric
        found = self._found = await self.workspace.read(lambda store: _compare(store, sides, metric))
        self._flips = [pair for item in found.items for pair in item.flips] if found else []
        self._captions = _captions(list(dict.fromkeys(a.cell for a, _ in self._flips)))
        self._list.fill(len(self._flips))
        self.query_one("#side").border_title = f"{len(self._flips):,} flipped"
        self.query_one("#side").border_subtitle = "A B"
        self._show_verdicts()
        self._show_diff()
        self._show_current()

    def _show_verdicts(self) -> None:
        if found := self._found:
            title = (f"Run {found.runs[0]}: " if len(found.runs) == 1 else "") + f"A {found.a} · B {found.b}"
            self._verdicts.show(verdict_text(found, self.size.width), title, tally_text(found))
        else:
            self._verdicts.show(look.text(_FIRST_STEPS), "No A/B check yet")

    def on_resize(self) -> None:
        self._show_verdicts()

    def _show_diff(self) -> None:
        flips_shown, had_flips = bool(self._flips) and not self._diff_wanted, not self._diff.display
        self._diff.display, self.query_one("#body").display = not flips_shown, flips_shown
        if self._found and not (self._found.prompts or self._flips or self._diff_wanted):
            self._diff.show(look.text("No sample flips between the two sides.", look.MUTED))
            return
        if flips_shown and not had_flips:
            self._list.focus()
        if flips_shown or self.workspace.setup is None:
            return
        question, a = self.question, self.setup.whole.prompts[0]
        try:
            b = load_prompt(self.workspace.choices.prompt_b, self.workspace.store)
        except WorkbenchError as error:
            self._diff.show(look.text(f"{error} b chooses another.", look.BAD), "Prompt B")
            return
        titles = [prompt_title(self.workspace.store, prompt) for prompt in (a, b)]
        self._diff.show(prompt_diff(a, b, question), "From A {} to B {}".format(*titles))

    def _row(self, index: int, width: int) -> Content:
        a, b = self._flips[index]
        marks = Content.assemble(" ", *(look.mark(row.cell.condition.task, row.opinions) for row in (a, b)))
        about = Content.assemble(look.line(a.sample_id), " ", look.line(self._captions[a.cell], look.MUTED))
        return look.fitted(about, width - marks.cell_length) + marks

    def _show_current(self) -> None:
        if self._flips:
            pair = load_results(self.workspace.store, [row.id for row in self._flips[self._list.cursor]])
            self._question.ask(pair[0].sample, pair[0].documents, pair[0].cell.condition)
            names = captions([one.cell.facts for one in pair], self._found.varied[:1] if self._found else ())
            sides = [
                Side(f"{side} {name or f'run {one.run_id}'}", one)
                for side, name, one in zip("AB", names, pair, strict=True)
            ]
            self._answers.follow(sides, self.workspace.config.phrases)

    def action_label_blind(self) -> None:
        pairs = [sample(pair, 2) for pair in sample(self._flips, len(self._flips))]
        ids = [one.id for pair in pairs for one in pair if one.opinions and not one.opinions.label]
        if not ids:
            raise WorkbenchError("No flipped response waits for a label.")
        self.app.push_screen(LabelDialog(self.workspace, list(dict.fromkeys(ids)), blind=True))

    def action_diff(self) -> None:
        self._diff_wanted = not self._diff.display
        self._show_diff()

    def action_until_decided(self) -> None:
        self._until_decided = not self._until_decided

    async def _use(self, side: str, name: str | None) -> None:
        if name and side == "a":
            await self.workspace.choose(prompts=(name,))
        elif name:
            load_prompt(name, self.workspace.store)
            self.workspace.remember(prompt_b=name)
        self._diff_wanted |= bool(name)
        self._show_diff()

    @background
    async def action_prompt(self, side: str) -> None:
        current = self.setup.spec.prompts[0] if side == "a" else self.workspace.choices.prompt_b
        await self._use(side, await self.pick_prompt(f"Prompt {side.upper()}", current))

    @background
    async def action_edit(self) -> None:
        await self._use("b", await self.edit_prompt(self.workspace.choices.prompt_b))

    def _spec(self, single: RunSpec) -> RunSpec:
        prompts = (single.prompts[0], self.workspace.choices.prompt_b)
        return replace(single, prompts=prompts, until_decided=self._until_decided, targets=())

    @background
    async def action_run(self, everything: bool = False) -> None:
        if plan := await self.approved(self._spec(self.setup.whole.spec if everything else self.setup.current)):
            self.workspace.start(plan, lambda run_id: self._follow(Sides((run_id,))), "ab")

    def action_copy_command(self) -> None:
        command = command_for(self._spec(self.setup.current), self.workspace.database_flag, "ab")
        self.copy(command, f"Copied: {command}")

    @background
    async def action_export(self) -> None:
        if self._found is None:
            raise WorkbenchError("There is no comparison yet. R makes one.")
        await export_subject(self.app, f"compare-{'-'.join(map(str, self._found.runs))}", self._found)

    @background
    async def action_sides(self) -> None:
        options = [Option(str(run.id), described(run), f"run {run.id}") for run in await self.workspace.read(list_runs)]
        if not options:
            raise WorkbenchError("There are no runs to compare yet.")
        picked = await self.app.push_screen_wait(Picker("Compare within, or with, which run?", options))
        if picked and (sides := await pick_sides(self.app, self.workspace, int(picked))):
            self._follow(sides)
            self.reload_now()

    @background
    async def action_metric(self) -> None:
        if self._found is None:
            raise WorkbenchError("There is no comparison yet. R makes one.")
        tasks = [one.cell.condition.task for one in cells_of(self.workspace.store, Selection(runs=self._found.runs))]
        names = dict.fromkeys([_MAIN, *(one.name for task in tasks for one in TASKS[task].metrics), *AMOUNTS])
        if picked := await self.app.push_screen_wait(Picker("Metric", list(map(Option, names)), self._metric or _MAIN)):
            self._sides, self._metric = self._sides or Sides(self._found.runs), None if picked == _MAIN else picked
            self.reload_now()
