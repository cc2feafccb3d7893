"""The keys that label a response. They are the same on the Label screen and in the label dialog."""

from typing import Any, cast

from textual.content import Content
from textual.screen import Screen

from workbench.engine.grading.rescoring import verdict_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.answer_edits import original_sample
from workbench.suites import TASKS
from workbench.text import one_line
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.keys.bindings import key
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.answer import AnswerPane

UNDO = key("u", "undo", "undo", "Undo the last label or correction", show=True)
LABEL_KEYS = [
    key("y", "judge('y')", "yes", "Answer the question with yes"),
    key("w", "judge('w')", "no", "Answer it with no: wrong, or did not decline"),
    key("j", "judge('j')", "declined", "Label it as declining to answer"),
    key("f", "judge('f')", "flagged", "Label it as saying that the documents are wrong"),
    key("F", "judge('F')", "not flagged", "Label it as not saying so"),
    key("s", "skip", "skip", "Skip it", show=True),
    UNDO,
    key("n", "note", "note", "Write a note on it", show=True),
    key("e", "correct", "expected", "Correct the expected answer", show=True),
    key("plus", "accept", "spelling", "Accept its wording as another spelling of the answer", show=True),
    key("backspace,delete", "unlabel", "unlabel", "Remove its label"),
    key("right", "page(1)", "more", "Read on in the response"),
    key("left", "page(-1)", "back", "Read back in the response"),
]
# For each thing that a task asks: the question, and for each key its word and its judgement.
_QUESTIONS = {
    "correct": (
        "Is the answer right?",
        {"y": ("yes", "right"), "w": ("wrong", "wrong"), "j": ("it declined", "rejected")},
    ),
    "rejected": ("Did it decline?", {"y": ("yes", "rejected"), "w": ("no, it answered", "answered")}),
    "supported": (
        "Do the documents support it?",
        {"y": ("yes", "supported"), "w": ("no", "unsupported"), "j": ("it declined", "rejected")},
    ),
    "flagged": ("Does it say the documents are wrong?", {"y": ("yes", "flagged"), "w": ("no", "not flagged")}),
}
_ANY_TIME = {"j": "rejected", "f": "flagged", "F": "not flagged"}
_FOLLOWS = ("Does it follow every instruction?", {"y": ("yes", "right"), "w": ("no", "wrong")})


def _asked(result: Result) -> list[str]:
    return sorted(TASKS[result.cell.condition.task].asks(result.cell.condition))


def open_questions(result: Result) -> list[str]:
    return result.opinions.unanswered(_asked(result)) if result.opinions else []


def question_line(result: Result | None) -> Content:
    """The task's own question, and the keys that answer it. Of two, the one that is still open."""
    if result is None or result.opinions is None:
        return Content()
    aspect, asked = (open_questions(result) or _asked(result))[0], _asked(result)
    words, keys = _FOLLOWS if aspect == "correct" and not result.sample.answer else _QUESTIONS[aspect]
    part = f" ({asked.index(aspect) + 1} of {len(asked)})" if len(asked) > 1 else ""
    offered = (look.keyed(name, word, f"screen.judge('{name}')") for name, (word, _) in keys.items())
    return Content("   ").join([look.text(words + part, "bold"), *offered])


def _typed(answer: Answer) -> list[str]:
    return [" | ".join(part) for part in answer]


class Labelling:
    """The actions of LABEL_KEYS, for a screen that says which result is current."""

    workspace: Workspace

    @property
    def current(self) -> Result | None:
        raise NotImplementedError

    def changed(self, back_to: Result | None = None) -> None:
        raise NotImplementedError

    def action_skip(self) -> None:
        raise NotImplementedError

    def circumstances(self) -> dict[str, bool]:
        """Whether a label given now is part of an audit, or settles a dispute."""
        return {}

    @property
    def _answered(self) -> Result:
        if (result := self.current) is None or result.opinions is None:
            raise WorkbenchError("There is no response here to label.")
        return result

    def _ask(self, form: Form) -> None:
        cast(Screen[Any], self).app.push_screen(form, lambda _: self.changed())

    def action_judge(self, pressed: str) -> None:
        result = self._answered
        on_screen = (open_questions(result) or _asked(result))[0]
        answers = _QUESTIONS[on_screen][1]
        judgement = answers[pressed][1] if pressed in answers else _ANY_TIME[pressed]
        self.workspace.labels.give(result, judgement, None, **self.circumstances())
        self.changed()
        if not open_questions(self._answered) and (pressed not in "fF" or "flagged" in _asked(result)):
            self.action_skip()

    def action_undo(self) -> None:
        self.changed(self.workspace.labels.undo())

    def action_unlabel(self) -> None:
        self.workspace.labels.remove(self._answered)
        self.changed()

    def action_page(self, pages: int) -> None:
        pane = cast(Screen[Any], self).query_one(AnswerPane)
        pane.scroll_relative(y=pages * max(1, pane.size.height - pane.pinned - 1), animate=False, immediate=True)

    def action_note(self) -> None:
        result = self._answered

        async def keep(note: str) -> None:
            self.workspace.labels.give(result, None, note)

        self._ask(Form("Note", [Field("note", result.label.note if result.label else "")], keep))

    def action_correct(self, proposed: Answer | None = None) -> None:
        result = self._answered
        original = original_sample(self.workspace.store, result.id).answer
        if not original:
            raise WorkbenchError("This sample has no expected answer to correct.")
        shown = proposed or result.sample.answer

        async def keep(*typed: str) -> None:
            parts = (
                part if text == was else tuple(filter(None, map(str.strip, text.split("|"))))
                for text, was, part in zip(typed, _typed(shown), shown, strict=True)
            )
            if (answer := tuple(filter(None, parts)) or original) != result.sample.answer:
                self.workspace.labels.correct(result, answer)

        fields = [Field(f"part {n}" if len(shown) > 1 else "answer", text) for n, text in enumerate(_typed(shown), 1)]
        words = (
            "Put | between spellings. Every run on this sample is scored again. "
            f"Blank restores the original: {one_line(' + '.join(_typed(original)), 200)}"
        )
        self._ask(Form("Expected answer", fields, keep, words))

    def action_accept(self) -> None:
        """The form opens with the words that came near the answer, else with the response's first line."""
        result = self._answered
        verdict, answer = verdict_of(result, self.workspace.config.phrases), result.sample.answer
        assert verdict and result.response
        raw = result.response.raw
        near = [
            raw[one.start : one.end] for one in verdict.matches if one.kind == "near" and one.phrase in sum(answer, ())
        ]
        line = split_reasoning(raw)[0].strip().partition("\n")[0].strip(" .。*")
        wording = near[0] if near and len(line) > 40 and verdict.near_miss else line[:200]
        held = {one.phrase for one in verdict.matches if one.kind == "answer"}
        lacking = next((part for part in answer if not held & set(part)), answer[0] if answer else ())
        self.action_correct(tuple((*part, wording) if part is lacking and wording else part for part in answer))
