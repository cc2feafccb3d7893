"""The actions of screens, and the one table of keys.

Each screen lists its actions. An action has a key only if its name is in `KEYS`, so a key has one meaning everywhere.
The key bar, the menu of actions, the palette and the help all use these lists.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.dom import DOMNode

SCREENS = {"bench": "Bench", "label": "Label", "ab": "A/B", "runs": "Runs", "board": "Board", "grid": "Grid"}
_KEY_NAMES = {
    "escape": "esc",
    "delete": "del",
    "question_mark": "?",
    "slash": "/",
    "exclamation_mark": "!",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "shift+up": "⇧↑",
    "shift+down": "⇧↓",
}


class Key(NamedTuple):
    keys: str
    job: str
    meaning: str


def switch_to(mode: str) -> str:
    return f"app.switch_mode('{mode}')"


KEYS = {
    "models": Key("m", "Set up", "choose the models"),
    "data": Key("d", "Set up", "choose the data"),
    "task": Key("t", "Set up", "choose the task and noise"),
    "prompt": Key("p", "Set up", "choose the prompt"),
    "edit": Key("e", "Set up", "edit the prompt"),
    "options": Key("o", "Set up", "set the options"),
    "run": Key("r", "Run", "run this one"),
    "run_all": Key("R", "Run", "run them all"),
    "stress": Key("S", "Run", "run the stress tests"),
    "stop": Key("x", "Run", "stop the run"),
    "search": Key("slash", "Read", "search"),
    "filter": Key("f", "Read", "filter what is listed"),
    "sort": Key("O", "Read", "sort the grid"),
    "documents": Key("i", "Read", "show the documents"),
    "highlight": Key("h", "Read", "go to the next highlight"),
    "sentence": Key("s", "Read", "show the next sentence's source"),
    "label": Key("l", "Label", "label these responses"),
    "yes": Key("y", "Label", "answer yes"),
    "no": Key("n", "Label", "answer no"),
    "declined": Key("D", "Label", "answer that it is a rejection"),
    "note": Key("N", "Label", "write a note"),
    "category": Key("C", "Label", "put in a category"),
    "correct": Key("E", "Label", "correct the expected answer"),
    "judge_borderline": Key("J", "Label", "judge the borderline ones"),
    "undo": Key("u", "Label", "undo the last label"),
    "warnings": Key("exclamation_mark", "Results", "expand or collapse warnings"),
    "why": Key("W", "Results", "find the causes"),
    "compare": Key("c", "Results", "compare with another"),
    "export": Key("w", "Results", "write to a file"),
    "next_section": Key("right_square_bracket", "Results", "go to the next section"),
    "previous_section": Key("left_square_bracket", "Results", "go back a section"),
    "menu": Key("a", "Anywhere", "list every action here"),
    "app.command_palette": Key("ctrl+p", "Anywhere", "search the actions"),
    "help": Key("question_mark,f1", "Anywhere", "help"),
    "app.quit": Key("q,ctrl+c", "Anywhere", "quit"),
    **{switch_to(mode): Key(str(number), "Screens", title) for number, (mode, title) in enumerate(SCREENS.items(), 1)},
}


def key_name(keys: str) -> str:
    first = keys.split(",")[0]
    return _KEY_NAMES.get(first, first.replace("ctrl+", "^"))


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    """The action as Textual runs it: the name of the screen's method without "action_", and any arguments."""
    about: str = ""
    """The description in the menu and the palette."""
    word: str = ""
    """The label in the key bar. An action without one is not shown there."""
    special_key: str = ""
    """The key of a dialog's own action. It must be a key that types no character, such as Enter or Ctrl+S."""
    priority: bool = False
    """Whether the action takes priority over the focused widget's own use of the key."""

    @property
    def keys(self) -> str:
        return self.special_key or (KEYS[self.name].keys if self.name in KEYS else "")

    @property
    def key_name(self) -> str:
        return key_name(self.keys)

    @property
    def link(self) -> str:
        """The action string for a clickable link in any of the screen's widgets."""
        return self.name if self.name.startswith("app.") else f"screen.{self.name}"


MENU = Action("menu", word="actions")


def bindings_for(actions: Iterable[Action]) -> list[BindingType]:
    return [Binding(action.keys, action.name, priority=action.priority) for action in actions if action.keys]


def actions_of(screen: DOMNode) -> list[Action]:
    """Return the actions that the screen currently offers."""
    unavailable: set[str] = getattr(screen, "unavailable", set)()
    return [action for action in getattr(screen, "ACTIONS", ()) if action.name not in unavailable]
