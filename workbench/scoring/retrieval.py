"""Scores for the documents that an application retrieved, by the formulas of trec_eval with binary gains."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from workbench import scoring
from workbench.records import Attempt, Diagnostic, Document, Sample, Score, ScorerInfo

if TYPE_CHECKING:
    from workbench.scoring.gold import GoldMatch

RETRIEVAL_RATE = ScorerInfo("retrieval_rate", "4")
RECALL, PRECISION, MRR, NDCG = (ScorerInfo(name, "2") for name in ("recall", "precision", "mrr", "ndcg"))
RETRIEVAL_SCORERS = (RETRIEVAL_RATE, RECALL, PRECISION, MRR, NDCG)
_ASKS_FOR_AN_AMOUNT = re.compile(r"(?i)\bhow \w+")  # a document that answers "how many" does not say "many"


class Retrieval(NamedTuple):
    scores: dict[ScorerInfo, Score]
    finding: Diagnostic | None = None
    """What the documents show about whether the model had the answer."""


def _without_duplicates(retrieved: Sequence[Document], match: "GoldMatch") -> list[set[int]]:
    by_content = {}
    for document, found in zip(retrieved, match.found, strict=True):
        by_content[" ".join(document.text.split()) or document.id, frozenset(found)] = found
    return list(by_content.values())


def _ndcg(ranking: Sequence[set[int]], gold_count: int) -> float:
    """Return the nDCG. Each gold passage gains once, where it is first found, and never more than at its ideal rank."""
    first_ranks: dict[int, int] = {}
    for rank, found in enumerate(ranking, 1):
        for gold in found:
            first_ranks.setdefault(gold, rank)
    gain = sum(1 / math.log2(max(rank, ideal) + 1) for ideal, rank in enumerate(first_ranks.values(), 1))
    return gain / sum(1 / math.log2(rank + 1) for rank in range(1, gold_count + 1))


def has_short_answer(sample: Sample) -> bool:
    return not any(all(map(scoring.is_long, part)) for part in sample.answer)


def _shows_answer(sample: Sample, documents: Sequence[Document]) -> bool | None:
    """Return whether the documents' texts contain the answer, or None if that is unknown."""
    if documents and not any(map(scoring.has_text, documents)):
        return None
    return scoring.contains_answer([document.text for document in documents], sample)


def _finding(sample: Sample, retrieved: Sequence[Document], match: "GoldMatch") -> Diagnostic | None:
    hits = [document for document, found in zip(retrieved, match.found, strict=True) if found]
    if not hits:
        asked = scoring.stems_of(_ASKS_FOR_AN_AMOUNT.sub("", sample.question))
        on_topic = [document for document in retrieved if asked <= scoring.stems_of(document.text)]
        is_stated_elsewhere = has_short_answer(sample) and _shows_answer(sample, on_topic)
        if is_stated_elsewhere:
            return Diagnostic.RETRIEVED
        is_stale = scoring.has_changed_answer(sample, retrieved)
        return Diagnostic.GOLD_LACKS_ANSWER if is_stale else Diagnostic.NOT_RETRIEVED
    shows_answer = _shows_answer(sample, retrieved)
    if match.missed:
        are_alternatives = match.is_by_text and all(scoring.contains_answer([gold], sample) for gold in match.gold)
        if are_alternatives:
            return Diagnostic.RETRIEVED
        return Diagnostic.NOT_RETRIEVED if shows_answer is False else Diagnostic.PARTLY_RETRIEVED
    if match.is_by_text or _shows_answer(sample, hits) is not False:
        return Diagnostic.RETRIEVED
    return Diagnostic.GOLD_LACKS_ANSWER


def assess_retrieval(attempt: Attempt) -> Retrieval:
    """Score what was retrieved. Without gold, only `retrieval_rate` is known, and only for a short answer."""
    retrieved = attempt.response.retrieved
    sample = attempt.sample
    if retrieved is None:
        return Retrieval({})
    match = scoring.match_gold(sample, retrieved)
    if match is None:
        has_answer = _shows_answer(sample, retrieved) if has_short_answer(sample) else None
        if has_answer is None:
            return Retrieval({})
        return Retrieval(
            {RETRIEVAL_RATE: Score(has_answer)}, Diagnostic.RETRIEVED if has_answer else Diagnostic.NOT_RETRIEVED
        )
    finding = _finding(sample, retrieved, match)
    ranking = _without_duplicates(retrieved, match)
    ranks = [rank for rank, found in enumerate(ranking, 1) if found]
    scores = {
        RETRIEVAL_RATE: Score(
            finding is Diagnostic.RETRIEVED or (bool(ranks) and finding is not Diagnostic.NOT_RETRIEVED)
        ),
        RECALL: Score(1 - len(match.missed) / len(match.gold)),
        PRECISION: Score(len(ranks) / len(ranking) if ranks else 0.0),
        MRR: Score(1 / ranks[0] if ranks else 0.0),
        NDCG: Score(_ndcg(ranking, len(match.gold))),
    }
    return Retrieval(scores, finding)
