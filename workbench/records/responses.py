"""Requests to a model, their responses, and the results that tie them to a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.axes import NO_SETTINGS, Settings
from workbench.records.causes import Finding
from workbench.records.experiments import Cell, Condition
from workbench.records.opinions import Label, Opinions
from workbench.records.samples import Document, Messages, Sample
from workbench.records.scores import Judgement, Score, Span


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that a provider needs to ask a model once."""

    model: str
    messages: Messages
    parameters: Mapping[str, Any]
    question: str = ""
    documents: tuple[str, ...] = ()
    repeat: int = 1
    has_default_max_tokens: bool = False
    """Whether the user did not set the output limit, in which case it may be raised automatically."""
    history: tuple[dict[str, str], ...] = ()
    planted: tuple[str, ...] = ()
    """The documents that an application is asked to add to those that it retrieves."""


@dataclass(frozen=True, slots=True)
class Edit:
    """What a perturbation put into a request, apart from its documents."""

    question: str = ""
    """The question as it was sent, if it was changed."""
    planted: tuple[str, ...] = ()
    marker: str = ""
    """The text that an injected instruction asks for."""
    true_fact: str = ""
    """The piece of a reference in sentences that the false documents change."""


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
    """The result of a request: an answer, or the `error` that prevented one."""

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
    """The documents that an application retrieved for itself, or None if it did not report them."""
    tier: Settings = field(default=NO_SETTINGS, compare=False)
    """The service tier that it was billed at. It sets the cost, and is not stored."""


@dataclass(frozen=True, slots=True)
class Result:
    """One repeat of one sample in one cell of a run, with all its texts. It has no response while it is pending."""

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
    """Every person's label. The last one decides."""
    subject: str = ""
    """A hash of the question and the answer's text, which is what labels apply to."""
    reason: str = ""
    identity: str = ""
    """The key under which the response is found for reuse."""
    endpoint: str = ""
    scores: Mapping[str, Score] = field(default_factory=dict)
    """The scores, keyed by the scorer's name."""
    judgements: tuple[Judgement, ...] = ()
    edit: Edit | None = None
    finding: Finding | None = None
    """The cause of the failure, if `why` has looked for it."""

    @property
    def attempt(self) -> "Attempt":
        return Attempt(self.cell.condition, self.sample, self.response or Response(), self.documents, self.edit)

    @property
    def question_as_sent(self) -> str:
        return (self.edit and self.edit.question) or self.sample.question

    @property
    def unsupported_spans(self) -> list[Span]:
        """The spans that judges marked as not supported by the documents."""
        return sorted({span for judgement in self.judgements for span in judgement.spans})

    @property
    def category(self) -> str:
        """The category that the response was last put in, or an empty text."""
        return next((label.category for label in reversed(self.labels) if label.category), "")

    @property
    def label(self) -> Label | None:
        """The label that decides, if there is any."""
        return self.labels[-1] if self.labels else None


class Attempt(NamedTuple):
    """A response with all that a scorer may look at."""

    condition: Condition
    sample: Sample
    response: Response
    documents: tuple[Document, ...]
    edit: Edit | None = None

    @property
    def sources(self) -> tuple[Document, ...]:
        """The documents that the answer could use: those that the application retrieved, or else those it was given."""
        return self.response.retrieved or self.documents
