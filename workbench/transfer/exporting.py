"""A run's responses as files: our JSON Lines, CSV, and the two benchmarks' own formats."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.datasets.files import Note
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Cell, captions
from workbench.store.database import Store
from workbench.store.results import each_result, load_results, results_of
from workbench.store.runs import run_prompts
from workbench.store.selection import Selection
from workbench.suites import FILE_FORMATS
from workbench.text import json_line, plural, to_json, visible
from workbench.transfer.interchange import flat_fields, result_fields

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet would drop the zeros of 007, round a long id, and make a date of 1-2 or "May 14".
_CONVERTED = re.compile(
    r"\s*(?:0\d+|\d{12,}|\d+(?:\.\d+)?e[+-]?\d+|\d+[-/:]\d+(?:[-/:]\d+)?|\d+\.\d*0"
    r"|(?:\d\d?[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -]?\d+(?:, \d+)?)\s*",
    re.IGNORECASE,
)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        value = to_json(value)
    if not isinstance(value, str):
        return int(value) if isinstance(value, bool) else value
    guard = "'" if _FORMULA.match(value) or _CONVERTED.fullmatch(value) else ""
    return guard + "\t".join(map(visible, value.replace("\r\n", "\n").split("\t")))


def csv_lines(rows: Iterable[dict[str, Any]], columns: Sequence[str] = ()) -> Iterator[str]:
    """CSV in which text that a spreadsheet would run or convert is marked as text by an apostrophe."""

    def line(cells: Iterable[Any]) -> str:
        buffer = io.StringIO()
        csv.writer(buffer).writerow(cells)
        return buffer.getvalue()

    if columns:
        yield line(columns)
    for row in rows:
        if not columns:
            yield line(columns := list(row))
        yield line(_cell(row.get(column)) for column in columns)


def save_text(path: Path, parts: Iterable[str]) -> None:
    # Without the mark, Excel reads UTF-8 as the local code page.
    mark = [codecs.BOM_UTF8] if path.suffix.lower() == ".csv" else []
    write_file(path, chain(mark, (part.encode("utf-8", "replace") for part in parts)))


def benchmark_files(store: Store, run_id: int, name: str, note: Note) -> dict[str, Iterable[str]]:
    """By file name, each with its text, which is made as it is read. A file's summary follows it."""
    form, failed = FILE_FORMATS[name], 0
    groups: dict[str, dict[Cell, list[int]]] = {}
    for result in each_result(store, Selection(runs=(run_id,))):
        if form.holds(result) and result.opinions:
            groups.setdefault(form.name(result), {}).setdefault(result.cell, []).append(result.id)
        else:
            failed += form.holds(result)
    if not groups:
        raise WorkbenchError(f"Run {run_id} has no responses for {form.about}. Use --format jsonl or csv.")
    if failed:
        note(f"This format has no place for the run's {plural(failed, 'failed request')}.")

    def summary(ids: Sequence[int]) -> Iterator[str]:
        assert form.summary
        lines = [{key: line[key] for key in form.summed} for line in map(form.line, results_of(store, ids))]
        yield json.dumps(form.summary(load_results(store, ids[:1])[0], lines), indent=4) + "\n"

    files: dict[str, Iterable[str]] = {}
    for file, cells in groups.items():
        stem, _, suffix = file.rpartition(".")
        # Cells that the format's own names cannot tell apart are named by what differs.
        for ids, rest in zip(cells.values(), captions([cell.facts for cell in cells], ()), strict=True):
            own = re.sub(r"[^\w.@-]+", "-", f"{stem}_{rest}") if len(cells) > 1 else stem
            files[f"{own}.{suffix}"] = (json_line(form.line(result)) for result in results_of(store, ids))
            if form.summary:
                files[f"{own}_result.json"] = summary(ids)
    return files


def result_lines(store: Store, run_id: int, format: str) -> Iterator[str]:
    results, prompts = each_result(store, Selection(runs=(run_id,))), run_prompts(store, run_id)
    if format == "csv":
        return csv_lines(map(flat_fields, results))
    return (json_line(result_fields(result, prompts[result.cell.arm.prompt])) for result in results)
