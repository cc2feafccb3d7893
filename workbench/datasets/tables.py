"""Reading spreadsheets as records: CSV with any usual separator, and XLSX."""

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

from workbench.datasets.columns import DOCUMENT_ROLES, missing_column_error, role_of
from workbench.datasets.files import MAX_BYTES, IsHeader, Note, Record, discard_note, text_lines
from workbench.errors import WorkbenchError

_HEADER_SEARCH_ROWS = 50
_MAX_HEADING_LENGTH = 59
_SEPARATORS = ",;\t|"
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")
_QUESTION_TAB_ANSWERS = re.compile(r"""[^\t]+\t"?\[["'][^\t]+\]"?\s*""")
_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|\[[^\]]*\]')  # quoted text, colours and locales

_NumberedRow = tuple[int, list[str]]


def _is_header_row(cells: Sequence[str], is_header: IsHeader) -> bool:
    return is_header([cell.strip() for cell in cells if len(cell) <= _MAX_HEADING_LENGTH])


def _no_header_error(path: Path, rows: Iterable[Sequence[str]]) -> WorkbenchError:
    """An error that lists the cells of the row that looks most like a header."""

    def count_headings(cells: Sequence[str]) -> int:
        return sum(0 < len(cell) <= _MAX_HEADING_LENGTH for cell in cells)

    cause = f"{path}: no header in the first {_HEADER_SEARCH_ROWS} rows names the columns that are needed"
    return missing_column_error(cause, max(rows, key=count_headings, default=[]))


def _unique_names(header: list[str], place: str) -> list[str]:
    """A distinct name for each column. Document columns may share a heading, and are told apart by trailing spaces."""
    names: list[str] = []
    for index, heading in enumerate(header):
        role = role_of(heading)
        if heading in names and role and role not in DOCUMENT_ROLES:
            raise WorkbenchError(f'{place}: two columns are headed "{heading}". Rename one.')
        earlier_uses = header[:index].count(heading)
        names.append(heading + " " * earlier_uses)
    return names


def _row_record(place: str, names: list[str], cells: list[str]) -> Record:
    if any(cells[len(names) :]):
        raise WorkbenchError(
            f"{place}: has {len(cells)} cells under {len(names)} headings. "
            "Put quotes around a cell that holds the separator."
        )
    fields = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
    for name, cell in fields.items():
        if cell in _FORMULA_ERRORS and role_of(name):
            raise WorkbenchError(f'{place}: "{name}" holds the error {cell}. Fix the formula.')
    return Record(place, fields, is_table_row=True)


def _table_records(path: Path, rows: Iterable[_NumberedRow], is_header: IsHeader, note: Note) -> Iterator[Record]:
    """A record for each row below the header that is not empty."""
    header: list[str] = []
    names: list[str] = []
    for number, untrimmed in rows:
        cells = [cell.strip() for cell in untrimmed]
        place = f"{path}, row {number}"
        if not header:
            if _is_header_row(cells, is_header):
                header = cells
                names = _unique_names(header, place)
        elif cells == header:
            note(f"{place} repeats the header, and is not a sample.")
        elif any(cells):
            yield _row_record(place, names, cells)


def _csv_rows(path: Path, lines: Iterable[str], separator: str, skipped_rows: int) -> Iterator[_NumberedRow]:
    """Parse `lines`, which start at the header. Raises if the quoting is broken or the file is cut off."""
    last_line = ""

    def remembering_last_line() -> Iterator[str]:
        nonlocal last_line
        for line in lines:
            last_line = line
            yield line

    number = skipped_rows
    width = 0
    try:
        for cells in csv.reader(remembering_last_line(), delimiter=separator, strict=True, skipinitialspace=True):
            number += 1
            width = width or len(cells)
            lacks_cells = len(cells) < width and any(map(str.strip, cells))
            if lacks_cells and not last_line.endswith(("\n", "\r")):
                raise WorkbenchError(
                    f"{path}, row {number}: the last line has {len(cells)} of {width} cells. The file may be cut off."
                )
            yield number, cells
    except csv.Error as error:
        cause = "a quote is never closed, or the file is cut off" if "end of data" in str(error) else "a stray quote"
        raise WorkbenchError(f'{path}, row {number + 1}: {cause}. Inside a quoted cell, write "" for ".') from error


def _split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True)
    return next(reader, [])


