"""What a suite offers the engine: tasks that turn a sample into a request and a response into a verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.config import PhraseSettings
from workbench.records import Condition, Document, Opinions, Outcome, Sample, ScorerInfo, Verdict


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    count: Callable[[Outcome, Opinions], tuple[int, int]]
    """What one response adds to k and to n, under the scoring that gave the outcome."""
    reads: str = "correct"
    """The field of the outcome that it needs. A scoring that is silent on it is left out."""
    aside: bool = False
    """Worth knowing, but no part of the benchmark, so a summary leaves it out."""
    lower_is_better: bool = False
    descriptive: bool = False
    """Neither more nor less of it is better."""

    def of(self, opinions: Opinions, scoring: str = "final") -> tuple[int, int]:
        outcome = opinions.by(scoring)
        return (0, 0) if outcome is None or getattr(outcome, self.reads) is None else self.count(outcome, opinions)


@dataclass(frozen=True, slots=True)
class MeanMetric:
    """The mean of a scorer's values. It is the same under every scoring."""

    name: str
    is_rate: bool = True
    lower_is_better: bool = False

    @classmethod
    def of_scorer(cls, scorer: ScorerInfo) -> "MeanMetric":
        return cls(scorer.name, scorer.is_rate, scorer.lower_is_better)


ACCURACY = Metric("accuracy", lambda outcome, _: (bool(outcome.correct), 1))


REFUSAL = Metric("refusal_rate", lambda outcome, _: (bool(outcome.rejected), 1), "rejected", True, lower_is_better=True)
SUPPORT = Metric("support_rate", lambda outcome, _: (bool(outcome.supported), 1), "supported")


@dataclass(frozen=True, slots=True)
class Column:
    """One of a task's table on the board. `scoring` is None for the one that the user chose."""

    title: str
    metric: str
    scoring: str | None = None
    closed_book: bool | None = None
    """None: with documents or without."""
    by_noise: bool = False
    """Whether it stands for a column at each noise rate."""


def no_documents(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    return ()


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    about: str
    serves: Callable[[Sample], bool]
    needs: str
    """What a sample must have, in words, for the message when none does."""
    score: Callable[[Sample, str, str, PhraseSettings], Verdict]
    """From the sample, the raw response and any reasoning that was sent apart from it."""
    metrics: tuple[Metric, ...]
    """The first says whether a response did what the task wants; A/B checks compare it."""
    judged: tuple[str, ...] = ("correct",)
    """The fields of the outcome that a judge is asked about, and a person."""
    documents: Callable[[Sample, Condition], tuple[Document, ...]] = no_documents
    noise_rates: tuple[float, ...] = ()
    """The default rates. None at all: the task gives no documents."""
    fixed_noise: bool = False
    plants: bool = False
    """Whether its figures mean anything only if the model sees the documents that it chose."""
    max_tokens: int = 1024
    factors: tuple[str, ...] = ()
    """The axes that its choice of documents reads."""
    title: str = ""
    columns: tuple[Column, ...] = (Column("Accuracy", "accuracy"),)
    """With `title`, its table on the board."""

    def asks(self, condition: Condition) -> tuple[str, ...]:
        """What a whole label says. Without documents, there is no error in them to flag."""
        return tuple(aspect for aspect in self.judged if aspect != "flagged" or not condition.closed_book)

    @property
    def wants_rejection(self) -> bool:
        return self.metrics[0].reads == "rejected" and not self.metrics[0].lower_is_better
