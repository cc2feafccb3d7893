"""Scores for the documents that an application retrieved, by the formulas of trec_eval with binary gains."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from workbench import scoring
from workbench.records import Attempt, Document, Sample, Score, ScorerInfo
from workbench.scoring.matching.normalise import fold

RETRIEVAL_RATE = ScorerInfo("retrieval_rate", "3")
RECALL, PRECISION, MRR, NDCG = (ScorerInfo(name, "1") for name in ("recall", "precision", "mrr", "ndcg"))
RETRIEVAL_SCORERS = (RETRIEVAL_RATE, RECALL, PRECISION, MRR, NDCG)

_TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_SHINGLE = 4  # words
_LEAST_OVERLAP = 0.3
_NEARLY_ALL = 0.8
_EDGE = 2  # shingles, since a chunk may be cut inside a word
_LONG_OVERLAP = 40  # shingles, more than a template would share


class GoldMatch(NamedTuple):
    gold: tuple[str, ...]
    """The ids, or the texts, that should have been retrieved."""
    found: list[set[int]]
    """For each retrieved document in rank order, the indexes of the gold ones that it matches."""

    @property
    def missed(self) -> list[str]:
        return [gold for index, gold in enumerate(self.gold) if not any(index in found for found in self.found)]


@lru_cache(maxsize=2048)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text.lower() if text.isascii() else fold(text)))


@lru_cache(maxsize=2048)
def _shingles(text: str, length: int) -> list[tuple[str, ...]]:
    words = _words(text)
    return [words[start : start + length] for start in range(len(words) - length + 1)]


def overlaps(first: str, second: str) -> bool:
    """Whether one text stands in the other, or much of one runs on into the other, as with another chunk size."""
    length = min(_SHINGLE, len(_words(first)), len(_words(second)))
    if not length:
        return False
    shorter, longer = sorted((_shingles(first, length), _shingles(second, length)), key=len)
    shared = set(shorter).intersection(longer)
    share = sum(shingle in shared for shingle in shorter) / len(shorter)
    if share >= _NEARLY_ALL:
        return True
    # Passages that only share a template's words differ on both sides. Cut chunks meet end to start.
    meet = any(
        not shared.isdisjoint(a[-_EDGE:]) and not shared.isdisjoint(b[:_EDGE])
        for a, b in ((shorter, longer), (longer, shorter))
    )
    differ_within = shorter[0] in shared and shorter[-1] in shared
    return share >= _LEAST_OVERLAP and ((meet and not differ_within) or len(shared) >= _LONG_OVERLAP)


def match_gold(sample: Sample, retrieved: Sequence[Document]) -> GoldMatch | None:
    """By id where the sample and the retriever both have ids, else by text. None if no gold is known."""
    ids = tuple(dict.fromkeys(sample.relevant_ids))
    by_id = [
        {index for index, gold in enumerate(ids) if gold in (document.id, document.text)} for document in retrieved
    ]
    has_ids = not retrieved or any(document.id is not None for document in retrieved)
    if any(by_id) or (ids and has_ids and not sample.gold_passages):
        return GoldMatch(ids, by_id)
    passages = tuple(dict.fromkeys(sample.gold_passages))
    if not passages:
        return None
    by_text = [
        {index for index, gold in enumerate(passages) if overlaps(gold, document.text)} for document in retrieved
    ]
    return GoldMatch(ids, by_id) if ids and has_ids and not any(by_text) else GoldMatch(passages, by_text)


def _ndcg(match: GoldMatch) -> float:
    """Each gold passage gains once, where it is first found."""
    seen: set[int] = set()
    gain = 0.0
    for rank, found in enumerate(match.found, 1):
        if found - seen:
            gain += 1 / math.log2(rank + 1)
        seen |= found
    return gain / sum(1 / math.log2(rank + 1) for rank in range(1, len(match.gold) + 1))


def _gold_scores(match: GoldMatch) -> dict[ScorerInfo, Score]:
    ranks = [rank for rank, found in enumerate(match.found, 1) if found]
    return {
        RETRIEVAL_RATE: Score(bool(ranks)),
        RECALL: Score(1 - len(match.missed) / len(match.gold)),
        PRECISION: Score(len(ranks) / len(match.found) if ranks else 0.0),
        MRR: Score(1 / ranks[0] if ranks else 0.0),
        NDCG: Score(_ndcg(match)),
    }


def has_short_answer(sample: Sample) -> bool:
    return not any(all(map(scoring.is_long, part)) for part in sample.answer)


def retrieval_scores(attempt: Attempt) -> dict[ScorerInfo, Score]:
    """Without gold, only `retrieval_rate`, and only for a short answer: whether its text was retrieved."""
    retrieved = attempt.response.retrieved
    if retrieved is None:
        return {}
    if match := match_gold(attempt.sample, retrieved):
        return _gold_scores(match)
    texts = [document.text for document in retrieved]
    has_texts = not texts or any(texts)
    if not (has_texts and has_short_answer(attempt.sample)):
        return {}
    has_answer = scoring.contains_answer(texts, attempt.sample)
    return {} if has_answer is None else {RETRIEVAL_RATE: Score(has_answer)}
