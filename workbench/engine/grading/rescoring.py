"""Scoring stored responses again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Match, Result, Verdict
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.store.results import each_result
from workbench.store.scores import remove_scores
from workbench.store.selection import Selection

_RESULTS_A_TRANSACTION = 500


def verdict_of(result: Result, settings: PhraseSettings) -> Verdict | None:
    """Score a result's response. Returns None if it is pending or failed."""
    response = result.response
    if response is None or response.error is not None:
        return None
    return suites.score(result.cell.condition.task, result.sample, response.raw, response.reasoning, settings)


def matches_so_far(job: Job, text: str, settings: PhraseSettings) -> tuple[Match, ...]:
    """Highlights for a response that is still arriving. Instructions can be checked only on the whole."""
    sample = replace(job.sample, instructions=())
    return suites.score(job.task, sample, text, "", settings).matches


def reconsider(store: Store, selection: Selection, settings: PhraseSettings) -> Iterator[tuple[Result, Verdict]]:
    """Each stored response with the verdict that `settings` would give it. Nothing is written."""
    for result in each_result(store, selection):
        if verdict := verdict_of(result, settings):
            yield result, verdict


def differs(result: Result, verdict: Verdict) -> bool:
    """Whether the verdict differs from the one that is stored for the result."""
    if result.opinions is None:
        return False
    return result.opinions.fuzzy != verdict.fuzzy or result.opinions.by("exact") != verdict.exact


def reassess(store: Store, result: Result, verdict: Verdict, settings: PhraseSettings) -> None:
    """Store a new verdict for a result, and work out its retrieval scores again."""
    if result.scores:
        remove_scores(store, result.id, (scorer.name for scorer in RETRIEVAL_SCORERS))
    responses.reassess(store, result, suites.assess(result.attempt, settings, verdict))


def rescore(store: Store, selection: Selection, settings: PhraseSettings) -> tuple[int, int]:
    """Score the selected responses again. Labels and judgements stay.

    Returns how many responses were scored, and how many verdicts changed.
    """
    scored = 0
    changed = 0
    verdicts = reconsider(store, selection, settings)
    while batch := list(islice(verdicts, _RESULTS_A_TRANSACTION)):
        with store.transaction():
            for result, verdict in batch:
                reassess(store, result, verdict, settings)
                scored += 1
                if differs(result, verdict):
                    changed += 1
    return scored, changed
