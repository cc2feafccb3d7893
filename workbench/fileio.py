"""Writing files atomically, and reading text in any encoding."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError

_SQLITE_HEADER = b"SQLite format 3\0"
_SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")


def _is_database(path: Path) -> bool:
    # Look for the write-ahead log first, to avoid opening a database that is in use: closing a file drops every
    # lock that this process holds on it, SQLite's too.
    if Path(f"{path}-wal").exists():
        return path.exists()
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False


def check_output(path: Path) -> None:
    """Raise if the path is a SQLite database, or one of the files that SQLite keeps beside it."""
    target = os.path.realpath(path)
    companion_of = [target.removesuffix(ending) for ending in _SQLITE_COMPANIONS if target.endswith(ending)]
    if any(_is_database(Path(name)) for name in (*companion_of, target)):
        raise WorkbenchError(f"{path} is a database, so it is not overwritten. Choose another name for the output.")


def _is_stream(path: Path) -> bool:
    """Return whether the path is a pipe, a device, or the file that stdout or stderr already goes to."""
    if not path.exists():
        return False
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        return True
    with suppress(OSError):
        return any(os.path.samestat(status, os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _replace_atomically(target: Path, blocks: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        with partial.open("wb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.writelines(blocks)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace a file atomically, following symlinks and keeping its mode. A pipe or device is appended to."""
    blocks = [content] if isinstance(content, bytes) else content
    try:
        check_output(path)
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.writelines(blocks)
        else:
            _replace_atomically(Path(os.path.realpath(path)), blocks)
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be written ({error.strerror}).") from error


def encoding_of(content: bytes) -> str:
    """Detect the text encoding of a file's bytes."""
    import chardet

    # The escape-based encodings are ruled out, since plain ASCII can pass for them.
    detected = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        prefer_superset=False,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext"],
    )
    encoding = detected["encoding"]
    if encoding is None or encoding == "ascii":  # the content may be only the start of its file
        return "utf-8"
    return encoding


def read_text(path: Path) -> str:
    """Read a file in whatever encoding it was saved, with its line endings as they are."""
    try:
        content = path.read_bytes()
        return content.decode(encoding_of(content))
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be read ({error.strerror}).") from error
    except UnicodeError as error:
        raise WorkbenchError(f"{path}: the file is not text, or is damaged. Save it as UTF-8.") from error
