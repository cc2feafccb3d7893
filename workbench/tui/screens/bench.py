"""The Bench: samples, the models' answers side by side, and the running metrics."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.engine.dispatch.progress import Stream
from workbench.errors import WorkbenchError
from workbench.providers.local import CAVEAT, is_embedded
from workbench.records import Result, Sample
from workbench.store import results
from workbench.store.answer_edits import as_corrected
from workbench.store.selection import Selection
from workbench.suites.prompts import transcript
from workbench.text import one_line, plural
from workbench.tui.dialogs.choosing import filter_name, pick_filter, pick_scoring
from workbench.tui.keys.bindings import key
from workbench.tui.keys.labelling import UNDO
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_KEYS, RESPONSE_KEYS
from workbench.tui.screens.planning import SETUP_KEYS, PlanningScreen
from workbench.tui.state.bench_view import View, read_view
from workbench.tui.state.setup import command_for
from workbench.tui.style import look
from workbench.tui.widgets.answer import Answers, Side
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.metrics import MetricTable
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.widgets.search import SEARCH, SearchLine

_LIST_HELP = "The samples of this task, with a verdict for each model. Enter runs the one under the cursor."
Place = tuple[str, str]
"""A track's cell key, and a sample's place."""


class BenchScreen(PlanningScreen):
    help_text = "The Bench: choose data, task, noise, prompt and models in the second line, then run a sample or all."
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        key("r", "run_sample", "run sample", "Run this sample", show=True),
        key("R", "run_all", "run all", "Run every listed sample", show=True),
        key("l", "label", "label", "Label this sample's responses", show=True),
        SEARCH,
        key("v", "filter", "filter", "Filter by verdict, label or tag, or where models disagree", show=True),
        key("E", "run_all(True)", "run every task", "Run every task and noise rate", show=True),
        key("f", "run_sample(True)", "ask anew", "Ask for this sample anew, without reusing a response", show=True),
        key("a", "ask", "ask", "Ask any question, over retrieved passages or none"),
        key("T", "trial", "trial", "Try this sample with documents switched off or reordered"),
        key("w", "rewrite", "rewrite", "Rewrite this sample of a built dataset"),
        key("D", "drop", "drop", "Drop this sample from a built dataset"),
        key("p", "prompt", "prompt", "Choose the prompt"),
        key("e", "edit", "edit prompt", "Edit the prompt", show=True),
        *SETUP_KEYS,
        *RESPONSE_KEYS,
        key("full_stop", "repeat", "next repeat", "Show the next repeat"),
        key("M", "metrics", "metrics", "Show every task's metrics, or this one's"),
        key("s", "scoring", "scoring", "Choose the scoring behind the metrics"),
        replace(UNDO, show=False),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._view: View | None = None
        self._revision: object = None
        self._streams: dict[Place, Stream] = {}
        self._results: dict[int, Result] = {}
        self._wanted, self._scoring, self._repeat = Selection(), "final", 0
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._search, self._question = SearchLine(), QuestionPane()
        self._answers, self._metrics = Answers(), MetricTable()

    def body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield Vertical(self._search, self._list, id="side", classes="pane")
            yield Vertical(self._question, self._answers, id="main")
        yield self._metrics

    def choices(self) -> list[Choice]:
        return self.setup_choices(
            ("p", self.prompt_label(self.workspace.choices.spec.prompts[0]), "prompt"), lettered=True
        )

    def results(self) -> list[Result]:
        return self._answers.results

    def _arriving(self) -> dict[Place, Stream]:
        streams = self.workspace.runner.streams
        return {(s.job.cell_key, results.place_of(s.job.sample.id, s.job.sample.key)): s for s in reversed(streams)}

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
        streams, wanted = self._arriving(), replace(self._wanted, search=self._search.words)
        revision = self.workspace.store.revision()
        current = self._view if self._view and self._view.setup is setup and revision == self._revision else None
        view = await self.workspace.read(lambda store: read_view(store, setup, wanted, current))
        old, was, self._revision = self._view, self._index, revision
        self._view, self._streams = view, streams | self._arriving()
        cursor = None
        if old and was is not None and (old.setup is not setup or old.listed != view.listed):
            kept = old.setup.places[was]
            cursor = next(
                (row for row, index in enumerate(view.listed) if setup.places[index] == kept),
                self._list.cursor if old.setup.spec == setup.spec and old.setup is not setup else 0,
            )
        self._list.fill(len(view.listed), cursor)
        self._id_width = min(10, max(len(sample.id) for sample in setup.samples[-200:]))
        side = self.query_one("#side")
        show = filter_name(wanted)
        side.border_title = look.line(
            plural(len(view.listed), "sample") if show == "all" else f"{len(view.listed):,} {show}"
        )
        side.border_subtitle = " ".join(map(look.letter, range(len(view.keys)))) if len(view.keys) > 1 else ""
        self._metrics.follow(setup, view.tallies, self._scoring)
        self._show_current()

    @property
    def _index(self) -> int | None:
        return self._view.listed[self._list.cursor] if self._view and self._view.listed else None

    def _places(self, index: int) -> list[Place]:
        assert self._view
        return [(setup_key, self._view.setup.places[index]) for setup_key in self._view.keys]

    def _row(self, row: int, width: int) -> Content:
        assert self._view
        view, index = self._view, self._view.listed[row]
        sample, marks = view.setup.samples[index], Content(" ")
        for place in self._places(index):
            if place in view.latest and place not in self._streams:
                marks += look.marks(
                    view.setup.condition.task, [opinions for _, opinions in view.latest[place].values()]
                )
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
        condition = setup.tracks[self._answers.focused_index % len(setup.tracks)].under(setup.condition)
        documents = setup.whole.question(sample, condition).documents
        self._question.ask(as_corrected(self.workspace.store, sample), documents, condition)
        ids = [one for place in self._places(index) for one, _ in view.latest.get(place, {}).values()]
        self._results = {result.id: result for result in results.load_results(self.workspace.store, ids)}
        self._show_answers()

    def _show_answers(self) -> None:
        view, index, sides = self._view, self._index, list[Side]()
        if view is None or index is None:
            return
        for number, (track, place) in enumerate(zip(view.setup.tracks, self._places(index), strict=True)):
            model, title, result = track.arm.model_id, f"{look.letter(number)} {track.caption}", None
            advice = "Press r to run this sample, or R to run them all."
            if self.workspace.runner.busy:
                advice = "No response yet. The run that is going, or one that is queued, may bring it."
            if is_embedded(model) and not any(CAVEAT in side.advice for side in sides):
                advice += f"\n\n{model} {CAVEAT} It is downloaded on first use; m offers other models."
            if repeats := sorted(view.latest.get(place, {}).items()):
                shown = self._repeat % len(repeats)
                result = self._results.get(repeats[shown][1][0])
                if len(repeats) > 1:
                    marks = "".join(
                        look.mark(view.setup.condition.task, opinions).plain[0] for _, (_, opinions) in repeats
                    )
                    title = f"{look.letter(number)} {marks} repeat {repeats[shown][0]} · {track.caption}"
            sides.append(Side(title, result, self._streams.get(place), advice))
        self._answers.follow(sides, self.workspace.config.phrases)

    def on_descendant_focus(self) -> None:
        self._show_current()

    def action_repeat(self) -> None:
        self._repeat += 1
        self._show_answers()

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
        sample = self._sample
        shown = [pane.side for pane in self._answers.panes]
        if not fresh and all(side.stream or (side.result and side.result.opinions) for side in shown):
            self.notify("Every model has been asked this. f asks anew.")
            return
        self.workspace.start_one(replace(self.setup.current, fresh=fresh), sample)
        self.tick()

    @background
    async def action_run_all(self, everything: bool = False) -> None:
        setup, view = self.setup, self._view
        samples = None
        if not everything and view and view.setup is setup and len(view.listed) < len(setup.samples):
            samples = [setup.samples[index] for index in view.listed]
        if samples == []:
            raise WorkbenchError("No sample is listed.")
        if plan := await self.approved(setup.whole.spec if everything else setup.current, samples):
            self.workspace.start(plan)

    @background
    async def action_ask(self) -> None:
        from workbench.tui.dialogs.trial import ask_anything  # these dialogs are no part of the start

        await ask_anything(self.app, self.workspace, self.setup)

    def action_trial(self) -> None:
        from workbench.tui.dialogs.trial import TrialDialog

        asked = self.setup.whole.question(
            self._sample, self.setup.tracks[self._answers.focused_index].under(self.setup.condition)
        )
        sample = as_corrected(self.workspace.store, asked.sample)
        self.app.push_screen(TrialDialog(self.workspace, self.setup, sample, asked.condition, asked.documents))

    @background
    async def action_rewrite(self) -> None:
        from workbench.tui.dialogs.building import rewrite_sample

        await rewrite_sample(self.app, self.workspace, self.setup.whole.dataset, self._sample)

    @background
    async def action_drop(self) -> None:
        from workbench.tui.dialogs.building import drop_sample

        await drop_sample(self.app, self.workspace, self.setup.whole.dataset, self._sample)

    @background
    async def action_filter(self) -> None:
        tags: dict[str, list[str]] = {}
        for name, value in sorted({pair for sample in self.setup.samples for pair in sample.tags.items()}):
            tags.setdefault(name, []).append(value)
        self._wanted = await pick_filter(self.app, self._wanted, tags)
        self.reload_now()

    @background
    async def action_scoring(self) -> None:
        self._scoring = await pick_scoring(self.app, self._scoring)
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
        command = command_for(self.setup.current, self.workspace.database_flag)
        self.copy(command, f"Copied: {command}")

    def action_metrics(self) -> None:
        self._metrics.whole = not self._metrics.whole
        self.reload_now()

    async def on_figure_tables_picked(self, event: MetricTable.Picked) -> None:
        from workbench.tui.screens.label import LabelScreen  # no part of the start

        assert isinstance(event.target, tuple)
        await LabelScreen.open(self.app, *event.target)
