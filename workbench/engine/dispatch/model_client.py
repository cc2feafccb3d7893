"""Sending one model's requests: pacing them, retrying them, and deciding when to give up."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from workbench.config import Config
from workbench.engine.dispatch.circuit_breaker import CircuitBreaker
from workbench.engine.dispatch.pacing import Pacer, Ticket
from workbench.engine.dispatch.progress import Progress, Stream
from workbench.engine.dispatch.quota_advice import resume_advice
from workbench.engine.planning.estimate import input_tokens
from workbench.engine.planning.output_limits import OutputLimit
from workbench.errors import WorkbenchError
from workbench.keys import without_keys
from workbench.providers import provider_for
from workbench.providers.base import Allowance, Fault, Remedy, Unreachable
from workbench.providers.faults import LONG_WAIT
from workbench.providers.pricing import Pricing, tier_in
from workbench.providers.threads import in_daemon_thread
from workbench.records import Request, Response, Usage
from workbench.store.plans import Job
from workbench.text import encodable, now, one_line

ATTEMPTS = 9  # if a fifth of attempts fail, one request in two million fails all nine
FIRST_BACKOFF = 0.2
_ATTEMPTS_IF_NEVER_REACHED = 3
_LONGEST_BACKOFF = 4.0
_LONGEST_RATE_LIMIT_BACKOFF = 30
_MOST_RATE_LIMITS_IN_A_ROW = 10
_RECHECK_INTERVAL = 0.1  # a reply that arrives during a wait may shorten it
_SHORTEST_WAIT_SHOWN = 0.5


class Halted(Exception):
    """The model was stopped before the request got a response, so the request stays pending."""


@dataclass(slots=True)
class _Retries:
    """One request's attempts so far, and the backoff before its next."""

    attempts: int = 0
    retryable_faults: int = 0
    rate_limits_in_a_row: int = 0
    answers_at_last_rate_limit: int = 0
    """The model's answer count at the last rate limit. If it has grown, other requests are succeeding."""
    backoff: float = 0.0
    backoff_reason: str = ""


class _Listener:
    """A listener that forwards one attempt's events to the progress display, the pacer and the user."""

    def __init__(self, client: "ModelClient", ticket: Ticket, stream: Stream) -> None:
        self._client = client
        self._ticket = ticket
        self.was_admitted = False
        self.text = stream.text.append
        self.reasoning = stream.reasoning.append

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        self.was_admitted = True
        self._client.pacer.accepted(self._ticket, time.monotonic(), allowances)

    def notice(self, message: str) -> None:
        self._client.say_once(message)


