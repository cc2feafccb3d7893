import re
import sys

import workbench
from tests.support.driving import opened
from tests.support.scripts import REJECTION, oracle, sample_of, varied
from tests.support.terminal import Terminal
from workbench.config import prompts_folder


async def test_editing_a_prompt_and_trying_it_gives_a_verdict_with_flips_to_label(server):
    server.script = lambda call: REJECTION if "Be strict." in call.system else "Venn."
    async with opened("groq:x", task="rejection") as tui:
        await tui.press("3", "e")
        await tui.type("{rules} ")
        await tui.press("ctrl+s")
        assert "unknown placeholder {rules}" in tui.text
        await tui.press("ctrl+u")
        await tui.type("Be strict. ")
        assert tui.text.count("Be strict.") == 3  # in the editor, the diff and the preview
        await tui.press("ctrl+s", "r")
        assert all(words in tui.text for words in ("B my-cautious", "B is better", "0%  100%"))
        assert "13 requests where A and B differ" in tui.text
        await tui.press("l", "y", "down")
        assert "13 requests where A and B differ" in tui.text and "Labels cover only some" in tui.text
        await tui.press("l", "down", "y")
        assert "Labels cover only some" not in tui.text
        assert "12 requests where A and B differ" in tui.text


async def test_until_decided_stops_early(server):
    server.script = lambda call: REJECTION if "do not guess" in call.system else "Venn."
    async with opened("ollama:x", task="rejection") as tui:
        await tui.press("3")
        await tui.act("until decided")
        await tui.press("r")
        assert "B is better" in tui.text and "You can stop" in tui.text and len(server.calls) < 40


def test_a_prompt_can_be_edited_in_the_users_editor(monkeypatch, home):
    (home / "editor.py").write_text("import sys\nopen(sys.argv[1], 'w').write('user = \"Edited outside {question}\"')")
    monkeypatch.setenv("VISUAL", f"{sys.executable} editor.py")
    with Terminal() as terminal:
        terminal.until("Orlin")
        terminal.type("e").until("save as")
        terminal.type("\x0f").until("Edited outside")
        terminal.type("\x13").until("p my-default")
    assert "Edited outside" in (prompts_folder() / "my-default.toml").read_text()


async def test_the_runs_screen_reports_exports_compares_and_judges(server, home, sql):
    server.script = varied
    for model in ("groq:a", "groq:b"):
        await workbench.run_async(model, tasks="noise", limit=4)
    async with opened(size=(160, 48)) as tui:
        await tui.press("4")
        assert all(words in tui.text for words in ("2 runs", "Run 2 · starter", "In the noise task, accuracy is", "█"))
        await tui.choose("w", "html")
        await tui.press("enter")
        assert (home / "run-2.html").read_text() == workbench.render_report(2, "html")
        await tui.choose("w", "html")
        await tui.press("enter")
        assert "exists" in tui.text
        await tui.press("escape")
        server.script = lambda call: "yes"
        await tui.act("to judge")
        await tui.press("down", "enter")
        await tui.type("groq:judge")
        await tui.press("enter", "y")
        await tui.until("unreadable replies")
        await tui.press("escape")
        assert sql("SELECT min(correct) FROM results WHERE run_id = 2") == [(1,)]
        await tui.press("c", "enter")
        assert "A: run 2 (b, default) · B: run 1 (a, default)" in tui.text


async def test_results_are_imported_from_the_data_picker(jsonl):
    jsonl("theirs.jsonl", [{"question": "Who?", "answer": "Ito", "response": "Ito did."}])
    async with opened() as tui:
        await tui.choose("d", "import")
        await tui.type("theirs.jsonl")
        await tui.press("enter")
        assert "response ← response" in tui.text
        await tui.press("enter", "l")
        assert "Ito did." in tui.text


async def test_enter_on_a_figure_of_any_section_lists_its_responses(server):
    server.script = lambda call: REJECTION if sample_of(call).id == "1" else oracle(call)
    await workbench.run_async("groq:a", tasks="noise", noise=0.4, limit=4)
    async with opened(size=(80, 24)) as tui:
        await tui.press("4", "enter", "enter")
        assert "4 listed" in tui.text
        await tui.press("4", "right_square_bracket", "right_square_bracket", "enter")
        assert "1 listed" in tui.text and "in refused though answerable" in tui.text


async def test_runs_that_differ_in_one_thing_start_with_it(server):
    for temperature in (0.1, 0.2, 0.3):
        await workbench.run_async("groq:openai/gpt-oss-120b", tasks="noise", limit=1, temperature=temperature)
    async with opened(size=(80, 24)) as tui:
        await tui.press("4")
        assert all(f"{number} temperature 0.{number}" in tui.text for number in (1, 2, 3))


async def test_the_chosen_run_stays_in_view_when_its_report_is_opened(server):
    for number in range(1, 6):
        workbench.run("groq:x", tasks="rejection", limit=1, name=f"trial {number}")
    async with opened("groq:x", size=(120, 32)) as tui:
        await tui.press("4", "down", "down", "down", "enter")
        assert "▶2 trial 2" in tui.text


LONG_NAMES = (
    "groq:meta-llama/llama-4-maverick-17b-128e-instruct",
    "groq:meta-llama/llama-4-scout-17b-16e-instruct",
    "groq:moonshotai/kimi-k2-instruct-0905",
)


async def test_a_check_of_three_long_names_can_be_read_on_a_small_screen(server):
    server.script = lambda call: REJECTION if "do not guess" in call.system and "scout" in call.model else "Venn."
    workbench.run(LONG_NAMES, tasks="rejection", prompts=["default", "cautious"])
    async with opened(*LONG_NAMES, task="rejection", size=(80, 24)) as tui:
        await tui.press("3")
        assert len(re.findall(r"0% +(?:0|100)% ", tui.text)) == 3
        await tui.press("6")
        (headings,) = (line for line in tui.text.splitlines() if "·cau" in line)
        assert len(set(re.findall(r"[a-z]\S+", headings))) == 6


async def test_figures_for_earlier_prompts_are_not_passed_off_as_those_of_the_edited_one(server):
    server.script = lambda call: "Venn."
    async with opened("groq:x", task="rejection") as tui:
        await tui.press("3", "r")
        assert "From A" in tui.text and "are not for these two prompts" not in tui.text
        await tui.press("e")
        await tui.type("Be strict. ")
        await tui.press("ctrl+s")
        assert "are not for these two prompts" in tui.text
        await tui.press("r")
        assert "From A" in tui.text and "are not for these two prompts" not in tui.text
