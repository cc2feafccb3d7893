"""A number that a named scorer gives one response. A metric of the scorer's name is their mean."""

from dataclasses import dataclass

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None
    """None: the scorer failed, and `reason` says how. True and False stand for 1 and 0 of a rate."""
    reason: str = ""
    spans: tuple[Span, ...] = ()
    """The stretches of the response that the reason is about."""


@dataclass(frozen=True, slots=True)
class ScorerInfo:
    """What is stored with a scorer's scores, so that reports need neither its code nor the config file."""

    name: str
    version: str
    is_rate: bool = True
    lower_is_better: bool = False
    reads_expected: bool = False
    """Whether a corrected expected answer outdates its scores."""
