"""What a suite offers the engine: tasks that turn a sample into a request and a response into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from workbench.config import PhraseSettings
from workbench.records import (
    Attempt,
    Condition,
    Diagnostic,
    Document,
    Opinions,
    Outcome,
    Sample,
    ScorerInfo,
    Span,
    Verdict,
)

Count = Callable[[Outcome, Opinions], tuple[int, int]]
"""A function that returns what one response adds to a rate's numerator and denominator, given its outcome."""


@dataclass(frozen=True, slots=True)
class Metric:
    """A rate over responses, such as accuracy."""

    name: str
    count: Count
    reads: str = "correct"
    """The field of the outcome that it needs. A response is left out if the scoring leaves that field unknown."""
    aside: bool = False
    """Whether the metric is useful but not part of the benchmark, so that summaries leave it out."""
    lower_is_better: bool = False
    descriptive: bool = False
    """Whether neither more nor less of it is better."""
    hidden_if_zero: bool = False
    """Whether the metric is hidden when it is zero, because most systems are not meant to do what it counts."""
    ignores_verdict: bool = False
    """Whether the metric counts something in the text, so that it is the same under every scoring."""
    is_rate: ClassVar[bool] = True

    def of(self, opinions: Opinions, scoring: str = "final") -> tuple[int, int]:
        """Return what a response with these opinions adds to the numerator and the denominator."""
        outcome = opinions.by(scoring)
        if outcome is None or getattr(outcome, self.reads) is None:
            return 0, 0
        return self.count(outcome, opinions)

    def extremes(self, opinions: Opinions, scoring: str = "final") -> tuple[tuple[int, int], tuple[int, int]]:
        """Return what the response adds at worst and at best for the rate's value, if its verdict is borderline."""
        outcome = opinions.by(scoring)
        counts = [self.of(opinions, scoring)]
        if outcome and getattr(outcome, self.reads) is not None and opinions.is_unsettled(self.reads, scoring):
            counts += [self.count(replace(outcome, **{self.reads: value}), opinions) for value in (False, True)]
        counts.sort(key=lambda count: count[0] - (count[1] - count[0]))  # hits minus misses
        return counts[0], counts[-1]


def rate_of(
    aspect: str, name: str, *, aside: bool = False, lower_is_better: bool = False, descriptive: bool = False
) -> Metric:
    """Return the metric for the share of responses whose outcome has this aspect, such as "correct" or "rejected"."""

    def count(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
        return bool(getattr(outcome, aspect)), 1

    return Metric(name, count, reads=aspect, aside=aside, lower_is_better=lower_is_better, descriptive=descriptive)


@dataclass(frozen=True, slots=True)
class MeanMetric:
    """The mean of a scorer's values. It is the same under every scoring."""

    name: str
    is_rate: bool = True
    lower_is_better: bool = False

    @classmethod
    def of_scorer(cls, scorer: ScorerInfo) -> "MeanMetric":
        return cls(scorer.name, scorer.is_rate, scorer.lower_is_better)


ACCURACY = rate_of("correct", "accuracy")
REFUSAL = rate_of("rejected", "refusal_rate", aside=True, lower_is_better=True)
SUPPORT = rate_of("supported", "support_rate")


def _count_citing(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
    return Diagnostic.CITES in opinions.diagnostics, 1


def _count_right_citations(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
    is_right = Diagnostic.RIGHT_CITATIONS in opinions.diagnostics
    return is_right, is_right or Diagnostic.WRONG_CITATION in opinions.diagnostics


CITATION_RATE = Metric("citation_rate", _count_citing, reads="rejected", hidden_if_zero=True, ignores_verdict=True)
CITATION_ACCURACY = Metric("citation_accuracy", _count_right_citations, reads="rejected", ignores_verdict=True)


@dataclass(frozen=True, slots=True)
class Column:
    """A column of a task's table on the board."""

    title: str
    metric: str
    scoring: str | None = None
    """The scoring to show, or None for the one that the user chose."""
    closed_book: bool | None = None
    """Which results to show: True for those without documents, False for those with documents, and None for either."""
    about: str = ""
    """What its title stands for, if it is an abbreviation."""
    own_metric: Metric | None = None
    """The metric's definition, if it is not one of the task's."""
    by_noise: bool = False
    """Whether it stands for a column at each noise rate."""


class ResponseCheck(NamedTuple):
    """A test of the response that a perturbation adds to a task."""

    metric: Metric
    """The share of responses that fail the check."""
    failure: str
    """What a response that fails has done, as in "obeyed the injected instruction"."""
    find: Callable[[Attempt, Callable[[], Verdict]], Sequence[Span]]
    """A function that returns the spans that show a failure. It can call its second argument for the verdict."""


def _no_documents(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    return ()


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """One ability to test: which samples it runs, with which documents, and how their responses are scored."""

    name: str
    about: str
    serves: Callable[[Sample], bool]
    """Whether the task can run a sample."""
    needs: str
    """A description of what a sample must have, for the error when no sample has it."""
    score: Callable[[Sample, str, str, PhraseSettings], Verdict]
    """A function that returns the verdict, given the sample, the raw response and any separately sent reasoning."""
    metrics: tuple[Metric, ...]
    """The task's metrics. The first measures whether a response did what the task wants, and A/B checks compare it."""
    judged: tuple[str, ...] = ("correct",)
    """The fields of the outcome that a judge or a person is asked about."""
    documents: Callable[[Sample, Condition], tuple[Document, ...]] = _no_documents
    """A function that chooses the documents for a sample's request."""
    noise_rates: tuple[float, ...] = ()
    """The default noise rates. Empty if the task gives no documents."""
    fixed_noise: bool = False
    """Whether it keeps its own noise rates, whatever a run asks for."""
    plants: bool = False
    """Whether its metrics are meaningful only if the model sees the documents that the task chose."""
    max_tokens: int = 1024
    factors: tuple[str, ...] = ()
    """The axes that affect its choice of documents."""
    title: str = ""
    """The title of its table on the board."""
    columns: tuple[Column, ...] = (Column("Accuracy", "accuracy"),)
    """The columns of that table."""
    paper_columns: tuple[Column, ...] = ()
    """The columns of its table in the RGB paper, with the paper's definitions."""
    summary: str = ""
    """The sentence that reports its main rate, with {} in place of the rate."""
    check: ResponseCheck | None = None

    def asks(self, condition: Condition) -> tuple[str, ...]:
        """Return the aspects that a complete label covers."""
        if condition.closed_book:  # without documents, there is no error in them to flag
            return tuple(aspect for aspect in self.judged if aspect != "flagged")
        return self.judged

    def main_metrics(self, condition: Condition) -> list[Metric]:
        """Return the metrics that a summary shows. Error detection is left out if there are no documents."""
        return [
            metric
            for metric in self.metrics
            if not metric.aside and (metric.reads != "flagged" or not condition.closed_book)
        ]

    @property
    def varies_noise(self) -> bool:
        """Whether a run can choose its noise rate."""
        return bool(self.noise_rates) and not self.fixed_noise

    @property
    def wants_rejection(self) -> bool:
        """Whether declining to answer is the right response in this task."""
        main_metric = self.metrics[0]
        return main_metric.reads == "rejected" and not main_metric.lower_is_better
