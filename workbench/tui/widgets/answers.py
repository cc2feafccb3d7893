"""Shows responses side by side, or one below the other on a small screen."""

import math
from collections.abc import Sequence

from textual.containers import Container

from workbench.config import PhraseSettings
from workbench.records import Result
from workbench.tui.widgets.answer import AnswerPane, Side

_NARROWEST = 24
_LOWEST = 8
_LOWEST_WIDE = 6
_ROOMY_WIDTH = 32
_ROOMY_HEIGHT = 9
LOWEST_COMPACT = 2
"""The height of a pane that shows only its title and the deciding words."""


class Answers(Container):
    DEFAULT_CSS = "Answers { layout: grid; grid-size: 1; overflow-y: auto; }"

    def __init__(self) -> None:
        super().__init__()
        self.panes: list[AnswerPane] = []

    def follow(self, sides: Sequence[Side], settings: PhraseSettings) -> None:
        if len(sides) != len(self.panes):
            while len(self.panes) > len(sides):
                self.panes.pop().remove()
            added = [AnswerPane() for _ in sides[len(self.panes) :]]
            self.panes += added
            self.mount_all(added)
            self.on_resize()
        for pane, side in zip(self.panes, sides, strict=True):
            pane.follow(side, settings)

    def _rows_for(self, pane_width: int) -> int:
        return max(1, math.ceil(len(self.panes) / max(1, self.size.width // pane_width)))

    def on_resize(self) -> None:
        count = max(1, len(self.panes))
        height = self.size.height
        rows = self._rows_for(_NARROWEST)
        if count > 2 and height >= self._rows_for(_ROOMY_WIDTH) * _ROOMY_HEIGHT:
            rows = self._rows_for(_ROOMY_WIDTH)
        is_compact = rows > 1 and height < rows * _LOWEST
        columns = 1 if is_compact else math.ceil(count / rows)
        if count % columns and height >= count * _LOWEST_WIDE:  # an empty grid cell would waste space
            columns = 1
        self.styles.grid_size_columns = columns
        must_scroll = is_compact and height < count * LOWEST_COMPACT
        self.styles.grid_rows = str(LOWEST_COMPACT) if must_scroll else "1fr"
        for pane in self.panes:
            pane.set_class(is_compact, "-compact")

    @property
    def focused_index(self) -> int:
        return next((index for index, pane in enumerate(self.panes) if pane.has_focus), 0)

    @property
    def results(self) -> list[Result]:
        """The result of the focused pane, or of every pane if none has the focus."""
        panes = [pane for pane in self.panes if pane.has_focus] or self.panes
        return [pane.side.result for pane in panes if pane.side.result]
