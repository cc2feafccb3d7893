import workbench
from tests.analysis.test_experiments import reads_only_the_first
from tests.support.driving import opened
from tests.support.scripts import varied


async def test_a_sweep_is_set_up_run_and_compared(server):
    server.script = reads_only_the_first
    async with opened("groq:x", task="noise", size=(160, 48)) as tui:
        await tui.press("o")
        await tui.fill("vary", "position=first,last")
        await tui.press("enter", "R")
        assert "x · position first" in tui.text and "100% (84–100)" in tui.text
        await tui.press("4")
        assert "100% for position first" in tui.text
        await tui.press("c", "enter")
        assert "A: position first · B: position last" in tui.text and "A is better" in tui.text
        await tui.act("metric")
        await tui.type("tokens")
        await tui.press("enter")
        assert "110  110" in tui.text


async def test_a_cell_of_the_board_lists_its_responses(server, home):
    server.script = varied
    await workbench.run_async(["groq:a", "groq:b"], tasks="noise", limit=4)
    async with opened(size=(80, 24)) as tui:
        await tui.press("5")
        assert "Noise robustness" in tui.text and "★" not in tui.text  # too few samples for a mark, so no legend
        await tui.choose("w", "latex")
        await tui.press("enter", "down", "right", "enter")
        assert "in b · noise 20%" in tui.text and "4 listed" in tui.text and (home / "board.tex").exists()


async def test_a_run_is_named_and_deleted(server):
    await workbench.run_async("groq:a", tasks="noise", limit=1)
    async with opened() as tui:
        await tui.press("4")
        await tui.act("name this")
        await tui.type("my baseline")
        await tui.press("enter")
        assert "Run 1 · my baseline" in tui.text
        await tui.act("delete")
        await tui.press("y")
        assert "There are no runs yet" in tui.text


async def test_the_bench_shows_every_repeat(server):
    server.script = lambda call: f"Attempt {call.number}"
    await workbench.run_async("groq:a", tasks="noise", noise=0.4, limit=1, repeats=2, concurrency=1)
    async with opened("groq:a") as tui:
        assert "✗✗ repeat 1" in tui.text and "Attempt 0" in tui.text and " n 2" in tui.text
        await tui.act("next repeat")
        assert "Attempt 1" in tui.text


async def test_two_models_in_a_sweep_can_be_told_apart_at_any_size(server):
    server.script = lambda call: reads_only_the_first(call) if "accurate and reliable" in call.system else "Nine."
    async with opened("groq:a-long-model-name", "groq:b-long-model-name", task="noise", size=(160, 48)) as tui:
        await tui.press("o")
        await tui.type("2")
        await tui.fill("vary", "position=first,middle")
        await tui.press("enter", "R")
        assert "─ D b-long-model-name · position middle ─" in tui.text
        await tui.pilot.resize_terminal(80, 24)
        await tui.until("✗ wrong  D b-long-model-name · position middle")
