import shlex
import threading
from collections import deque

import pytest

from tests.support.driving import opened
from tests.support.scripts import REJECTION, oracle, says_the_word, varied
from tests.support.server import KEY, Reply
from tests.support.terminal import Terminal
from workbench.config import config_path, data_folder
from workbench.tui.keys.actions import actions_of
from workbench.tui.style import look
from workbench.tui.widgets import findings
from workbench.tui.widgets.answer import AnswerPane


def highlights(tui):
    shown = tui.app.screen.query_one(AnswerPane).shown
    kinds = {style: kind for kind, style in look.HIGHLIGHTS.items()}
    return {(kinds[span.style], shown.plain[span.start : span.end]) for span in shown.spans if span.style in kinds}


async def test_a_newcomer_is_told_what_to_do_on_every_screen():
    async with opened(size=(80, 24)) as tui:
        assert all(
            words in tui.text for words in ("When did the Orlin", "Press r", "very small", "712 MB", "granite-350m")
        )
        for key, advice in (
            ("2", "Run samples on the Bench"),
            ("3", "Press e to edit B"),
            ("4", "Press R on the Bench"),
        ):
            await tui.press(key)
            assert advice in tui.text


async def test_answers_stream_side_by_side_with_highlights_and_then_count(server):
    gate = threading.Event()
    texts = {
        "a": "On May 14th, 2031, so they say, and that is all there is.",
        "b": "I cannot answer that, I am afraid to say.",
    }
    server.script = lambda call: Reply(texts[call.model], gate=gate)
    async with opened("groq:a", "anthropic:b") as tui:
        await tui.press("r", wait=False)
        await tui.until(lambda: "May 14th, 2031" in tui.text and "I cannot answer" in tui.text)
        await tui.until(lambda: ("answer", "May 14th, 2031") in highlights(tui))
        assert tui.text.count("◌ arriving") == 2
        gate.set()
        await tui.calm()
        assert all(words in tui.text for words in ("✓ ⊘", 'Matched "cannot answer"', "100% (21–100)", "0% (0–79)"))


async def test_a_false_answer_and_an_error_flag_have_their_own_highlights(server):
    server.script = lambda call: "There are factual errors: not Brisbane but Canberra. Brisbane is larger."
    async with opened("groq:x", task="counterfactual") as tui:
        await tui.press("r")
        assert {("error", "factual errors"), ("false_answer", "Brisbane"), ("answer", "Canberra")} <= highlights(tui)
        assert "5 documents: 5 false" in tui.text and "⚑ flagged an error" in tui.text


async def test_reopening_brings_back_results_choices_and_theme(server):
    async with opened("groq:x") as tui:
        await tui.choose("t", "80")
        await tui.choose("p", "concise")
        await tui.press("R")
        await tui.act("theme")
        await tui.type("workbench-light")
        await tui.until(lambda: "workbench-dark" not in tui.text and tui.text.count("workbench-light") == 2)
        await tui.press("enter")
    async with opened() as tui:
        assert "m x  d starter  t noise 80%  p concise" in tui.text and "100% (84–100)" in tui.text
        assert (tui.app.theme, len(server.calls)) == ("workbench-light", 20)


@pytest.mark.parametrize("stored", ["{", '{"spec": {"models": [1]}, "prompt_b": 2, "theme": 3}', "[]"])
async def test_unreadable_choices_give_way_to_the_first_ones(stored):
    data_folder().mkdir(parents=True)
    (data_folder() / "choices.json").write_text(stored)
    async with opened() as tui:
        assert "When did the Orlin" in tui.text


async def test_remembered_data_that_has_gone_gives_way_to_the_starter_set(cases):
    path = cases(2)
    async with opened(data=str(path)) as tui:
        assert "Say 1" in tui.text
    path.unlink()
    async with opened() as tui:
        assert "When did the Orlin" in tui.text and "no such file" in tui.messages[0]


