"""The dialogs that show several responses to one question side by side."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from workbench.errors import WorkbenchError
from workbench.records import Result, captions
from workbench.reports.diff import word_diff
from workbench.reports.names import without_default_prompt
from workbench.store.results import load_results
from workbench.suites import condition_title, task_of
from workbench.suites.prompts import transcript
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.dialogs.label import LabelDialog
from workbench.tui.dialogs.menu import open_menu
from workbench.tui.keys.actions import MENU, Action, bindings_for
from workbench.tui.keys.annotating import ANNOTATING_ACTIONS, Annotating
from workbench.tui.keys.reading import READING_ACTIONS, Reading
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.answer import Side
from workbench.tui.widgets.answers import Answers
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.question import question_lines

_CONTEXT = 40  # characters on each side of an edit
_LONGEST_QUESTION = 300
_SHORT_TITLE = 18  # this fits on the narrowest pane


class SideBySide(Annotating, Reading, Dialog[None]):
    """A dialog that steps through groups of results. Each group answers one question."""

    DEFAULT_CSS = """
    SideBySide #asked { height: auto; max-height: 35%; }
    SideBySide Answers { height: 1fr; }
    """
    AUTO_FOCUS = ""
    ACTIONS = [
        Action("step(1)", "Show the next responses", "next", special_key="right"),
        Action("step(-1)", "Show the previous responses", "previous", special_key="left"),
        Action("label", "Label these responses", "label"),
        *ANNOTATING_ACTIONS,
        *READING_ACTIONS,
        MENU,
        CLOSE,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, title: str, groups: Sequence[Sequence[int]], index: int = 0) -> None:
        super().__init__(workspace.names.shorten(title), large=True)
        self.index = index
        self._groups = groups
        self._revision: object = None
        self._results: list[Result] = []
        self._asked = Pane(id="asked")
        self._asked.can_focus = False
        self._answers = Answers()

    def body(self) -> ComposeResult:
        yield self._asked
        yield self._answers

    def on_mount(self) -> None:
        self._follow_database()
        self.set_interval(0.2, self._follow_database)

    def _follow_database(self) -> None:
        if self._revision != self.workspace.store.revision() and self._answers.is_attached:
            self._show()

    def results(self) -> list[Result]:
        return self._answers.results

    def _titles(self) -> list[str]:
        facts = [one.cell.arm.facts | {"task": condition_title(one.cell.condition)} for one in self._results]
        return list(map(without_default_prompt, captions(facts, always=())))

    @property
    def _place(self) -> str:
        conditions = {condition_title(result.cell.condition) for result in self._results}
        shared = list(conditions) if len(conditions) == 1 else []
        return " · ".join(
            [f"{self.index + 1:,} of {len(self._groups):,}", f"sample {self._results[0].sample.id}", *shared]
        )

    def _show(self) -> None:
        self._revision = self.workspace.store.revision()
        self._results = load_results(self.workspace.store, self._groups[self.index])
        if not self._results:
            self._asked.show(look.text("These results have been deleted."))
            return
        last = self._results[-1]
        lines = question_lines(last.sample, task_of(last.cell.condition), _LONGEST_QUESTION)
        self._asked.show(look.lines(*lines), self._place)
        sides = [self._side(title, result) for title, result in zip(self._titles(), self._results, strict=True)]
        self._answers.follow(sides, self.workspace.config.phrases)

    def _side(self, title: str, result: Result) -> Side:
        names = self.workspace.names
        short_title = look.text(names.heading(title, _SHORT_TITLE), names.first_colour(title) or "")
        return Side(look.named(title, names), result, advice="Waiting for the response…", short_title=short_title)

    def action_step(self, step: int) -> None:
        self.index = max(0, min(len(self._groups) - 1, self.index + step))
        self._show()

    def action_label(self) -> None:
        ids_by_text = {result.subject: result.id for result in self.results() if result.opinions}
        if not ids_by_text:
            raise WorkbenchError("There is no response here yet.")
        self.app.push_screen(LabelDialog(self.workspace, list(ids_by_text.values())))

    def action_menu(self) -> None:
        open_menu(self)


def _request_text(result: Result) -> str:
    """Return what was sent, without the system message, which no perturbation changes."""
    messages = [message for message in result.messages if message["role"] != "system"]
    text = messages[0]["content"] if len(messages) == 1 else transcript(messages)
    return "\n".join([text, *(f"Planted: {document}" for document in (result.edit.planted if result.edit else ()))])


def _with_edits(pieces: Sequence[tuple[str, str]], own_mark: str, in_full: bool) -> Content:
    """Return one side of a diff. Unless `in_full` is set, only the text around each edit is kept."""
    style = f"reverse {look.BAD if own_mark == '-' else look.WARNING}"
    parts = []
    for index, (mark, text) in enumerate(pieces):
        if mark == own_mark:
            parts.append(look.text(text, style))
        elif not mark and (in_full or len(text) <= 3 * _CONTEXT or len(pieces) == 1):
            parts.append(look.text(text))
        elif not mark:
            after_edit = text[:_CONTEXT] if index else ""
            before_edit = text[-_CONTEXT:] if index + 1 < len(pieces) else ""
            parts += [look.text(after_edit), look.text(" […] ", look.MUTED), look.text(before_edit)]
    return Content().join(parts)


class CleanAndPerturbed(SideBySide):
    """A dialog that shows a clean and a perturbed request with the edit highlighted, each above its response."""

    DEFAULT_CSS = """
    CleanAndPerturbed #requests { height: 1fr; }
    CleanAndPerturbed #requests Pane { width: 1fr; height: 100%; }
    """
    ACTIONS = [Action("documents", "Show the whole requests, or only the edits", "whole request"), *SideBySide.ACTIONS]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, title: str, pairs: Sequence[Sequence[int]]) -> None:
        super().__init__(workspace, title, pairs)
        self._requests = Pane(), Pane()
        self._in_full = False

    def body(self) -> ComposeResult:
        yield self._asked
        yield Horizontal(*self._requests, id="requests")
        yield self._answers

    def _titles(self) -> list[str]:
        return [result.cell.arm.model for result in self._results]

    def _show(self) -> None:
        super()._show()
        if len(self._results) != len(self._requests):
            return
        pieces = word_diff(_request_text(self._results[0]), _request_text(self._results[1]), keep_alignment=True)
        for pane, result, mark in zip(self._requests, self._results, "-+", strict=True):
            title = f"Request: {result.cell.condition.perturbation or 'clean'}"
            pane.show(_with_edits(pieces, mark, self._in_full), title)

    def action_documents(self) -> None:
        self._in_full = not self._in_full
        self._show()
