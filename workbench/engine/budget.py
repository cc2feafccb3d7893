"""Keeping a run under --max-cost, with the requests on their way counted in."""

import asyncio

from workbench.engine.estimating import input_tokens
from workbench.engine.lane import Lane
from workbench.records import Request, Response, Usage


class Budget:
    def __init__(self, limit: float, spent: float) -> None:
        self.limit, self._spent = limit, spent
        self._held: list[float] = []
        self._dearest: dict[str, float] = {}
        self._settled = asyncio.Event()

    async def reserve(self, lane: Lane, request: Request) -> float | None:
        """Set aside what the request may cost. None: the limit does not allow it."""
        tokens = input_tokens(request.messages)
        while True:
            seen = self._dearest.get(lane.model)
            least = seen if seen is not None else 0.0
            most = lane.tariff.cost(Usage(tokens, request.parameters["max_tokens"]))
            if most is None:  # an application, whose cost only its responses tell
                most = self.limit if seen is None else 0.0
            # Near the limit, requests go one at a time, so that it is passed by less than one of them.
            if self._spent + sum(self._held) + max(most, least) <= self.limit or not self._held:
                break
            self._settled.clear()
            await self._settled.wait()
        if not lane.provider.free and (self._spent >= self.limit or self._spent + least > self.limit + 1e-12):
            return None
        self._held.append(max(most, least))
        return self._held[-1]

    def settle(self, lane: Lane, reserved: float, response: Response | None) -> None:
        self._held.remove(reserved)
        self._settled.set()
        if response is None or response.error is not None:
            return
        if response.cost is None:
            lane.halt("its cost is unknown, so --max-cost cannot limit it")
            return
        self._spent += response.cost
        self._dearest[lane.model] = max(response.cost, self._dearest.get(lane.model, 0))
