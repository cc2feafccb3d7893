"""The questions that label one response. Each is answered with yes or no."""

from typing import NamedTuple

from workbench.records import Result
from workbench.suites import task_of


class _Question(NamedTuple):
    text: str
    if_yes: str
    if_no: "str | _Question"
    """The judgement to record after "no", or the follow-up question."""


_DECLINED = "Did it decline to answer?"
_QUESTIONS = {
    "correct": _Question("Is the answer right?", "right", _Question(f"Not right. {_DECLINED}", "rejected", "wrong")),
    "supported": _Question(
        "Do the documents support it?", "supported", _Question(f"Not supported. {_DECLINED}", "rejected", "unsupported")
    ),
    "rejected": _Question(_DECLINED, "rejected", "answered"),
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
        if about_support:  # this queue contains no rejections
            questions = {"supported": questions["supported"]._replace(if_no="unsupported")}
        self.is_about_support = aspects[0] == "supported"
        self._remaining = [questions[aspect] for aspect in aspects]
        self.in_follow_up = False

    @property
    def question(self) -> str:
        """The current question, or an empty string once all are answered."""
        return self._remaining[0].text if self._remaining else ""

    def answer(self, yes: bool) -> str | None:
        """Answer the current question. Return the judgement to record, or None if a follow-up question is needed."""
        question = self._remaining.pop(0)
        outcome = question.if_yes if yes else question.if_no
        self.in_follow_up = isinstance(outcome, _Question)
        if isinstance(outcome, _Question):
            self._remaining.insert(0, outcome)
            return None
        return outcome
