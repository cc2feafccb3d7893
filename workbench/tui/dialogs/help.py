"""The help dialog. It describes the focused pane, and then lists every key by group."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from textual.content import Content
from textual.screen import Screen

from workbench.tui.dialogs.base import Notice
from workbench.tui.keys.actions import KEYS, actions_of, key_name
from workbench.tui.style import look

_COLUMNS = (("Set up", "Run", "Anywhere"), ("Read", "Label", "Results"))
_COLUMN_WIDTH = 35
_MOVING = "Press 1 to 6 to switch screens, Tab to switch panes, and the arrows to move. Enter opens, and Esc closes."
_HIGHLIGHT_NAMES = {
    "answer": "the right answer",
    "false_answer": "the planted false answer",
    "rejection": "a rejection",
    "error": "an error flag",
    "near": "a near miss",
    "violation": "a broken instruction",
    "unsourced": "not in any document",
    "doubtful": "a doubtful sentence",
    "unsupported": "a claim the judge found unsupported",
    "wrong_citation": "a citation of the wrong document",
    "scored": "the part that was scored",
}


def _key_lines(jobs: tuple[str, ...], offered: set[str]) -> Iterator[Content]:
    """Yield the help lines for these groups of keys. Keys that do nothing on this screen are dimmed."""
    for job in jobs:
        yield look.text(job, "bold")
        for name, key in KEYS.items():
            if key.job == job:
                key_style, style = (look.KEY, "") if name in offered else (look.FAINT, look.FAINT)
                yield Content.assemble((f"{key_name(key.keys):>3}  ", key_style), (key.meaning, style))


def help_for(screen: Screen[Any]) -> Notice:
    about = " ".join(getattr(node, "help_text", "") for node in (screen, screen.focused)).strip()
    offered = {action.name for action in actions_of(screen)}
    columns = (_key_lines(jobs, offered) for jobs in _COLUMNS)
    keys = [look.fitted(left, _COLUMN_WIDTH) + right for left, right in zip_longest(*columns, fillvalue=Content())]
    highlights = Content("  ").join(look.text(_HIGHLIGHT_NAMES[kind], style) for kind, style in look.HIGHLIGHTS.items())
    parts = [look.text(f"{about}\n"), *keys, look.text(f"\n{_MOVING}\n"), look.text(look.LEGEND), highlights]
    return Notice("Help · the marks are explained below the keys", look.lines(*parts))
