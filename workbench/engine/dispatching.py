"""Getting each job a response, from the store or from its model, and committing it before it counts."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.config import Config
from workbench.engine import rescue
from workbench.engine.budget import Budget
from workbench.engine.lane import Halted, Lane
from workbench.engine.progress import Progress
from workbench.errors import StoreError
from workbench.records import Response
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import digest, plural

_GRACE = 2.0  # seconds that requests on their way get to finish after a cancel


@dataclass(slots=True)
class Answered:
    job: Job
    response: Response
    response_id: int = 0
    origin: dict[str, Any] | None = None
    """Where a new response came from. None for one that is reused."""


@dataclass(frozen=True, slots=True)
class Terms:
    run_id: int | None = None
    concurrency: int | None = None
    fresh: bool = False
    budget: Budget | None = None


class Dispatcher:
    """`record` is called with each batch once its responses are committed, and stores what follows from them."""

    def __init__(
        self,
        store: Store,
        config: Config,
        terms: Terms,
        record: Callable[[Sequence[Answered]], None],
        say: Callable[[str], None],
    ) -> None:
        self._store, self._config, self._terms, self._record, self._say = store, config, terms, record, say
        self.progress = Progress()
        self.cancelled = self.capped = False
        self.give_way: Callable[[], None] = lambda: None
        """Called between pieces of work, for a front end that shares the interpreter and wants it for a moment."""
        self._lanes: list[Lane] = []
        self._workers: list[asyncio.Task[None]] = []
        self._unpaused = asyncio.Event()
        self._unpaused.set()
        self._paused_at = 0.0
        self._on_their_way: dict[str, asyncio.Event] = {}
        self._batch: list[Answered] = []
        self._committed = asyncio.Event()
        self._unsaved: list[rescue.Unsaved] = []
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
        for lane in self._lanes:
            lane.halt()

    async def run(self, jobs: Mapping[str, Iterator[Job]]) -> None:
        rescue.take_back(self._store)
        self._lanes = [Lane(model, self._config, self.progress, self._unpaused, self._say) for model in jobs]
        self._workers = [
            asyncio.create_task(self._work(lane, jobs[lane.model]))
            for lane in self._lanes
            for _ in range(0 if self.cancelled else self._terms.concurrency or lane.provider.concurrency)
        ]
        try:
            await asyncio.gather(*self._workers, return_exceptions=True)
        finally:
            self._commit()
            self.progress.streams.clear()
            kept = not self._unsaved or rescue.put_aside(self._store, self._unsaved)
            for lane in self._lanes:
                await lane.provider.close()
        if self._unsaved:
            fate = "kept aside, and resume will store them" if kept else "lost"
            raise StoreError(f"{self._trouble} Not stored: {plural(len(self._unsaved), 'paid response')}, {fate}.")
        if self._trouble:
            raise self._trouble

    def _fail(self, error: Exception) -> None:
        self._trouble = self._trouble or error
        self._halt_all()

    async def _work(self, lane: Lane, jobs: Iterator[Job]) -> None:
        try:
            while not lane.halted and (job := next(jobs, None)):
                self.give_way()
                await self._answer(lane, job)
        except Halted:
            pass
        except Exception as error:
            self._fail(error)

    async def _answer(self, lane: Lane, job: Job) -> None:
        request, terms, provider = job.request, self._terms, lane.provider
        identity = responses.identity_of(
            provider.endpoint, lane.model, request.parameters, job.messages_hash, request.repeat
        )
        if not provider.reusable:
            identity = digest(identity, f"{terms.run_id or id(self)}:{job.id}")
        while twin := self._on_their_way.get(identity):
            await twin.wait()
        if stored := responses.find_response(self._store, identity, terms.run_id if terms.fresh else None):
            await self._submit(Answered(job, stored[1], stored[0]))
            return
        self._on_their_way[identity] = asyncio.Event()
        try:
            response = await self._buy(lane, job)
            origin: dict[str, Any] = {"identity": identity, "run_id": terms.run_id, "request_id": job.request_id}
            origin |= {
                "endpoint": provider.endpoint,
                "model": lane.model,
                "output_cost": lane.tariff.output_cost(response.usage),
            }
            await self._submit(Answered(job, response, origin=origin))
        finally:
            self._on_their_way.pop(identity).set()

    async def _buy(self, lane: Lane, job: Job) -> Response:
        budget = self._terms.budget
        if budget is None:
            return await lane.ask(job)
        reserved = await budget.reserve(lane, job.request)
        if reserved is None:
            self.capped = True
            lane.halt()
            raise Halted
        response = None
        try:
            response = await lane.ask(job)
            return response
        finally:
            budget.settle(lane, reserved, response)

    async def _submit(self, answered: Answered) -> None:
        """Responses that arrive together share a commit. Nothing more is asked in their place until then."""
        if not self._batch:
            asyncio.get_running_loop().call_soon(self._commit)
        self._batch.append(answered)
        await self._committed.wait()

    def _commit(self) -> None:
        batch, committed = self._batch, self._committed
        self._batch, self._committed = [], asyncio.Event()
        bought = [(one, one.origin) for one in batch if one.origin is not None]
        for one, _ in bought:
            if one.response.error is None:
                self.progress.spent += one.response.cost or 0
                self.progress.unpriced += one.response.cost is None
        try:
            # On their own first, so that nothing that goes wrong in scoring can lose them.
            if bought:
                with self._store.transaction():
                    for one, origin in bought:
                        one.response_id = responses.add_response(self._store, one.response, **origin)
            bought = []
            if batch:
                self._record(batch)
        except Exception as error:
            self._unsaved += [(one.response, origin) for one, origin in bought if one.response.error is None]
            self._fail(error)
        else:
            for one in batch:
                self.progress.answered += one.response.error is None
                self.progress.failed += one.response.error is not None
                self.progress.reused += one.origin is None
        for one in batch:
            self.progress.streams.pop(one.job.id, None)
        committed.set()
