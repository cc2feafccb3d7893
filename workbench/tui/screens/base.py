"""What every screen has: the bars, the keys that work anywhere, and keeping up with the database."""

import time
from collections.abc import Sequence
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from workbench.errors import WorkbenchError
from workbench.records import Result
from workbench.suites.prompts import transcript
from workbench.text import encodable
from workbench.tui.dialogs.base import Viewer
from workbench.tui.dialogs.help import help_for
from workbench.tui.dialogs.label import LabelDialog
from workbench.tui.keys.bindings import actions_of, key
from workbench.tui.lifecycle.background import background
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.answer import READING_KEYS, Reading
from workbench.tui.widgets.bars import TABS, ActivityBar, Choice, ChoiceBar, KeyBar, TopBar
from workbench.tui.widgets.notices import NoticeBar
from workbench.tui.widgets.question import QuestionPane

_RUN_KEYS = [
    key("space", "pause", "pause", "Pause the run, or go on with it"),
    key("x", "cancel", "cancel", "Cancel the run; what has arrived is kept"),
]
_HELP = key("question_mark,f1", "help", "help", "Show help for the focused pane")
COMMON_KEYS = [
    *_RUN_KEYS,
    *(
        key(str(number), f"app.switch_mode('{mode}')", title, f"Go to the {title} screen")
        for number, (mode, title) in enumerate(TABS.items(), 1)
    ),
    key("ctrl+t", "app.change_theme", "theme", "Change the theme"),
    key("ctrl+p", "app.command_palette", "palette", "Search every action", show=True),
    key("q,ctrl+c", "app.quit", "quit", "Quit; a run that is going can be resumed", show=True),
    _HELP,
]
RESPONSE_KEYS = [
    key("i", "documents", "documents", "Show or hide the documents"),
    *READING_KEYS,
    key("V", "view", "view", "View the whole response, and the messages as sent"),
    key("c", "copy_response", "copy", "Copy the response"),
    key("P", "copy_prompt", "copy prompt", "Copy the prompt as sent"),
]


class WorkScreen(Reading, Screen[None]):
    def __init__(self) -> None:
        super().__init__()
        self._seen: object = None
        self._due = 0.0

    @property
    def workspace(self) -> Workspace:
        return cast(Workspace, self.app.workspace)  # type: ignore[attr-defined]

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def choices(self) -> Sequence[Choice]:
        raise NotImplementedError

    async def reload(self) -> None:
        """Read what the screen shows. Called whenever the database or the set-up has changed."""
        raise NotImplementedError

    def results(self) -> Sequence[Result]:
        """Those that the response keys act on."""
        return ()

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield ChoiceBar()
        yield ActivityBar()
        yield from self.body()
        yield NoticeBar()
        yield KeyBar()

    def keys(self) -> list[Binding]:
        shown = [binding for binding in actions_of(self) if binding.show]
        return [*(_RUN_KEYS if self.workspace.runner.busy else ()), *shown, _HELP]

    def tick(self) -> None:
        if self.is_mounted and self.app.is_running:
            self.keep_up()

    def keep_up(self) -> None:
        workspace = self.workspace
        self.query_one(TopBar).follow(workspace)
        self.query_one(ActivityBar).follow(workspace)
        self.query_one(ChoiceBar).offer(self.choices())
        self.query_one(KeyBar).offer(self.keys())
        if time.monotonic() >= self._due and not self.up_to_date:
            self._seen, self._due = self._state, float("inf")
            self._reload()

    @property
    def _state(self) -> object:
        workspace = self.workspace
        return workspace.store.revision(), workspace.setup, [run.id for run in workspace.elsewhere]

    @property
    def up_to_date(self) -> bool:
        return self._due != float("inf") and self._seen == self._state

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.tick)

    on_resize = on_screen_resume

    def reload_now(self) -> None:
        self._seen, self._due = None, 0.0
        self.tick()

    @background
    async def _reload(self) -> None:
        began = time.monotonic()
        try:
            await self.reload()
        except WorkbenchError:
            self._due = time.monotonic() + 10
            raise
        # Reloading takes at most a third of the time, and during a run leaves most of it to the keys.
        self._due = began + max(3 * (time.monotonic() - began), 0.3 * self.workspace.runner.busy)

    def action_help(self) -> None:
        self.app.push_screen(help_for(self))

    def action_pause(self) -> None:
        self.workspace.runner.toggle_pause()

    def action_cancel(self) -> None:
        self.workspace.runner.cancel()

    def action_documents(self) -> None:
        self.query_one(QuestionPane).toggle()

    def copy(self, text: str, message: str) -> None:
        self.app.copy_to_clipboard(encodable(text))
        self.notify(message)

    def _responses(self) -> list[Result]:
        if found := [result for result in self.results() if result.opinions]:
            return found
        raise WorkbenchError("There is no response here yet.")

    def action_copy_response(self) -> None:
        result = self._responses()[0]
        assert result.response
        self.copy(result.response.raw, f"Copied the response of {result.cell.arm.model}.")

    def action_copy_prompt(self) -> None:
        self.copy(transcript(self._responses()[0].messages), "Copied the prompt.")

    def action_view(self) -> None:
        result = self._responses()[0]
        assert result.response
        parts = {"reasoning": result.response.reasoning, "response": result.response.raw}
        parts = {"retrieved": "\n\n".join(one.text for one in result.response.retrieved or ())} | parts
        said = [{"role": role, "content": text} for role, text in parts.items() if text]
        self.app.push_screen(Viewer(result.cell.arm.model, transcript([*said[::-1], *result.messages])))

    def action_label(self) -> None:
        self.app.push_screen(
            LabelDialog(self.workspace, list({one.subject: one.id for one in self._responses()}.values()))
        )

    def action_undo(self) -> None:
        self.notify(f"Undid the label on sample {self.workspace.labels.undo().sample.id}.")
