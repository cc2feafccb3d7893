"""The `fuzzy` scoring: whether a response gives the answer, is a rejection, or flags an error in the documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from workbench.config import PhraseSettings
from workbench.records import Match, MatchKind, Outcome, Sample, Span, Verdict
from workbench.scoring.confidence import HEDGED, JUST_WRONG, Bounds, confidence_bounds
from workbench.scoring.features import FeatureExtractor, Overlap
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.finding import accepted_hits, answer_hits, as_matches, has_every_part, is_accepted
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.non_answers import blank_non_answers
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.scoring.matching.rewording import reword_like_response
from workbench.scoring.matching.short_answers import rule_on_short_answer
from workbench.scoring.matching.structured import keep_answer_field
from workbench.scoring.stance import Doubt, Stance, read_stance
from workbench.scoring.trees import probability

_CORRECT_FROM = 0.5
_SURE = 0.8
"""A verdict that is less likely than this is borderline."""
_DEFAULT_REASON = "neither declines nor flags an error"


@dataclass(frozen=True)
class PartEvidence:
    """The evidence on one part of the expected answer."""

    bounds: Bounds
    hits: list[Hit]
    overlap: Overlap | None = None
    """None if a rule for short answers has decided, and the fitted model is not asked."""
    ruling_spans: tuple[Span, ...] = ()
    """What that rule highlights in the original response."""

    @cached_property
    def confidence(self) -> float:
        """The probability that the response gives this part."""
        if self.overlap is None:
            return self.bounds.low
        return self.bounds.clamp(probability(self.overlap.measures))

    @property
    def is_present(self) -> bool:
        """Whether the rules find this part in the response, if only as a guess."""
        return self.bounds.low >= HEDGED or is_accepted(self.hits)


class Evidence:
    """All that the rules find in a response, outside its reasoning."""

    def __init__(self, sample: Sample, response: str, settings: PhraseSettings) -> None:
        self._sample = sample
        final_text = keep_answer_field(blank_reasoning(response), settings.answer_field)
        self._folded = Folded(blank_non_answers(final_text, sample))
        finder = AnswerFinder(self._folded, sample.question, settings.name_threshold)
        self._response = finder.response
        right_hits, self._false_hits = answer_hits(sample, finder)

        self.parts = [self._examine(spellings, hits) for spellings, hits in zip(sample.answer, right_hits, strict=True)]
        self.has_answer = bool(self.parts) and all(part.is_present for part in self.parts)
        self.has_false_answer = has_every_part(self._false_hits)
        self.stance: Stance = read_stance(self._folded.text, sample.question, self.has_answer, settings)
        if self.stance.rejected and self._cues_are_the_answer():
            self.stance = Stance(asides=self.stance.cues)

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self._response)

    def _examine(self, spellings: tuple[str, ...], hits: list[Hit]) -> PartEvidence:
        """Gather the evidence on one part of the expected answer."""
        if ruling := rule_on_short_answer(spellings, self._sample.question, self._folded.original):
            bounds = Bounds(ruling.confidence, ruling.confidence, ruling.reason)
            return PartEvidence(bounds, hits=[], ruling_spans=ruling.spans)
        reworded = tuple(reword_like_response(spelling, self._response) for spelling in spellings)
        overlap = self._extractor.overlap(reworded, hits)
        bounds = confidence_bounds(overlap, hits, self._response)
        has_several_parts = len(self._sample.answer) > 1
        if has_several_parts and hits and not is_accepted(hits):
            # The near miss may be another part's answer, which is often alike.
            bounds = bounds._replace(high=min(bounds.high, JUST_WRONG))
        return PartEvidence(bounds, hits, overlap)

    def _cues_are_the_answer(self) -> bool:
        """Whether all that looks like a rejection is the expected answer itself, such as "null" or "No entries"."""
        hits = accepted_hits([part.hits for part in self.parts])
        if not hits:
            return False
        for cue in self.stance.cues:
            is_inside_answer = any(hit.start - 1 <= cue.start and cue.end <= hit.end + 1 for hit in hits)
            if cue.phrase.tier <= 1 or not is_inside_answer:
                return False
        return True

    def matches(self, is_borderline: bool) -> tuple[Match, ...]:
        """What to highlight in the original response, in order."""
        matches = list(self._stance_matches(is_borderline))
        matches += as_matches(self._folded, [part.hits for part in self.parts], self._false_hits)
        for part in self.parts:
            matches += self._part_matches(part)
        return tuple(sorted(matches, key=lambda match: match.start))

    def _stance_matches(self, is_borderline: bool) -> Iterator[Match]:
        for cue in self.stance.cues:
            start, end = self._folded.span(cue.start, cue.end)
            yield Match(cue.phrase.kind, start, end, cue.score, cue.phrase.name, cue.phrase.tier)
        if is_borderline:
            for cue in self.stance.asides:
                start, end = self._folded.span(cue.start, cue.end)
                yield Match("near", start, end, cue.score, cue.phrase.name)

    def _part_matches(self, part: PartEvidence) -> list[Match]:
        """The matches for a part that has no accepted hit: a rule's spans, or what comes near the answer."""
        if part.overlap is None:
            spans = list(part.ruling_spans)
            phrase = part.bounds.reason
        elif is_accepted(part.hits) or part.confidence <= 1 - _SURE:
            return []
        else:
            spans = self._near_spans(part.hits, part.overlap)
            phrase = part.overlap.spelling[:80]
        kind: MatchKind = "answer" if part.confidence >= _CORRECT_FROM else "near"
        return [Match(kind, start, end, round(100 * part.confidence), phrase) for start, end in spans]

    def _near_spans(self, hits: list[Hit], overlap: Overlap) -> list[Span]:
        """Where the original response has near misses, or else words of the answer."""
        if hits:
            spans = [(hit.start, hit.end) for hit in hits]
        else:
            spans = self._extractor.spans_of(overlap.found_stems or overlap.missing_stems)
        return [self._folded.span(start, end) for start, end in spans]


