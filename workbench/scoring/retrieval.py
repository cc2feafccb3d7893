"""Scores for the documents that an application retrieved."""

from workbench.records import Attempt, Score, ScorerInfo
from workbench.scoring.provenance import contains_answer

RETRIEVAL_RATE = ScorerInfo("retrieval_rate", "2")
RETRIEVAL_SCORERS = (RETRIEVAL_RATE,)


def retrieval_scores(attempt: Attempt) -> dict[ScorerInfo, Score]:
    """Score the retrieval. Empty if the application reported none, or if the answer cannot be searched for."""
    retrieved = attempt.response.retrieved
    if retrieved is None:
        return {}
    has_answer = contains_answer([document.text for document in retrieved], attempt.sample)
    if has_answer is None:
        return {}
    return {RETRIEVAL_RATE: Score(has_answer)}
