"""The cause of a failure, and the experiments that showed it."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal["retrieval", "chance", "position", "distracted", "memory", "reading", "unknown"]


@dataclass(frozen=True, slots=True)
class Trial:
    """One response to a changed request."""

    change: str
    """What was changed, as in "without document 3"."""
    response: str
    is_right: bool


@dataclass(frozen=True, slots=True)
class Finding:
    cause: Cause
    document: int | None = None
    """The number of the document that distracted the model, counted from 1."""
    trials: tuple[Trial, ...] = ()
