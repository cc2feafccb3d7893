"""One model's side of a run: pacing, retrying, and knowing when to give up."""

import asyncio
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from workbench.config import Config
from workbench.engine.estimating import input_tokens
from workbench.engine.pacing import Pacer, Ticket
from workbench.engine.progress import Progress, Stream
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.providers.base import Allowance, Fault, Remedy, Unreachable
from workbench.providers.faults import LONG_WAIT
from workbench.providers.pricing import Tariff
from workbench.records import Response
from workbench.store.plans import Job
from workbench.text import clock, encodable, now

ATTEMPTS = 9  # with a fifth of replies faulty, one request in two million fails them all
FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF = 4.0
_FAILURES_IN_A_ROW = 10
_REFUSALS_IN_A_ROW = 10


class Halted(Exception):
    """The request was not made, and stays pending."""


class _Listener:
    def __init__(self, lane: "Lane", ticket: Ticket, stream: Stream) -> None:
        self._lane, self._ticket = lane, ticket
        self.text, self.reasoning = stream.text.append, stream.reasoning.append

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        self._lane.pacer.accepted(self._ticket, time.monotonic(), allowances)

    def notice(self, message: str) -> None:
        self._lane.tell(message)


def _come_back(wait: float | None) -> str:
    if wait is None:
        return "Come back when it resets, within a day, and resume"
    return f"Come back in {clock(wait)}, at {datetime.now() + timedelta(seconds=wait + 59):%a %H:%M}, and resume"


class Lane:
    def __init__(
        self, model: str, config: Config, progress: Progress, unpaused: asyncio.Event, say: Callable[[str], None]
    ) -> None:
        self.model, self._progress, self._unpaused, self._say = model, progress, unpaused, say
        self.provider = provider_for(model, config)
        self.tariff = Tariff(model, self.provider, config)
        self.pacer = Pacer()
        self.halted = False
        self._turn = asyncio.Lock()
        self._opened = False
        self._idle: set[asyncio.Task[object] | None] = set()
        self._told: set[str] = set()
        self._answers = self._failures_in_a_row = 0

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

    async def _sleep(self, seconds: float, why: str) -> None:
        if seconds >= 0.5:
            self._progress.waits[self.model] = why, time.monotonic() + seconds
        await asyncio.sleep(seconds)

    async def _open(self) -> None:
        def show(step: str, done: int, total: int) -> None:
            self._progress.preparing[self.model] = step, done, total

        try:
            await self.provider.open(show)
            self._opened = True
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
                    elif wait > LONG_WAIT:
                        self.halt(f"the daily quota is spent. {_come_back(wait)}")
                    elif wait > 0:
                        await self._sleep(wait, reason)
                    else:
                        return self.pacer.send(time.monotonic(), tokens)
        except asyncio.CancelledError:
            if not self.halted:
                raise
        finally:
            self._idle.discard(task)
        raise Halted

    async def ask(self, job: Job) -> Response:
        """A whole response, or a failure with its cause. Raises Halted if the model stops first."""
        tokens, began = input_tokens(job.request.messages), None
        attempts = faults = refusals = 0
        answers_seen, backoff, why = self._answers, 0.0, ""
        queued = time.monotonic() if self._opened else None
        while True:
            ticket = await self._ticket(tokens, backoff, why)
            began = began or queued or ticket.at
            self._progress.started = self._progress.started or ticket.at
            attempts += 1
            stream = self._progress.streams[job.id] = Stream(job)
            try:
                response = await self.provider.complete(job.request, _Listener(self, ticket, stream))
            except Fault as fault:
                del self._progress.streams[job.id]
                if fault.remedy is Remedy.SLOW_DOWN:
                    self.pacer.refused(ticket, time.monotonic(), fault.retry_after)
                    refusals, answers_seen = (refusals + 1 if answers_seen == self._answers else 1, self._answers)
                    backoff, why = (max(fault.retry_after or 0, min(30, FIRST_BACKOFF * 2**refusals)), "rate limited")
                    if refusals < _REFUSALS_IN_A_ROW:
                        continue
                elif fault.remedy is Remedy.RETRY:
                    faults += 1
                    backoff = min(_LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (faults - 1)) * random.uniform(0.5, 1)
                    backoff, why = (
                        max(backoff, fault.retry_after or 0),
                        f"retrying after {str(fault).partition(' (')[0]}",
                    )
                    if faults < (3 if isinstance(fault, Unreachable) and not self._answers else ATTEMPTS):
                        continue
                response = self._give_up(fault)
            else:
                self._answers, self._failures_in_a_row = self._answers + 1, 0
            return replace(
                response,
                raw=encodable(response.raw),
                reasoning=encodable(response.reasoning),
                cost=self.tariff.cost(response.usage)
                if response.cost is None and not response.error
                else response.cost,
                waited=ticket.at - began,
                attempts=attempts,
                created_at=now(),
            )

    def _give_up(self, fault: Fault) -> Response:
        if fault.remedy is Remedy.COME_BACK_LATER:
            self.halt(f"{fault}. {_come_back(fault.retry_after)}")
            raise Halted
        if fault.remedy is Remedy.SLOW_DOWN:
            self.halt(f"nothing gets through: {fault}. Resume later")
            raise Halted
        self._failures_in_a_row += fault.remedy is Remedy.RETRY
        if fault.remedy is Remedy.STOP_MODEL or isinstance(fault, Unreachable):
            self.halt(str(fault))
        elif self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            self.halt(f"{_FAILURES_IN_A_ROW} requests in a row failed every attempt: {fault}")
        return Response(error=str(fault))
