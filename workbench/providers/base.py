"""The contract between the engine and a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from workbench.axes import NO_SETTINGS
from workbench.config import Config
from workbench.keys import redact
from workbench.records import Request, Response, Usage
from workbench.steps import OnStep
from workbench.text import encodable, one_line

OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "num_predict"),
    "reasoning_effort": ("think", "output_config"),
    "repetition_penalty": ("repeat_penalty",),
    "stop_sequences": ("stop",),
    "response_format": ("format",),
}
"""For each parameter, the names that some protocols give it instead."""

_LONGEST_FAULT_MESSAGE = 700
_TIMEOUTS_IN_A_DEADLINE = 20


class Remedy(Enum):
    """What the engine should do about a fault."""

    RETRY = auto()
    """Try the request again after a backoff."""
    SLOW_DOWN = auto()
    """A rate limit: try again, and pace the model's requests."""
    FAIL_REQUEST = auto()
    """Record this request as failed, and go on with the others."""
    STOP_MODEL = auto()
    """Send this model nothing more."""
    COME_BACK_LATER = auto()
    """A quota is spent: stop the model, and leave its requests pending."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """One rate limit, as a reply states it."""

    remaining: int
    reset: float
    """Seconds from now until it is full again."""
    limit: int | None = None

    @property
    def rate(self) -> float | None:
        """How much is refilled each second, or None if that cannot be told."""
        if not self.reset or not self.limit or self.limit <= self.remaining:
            return None
        return (self.limit - self.remaining) / self.reset


class Quota(NamedTuple):
    """A spent allowance that takes hours or days to refill."""

    allowance: Allowance
    per_request: int
    """How much of it one request needs."""


class Fault(Exception):
    """A failed attempt: one that gave no whole response. Its message is safe to store and show."""

    def __init__(self, remedy: Remedy, message: str, retry_after: float | None = None) -> None:
        super().__init__(one_line(redact(encodable(message)), _LONGEST_FAULT_MESSAGE))
        self.remedy = remedy
        self.retry_after = retry_after
        self.allowances: Mapping[str, Allowance] = {}
        self.quota: Quota | None = None
        self.usage = Usage()
        """What the provider billed despite the failure."""
        self.cost: float | None = None
        self.code: int | type | None = None
        """The HTTP status, or the class of the exception that an application raised."""
        self.tier = NO_SETTINGS

    @property
    def states_billing(self) -> bool:
        return self.usage.input is not None or self.cost is not None

    @property
    def kind(self) -> tuple[object, ...]:
        """A key that is equal for faults that differ only in their details."""
        return type(self), self.remedy, self.code


class Unreachable(Fault):
    """No connection could be made."""


class Blocked(Fault):
    """The provider would not let this prompt, or its answer, through."""


class TooLarge(Fault):
    """The prompt, the output limit, or the two together are more than the model takes."""


class Listener(Protocol):
    """Receives the events of one attempt as they happen."""

    def text(self, piece: str) -> None:
        """A piece of the answer has arrived."""

    def reasoning(self, piece: str) -> None:
        """A piece of the reasoning has arrived."""

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        """The server accepted the request, and stated these rate limits. Keys are "requests", or end in "tokens"."""

    def notice(self, message: str) -> None:
        """Tell the user something, once however often it is repeated."""


class Provider:
    """One model at one endpoint. Making one is cheap: it imports no SDK and opens no connection."""

    endpoint: str
    """Part of a response's identity, so it must be stable and hold no key."""
    key_env: str | None = None
    """The environment variable that holds the API key."""
    concurrency = 8
    reusable = True
    """Whether the same request may be answered from the store."""
    price_list: str | None = None
    """The provider's name in genai-prices."""
    free = False
    states_cost = False
    """Whether a response may state its own cost."""
    takes_documents = True
    """False for an application that gets only the question. Known once `check` has passed."""
    hides_documents_in_prompt = False
    """Whether an application gets the benchmark's documents only through {messages}, which users overlook."""
    custom_address: str | None = None
    """Where requests go, if that is not the provider's default address."""
    default_deadline = 1800.0
    notices: Sequence[str] = ()
    """Messages for the user that `open` left."""

    def __init__(self, model: str, config: Config) -> None:
        self.model = model
        self.deadline = self.default_deadline
        """The seconds that all of a request's attempts may take together."""
        if config.deadline:
            self.deadline = config.deadline
        elif config.timeout:
            self.deadline = _TIMEOUTS_IN_A_DEADLINE * config.timeout

    def check(self) -> None:
        """Raise WorkbenchError if the set-up rules out any request, as a missing key does."""

    def confirm_variables(self) -> None:
        """Name the variables that a project file would send to this model, and raise if the user refuses."""

    def system(self) -> object:
        """Return what decides which system answers, as data that JSON can hold. Credentials are no part of it."""
        return self.endpoint

    def receives(self, parameter: str) -> bool:
        """False if the parameter is known never to reach the model. Known once `check` has passed."""
        return True

    async def open(self, progress: OnStep) -> None:
        """Do the slow preparation. Raises WorkbenchError."""

    async def complete(self, request: Request, listener: Listener) -> Response:
        """Make one attempt, without retrying. Returns a whole response or raises Fault."""
        raise NotImplementedError

    async def list_models(self) -> list[str]:
        """Return the ids of the models on offer now. Raises Fault."""
        return []

    async def close(self) -> None:
        """Close any connections."""


def token_count(value: object) -> int | None:
    """The value, if it is a plausible count of tokens, and otherwise None."""
    if isinstance(value, int) and 0 <= value < 2**40:
        return value
    return None
