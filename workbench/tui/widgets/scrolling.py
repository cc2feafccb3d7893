"""The base class of widgets that draw their own lines and scroll them."""

from textual.scroll_view import ScrollView


class ScrollingLines(ScrollView):
    """A view that can be scrolled as soon as it has new lines.

    Textual's own rule waits for the scrollbar to be laid out, and drops any scroll that comes before that.
    """

    @property
    def allow_vertical_scroll(self) -> bool:
        return self.max_scroll_y > 0

    def watch_show_vertical_scrollbar(self, shown: bool) -> None:
        if shown:
            self.vertical_scrollbar.position = self.scroll_y
