"""Awaiting blocking work that may never finish."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from workbench import steps

T = TypeVar("T")


def in_daemon_thread(call: Callable[[], T]) -> "asyncio.Future[T]":
    """Run a blocking call in a new daemon thread.

    Unlike a pool's thread, a daemon cannot hold up Ctrl-C during a download or a call that hangs.
    If the caller is cancelled, the call ends at its next `steps.stop_if_cancelled`.
    """
    future: Future[T] = Future()
    cancelled = threading.Event()

    def work() -> None:
        steps.cancellation.set(cancelled)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except (Exception, steps.Cancelled) as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    awaited = asyncio.wrap_future(future)
    awaited.add_done_callback(lambda _: cancelled.set())
    return awaited


def loop_in_daemon_thread() -> asyncio.AbstractEventLoop:
    """Start an event loop in a new daemon thread. It runs until it is stopped."""
    loop = asyncio.new_event_loop()

    def work() -> None:
        loop.run_forever()
        loop.close()

    threading.Thread(target=work, daemon=True).start()
    return loop
