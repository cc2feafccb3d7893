"""Arms (what is tested), their prompts, conditions (what they are tested under), and captions for them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from workbench.axes import AXES, NO_SETTINGS, Settings, caption


@dataclass(frozen=True, slots=True)
class PromptTemplate:
    """A prompt's text for one kind of sample."""

    system: str
    user: str
    document: str = ""
    """The format of each document, with the placeholders {n} and {text}. If empty, documents are sent as they are."""
    examples: tuple[tuple[str, str], ...] = ()
    """Few-shot examples: the (user, assistant) exchanges that come before the question."""

    @property
    def parts(self) -> dict[str, str]:
        """The text of each part, by the part's name."""
        examples = "\n".join(f"{user} → {assistant}" for user, assistant in self.examples)
        return {"system": self.system, "user": self.user, "document": self.document, "examples": examples}


def _template_to_json(template: PromptTemplate) -> list[Any]:
    if template.document or template.examples:
        return [template.system, template.user, template.document, template.examples]
    # Without the newer parts, this is the format of release 0.1, so that stored responses are still found.
    return [template.system, template.user]


def _template_from_json(parts: Sequence[Any]) -> PromptTemplate:
    template = PromptTemplate(*parts)
    examples = tuple((user, assistant) for user, assistant in template.examples)
    return replace(template, examples=examples)


@dataclass(frozen=True, slots=True)
class Prompt:
    """A named set of templates."""

    name: str
    templates: Mapping[str, PromptTemplate]
    """The template for each kind of sample: "" is the default, and "zh" and "no_documents" override it."""
    note: str = field(default="", compare=False)
    """What this version is meant to change."""

    @property
    def body(self) -> str:
        """The templates as JSON, which is how the database stores them and tells versions apart."""
        return json.dumps({kind: _template_to_json(self.templates[kind]) for kind in sorted(self.templates)})

    @classmethod
    def from_body(cls, name: str, body: str) -> "Prompt":
        templates = {kind: _template_from_json(parts) for kind, parts in json.loads(body).items()}
        return cls(name, templates)


@dataclass(frozen=True, slots=True)
class Arm:
    """What is tested: a model with a prompt and parameters."""

    model: str
    prompt: str
    parameters: Settings = NO_SETTINGS
    """The parameters that the user set. Defaults are left out."""
    alias_of: str | None = None
    """The `provider:id` that `model` stood for, if it is a name from the config file."""
    prompt_version: int | None = field(default=None, compare=False)
    """The version of the prompt, or None if it has only one."""

    @property
    def prompt_title(self) -> str:
        """The prompt's name as shown to users. In machine-readable output, version 1 has only the name in `prompt`."""
        return f"{self.prompt}@1" if self.prompt_version == 1 else self.prompt

    @property
    def model_id(self) -> str:
        """The model as `provider:id`."""
        return self.alias_of or self.model

    @property
    def has_default_max_tokens(self) -> bool:
        """Whether the user did not set the output limit, in which case it may be raised automatically."""
        return "max_tokens" not in self.parameters

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters by name, with None for each model axis that is not set."""
        settings: dict[str, Any] = {name: None for name, axis in AXES.items() if axis.of_model}
        for name, value in self.parameters.items():
            # A model's own `seed` parameter is not the factor of that name.
            clashes_with_factor = name in AXES and not AXES[name].of_model
            key = f"model_{name}" if clashes_with_factor else name
            settings[key] = value
        return settings

    @property
    def facts(self) -> dict[str, Any]:
        """The values that distinguish this arm from others: model, prompt and settings."""
        return {"model": self.model, "prompt": self.prompt_title} | self.settings

    def __str__(self) -> str:
        return " · ".join(caption(name, value) for name, value in self.facts.items() if value is not None)


_STRESS_FACTORS = ("perturbation", "writer")


@dataclass(frozen=True, slots=True)
class Condition:
    """What an arm is tested under: a task, how its documents are chosen, and any perturbation."""

    task: str
    noise: float | None = None
    """The noise rate, or None if the task gives no documents."""
    factors: Settings = NO_SETTINGS
    """The factors that differ from their defaults."""

    @classmethod
    def of(cls, task: str, noise: float | None = None, **factors: Any) -> Self:
        """Build a condition in normal form: factors that are at their defaults, or cannot matter, are dropped."""
        if noise is None:
            return cls(task)
        if factors.get("passages") == 0:  # with no documents, nothing else about them matters
            factors = {"passages": 0}
        changed = {name: value for name, value in factors.items() if value != AXES[name].default}
        return cls(task, float(noise), Settings(changed))

    def perturbed(self, perturbation: str | None, writer: str | None = None) -> Self:
        """Return the same condition with this perturbation. `writer` is the model that it uses, if any."""
        return replace(self, factors=Settings(self.factors, perturbation=perturbation, writer=writer))

    @property
    def perturbation(self) -> str | None:
        return self.factors.get("perturbation")

    @property
    def clean(self) -> Self:
        """The same condition without any perturbation."""
        return self.perturbed(None)

    def factor(self, name: str) -> Any:
        return self.factors.get(name, AXES[name].default)

    @property
    def passages(self) -> int:
        """The number of documents that each request should contain."""
        return 0 if self.noise is None else int(self.factor("passages"))

    @property
    def closed_book(self) -> bool:
        """Whether a task that normally gives documents is run without any."""
        return self.noise is not None and self.passages == 0

    @property
    def settings(self) -> dict[str, Any]:
        """The noise rate, every factor and the perturbation, by name. Those that do not apply are None."""
        settings: dict[str, Any] = {"noise": self.noise}
        for name, axis in AXES.items():
            if not axis.of_model:
                settings[name] = None if self.noise is None else self.factor(name)
        stress = {name: self.factors[name] for name in _STRESS_FACTORS if name in self.factors}
        return settings | {"perturbation": None} | stress


@dataclass(frozen=True, slots=True)
class Cell:
    """One arm under one condition. A metric is computed over the responses of one cell."""

    arm: Arm
    condition: Condition

    @property
    def settings(self) -> dict[str, Any]:
        """The value of every axis, by name."""
        return self.condition.settings | self.arm.settings

    @property
    def facts(self) -> dict[str, Any]:
        """The values that distinguish this cell from others: model, prompt, task and settings."""
        return {"model": self.arm.model, "prompt": self.arm.prompt_title, "task": self.condition.task} | self.settings


def differing(facts: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the keys whose values are not the same in all the mappings, in order of first appearance."""
    names = dict.fromkeys(name for mapping in facts for name in mapping)
    return [name for name in names if any(mapping.get(name) != facts[0].get(name) for mapping in facts)]


def captions(facts: Sequence[Mapping[str, Any]], always: Iterable[str] = ("model",)) -> list[str]:
    """Return a caption for each mapping, built from the keys in `always` and the keys whose values differ."""
    names = list(dict.fromkeys([*always, *differing(facts)]))
    return [_caption_from(mapping, names) for mapping in facts]


def _caption_from(facts: Mapping[str, Any], names: Sequence[str]) -> str:
    parts = [caption(name, facts[name]) for name in names if facts.get(name) not in (None, "imported")]
    return " · ".join(parts) or str(facts.get("model", ""))
