"""Choosing the passages that together best cover a long reference answer, by greedy weighted set cover."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from workbench.datasets.bm25 import Index, terms

_CITED_FILES = re.compile(r"(?im)\(?\bsources?(?:\(s\))?:[^\n)]*\)?|\S+\.(?:pdf|docx?|html?|md|txt)\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w&-]+")
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)\d{3,}(?:\.\d+)?|\d+\.\d+")
_WEIGHT_OF_A_FIGURE = 5.0
_WEIGHT_OF_A_NAME = 2.0
_LEAST_COVER = 0.5
_LEAST_GAIN = 0.06
_LEAST_OF_A_STATEMENT = 0.5
_STATEMENT_END = re.compile(r"(?<=[.!?;])\s+|[。！？；\n]")
_TOO_CLOSE_FOR_NOISE = 0.3


class Cover(NamedTuple):
    positions: list[int]
    """The positions of the chosen passages, the most useful first. It is empty if they would cover too little."""
    too_close: set[int]
    """The passages that contain a number from the reference, or much of its wording, and so cannot be noise."""


def _weights(index: Index, reference: str, question: str) -> dict[str, float]:
    """Return a weight for each term of the reference that is not in the question.

    An ordinary word that is in no passage is only the author's wording, so it gets a lower weight.
    """
    reference = _CITED_FILES.sub(" ", reference)
    names = set(terms(" ".join(_NAME.findall(reference))))
    asked = set(terms(question))
    weights = {}
    for term in dict.fromkeys(terms(reference)):
        if term in asked:
            continue
        if _FIGURE.fullmatch(term):
            weights[term] = _WEIGHT_OF_A_FIGURE * index.idf(term)
        elif term in names:
            weights[term] = _WEIGHT_OF_A_NAME * index.idf(term)
        else:
            weights[term] = index.idf(term) * (1 if index.positions_of(term) else 0.5)
    return weights


def cover(index: Index, reference: str, question: str, closeness: dict[int, float], most: int) -> Cover:
    """Choose at most `most` passages that together cover the reference.

    `closeness` maps each candidate passage to the share of the question's terms that it contains.
    """
    weights = _weights(index, reference, question)
    total = sum(weights.values())
    holders = {term: [at for at in index.positions_of(term) if at in closeness] for term in weights}

    def gains(uncovered: Collection[str]) -> dict[int, float]:
        by_position: dict[int, float] = defaultdict(float)
        for term in uncovered:
            for position in holders[term]:
                by_position[position] += weights[term] / total
        return by_position

    too_close = {position for position, share in gains(weights).items() if share >= _TOO_CLOSE_FOR_NOISE}
    too_close.update(*(holders[term] for term in weights if _FIGURE.fullmatch(term)))

    # A passage that only shares some scattered words with the reference does not contain the answer.
    candidates = set[int]().union(*(holders[term] for term in weights if _FIGURE.fullmatch(term)))
    for statement in _STATEMENT_END.split(reference):
        own = [term for term in dict.fromkeys(terms(statement)) if term in weights]
        needed = max(_LEAST_GAIN, _LEAST_OF_A_STATEMENT * sum(weights[term] for term in own) / (total or 1))
        candidates.update(position for position, gain in gains(own).items() if gain >= needed)

    chosen: list[int] = []
    covered = 0.0
    uncovered = list(weights)
    while len(chosen) < most:
        gain_by_position = {
            at: gain
            for at, gain in gains(uncovered).items()
            if gain >= _LEAST_GAIN and closeness[at] and at in candidates
        }
        if not gain_by_position:
            break
        best = max(gain_by_position, key=lambda at: gain_by_position[at] * (0.5 + closeness[at]))
        chosen.append(best)
        covered += gain_by_position[best]
        uncovered = [term for term in uncovered if best not in holders[term]]
    return Cover(chosen if covered >= _LEAST_COVER else [], too_close)
