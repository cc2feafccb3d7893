"""What a person does while labelling: giving and removing labels, and correcting an expected answer."""

import getpass
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.config import Config
from workbench.engine.grading.rescoring import reassess, verdict_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Label, Outcome, Result
from workbench.store import answer_edits, labels
from workbench.store.database import Store
from workbench.store.judgements import follow_correction
from workbench.store.results import load_results, results_of
from workbench.store.scores import outdate_scores
from workbench.text import now

JUDGEMENTS = {
    "right": Outcome(correct=True, rejected=False),
    "wrong": Outcome(correct=False, rejected=False),
    "rejected": Outcome(correct=False, rejected=True),
    "answered": Outcome(rejected=False),
    "flagged": Outcome(flagged=True),
    "not flagged": Outcome(flagged=False),
    "supported": Outcome(rejected=False, supported=True),
    "unsupported": Outcome(rejected=False, supported=False),
}

Change = Callable[[Sequence[Label]], list[Label]]
"""From a subject's labels to its new ones. Making it twice is the same as making it once."""


def author_of(config: Config) -> str:
    with suppress(OSError, KeyError):
        return config.author or getpass.getuser()
    return "unknown"


def giving(
    result: Result,
    author: str,
    judgement: str | None,
    note: str | None = None,
    audit: bool = False,
    settles: bool = False,
) -> Change:
    """Add a judgement or a note to one's own label, which then decides."""
    expectation, when = result.sample.expectation, now()

    def change(before: Sequence[Label]) -> list[Label]:
        mine = next((one for one in labels.applying(before, expectation) if one.author == author), None)
        label = mine or Label(result.subject, Outcome(), author, when, expectation=expectation)
        if judgement:
            outcome = JUDGEMENTS[judgement].over(label.outcome)
            fair, last_word = audit or label.audit, settles or label.settles
            label = Label(result.subject, outcome, author, when, label.note, fair, expectation, last_word)
        label = label if note is None else replace(label, note=note)
        return [*(one for one in before if not label.replaces(one)), label]

    return change


def removing(author: str) -> Change:
    return lambda before: [one for one in before if one.author != author]


def restoring(earlier: Sequence[Label], author: str) -> Change:
    """What others have added since stays."""
    authors = {author, *(one.author for one in earlier)}
    return lambda before: [*(one for one in before if one.author not in authors), *earlier]


def change_labels(store: Store, subject: str, change: Change) -> None:
    with store.transaction():
        labels.put_labels(store, subject, change(labels.get_labels(store, subject)))


def correct_answer(store: Store, result_id: int, answer: Answer, config: Config) -> None:
    """Every response to the sample, in any run, is scored again."""
    with store.transaction():
        if not (found := load_results(store, [result_id])):
            raise WorkbenchError("Its run has been deleted.")
        before = found[0].sample.answer
        original = answer_edits.original_sample(store, result_id)
        for result in results_of(store, answer_edits.put_correction(store, original, answer, author_of(config))):
            follow_correction(store, result, replace(result.sample, answer=before).expectation)
            outdate_scores(store, result.id)
            if verdict := verdict_of(result, config.phrases):
                reassess(store, result, verdict, config.phrases)
