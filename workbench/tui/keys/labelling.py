"""The actions that label a response. They are the same on the Label screen and in the label dialog."""

from collections.abc import Callable
from typing import Any, cast

from textual.screen import Screen

from workbench.engine.grading.rescoring import verdict_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Result, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.tui.dialogs.annotating import correction_form, note_form, pick_category
from workbench.tui.dialogs.form import Form
from workbench.tui.keys.actions import Action
from workbench.tui.state.interview import Interview
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.answer import AnswerPane

UNDO = Action("undo", "Undo the last label or correction")
LABEL_ACTIONS = [
    Action("yes", word="yes"),
    Action("no", word="no"),
    Action("declined", "Label it as declining to answer"),
    Action("skip", word="skip", special_key="down"),
    Action("undo", UNDO.about, "undo"),
    Action("note", "Write a note on this response", "note"),
    Action("category", "Put this response in a category of your own", "category"),
    Action("why", "Find the cause of this failure, by asking again"),
    Action("judge('wrong')", "Label it as a wrong answer that does not decline"),
    Action("correct", "Correct the expected answer"),
    Action("accept", "Accept its wording as another spelling of the answer"),
    Action("judge('flagged')", "Label it as saying that the documents are wrong"),
    Action("judge('not flagged')", "Label it as not saying that the documents are wrong"),
    Action("unlabel", "Remove its label", special_key="backspace,delete"),
    Action("page(1)", "Read on: scroll the response down", special_key="right"),
    Action("page(-1)", "Read back: scroll the response up", special_key="left"),
]


def _own_wording(raw: str, verdict: Verdict, answer: Answer) -> str:
    """Return the response's first line or, if that is long, the words that nearly match the answer."""
    spellings = {spelling for part in answer for spelling in part}
    near = [match for match in verdict.matches if match.kind == "near" and match.phrase in spellings]
    first_line = split_reasoning(raw)[0].strip().partition("\n")[0].strip(" .。*")
    if near and verdict.near_miss and len(first_line) > 40:
        return raw[near[0].start : near[0].end]
    return first_line[:200]


class Labelling:
    """A mixin that implements LABEL_ACTIONS, for a screen that provides the current result."""

    workspace: Workspace
    _interview: Interview | None = None
    asks_about_support = False

    @property
    def current(self) -> Result | None:
        raise NotImplementedError

    def show_change(self, back_to: Result | None = None) -> None:
        raise NotImplementedError

    def action_skip(self) -> None:
        raise NotImplementedError

    def circumstances(self) -> dict[str, Any]:
        """Return whether a label given now is part of an audit, and whether it settles a dispute."""
        return {}

    def interview(self, result: Result) -> Interview:
        if self._interview is None or self._interview.result_id != result.id:
            self._interview = Interview(result, self.asks_about_support)
        return self._interview

    @property
    def _answered(self) -> Result:
        result = self.current
        if result is None or result.opinions is None:
            raise WorkbenchError("There is no response here to label.")
        return result

    def _open(self, form: Form) -> None:
        cast(Screen[Any], self).app.push_screen(form, lambda _: self.show_change())

    def skip_labelled(self) -> None:
        """Go to the next response that has no label yet, since a label also covers every copy of its text."""
        raise NotImplementedError

    def _reply(self, judgement_of: Callable[[Interview], str]) -> None:
        result = self._answered
        interview = self.interview(result)
        self.workspace.labels.give(result, judgement_of(interview), None, **self.circumstances())
        if not interview.question:
            self._interview = None
        self.show_change()
        if not interview.question:
            self.skip_labelled()

    def action_yes(self) -> None:
        self._reply(lambda interview: interview.answer(True))

    def action_no(self) -> None:
        self._reply(lambda interview: interview.answer(False))

    def action_declined(self) -> None:
        self._reply(Interview.decline)

    def action_judge(self, judgement: str) -> None:
        self.workspace.labels.give(self._answered, judgement, None, **self.circumstances())
        self._interview = None
        self.show_change()

    def action_undo(self) -> None:
        self._interview = None
        self.show_change(self.workspace.labels.undo())

    def action_unlabel(self) -> None:
        self.workspace.labels.remove(self._answered)
        self._interview = None
        self.show_change()

    def action_page(self, pages: int) -> None:
        pane = cast(Screen[Any], self).query_one(AnswerPane)
        pane.scroll_relative(y=pages * max(1, pane.size.height - pane.pinned - 1), animate=False, immediate=True)

    def action_note(self) -> None:
        self._open(note_form(self.workspace, [self._answered]))

    def action_category(self) -> None:
        pick_category(cast(Screen[Any], self).app, self.workspace, [self._answered], self.show_change)

    def action_why(self) -> None:
        from workbench.tui.dialogs.why import WhyDialog  # imported late for a quick start

        cast(Screen[Any], self).app.push_screen(WhyDialog(self.workspace, [self._answered]))

    def action_correct(self, proposed: Answer | None = None) -> None:
        self._open(correction_form(self.workspace, self._answered, proposed))

    def action_accept(self) -> None:
        """Open the correction form, with the response's wording added to the first part of the answer that it lacks."""
        result = self._answered
        verdict = verdict_of(result, self.workspace.config.phrases)
        assert verdict and result.response
        answer = result.sample.answer
        wording = _own_wording(result.response.raw, verdict, answer)
        found = {match.phrase for match in verdict.matches if match.kind == "answer"}
        lacking = [part for part in answer if not found & set(part)] or answer
        self.action_correct(tuple((*part, wording) if part is lacking[0] and wording else part for part in answer))
