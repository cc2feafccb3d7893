"""A bordered, scrolling pane of text."""

from collections.abc import Iterable

from rich.columns import Columns
from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from workbench.reports.blocks import Block
from workbench.reports.terminal import renderables
from workbench.tui import look


def side_by_side(blocks: Iterable[Block]) -> RenderableType:
    """Or one below the other, where they do not fit."""
    return Columns([Group(*renderables([block])) for block in blocks], padding=(0, 6))


class Pane(VerticalScroll):
    help_text = ""
    DEFAULT_CLASSES = "pane"
    DEFAULT_CSS = "Pane { padding: 0 1; }"

    def __init__(self, help: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.help_text = help or self.help_text
        self._text = Static()
        self._text.auto_links = False

    def compose(self) -> ComposeResult:
        yield self._text

    @property
    def shown(self) -> object:
        return self._text.content

    def show(self, content: Content | RenderableType, title: str = "", subtitle: str = "") -> None:
        if not (isinstance(content, Content) and isinstance(self.shown, Content) and content.is_same(self.shown)):
            self._text.update(content)
        self.entitle(title, subtitle)

    def entitle(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != getattr(self, "_titles", None):
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = look.line(title), look.line(subtitle)
