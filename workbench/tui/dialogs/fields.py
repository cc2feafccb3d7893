"""Lets the user choose which field of a file has a role, with a preview of the first samples."""

from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult
from textual.widgets import Static

from workbench.datasets.reading.candidates import MissingRoleError
from workbench.datasets.reading.columns import CHOSEN_ROLES, ReadOptions
from workbench.text import one_line
from workbench.tui.dialogs.form import Field
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look


class FieldPicker(Picker):
    DEFAULT_CSS = "FieldPicker LineList { max-height: 30vh; } FieldPicker .words { margin-top: 1; max-height: 44vh; }"

    def __init__(self, error: MissingRoleError, preview: Callable[[str], Awaitable[list[str]]]) -> None:
        """Create the picker. `preview` describes how the file is read if a given field has the role."""
        options = [Option(path, one_line(values[0], 50)) for path, values in error.candidates]
        super().__init__(f"Which field is the {error.role}?", options, free_text="a path")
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


def reading_fields(options: ReadOptions) -> list[Field]:
    fields = [
        Field(role, options.columns.get(role, ""), "Column name (detected automatically); - for none")
        for role in CHOSEN_ROLES
    ]
    fields.append(
        Field(
            "answers",
            options.answers or "",
            "automatic",
            choices=("any", "all"),
            about="Choose whether any one of the listed answers is enough, or all are needed.",
        )
    )
    fields.append(
        Field("unanswerable", options.unanswerable or "", "blank, all, or the answer that marks such questions")
    )
    return [*fields, Field("records", options.records or "", "Sheet or list name (detected automatically)")]


def typed_options(typed: Sequence[str]) -> ReadOptions:
    *headers, answers, unanswerable, records = typed
    columns = {
        role: "" if header == "-" else header for role, header in zip(CHOSEN_ROLES, headers, strict=True) if header
    }
    return ReadOptions(columns, answers or None, unanswerable or None, records or None)
