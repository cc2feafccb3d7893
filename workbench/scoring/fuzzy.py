"""The `fuzzy` scoring: whether a response gives the answer, is a rejection, or flags an error in the documents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from workbench.config import PhraseSettings
from workbench.records import Match, MatchKind, Outcome, Sample, Span, Verdict
from workbench.scoring.answer_part import AnswerPart, Basis, declared_answer, other_answer
from workbench.scoring.confidence import HEDGED, JUST_WRONG, Bounds, confidence_bounds
from workbench.scoring.features import FeatureExtractor, Overlap
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.choices import options_of
from workbench.scoring.matching.dates import find_dates
from workbench.scoring.matching.finding import accepted_hits, answer_hits, as_matches, has_every_part, is_accepted
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.markers import WithoutMarkers
from workbench.scoring.matching.non_answers import blank_non_answers
from workbench.scoring.matching.normalise import Folded, fold
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.scoring.matching.rewording import reword_like_response
from workbench.scoring.matching.short_answers import Ruling, rule_on_short_answer
from workbench.scoring.matching.structured import keep_answer_field
from workbench.scoring.stance import Doubt, Stance, read_stance, with_chosen_option
from workbench.scoring.trees import probability
from workbench.scoring.values import rule_on_formula, rule_on_values
from workbench.scoring.words import is_sentence
from workbench.text import one_line

_CORRECT_FROM = 0.5
_SURE = 0.8
"""A verdict that is less likely than this is borderline."""
_MENTIONED_ONLY = 0.3
_SHORTEST_WORKING = 100  # characters
_DEFAULT_REASON = "does not decline to answer or flag an error"


@dataclass(frozen=True)
class PartEvidence:
    """The evidence on one part of the expected answer."""

    bounds: Bounds
    hits: list[Hit]
    overlap: Overlap | None = None
    """The overlap, or None if a rule for short answers has decided, so that the fitted model is not used."""
    ruling_spans: tuple[Span, ...] = ()
    """The spans that this rule highlights in the original response."""

    @cached_property
    def confidence(self) -> float:
        """The probability that the response gives this part."""
        if self.overlap is None or self.bounds.low == self.bounds.high:
            return self.bounds.low
        return self.bounds.clamp(probability(self.overlap.measures))

    @property
    def is_present(self) -> bool:
        """Whether the rules find this part in the response, even if only as a guess."""
        return self.bounds.low >= HEDGED or is_accepted(self.hits)


def _is_date_or_name(spelling: str) -> bool:
    return any(find_dates(fold(spelling))) or bool(re.search(r"\d(?:st|nd|rd|th|s)\b|\d:\d|\d [A-Z][a-z]{3}", spelling))


class Evidence:
    """All that the rules find in a response, outside its reasoning. Offsets refer to the response without markers."""

    def __init__(self, sample: Sample, response: str, settings: PhraseSettings) -> None:
        self._sample = sample
        self._settings = settings
        self.unmarked = WithoutMarkers(response)
        final_text = keep_answer_field(blank_reasoning(self.unmarked.text), settings.answer_field)
        stance_text, self._text = blank_non_answers(final_text, sample)
        self._whole = Folded(stance_text)
        self.stance: Stance = read_stance(self._whole, sample.question, settings)

        self.stance = with_chosen_option(self.stance, sample.question, stance_text, settings)

        declared = declared_answer(self._text, sample) if sample.answer else None
        self._read(declared or AnswerPart(0, len(self._text), Basis.WHOLE))
        if not declared and (elsewhere := self._answer_elsewhere()):
            self._read(elsewhere)
        self.parts = [self._examine(*pair) for pair in zip(sample.answer, self._right_hits, strict=True)]
        basis = self.answer_part.basis
        if basis is Basis.CLAUSE or (basis is Basis.CONCLUSION and self.parts[0].confidence < _CORRECT_FROM):
            reason = f'mentions "{one_line(sample.answer[0][0], 60)}", but gives a different answer'
            self.parts = [PartEvidence(Bounds(_MENTIONED_ONLY, _MENTIONED_ONLY, reason), hits=[])]
        self.has_answer = bool(self.parts) and all(part.is_present for part in self.parts)
        self.has_false_answer = has_every_part(self._false_hits)

    def _read(self, part: AnswerPart) -> None:
        """Search one part of the response for the expected answer and for the false one."""
        self.answer_part = part
        text = self._text[part.start : part.end]
        self._folded = self._whole if text == self._whole.original else Folded(text)
        finder = AnswerFinder(self._folded, self._sample.question, self._settings.name_threshold)
        self._response = finder.response
        self._right_hits, self._false_hits = answer_hits(self._sample, finder)

    def _answer_elsewhere(self) -> AnswerPart | None:
        sample = self._sample
        if len(sample.answer) != 1 or any(map(is_sentence, sample.answer[0])) or options_of(sample.question):
            return None
        hits = accepted_hits(self._right_hits)
        if not hits:
            return None
        found = replace(sample, answer=((hits[0].spelling, *sample.answer[0]),))
        return other_answer(self._text, [self._folded.span(hit.start, hit.end) for hit in hits], found)

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self._response)

    def _ruling(self, spellings: tuple[str, ...], hits: list[Hit]) -> Ruling | None:
        """Decide by rule on a choice, a yes or no, code, a formula, or a number that is given briefly."""
        question = self._sample.question
        text = self._folded.original
        if ruling := rule_on_short_answer(spellings, question, text):
            return ruling
        has_long_word = re.search(r"[^\W\d]{6}", re.sub(r"\\\w+", "", text))
        is_bare_value = not (hits or has_long_word or any(map(is_sentence, spellings)))
        is_brief = self.answer_part.basis is Basis.DECLARED or is_bare_value
        has_values = is_brief and len(self._sample.answer) == 1 and not any(map(_is_date_or_name, spellings))
        is_worked_out = len(self._text) - len(text) > _SHORTEST_WORKING
        rulings = [
            (rule_on_values(spelling, text, question, is_worked_out) if has_values else None)
            or rule_on_formula(spelling, text)
            for spelling in spellings
        ]
        if not all(rulings):
            return None
        return max(filter(None, rulings))._replace(spans=((0, len(text)),) if is_brief else ())

    def _examine(self, spellings: tuple[str, ...], hits: list[Hit]) -> PartEvidence:
        """Gather the evidence on one part of the expected answer."""
        if ruling := self._ruling(spellings, hits):
            bounds = Bounds(ruling.confidence, ruling.confidence, ruling.reason)
            return PartEvidence(bounds, hits=[], ruling_spans=ruling.spans)
        reworded = tuple(reword_like_response(spelling, self._response) for spelling in spellings)
        overlap = self._extractor.overlap(reworded, hits)
        overlap.measures["declared"] = self.answer_part.basis is Basis.DECLARED
        bounds = confidence_bounds(overlap, hits, self._response)
        has_several_parts = len(self._sample.answer) > 1
        if has_several_parts and hits and not is_accepted(hits):
            # The near miss may be another part's answer, which is often alike.
            bounds = bounds._replace(high=min(bounds.high, JUST_WRONG))
        return PartEvidence(bounds, hits, overlap)

    @property
    def scored_span(self) -> Span | None:
        """The span of the original response that was compared, or None if all of it was."""
        start, end, basis = self.answer_part
        return None if basis is Basis.WHOLE else self.unmarked.span(start, end)

    def matches(self, is_borderline: bool) -> tuple[Match, ...]:
        """Return what to highlight in the original response, in order."""
        in_part = as_matches(self._folded, [part.hits for part in self.parts], self._false_hits)
        for part in self.parts:
            in_part += self._part_matches(part)

        def moved(match: Match, offset: int) -> Match:
            start, end = self.unmarked.span(match.start + offset, match.end + offset)
            return replace(match, start=start, end=end)

        matches = [moved(match, 0) for match in self._stance_matches(is_borderline)]
        matches += [moved(match, self.answer_part.start) for match in in_part]
        return tuple(sorted(matches, key=lambda match: match.start))

    def _stance_matches(self, is_borderline: bool) -> Iterator[Match]:
        for cue in self.stance.cues:
            start, end = self._whole.span(cue.start, cue.end)
            yield Match(cue.phrase.kind, start, end, cue.score, cue.phrase.name, cue.phrase.tier)
        if is_borderline:
            for cue in self.stance.asides:
                start, end = self._whole.span(cue.start, cue.end)
                yield Match("near", start, end, cue.score, cue.phrase.name)

    def _part_matches(self, part: PartEvidence) -> list[Match]:
        """Return the matches for a part that has no accepted hit: a rule's spans, or text that resembles the answer."""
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
        """Return the spans of near misses in the original response, or else the spans of the answer's words."""
        if hits:
            spans = [(hit.start, hit.end) for hit in hits]
        else:
            spans = self._extractor.spans_of(overlap.found_stems or overlap.missing_stems)
        return [self._folded.span(start, end) for start, end in spans]


