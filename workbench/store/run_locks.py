"""Which runs are being worked on. A claim is a file lock, so it ends with its process, however that ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.store.database import Store


def _lock_file(store: Store, run_id: int) -> Path:
    """Never removed: whoever waited on a removed file would hold it while a newcomer held its successor."""
    return Path(f"{store.path.resolve()}-locks") / str(run_id)


def _lock(path: Path, wait: float) -> sqlite3.Connection | None:
    """SQLite's own locks work on every platform. None: someone else holds it."""
    connection = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            connection.close()
            return None
    return connection


@contextmanager
def lock_run(store: Store, run_id: int) -> Iterator[None]:
    path = _lock_file(store, run_id)
    try:
        path.parent.mkdir(exist_ok=True)
        lock = _lock(path, 0.5)
    except (sqlite3.Error, OSError) as error:
        raise WorkbenchError(f"{path}: cannot be created. Check the folder's permissions and the disk.") from error
    if lock is None:
        raise WorkbenchError(f"Run {run_id} is still going elsewhere. Let it finish, or stop it first.")
    with closing(lock):
        yield


def is_run_locked(store: Store, run_id: int) -> bool:
    path = _lock_file(store, run_id)
    if not path.exists():
        return False
    with suppress(sqlite3.Error):
        if (lock := _lock(path, 0)) is None:
            return True
        lock.close()
    return False
