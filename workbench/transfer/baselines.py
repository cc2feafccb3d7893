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
    """By metric."""
    result_id: int = 0
    """Not stored."""

    @property
    def identity(self) -> tuple[str, str]:
        return self.where, self.sample_key


def _line(row: BaselineRow) -> str:
    values = {name: int(value) if value == int(value) else value for name, value in row.values.items()}
    return json_line(
        {"where": row.where, "question": one_line(row.question, 120), "sample": row.sample_key, "metrics": values}
    )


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
            rows.append(BaselineRow(str(fields["where"]), str(fields["question"]), str(fields["sample"]), values))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = "not a line of a baseline. After a merge conflict, update the baseline."
            raise WorkbenchError(f"{path}, line {number}: {cause}") from error
    return rows
