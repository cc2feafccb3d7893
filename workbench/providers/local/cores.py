"""Choosing the embedded model's thread count. With more threads than idle cores, it is many times slower."""

import os
import time
from pathlib import Path

_MOST_THREADS = 8
_SAMPLE_SECONDS = 0.1
_BUSY_CORES_TOLERATED = 0.35


def _usable_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 2))


def threads_when_idle() -> int:
    return min(_MOST_THREADS, len(_usable_cores()))


def threads_when_busy() -> int:
    """Return a thread count that is safe while other work is running."""
    return max(1, min(_MOST_THREADS, len(_usable_cores()) // 2))


def _cpu_ticks() -> tuple[int, int]:
    """Return the idle ticks and the total ticks so far, on the cores that this process may use."""
    names = {f"cpu{number}" for number in _usable_cores()}
    idle = 0
    total = 0
    for line in Path("/proc/stat").read_text().splitlines():
        columns = line.split()
        if columns[0] in names:
            ticks = [int(column) for column in columns[1:9]]
            idle += ticks[3] + ticks[4]  # idle and iowait
            total += sum(ticks)
    return idle, total


def are_idle() -> bool:
    """Return whether the cores are idle now.

    Return False if that is unknown (as outside Linux), or makes no difference.
    """
    if threads_when_idle() == threads_when_busy():
        return False
    try:
        idle_before, total_before = _cpu_ticks()
        time.sleep(_SAMPLE_SECONDS)
        idle_after, total_after = _cpu_ticks()
    except (OSError, ValueError, IndexError):
        return False
    idle_share = (idle_after - idle_before) / max(1, total_after - total_before)
    idle_cores = idle_share * len(_usable_cores())
    return idle_cores > threads_when_idle() - _BUSY_CORES_TOLERATED
