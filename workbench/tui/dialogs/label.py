"""Labelling responses in place, one after the other."""

from collections.abc import Sequence

from textual.app import ComposeResult

from workbench.records import Condition, Result
from workbench.store.results import load_results
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.keys.labelling import LABEL_KEYS, Labelling, question_line
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.answer import READING_KEYS, AnswerPane, Reading, Side
from workbench.tui.widgets.bars import Bar
from workbench.tui.widgets.question import QuestionPane


class LabelDialog(Labelling, Reading, Dialog[None]):
    DEFAULT_CSS = "LabelDialog QuestionPane { max-height: 30%; }"
    AUTO_FOCUS = "AnswerPane"
    BINDINGS = [*LABEL_KEYS, *READING_KEYS, CLOSE]

    def __init__(self, workspace: Workspace, ids: Sequence[int], blind: bool = False) -> None:
        """`blind` hides whose each response is, and its automatic verdict."""
        super().__init__("Label, blind to the side" if blind else "Label", large=True)
        self.workspace, self._ids, self._blind, self._index = workspace, list(ids), blind, 0
        self._revision: object = None

    def body(self) -> ComposeResult:
        yield AnswerPane()
        yield QuestionPane()
        yield Bar()

    def on_mount(self) -> None:
        self.changed()
        self.set_interval(0.2, lambda: None if self._revision == self.workspace.store.revision() else self.changed())

    @property
    def current(self) -> Result | None:
        found = load_results(self.workspace.store, [self._ids[self._index]])
        return self.workspace.labels.shown(found[0]) if found else None

    def changed(self, back_to: Result | None = None) -> None:
        self._revision = self.workspace.store.revision()
        self._index = self._ids.index(back_to.id) if back_to and back_to.id in self._ids else self._index
        if (result := self.current) and self.query(Bar):
            place = f" ({self._index + 1} of {len(self._ids)})" if len(self._ids) > 1 else ""
            condition = Condition(result.cell.condition.task) if self._blind else result.cell.condition
            self.query_one(QuestionPane).ask(result.sample, () if self._blind else result.documents, condition)
            side = Side(f"{'A or B' if self._blind else result.cell.arm}{place}", result, blind=self._blind)
            self.query_one(AnswerPane).follow(side, self.workspace.config.phrases)
            self.query_one(Bar).show(question_line(result))

    def action_skip(self) -> None:
        if self._index + 1 == len(self._ids):
            self.dismiss(None)
        else:
            self._index += 1
            self.changed()