class ModelClient:
    """The client that sends one model's requests. The dispatcher's workers for that model share it."""

    def __init__(
        self,
        model: str,
        config: Config,
        progress: Progress,
        unpaused: asyncio.Event,
        say: Callable[[str], None],
        on_broken_attempt: Callable[["ModelClient", Job, Response], Awaitable[None]],
    ) -> None:
        """Create the client.

        `on_broken_attempt` receives each billed attempt that the request's final response does not include.
        """
        self.model = model
        self.provider = provider_for(model, config)
        self.pricing = Pricing(model, self.provider, config)
        self.pacer = Pacer()
        self.output_limit = OutputLimit(0)
        self.halted = False
        self.requests_left = 0
        self.may_send: Callable[[], bool] = lambda: True
        """A function that is asked before every attempt, retries included."""
        self._on_broken_attempt = on_broken_attempt
        self._progress = progress
        self._unpaused = unpaused
        self._say = say
        self._said: set[str] = set()
        self._breaker = CircuitBreaker()
        self._is_open = False
        self._send_lock = asyncio.Lock()
        self._waiting_tasks: set[asyncio.Task[object] | None] = set()
        """The tasks that are waiting to send, which `halt` cancels."""

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(f"{self.model}: {message}")

    def halt(self, cause: str = "") -> None:
        """Stop sending requests. Requests in flight continue, since they are already paid for."""
        if cause and not self.halted:
            self._progress.stopped[self.model] = cause
            self._say(f"{self.model} stopped: {cause}.")
        self.halted = True
        self._progress.waits.pop(self.model, None)
        for task in self._waiting_tasks - {asyncio.current_task()}:
            if task:
                task.cancel()

    def record_outcome(self, fault: Fault | None) -> None:
        """Record a request's final outcome, and stop the model if more requests are pointless."""
        if fault is None:
            self._breaker.record_answer()
        elif cause := self._breaker.record_failure(fault):
            self.halt(cause)

    async def ask(self, job: Job) -> tuple[Response, Fault | None]:
        """Send a request, with retries. Returns a whole response, or a failed one and its fault.

        Raises Halted if the model stops first.
        """
        tokens = input_tokens(job.request.messages)
        time_left = self.provider.deadline
        retries = _Retries()
        # Opening the model, which may mean downloading it, does not count as waiting.
        queued_at = time.monotonic() if self._is_open else None
        while True:
            ticket = await self._wait_to_send(tokens, retries)
            if not self.may_send():
                self.pacer.release(ticket)
                self.halt("the budget of requests is used up")
                raise Halted
            queued_at = queued_at or ticket.sent_at
            self._progress.started = self._progress.started or ticket.sent_at
            retries.attempts += 1
            fault: Fault | None = None
            try:
                response = await self._attempt(job, ticket, time_left)
            except Fault as error:
                fault = error
                time_left -= time.monotonic() - ticket.sent_at
                if self._prepare_retry(fault, ticket, retries):
                    if fault.states_billing:
                        cost = self.pricing.cost(fault.usage, fault.tier) if fault.cost is None else fault.cost
                        await self._report_broken(job, str(fault), fault.usage, cost)
                    continue
                response = Response(error=str(fault), usage=fault.usage, cost=fault.cost, tier=fault.tier)
            self.pacer.billed(tokens, response.usage)
            response = replace(
                response,
                raw=encodable(without_keys(response.raw)),
                reasoning=encodable(without_keys(response.reasoning)),
                stop_reason=response.stop_reason and encodable(response.stop_reason),
                cost=self._cost_of(response, fault),
                waited=ticket.sent_at - queued_at,
                attempts=retries.attempts,
                created_at=now(),
            )
            return response, fault

    async def _report_broken(self, job: Job, error: str, usage: Usage, cost: float | None) -> None:
        await self._on_broken_attempt(self, job, Response(error=error, usage=usage, cost=cost, created_at=now()))

    def _cost_of(self, response: Response, fault: Fault | None) -> float | None:
        if response.cost is not None:
            return response.cost
        if fault is not None and fault.usage.input is None:
            return None
        return self.pricing.cost(response.usage, response.tier)

    async def _attempt(self, job: Job, ticket: Ticket, time_left: float) -> Response:
        stream = Stream(job)
        self._progress.streams[job.id] = stream
        listener = _Listener(self, ticket, stream)
        try:
            return await self._complete_within(time_left, job.request, listener)
        except Fault as fault:
            del self._progress.streams[job.id]
            if listener.was_admitted and not fault.states_billing:
                pieces = len(stream.text) + len(stream.reasoning)  # each piece counts as one token
                output_tokens = min(pieces, job.request.parameters["max_tokens"])
                usage = Usage(input_tokens(job.request.messages), output_tokens)
                cost = self.pricing.cost(usage, tier_in(job.request.parameters))
                await self._report_broken(job, f"{fault} (its tokens are estimated)", usage, cost)
            raise
        finally:
            self.pacer.release(ticket)

    async def _complete_within(self, seconds: float, request: Request, listener: _Listener) -> Response:
        try:
            async with asyncio.timeout(seconds):
                return await self.provider.complete(request, listener)
        except TimeoutError:
            message = f"no complete response arrived within the deadline of {self.provider.deadline:g} s"
            raise Fault(Remedy.FAIL_REQUEST, message) from None

    def _prepare_retry(self, fault: Fault, ticket: Ticket, retries: _Retries) -> bool:
        """Set the backoff, and return whether to try again. Raises Halted if the fault stops the model for now."""
        if fault.remedy is Remedy.COME_BACK_LATER:
            self.halt(f"{fault}. {resume_advice(fault.retry_after, fault.quota, self.requests_left)}")
            raise Halted from None
        if fault.remedy is Remedy.SLOW_DOWN:
            self._back_off_from_rate_limit(fault, ticket, retries)
            if retries.rate_limits_in_a_row >= _MOST_RATE_LIMITS_IN_A_ROW:
                self.halt(f"every request is rate limited: {fault}. Resume later")
                raise Halted from None
            return True
        if fault.remedy is Remedy.RETRY:
            _back_off_from_fault(fault, retries)
            never_reached = isinstance(fault, Unreachable) and not self._breaker.answers
            most_attempts = _ATTEMPTS_IF_NEVER_REACHED if never_reached else ATTEMPTS
            return retries.retryable_faults < most_attempts
        return False

    def _back_off_from_rate_limit(self, fault: Fault, ticket: Ticket, retries: _Retries) -> None:
        self.pacer.refused(ticket, time.monotonic(), fault.retry_after, fault.allowances)
        if retries.answers_at_last_rate_limit != self._breaker.answers:
            retries.answers_at_last_rate_limit = self._breaker.answers
            retries.rate_limits_in_a_row = 0
        retries.rate_limits_in_a_row += 1
        if fault.retry_after:
            retries.backoff = max(fault.retry_after, FIRST_BACKOFF)
        else:
            retries.backoff = min(_LONGEST_RATE_LIMIT_BACKOFF, FIRST_BACKOFF * 2**retries.rate_limits_in_a_row)
        retries.backoff_reason = "rate limited"

    async def _wait_to_send(self, tokens: int, retries: _Retries) -> Ticket:
        """Wait for the backoff to end, and then for this request's turn. Raise Halted if the model stops first."""
        task = asyncio.current_task()
        self._waiting_tasks.add(task)
        try:
            if retries.backoff and not self.halted:
                self._show_wait(retries.backoff, retries.backoff_reason)
                await asyncio.sleep(retries.backoff)
            async with self._send_lock:
                return await self._wait_until_ready(tokens)
        except asyncio.CancelledError:
            if self.halted:
                raise Halted from None
            raise
        finally:
            self._waiting_tasks.discard(task)

    async def _wait_until_ready(self, tokens: int) -> Ticket:
        """Wait until the run is not paused, the model is open, and the pacer allows the request."""
        while not self.halted:
            if not self._unpaused.is_set():
                await self._unpaused.wait()
                continue
            if not self._is_open:
                await self._open()
                continue
            wait, reason = self.pacer.wait(time.monotonic(), tokens)
            if wait <= 0:
                self._progress.waits.pop(self.model, None)
                return self.pacer.send(time.monotonic(), tokens)
            if advice := self._quota_advice(wait, tokens):
                self.halt(f"the daily quota is used up. {advice}")
            else:
                self._show_wait(wait, reason)
                await asyncio.sleep(min(wait, _RECHECK_INTERVAL))
        raise Halted

    def _show_wait(self, seconds: float, reason: str) -> None:
        if seconds >= _SHORTEST_WAIT_SHOWN:
            self._progress.waits[self.model] = (reason, time.monotonic() + seconds)

    def _quota_advice(self, wait: float, tokens: int) -> str | None:
        """Return advice on when to resume, if this wait is long or a daily quota would make the run very slow."""
        quota = self.pacer.spent_quota(time.monotonic(), tokens)
        rest_of_run = 0.0
        if quota and quota.allowance.rate:
            rest_of_run = self.requests_left * quota.per_request / quota.allowance.rate
        if max(wait, rest_of_run) > LONG_WAIT:
            return resume_advice(wait, quota, self.requests_left)
        return None

    async def _open(self) -> None:
        def show(step: str, done: int, total: int) -> None:
            self._progress.preparing[self.model] = (step, done, total)

        try:
            await self.provider.open(show)
            await in_daemon_thread(self.pricing.price)  # may import the price list, which no latency should include
            self._is_open = True
            for notice in self.provider.notices:
                self.say_once(notice)
        except WorkbenchError as error:
            self.halt(str(error).rstrip("."))
        finally:
            self._progress.preparing.pop(self.model, None)


def _back_off_from_fault(fault: Fault, retries: _Retries) -> None:
    """Set an exponential backoff with jitter, or use the server's Retry-After if that is longer."""
    exponential = min(_LONGEST_BACKOFF, FIRST_BACKOFF * 2**retries.retryable_faults)
    retries.retryable_faults += 1
    retries.backoff = max(exponential * random.uniform(0.5, 1), fault.retry_after or 0)
    retries.backoff_reason = f"retrying after {one_line(str(fault), 60)}"
