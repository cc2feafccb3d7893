"""The search line above a list."""

from textual.binding import Binding
from textual.widgets import Input

from workbench.text import encodable
from workbench.tui.keys.actions import Action

SEARCH = Action("search", "Search the questions and responses", "search")


class SearchLine(Input):
    """A search field that is hidden unless it has the focus or contains text."""

    help_text = "Type to search. Enter keeps the search and returns to the list. Esc clears it."
    BINDINGS = [Binding("escape", "drop"), Binding("enter,down", "leave")]

    def __init__(self) -> None:
        super().__init__(placeholder="search", id="search", compact=True)

    @property
    def words(self) -> str:
        return encodable(self.value.strip())

    def open(self) -> None:
        self.add_class("-used")
        self.focus()

    def on_blur(self) -> None:
        self.set_class(bool(self.value), "-used")

    def action_leave(self) -> None:
        self.screen.focus_next()

    def action_drop(self) -> None:
        self.clear()
        self.action_leave()
