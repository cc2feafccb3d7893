"""Reading a user's file as text, whatever its encoding."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from workbench.errors import WorkbenchError
from workbench.fileio import encoding_of
from workbench.text import encodable

MAX_BYTES = 1 << 30
MAX_DEPTH = 100
_OTHER_FORMATS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"%PDF", b"SQLite f", b"ARROW1", b"\xff\xff\xff\xff")
Note = Callable[[str], None]
"""Takes something that the user should know, and that is no error."""

IsRecord = Callable[[Collection[str]], bool]


class Record(NamedTuple):
    place: str
    fields: dict[str, Any]
    in_cells: bool = False
    """Whether it is a table's row, in which a list is written as text."""


class Numeral(float):
    """A JSON number that remembers its spelling, so that the answer 1.50 stays "1.50"."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def head_of(path: Path) -> bytes:
    """The file's first bytes, once it has passed the checks that every input must."""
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
    """Lines with their endings. Only CR and LF end one, never U+2028."""
    if head_of(path).startswith(_OTHER_FORMATS):
        raise WorkbenchError(f"{path}: not a format that is read here. Save it as CSV, XLSX, Parquet or JSON Lines.")
    encoding = encoding_of(path.read_bytes())
    if not encoding.lower().startswith("utf"):
        note(f"{path} is not UTF-8, and was read as {encoding}. If its letters look wrong, save it as UTF-8.")
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        try:
            for number, line in enumerate(file, 1):
                if not line.isascii() and encodable(line) is not line:
                    raise WorkbenchError(f"{path}, line {number}: not valid {encoding}. Save the file as UTF-8.")
                yield line.lstrip("\ufeff")
        except UnicodeError as error:
            raise WorkbenchError(f"{path}: not valid {encoding}. The file may be cut off.") from error
