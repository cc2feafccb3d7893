"""Scoring stored responses again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Match, Response, Result, Verdict
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.steps import step
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.store.results import each_result, runs_by_rules
from workbench.store.scores import remove_scores
from workbench.store.selection import Selection
from workbench.text import listed_briefly, plural

_RESULTS_A_TRANSACTION = 500


def verdict_of(result: Result, settings: PhraseSettings) -> Verdict | None:
    """Score a result's response. Return None if it is pending or failed."""
    response = result.response
    if response is None or response.error is not None:
        return None
    return suites.score_attempt(result.attempt, settings)


def matches_so_far(job: Job, text: str, settings: PhraseSettings) -> tuple[Match, ...]:
    """Return the highlights for a response that is still arriving.

    Instructions are skipped, because they need the complete response.
    """
    attempt = job.attempt(Response(text))._replace(sample=replace(job.sample, instructions=()))
    return suites.score_attempt(attempt, settings).matches


def reconsider(store: Store, selection: Selection, settings: PhraseSettings) -> Iterator[tuple[Result, Verdict]]:
    """Yield each stored response with the verdict that `settings` would give it. Nothing is written."""
    for result in each_result(store, selection):
        if verdict := verdict_of(result, settings):
            yield result, verdict


def differs(result: Result, verdict: Verdict) -> bool:
    """Return whether the verdict differs from the one that is stored for the result."""
    if result.opinions is None:
        return False
    return result.opinions.fuzzy != verdict.fuzzy or result.opinions.by("exact") != verdict.exact


def reassess(store: Store, result: Result, verdict: Verdict, settings: PhraseSettings) -> None:
    """Store a new verdict for a result, and recompute its retrieval scores."""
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


def bring_to_same_rules(
    store: Store, run_ids: Sequence[int], settings: PhraseSettings, say: Callable[[str], None]
) -> None:
    """Rescore runs with the current rules, if they were scored with different rules.

    An empty `run_ids` means all runs.
    """
    by_rules = {rules: scored & set(run_ids) if run_ids else scored for rules, scored in runs_by_rules(store).items()}
    if sum(map(bool, by_rules.values())) < 2:
        return
    by_rules.pop(suites.scorer_version(settings), None)
    outdated = sorted(set().union(*by_rules.values()))
    changed = 0
    with store.unfrozen():
        for done, run_id in enumerate(outdated):
            step("scoring again", done, len(outdated))
            changed += rescore(store, Selection(runs=(run_id,)), settings)[1]
        step("scoring again", len(outdated), len(outdated))
    runs = f"{'Run' if len(outdated) == 1 else 'Runs'} {listed_briefly(list(map(str, outdated)))}"
    say(f"{runs} used different scoring rules. Rescoring with the current rules changed {plural(changed, 'verdict')}.")
