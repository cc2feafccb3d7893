"""The Bench: samples, the models' answers side by side, and the running metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.engine.progress import Stream
from workbench.errors import WorkbenchError
from workbench.providers.local import CAVEAT, is_embedded
from workbench.records import SCORINGS, Cell, Result, Sample, Scores
from workbench.store import results
from workbench.store.database import Store
from workbench.store.selection import FILTERS, Selection, select_ids
from workbench.suites.prompts import transcript
from workbench.text import one_line, plural
from workbench.tui import look
from workbench.tui.actions import key
from workbench.tui.background import background
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.labelling import UNDO
from workbench.tui.screens.base import COMMON_KEYS, RESPONSE_KEYS
from workbench.tui.screens.planning import SETUP_KEYS, PlanningScreen
from workbench.tui.setup import Setup, command_for
from workbench.tui.widgets.answer import Answers, Side
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.metrics import MetricTable
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.widgets.search import SEARCH, SearchLine

_LIST_HELP = "The samples of this task, with a verdict for each model. Enter runs the one under the cursor."
Place = tuple[str, str]
"""A model's set-up key, and a sample's hash."""


@dataclass(frozen=True, slots=True)
class _View:
    setup: Setup
    keys: Sequence[str]
    listed: Sequence[int]
    """Indexes of the set-up's samples."""
    latest: dict[Place, tuple[int, Scores | None]]
    tallies: dict[Cell, results.Tally]


def _all_keys(setup: Setup) -> tuple[str, ...]:
    return tuple(setup.key(*pair) for pair in product(setup.spec.models, setup.whole.conditions))


def _read(store: Store, setup: Setup, show: str, search: str, current: _View | None) -> _View:
    """`current` is a view whose results still hold."""
    keys = setup.keys
    latest = current.latest if current else results.latest(store, keys)
    tallies = current.tallies if current else results.tallies(store, Selection(setups=_all_keys(setup)))

    def matching(selection: Selection) -> set[str]:
        ids = set(select_ids(store, selection))
        return {sample for (_, sample), (item, _) in latest.items() if item in ids}

    listed: Sequence[int] = range(len(setup.samples))
    if show != "all":
        kept = matching(Selection(setups=keys, show=show))
        listed = [index for index in listed if setup.hashes[index] in kept]
    if search:
        kept, wanted = matching(Selection(setups=keys, search=search)), search.casefold()
        asked = {
            i for i, sample in enumerate(setup.samples) if wanted in sample.question.casefold() or sample.id == search
        }
        listed = [index for index in listed if index in asked or setup.hashes[index] in kept]
    return _View(setup, keys, listed, latest, tallies)


