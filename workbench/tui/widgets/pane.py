"""A bordered, scrolling pane of text."""

from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.visual import Visual

from workbench.tui.style import look
from workbench.tui.widgets.scrolling import ScrollingLines


class Pane(ScrollingLines, can_focus=True):
    """A pane that wraps its own lines and repaints only those that change.

    A Static would lay out the whole screen again.
    """

    help_text = ""
    DEFAULT_CLASSES = "pane"
    DEFAULT_CSS = (
        "Pane { padding: 0 0 0 1; overflow: hidden auto; scrollbar-gutter: stable; scrollbar-size-horizontal: 0; }"
    )
    ALLOW_SELECT = False

    def __init__(self, help: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.help_text = help or self.help_text
        self.auto_links = False
        self.shown = Content()
        self.pinned = 0
        """How many of the first lines stay in view while the rest scrolls."""
        self._title = Content()
        self._subtitle = Content()
        self._lines: list[Strip] = []
        self._wrapped_at = 0

    @property
    def text_width(self) -> int:
        return max(0, self.size.width - 1)

    @property
    def line_count(self) -> int:
        """The number of lines at the current width, which may have changed since the pane was last drawn."""
        return len(self._wrap(self.text_width))

    def _wrap(self, width: int) -> list[Strip]:
        if width != self._wrapped_at and width > 0:
            self._wrapped_at = width
            self._lines = Visual.to_strips(self, self.shown, width, None, self.visual_style)
        return self._lines

    def lines_of(self, content: Content) -> int:
        return len(Visual.to_strips(self, content, max(1, self.text_width), None, self.visual_style))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._wrap(width - 1))

    def repaint(self) -> None:
        old = self._lines
        new = self._wrap(self.text_width)
        fits_its_text = self.styles.height is not None and self.styles.height.is_auto
        # A change of the virtual size lays out the screen again, so the size stays 0 while nothing scrolls.
        self.virtual_size = Size(0, len(new) if fits_its_text or len(new) > self.size.height else 0)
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
        lines = self._wrap(self.text_width)
        if y >= self.pinned:
            y += self.scroll_offset.y
        line = lines[y] if y < len(lines) else Strip([])
        return line.adjust_cell_length(self.size.width, self.visual_style.rich_style)

    def show(self, content: Content, title: str | Content = "", subtitle: str | Content = "") -> None:
        if not content.is_same(self.shown):
            self.shown = content
            self._wrapped_at = 0
            self.repaint()
        self.set_titles(title, subtitle)

    def set_titles(self, title: str | Content, subtitle: str | Content = "") -> None:
        title, subtitle = (look.line(text) if isinstance(text, str) else text for text in (title, subtitle))
        if not title.is_same(self._title):
            self._title = self.border_title = title
        if not subtitle.is_same(self._subtitle):
            self._subtitle = self.border_subtitle = subtitle
