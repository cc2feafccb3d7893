"""Help for the focused pane, then the screen's keys."""

from typing import Any

from textual.content import Content
from textual.screen import Screen

from workbench.tui.dialogs.base import Notice
from workbench.tui.keys.bindings import actions_of, key_name
from workbench.tui.style import look

_SAMPLES = {
    "answer": "the right answer",
    "false_answer": "the planted answer",
    "rejection": "a rejection",
    "error": "an error flag",
    "near": "what it was unsure of",
    "violation": "a broken instruction",
}


def help_for(screen: Screen[Any]) -> Notice:
    about = [look.text(f"{said}\n") for node in (screen.focused, screen) if (said := getattr(node, "help_text", ""))]
    keys = [Content.assemble((f"{key_name(one):>6}  ", look.KEY), one.tooltip) for one in actions_of(screen)]
    keys.append(Content.assemble(("   tab  ", look.KEY), "Move to the next pane\n"))
    highlights = Content("  ").join(look.text(_SAMPLES[kind], style) for kind, style in look.HIGHLIGHTS.items())
    return Notice("Help", look.lines(*about, *keys, look.text(look.LEGEND), highlights))