def _best_separator(line: str, is_header: IsHeader) -> str:
    """The separator that makes the line a header. Among equals, the one that gives the most cells."""

    def merit(separator: str) -> tuple[bool, int]:
        cells = _split_line(line, separator)
        return _is_header_row(cells, is_header), len(cells)

    return max(_SEPARATORS, key=merit)


def _is_headerless_tsv(path: Path) -> bool:
    """Whether the first lines each hold a question, a tab and a list of answers."""
    first_lines = islice(text_lines(path, discard_note), 3)
    return all(map(_QUESTION_TAB_ANSWERS.fullmatch, first_lines))


def csv_records(path: Path, is_header: IsHeader, note: Note) -> Iterator[Record]:
    """Read a CSV file, skipping any title rows above its header."""
    csv.field_size_limit(MAX_BYTES)
    lines = text_lines(path, note)
    skipped: list[list[str]] = []
    for line in islice(lines, _HEADER_SEARCH_ROWS):
        separator = _best_separator(line, is_header)
        cells = _split_line(line, separator)
        if _is_header_row(cells, is_header):
            rows = _csv_rows(path, chain([line], lines), separator, len(skipped))
            yield from _table_records(path, rows, is_header, note)
            return
        skipped.append(cells)

    if not _is_headerless_tsv(path):
        raise _no_header_error(path, skipped[:5])
    note(f"{path} has no header, and was read as questions with their lists of answers.")
    implied_header = (0, ["question", "answers"])
    rows = _csv_rows(path, text_lines(path, discard_note), "\t", 0)
    yield from _table_records(path, chain([implied_header], rows), is_header, note)


def _date_text(value: dt.datetime, number_format: str) -> str:
    if value.time() != dt.time():
        return value.isoformat(" ")
    shows_year_but_no_day = "y" in number_format.lower() and "d" not in number_format.lower()
    if shows_year_but_no_day:
        return value.strftime("%B %Y")
    return str(value.date())


def _number_text(value: int | float, number_format: str) -> str:
    """A number with the zeros and the percent sign that its format shows. It is not rounded to fit the format."""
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
    """A cell's value as its author sees it, apart from dates, which become ISO."""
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
        return _number_text(value, number_format)
    return str(value)


def _sheet_rows(sheet: Any) -> Iterator[_NumberedRow]:
    """The rows that are not empty, each up to its last filled cell."""
    sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
    for number, row in enumerate(sheet.iter_rows(), 1):
        # A stray formatted cell can lie a million rows down, or 16,000 columns to the right.
        filled = [index for index, cell in enumerate(row) if cell.value is not None]
        if filled:
            yield number, [_cell_text(cell) for cell in row[: filled[-1] + 1]]


def _sheet_with_header(path: Path, workbook: Any, is_header: IsHeader) -> Any:
    """The one sheet that holds samples. Raises if there is none, or more than one."""
    sheets = []
    searched_rows = []
    for sheet in workbook.worksheets:
        top_rows = [cells for _, cells in islice(_sheet_rows(sheet), _HEADER_SEARCH_ROWS)]
        searched_rows += top_rows
        if any(_is_header_row(cells, is_header) for cells in top_rows):
            sheets.append(sheet)
    if not sheets:
        raise _no_header_error(path, searched_rows)
    if len(sheets) > 1:
        titles = ", ".join(f'"{sheet.title}"' for sheet in sheets)
        raise WorkbenchError(f"{path}: several sheets hold samples ({titles}). Keep one.")
    return sheets[0]


def xlsx_records(path: Path, is_header: IsHeader, note: Note) -> Iterator[Record]:
    import openpyxl  # imported late, which saves 0.3 s for every other format

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_BYTES:
                raise WorkbenchError(f"{path}: unpacks to more than the limit of 2 GB. Split it.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            rows = list(_sheet_rows(_sheet_with_header(path, workbook, is_header)))
    except WorkbenchError:
        raise
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise WorkbenchError(
            f"{path}: not a readable XLSX workbook ({type(error).__name__}). Save it again."
        ) from error
    # A remark in a column with no heading is dropped. In CSV it would be the sign of a broken row.
    width = next(len(cells) for _, cells in rows if _is_header_row(cells, is_header))
    trimmed_rows = ((number, cells[:width]) for number, cells in rows)
    yield from _table_records(path, trimmed_rows, is_header, note)
