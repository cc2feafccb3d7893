"""The `judge` scoring: asking a model about each response. Its replies are stored and reused like any other."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from workbench.analysis.metrics import judges_in
from workbench.analysis.tallies import load_tallies
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.engine.planning.output_limits import request_parameters
from workbench.engine.planning.plan import arms_of, check_models
from workbench.errors import WorkbenchError
from workbench.records import Request, RunSpec
from workbench.store import plans
from workbench.store.database import Store
from workbench.store.judgements import add_judgement, remove_judge
from workbench.store.results import each_result
from workbench.store.selection import Selection, select_ids
from workbench.suites import TASKS
from workbench.suites.judging import judge_messages, read_judgement
from workbench.text import plural

_MAX_TOKENS = 1024  # room to reason before the one word


class Judging:
    def __init__(
        self,
        store: Store,
        selection: Selection,
        spec: RunSpec,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None = None,
        support: bool = False,
    ) -> None:
        """`spec` names the judge, with its parameters and concurrency. `support` replaces the task's own questions."""
        self._support = support
        check_models(spec, config)
        self._store, self._selection, (self._judge,) = store, selection, arms_of(spec, config)
        self._topics: list[tuple[str, list[int]]] = []
        """For each job, what is asked, and the results that it is asked for."""
        self.judged = self._bare = self._deleted = 0
        self.dispatcher = Dispatcher(
            store, config, DispatchOptions(concurrency=spec.concurrency, budget=budget), self._record, say
        )

    def summary(self) -> str:
        stored, missing = f"{plural(self.judged, 'judgement')} stored", len(self._topics) - self.judged
        if self._bare:
            stored += f"; {plural(self._bare, 'response')} had no documents to be supported by"
        if not missing:
            return f"{stored}."
        if self._deleted:
            return f"{stored}; {missing:,} not judged, because the run was deleted or imported again meanwhile."
        cause = (
            "--max-cost was reached"
            if self.dispatcher.capped
            else "the request failed or the reply was no plain yes or no"
        )
        return f"{stored}; {missing:,} not judged, because {cause}."

    def follow_up(self) -> None:
        return None

    async def run(self) -> None:
        judge, jobs = self._judge, dict[str, plans.Job]()
        for result in each_result(self._store, self._selection):
            aspects = ("supported",) if self._support else TASKS[result.cell.condition.task].judged
            for aspect in aspects if result.opinions else ():
                if aspect == "supported" and not (result.documents or (result.response and result.response.retrieved)):
                    self._bare += 1
                    continue
                messages = judge_messages(aspect, result)
                if (sent := plans.hash_messages(messages)) not in jobs:
                    request = Request(
                        judge.model_id, messages, request_parameters(judge, _MAX_TOKENS), messages[-1]["content"]
                    )
                    ours = "max_tokens" not in judge.parameters
                    jobs[sent] = plans.Job(
                        len(self._topics), replace(request, limit_is_ours=ours), 0, sent, result.sample
                    )
                    self._topics.append((aspect, []))
                self._topics[jobs[sent].id][1].append(result.id)
        stored = (
            replace(job, request_id=plans.add_request(self._store, job.request.messages, ()))
            for job in jobs.values()
            if self._is_wanted(job)
        )
        await self.dispatcher.run([{judge.model_id: stored}], {judge.model_id: len(jobs)})

    def _is_wanted(self, job: plans.Job) -> bool:
        """Nothing more is paid for a run that has been deleted."""
        wanted = plans.has_result(self._store, self._topics[job.id][1][0])
        self._deleted += not wanted
        return wanted

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        with store.transaction():
            for one in batch:
                aspect, result_ids = self._topics[one.job.id]
                if one.response.error is not None:
                    continue
                verdict = read_judgement(one.response.raw, aspect)
                shown = one.job.sample.expectation
                counts = [add_judgement(store, own, self._judge.model, aspect, shown, verdict) for own in result_ids]
                self.judged += any(counts)
                self._deleted += not plans.has_result(store, result_ids[0])


def judges_of(store: Store, run_id: int) -> list[str]:
    return judges_in(load_tallies(store, Selection(runs=(run_id,))).values())


def drop_judge(store: Store, run_id: int, judge: str) -> None:
    """Its replies stay stored, so judging again costs nothing."""
    if judge not in (judges := judges_of(store, run_id)):
        raise WorkbenchError(f"Run {run_id} was not judged by {judge}. Its judges: {', '.join(judges) or 'none'}.")
    with store.transaction():
        for result_id in select_ids(store, Selection(runs=(run_id,))):
            remove_judge(store, result_id, judge)
