"""The `judge` scoring: asking a model about each response. Its replies are stored and reused like any other."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from workbench.analysis.judge_cards import judges_of_selection
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.engine.planning.estimate import Estimate, estimate_judge, input_tokens
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of, check_models
from workbench.errors import WorkbenchError
from workbench.records import Cell, Judgement, Messages, Result, RunSpec
from workbench.store import plans
from workbench.store.database import Store
from workbench.store.judgements import add_judgement, remove_judge
from workbench.store.results import each_result
from workbench.store.selection import Selection, select_ids
from workbench.suites.judge_questions import Questions, task_questions
from workbench.suites.judging import JUDGE_MAX_TOKENS, judge_messages, read_judgement, read_reason, unsupported_spans
from workbench.text import plural


@dataclass(slots=True)
class _JudgeQuestion:
    """What one job asks the judge about. Results that give the same prompt share a job."""

    aspect: str
    response: str
    """The response's text, where the judge may quote from it."""
    result_ids: list[int] = field(default_factory=list)


def _has_documents(result: Result) -> bool:
    return bool(result.documents or (result.response and result.response.retrieved))


class Judging:
    """Has a model judge the selected results."""

    def __init__(
        self,
        store: Store,
        selection: Selection,
        spec: RunSpec,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None = None,
        questions: Questions = task_questions,
    ) -> None:
        """`spec` names the judge, with its parameters, concurrency and cost limit."""
        check_models(spec, config)
        (self._judge,) = arms_of(spec, config)
        self._store = store
        self._selection = selection
        self._spec = spec
        self._config = config
        self._aspects_for = questions
        self._questions: list[_JudgeQuestion] = []
        """Indexed by job id."""
        self.judged = 0
        self._without_documents = 0
        self._some_were_deleted = False
        if spec.max_cost is not None:
            budget = Budget(spec.max_cost)
        options = DispatchOptions(concurrency=spec.concurrency, budget=budget)
        self.dispatcher = Dispatcher(store, config, options, self._record, say)

    def summary(self) -> str:
        summary = f"{plural(self.judged, 'judgement')} stored"
        if self._without_documents:
            summary += f"; {plural(self._without_documents, 'response')} had no documents to be supported by"
        missing = len(self._questions) - self.judged
        if missing:
            summary += f"; {missing:,} not judged, because {self._why_not_judged()}"
        return f"{summary}."

    def _why_not_judged(self) -> str:
        if self._some_were_deleted:
            return "the run was deleted or imported again meanwhile"
        if self.dispatcher.capped:
            return "--max-cost was reached"
        return "the request failed or the reply could not be read"

    async def run(self) -> None:
        jobs = self._plan_jobs()
        model = self._judge.model_id
        await self.dispatcher.run([{model: self._store_requests(jobs)}], {model: len(jobs)})

    def _plan_jobs(self) -> list[plans.Job]:
        """The cells take turns, so that a judging that stops early has covered them evenly."""
        self._questions = []
        self._without_documents = 0
        jobs_by_hash: dict[str, plans.Job] = {}
        places: Counter[Cell] = Counter()
        turns: dict[int, int] = {}
        for result in each_result(self._store, self._selection):
            if not result.opinions:
                continue
            places[result.cell] += 1
            for aspect in self._aspects_for(result.cell.condition):
                if aspect == "supported" and not _has_documents(result):
                    self._without_documents += 1
                    continue
                messages = judge_messages(aspect, result)
                messages_hash = plans.hash_messages(messages)
                if messages_hash not in jobs_by_hash:
                    jobs_by_hash[messages_hash] = self._add_job(aspect, result, messages, messages_hash)
                job = jobs_by_hash[messages_hash]
                self._questions[job.id].result_ids.append(result.id)
                turns.setdefault(job.id, places[result.cell])
        return sorted(jobs_by_hash.values(), key=lambda job: turns[job.id])

    def estimate(self) -> Estimate:
        """What `run` would send and cost."""
        prompts = [(job.messages_hash, input_tokens(job.request.messages)) for job in self._plan_jobs()]
        return estimate_judge(self._store, self._config, self._spec, prompts)

    def _add_job(self, aspect: str, result: Result, messages: Messages, messages_hash: str) -> plans.Job:
        request = plain_request(self._judge, messages, JUDGE_MAX_TOKENS)
        job_id = len(self._questions)
        self._questions.append(_JudgeQuestion(aspect, result.attempt.response.raw if aspect == "supported" else ""))
        return plans.Job(job_id, request, request_id=0, messages_hash=messages_hash, sample=result.sample)

    def _store_requests(self, jobs: Iterable[plans.Job]) -> Iterator[plans.Job]:
        """Store each request just before it is sent. Nothing more is paid for a run that has been deleted."""
        for job in jobs:
            first_result_id = self._questions[job.id].result_ids[0]
            if not plans.has_result(self._store, first_result_id):
                self._some_were_deleted = True
                continue
            request_id = plans.add_request(self._store, job.request.messages, ())
            yield replace(job, request_id=request_id)

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        with store.transaction():
            for answered in batch:
                if answered.response.error is None:
                    self._store_judgement(store, answered)

    def _store_judgement(self, store: Store, answered: Answered) -> None:
        question = self._questions[answered.job.id]
        reply = answered.response.raw
        verdict = read_judgement(reply, question.aspect)
        spans = unsupported_spans(reply, question.response) if verdict is False and question.response else ()
        judgement = Judgement(self._judge.model, question.aspect, verdict, read_reason(reply), spans)
        expectation = answered.job.sample.expectation
        stored = [add_judgement(store, result_id, expectation, judgement) for result_id in question.result_ids]
        if any(stored):
            self.judged += 1
        if not plans.has_result(store, question.result_ids[0]):
            self._some_were_deleted = True


def judges_of(store: Store, run_id: int) -> list[str]:
    return judges_of_selection(store, Selection(runs=(run_id,)))


def drop_judge(store: Store, run_id: int, judge: str) -> None:
    """Remove a judge's opinions from a run. Its replies stay stored, so judging again costs nothing."""
    judges = judges_of(store, run_id)
    if judge not in judges:
        raise WorkbenchError(f"Run {run_id} was not judged by {judge}. Its judges: {', '.join(judges) or 'none'}.")
    with store.transaction():
        for result_id in select_ids(store, Selection(runs=(run_id,))):
            remove_judge(store, result_id, judge)
