"""The main screens as text. After a change that is meant, look at the diff of `pytest --snapshot-update -n 0`."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest
from rich.cells import cell_len
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.support.driving import opened
from tests.support.scripts import has_evidence, varied

SCREENS = {"bench": ["down"], "label": ["2"], "ab": ["3"], "runs": ["4"], "board": ["5"]}


class Text(SingleFileSnapshotExtension):
    _write_mode, file_extension = WriteMode.TEXT, "txt"


def with_one_doubt(call):
    """Gives the Label screen something to show."""
    if "Which processor" in call.user and not has_evidence(call):
        return "I cannot answer that from the documents. It is probably the Corvid X1, though."
    return varied(call)


@pytest.fixture
def results(server, cli, database, monkeypatch):
    server.script = with_one_doubt
    cli("ab -m groq:scripted --prompt default --prompt cautious --task rejection")
    cli("run -m groq:scripted -m ollama:scripted")
    with closing(sqlite3.connect(database)) as connection:  # times are all that differs from run to run
        connection.executescript(
            """DROP TRIGGER responses_are_final; UPDATE runs SET created_at = '2031-05-14T09:30:00';
            UPDATE responses SET latency_s = 0.5, first_token_s = 0.1, waited_s = 0;
            UPDATE run_results SET latency_s = 0.5"""
        )


async def settled_text(tui):
    """Return the screen's text once it stops changing. Focus and scrolling may follow a frame after the content."""
    for _ in range(20):
        before = tui.text
        await asyncio.sleep(0.25)
        await tui.calm()
        if tui.text == before:
            break
    return tui.text


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
async def test_screens(size, results, snapshot):
    async with opened("groq:scripted", "ollama:scripted", size=size) as tui:
        for name, keys in SCREENS.items():
            await tui.press(*keys)
            assert await settled_text(tui) == snapshot(name=name, extension_class=Text)
        await tui.press("1")
        await tui.choose("t", "ifeval")
        assert await settled_text(tui) == snapshot(name="ifeval", extension_class=Text)


async def test_chinese_text_lines_up(server):
    async with opened("groq:x", data="starter-zh", size=(80, 24)) as tui:
        await tui.press("R", "i")
        framed = [line for line in tui.text.split("\n") if re.match("[┃│]", line)]
        assert re.search("[\u4e00-\u9fff]", framed[0]) and {cell_len(line) for line in framed} == {80}


async def test_without_colour_every_highlight_still_differs(server, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    server.script = lambda call: "Plain. I cannot answer. Factual errors. Brisbane. Canberra."
    async with opened("groq:x", task="counterfactual") as tui:
        await tui.press("r")
        strips = tui.app.screen._compositor.render_strips()
        line = [part for strip in strips if "Plain." in strip.text or "cannot answer." in strip.text for part in strip]
        words = ("Plain", "cannot answer", "Factual errors", "Brisbane", "Canberra")
        styles = [next(part.style for part in reversed(list(line)) if word in part.text) for word in words]
        assert len({tuple(map(bool, (s.bold, s.italic, s.underline, s.strike, s.reverse))) for s in styles}) == 5
