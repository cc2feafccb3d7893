"""Committing and scoring responses in a thread of their own, so that neither adds to any request's latency."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.engine import rescue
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


class Committer:
    def __init__(self, database: Path, record: Record, fail: Callable[[Exception], None]) -> None:
        self._database, self._record, self._fail = database, record, fail
        self._thread = ThreadPoolExecutor(1, "commits")
        self._waiting: list[tuple[Answered, asyncio.Future[bool]]] = []
        self._working: asyncio.Task[None] | None = None
        self.unsaved: list[rescue.Unsaved] = []

    @cached_property
    def _store(self) -> Store:
        return Store(self._database, verify=False)

    async def open(self) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._store))

    async def commit(self, answered: Answered) -> bool:
        """Whether it was stored. Responses that arrive together share a commit."""
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((answered, done))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return bool(await asyncio.shield(done))

    async def _work(self) -> None:
        while self._waiting:
            turn, self._waiting = self._waiting, []
            trouble = await asyncio.wrap_future(self._thread.submit(self._write, [one for one, _ in turn]))
            if trouble:
                self._fail(trouble)
            for _, done in turn:
                done.set_result(trouble is None)

    def _write(self, batch: Sequence[Answered]) -> Exception | None:
        store, bought = self._store, [(one, one.origin) for one in batch if one.origin is not None]
        try:
            # On their own first, so that nothing that goes wrong in scoring can lose them.
            if bought:
                with store.transaction():
                    for one, origin in bought:
                        one.response_id = responses.add_response(store, one.response, **origin)
                        if one.raised and one.response.error is None:
                            limit = one.job.request.parameters["max_tokens"]
                            responses.keep_output_limit(store, origin["endpoint"], origin["model"], limit)
            bought = []
            self._record(store, [one for one in batch if one.last])
        except Exception as error:
            self.unsaved += [(one.response, origin) for one, origin in bought if one.response.error is None]
            return error
        return None

    async def close(self) -> None:
        """Once all that has been handed in is committed."""
        if self._working:
            await self._working
        await asyncio.wrap_future(self._thread.submit(lambda: self._store.close()))
        self._thread.shutdown()
