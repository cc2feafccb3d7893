"""A list that draws only the visible rows, so that 100,000 rows are as fast as ten."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from workbench.tui.style import look
from workbench.tui.widgets.scrolling import ScrollingLines


class LineList(ScrollingLines, can_focus=True):
    DEFAULT_CSS = """
    LineList {
        overflow-x: hidden;
        text-wrap: nowrap;
        & > .line-list--cursor { background: $foreground 12%; }
        &:focus > .line-list--cursor { background: $primary 30%; text-style: bold; }
    }
    """
    COMPONENT_CLASSES = {"line-list--cursor"}
    ALLOW_SELECT = False
    BINDINGS = [
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "step(-1000000000)"),
        Binding("end", "step(1000000000)"),
        Binding("enter", "pick"),
    ]

    @dataclass
    class Picked(Message):
        """A message that the user pressed Enter on a row, or clicked the row that was already selected."""

        index: int

    def __init__(
        self,
        row: Callable[[int, int], Content],
        moved: Callable[[], None] = lambda: None,
        help: str = "",
        id: str | None = None,
    ) -> None:
        """Create the list.

        `row` builds the row at an index, for a width. `moved` is a callback rather than a message, so that its effect
        is drawn in the same frame as the key press.
        """
        super().__init__(id=id)
        self._row = row
        self._moved = moved
        self.help_text = help
        self._drawn: dict[int, tuple[Content, Strip]] = {}
        self.count = self.cursor = 0
        self.pick_on_click = False
        self._last_height = 0

    def fill(self, count: int, cursor: int | None = None) -> None:
        was = self.cursor
        self.count = count
        self.cursor = max(0, min(count - 1, was if cursor is None else cursor))
        if self.cursor != was:
            self._drawn.clear()
            self.refresh()
        self.virtual_size = Size(0, count)
        self.redraw()
        if cursor is not None:
            self.call_after_refresh(self._reveal)

    def redraw(self) -> None:
        """Repaint the rows in view that have changed."""
        shown = range(self.scroll_offset.y, self.scroll_offset.y + self.size.height)
        width = self._width
        drawn = self._drawn
        self._drawn = {}
        for index in shown:
            if index in drawn and index < self.count and drawn[index][0].is_same(self._row(index, width - 1)):
                self._drawn[index] = drawn[index]
            elif index in drawn or index < self.count:
                self.refresh_line(index)

    @property
    def _width(self) -> int:
        return self.scrollable_content_region.width

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """Redraw the scroll bar only if its thumb would move half a cell, as drawing it takes a quarter of a frame."""
        bar = self.vertical_scrollbar
        if abs(new_value - bar.position) * 2 * self.size.height >= self.count or new_value in (0, self.max_scroll_y):
            bar.position = new_value
        self.refresh()

    def on_resize(self, event: events.Resize) -> None:
        """Keep the cursor in view when the list becomes shorter."""
        if event.size.height < self._last_height:
            self._reveal()
        self._last_height = event.size.height

    def _reveal(self) -> None:
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True)

    def move_to(self, index: int) -> None:
        index = max(0, min(self.count - 1, index))
        if index != self.cursor:
            for changed in (self.cursor, index):
                self._drawn.pop(changed, None)
                self.refresh_line(changed)
            self.cursor = index
            self._reveal()
            self._moved()

    def action_step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * self.size.height)

    def action_pick(self) -> None:
        if self.count:
            self.post_message(self.Picked(self.cursor))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count:
            again = index == self.cursor
            self.move_to(index)
            if again or self.pick_on_click:
                self.action_pick()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Return the lines in view.

        Textual caches lines by their place on the screen, so it would process every row again after each scroll. A list
        with no border needs none of that processing, and uses its own cache of rows.
        """
        if self.styles.gutter.totals != (0, 0):
            return super().render_lines(crop)
        width = self._width
        first = self.scroll_offset.y
        lines = [self._strip(first + y, width) for y in crop.line_range]
        background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            lines = [line.apply_filter(line_filter, background) for line in lines]
        style = self.rich_style
        return [line.crop_extend(crop.x, crop.right, style) for line in lines]

    def render_line(self, y: int) -> Strip:
        return self._strip(y + self.scroll_offset.y, self._width)

    def _strip(self, index: int, width: int) -> Strip:
        if index >= self.count or width < 2:
            return Strip.blank(width, self.rich_style)
        if index not in self._drawn or self._drawn[index][1].cell_length != width:
            if len(self._drawn) > 500:
                self._drawn.clear()
            here = index == self.cursor
            content = self._row(index, width - 1)
            row = Content("▶" if here else " ") + look.fitted(content, width - 1)
            style = self.get_visual_style("line-list--cursor") if here else self.visual_style
            self._drawn[index] = content, Content.to_strips(self, row, width, 1, style, pad=True)[0]
        return self._drawn[index][1]
