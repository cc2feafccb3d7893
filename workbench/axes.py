"""The settings that an experiment can vary.

Flags, forms, JSON, captions and the pairing of results all use these declarations.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from workbench.errors import WorkbenchError


def number_between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    """Make a parser for a number in a range. `kind` is `int` or `float`."""

    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            raise ValueError("a whole number" if kind is int else "a number") from None
        if not low <= value <= high:
            hint = " (write 40% as 0.4)" if high == 1 else ""
            raise ValueError(f"between {low:,} and {high:,}{hint}")
        return value

    return parse


def one_of(*words: str) -> Callable[[str], str]:
    """Make a parser that accepts only these words."""

    def parse(text: str) -> str:
        if text not in words:
            raise ValueError(f"{', '.join(words[:-1])} or {words[-1]}")
        return text

    return parse


def json_or_text(text: str) -> Any:
    """Parse the text as JSON, or return it as it is if it is not JSON or not a finite number."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, float) and not math.isfinite(value):
        return text
    return value


@dataclass(frozen=True, slots=True)
class Axis:
    """Something that an experiment can vary: a factor of a task's conditions, or a parameter of the model."""

    name: str
    about: str
    parse: Callable[[str], Any]
    """The parser for typed text. It raises ValueError with a description of the valid values."""
    default: Any = None
    unset: str = ""
    """What a default of None means, in words."""
    of_model: bool = False
    """Whether this is a parameter of the model. If not, it is a factor, which applies to the tasks that list it."""
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def read(self, given: Any) -> Any:
        """Parse and check a value that was typed, passed by a program or read from a file."""
        if given is None or given == "default":
            return self.default
        if self.parse is json_or_text and not isinstance(given, str):
            return given
        try:
            return self.parse(str(given).strip())
        except ValueError as error:
            raise WorkbenchError(f"{self.flag} must be {error}, not {given}.") from None


_POSITIONS = ("first", "middle", "last")
AXES = {
    axis.name: axis
    for axis in (
        Axis(
            "passages",
            "the number of documents per request; 0 sends none (closed-book)",
            number_between(int, 0, 1000),
            5,
        ),
        Axis("correct", "the share of true documents mixed in with the false ones", number_between(float, 0, 1), 0.0),
        Axis(
            "position",
            "where the relevant documents go: first, middle or last",
            one_of(*_POSITIONS),
            choices=_POSITIONS,
            unset="the paper's fixed order",
        ),
        Axis(
            "seed",
            "the random seed for shuffling each sample's documents",
            number_between(int, -(2**63), 2**63 - 1),
            unset="the paper's order",
        ),
        Axis(
            "temperature",
            "the sampling temperature",
            number_between(float, 0, 2),
            unset="the model's default",
            of_model=True,
        ),
        Axis(
            "max_tokens",
            "the maximum number of output tokens",
            number_between(int, 1, 10**7),
            unset="set by the task; raised if reasoning needs more",
            of_model=True,
        ),
    )
}
_RESERVED_NAMES = ("model", "messages", "stream", "stream_options", "prompt", "task", "n", "perturbation", "writer")


def parameter(name: str) -> Axis:
    """Return the axis for a model parameter. An unknown name is passed to the provider, which may reject it."""
    identifier = name.replace("-", "_")
    if name in _RESERVED_NAMES or not identifier.isidentifier():
        raise WorkbenchError(f'"{name}" cannot be set as a parameter. Write one like top_p=0.9.')
    if name == "max_completion_tokens":
        identifier = "max_tokens"
    declared = AXES.get(identifier)
    if declared and declared.of_model:
        return declared
    return Axis(name, "", json_or_text, of_model=True)


def axis_named(name: str) -> Axis:
    """Return the declared axis with this name. Any other name is treated as a parameter of the model."""
    return AXES.get(name.replace("-", "_")) or parameter(name)


def split_pair(text: str, flag: str, example: str) -> tuple[str, str]:
    """Split NAME=VALUE. `flag` and `example` are used in the error message."""
    name, _, value = text.partition("=")
    name = name.strip()
    value = value.strip()
    if not (name and value):
        raise WorkbenchError(f"{flag} {text}: write it as NAME=VALUE, as in {example}.")
    return name, value


def value_as_typed(value: Any) -> str:
    """Format a value as it would be typed."""
    if value is None:
        return "default"
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.10g}"
    return json.dumps(value)


def caption(name: str, value: Any) -> str:
    """Describe an axis and its value, as in "noise 40%"."""
    if name in ("model", "task", "data"):
        return str(value)
    if name == "perturbation":
        return str(value or "clean")
    if name == "passages" and value == 0:
        return "closed-book"
    if name == "noise" and value is not None:
        return f"noise {value:.0%}"
    return f"{name} {value_as_typed(value)}"


class Settings(Mapping[str, Any]):
    """An immutable, hashable mapping of names to values. Values of None are left out."""

    __slots__ = ("_values", "text")

    def __init__(self, values: Mapping[str, Any] | None = None, **more: Any) -> None:
        merged = {**(values or {}), **more}
        self._values = {name: value for name, value in sorted(merged.items()) if value is not None}
        self.text = json.dumps(self._values, sort_keys=True)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Settings):
            return self.text == other.text
        return self._values == other

    def __repr__(self) -> str:
        return f"Settings({self.text})"


NO_SETTINGS = Settings()
