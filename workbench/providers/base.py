"""The contract between the engine and a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from workbench.config import redact
from workbench.records import Request, Response
from workbench.text import one_line


class Remedy(Enum):
    """What the engine should do about a fault."""

    RETRY = auto()
    SLOW_DOWN = auto()
    FAIL_REQUEST = auto()
    STOP_MODEL = auto()
    COME_BACK_LATER = auto()


class Fault(Exception):
    """A request that gave no whole answer. Its message is safe to store and show."""

    def __init__(self, remedy: Remedy, message: str, retry_after: float | None = None) -> None:
        super().__init__(one_line(redact(message), 600))
        self.remedy, self.retry_after = remedy, retry_after


class Unreachable(Fault):
    """No connection could be made."""


@dataclass(frozen=True, slots=True)
class Allowance:
    """One rate limit as a reply's headers state it. `reset` is in seconds from now."""

    remaining: int
    reset: float
    limit: int | None = None


class Listener(Protocol):
    def text(self, piece: str) -> None: ...

    def reasoning(self, piece: str) -> None: ...

    def admitted(self, allowances: Mapping[str, Allowance]) -> None:
        """The server took the request. Keys are "requests", or end in "tokens"."""

    def notice(self, message: str) -> None:
        """Something that the user should be told once."""


Progress = Callable[[str, int, int], None]
"""Called with what is being prepared, and how much of it is done out of how much (0: unknown)."""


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

    def __init__(self, model: str) -> None:
        self.model = model

    def check(self) -> None:
        """Raise WorkbenchError if the set-up rules out any request, as a missing key does."""

    async def open(self, progress: Progress) -> None:
        """Do the slow preparation. Raises WorkbenchError."""

    async def complete(self, request: Request, listener: Listener) -> Response:
        """Make one attempt, without retrying. Returns a whole response or raises Fault."""
        raise NotImplementedError

    async def list_models(self) -> list[str]:
        """The ids on offer now. Raises Fault."""
        return []

    async def close(self) -> None:
        """Let go of connections."""
