"""Bindings are the one table of actions: the keys, the key bar, the help and the palette all read them."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode

_KEY_NAMES = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "plus": "+",
    "left": "←",
    "right": "→",
    "full_stop": ".",
    "backspace": "⌫",
    "up": "↑",
    "down": "↓",
}


def key(keys: str, action: str, name: str, help: str, show: bool = False, priority: bool = False) -> Binding:
    """`name` is for the key bar, if `show`; `help` is for the help and the palette."""
    return Binding(keys, action, name, show=show, tooltip=help, priority=priority)


def key_name(binding: Binding) -> str:
    first = binding.key.split(",")[0]
    return binding.key_display or _KEY_NAMES.get(first, first.replace("ctrl+", "^"))


def actions_of(node: DOMNode) -> Iterator[Binding]:
    """Those made by `key` for the node's own class, which lists all of its own."""
    return (binding for binding in type(node).BINDINGS if isinstance(binding, Binding) and binding.tooltip)
