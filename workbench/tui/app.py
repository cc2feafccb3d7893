"""The Textual app. It only connects the screens and updates them on a timer."""

import asyncio
import signal
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from rich.text import Text
from textual.app import SystemCommand
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen

from workbench import consent
from workbench.errors import WorkbenchError
from workbench.store.runs import live_runs
from workbench.text import listed, visible
from workbench.tui.dialogs.base import Confirm
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import actions_of
from workbench.tui.keys.type_ahead import TypeAheadApp
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import WorkScreen
from workbench.tui.state.workspace import Workspace
from workbench.tui.style.themes import DARK, LIGHT
from workbench.tui.style.wording import for_screen
from workbench.tui.widgets.notices import NoticeBar, Notices

_TICK = 0.1
_SCREENS = {
    "bench": "BenchScreen",
    "label": "LabelScreen",
    "ab": "ABScreen",
    "runs": "RunsScreen",
    "board": "BoardScreen",
    "grid": "GridScreen",
}


def _screen(mode: str, name: str) -> WorkScreen:
    """Import and create a screen when it is first opened, which makes startup 0.1 s faster."""
    screen: WorkScreen = getattr(import_module(f"workbench.tui.screens.{mode}"), name)()
    return screen


class WorkbenchApp(TypeAheadApp):
    TITLE = "rgb-workbench"
    CSS_PATH = "app.tcss"
    MODES = {mode: partial(_screen, mode, name) for mode, name in _SCREENS.items()}
    DEFAULT_MODE = "bench"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.notices = Notices()
        self._next_look_around = 0.0
        self.animation_level = "none"
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = workspace.choices.theme if workspace.choices.theme in self.available_themes else DARK.name

    def on_load(self) -> None:
        # From Python 3.12, Textual starts tasks eagerly, which mounts a mode's inputs before their screen exists.
        asyncio.get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda theme: self.workspace.remember(theme=theme.name))
        self.set_interval(_TICK, self._tick)
        self._restore()
        consent.ask = self._ask_consent
        for number in () if self.is_headless else signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):
                with suppress(NotImplementedError):  # Windows has no such handlers
                    asyncio.get_running_loop().add_signal_handler(number, self._stop)

    def on_unmount(self) -> None:
        consent.ask = None

    def _ask_consent(self, statement: str) -> bool:
        """Ask whether the project may send a variable. This blocks, so it must be called from a worker thread."""
        answer: Future[bool | None] = Future()
        question = Confirm("Allow this from now on?", statement)
        self.call_from_thread(self.push_screen, question, answer.set_result)
        return bool(answer.result())

    def _stop(self) -> None:
        self.workspace.runner.cancel()
        self.exit()

    @background
    async def _restore(self) -> None:
        if problem := await self.workspace.restore():
            self.notify(f"{problem} The default choices are used instead.", severity="warning")
        for note in self.workspace.setup.whole.notes if self.workspace.setup else ():
            self.notify(note)
        if experiments := self.workspace.config.experiments:
            self.notify(
                f"Experiments in this project: {listed(list(experiments))}. Press a to choose one or run the gate."
            )
        self._tick()

    def _tick(self) -> None:
        while self.workspace.runner.messages:
            message, severity = self.workspace.runner.messages.popleft()
            self.notify(message, severity=severity)
        while self.workspace.labels.problems:
            self.notify(self.workspace.labels.problems.popleft(), severity="error")
        if time.monotonic() > self._next_look_around:
            self._next_look_around = float("inf")
            self._look_around()
        for screen in self.screen_stack:
            if isinstance(screen, WorkScreen):
                screen.tick()
            for bar in screen.query(NoticeBar):
                bar.show(self.notices.current() if screen is self.screen else {})

    @background
    async def _look_around(self) -> None:
        """Check for runs in other processes, a stale set-up, and changes to the config and prompt files."""
        found = await self.workspace.read(live_runs)
        own = getattr(self.workspace.runner.work, "run_id", None)
        self.workspace.elsewhere = [run for run in found if run.id != own]
        try:
            await self._reload_what_changed()
        finally:  # the next look would cancel a reload that is still running
            self._next_look_around = time.monotonic() + 1

    async def _reload_what_changed(self) -> None:
        if self.workspace.setup_is_stale:
            self.workspace.setup_is_stale = False
            await self.workspace.choose()
        if await self.workspace.follow_config():
            self.notify("The config file was reloaded.")
        for name in await self.workspace.follow_prompts():
            may_be_planned = self.workspace.runner.busy or len(self.screen_stack) > 1  # an estimate may be open
            caveat = " A run that is already planned still sends the earlier text." if may_be_planned else ""
            self.notify(f"The prompt {name} was reloaded.{caveat}")

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        self.notices.add(for_screen(self.workspace.names.shorten(message)), severity)

    def clear_notifications(self) -> None:
        self.notices.clear()

    async def run_action(
        self, action: Any, default_namespace: DOMNode | None = None, namespaces: Mapping[str, DOMNode] | None = None
    ) -> bool:
        asker = default_namespace.ancestors_with_self if default_namespace else []
        if any(isinstance(node, Screen) and node is not self.screen for node in asker):
            return True  # ignore a click or key whose screen was closed or covered before it arrived
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except WorkbenchError as error:
            self.notify(str(error), severity="error")
            return True

    def _handle_exception(self, error: Exception) -> None:
        """Exit with a message instead of a traceback if, for example, a damaged database is found while drawing."""
        if isinstance(error, WorkbenchError):
            self.exit(return_code=2, message=Text(f"Error: {visible(str(error))}"))
        else:
            super()._handle_exception(error)

    async def action_switch_mode(self, mode: str) -> None:
        self.clear_notifications()  # they were about the previous screen
        await super().action_switch_mode(mode)

    def action_change_theme(self) -> None:
        def use(name: str | None) -> None:
            self.theme = name or self.theme

        self.push_screen(Picker("Theme", list(map(Option, self.available_themes)), self.theme), use)

    def action_command_palette(self) -> None:
        from workbench.tui.keys.palette import Palette

        if not isinstance(self.screen, Palette):
            self.push_screen(Palette(id="--command-palette"))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in actions_of(screen):
            if action.about:
                key = f"key: {action.key_name}" if action.keys else ""
                yield SystemCommand(action.about, key, partial(self.run_action, action.name, screen))
