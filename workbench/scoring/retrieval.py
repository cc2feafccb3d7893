"""How good an application's retrieval was."""

from workbench.records import Attempt, Score, ScorerInfo
from workbench.scoring.provenance import contains_answer

RETRIEVAL_RATE = ScorerInfo("retrieval_rate", "2")
RETRIEVAL_SCORERS = (RETRIEVAL_RATE,)


def retrieval_scores(attempt: Attempt) -> dict[ScorerInfo, Score]:
    """Empty where the application did not say what it retrieved, or nothing says what it should have."""
    retrieved = attempt.response.retrieved
    if retrieved is None:
        return {}
    found = contains_answer([document.text for document in retrieved], attempt.sample)
    return {} if found is None else {RETRIEVAL_RATE: Score(found)}
