"""A bordered, scrolling pane of text."""

from collections.abc import Iterable

from rich.columns import Columns
from rich.console import Group, RenderableType
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual, visualize

from workbench.reports.blocks import Block
from workbench.reports.terminal import renderables
from workbench.tui.style import look


def side_by_side(blocks: Iterable[Block]) -> RenderableType:
    """Or one below the other, where they do not fit."""
    return Columns([Group(*renderables([block])) for block in blocks], padding=(0, 6))


class Pane(ScrollView, can_focus=True):
    """Wraps its own lines and repaints only those that change. A Static would lay the whole screen out anew."""

    help_text = ""
    DEFAULT_CLASSES = "pane"
    DEFAULT_CSS = (
        "Pane { padding: 0 0 0 1; overflow: hidden auto; scrollbar-gutter: stable; scrollbar-size-horizontal: 0; }"
    )
    ALLOW_SELECT = False

    def __init__(self, help: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.help_text, self.auto_links = help or self.help_text, False
        self.shown: Content | RenderableType = Content()
        self._titles = ("", "")
        self._lines: list[Strip] = []
        self._wrapped_at = 0
        self.pinned = 0
        """How many of the first lines stay in view while the rest scrolls."""

    @property
    def text_width(self) -> int:
        return max(0, self.size.width - 1)

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def _wrap(self, width: int) -> list[Strip]:
        if width != self._wrapped_at and width > 0:
            self._wrapped_at = width
            self._lines = Visual.to_strips(self, visualize(self, self.shown), width, None, self.visual_style)
        return self._lines

    def lines_of(self, content: Content) -> int:
        return len(Visual.to_strips(self, content, max(1, self.text_width), None, self.visual_style))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._wrap(width - 1))

    def repaint(self) -> None:
        old, new = self._lines, self._wrap(self.text_width)
        auto = self.styles.height is not None and self.styles.height.is_auto
        self.virtual_size = Size(0, len(new) if auto or len(new) > self.size.height else 0)
        if old[: self.pinned] != new[: self.pinned]:
            self.refresh()
        for y in range(self.scroll_offset.y, self.scroll_offset.y + self.size.height):
            if old[y : y + 1] != new[y : y + 1]:
                self.refresh_line(y)

    def on_resize(self) -> None:
        self.repaint()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._wrapped_at = 0

    def render_line(self, y: int) -> Strip:
        lines, y = self._wrap(self.text_width), y + (self.scroll_offset.y if y >= self.pinned else 0)
        line = lines[y] if y < len(lines) else Strip([])
        return line.adjust_cell_length(self.size.width, self.visual_style.rich_style)

    def show(self, content: Content | RenderableType, title: str = "", subtitle: str = "") -> None:
        if not (isinstance(content, Content) and isinstance(self.shown, Content) and content.is_same(self.shown)):
            self.shown, self._wrapped_at = content, 0
            self.repaint()
        self.entitle(title, subtitle)

    def entitle(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = look.line(title), look.line(subtitle)
