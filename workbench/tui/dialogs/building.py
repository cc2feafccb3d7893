"""The dialogs that build a dataset from a folder of documents, and that edit its samples."""

import asyncio
from dataclasses import asdict, replace

from textual.app import App

from workbench.datasets.building import storage
from workbench.datasets.building.formats import FORMATS
from workbench.datasets.loading import Dataset, list_datasets
from workbench.datasets.reading.columns import ReadOptions
from workbench.engine.execution.dataset_build import USUAL_QUESTIONS, Building, Built
from workbench.engine.planning.plan import check_models
from workbench.errors import WorkbenchError
from workbench.providers.threads import in_daemon_thread
from workbench.records import Answer, RunSpec, Sample
from workbench.steps import stop_if_cancelled
from workbench.text import bar, one_line
from workbench.tui.dialogs.base import Confirm, Viewer
from workbench.tui.dialogs.fields import reading_fields, typed_options
from workbench.tui.dialogs.form import Field, Form, typed_path
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look

_WORDS = (
    f"This builds the RGB tests from a folder of {FORMATS}. "
    "Give a file of questions and answers, or a model that will write them."
)
_BUILD_FIELDS = [
    Field("folder", hint="the folder with your documents", path=True),
    Field("questions", hint="a file of questions and answers", path=True),
    Field("or model", hint="provider:id of a model that writes the questions"),
    Field("name", hint="default: the folder's name"),
    Field("limit", hint=f"default: all questions, or {USUAL_QUESTIONS} if a model writes them"),
    Field("max cost", hint="optional: a limit in dollars"),
]
_FIELDS = [
    *(replace(field, group="Build") for field in _BUILD_FIELDS),
    *(replace(field, group="Columns") for field in reading_fields(ReadOptions())),
]


async def build_dataset(app: App[None], workspace: Workspace) -> None:
    latest = [""]
    built = list[Built]()
    warned = set[str]()

    def step(what: str, done: int, total: int) -> None:
        stop_if_cancelled()
        latest[0] = f"{what} {bar(done / max(1, total), 20)} {done:,}/{total:,}"

    async def write_questions(building: Building, spec: RunSpec) -> None:
        await in_daemon_thread(lambda: check_models(spec, workspace.config))
        workspace.runner.submit(lambda store, say: building.requests(store, workspace.config, say))
        try:
            while workspace.runner.busy:
                if work := workspace.runner.work:
                    step("writing questions", work.dispatcher.progress.finished, work.dispatcher.progress.total)
                await asyncio.sleep(0.1)
        except asyncio.CancelledError:
            workspace.runner.cancel()
            raise

    async def build(docs: str, questions: str, model: str, name: str, limit: str, max_cost: str, *reading: str) -> None:
        folder = typed_path(docs)
        spec = RunSpec(()).changed(models=model or None, limit=limit or None, max_cost=max_cost or None)
        spec = spec.changed(**asdict(typed_options(reading)))
        name = name or folder.resolve().name
        file = typed_path(questions) if questions else None
        storage.check_free(name, overwrite=True)
        if name in list_datasets() and name not in warned:
            warned.add(name)
            raise WorkbenchError(f'The dataset "{name}" already exists. Press Enter again to replace it.')
        timer = form.set_interval(0.1, lambda: form.say(latest[0], look.MUTED))
        try:
            building = await in_daemon_thread(lambda: Building(folder, name, file, spec, True, step))
            if model:
                await write_questions(building, spec)
            built.append(await in_daemon_thread(building.finish))
        finally:
            timer.stop()
        await workspace.choose(data=name)

    form = Form("Build a test from your documents", _FIELDS, build, _WORDS)
    if await app.push_screen_wait(form):
        *problems, done = built[-1].lines()
        advice = "Review the samples on the Bench. Press a there to rewrite or drop one."
        await app.push_screen_wait(Viewer("Dataset built", "\n".join([done, advice, "", *problems])))


def answer_text(answer: Answer) -> str:
    return " && ".join(" | ".join(part) for part in answer)


def typed_answer(text: str) -> Answer:
    parts = (tuple(filter(None, map(str.strip, part.split("|")))) for part in text.split("&&"))
    return tuple(filter(None, parts))


_CHANGED = (
    "The dataset changed, so its results are reset. Press R to run it with the stored responses. "
    "The old results are on Runs (4)."
)
ANSWER_HINT = "put | between spellings, and && between parts"


async def rewrite_sample(app: App[None], workspace: Workspace, dataset: Dataset, sample: Sample) -> None:
    storage.check_built(dataset)

    async def keep(question: str, answer: str) -> None:
        if not question:
            raise WorkbenchError("Type the question.")
        expected = sample.answer if answer == answer_text(sample.answer) else typed_answer(answer)
        changed = replace(sample, question=question, answer=expected, unanswerable=not expected)
        await in_daemon_thread(lambda: storage.rewrite_sample(dataset, changed))
        await workspace.choose(data=dataset.source)

    fields = [Field("question", sample.question), Field("answer", answer_text(sample.answer), ANSWER_HINT)]
    words = "Its documents will be selected again. Leave the answer empty if the question should be rejected."
    if await app.push_screen_wait(Form(f"Sample {sample.id}", fields, keep, words)):
        app.notify(_CHANGED)


async def drop_sample(app: App[None], workspace: Workspace, dataset: Dataset, sample: Sample) -> None:
    storage.check_built(dataset)
    if await app.push_screen_wait(
        Confirm(f"Drop sample {sample.id} from {dataset.name}?", one_line(sample.question, 300))
    ):
        await in_daemon_thread(lambda: storage.drop_sample(dataset, sample))
        await workspace.choose(data=dataset.source)
        app.notify(_CHANGED)
