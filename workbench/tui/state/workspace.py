"""The state that the screens share: the database, the config, the choices and the engine."""

import asyncio
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from workbench import steps
from workbench.config import PROJECT_FILE, PhraseSettings, config_path, database_path, load_config, save_phrases
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.engine.planning.plan import Plan
from workbench.errors import WorkbenchError
from workbench.options import READING_OPTIONS
from workbench.providers import provider_for
from workbench.providers.threads import in_daemon_thread
from workbench.records import RunSpec, Sample
from workbench.reports.names import ModelNames
from workbench.store import runs
from workbench.store.database import Store
from workbench.store.runs import Run
from workbench.store.selection import Selection
from workbench.text import plural
from workbench.transfer.prompts import load_prompt, prompt_paths
from workbench.tui.state.choices import FIRST_SPEC, Choices, load_choices, save_choices
from workbench.tui.state.label_writer import LabelWriter
from workbench.tui.state.runner import Runner, Say, Work
from workbench.tui.state.setup import Setup, load_setup, with_task

T = TypeVar("T")
_MOST_FILES = 10


def _contents(*paths: Path) -> list[bytes]:
    """Return the contents of those files that can be read."""
    contents = []
    for path in paths:
        with suppress(OSError):
            contents.append(path.read_bytes())
    return contents


def _config_text() -> list[bytes]:
    return _contents(config_path(), PROJECT_FILE)


def _prompt_texts(choices: Choices) -> dict[str, list[bytes]]:
    return {name: _contents(*prompt_paths(name)) for name in (*choices.spec.prompts, choices.prompt_b)}


class _SingleSamples(NamedTuple):
    """The run that samples join when they are run one at a time."""

    setup: object
    run_id: int
    sample_ids: set[str]

    def takes(self, store: Store, setup: object, sample: Sample) -> bool:
        if setup != self.setup or sample.id in self.sample_ids:
            return False
        latest = runs.latest_run(store)
        return latest is not None and latest.id == self.run_id and latest.status == "done" and not latest.failed


