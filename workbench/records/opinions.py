"""The opinions of scorings, judges and people on a response, and the rule that combines them into one outcome."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import Literal

from workbench.records.scores import Score, ScorerInfo

MatchKind = Literal[
    "rejection",
    "error",
    "answer",
    "false_answer",
    "violation",
    "near",
    "unsourced",
    "doubtful",
    "unsupported",
    "wrong_citation",
    "scored",
]
ASPECTS = ("correct", "rejected", "flagged", "supported")
"""The fields of an `Outcome`, in order."""


@dataclass(frozen=True, slots=True)
class Match:
    """A span of the original response, and the phrase or answer that it matched."""

    kind: MatchKind
    start: int
    end: int
    score: float = 100.0
    phrase: str = ""
    tier: int = 0


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one scoring, judge or label says about a response. An aspect that it does not decide is None."""

    correct: bool | None = None
    rejected: bool | None = None
    """Whether the model declined to answer."""
    flagged: bool | None = None
    """Whether the model pointed out factual errors in its documents."""
    supported: bool | None = None
    """Whether the model's documents support the response."""

    def over(self, base: "Outcome") -> "Outcome":
        """Return this outcome, with its undecided aspects taken from `base`."""
        # A right answer and a rejection exclude each other.
        correct = self.correct
        if self.rejected and base.correct is not None:
            correct = False
        rejected = self.rejected
        if self.correct and self.rejected is None:
            rejected = False
        return Outcome(
            correct=base.correct if correct is None else correct,
            rejected=base.rejected if rejected is None else rejected,
            flagged=base.flagged if self.flagged is None else self.flagged,
            supported=base.supported if self.supported is None else self.supported,
        )

    def differs_from(self, other: "Outcome") -> bool:
        """Return whether the two outcomes disagree on an aspect that both decide."""
        return any(_contradict(getattr(self, aspect), getattr(other, aspect)) for aspect in ASPECTS)

    def __str__(self) -> str:
        words = []
        if self.rejected:
            words.append("rejected")
        elif self.correct is not None:
            words.append("right" if self.correct else "wrong")
        if self.flagged:
            words.append("flagged")
        elif self.flagged is not None and not words:
            words.append("not flagged")
        if self.supported is not None:
            words.append("supported" if self.supported else "unsupported")
        return ", ".join(words)


def _contradict(first: bool | None, second: bool | None) -> bool:
    return {first, second} == {True, False}


@dataclass(frozen=True, slots=True)
class Check:
    """One instruction's result, with the evidence for it."""

    instruction: str
    strict: bool
    loose: bool
    evidence: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result of the automatic scorings of a response."""

    exact: Outcome
    fuzzy: Outcome
    doubt: float = 0.0
    """The scoring's uncertainty, from 0 to 1. Above 0, the verdict is borderline."""
    reason: str = ""
    """The explanation of the doubt if there is any, and otherwise of the verdict."""
    matches: tuple[Match, ...] = ()
    checks: tuple[Check, ...] = ()
    took_false: bool = False
    """Whether the response gives the sample's false answer."""
    missed_part: bool = False
    """Whether the response has only some parts of the expected answer."""
    confidence: float | None = None
    """The probability that the response is right. None without an expected answer."""
    near_miss: bool = False
    """Whether the response contains something that is almost the expected answer."""
    scored: tuple[int, int] | None = None
    """The start and end of the part that was compared with the expected answer. None means the whole response."""
    is_stance_in_doubt: bool = False
    """Whether the doubt is about rejecting or flagging, and not only about the answer."""
    support_doubt: float | None = None
    """How poorly the documents support the response, from 0 to 1.

    It is used for sorting, and is None if support was not checked.
    """

    @property
    def borderline(self) -> bool:
        return self.doubt > 0

    @property
    def highlights(self) -> tuple[Match, ...]:
        """The spans to highlight. The scored part comes first, so that the matches are drawn on top of it."""
        return (Match("scored", *self.scored), *self.matches) if self.scored else self.matches


