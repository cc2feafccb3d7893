"""A few lines to fill in. What is wrong with them is said in place, and nothing typed is lost."""

import glob
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.suggester import Suggester
from textual.widgets import Input, Static

from workbench.errors import WorkbenchError
from workbench.text import encodable, visible
from workbench.tui.dialogs.base import CANCEL, Dialog
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    value: str = ""
    hint: str = ""
    path: bool = False
    secret: bool = False


def typed_path(typed: str) -> Path:
    if not typed:
        raise WorkbenchError("Type the path. → takes the suggestion.")
    return Path(typed.strip("'\"")).expanduser()  # terminals quote a file that is dropped on them


class _Paths(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        start = os.path.expanduser(value)  # noqa: PTH111 - a Path would drop a final slash
        found = min(glob.iglob(f"{glob.escape(start)}*"), default=None)  # noqa: PTH207
        return None if found is None else visible(value + found[len(start) :])


class Form(Dialog[bool]):
    DEFAULT_CSS = """
    Form Horizontal { height: 1; padding: 0 1; }
    Form Horizontal > Static { width: 14; color: $text-muted; }
    Form Horizontal:focus-within > Static { color: $text-accent; text-style: bold; }
    Form .words { max-height: 45vh; overflow-y: auto; }
    Form Input { width: 1fr; }
    """
    BINDINGS = [
        key("enter", "submit", "done", "Use these values", show=True, priority=True),
        CANCEL,
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(
        self, title: str, fields: Sequence[Field], accept: Callable[..., Awaitable[object]], words: str = ""
    ) -> None:
        """`accept` gets each field's text in order, and may raise WorkbenchError."""
        super().__init__(title)
        self._fields, self._accept, self._words = fields, accept, words

    def body(self) -> ComposeResult:
        if self._words:
            yield Static(look.text(self._words + "\n"), classes="words")
        for field in self._fields:
            paths = _Paths(use_cache=False, case_sensitive=True) if field.path else None
            entry = Input(visible(field.value), field.hint, password=field.secret, suggester=paths, compact=True)
            yield Horizontal(Static(look.text(field.name)), entry)
        yield Static(classes="problem")

    def reword(self, words: str) -> None:
        self.query_one(".words", Static).update(look.text(words + "\n"))

    @background
    async def action_submit(self) -> None:
        self.say("working…", look.MUTED)
        try:
            await self._accept(*(encodable(entry.value.strip()) for entry in self.query(Input)))
        except WorkbenchError as error:
            self.say(error)
        else:
            self.dismiss(True)
