"""The base class of screens: the bars, the actions that work everywhere, and reloading from the database."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from textual.app import ComposeResult
from textual.screen import Screen

from workbench.analysis.board import Gap
from workbench.errors import WorkbenchError
from workbench.records import Result
from workbench.reports.blocks import RequestPairs, Responses
from workbench.store.selection import Selection, select_ids
from workbench.suites.judge_questions import task_questions
from workbench.suites.prompts import transcript
from workbench.text import encodable
from workbench.tui.dialogs.base import Viewer
from workbench.tui.dialogs.help import help_for
from workbench.tui.dialogs.label import LabelDialog
from workbench.tui.dialogs.menu import open_menu
from workbench.tui.keys.actions import MENU, SCREENS, Action, actions_of, switch_to
from workbench.tui.keys.annotating import Annotating
from workbench.tui.keys.reading import READING_ACTIONS, Reading
from workbench.tui.lifecycle.background import background
from workbench.tui.widgets.bars import ActivityBar, Choice, ChoiceBar, KeyBar, TopBar
from workbench.tui.widgets.notices import NoticeBar
from workbench.tui.widgets.question import QuestionPane
from workbench.tui.widgets.report_pane import ReportPane

_NEVER = float("inf")
_STOP = Action("stop", "Stop the run, and keep the responses so far", "stop")
COMMON_ACTIONS = [
    _STOP,
    Action("pause", "Pause or continue the run"),
    *(Action(switch_to(mode), f"Go to the {title} screen") for mode, title in SCREENS.items()),
    Action("app.change_theme", "Change the theme"),
    Action("app.command_palette"),
    Action("app.quit", "Quit (an unfinished run can be resumed later)"),
    MENU,
    Action("help", "Show the help", "help"),
]
JUDGE_BORDERLINE = Action("judge_borderline", "Send only the borderline responses to a judge")
WARNINGS = Action("warnings", "Show the warnings in full, or collapse them into one line")
RESPONSE_ACTIONS = [
    Action("documents", "Show or hide the documents"),
    *READING_ACTIONS,
    Action("view", "View the whole response, and the messages as sent"),
    Action("copy_response", "Copy the response"),
    Action("copy_prompt", "Copy the prompt as sent"),
]


class WorkScreen(Annotating, Reading, Screen[None]):
    def __init__(self) -> None:
        super().__init__()
        self._loaded_state: object = None
        self._next_reload = 0.0

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def choices(self) -> Sequence[Choice]:
        raise NotImplementedError

    async def reload(self) -> None:
        """Read the data that the screen shows. This is called whenever the database or the set-up has changed."""
        raise NotImplementedError

    def in_view(self) -> Selection | None:
        """Return the results that the screen's figures come from, or None if there are none yet."""
        return None

    def unavailable(self) -> set[str]:
        """Return the names of the actions that do not apply at the moment."""
        return set() if self.workspace.runner.busy else {"stop", "pause"}

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield ChoiceBar()
        yield ActivityBar()
        yield from self.body()
        yield NoticeBar()
        yield KeyBar()

    def tick(self) -> None:
        if self.is_mounted and self.app.is_running:
            self.keep_up()

    def keep_up(self) -> None:
        self.query_one(TopBar).follow(self.workspace)
        self.query_one(ActivityBar).follow(self.workspace)
        self.query_one(ChoiceBar).offer(self.choices())
        self.query_one(KeyBar).offer(sorted(actions_of(self), key=lambda action: action is not _STOP))
        if time.monotonic() >= self._next_reload and not self.up_to_date:
            self._loaded_state = self._state
            self._next_reload = _NEVER
            self._reload()

    @property
    def _state(self) -> object:
        workspace = self.workspace
        return workspace.store.revision(), workspace.setup, [run.id for run in workspace.elsewhere]

    @property
    def up_to_date(self) -> bool:
        return self._next_reload != _NEVER and self._loaded_state == self._state

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.tick)

    on_resize = on_screen_resume

    def reload_now(self) -> None:
        self._loaded_state = None
        self._next_reload = 0.0
        self.tick()

    @background
    async def _reload(self) -> None:
        began = time.monotonic()
        try:
            self.workspace.update_names()
            await self.reload()
        except WorkbenchError:
            self._next_reload = time.monotonic() + 10
            raise
        # Reloading takes at most a third of the time, and less during a run, so that keys stay responsive.
        shortest_gap = 0.3 if self.workspace.runner.busy else 0
        self._next_reload = began + max(3 * (time.monotonic() - began), shortest_gap)

    @background
    async def open_target(self, target: object) -> None:
        """List the responses behind a figure, or fill a blank one."""
        from workbench.tui.dialogs.gaps import fill_gap  # imported late for a quick start
        from workbench.tui.dialogs.side_by_side import CleanAndPerturbed

        if isinstance(target, Responses):
            await self.hand_over("label", target)
        elif isinstance(target, RequestPairs):
            self.app.push_screen(CleanAndPerturbed(self.workspace, target.title, target.pairs))
        elif isinstance(target, Gap):
            await fill_gap(self.app, self.workspace, target, self.include_run)

    async def hand_over(self, mode: str, subject: object) -> None:
        """Switch to another screen, and let it show the subject."""
        came_from = self.app.current_mode
        await self.app.switch_mode(mode)
        cast(WorkScreen, self.app.screen).receive(subject, came_from)

    def receive(self, subject: object, came_from: str) -> None:
        """Show the subject that another screen has passed to this one."""

    def include_run(self, run_id: int) -> None:
        """Include a run that was started to fill a blank cell. This is called in the engine's thread."""

    def on_report_pane_picked(self, event: ReportPane.Picked) -> None:
        self.open_target(event.target)

    def action_warnings(self) -> None:
        self.query_one(ReportPane).toggle_warnings()

    def action_menu(self) -> None:
        open_menu(self)

    def action_help(self) -> None:
        self.app.push_screen(help_for(self))

    def action_pause(self) -> None:
        self.workspace.runner.toggle_pause()

    def action_stop(self) -> None:
        self.workspace.runner.cancel()

    def action_documents(self) -> None:
        self.query_one(QuestionPane).toggle()

    def copy(self, text: str, message: str) -> None:
        self.app.copy_to_clipboard(encodable(text))
        self.notify(message)

    def _responses(self) -> list[Result]:
        answered = [result for result in self.results() if result.opinions]
        if not answered:
            raise WorkbenchError("There is no response here yet.")
        return answered

    def action_copy_response(self) -> None:
        result = self._responses()[0]
        assert result.response
        self.copy(result.response.raw, f"Copied the response of {result.cell.arm.model}.")

    def action_copy_prompt(self) -> None:
        self.copy(transcript(self._responses()[0].messages), "Copied the prompt.")

    def action_view(self) -> None:
        result = self._responses()[0]
        response = result.response
        assert response
        parts = {
            "response": response.raw,
            "reasoning": response.reasoning,
            "retrieved": "\n\n".join(passage.text for passage in response.retrieved or ()),
        }
        received = [{"role": role, "content": text} for role, text in parts.items() if text]
        self.app.push_screen(Viewer(result.cell.arm.model, transcript([*received, *result.messages])))

    def action_label(self) -> None:
        """Open the label dialog. Identical responses share a label, so each text is shown once."""
        ids_by_text = {result.subject: result.id for result in self._responses()}
        self.app.push_screen(LabelDialog(self.workspace, list(ids_by_text.values())))

    @background
    async def action_judge_borderline(self) -> None:
        from workbench.tui.dialogs.judging import ask_judge  # imported late for a quick start

        selection = self.in_view()
        if selection is None:
            raise WorkbenchError("There is no response here yet.")
        borderline = replace(selection, show="borderline")
        if not await self.workspace.read(lambda store: select_ids(store, borderline)):
            raise WorkbenchError("No response here is borderline.")
        await ask_judge(self.app, self.workspace, borderline, task_questions)

    def action_undo(self) -> None:
        self.notify(f"Undid the last label or correction on sample {self.workspace.labels.undo().sample.id}.")