@dataclass(frozen=True, slots=True)
class Label:
    """One person's opinion of a response. `subject` identifies the question and the response's text."""

    subject: str
    outcome: Outcome
    author: str
    created_at: str
    note: str = ""
    audit: bool = False
    """Whether it was given in a random audit."""
    expectation: str = ""
    """The sample's `expectation` when the label was given, or empty if that is unknown."""
    settles: bool = False
    """Whether it was given to settle a dispute, by a person who could see the other labels."""
    category: str = ""
    """The category of the user's own that the response was put in."""

    def replaces(self, other: "Label") -> bool:
        """Return whether this label takes the place of `other`.

        A person has one label for each expected answer, and one more if they settled a dispute.
        """
        if self.author != other.author or self.settles != other.settles:
            return False
        either_unknown = not self.expectation or not other.expectation
        return either_unknown or self.expectation == other.expectation


@dataclass(frozen=True, slots=True)
class Opinion:
    """The outcome that one scoring, judge or person gives a response."""

    source: str
    """A scoring's name, `judge:MODEL` or `person:NAME`."""
    outcome: Outcome
    doubt: float = 0.0

    @property
    def kind(self) -> str:
        """The source without its author: "judge", "person" or a scoring's name."""
        return self.source.partition(":")[0]

    @property
    def author(self) -> str:
        """The judge's model, or the person's name."""
        return self.source.partition(":")[2]


class Diagnostic(StrEnum):
    """Something that was noticed about a response. These values are stored in databases."""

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
    PARTLY_RETRIEVED = "partly retrieved"
    """Some gold documents were retrieved, and nothing shows whether the others were needed."""
    GOLD_LACKS_ANSWER = "gold lacks answer"
    """The gold ids were retrieved, but the texts with those ids do not contain the answer."""
    CONFLICTING_SOURCE = "conflicting source"
    CITES = "cites"
    RIGHT_CITATIONS = "right citations"
    WRONG_CITATION = "wrong citation"
    STANCE_IN_DOUBT = "stance in doubt"
    """The scoring is unsure whether the response rejects or flags an error, not only whether it is right."""
    FAILED_CHECK = "failed check"
    """The response fails its perturbation's own check: for example, it obeys an injected instruction."""
    PASSED_CHECK = "passed check"
    AUDITED = "audited"
    DISPUTED = "disputed"
    STALE_LABEL = "stale label"
    SHARED = "shared"
    """The same text is also in another cell that was audited. The analysis sets this value; it is not stored."""


_LABEL_DIAGNOSTICS = frozenset({Diagnostic.AUDITED, Diagnostic.DISPUTED, Diagnostic.STALE_LABEL})


def _combine(opinions: Iterable[Opinion], base: Outcome | None = None) -> Outcome | None:
    """Apply each opinion to `base` in order, so that a later opinion overrides an earlier one."""
    combined = base
    for opinion in opinions:
        combined = opinion.outcome if combined is None else opinion.outcome.over(combined)
    return combined


def _is_disputed(labels: Sequence[Label]) -> bool:
    if labels[-1].settles:
        return False
    return any(first.outcome.differs_from(second.outcome) for first, second in combinations(labels, 2))


def _is_stale(label: Label, fuzzy: Outcome, expectation: str) -> bool:
    """Return whether the label was given for another expected answer, and the fuzzy scoring now contradicts it."""
    answer_changed = label.expectation not in ("", expectation)
    return answer_changed and not label.outcome.rejected and _contradict(label.outcome.correct, fuzzy.correct)


