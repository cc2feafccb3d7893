"""The menu of actions for the item under the cursor."""

from typing import Any

from textual.screen import Screen

from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import actions_of


def open_menu(screen: Screen[Any], title: str = "Actions") -> None:
    """Open a menu of the screen's actions and their keys. Keys that work on every screen are only in the help."""
    actions = [
        action for action in actions_of(screen) if action.about and (not action.keys or "app." not in action.name)
    ]
    options = [Option(action.name, action.key_name, action.about) for action in actions]

    async def act(name: str | None) -> None:
        if name:
            await screen.app.run_action(name, screen)

    screen.app.push_screen(Picker(title, options), act)
