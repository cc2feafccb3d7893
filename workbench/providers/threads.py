"""Awaiting blocking work that may never finish."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
IMPORT_LOCK = threading.RLock()
"""Held while a thread imports an SDK or another user of httpx. Two that import httpx at once can crash."""


def in_daemon_thread(call: Callable[[], T]) -> "asyncio.Future[T]":
    """Run a blocking call in a new daemon thread.

    Unlike a pool's thread, a daemon cannot hold up Ctrl-C during a download or a call that hangs.
    """
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)


def loop_in_daemon_thread() -> asyncio.AbstractEventLoop:
    """Start an event loop in a new daemon thread. It runs until it is stopped."""
    loop = asyncio.new_event_loop()

    def work() -> None:
        loop.run_forever()
        loop.close()

    threading.Thread(target=work, daemon=True).start()
    return loop
