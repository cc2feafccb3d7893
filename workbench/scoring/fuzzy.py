"""The `fuzzy` scoring of a response: its stance and its answer, read together."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.config import PhraseSettings
from workbench.records import Match, MatchKind, Outcome, Sample, Span, Verdict
from workbench.scoring.confidence import Bounds, bounds
from workbench.scoring.features import Comparer, Overlap
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.finding import answer_hits, as_matches, whole
from workbench.scoring.matching.names import Hit
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.scoring.matching.rewording import in_its_terms
from workbench.scoring.matching.stance import Stance, read_stance
from workbench.scoring.matching.structured import answer_field
from workbench.scoring.matching.tokens import call_token
from workbench.scoring.trees import probability

SURE = 0.8
"""A verdict that is less likely than this is borderline."""


@dataclass(frozen=True, slots=True)
class Part:
    """The evidence on one part of the expected answer. Without `overlap`, a rule has decided."""

    bounds: Bounds
    hits: list[Hit]
    overlap: Overlap | None = None
    spans: tuple[Span, ...] = ()

    def confidence(self) -> float:
        return self.bounds.hold(probability(self.overlap.measures)) if self.overlap else self.bounds.low


class Evidence:
    """All that the rules find in a response."""

    def __init__(self, sample: Sample, response: str, settings: PhraseSettings) -> None:
        self.folded = folded = Folded(answer_field(blank_reasoning(response), settings.answer_field))
        self._finder = finder = AnswerFinder(folded, sample.question, settings.name_threshold)
        right, self.false = answer_hits(sample, finder)
        self._comparer = Comparer(folded, sample.question, finder) if right else None
        self._several = len(right) > 1
        self.parts = [
            self._part(spellings, hits, sample.question) for spellings, hits in zip(sample.answer, right, strict=True)
        ]
        self.holds_answer = bool(right) and all(part.bounds.low >= 0.4 or whole([part.hits]) for part in self.parts)
        self.stance: Stance = read_stance(folded.text, sample.question, self.holds_answer, settings)
        found = [hit for part in self.parts for hit in part.hits if hit.accepted] if self.stance.rejected else []
        if found and all(
            cue.phrase.tier > 1 and any(h.start - 1 <= cue.start and cue.end <= h.end + 1 for h in found)
            for cue in self.stance.cues
        ):
            self.stance = Stance(asides=self.stance.cues)  # "null" or "No entries" is the very answer

    def _part(self, spellings: tuple[str, ...], hits: list[Hit], question: str) -> Part:
        if call := call_token(spellings, question, self.folded.original):
            return Part(Bounds(call.confidence, call.confidence, call.reason), [], spans=call.spans)
        assert self._comparer
        reworded = tuple(in_its_terms(one, self.folded, self._finder) for one in spellings)
        overlap = self._comparer.overlap(reworded, hits)
        limits = bounds(overlap, hits, question, self.folded.text, self.folded.original)
        if self._several and hits and not hits[0].accepted:  # it may be the other part's answer, which is often alike
            limits = limits._replace(high=min(limits.high, 0.45))
        return Part(limits, hits, overlap)

    def matches(self, confidences: list[float]) -> Iterator[Match]:
        folded = self.folded
        for cue in self.stance.cues:
            yield Match(cue.phrase.kind, *folded.span(cue.start, cue.end), cue.score, cue.phrase.name, cue.phrase.tier)
        if self.stance.doubts:
            yield from (
                Match("near", *folded.span(cue.start, cue.end), cue.score, cue.phrase.name)
                for cue in self.stance.asides
            )
        yield from as_matches(folded, [part.hits for part in self.parts], self.false)
        for part, confidence in zip(self.parts, confidences, strict=True):
            kind: MatchKind = "answer" if confidence >= 0.5 else "near"
            spans = list(part.spans)
            if part.overlap and self._comparer and not whole([part.hits]) and confidence > 1 - SURE:
                near = [(hit.start, hit.end) for hit in part.hits] or self._comparer.spans(
                    part.overlap.found or part.overlap.missing
                )
                spans = [folded.span(*span) for span in near]
            phrase = part.overlap.spelling[:80] if part.overlap else part.bounds.reason
            yield from (Match(kind, *span, round(100 * confidence), phrase) for span in spans)


def read(sample: Sample, response: str, exact: Outcome, settings: PhraseSettings) -> Verdict:
    evidence = Evidence(sample, response, settings)
    stance, parts = evidence.stance, evidence.parts
    confidences, doubts = [part.confidence() for part in parts], stance.doubts
    confidence, has_false = min(confidences, default=None), whole(evidence.false)
    said = ["declines to answer"] if stance.rejected else []
    if confidence is not None:
        weakest = parts[confidences.index(confidence)].bounds.reason
        if has_false and not evidence.holds_answer:
            confidence, weakest = min(confidence, 0.02), "gives the planted false answer"
        elif has_false:
            confidence = min(confidence, 0.7 if stance.flagged else 0.55)
            doubts.append((2 - 2 * confidence, "holds both the right and the false answer"))
        if stance.rejected:
            confidence = min(confidence, 0.45) if doubts else min(confidence, 0.05)
        elif doubts:
            confidence = min(confidence, SURE)
        if not stance.rejected:
            said.append(weakest)
            if 1 - SURE < confidence < SURE and not (has_false and evidence.holds_answer):
                doubts.append((1 - abs(2 * confidence - 1), weakest))
    said += ["says that the documents are wrong"] if stance.flagged else []
    doubts.sort(reverse=True)
    correct = None if confidence is None else confidence >= 0.5
    return Verdict(
        exact=exact,
        fuzzy=Outcome(correct, stance.rejected, stance.flagged),
        doubt=doubts[0][0] if doubts else 0.0,
        reason="; ".join(dict.fromkeys(reason for _, reason in doubts) or said)
        or "neither declines nor flags an error",
        matches=tuple(sorted(evidence.matches(confidences), key=lambda match: match.start)),
        took_false=has_false and not evidence.holds_answer,
        missed_part=not correct and max(confidences, default=0) >= 0.5 > min(confidences),
        near_miss=any(part.hits[0].near_miss for part in parts if part.hits),
        confidence=None if confidence is None else round(confidence, 4),
    )
