"""The contract between the engine and a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from numbers import Real
from types import UnionType
from typing import Any, Protocol

from workbench.axes import NO_SETTINGS
from workbench.config import Config
from workbench.keys import redact
from workbench.records import Document, Request, Response, Usage
from workbench.steps import OnStep
from workbench.text import encodable, one_line

_TEXT_FIELDS = ("text", "page_content", "content")
_ID_FIELDS = ("id", "doc_id", "document_id", "chunk_id", "node_id", "_id")
_SCORE_FIELDS = ("score", "relevance_score", "similarity", "_score")
OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "num_predict"),
    "reasoning_effort": ("think", "output_config"),
    "repetition_penalty": ("repeat_penalty",),
    "stop_sequences": ("stop",),
    "response_format": ("format",),
}
"""What some protocols call a parameter."""


class Remedy(Enum):
    """What the engine should do about a fault."""

    RETRY = auto()
    SLOW_DOWN = auto()
    FAIL_REQUEST = auto()
    STOP_MODEL = auto()
    COME_BACK_LATER = auto()


@dataclass(frozen=True, slots=True)
class Allowance:
    """One rate limit as a reply states it. `reset` is in seconds from now, until it is full again."""

    remaining: int
    reset: float
    limit: int | None = None

    @property
    def rate(self) -> float | None:
        """What comes back each second, where that can be told."""
        return (
            (self.limit - self.remaining) / self.reset
            if self.reset and self.limit and self.limit > self.remaining
            else None
        )


class Fault(Exception):
    """A request that gave no whole answer. Its message is safe to store and show."""

    def __init__(self, remedy: Remedy, message: str, retry_after: float | None = None) -> None:
        super().__init__(one_line(redact(encodable(message)), 700))
        self.remedy, self.retry_after = remedy, retry_after
        self.allowances: Mapping[str, Allowance] = {}
        self.quota: tuple[Allowance, int] | None = None
        """A spent daily quota, and how much of it the request wanted."""
        self.usage = Usage()
        """What the provider billed all the same."""
        self.cost: float | None = None
        self.code: int | type | None = None
        """The HTTP status, or the class of the exception that an application raised."""
        self.tier = NO_SETTINGS

    @property
    def kind(self) -> tuple[object, ...]:
        """The same for faults that differ only in their details."""
        return type(self), self.remedy, self.code


class Unreachable(Fault):
    """No connection could be made."""


class Blocked(Fault):
    """The provider would not let this prompt, or its answer, through."""


class TooLarge(Fault):
    """The prompt, the output limit, or the two together are more than the model takes."""


class Listener(Protocol):
    def text(self, piece: str) -> None: ...

    def reasoning(self, piece: str) -> None: ...

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        """The server took the request. Keys are "requests", or end in "tokens"."""

    def notice(self, message: str) -> None:
        """Something that the user should be told once."""


class Provider:
    """One model at one endpoint. Making one is cheap: it imports no SDK and opens no connection."""

    endpoint: str
    """Part of a response's identity, so it must be stable and hold no key."""
    key_env: str | None = None
    concurrency = 8
    reusable = True
    """Whether the same request may be answered from the store."""
    price_list: str | None = None
    """The provider's name in genai-prices."""
    free = False
    states_cost = False
    """Whether a response may bring its own cost."""

    takes_documents = True
    """False for an application that gets only the question. Known once `check` has passed."""

    elsewhere: str | None = None
    """Where requests go, if that is not the provider's own address."""
    usual_deadline = 1800.0
    notices: Sequence[str] = ()
    """What `open` found that the user should be told."""

    def __init__(self, model: str, config: Config) -> None:
        self.model = model
        self.deadline = config.deadline or (20 * config.timeout if config.timeout else self.usual_deadline)
        """The seconds that all of a request's attempts may take together."""

    def check(self) -> None:
        """Raise WorkbenchError if the set-up rules out any request, as a missing key does."""

    async def open(self, progress: OnStep) -> None:
        """Do the slow preparation. Raises WorkbenchError."""

    async def complete(self, request: Request, listener: Listener) -> Response:
        """Make one attempt, without retrying. Returns a whole response or raises Fault."""
        raise NotImplementedError

    async def list_models(self) -> list[str]:
        """The ids on offer now. Raises Fault."""
        return []

    async def close(self) -> None:
        """Let go of connections."""


def count(value: object) -> int | None:
    """A token count, if the server sent a sensible one."""
    return value if isinstance(value, int) and 0 <= value < 2**40 else None


def _field(holder: object, names: Sequence[str], kinds: type | UnionType) -> Any:
    """The first of these keys or attributes that holds such a value."""
    values = (holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None) for name in names)
    return next((value for value in values if isinstance(value, kinds) and not isinstance(value, bool)), None)


def _document(given: object) -> Document | None:
    if isinstance(given, str):
        return Document(encodable(given))
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Real):  # a document with its score
        document = _document(given[0])
        return document and replace(document, score=float(given[1]))
    text = _field(given, _TEXT_FIELDS, str)
    own_id = _field(given, _ID_FIELDS, str | int)
    if own_id is None:
        own_id = _field(_field(given, ["metadata"], Mapping), _ID_FIELDS, str | int)
    if text is None and own_id is None:
        return None
    score = _field(given, _SCORE_FIELDS, Real)
    return Document(
        encodable(text or ""),
        id=None if own_id is None else encodable(str(own_id)),
        score=float(score) if score is not None and math.isfinite(score) else None,
    )


def retrieved_documents(given: object, listener: Listener) -> tuple[Document, ...] | None:
    """From texts, or from the dicts and objects in which retrieval libraries keep them."""
    if given is None:
        return None
    documents = list(map(_document, given if isinstance(given, list | tuple) else [given]))
    if None in documents:
        listener.notice(f'"documents" are not texts, and have none of {", ".join(_TEXT_FIELDS)}, so they are not kept.')
        return None
    return tuple(filter(None, documents))
