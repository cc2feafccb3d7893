"""What the screens share: the database, the config, the choices and the engine."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from workbench import steps
from workbench.config import config_path, database_path, load_config
from workbench.datasets.loading import load_dataset
from workbench.engine.execution.run import Execution
from workbench.engine.planning.applications import fitted_to_applications
from workbench.engine.planning.plan import Plan, check_models, write_plan
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.providers.threads import in_daemon_thread
from workbench.records import Sample
from workbench.store import runs
from workbench.store.database import Store
from workbench.store.runs import Run
from workbench.tui.state.choices import FIRST_SPEC, load_choices, save_choices
from workbench.tui.state.label_writer import LabelWriter
from workbench.tui.state.runner import Runner, Say
from workbench.tui.state.setup import Setup, load_setup, with_task

T = TypeVar("T")


def _config_text() -> bytes:
    try:
        return config_path().read_bytes()
    except OSError:
        return b""


class Workspace:
    def __init__(self, database: Path) -> None:
        self._config_text, self.config = _config_text(), load_config()
        self.store = Store(database)
        """For the interface's own thread, and so only for what takes no time."""
        self.choices = load_choices()
        self.runner = Runner(database)
        self.setup: Setup | None = None
        self.sample: Sample | None = None
        """The one under the Bench's cursor."""
        self.loading: tuple[str, float | None] = "", None
        self.elsewhere: Sequence[Run] = ()
        """Runs that other processes are working on."""
        self.labels = LabelWriter(self.store, lambda: self.config)
        self._singles: tuple[Plan, int, set[str]] | None = None

    def __enter__(self) -> Self:
        steps.watchers[:] = [self._note_step]
        return self

    def _note_step(self, what: str, done: int, total: int) -> None:
        self.loading = (what, done / total) if done < total else ("", None)

    def __exit__(self, *_: object) -> None:
        was_busy = self.runner.busy
        self.runner.stop()
        self.labels.close()
        self.store.close()
        if was_busy:
            with suppress(OSError):  # the terminal may have been closed
                print("Stopped. All that arrived is kept; `rgb-workbench resume` goes on.", file=sys.stderr)

    async def follow_config(self) -> bool:
        """Whether the config file was edited, and now applies. A broken one is reported once, and the last stays."""
        if (text := _config_text()) == self._config_text:
            return False
        self._config_text, before = text, self.config
        self.config = load_config()
        if self.config.models != before.models:
            await self.choose()
        return self.config != before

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
        """A query that writes nothing, and stops once nobody waits for it, as each letter of a search does."""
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

    def preselect(self, models: Sequence[str], data: str | None, task: str | None) -> None:
        """From the command line. What is wrong there is an error before the screen opens."""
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
            with suppress(WorkbenchError):  # then a remembered choice is at fault, which `restore` mends
                self.setup = load_setup(self.store, spec, self.config, dataset)

    async def restore(self) -> str | None:
        """Load the remembered choices. If they no longer work, load the first ones and return the cause."""
        if self.setup:  # `preselect` has loaded them
            self.remember(spec=self.setup.spec)
            return None
        try:
            await self.choose()
        except WorkbenchError as error:
            data = self.choices.spec.data
            self.choices = replace(self.choices, spec=replace(FIRST_SPEC, models=self.choices.spec.models))
            try:
                await self.choose(data=data)
            except WorkbenchError:
                await self.choose()
            return str(error)
        return None

    async def choose(self, **changes: Any) -> None:
        """Change fields of the spec. Nothing changes if the result cannot be loaded."""
        spec = self.choices.spec.changed(**changes)
        loaded = self.setup.whole.dataset if self.setup and "data" not in changes else None
        self.setup = await self.query(lambda store: load_setup(store, spec, self.config, loaded))
        self.remember(spec=self.setup.spec)

    def remember(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)
        save_choices(self.choices)

    def start(self, plan: Plan, started: Callable[[int], None] = lambda _: None, kind: str = "run") -> None:
        """`started` gets the run's id, in the engine's thread."""

        def prepare(store: Store, say: Say) -> Execution:
            check_models(plan.spec, self.config)
            run_id = write_plan(store, fitted_to_applications(plan, self.config)[0], kind=kind)
            started(run_id)
            return Execution(store, run_id, self.config, say)

        self.runner.submit(prepare)

    def start_one(self, plan: Plan, sample: Sample) -> None:
        """Samples that are run one after another join one run, so that the list of runs stays readable."""
        plan = replace(plan, spec=replace(plan.spec, limit=None, targets=()))

        def prepare(store: Store, say: Say) -> Execution:
            check_models(plan.spec, self.config)
            if warning := fitted_to_applications(replace(plan, only=(sample,)), self.config)[1]:
                say(warning)
            earlier, run_id, asked = self._singles or (None, 0, set())
            latest = runs.get_run(store) if earlier == plan and sample.id not in asked else None
            joins = latest is not None and (latest.id, latest.status, latest.failed) == (run_id, "done", 0)
            run_id = write_plan(store, replace(plan, only=(sample,)), run_id if joins else None)
            self._singles = plan, run_id, {sample.id, *(asked if joins else ())}
            return Execution(store, run_id, self.config, say)

        self.runner.submit(prepare, quiet=True)
