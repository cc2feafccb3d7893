"""Carrying out a stored run. Starting and resuming are the same thing."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from workbench import suites
from workbench.analysis.comparison import compare
from workbench.analysis.sides import Sides
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.engine.execution.judging import Judging
from workbench.engine.grading.scoring_process import Assessor
from workbench.engine.grading.user_scorers import apply_function, scorer_named
from workbench.errors import StoreError
from workbench.providers.threads import in_daemon_thread
from workbench.records import Assessment, Attempt, Cell, RunSpec
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store import labels, plans, responses, runs
from workbench.store.database import Store
from workbench.store.run_locks import lock_run
from workbench.store.selection import Selection
from workbench.text import dollars, one_line, plural


class Execution:
    def __init__(
        self, store: Store, run_id: int, config: Config, say: Callable[[str], None], verbose: bool = False
    ) -> None:
        self._store, self.run_id, self._config, self._say, self._verbose = store, run_id, config, say, verbose
        self._spec = spec = runs.get_run(store, run_id).spec
        self._budget = None if spec.max_cost is None else Budget(spec.max_cost)
        self.dispatcher = Dispatcher(
            store, config, DispatchOptions(run_id, spec.concurrency, spec.fresh, self._budget), self._record, say
        )
        self._assessor = Assessor(config.phrases, self._give_way)
        self._decided: frozenset[Cell] = frozenset()
        self._next_look = 0.0

    def summary(self) -> str:
        progress = self.dispatcher.progress
        rest = f" Run {self.run_id} can be resumed." if progress.answered < progress.total else ""
        return progress.summary() + rest

    def follow_up(self) -> Judging | None:
        """The judging that the run was started with. It shares the run's --max-cost."""
        if not self._spec.judge or self.dispatcher.cancelled:
            return None
        spec = RunSpec((self._spec.judge,), concurrency=self._spec.concurrency)
        return Judging(self._store, Selection(runs=(self.run_id,)), spec, self._config, self._say, self._budget)

    async def run(self) -> None:
        store, spec = self._store, self._spec
        with lock_run(store, self.run_id):
            counts = plans.open_counts(store, self.run_id)
            if self._budget:
                self._budget.spent = runs.get_run(store, self.run_id).spent
            runs.set_status(store, self.run_id, "running")
            repeats = range(1, spec.repeats + 1) if spec.pause else [None]
            try:
                self._assessor.expect(sum(counts.values()))
                rounds = [{model: self._jobs(model, repeat) for model in counts} for repeat in repeats]
                await self.dispatcher.run(rounds, counts, spec.pause or 0)
            except BaseException:
                with suppress(StoreError):
                    runs.set_status(store, self.run_id, "stopped")
                    store.check_in_place()
                raise
            finally:
                self._assessor.close()
            labels.adopt_strays(store, self.run_id)
            self._finish()
            await in_daemon_thread(self._apply_functions)

    def _apply_functions(self) -> None:
        progress = self.dispatcher.progress

        def step(what: str, done: int, total: int) -> None:
            progress.preparing["scorers"] = what, done, total

        names = [name for name in self._spec.scorers if scorer_named(name, self._config).function]
        for name in names:
            with Store(self._store.path, verify=False) as store:
                whole = Selection(runs=(self.run_id,))
                self._say(apply_function(store, whole, name, self._config, step, lambda: self.dispatcher.cancelled))
        progress.preparing.pop("scorers", None)

    def _jobs(self, model: str, repeat: int | None) -> Iterator[plans.Job]:
        return (
            job for job in plans.open_jobs(self._store, self.run_id, model, repeat) if job.cell not in self._decided
        )

    def _give_way(self) -> None:
        if (aside := self.dispatcher.aside_until - time.monotonic()) > 0:
            time.sleep(aside)

    def _tell(self, one: Answered, made: Assessment | None) -> None:
        job, response = one.job, one.response
        if self._verbose and job.cell:
            said = f"{made.opinions.final}: {split_reasoning(response.raw)[0]}" if made else f"failed: {response.error}"
            place = f"{job.cell.arm} · {suites.condition_title(job.cell.condition)} · sample {job.sample.id}"
            self._say(f"{place} · {one_line(said, 120)}")

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        whole = [one for one in batch if one.response.error is None]
        scored = iter(
            self._assessor.assess([Attempt(o.job.task, o.job.sample, o.response, o.job.documents) for o in whole])
        )
        assessments = [next(scored) if one.response.error is None else None for one in batch]
        for one, made in zip(batch, assessments, strict=True):
            self._tell(one, made)
        with store.transaction():
            for one, made in zip(batch, assessments, strict=True):
                if made is None:
                    responses.attach_failure(store, one.job.id, one.response_id)
                else:
                    responses.attach(store, one.job.id, one.response_id, one.response, one.job.sample, made)
        if self._spec.until_decided and (began := time.monotonic()) >= self._next_look:
            found = compare(store, Sides((self.run_id,)))
            self._decided |= {cell for item in found.items if item.winner for cell in item.cells}
            self._next_look = began + 3 * (time.monotonic() - began)  # looking takes at most a third of the time

    def _finish(self) -> None:
        store, dispatcher = self._store, self.dispatcher
        notes = [f"{model} stopped: {cause}." for model, cause in dispatcher.progress.stopped.items()]
        with store.transaction():
            if saved := plans.drop_pending(store, self.run_id, self._decided):
                notes.append(f"Decided early, which saved {plural(saved, 'request')}.")
                dispatcher.progress.total -= saved
            status = (
                "done" if not runs.get_run(store, self.run_id).pending else "capped" if dispatcher.capped else "stopped"
            )
            if status == "capped":
                notes.append(f"Stopped at the --max-cost of {dollars(self._spec.max_cost)}.")
                self._say(f"{notes[-1]} Resuming lifts the limit, unless it is given a new one.")
            runs.set_status(store, self.run_id, status, " ".join(notes))
