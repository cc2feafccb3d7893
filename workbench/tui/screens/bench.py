"""The Bench screen: the samples, the models' answers side by side, and the live metrics."""

from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from workbench.engine.dispatch.progress import Stream
from workbench.errors import WorkbenchError
from workbench.providers.local import CAVEAT, download_note, is_embedded
from workbench.records import Result, Sample
from workbench.store import results
from workbench.store.answer_edits import as_corrected
from workbench.store.selection import Selection
from workbench.suites import task_of
from workbench.suites.prompts import transcript
from workbench.text import one_line, plural
from workbench.tui.dialogs.choosing import filter_name, pick_filter, pick_scoring
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.keys.annotating import ANNOTATING_ACTIONS
from workbench.tui.keys.labelling import UNDO
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, RESPONSE_ACTIONS
from workbench.tui.screens.planning import SETUP_ACTIONS, PlanningScreen
from workbench.tui.state.bench_view import View, read_view
from workbench.tui.state.setup import Track, command_for
from workbench.tui.style import look
from workbench.tui.widgets.answer import Side
from workbench.tui.widgets.answers import LOWEST_COMPACT, Answers
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.findings import find_ahead
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.mark_columns import MarkColumns, letter_of
from workbench.tui.widgets.metrics import MetricTable
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.widgets.search import SEARCH, SearchLine

_LIST_HELP = "This list shows the task's samples, with a verdict for each model. Enter runs the selected sample."
_LINES_OF_QUESTION = 5
Place = tuple[str, str]
"""A track's cell key, and a sample's place."""


