"""Driving the TUI with Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.worker import WorkerState

from workbench.config import database_path
from workbench.tui.app import WorkbenchApp
from workbench.tui.dialogs.base import Dialog
from workbench.tui.screens.base import WorkScreen
from workbench.tui.state.workspace import Workspace


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    def _is_calm(self):
        screen, workspace = self.app.screen, self.app.workspace
        working = [w for w in self.app.workers if w.state is WorkerState.RUNNING and w.name != "_look_around"]
        if isinstance(screen, Dialog):  # the action that opened it waits for it
            return not any(worker.node is screen for worker in working)
        return not (working or workspace.runner.busy or workspace.labels.waiting) and (
            not isinstance(screen, WorkScreen) or screen.up_to_date
        )

    async def until(self, condition, patience=30):
        deadline = time.monotonic() + patience
        while not (condition in self.text if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"{condition!r} never came:\n{self.text}"
            await asyncio.sleep(0.02)
        await self.pilot.pause()

    async def calm(self, patience=30):
        """Until the engine has finished and the screen has caught up."""
        for _ in range(2):
            await self.until(self._is_calm, patience)
            self.app._tick()
            await self.pilot.pause()

    async def press(self, *keys, wait=True):
        for key in keys:
            await self.pilot.press(key)
            await (self.calm() if wait else asyncio.sleep(0.05))

    async def type(self, text):
        self.app.focused.insert_text_at_cursor(text) if hasattr(self.app.focused, "value") else self.app.focused.insert(
            text
        )
        await self.calm()

    async def act(self, words):
        """Through the menu of actions."""
        await self.choose("a", words)

    async def choose(self, key, typed):
        await self.press(key)
        await self.type(typed)
        await self.press("enter")

    async def fill(self, field, text):
        """Types into the form's line of that name."""
        (row,) = (row for row in self.app.screen.query("Horizontal") if str(row.children[-2].content) == field)
        row.children[-1].focus()
        await self.pilot.pause()
        await self.type(text)

    async def click(self, words):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if words in line)
        await self.pilot.click(offset=(line.index(words), y))
        await self.calm()

    @property
    def messages(self):
        return list(self.app.notices.current())[::-1]


@asynccontextmanager
async def opened(*models, data=None, task=None, size=(120, 40)):
    with Workspace(database_path()) as workspace:
        workspace.preselect(models, data, task)
        async with WorkbenchApp(workspace).run_test(size=size) as pilot:
            driver = Driver(pilot)
            await driver.calm()
            yield driver
