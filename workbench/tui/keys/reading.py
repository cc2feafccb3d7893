"""The actions for reading responses. They apply to the focused response, or to all if none has the focus."""

from typing import cast

from textual.dom import DOMNode

from workbench.tui.keys.actions import Action
from workbench.tui.widgets.answer import AnswerPane

READING_ACTIONS = [
    Action("highlight", "Go to the next highlight"),
    Action("sentence", "Show the passage that the next sentence most resembles"),
    Action("fold", "Unfold or fold the model's reasoning"),
]


class Reading:
    def _panes(self) -> list[AnswerPane]:
        panes = list(cast(DOMNode, self).query(AnswerPane))
        return [pane for pane in panes if pane.has_focus] or panes

    def action_highlight(self) -> None:
        for pane in self._panes():
            pane.next_highlight()

    def action_sentence(self) -> None:
        for pane in self._panes():
            pane.next_sentence()

    def action_fold(self) -> None:
        for pane in self._panes():
            pane.toggle_reasoning()
