"""Which aspects of a response a judge is asked about."""

from collections.abc import Callable, Sequence

from workbench.records import Condition, RunSpec
from workbench.suites import task_of

Questions = Callable[[Condition], Sequence[str]]


def task_questions(condition: Condition) -> Sequence[str]:
    return task_of(condition).asks(condition)


def support_questions(condition: Condition) -> Sequence[str]:
    return ("supported",)


def paper_questions(condition: Condition) -> Sequence[str]:
    """Return only the aspects that the paper's Rej* and ED* need."""
    return [aspect for aspect in task_questions(condition) if aspect in ("rejected", "flagged")]


def questions_of_run(spec: RunSpec) -> Questions:
    return paper_questions if spec.paper else task_questions
