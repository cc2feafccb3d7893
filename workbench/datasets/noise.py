"""Building noise for a user's own corpus, from the other rows' most similar documents."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice

from workbench.records import Sample
from workbench.scoring.matching.finding import holds
from workbench.scoring.matching.normalise import fold

WANTED = 10
# Both bounds keep the work for one sample constant, however large the corpus.
_DOCUMENTS_PER_TERM = 100
_CANDIDATES = 60
_TERM = re.compile(r"[^\W\u3400-\u9fff]{2,}|(?=([\u3400-\u9fff]{2}))")


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys(hit[0] or hit[1] for hit in _TERM.finditer(fold(text[:5000]))))


def relevant_texts(sample: Sample) -> tuple[str, ...]:
    return (*sample.positive, *chain.from_iterable(sample.groups))


def _gives_away(text: str, sample: Sample) -> bool:
    lowered = text.lower()
    spelled = any(len(one) > 3 and one.lower() in lowered for part in sample.answer for one in part)
    return spelled or any(holds(text, sample.answer))


class NoiseBuilder:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._texts = list(dict.fromkeys(text for sample in samples for text in relevant_texts(sample)))
        self._frequency: Counter[str] = Counter()
        self._postings: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            for term in _terms(text):
                self._frequency[term] += 1
                if self._frequency[term] <= _DOCUMENTS_PER_TERM:
                    self._postings[term].append(index)

    def noise_for(self, sample: Sample) -> tuple[str, ...]:
        """Most similar first: by the question's rare words, and a little by its first document's."""
        own = relevant_texts(sample)
        shared = [term for term in _terms(own[0]) if self._frequency[term] > 1]
        weights = dict.fromkeys(sorted(shared, key=self._frequency.__getitem__)[:12], 0.25)
        weights |= dict.fromkeys(_terms(sample.question)[:40], 1.0)
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            gain = weight * math.log(1 + len(self._texts) / max(1, self._frequency[term]))
            for index in self._postings.get(term, ()):
                scores[index] += gain
        similar = sorted(scores, key=scores.__getitem__, reverse=True)[: _CANDIDATES + len(own)]
        candidates = (self._texts[i] for i in dict.fromkeys([*similar, *range(min(len(self._texts), _CANDIDATES))]))
        return tuple(islice((t for t in candidates if t not in own and not _gives_away(t, sample)), WANTED))