class Workspace:
    def __init__(self, database: Path) -> None:
        self._config_text = _config_text()
        self.config = load_config()
        self.store = Store(database)
        """The connection of the UI thread. Use it only for very fast queries."""
        self.choices = load_choices()
        self.prompt_texts: dict[str, list[bytes]] = {}
        """The contents of the chosen prompts' files, as they were last read."""
        self.names = ModelNames()
        self.runner = Runner(database)
        self.setup: Setup | None = None
        self.sample: Sample | None = None
        """The sample under the Bench's cursor."""
        self.suggestions_made = 0
        self.setup_is_stale = False
        self.loading: tuple[str, float | None] = "", None
        self.elsewhere: Sequence[Run] = ()
        """Runs that other processes are working on."""
        self.labels = LabelWriter(self.store, lambda: self.config)
        self._single_samples: _SingleSamples | None = None

    def __enter__(self) -> Self:
        steps.watchers[:] = [self.note_step]
        return self

    def note_step(self, what: str, done: int, total: int) -> None:
        self.loading = (what, done / total) if done < total else ("", None)

    def __exit__(self, *_: object) -> None:
        was_busy = self.runner.busy
        self.runner.stop()
        self.labels.close()
        self.store.close()
        if was_busy:
            with suppress(OSError):  # the terminal may have been closed
                print(
                    "The run was stopped, and its responses are saved. Continue it with `rgb-workbench resume`.",
                    file=sys.stderr,
                )

    async def follow_config(self) -> bool:
        """Reload the config if its file was edited, and return whether it changed.

        An invalid file is reported once, and the previous config stays in use.
        """
        if (text := _config_text()) == self._config_text:
            return False
        self._config_text = text
        before = self.config
        self.config = load_config()
        if (self.config.models, self.config.applications) != (before.models, before.applications):
            await self.choose()
        return self.config != before

    async def follow_prompts(self) -> list[str]:
        """Reload the chosen prompts whose files were edited elsewhere, and return their names.

        An invalid file is reported once.
        """
        before = self.prompt_texts
        self.prompt_texts = _prompt_texts(self.choices)
        edited = [name for name, text in self.prompt_texts.items() if before.get(name, text) != text]
        for name in edited:
            load_prompt(name, self.store)  # this checks the file
        if edited:
            await self.choose()
        return edited

    @property
    def database_flag(self) -> str | None:
        return None if self.store.path == database_path() else str(self.store.path.resolve())

    async def query(self, work: Callable[[Store], T]) -> T:
        """Do slow work in a thread, with a connection of its own."""

        def call() -> T:
            with Store(self.store.path, verify=False) as store:
                return work(store)

        return await in_daemon_thread(call)

    async def read(self, work: Callable[[Store], T]) -> T:
        """Run a read-only query in a thread. It stops if the caller is cancelled, as on each new letter of a search."""
        opened: list[Store] = []

        def call(store: Store) -> T:
            opened.append(store)
            store.freeze()
            return work(store)

        try:
            return await self.query(call)
        except asyncio.CancelledError:
            for store in opened:
                store.interrupt()
            raise

    def use_same_rules(self, store: Store, run_ids: Sequence[int] = ()) -> Store:
        """Bring runs to the same scoring rules before they are shown side by side. Call it from `read` or `query`."""
        from workbench.engine.grading.rescoring import bring_to_same_rules  # imported late for a quick start

        bring_to_same_rules(store, run_ids, self.config.phrases, self.runner.say)
        return store

    async def rescore(self, selection: Selection, new_phrases: PhraseSettings | None = None) -> str:
        """Score responses again, after saving any new phrases. Return a sentence that says what changed."""
        from workbench.engine.grading.rescoring import rescore  # imported late for a quick start

        if new_phrases:
            save_phrases(new_phrases)
            self.config = replace(self.config, phrases=new_phrases)
        scored, changed = await self.query(lambda store: rescore(store, selection, self.config.phrases))
        return f"Scored {plural(scored, 'response')} again; {plural(changed, 'verdict')} changed. Labels are kept."

    def preselect(self, models: Sequence[str], data: str | None, task: str | None) -> None:
        """Apply the choices from the command line. An invalid choice raises an error before the screen opens."""
        if self.config.experiments and not (models or data):
            self.use_experiment(next(iter(self.config.experiments)))
        spec = self.choices.spec
        for model in models:
            provider_for(model, self.config)
        spec = replace(
            spec, models=tuple(models) or spec.models, data=data or spec.data, reading={} if data else spec.reading
        )
        spec = with_task(spec, task) if task else spec
        self.choices = replace(self.choices, spec=spec)
        if data:
            dataset = load_dataset(data)
            if task:
                dataset.require(task)
            with suppress(WorkbenchError):  # the error comes from a remembered choice, which `restore` fixes
                self.setup = load_setup(self.store, spec, self.config, dataset)

    async def restore(self) -> str | None:
        """Load the remembered choices. If they no longer work, load the defaults and return the reason."""
        if self.setup:  # `preselect` has loaded them
            self._remember_setup(self.setup)
            return None
        try:
            await self.choose()
        except WorkbenchError as error:
            data = self.choices.spec.data
            models = [model for model in self.choices.spec.models if self._is_known(model)]
            self.choices = replace(self.choices, spec=replace(FIRST_SPEC, models=tuple(models) or FIRST_SPEC.models))
            try:
                await self.choose(data=data)
            except WorkbenchError:
                await self.choose()
            return str(error)
        return None

    def _is_known(self, model: str) -> bool:
        with suppress(WorkbenchError):
            return provider_for(model, self.config) is not None
        return False

    async def choose(self, **changes: Any) -> None:
        """Change fields of the spec. Nothing changes if the result cannot be loaded."""
        spec = self.choices.spec
        if changes.get("data", spec.data) != spec.data or changes.keys() & set(READING_OPTIONS):
            spec = replace(spec, reading={})  # it was about the other file
        spec = spec.changed(**changes)
        loaded = self.setup.whole.dataset if self.setup and "data" not in changes else None
        chosen_before = self.choices.spec
        setup = await self.query(lambda store: load_setup(store, spec, self.config, loaded))
        if not changes and self.choices.spec != chosen_before:
            return  # a reload must not undo what the user has chosen in the meantime
        self.setup = setup
        self._remember_setup(setup)

    def _remember_setup(self, setup: Setup) -> None:
        spec = setup.spec
        files = self.choices.files
        if spec.data not in list_datasets():
            earlier = [(path, reading) for path, reading in files.items() if path != spec.data]
            files = dict([(spec.data, spec.reading), *earlier[: _MOST_FILES - 1]])
        self.remember(spec=spec, files=files)
        self.prompt_texts = _prompt_texts(self.choices)
        self.update_names()

    def update_names(self) -> None:
        models = list(dict.fromkeys([*runs.models_used(self.store), *self.choices.spec.models]))
        if models != self.names.models:
            self.names = ModelNames(models)

    def remember(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)
        if self.config.experiments:  # a project's set-up would not work in another folder
            save_choices(replace(load_choices(), theme=self.choices.theme))
        else:
            save_choices(self.choices)

    def use_experiment(self, name: str) -> None:
        """Put an experiment's set-up on the Bench. The next call of `choose` loads it."""
        spec = self.config.experiments[name].spec
        self.choices = replace(
            self.choices,
            spec=replace(spec, tasks=spec.tasks[:1] or FIRST_SPEC.tasks, noise=spec.noise[:1] or FIRST_SPEC.noise),
        )

    def plan(self, store: Store, spec: RunSpec, samples: Sequence[Sample] | None = None) -> Plan:
        """Plan a run. If it uses the Bench's dataset, that dataset is not loaded again."""
        from workbench.engine.start import prepare  # imported late for a quick start

        loaded = self.setup.whole if self.setup else None
        is_loaded = loaded and (loaded.spec.data, loaded.spec.reading) == (spec.data, spec.reading)
        return prepare(store, spec, self.config, loaded.dataset if loaded and is_loaded else None, samples)

    def _note_applications(self, plan: Plan) -> None:
        """Mark the set-up as stale if the plan shows that a function takes no documents, which was not known before."""
        tracks = self.setup.tracks if self.setup else ()
        self.setup_is_stale = any(track.question_only != (track.arm.model in plan.question_only) for track in tracks)

    def start(self, plan: Plan, started: Callable[[int], None] = lambda _: None, kind: str = "run") -> None:
        """Queue a run. `started` is called with the run's id, in the engine's thread."""

        def begin(store: Store, say: Say) -> Work:
            from workbench.engine.start import start

            execution = start(store, plan, self.config, say, kind)
            self._note_applications(plan)
            started(execution.run_id)
            return execution

        self.runner.submit(begin)

    async def carry_out(self, steps: Callable[[Store, Say], Generator[Work, None, None]]) -> bool:
        """Do several pieces of work in turn, and return whether all were done without an error or a cancellation."""
        finished = []

        def all_steps(store: Store, say: Say) -> Generator[Work, None, None]:
            yield from steps(store, say)
            finished.append(True)

        self.runner.submit(all_steps, quiet=True)
        while self.runner.busy and not finished:
            await asyncio.sleep(0.05)
        return bool(finished)

    def start_one(self, spec: RunSpec, sample: Sample) -> None:
        """Run one sample. Consecutive single samples join the same run, so that the list of runs stays short."""
        spec = replace(spec, limit=None, targets=(), until_decided=False)
        dataset = self.setup.whole.dataset if self.setup else None

        def begin(store: Store, say: Say) -> Work:
            from workbench.engine.start import prepare, start, systems_behind

            plan = prepare(store, spec, self.config, dataset, [sample])
            for warning in plan.warnings:
                say(warning)
            setup = (
                plan.spec,
                plan.prompts,
                plan.arms,
                plan.dataset.fingerprint,
                systems_behind(spec.models, self.config),
            )
            last = self._single_samples
            joins = last is not None and last.takes(store, setup, sample)
            execution = start(store, plan, self.config, say, run_id=last.run_id if last and joins else None)
            self._note_applications(plan)
            asked = last.sample_ids if last and joins else set()
            self._single_samples = _SingleSamples(setup, execution.run_id, {sample.id, *asked})
            return execution

        self.runner.submit(begin, quiet=True)
