"""The frame that every dialog shares, and the simplest dialogs."""

from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from workbench.text import encodable, visible
from workbench.tui.keys.bindings import actions_of, key
from workbench.tui.lifecycle.closing import ClosesOnce
from workbench.tui.style import look
from workbench.tui.widgets.bars import KeyBar
from workbench.tui.widgets.notices import NoticeBar

T = TypeVar("T")
CANCEL = key("escape", "close", "cancel", "Close without a change", show=True)
CLOSE = key("escape", "close", "close", "Close", show=True)


class Dialog(ClosesOnce, ModalScreen[T | None]):
    """Returns None when it is closed without a result."""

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
            yield KeyBar([binding for binding in actions_of(self) if binding.show])

    def on_mount(self) -> None:
        self.app.clear_notifications()  # they were about the screen behind it

    def say(self, words: object, style: str = "") -> None:
        """In the body's line of class `problem`."""
        self.query_one(".problem", Static).update(look.text(str(words), style))

    def action_close(self) -> None:
        self.dismiss(None)


class Notice(Dialog[None]):
    BINDINGS = [key("escape,question_mark,enter,q", "close", "close", "Close", show=True)]

    def __init__(self, title: str, content: Content) -> None:
        super().__init__(title)
        self._content = content

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._content), classes="words")


class Confirm(Dialog[bool]):
    BINDINGS = [key("enter,y", "agree", "go ahead", "Go ahead", show=True), CANCEL]

    def __init__(self, title: str, words: str) -> None:
        super().__init__(title)
        self._words = words

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(look.text(self._words)), classes="words")

    def action_agree(self) -> None:
        self.dismiss(True)


class Viewer(Dialog[None]):
    """A text of any length."""

    DEFAULT_CSS = "Viewer TextArea { height: 1fr; }"
    BINDINGS = [key("c", "copy_all", "copy all", "Copy the whole text", show=True, priority=True), CLOSE]
    _LONGEST_LINE = 4000  # the editor wraps a line at a time, and slowly if it is very long

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title, large=True)
        self._whole = text

    def body(self) -> ComposeResult:
        step = self._LONGEST_LINE
        pieces = (
            line[i : i + step] for line in visible(self._whole).split("\n") for i in range(0, len(line) or 1, step)
        )
        yield TextArea("\n".join(pieces), read_only=True, compact=True, highlight_cursor_line=False)

    def action_copy_all(self) -> None:
        self.app.copy_to_clipboard(encodable(self._whole))
        self.notify("Copied.")
