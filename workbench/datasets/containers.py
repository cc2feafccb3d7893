"""Any file as records. Formats are told by content: JSON, tables, workbooks, Parquet, gzip, and archives of JSON."""

import gzip
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from workbench.datasets import files
from workbench.datasets.files import IsRecord, Note, Numeral, Record, head_of
from workbench.datasets.nesting import json_records, json_values, stated_model
from workbench.datasets.tables import csv_records, xlsx_records
from workbench.errors import WorkbenchError


def _too_large(path: Path) -> WorkbenchError:
    return WorkbenchError(f"{path}: unpacks to more than the limit of 1 GB. Split it.")


def _gzip_records(path: Path, is_header: IsRecord, note: Note) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as folder:
        inner = Path(folder, path.stem or "data")
        try:
            with gzip.open(path) as packed, inner.open("wb") as unpacked:
                while block := packed.read(1 << 20):
                    if unpacked.tell() + len(block) > files.MAX_BYTES:
                        raise _too_large(path)
                    unpacked.write(block)
        except (OSError, EOFError, zlib.error) as error:
            raise WorkbenchError(f"{path}: cannot be unpacked ({error}). The file may be cut off.") from error

        def renamed(text: str) -> str:
            return text.replace(str(inner), str(path))

        try:
            if head_of(inner).startswith(b"\x1f\x8b"):
                raise WorkbenchError(f"{path}: is packed twice. Unpack it once.")
            for record in read_records(inner, is_header, lambda words: note(renamed(words))):
                yield record._replace(place=renamed(record.place))
        except WorkbenchError as error:
            raise WorkbenchError(renamed(str(error))) from error


def _float_text(value: float, bits: int) -> str:
    """The shortest spelling that gives the same float of that width."""
    if bits >= 64:
        return repr(value)
    import numpy as np

    return repr(float(str(np.dtype(f"float{bits}").type(value))))


def _json_value(value: Any, kind: Any) -> Any:
    """A Parquet value of an Arrow type, as the JSON reader would give it."""
    if isinstance(value, list | tuple):
        return _as_json(value, kind and kind.value_type)
    if isinstance(value, dict):
        kinds = {field.name: field.type for field in kind.fields} if kind else {}
        return {name: _json_value(one, kinds.get(name)) for name, one in value.items()}
    if isinstance(value, float):
        return Numeral(_float_text(value, (kind and kind.bit_width) or 64))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"binary": len(value)}  # such as an image, which no role can take for text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value if isinstance(value, str | int | None) else str(value)


def _as_json(values: Iterable[Any], kind: Any) -> list[Any]:
    return [_json_value(value, kind) for value in values]


def _parquet_records(path: Path) -> Iterator[Record]:
    from arro3.io import read_parquet

    with path.open("rb") as file:  # the reader would panic, and print a trace of its own
        if file.seek(max(4, path.stat().st_size - 4)) < 8 or file.read() != b"PAR1":
            raise WorkbenchError(f"{path}: not a readable Parquet file; it may be cut off. Write it again.")
    number = size = 0
    try:
        for batch in read_parquet(path, batch_size=256):
            if (size := size + batch.nbytes) > files.MAX_BYTES:
                raise _too_large(path)
            columns = [_as_json(column.to_pylist(), column.type) for column in batch.columns]
            for row in zip(*columns, strict=True):
                number += 1
                yield Record(f"{path}, row {number}", dict(zip(batch.column_names, row, strict=True)))
    except (WorkbenchError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic of the reader is no Exception
        raise WorkbenchError(f"{path}: not a readable Parquet file ({str(error)[:100]}). Write it again.") from error


def _natural(name: str) -> list[Any]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _archive_records(path: Path, is_header: IsRecord, note: Note) -> Iterator[Record]:
    """A workbook, or a log with one JSON file for each record."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile  # Inspect packs its logs with Zstandard

    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted((name for name in set(archive.namelist()) if name.endswith(".json")), key=_natural)
            if names and sum(entry.file_size for entry in archive.infolist()) > files.MAX_BYTES:
                raise _too_large(path)
            around: dict[str, str] = {}
            for name in sorted(names, key=lambda name: "/" in name):
                for _, value in json_values(archive.read(name).decode("utf-8-sig"), f"{path}: {name}"):
                    if isinstance(value, dict) and is_header(value):
                        yield Record(f"{path}, {name}", around | value)
                    elif isinstance(value, dict):
                        around = around or stated_model(value)
    except WorkbenchError:
        raise
    except Exception as error:  # each way of packing has errors of its own
        raise WorkbenchError(
            f"{path}: not a readable XLSX workbook or log ({type(error).__name__}). Save it again."
        ) from error
    if not names:
        yield from xlsx_records(path, is_header, note)


def read_records(path: Path, is_header: IsRecord, note: Note) -> Iterator[Record]:
    head = head_of(path)
    if head.startswith(b"\x1f\x8b"):
        return _gzip_records(path, is_header, note)
    if head.startswith(b"PAR1"):
        return _parquet_records(path)
    if head.startswith(b"PK\x03\x04"):
        return _archive_records(path, is_header, note)
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    plainly_json = re.match(rb'\{\s*"|\[\s*[{\[\]]', start) is not None
    named_json = path.suffix.lower() in (".json", ".jsonl") and start[:1] in b"{[`/#"  # a fence or comment is its error
    return json_records(path, is_header, note) if plainly_json or named_json else csv_records(path, is_header, note)
