"""A form with a few fields. Errors are shown inside the form, so that nothing the user typed is lost."""

import glob
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Static

from workbench.errors import WorkbenchError
from workbench.text import encodable, visible
from workbench.tui.dialogs.base import CANCEL, Dialog
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    value: str = ""
    hint: str = ""
    """The text shown while the field is empty. If the field has choices, this is the label of the empty choice."""
    path: bool = False
    secret: bool = False
    choices: Sequence[str] = ()
    group: str = ""
    about: str = ""
    """The text shown below the form while the field has the focus."""


def typed_path(typed: str) -> Path:
    if not typed:
        raise WorkbenchError("Type a path. Press → to accept the suggestion.")
    return Path(typed.strip("'\"")).expanduser()  # terminals quote a file that is dropped on them


class _Paths(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        start = os.path.expanduser(value)  # noqa: PTH111 - a Path would drop a final slash
        found = min(glob.iglob(f"{glob.escape(start)}*"), default=None)  # noqa: PTH207
        return None if found is None else visible(value + found[len(start) :])


class Choices(Widget, can_focus=True):
    """A set of choices on one line. The user chooses with the arrow keys, Space or a click."""

    DEFAULT_CSS = "Choices { width: 1fr; height: 1; text-wrap: nowrap; }"
    BINDINGS = [Binding("left", "step(-1)"), Binding("right,space", "step(1)")]

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.auto_links = False
        self.value = field.value
        self._titles = {"": field.hint} if field.hint else {}
        self._titles |= {choice: choice for choice in (*field.choices, field.value) if choice}

    def render(self) -> Content:
        shown = []
        for index, (value, title) in enumerate(self._titles.items()):
            choice = look.line(f"● {title}", "bold") if value == self.value else look.line(f"○ {title}", look.MUTED)
            shown.append(look.clickable(choice, f"choose({index})"))
        return Content("  ").join(shown)

    def action_choose(self, index: int) -> None:
        self.value = list(self._titles)[index % len(self._titles)]
        self.refresh()

    def action_step(self, step: int) -> None:
        self.action_choose(list(self._titles).index(self.value) + step)


def _entry(field: Field) -> Input | Choices:
    if field.choices:
        return Choices(field)
    paths = _Paths(use_cache=False, case_sensitive=True) if field.path else None
    return Input(visible(field.value), field.hint, password=field.secret, suggester=paths, compact=True)


class Form(Dialog[bool]):
    DEFAULT_CSS = """
    Form Horizontal { height: 1; padding: 0 1; }
    Form Horizontal > Static { width: 15; color: $text-muted; }
    Form Horizontal > Static.group { width: 11; color: $text-primary; text-style: bold; }
    Form Horizontal:focus-within > Static.name { color: $text-accent; text-style: bold; }
    Form .words { max-height: 36vh; overflow-y: auto; }
    Form #fields { height: auto; max-height: 76vh; }
    Form Input { width: 1fr; }
    """
    ACTIONS = [
        Action("submit", word="done", special_key="enter", priority=True),
        CANCEL,
        Action("app.focus_next", word="next field", special_key="down", priority=True),
        Action("app.focus_previous", special_key="up", priority=True),
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(
        self, title: str, fields: Sequence[Field], accept: Callable[..., Awaitable[object]], words: str = ""
    ) -> None:
        """Create the form. `accept` is called with the text of each field in order, and may raise WorkbenchError."""
        super().__init__(title)
        self._fields = fields
        self._accept = accept
        self._is_working = False
        self._words = words
        self._entries: list[Input | Choices] = []

    def body(self) -> ComposeResult:
        self._entries = [_entry(field) for field in self._fields]
        if self._words:
            yield Static(look.text(for_screen(self._words) + "\n"), classes="words")
        with VerticalScroll(id="fields", can_focus=False):
            previous_group = ""
            for field, entry in zip(self._fields, self._entries, strict=True):
                heading = "" if field.group == previous_group else field.group
                group = [Static(heading, classes="group")] if field.group else []
                yield Horizontal(*group, Static(look.text(field.name), classes="name"), entry)
                previous_group = field.group
        yield Static(classes="problem")

    def unavailable(self) -> set[str]:
        return {"app.focus_next"} if len(self._fields) == 1 else set()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for field, entry in zip(self._fields, self._entries, strict=True):
            if entry is event.widget and field.about:
                self.say(field.about, look.MUTED)

    def reword(self, words: str) -> None:
        self.query_one(".words", Static).update(look.text(for_screen(words) + "\n"))

    @background
    async def action_submit(self) -> None:
        if self._is_working:
            return
        self._is_working = True
        self.say("working…", look.MUTED)
        try:
            await self._accept(*(encodable(entry.value.strip()) for entry in self._entries))
        except WorkbenchError as error:
            self.say(error)
        else:
            self.dismiss(True)
        finally:
            self._is_working = False
