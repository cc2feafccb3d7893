"""Borrowing noise for a user's own corpus, from the other rows' most similar documents."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice

from workbench.records import Sample
from workbench.scoring.matching.finding import holds
from workbench.scoring.matching.normalise import fold
from workbench.steps import step

WANTED = 10
# Both bounds keep the work for one sample constant, however large the corpus.
_DOCUMENTS_PER_TERM = 100
_CANDIDATES = 60
_TERM = re.compile(r"[^\W\u3400-\u9fff]{2,}|(?=([\u3400-\u9fff]{2}))")
_ASCII_TERM = re.compile(r"\w\w+", re.ASCII)


def _terms(text: str) -> list[str]:
    folded = fold(text[:5000])
    found = _ASCII_TERM.findall(folded) if folded.isascii() else (hit[0] or hit[1] for hit in _TERM.finditer(folded))
    return list(dict.fromkeys(found))


def relevant_texts(sample: Sample) -> tuple[str, ...]:
    return (*sample.positive, *chain.from_iterable(sample.groups))


def pool_of(samples: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(text for sample in samples for text in relevant_texts(sample)))


def _gives_away(text: str, sample: Sample) -> bool:
    lowered = text.lower()
    spelled = any(len(one) > 3 and one.lower() in lowered for part in sample.answer for one in part)
    return spelled or any(holds(text, sample.answer))


class _Lender:
    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        self._texts, postings = texts, defaultdict[str, list[int]](list)
        for index, text in enumerate(texts):
            for term in _terms(text):
                postings[term].append(index)
        self._frequency = Counter({term: len(found) for term, found in postings.items()})
        self._postings = {term: np.array(found[:_DOCUMENTS_PER_TERM]) for term, found in postings.items()}

    def _similar(self, sample: Sample, most: int) -> list[int]:
        """By the question's rare words, and a little by its first document's. Among equals, the first met leads."""
        import numpy as np

        shared = [term for term in _terms(relevant_texts(sample)[0]) if self._frequency[term] > 1]
        weights = dict.fromkeys(sorted(shared, key=self._frequency.__getitem__)[:12], 0.25)
        weights |= dict.fromkeys(_terms(sample.question)[:40], 1.0)
        if not (terms := [term for term in weights if term in self._postings]):
            return []
        gains = [weights[term] * math.log(1 + len(self._texts) / self._frequency[term]) for term in terms]
        lists = [self._postings[term] for term in terms]
        found, first_met, which = np.unique(np.concatenate(lists), return_index=True, return_inverse=True)
        scores = np.bincount(which, np.repeat(gains, list(map(len, lists))))
        return list(map(int, found[np.lexsort((first_met, -scores))[:most]]))

    def noise_for(self, sample: Sample) -> list[int]:
        own, texts = relevant_texts(sample), self._texts
        candidates = dict.fromkeys(
            [*self._similar(sample, _CANDIDATES + len(own)), *range(min(len(texts), _CANDIDATES))]
        )
        return list(
            islice((i for i in candidates if texts[i] not in own and not _gives_away(texts[i], sample)), WANTED)
        )


def borrow(pool: Sequence[str], needy: Sequence[Sample]) -> list[list[int]]:
    """For each sample, the places of its noise in the pool, the most similar first."""
    lender, found = _Lender(pool), []
    for done, sample in enumerate(needy, 1):
        found.append(lender.noise_for(sample))
        step("borrowing noise", done, len(needy))
    return found
