"""The dialog that labels responses one after another, without leaving the current screen."""

from collections.abc import Sequence

from textual.app import ComposeResult

from workbench.records import Result
from workbench.reports.names import without_default_prompt
from workbench.store.results import load_results
from workbench.suites import condition_title
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.dialogs.menu import open_menu
from workbench.tui.keys.actions import MENU, Action, bindings_for
from workbench.tui.keys.labelling import LABEL_ACTIONS, Labelling
from workbench.tui.keys.reading import READING_ACTIONS, Reading
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.label_view import LabelView
from workbench.tui.widgets.question import QuestionPane


class LabelDialog(Labelling, Reading, Dialog[None]):
    AUTO_FOCUS = ""
    ACTIONS = [*LABEL_ACTIONS, Action("documents", "Show or hide the documents"), *READING_ACTIONS, MENU, CLOSE]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, ids: Sequence[int], blind: bool = False) -> None:
        """Create the dialog. `blind` hides which side each response comes from, and its automatic verdict."""
        super().__init__("Label (A and B are hidden)" if blind else "Label", large=True)
        self.workspace = workspace
        self._ids = list(ids)
        self._blind = blind
        self._index = 0
        self._revision: object = None
        self._view = LabelView()

    def body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self.show_change()
        self.set_interval(0.2, self._follow_database)

    def _follow_database(self) -> None:
        if self._revision != self.workspace.store.revision():
            self.show_change()

    @property
    def current(self) -> Result | None:
        found = load_results(self.workspace.store, [self._ids[self._index]])
        return self.workspace.labels.shown(found[0]) if found else None

    def show_change(self, back_to: Result | None = None) -> None:
        self._revision = self.workspace.store.revision()
        if back_to and back_to.id in self._ids:
            self._index = self._ids.index(back_to.id)
        result = self.current
        if result is None or not self._view.is_attached:
            return
        place = f"{self._index + 1} of {len(self._ids)} · " if len(self._ids) > 1 else ""
        arm = without_default_prompt(str(result.cell.arm))
        whose = "A or B" if self._blind else f"{arm} · {condition_title(result.cell.condition)}"
        title = look.named(place + whose, self.workspace.names)
        phrases = self.workspace.config.phrases
        self._view.show(result, title, self.interview(result), phrases, self._blind, not self._blind)

    def action_skip(self) -> None:
        if self._index + 1 == len(self._ids):
            self.dismiss(None)
        else:
            self._index += 1
            self.show_change()

    def skip_labelled(self) -> None:
        self.action_skip()  # its responses have different texts, and the user asked to label each

    def action_documents(self) -> None:
        self.query_one(QuestionPane).toggle()

    def action_menu(self) -> None:
        open_menu(self)
