"""The options of a run, declared once.

The flags, the Python API, the TUI's form and the project file all use these declarations.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from workbench.axes import (
    AXES,
    Axis,
    axis_named,
    json_or_text,
    number_between,
    one_of,
    parameter,
    split_pair,
    value_as_typed,
)
from workbench.errors import WorkbenchError

Shape = Literal["value", "list", "switch", "pairs"]
Group = Literal["What to run", "Reading the file", "Samples", "Documents", "Model", "Checks", "Sending", "This run"]


@dataclass(frozen=True, slots=True)
class RunOption:
    name: str
    about: str
    group: Group
    parse: Callable[[Any], Any]
    """The parser for the value, or for one item of a list. It raises ValueError to describe the valid values."""
    shape: Shape = "value"
    default: Any = None
    unset: str = ""
    """What the default means, in words."""
    singular: str = ""
    """The name of the flag, if it differs from the name of the option."""
    metavar: str = "VALUE"
    choices: tuple[str, ...] = ()
    comma_separated: bool = False

    @property
    def flag(self) -> str:
        return f"--{self.singular or self.name.replace('_', '-')}"

    @property
    def default_text(self) -> str:
        return self.unset or ", ".join(self.texts(self.default))

    def read(self, given: Any) -> Any:
        """Parse and check a value. Return the default if the value is None."""
        if given is None:
            return self.default
        if self.shape != "list":
            return self._parse(given)
        items = _items(given)
        if self.comma_separated:
            items = [part for item in items for part in _split_at_commas(item)]
        return tuple(map(self._parse, items))

    def _parse(self, given: Any) -> Any:
        try:
            return self.parse(given)
        except ValueError as error:
            shown = given if isinstance(given, str | int | float) else repr(given)[:60]
            raise WorkbenchError(f"{self.flag} must be {error}, not {shown}.") from None

    def texts(self, value: Any) -> list[str]:
        """Format the value as it would be typed, with one string for each use of the flag."""
        if value is None:
            return []
        if self.shape == "list":
            return [value_as_typed(item) for item in value]
        if self.name == "vary":
            return [f"{name}={','.join(map(value_as_typed, values))}" for name, values in value.items()]
        if self.shape == "pairs":
            return [f"{name}={value_as_typed(item)}" for name, item in value.items()]
        return [value_as_typed(value)]


def _items(given: Any) -> list[Any]:
    is_single = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return [given] if is_single else list(given)


def _split_at_commas(item: Any) -> list[Any]:
    if not isinstance(item, str):
        return [item]
    return [part.strip() for part in item.split(",") if part.strip()]


def _text(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise ValueError("text")
    return os.fsdecode(given)


def _switch(given: Any) -> bool:
    if given not in (True, False):
        raise ValueError("true or false")
    return bool(given)


def _amount(low: float, high: float) -> Callable[[Any], float]:
    return lambda given: number_between(float, low, high)(str(given))


def _count(high: int) -> Callable[[Any], float]:
    return lambda given: number_between(int, 1, high)(str(given).removesuffix(".0"))


def _rate(given: Any) -> float:
    text = str(given).strip()
    return _amount(0, 100)(text[:-1]) / 100 if text.endswith("%") else _amount(0, 1)(text)


def _pairs(given: Any, flag: str, example: str) -> list[tuple[str, Any]]:
    """Return (name, value) pairs from a mapping, or from strings like NAME=VALUE."""
    if isinstance(given, Mapping):
        return [(_text(name), value) for name, value in given.items()]
    return [split_pair(_text(item), flag, example) for item in _items(given)]


def _axis_value(axis: Axis, given: Any) -> Any:
    value = axis.read(given)
    try:
        json.dumps(value, sort_keys=True)
    except (TypeError, ValueError):
        raise ValueError("a value that can be written as JSON") from None
    return value


def _parameters(given: Any) -> dict[str, Any]:
    axes = [(parameter(name), value) for name, value in _pairs(given, "--param", "top_p=0.9")]
    return {axis.name: _axis_value(axis, value) for axis, value in axes}


def _swept_values(text: str) -> list[Any]:
    """Split a list of values at its commas, except for commas inside a JSON value."""
    if "{" in text or "[" in text:
        listed = json_or_text(f"[{text}]")
        if isinstance(listed, list):
            return listed
    return _split_at_commas(text)


def _sweeps(given: Any) -> dict[str, list[Any]]:
    sweeps: dict[str, list[Any]] = {}
    for name, values in _pairs(given, "--vary", "passages=3,5,10"):
        if name in ("noise", "prompt", "model"):
            raise WorkbenchError(f"--vary {name}: give the values to --{name} instead.")
        axis = axis_named(name)
        kept = sweeps.setdefault(axis.name, [])
        for item in _swept_values(values) if isinstance(values, str) else _items(values):
            if (value := _axis_value(axis, item)) not in kept:
                kept.append(value)
    return sweeps


def _columns(given: Any) -> dict[str, str]:
    """Return the column name for each role. An empty name means that no column has that role."""
    if isinstance(given, Mapping):
        return {_text(role): _text(header) for role, header in given.items()}
    pairs = [_text(item).partition("=") for item in _items(given)]
    if not all(sign for _, sign, _ in pairs):
        raise ValueError("ROLE=HEADER, as in question=Task")
    return {role.strip(): header.strip() for role, _, header in pairs}


_DECLARED = (
    RunOption(
        "models", "provider:id, or a name from the config file", "What to run", _text, "list", (),
        singular="model", metavar="MODEL",
    ),
    RunOption("data", "a dataset's name, or a file", "What to run", _text, default="starter", metavar="NAME|FILE"),
    RunOption(
        "tasks", "noise, rejection, integration, counterfactual, ifeval or cases", "What to run", _text, "list", (),
        unset="every task that the dataset supports", singular="task", metavar="TASK", comma_separated=True,
    ),
    RunOption(
        "noise", "the share of documents that are noise, as in 0,0.4", "What to run", _rate, "list", (),
        unset="the paper's rates", metavar="RATES", comma_separated=True,
    ),
    RunOption(
        "prompts", "a prompt's name, or a TOML file", "What to run", _text, "list", ("default",),
        singular="prompt", metavar="NAME|FILE",
    ),
    RunOption("paper", "run exactly what the RGB paper's tables need", "What to run", _switch, "switch", False),
    RunOption(
        "stress", "run only the stress tests, their clean requests and a plain repeat", "What to run", _switch,
        "switch", False,
    ),
    RunOption(
        "budget", "the most requests that the search for a prompt may make", "What to run", _count(10**7),
        unset="500", metavar="REQUESTS",
    ),
    RunOption(
        "columns", "the column to use for a role, as in question=Task", "Reading the file", _columns, "pairs", {},
        unset="detected automatically", singular="column", metavar="ROLE=HEADER",
    ),
    RunOption(
        "answers", "whether any one of the listed answers is enough, or all are needed", "Reading the file",
        one_of("any", "all"), unset="detected from the column name", choices=("any", "all"), metavar="any|all",
    ),
    RunOption(
        "unanswerable", "the expected answer that marks a question as unanswerable", "Reading the file", _text,
        unset="as marked in the file", metavar="blank|all|none|TEXT",
    ),
    RunOption(
        "records", "the sheet or list that contains the records", "Reading the file", _text,
        unset="detected from the column names", metavar="NAME",
    ),
    RunOption(
        "limit", "the number of samples per task and noise rate", "Samples", _count(10**9), unset="all", metavar="N"
    ),
    RunOption("unseen", "use only samples that did not help to choose the prompt", "Samples", _switch, "switch", False),
    RunOption(
        "part", "use only the third of the questions that is held back, or only the rest", "Samples",
        one_of("development", "held-back"), unset="all", choices=("development", "held-back"),
        metavar="development|held-back",
    ),
    RunOption("repeats", "the number of requests per sample", "Samples", _count(1000), default=1, metavar="N"),
    RunOption(
        "pause", "seconds to wait between repeats", "Samples", _amount(0, 86400), unset="none", metavar="SECONDS"
    ),
    RunOption(
        "parameters", "any other model parameter, as in reasoning_effort=low", "Model", _parameters, "pairs", {},
        unset="none", singular="param", metavar="KEY=VALUE",
    ),
    RunOption(
        "vary", "several values to try for a setting, as in passages=3,10", "Model", _sweeps, "pairs", {},
        unset="none", metavar="NAME=A,B",
    ),
    RunOption(
        "perturb", "the stress tests to add, as in typos,injection, or all", "Checks", _text, "list", (),
        unset="none", metavar="NAMES", comma_separated=True,
    ),
    RunOption("writer", "the model that writes paraphrases or prompts", "Checks", _text, unset="none", metavar="MODEL"),
    RunOption("judge", "a model that judges the responses afterwards", "Checks", _text, unset="none", metavar="MODEL"),
    RunOption("borderline", "send only the borderline responses to the judge", "Checks", _switch, "switch", False),
    RunOption(
        "scorers", "your own scorer, from the config file", "Checks", _text, "list", (),
        unset="none", singular="scorer", metavar="NAME", comma_separated=True,
    ),
    RunOption(
        "targets", "a target that the run must meet, as in accuracy=90 or latency=2", "Checks", _text, "list", (),
        unset="none", singular="target", metavar="METRIC=VALUE",
    ),
    RunOption(
        "concurrency", "the number of parallel requests per model", "Sending", _count(1000),
        unset="8, or fewer for local models", metavar="N",
    ),
    RunOption(
        "max_cost", "the cost in dollars at which the run stops", "Sending", _amount(0, 10**9),
        unset="no limit", metavar="DOLLARS",
    ),
    RunOption("fresh", "send new requests; do not reuse stored responses", "Sending", _switch, "switch", False),
    RunOption("until_decided", "stop asking a model once its result is clear", "Sending", _switch, "switch", False),
    RunOption("name", "a name for the run", "This run", _text, default="", unset="none", metavar="TEXT"),
)  # fmt: skip
READING_OPTIONS = tuple(option.name for option in _DECLARED if option.group == "Reading the file")


def _axis_option(axis: Axis) -> RunOption:
    group: Group = "Model" if axis.of_model else "Documents"
    return RunOption(axis.name, axis.about, group, axis.read, "value", axis.default, axis.unset, choices=axis.choices)


def run_options() -> dict[str, RunOption]:
    """Return every option by name, ordered by group."""
    options = [*map(_axis_option, AXES.values()), *_DECLARED]
    groups = get_args(Group)
    return {option.name: option for option in sorted(options, key=lambda option: groups.index(option.group))}
