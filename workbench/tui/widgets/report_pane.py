"""A pane that shows a report's blocks, with a cursor on the figures and tabs for the sections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple, TypeGuard

from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from workbench.analysis.board import Gap
from workbench.reports.blocks import Block, Cell, Heading, Paragraph, Rate, RequestPairs, Responses, Words
from workbench.reports.board import what_would_fill
from workbench.reports.layout import lay_out
from workbench.reports.names import ModelNames
from workbench.reports.pieces import Line
from workbench.reports.rates import rate_text
from workbench.text import one_line
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen
from workbench.tui.widgets.pane import Pane

_SCROLL_STEP = 3


class _Spot(NamedTuple):
    """The position of a selectable cell."""

    y: int
    start: int
    end: int
    cell: Rate | Words


def _spots_in(line: Line, y: int) -> Iterable[_Spot]:
    x = 0
    for _, group in groupby(line, key=lambda piece: id(piece.cell)):
        pieces = list(group)
        cell: Cell | None = pieces[0].cell
        width = sum(cell_len(piece.text) for piece in pieces)
        if isinstance(cell, Rate | Words) and cell.target is not None:
            yield _Spot(y, x, x + width, cell)
        x += width


def _is_warning(block: Block) -> TypeGuard[Paragraph]:
    return isinstance(block, Paragraph) and block.tone == "warning"


def _with_warnings_folded(blocks: Sequence[Block], width: int, names: ModelNames, is_open: bool) -> list[Block]:
    """Show each warning once. Unless they are open, all of them share one line, in the place of the first."""
    warnings = list(dict.fromkeys(filter(_is_warning, blocks)))
    if not warnings:
        return list(blocks)
    first = blocks.index(warnings[0])
    others = [block for block in blocks if block not in warnings]
    text = names.shorten(warnings[0].text)
    if is_open or (len(warnings) == 1 and len(text) <= width):
        return [*others[:first], *warnings, *others[first:]]
    hint = f" (press ! for {'the rest' if len(warnings) == 1 else f'the {len(warnings)} warnings'})"
    return [*others[:first], Paragraph(one_line(text, max(10, width - len(hint))) + hint, "warning"), *others[first:]]


class ReportPane(Pane):
    DEFAULT_CSS = "ReportPane { text-wrap: nowrap; }"
    BINDINGS = [
        Binding("left", "across(-1)"),
        Binding("right", "across(1)"),
        Binding("up", "along(-1)"),
        Binding("down", "along(1)"),
        Binding("enter", "pick"),
    ]

    @dataclass
    class Picked(Message):
        target: object

    class Moved(Message):
        """A message that the cursor has moved to another cell."""

    def __init__(self, help: str = "", id: str | None = None) -> None:
        super().__init__(help, id)
        self._blocks: list[Block] = []
        self._names = ModelNames()
        self._given_title: str | Content = ""
        self._given_subtitle = ""
        self._spots: list[_Spot] = []
        self._cursor = 0
        self._sections: list[tuple[int, str]] = []
        self._section = 0
        self.warnings_are_open = False
        self._first_warning = 0
        """The line on which the warnings start."""

    def show_blocks(
        self, blocks: Iterable[Block], names: ModelNames, title: str | Content = "", subtitle: str = ""
    ) -> None:
        """Show the blocks. If there is no title, the border lists the sections."""
        self._blocks = [
            replace(block, text=for_screen(block.text)) if isinstance(block, Paragraph) else block for block in blocks
        ]
        self._names = names
        self._given_title = title
        self._given_subtitle = subtitle
        self._lay_out()

    def toggle_warnings(self) -> None:
        self.warnings_are_open = not self.warnings_are_open
        self._lay_out()
        is_in_view = 0 <= self._first_warning - self.scroll_offset.y < self.size.height - 1
        if self.warnings_are_open and not is_in_view:
            self.call_after_refresh(self.scroll_to, y=self._first_warning, animate=False)

    def go_to_top(self) -> None:
        self._cursor = self._section = 0
        self.scroll_home(animate=False, immediate=True)

    def _lay_out(self) -> None:
        width = self.text_width or 76
        blocks = _with_warnings_folded(self._blocks, width, self._names, self.warnings_are_open)
        laid_out = list(lay_out(blocks, width, self._names, interactive=True))
        self._spots = [spot for y, (_, line) in enumerate(laid_out) for spot in _spots_in(line, y)]
        self._cursor = max(0, min(self._cursor, len(self._spots) - 1))
        self._first_warning = next((y for y, (block, _) in enumerate(laid_out) if _is_warning(block)), 0)
        headings = [(y, block.text) for y, (block, line) in enumerate(laid_out) if isinstance(block, Heading) and line]
        self._sections = [(y, "Summary" if y == 0 else text.split(" over ")[0]) for y, text in headings]
        self._section = max(0, min(self._section, len(self._sections) - 1))
        self.show(look.lines(*(look.pieces(line) for _, line in laid_out)), *self._titles())
        self._redraw_cursor()

    def on_resize(self) -> None:
        self._lay_out()

    @property
    def _spot(self) -> _Spot | None:
        return self._spots[self._cursor] if self._spots else None

    def _titles(self) -> tuple[str | Content, str]:
        tabs = (
            look.clickable(look.line(name, "bold reverse" if index == self._section else ""), f"section({index})")
            for index, (_, name) in enumerate(self._sections)
        )
        return self._given_title or Content(" · ").join(
            tabs
        ), self._about_cursor() or self._given_subtitle or self._more()

    def _more(self) -> str:
        below = self.line_count - self.scroll_offset.y - self.size.height
        if below <= 0 or not self.size.height:
            return ""
        return f"↓ {below:,} more lines" + ("" if self.has_focus else "; press Tab to scroll")

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.set_titles(*self._titles())

    @property
    def target(self) -> object:
        """The target of the figure under the cursor, such as its responses."""
        return self._spot.cell.target if self._spot else None

    def _about_cursor(self) -> str:
        """Describe the figure under the cursor in full, with the full name of its model."""
        spot = self._spot
        if spot is None or not self.has_focus:
            return ""
        figure = rate_text(replace(spot.cell, show_n=True)) if isinstance(spot.cell, Rate) else ""
        target = spot.cell.target
        if isinstance(target, Gap):
            return f"{what_would_fill(target).capitalize()} would fill this cell. Press Enter to start"
        if isinstance(target, RequestPairs):
            return f"Enter shows each clean and perturbed request · {self._names.shorten(target.title)}"
        return " · ".join(filter(None, (figure, target.title if isinstance(target, Responses) else "")))

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        spot = self._spot
        if spot is None or not self.has_focus or spot.y != y + self.scroll_offset.y:
            return strip
        cursor = strip.crop(spot.start, spot.end).apply_style(Style(reverse=True))
        return Strip.join([strip.crop(0, spot.start), cursor, strip.crop(spot.end)])

    def _redraw_cursor(self) -> None:
        self.set_titles(*self._titles())
        self.refresh()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self._redraw_cursor()

    def _move_to(self, spot: _Spot) -> None:
        self._cursor = self._spots.index(spot)
        self._section = max(0, sum(y <= spot.y for y, _ in self._sections) - 1)
        self.scroll_to_region(Region(0, max(0, spot.y - 2), 1, 4), animate=False, immediate=True)
        self.post_message(self.Moved())
        self._redraw_cursor()

    def action_across(self, step: int) -> None:
        index = self._cursor + step
        if 0 <= index < len(self._spots) and self._spots[index].y == self._spots[self._cursor].y:
            self._move_to(self._spots[index])

    def action_along(self, step: int) -> None:
        """Move to the nearest figure in the next row. If none is near, scroll instead, so that no text is skipped."""
        top = self.scroll_offset.y
        in_reach = range(top - 1, top + self.size.height + 1)
        here = self._spot
        ahead = [spot for spot in self._spots if here and (spot.y - here.y) * step > 0 and spot.y in in_reach]
        if here and ahead:
            self._move_to(min(ahead, key=lambda spot: (abs(spot.y - here.y), abs(spot.start - here.start))))
        else:
            self.scroll_relative(y=step * _SCROLL_STEP, animate=False, immediate=True)

    def action_section(self, index: int) -> None:
        if not self._sections:
            return
        self.focus()
        index %= len(self._sections)
        top = self._sections[index][0]
        self._cursor = next((number for number, spot in enumerate(self._spots) if spot.y >= top), self._cursor)
        self._section = index
        self.scroll_to(y=top, animate=False, immediate=True)
        self._redraw_cursor()

    def go_to_section(self, name: str) -> None:
        names = [section for _, section in self._sections]
        if name in names:
            self.action_section(names.index(name))

    def toggle_last_section(self) -> None:
        """Go to the last section, or back to the top if the cursor is there already."""
        if self._spot and self._sections and self._spot.y >= self._sections[-1][0]:
            self.go_to_top()
            self._redraw_cursor()
        else:
            self.action_section(-1)

    def step_section(self, step: int) -> None:
        self.action_section(self._section + step)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        for spot in self._spots:
            if offset and spot.y == offset.y + self.scroll_offset.y and spot.start <= offset.x < spot.end:
                self._move_to(spot)
                self.action_pick()

    def action_pick(self) -> None:
        if spot := self._spot:
            self.post_message(self.Picked(spot.cell.target))
