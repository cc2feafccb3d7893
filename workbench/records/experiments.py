"""What is tested, and under what: arms, conditions, and the description of a run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from typing import Any, Self

from workbench.axes import AXES, NO_SETTINGS, Settings, caption
from workbench.errors import WorkbenchError
from workbench.options import READING_OPTIONS, run_options


@dataclass(frozen=True, slots=True)
class PromptTemplate:
    system: str
    user: str
    document: str = ""
    """How each document is written, from {n} and {text}. Empty: as it is."""
    examples: tuple[tuple[str, str], ...] = ()
    """Exchanges that come before the question."""

    @property
    def parts(self) -> dict[str, str]:
        examples = "\n".join(f"{user} → {assistant}" for user, assistant in self.examples)
        return {"system": self.system, "user": self.user, "document": self.document, "examples": examples}


@dataclass(frozen=True, slots=True)
class Prompt:
    """Wordings by the samples they serve: "" for all, then "zh" and "no_documents" where they differ."""

    name: str
    templates: Mapping[str, PromptTemplate]

    @property
    def body(self) -> str:
        """Without the newer parts it is release 1's, so that stored responses are found again."""
        return json.dumps(
            {key: astuple(w)[: 4 if w.document or w.examples else 2] for key, w in sorted(self.templates.items())}
        )

    @classmethod
    def from_body(cls, name: str, body: str) -> "Prompt":
        read = {key: PromptTemplate(*parts) for key, parts in json.loads(body).items()}
        return cls(name, {key: replace(w, examples=tuple((a, b) for a, b in w.examples)) for key, w in read.items()})


@dataclass(frozen=True, slots=True)
class Arm:
    """What is tested. `parameters` are those that the user set."""

    model: str
    prompt: str
    parameters: Settings = NO_SETTINGS
    alias_of: str | None = None
    """The `provider:id` that `model` stood for, if it is a name from the config file."""
    prompt_version: int | None = field(default=None, compare=False)
    """Which version of the prompt it is, where there are several."""

    @property
    def prompt_title(self) -> str:
        """For people. Programs know a first version by the bare name, which is `prompt`."""
        return f"{self.prompt}@1" if self.prompt_version == 1 else self.prompt

    @property
    def model_id(self) -> str:
        return self.alias_of or self.model

    @property
    def limit_is_ours(self) -> bool:
        return "max_tokens" not in self.parameters

    @property
    def settings(self) -> dict[str, Any]:
        """A model's own `seed` is not the factor of that name."""
        declared = {name: None for name, axis in AXES.items() if axis.of_model}
        own = {
            f"model_{name}" if name in AXES and name not in declared else name: v for name, v in self.parameters.items()
        }
        return declared | own

    @property
    def facts(self) -> dict[str, Any]:
        return {"model": self.model, "prompt": self.prompt_title} | self.settings

    def __str__(self) -> str:
        return " · ".join(caption(name, value) for name, value in self.facts.items() if value is not None)


@dataclass(frozen=True, slots=True)
class Condition:
    """What it is tested under. Without `noise`, the task gives no documents. `factors` are those off their default."""

    task: str
    noise: float | None = None
    factors: Settings = NO_SETTINGS

    @classmethod
    def of(cls, task: str, noise: float | None = None, **factors: Any) -> Self:
        if noise is None:
            return cls(task)
        if factors.get("passages") == 0:  # with no documents, nothing else about them matters
            factors = {"passages": 0}
        return cls(task, float(noise), Settings({k: v for k, v in factors.items() if v != AXES[k].default}))

    def factor(self, name: str) -> Any:
        return self.factors.get(name, AXES[name].default)

    @property
    def passages(self) -> int:
        return 0 if self.noise is None else int(self.factor("passages"))

    @property
    def closed_book(self) -> bool:
        return self.noise is not None and self.passages == 0

    @property
    def settings(self) -> dict[str, Any]:
        factors = {
            name: None if self.noise is None else self.factor(name) for name, axis in AXES.items() if not axis.of_model
        }
        return {"noise": self.noise} | factors


