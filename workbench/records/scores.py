"""A number that a named scorer gives one response. The metric named after the scorer is its mean."""

from dataclasses import dataclass, replace

Span = tuple[int, int]
"""The start and end offsets of a stretch of text."""


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None
    """None if the scorer failed; `reason` then says how. For a rate, True and False stand for 1 and 0."""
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
    """Whether the scorer reads the expected answer, so that correcting the answer invalidates its scores."""

    def measures_like(self, other: "ScorerInfo") -> bool:
        """Return whether the scores of the two scorers can be compared."""
        return replace(self, reads_expected=False) == replace(other, reads_expected=False)


@dataclass(frozen=True, slots=True)
class Judgement:
    """One judge's answer to one question about a response."""

    judge: str
    aspect: str
    verdict: bool | None
    """None if the reply could not be read."""
    reason: str = ""
    spans: tuple[Span, ...] = ()
    """The claims that a judge of support found unsupported."""
