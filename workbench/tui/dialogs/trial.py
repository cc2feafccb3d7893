"""The trial dialog. The user switches documents off or reorders them, to find the one that misleads a model."""

from collections.abc import Sequence
from dataclasses import replace

from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from workbench.datasets.building import storage
from workbench.datasets.reading.samples.row import language_of
from workbench.engine.execution.adhoc_requests import AdhocRequests
from workbench.engine.execution.trials import trial_jobs, trial_result
from workbench.engine.planning.applications import takes_documents
from workbench.engine.planning.plan import check_models
from workbench.errors import WorkbenchError
from workbench.providers.threads import in_daemon_thread
from workbench.records import Condition, Document, Result, Sample, captions
from workbench.scoring.provenance import parts_in
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.dialogs.building import ANSWER_HINT, answer_text, typed_answer
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.menu import open_menu
from workbench.tui.keys.actions import MENU, Action, bindings_for
from workbench.tui.keys.reading import READING_ACTIONS, Reading
from workbench.tui.lifecycle.background import background
from workbench.tui.state.runner import Say
from workbench.tui.state.setup import Setup
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.answer import Side
from workbench.tui.widgets.answers import Answers
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.question import document_line


class TrialDialog(Reading, Dialog[None]):
    DEFAULT_CSS = """
    TrialDialog #documents { height: auto; max-height: 45%; }
    TrialDialog LineList { height: auto; max-height: 8; }
    TrialDialog #document { max-height: 3; padding: 0 1; }
    """
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        Action("run", "Ask with the selected documents", "run"),
        Action("switch", "Switch this document off or on", "on or off", special_key="space"),
        Action("move(-1)", "Move this document up", "up", special_key="shift+up"),
        Action("move(1)", "Move this document down", "down", special_key="shift+down"),
        Action("none", "Switch every document off or on"),
        Action("keep", "Keep it as a sample"),
        *READING_ACTIONS,
        MENU,
        CLOSE,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(
        self,
        workspace: Workspace,
        setup: Setup,
        sample: Sample,
        condition: Condition,
        documents: Sequence[Document],
        at_once: bool = False,
    ) -> None:
        super().__init__(f"Trial (not counted in the metrics): {sample.question}", large=True)
        self._workspace = workspace
        self._setup = setup
        self._sample = sample
        self._condition = condition
        self._documents = list(enumerate(documents, 1))
        self._off = set[int]()
        self._at_once = at_once
        self._list = LineList(self._row, self._show_document)
        self._answers = Answers()
        self._jobs: list[Job] = []
        self._batches: list[AdhocRequests] = []
        self._results: dict[int, Result] = {}
        self._asked_with = ""

    def body(self) -> ComposeResult:
        yield Vertical(self._list, Static(id="document"), id="documents")
        yield self._answers

    def on_mount(self) -> None:
        self._changed()
        self.set_interval(0.1, self._follow)
        if self._at_once:
            self.action_run()

    def _row(self, index: int, width: int) -> Content:
        number, document = self._documents[index]
        if number in self._off:
            return look.line(f"off {number} {document.text}", f"strike {look.MUTED}")
        return look.text("on  ", look.KEY) + document_line(
            number, replace(document, text=" ".join(document.text.split())), self._sample, True
        )

    def _show_document(self) -> None:
        shown = (
            document_line(*self._documents[self._list.cursor], self._sample, False)
            if self._documents
            else look.text("No documents.", look.MUTED)
        )
        self.query_one("#document", Static).update(shown)

    def _changed(self, cursor: int | None = None) -> None:
        self._list.fill(len(self._documents), cursor)
        self._show_document()
        self._follow()

    @property
    def _on(self) -> list[tuple[int, Document]]:
        return [pair for pair in self._documents if pair[0] not in self._off]

    def _follow(self) -> None:
        arms = self._setup.whole.arms
        settings = self._workspace.config.phrases
        sides = []
        for requests in self._batches:
            for job in self._jobs:
                if job.id in requests.responses and job.id not in self._results:
                    self._results[job.id] = trial_result(job, requests.responses[job.id], settings)
        streams = self._batches[0].dispatcher.progress.streams if self._batches else {}
        advice = "Waiting in the queue…" if self._jobs and self._workspace.runner.busy else "Press r to ask."
        for index, name in enumerate(captions([arm.facts for arm in arms])):
            job_id = self._jobs[index].id if self._jobs else 0
            result = self._results.get(job_id)
            sides.append(
                Side(
                    look.named(self._asked_with + name, self._workspace.names),
                    result,
                    None if result else streams.get(job_id),
                    advice,
                )
            )
        if self._answers.is_mounted:
            self._answers.follow(sides, settings)

    def action_run(self) -> None:
        plan = self._setup.whole
        config = self._workspace.config
        batches = list[AdhocRequests]()
        jobs = trial_jobs(plan, plan.arms, self._sample, self._condition, [document for _, document in self._on])
        self._jobs = jobs
        self._batches = batches
        self._results = {}
        self._asked_with = f"with {' '.join(str(number) for number, _ in self._on) or 'none'} · "

        def prepare(store: Store, say: Say) -> AdhocRequests:
            check_models(plan.spec, config)
            for model in plan.spec.models if jobs[0].documents else ():
                if not takes_documents(model, config):
                    say(f"{model} does not accept documents, so only the question is sent.")
            batches.append(AdhocRequests(store, jobs, plan.spec, config, say))
            return batches[0]

        self._workspace.runner.submit(prepare, quiet=True)

    on_line_list_picked = action_run

    def action_menu(self) -> None:
        open_menu(self)

    def action_switch(self) -> None:
        self._off ^= {number for number, _ in self._documents[self._list.cursor :][:1]}
        self._changed()

    def action_none(self) -> None:
        self._off = {number for number, _ in self._documents} if self._on else set()
        self._changed()

    def action_move(self, step: int) -> None:
        if 0 <= (place := self._list.cursor + step) < len(self._documents):
            self._documents.insert(place, self._documents.pop(self._list.cursor))
            self._changed(place)

    @background
    async def action_keep(self) -> None:
        async def keep(typed: str) -> None:
            answer = typed_answer(typed)
            texts = [document.text for _, document in self._on if document.role != "false"]
            sample = Sample("", self._sample.question, answer, unanswerable=not answer)
            relevant = tuple(text for text in texts if any(parts_in(text, sample)))
            if answer and texts and not relevant:
                raise WorkbenchError(
                    "None of the selected documents contains this answer. "
                    "To keep the sample without documents, switch them all off."
                )
            sample = replace(sample, positive=relevant, negative=tuple(text for text in texts if text not in relevant))
            dataset = self._setup.whole.dataset
            name = await in_daemon_thread(lambda: storage.keep_sample(dataset, sample))
            if name == dataset.source:
                await self._workspace.choose(data=name)
            self.notify(f"The sample was saved in the dataset {name}.")

        field = Field("answer", answer_text(self._sample.answer), ANSWER_HINT)
        await self.app.push_screen_wait(
            Form("Keep as a sample", [field], keep, "Leave the answer empty if the question should be rejected.")
        )


async def ask_anything(app: App[None], workspace: Workspace, setup: Setup) -> None:
    trials: list[TrialDialog] = []

    async def retrieve(question: str, answer: str, passages: str) -> None:
        if not question or not passages.isdecimal():
            raise WorkbenchError("Type a question, and a whole number of passages.")
        sample = Sample("typed", question, typed_answer(answer), language=language_of(question))
        count = int(passages)
        texts = await in_daemon_thread(
            lambda: storage.corpus_of(setup.whole.dataset).retrieve(question, count) if count else []
        )
        documents = [
            Document(text, "unknown" if not sample.answer else "relevant" if any(parts_in(text, sample)) else "noise")
            for text in texts
        ]
        trials.append(TrialDialog(workspace, setup, sample, Condition.of("noise", 0.0), documents, at_once=True))

    fields = [
        Field("question"),
        Field("answer", hint="optional: the expected answer"),
        Field("passages", "5", "0 for none"),
    ]
    if await app.push_screen_wait(
        Form("Ask", fields, retrieve, f"Passages are retrieved from {setup.whole.dataset.name}.")
    ):
        await app.push_screen_wait(trials[-1])