@dataclass(frozen=True, slots=True)
class Cell:
    """One arm under one condition: the responses behind one figure."""

    arm: Arm
    condition: Condition

    @property
    def settings(self) -> dict[str, Any]:
        """Every axis, by name."""
        return self.condition.settings | self.arm.settings

    @property
    def facts(self) -> dict[str, Any]:
        """All that tells it from another cell."""
        return {"model": self.arm.model, "prompt": self.arm.prompt_title, "task": self.condition.task} | self.settings


def differing(facts: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names whose values are not the same in all."""
    names = dict.fromkeys(name for one in facts for name in one)
    return [name for name in names if any(one.get(name) != facts[0].get(name) for one in facts)]


def captions(facts: Sequence[Mapping[str, Any]], always: Iterable[str] = ("model",)) -> list[str]:
    """Each by what tells it from the others."""
    names = dict.fromkeys([*always, *differing(facts)])
    return [
        " · ".join(caption(name, one[name]) for name in names if one.get(name) not in (None, "imported"))
        or str(one.get("model", ""))
        for one in facts
    ]


@dataclass(frozen=True, slots=True)
class RunSpec:
    """Everything that decides which requests a run makes. Empty `tasks` and `noise` mean the defaults."""

    models: tuple[str, ...]
    data: str = "starter"
    tasks: tuple[str, ...] = ()
    noise: tuple[float, ...] = ()
    factors: Settings = NO_SETTINGS
    parameters: Settings = NO_SETTINGS
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    limit: int | None = None
    prompts: tuple[str, ...] = ("default",)
    repeats: int = 1
    pause: float | None = None
    concurrency: int | None = None
    max_cost: float | None = None
    fresh: bool = False
    until_decided: bool = False
    targets: tuple[str, ...] = ()
    name: str = ""
    judge: str | None = None
    scorers: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict)
    """What the user says of the data's columns and answers."""

    def value(self, name: str) -> Any:
        """That of any option."""
        if name in AXES:
            settings = self.parameters if AXES[name].of_model else self.factors
            return settings.get(name, AXES[name].default)
        if name in READING_OPTIONS:
            return self.reading.get(name, run_options()[name].default)
        if name == "parameters":
            return {key: value for key, value in self.parameters.items() if key not in AXES or not AXES[key].of_model}
        return getattr(self, name)

    def options(self) -> dict[str, Any]:
        """Those that are not at their defaults, as `changed` takes them."""
        return {name: self.value(name) for name, option in run_options().items() if self.value(name) != option.default}

    def changed(self, **changes: Any) -> "RunSpec":
        """With these options set. Each value is checked."""
        declared = run_options()
        if unknown := [name for name in changes if name not in declared]:
            raise WorkbenchError(f'"{unknown[0]}" is not an option of a run. Use {", ".join(declared)}.')
        values = {name: declared[name].read(value) for name, value in changes.items()}
        # A declared parameter, such as the temperature, may also be given among the others.
        others = dict(values.get("parameters", self.value("parameters")))
        for name in [name for name in others if name in AXES and AXES[name].of_model]:
            value = others.pop(name)
            if values.get(name) is None:
                values[name] = value
        return self._with({**values, "parameters": others})

    def _with(self, values: Mapping[str, Any]) -> "RunSpec":
        every = {name: values.get(name, self.value(name)) for name in run_options()}
        axes = {name: every[name] for name in AXES if every[name] != AXES[name].default}
        of_model = {name: value for name, value in axes.items() if AXES[name].of_model}
        own = {name: value for name, value in every.items() if name in _SPEC_FIELDS}
        own["factors"] = Settings({name: value for name, value in axes.items() if name not in of_model})
        own["parameters"] = Settings(every["parameters"], **of_model)
        own["reading"] = {name: every[name] for name in READING_OPTIONS if every[name]}
        return RunSpec(**own)

    def as_data(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in _SPEC_FIELDS}
        return {name: dict(value) if isinstance(value, Mapping) else value for name, value in values.items()}

    @classmethod
    def from_data(cls, stored: Mapping[str, Any]) -> "RunSpec":
        """What `as_data` gave. Release 1 kept each axis in a field of its own."""
        values = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
        values |= {name: AXES[name].read(stored[name]) for name in AXES if name in stored}
        values |= {**stored.get("factors", {}), **stored.get("reading", {})}
        return cls(())._with(values)


_SPEC_FIELDS = tuple(one.name for one in fields(RunSpec))
