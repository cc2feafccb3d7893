"""A question, with its expected answer and its documents."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.axes import NO_SETTINGS
from workbench.text import digest

Answer = tuple[tuple[str, ...], ...]
"""An expected answer: the parts that must all appear, each with its alternative spellings."""

Messages = list[dict[str, str]]
"""Chat messages, each with a "role" and a "content"."""

Role = Literal["relevant", "noise", "false", "unknown"]
"""The role of a document for its question."""


@dataclass(frozen=True, slots=True)
class Instruction:
    """A verifiable instruction that a response must follow, as in IFEval."""

    id: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Sample:
    """One question, with its expected answer and the documents that a task may use."""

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
    """The number of earlier samples in the same file that have the same question but expect something else."""
    history: tuple[dict[str, str], ...] = field(default=(), hash=False)
    """The turns of the conversation before the question, each with a "role" and a "content"."""
    relevant_ids: tuple[str, ...] = ()
    gold_passages: tuple[str, ...] = ()
    """The texts that a retriever should find, if the file gives them. `relevant_ids` gives the same by id."""
    document_ids: Mapping[str, str] = field(default=NO_SETTINGS, compare=False, repr=False)
    """The id of each document that has one, by the document's text."""
    has_own_id: bool = field(default=False, compare=False, repr=False)
    """Whether `id` comes from the file. Otherwise it is the sample's position."""

    @property
    def key(self) -> str:
        """A hash that is equal for samples that ask the same question, whatever their file or expected answer."""
        if not self.question.strip():
            return digest(self.id, self.expectation)
        turns = [part for turn in self.history for part in (turn["role"], turn["content"])]
        return digest(self.question, str(self.twin), *turns)

    @property
    def conversation(self) -> str:
        """The text of all earlier turns, followed by the question."""
        return "\n".join([*(turn["content"] for turn in self.history), self.question])

    @property
    def expectation(self) -> str:
        """A hash of the question, expected answer and instructions. It changes when the correct response changes."""
        instructions = [[instruction.id, sorted(instruction.arguments.items())] for instruction in self.instructions]
        return digest(self.question, json.dumps([self.answer, instructions]))


@dataclass(frozen=True, slots=True)
class Document:
    """A passage that was given to a model, or that an application retrieved."""

    text: str
    role: Role = "unknown"
    id: str | None = None
    score: float | None = None
    """The score that the retriever gave it."""
    aliases: tuple[str, ...] = ()
    """Its other ids, and the id, name or address of the file that it comes from."""
