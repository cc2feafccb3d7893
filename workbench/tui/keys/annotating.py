"""The actions that annotate or explain the responses in view, for a screen that shows several."""

from collections.abc import Sequence
from typing import Any, cast

from textual.screen import Screen

from workbench.records import Result
from workbench.tui.dialogs.annotating import note_form, pick_category
from workbench.tui.keys.actions import Action
from workbench.tui.state.workspace import Workspace

ANNOTATING_ACTIONS = [
    Action("why", "Find the cause of these failures, by asking again", "why"),
    Action("note", "Write a note on these responses"),
    Action("category", "Put these responses in a category of your own"),
]


class Annotating:
    @property
    def workspace(self) -> Workspace:
        return cast(Workspace, cast(Any, self).app.workspace)

    def results(self) -> Sequence[Result]:
        """Return the results that the response actions apply to."""
        return ()

    def action_note(self) -> None:
        cast(Screen[Any], self).app.push_screen(note_form(self.workspace, self.results()))

    def action_category(self) -> None:
        pick_category(cast(Screen[Any], self).app, self.workspace, self.results())

    def action_why(self) -> None:
        from workbench.tui.dialogs.why import WhyDialog  # imported late for a quick start

        cast(Screen[Any], self).app.push_screen(WhyDialog(self.workspace, self.results()))
