"""Borrowing noise documents for samples that have none, from the most similar documents of the other samples."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from workbench import scoring
from workbench.records import Sample
from workbench.scoring.matching.normalise import fold
from workbench.steps import step

_NOISE_PER_SAMPLE = 10
# Both bounds keep the work for one sample constant, however large the corpus.
_DOCUMENTS_PER_TERM = 100
_CANDIDATES = 60
_TERM = re.compile(r"[^\W\u3400-\u9fff]{2,}|(?=([\u3400-\u9fff]{2}))")  # a word, or a Chinese bigram
_ASCII_TERM = re.compile(r"\w\w+", re.ASCII)


def _distinct_terms(text: str) -> list[str]:
    folded = fold(text[:5000])
    if folded.isascii():
        return list(dict.fromkeys(_ASCII_TERM.findall(folded)))
    return list(dict.fromkeys(match[0] or match[1] for match in _TERM.finditer(folded)))


def relevant_texts(sample: Sample) -> tuple[str, ...]:
    """Return the sample's relevant documents, whether or not they are in groups."""
    return (*sample.positive, *chain.from_iterable(sample.groups))


def noise_pool(samples: Sequence[Sample]) -> list[str]:
    """Return the documents that can be borrowed as noise, which are all the distinct relevant documents."""
    return list(dict.fromkeys(text for sample in samples for text in relevant_texts(sample)))


def _reveals_answer(text: str, sample: Sample) -> bool:
    lowered = text.lower()
    spellings = chain.from_iterable(sample.answer)
    has_substring = any(len(spelling) > 3 and spelling.lower() in lowered for spelling in spellings)
    return has_substring or any(scoring.contains_parts(text, sample.answer))


class _NoiseIndex:
    """An inverted index of the pool, which ranks documents by the IDF of the terms that they share with a sample."""

    def __init__(self, pool: Sequence[str]) -> None:
        import numpy as np

        self._pool = pool
        postings: dict[str, list[int]] = defaultdict(list)
        for position, text in enumerate(pool):
            for term in _distinct_terms(text):
                postings[term].append(position)
        self._document_frequency = Counter({term: len(positions) for term, positions in postings.items()})
        self._postings = {term: np.array(positions[:_DOCUMENTS_PER_TERM]) for term, positions in postings.items()}

    def _query_weights(self, sample: Sample) -> dict[str, float]:
        """Return the query's term weights: 1 for the question's terms, and 0.25 for the first relevant document's
        rarest.
        """
        document_terms = _distinct_terms(relevant_texts(sample)[0])
        shared_terms = [term for term in document_terms if self._document_frequency[term] > 1]
        rarest_terms = sorted(shared_terms, key=self._document_frequency.__getitem__)[:12]
        question_terms = _distinct_terms(sample.question)[:40]
        return dict.fromkeys(rarest_terms, 0.25) | dict.fromkeys(question_terms, 1.0)

    def _idf(self, term: str) -> float:
        return math.log(1 + len(self._pool) / self._document_frequency[term])

    def _most_similar(self, sample: Sample, limit: int) -> list[int]:
        """Return positions in the pool, the most similar first. Ties keep the order of the postings."""
        import numpy as np

        weights = self._query_weights(sample)
        terms = [term for term in weights if term in self._postings]
        if not terms:
            return []
        term_scores = [weights[term] * self._idf(term) for term in terms]
        postings = [self._postings[term] for term in terms]
        posting_scores = np.repeat(term_scores, list(map(len, postings)))
        positions, first_seen, slots = np.unique(np.concatenate(postings), return_index=True, return_inverse=True)
        scores = np.bincount(slots, posting_scores)
        best = np.lexsort((first_seen, -scores))[:limit]
        return list(map(int, positions[best]))

    def noise_for(self, sample: Sample) -> list[int]:
        relevant = relevant_texts(sample)
        similar = self._most_similar(sample, _CANDIDATES + len(relevant))
        fallback = range(min(len(self._pool), _CANDIDATES))
        noise = []
        for position in dict.fromkeys([*similar, *fallback]):
            text = self._pool[position]
            if text in relevant or _reveals_answer(text, sample):
                continue
            noise.append(position)
            if len(noise) == _NOISE_PER_SAMPLE:
                break
        return noise


def borrow_noise(pool: Sequence[str], samples: Sequence[Sample]) -> list[list[int]]:
    """Return the pool positions of each sample's noise documents, the most similar first."""
    index = _NoiseIndex(pool)
    borrowed = []
    for done, sample in enumerate(samples, 1):
        borrowed.append(index.noise_for(sample))
        step("borrowing noise", done, len(samples))
    return borrowed
