"""What the readers of every format share: records, size limits, and text in any encoding."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from workbench.errors import WorkbenchError
from workbench.fileio import encoding_of
from workbench.text import encodable

MAX_BYTES = 1 << 30
MAX_DEPTH = 100
_BINARY_SIGNATURES = (
    b"\xd0\xcf\x11\xe0",  # XLS and DOC
    b"PK\x03\x04",  # ZIP
    b"%PDF",
    b"SQLite f",
    b"ARROW1",
    b"\xff\xff\xff\xff",  # an Arrow stream
)

Note = Callable[[str], None]
"""A callback for something that the user should know, and that is not an error."""

IsHeader = Callable[[Collection[str]], bool]
"""Whether these are the field names of a record. It is passed a table's row as a list, or a JSON object as a dict."""


class Record(NamedTuple):
    """One row of a table, or one JSON object."""

    place: str
    """Where it is, for messages: "qa.csv, row 14"."""
    fields: dict[str, Any]
    is_table_row: bool = False
    """In a table's row every value is text, even a list."""


class Numeral(float):
    """A JSON number that remembers its spelling, so that the answer 1.50 stays "1.50"."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def discard_note(message: str) -> None:
    """The `Note` for a read whose notes nobody needs."""


def too_large_unpacked(path: Path) -> WorkbenchError:
    return WorkbenchError(f"{path}: unpacks to more than the limit of 1 GB. Split it.")


def head_of(path: Path) -> bytes:
    """The file's first bytes. Raises if the file is unreadable, empty or too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise WorkbenchError(f"{path}: larger than the limit of 1 GB. Split it.")
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be read ({error.strerror}).") from error
    if not head:
        raise WorkbenchError(f"{path}: the file is empty.")
    return head


def text_lines(path: Path, note: Note) -> Iterator[str]:
    """The file's lines, with their endings. Only CR and LF end a line, never U+2028."""
    if head_of(path).startswith(_BINARY_SIGNATURES):
        raise WorkbenchError(f"{path}: not a supported format. Save it as CSV, XLSX, Parquet or JSON Lines.")
    content = path.read_bytes()
    encoding = encoding_of(content)
    if not (content.isascii() or encoding.lower().startswith("utf")):
        note(f"{path} is not UTF-8, and was read as {encoding}. If its letters look wrong, save it as UTF-8.")
    del content
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        try:
            for number, line in enumerate(file, 1):
                has_invalid_bytes = not line.isascii() and encodable(line) is not line
                if has_invalid_bytes:
                    raise WorkbenchError(f"{path}, line {number}: not valid {encoding}. Save the file as UTF-8.")
                yield line.lstrip("\ufeff")
        except UnicodeError as error:
            raise WorkbenchError(f"{path}: not valid {encoding}. The file may be cut off.") from error
