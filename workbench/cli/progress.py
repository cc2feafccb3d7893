"""Runs the engine for a command, with a progress line on stderr and a clean stop on signals."""

import asyncio
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import chdir, redirect_stdout

from workbench.cli.output import say, status_line
from workbench.engine.dispatch.dispatcher import Dispatcher
from workbench.engine.dispatch.progress import Progress
from workbench.text import bar

_LOG_EVERY = 10.0
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")


def say_above(message: str) -> None:
    status_line("")
    say(message)


def _line(progress: Progress) -> str:
    activity, share = progress.activity()
    if progress.preparing:
        return f"{activity} {'' if share is None else bar(share, 20)}"
    failed = f" · {progress.failed:,} failed" if progress.failed else ""
    done = f"{progress.finished:,}/{progress.total:,} {bar(progress.finished / max(1, progress.total), 12)}"
    return f"{done} {progress.time_left} left · {progress.money}{failed}" + (f" · {activity}" if activity else "")


async def _watch(progress: Progress) -> None:
    logged = time.monotonic()
    topics = {""}
    while True:
        await asyncio.sleep(0.1)
        if sys.stderr.isatty():
            status_line(_line(progress))
            continue
        # Without a terminal, print a line at regular intervals, and whenever something new delays the run.
        topic = "".join(filter(str.isalpha, progress.activity()[0]))
        if topic not in topics or time.monotonic() - logged > _LOG_EVERY:
            logged = time.monotonic()
            topics = topics | {topic}
            say(_line(progress))


def drive(dispatcher: Dispatcher, work: Callable[[], Awaitable[None]], quiet: bool = False) -> None:
    def stop() -> None:
        if not dispatcher.cancelled:
            say_above("Stopping. Requests in progress have two seconds to finish. Press Ctrl-C again to stop now.")
        dispatcher.cancel()

    async def main() -> None:
        loop = asyncio.get_running_loop()
        for number, handler in handlers.items():
            if number == signal.SIGINT or handler != signal.SIG_IGN:  # under nohup, a hang-up stays ignored
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        watcher = asyncio.create_task(_watch(dispatcher.progress))
        try:
            await work()
        finally:
            watcher.cancel()
            status_line("")

    handlers = {number: signal.getsignal(number) for number in signal.Signals if number.name in _STOPS}
    try:
        # A python: application may print, or change the working folder. `chdir(".")` restores it afterwards.
        with redirect_stdout(sys.stderr), chdir("."):
            asyncio.run(main())
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if not quiet or dispatcher.progress.answered < dispatcher.progress.total:
        say(dispatcher.progress.summary())
