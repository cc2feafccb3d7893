"""Exporting a run's results: as our JSON Lines, as CSV, or in the two benchmarks' own formats."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.datasets.reading.files import Note
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Cell, Outcome, Result, captions
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.prompts import run_prompts
from workbench.store.results import each_result, load_results, results_of
from workbench.store.runs import get_run
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import Selection
from workbench.suites import FILE_FORMATS
from workbench.suites.formats import FileFormat
from workbench.text import json_line, plural, to_json, visible
from workbench.transfer.interchange import flat_fields, result_fields
from workbench.transfer.label_files import scored_as

# A spreadsheet would run these as formulas.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet would drop the zeros of 007, round a long id, and make a date of 1-2 or "May 14".
_AUTO_CONVERTED = re.compile(
    r"\s*(?:0\d+|\d{12,}|\d+(?:\.\d+)?e[+-]?\d+|\d+[-/:]\d+(?:[-/:]\d+)?|\d+\.\d*0"
    r"|(?:\d\d?[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]?\d+(?:, \d+)?)\s*",
    re.IGNORECASE,
)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, list | tuple | dict):
        value = to_json(value)
    if not isinstance(value, str):
        return value
    between_tabs = value.replace("\r\n", "\n").split("\t")  # `visible` would turn tabs into spaces
    text = "\t".join(map(visible, between_tabs))
    if _FORMULA.match(value) or _AUTO_CONVERTED.fullmatch(value):
        return f"'{text}"
    return text


def _csv_line(cells: Iterable[Any]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(cells)
    return buffer.getvalue()


def csv_lines(rows: Iterable[dict[str, Any]], columns: Sequence[str] = ()) -> Iterator[str]:
    """Yield the rows as CSV lines, with `columns` or else the first row's keys as the header.

    Text that a spreadsheet would run or convert is marked as text by an apostrophe.
    """
    if columns:
        yield _csv_line(columns)
    for row in rows:
        if not columns:
            columns = list(row)
            yield _csv_line(columns)
        yield _csv_line(_csv_cell(row.get(column)) for column in columns)


def save_text(path: Path, parts: Iterable[str]) -> None:
    """Write text to a file as UTF-8."""
    # Without a byte order mark, Excel reads UTF-8 as the local code page.
    byte_order_mark = [codecs.BOM_UTF8] if path.suffix.lower() == ".csv" else []
    encoded = (part.encode("utf-8", "replace") for part in parts)
    write_file(path, chain(byte_order_mark, encoded))


def _ids_by_file_and_cell(
    store: Store, run_id: int, file_format: FileFormat, note: Note
) -> dict[str, dict[Cell, list[int]]]:
    """Return the ids of the results that the format can hold, by the name that it gives their file, then by cell."""
    ids: dict[str, dict[Cell, list[int]]] = {}
    failed = 0
    for result in each_result(store, Selection(runs=(run_id,))):
        if not file_format.can_write(result):
            continue
        if result.opinions is None:
            failed += 1
            continue
        ids_by_cell = ids.setdefault(file_format.name(result), {})
        ids_by_cell.setdefault(result.cell, []).append(result.id)
    if not ids:
        raise WorkbenchError(f"Run {run_id} has no responses for {file_format.about}. Use --format jsonl or csv.")
    if failed:
        note(f"The export leaves out {plural(failed, 'failed request')}, because this format cannot store failures.")
    return ids


def _distinct_stems(stem: str, cells: Sequence[Cell]) -> list[str]:
    """Return a file stem for each cell. If the format gives cells the same name, their differences are appended."""
    if len(cells) == 1:
        return [stem]
    differences = captions([cell.facts for cell in cells], ())
    return [re.sub(r"[^\w.@-]+", "-", f"{stem}_{difference}") for difference in differences]


def _summary_text(store: Store, file_format: FileFormat, ids: Sequence[int]) -> Iterator[str]:
    assert file_format.summary
    summed_fields = []
    for result in results_of(store, ids):
        line = file_format.line(result)
        summed_fields.append({key: line[key] for key in file_format.summed})
    first_result = load_results(store, ids[:1])[0]
    yield json.dumps(file_format.summary(first_result, summed_fields), indent=4) + "\n"


def benchmark_files(store: Store, run_id: int, name: str, note: Note) -> dict[str, Iterable[str]]:
    """Return the text of each file, keyed by file name, for a run in the benchmark format `name`.

    Each text is generated as it is read. If the format has summaries, a file's summary follows it.
    """
    file_format = FILE_FORMATS[name]
    files: dict[str, Iterable[str]] = {}
    for file_name, ids_by_cell in _ids_by_file_and_cell(store, run_id, file_format, note).items():
        shared_stem, _, suffix = file_name.rpartition(".")
        stems = _distinct_stems(shared_stem, list(ids_by_cell))
        for stem, ids in zip(stems, ids_by_cell.values(), strict=True):
            files[f"{stem}.{suffix}"] = (json_line(file_format.line(result)) for result in results_of(store, ids))
            if file_format.summary:
                files[f"{stem}_result.json"] = _summary_text(store, file_format, ids)
    return files


def _spreadsheet_row(result: Result) -> dict[str, Any]:
    """Return a result as a spreadsheet row.

    `label` is for a person to fill in. `scored_as` later shows which verdict cells they changed.
    """
    return flat_fields(result) | {
        "scored_as": scored_as(result.opinions.final if result.opinions else Outcome()),
        "label": None,
        "note": " / ".join(label.note for label in result.labels if label.note) or None,
        "category": result.category or None,
    }


def result_lines(store: Store, run_id: int, format: str) -> Iterator[str]:
    """Return a run's results as CSV lines if `format` is "csv", and otherwise as our JSON Lines."""
    results = each_result(store, Selection(runs=(run_id,)))
    if format == "csv":
        return csv_lines(map(_spreadsheet_row, results))
    prompts = run_prompts(store, run_id)
    cell_ids = [stored.id for stored in cells_of_run(store, run_id)]
    scorers = {scorer.name: scorer for scorer in scorers_in_cells(store, cell_ids)}
    note = get_run(store, run_id).note
    return (json_line(result_fields(result, prompts[result.cell.arm.prompt], scorers, note)) for result in results)
