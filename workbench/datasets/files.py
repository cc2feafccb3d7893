"""Reading a user's file as text, whatever its encoding."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

from workbench.errors import WorkbenchError

MAX_BYTES = 1 << 30
MAX_DEPTH = 100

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


def _encoding(path: Path, note: Note) -> str:
    head = head_of(path)
    for mark, name in (
        (codecs.BOM_UTF32_LE, "utf-32"),
        (codecs.BOM_UTF16_LE, "utf-16"),
        (codecs.BOM_UTF16_BE, "utf-16"),
    ):
        if head.startswith(mark):
            return name
    for nuls, name in ((head[1:40:2], "utf-16-le"), (head[0:40:2], "utf-16-be")):
        if nuls.count(0) > len(nuls) / 2:
            return name
    if head.startswith((b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"%PDF", b"SQLite f", b"ARROW1", b"\xff\xff\xff\xff")):
        raise WorkbenchError(f"{path}: not a format that is read here. Save it as CSV, XLSX, Parquet or JSON Lines.")
    decoder, line, wide = codecs.getincrementaldecoder("utf-8")(), 1, False
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            try:
                wide |= not decoder.decode(block).isascii()
            except UnicodeDecodeError as error:
                before = error.object[: error.start]
                return _legacy_encoding(
                    path, error.object, line + before.count(b"\n"), wide or not before.isascii(), note
                )
            line += block.count(b"\n")
    if decoder.getstate()[0] and wide:
        raise WorkbenchError(f"{path}, line {line}: ends in the middle of a character. The file may be cut off.")
    return "cp1252" if decoder.getstate()[0] else "utf-8-sig"


def _legacy_encoding(path: Path, block: bytes, line: int, partly_utf8: bool, note: Note) -> str:
    high = re.findall(rb"[\x80-\xff]+", block)
    # Western text has an accent here and there; other scripts come in long runs of high bytes.
    runs = sum(len(run) for run in high if len(run) > 3) > sum(map(len, high)) / 2
    if partly_utf8 or runs:
        raise WorkbenchError(f"{path}, line {line}: neither UTF-8 nor Windows-1252. Save the file as UTF-8.")
    note(f"{path} is not UTF-8, and was read as Windows-1252.")
    return "cp1252"


def text_lines(path: Path, note: Note) -> Iterator[str]:
    """Lines with their endings. Only CR and LF end one, never U+2028."""
    encoding = _encoding(path, note)
    number = 0
    file: TextIO
    try:
        with path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(file, 1):  # noqa: B007
                yield line.lstrip("\ufeff")
    except UnicodeError as error:
        raise WorkbenchError(f"{path}, after line {number}: not valid {encoding}. Save it as UTF-8.") from error
