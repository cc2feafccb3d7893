"""A question, with its expected answer and its documents."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.axes import NO_SETTINGS
from workbench.text import digest

Answer = tuple[tuple[str, ...], ...]
"""Parts that must all appear, each with its alternative spellings."""

Messages = list[dict[str, str]]
"""Each has a "role" and a "content"."""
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
    history: tuple[dict[str, str], ...] = field(default=(), hash=False)
    """The turns of the conversation before the question, each with a "role" and a "content"."""
    relevant_ids: tuple[str, ...] = ()
    gold_passages: tuple[str, ...] = ()
    """What a retriever should find, by id and by text, as far as the file says."""
    document_ids: Mapping[str, str] = field(default=NO_SETTINGS, compare=False, repr=False)
    """By text, for the documents that have one."""

    @property
    def key(self) -> str:
        """What makes two samples the same question, whichever file they came from and whatever they expect."""
        if not self.question.strip():
            return digest(self.id, self.expectation)
        turns = [part for turn in self.history for part in (turn["role"], turn["content"])]
        return digest(self.question, str(self.twin), *turns)

    @property
    def expectation(self) -> str:
        """Differs whenever what counts as right does."""
        rules = [[rule.id, sorted(rule.arguments.items())] for rule in self.instructions]
        return digest(self.question, json.dumps([self.answer, rules]))


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    role: Role = "unknown"
    id: str | None = None
    score: float | None = None
    """Its retriever's."""
