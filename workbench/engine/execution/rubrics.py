"""Having a model apply one of the user's rubrics. Its requests are stored, paced, priced and reused like any other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.engine.grading.user_scorers import scorer_named
from workbench.engine.planning.estimate import Estimate, estimate_judge, input_tokens
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of, check_models
from workbench.records import Response, RunSpec, Score, ScorerInfo
from workbench.store import plans
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.scores import put_scores
from workbench.store.selection import Selection
from workbench.suites.judging import JUDGE_MAX_TOKENS, read_judgement, read_reason, rubric_messages
from workbench.text import digest, plural

_NOT_ASKED = Score(None, "its model has not been asked yet")


def _score_of(reply: Response) -> Score:
    if reply.error is not None:
        return Score(None, f"the request failed: {reply.error}")
    verdict = read_judgement(reply.raw, "meets")
    reason = read_reason(reply.raw)
    return Score(verdict, f"the reply could not be read: {reason}" if verdict is None else reason)


class RubricScoring:
    def __init__(
        self,
        store: Store,
        selection: Selection,
        name: str,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None = None,
    ) -> None:
        self._store = store
        self._selection = selection
        self._config = config
        self._settings = scorer_named(name, config)
        self._spec = RunSpec((self._settings.model,))
        check_models(self._spec, config)
        (self._arm,) = arms_of(self._spec, config)
        version = digest(self._settings.rubric, self._settings.model)[:8]
        self._scorer = ScorerInfo(name, version, lower_is_better=self._settings.lower_is_better, reads_expected=True)
        self._result_ids: list[list[int]] = []
        """Indexed by job id. Results that give the same prompt share a job."""
        self._scored = 0
        self.dispatcher = Dispatcher(store, config, DispatchOptions(budget=budget), self._record, say)

    def summary(self) -> str:
        unscored = sum(map(len, self._result_ids)) - self._scored
        rest = f"; {unscored:,} unscored" if unscored else ""
        return f"The scorer {self._scorer.name} scored {plural(self._scored, 'response')}{rest}."

    def _plan_jobs(self) -> list[plans.Job]:
        self._result_ids = []
        jobs: dict[str, plans.Job] = {}
        for result in each_result(self._store, self._selection):
            if result.opinions is None:
                continue
            messages = rubric_messages(self._settings.rubric, result)
            messages_hash = plans.hash_messages(messages)
            if messages_hash not in jobs:
                request = plain_request(self._arm, messages, JUDGE_MAX_TOKENS)
                jobs[messages_hash] = plans.Job(len(jobs), request, 0, messages_hash, result.sample)
                self._result_ids.append([])
            self._result_ids[jobs[messages_hash].id].append(result.id)
        return list(jobs.values())

    def estimate(self) -> Estimate:
        prompts = [(job.messages_hash, input_tokens(job.request.messages)) for job in self._plan_jobs()]
        return estimate_judge(self._store, self._config, self._spec, prompts)

    def _stored(self, jobs: Sequence[plans.Job]) -> Iterator[plans.Job]:
        return (replace(job, request_id=plans.add_request(self._store, job.request.messages, ())) for job in jobs)

    async def run(self) -> None:
        jobs = self._plan_jobs()
        # If it stops early, the rest then count as unscored, and no score of an earlier rubric is left among them.
        with self._store.transaction():
            for job in jobs:
                self._put(self._store, job, _NOT_ASKED)
        model = self._arm.model_id
        await self.dispatcher.run([{model: self._stored(jobs)}], {model: len(jobs)})

    def _put(self, store: Store, job: plans.Job, score: Score) -> None:
        for result_id in self._result_ids[job.id]:
            put_scores(store, result_id, {self._scorer: score})
            self._scored += score.value is not None

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        with store.transaction():
            for answered in batch:
                self._put(store, answered.job, _score_of(answered.response))
