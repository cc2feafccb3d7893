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
from workbench.engine.dispatch.model_client import Halted, Lane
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
class Terms:
    run_id: int | None = None
    concurrency: int | None = None
    fresh: bool = False
    budget: Budget | None = None


class Dispatcher:
    def __init__(
        self,
        store: Store,
        config: Config,
        terms: Terms,
        record: Record,
        say: Callable[[str], None],
    ) -> None:
        self._store, self._config, self._terms, self._say = store, config, terms, say
        self._committer = Committer(store.path, record, self._fail)
        self.progress = Progress()
        self.cancelled = self.capped = False
        self.aside_until = 0.0
        """No new work starts before this time, for a front end that wants the interpreter for a moment."""
        self._lanes: list[Lane] = []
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
        for lane in self._lanes:
            lane.halt()

    def _lane(self, model: str, count: int) -> Lane:
        lane = Lane(model, self._config, self.progress, self._unpaused, self._say)
        lane.left, lane.limit.floor = count, responses.kept_output_limit(self._store, lane.provider.endpoint, model)
        if budget := self._terms.budget:
            lane.on_waste = partial(budget.waste, lane)
        if lane.provider.elsewhere:
            lane.tell(f"requests go to {lane.provider.elsewhere}.")
        return lane

    async def _round(self, jobs: Mapping[str, Iterator[Job]], pause: float) -> None:
        until = time.monotonic() + pause
        while (left := until - time.monotonic()) > 0 and not all(lane.halted for lane in self._lanes):
            self.progress.waits["next repeat"] = "pausing", until
            await asyncio.sleep(min(left, 0.1))
        self._workers = [
            asyncio.create_task(self._work(lane, jobs[lane.model]))
            for lane in self._lanes
            for _ in range(0 if self.cancelled else self._terms.concurrency or lane.provider.concurrency)
        ]
        await asyncio.gather(*self._workers, return_exceptions=True)
        await self._committer.settle()

    async def run(
        self, rounds: Sequence[Mapping[str, Iterator[Job]]], counts: Mapping[str, int], pause: float = 0
    ) -> None:
        """Jobs and their counts are by model. After a round that asked anything, the next waits for `pause`."""
        write_fallback.take_back(self._store)
        self.progress.total = sum(counts.values())
        self._lanes = [self._lane(model, counts[model]) for model in counts]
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
            kept = not unsaved or write_fallback.put_aside(self._store, unsaved)
            for lane in self._lanes:
                await lane.provider.close()
        if unsaved:
            fate = "kept aside, and resume will store them" if kept else "lost"
            raise StoreError(f"{self._trouble} Not stored: {plural(len(unsaved), 'paid response')}, {fate}.")
        self._store.check_in_place()
        if self._trouble:
            raise self._trouble

    def _fail(self, error: Exception) -> None:
        self._trouble = self._trouble or error
        self._halt_all()

    async def _work(self, lane: Lane, jobs: Iterator[Job]) -> None:
        try:
            while not lane.halted and (job := next(jobs, None)):
                if (aside := self.aside_until - time.monotonic()) > 0:
                    await asyncio.sleep(aside)
                await self._answer(lane, job)
                lane.left -= 1
        except Halted:
            pass
        except Exception as error:
            self._fail(error)

    def _identity(self, lane: Lane, job: Job) -> str:
        request, provider = job.request, lane.provider
        identity = responses.identity_of(
            provider.endpoint, lane.model, request.parameters, job.messages_hash, request.repeat
        )
        return identity if provider.reusable else digest(identity, f"{self._terms.run_id or id(self)}:{job.id}")

    async def _answer(self, lane: Lane, job: Job) -> None:
        planned = self._identity(lane, job)
        while twin := self._on_their_way.get(planned):
            await twin.wait()
        self._on_their_way[planned] = asyncio.Event()
        try:
            for version in _versions(lane, job):
                identity = planned if version is job else self._identity(lane, version)
                if stored := responses.find_response(
                    self._store, identity, self._terms.run_id if self._terms.fresh else None
                ):
                    await self._submit(Answered(version, stored[1], stored[0]))
                    return
            await self._ask(lane, job)
        finally:
            self._on_their_way.pop(planned).set()

    async def _ask(self, lane: Lane, planned: Job) -> None:
        """Again with another output limit, for as long as that may help."""
        tried: list[Job] = []
        job: Job | None = _versions(lane, planned)[-1]
        too_high, advice = math.inf, "Give a higher --max-tokens"
        while job:
            tried.append(job)
            limit = job.request.parameters["max_tokens"]
            response, fault = await self._buy(lane, job)
            if fault is None:
                lane.limit.taken(limit)
            if fault is None and never_answered(response):
                fault = Fault(Remedy.FAIL_REQUEST, f"{NO_ANSWER} of {limit:,} tokens. {advice}")
                response = replace(response, error=str(fault))
                if planned.request.limit_is_ours:
                    lane.limit.exhausted(limit)
            elif isinstance(fault, TooLarge) and job is not planned and response.usage.input is None:
                lane.limit.refused(limit, fault.remedy is Remedy.STOP_MODEL)
                too_high, advice = limit, f"{limit:,} were refused: {fault}"
                fault = TooLarge(Remedy.FAIL_REQUEST, f"{NO_ANSWER}, and {limit:,} tokens were refused: {fault}")
                response = replace(response, error=str(fault))
            again = [one for one in _versions(lane, planned) if one.request.parameters["max_tokens"] < too_high][-1]
            last = again in tried or not (fault and str(fault).startswith(NO_ANSWER))
            if last:
                lane.conclude(fault)
            elif again is not planned:
                lane.tell(
                    "its reasoning used up the output limit, so it is asked again with a higher one, which is kept."
                )
            origin = {
                "identity": self._identity(lane, job),
                "run_id": self._terms.run_id,
                "request_id": job.request_id,
                "endpoint": lane.provider.endpoint,
                "model": lane.model,
                "output_cost": lane.pricing.output_cost(response.usage, response.tier),
            }
            await self._submit(Answered(job, response, origin=origin, last=last, raised=job is not planned))
            job = None if last else again

    async def _buy(self, lane: Lane, job: Job) -> tuple[Response, Fault | None]:
        budget = None if lane.provider.free else self._terms.budget
        reserved, response = await budget.reserve(lane, job.request) if budget else 0.0, None
        if reserved is None:
            self.capped = True
            lane.halt()
            raise Halted
        try:
            self._store.check_in_place()
            response, fault = await lane.ask(job)
            return response, fault
        finally:
            if budget:
                budget.settle(lane, job.request, reserved, response)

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


def _versions(lane: Lane, job: Job) -> list[Job]:
    """The job as planned, and then under each higher output limit up to the one that its model needs."""
    parameters = job.request.parameters
    higher = list(lane.limit.ladder(parameters["max_tokens"]))[1:] if job.request.limit_is_ours else []
    return [
        job,
        *(replace(job, request=replace(job.request, parameters={**parameters, "max_tokens": n})) for n in higher),
    ]
