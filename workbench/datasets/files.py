"""Reading a user's file as records, whatever its format and encoding. Formats are told by content."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

from workbench.errors import WorkbenchError

MAX_BYTES = 1 << 30
MAX_DEPTH = 100

Note = Callable[[str], None]
"""Takes something that the user should know, and that is no error."""


class Record(NamedTuple):
    place: str
    fields: dict[str, Any]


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
    if head.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PK\x03\x04", b"%PDF", b"SQLite f", b"PAR1")):
        raise WorkbenchError(f"{path}: not a format that is read here. Save it as CSV, XLSX or JSON Lines.")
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


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] != value:
                raise ValueError(f'"{key}" is given twice')
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Numeral, strict=False)
_SPACE = re.compile(r"\s*")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [item for item in level if type(item) in (list, dict)]
        if not level:
            return False
        level = [inner for item in level for inner in (item.values() if type(item) is dict else item)]
    return True


def json_values(text: str, path: Path | str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each value in `text`, with the line that it starts on."""
    start, line, counted = len(text) - len(text.lstrip()), first_line, 0
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
            if _too_deep(value):
                raise RecursionError
        except RecursionError:
            raise WorkbenchError(f"{path}, line {line}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
        except json.JSONDecodeError as error:
            cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            where = first_line + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            cause = "the JSON is cut off" if cut else f"not valid JSON ({error.msg}, column {error.colno})"
            raise WorkbenchError(f"{path}, line {where}: {cause}. Repair or remove it.") from None
        except ValueError as error:
            raise WorkbenchError(f"{path}, line {line}: {str(error)[:100]}.") from None
        yield line, value
        gap = _SPACE.match(text, end)
        start = gap.end() if gap else end


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise WorkbenchError(f"{place}: expected an object in braces, not {json.dumps(value)[:40]}.")
    return Record(place, value)


def _held_list(path: Path, value: Any, is_record: Callable[[dict[str, Any]], bool]) -> list[Any] | None:
    """The records of a file that is one value: a list, or an object that holds one."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or is_record(value):
        return None
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
    lists = {key: item for key, item in lists.items() if is_record(item[0])} or lists
    if len(lists) > 1:
        raise WorkbenchError(f"{path}: holds several lists ({', '.join(lists)}). Keep one in the file.")
    return next(iter(lists.values()), None)


def _is_whole(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def json_records(path: Path, is_record: Callable[[dict[str, Any]], bool], note: Note) -> Iterator[Record]:
    """From JSON Lines, which is read a line at a time, or from one JSON document."""
    lines = enumerate(text_lines(path, note), 1)
    opening: list[tuple[int, str]] = []
    for number, line in lines:
        if line.strip():
            opening.append((number, line))
        if len(opening) == 2:
            break
    if len(opening) == 2 and (_is_whole(opening[0][1]) or (opening[0][1][0] == "{" and _is_whole(opening[1][1]))):
        for part in (opening, lines):
            for number, line in part:
                yield from (_record(f"{path}, line {number}", value) for _, value in json_values(line, path, number))
        return
    values = list(json_values("".join(text_lines(path, lambda _: None)), path))
    held = _held_list(path, values[0][1], is_record) if len(values) == 1 else None
    if held is None:
        yield from (_record(f"{path}, line {number}", value) for number, value in values)
    else:
        yield from (_record(f"{path}, item {index}", value) for index, value in enumerate(held, 1))


def format_of(path: Path) -> str:
    """xlsx, json or table."""
    head = head_of(path)
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    plainly_json = re.match(rb'\{\s*"|\[\s*[{\[\]]', start) is not None
    named_json = path.suffix.lower() in (".json", ".jsonl") and start[:1] in b"{[`/#"  # a fence or comment is its error
    return "json" if plainly_json or named_json else "table"
