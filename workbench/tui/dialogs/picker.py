"""A dialog for choosing from a list, which is filtered as the user types."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from workbench.tui.dialogs.base import CANCEL, Dialog
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.style import look
from workbench.tui.widgets.line_list import LineList

MOVES = [
    Action("step(-1)", special_key="up"),
    Action("step(1)", special_key="down"),
    Action("step(-10)", special_key="pageup"),
    Action("step(10)", special_key="pagedown"),
]


@dataclass(frozen=True, slots=True)
class Option:
    value: str
    about: str = ""
    name: str = ""
    """The text to show instead of the value."""

    @property
    def title(self) -> str:
        return self.name or self.value


class Picker(Dialog[str]):
    DEFAULT_CSS = """
    Picker { align: center top; & > #frame { margin-top: 2; max-height: 88%; } }
    Picker Input { margin: 0 1; }
    Picker LineList { height: auto; max-height: 66vh; }
    """
    ACTIONS = [Action("pick", word="choose", special_key="enter", priority=True), CANCEL, *MOVES]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, title: str, options: Sequence[Option], current: str = "", free_text: str = "") -> None:
        """Create the picker. `free_text` describes what the user may type instead of picking, if anything."""
        super().__init__(title)
        self.options = list(options)
        self.chosen = [current]
        self.listed: list[Option] = []
        self._free_text = free_text
        self._widest_title = 0
        self._widest_about = 0
        self._list = LineList(self._row, self.highlight_moved)
        self._list.can_focus = False
        self._list.pick_on_click = True

    def body(self) -> ComposeResult:
        yield Input(
            placeholder=f"type to filter, or type {self._free_text}" if self._free_text else "type to filter",
            compact=True,
        )
        yield self._list

    def on_mount(self) -> None:
        self.narrow()
        self._list.fill(len(self.listed), next((i for i, o in enumerate(self.listed) if o.value in self.chosen), 0))

    def may_be_typed(self, typed: str) -> bool:
        return bool(typed and self._free_text)

    def highlight_moved(self) -> None:
        """React when another option is highlighted. Subclasses override this."""

    def tick_for(self, option: Option) -> Content:
        return look.text("●" if option.value in self.chosen else " ", look.KEY)

    def _row(self, index: int, width: int) -> Content:
        option = self.listed[index]
        title = look.line(option.title)
        room = max(width // 2, width - self._widest_about - 4)
        column = max(title.cell_length, min(room, self._widest_title))
        return Content.assemble(
            self.tick_for(option), " ", look.fitted(title, column), "  ", look.line(option.about, look.MUTED)
        )

    def narrow(self, cursor: int | None = None) -> None:
        """List the options that contain every typed word. An exact match comes first."""
        typed = self.query_one(Input).value.strip()
        words = typed.lower().split()
        self.listed = [option for option in self.options if all(word in option.title.lower() for word in words)]
        self.listed.sort(key=lambda option: option.title != typed)
        if self.may_be_typed(typed) and all(option.value != typed for option in self.listed):
            self.listed.append(Option(typed, "as typed"))
        self._widest_title = max((look.line(option.title).cell_length for option in self.listed), default=0)
        self._widest_about = max((len(option.about) for option in self.listed), default=0)
        self._list.fill(len(self.listed), cursor)
        self._list.refresh(layout=True)
        self.highlight_moved()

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
