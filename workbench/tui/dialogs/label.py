"""Labelling responses in place, one after the other."""

from collections.abc import Sequence

from textual.app import ComposeResult

from workbench.records import Result
from workbench.store.results import load_results
from workbench.tui.background import background
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.labelling import LABEL_KEYS, judge, write_note
from workbench.tui.widgets.answer import AnswerPane, Side
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.workspace import Workspace


class LabelDialog(Dialog[None]):
    DEFAULT_CSS = """
    LabelDialog > #frame { height: 22; }
    LabelDialog QuestionPane { max-height: 8; }
    """
    AUTO_FOCUS = "AnswerPane"
    BINDINGS = [*LABEL_KEYS, CLOSE]

    def __init__(self, workspace: Workspace, results: Sequence[Result]) -> None:
        super().__init__("Label")
        self._workspace, self._index = workspace, 0
        self._ids = list({result.subject: result.id for result in reversed(results)}.values())[::-1]

    def body(self) -> ComposeResult:
        yield QuestionPane()
        yield AnswerPane()

    @property
    def _result(self) -> Result:
        return load_results(self._workspace.store, [self._ids[self._index]])[0]

    def on_mount(self) -> None:
        result = self._result
        place = f" ({self._index + 1} of {len(self._ids)})" if len(self._ids) > 1 else ""
        self.query_one(QuestionPane).ask(result.sample, (), result.cell.condition)
        side = Side(f"{result.cell.arm}{place}", result)
        self.query_one(AnswerPane).follow(side, self._workspace.config.phrases)

    def action_judge(self, judgement: str) -> None:
        judge(self.app, self._workspace, self._result, judgement)
        self.action_skip()

    def action_skip(self) -> None:
        if self._index + 1 == len(self._ids):
            self.dismiss(None)
        else:
            self._index += 1
            self.on_mount()

    def action_undo(self) -> None:
        undone = self._workspace.undo()
        self._index = self._ids.index(undone.id) if undone.id in self._ids else self._index
        self.on_mount()

    def action_unlabel(self) -> None:
        self._workspace.unlabel(self._result)
        self.on_mount()

    @background
    async def action_note(self) -> None:
        await write_note(self.app, self._workspace, self._result)
        self.on_mount()
