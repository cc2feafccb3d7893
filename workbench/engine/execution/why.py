"""`why`: running the experiments on many failures at once. Their requests belong to no run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count

from workbench import suites
from workbench.analysis.causes import covered_failures, is_covered, is_failure
from workbench.analysis.diagnosis import is_error
from workbench.analysis.investigation import ASKED_ANEW, Change, Investigation, Reply, Steps, cause_without_requests
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions, Round
from workbench.engine.planning.estimate import Estimate, estimate_requests
from workbench.engine.planning.plan import check_models
from workbench.engine.start import systems_behind
from workbench.errors import WorkbenchError
from workbench.records import Condition, Finding, Response, Result, RunSpec
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store import labels, plans, runs
from workbench.store.causes import put_finding
from workbench.store.codec import subject_of
from workbench.store.database import Store
from workbench.store.prompts import run_prompts
from workbench.store.results import brief_results, results_of
from workbench.store.selection import Selection
from workbench.suites.prompts import render
from workbench.text import plural

_USUAL_EXTRA_REQUESTS = 2  # beyond those that ask anew, and one for each document


def failures_of_run(store: Store, run_id: int, limit: int | None = None) -> list[int]:
    """Return the ids of the failures that `why` covers. With a limit, the models take turns."""
    turns: Counter[object] = Counter()
    ranked = []
    for row in covered_failures(brief_results(store, Selection(runs=(run_id,)))):
        turns[row.cell.arm] += 1
        ranked.append((turns[row.cell.arm], row.id))
    return sorted(result_id for _, result_id in sorted(ranked)[:limit])


class CauseFinding:
    """The job of finding the causes of some failures. Those that have one already are skipped, so it can be resumed."""

    def __init__(
        self, store: Store, result_ids: Sequence[int], spec: RunSpec, config: Config, say: Callable[[str], None]
    ) -> None:
        """Set up the job. `spec` gives the concurrency and the cost limit."""
        self._store = store
        self._spec = spec
        self._config = config
        self._prompts = cache(partial(run_prompts, store))
        is_import = cache(lambda run_id: runs.get_run(store, run_id).kind == "import")
        self._settled: dict[int, Finding] = {}
        self._open: dict[int, Result] = {}
        for result in results_of(store, result_ids):
            if result.finding or not (is_covered(result.cell.condition) and is_failure(result)):
                continue
            if finding := cause_without_requests(result, can_be_asked=not is_import(result.run_id)):
                self._settled[result.id] = finding
            else:
                self._open[result.id] = result
        self._jobs = {job.id: job for job in plans.jobs_of(store, list(self._open))}
        self._responses: dict[int, Response] = {}
        self._job_ids = count(1)
        budget = None if spec.max_cost is None else Budget(spec.max_cost)
        self.dispatcher = Dispatcher(
            store, config, DispatchOptions(None, spec.concurrency, budget=budget), self._record, say
        )

    @property
    def unexplained(self) -> int:
        """The number of failures whose experiments are not finished."""
        return len(self._open)

    def _usual_requests(self, result: Result) -> int:
        return ASKED_ANEW + (len(result.documents) + _USUAL_EXTRA_REQUESTS if result.documents else 0)

    def estimate(self) -> list[Estimate]:
        """Estimate the requests. The real number depends on the outcomes, and is usually smaller."""
        requests = [(self._jobs[one.id], self._usual_requests(one)) for one in self._open.values()]
        return estimate_requests(self._store, self._config, self._spec, requests)

    def summary(self) -> str:
        unfinished = f" The experiments on {plural(self.unexplained, 'failure')} are unfinished." * bool(self._open)
        return self.dispatcher.progress.summary() + unfinished

    def _check_models(self) -> None:
        """Raise unless the models are set up, and are still the systems that gave the failed responses."""
        asked = {(result.run_id, result.cell.arm.model_id) for result in self._open.values()}
        models = tuple({model for _, model in asked})
        check_models(replace(self._spec, models=models), self._config)
        now = systems_behind(models, self._config)
        for run_id, model in asked:
            if runs.systems_of(self._store, run_id).get(model, now[model]) != now[model]:
                raise WorkbenchError(
                    f"The address or settings of {model} have changed since run {run_id}, "
                    "so asking again would test another system. Undo that change, or start a new run."
                )

    def _job_for(self, result: Result, change: Change) -> plans.Job:
        job = self._jobs[result.id]
        documents = change.documents or ()
        messages = job.request.messages
        if change.documents != result.documents:
            condition = result.cell.condition
            if change.documents is None:
                condition = Condition.of(condition.task, condition.noise, passages=0)
            messages = render(self._prompts(result.run_id)[result.cell.arm.prompt], job.sample, condition, documents)
        texts = tuple(document.text for document in documents)
        request = replace(job.request, messages=messages, documents=texts, repeat=change.repeat)
        request_id = plans.add_request(self._store, messages, documents)
        return plans.Job(next(self._job_ids), request, request_id, plans.hash_messages(messages), job.sample, documents)

    def _reply(self, result: Result, job: plans.Job, response: Response) -> Reply:
        """Score a response as the run would. A label on the same text counts."""
        attempt = result.attempt._replace(response=response, documents=job.documents)
        opinions = suites.assess(attempt, self._config.phrases).opinions
        given = labels.get_labels(self._store, subject_of(result.sample.key, response.raw))
        opinions = labels.with_labels(self._store, opinions, given, result.sample)
        is_right = not is_error(suites.task_of(result.cell.condition), opinions)
        return Reply(split_reasoning(response.raw)[0], is_right, bool(opinions.final.rejected))

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        self._responses |= {one.job.id: one.response for one in batch if one.response.error is None}

    def _next_job(self, result: Result, steps: Steps, reply: Reply | None) -> plans.Job | None:
        """Return the failure's next request. If there is none, store its finding."""
        try:
            return self._job_for(result, steps.send(reply) if reply else next(steps))
        except StopIteration as finished:
            put_finding(self._store, result.id, finished.value)
            del self._open[result.id]
            return None

    def _rounds(self) -> Iterator[Round]:
        """Yield one request for each open failure at a time. A failure whose request fails is left for later."""
        steps = {result_id: Investigation(result).steps() for result_id, result in self._open.items()}
        replies: dict[int, Reply | None] = dict.fromkeys(steps)
        self.dispatcher.progress.total = 0
        while replies:
            with self._store.transaction():
                asked = {key: self._next_job(self._open[key], steps[key], reply) for key, reply in replies.items()}
            jobs = {key: job for key, job in asked.items() if job}
            by_model = defaultdict(list)
            for job in jobs.values():
                by_model[job.request.model].append(job)
            self.dispatcher.progress.total += len(jobs)
            yield {model: iter(own) for model, own in by_model.items()}
            answered = ((key, job) for key, job in jobs.items() if job.id in self._responses)
            replies = {key: self._reply(self._open[key], job, self._responses.pop(job.id)) for key, job in answered}

    async def run(self) -> None:
        self._check_models()
        with self._store.transaction():
            for result_id, finding in self._settled.items():
                put_finding(self._store, result_id, finding)
        counts = Counter(result.cell.arm.model_id for result in self._open.values())
        await self.dispatcher.run(self._rounds(), counts)
