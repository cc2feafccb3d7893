"""What the readers of every format share: records, size limits, and text in any encoding."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from workbench.errors import WorkbenchError
from workbench.fileio import encoding_of
from workbench.text import encodable

MAX_BYTES = 1 << 30
MAX_DEPTH = 100
_EXAMINED_BYTES = 48 << 20  # for the encoding, whose detection takes twice as much memory
# Unsupported formats, keyed by a pattern for their first bytes.
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file (XLS, DOC)",
    rb"%PDF": "a PDF",
    rb"SQLite f": "a SQLite database",
    rb"(?s).{8}DUCK": "a DuckDB database",
    rb"ARROW1|\xff\xff\xff\xff|FEA1": "an Arrow or Feather file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x89HDF": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy file",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\x00-\x1f]": "an ORC file",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"(?s).{257}ustar": "a tar archive",
    rb"(?i)\s*<(?:!doctype html|html)": "a web page (HTML)",
    rb"(?:\xef\xbb\xbf)?<\?xml": "an XML file",
    rb"version https://git-lfs": "a Git LFS pointer, without its data",
}


Note = Callable[[str], None]
"""A callback for something that the user should know, and that is not an error."""

IsHeader = Callable[[Collection[str]], bool]
"""A test of whether these are a record's field names. It takes a table row as a list, or a JSON object as a dict."""


class Record(NamedTuple):
    """One row of a table, or one JSON object."""

    place: str
    """The record's location, for use in messages: "qa.csv, row 14"."""
    fields: dict[str, Any]
    is_table_row: bool = False
    """Whether the record is a table row, in which every value is text, even a list."""


class Numeral(float):
    """A JSON number that remembers its spelling, so that the answer 1.50 stays "1.50"."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def discard_note(message: str) -> None:
    """Ignore the message. Pass this as the `Note` when nobody needs the notes."""


def too_large_unpacked(path: Path) -> WorkbenchError:
    return WorkbenchError(f"{path}: the unpacked file exceeds the limit of 1 GB. Split it.")


def unsupported_format(path: Path, format_name: str) -> WorkbenchError:
    return WorkbenchError(
        f"{path} is {format_name}, which is not a supported format. Use CSV, XLSX, Parquet, JSON or YAML."
    )


def head_of(path: Path) -> bytes:
    """Return the file's first bytes. Raise an error if the file is unreadable, empty or too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise WorkbenchError(f"{path}: the file exceeds the limit of 1 GB. Split it.")
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise WorkbenchError(f"{path}: the file cannot be read ({error.strerror}).") from error
    if not head:
        raise WorkbenchError(f"{path}: the file is empty.")
    return head


def text_lines(path: Path, note: Note) -> Iterator[str]:
    """Yield the file's lines, with their endings. Only CR and LF end a line, never U+2028."""
    head = head_of(path)
    for signature, format_name in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise unsupported_format(path, format_name)
    with path.open("rb") as binary:
        content = binary.read(_EXAMINED_BYTES) + binary.readline()
    encoding = encoding_of(content)
    if not (content.isascii() or encoding.lower().startswith("utf")):
        note(f"{path} is not UTF-8, and was read as {encoding}. If its letters look wrong, save it as UTF-8.")
    del content
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        try:
            for number, line in enumerate(file, 1):
                has_invalid_bytes = not line.isascii() and encodable(line) is not line
                if has_invalid_bytes:
                    raise WorkbenchError(
                        f"{path}, line {number}: the text is not valid {encoding}. Save the file as UTF-8."
                    )
                yield line.lstrip("\ufeff")
        except UnicodeError as error:
            raise WorkbenchError(f"{path}: the text is not valid {encoding}. The file may be cut off.") from error
