"""Reading rows of cells as records, and CSV with any usual separator as such rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from workbench.datasets.columns import DOCUMENT_ROLES, missing_column_error, role_of
from workbench.datasets.files import MAX_BYTES, IsHeader, Note, Record, discard_note, text_lines
from workbench.errors import WorkbenchError

HEADER_SEARCH_ROWS = 50
_MAX_HEADING_LENGTH = 59
_SEPARATORS = ",;\t|"
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")
_QUESTION_TAB_ANSWERS = re.compile(r"""[^\t]+\t"?\[["'][^\t]+\]"?\s*""")

NumberedRow = tuple[int, list[str]]


def is_header_row(cells: Sequence[str], is_header: IsHeader) -> bool:
    return is_header([cell.strip() for cell in cells if len(cell) <= _MAX_HEADING_LENGTH])


def no_header_error(path: Path, rows: Iterable[Sequence[str]]) -> WorkbenchError:
    """An error that lists the cells of the row that looks most like a header."""

    def count_headings(cells: Sequence[str]) -> int:
        return sum(0 < len(cell) <= _MAX_HEADING_LENGTH for cell in cells)

    cause = f"{path}: no header in the first {HEADER_SEARCH_ROWS} rows names the columns that are needed"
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


def table_records(path: Path | str, rows: Iterable[NumberedRow], is_header: IsHeader, note: Note) -> Iterator[Record]:
    """A record for each row below the header that is not empty."""
    header: list[str] = []
    names: list[str] = []
    for number, untrimmed in rows:
        cells = [cell.strip() for cell in untrimmed]
        place = f"{path}, row {number}"
        if not header:
            if is_header_row(cells, is_header):
                header = cells
                names = _unique_names(header, place)
        elif cells == header:
            note(f"{place} repeats the header, and is not a sample.")
        elif any(cells):
            yield _row_record(place, names, cells)


def _parsed_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, and its last line. Spaces after a closing quote are allowed, which `csv` would refuse."""
    boundary = re.escape(separator)
    spaces_after_cell = re.compile(rf'((?:\A|{boundary}) *"(?:[^"]|"")*+") +(?={boundary}|\r|\n|\Z)')
    upcoming = iter(lines)
    row_lines: list[str] = []
    mended: list[str] = []

    def remembered_lines() -> Iterator[str]:
        while line := mended.pop() if mended else next(upcoming, ""):
            row_lines.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(remembered_lines(), delimiter=separator, strict=True, skipinitialspace=True):
                yield cells, row_lines[-1]
                row_lines.clear()
            return
        except csv.Error:
            row, changes = spaces_after_cell.subn(r"\1", "".join(row_lines))
            if not changes:
                raise
            mended.append(row)
            row_lines.clear()


def _csv_rows(path: Path, lines: Iterable[str], separator: str, skipped_rows: int) -> Iterator[NumberedRow]:
    """Parse `lines`, which start at the header. Raises if the quoting is broken or the file is cut off."""
    number = skipped_rows
    width = 0
    try:
        for cells, last_line in _parsed_rows(lines, separator):
            number += 1
            width = width or max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)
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
        return is_header_row(cells, is_header), len(cells)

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
    for line in islice(lines, HEADER_SEARCH_ROWS):
        separator = _best_separator(line, is_header)
        cells = _split_line(line, separator)
        if is_header_row(cells, is_header):
            rows = _csv_rows(path, chain([line], lines), separator, len(skipped))
            yield from table_records(path, rows, is_header, note)
            return
        skipped.append(cells)

    if not _is_headerless_tsv(path):
        raise no_header_error(path, skipped[:5])
    note(f"{path} has no header, and was read as questions with their lists of answers.")
    implied_header = (0, ["question", "answers"])
    rows = _csv_rows(path, text_lines(path, discard_note), "\t", 0)
    yield from table_records(path, chain([implied_header], rows), is_header, note)
