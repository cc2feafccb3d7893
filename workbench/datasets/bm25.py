"""Ranking texts against a question by BM25. Scripts without spaces are indexed by character bigrams."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_K1 = 1.2  # term frequency saturation
_B = 0.75  # length normalisation
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Burmese, Khmer, kana, Han
_BIGRAM = re.compile(f"(?=([{_UNSPACED}]{{2}}))")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+(?:[.,]\d+)*")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ings?|ations?|ions?|ians?|ism|ies|ied|ers?|ed|es|al|ic|ly|s|e|y)$")
_COMMON = """a an the of in on at to for by with from as and or is are was were be been being do does did has have had
it its this that these those s t he she they his her their you your i we there which who what when where how why will
would can could should may about into also than then so but if not no yes"""
_STOP_WORDS = frozenset(_COMMON.split())


class Ranked(NamedTuple):
    position: int
    """The text's position among the indexed texts."""
    score: float
    coverage: float
    """The share of the question's terms that the text contains, weighted by IDF."""


def _fold(text: str) -> str:
    """Remove case and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    return _SUFFIX.sub("", word)


def terms(text: str) -> list[str]:
    """Return the index terms of a text: its stemmed words other than stop words, then its bigrams.

    The terms decide which passages are sent in paid requests, so this shares no code with the scoring, which may
    change.
    """
    folded = _fold(text)
    words = [_stem(word) for word in _WORD.findall(folded) if word not in _STOP_WORDS]
    if folded.isascii():
        return words
    return words + _BIGRAM.findall(folded)


class Index:
    """An inverted index. For each term it stores the texts that contain it, and its saturated frequency in each."""

    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        self._size = len(texts)
        term_counts = [Counter(terms(text)) for text in texts]
        total_length = sum(counts.total() for counts in term_counts)
        mean_length = total_length / len(texts) if total_length else 1

        postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        for position, counts in enumerate(term_counts):
            length_norm = _K1 * (1 - _B + _B * counts.total() / mean_length)
            for term, count in counts.items():
                positions, frequencies = postings[term]
                positions.append(position)
                frequencies.append(count * (_K1 + 1) / (count + length_norm))
        self._postings = {
            term: (np.array(positions), np.array(frequencies)) for term, (positions, frequencies) in postings.items()
        }

    def idf(self, term: str) -> float:
        """Return the inverse document frequency. A term that is in no text counts as if it were in one."""
        texts_with_term = len(self._postings[term][0]) if term in self._postings else 1
        return math.log(1 + (self._size - texts_with_term + 0.5) / (texts_with_term + 0.5))

    def positions_of(self, term: str) -> list[int]:
        """Return the positions of the texts that contain the term."""
        return list(self._postings[term][0].tolist()) if term in self._postings else []

    def coverage(self, question: str, text: str) -> float:
        """Return the share of the question's terms that `text` contains, weighted by IDF."""
        question_terms = set(terms(question))
        shared_terms = question_terms.intersection(terms(text))
        total_idf = math.fsum(map(self.idf, question_terms))
        return math.fsum(map(self.idf, shared_terms)) / (total_idf or 1)

    def rank(self, question: str, limit: int, among: Sequence[int] | None = None) -> list[Ranked]:
        """Return the best texts first, with ties in index order.

        Texts that share no term with the question come last.
        """
        import numpy as np

        scores = np.zeros(self._size)
        covered_idf = np.zeros(self._size)
        total_idf = 0.0
        for term in dict.fromkeys(terms(question)):
            idf = self.idf(term)
            total_idf += idf
            if term in self._postings:
                positions, frequencies = self._postings[term]
                scores[positions] += idf * frequencies
                covered_idf[positions] += idf
        allowed = np.arange(self._size) if among is None else np.array(among, dtype=int)
        best = allowed[np.argsort(-scores[allowed], kind="stable")[:limit]]
        return [
            Ranked(int(position), float(scores[position]), float(covered_idf[position]) / (total_idf or 1))
            for position in best
        ]
