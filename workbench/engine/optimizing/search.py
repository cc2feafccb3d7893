"""The search for a better prompt. Every step depends only on stored responses, so running it again resumes it."""

import re
from collections.abc import Generator, Sequence
from dataclasses import replace

from workbench.analysis.causes import is_failure
from workbench.analysis.comparison import compare
from workbench.analysis.prompt_search import (
    Passes,
    SearchResult,
    SearchRound,
    is_better,
    net_gain,
    passes_of,
    rates_by_task,
)
from workbench.analysis.sides import Sides
from workbench.config import Config
from workbench.datasets.holding_back import HELD_BACK
from workbench.engine.dispatch.budget import Budget, RequestAllowance, SharedLimits
from workbench.engine.execution.adhoc_requests import AdhocRequests
from workbench.engine.execution.run import Execution
from workbench.engine.optimizing.proposals import (
    WRITER_MAX_TOKENS,
    failures_to_show,
    length_limit,
    proposed_prompt,
    writer_messages,
)
from workbench.engine.optimizing.screening import Screening
from workbench.engine.optimizing.space import SearchSpace
from workbench.engine.planning.estimate import Estimate, estimate, estimate_judge
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of
from workbench.engine.start import Say, prepare, start
from workbench.records import Messages, Prompt, Response, Result, RunSpec, Sample
from workbench.store import plans, runs
from workbench.store.database import Store
from workbench.store.prompts import pinned, save_prompt
from workbench.store.results import BriefResult, brief_results, load_results
from workbench.store.selection import Selection
from workbench.suites import TASKS
from workbench.text import one_line

Work = Execution | AdhocRequests
_MOST_ROUNDS = 30
_MOST_ROUNDS_WITHOUT_GAIN = 8
_MOST_ATTEMPTS_RECALLED = 3
_WRITER_PROMPT_TOKENS = 1000


class _Stopped(Exception):
    """A step could not be finished, because of the user, a limit or a provider."""


def writer_job(spec: RunSpec, config: Config, messages: Messages, turn: int) -> plans.Job:
    """Return the job that asks the spec's writer. Each turn gets a new reply, even to the same messages."""
    (writer,) = arms_of(RunSpec((spec.writer or "",)), config)
    request = replace(plain_request(writer, messages, WRITER_MAX_TOKENS), repeat=turn + 1)
    return plans.Job(id=-1, request=request, request_id=0, messages_hash="", sample=Sample("", ""))


def _unfinished_run(store: Store, kind: str, spec: RunSpec) -> int | None:
    def is_same(run: runs.Run) -> bool:
        return replace(run.spec, max_cost=spec.max_cost, concurrency=spec.concurrency).options() == spec.options()

    unfinished = (run for run in runs.list_runs(store) if run.kind == kind and (run.status != "done" or run.failed))
    return next((run.id for run in unfinished if is_same(run)), None)


