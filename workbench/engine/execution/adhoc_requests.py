"""Ad hoc requests, outside any run. They are stored, paced, priced and reused as usual, but count in no metric."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from workbench.config import Config
from workbench.engine.dispatch.budget import Budget, SharedLimits
from workbench.engine.dispatch.committer import Answered
from workbench.engine.dispatch.dispatcher import Dispatcher, DispatchOptions
from workbench.records import Response, RunSpec
from workbench.store import plans
from workbench.store.database import Store


class AdhocRequests:
    def __init__(
        self,
        store: Store,
        jobs: Sequence[plans.Job],
        spec: RunSpec,
        config: Config,
        say: Callable[[str], None],
        limits: SharedLimits | None = None,
    ) -> None:
        self._store = store
        self._jobs = jobs
        self.responses: dict[int, Response] = {}
        """The responses, by job id."""
        limits = limits or SharedLimits(None if spec.max_cost is None else Budget(spec.max_cost))
        options = DispatchOptions(concurrency=spec.concurrency, budget=limits.cost, allowance=limits.requests)
        self.dispatcher = Dispatcher(store, config, options, self._record, say)

    def _record(self, store: Store, batch: Sequence[Answered]) -> None:
        self.responses.update({answered.job.id: answered.response for answered in batch})

    def summary(self) -> str:
        return self.dispatcher.progress.summary()

    async def run(self) -> None:
        jobs_by_model: dict[str, list[plans.Job]] = defaultdict(list)
        with self._store.transaction():
            for job in self._jobs:
                request_id = plans.add_request(self._store, job.request.messages, job.documents)
                messages_hash = plans.hash_messages(job.request.messages)
                stored_job = replace(job, request_id=request_id, messages_hash=messages_hash)
                jobs_by_model[job.request.model].append(stored_job)
        only_round = {model: iter(jobs) for model, jobs in jobs_by_model.items()}
        counts = {model: len(jobs) for model, jobs in jobs_by_model.items()}
        await self.dispatcher.run([only_round], counts)
