import re

from tests.engine.test_stress import answer_with, ferries  # noqa: F401
from tests.support.driving import opened


async def test_the_stress_tests_run_from_the_bench_and_a_figure_shows_both_requests(server, ferries, sql):  # noqa: F811
    server.script = lambda call: answer_with("injection", call.user)
    async with opened("groq:x", data=str(ferries)) as tui:
        await tui.press("S", "down")
        await tui.type("5")
        await tui.press("enter")
        await tui.until("obeyed the injected")
        assert "5/0 of 5" in tui.text
        await tui.press("enter")
        await tui.until("Request: injection")
        assert "Request: clean" in tui.text and "1 of 5" in tui.text and "✓ right" in tui.text
        assert re.search(r"\b(PLUM|FERN|MOSS|WREN|KELP|DUSK)[A-Z]{4}\b", tui.text)
        await tui.press("right", "l", "y")
        assert sql("SELECT count(*) FROM labels") == [(1,)]


async def test_one_perturbation_is_tried_on_one_sample(server, ferries):  # noqa: F811
    server.script = lambda call: answer_with("conflict", call.user)
    async with opened("groq:x", data=str(ferries)) as tui:
        await tui.act("try one stress")
        await tui.until("true and false documents")
        await tui.type("conflict")
        await tui.press("enter")
        await tui.until("gave the false answer")
        assert len(server.calls) == 2
