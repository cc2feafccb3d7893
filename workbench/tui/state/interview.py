"""The questions that label one response. Each is answered with one key."""

from typing import NamedTuple

from workbench.records import Result
from workbench.suites import task_of


class _Question(NamedTuple):
    text: str
    if_yes: str
    if_no: str
    can_be_declined: bool = False
    """Whether "a rejection" is a third answer."""


_QUESTIONS = {
    "correct": _Question("Is the answer right?", "right", "not right", can_be_declined=True),
    "supported": _Question("Do the documents support it?", "supported", "not supported", can_be_declined=True),
    "rejected": _Question("Did it decline to answer?", "rejected", "answered"),
    "flagged": _Question("Does it say that the documents are wrong?", "flagged", "not flagged"),
}
_FOLLOWS_INSTRUCTIONS = _Question("Does it follow every instruction?", "right", "wrong")


def asked_aspects(result: Result) -> list[str]:
    condition = result.cell.condition
    return sorted(task_of(condition).asks(condition))


def open_aspects(result: Result) -> list[str]:
    return result.opinions.unanswered(asked_aspects(result)) if result.opinions else []


class Interview:
    def __init__(self, result: Result, about_support: bool = False) -> None:
        """Prepare the questions that the response's labels do not answer yet. If there are none, ask all again."""
        self.result_id = result.id
        questions = _QUESTIONS if result.sample.answer else _QUESTIONS | {"correct": _FOLLOWS_INSTRUCTIONS}
        aspects = ["supported"] if about_support else open_aspects(result) or asked_aspects(result)
        self.is_about_support = aspects[0] == "supported"
        self._remaining = [questions[aspect] for aspect in aspects]

    @property
    def question(self) -> str:
        """The current question, or an empty string once all are answered."""
        return self._remaining[0].text if self._remaining else ""

    @property
    def can_be_declined(self) -> bool:
        return bool(self._remaining) and self._remaining[0].can_be_declined

    def answer(self, yes: bool) -> str:
        """Answer the current question, and return the judgement to record."""
        question = self._remaining.pop(0)
        return question.if_yes if yes else question.if_no

    def decline(self) -> str:
        """Answer every question that a rejection settles, and return the judgement to record."""
        self._remaining = [one for one in self._remaining if one is _QUESTIONS["flagged"]]
        return "rejected"
