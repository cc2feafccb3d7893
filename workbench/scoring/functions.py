"""Loading a user's scoring function by its name, and reading what it returns. This runs in a worker process."""

import inspect
import math
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from workbench.records import Attempt, Score
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.text import digest, one_line
from workbench.user_code import load_function, wanted_arguments

_AVAILABLE_ARGUMENTS = ("question", "response", "documents", "expected", "tags", "history")


class Loaded(NamedTuple):
    """What the main process needs to know of a scoring function."""

    version: str
    """A digest of the function's name and of its module's source."""
    parameters: tuple[str, ...]
    """The arguments that it takes."""


_import_function = cache(load_function)


@cache
def _parameter_names(name: str) -> tuple[str, ...]:
    return wanted_arguments(_import_function(name), _AVAILABLE_ARGUMENTS)


def _version(name: str) -> str:
    module = inspect.getmodule(_import_function(name))
    file = getattr(module, "__file__", None)
    source = Path(file).read_bytes().hex() if file else ""
    return digest(name, source)[:8]


def _describe_error(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}".removesuffix(": "))


def load(name: str, folders: Sequence[str]) -> Loaded | str:
    """Import `module:function` from one of these folders. If that fails, return the error as text."""
    sys.path[:0] = folders
    sys.dont_write_bytecode = True  # Python checks bytecode only by file size and whole seconds, so it can miss an edit
    try:
        parameters = _parameter_names(name)
        return Loaded(_version(name), parameters)
    except BaseException as error:
        return _describe_error(error)


def _arguments(attempt: Attempt) -> dict[str, Any]:
    sample = attempt.sample
    answer, _ = split_reasoning(attempt.response.raw)
    return {
        "question": sample.question,
        "response": answer,
        "documents": [document.text for document in attempt.sources],
        "expected": ", ".join(part[0] for part in sample.answer) or None,
        "tags": dict(sample.tags),
        "history": list(sample.history),
    }


def _as_score(returned: Any) -> Score:
    """Read a function's result: a bool, a number, or a mapping with a "value" and perhaps a "reason"."""
    fields = returned if isinstance(returned, Mapping) else {"value": returned}
    value: Any = fields.get("value")
    if hasattr(value, "item") and not isinstance(value, Real):  # NumPy's bool
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        return Score(None, f"returned {one_line(repr(returned), 60)} instead of a bool or a number")
    reason = one_line(str(fields.get("reason") or ""), 1000)
    if isinstance(value, bool):
        return Score(value, reason)
    return Score(float(value), reason)


def call(name: str, attempt: Attempt) -> Score:
    """Score a response with the named function. Any failure gives a score with no value, and the reason."""
    try:
        available = _arguments(attempt)
        arguments = {parameter: available[parameter] for parameter in _parameter_names(name)}
        returned = _import_function(name)(**arguments)
        if inspect.iscoroutine(returned):
            import asyncio

            returned = asyncio.run(returned)
        return _as_score(returned)
    except BaseException as error:
        return Score(None, f"raised {_describe_error(error)}")
