"""The actions of a person who labels: giving and removing labels, and correcting an expected answer."""

import getpass
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.config import Config
from workbench.engine.grading.rescoring import reassess, verdict_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Label, Outcome, Result
from workbench.store import answer_edits, labels
from workbench.store.causes import remove_finding
from workbench.store.database import Store
from workbench.store.judgements import follow_correction
from workbench.store.results import load_results, results_of
from workbench.store.scores import outdate_scores
from workbench.text import now

JUDGEMENTS = {
    "right": Outcome(correct=True, rejected=False),
    "wrong": Outcome(correct=False, rejected=False),
    # "No" says nothing about declining, because the label also applies where the same text should be a rejection.
    "not right": Outcome(correct=False),
    "not supported": Outcome(supported=False),
    "rejected": Outcome(correct=False, rejected=True),
    "answered": Outcome(rejected=False),
    "flagged": Outcome(flagged=True),
    "not flagged": Outcome(flagged=False),
    "supported": Outcome(rejected=False, supported=True),
    "unsupported": Outcome(rejected=False, supported=False),
}
"""The outcome that each labelling choice stands for."""

Change = Callable[[Sequence[Label]], list[Label]]
"""A function from a subject's labels to its new ones. It is idempotent."""


def author_of(config: Config) -> str:
    with suppress(OSError, KeyError):
        return config.author or getpass.getuser()
    return "unknown"


def giving(
    result: Result,
    author: str,
    judgement: str | None,
    note: str | None = None,
    category: str | None = None,
    audit: bool = False,
    settles: bool = False,
) -> Change:
    """Return the change that adds a judgement, a note or a category to the author's label."""
    expectation = result.sample.expectation
    created_at = now()

    def current_label(before: Sequence[Label]) -> Label:
        for label in labels.applying(before, expectation):
            if label.author == author:
                return label
        return Label(result.subject, Outcome(), author, created_at, expectation=expectation)

    def change(before: Sequence[Label]) -> list[Label]:
        label = current_label(before)
        if judgement:
            label = Label(
                subject=result.subject,
                outcome=JUDGEMENTS[judgement].over(label.outcome),
                author=author,
                created_at=created_at,
                note=label.note,
                category=label.category,
                audit=audit or label.audit,
                expectation=expectation,
                settles=settles or label.settles,
            )
        if note is not None:
            label = replace(label, note=note)
        if category is not None:
            label = replace(label, category=category)
        if not judgement and any(map(label.replaces, before)):  # a note must not change whose verdict decides
            return [label if label.replaces(other) else other for other in before]
        return [*(other for other in before if not label.replaces(other)), label]

    return change


def removing(author: str) -> Change:
    """Return the change that removes the author's labels."""
    return lambda before: [label for label in before if label.author != author]


def restoring(earlier: Sequence[Label], author: str) -> Change:
    """Return the change that undoes the author's edits by restoring the `earlier` labels.

    Labels by new authors are kept.
    """
    restored_authors = {author} | {label.author for label in earlier}

    def change(before: Sequence[Label]) -> list[Label]:
        added_since = [label for label in before if label.author not in restored_authors]
        return [*added_since, *earlier]

    return change


def change_labels(store: Store, subject: str, change: Change) -> None:
    with store.transaction():
        labels.put_labels(store, subject, change(labels.get_labels(store, subject)))


def correct_answer(store: Store, result_id: int, answer: Answer, config: Config) -> None:
    """Change a sample's expected answer, and score every response to it again, in any run."""
    with store.transaction():
        results = load_results(store, [result_id])
        if not results:
            raise WorkbenchError("The run of this response has been deleted.")
        old_answer = results[0].sample.answer
        original = answer_edits.original_sample(store, result_id)
        affected_ids = answer_edits.put_correction(store, original, answer, author_of(config))
        for result in results_of(store, affected_ids):
            old_expectation = replace(result.sample, answer=old_answer).expectation
            follow_correction(store, result, old_expectation)
            outdate_scores(store, result.id)
            remove_finding(store, result.id)
            if verdict := verdict_of(result, config.phrases):
                reassess(store, result, verdict, config.phrases)
