"""A gate's baseline file: a line of JSON for each question, sorted, with no response, time or address in it."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError
from workbench.fileio import read_text, write_file
from workbench.text import json_line, one_line


class BaselineRow(NamedTuple):
    where: str
    question: str
    sample_key: str
    values: Mapping[str, float]
    """The value of each metric, by the metric's name."""
    sample_id: str | None = None
    """The id that the data file gives the question, if it gives one."""
    rules: str = ""
    """The version of the scoring rules. It is empty in files written by release 0.3."""


def _line(row: BaselineRow) -> str:
    values = {name: int(value) if value == int(value) else value for name, value in row.values.items()}
    fields = {"where": row.where, "id": row.sample_id, "question": one_line(row.question, 120)}
    fields |= {"sample": row.sample_key, "rules": row.rules}
    return json_line({name: value for name, value in fields.items() if value is not None} | {"metrics": values})


def write_baseline(path: Path, rows: Sequence[BaselineRow]) -> None:
    write_file(path, "".join(sorted(map(_line, rows))).encode())


def _finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def read_baseline(path: Path) -> list[BaselineRow]:
    if not path.is_file():
        raise WorkbenchError(f"{path}: no such file. `rgb-workbench gate --update-baseline` writes it.")
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            values = {name: _finite(value) for name, value in fields["metrics"].items()}
            where, question, key = (str(fields[name]) for name in ("where", "question", "sample"))
            sample_id = str(fields["id"]) if "id" in fields else None
            rows.append(BaselineRow(where, question, key, values, sample_id, str(fields.get("rules", ""))))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = "this is not a valid baseline entry. After a merge conflict, update the baseline."
            raise WorkbenchError(f"{path}, line {number}: {cause}") from error
    return rows
