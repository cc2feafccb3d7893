"""The main jobs, each from an empty database and in the TUI alone."""

import json
import re

from tests.support.driving import opened
from tests.support.scripts import REJECTION, varied
from workbench.config import load_config, prompts_folder


def with_judge(script, verdict="yes"):
    reply = json.dumps({"reason": "Because I say so.", "verdict": verdict})
    return lambda call: reply if call.model == "judge" else script(call)


async def pick_judge(tui):
    await tui.type("groq:judge")
    await tui.press("enter")


async def test_the_papers_tables_are_run_and_a_blank_cell_is_filled(server, home):
    server.script = with_judge(varied)
    async with opened("groq:x", size=(120, 80)) as tui:
        await tui.act("paper")
        await tui.press("left", "down", "2", "down", "right", "enter")
        await tui.until("95% interval, in points")
        await tui.press("y")
        assert all(title in tui.text for title in ("Noise robustness", "Negative rej", "integration", "Counterfactual"))
        assert "under Rej* need a judge" in tui.text and "closed-book run" not in tui.text
        await tui.press("down", "down", "right")  # the noise table wraps, so it takes two rows
        assert "A judge would fill this cell. Press Enter to start" in tui.text
        await tui.press("enter")
        await pick_judge(tui)
        await tui.press("y")
        assert "under Rej* need a judge" not in tui.text and "under ED* and CR need a judge" in tui.text


async def test_declining_the_papers_estimate_leads_back_to_its_form_as_it_was_filled_in(server, sql):
    async with opened("groq:x", size=(120, 50)) as tui:
        await tui.act("paper")
        await tui.press("left", "down", "9", "down", "right", "enter")
        await tui.until("95% interval, in points")
        await tui.press("n")
        await tui.until("● current")
        assert "● none" in tui.text and not server.calls
        await tui.press("down", "end", "backspace", "2", "enter")
        await tui.until("95% interval, in points")
        await tui.press("y")
    assert sql("SELECT DISTINCT count(*) FROM results WHERE task = 'rejection'") == [(2,)]


async def test_enter_on_a_blank_cell_runs_what_it_lacks(server, sql):
    server.script = varied
    async with opened("groq:x", task="counterfactual") as tui:
        await tui.press("R", "5")
        assert "A run of counterfactual, closed-book would fill this" in tui.text
        await tui.press("enter")
        assert "closed-book run" not in tui.text
    assert sql("SELECT count(*), max(documents) FROM results WHERE run_id = 2") == [(10, "[]")]


async def test_noise_rates_are_audited_together_and_the_figure_stands_on_the_board(server, cli):
    server.script = lambda call: f"{varied(call)} Reply {call.number}."
    cli("run -m groq:x --task noise")
    async with opened(size=(160, 48)) as tui:
        await tui.press("5")
        await tui.act("audit")
        assert "noise 0% to 80% together" in tui.text
        await tui.press("enter")
        await tui.press(*"y" * 30, wait=False)
        await tui.until("A figure to cite")
        await tui.press("escape", "escape")
        assert "To cite: On starter (noise 0% to 80% together)" in tui.text
    (audit,) = cli("report --format json").json["audits"]
    assert (audit["noise"], audit["n"], audit["value"]) == (None, 100, 1)


async def test_an_audit_of_one_rate_gives_no_figure_for_all(server, cli):
    server.script = lambda call: f"{varied(call)} Reply {call.number}."
    async with opened("groq:x") as tui:
        await tui.press("R")
        await tui.choose("t", "noise 80%")
        await tui.press("R", "2")
        await tui.act("audit a")
        await tui.type("noise 40%")
        await tui.press("down", "enter")  # past the two rates together
        await tui.press(*"y" * 20, wait=False)
        await tui.until("A figure to cite")
    assert [audit["noise"] for audit in cli("board --format json").json["audits"]] == [0.4]


async def test_a_label_teaches_a_phrase(server, cases, cli, sql):
    server.script = lambda call: f"{['Well', 'Alas', 'Hm'][int(call.user[4:])]}, that is beyond my ken."
    cli("run -m groq:x --data", cases(3))
    async with opened() as tui:
        await tui.press("4", "l", "D")
        await tui.until('The scoring misses "that is beyond my ken"')
        await tui.act("add a phrase")
        await tui.until("would change 3 verdicts")
        await tui.press("enter")
    assert load_config().phrases.rejection == ("that is beyond my ken",)
    assert sql("SELECT sum(rejected) FROM results") == [(3,)]


async def test_a_judge_is_priced_checked_against_labels_and_dropped(server, cases):
    server.script = with_judge(lambda call: f"word {call.user[4:]}", "no")
    async with opened("groq:x", data=str(cases(6))) as tui:
        await tui.press("R", "4")
        await tui.act("to judge")
        await tui.press("down", "enter")
        await pick_judge(tui)
        assert "Send 6 requests?" in tui.text and len(server.calls) == 6
        await tui.press("y")
        await tui.until("6 of 6 responses")
        await tui.press("l")
        assert "Because I say so." in tui.text
        await tui.press(*"yyyy", "4")
        assert "is worse than the offline scoring" in tui.text and "weak judge" in tui.text
        await tui.act("card")
        await tui.press("delete")
        await tui.calm()
        assert "weak judge" not in tui.text and "100% (61–100)" in tui.text


async def test_a_prompt_is_improved_over_rounds_and_confirmed_on_new_samples(server, sql):
    server.script = lambda call: REJECTION if "Be strict." in call.system else "Venn."

    async def edit(words, note):
        await tui.type(words)
        tui.app.screen.query_one("#note").value = note
        await tui.press("ctrl+s", "r")

    async with opened("groq:x", task="rejection") as tui:
        await tui.choose("o", "10")
        await tui.press("3", "e")
        await edit("Be kind. ", "kinder")
        await tui.act("keep B")
        assert "10 failures of this version" in tui.text
        await edit("Be strict. ", "stricter")
        assert "A: my-cautious@1 · B: my-cautious@2" in tui.text and "3 prompts have been tried" in tui.text
        await tui.act("confirm")
        assert "B's win is confirmed on new samples" in tui.text
        await tui.act("history")
        assert (
            "stricter" in tui.text and "kinder" in tui.text and re.search(r"my-cautious@1 +\d{4}-\d\d-\d\d ", tui.text)
        )
        assert re.search(r"\d\d:\d\d +\+100 +stricter", tui.text)
        await tui.press("down", "ctrl+r", "y")
        await tui.act("history")
        await tui.press("c", "enter")
        assert "B is better" in tui.text
    assert "Be strict" not in (prompts_folder() / "my-cautious.toml").read_text()
    assert sql("SELECT count(DISTINCT sample_id) FROM results WHERE run_id = 3") == [(7,)]
    assert not sql(
        "SELECT sample_id FROM results WHERE run_id = 3 INTERSECT SELECT sample_id FROM results WHERE run_id < 3"
    )


async def _fetch_from(tui, language, folder):
    await tui.press("5", "R")
    await tui.press(*(["right"] if language == "zh" else []), "tab")
    await tui.type("1")
    await tui.press("tab", "right", "enter")
    await tui.type(str(folder))
    await tui.press("enter")


async def test_a_download_names_the_files_that_are_still_missing(server, home):
    async with opened("groq:x") as tui:
        await _fetch_from(tui, "en", home)
        await tui.until("still missing: en_refine.json (the file was not found)")


async def test_the_papers_tables_need_only_the_files_that_they_read(server, shared):
    async with opened("groq:x") as tui:
        await _fetch_from(tui, "zh", shared / "rgb")
        await tui.until("requests?")
