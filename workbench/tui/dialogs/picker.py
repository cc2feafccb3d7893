"""Choosing from a list that narrows as one types."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input

from workbench.tui.dialogs.base import CANCEL, Dialog
from workbench.tui.keys.bindings import key
from workbench.tui.style import look
from workbench.tui.widgets.line_list import LineList

MOVES = [
    Binding("up", "step(-1)"),
    Binding("down", "step(1)"),
    Binding("pageup", "step(-10)"),
    Binding("pagedown", "step(10)"),
]


@dataclass(frozen=True, slots=True)
class Option:
    value: str
    about: str = ""
    name: str = ""
    """What to show in place of the value."""


class Picker(Dialog[str]):
    DEFAULT_CSS = """
    Picker { align: center top; & > #frame { margin-top: 2; max-height: 88%; } }
    Picker Input { margin: 0 1; }
    Picker LineList { height: auto; max-height: 55vh; }
    """
    BINDINGS = [key("enter", "pick", "choose", "Choose this one", show=True, priority=True), CANCEL, *MOVES]

    def __init__(self, title: str, options: Sequence[Option], current: str = "", other: str = "") -> None:
        """`other` says what else may be typed, if anything."""
        super().__init__(title)
        self.options, self.chosen, self._other = list(options), [current], other
        self.listed: list[Option] = []
        self._list = LineList(self._row, self.describe)
        self._list.can_focus, self._list.pick_on_click = False, True

    def body(self) -> ComposeResult:
        yield Input(
            placeholder=f"type to narrow, or type {self._other}" if self._other else "type to narrow", compact=True
        )
        yield self._list

    def on_mount(self) -> None:
        self.narrow()
        self._list.fill(len(self.listed), next((i for i, o in enumerate(self.listed) if o.value in self.chosen), 0))

    def may_be_typed(self, typed: str) -> bool:
        return bool(typed and self._other)

    def describe(self) -> None:
        """Called when another option is highlighted."""

    def tick_for(self, option: Option) -> str:
        return "●" if option.value in self.chosen else " "

    def _row(self, index: int, width: int) -> Content:
        option = self.listed[index]
        name = look.line(option.name or option.value)
        column = max(name.cell_length, min(width // 2, self._widest))
        about = look.line(option.about, look.MUTED)
        return Content.assemble((self.tick_for(option), look.KEY), " ", look.fitted(name, column), "  ", about)

    def narrow(self, cursor: int | None = None) -> None:
        typed = self.query_one(Input).value.strip()
        words = typed.lower().split()
        self.listed = [o for o in self.options if all(word in (o.name or o.value).lower() for word in words)]
        self.listed.sort(key=lambda option: (option.name or option.value) != typed)
        if self.may_be_typed(typed) and all(option.value != typed for option in self.listed):
            self.listed.append(Option(typed, "as typed"))
        self._widest = max((look.line(o.name or o.value).cell_length for o in self.listed), default=0)
        self._list.fill(len(self.listed), cursor)
        self._list.refresh(layout=True)
        self.describe()

    def on_input_changed(self) -> None:
        self.narrow(0)

    def on_line_list_picked(self) -> None:
        self.action_pick()

    def action_step(self, rows: int) -> None:
        self._list.action_step(rows)

    @property
    def highlighted(self) -> Option | None:
        return self.listed[self._list.cursor] if self.listed else None

    def action_pick(self) -> None:
        if option := self.highlighted:
            self.dismiss(option.value)
