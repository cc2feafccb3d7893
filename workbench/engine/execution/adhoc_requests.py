"""Requests outside any run. They are stored, paced, priced and reused like a run's, and count in no metric."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.records import Response, RunSpec
from workbench.store import plans
from workbench.store.database import Store


class AdhocRequests:
    def __init__(
        self, store: Store, jobs: Sequence[plans.Job], spec: RunSpec, config: Config, say: Callable[[str], None]
    ) -> None:
        self._store, self._jobs = store, jobs
        self.responses: dict[int, Response] = {}
        """By the job's id."""
        budget = None if spec.max_cost is None else Budget(spec.max_cost)
        self.dispatcher = Dispatcher(
            store, config, DispatchOptions(concurrency=spec.concurrency, budget=budget), self._record, say
        )

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        self.responses |= {one.job.id: one.response for one in batch}

    def summary(self) -> str:
        return self.dispatcher.progress.summary()

    def follow_up(self) -> None:
        return None

    async def run(self) -> None:
        jobs: dict[str, list[plans.Job]] = defaultdict(list)
        with self._store.transaction():
            for job in self._jobs:
                request_id = plans.add_request(self._store, job.request.messages, job.documents)
                sent = plans.hash_messages(job.request.messages)
                jobs[job.request.model].append(replace(job, request_id=request_id, messages_hash=sent))
        await self.dispatcher.run(
            [{model: iter(own) for model, own in jobs.items()}], {model: len(own) for model, own in jobs.items()}
        )
