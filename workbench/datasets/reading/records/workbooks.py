"""Reading an XLSX workbook as records. Sheets with similar headers are joined."""

import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from workbench.datasets.reading.columns import role_of
from workbench.datasets.reading.files import MAX_BYTES, IsHeader, Note, Record
from workbench.datasets.reading.records.tables import (
    HEADER_SEARCH_ROWS,
    NumberedRow,
    find_header,
    is_header_row,
    table_records,
)
from workbench.errors import WorkbenchError

_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # text, colours, locales and padding
_MAIN_ROLES = ("question", "reference", "answer", "response")


def _date_text(value: dt.datetime, number_format: str) -> str:
    if value.time() != dt.time():
        return value.isoformat(" ")
    shows_year_but_no_day = "y" in number_format.lower() and "d" not in number_format.lower()
    if shows_year_but_no_day:
        return value.strftime("%B %Y")
    return str(value.date())


def _number_text(value: int | float, number_format: str) -> str:
    """Return a number with the zeros and percent sign that its format shows. It is not rounded to fit the format."""
    is_percentage = "%" in number_format
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    number *= 100 if is_percentage else 1
    text = f"{number.normalize():f}"

    fixed_decimals = re.search(r"\.(0+)", number_format)
    if fixed_decimals and len(fixed_decimals[1]) > len(text.partition(".")[2]):
        text = f"{number:.{len(fixed_decimals[1])}f}"

    if re.fullmatch("0+", number_format):
        return text.zfill(len(number_format))
    return f"{text}%" if is_percentage else text


def _cell_text(cell: Any) -> str:
    """Return a cell's value as its author sees it, except that dates are in ISO format."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, bool):
        return str(value).lower()

    positive_format = (cell.number_format or "").split(";")[0]
    number_format = _LITERALS_IN_FORMAT.sub("", positive_format)
    if isinstance(value, dt.datetime):
        return _date_text(value, number_format)
    if isinstance(value, int | float):
        has_literal_percent = "%" not in number_format and re.search(r'\\%|" ?%"', positive_format)
        return _number_text(value, number_format) + ("%" if has_literal_percent else "")
    return str(value)


def _sheet_rows(sheet: Any) -> Iterator[NumberedRow]:
    """Yield the rows that are not empty, each up to its last filled cell."""
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    for number, row in enumerate(sheet.iter_rows(), 1):
        # A stray formatted cell can lie a million rows down, or 16,000 columns to the right.
        filled = [index for index, cell in enumerate(row) if cell.value is not None]
        if filled:
            yield number, [_cell_text(cell) for cell in row[: filled[-1] + 1]]


def _quoted(titles: Iterable[str]) -> str:
    return ", ".join(f'"{title}"' for title in titles)


def _headers_by_sheet(path: Path, workbook: Any, is_header: IsHeader, chosen: str | None) -> dict[str, list[str]]:
    """Return the header of each sheet that contains records. If none does, return the first sheet with no header."""
    sheets = [sheet for sheet in workbook.worksheets if not chosen or sheet.title.casefold() == chosen.casefold()]
    if not sheets:
        raise WorkbenchError(f'{path} has no sheet "{chosen}". Set --records to one of {_quoted(workbook.sheetnames)}.')
    headers = {}
    for sheet in sheets:
        top_rows = [cells for _, cells in islice(_sheet_rows(sheet), HEADER_SEARCH_ROWS)]
        if header := next((cells for cells in top_rows if is_header_row(cells, is_header)), None):
            headers[sheet.title] = header
    return headers or {sheets[0].title: []}


def _like_sheets(path: Path, headers: dict[str, list[str]], note: Note) -> dict[str, list[str]]:
    """Return the sheets to join. If their headers differ, choose the sheets that have responses."""
    with_responses = {title: header for title, header in headers.items() if "response" in map(role_of, header)}
    for sheets in (headers, with_responses):
        shapes = {frozenset(map(role_of, header)).intersection(_MAIN_ROLES) for header in sheets.values()}
        if len(shapes) == 1:
            if len(headers) > 1:
                note(f"{path}: the rows were read from {_quoted(sheets)}. To choose one sheet, use --records NAME.")
            return sheets
    raise WorkbenchError(
        f"{path}: the sheets {_quoted(headers)} have different headers. Choose one with --records NAME."
    )


def xlsx_records(path: Path, is_header: IsHeader, note: Note, chosen: str | None) -> Iterator[Record]:
    import openpyxl  # imported late, which saves 0.3 s for every other format

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_BYTES:
                raise WorkbenchError(f"{path}: the unpacked file exceeds the limit of 2 GB. Split it.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            headers = _like_sheets(path, _headers_by_sheet(path, workbook, is_header, chosen), note)
            if not chosen and (others := [title for title in workbook.sheetnames if title not in headers]):
                note(f"{path}: these sheets were ignored: {_quoted(others)}. To choose a sheet, use --records NAME.")
            rows_by_sheet = {title: list(_sheet_rows(workbook[title])) for title in headers}
    except WorkbenchError:
        raise
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise WorkbenchError(
            f"{path} is not a readable XLSX workbook ({type(error).__name__}). Save it again."
        ) from error

    for title, rows in rows_by_sheet.items():
        start, bare_names = find_header([cells for _, cells in rows[:HEADER_SEARCH_ROWS]], is_header)
        place = f'{path}, sheet "{title}"' if len(headers) > 1 else path
        # A remark in a column with no heading is dropped. In CSV it would be the sign of a broken row.
        trimmed_rows = ((number, cells[: len(rows[start][1])]) for number, cells in rows[start:])
        if wider := [number for number, cells in rows[start:] if len(cells) > len(rows[start][1])]:
            note(f"{place}: the cells with no heading were ignored. The first is in row {wider[0]}.")
        for record in table_records(place, trimmed_rows, bare_names, note):
            yield record._replace(fields={"sheet": title} | record.fields) if len(headers) > 1 else record
