"""The columns of marks beside a list of questions: one for each model, under a heading."""

from collections.abc import Iterable, Sequence
from string import ascii_uppercase

from textual.content import Content
from textual.widget import Widget

from workbench.reports.names import ModelNames
from workbench.tui.style import look

_ROOM_FOR_QUESTIONS = 26
_WIDEST_COLUMN = 13


def letter_of(column: int) -> str:
    """Return the letter that heads a column, and that also starts the title of that model's pane."""
    return ascii_uppercase[column % len(ascii_uppercase)]


class MarkColumns(Widget):
    """A widget that draws the headings, and aligns each row's marks under them."""

    DEFAULT_CSS = "MarkColumns { height: 1; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self._captions: Sequence[str] = []
        self._names = ModelNames()

    def set_captions(self, captions: Sequence[str], names: ModelNames) -> None:
        self._captions = captions
        self._names = names
        self.refresh()

    @property
    def _column_width(self) -> int:
        room = (self.size.width - _ROOM_FOR_QUESTIONS) // max(1, len(self._captions))
        return min(room, _WIDEST_COLUMN) if room >= 8 else 2

    def cells(self, contents: Iterable[Content]) -> Content:
        width = self._column_width - 1
        return Content().join(" " + look.fitted(content, width) for content in contents)

    def render(self) -> Content:
        room = self._column_width - 3
        headings = self.cells(
            look.text(letter_of(column), "bold") + (" " + look.heading(caption, self._names, room) if room > 0 else "")
            for column, caption in enumerate(self._captions)
        )
        return look.fitted(look.text(" question", look.MUTED), self.size.width - headings.cell_length - 1) + headings
