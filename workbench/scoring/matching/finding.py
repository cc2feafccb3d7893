"""Where a text holds the right answer or the planted false one, by the rules alone."""

from functools import lru_cache

from workbench.records import Answer, Match, MatchKind, Sample
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.names import Hit
from workbench.scoring.matching.normalise import Folded


def accepted(parts: list[list[Hit]]) -> list[Hit]:
    return [hit for hits in parts for hit in hits if hit.accepted]


def whole(parts: list[list[Hit]]) -> bool:
    return bool(parts) and all(hits and hits[0].accepted for hits in parts)


def _outside(parts: list[list[Hit]], others: list[Hit]) -> list[list[Hit]]:
    """Drop hits that are only a piece, or a doubtful reading, of a hit for the other answer."""

    def yields_to(hit: Hit, other: Hit) -> bool:
        overlap = other.start < hit.end and hit.start < other.end
        return overlap and (other.score, other.end - other.start) > (hit.score, hit.end - hit.start)

    return [[hit for hit in hits if not any(yields_to(hit, other) for other in others)] for hits in parts]


@lru_cache(maxsize=4096)
def _finder_for(text: str) -> AnswerFinder:
    return AnswerFinder(Folded(text))


def _hits(text: str, part: tuple[str, ...]) -> list[Hit]:
    """Documents recur from question to question, so the short ones are read only once."""
    finder = _finder_for(text) if len(text) < 2000 else AnswerFinder(Folded(text))
    return finder.find(part) if finder.may_hold(part) else []


def holds(text: str, answer: Answer) -> list[bool]:
    """For each part of `answer`, whether `text` holds it beyond doubt."""
    return [any(hit.rank == (True, True) for hit in _hits(text, part)) for part in answer]


def gives_away(text: str, answer: Answer) -> bool:
    """Whether `text` holds any part, even in doubt or inside a longer word, where the substring rule would find it."""
    lowered = text.lower()
    spelled = any(len(one) > 2 and one.lower() in lowered for part in answer for one in part)
    return spelled or any(hit.accepted for part in answer for hit in _hits(text, part))


def as_matches(folded: Folded, right: list[list[Hit]], false: list[list[Hit]]) -> list[Match]:
    kinds: tuple[tuple[MatchKind, list[list[Hit]]], ...] = (("answer", right), ("false_answer", false))
    return [Match(k, *folded.span(h.start, h.end), h.score, h.spelling) for k, parts in kinds for h in accepted(parts)]


def answer_hits(sample: Sample, finder: AnswerFinder) -> tuple[list[list[Hit]], list[list[Hit]]]:
    """The hits for each part of the right answer, and of the false one."""
    right = [finder.find(part) for part in sample.answer]
    false = [finder.find(part) for part in sample.fake_answer if part not in sample.answer]
    return (_outside(right, accepted(false)), _outside(false, accepted(right))) if false else (right, false)


def answer_matches(sample: Sample, document: str) -> list[Match]:
    """Where a document holds the right or the false answer."""
    folded = Folded(document)
    return as_matches(folded, *answer_hits(sample, AnswerFinder(folded, sample.question)))