class BenchScreen(PlanningScreen):
    help_text = "The Bench: choose data, task, noise, prompt and models in the second line, then run a sample or all."
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        key("r", "run_sample", "run sample", "Run this sample", show=True),
        key("R", "run_all", "run all", "Run every listed sample", show=True),
        key("l", "label", "label", "Label this sample's responses", show=True),
        SEARCH,
        key("v", "filter", "filter", "Filter by verdict, by label, or where models disagree", show=True),
        key("E", "run_all(True)", "run every task", "Run every task and noise rate", show=True),
        key("f", "run_sample(True)", "ask anew", "Ask for this sample anew, without reusing a response", show=True),
        key("p", "prompt", "prompt", "Choose the prompt"),
        key("e", "edit", "edit prompt", "Edit the prompt", show=True),
        *SETUP_KEYS,
        *RESPONSE_KEYS,
        key("M", "metrics", "metrics", "Show every task's metrics, or fewer"),
        key("s", "scoring", "scoring", "Choose the scoring behind the metrics"),
        replace(UNDO, show=False),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._view: _View | None = None
        self._revision: object = None
        self._streams: dict[Place, Stream] = {}
        self._results: dict[int, Result] = {}
        self._show, self._scoring = "all", "final"
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._search, self._question = SearchLine(), QuestionPane()
        self._answers, self._metrics = Answers(), MetricTable()

    def body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield Vertical(self._search, self._list, id="side", classes="pane")
            yield Vertical(self._question, self._answers, id="main")
        yield self._metrics

    def choices(self) -> list[Choice]:
        return self.setup_choices(("p", self.workspace.choices.spec.prompts[0], "prompt"), lettered=True)

    def results(self) -> list[Result]:
        return self._answers.results

    def _arriving(self) -> dict[Place, Stream]:
        streams = self.workspace.runner.streams
        return {(s.job.setup, s.job.sample_hash): s for s in streams if s.job.request.repeat == 1}

    def keep_up(self) -> None:
        super().keep_up()
        # A stream that has ended stays until a reload has its result, so that nothing flickers.
        arriving = self._arriving()
        if arriving.keys() - self._streams.keys():
            self._list.redraw()
        self._streams |= arriving
        self._show_answers()

    async def reload(self) -> None:
        if (setup := self.workspace.setup) is None:
            self._question.clear("Loading the data…")
            return
        streams, show, search = self._arriving(), self._show, self._search.words
        revision = self.workspace.store.revision()
        current = self._view if self._view and self._view.setup is setup and revision == self._revision else None
        view = await self.workspace.query(lambda store: _read(store, setup, show, search, current))
        old, was, self._revision = self._view, self._index, revision
        self._view, self._streams = view, streams | self._arriving()
        cursor = None
        if old and was is not None and (old.setup is not setup or old.listed != view.listed):
            kept = old.setup.hashes[was]
            cursor = next((row for row, index in enumerate(view.listed) if setup.hashes[index] == kept), 0)
        self._list.fill(len(view.listed), cursor)
        self._id_width = min(10, max(len(sample.id) for sample in setup.samples[-200:]))
        side = self.query_one("#side")
        side.border_title = plural(len(view.listed), "sample") if show == "all" else f"{len(view.listed):,} {show}"
        side.border_subtitle = " ".join(map(look.letter, range(len(view.keys)))) if len(view.keys) > 1 else ""
        self._metrics.tabulate(setup.spec.models, setup.whole.conditions, setup.condition, view.tallies, self._scoring)
        self._show_current()

    @property
    def _index(self) -> int | None:
        return self._view.listed[self._list.cursor] if self._view and self._view.listed else None

    def _places(self, index: int) -> list[Place]:
        assert self._view
        return [(setup_key, self._view.setup.hashes[index]) for setup_key in self._view.keys]

    def _row(self, row: int, width: int) -> Content:
        assert self._view
        view, index = self._view, self._view.listed[row]
        sample, marks = view.setup.samples[index], Content(" ")
        for place in self._places(index):
            if place in view.latest and place not in self._streams:
                marks += look.mark(view.setup.condition.task, view.latest[place][1])
            else:
                marks += (look.ARRIVING if place in self._streams else look.NOT_RUN) + " "
        name = look.fitted(look.text(one_line(sample.id).rjust(self._id_width), look.MUTED), self._id_width)
        return look.fitted(name + " " + look.line(sample.question), width - marks.cell_length) + marks

    def _show_current(self) -> None:
        view, index = self._view, self._index
        if view is None or index is None:
            self._question.clear("No sample fits. v changes the filter, and / the search.")
            self._answers.follow([], self.workspace.config.phrases)
            return
        setup = view.setup
        sample = self.workspace.sample = setup.samples[index]
        self._question.ask(sample, setup.whole.question(sample, setup.condition).documents, setup.condition)
        ids = [view.latest[place][0] for place in self._places(index) if place in view.latest]
        self._results = {result.id: result for result in results.load_results(self.workspace.store, ids)}
        self._show_answers()

    def _show_answers(self) -> None:
        view, index, sides = self._view, self._index, []
        if view is None or index is None:
            return
        for number, (model, place) in enumerate(zip(view.setup.spec.models, self._places(index), strict=True)):
            advice = "Press r to run this sample, or R to run them all."
            if self.workspace.runner.busy:
                advice = "No response yet. The run that is going, or one that is queued, may bring it."
            if is_embedded(model):
                advice += f"\n\n{model} {CAVEAT} It is downloaded on first use; m offers other models."
            result = self._results.get(view.latest[place][0]) if place in view.latest else None
            sides.append(Side(f"{look.letter(number)} {model}", result, self._streams.get(place), advice))
        self._answers.follow(sides, self.workspace.config.phrases)

    def on_input_changed(self) -> None:
        self.reload_now()

    def action_search(self) -> None:
        self._search.open()

    def on_line_list_picked(self) -> None:
        self.action_run_sample()

    @property
    def _sample(self) -> Sample:
        if self._view is None or self._index is None:
            raise WorkbenchError("No sample is listed.")
        return self._view.setup.samples[self._index]

    @background
    async def action_run_sample(self, fresh: bool = False) -> None:
        sample, plan = self._sample, self.setup.current
        shown = [pane.side for pane in self._answers.panes]
        if not fresh and all(side.stream or (side.result and side.result.scores) for side in shown):
            self.notify("Every model has been asked this. f asks anew.")
            return
        self.workspace.start_one(replace(plan, spec=replace(plan.spec, fresh=fresh)), sample)
        self.tick()

    @background
    async def action_run_all(self, everything: bool = False) -> None:
        setup, view = self.setup, self._view
        plan = setup.whole if everything else setup.current
        if not everything and view and view.setup is setup and len(view.listed) < len(setup.samples):
            plan = replace(plan, only=tuple(setup.samples[index] for index in view.listed))
        if plan.only == ():
            raise WorkbenchError("No sample is listed.")
        if await self.approved(plan):
            self.workspace.start(plan)

    @background
    async def action_filter(self) -> None:
        if show := await self.app.push_screen_wait(Picker("Show", list(map(Option, FILTERS)), self._show)):
            self._show = show
            self.reload_now()

    @background
    async def action_scoring(self) -> None:
        options = [Option(*pair) for pair in SCORINGS.items()]
        if scoring := await self.app.push_screen_wait(Picker("Scoring", options, self._scoring)):
            self._scoring = scoring
            self.reload_now()

    @background
    async def action_prompt(self) -> None:
        if name := await self.pick_prompt("Prompt", self.setup.spec.prompts[0]):
            await self.workspace.choose(prompts=(name,))

    @background
    async def action_edit(self) -> None:
        if name := await self.edit_prompt(self.setup.spec.prompts[0]):
            await self.workspace.choose(prompts=(name,))

    def action_copy_prompt(self) -> None:
        self.copy(transcript(self.question.messages[0]), "Copied the prompt.")

    def action_copy_command(self) -> None:
        command = command_for(self.setup, self.workspace.database_flag)
        self.copy(command, f"Copied: {command}")

    def action_metrics(self) -> None:
        self._metrics.whole = not self._metrics.whole
        self._metrics.draw()

    def action_metric(self, column: int, row: int) -> None:
        self._metrics.pick(column, row)

    async def on_metric_table_picked(self, event: MetricTable.Picked) -> None:
        from workbench.tui.screens.label import LabelScreen  # no part of the start

        cell = event.cell
        selection = Selection(setups=(self.setup.key(cell.model, cell.condition),))
        await LabelScreen.open(self.app, selection, f"{cell.condition}, {cell.model}")
