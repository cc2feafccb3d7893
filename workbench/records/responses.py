"""What is asked, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.axes import NO_SETTINGS, Settings
from workbench.records.experiments import Cell
from workbench.records.opinions import Label, Opinions
from workbench.records.samples import Document, Messages, Sample
from workbench.records.scores import Score


@dataclass(frozen=True, slots=True)
class Request:
    model: str
    messages: Messages
    parameters: Mapping[str, Any]
    question: str = ""
    documents: tuple[str, ...] = ()
    repeat: int = 1
    limit_is_ours: bool = False
    """Whether the user left the output limit alone, so that it may be raised."""
    history: tuple[dict[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts. `input` includes cached tokens and `output` includes reasoning."""

    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Response:
    """What came back for a request: an answer, or the `error` that prevented one."""

    raw: str = ""
    """The content as received, `<think>` blocks included."""
    reasoning: str = ""
    """Reasoning that the provider sent in a field of its own."""
    error: str | None = None
    stop_reason: str | None = None
    truncated: bool = False
    usage: Usage = Usage()
    latency: float | None = None
    first_token: float | None = None
    waited: float = 0.0
    attempts: int = 1
    cost: float | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    stages: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    created_at: str = ""
    retrieved: tuple[Document, ...] | None = None
    """What an application found for itself. None: it did not say."""
    tier: Settings = field(default=NO_SETTINGS, compare=False)
    """The service tier that it was billed at. It sets the cost, and is not stored."""


@dataclass(frozen=True, slots=True)
class Result:
    """One sample in one cell of a run, whole. It has no response while it is pending."""

    id: int
    run_id: int
    cell: Cell
    repeat: int
    sample: Sample
    documents: tuple[Document, ...]
    messages: Messages
    response: Response | None
    opinions: Opinions | None = None
    labels: tuple[Label, ...] = ()
    """Everyone's, with the one that decides last."""
    subject: str = ""
    reason: str = ""
    identity: str = ""
    endpoint: str = ""
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By scorer."""

    @property
    def attempt(self) -> "Attempt":
        return Attempt(self.cell.condition.task, self.sample, self.response or Response(), self.documents)

    @property
    def label(self) -> Label | None:
        return self.labels[-1] if self.labels else None


class Attempt(NamedTuple):
    """A response with all that a scorer may look at."""

    task: str
    sample: Sample
    response: Response
    documents: tuple[Document, ...]

    @property
    def sources(self) -> tuple[Document, ...]:
        """What the answer could draw on: what the application retrieved, else the documents that it was given."""
        return self.response.retrieved or self.documents
