"""Holding back a third of a dataset's questions, so that they can confirm a prompt that was chosen without them."""

from collections import defaultdict
from collections.abc import Iterable

from workbench.records import Sample
from workbench.text import digest

DEVELOPMENT = "development"
HELD_BACK = "held-back"


def wording_of(question: str) -> str:
    """Return a question's letters and digits, so that a change of case, spacing or punctuation makes no new one."""
    return "".join(filter(str.isalnum, question.casefold()))


def held_back_questions(samples: Iterable[Sample]) -> frozenset[str]:
    """Return the texts of a third of the questions of each kind.

    The choice follows a hash of the text, so it does not depend on the file's order, and a new row changes it little.
    """
    by_kind: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for sample in samples:
        by_kind[sample.tasks].add(sample.conversation)
    ranked = (
        sorted(questions, key=lambda question: (digest(HELD_BACK, wording_of(question)), question))
        for questions in by_kind.values()
    )
    return frozenset(question for questions in ranked for question in questions[: (len(questions) + 1) // 3])


def samples_in_part(samples: Iterable[Sample], part: str) -> tuple[Sample, ...]:
    held_back = held_back_questions(samples)
    return tuple(sample for sample in samples if (sample.conversation in held_back) == (part == HELD_BACK))
