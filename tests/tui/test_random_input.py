"""Whatever is pressed, clicked or resized, and however fast, the workbench stays open."""

import asyncio
import os
import random

import pytest
from textual import events

from tests.support.driving import opened
from tests.support.scripts import varied
from workbench.tui.dialogs.base import Dialog
from workbench.tui.keys.actions import SCREENS, actions_of

SEEDS = range(int(os.environ.get("RANDOM_INPUT_SEEDS", 1)))
MODES = dict(zip("123456", SCREENS, strict=True))
LEAVING = ("q", "ctrl+c", "ctrl+o")
PLAIN = ("enter", "escape", "tab", "up", "down", "left", "right", "space", "backspace", "end", "x", "1")


@pytest.fixture
def results(server, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("workbench.tui.dialogs.models.listable", lambda config: ["groq"])  # never an embedded model
    monkeypatch.setattr("workbench.datasets.official.fetch", lambda *_: None)
    server.script = varied
    cli("ab -m groq:scripted --prompt default --prompt cautious --task rejection --limit 6")
    cli("run -m groq:scripted --limit 3")


def click(app, x, y):
    """As the terminal sends it, without waiting for what it sets off."""
    for kind in (events.MouseDown, events.MouseUp):
        app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, screen_x=x, screen_y=y))


async def burst(tui, draw):
    app, chance = tui.app, draw.random()
    if chance < 0.1:
        await tui.pilot.resize_terminal(draw.choice((20, 80, 160)), draw.choice((6, 24, 48)))
    elif chance < 0.45:
        place = draw.randrange(app.size.width), draw.choice((draw.randrange(app.size.height), app.size.height - 1, 4))
        for _ in range(draw.choice((1, 2, 3))):
            click(app, *place)
    else:
        own = [key for one in actions_of(app.screen) if (key := one.keys.split(",")[0]) not in ("", *LEAVING)]
        for key in [draw.choice([*own, *PLAIN])] * draw.choice((1, 2)):
            app.post_message(events.Key(key, key if len(key) == 1 else None))
    await asyncio.sleep(0.01)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("screen", "123456")
async def test_random_input_on_every_screen_and_its_dialogs(screen, seed, results):
    draw = random.Random(f"{screen} {seed}")
    async with opened("groq:scripted", size=(80, 24)) as tui:
        tui.app.action_quit = lambda: None
        await tui.press(screen)
        actions = [action.name for action in actions_of(tui.app.screen) if "app." not in action.name]
        for action in [*actions, "app.command_palette"]:
            await tui.app.run_action(action, tui.app.screen)
            await asyncio.sleep(0.03)
            for _ in range(5 if isinstance(tui.app.screen, Dialog) else 1):
                await burst(tui, draw)
            tui.app.workspace.runner.cancel()
            for _ in range(20):
                await tui.pilot.pause()
                if len(tui.app.screen_stack) > 1:
                    tui.app.screen.dismiss()
                elif tui.app.current_mode != MODES[screen]:
                    await tui.pilot.press(screen)
                else:
                    break
        assert tui.app.is_running and tui.app.return_code is None


@pytest.mark.parametrize(("key", "row"), [("t", "rejection"), ("ctrl+p", "Choose the task")])
async def test_two_clicks_that_arrive_together_choose_once(key, row, server):
    async with opened("groq:x") as tui:
        await tui.press(key)
        await tui.type(row[:-2])
        await tui.until(row)
        y, line = next((y, line) for y, line in enumerate(tui.text.split("\n")) if row in line)
        for _ in range(2):
            click(tui.app, line.index(row), y)
        await tui.until("t rejection" if key == "t" else "type to filter")
        assert len(tui.app.screen_stack) == (1 if key == "t" else 2)
