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
    """A job and its response, which may be a failure."""

    job: Job
    response: Response
    response_id: int = 0
    """For a new response, this is set when it is committed."""
    origin: dict[str, Any] | None = None
    """For a new response, the other arguments of `add_response`. None for one that is reused."""
    is_final: bool = True
    """False for a paid failure that is stored but not scored, because the job is asked again."""
    limit_was_raised: bool = False
    """Whether it took a higher output limit than was planned."""


Record = Callable[[Store, Sequence[Answered]], None]
"""Scores committed responses, and stores the results. It runs in the committer's thread, with its connection."""


class _Pending(NamedTuple):
    answered: Answered
    committed: "asyncio.Future[None]"
    on_done: Callable[[bool], None]


class Committer:
    """Group commit: the responses that arrive while one batch is being written form the next."""

    def __init__(self, database: Path, record: Record, on_error: Callable[[Exception], None]) -> None:
        self._database = database
        self._record = record
        self._on_error = on_error
        self._thread = ThreadPoolExecutor(1, "commits")
        self._queue: list[_Pending] = []
        self._drain_task: asyncio.Task[None] | None = None
        self.unsaved: list[write_fallback.Unsaved] = []
        """Paid responses that could not be written to the database."""

    @cached_property
    def _store(self) -> Store:
        """The thread's own connection. Use it only in that thread."""
        return Store(self._database, verify=False)

    async def open(self) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self._store))

    async def commit(self, answered: Answered, on_done: Callable[[bool], None]) -> None:
        """Return once the response is written, or that has failed.

        `on_done` is called later, with whether the response was both written and scored.
        """
        committed = asyncio.get_running_loop().create_future()
        self._queue.append(_Pending(answered, committed, on_done))
        if self._drain_task is None or self._drain_task.done():
            self._drain_task = asyncio.create_task(self._drain())
        await asyncio.shield(committed)

    async def flush(self) -> None:
        """Wait until every response that has been handed in is committed and scored."""
        if self._drain_task:
            await asyncio.shield(self._drain_task)

    async def close(self) -> None:
        await self.flush()
        await asyncio.wrap_future(self._thread.submit(lambda: self._store.close()))
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._queue:
            entries = self._queue
            self._queue = []
            batch = [entry.answered for entry in entries]
            # The responses are committed on their own first, so that nothing that goes wrong in scoring can lose them.
            succeeded = await self._try_in_thread(self._write_responses, batch)
            for entry in entries:
                entry.committed.set_result(None)
            if succeeded:
                succeeded = await self._try_in_thread(self._score, batch)
            for entry in entries:
                entry.on_done(succeeded)

    async def _try_in_thread(self, work: Callable[[Sequence[Answered]], None], batch: Sequence[Answered]) -> bool:
        try:
            await asyncio.wrap_future(self._thread.submit(work, batch))
        except Exception as error:
            self._on_error(error)
            return False
        return True

    def _write_responses(self, batch: Sequence[Answered]) -> None:
        new = [(answered, answered.origin) for answered in batch if answered.origin is not None]
        if not new:
            return
        try:
            with self._store.transaction():
                for answered, origin in new:
                    self._write_response(answered, origin)
        except Exception:
            for answered, origin in new:
                if answered.response.error is None:
                    self.unsaved.append((answered.response, origin))
            raise

    def _write_response(self, answered: Answered, origin: dict[str, Any]) -> None:
        answered.response_id = responses.add_response(self._store, answered.response, **origin)
        if answered.limit_was_raised and answered.response.error is None:
            limit = answered.job.request.parameters["max_tokens"]
            responses.keep_output_limit(self._store, origin["endpoint"], origin["model"], limit)

    def _score(self, batch: Sequence[Answered]) -> None:
        self._record(self._store, [answered for answered in batch if answered.is_final])
