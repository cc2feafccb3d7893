"""Reading any file as records.

The format (JSON, CSV, XLSX or Parquet, compressed or not) is detected from the content.
"""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from workbench.datasets.reading import files
from workbench.datasets.reading.files import IsHeader, Note, Record, head_of, too_large_unpacked, unsupported_format
from workbench.datasets.reading.records.json_files import json_records, json_values, model_in_header, yaml_records
from workbench.datasets.reading.records.parquet import PARQUET_SIGNATURE, parquet_records
from workbench.datasets.reading.records.tables import csv_records
from workbench.datasets.reading.records.workbooks import xlsx_records
from workbench.errors import WorkbenchError

# The module that unpacks each compression format, keyed by a pattern for its first bytes.
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bz2",
    rb"\xfd7zXZ": "lzma",
    rb"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
_ZIPPED_FORMATS = {"word/document.xml": "a Word document", "content.xml": "an OpenDocument file (ODS)"}
_ZIP_SIGNATURE = b"PK\x03\x04"
_BOM_AND_WHITESPACE = b"\xef\xbb\xbf\xff\xfe \t\r\n"


def _compression_of(path: Path) -> str | None:
    head = head_of(path)
    return next((module for signature, module in _COMPRESSIONS.items() if re.match(signature, head)), None)


def _unpack(path: Path, compression: str, target: Path) -> None:
    try:
        with import_module(compression).open(path) as packed, target.open("wb") as unpacked:
            while block := packed.read(1 << 20):
                if unpacked.tell() + len(block) > files.MAX_BYTES:
                    raise too_large_unpacked(path)
                unpacked.write(block)
    except WorkbenchError:
        raise
    except Exception as error:  # each compression has errors of its own
        raise WorkbenchError(f"{path}: the file cannot be unpacked ({error}). It may be cut off.") from error


def _packed_records(
    path: Path, compression: str, is_header: IsHeader, note: Note, chosen: str | None
) -> Iterator[Record]:
    """Unpack to a temporary file and read that. Places, notes and errors name the user's file."""
    with tempfile.TemporaryDirectory() as folder:
        unpacked = Path(folder, path.stem or "data")
        _unpack(path, compression, unpacked)

        def with_original_path(text: str) -> str:
            return text.replace(str(unpacked), str(path))

        try:
            if _compression_of(unpacked):
                raise WorkbenchError(f"{path}: the file is compressed twice. Unpack it once.")
            for record in read_records(unpacked, is_header, lambda message: note(with_original_path(message)), chosen):
                yield record._replace(place=with_original_path(record.place))
        except WorkbenchError as error:
            raise WorkbenchError(with_original_path(str(error))) from error


def _natural_sort_key(name: str) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _json_members(names: Iterable[str]) -> list[str]:
    """Return an archive's JSON files in natural order. Top-level files come first, since a log's header is there."""
    json_names = {name for name in names if name.endswith(".json")}
    return sorted(json_names, key=lambda name: ("/" in name, _natural_sort_key(name)))


def _log_records(path: Path, archive: Any, members: list[str], is_header: IsHeader) -> Iterator[Record]:
    """Yield the records of a zipped log, each with the model that the log's header names."""
    if sum(entry.file_size for entry in archive.infolist()) > files.MAX_BYTES:
        raise too_large_unpacked(path)
    model_field: dict[str, str] = {}
    for member in members:
        text = archive.read(member).decode("utf-8-sig")
        for _, value in json_values(text, f"{path}: {member}"):
            if not isinstance(value, dict):
                continue
            if is_header(value):
                yield Record(f"{path}, {member}", model_field | value)
            elif not model_field:
                model_field = model_in_header(value)


def _zip_records(path: Path, is_header: IsHeader, note: Note, chosen: str | None) -> Iterator[Record]:
    """Read a ZIP file, which is either a log with one JSON file for each record or an XLSX workbook."""
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile  # Inspect packs its logs with Zstandard

    try:
        with zipfile.ZipFile(path) as archive:
            if members := _json_members(archive.namelist()):
                yield from _log_records(path, archive, members, is_header)
                return
            names = archive.namelist()
            if not any(name.startswith("xl/") for name in names):
                formats = (format_name for member, format_name in _ZIPPED_FORMATS.items() if member in names)
                raise unsupported_format(path, next(formats, "a ZIP archive of other files"))
    except WorkbenchError:
        raise
    except Exception as error:  # each compression method has errors of its own
        raise WorkbenchError(
            f"{path} is not a readable XLSX workbook or log ({type(error).__name__}). Save it again."
        ) from error
    yield from xlsx_records(path, is_header, note, chosen)


def _is_json(path: Path, head: bytes) -> bool:
    start = head.replace(b"\0", b"").lstrip(_BOM_AND_WHITESPACE)  # UTF-16 pads ASCII with zero bytes
    if re.match(rb'\{\s*"|\[\s*[{\[\]]', start):
        return True
    # A code fence or a comment at the start of a JSON file should be reported as an error in its JSON.
    return path.suffix.lower() in (".json", ".jsonl") and start[:1] in b"{[`/#"


def read_records(path: Path, is_header: IsHeader, note: Note, chosen: str | None = None) -> Iterator[Record]:
    """Return the records of a file in any supported format.

    `is_header` finds them among title rows and wrappers. `chosen` names the sheet or the list that holds them.
    """
    head = head_of(path)
    if compression := _compression_of(path):
        return _packed_records(path, compression, is_header, note, chosen)
    if head.startswith(_ZIP_SIGNATURE):
        return _zip_records(path, is_header, note, chosen)
    if _is_json(path, head):
        return json_records(path, is_header, note, chosen)
    if path.suffix.lower() in (".yaml", ".yml"):
        return yaml_records(path, is_header, note, chosen)
    if chosen:
        raise WorkbenchError(f"{path} is a single table, so it has no sheet or list to choose. Leave out --records.")
    if head.startswith(PARQUET_SIGNATURE):
        return parquet_records(path)
    return csv_records(path, is_header, note)
