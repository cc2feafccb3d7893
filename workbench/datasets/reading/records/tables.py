"""Reading rows of cells as records, and CSV with any usual separator as such rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from workbench.datasets.reading.columns import DOCUMENT_ROLES, role_of
from workbench.datasets.reading.files import MAX_BYTES, IsHeader, Note, Record, discard_note, text_lines
from workbench.errors import WorkbenchError

HEADER_SEARCH_ROWS = 50
_MAX_HEADING_LENGTH = 59
_SEPARATORS = ",;\t|"
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")
_BADLY_QUOTED_CELL = re.compile(r'(?:^|\t)(?="(?!(?:[^"\t]|"")*+" *(?:\t|\r?$)))')

NumberedRow = tuple[int, list[str]]


def is_header_row(cells: Sequence[str], is_header: IsHeader) -> bool:
    return is_header([cell.strip() for cell in cells if len(cell) <= _MAX_HEADING_LENGTH])


def names_for_bare_row(cells: Sequence[Any]) -> list[str]:
    """Name the columns of a table without a header, by what their values show."""
    letters = list("ABCDEFGHIJ"[: len(cells) - 2])
    if len(letters) > 2 and cells[-1] in letters:
        return ["question", *letters, "answer"]
    if len(cells) == 2 and str(cells[1]).startswith(("['", '["')):
        return ["question", "answers"]
    return [f"column {number}" for number in range(1, len(cells) + 1)]


def find_header(rows: Sequence[Sequence[str]], is_header: IsHeader) -> tuple[int, list[str] | None]:
    """Return the index of a table's first row, and names for the columns if that row is not a header.

    If no row has known names, the first full row counts, so that the user can be asked about its columns.
    """
    for index, cells in enumerate(rows):
        if is_header_row(cells, is_header):
            return index, None
    widths = [sum(map(bool, cells)) for cells in rows]
    index = next((index for index, width in enumerate(widths) if 2 * width > max(widths)), 0)
    cells = rows[index] if rows else []
    is_data = any(len(cell) > _MAX_HEADING_LENGTH or cell.endswith(("?", "？", "]", ".")) for cell in cells)
    return index, names_for_bare_row(cells) if is_data else None


def _unique_names(header: list[str], place: str) -> list[str]:
    """Return a distinct name for each column. Document columns may share a heading, so trailing spaces are added."""
    names: list[str] = []
    for index, heading in enumerate(header):
        role = role_of(heading)
        if heading in names and role and role not in DOCUMENT_ROLES:
            raise WorkbenchError(f'{place}: two columns are named "{heading}". Rename one.')
        earlier_uses = header[:index].count(heading)
        names.append(heading + " " * earlier_uses)
    return names


def _row_record(place: str, names: list[str], cells: list[str]) -> Record:
    if any(cells[len(names) :]):
        raise WorkbenchError(
            f"{place}: the row has {len(cells)} cells, but the header has {len(names)}. "
            "Put quotes around a cell that contains the separator."
        )
    filled = ["" if cell in ("nan", "NaN") else cell for cell in cells[: len(names)]]  # a data frame's missing value
    fields = dict(zip_longest(names, filled, fillvalue=""))
    for name, cell in fields.items():
        if cell in _FORMULA_ERRORS and role_of(name):
            raise WorkbenchError(f'{place}: "{name}" contains the error {cell}. Fix the formula.')
    return Record(place, fields, is_table_row=True)


def table_records(
    path: Path | str, rows: Iterable[NumberedRow], bare_names: list[str] | None, note: Note
) -> Iterator[Record]:
    """Yield a record for each row that is not empty. The first row is the header, unless `bare_names` are given."""
    header = names = bare_names
    if bare_names:
        note(f"{path} has no header, so its columns were named {', '.join(bare_names)}.")
    for number, untrimmed in rows:
        cells = [cell.strip() for cell in untrimmed]
        place = f"{path}, row {number}"
        if names is None:
            header = cells
            names = _unique_names(header, place)
        elif cells == header:
            note(f"{place} repeats the header, so it was skipped.")
        elif any(cells) and "".join(cells) != "```":  # a table that was copied from a chat ends with a code fence
            yield _row_record(place, names, cells)


def _parsed_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], str]]:
    """Yield each row's cells and its last line. Unlike `csv`, this allows spaces after a closing quote."""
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
    """Parse `lines`, which start at the header. Raise an error if the quoting is broken or the file is cut off."""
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
        cause = (
            "a quote is never closed, or the file is cut off" if "end of data" in str(error) else "a quote is misplaced"
        )
        raise WorkbenchError(f'{path}, row {number + 1}: {cause}. Inside a quoted cell, write "" for ".') from error


def _split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True)
    return next(reader, [])


def _best_separator(line: str, is_header: IsHeader) -> str:
    """Return the separator that makes the line a header. In a tie, choose the one that gives the most cells."""

    def merit(separator: str) -> tuple[bool, bool, int]:
        cells = _split_line(line, separator)
        return is_header_row(cells, is_header), separator == "\t" and len(cells) > 1, len(cells)

    return max(_SEPARATORS, key=merit)


def _has_plain_quotes(path: Path, header_line: str, first_line: int) -> bool:
    """Return whether a TSV file has one row a line, and a cell that starts with a quotation mark but is not quoted."""
    has_such_a_cell = False
    for line in filter(str.strip, islice(text_lines(path, discard_note), first_line, None)):
        if line.count("\t") != header_line.count("\t"):
            return False
        has_such_a_cell |= '"' in line and _BADLY_QUOTED_CELL.search(line) is not None
    return has_such_a_cell


def csv_records(path: Path, is_header: IsHeader, note: Note) -> Iterator[Record]:
    """Read a CSV or TSV file, skipping any title rows above its header."""
    csv.field_size_limit(MAX_BYTES)
    lines = text_lines(path, note)
    top = list(islice(lines, HEADER_SEARCH_ROWS)) or [""]
    separators = [_best_separator(line, is_header) for line in top]
    start, bare_names = find_header(list(map(_split_line, top, separators)), is_header)
    lines = chain(top[start:], lines)
    if separators[start] == "\t" and _has_plain_quotes(path, top[start], start):
        rows: Iterable[NumberedRow] = enumerate((line.rstrip("\r\n").split("\t") for line in lines), start + 1)
    else:
        rows = _csv_rows(path, lines, separators[start], start)
    return table_records(path, rows, bare_names, note)
