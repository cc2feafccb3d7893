"""Asking the user which field has a required role, and suggesting a choice that is known to work."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import Record
from workbench.datasets.reading.values import is_blank
from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.secrecy import is_credential
from workbench.text import one_line

_NAME_HINTS = {
    "question": "quest|quer|ask|prompt|input|user",
    "answer": "expect|gold|truth|refer|target|correct|ideal|solution|label|answer",
    "response": "resp|repl|output|generat|predict|complet|said|assistant|bot|result|answer",
}
_NOT_CONTENT = re.compile(
    r"(?i)(?:\b|_)(?:id|uuid|name|type|role|date|time\w*|url|model|status|notes?|comments?|reason\w*|feedback)\W*$"
)
_MOST_LISTED = 20
_MOST_TRIED = 4
_LEAST_MERIT_OF_A_QUESTION = 0.8


class Candidate(NamedTuple):
    """A field that could have a role, with its first values."""

    path: str
    values: list[str]


def text_fields(value: Any, path: str = "", by_position: bool = False) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each value at any depth. With `by_position`, use only a list's first and last item."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from text_fields(item, f"{path}.{key}" if path else key, by_position)
    elif isinstance(value, list) and by_position and len(value) > 1 and isinstance(value[0], dict):
        for index in (0, -1):
            yield from text_fields(value[index], f"{path}[{index}]", by_position)
    elif isinstance(value, list):
        for item in value:
            yield from text_fields(item, f"{path}[]" if isinstance(item, dict) else path, by_position)
    elif not is_blank(value):
        yield path, str(value)


def is_secret_field(path: str) -> bool:
    """Return whether the field's name says that it holds a credential, which is never shown or stored."""
    return is_credential(("parameters", *re.split(r"[.\[\]]+", path.strip().rstrip("[]"))))


def _are_serial_numbers(values: Sequence[str]) -> bool:
    """Return whether the values are one code with different numbers, such as "T-1" and "T-2"."""
    codes = {value.rstrip("0123456789") for value in values}
    return len(set(values)) > 1 and len(codes) == 1 and bool(re.fullmatch(r"[^\W\d]+[-_#]?|#", codes.pop()))


def _merit(role: str, candidate: Candidate) -> float:
    """Score how well a field suits a role, by its name and its values. A score above 2 means that both suit it."""
    path, values = candidate
    asks = fmean(value.rstrip().endswith(("?", "？")) for value in values)
    length = fmean(map(len, values))
    prose = min(1, length / 40)
    fit = {"question": prose + 2 * asks, "answer": (length < 200) - 2 * asks, "response": prose - 2 * asks}
    variety = len(set(values)) / len(values)
    has_hint = re.search(_NAME_HINTS[role], path.lower()) is not None
    is_bookkeeping = bool(_NOT_CONTENT.search(path)) or _are_serial_numbers(values)
    return 1.5 * has_hint + fit[role] + variety / 2 - 2 * is_bookkeeping


class MissingRoleError(WorkbenchError):
    """No field is known to have a role. The message lists the fields, and ends with a command that works."""

    def __init__(self, cause: str, role: str, records: Sequence[Record], taken: Sequence[str] = ()) -> None:
        super().__init__(cause)
        self.role = role
        values = defaultdict(list)
        for record in records[:20]:
            for path, text in dict(text_fields(record.fields, by_position=True)).items():
                if not is_secret_field(path):
                    values[path.strip()].append(redact(text))
        self.candidates = [Candidate(*field) for field in values.items() if field[0] and field[0] not in taken]
        if role in _NAME_HINTS:
            self.candidates.sort(key=lambda candidate: -_merit(role, candidate))
        self.also_missing: Sequence[str] = ()
        """The optional roles that no field has either."""
        self.columns: dict[str, str] = {}
        """The additional column choices with which the whole file was read without an error."""
        self.command: list[str] = []
        """The arguments that read the file, without those columns."""

    def __str__(self) -> str:
        lines = [f"{self.args[0]}. These fields could be the {self.role}:"]
        lines += [f"  {path}: {one_line(values[0], 70)}" for path, values in self.candidates[:_MOST_LISTED]]
        if not self.columns:
            return "\n".join([*lines, f"Choose one with --column {self.role}=FIELD."])
        flags = [word for role, path in self.columns.items() for word in ("--column", f"{role}={path}")]
        advice = "The next command can read the whole file. It guesses the fields, so check them against the list:"
        return "\n".join([*lines, advice, shlex.join(["rgb-workbench", *self.command, *flags])])


def _optional_field(role: str, candidates: Sequence[Candidate], response: Candidate) -> str | None:
    """Return the field for a role that a file of responses may lack, if something speaks for one."""
    for candidate in sorted(candidates, key=lambda candidate: -_merit(role, candidate)):
        varies = len(set(candidate.values)) > 1
        is_in_a_response = any(value in text for value, text in zip(candidate.values, response.values, strict=False))
        if _merit(role, candidate) > 2 or (role == "answer" and varies and is_in_a_response):
            return candidate.path
    return None


def _working_columns(
    error: MissingRoleError, options: ReadOptions, read: Callable[[ReadOptions], object]
) -> dict[str, str]:
    """Return the first choice of fields, in order of merit, with which `read` succeeds."""
    for candidate in error.candidates[:_MOST_TRIED] if error.role in _NAME_HINTS else ():
        if error.role == "question" and _merit(error.role, candidate) < _LEAST_MERIT_OF_A_QUESTION:
            break
        chosen = {error.role: candidate.path}
        for role in error.also_missing:
            others = [other for other in error.candidates if other.path not in chosen.values()]
            if path := _optional_field(role, others, candidate):
                chosen[role] = path
        attempt = replace(options, columns={**options.columns, **chosen})
        try:
            read(attempt)
        except MissingRoleError as further:
            if further.role not in attempt.columns and (rest := _working_columns(further, attempt, read)):
                return chosen | rest
        except WorkbenchError:
            continue
        else:
            return chosen
    return {}


@contextmanager
def with_tried_advice(
    command: list[str], options: ReadOptions, read: Callable[[ReadOptions], object]
) -> Iterator[None]:
    """Add a working command to a missing-role error, by finding columns with which `read` succeeds."""
    try:
        yield
    except MissingRoleError as error:
        if not error.command:
            error.columns = _working_columns(error, options, read)
            error.command = [*command, *options.as_flags()]
        raise
