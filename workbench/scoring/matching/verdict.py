"""The `fuzzy` scoring of a response: its stance and its answer, read together."""

from workbench.config import PhraseSettings
from workbench.records import Answer, Match, MatchKind, Outcome, Sample, Verdict
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.names import Hit
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.scoring.matching.stance import Doubt, read_stance


def _accepted(parts: list[list[Hit]]) -> list[Hit]:
    return [hit for hits in parts for hit in hits if hit.accepted]


def _whole(parts: list[list[Hit]]) -> bool:
    return bool(parts) and all(hits and hits[0].accepted for hits in parts)


def _outside(parts: list[list[Hit]], others: list[Hit]) -> list[list[Hit]]:
    """Drop hits that are only a piece, or a doubtful reading, of a hit for the other answer."""

    def yields_to(hit: Hit, other: Hit) -> bool:
        overlap = other.start < hit.end and hit.start < other.end
        return overlap and (other.score, other.end - other.start) > (hit.score, hit.end - hit.start)

    return [[hit for hit in hits if not any(yields_to(hit, other) for other in others)] for hits in parts]


def holds(text: str, answer: Answer) -> list[bool]:
    """For each part of `answer`, whether `text` holds it beyond doubt."""
    finder = AnswerFinder(Folded(text))
    return [any(hit.rank == (True, True) for hit in finder.find(part)) for part in answer]


def _as_matches(folded: Folded, right: list[list[Hit]], false: list[list[Hit]]) -> list[Match]:
    kinds: tuple[tuple[MatchKind, list[list[Hit]]], ...] = (("answer", right), ("false_answer", false))
    return [Match(k, *folded.span(h.start, h.end), h.score, h.spelling) for k, parts in kinds for h in _accepted(parts)]


def _answers(sample: Sample, folded: Folded, name_threshold: float) -> tuple[list[list[Hit]], list[list[Hit]]]:
    """The hits for each part of the right answer, and of the false one."""
    finder = AnswerFinder(folded, sample.question, name_threshold)
    right = [finder.find(part) for part in sample.answer]
    false = [finder.find(part) for part in sample.fake_answer if part not in sample.answer]
    return (_outside(right, _accepted(false)), _outside(false, _accepted(right))) if false else (right, false)


def answer_matches(sample: Sample, document: str) -> list[Match]:
    """Where a document holds the right or the false answer."""
    folded = Folded(document)
    return _as_matches(folded, *_answers(sample, folded, PhraseSettings().name_threshold))


def read(sample: Sample, response: str, exact: Outcome, settings: PhraseSettings) -> Verdict:
    folded = Folded(blank_reasoning(response))
    right, false = _answers(sample, folded, settings.name_threshold)
    answered, took_false = _whole(right), _whole(false)
    stance = read_stance(folded.text, sample.question, answered, settings)

    doubts: list[Doubt] = stance.doubts
    if answered and took_false:
        doubts.append((0.6 if stance.flagged else 0.9, "holds both the right and the false answer"))
    if all(right) and not stance.rejected:
        doubts += [(0.55 if answered else 0.65, hits[0].doubt) for hits in right if hits[0].doubt]

    matches = [
        Match(cue.phrase.kind, *folded.span(cue.start, cue.end), cue.score, cue.phrase.name, cue.phrase.tier)
        for cue in stance.cues
    ]
    matches += _as_matches(folded, right, false)
    doubts.sort(reverse=True)
    return Verdict(
        exact=exact,
        fuzzy=Outcome(answered and not stance.rejected if right else None, stance.rejected, stance.flagged),
        doubt=doubts[0][0] if doubts else 0.0,
        reason="; ".join(dict.fromkeys(reason for _, reason in doubts)),
        matches=tuple(sorted(matches, key=lambda match: match.start)),
        took_false=took_false and not answered,
        missed_part=not answered and bool(_accepted(right)),
    )
