"""Spreadsheets as records: CSV with any usual separator, and XLSX."""

import csv
import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from workbench.datasets.columns import DOCUMENT_ROLES, role_of, unknown_headers
from workbench.datasets.files import MAX_BYTES, IsRecord, Note, Record, text_lines
from workbench.errors import WorkbenchError

_TITLE_ROWS = 50
_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")
_QUESTION_AND_ANSWERS = re.compile(r"""[^\t]+\t"?\[["'][^\t]+\]"?\s*""")


def _heads(cells: Sequence[str], is_header: IsRecord) -> bool:
    return is_header([cell.strip() for cell in cells if len(cell) < 60])


def _no_header(path: Path, rows: Iterable[Sequence[str]]) -> WorkbenchError:
    likeliest = max(rows, key=lambda cells: sum(0 < len(cell) < 60 for cell in cells), default=[])
    return unknown_headers(
        f"{path}: no header in the first {_TITLE_ROWS} rows names the columns that are needed", likeliest
    )


def _records(place: str, rows: Iterable[tuple[int, list[str]]], is_header: IsRecord, note: Note) -> Iterator[Record]:
    header: list[str] = []
    names: list[str] = []
    for number, untrimmed in rows:
        cells, where = [cell.strip() for cell in untrimmed], f"{place}, row {number}"
        if not header:
            if _heads(cells, is_header):
                header, names = cells, _unique(cells, where)
        elif cells == header:
            note(f"{where} repeats the header, and is not a sample.")
        elif any(cells[len(header) :]):
            raise WorkbenchError(
                f"{where}: has {len(cells)} cells under {len(header)} headings. "
                "Put quotes around a cell that holds the separator."
            )
        elif any(cells):
            fields = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
            if broken := [name for name, cell in fields.items() if cell in _ERRORS and role_of(name)]:
                raise WorkbenchError(f'{where}: "{broken[0]}" holds the error {fields[broken[0]]}. Fix the formula.')
            yield Record(where, fields, in_cells=True)


def _unique(header: list[str], where: str) -> list[str]:
    """Document columns may share a heading; they are then told apart by trailing spaces."""
    names: list[str] = []
    for name in header:
        field = role_of(name)
        if name in names and field and field[0] not in DOCUMENT_ROLES:
            raise WorkbenchError(f'{where}: two columns are headed "{name}". Rename one.')
        names.append(name + " " * header[: len(names)].count(name))
    return names


def _csv_rows(path: Path, lines: Iterable[str], separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    last = ""

    def watched() -> Iterator[str]:
        nonlocal last
        for line in lines:
            last = line
            yield line

    number, width = skipped, 0
    try:
        for cells in csv.reader(watched(), delimiter=separator, strict=True, skipinitialspace=True):
            number, width = number + 1, width or len(cells)
            if len(cells) < width and any(map(str.strip, cells)) and not last.endswith(("\n", "\r")):
                raise WorkbenchError(
                    f"{path}, row {number}: the last line has {len(cells)} of {width} cells. The file may be cut off."
                )
            yield number, cells
    except csv.Error as error:
        cause = "a quote is never closed, or the file is cut off" if "end of data" in str(error) else "a stray quote"
        raise WorkbenchError(f'{path}, row {number + 1}: {cause}. Inside a quoted cell, write "" for ".') from error


def csv_records(path: Path, is_header: IsRecord, note: Note) -> Iterator[Record]:
    csv.field_size_limit(MAX_BYTES)
    lines, seen = text_lines(path, note), []
    for skipped, line in enumerate(islice(lines, _TITLE_ROWS)):
        readings = {
            one: next(csv.reader([line.rstrip("\r\n")], delimiter=one, skipinitialspace=True), []) for one in ",;\t|"
        }
        separator = max(readings, key=lambda one: (_heads(readings[one], is_header), len(readings[one])))
        if _heads(readings[separator], is_header):
            yield from _records(str(path), _csv_rows(path, chain([line], lines), separator, skipped), is_header, note)
            return
        seen.append(readings[separator])
    if all(_QUESTION_AND_ANSWERS.fullmatch(line) for line in islice(text_lines(path, lambda _: None), 3)):
        note(f"{path} has no header, and was read as questions with their lists of answers.")
        rows = _csv_rows(path, text_lines(path, lambda _: None), "\t", 0)
        yield from _records(str(path), chain([(0, ["question", "answers"])], rows), is_header, note)
        return
    raise _no_header(path, seen[:5])


def _shown(cell: Any) -> str:
    """A cell's value as its author sees it, apart from dates, which become ISO."""
    value, layout = cell.value, re.sub(r'"[^"]*"|\[[^\]]*\]', "", (cell.number_format or "").split(";")[0])
    if value is None or isinstance(value, str):
        return re.sub("_x000D_", "\r", value or "")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dt.datetime):
        if value.time() != dt.time():
            return value.isoformat(" ")
        return value.strftime("%B %Y") if "d" not in layout.lower() and "y" in layout.lower() else str(value.date())
    if not isinstance(value, int | float):
        return str(value)
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value) * (100 if "%" in layout else 1)
    text = f"{number.normalize():f}"
    if (decimals := re.search(r"\.(0+)", layout)) and len(decimals[1]) > len(text.partition(".")[2]):
        text = f"{number:.{len(decimals[1])}f}"
    return text.zfill(len(layout)) if re.fullmatch("0+", layout) else f"{text}%" if "%" in layout else text


def _sheet_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    for number, row in enumerate(sheet.iter_rows(), 1):
        # A stray formatted cell can lie a million rows down, or 16,000 columns to the right.
        if filled := [index for index, cell in enumerate(row) if cell.value is not None]:
            yield number, [_shown(cell) for cell in row[: filled[-1] + 1]]


def xlsx_records(path: Path, is_header: IsRecord, note: Note) -> Iterator[Record]:
    import openpyxl  # saves 0.3 s for every other format

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_BYTES:
                raise WorkbenchError(f"{path}: unpacks to more than the limit of 2 GB. Split it.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tops = {sheet: [cells for _, cells in islice(_sheet_rows(sheet), _TITLE_ROWS)] for sheet in book.worksheets}
            sheets = [sheet for sheet, top in tops.items() if any(_heads(cells, is_header) for cells in top)]
            if not sheets:
                raise _no_header(path, chain.from_iterable(tops.values()))
            if len(sheets) > 1:
                titles = ", ".join(f'"{sheet.title}"' for sheet in sheets)
                raise WorkbenchError(f"{path}: several sheets hold samples ({titles}). Keep one.")
            rows = list(_sheet_rows(sheets[0]))
    except WorkbenchError:
        raise
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise WorkbenchError(
            f"{path}: not a readable XLSX workbook ({type(error).__name__}). Save it again."
        ) from error
    # A note in a column with no heading is no sign of a broken row here, as it is in CSV.
    width = next(len(cells) for _, cells in rows if _heads(cells, is_header))
    yield from _records(str(path), ((number, cells[:width]) for number, cells in rows), is_header, note)
