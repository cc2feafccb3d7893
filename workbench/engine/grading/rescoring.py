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


def verdict_of(result: Result, settings: PhraseSettings) -> Verdict | None:
    response = result.response
    if response is None or response.error is not None:
        return None
    return suites.score(result.cell.condition.task, result.sample, response.raw, response.reasoning, settings)


def matches_so_far(job: Job, text: str, settings: PhraseSettings) -> tuple[Match, ...]:
    """Highlights for a response that is still arriving. Instructions can be checked only on the whole."""
    return suites.score(job.task, replace(job.sample, instructions=()), text, "", settings).matches


def reconsider(store: Store, selection: Selection, settings: PhraseSettings) -> Iterator[tuple[Result, Verdict]]:
    """Each stored response with the verdict that `settings` would give it. Nothing is written."""
    for result in each_result(store, selection):
        if verdict := verdict_of(result, settings):
            yield result, verdict


def differs(result: Result, verdict: Verdict) -> bool:
    return result.opinions is not None and (result.opinions.fuzzy, result.opinions.by("exact")) != (
        verdict.fuzzy,
        verdict.exact,
    )


def reassess(store: Store, result: Result, verdict: Verdict, settings: PhraseSettings) -> None:
    if result.scores:
        remove_scores(store, result.id, (scorer.name for scorer in RETRIEVAL_SCORERS))
    responses.reassess(store, result, suites.assess(result.attempt, settings, verdict))


def rescore(store: Store, selection: Selection, settings: PhraseSettings) -> tuple[int, int]:
    """How many responses were scored, and how many verdicts changed. Labels and judgements stay."""
    scored = changed = 0
    fresh = reconsider(store, selection, settings)
    while batch := list(islice(fresh, 500)):
        with store.transaction():
            for result, verdict in batch:
                reassess(store, result, verdict, settings)
                scored, changed = scored + 1, changed + differs(result, verdict)
    return scored, changed
