"""The actions that label a response. They are the same on the Label screen and in the label dialog."""

from typing import Any, cast

from textual.screen import Screen

from workbench.engine.grading.rescoring import verdict_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Result, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.answer_edits import original_sample
from workbench.text import one_line
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.keys.actions import Action
from workbench.tui.state.interview import Interview
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.answer import AnswerPane

UNDO = Action("undo", "Undo the last label or correction")
LABEL_ACTIONS = [
    Action("yes", word="yes"),
    Action("no", word="no"),
    Action("skip", word="skip", special_key="down"),
    Action("undo", UNDO.about, "undo"),
    Action("note", "Write a note on this response"),
    Action("correct", "Correct the expected answer"),
    Action("accept", "Accept its wording as another spelling of the answer"),
    Action("judge('flagged')", "Label it as saying that the documents are wrong"),
    Action("judge('not flagged')", "Label it as not saying that the documents are wrong"),
    Action("unlabel", "Remove its label", special_key="backspace,delete"),
    Action("page(1)", "Read on: scroll the response down", special_key="right"),
    Action("page(-1)", "Read back: scroll the response up", special_key="left"),
]


def _as_typed(answer: Answer) -> list[str]:
    return [" | ".join(part) for part in answer]


def _spellings(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, typed.split("|"))))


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

    def circumstances(self) -> dict[str, bool]:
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

    def _reply(self, yes: bool) -> None:
        result = self._answered
        interview = self.interview(result)
        if judgement := interview.answer(yes):
            self.workspace.labels.give(result, judgement, None, **self.circumstances())
        if not interview.question:
            self._interview = None
        self.show_change()
        if not interview.question:
            self.action_skip()

    def action_yes(self) -> None:
        self._reply(True)

    def action_no(self) -> None:
        self._reply(False)

    def action_judge(self, judgement: str) -> None:
        self.workspace.labels.give(self._answered, judgement, None, **self.circumstances())
        self._interview = None
        self.show_change()

    def action_undo(self) -> None:
        """Undo the last label. If a "no" only led to a follow-up question, return to the first question instead."""
        nothing_recorded = self._interview is not None and self._interview.in_follow_up
        self._interview = None
        self.show_change(None if nothing_recorded else self.workspace.labels.undo())

    def action_unlabel(self) -> None:
        self.workspace.labels.remove(self._answered)
        self._interview = None
        self.show_change()

    def action_page(self, pages: int) -> None:
        pane = cast(Screen[Any], self).query_one(AnswerPane)
        pane.scroll_relative(y=pages * max(1, pane.size.height - pane.pinned - 1), animate=False, immediate=True)

    def action_note(self) -> None:
        result = self._answered

        async def keep(note: str) -> None:
            self.workspace.labels.give(result, None, note)

        self._open(Form("Note", [Field("note", result.label.note if result.label else "")], keep))

    def action_correct(self, proposed: Answer | None = None) -> None:
        result = self._answered
        original = original_sample(self.workspace.store, result.id).answer
        if not original:
            raise WorkbenchError("This sample has no expected answer to correct.")
        shown = proposed or result.sample.answer
        untouched = dict(zip(_as_typed(shown), shown, strict=True))  # a spelling may itself contain a |

        async def keep(*typed: str) -> None:
            parts = (untouched.get(text) or _spellings(text) for text in typed)
            answer = tuple(filter(None, parts)) or original
            if answer != result.sample.answer:
                self.workspace.labels.correct(result, answer)

        names = [f"part {number + 1}" for number in range(len(shown))] if len(shown) > 1 else ["answer"]
        fields = list(map(Field, names, _as_typed(shown)))
        words = (
            "Put | between spellings. Every run on this sample is scored again. "
            f"Leave it empty to restore the original: {one_line(' + '.join(_as_typed(original)), 200)}"
        )
        self._open(Form("Expected answer", fields, keep, words))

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
