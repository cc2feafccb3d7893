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


async def main(width=100, height=30):
    async with opened(size=(width, height)) as tui:
        await tui.press("2")
        screen, seen = tui.app.screen, []
        pane = screen.query_one(AnswerPane)
        for _ in screen._ids:
            raw = blank_reasoning(screen.current.response.raw)
            match = deciding(verdict_of(screen.current, tui.app.workspace.config.phrases))
            start, end = sentence_around(raw, match.start if match else len(raw) - len(raw.lstrip()))
            shown = "".join(pane.render_line(y).text for y in range(pane.pinned, pane.size.height))
            seen.append(letters(raw[start:end]) in letters(shown))
            await tui.pilot.press("down")
        print(f"{sum(seen)} of {len(seen)} at {width}x{height}")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
