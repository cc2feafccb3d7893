"""The dialogs that add a note or a category to responses, and that correct an expected answer."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.app import App

from workbench.engine.grading.labelling import author_of
from workbench.errors import WorkbenchError
from workbench.records import Answer, Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.annotations import categories_used
from workbench.store.answer_edits import original_sample
from workbench.text import one_line, plural
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace

_NO_CATEGORY = "\0"


def _distinct(workspace: Workspace, results: Sequence[Result]) -> list[Result]:
    """Return one result for each text, with its latest labels."""
    by_text = {result.subject: workspace.labels.shown(result) for result in results if result.opinions}
    if not by_text:
        raise WorkbenchError("There is no response here yet.")
    return list(by_text.values())


def _title(what: str, results: Sequence[Result]) -> str:
    return what if len(results) == 1 else f"{what} for {plural(len(results), 'response')}"


def note_form(workspace: Workspace, results: Sequence[Result]) -> Form:
    results = _distinct(workspace, results)
    me = author_of(workspace.config)
    notes = dict.fromkeys(
        label.note for result in results for label in result.labels if label.author == me and label.note
    )

    async def keep(note: str) -> None:
        for result in results:
            workspace.labels.give(result, None, note)

    return Form(_title("Note", results), [Field("note", " / ".join(notes))], keep)


def pick_category(
    app: App[Any], workspace: Workspace, results: Sequence[Result], then: Callable[[], None] = lambda: None
) -> None:
    results = _distinct(workspace, results)
    options = list(map(Option, categories_used(workspace.store)))
    if any(result.category for result in results):
        options.append(Option(_NO_CATEGORY, name="no category"))

    def keep(category: str | None) -> None:
        for result in results if category else ():
            workspace.labels.give(result, None, category="" if category == _NO_CATEGORY else category)
        then()

    app.push_screen(Picker(_title("Category", results), options, results[0].category, "a new category"), keep)


def _as_typed(answer: Answer) -> list[str]:
    return [" | ".join(part) for part in answer]


def _spellings(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, typed.split("|"))))


def correction_form(workspace: Workspace, result: Result, proposed: Answer | None = None, about: str = "") -> Form:
    """Return the form that corrects the expected answer. `about` is a response to show beside it."""
    original = original_sample(workspace.store, result.id).answer
    if not original:
        raise WorkbenchError("This sample has no expected answer to correct.")
    shown = proposed or result.sample.answer
    untouched = dict(zip(_as_typed(shown), shown, strict=True))  # a spelling may itself contain a |

    async def keep(*typed: str) -> None:
        parts = (untouched.get(text) or _spellings(text) for text in typed)
        answer = tuple(filter(None, parts)) or original
        if answer != result.sample.answer:
            workspace.labels.correct(result, answer)

    names = [f"part {number + 1}" for number in range(len(shown))] if len(shown) > 1 else ["answer"]
    words = (
        "Put | between spellings. Every run on this sample is scored again. "
        f"Leave it empty to restore the original: {one_line(' + '.join(_as_typed(original)), 200)}"
    )
    if about:
        words = f"The response: {one_line(split_reasoning(about)[0], 200)}\n{words}"
    return Form("Expected answer", list(map(Field, names, _as_typed(shown))), keep, words)
