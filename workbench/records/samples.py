"""A question, with its expected answer and its documents."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.axes import NO_SETTINGS
from workbench.text import digest

Answer = tuple[tuple[str, ...], ...]
"""Parts that must all appear, each with its alternative spellings."""

Role = Literal["relevant", "noise", "false", "unknown"]


@dataclass(frozen=True, slots=True)
class Instruction:
    id: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Sample:
    """One question, with its expected answer and the documents that a task may draw on."""

    id: str
    question: str
    answer: Answer = ()
    fake_answer: Answer = ()
    language: str = "en"
    instructions: tuple[Instruction, ...] = ()
    positive: tuple[str, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    negative: tuple[str, ...] = ()
    positive_wrong: tuple[str, ...] = ()
    dataset: str = ""
    tasks: tuple[str, ...] = ()
    answer_as_given: Any = field(default=None, compare=False, repr=False)

    tags: Mapping[str, str] = NO_SETTINGS
    unanswerable: bool = False
    twin: int = 0
    """How many earlier samples of its file ask the same question and expect something else."""

    @property
    def key(self) -> str:
        """What makes two samples the same question, whichever file they came from and whatever they expect."""
        return digest(self.question, str(self.twin)) if self.question.strip() else digest(self.id, self.expectation)

    @property
    def expectation(self) -> str:
        """Differs whenever what counts as right does."""
        rules = [[rule.id, sorted(rule.arguments.items())] for rule in self.instructions]
        return digest(self.question, json.dumps([self.answer, rules]))


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    role: Role
