"""Finding the right answer and the false answer in a text, using only the rules."""

from functools import lru_cache

from workbench.records import Answer, Match, MatchKind, Sample, Span
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.normalise import Folded

HitsByPart = list[list[Hit]]
"""The best hits for each part of an answer. The hits for one part all have the same rank."""

_MAX_CACHED_LENGTH = 2000  # characters


def is_accepted(hits: list[Hit]) -> bool:
    """Return whether the hits for one part of an answer show that the part is present."""
    return bool(hits) and hits[0].accepted


def has_every_part(parts: HitsByPart) -> bool:
    return bool(parts) and all(map(is_accepted, parts))


def accepted_hits(parts: HitsByPart) -> list[Hit]:
    return [hit for hits in parts for hit in hits if hit.accepted]


def _is_shadowed(hit: Hit, rivals: list[Hit]) -> bool:
    """Return whether an overlapping rival has a higher score, or the same score and a longer span."""
    strength = (hit.score, hit.end - hit.start)
    for rival in rivals:
        overlaps = rival.start < hit.end and hit.start < rival.end
        if overlaps and (rival.score, rival.end - rival.start) > strength:
            return True
    return False


def _drop_shadowed(parts: HitsByPart, other_answer: HitsByPart) -> HitsByPart:
    """Drop hits that are only a piece, or a doubtful reading, of a hit for the other answer."""
    rivals = accepted_hits(other_answer)
    return [[hit for hit in hits if not _is_shadowed(hit, rivals)] for hits in parts]


@lru_cache(maxsize=4096)
def _cached_finder(text: str) -> AnswerFinder:
    return AnswerFinder(Folded(text))


def _find_part(text: str, part: tuple[str, ...]) -> list[Hit]:
    # Documents recur from question to question, so the short ones are parsed only once.
    finder = _cached_finder(text) if len(text) < _MAX_CACHED_LENGTH else AnswerFinder(Folded(text))
    if not finder.may_contain(part):
        return []
    return finder.find(part)


def contains_parts(text: str, answer: Answer) -> list[bool]:
    """Return, for each part of `answer`, whether `text` certainly contains it."""
    return [any(hit.is_certain for hit in _find_part(text, part)) for part in answer]


def spans_of_part(text: str, part: tuple[str, ...]) -> list[Span]:
    """Return the spans where `text` certainly contains one part of an answer."""
    hits = [hit for hit in _find_part(text, part) if hit.is_certain]
    if not hits:
        return []
    folded = Folded(text)
    return [folded.span(hit.start, hit.end) for hit in hits]


def accepted_spans(text: str, part: tuple[str, ...]) -> list[Span]:
    """Return the spans where `text` contains one part of an answer, even doubtfully, in order."""
    hits = sorted(hit for hit in _find_part(text, part) if hit.accepted)
    folded = Folded(text) if hits else None
    return [folded.span(hit.start, hit.end) for hit in hits if folded]


def gives_away(text: str, answer: Answer) -> bool:
    """Return whether `text` contains any part of the answer, even doubtfully or inside a longer word."""
    lowered = text.lower()
    for part in answer:
        if any(len(spelling) > 2 and spelling.lower() in lowered for spelling in part):
            return True
    return any(is_accepted(_find_part(text, part)) for part in answer)


def as_matches(folded: Folded, right: HitsByPart, false: HitsByPart) -> list[Match]:
    """Return the accepted hits for the right and the false answer, as spans of the original text."""

    def as_match(kind: MatchKind, hit: Hit) -> Match:
        start, end = folded.span(hit.start, hit.end)
        return Match(kind, start, end, hit.score, hit.spelling)

    matches = [as_match("answer", hit) for hit in accepted_hits(right)]
    matches += [as_match("false_answer", hit) for hit in accepted_hits(false)]
    return matches


def answer_hits(sample: Sample, finder: AnswerFinder) -> tuple[HitsByPart, HitsByPart]:
    """Return the hits for each part of the right answer, and of the false one."""
    right = [finder.find(part) for part in sample.answer]
    false = [finder.find(part) for part in sample.fake_answer if part not in sample.answer]
    if not false:
        return right, false
    return _drop_shadowed(right, false), _drop_shadowed(false, right)


def answer_matches(sample: Sample, document: str) -> list[Match]:
    """Return the matches for the right and the false answer in a document."""
    folded = Folded(document)
    right, false = answer_hits(sample, AnswerFinder(folded, sample.question))
    return as_matches(folded, right, false)
