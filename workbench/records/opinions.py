"""What scorers, judges and people say of a response, and the one rule for what counts in the end."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from workbench.records.scores import Score, ScorerInfo

MatchKind = Literal["rejection", "error", "answer", "false_answer", "violation", "near"]
ASPECTS = ("correct", "rejected", "flagged", "supported")


@dataclass(frozen=True, slots=True)
class Match:
    """A stretch of the response as given, and the phrase or answer that it matched."""

    kind: MatchKind
    start: int
    end: int
    score: float = 100.0
    phrase: str = ""
    tier: int = 0


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one scoring or label says of a response. None: it does not say."""

    correct: bool | None = None
    rejected: bool | None = None
    flagged: bool | None = None
    supported: bool | None = None
    """By the documents that it was given."""

    def over(self, base: "Outcome") -> "Outcome":
        """This outcome where it speaks, else `base`. A right answer and a rejection exclude each other."""
        correct = False if self.rejected and base.correct is not None else self.correct
        rejected = False if self.rejected is None and self.correct else self.rejected
        return Outcome(
            base.correct if correct is None else correct,
            base.rejected if rejected is None else rejected,
            base.flagged if self.flagged is None else self.flagged,
            base.supported if self.supported is None else self.supported,
        )

    def differs_from(self, other: "Outcome") -> bool:
        """On something that both speak of."""
        return any({getattr(self, aspect), getattr(other, aspect)} == {True, False} for aspect in ASPECTS)

    def __str__(self) -> str:
        answer = "rejected" if self.rejected else {True: "right", False: "wrong", None: ""}[self.correct]
        flag = "flagged" if self.flagged else "" if answer or self.flagged is None else "not flagged"
        support = {True: "supported", False: "unsupported", None: ""}[self.supported]
        return ", ".join(word for word in (answer, flag, support) if word)


@dataclass(frozen=True, slots=True)
class Check:
    """One instruction's result, with the evidence for it."""

    instruction: str
    strict: bool
    loose: bool
    evidence: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """The automatic scorings of a response. `doubt` runs from 0 to 1; `reason` explains it, or else the verdict."""

    exact: Outcome
    fuzzy: Outcome
    doubt: float = 0.0
    reason: str = ""
    matches: tuple[Match, ...] = ()
    checks: tuple[Check, ...] = ()
    took_false: bool = False
    missed_part: bool = False
    confidence: float | None = None
    """The probability that the response is right. None without an expected answer."""
    near_miss: bool = False
    """Whether it holds something that is almost the answer."""

    @property
    def borderline(self) -> bool:
        return self.doubt > 0


@dataclass(frozen=True, slots=True)
class Label:
    """What one person says of one text for one question, which `subject` identifies."""

    subject: str
    outcome: Outcome
    author: str
    created_at: str
    note: str = ""
    audit: bool = False
    expectation: str = ""
    """That of the sample when the label was given; empty if unknown."""
    settles: bool = False
    """Whether it was given to settle a dispute, in sight of the other labels."""

    def replaces(self, other: "Label") -> bool:
        """A person has one label for each expected answer, and one more if they settled a dispute."""
        same_answer = self.expectation == other.expectation or not (self.expectation and other.expectation)
        return same_answer and (self.author, self.settles) == (other.author, other.settles)


@dataclass(frozen=True, slots=True)
class Opinion:
    """The source is a scorer's name, `judge:MODEL` or `person:NAME`."""

    source: str
    outcome: Outcome
    doubt: float = 0.0

    @property
    def kind(self) -> str:
        return self.source.partition(":")[0]

    @property
    def author(self) -> str:
        """The judge's model, or the person's name."""
        return self.source.partition(":")[2]


class Diagnostic(StrEnum):
    """Something that was noticed about a response. Databases hold these values."""

    CUT_OFF = "cut off"
    FALSE_ANSWER = "false answer"
    PART = "part"
    NEAR_MISS = "near miss"
    FROM_NOISE = "from noise"
    FROM_RELEVANT = "from relevant"
    LONG_REFERENCE = "long reference"
    EMPTY = "empty"
    RETRIEVED = "retrieved"
    NOT_RETRIEVED = "not retrieved"
    AUDITED = "audited"
    DISPUTED = "disputed"
    STALE_LABEL = "stale label"
    SHARED = "shared"
    """The same text stands in another cell, which an audit was aimed at. It is set only while reading."""