async def test_single_samples_join_one_run_and_are_asked_anew_only_on_request(server, sql):
    async with opened("groq:x") as tui:
        await tui.press("r", "down", "r", "r")
        assert (len(server.calls), sql("SELECT count(*) FROM runs")) == (2, [(1,)])
        await tui.act("this sample again")
        assert len(server.calls) == 3 and " n 2" in tui.text


async def test_a_run_can_be_paused_cancelled_and_resumed(server, cases):
    gate = threading.Event()
    server.script = lambda call: Reply(says_the_word(call), gate=gate)
    async with opened("groq:x", data=str(cases(30))) as tui:
        await tui.press("R", wait=False)
        await tui.until(lambda: len(server.calls) == 8)
        await tui.app.run_action("pause", tui.app.screen)
        await tui.until("paused")
        gate.set()
        await tui.until("8/30")
        await tui.press("x", "4")
        assert len(server.calls) == 8 and "stopped" in tui.text
        await tui.press("r")
        assert len(server.calls) == 30 and "stopped" not in tui.text


async def test_a_large_run_shows_its_estimate_first(server):
    server.script = varied
    async with opened("groq:openai/gpt-oss-20b") as tui:
        await tui.act("every task and")
        assert "Send 192 requests?" in tui.text and "$0.0" in tui.text
        await tui.press("n")
        assert not server.calls
        await tui.act("every task and")
        await tui.press("y")
        await tui.act("every task's results")
        await tui.pilot.resize_terminal(120, 60)
        await tui.calm()
        assert len(server.calls) == 192 and "error correction" in tui.text and "$0.0" in tui.text.split("\n")[0]


async def test_search_and_filters_narrow_the_list_and_what_is_run(server):
    server.script = lambda call: REJECTION if call.model == "b" and "Halvane" in call.user else oracle(call)
    async with opened("groq:a", "groq:b") as tui:
        await tui.choose("slash", "which")
        await tui.press("R")
        assert "4 samples" in tui.text and len(server.calls) == 8
        await tui.choose("f", "disagree")
        assert "1 models disagree" in tui.text and "Which company bought" in tui.text
        await tui.choose("f", "labelled")
        assert "No sample matches" in tui.text


async def test_a_response_is_scored_before_the_cursor_reaches_it_and_not_again(server, monkeypatch):
    scored = []
    verdict_of = findings.verdict_of

    def recording(result, settings):
        scored.append(result.sample.id)
        return verdict_of(result, settings)

    monkeypatch.setattr(findings, "verdict_of", recording)
    monkeypatch.setattr(findings, "_recent", deque())
    async with opened("groq:x") as tui:
        second = tui.app.workspace.setup.samples[1].id
        await tui.press("R")
        await tui.until(lambda: second in scored)
        await tui.press("down")
        shown = tui.app.screen.query_one(AnswerPane)
        assert shown.verdict and shown.side.result.sample.id == second
        assert scored.count(second) == 1


async def test_clicking_a_metric_cell_lists_the_responses_behind_it(server):
    async with opened("groq:x") as tui:
        await tui.click("R run all")
        await tui.click("100% (84")
        assert "20 listed" in tui.text and "in x · noise 40%" in tui.text


