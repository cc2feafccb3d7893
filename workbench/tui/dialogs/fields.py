"""Choosing the field of a file that has a role, while the first samples show what that choice means."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.widgets import Static

from workbench.datasets.reading.candidates import MissingRoleError
from workbench.text import one_line
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look


class FieldPicker(Picker):
    DEFAULT_CSS = "FieldPicker LineList { max-height: 30vh; } FieldPicker .words { margin-top: 1; max-height: 44vh; }"

    def __init__(self, error: MissingRoleError, preview: Callable[[str], Awaitable[list[str]]]) -> None:
        """`preview` describes how the file is read with a field in the role."""
        options = [Option(path, one_line(values[0], 50)) for path, values in error.candidates]
        super().__init__(f"Which field is the {error.role}?", options, error.columns.get(error.role, ""), "a path")
        self._role = error.role
        self._values = dict(error.candidates)
        self._preview = preview

    def body(self) -> ComposeResult:
        yield from super().body()
        yield Static(classes="words")

    @background
    async def highlight_moved(self) -> None:
        if option := self.highlighted:
            values = self._values.get(option.value, [])[:3]
            lines = [f"{self._role} {number}: {one_line(value, 70)}" for number, value in enumerate(values, 1)]
            words = self.query_one(".words", Static)
            words.update(look.text("\n".join(lines)))
            words.update(look.text("\n".join([*lines, "", *await self._preview(option.value)])))
