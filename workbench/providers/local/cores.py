"""How many threads the embedded model may use. With more than there are idle cores, it slows down many times over."""

import os
import time
from pathlib import Path

MOST = 8
_LOOK = 0.1  # seconds


def _own() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 2))


def all_cores() -> int:
    return min(MOST, len(_own()))


def some_cores() -> int:
    """A share that is safe beside other work."""
    return max(1, min(MOST, len(_own()) // 2))


def _ticks() -> tuple[int, int]:
    """Idle and in all, on the cores that this process may use."""
    names = {f"cpu{number}" for number in _own()}
    rows = [
        list(map(int, row[1:9]))
        for row in map(str.split, Path("/proc/stat").read_text().splitlines())
        if row[0] in names
    ]
    return sum(row[3] + row[4] for row in rows), sum(map(sum, rows))


def are_idle() -> bool:
    """False where it cannot be told, as outside Linux, or makes no difference."""
    if all_cores() == some_cores():
        return False
    try:
        idle, whole = _ticks()
        time.sleep(_LOOK)
        later_idle, later_whole = _ticks()
    except (OSError, ValueError, IndexError):
        return False
    return (later_idle - idle) / max(1, later_whole - whole) * len(_own()) > all_cores() - 0.35
