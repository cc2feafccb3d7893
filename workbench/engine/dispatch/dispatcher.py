"""Getting each job a response, from the store or from its model, and committing it before it counts."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from workbench.config import Config
from workbench.engine.dispatch import write_fallback
from workbench.engine.dispatch.budget import Budget, RequestAllowance
from workbench.engine.dispatch.committer import Answered, Committer, Record
from workbench.engine.dispatch.limit_search import LimitSearch, limit_variants
from workbench.engine.dispatch.model_client import Halted, ModelClient
from workbench.engine.dispatch.progress import Progress
from workbench.errors import StoreError
from workbench.providers.base import Fault
from workbench.records import Response
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import digest, plural

_CANCEL_GRACE = 2.0  # seconds that requests in flight get to finish after a cancel

Round = Mapping[str, Iterator[Job]]
"""Each model's jobs. All of a round's jobs finish before the next round starts."""


@dataclass(frozen=True, slots=True)
class DispatchOptions:
    run_id: int | None = None
    concurrency: int | None = None
    """The number of concurrent requests for each model. None means each provider's default."""
    fresh: bool = False
    """Whether to reuse only this run's own responses."""
    budget: Budget | None = None
    waits_for_scores: bool = False
    """Whether a worker waits for each score before its next job, because the scores decide what is asked."""
    allowance: RequestAllowance | None = None


