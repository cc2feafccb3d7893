"""Loading a user's scoring function by its name, and reading what it returns. This runs in a worker process."""

import importlib
import inspect
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from workbench.records import Attempt, Score
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.text import digest, one_line

_OFFERED = ("question", "response", "documents", "expected", "tags", "history")


class Loaded(NamedTuple):
    version: str
    """A key of the source of the function's module."""
    parameters: tuple[str, ...]


@cache
def _function(name: str) -> Callable[..., Any]:
    module, _, attributes = name.rpartition(":")
    if not module:
        raise ValueError("write it as module:function")
    target: Any = importlib.import_module(module.removesuffix(".py").replace("/", "."))
    for attribute in attributes.split("."):
        target = getattr(target, attribute)
    function: Callable[..., Any] = target
    return function


@cache
def _parameters(name: str) -> tuple[str, ...]:
    parameters = inspect.signature(_function(name)).parameters.values()
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return _OFFERED
    for one in parameters:
        if one.name not in _OFFERED and one.default is one.empty and one.kind is not one.VAR_POSITIONAL:
            raise ValueError(f'cannot fill the parameter "{one.name}". Use {", ".join(_OFFERED)}')
    return tuple(one.name for one in parameters if one.name in _OFFERED)


def _described(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}".removesuffix(": "))


def load(name: str, folders: Sequence[str]) -> Loaded | str:
    """Import `module:function` from one of these folders. A text says why it could not be."""
    sys.path[:0] = folders
    sys.dont_write_bytecode = True  # bytecode counts as current by size and whole seconds, which an edit may not change
    try:
        parameters = _parameters(name)
        file = getattr(inspect.getmodule(_function(name)), "__file__", None)
        return Loaded(digest(name, Path(file).read_bytes().hex() if file else "")[:8], parameters)
    except BaseException as error:
        return _described(error)


def _arguments(attempt: Attempt) -> dict[str, Any]:
    sample = attempt.sample
    return {
        "question": sample.question,
        "response": split_reasoning(attempt.response.raw)[0],
        "documents": [document.text for document in attempt.sources],
        "expected": ", ".join(part[0] for part in sample.answer) or None,
        "tags": dict(sample.tags),
        "history": list(sample.history),
    }


def _as_score(returned: Any) -> Score:
    fields = returned if isinstance(returned, Mapping) else {"value": returned}
    value = fields.get("value")
    if value is not None and hasattr(value, "item") and not isinstance(value, Real):  # NumPy's bool
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        return Score(None, f"returned {one_line(repr(returned), 60)}, and no bool or number")
    return Score(value if isinstance(value, bool) else float(value), one_line(str(fields.get("reason") or ""), 1000))


def call(name: str, attempt: Attempt) -> Score:
    """Whatever goes wrong leaves the response unscored."""
    try:
        offered = _arguments(attempt)
        returned = _function(name)(**{parameter: offered[parameter] for parameter in _parameters(name)})
        if inspect.iscoroutine(returned):
            import asyncio

            returned = asyncio.run(returned)
        return _as_score(returned)
    except BaseException as error:
        return Score(None, f"raised {_described(error)}")
