"""Reporting the progress of slow work to whichever front end is open, and stopping work that nobody waits for."""

import threading
from collections.abc import Callable
from contextvars import ContextVar

OnStep = Callable[[str, int, int], None]
"""A progress callback: what is being done, how much is done, and the total (0 if unknown)."""

watchers: list[OnStep] = []
cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)
"""An event that is set when a dialog closes, for the thread that does that dialog's work."""


class Cancelled(BaseException):
    """The signal that ends cancelled work. It is not an Exception, so that no handler for bad files catches it."""


def stop_if_cancelled() -> None:
    event = cancellation.get()
    if event is not None and event.is_set():
        raise Cancelled


def step(what: str, done: int, total: int) -> None:
    """Report progress to every watcher. The last call for a piece of work has `done` equal to `total`."""
    try:
        if done < total:
            stop_if_cancelled()
    except Cancelled:
        done = total
        raise
    finally:
        for watcher in watchers:
            watcher(what, done, total)