class _Correctness(NamedTuple):
    """How likely the whole answer is to be right, and why."""

    confidence: float | None
    """The probability, or None if there is no expected answer."""
    reason: str | None = None
    doubts: tuple[Doubt, ...] = ()


def _weigh_correctness(evidence: Evidence) -> _Correctness:
    """Return the weakest part's confidence, capped for a false answer, a rejection or any doubt about the stance."""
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
        doubts.append(Doubt(2 - 2 * confidence, "contains both the right and the false answer"))
    elif evidence.has_false_answer:
        confidence = min(confidence, 0.02)
        reason = "gives the false answer from the documents"

    is_in_doubt = bool(stance.doubts) or has_both_answers
    if stance.rejected:
        if evidence.has_answer and not is_in_doubt:
            doubts.append(Doubt(0.4, "declines, but contains the expected answer"))
        cap = JUST_WRONG if is_in_doubt or evidence.has_answer else 0.05
        return _Correctness(min(confidence, cap), reason, tuple(doubts))
    if is_in_doubt:
        confidence = min(confidence, _SURE)
    if 1 - _SURE < confidence < _SURE and not has_both_answers:
        doubts.append(Doubt(1 - abs(2 * confidence - 1), reason))
    return _Correctness(confidence, reason, tuple(doubts))


def _explain(stance: Stance, correctness: _Correctness, doubts: list[Doubt]) -> str:
    """Return the reasons for doubt if there are any, and otherwise the reasons for the verdict."""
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


def _with_letters_joined(sample: Sample) -> Sample:
    """Join several required options into one choice, so that an extra letter makes the response wrong."""
    letters = [part[0] for part in sample.answer]
    if len(letters) > 1 and options_of(sample.question).keys() >= set(letters):
        return replace(sample, answer=((", ".join(letters),),))
    return sample


def fuzzy_verdict(
    sample: Sample, response: str, exact: Outcome, settings: PhraseSettings, *, answer_counts: bool = True
) -> Verdict:
    """Score a response. `exact` is its outcome under the task's exact scoring, which the verdict carries along.

    Without `answer_counts`, a doubt about the answer does not make the verdict borderline.
    """
    evidence = Evidence(_with_letters_joined(sample), response, settings)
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
        scored=evidence.scored_span,
        is_stance_in_doubt=bool(stance.doubts),
        confidence=None if confidence is None else round(confidence, 4),
    )
