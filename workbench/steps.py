"""Reporting the progress of slow work to whichever front end is open."""

from collections.abc import Callable

OnStep = Callable[[str, int, int], None]
"""A progress callback: what is being done, how much is done, and the total (0 if unknown)."""

watchers: list[OnStep] = []


def step(what: str, done: int, total: int) -> None:
    """Report progress to every watcher. The last call for a piece of work has `done` equal to `total`."""
    for watcher in watchers:
        watcher(what, done, total)
