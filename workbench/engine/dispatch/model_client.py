"""One model's side of a run: pacing, retrying, and knowing when to give up."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from workbench.config import Config
from workbench.engine.dispatch.circuit_breaker import CircuitBreaker, come_back
from workbench.engine.dispatch.pacing import Pacer, Ticket
from workbench.engine.dispatch.progress import Progress, Stream
from workbench.engine.planning.estimate import input_tokens
from workbench.engine.planning.output_limits import OutputLimit
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.providers.base import Allowance, Fault, Remedy, Unreachable
from workbench.providers.faults import LONG_WAIT
from workbench.providers.pricing import Pricing
from workbench.providers.threads import in_daemon_thread
from workbench.records import Request, Response, Usage
from workbench.store.plans import Job
from workbench.text import encodable, now, one_line

ATTEMPTS = 9  # with a fifth of replies faulty, one request in two million fails them all
FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 4.0
_REFUSALS_IN_A_ROW = 10
_NAP = 0.1  # a reply that arrives during a wait may shorten it


class Halted(Exception):
    """The request was not made, and stays pending."""


class _Listener:
    def __init__(self, client: "ModelClient", ticket: Ticket, stream: Stream) -> None:
        self._client, self._ticket = client, ticket
        self.was_admitted = False
        self.text, self.reasoning = stream.text.append, stream.reasoning.append

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        self.was_admitted = True
        self._client.pacer.accepted(self._ticket, time.monotonic(), allowances)

    def notice(self, message: str) -> None:
        self._client.tell(message)


class ModelClient:
    def __init__(
        self, model: str, config: Config, progress: Progress, unpaused: asyncio.Event, say: Callable[[str], None]
    ) -> None:
        self.model, self._progress, self._unpaused, self._say = model, progress, unpaused, say
        self.provider = provider_for(model, config)
        self.pricing = Pricing(model, self.provider, config)
        self.pacer = Pacer()
        self.halted = False
        self._turn = asyncio.Lock()
        self._opened = False
        self._idle: set[asyncio.Task[object] | None] = set()
        self._told: set[str] = set()
        self._failures = CircuitBreaker()
        self.limit = OutputLimit(0)
        self.left = 0
        """Requests that it has yet to answer."""
        self.on_waste: Callable[[Request, Usage], None] = lambda *_: None
        """Gets a guess at what an attempt that broke off was billed for."""

    def tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._say(f"{self.model}: {message}")

    def halt(self, cause: str = "") -> None:
        """Send nothing more. Requests that are on their way go on: they are paid for."""
        if cause and not self.halted:
            self._progress.stopped[self.model] = cause
            self._say(f"{self.model} stopped: {cause}.")
        self.halted = True
        self._progress.waits.pop(self.model, None)
        for task in self._idle - {asyncio.current_task()}:
            if task:
                task.cancel()

    async def _sleep(self, seconds: float, why: str, longest: float = math.inf) -> None:
        if seconds >= 0.5:
            self._progress.waits[self.model] = why, time.monotonic() + seconds
        await asyncio.sleep(min(seconds, longest))

    async def _open(self) -> None:
        def show(step: str, done: int, total: int) -> None:
            self._progress.preparing[self.model] = step, done, total

        try:
            await self.provider.open(show)
            await in_daemon_thread(self.pricing.price)  # may import the price list, which no latency should see
            self._opened = True
            for notice in self.provider.notices:
                self.tell(notice)
        except WorkbenchError as error:
            self.halt(str(error).rstrip("."))
        finally:
            self._progress.preparing.pop(self.model, None)

    async def _ticket(self, tokens: int, backoff: float, why: str) -> Ticket:
        """Wait out the backoff, a pause, the model's start and the pacer, in turn with the other requests."""
        task = asyncio.current_task()
        self._idle.add(task)
        try:
            if backoff and not self.halted:
                await self._sleep(backoff, why)
            async with self._turn:
                while not self.halted:
                    wait, reason = self.pacer.wait(time.monotonic(), tokens)
                    if not self._unpaused.is_set():
                        await self._unpaused.wait()
                    elif not self._opened:
                        await self._open()
                    elif wait > 0 and (advice := self._out_of_quota(wait, tokens)):
                        self.halt(f"the daily quota is spent. {advice}")
                    elif wait > 0:
                        await self._sleep(wait, reason, _NAP)
                    else:
                        self._progress.waits.pop(self.model, None)
                        return self.pacer.send(time.monotonic(), tokens)
        except asyncio.CancelledError:
            if not self.halted:
                raise
        finally:
            self._idle.discard(task)
        raise Halted

    def _out_of_quota(self, wait: float, tokens: int) -> str | None:
        """When to come back, if the rest of the run would crawl along on a daily quota."""
        quota = self.pacer.spent_quota(time.monotonic(), tokens)
        crawls = quota and quota[0].rate and self.left * quota[1] / quota[0].rate > LONG_WAIT
        return come_back(wait, quota, self.left) if crawls or wait > LONG_WAIT else None

    async def _attempt(self, job: Job, ticket: Ticket, time_left: float) -> Response:
        stream = self._progress.streams[job.id] = Stream(job)
        listener = _Listener(self, ticket, stream)
        try:
            try:
                async with asyncio.timeout(time_left):
                    return await self.provider.complete(job.request, listener)
            except TimeoutError:
                late = f"no whole response came within the deadline of {self.provider.deadline:g} s"
                raise Fault(Remedy.FAIL_REQUEST, late) from None
        except Fault as fault:
            del self._progress.streams[job.id]
            if listener.was_admitted and fault.usage.input is None:
                written = min(len(stream.text) + len(stream.reasoning), job.request.parameters["max_tokens"])
                self.on_waste(job.request, Usage(input_tokens(job.request.messages), written))
            raise
        finally:
            self.pacer.closed(ticket)

    async def ask(self, job: Job) -> tuple[Response, Fault | None]:
        """A whole response, or a failure with its fault. Raises Halted if the model stops first."""
        tokens, began, time_left = input_tokens(job.request.messages), None, self.provider.deadline
        attempts = faults = refusals = 0
        answers_seen, backoff, why = self._failures.answers, 0.0, ""
        queued = time.monotonic() if self._opened else None
        while True:
            ticket = await self._ticket(tokens, backoff, why)
            began = began or queued or ticket.at
            self._progress.started = self._progress.started or ticket.at
            attempts += 1
            fault: Fault | None = None
            try:
                response = await self._attempt(job, ticket, time_left)
            except Fault as error:
                fault, answers = error, self._failures.answers
                time_left -= time.monotonic() - ticket.at
                if fault.remedy is Remedy.SLOW_DOWN:
                    self.pacer.refused(ticket, time.monotonic(), fault.retry_after, fault.allowances)
                    refusals, answers_seen = (refusals + 1 if answers_seen == answers else 1, answers)
                    own = FIRST_BACKOFF * 2 ** (0 if fault.retry_after else refusals)
                    backoff, why = max(fault.retry_after or 0, min(30, own)), "rate limited"
                    if refusals < _REFUSALS_IN_A_ROW:
                        continue
                    self.halt(f"nothing gets through: {fault}. Resume later")
                    raise Halted from None
                if fault.remedy is Remedy.COME_BACK_LATER:
                    self.halt(f"{fault}. {come_back(fault.retry_after, fault.quota, self.left)}")
                    raise Halted from None
                if fault.remedy is Remedy.RETRY:
                    faults += 1
                    backoff = min(_LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (faults - 1)) * random.uniform(0.5, 1)
                    backoff, why = (
                        max(backoff, fault.retry_after or 0),
                        f"retrying after {one_line(str(fault), 60)}",
                    )
                    if faults < (3 if isinstance(fault, Unreachable) and not answers else ATTEMPTS):
                        continue
                response = Response(error=str(fault), usage=fault.usage, cost=fault.cost, tier=fault.tier)
            self.pacer.billed(tokens, response.usage)
            priced = response.cost is None and (fault is None or fault.usage.input is not None)
            return replace(
                response,
                raw=encodable(response.raw),
                reasoning=encodable(response.reasoning),
                stop_reason=response.stop_reason and encodable(response.stop_reason),
                cost=self.pricing.cost(response.usage, response.tier) if priced else response.cost,
                waited=ticket.at - began,
                attempts=attempts,
                created_at=now(),
            ), fault

    def conclude(self, fault: Fault | None) -> None:
        """Take note of how a request ended for good, and stop if asking more is pointless."""
        if fault is None:
            self._failures.answered()
        elif cause := self._failures.failed(fault):
            self.halt(cause)
