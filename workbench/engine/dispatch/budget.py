"""Keeping a run under --max-cost, counting the requests that are in flight."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from workbench.engine.dispatch.model_client import ModelClient
from workbench.engine.planning.estimate import input_tokens
from workbench.providers.pricing import tier_in
from workbench.records import Request, Response, Usage

_SAFETY_FACTOR = 2.0  # multiplies a request's expected maximum cost
_ROUNDING_ERROR = 1e-12


@dataclass(slots=True)
class _CostHistory:
    """The costs of one model's responses so far."""

    billed: int = 0
    in_flight: int = 0
    highest_cost: float = 0.0
    worst_overrun: float = 1.0
    """The highest ratio of a response's cost to its estimate."""

    def worst_case(self, estimate: float) -> float:
        """Return the assumed maximum cost of a request with this estimate.

        It is infinite until a request has been billed.
        """
        if not self.billed:
            return math.inf
        return _SAFETY_FACTOR * max(estimate * self.worst_overrun, self.highest_cost)


def _cost_of(client: ModelClient, request: Request, usage: Usage) -> float:
    return client.pricing.cost(usage, tier_in(request.parameters)) or 0.0


def _estimate(client: ModelClient, request: Request) -> float:
    """Return the request's cost if it uses its whole output limit."""
    usage = Usage(input_tokens(request.messages), request.parameters["max_tokens"])
    return _cost_of(client, request, usage)


class Budget:
    """A cost limit in dollars. Call `reserve` before each request, and `settle` after it."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.spent = 0.0
        self._reservations: list[float] = []
        self._histories: dict[str, _CostHistory] = defaultdict(_CostHistory)
        self._settled = asyncio.Event()

    def _must_wait(self, history: _CostHistory, amount: float) -> bool:
        # A server may bill far more than was sent. So a model's first request is sent alone, and the number in
        # flight never exceeds the number billed so far. Near the limit, requests are sent one at a time again.
        if not self._reservations:
            return False
        if history.in_flight >= history.billed:
            return True
        return self.spent + sum(self._reservations) + amount > self.limit

    async def reserve(self, client: ModelClient, request: Request) -> float | None:
        """Reserve the request's maximum cost, and return that amount. Return None if the limit is reached."""
        history = self._histories[client.model]
        estimate = _estimate(client, request)
        while self._must_wait(history, history.worst_case(estimate)):
            self._settled.clear()
            await self._settled.wait()

        could_overspend = self.spent + history.highest_cost > self.limit + _ROUNDING_ERROR
        if self.spent >= self.limit or could_overspend:
            return None
        if not self._reservations:  # an event belongs to one loop, and a budget may be shared by several in turn
            self._settled = asyncio.Event()
        amount = history.worst_case(estimate)
        self._reservations.append(amount)
        history.in_flight += 1
        return amount

    def settle(self, client: ModelClient, request: Request, reserved: float, response: Response | None) -> None:
        """Release a reservation, and charge what the response cost, if there was one."""
        history = self._histories[client.model]
        self._reservations.remove(reserved)
        history.in_flight -= 1
        self._settled.set()
        if response is None:
            return
        if response.cost is None:
            if response.error is None:
                client.halt("its cost is unknown, so --max-cost cannot limit it")
            return

        self.spent += response.cost
        history.billed += 1
        history.highest_cost = max(history.highest_cost, response.cost)
        if estimate := _estimate(client, request):
            history.worst_overrun = max(history.worst_overrun, response.cost / estimate)

    def charge_broken_attempt(self, client: ModelClient, cost: float) -> None:
        """Charge an attempt that gave no answer. Its cost may be an estimate, so assume the worst overrun."""
        self.spent += cost * self._histories[client.model].worst_overrun


class RequestAllowance:
    """A number of requests that is never exceeded. Retries count."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.used = 0

    def take(self) -> bool:
        if self.used >= self._most:
            return False
        self.used += 1
        return True


class SharedLimits(NamedTuple):
    """The limits that several pieces of work share."""

    cost: Budget | None = None
    requests: RequestAllowance | None = None