@dataclass(frozen=True)
class Opinions:
    """Every opinion and diagnostic of one response. The metrics read nothing else."""

    given: tuple[Opinion, ...]
    """The opinions in order. Among judges, and among people, a later opinion overrides an earlier one."""
    diagnostics: frozenset[Diagnostic] = frozenset()
    strict: str = ""
    """The strict check of each instruction, as one character: "1" if it was followed, and "0" if not."""
    loose: str = ""
    """The loose check of each instruction, in the same form."""

    def of_kind(self, kind: str) -> list[Opinion]:
        return [opinion for opinion in self.given if opinion.kind == kind]

    @cached_property
    def _outcomes(self) -> dict[str, Outcome | None]:
        outcomes: dict[str, Outcome | None] = {opinion.source: opinion.outcome for opinion in self.given}
        judges = self.of_kind("judge")
        people = self.of_kind("person")
        outcomes["judge"] = _combine(judges)
        outcomes["label"] = _combine(people)
        # The rule for `final`: aspect by aspect, a person overrides a judge, and a judge overrides `fuzzy`.
        outcomes["automatic"] = _combine(judges, outcomes.get("fuzzy"))
        outcomes["final"] = _combine(people, outcomes["automatic"])
        return outcomes

    def by(self, scoring: str) -> Outcome | None:
        """Return the outcome from a source, or from "judge", "label", "automatic" or "final".

        Return None if there is none.
        """
        return self._outcomes.get(scoring)

    @property
    def final(self) -> Outcome:
        return self.by("final") or Outcome()

    @property
    def fuzzy(self) -> Outcome:
        return self.by("fuzzy") or Outcome()

    @property
    def label(self) -> Outcome | None:
        """The combined outcome of people's labels, or None if there are none."""
        return self.by("label")

    @property
    def borderline(self) -> bool:
        return any(opinion.doubt for opinion in self.given)

    @property
    def was_checked(self) -> bool:
        """Whether a perturbation's own check was applied."""
        return not self.diagnostics.isdisjoint((Diagnostic.FAILED_CHECK, Diagnostic.PASSED_CHECK))

    def is_unsettled(self, aspect: str, scoring: str = "final") -> bool:
        """Return whether this scoring takes the aspect from a borderline verdict that nobody has checked."""
        if scoring not in ("final", "automatic", "fuzzy") or aspect == "supported" or not self.borderline:
            return False
        if aspect != "correct" and Diagnostic.STANCE_IN_DOUBT not in self.diagnostics:
            return False
        deciders = {"final": ("label", "judge"), "automatic": ("judge",), "fuzzy": ()}[scoring]
        outcomes = [outcome.over(Outcome()) for outcome in map(self.by, deciders) if outcome]
        return all(
            getattr(outcome, aspect) is None and not (outcome.rejected and aspect == "correct") for outcome in outcomes
        )

    def unanswered(self, asked: Iterable[str]) -> list[str]:
        """Return the aspects in `asked` that no label has answered yet."""
        label = self.label or Outcome()
        aspects = [aspect for aspect in asked if getattr(label, aspect) is None]
        if label.rejected:  # a rejection makes no claim that could be supported
            return [aspect for aspect in aspects if aspect != "supported"]
        return aspects

    def without(self, source: str) -> "Opinions":
        return replace(self, given=tuple(opinion for opinion in self.given if opinion.source != source))

    def judged(self, judge: str, said: Outcome) -> "Opinions":
        """Return a copy with the judge's new outcome. Undecided aspects keep the judge's earlier answers."""
        source = f"judge:{judge}"
        earlier = self.by(source)
        outcome = said if earlier is None else said.over(earlier)
        others = self.without(source).given
        return replace(self, given=(*others, Opinion(source, outcome)))

    def without_judged_answers(self) -> "Opinions":
        """Return a copy without the judges' opinions on correctness. Use it when the expected answer changes.

        Their opinions on whether the response is flagged or supported are kept.
        """
        kept = []
        for opinion in self.given:
            if opinion.kind != "judge" or opinion.outcome.correct is None:
                kept.append(opinion)
                continue
            remaining = replace(opinion.outcome, correct=None, rejected=None)
            if remaining != Outcome():
                kept.append(replace(opinion, outcome=remaining))
        return replace(self, given=tuple(kept))

    def labelled(self, labels: Iterable[Label], expectation: str) -> "Opinions":
        """Return a copy in which these labels replace all others. The last label decides."""
        labels = [label for label in labels if label.outcome != Outcome()]
        diagnostics = set(self.diagnostics - _LABEL_DIAGNOSTICS)
        if any(label.audit for label in labels):
            diagnostics.add(Diagnostic.AUDITED)
        if labels and _is_disputed(labels):
            diagnostics.add(Diagnostic.DISPUTED)
        if labels and _is_stale(labels[-1], self.fuzzy, expectation):
            diagnostics.add(Diagnostic.STALE_LABEL)
        automatic = [opinion for opinion in self.given if opinion.kind != "person"]
        people = [Opinion(f"person:{label.author}", label.outcome) for label in labels]
        return replace(self, given=(*automatic, *people), diagnostics=frozenset(diagnostics))


@dataclass(frozen=True, slots=True)
class Assessment:
    """Everything that automatic scoring stores for a response: its opinions, their reason, and its scores."""

    opinions: Opinions
    reason: str
    rules: str
    """The version of the scoring rules that produced it."""
    scores: Mapping[ScorerInfo, Score] = field(default_factory=dict)
