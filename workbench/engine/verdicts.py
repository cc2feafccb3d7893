"""Changing verdicts after the fact: scoring stored responses again, and labelling them."""

import getpass
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from workbench import suites
from workbench.config import Config, PhraseSettings
from workbench.records import Assessment, Label, Match, Outcome, Response, Result, Verdict
from workbench.store import labels, responses
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.text import now

JUDGEMENTS = {
    "right": Outcome(correct=True, rejected=False),
    "wrong": Outcome(correct=False, rejected=False),
    "rejected": Outcome(correct=False, rejected=True),
    "flagged": Outcome(flagged=True),
    "not flagged": Outcome(flagged=False),
}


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
    return result.scores is not None and (result.scores.fuzzy, result.scores.by("exact")) != (
        verdict.fuzzy,
        verdict.exact,
    )


def rescore(store: Store, selection: Selection, settings: PhraseSettings) -> tuple[int, int]:
    """How many responses were scored, and how many verdicts changed. Labels and judgements stay."""
    scored = changed = 0
    fresh, version = reconsider(store, selection, settings), suites.scorer_version(settings)
    while batch := list(islice(fresh, 500)):
        with store.transaction():
            for result, verdict in batch:
                scores = suites.scores_of(result.sample, result.response or Response(), result.documents, verdict)
                responses.reassess(store, result, Assessment(scores, verdict.reason, version))
                scored, changed = scored + 1, changed + differs(result, verdict)
    return scored, changed


def _author(config: Config) -> str:
    with suppress(OSError, KeyError):
        return config.author or getpass.getuser()
    return "unknown"


def give_label(
    store: Store, result: Result, config: Config, judgement: str | None, note: str | None = None, audit: bool = False
) -> list[Label]:
    """Add a judgement or a note to one's own label, which then decides. Returns the labels as they were."""
    author, expectation = _author(config), result.sample.expectation
    with store.transaction():
        before = labels.get_labels(store, result.subject)
        mine = next((one for one in labels.applying(before, expectation) if one.author == author), None)
        label = mine or Label(result.subject, Outcome(), author, now(), expectation=expectation)
        if judgement:
            outcome = JUDGEMENTS[judgement].over(label.outcome)
            label = Label(result.subject, outcome, author, now(), label.note, audit or label.audit, expectation)
        label = label if note is None else replace(label, note=note)
        labels.put_labels(store, result.subject, [*(one for one in before if one is not mine), label])
    return before
