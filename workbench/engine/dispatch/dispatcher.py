"""Getting each job a response, from the store or from its model, and committing it before it counts."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from workbench.config import Config
from workbench.engine.dispatch import write_fallback
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered, Committer, Record
from workbench.engine.dispatch.model_client import Halted, ModelClient
from workbench.engine.dispatch.progress import Progress
from workbench.errors import StoreError
from workbench.providers.base import Fault, Remedy, TooLarge
from workbench.records import Response
from workbench.scoring.matching.reasoning import NO_ANSWER, never_answered
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import digest, plural

_GRACE = 2.0  # seconds that requests on their way get to finish after a cancel


@dataclass(frozen=True, slots=True)
class DispatchOptions:
    run_id: int | None = None
    concurrency: int | None = None
    fresh: bool = False
    budget: Budget | None = None


class Dispatcher:
    def __init__(
        self,
        store: Store,
        config: Config,
        options: DispatchOptions,
        record: Record,
        say: Callable[[str], None],
    ) -> None:
        self._store, self._config, self._options, self._say = store, config, options, say
        self._committer = Committer(store.path, record, self._fail)
        self.progress = Progress()
        self.cancelled = self.capped = False
        self.aside_until = 0.0
        """No new work starts before this time, for a front end that wants the interpreter for a moment."""
        self._clients: list[ModelClient] = []
        self._workers: list[asyncio.Task[None]] = []
        self._unpaused = asyncio.Event()
        self._unpaused.set()
        self._paused_at = 0.0
        self._on_their_way: dict[str, asyncio.Event] = {}
        self._trouble: Exception | None = None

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
        """Requests on their way get a moment to finish. A second call ends them at once."""
        asyncio.get_running_loop().call_later(0 if self.cancelled else _GRACE, self._abandon)
        self.cancelled = True
        self._halt_all()

    def _abandon(self) -> None:
        for worker in self._workers:
            worker.cancel()

    def _halt_all(self) -> None:
        for client in self._clients:
            client.halt()

    def _client(self, model: str, count: int) -> ModelClient:
        client = ModelClient(model, self._config, self.progress, self._unpaused, self._say)
        client.left, client.limit.floor = (
            count,
            responses.kept_output_limit(self._store, client.provider.endpoint, model),
        )
        if budget := self._options.budget:
            client.on_waste = partial(budget.waste, client)
        if client.provider.elsewhere:
            client.tell(f"requests go to {client.provider.elsewhere}.")
        return client

    async def _round(self, jobs: Mapping[str, Iterator[Job]], pause: float) -> None:
        until = time.monotonic() + pause
        while (left := until - time.monotonic()) > 0 and not all(client.halted for client in self._clients):
            self.progress.waits["next repeat"] = "pausing", until
            await asyncio.sleep(min(left, 0.1))
        self._workers = [
            asyncio.create_task(self._work(client, jobs[client.model]))
            for client in self._clients
            for _ in range(0 if self.cancelled else self._options.concurrency or client.provider.concurrency)
        ]
        await asyncio.gather(*self._workers, return_exceptions=True)
        await self._committer.settle()

    async def run(
        self, rounds: Sequence[Mapping[str, Iterator[Job]]], counts: Mapping[str, int], pause: float = 0
    ) -> None:
        """Jobs and their counts are by model. After a round that asked anything, the next waits for `pause`."""
        write_fallback.import_fallback_files(self._store)
        self.progress.total = sum(counts.values())
        self._clients = [self._client(model, counts[model]) for model in counts]
        await self._committer.open()
        unsaved, asked, wait = self._committer.unsaved, 0, 0.0
        try:
            for jobs in rounds:
                await self._round(jobs, wait)
                before, asked = asked, self.progress.finished - self.progress.reused
                wait = pause if asked > before else 0
        finally:
            await self._committer.close()
            self.progress.streams.clear()
            kept = not unsaved or write_fallback.write_fallback_file(self._store, unsaved)
            for client in self._clients:
                await client.provider.close()
        if unsaved:
            fate = "kept aside, and resume will store them" if kept else "lost"
            raise StoreError(f"{self._trouble} Not stored: {plural(len(unsaved), 'paid response')}, {fate}.")
        self._store.check_in_place()
        if self._trouble:
            raise self._trouble

    def _fail(self, error: Exception) -> None:
        self._trouble = self._trouble or error
        self._halt_all()

    async def _work(self, client: ModelClient, jobs: Iterator[Job]) -> None:
        try:
            while not client.halted and (job := next(jobs, None)):
                if (aside := self.aside_until - time.monotonic()) > 0:
                    await asyncio.sleep(aside)
                await self._answer(client, job)
                client.left -= 1
        except Halted:
            pass
        except Exception as error:
            self._fail(error)

    def _identity(self, client: ModelClient, job: Job) -> str:
        request, provider = job.request, client.provider
        identity = responses.identity_of(
            provider.endpoint, client.model, request.parameters, job.messages_hash, request.repeat
        )
        return identity if provider.reusable else digest(identity, f"{self._options.run_id or id(self)}:{job.id}")

    async def _answer(self, client: ModelClient, job: Job) -> None:
        planned = self._identity(client, job)
        while twin := self._on_their_way.get(planned):
            await twin.wait()
        self._on_their_way[planned] = asyncio.Event()
        try:
            for version in _versions(client, job):
                identity = planned if version is job else self._identity(client, version)
                if stored := responses.find_response(
                    self._store, identity, self._options.run_id if self._options.fresh else None
                ):
                    await self._submit(Answered(version, stored[1], stored[0]))
                    return
            await self._ask(client, job)
        finally:
            self._on_their_way.pop(planned).set()

    async def _ask(self, client: ModelClient, planned: Job) -> None:
        """Again with another output limit, for as long as that may help."""
        tried: list[Job] = []
        job: Job | None = _versions(client, planned)[-1]
        too_high, advice = math.inf, "Give a higher --max-tokens"
        while job:
            tried.append(job)
            limit = job.request.parameters["max_tokens"]
            response, fault = await self._buy(client, job)
            ran_out = False
            if fault is None:
                client.limit.taken(limit)
            if fault is None and never_answered(response):
                ran_out = True
                fault = Fault(Remedy.FAIL_REQUEST, f"{NO_ANSWER} of {limit:,} tokens. {advice}")
                response = replace(response, error=str(fault))
                if planned.request.limit_is_ours:
                    client.limit.exhausted(limit)
            elif isinstance(fault, TooLarge) and job is not planned and response.usage.input is None:
                ran_out = True
                client.limit.refused(limit, fault.remedy is Remedy.STOP_MODEL)
                too_high, advice = limit, f"{limit:,} were refused: {fault}"
                fault = TooLarge(Remedy.FAIL_REQUEST, f"{NO_ANSWER}, and {limit:,} tokens were refused: {fault}")
                response = replace(response, error=str(fault))
            again = [one for one in _versions(client, planned) if one.request.parameters["max_tokens"] < too_high][-1]
            last = again in tried or not ran_out
            if last:
                client.conclude(fault)
            elif again is not planned:
                client.tell(
                    "its reasoning used up the output limit, so it is asked again with a higher one, which is kept."
                )
            origin = {
                "identity": self._identity(client, job),
                "run_id": self._options.run_id,
                "request_id": job.request_id,
                "endpoint": client.provider.endpoint,
                "model": client.model,
                "output_cost": client.pricing.output_cost(response.usage, response.tier),
            }
            await self._submit(Answered(job, response, origin=origin, last=last, raised=job is not planned))
            job = None if last else again

    async def _buy(self, client: ModelClient, job: Job) -> tuple[Response, Fault | None]:
        budget = None if client.provider.free else self._options.budget
        reserved, response = await budget.reserve(client, job.request) if budget else 0.0, None
        if reserved is None:
            self.capped = True
            client.halt()
            raise Halted
        try:
            self._store.check_in_place()
            response, fault = await client.ask(job)
            return response, fault
        finally:
            if budget:
                budget.settle(client, job.request, reserved, response)

    async def _submit(self, answered: Answered) -> None:
        """Nothing more is asked in a response's place until it is committed."""
        progress, response = self.progress, answered.response
        if answered.origin is not None:
            progress.spent += response.cost or 0
            progress.unpriced += response.cost is None and (response.error is None or response.usage.input is not None)
        await self._committer.commit(answered, partial(self._count, answered))

    def _count(self, answered: Answered, stored: bool) -> None:
        progress, failed = self.progress, answered.response.error is not None
        if stored and answered.last:
            progress.answered += not failed
            progress.failed += failed
            progress.reused += answered.origin is None
        if answered.last:
            progress.streams.pop(answered.job.id, None)


def _versions(client: ModelClient, job: Job) -> list[Job]:
    """The job as planned, and then under each higher output limit up to the one that its model needs."""
    parameters = job.request.parameters
    higher = list(client.limit.ladder(parameters["max_tokens"]))[1:] if job.request.limit_is_ours else []
    return [
        job,
        *(replace(job, request=replace(job.request, parameters={**parameters, "max_tokens": n})) for n in higher),
    ]
