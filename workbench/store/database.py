"""Opening the database safely, and turning SQLite's errors into messages."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, Self

from workbench.errors import StoreBusy, StoreError
from workbench.store.migrations import APPLICATION_ID, VERSION, migrate

_BUSY_TIMEOUT = 60.0
_CHECKED_UP_TO = 32 << 20  # bytes; a larger file would slow every start, so `doctor` checks it
_ELSEWHERE = "choose another file with --db"
_CAUSES = {
    "SQLITE_FULL": "the disk is full. Free some space, then resume",
    "SQLITE_IOERR": "the disk is full or failing. Free some space, then resume",
    "SQLITE_READONLY": f"the database is read-only. Make it and its folder writable, or {_ELSEWHERE}",
    "SQLITE_CANTOPEN": f"cannot be opened. Check its folder and permissions, or {_ELSEWHERE}",
    "SQLITE_CORRUPT": f"the database is damaged. Restore a copy, try sqlite3's .recover, or {_ELSEWHERE}",
    "SQLITE_NOTADB": f"not a SQLite database, or a damaged one. Restore a copy, or {_ELSEWHERE}",
    "SQLITE_BUSY": "another program keeps the database locked. Close it, then try again",
}


def _file_at(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows network path becomes part of the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"


class Store:
    """One connection, for one thread. With `write=False` it creates nothing, opens read-only files, and is frozen."""

    def __init__(self, path: Path, *, write: bool = True, verify: bool = True) -> None:
        self.path = path = path.absolute()  # a python: application may change the working folder
        try:
            exists = path.exists()
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"{path}: cannot be created ({error.strerror}); {_ELSEWHERE}.") from error
        self.read_only = exists and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
        if write and self.read_only:
            raise self._error("SQLITE_READONLY")
        address = sqlite_uri(path.resolve())
        if self.read_only:
            address += "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
        with self._explained():
            self._connection = sqlite3.connect(
                address if exists or write else ":memory:", timeout=_BUSY_TIMEOUT, uri=True, isolation_level=None
            )
            try:
                self._prepare(verify and exists and path.stat().st_size <= _CHECKED_UP_TO)
            except BaseException:
                self._connection.close()
                raise
        self._file = _file_at(path)
        if not write:
            self.freeze()

    def _prepare(self, verify: bool) -> None:
        owner, version, tables = self.one(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if owner != APPLICATION_ID and (tables or owner):
            raise StoreError(f"{self.path}: this is another program's database; {_ELSEWHERE}.")
        if version > VERSION or (tables and self.one("SELECT count(*) FROM _sqlite_migrations")[0] > VERSION):
            raise StoreError(f"{self.path}: written by a newer rgb-workbench. Upgrade, or {_ELSEWHERE}.")
        if verify:
            self.verify()
        if version < VERSION:
            if self.read_only:  # an earlier release's file is brought up to date in a temporary copy
                with closing(self._connection) as original:
                    self._connection = sqlite3.connect("", isolation_level=None)
                    original.backup(self._connection)
            with self.transaction():
                try:
                    migrate(self._connection)
                except (ValueError, LookupError, TypeError, AttributeError) as error:  # rows that were edited by hand
                    raise self._error("SQLITE_CORRUPT") from error
        deadline = time.monotonic() + _BUSY_TIMEOUT
        while not self.read_only and self.one("PRAGMA journal_mode")[0] not in ("wal", "memory"):
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # SQLite does not wait for this lock itself
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        # In WAL mode this survives a killed process; only a power cut can cost the last commits.
        self._connection.execute("PRAGMA synchronous = NORMAL")

    def freeze(self) -> None:
        """Write nothing more, and read one state throughout, so that figures agree while a run goes on."""
        self.execute("PRAGMA query_only = ON")
        self.execute("BEGIN")

    def verify(self) -> None:
        if self.one("PRAGMA quick_check(1)") != ("ok",):
            raise self._error("SQLITE_CORRUPT")

    def check_in_place(self) -> None:
        """SQLite goes on writing to a file that was moved or deleted, where nobody would look for it."""
        if _file_at(self.path) != self._file:
            with suppress(sqlite3.Error):  # what is in the log stays behind, unless it is written through now
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            raise StoreError(
                f"{self.path}: the database was moved or deleted, so nothing more was sent. "
                "If it was moved, it holds what had arrived: resume with --db and its new place."
            )

    def _error(self, code: str, otherwise: str = "") -> StoreError:
        cause = _CAUSES.get("_".join(code.split("_")[:2]), f"the database cannot be used ({otherwise})")
        return (StoreBusy if code.startswith("SQLITE_BUSY") else StoreError)(f"{self.path}: {cause}.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._error(getattr(error, "sqlite_errorname", ""), str(error)) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once: a reader that upgrades later would fail instead of waiting."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.Error):
                    self._connection.rollback()

    def execute(self, sql: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except sqlite3.Error:
            with self._explained():
                raise

    def insert(self, table: str, columns: Mapping[str, Any], on_conflict: str = "ABORT") -> int:
        """The new row's id; 0 if it was ignored."""
        sql = f"INSERT OR {on_conflict} INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        cursor = self.execute(sql, tuple(columns.values()))
        return (cursor.lastrowid or 0) if cursor.rowcount else 0

    def named(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Rows that are read by the names of their columns."""
        with self._explained():
            cursor = self._connection.cursor()
            cursor.row_factory = sqlite3.Row
            return cursor.execute(sql, values).fetchall()

    def one(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """The first row, or None."""
        return next(iter(self.all(sql, values)), None)

    def all(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, values).fetchall()

    def each(self, sql: str, values: Sequence[Any] = ()) -> Iterator[Any]:
        with self._explained():
            yield from self._connection.execute(sql, values)

    def revision(self) -> tuple[int, int]:
        """Changes whenever this or any other connection has written."""
        return self.one("PRAGMA data_version")[0], self._connection.total_changes

    def interrupt(self) -> None:
        """End the statement that is running. Any thread may call it."""
        with suppress(sqlite3.ProgrammingError):  # closed meanwhile
            self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
