"""Run locks, which mark a run as in progress. Each is a file lock, so it is always released when its process ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.store.database import Store

_WAIT_SECONDS = 0.5


def _lock_file(store: Store, run_id: int) -> Path:
    """Return the path of a run's lock file.

    The file is never removed: a process that waited on the removed file would hold it while another held a new one.
    """
    return Path(f"{store.path.resolve()}-locks") / str(run_id)


def _try_lock(path: Path, timeout: float) -> sqlite3.Connection | None:
    """Lock the file, and return the connection that holds the lock, or None if someone else holds it.

    It uses SQLite's own locks, because they work on every platform.
    """
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            connection.close()
            return None
        # Any other failure means that the file system cannot lock. The run then continues without a lock.
    return connection


@contextmanager
def lock_run(store: Store, run_id: int) -> Iterator[None]:
    """Hold the run lock for the length of the block. Raises if someone else holds it."""
    path = _lock_file(store, run_id)
    try:
        path.parent.mkdir(exist_ok=True)
        lock = _try_lock(path, _WAIT_SECONDS)
    except (sqlite3.Error, OSError) as error:
        raise WorkbenchError(f"{path}: cannot be created. Check the folder's permissions and the disk.") from error
    if lock is None:
        raise WorkbenchError(f"Run {run_id} is still running elsewhere. Let it finish, or stop it first.")
    with closing(lock):
        yield


def is_run_locked(store: Store, run_id: int) -> bool:
    path = _lock_file(store, run_id)
    if not path.exists():
        return False
    with suppress(sqlite3.Error):
        lock = _try_lock(path, timeout=0)
        if lock is None:
            return True
        lock.close()
    return False
