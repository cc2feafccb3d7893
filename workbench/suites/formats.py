"""How a suite describes its benchmark's own result files, for export."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Result, Sample

Line = dict[str, Any]
"""One line of a JSON Lines file."""

_INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True, slots=True)
class FileFormat:
    """A benchmark's format for results. It has one file for each arm and condition, and no place for failures."""

    about: str
    can_write: Callable[[Result], bool]
    """Whether a result can be written in this format."""
    name: Callable[[Result], str]
    """The name of the file that a result belongs in."""
    line: Callable[[Result], Line]
    summary: Callable[[Result, Sequence[Line]], Line] | None = None
    """A function that builds a summary file from the first result and the lines, which have only the fields in
    `summed`.
    """
    summed: tuple[str, ...] = ()


def key_of(sample: Sample) -> int | str:
    """Return the sample's id as the benchmarks write it: as a number if it is one."""
    return int(sample.id) if _INTEGER.fullmatch(sample.id) else sample.id


def written_answer(sample: Sample) -> Any:
    """Return the expected answer as its file gave it, or else in RGB's form. Return None if there is none."""
    if sample.answer_as_given:
        return sample.answer_as_given
    if not sample.answer:
        return None
    return [part[0] if len(part) == 1 else list(part) for part in sample.answer]


def file_name(prefix: str, result: Result, condition_part: str, extension: str) -> str:
    """Return a safe name for a result's file. The format supplies `condition_part`, and other settings follow it."""
    arm = result.cell.arm
    stem = f"{prefix}_{arm.model}"
    if arm.prompt not in ("default", "imported"):
        stem += f"-{arm.prompt}"
    stem += condition_part
    for factor, value in result.cell.condition.factors.items():
        if factor not in ("passages", "correct"):
            stem += f"_{factor}{value}"
    if result.repeat > 1:
        stem += f"_repeat{result.repeat}"
    return re.sub(r"[^\w.@-]+", "-", stem) + extension
