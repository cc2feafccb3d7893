"""Ranking texts against a question by BM25. Chinese is indexed by pairs of characters."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from workbench.scoring.features import content_words
from workbench.scoring.matching.normalise import fold

_K1, _B = 1.2, 0.75
_HAN_PAIR = re.compile("(?=([\u3400-\u9fff]{2}))")
_HAN = re.compile("[\u3400-\u9fff]+")


class Ranked(NamedTuple):
    place: int
    score: float
    coverage: float
    """How much of the question it has, with rare words weighing more."""


def _terms(text: str) -> list[str]:
    folded = fold(text)
    return (
        content_words(folded)
        if folded.isascii()
        else [*content_words(_HAN.sub(" ", folded)), *_HAN_PAIR.findall(folded)]
    )


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        counts = [Counter(_terms(text)) for text in texts]
        self._size, mean = len(texts), sum(one.total() for one in counts) / max(1, len(texts)) or 1
        postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        for place, terms in enumerate(counts):
            damping = _K1 * (1 - _B + _B * terms.total() / mean)
            for term, count in terms.items():
                places, gains = postings[term]
                places.append(place)
                gains.append(count * (_K1 + 1) / (count + damping))
        self._postings = {term: (np.array(places), np.array(gains)) for term, (places, gains) in postings.items()}

    def _weight(self, term: str) -> float:
        having = len(self._postings[term][0]) if term in self._postings else 1
        return math.log(1 + (self._size - having + 0.5) / (having + 0.5))

    def coverage(self, question: str, text: str) -> float:
        asked, held = set(_terms(question)), set(_terms(text))
        return math.fsum(map(self._weight, asked & held)) / (math.fsum(map(self._weight, asked)) or 1)

    def rank(self, question: str, most: int) -> list[Ranked]:
        """The best first, and equal ones in their own order. Texts that share no word with it fill up the end."""
        import numpy as np

        scores, covered, whole = np.zeros(self._size), np.zeros(self._size), 0.0
        for term in dict.fromkeys(_terms(question)):
            whole += (weight := self._weight(term))
            if found := self._postings.get(term):
                scores[found[0]] += weight * found[1]
                covered[found[0]] += weight
        best = np.argsort(-scores, kind="stable")[:most]
        return [Ranked(int(place), float(scores[place]), float(covered[place]) / (whole or 1)) for place in best]
