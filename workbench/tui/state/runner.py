"""Runs the engine in its own thread, so that no request, commit or import delays a key press."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from workbench.engine.dispatch.progress import Progress, Stream
from workbench.errors import WorkbenchError
from workbench.store.database import Store

if TYPE_CHECKING:
    from workbench.engine.dispatch.dispatcher import Dispatcher

Severity = Literal["information", "warning", "error"]
Say = Callable[[str], None]


class Work(Protocol):
    """A run, a judging, a rubric's scoring, or requests outside any run."""

    dispatcher: "Dispatcher"

    def run(self) -> Awaitable[None]: ...

    def summary(self) -> str: ...


Prepare = Callable[[Store, Say], Work | Generator[Work, None, None]]
"""A function that creates the work when its turn comes, in the engine's thread.

A generator yields several pieces of work in order.
"""


class Runner:
    """A queue that runs its work in order, one piece at a time, so that two runs never compete for a rate limit."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._queue: deque[tuple[Prepare, bool]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._guard = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._cancelled = False
        self._said: set[str] = set()
        self.work: Work | None = None
        self.messages: deque[tuple[str, Severity]] = deque()
        self.last: Progress | None = None

    @property
    def busy(self) -> bool:
        return not self._idle.is_set()

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def streams(self) -> list[Stream]:
        work = self.work
        return list(work.dispatcher.progress.streams.values()) if work else []

    def submit(self, prepare: Prepare, quiet: bool = False) -> None:
        """Add work to the queue. With `quiet`, no message is shown if the work succeeds."""
        with self._guard:
            self._queue.append((prepare, quiet))
            if not self.busy:
                self._idle.clear()
                threading.Thread(target=lambda: asyncio.run(self._serve()), name="engine", daemon=True).start()

    def _control(self, act: Callable[["Dispatcher"], None]) -> None:
        with self._guard:
            if self._loop:
                self._loop.call_soon_threadsafe(lambda: act(self.work.dispatcher) if self.work else None)

    def toggle_pause(self) -> None:
        self._control(lambda dispatcher: dispatcher.pause(not dispatcher.progress.paused))

    def cancel(self) -> None:
        with self._guard:
            self._queue.clear()
            self._cancelled = True
        self._control(lambda dispatcher: dispatcher.cancel())

    def stop(self) -> None:
        """Cancel the work, and wait until the responses received so far are committed."""
        if not self._cancelled:  # a second cancel would drop the requests in progress
            self.cancel()
        self._idle.wait(10)

    def _next(self) -> tuple[Prepare, bool] | None:
        with self._guard:
            self._cancelled = False
            self._loop = asyncio.get_running_loop() if self._queue else None
            if self._queue:
                return self._queue.popleft()
            self._idle.set()
            return None

    async def _serve(self) -> None:
        while turn := self._next():
            try:
                await self._do(*turn)
            except Exception as error:  # the thread must survive to run the next piece of work
                known = isinstance(error, WorkbenchError)
                self.messages.append((str(error) if known else f"{type(error).__name__}: {error}", "error"))
            finally:
                self.work = None

    def say(self, message: str) -> None:
        """Show a message only once. Otherwise every run would repeat where its requests are sent."""
        if message not in self._said:
            self._said.add(message)
            self.messages.append((message, "warning"))

    async def _do(self, prepare: Prepare, quiet: bool) -> None:
        with Store(self._database, verify=False) as store:
            prepared = prepare(store, self.say)
            if not isinstance(prepared, Generator):
                await self._carry_out_with_follow_ups(prepared, quiet)
                return
            with closing(prepared):
                for work in prepared:
                    await self._carry_out_with_follow_ups(work, quiet)
                    if self._cancelled:
                        return

    async def _carry_out_with_follow_ups(self, work: Work, quiet: bool) -> None:
        from workbench.engine.execution.run import Execution  # this is imported late, so that the start is quick

        await self._carry_out(work, quiet)
        for follow_up in work.follow_ups() if isinstance(work, Execution) else ():
            await self._carry_out(follow_up, quiet)

    async def _carry_out(self, work: Work, quiet: bool) -> None:
        self.work = work
        progress = self.last = work.dispatcher.progress
        if self._cancelled:
            work.dispatcher.cancel()
        await work.run()
        for model, cause in progress.stopped.items():  # shown every time, unlike other messages
            self.messages.append((f"{model} stopped: {cause}.", "warning"))
        if progress.answered < progress.total:
            self.messages.append((work.summary(), "warning"))
        elif not quiet:
            self.messages.append((work.summary(), "information"))
