"""Asking a model about stored responses. A judge and a rubric differ only in their prompts and in what they store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.engine.planning.estimate import Estimate, estimate_judge, input_tokens
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of, check_models
from workbench.records import Messages, Result, RunSpec
from workbench.store import plans
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.suites.judging import JUDGE_MAX_TOKENS
from workbench.text import digest


@dataclass(slots=True)
class GradingQuestion:
    """The subject of one grading request. Results that give the same prompt share a request."""

    aspect: str
    response: str
    result_ids: list[int] = field(default_factory=list)


class ModelGrading:
    """The base class for grading by a model. Its requests are stored, paced, priced and reused like any other."""

    def __init__(
        self,
        store: Store,
        selection: Selection,
        spec: RunSpec,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None,
    ) -> None:
        """Set up the grading. `spec` names the model, with its parameters, concurrency and cost limit."""
        check_models(spec, config)
        (self._arm,) = arms_of(spec, config)
        self._store = store
        self._selection = selection
        self._spec = spec
        self._config = config
        self._questions: list[GradingQuestion] = []
        """The questions to ask. The index of a question is the id of its job."""
        self._some_were_deleted = False
        if spec.max_cost is not None:
            budget = Budget(spec.max_cost)
        options = DispatchOptions(concurrency=spec.concurrency, budget=budget)
        self.dispatcher = Dispatcher(store, config, options, self._record, say)

    def _prompts_for(self, result: Result) -> Iterable[tuple[str, Messages]]:
        """Yield each aspect of the result that is asked about, with its prompt."""
        raise NotImplementedError

    def _store_reply(self, store: Store, question: GradingQuestion, answered: Answered) -> None:
        raise NotImplementedError

    def _before_sending(self) -> None:
        """Prepare the database, once the questions are known."""

    def _plan_jobs(self) -> list[plans.Job]:
        """Return the jobs in a random order of questions, so that an early stop covers a fair sample of each cell."""
        self._questions = []
        jobs: dict[str, plans.Job] = {}
        turns: dict[int, str] = {}
        for result in each_result(self._store, self._selection):
            for aspect, messages in self._prompts_for(result) if result.opinions else ():
                messages_hash = plans.hash_messages(messages)
                if messages_hash not in jobs:
                    request = plain_request(self._arm, messages, JUDGE_MAX_TOKENS)
                    jobs[messages_hash] = plans.Job(len(jobs), request, 0, messages_hash, result.sample)
                    self._questions.append(GradingQuestion(aspect, result.attempt.response.raw))
                job = jobs[messages_hash]
                self._questions[job.id].result_ids.append(result.id)
                turns.setdefault(job.id, digest(result.sample.key))
        return sorted(jobs.values(), key=lambda job: turns[job.id])

    def estimate(self) -> Estimate:
        """Return what `run` would send and cost."""
        prompts = [(job.messages_hash, input_tokens(job.request.messages)) for job in self._plan_jobs()]
        return estimate_judge(self._store, self._config, self._spec, prompts)

    async def run(self) -> None:
        jobs = self._plan_jobs()
        self._before_sending()
        model = self._arm.model_id
        await self.dispatcher.run([{model: self._store_requests(jobs)}], {model: len(jobs)})

    def _still_exists(self, store: Store, question: GradingQuestion) -> bool:
        exists = plans.has_result(store, question.result_ids[0])
        self._some_were_deleted |= not exists
        return exists

    def _store_requests(self, jobs: Iterable[plans.Job]) -> Iterator[plans.Job]:
        """Store each request just before it is sent. Nothing more is paid for a run that has been deleted."""
        for job in jobs:
            if self._still_exists(self._store, self._questions[job.id]):
                yield replace(job, request_id=plans.add_request(self._store, job.request.messages, ()))

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        with store.transaction():
            for answered in batch:
                question = self._questions[answered.job.id]
                if self._still_exists(store, question):
                    self._store_reply(store, question, answered)
