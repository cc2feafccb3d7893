"""Committing and scoring responses in a thread of their own, so that neither adds to any request's latency."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.dispatch import write_fallback
from workbench.records import Response
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job


@dataclass(slots=True)
class Answered:
    job: Job
    response: Response
    response_id: int = 0
    origin: dict[str, Any] | None = None
    """Where a new response came from. None for one that is reused."""
    last: bool = True
    """False for a paid failure that is only kept, because the job is asked again."""
    raised: bool = False
    """Whether it took a higher output limit than was planned."""


Record = Callable[[Store, Sequence[Answered]], None]
"""Stores what follows from responses that are committed. It runs in the thread, with the thread's connection."""


class _Turn(NamedTuple):
    answered: Answered
    safe: "asyncio.Future[None]"
    then: Callable[[bool], None]


class Committer:
    def __init__(self, database: Path, record: Record, fail: Callable[[Exception], None]) -> None:
        self._database, self._record, self._fail = database, record, fail
        self._thread = ThreadPoolExecutor(1, "commits")
        self._waiting: list[_Turn] = []
        self._working: asyncio.Task[None] | None = None
        self.unsaved: list[write_fallback.Unsaved] = []

    @cached_property
    def _store(self) -> Store:
        return Store(self._database, verify=False)

    async def open(self) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._store))

    async def commit(self, answered: Answered, then: Callable[[bool], None]) -> None:
        """Returns once the response is safe. `then` learns whether it was scored too. Neighbours share a commit."""
        safe = asyncio.get_running_loop().create_future()
        self._waiting.append(_Turn(answered, safe, then))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        await asyncio.shield(safe)

    async def _attempt(self, work: Callable[[Sequence[Answered]], None], batch: Sequence[Answered]) -> bool:
        try:
            await asyncio.wrap_future(self._thread.submit(work, batch))
        except Exception as error:
            self._fail(error)
            return False
        return True

    async def _work(self) -> None:
        while self._waiting:
            turns, self._waiting = self._waiting, []
            batch = [turn.answered for turn in turns]
            # On their own first, so that nothing that goes wrong in scoring can lose them.
            stored = await self._attempt(self._keep, batch)
            for turn in turns:
                turn.safe.set_result(None)
            stored = stored and await self._attempt(self._score, batch)
            for turn in turns:
                turn.then(stored)

    def _keep(self, batch: Sequence[Answered]) -> None:
        if not (bought := [(one, one.origin) for one in batch if one.origin is not None]):
            return
        try:
            with (store := self._store).transaction():
                for one, origin in bought:
                    one.response_id = responses.add_response(store, one.response, **origin)
                    if one.raised and one.response.error is None:
                        limit = one.job.request.parameters["max_tokens"]
                        responses.keep_output_limit(store, origin["endpoint"], origin["model"], limit)
        except Exception:
            self.unsaved += [(one.response, origin) for one, origin in bought if one.response.error is None]
            raise

    def _score(self, batch: Sequence[Answered]) -> None:
        self._record(self._store, [one for one in batch if one.last])

    async def settle(self) -> None:
        """Until all that has been handed in is committed and scored."""
        if self._working:
            await asyncio.shield(self._working)

    async def close(self) -> None:
        await self.settle()
        await asyncio.wrap_future(self._thread.submit(lambda: self._store.close()))
        self._thread.shutdown()