def _stacked(opinions: Iterable[Opinion], base: Outcome | None = None) -> Outcome | None:
    for opinion in opinions:
        base = opinion.outcome.over(base) if base else opinion.outcome
    return base


@dataclass(frozen=True)
class Opinions:
    """All that the metrics read of one response. `strict` and `loose` hold a 0 or 1 per instruction."""

    given: tuple[Opinion, ...]
    """Among judges, and among people, a later one decides over an earlier."""
    diagnostics: frozenset[Diagnostic] = frozenset()
    strict: str = ""
    loose: str = ""

    def of_kind(self, kind: str) -> list[Opinion]:
        return [opinion for opinion in self.given if opinion.kind == kind]

    @cached_property
    def _outcomes(self) -> dict[str, Outcome | None]:
        said: dict[str, Outcome | None] = {opinion.source: opinion.outcome for opinion in self.given}
        judges, people = self.of_kind("judge"), self.of_kind("person")
        # The rule for `final`: a person over a judge, and a judge over `fuzzy`, wherever each speaks.
        automatic = _stacked(judges, said.get("fuzzy"))
        return said | {
            "judge": _stacked(judges),
            "label": _stacked(people),
            "automatic": automatic,
            "final": _stacked(people, automatic),
        }

    def by(self, scoring: str) -> Outcome | None:
        return self._outcomes.get(scoring)

    @property
    def final(self) -> Outcome:
        return self.by("final") or Outcome()

    @property
    def fuzzy(self) -> Outcome:
        return self.by("fuzzy") or Outcome()

    @property
    def label(self) -> Outcome | None:
        return self.by("label")

    @property
    def borderline(self) -> bool:
        return any(opinion.doubt for opinion in self.given)

    def unanswered(self, asked: Iterable[str]) -> list[str]:
        """The aspects that no label speaks of yet. A rejection leaves no question of support."""
        label = self.label or Outcome()
        return [one for one in asked if getattr(label, one) is None and not (one == "supported" and label.rejected)]

    def without(self, source: str) -> "Opinions":
        return replace(self, given=tuple(opinion for opinion in self.given if opinion.source != source))

    def judged(self, judge: str, said: Outcome) -> "Opinions":
        """What this judge said earlier stays, where it now says nothing."""
        source = f"judge:{judge}"
        earlier = self.by(source)
        return replace(
            self, given=(*self.without(source).given, Opinion(source, said.over(earlier) if earlier else said))
        )

    def without_judged_answers(self) -> "Opinions":
        """For when the expected answer changes. What judges said on other questions stays."""
        kept = []
        for opinion in self.given:
            if opinion.kind != "judge" or opinion.outcome.correct is None:
                kept.append(opinion)
            elif (rest := replace(opinion.outcome, correct=None, rejected=None)) != Outcome():
                kept.append(replace(opinion, outcome=rest))
        return replace(self, given=tuple(kept))

    def labelled(self, labels: Iterable[Label], expectation: str) -> "Opinions":
        """With these labels in place of any others. The last decides."""
        given = [label for label in labels if label.outcome != Outcome()]
        diagnostics = set(self.diagnostics - {Diagnostic.AUDITED, Diagnostic.DISPUTED, Diagnostic.STALE_LABEL})
        if given:
            last = given[-1]
            if any(label.audit for label in given):
                diagnostics.add(Diagnostic.AUDITED)
            if not last.settles and any(a.outcome.differs_from(b.outcome) for a in given for b in given):
                diagnostics.add(Diagnostic.DISPUTED)
            contradicted = {last.outcome.correct, self.fuzzy.correct} == {True, False} and not last.outcome.rejected
            if contradicted and last.expectation not in ("", expectation):
                diagnostics.add(Diagnostic.STALE_LABEL)
        others = (opinion for opinion in self.given if opinion.kind != "person")
        people = (Opinion(f"person:{label.author}", label.outcome) for label in given)
        return replace(self, given=(*others, *people), diagnostics=frozenset(diagnostics))


@dataclass(frozen=True, slots=True)
class Assessment:
    """What the scorers made of a response, as it is stored."""

    opinions: Opinions
    reason: str
    rules: str
    """The version of the rules behind it."""
    scores: Mapping[ScorerInfo, Score] = field(default_factory=dict)