class _Correctness(NamedTuple):
    """How likely the whole answer is to be right, and why."""

    confidence: float | None
    """None without an expected answer."""
    reason: str | None = None
    doubts: tuple[Doubt, ...] = ()


def _weigh_correctness(evidence: Evidence) -> _Correctness:
    """The weakest part's confidence, capped for a false answer, a rejection or any doubt about the stance."""
    if not evidence.parts:
        return _Correctness(None)
    stance = evidence.stance
    weakest = min(evidence.parts, key=lambda part: part.confidence)
    confidence = weakest.confidence
    reason = weakest.bounds.reason
    doubts = []

    has_both_answers = evidence.has_false_answer and evidence.has_answer
    if has_both_answers:
        confidence = min(confidence, 0.7 if stance.flagged else 0.55)
        doubts.append(Doubt(2 - 2 * confidence, "holds both the right and the false answer"))
    elif evidence.has_false_answer:
        confidence = min(confidence, 0.02)
        reason = "gives the planted false answer"

    is_in_doubt = bool(stance.doubts) or has_both_answers
    if stance.rejected:
        cap = JUST_WRONG if is_in_doubt else 0.05
        return _Correctness(min(confidence, cap), reason, tuple(doubts))
    if is_in_doubt:
        confidence = min(confidence, _SURE)
    if 1 - _SURE < confidence < _SURE and not has_both_answers:
        doubts.append(Doubt(1 - abs(2 * confidence - 1), reason))
    return _Correctness(confidence, reason, tuple(doubts))


def _explain(stance: Stance, correctness: _Correctness, doubts: list[Doubt]) -> str:
    """The reasons for doubt if there are any, and else those for the verdict."""
    if doubts:
        distinct_reasons = dict.fromkeys(doubt.reason for doubt in doubts)
        return "; ".join(distinct_reasons) or _DEFAULT_REASON
    reasons = []
    if stance.rejected:
        reasons.append("declines to answer")
    elif correctness.reason is not None:
        reasons.append(correctness.reason)
    if stance.flagged:
        reasons.append("says that the documents are wrong")
    return "; ".join(reasons) or _DEFAULT_REASON


def fuzzy_verdict(
    sample: Sample, response: str, exact: Outcome, settings: PhraseSettings, *, answer_counts: bool = True
) -> Verdict:
    """Score a response. `exact` is its outcome under the task's exact scoring, which the verdict carries along.

    Without `answer_counts`, a doubt about the answer does not make the verdict borderline.
    """
    evidence = Evidence(sample, response, settings)
    stance = evidence.stance
    correctness = _weigh_correctness(evidence)
    confidence = correctness.confidence
    correct = None if confidence is None else confidence >= _CORRECT_FROM

    answer_doubts = correctness.doubts if answer_counts else ()
    doubts = sorted([*stance.doubts, *answer_doubts], reverse=True)

    parts_given = [part.confidence >= _CORRECT_FROM for part in evidence.parts]
    return Verdict(
        exact=exact,
        fuzzy=Outcome(correct, stance.rejected, stance.flagged),
        doubt=doubts[0].weight if doubts else 0.0,
        reason=_explain(stance, correctness, doubts),
        matches=evidence.matches(is_borderline=bool(doubts)),
        took_false=evidence.has_false_answer and not evidence.has_answer,
        missed_part=any(parts_given) and not all(parts_given),
        near_miss=any(part.hits[0].near_miss for part in evidence.parts if part.hits),
        confidence=None if confidence is None else round(confidence, 4),
    )
