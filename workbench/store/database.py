"""Opening the database safely, and turning SQLite's errors into messages."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, Self

from workbench.errors import StoreBusy, StoreError
from workbench.store.migrations import APPLICATION_ID, VERSION, create_schema, migrate

_BUSY_TIMEOUT = 60.0  # seconds
_MAX_VERIFIED_BYTES = 32 * 1024 * 1024  # verifying a larger file would slow every start, so `doctor` does it
_USE_ANOTHER_FILE = "choose another file with --db"
_MESSAGES = {
    "SQLITE_FULL": "the disk is full. Free some space, then resume",
    "SQLITE_IOERR": "the disk is full or failing. Free some space, then resume",
    "SQLITE_READONLY": f"the database is read-only. Make it and its folder writable, or {_USE_ANOTHER_FILE}",
    "SQLITE_CANTOPEN": f"the file cannot be opened. Check its folder and permissions, or {_USE_ANOTHER_FILE}",
    "SQLITE_CORRUPT": f"the database is damaged. Restore a copy, try sqlite3's .recover, or {_USE_ANOTHER_FILE}",
    "SQLITE_NOTADB": f"the file is not a SQLite database, or is damaged. Restore a copy, or {_USE_ANOTHER_FILE}",
    "SQLITE_BUSY": "another program keeps the database locked. Close it, then try again",
}


def _file_identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of the file at this path, or None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_writable(path: Path) -> bool:
    has_write_permission = bool(path.stat().st_mode & 0o222)
    return has_write_permission and os.access(path, os.W_OK)


def sqlite_uri(path: PurePath) -> str:
    """Return the `file:` URI by which SQLite opens a path."""
    location = path.as_uri().removeprefix("file://")
    if location.startswith("/"):
        return f"file://{location}"
    # SQLite allows no host in a URI, so the server of a Windows network path becomes part of the path.
    return f"file:////{location}"


class Store:
    """One connection to the database, for one thread.

    With `write=False` it creates no file, can open a read-only one, and reads a single snapshot (see `freeze`).
    """

    def __init__(self, path: Path, *, write: bool = True, verify: bool = True) -> None:
        self.path = path.absolute()  # a python: application may change the working folder
        try:
            exists = self.path.exists()
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"{self.path}: cannot be created ({error.strerror}); {_USE_ANOTHER_FILE}.") from error
        self.read_only = exists and not _is_writable(self.path)
        if write and self.read_only:
            raise self._error("SQLITE_READONLY")

        uri = self._uri() if exists or write else ":memory:"
        with self._translate_errors():
            self._connection = sqlite3.connect(uri, timeout=_BUSY_TIMEOUT, uri=True, isolation_level=None)
            try:
                self._prepare(verify=verify and exists and self.path.stat().st_size <= _MAX_VERIFIED_BYTES)
            except BaseException:
                self._connection.close()
                raise
        self._opened_file = _file_identity(self.path)
        if not write:
            self.freeze()

    def _uri(self) -> str:
        uri = sqlite_uri(self.path.resolve())
        if not self.read_only:
            return uri
        has_write_ahead_log = Path(f"{self.path}-wal").exists()
        return f"{uri}?mode=ro" if has_write_ahead_log else f"{uri}?immutable=1"

    def _prepare(self, verify: bool) -> None:
        version = self._checked_schema_version()
        if verify:
            self.verify()
        if version < VERSION:
            self._migrate()
        if not self.read_only:
            self._enable_write_ahead_log()
        # In WAL mode this survives a killed process; only a power cut can cost the last commits.
        self._connection.execute("PRAGMA synchronous = NORMAL")

    def _checked_schema_version(self) -> int:
        """Return the file's schema version. Raise if another program or a newer release wrote the file."""
        application_id, version, table_count = self.one(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        is_blank = not table_count and not application_id
        if application_id != APPLICATION_ID and not is_blank:
            raise StoreError(f"{self.path}: this is another program's database; {_USE_ANOTHER_FILE}.")
        if version > VERSION or (table_count and self._applied_migrations() > VERSION):
            raise StoreError(f"{self.path}: a newer rgb-workbench wrote this file. Upgrade, or {_USE_ANOTHER_FILE}.")
        return int(version)

    def _applied_migrations(self) -> int:
        return int(self.one("SELECT count(*) FROM _sqlite_migrations")[0])

    def _migrate(self) -> None:
        if self.read_only:  # an earlier release's file is brought up to date in a temporary copy
            self._use_temporary_copy()
        with self.transaction():
            is_blank = self.one("SELECT 1 FROM sqlite_master LIMIT 1") is None
            if is_blank:
                create_schema(self._connection)
                return
            try:
                migrate(self._connection)
            except (ValueError, LookupError, TypeError, AttributeError) as error:  # rows that were edited by hand
                raise self._error("SQLITE_CORRUPT") from error

    def _enable_write_ahead_log(self) -> None:
        """Switch to WAL mode. SQLite does not wait for the lock that this needs, so it is retried here."""
        deadline = time.monotonic() + _BUSY_TIMEOUT
        while self.one("PRAGMA journal_mode")[0] not in ("wal", "memory"):
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def freeze(self) -> None:
        """Stop writing, and read one snapshot from now on, so that figures agree while a run goes on."""
        self.execute("PRAGMA query_only = ON")
        self.execute("BEGIN")

    @contextmanager
    def unfrozen(self) -> Iterator[None]:
        """Allow writing for a while. A read-only file is replaced by a temporary copy, which takes the writes."""
        if not self.one("PRAGMA query_only")[0]:
            yield
            return
        self.execute("COMMIT")
        self.execute("PRAGMA query_only = OFF")
        if self.read_only:
            self._use_temporary_copy()
        try:
            yield
        finally:
            self.freeze()

    def _use_temporary_copy(self) -> None:
        with closing(self._connection) as original:
            self._connection = sqlite3.connect("", isolation_level=None)
            original.backup(self._connection)

    def verify(self) -> None:
        """Raise if SQLite's quick integrity check finds damage."""
        if self.one("PRAGMA quick_check(1)") != ("ok",):
            raise self._error("SQLITE_CORRUPT")

    def check_in_place(self) -> None:
        """Raise if the file was moved or deleted.

        SQLite would keep writing to it, and the user would not find the data.
        """
        if _file_identity(self.path) == self._opened_file:
            return
        # The write-ahead log stays behind at the old path, so its content must go into the file now.
        with suppress(sqlite3.Error):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        raise StoreError(
            f"{self.path}: the database was moved or deleted, so nothing more was sent. "
            "If it was moved, it holds the responses that had arrived: resume with --db and its new path."
        )

    def _error(self, code: str, detail: str = "") -> StoreError:
        """Return the error for a SQLite result code. `detail` is shown for a code that has no message of its own."""
        primary_code = "_".join(code.split("_")[:2])  # SQLITE_IOERR_WRITE is a kind of SQLITE_IOERR
        message = _MESSAGES.get(primary_code, f"the database cannot be used ({detail})")
        error_type = StoreBusy if primary_code == "SQLITE_BUSY" else StoreError
        return error_type(f"{self.path}: {message}.")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._error(getattr(error, "sqlite_errorname", ""), str(error)) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open a write transaction, or join the one that is already open.

        It takes the write lock at once: a reader that upgrades later would fail instead of waiting.
        """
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
        # The context manager is entered only on failure, since this is a hot path.
        try:
            return self._connection.execute(sql, values)
        except sqlite3.Error:
            with self._translate_errors():
                raise

    def insert(self, table: str, columns: Mapping[str, Any], on_conflict: str = "ABORT") -> int:
        """Insert a row, and return its id, or 0 if it was ignored."""
        names = ", ".join(columns)
        placeholders = ", ".join("?" * len(columns))
        sql = f"INSERT OR {on_conflict} INTO {table} ({names}) VALUES ({placeholders})"
        cursor = self.execute(sql, tuple(columns.values()))
        if not cursor.rowcount:
            return 0
        return cursor.lastrowid or 0

    def named(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Return all rows, each indexed by column name."""
        with self._translate_errors():
            cursor = self._connection.cursor()
            cursor.row_factory = sqlite3.Row
            return cursor.execute(sql, values).fetchall()

    def one(self, sql: str, values: Sequence[Any] = ()) -> Any:
        """Return the first row as a tuple, or None if there is none."""
        rows = self.all(sql, values)
        return rows[0] if rows else None

    def all(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Return all rows, as tuples."""
        with self._translate_errors():
            return self._connection.execute(sql, values).fetchall()

    def column(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Return the values of a query that selects one column."""
        with self._translate_errors():
            return [value for (value,) in self._connection.execute(sql, values)]

    def each(self, sql: str, values: Sequence[Any] = ()) -> Iterator[Any]:
        """Yield the rows as tuples, one at a time."""
        with self._translate_errors():
            yield from self._connection.execute(sql, values)

    def revision(self) -> tuple[int, int]:
        """Return a value that changes whenever this or any other connection has written."""
        (data_version,) = self.one("PRAGMA data_version")  # counts only other connections' writes
        return data_version, self._connection.total_changes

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
