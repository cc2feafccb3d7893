"""Executing a stored run. Starting a run and resuming it use the same code."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from workbench import suites
from workbench.analysis.comparison import compare
from workbench.analysis.sides import Sides
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget, SharedLimits
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions, Round
from workbench.engine.execution.judging import Judging
from workbench.engine.execution.question_writing import QuestionWriting, awaited_perturbation
from workbench.engine.execution.racing import Racing
from workbench.engine.execution.rubrics import RubricScoring
from workbench.engine.grading.scoring_process import Assessor
from workbench.engine.grading.user_scorers import apply_function, scorer_named
from workbench.errors import StoreError
from workbench.providers.threads import in_daemon_thread
from workbench.records import Assessment, Cell, RunSpec
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store import labels, plans, responses, runs
from workbench.store.database import Store
from workbench.store.run_locks import lock_run
from workbench.store.selection import Selection
from workbench.suites.judge_questions import questions_of_run
from workbench.text import dollars, one_line, plural

_GROWTH_BETWEEN_COMPARISONS = 1.05  # each reads the whole run, so one for every response would take quadratic time


class Execution:
    """The job of sending a stored run's pending requests, and scoring the responses."""

    def __init__(
        self,
        store: Store,
        run_id: int,
        config: Config,
        say: Callable[[str], None],
        verbose: bool = False,
        paid_by: int | None = None,
        limits: SharedLimits | None = None,
    ) -> None:
        """Set up the execution. `paid_by` is the run that pays for the responses, if that is a different run."""
        run = runs.get_run(store, run_id)
        spec = run.spec
        self.run_id = run_id
        self._paid_by = paid_by or run_id
        self._store = store
        self._config = config
        self._say = say
        self._verbose = verbose
        self._spec = spec
        self._has_own_budget = limits is None
        limits = limits or SharedLimits(None if spec.max_cost is None else Budget(spec.max_cost))
        self._budget = limits.cost
        self._watches_comparison = spec.until_decided and run.kind == "ab"
        self._racing = Racing(store, run_id, spec) if spec.until_decided and run.kind != "ab" else None
        options = DispatchOptions(
            self._paid_by, spec.concurrency, spec.fresh, self._budget, self._watches_comparison, limits.requests
        )
        self.dispatcher = Dispatcher(store, config, options, self._record, say)
        self._assessor = Assessor(config.phrases)
        self._decided_cells: frozenset[Cell] = frozenset()
        """The cells of an A/B check that need no more requests."""
        self._writing: QuestionWriting | None = None
        self._scored = 0
        self._scored_at_last_comparison = 0

    def summary(self) -> str:
        progress = self.dispatcher.progress
        resume_hint = f" Run {self.run_id} can be resumed." if progress.answered < progress.total else ""
        return progress.summary() + resume_hint

    def follow_ups(self) -> Iterator[Judging | RubricScoring]:
        """Yield the run's judging and rubric scorings, to be run in turn. They share the run's --max-cost."""
        if self.dispatcher.cancelled:
            return
        store = self._store
        selection = Selection(runs=(self.run_id,))
        if self._spec.judge:
            judge = RunSpec((self._spec.judge,), concurrency=self._spec.concurrency)
            judged = Selection(runs=(self.run_id,), show="borderline" if self._spec.borderline else "all")
            yield Judging(store, judged, judge, self._config, self._say, self._budget, questions_of_run(self._spec))
        for name in self._spec.scorers:
            if scorer_named(name, self._config).rubric:
                yield RubricScoring(store, selection, name, self._config, self._say, self._budget)

    async def run(self) -> None:
        store = self._store
        with lock_run(store, self.run_id):
            counts = plans.open_counts(store, self.run_id)
            if self._budget and self._has_own_budget:
                self._budget.spent = runs.get_run(store, self._paid_by).spent
            runs.set_status(store, self.run_id, "running")
            try:
                self._assessor.prepare_for(sum(counts.values()))
                await self._send(counts)
            except BaseException:
                with suppress(StoreError):
                    runs.set_status(store, self.run_id, "stopped")
                    store.check_in_place()
                raise
            finally:
                self._assessor.close()
            labels.attach_v1_labels(store, self.run_id)
            self._finish()
            await in_daemon_thread(self._apply_user_scorers)

    async def _send(self, counts: Mapping[str, int]) -> None:
        """Send the pending requests. If some of them wait for the writer, it is asked first."""
        rounds: Iterable[Round] = self._racing.rounds() if self._racing else self._rounds(counts)
        if self._spec.writer:
            with self._store.transaction():
                writing = QuestionWriting(self._store, self.run_id, self._spec.writer, counts, self._config)
            if writing.jobs:
                self._writing = writing
                rounds = chain([{writing.model: iter(writing.jobs)}], rounds)
                counts = Counter(counts) + Counter({writing.model: len(writing.jobs)})
        await self.dispatcher.run(rounds, counts, 0 if self._racing else self._spec.pause or 0)

    def _rounds(self, models: Collection[str]) -> list[Round]:
        """Split the jobs into rounds: one per repeat if there is a pause between repeats, and otherwise just one."""
        repeats = range(1, self._spec.repeats + 1) if self._spec.pause and self._spec.repeats > 1 else [None]
        return [{model: self._jobs(model, repeat) for model in models} for repeat in repeats]

    def _jobs(self, model: str, repeat: int | None) -> Iterator[plans.Job]:
        pending = plans.open_jobs(self._store, self.run_id, model, repeat)
        return (job for job in pending if job.cell not in self._decided_cells and not awaited_perturbation(job))

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        """Score a batch, and attach each response to its result. This runs in the committer's scoring thread."""
        if self._writing and batch and batch[0].job.cell is None:
            with store.transaction():
                self.dispatcher.progress.total -= sum(self._writing.record(store, answered) for answered in batch)
            return
        assessed = list(zip(batch, self._assess(batch), strict=True))
        if self._verbose:
            for answered, assessment in assessed:
                self._say_outcome(answered, assessment)
        with store.transaction():
            for answered, assessment in assessed:
                job = answered.job
                if assessment is None:
                    responses.attach_failure(store, job.id, answered.response_id)
                else:
                    responses.attach(store, job.id, answered.response_id, answered.response, job.sample, assessment)
        self._scored += len(batch)
        if self._watches_comparison and self._scored >= self._scored_at_last_comparison * _GROWTH_BETWEEN_COMPARISONS:
            self._update_decided_cells(store)

    def _assess(self, batch: Sequence[Answered]) -> list[Assessment | None]:
        """Return an assessment for each response, and None for each failure."""
        attempts = [answered.job.attempt(answered.response) for answered in batch if answered.response.error is None]
        assessments = iter(self._assessor.assess(attempts))
        return [next(assessments) if answered.response.error is None else None for answered in batch]

    def _say_outcome(self, answered: Answered, assessment: Assessment | None) -> None:
        job = answered.job
        if not job.cell:
            return
        if assessment:
            answer = split_reasoning(answered.response.raw)[0]
            outcome = f"{assessment.opinions.final}: {answer}"
        else:
            outcome = f"failed: {answered.response.error}"
        place = f"{job.cell.arm} · {suites.condition_title(job.cell.condition)} · sample {job.sample.id}"
        self._say(f"{place} · {one_line(outcome, 120)}")

    def _update_decided_cells(self, store: Store) -> None:
        self._scored_at_last_comparison = self._scored
        comparison = compare(store, Sides((self.run_id,)))
        for item in comparison.items:
            if item.winner:
                self._decided_cells = self._decided_cells.union(item.cells)

    def _final_status(self) -> str:
        if not runs.get_run(self._store, self.run_id).pending:
            return "done"
        return "capped" if self.dispatcher.capped else "stopped"

    def _finish(self) -> None:
        """Drop the requests of decided cells, and store the run's status and notes."""
        store = self._store
        progress = self.dispatcher.progress
        notes = [f"{model} stopped: {cause}." for model, cause in progress.stopped.items()]
        with store.transaction():
            decided = self._racing.decided_cells if self._racing else self._decided_cells
            if saved := plans.drop_pending(store, self.run_id, decided):
                outcome = self._racing.outcome() if self._racing else "the comparison has a winner"
                notes.append(f"The run was decided early: {outcome}.")
                self._say(f"{notes[-1]} That saved {plural(saved, 'request')}.")
                progress.total -= saved
            elif self._racing and self._final_status() == "done":
                notes.append("No result became clear before the last questions, so no request was saved.")
            plans.drop_empty_cells(store, self.run_id)
            status = self._final_status()
            if status == "capped":
                note = f"The run stopped at the --max-cost of {dollars(self._spec.max_cost)}."
                notes.append(note)
                self._say(f"{note} Resuming removes the limit, unless you set a new one.")
            runs.set_status(store, self.run_id, status, " ".join(notes))

    def _apply_user_scorers(self) -> None:
        """Apply the run's scoring functions. This runs in a thread, so it opens its own connection."""
        progress = self.dispatcher.progress

        def step(what: str, done: int, total: int) -> None:
            progress.preparing["scorers"] = (what, done, total)

        def is_cancelled() -> bool:
            return self.dispatcher.cancelled

        selection = Selection(runs=(self.run_id,))
        names = [name for name in self._spec.scorers if scorer_named(name, self._config).function]
        for name in names:
            with Store(self._store.path, verify=False) as store:
                summary = apply_function(store, selection, name, self._config, step, is_cancelled)
                self._say(summary)
        progress.preparing.pop("scorers", None)