class PromptSearch:
    def __init__(self, space: SearchSpace, config: Config, run_id: int | None = None) -> None:
        self._space = space
        self._config = config
        self._spec = spec = space.plan.spec
        assert spec.budget
        (prompt,) = space.plan.prompts
        held_back = [sample.id for sample in space.held_back]
        self.result = SearchResult(
            spec.prompts[0], prompt, spec.prompts[0], prompt, space.key, held_back, spec.budget, run_id or 0
        )
        self._allowance = RequestAllowance(spec.budget)
        self._planned = 0
        self._progress = runs.SearchProgress()
        self._limits = SharedLimits(None if spec.max_cost is None else Budget(spec.max_cost), self._allowance)
        self._length_limit = length_limit(prompt.templates[space.key].system)
        original = " ".join(prompt.templates[space.key].parts.values())
        self._screening = Screening(list(space.plan.dataset), original, self._length_limit)
        self._name = re.sub(r"[^\w-]+", "-", prompt.name).removesuffix("-optimized") + "-optimized"
        self._tried = {prompt.body}
        self._without_gain: list[str] = []
        """What the writer is told about its attempts since the last gain."""

    def estimate(self, store: Store) -> list[Estimate]:
        """Return what the longest search within the budget would cost."""
        space = self._space
        plan = replace(space.plan, only=tuple(space.development), spec=replace(self._spec, fresh=True, writer=None))
        each = space.requests(space.development)
        budget = min(self.result.budget, (_MOST_ROUNDS + 1) * (each + 1) + 2 * space.requests(space.tested))
        rounds = min(_MOST_ROUNDS, max(1, 3 * (budget - each - 2 * space.requests(space.tested)) // each))
        estimates = [one.scaled((budget - rounds) / each) for one in estimate(store, plan, self._config)]
        prompts = [(str(turn), _WRITER_PROMPT_TOKENS) for turn in range(rounds)]
        writer = estimate_judge(store, self._config, RunSpec((self._spec.writer or "",)), prompts)
        return [*estimates, replace(writer, judge=False, writer=True)]

    def _count(self, store: Store, requests: int = 0) -> None:
        """Count a step's requests, reused ones included, and store the progress."""
        self._planned += requests
        self.result.requests = max(self._planned, self._allowance.used)
        rounds = max(self._progress.rounds, len(self.result.rounds))
        self._progress = self._progress._replace(sent=self._allowance.used, rounds=rounds)
        runs.set_search_progress(store, self.result.run_id, self._progress)

    def _has_another_round(self) -> bool:
        """Return whether to go on. A resumed search first repeats its earlier rounds, from the stored responses."""
        rounds = len(self.result.rounds)
        if rounds < self._progress.rounds:
            return True
        if self._progress.is_testing or rounds >= _MOST_ROUNDS or len(self._without_gain) >= _MOST_ROUNDS_WITHOUT_GAIN:
            return False
        needed = 1 + self._space.requests(self._space.development) + 2 * self._space.requests(self._space.tested)
        attempts_a_request = self.result.requests / self._planned  # retries are likely to continue at this rate
        return self.result.requests + needed * attempts_a_request <= self.result.budget

    def _evaluate(
        self, store: Store, say: Say, name: str, samples: Sequence[Sample]
    ) -> Generator[Work, None, list[BriefResult]]:
        """Run a prompt on these samples, and return its results."""
        run_id = self.result.run_id
        spec = replace(self._spec, prompts=(name,), limit=None)
        plan = prepare(store, spec, self._config, self._space.plan.dataset, samples)
        yield start(store, plan, self._config, say, run_id=run_id, limits=self._limits)
        self._count(store, self._space.requests(samples))
        _, title = save_prompt(store, plan.prompts[0])
        keys = {sample.key for sample in samples}
        rows = [
            row
            for row in brief_results(store, Selection(runs=(run_id,)))
            if row.cell.arm.prompt == title and row.sample_key in keys
        ]
        if any(row.status == "pending" for row in rows) or (rows and not any(row.opinions for row in rows)):
            raise _Stopped
        runs.set_status(store, run_id, "stopped")
        return rows

    def _ask_writer(self, store: Store, say: Say, failures: Sequence[Result]) -> Generator[Work, None, Response]:
        tasks = [TASKS[task] for task in self._spec.tasks]
        tried = self._without_gain[-_MOST_ATTEMPTS_RECALLED:]
        messages = writer_messages(self.result.best_prompt, self._space.key, tasks, failures, self._length_limit, tried)
        job = writer_job(self._spec, self._config, messages, len(self.result.rounds))
        requests = AdhocRequests(store, [job], self._spec, self._config, say, self._limits)
        yield requests
        self._count(store, 1)
        response = requests.responses.get(job.id)
        if response is None or (response.error and not response.truncated):
            if response:
                say(f"The writer failed: {response.error}.")
            raise _Stopped
        return response

    def _fault_of(self, candidate: Prompt, reply: Response) -> str | None:
        if reply.truncated:
            return "the writer's reply was cut off"
        if candidate.body in self._tried:
            return "it has been tried already"
        return self._screening.fault_of(candidate.templates[self._space.key].system)

    def _first_samples(self, shown: Sequence[Result]) -> list[Sample]:
        """Return the samples of the first trial: those that the writer saw fail, and half as many others."""
        keys = {result.sample.key for result in shown}
        development = self._space.development
        others = [sample for sample in development if sample.key not in keys]
        return [sample for sample in development if sample.key in keys] + others[: len(keys) // 2]

    def _round(self, store: Store, say: Say, best_rows: list[BriefResult]) -> Generator[Work, None, list[BriefResult]]:
        """Try one candidate, and return the results of the best prompt so far."""
        result, turn = self.result, len(self.result.rounds)
        shown = failures_to_show(load_results(store, [row.id for row in best_rows if is_failure(row)]), turn)
        reply = yield from self._ask_writer(store, say, shown)
        candidate = proposed_prompt(result.best_prompt, self._space.key, reply.raw)
        if fault := self._fault_of(candidate, reply):
            result.rounds.append(SearchRound(None, f"discarded: {fault}"))
            self._without_gain.append(f"An attempt was discarded because {fault}.")
            return best_rows
        self._tried.add(candidate.body)
        save_prompt(store, replace(result.start_prompt, name=self._name, note=f"the start of a search: {result.start}"))
        candidate = replace(candidate, name=self._name, note=f"written by {self._spec.writer}, from {result.best}")
        version = pinned(save_prompt(store, candidate)[1])

        best: Passes = passes_of(best_rows)
        first = self._first_samples(shown)
        rows = yield from self._evaluate(store, say, version, first)
        if net_gain(best, passes_of(rows)) <= 0:
            result.rounds.append(SearchRound(version, f"dropped after {len(first)} questions with no gain"))
        else:
            rest = [sample for sample in self._space.development if sample not in first]
            rows += (yield from self._evaluate(store, say, version, rest)) if rest else []
            is_kept = is_better(best, passes_of(rows))
            result.rounds.append(
                SearchRound(version, "kept" if is_kept else "not better", rates_by_task(passes_of(rows)))
            )
            if is_kept:
                result.best, result.best_prompt = version, candidate
                self._without_gain = []
                return rows
        self._without_gain.append(one_line(candidate.templates[self._space.key].system, 300))
        return best_rows

    def _final_test(self, store: Store, say: Say) -> Generator[Work, None, None]:
        result, space = self.result, self._space
        name = f"held-back test of run {result.run_id}"
        spec = replace(self._spec, prompts=(result.start, result.best), limit=None, part=HELD_BACK, name=name)
        plan = prepare(store, spec, self._config, space.plan.dataset, space.tested)
        execution = start(
            store, plan, self._config, say, "ab", _unfinished_run(store, "ab", plan.spec), limits=self._limits
        )
        yield execution
        self._count(store, 2 * space.requests(space.tested))
        result.test = compare(store, Sides((execution.run_id,)), look_at_others=True)
        if result.test.incomplete:
            raise _Stopped

    def _search(self, store: Store, say: Say) -> Generator[Work, None, None]:
        result = self.result
        rows = yield from self._evaluate(store, say, result.start, self._space.development)
        result.start_rates = rates_by_task(passes_of(rows))
        result.unanswered = sum(row.opinions is None for row in rows), len(rows)
        while self._has_another_round() and any(map(is_failure, rows)):
            rows = yield from self._round(store, say, rows)
            say(f"Round {len(result.rounds)}: {' '.join(filter(None, result.rounds[-1][:2]))}.")
        if result.best != result.start:
            self._progress = self._progress._replace(is_testing=True)
            yield from self._final_test(store, say)

    def steps(self, store: Store, say: Say) -> Generator[Work, None, None]:
        """Yield each piece of work. The caller must run it before taking the next. `result` then has the outcome."""
        result = self.result
        result.run_id = (
            result.run_id
            or _unfinished_run(store, "optimize", self._spec)
            or runs.create_run(store, "optimize", self._spec)
        )
        runs.set_spec(store, result.run_id, self._spec)
        self._progress = runs.search_progress(store, result.run_id)
        self._allowance.used = self._progress.sent
        try:
            yield from self._search(store, say)
            result.is_finished = True
        except _Stopped:
            pass
        finally:
            self._count(store)
            outcome = f"{result.best} was confirmed." if result.is_confirmed else "There was no clear improvement."
            runs.set_status(
                store, result.run_id, "done" if result.is_finished else "stopped", outcome * result.is_finished
            )
