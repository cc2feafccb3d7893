"""The base class of a protocol, which defines the request to send and how to read the reply."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from workbench.providers.base import token_count
from workbench.providers.events import Event
from workbench.records import Usage

SOURCE_FIELDS = ("sources", "source_documents", "sourceDocuments", "source_nodes", "documents", "docs", "context")


class WrongShape(Exception):
    """The reply is ambiguous, or does not hold what the settings say. The message says what to configure."""


@dataclass(slots=True)
class Answer:
    """The content of a reply so far."""

    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    document_lists: list[list[Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    stop_reason: str = ""
    error: Any = None
    ended: bool = False
    """Whether the protocol has said that the reply is complete."""
    called_a_tool: bool = False
    """Whether a tool was called after the last text. If more text follows, the earlier text only announced the call."""
    _first_piece: int = 0

    def add_text(self, piece: object) -> None:
        if not isinstance(piece, str):
            return
        if self.called_a_tool and piece.strip():
            self.add_reasoning("".join(self.text[self._first_piece :]).strip())
            self._first_piece = len(self.text)
            self.called_a_tool = False
        self.text.append(piece)

    def replace_text(self, text: object) -> None:
        self._first_piece = len(self.text)
        self.add_text(text)

    @property
    def final_text(self) -> str | None:
        return "".join(self.text[self._first_piece :]) if self.text else None

    def add_reasoning(self, piece: object) -> None:
        if isinstance(piece, str):
            self.reasoning.append(piece)

    def add_sources_in(self, holder: object, names: Sequence[str] = ()) -> None:
        """Add the first list that the object holds under one of the names, by default the usual ones."""
        for name in names or SOURCE_FIELDS:
            documents = fields(holder).get(name)
            may_be_something_else = name == "context" and not documents and not names
            if isinstance(documents, list) and not may_be_something_else:
                self.document_lists.append(documents)
                return

    def set_usage(self, usage: object, input_name: str, output_name: str) -> None:
        counts = Usage(token_count(fields(usage).get(input_name)), token_count(fields(usage).get(output_name)))
        if counts != Usage():
            self.usage = counts


def fields(value: object) -> Mapping[str, Any]:
    """Return the value if it is a JSON object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Mapping[str, Any]]:
    """Return the objects in a JSON array, or none if the value is not an array."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_amount(value: object) -> float | None:
    """Return a cost that is written as a number or as a text, or None if it is not a plausible one."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        amount = float(value)
    except (ValueError, OverflowError):
        return None
    return amount if 0 <= amount < math.inf else None


class Protocol:
    """A way in which applications reply. An instance reads one reply."""

    name: ClassVar[str]
    """The value of `protocol` in an application's settings."""
    ending: ClassVar[str]
    """The name of what ends a complete reply, for the error when it is missing."""

    def __init__(self, is_stream: bool) -> None:
        self.is_stream = is_stream
        self.answer = Answer()

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        """Return the body to send if the user gives none. It has placeholders, like a user's."""
        raise NotImplementedError

    @staticmethod
    def message(turn: Mapping[str, str], message_id: str) -> dict[str, Any]:
        """Return one turn of `{conversation}` in the form that the protocol expects."""
        return dict(turn)

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        """Return whether this event can only come from this protocol. `value` is the event parsed as JSON."""
        raise NotImplementedError

    def read(self, event: Event, value: Any) -> None:
        """Add what one event says to `answer`."""
        raise NotImplementedError
