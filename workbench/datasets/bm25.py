"""Ranking texts against a question by BM25. Chinese is indexed by pairs of characters."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_K1, _B = 1.2, 0.75
_HAN_PAIR = re.compile("(?=([\u3400-\u9fff]{2}))")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_\u3400-\u9fff]+|\d+(?:[.,]\d+)*")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ings?|ations?|ions?|ians?|ism|ies|ied|ers?|ed|es|al|ic|ly|s|e|y)$")
_COMMON = """a an the of in on at to for by with from as and or is are was were be been being do does did has have had
it its this that these those s t he she they his her their you your i we there which who what when where how why will
would can could should may about into also than then so but if not no yes"""
_STOP_WORDS = frozenset(_COMMON.split())


class Ranked(NamedTuple):
    place: int
    score: float
    coverage: float
    """How much of the question it has, with rare words weighing more."""


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _SUFFIX.sub("", word)


def terms(text: str) -> list[str]:
    """These choose the passages of paid requests, so they share no code with the scoring, which may change."""
    folded = _fold(text)
    words = [_stem(word) for word in _WORD.findall(folded) if word not in _STOP_WORDS]
    return words if folded.isascii() else words + _HAN_PAIR.findall(folded)


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        counts = [Counter(terms(text)) for text in texts]
        self._size, mean = len(texts), sum(one.total() for one in counts) / max(1, len(texts)) or 1
        postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        for place, own in enumerate(counts):
            damping = _K1 * (1 - _B + _B * own.total() / mean)
            for term, count in own.items():
                places, gains = postings[term]
                places.append(place)
                gains.append(count * (_K1 + 1) / (count + damping))
        self._postings = {term: (np.array(places), np.array(gains)) for term, (places, gains) in postings.items()}

    def _weight(self, term: str) -> float:
        having = len(self._postings[term][0]) if term in self._postings else 1
        return math.log(1 + (self._size - having + 0.5) / (having + 0.5))

    def coverage(self, question: str, text: str) -> float:
        asked, held = set(terms(question)), set(terms(text))
        return math.fsum(map(self._weight, asked & held)) / (math.fsum(map(self._weight, asked)) or 1)

    def rank(self, question: str, most: int) -> list[Ranked]:
        """The best first, and equal ones in their own order. Texts that share no word with it fill up the end."""
        import numpy as np

        scores, covered, whole = np.zeros(self._size), np.zeros(self._size), 0.0
        for term in dict.fromkeys(terms(question)):
            whole += (weight := self._weight(term))
            if found := self._postings.get(term):
                scores[found[0]] += weight * found[1]
                covered[found[0]] += weight
        best = np.argsort(-scores, kind="stable")[:most]
        return [Ranked(int(place), float(scores[place]), float(covered[place]) / (whole or 1)) for place in best]
