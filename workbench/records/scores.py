"""A number that a named scorer gives one response. The metric named after the scorer is its mean."""

from dataclasses import dataclass, replace

Span = tuple[int, int]
"""The start and end offsets of a part of a text."""


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None
    """The score, or None if the scorer failed (`reason` then says why). For a rate, True and False mean 1 and 0."""
    reason: str = ""
    spans: tuple[Span, ...] = ()
    """The spans of the response that the reason refers to."""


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
    """The judge's yes or no, or None if its reply could not be parsed."""
    reason: str = ""
    spans: tuple[Span, ...] = ()
    """The spans that the judge marked as not supported by the documents."""
