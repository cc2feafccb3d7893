"""Committing responses in one thread and scoring them in another, so that neither adds to any request's latency."""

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

_BATCHING_WAIT = 0.02  # seconds; larger batches are cheaper to score and to store
_MOST_UNSCORED = 128  # beyond this many, requests wait for the scoring to catch up


@dataclass(slots=True)
class Answered:
    """A job and its response, which may be a failure."""

    job: Job
    response: Response
    response_id: int = 0
    """The id of the stored response. For a new response, it is set when the response is committed."""
    origin: dict[str, Any] | None = None
    """The other arguments of `add_response` for a new response, or None for a reused one."""
    is_final: bool = True
    """Whether this is the job's last response. A paid failure that will be retried is stored, but not scored."""
    limit_was_raised: bool = False
    """Whether the request used a higher output limit than was planned."""


Record = Callable[[Store, Sequence[Answered]], None]
"""A function that scores committed responses and stores the results. It runs in the scoring thread."""


class _Pending(NamedTuple):
    answered: Answered
    committed: "asyncio.Future[None]"
    on_done: Callable[[bool], None]


class _DatabaseThread:
    """A thread with a connection of its own."""

    def __init__(self, database: Path, name: str) -> None:
        self._database = database
        self._executor = ThreadPoolExecutor(1, name)

    @cached_property
    def _store(self) -> Store:
        return Store(self._database, verify=False)

    async def run(self, work: Callable[[Store], object]) -> None:
        await asyncio.wrap_future(self._executor.submit(lambda: work(self._store)))

    async def close(self) -> None:
        await self.run(Store.close)
        self._executor.shutdown()


class Committer:
    """Group commit: the responses that arrive while one batch is being written form the next.

    They are scored only once they are committed, so that nothing that goes wrong in scoring can lose them.
    """

    def __init__(self, database: Path, record: Record, on_error: Callable[[Exception], None]) -> None:
        self._record = record
        self._on_error = on_error
        self._writing_thread = _DatabaseThread(database, "commits")
        self._scoring_thread = _DatabaseThread(database, "scoring")
        self._to_write: list[_Pending] = []
        self._to_score: list[_Pending] = []
        self._writing: asyncio.Task[None] | None = None
        self._scoring: asyncio.Task[None] | None = None
        self._scoring_keeps_up = asyncio.Event()
        self._scoring_keeps_up.set()
        self.unsaved: list[write_fallback.Unsaved] = []
        """Paid responses that could not be written to the database."""

    async def open(self) -> None:
        for thread in (self._writing_thread, self._scoring_thread):
            await thread.run(lambda _: None)

    async def commit(self, answered: Answered, on_done: Callable[[bool], None]) -> None:
        """Wait until the response is written, or until writing it has failed.

        `on_done` is called later, with whether the response was both written and scored.
        """
        committed = asyncio.get_running_loop().create_future()
        self._to_write.append(_Pending(answered, committed, on_done))
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_all())
        await asyncio.shield(committed)
        await self._scoring_keeps_up.wait()

    async def flush(self) -> None:
        """Wait until every submitted response is committed and scored."""
        if self._writing:
            await asyncio.shield(self._writing)
        if self._scoring:
            await asyncio.shield(self._scoring)

    async def close(self) -> None:
        await self.flush()
        await self._writing_thread.close()
        await self._scoring_thread.close()

    async def _write_all(self) -> None:
        while self._to_write:
            entries = self._to_write
            self._to_write = []
            was_written = await self._try(self._writing_thread, self._write_responses, entries)
            if was_written:
                self._score_later(entries)
            for entry in entries:
                entry.committed.set_result(None)
                if not was_written:
                    entry.on_done(False)

    def _score_later(self, entries: list[_Pending]) -> None:
        self._to_score += entries
        if len(self._to_score) > _MOST_UNSCORED:
            self._scoring_keeps_up.clear()
        if self._scoring is None or self._scoring.done():
            self._scoring = asyncio.create_task(self._score_all())

    async def _score_all(self) -> None:
        while self._to_score:
            if self._scoring_keeps_up.is_set():
                await asyncio.sleep(_BATCHING_WAIT)
            entries = self._to_score
            self._to_score = []
            self._scoring_keeps_up.set()
            was_scored = await self._try(self._scoring_thread, self._score, entries)
            for entry in entries:
                entry.on_done(was_scored)

    async def _try(self, thread: _DatabaseThread, work: Record, entries: list[_Pending]) -> bool:
        batch = [entry.answered for entry in entries]
        try:
            await thread.run(lambda store: work(store, batch))
        except Exception as error:
            self._on_error(error)
            return False
        return True

    def _write_responses(self, store: Store, batch: Sequence[Answered]) -> None:
        new = [(answered, answered.origin) for answered in batch if answered.origin is not None]
        if not new:
            return
        try:
            with store.transaction():
                for answered, origin in new:
                    _write_response(store, answered, origin)
        except Exception:
            for answered, origin in new:
                if answered.response.error is None:
                    self.unsaved.append((answered.response, origin))
            raise

    def _score(self, store: Store, batch: Sequence[Answered]) -> None:
        self._record(store, [answered for answered in batch if answered.is_final])


def _write_response(store: Store, answered: Answered, origin: dict[str, Any]) -> None:
    answered.response_id = responses.add_response(store, answered.response, **origin)
    if answered.limit_was_raised and answered.response.error is None:
        limit = answered.job.request.parameters["max_tokens"]
        responses.keep_output_limit(store, origin["endpoint"], origin["model"], limit)
