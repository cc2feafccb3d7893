"""The `judge` scoring: asking a model about each response. Its replies are stored and reused like any other."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from workbench.config import Config
from workbench.engine.committing import Answered
from workbench.engine.dispatching import Dispatcher, Terms
from workbench.engine.planning import check_models, check_ranges
from workbench.records import Outcome, Request, RunSpec
from workbench.store import labels, plans
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.suites import TASKS
from workbench.suites.judging import judge_messages, read_judgement
from workbench.text import plural

_PARAMETERS = {"max_tokens": 1024}  # room to reason before the one word


class Judging:
    def __init__(
        self, store: Store, selection: Selection, spec: RunSpec, config: Config, say: Callable[[str], None]
    ) -> None:
        """`spec` names the judge, and may set its temperature, output limit and concurrency."""
        check_ranges(spec)
        check_models(spec, config)
        self._store, self._selection, self._model = store, selection, spec.models[0]
        self._parameters = _PARAMETERS | {
            k: v for k in ("temperature", "max_tokens") if (v := getattr(spec, k)) is not None
        }
        self._topics: list[tuple[str, str]] = []
        self.judged, self._limit_is_ours = 0, spec.max_tokens is None
        self.dispatcher = Dispatcher(store, config, Terms(concurrency=spec.concurrency), self._record, say)

    def summary(self) -> str:
        missing = len(self._topics) - self.judged
        rest = f"; {missing:,} not judged, because the request failed or the reply was no plain yes or no" * bool(
            missing
        )
        return f"{plural(self.judged, 'judgement')} stored{rest}."

    async def run(self) -> None:
        jobs, asked = [], set()
        for result in each_result(self._store, self._selection):
            for aspect in TASKS[result.cell.condition.task].judged:
                if result.scores and result.response and (result.subject, aspect) not in asked:
                    asked.add((result.subject, aspect))
                    messages = judge_messages(aspect, result.sample, result.response.raw)
                    request = Request(self._model, messages, self._parameters, messages[-1]["content"])
                    jobs.append(plans.Job(len(self._topics), request, 0, plans.hash_messages(messages), result.sample))
                    self._topics.append((result.subject, aspect))
        stored = (
            replace(
                job,
                request_id=plans.add_request(self._store, job.request.messages, ()),
                limit_is_ours=self._limit_is_ours,
            )
            for job in jobs
        )
        await self.dispatcher.run({self._model: stored}, {self._model: len(jobs)})

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        with store.transaction():
            for one in batch:
                subject, aspect = self._topics[one.job.id]
                if one.response.error is None and (said := read_judgement(one.response.raw)) is not None:
                    labels.put_judgement(store, subject, Outcome(**{aspect: said}), self._model)
                    self.judged += 1