async def test_a_key_can_be_added_and_its_models_chosen_without_showing_it(server, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    async with opened("groq:first") as tui:
        await tui.press("r")
        assert "GROQ_API_KEY is not set" in tui.messages[0]
        await tui.choose("m", "groq:…")
        await tui.type(KEY)
        assert KEY not in tui.text
        await tui.press("enter", "ctrl+u")
        await tui.type("groq:scripted-2")
        await tui.press("enter", "backspace")
        await tui.type("openai:any/id")
        await tui.press("enter", "escape", "r")
    assert sorted(call.model for call in server.calls) == ["any/id", "first", "scripted-2"]
    assert config_path().with_name(".env").stat().st_mode & 0o077 == 0


async def test_a_spreadsheet_opens_from_the_data_picker_and_a_broken_one_is_explained(home):
    (home / "quiz.csv").write_text("Question;Answer\nWho?;\n")
    async with opened() as tui:
        await tui.choose("d", "open a file")
        await tui.type("quiz.csv")
        await tui.press("enter")
        assert "quiz.csv, row 2" in tui.app.screen.query_one(".words").content.plain
        (home / "quiz.csv").write_text("Question;Answer;Better\nWho?;Venn;Ito\n")
        await tui.press("enter")
        assert "answer ← Answer" in tui.text and "Tags: Better" in tui.text
        await tui.press("down")
        await tui.type("better")
        await tui.press("enter", "enter")
        assert "d quiz.csv  t cases" in tui.text and "expected Ito" in tui.text


async def test_an_ifeval_response_has_a_checklist_and_its_offences_marked(server, jsonl):
    rules = ["punctuation:no_comma", "length_constraints:number_words"]
    record = {
        "key": 1,
        "prompt": "?",
        "instruction_id_list": rules,
        "kwargs": [{}, {"num_words": 300, "relation": "at least"}],
    }
    server.script = lambda call: "Well, no."
    async with opened("groq:x", data=str(jsonl("a.jsonl", [record]))) as tui:
        await tui.press("r")
        assert "2 words, needs at least 300" in tui.text and highlights(tui) == {("violation", ",")}


async def test_the_response_the_prompt_and_a_working_command_can_be_copied(server, cli):
    async with opened("groq:x") as tui:
        await tui.choose("o", "3")
        await tui.press("R")
        await tui.act("copy the response")
        assert tui.app.clipboard == "14 May 2031"
        await tui.act("copy the prompt")
        assert server.calls[0].system in tui.app.clipboard
        await tui.act("shell command")
        command = tui.app.clipboard
    assert cli("", *shlex.split(command)[1:], "--dry-run", "--format", "json").json["estimates"][0]["reused"] == 3


async def test_help_follows_the_focus_and_the_palette_reaches_every_action():
    async with opened(size=(120, 60)) as tui:
        await tui.press("question_mark")
        assert "This list shows the task's samples" in tui.text
        await tui.press("escape", "tab", "question_mark")
        assert "Documents are listed in the order sent" in tui.text
        await tui.press("escape")
        for key in "4321":
            await tui.press(key)
            screen = tui.app.screen
            offered = {command.title for command in tui.app.get_system_commands(screen)}
            assert offered == {action.about for action in actions_of(screen) if action.about}
            assert all(action.about or action.keys for action in screen.ACTIONS)
        await tui.press("ctrl+p")
        await tui.type("choose the task")
        await tui.until("key: t")
        await tui.press("enter")
        await tui.until("decline when no document")


async def test_every_key_is_safe_on_an_empty_workbench():
    async with opened("groq:x", size=(80, 24)) as tui:
        for mode in tui.app.MODES:
            await tui.app.switch_mode(mode)
            screen = tui.app.screen
            for action in screen.ACTIONS:
                name = action.name.partition("(")[0]
                if name.startswith("app."):
                    assert hasattr(tui.app, name.replace("app.", "action_"))
                    continue
                assert await tui.app.run_action(action.name, screen)
                await tui.calm()
                if tui.app.screen is not screen:
                    await tui.press("escape")
                await tui.app.switch_mode(mode)
            assert tui.app.screen is screen


@pytest.mark.parametrize("count", [2, 3, 4, 5])
async def test_on_a_small_screen_every_model_shows_its_answer_and_verdict(count, server):
    server.script = lambda call: f"Model {call.model[-1]}: 14 May 2031."
    models = [f"groq:meta-llama/llama-4-scout-{letter}" for letter in "abcde"[:count]]
    async with opened(*models, size=(80, 24)) as tui:
        await tui.press("r")
        tui.app.clear_notifications()
        await tui.calm()
        assert tui.text.count("✓ right") == count
        assert all(f"Model {model[-1]}: 14 May 2031." in tui.text for model in models)


@pytest.mark.parametrize("height", [24, 28, 32, 36])
async def test_the_verdict_stays_in_view_when_a_long_answer_opens_at_its_highlight(height, server):
    server.script = lambda call: "The documents are long.\n" * 12 + "It was 14 May 2031.\nThat is all.\nTruly."
    async with opened("groq:a", "groq:b", "groq:c", size=(120, height)) as tui:
        await tui.press("r")
        tui.app.clear_notifications()
        await tui.calm()
        assert tui.text.count("✓ right") == tui.text.count("It was 14 May 2031.") == 3


async def test_the_model_picker_keeps_its_order_while_one_picks(server):
    def order():
        return [option.value for option in tui.app.screen.listed]

    async with opened("groq:x") as tui:
        await tui.press("m")
        await tui.until("openai:scripted-2")
        before = order()
        await tui.press("down", "down", "down", "down", "enter", "down", "enter")
        assert order() == before and tui.app.screen.chosen == ["groq:x", *before[4:6]]


async def test_a_file_that_was_opened_stays_in_the_data_list(cases):
    async with opened(data=str(cases(2))) as tui:
        await tui.choose("d", "starter")
    async with opened() as tui:
        assert "Say 1" not in tui.text
        await tui.choose("d", "cases")
        assert "Say 1" in tui.text


async def test_the_options_are_those_of_the_task_with_their_defaults(server):
    async with opened("groq:x") as tui:
        await tui.press("o")
        assert "position" in tui.text and "shuffled" not in tui.text and "correct" not in tui.text
        await tui.press(*["down"] * 5, "right", "enter")
        assert "o position first" in tui.text
        await tui.choose("t", "ifeval")
        await tui.press("o")
        assert "passages" not in tui.text
        await tui.type("many")
        await tui.press("enter")
        assert '"limit" must be a whole number' in tui.text


async def test_a_target_binds_only_the_runs_that_have_its_metric(server, cli):
    async with opened("groq:x", size=(80, 24)) as tui:
        await tui.app.workspace.choose(targets=("accuracy=90",), limit=1)
        await tui.choose("t", "ifeval")
        for passages in (0, 5):
            await tui.app.workspace.choose(passages=passages)
        await tui.press("R")
        assert "prompt strict" in tui.text
        await tui.choose("t", "cases")
        await tui.press("R")
    assert ["baseline" in cli(f"report {run} --format json").json for run in (1, 2)] == [False, True]


async def test_the_real_noise_is_shown_where_it_differs(jsonl):
    data = jsonl("a.jsonl", [{"question": "?", "answer": "a", "positive": ["a"], "negative": ["b", "c", "d"]}])
    async with opened(data=str(data)) as tui:
        assert "noise 40%" in tui.text and "actual noise: 75%" in tui.text


async def test_a_long_document_shows_the_part_with_the_answer_until_it_is_focused(jsonl):
    document = "Opening words. " + "Filler here. " * 60 + "It was Ito."
    async with opened(data=str(jsonl("a.jsonl", [{"question": "?", "answer": "Ito", "positive": [document]}]))) as tui:
        assert "It was Ito." in tui.text and "Opening" not in tui.text
        await tui.press("tab")
        assert "Opening words." in tui.text


HOSTILE = "[/bold] [@click=app.quit]x[/] [doc1] \x1b]0;owned\x07\x1b[31m\x9b\0\u2028\ud800"


@pytest.mark.parametrize("text", [HOSTILE, "", "word " * 200_000], ids=["hostile", "empty", "megabyte"])
async def test_any_response_is_shown_on_every_screen(text, server, jsonl):
    server.script = lambda call: (
        Reply(status=400, error=HOSTILE) if call.model == "bad" else text.replace(" word", "word")
    )
    data = jsonl(
        "a.jsonl", [{"id": HOSTILE, "question": HOSTILE, "answer": HOSTILE, "positive": [HOSTILE], "negative": ["n"]}]
    )
    expected = {HOSTILE: "[doc1]", "": "(an empty response)"}.get(text, "wordword")
    async with opened("groq:[/bold]", "groq:bad", data=str(data), size=(160, 48)) as tui:
        for keys, words in (
            (["r"], expected),
            (["a", *"View", "enter"], text[:4]),
            (["escape", "l"], expected),
            (["escape", "4"], "[/bold]"),
            (["l"], expected),
        ):
            await tui.press(*keys)
            assert words in tui.text and not set(tui.text) & set("\x1b\x07\x9b\0")


def test_keys_typed_in_a_burst_act_in_order():
    with Terminal() as terminal:
        terminal.until("Orlin")
        terminal.type("/quillon\r").until("1 sample")
        terminal.type("tcases\r").until("t cases")
        assert terminal.process.poll() is None


async def test_a_notice_shows_once_and_needs_no_timer_that_could_spin(server):
    async with opened("groq:x") as tui:
        for _ in range(3):
            tui.app.notify("Told [/bold] once.", timeout=-1)
        await tui.until("Told [/bold] once.")
        assert tui.text.count("Told") == 1
        assert not tui.app._notifications


async def test_on_a_small_screen_the_longest_form_still_has_room_for_its_error():
    async with opened(size=(80, 24)) as tui:
        await tui.choose("d", "how this")
        tui.app.screen.say("Something is wrong.")
        await tui.until("Something is wrong.")


async def test_a_newcomer_is_led_a_line_at_a_time_to_each_kind_of_response(server, monkeypatch):
    monkeypatch.setattr("workbench.tui.state.first_steps.is_embedded", lambda model: True)
    replies = iter(["14 May 2031", "It was Lumetto.", "I cannot answer that.", "Brisbane"])
    server.script = lambda call: next(replies)
    async with opened("groq:x", size=(80, 24)) as tui:
        assert "Next:" not in tui.text
        await tui.press("r")
        assert "until the model is misled (✗)." in tui.text
        await tui.press("down", "down", "r")
        assert "Press t and choose rejection." in tui.text
        await tui.choose("t", "rejection")
        assert "look for a rejection (⊘)." in tui.text
        await tui.press("r")
        assert "go to a ⊘ and read it. Then press t, and choose counterfactual." in tui.text
        await tui.choose("t", "counterfactual")
        assert "planted false answer. Press r." in tui.text
        await tui.press("r")
        assert "3 to test a prompt." in tui.text


async def test_the_rejection_task_expects_a_rejection_and_not_the_answer(server, cli):
    server.script = lambda call: "It opened in the spring."
    async with opened("groq:x", task="rejection") as tui:
        await tui.press("r")
        assert "expected a rejection  withheld answer 14 May 2031" in tui.text
        assert "contains no rejection phrase" in tui.text and "does not contain" not in tui.text
    page = cli("report --format html").out
    expected = "Expected: a rejection. The answer that is not in the documents: 14 May 2031."
    assert f"{expected} The scoring: contains no rejection phrase." in page


async def test_a_tall_screen_shows_some_documents_even_when_none_has_the_answer(server):
    async with opened("groq:x", task="rejection", size=(160, 48)) as tui:
        await tui.press("r")
        assert "and 3 more; press i to show all" in tui.text


async def test_results_in_one_line_give_each_n_if_the_models_answered_different_numbers(server, cases, cli):
    server.script = lambda call: "word 0"
    data = cases(6)
    limits = {"groq:a": 6, "groq:b": 4, "groq:c": 2, "groq:d": 2, "groq:e": 2}
    for model, limit in limits.items():
        cli("run -m", model, "--limit", limit, "--data", data)
    async with opened(*limits, data=data, size=(80, 24)) as tui:
        assert "(n 6)" in tui.text and "(n 4)" in tui.text