class BenchScreen(PlanningScreen):
    help_text = "Choose the models, data, task and prompt in the second line. Then run one sample, or all."
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        Action("run", "Run this sample", "run"),
        Action("run_all", "Run every listed sample", "run all"),
        Action("run_every_task", "Run every task and noise rate"),
        Action("stress", "Run the stress tests, and show the scorecard", "stress"),
        Action("perturb", "Try one stress test on this sample"),
        Action("paper", "Run the paper's tables"),
        Action("add_application", "Add your own application, by its address"),
        Action("experiment", "Choose one of the project's experiments"),
        Action("gate", "Run the gate: check an experiment's targets and baseline"),
        Action("gate(True)", "Update an experiment's baseline"),
        Action("history", "Show the prompt's history"),
        Action("run_anew", "Run this sample again, with a fresh request"),
        Action("run_all_anew", "Run every listed sample again, with fresh requests"),
        Action("label", "Label this sample's responses", "label"),
        *SETUP_ACTIONS,
        *ANNOTATING_ACTIONS,
        Action("prompt", "Choose the prompt"),
        Action("edit", "Edit the prompt", "edit prompt"),
        SEARCH,
        Action("filter", "Filter by verdict, label or tag, or where models disagree", "filter"),
        Action("ask", "Ask any question, with or without retrieved passages"),
        Action("trial", "Try this sample with documents switched off or reordered"),
        Action("rewrite", "Rewrite this sample"),
        Action("drop", "Drop this sample from the dataset"),
        *RESPONSE_ACTIONS,
        Action("repeat", "Show the next repeat"),
        Action("metrics", "Show every task's results, or only this task's"),
        Action("scoring", "Choose the scoring used for the results"),
        UNDO,
        JUDGE_BORDERLINE,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._view: View | None = None
        self._revision: object = None
        self._streams: dict[Place, Stream] = {}
        self._results: dict[int, Result] = {}
        self._wanted = Selection()
        self._repeat = 0
        self._id_width = 1
        self._fitted_to = (0, 0)
        self._list = LineList(self._row, self._show_current, _LIST_HELP)
        self._search = SearchLine()
        self._columns = MarkColumns()
        self._question = QuestionPane()
        self._answers = Answers()
        self._metrics = MetricTable()
        self._next_step = Static(id="next-step")

    def body(self) -> ComposeResult:
        with Horizontal(id="body"):
            yield Vertical(self._search, self._columns, self._list, id="side", classes="pane")
            yield Vertical(self._question, self._answers, id="main")
        yield self._metrics
        yield self._next_step

    def choices(self) -> list[Choice]:
        return self.setup_choices(self.prompt_label(self.workspace.choices.spec.prompts[0]))

    def unavailable(self) -> set[str]:
        names = super().unavailable()
        setup = self.workspace.setup
        if setup is None or not setup.has_editable_samples:
            names |= {"rewrite", "drop"}
        if not self.workspace.config.experiments:
            names |= {"experiment", "gate", "gate(True)"}
        if len(self._results) <= len(self._answers.panes):
            names.add("repeat")
        return names

    def in_view(self) -> Selection | None:
        return Selection(cell_keys=tuple(self._view.tallies)) if self._view and self._view.tallies else None

    def results(self) -> list[Result]:
        return self._answers.results

    def _arriving(self) -> dict[Place, Stream]:
        """Return the streams that are arriving. If several repeats of a sample arrive at once, use the first."""
        return {
            (stream.job.cell_key, results.place_of(stream.job.sample.id, stream.job.sample.key)): stream
            for stream in reversed(self.workspace.runner.streams)
        }

    def keep_up(self) -> None:
        super().keep_up()
        # A stream that has ended stays until a reload has its result, so that nothing flickers.
        arriving = self._arriving()
        if arriving.keys() - self._streams.keys():
            self._list.redraw()
        self._streams |= arriving
        if self._fitted_to != (self.size.width, self._shared_height):
            self._show_metrics()
        self._show_answers()

    async def reload(self) -> None:
        setup = self.workspace.setup
        if setup is None:
            self._question.clear("Loading the data…")
            return
        if self._view and self._view.setup.spec.data != setup.spec.data:  # the filter was about the other dataset
            self._wanted = Selection()
            self._search.value = ""
        streams = self._arriving()
        wanted = replace(self._wanted, search=self._search.words)
        revision = self.workspace.store.revision()
        results_still_hold = self._view and self._view.setup is setup and revision == self._revision
        current = self._view if results_still_hold else None
        view = await self.workspace.read(lambda store: read_view(store, setup, wanted, current))

        cursor = self._cursor_in(view)
        self._view = view
        self._revision = revision
        self._streams = streams | self._arriving()
        self._id_width = min(10, max(len(sample.id) for sample in setup.samples[-200:]))
        self._list.fill(len(view.listed), cursor)
        self._title_the_list(view, filter_name(wanted))
        self._next_step.display = bool(view.next_step)
        self._next_step.update(look.line(view.next_step, look.INFO), layout=False)
        self._show_metrics()
        self._show_current()

    def _cursor_in(self, view: View) -> int | None:
        """Return the row in `view` of the sample that is under the cursor, or None if the list has not changed."""
        old = self._view
        if old is None or self._index is None or (old.setup is view.setup and old.listed == view.listed):
            return None
        place = old.setup.places[self._index]
        for row, index in enumerate(view.listed):
            if view.setup.places[index] == place:
                return row
        sample_was_edited = old.setup is not view.setup and old.setup.spec == view.setup.spec
        return self._list.cursor if sample_was_edited else 0

    def _title_the_list(self, view: View, shown: str) -> None:
        side = self.query_one("#side")
        count = len(view.listed)
        side.border_title = look.line(plural(count, "sample") if shown == "all" else f"{count:,} {shown}")
        self._columns.set_captions([track.caption for track in view.setup.tracks], self.workspace.names)

    @property
    def _shared_height(self) -> int:
        """The height that is left for the body and the metrics, after the bars and notices."""
        return self.query_one("#body").outer_size.height + self._metrics.outer_size.height

    def _show_metrics(self) -> None:
        if view := self._view:
            self._fitted_to = self.size.width, self._shared_height
            room = self._shared_height - _LINES_OF_QUESTION - LOWEST_COMPACT * len(view.keys)
            self._metrics.follow(view.setup, view.tallies, self.workspace.names, room)

    @property
    def _index(self) -> int | None:
        return self._view.listed[self._list.cursor] if self._view and self._view.listed else None

    def _places(self, index: int) -> list[Place]:
        assert self._view
        return [(setup_key, self._view.setup.places[index]) for setup_key in self._view.keys]

    def _mark(self, view: View, place: Place) -> Content:
        if place in self._streams:
            return look.ARRIVING
        if place not in view.latest:
            return look.NOT_RUN
        return look.marks(task_of(view.setup.condition), [opinions for _, opinions in view.latest[place].values()])

    def _row(self, row: int, width: int) -> Content:
        assert self._view
        index = self._view.listed[row]
        sample = self._view.setup.samples[index]
        marks = self._columns.cells(self._mark(self._view, place) for place in self._places(index))
        name = look.fitted(look.text(one_line(sample.id).rjust(self._id_width), look.MUTED), self._id_width)
        ids = (one for place in self._places(index) for one, _ in self._view.latest.get(place, {}).values())
        annotations = list(filter(None, map(self._view.annotations.get, ids)))
        noted = look.annotation_marks(
            any(one.has_note for one in annotations), any(one.category for one in annotations)
        )
        return look.fitted(name + " " + noted + look.line(sample.question), width - marks.cell_length) + marks

    def _show_current(self) -> None:
        view = self._view
        index = self._index
        if view is None or index is None:
            self._question.clear("No sample matches. Press f to change the filter, or / to change the search.")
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
        self.call_after_refresh(self._examine_next)

    def _examine_next(self) -> None:
        view = self._view
        row = self._list.cursor + 1
        if view is None or row >= len(view.listed):
            return
        latest = (view.latest.get(place, {}) for place in self._places(view.listed[row]))
        first_repeats = [repeats[min(repeats)][0] for repeats in latest if repeats]
        for result in results.load_results(self.workspace.store, first_repeats):
            find_ahead(result, self.workspace.config.phrases)

    def _advice(self, tracks: Sequence[Track]) -> str:
        if self.workspace.runner.busy:
            return "There is no response here yet. A run is in progress."
        embedded = [track.arm.model_id for track in tracks if is_embedded(track.arm.model_id)]
        caveat = f"\n{embedded[0]} {CAVEAT} {download_note(embedded[0])}" if embedded else ""
        return f"Press r to run this sample, or R to run them all.{caveat}"

    def _side(self, view: View, track: Track, place: Place) -> Side:
        title = look.text(f"{letter_of(view.setup.tracks.index(track))} ", "bold")
        title += look.named(track.caption, self.workspace.names)
        repeats = sorted(view.latest.get(place, {}).items())
        if not repeats:
            return Side(title, None, self._streams.get(place), self._advice([track]))
        number, (result_id, _) = repeats[self._repeat % len(repeats)]
        if len(repeats) > 1:
            glyphs = (look.mark(task_of(view.setup.condition), opinions) for _, (_, opinions) in repeats)
            title = Content.assemble(*glyphs, f" repeat {number} · ", title)
        return Side(title, self._results.get(result_id), self._streams.get(place))

    def _show_answers(self) -> None:
        view = self._view
        if view is None or self._index is None:
            return
        tracks = view.setup.tracks
        nothing_has_run = not (view.latest or self._streams or self.workspace.runner.busy)
        self._question.fill_room(nothing_has_run)
        self._answers.set_class(nothing_has_run, "-empty")
        if nothing_has_run:
            title = look.named(", ".join(track.caption for track in tracks), self.workspace.names)
            sides = [Side(title, advice=self._advice(tracks))]
        else:
            sides = [self._side(view, *pair) for pair in zip(tracks, self._places(self._index), strict=True)]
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
        self.action_run()

    @property
    def _sample(self) -> Sample:
        if self._view is None or self._index is None:
            raise WorkbenchError("No sample matches. Press f to change the filter, or / to change the search.")
        return self._view.setup.samples[self._index]

    @background
    async def action_run(self, fresh: bool = False) -> None:
        sample = self._sample
        shown = [pane.side for pane in self._answers.panes]
        if not fresh and all(side.stream or (side.result and side.result.opinions) for side in shown):
            self.notify("Every model has already answered this sample. Press a to run it again.")
            return
        self.workspace.start_one(replace(self.setup.current, fresh=fresh), sample)
        self.tick()

    @background
    async def action_run_all(self, every_task: bool = False, fresh: bool = False) -> None:
        from workbench.tui.dialogs.estimate import approved_plan

        setup = self.setup
        view = self._view
        samples = None
        is_filtered = view and view.setup is setup and len(view.listed) < len(setup.samples)
        if view and is_filtered and not every_task:
            samples = [setup.samples[index] for index in view.listed]
            if not samples:
                raise WorkbenchError("No sample matches. Press f to change the filter, or / to change the search.")
        spec = replace(setup.whole.spec if every_task else setup.current, fresh=fresh)
        if plan := await approved_plan(self.app, self.workspace, spec, samples):
            self.workspace.start(plan)

    @background
    async def action_add_application(self) -> None:
        from workbench.tui.dialogs.application import add_application

        await add_application(self.app, self.workspace)

    @background
    async def action_experiment(self) -> None:
        from workbench.tui.dialogs.project import choose_experiment

        await choose_experiment(self.app, self.workspace)

    @background
    async def action_gate(self, update_baseline: bool = False) -> None:
        from workbench.tui.dialogs.project import run_gate

        await run_gate(self.app, self.workspace, update_baseline)

    @background
    async def action_stress(self) -> None:
        from workbench.tui.dialogs.stress import run_stress_tests

        if await run_stress_tests(self.app, self.workspace, self.setup):
            await self.hand_over("runs", "newest")

    @background
    async def action_perturb(self) -> None:
        from workbench.tui.dialogs.stress import try_perturbation

        await try_perturbation(self.app, self.workspace, self.setup, self._sample)

    async def action_paper(self) -> None:
        await self.hand_over("board", "paper")

    @background
    async def action_history(self) -> None:
        from workbench.tui.dialogs.history import browse_history

        if pair := await browse_history(self.app, self.workspace, self.setup.spec.prompts[0]):
            await self.hand_over("ab", pair)

    def action_run_anew(self) -> None:
        self.action_run(fresh=True)

    def action_run_all_anew(self) -> None:
        self.action_run_all(fresh=True)

    def action_run_every_task(self) -> None:
        self.action_run_all(every_task=True)

    @background
    async def action_ask(self) -> None:
        from workbench.tui.dialogs.trial import ask_anything  # imported late for a quick start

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
        self._wanted = await pick_filter(
            self.app, self.workspace, self._wanted, Selection(cell_keys=self.setup.keys), tags
        )
        self.reload_now()

    @background
    async def action_scoring(self) -> None:
        self._metrics.scoring = await pick_scoring(self.app, self._metrics.scoring)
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
        self.copy(
            transcript(self.setup.whole.question(self._sample, self.setup.condition).messages[0]), "Copied the prompt."
        )

    def action_copy_command(self) -> None:
        command = command_for(self.setup.current, self.workspace.database_flag)
        self.copy(command, "Copied the command.")

    def action_metrics(self) -> None:
        self._metrics.every_task = not self._metrics.every_task
        self.reload_now()
