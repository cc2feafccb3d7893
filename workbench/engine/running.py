"""Carrying out a stored run. Starting and resuming are the same thing."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench import suites
from workbench.analysis.comparison import compare_prompts
from workbench.config import Config
from workbench.engine.budget import Budget
from workbench.engine.committing import Answered
from workbench.engine.dispatching import Dispatcher, Terms
from workbench.engine.planning import check_models, check_ranges, make_plan, write_plan
from workbench.errors import StoreError, WorkbenchError
from workbench.records import Response, Verdict
from workbench.store import plans, responses, runs
from workbench.store.claims import claim
from workbench.store.database import Store
from workbench.text import dollars, plural


class Execution:
    def __init__(self, store: Store, run_id: int, config: Config, say: Callable[[str], None]) -> None:
        self._store, self.run_id, self._config, self._say = store, run_id, config, say
        run = runs.get_run(store, run_id)
        self._spec = spec = run.spec
        budget = None if spec.max_cost is None else Budget(spec.max_cost)
        self._budget = budget
        self.dispatcher = Dispatcher(
            store, config, Terms(run_id, spec.concurrency, spec.fresh, budget), self._record, say
        )
        self._scorer = suites.scorer_version(config.phrases)
        self._decided: set[tuple[str, str]] = set()
        self._next_look = 0.0

    def summary(self) -> str:
        progress = self.dispatcher.progress
        rest = f" Run {self.run_id} can be resumed." if progress.answered < progress.total else ""
        return progress.summary() + rest

    async def run(self) -> None:
        store = self._store
        with claim(store, self.run_id):
            counts = plans.open_counts(store, self.run_id)
            if self._budget:
                self._budget.spent = runs.get_run(store, self.run_id).spent
            runs.set_status(store, self.run_id, "running")
            try:
                await self.dispatcher.run({model: self._jobs(model) for model in counts}, counts)
            except BaseException:
                with suppress(StoreError):
                    runs.set_status(store, self.run_id, "stopped")
                    store.check_in_place()
                raise
            self._finish()

    def _jobs(self, model: str) -> Iterator[plans.Job]:
        jobs = plans.open_jobs(self._store, self.run_id, model, self._spec.max_tokens is None)
        return (job for job in jobs if (model, job.task) not in self._decided)

    def _verdict(self, job: plans.Job, response: Response) -> Verdict | None:
        if (aside := self.dispatcher.aside_until - time.monotonic()) > 0:
            time.sleep(aside)
        if response.error is not None:
            return None
        return suites.score(job.task, job.sample, response.raw, response.reasoning, self._config.phrases)

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        verdicts = [self._verdict(one.job, one.response) for one in batch]
        with store.transaction():
            for one, verdict in zip(batch, verdicts, strict=True):
                if verdict is None:
                    responses.attach_failure(store, one.job.id, one.response_id)
                else:
                    key = one.job.sample_key
                    responses.attach(store, one.job.id, one.response_id, one.response, key, verdict, self._scorer)
        if self._spec.until_decided and (began := time.monotonic()) >= self._next_look:
            self._decided |= {(c.model, c.task) for c in compare_prompts(store, self.run_id).items if c.winner}
            self._next_look = began + 3 * (time.monotonic() - began)  # looking takes at most a third of the time

    def _finish(self) -> None:
        store, dispatcher = self._store, self.dispatcher
        notes = [f"{model} stopped: {cause}." for model, cause in dispatcher.progress.stopped.items()]
        with store.transaction():
            if saved := sum(plans.drop_pending(store, self.run_id, model, task) for model, task in self._decided):
                notes.append(f"Decided early, which saved {plural(saved, 'request')}.")
                dispatcher.progress.total -= saved
            status = (
                "done" if not runs.get_run(store, self.run_id).pending else "capped" if dispatcher.capped else "stopped"
            )
            if status == "capped":
                notes.append(f"Stopped at the --max-cost of {dollars(self._spec.max_cost)}.")
                self._say(f"{notes[-1]} Resuming lifts the limit, unless it is given a new one.")
            runs.set_status(store, self.run_id, status, " ".join(notes))


def reopen(store: Store, run_id: int | None, config: Config, **changes: Any) -> int:
    """Make a run ready to go on, with any of its settings changed. Returns its id."""
    run = runs.get_run(store, run_id)
    if run.kind == "import":
        raise WorkbenchError(f"Run {run.id} was imported, so there is nothing to resume.")
    spec = replace(run.spec, max_cost=None) if run.status == "capped" else run.spec
    spec = replace(spec, **{name: value for name, value in changes.items() if value is not None})
    check_ranges(spec)
    with claim(store, run.id):
        unfinished = tuple(plans.open_counts(store, run.id)) if run.planned else spec.models
        check_models(replace(spec, models=unfinished), config)
        runs.set_spec(store, run.id, spec)
        if not run.planned:
            plans.clear_plan(store, run.id)
    return run.id if run.planned else write_plan(store, make_plan(store, spec), run.id)
