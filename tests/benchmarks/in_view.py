"""How often the Label screen shows a borderline response's deciding sentence without scrolling.

RGB_WORKBENCH_DB=FILE python -m tests.benchmarks.in_view [WIDTH HEIGHT]
"""

import asyncio
import sys

from tests.support.driving import opened
from workbench.engine.grading.rescoring import verdict_of
from workbench.scoring.matching.reasoning import blank_reasoning
from workbench.tui.widgets.answer import AnswerPane, sentence_around
from workbench.tui.widgets.response_text import deciding


def letters(text):
    return "".join(filter(str.isalnum, text))


def text_in_view(pane):
    return "".join(pane.render_line(y).text for y in range(pane.pinned, pane.size.height))


async def main(width=100, height=30):
    async with opened(size=(width, height)) as tui:
        await tui.press("2")
        screen, seen = tui.app.screen, []
        panes = [screen.query_one("#card"), screen.query_one(AnswerPane)]
        for _ in screen._ids:
            raw = blank_reasoning(screen.current.response.raw)
            match = deciding(verdict_of(screen.current, tui.app.workspace.config.phrases))
            start, end = sentence_around(raw, match.start if match else len(raw) - len(raw.lstrip()))
            seen.append(any(letters(raw[start:end]) in letters(text_in_view(pane)) for pane in panes if pane.display))
            await tui.pilot.press("down")
        print(f"{sum(seen)} of {len(seen)} at {width}x{height}")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
