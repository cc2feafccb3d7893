"""Keeping a run under --max-cost, with the requests on their way counted in."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass

from workbench.engine.dispatch.model_client import ModelClient
from workbench.engine.planning.estimate import input_tokens
from workbench.providers.pricing import tier_in
from workbench.records import Request, Response, Usage

_MARGIN = 2.0  # on what a request is expected to cost at most


@dataclass(slots=True)
class _Bills:
    """What a model's responses have cost so far."""

    count: int = 0
    dearest: float = 0.0
    surprise: float = 1.0
    """The most by which a bill was above its estimate."""
    waiting: int = 0


class Budget:
    def __init__(self, limit: float) -> None:
        self.limit, self.spent = limit, 0.0
        self._held: list[float] = []
        self._bills: dict[str, _Bills] = defaultdict(_Bills)
        self._settled = asyncio.Event()

    def _estimate(self, client: ModelClient, request: Request) -> float:
        most = Usage(input_tokens(request.messages), request.parameters["max_tokens"])
        return client.pricing.cost(most, tier_in(request.parameters)) or 0.0

    async def reserve(self, client: ModelClient, request: Request) -> float | None:
        """Set aside what the request may cost. None: the limit does not allow it."""
        bills, estimate = self._bills[client.model], self._estimate(client, request)
        while True:
            # A server may bill far more than was sent. So a model's first request goes alone, no more go at once
            # than have been billed, and near the limit they go one at a time again.
            most = _MARGIN * max(estimate * bills.surprise, bills.dearest) if bills.count else math.inf
            fits = bills.waiting < bills.count and self.spent + sum(self._held) + most <= self.limit
            if fits or not self._held:
                break
            self._settled.clear()
            await self._settled.wait()
        if self.spent >= self.limit or self.spent + bills.dearest > self.limit + 1e-12:
            return None
        self._held.append(most)
        bills.waiting += 1
        return most

    def settle(self, client: ModelClient, request: Request, reserved: float, response: Response | None) -> None:
        bills = self._bills[client.model]
        self._held.remove(reserved)
        bills.waiting -= 1
        self._settled.set()
        if response is not None and response.cost is not None:
            self.spent += response.cost
            bills.count, bills.dearest = bills.count + 1, max(bills.dearest, response.cost)
            if estimate := self._estimate(client, request):
                bills.surprise = max(bills.surprise, response.cost / estimate)
        elif response is not None and response.error is None:
            client.halt("its cost is unknown, so --max-cost cannot limit it")

    def waste(self, client: ModelClient, request: Request, guessed: Usage) -> None:
        """An attempt that broke off reports no usage, but is billed all the same."""
        self.spent += (client.pricing.cost(guessed, tier_in(request.parameters)) or 0) * self._bills[
            client.model
        ].surprise
