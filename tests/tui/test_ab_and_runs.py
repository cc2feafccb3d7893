import sys

import workbench
from tests.support.driving import opened
from tests.support.scripts import REJECTION, varied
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
        await tui.press("ctrl+s", "R")
        assert all(words in tui.text for words in ("B my-cautious", "B is better", "A 0%, B 100%", "20 flipped"))
        await tui.press("l", "j", "s")
        assert "19 flipped" in tui.text


async def test_until_decided_stops_early(server):
    server.script = lambda call: REJECTION if "do not guess" in call.system else "Venn."
    async with opened("ollama:x", task="rejection") as tui:
        await tui.press("3", "U", "R")
        assert "B is better" in tui.text and "anytime-valid" in tui.text and len(server.calls) < 40


def test_a_prompt_can_be_edited_in_the_users_editor(monkeypatch, home):
    (home / "editor.py").write_text("import sys\nopen(sys.argv[1], 'w').write('user = \"Edited outside {question}\"')")
    monkeypatch.setenv("VISUAL", f"{sys.executable} editor.py")
    with Terminal() as terminal:
        terminal.until("Orlin")
        terminal.type("e").until("save as")
        terminal.type("\x0f").until("Edited outside")
        terminal.type("\x13").until("p my-default")
    assert "Edited outside" in (prompts_folder() / "my-default.toml").read_text()


async def test_the_runs_screen_reports_plots_exports_compares_and_judges(server, home, sql):
    server.script = varied
    for model in ("groq:a", "groq:b"):
        await workbench.run_async(model, tasks="noise", limit=4)
    async with opened(size=(160, 48)) as tui:
        await tui.press("4")
        assert all(words in tui.text for words in ("2 runs", "Run 2 · starter", "Accuracy against noise", "● groq:b"))
        await tui.choose("e", "html")
        await tui.press("enter")
        assert (home / "run-2.html").read_text() == workbench.render_report(2, "html")
        await tui.choose("e", "html")
        await tui.press("enter")
        assert "exists" in tui.text
        await tui.press("escape")
        server.script = lambda call: "yes"
        await tui.choose("J", "groq:judge")
        await tui.press("down", "enter")
        assert sql("SELECT min(correct) FROM results WHERE run_id = 2") == [(1,)]
        await tui.press("c", "enter")
        assert "groq:b vs groq:a" in tui.text


async def test_results_are_imported_from_the_data_picker(jsonl):
    jsonl("theirs.jsonl", [{"question": "Who?", "answer": "Ito", "response": "Ito did."}])
    async with opened() as tui:
        await tui.choose("d", "import")
        await tui.type("theirs.jsonl")
        await tui.press("enter")
        assert "response ← response" in tui.text
        await tui.press("enter", "b")
        assert "Ito did." in tui.text