class Dispatcher:
    """A pool of workers for each model. `record` receives the responses once they are committed."""

    def __init__(
        self,
        store: Store,
        config: Config,
        options: DispatchOptions,
        record: Record,
        say: Callable[[str], None],
    ) -> None:
        self.progress = Progress()
        self.cancelled = False
        self.capped = False
        """Whether the budget stopped a model."""
        self._store = store
        self._config = config
        self._options = options
        self._say = say
        self._committer = Committer(store.path, record, self._fail)
        self._clients: list[ModelClient] = []
        self._workers: list[asyncio.Task[None]] = []
        self._unpaused = asyncio.Event()
        self._unpaused.set()
        self._paused_at = 0.0
        self._in_flight: dict[str, asyncio.Event] = {}
        """An event for each request in flight, by the request's identity. It is set when the request ends."""
        self._first_error: Exception | None = None

    def pause(self, paused: bool) -> None:
        if paused == self.progress.paused:
            return
        self.progress.paused = paused
        if paused:
            self._paused_at = time.monotonic()
            self._unpaused.clear()
        else:
            if self.progress.started is not None:
                self.progress.started += time.monotonic() - self._paused_at
            self._unpaused.set()

    def cancel(self) -> None:
        """Stop sending. Requests in flight get a moment to finish, and a second call ends them at once."""
        grace = 0 if self.cancelled else _CANCEL_GRACE
        asyncio.get_running_loop().call_later(grace, self._cancel_workers)
        self.cancelled = True
        self._halt_all()

    def _cancel_workers(self) -> None:
        for worker in self._workers:
            worker.cancel()

    def _halt_all(self) -> None:
        for client in self._clients:
            client.halt()

    def _fail(self, error: Exception) -> None:
        """Stop every model. `run` raises the first such error when it ends."""
        if self._first_error is None:
            self._first_error = error
        self._halt_all()

    async def run(self, rounds: Iterable[Round], counts: Mapping[str, int], pause: float = 0) -> None:
        """Answer every job. `counts` is each model's number of jobs, and `pause` the seconds between rounds."""
        write_fallback.import_fallback_files(self._store)
        self.progress.total = sum(counts.values())
        self._clients = [self._make_client(model, count) for model, count in counts.items()]
        await self._committer.open()
        unsaved = self._committer.unsaved
        try:
            await self._run_rounds(rounds, pause)
        finally:
            await self._committer.close()
            self.progress.streams.clear()
            in_fallback_file = bool(unsaved) and write_fallback.write_fallback_file(self._store, unsaved)
            for client in self._clients:
                await client.provider.close()
        if unsaved:
            fate = "Resuming will load them from a fallback file" if in_fallback_file else "They are lost"
            raise StoreError(
                f"{self._first_error} {plural(len(unsaved), 'paid response')} could not be stored. {fate}."
            )
        self._store.check_in_place()
        if self._first_error:
            raise self._first_error

    def _make_client(self, model: str, job_count: int) -> ModelClient:
        client = ModelClient(model, self._config, self.progress, self._unpaused, self._say, self._store_broken_attempt)
        client.requests_left = job_count
        client.may_send = self._options.allowance.take if self._options.allowance else client.may_send
        client.output_limit.floor = responses.kept_output_limit(self._store, client.provider.endpoint, model)
        if client.provider.custom_address:
            client.say_once(f"requests go to {client.provider.custom_address}.")
        return client

    async def _store_broken_attempt(self, client: ModelClient, job: Job, response: Response) -> None:
        """Store an attempt that gave no answer but was billed, so that it counts towards the money spent."""
        if budget := self._options.budget:
            budget.charge_broken_attempt(client, response.cost or 0.0)
        self._count_cost(response)
        await self._commit(Answered(job, response, origin=self._origin(client, job, response), is_final=False))

    async def _run_rounds(self, rounds: Iterable[Round], pause: float) -> None:
        last_round_asked = False  # a round that only reused responses needs no pause after it
        for jobs in rounds:
            if last_round_asked:
                await self._pause_between_rounds(pause)
            asked_before = self.progress.asked
            await self._run_round(jobs)
            last_round_asked = self.progress.asked > asked_before

    async def _pause_between_rounds(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not all(client.halted for client in self._clients):
            remaining = until - time.monotonic()
            if remaining <= 0:
                return
            self.progress.waits["next repeat"] = ("pausing", until)
            await asyncio.sleep(min(remaining, 0.1))

    async def _run_round(self, jobs: Round) -> None:
        self._workers = []
        if not self.cancelled:
            for client in (client for client in self._clients if client.model in jobs):
                concurrency = self._options.concurrency or client.provider.concurrency
                for _ in range(concurrency):
                    self._workers.append(asyncio.create_task(self._work(client, jobs[client.model])))
        await asyncio.gather(*self._workers, return_exceptions=True)
        await self._committer.flush()

    async def _work(self, client: ModelClient, jobs: Iterator[Job]) -> None:
        """Run one worker. All of a model's workers take their jobs from the same iterator."""
        try:
            while not client.halted:
                job = next(jobs, None)
                if job is None:
                    return
                await self._answer(client, job)
                client.requests_left -= 1
        except Halted:
            pass
        except Exception as error:
            self._fail(error)

    def _identity(self, client: ModelClient, job: Job) -> str:
        """Return the key under which the job's response is stored.

        If it may not be reused, the key is unique to the job.
        """
        request = job.request
        identity = responses.identity_of(
            client.provider.endpoint, client.model, request.parameters, job.messages_hash, request.repeat
        )
        if client.provider.reusable:
            return identity
        scope = self._options.run_id or id(self)
        return digest(identity, f"{scope}:{job.id}")

    async def _answer(self, client: ModelClient, job: Job) -> None:
        identity = self._identity(client, job)
        # Wait for any identical request, so that its response is reused and not paid for twice.
        while identity in self._in_flight:
            await self._in_flight[identity].wait()
        self._in_flight[identity] = asyncio.Event()
        try:
            if stored := self._find_stored(client, job, identity):
                await self._commit(stored)
            else:
                await self._ask(client, job)
        finally:
            self._in_flight.pop(identity).set()

    def _find_stored(self, client: ModelClient, planned: Job, planned_identity: str) -> Answered | None:
        """Look for a stored response under the planned output limit, and then under each raised one."""
        only_run = self._options.run_id if self._options.fresh and planned.cell else None
        for job in limit_variants(planned, client.output_limit):
            identity = planned_identity if job is planned else self._identity(client, job)
            if stored := responses.find_response(self._store, identity, only_run):
                response_id, response = stored
                return Answered(job, response, response_id)
        return None

    async def _ask(self, client: ModelClient, planned: Job) -> None:
        """Ask the model, and retry with a different output limit for as long as that may help."""
        search = LimitSearch(planned, client.output_limit)
        while job := search.next_job:
            response, fault = await self._ask_within_budget(client, job)
            response, fault = search.record(job, response, fault)
            is_final = search.next_job is None
            if is_final:
                client.record_outcome(fault)
            elif search.next_job is not planned:
                client.say_once(
                    "its reasoning used up the output limit, so it is asked again with a higher limit from now on."
                )
            origin = self._origin(client, job, response)
            answered = Answered(job, response, origin=origin, is_final=is_final, limit_was_raised=job is not planned)
            self._count_cost(response)
            await self._commit(answered)

    async def _ask_within_budget(self, client: ModelClient, job: Job) -> tuple[Response, Fault | None]:
        budget = self._options.budget
        if budget is None or client.provider.free:
            self._store.check_in_place()
            return await client.ask(job)

        reserved = await budget.reserve(client, job.request)
        if reserved is None:
            self.capped = True
            client.halt()
            raise Halted
        response = None
        try:
            self._store.check_in_place()
            response, fault = await client.ask(job)
            return response, fault
        finally:
            budget.settle(client, job.request, reserved, response)

    def _origin(self, client: ModelClient, job: Job, response: Response) -> dict[str, Any]:
        return {
            "identity": self._identity(client, job),
            "run_id": self._options.run_id if job.cell else None,  # a writer, like a judge, is in no run's cost
            "request_id": job.request_id,
            "endpoint": client.provider.endpoint,
            "model": client.model,
            "output_cost": client.pricing.output_cost(response.usage, response.tier),
        }

    def _count_cost(self, response: Response) -> None:
        was_billed = response.error is None or response.usage.input is not None
        if response.cost is not None:
            self.progress.spent += response.cost
        elif was_billed:
            self.progress.unpriced += 1

    async def _commit(self, answered: Answered) -> None:
        """Commit a response. The worker sends no other request until this is done."""
        await self._committer.commit(answered, partial(self._count_finished, answered))
        if self._options.waits_for_scores:
            await self._committer.flush()

    def _count_finished(self, answered: Answered, was_stored: bool) -> None:
        if not answered.is_final:
            return
        progress = self.progress
        if was_stored:
            if answered.response.error is None:
                progress.answered += 1
            else:
                progress.failed += 1
            if answered.origin is None:
                progress.reused += 1
        progress.streams.pop(answered.job.id, None)
