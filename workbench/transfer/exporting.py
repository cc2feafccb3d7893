"""A run's responses as files: our JSON Lines, CSV, and the two benchmarks' own formats."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from workbench.config import write_file
from workbench.datasets.files import Note
from workbench.errors import WorkbenchError
from workbench.records import Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.runs import run_prompts
from workbench.store.selection import Selection
from workbench.suites.rgb.exact import exact_outcome, part_labels
from workbench.text import json_line, plural, to_json, visible
from workbench.transfer.interchange import flat_fields, result_fields
from workbench.transfer.responses import key_of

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


def save_text(path: Path, text: str) -> None:
    # Without the mark, Excel reads UTF-8 as the local code page.
    write_file(path, text.encode("utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8", "replace"))


def _prediction(result: Result) -> dict[str, Any]:
    assert result.response is not None
    response, sample = result.response, result.sample
    text = f"<think>\n{response.reasoning}\n</think>\n{response.raw}" if response.reasoning else response.raw
    return {
        "id": key_of(sample),
        "query": sample.question,
        "ans": flat_fields(result)["answer"],
        "label": part_labels(sample, text),
        "prediction": text,
        "docs": [document.text for document in result.documents],
        "noise_rate": result.cell.condition.noise,
        "factlabel": int(bool(exact_outcome(sample, text).flagged)),
    }


def _summary(lines: list[dict[str, Any]], counterfactual: bool) -> dict[str, Any]:
    """The reference's own counts, faults included: see docs/scoring.md."""
    noise = lines[0]["noise_rate"]
    passed = sum(set(line["label"]) == {1} or (noise == 1 and line["label"] == [-1]) for line in lines)
    summary = {"all_rate": passed / len(lines), "noise_rate": noise, "tt": passed, "nums": len(lines)}
    if counterfactual:
        flagged = [line for line in lines if line["factlabel"]]
        corrected = sum(0 not in line["label"] for line in flagged)
        summary["fact_check_rate"] = len(flagged) / len(lines)
        summary["correct_rate"] = corrected / len(flagged) if flagged else 0
        summary |= {"fact_tt": len(flagged), "correct_tt": corrected}
    return summary


def _file_stem(result: Result, rgb: bool) -> str:
    cell, condition = result.cell, result.cell.condition
    model = cell.model if cell.prompt in ("default", "imported") else f"{cell.model}-{cell.prompt}"
    tail = f"_repeat{result.repeat}" if result.repeat > 1 else ""
    if rgb:
        data = result.sample.language + {"integration": "_int", "counterfactual": "_fact"}.get(condition.task, "")
        tail = f"_noise{condition.noise}_passage{condition.passages}_correct{condition.correct}{tail}"
    return re.sub(r"[^\w.@-]+", "-", f"prediction_{data}_{model}{tail}" if rgb else f"responses_{model}{tail}")


def benchmark_files(store: Store, run_id: int, format: str, note: Note) -> dict[str, str]:
    """By file name. These formats hold one model and condition a file, and have no place for failures."""
    rgb, failed = format == "rgb", 0
    groups: dict[str, list[dict[str, Any]]] = {}
    for result in each_result(store, Selection(runs=(run_id,))):
        if not (result.cell.condition.noise is not None if rgb else result.sample.instructions):
            continue
        if result.response is None or result.response.error is not None:
            failed += 1
            continue
        answer = split_reasoning(result.response.raw)[0]
        line = (
            _prediction(result)
            if rgb
            else {"key": key_of(result.sample), "prompt": result.sample.question, "response": answer}
        )
        groups.setdefault(_file_stem(result, rgb), []).append(line)
    if not groups:
        raise WorkbenchError(f"Run {run_id} has no {'RGB' if rgb else 'IFEval'} responses. Use --format jsonl or csv.")
    if failed:
        note(f"This format has no place for the run's {plural(failed, 'failed request')}.")
    files = {}
    for stem, lines in groups.items():
        files[f"{stem}.json" if rgb else f"{stem}.jsonl"] = "".join(map(json_line, lines))
        if rgb:
            summary = _summary(lines, counterfactual=re.match("prediction_.._fact_", stem) is not None)
            files[f"{stem}_result.json"] = json.dumps(summary, indent=4) + "\n"
    return files


def result_lines(store: Store, run_id: int, format: str) -> Iterator[str]:
    results, prompts = each_result(store, Selection(runs=(run_id,))), run_prompts(store, run_id)
    if format == "csv":
        return csv_lines(map(flat_fields, results))
    return (json_line(result_fields(result, prompts[result.cell.prompt])) for result in results)
