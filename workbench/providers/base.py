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
"""The other names that some protocols use for each parameter."""

_LONGEST_FAULT_MESSAGE = 700
_TIMEOUTS_IN_A_DEADLINE = 20


class Remedy(Enum):
    """The action that the engine should take after a fault."""

    RETRY = auto()
    """Try the request again after a backoff."""
    SLOW_DOWN = auto()
    """A rate limit: try again, and pace the model's requests."""
    FAIL_REQUEST = auto()
    """Record this request as failed, and go on with the others."""
    STOP_MODEL = auto()
    """Send this model nothing more."""
    COME_BACK_LATER = auto()
    """A quota is used up: stop the model, and leave its requests pending."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """One rate limit, as a reply states it."""

    remaining: int
    reset: float
    """The seconds from now until the allowance is full again."""
    limit: int | None = None

    @property
    def rate(self) -> float | None:
        """The amount that is refilled each second, or None if it is unknown."""
        if not self.reset or not self.limit or self.limit <= self.remaining:
            return None
        return (self.limit - self.remaining) / self.reset


class Quota(NamedTuple):
    """A used-up allowance that takes hours or days to refill."""

    allowance: Allowance
    per_request: int
    """The amount of the allowance that one request needs."""


class Fault(Exception):
    """A failed attempt: one that gave no whole response. Its message is safe to store and show."""

    def __init__(self, remedy: Remedy, message: str, retry_after: float | None = None) -> None:
        super().__init__(one_line(redact(encodable(message)), _LONGEST_FAULT_MESSAGE))
        self.remedy = remedy
        self.retry_after = retry_after
        self.allowances: Mapping[str, Allowance] = {}
        self.quota: Quota | None = None
        self.usage = Usage()
        """The tokens that the provider billed despite the failure."""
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
    """The provider blocked this prompt or its answer."""


class TooLarge(Fault):
    """The prompt, the output limit, or the two together exceed the model's limit."""


class Listener(Protocol):
    """The receiver of one attempt's events as they happen."""

    def text(self, piece: str) -> None:
        """Receive a piece of the answer."""

    def reasoning(self, piece: str) -> None:
        """Receive a piece of the reasoning."""

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        """Record that the server accepted the request, and stated these rate limits.

        Each key is "requests", or ends in "tokens".
        """

    def notice(self, message: str) -> None:
        """Show the user a message. A repeated message is shown only once."""


class Provider:
    """One model at one endpoint. The constructor is cheap: it imports no SDK and opens no connection."""

    endpoint: str
    """The provider's address. It is part of a response's identity, so it must be stable and contain no key."""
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
    """Whether the model receives documents, and not only the question. It is known once `check` has passed."""
    takes_planted = False
    """Whether an application accepts extra documents to add to those that it retrieves."""
    hides_documents_in_prompt = False
    """Whether an application gets the benchmark's documents only through {messages}, which users overlook."""
    custom_address: str | None = None
    """The address that requests go to, if it is not the provider's default."""
    default_deadline = 1800.0
    notices: Sequence[str] = ()
    """Messages for the user, which `open` sets."""

    def __init__(self, model: str, config: Config) -> None:
        self.model = model
        self.deadline = self.default_deadline
        """The seconds that all of a request's attempts may take together."""
        if config.deadline:
            self.deadline = config.deadline
        elif config.timeout:
            self.deadline = _TIMEOUTS_IN_A_DEADLINE * config.timeout

    def check(self) -> None:
        """Raise WorkbenchError if the set-up makes every request impossible, for example if the key is missing."""

    def confirm_variables(self) -> None:
        """Name the variables that a project file would send to this model, and raise if the user refuses."""

    def system(self) -> object:
        """Return JSON-serialisable data that identifies the system that answers. It contains no credentials."""
        return self.endpoint

    def receives(self, parameter: str) -> bool:
        """Return False if the parameter is known never to reach the model. Call `check` first."""
        return True

    async def open(self, progress: OnStep) -> None:
        """Do the slow preparation. Raises WorkbenchError."""

    async def complete(self, request: Request, listener: Listener) -> Response:
        """Make one attempt, without retrying. Return a complete response or raise Fault."""
        raise NotImplementedError

    async def list_models(self) -> list[str]:
        """Return the ids of the models that are available now. Raises Fault."""
        return []

    async def close(self) -> None:
        """Close any connections."""


def token_count(value: object) -> int | None:
    """Return the value if it is a plausible token count, and otherwise None."""
    if isinstance(value, int) and 0 <= value < 2**40:
        return value
    return None
