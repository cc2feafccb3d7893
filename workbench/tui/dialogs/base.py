"""The frame that every dialog shares, and the simplest dialogs."""

from collections.abc import Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from workbench.reports.blocks import Block
from workbench.reports.names import ModelNames
from workbench.text import encodable, visible
from workbench.tui.keys.actions import Action, actions_of, bindings_for
from workbench.tui.lifecycle.closing import ClosesOnce
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen
from workbench.tui.widgets.bars import KeyBar
from workbench.tui.widgets.notices import NoticeBar
from workbench.tui.widgets.report_pane import ReportPane

T = TypeVar("T")
CANCEL = Action("close", word="cancel", special_key="escape")
CLOSE = Action("close", word="close", special_key="escape")
_YES_OR_NO = [Action("yes", word="yes"), Action("no", word="no"), Action("close", special_key="escape")]
NEXT_PART = Action("app.focus_next", word="next", special_key="tab")


class Dialog(ClosesOnce, ModalScreen[T | None]):
    """The base class of dialogs. The result is None if the user closes the dialog without choosing anything."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 70%;

        & > #frame {
            width: 90;
            max-width: 96%;
            height: auto;
            max-height: 96%;
            background: $background;
            border: heavy $primary;
            border-title-style: bold;
            border-title-color: $text;
        }
        &.-large > #frame { width: 96%; max-width: 170; height: 96%; max-height: 50; }
        KeyBar { dock: bottom; }
        .words { height: auto; max-height: 80vh; padding: 0 1; }
        .problem { height: auto; padding: 0 1; color: $text-error; }
        Input, TextArea { background: $surface; }
        ReportPane.pane, ReportPane.pane:focus { height: auto; max-height: 80vh; margin-bottom: 1; }
    }
    """

    def __init__(self, title: str, large: bool = False) -> None:
        super().__init__(classes="-large" if large else None)
        self._heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = look.line(self._heading)
            yield from self.body()
            yield NoticeBar()
            yield KeyBar(actions_of(self))

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they were about the screen behind it

    def say(self, words: object, style: str = "") -> None:
        """Show a message in the body's line that has the CSS class `problem`."""
        self.query_one(".problem", Static).update(look.text(for_screen(str(words)), style))

    def action_close(self) -> None:
        self.dismiss(None)


class Notice(Dialog[None]):
    ACTIONS = [Action("close", word="close", special_key="escape,enter"), Action("help")]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, title: str, content: Content) -> None:
        super().__init__(title)
        self._content = content

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._content), classes="words")

    def action_help(self) -> None:
        """Close the dialog, so that the key that opens the help also closes it."""
        self.action_close()


class BlocksNotice(Dialog[bool]):
    """A dialog that shows part of a report."""

    ACTIONS = [Action("close", word="close", special_key="escape,enter", priority=True)]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, title: str, blocks: Sequence[Block], names: ModelNames) -> None:
        super().__init__(title)
        self._blocks = blocks
        self._names = names

    def body(self) -> ComposeResult:
        yield ReportPane()

    def on_mount(self) -> None:
        self.query_one(ReportPane).warnings_are_open = True
        self.query_one(ReportPane).show_blocks(self._blocks, self._names)


class ConfirmBlocks(BlocksNotice, inherit_bindings=False):
    ACTIONS = _YES_OR_NO
    BINDINGS = bindings_for(ACTIONS)

    def action_yes(self) -> None:
        self.dismiss(True)

    def action_no(self) -> None:
        self.dismiss(None)


class Confirm(Dialog[bool]):
    ACTIONS = _YES_OR_NO
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, title: str, words: str) -> None:
        super().__init__(title)
        self._words = words

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(look.text(self._words)), classes="words")

    def action_yes(self) -> None:
        self.dismiss(True)

    def action_no(self) -> None:
        self.dismiss(None)


class Viewer(Dialog[None]):
    """A dialog that shows a text of any length."""

    DEFAULT_CSS = "Viewer TextArea { height: 1fr; }"
    ACTIONS = [Action("copy_all", word="copy all", special_key="ctrl+a", priority=True), CLOSE]
    BINDINGS = bindings_for(ACTIONS)
    _LONGEST_LINE = 4000  # the editor is slow at wrapping very long lines

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title, large=True)
        self._whole = text

    def body(self) -> ComposeResult:
        from textual.widgets import TextArea  # slow to import, and not needed at startup

        step = self._LONGEST_LINE
        pieces = (
            line[i : i + step] for line in visible(self._whole).split("\n") for i in range(0, len(line) or 1, step)
        )
        yield TextArea("\n".join(pieces), read_only=True, compact=True, highlight_cursor_line=False)

    def action_copy_all(self) -> None:
        self.app.copy_to_clipboard(encodable(self._whole))
        self.notify("Copied.")
