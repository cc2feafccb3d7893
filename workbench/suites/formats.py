"""What a suite says of its benchmark's own result files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Result, Sample

Line = dict[str, Any]


@dataclass(frozen=True, slots=True)
class FileFormat:
    """One that holds one arm and condition a file, and has no place for failures."""

    about: str
    holds: Callable[[Result], bool]
    name: Callable[[Result], str]
    line: Callable[[Result], Line]
    summary: Callable[[Result, Sequence[Line]], Line] | None = None
    """For a second file, from the first result and from each line's fields that are named in `summed`."""
    summed: tuple[str, ...] = ()


def key_of(sample: Sample) -> int | str:
    return int(sample.id) if re.fullmatch(r"0|[1-9][0-9]{0,17}", sample.id) else sample.id


def written_answer(sample: Sample) -> Any:
    return sample.answer_as_given or [part[0] if len(part) == 1 else list(part) for part in sample.answer] or None


def file_name(start: str, result: Result, named: str, suffix: str) -> str:
    """`named` is what the format itself says of the condition. Any other setting follows it."""
    arm, factors = result.cell.arm, result.cell.condition.factors
    model = arm.model if arm.prompt in ("default", "imported") else f"{arm.model}-{arm.prompt}"
    rest = [f"_{name}{value}" for name, value in factors.items() if name not in ("passages", "correct")]
    rest += [f"_repeat{result.repeat}"] if result.repeat > 1 else []
    return re.sub(r"[^\w.@-]+", "-", f"{start}_{model}{named}{''.join(rest)}") + suffix
