"""Telling whichever front end is open how far a slow load has come."""

from collections.abc import Callable

OnStep = Callable[[str, int, int], None]
"""Called with what is being done, and how much of it is done out of how much (0: unknown)."""

watchers: list[OnStep] = []


def step(what: str, done: int, total: int) -> None:
    """The last call has `done` equal to `total`."""
    for watcher in watchers:
        watcher(what, done, total)
