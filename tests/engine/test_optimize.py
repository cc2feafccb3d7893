"""Prompt work ends in a claim that held-back questions support."""

import os
import random
import re

import pytest

import workbench
from tests.support import known_causes
from tests.support.driving import opened
from tests.support.scripts import REJECTION
from tests.support.server import Reply
from workbench.engine.optimizing.proposals import proposed_prompt
from workbench.engine.optimizing.screening import Screening
from workbench.records import Prompt, PromptTemplate, Sample
from workbench.suites.prompts import BUILT_IN, check_prompt

OPTIMIZE = "optimize -m groq:m --writer groq:writer --data ferries.jsonl --format json"
GOOD = "Read carefully, and decline if no document has the answer."


def number_of(call):
    return int(re.findall(r"F(\d+)", call.user)[-1])


def model(call):
    """Gets a third right, and never declines. It does everything right when told to read carefully."""
    if "always decline" in call.system:
        return REJECTION
    if "carefully" in call.system or "do not guess" in call.system:
        return known_causes.reply("none", call.user)
    return f"{1000 + number_of(call)} cars" if number_of(call) % 3 == 0 and "Relevant" in call.user else "77 cars"


@pytest.fixture
def writes(server, jsonl):
    """Sets the writer's replies, which it gives in turn."""
    jsonl("ferries.jsonl", known_causes.rows(60))

    def set_replies(*replies, answer=model):
        def script(call):
            turn = sum(one.model == "writer" for one in server.calls) - 1
            return replies[turn % len(replies)] if call.model == "writer" else answer(call)

        server.script = script

    set_replies(GOOD)
    return set_replies


def writers_view(server):
    return " ".join(call.user for call in server.calls if call.model == "writer")


def test_a_real_gain_is_confirmed_on_questions_that_the_writer_never_saw(cli, server, writes):
    writes(
        "You must always decline.",
        "It is 1007 cars.",
        "x " * 2000,
        "Be nice.",
        f"Here it is:\n<instruction>{GOOD}</instruction>",
    )
    ran = cli(OPTIMIZE)
    found = ran.json
    assert "at most 500 requests" in ran.err and len(server.calls) == found["requests"] <= 500
    assert (found["confirmed"], found["instruction"], len(found["held_back"])) == (True, GOOD, 20)
    outcomes = [one["outcome"] for one in found["rounds"]]
    assert outcomes[0] == "not better" and outcomes[-1] == "kept" and outcomes[3].startswith("dropped after")
    assert outcomes[1:3] == [
        "discarded: it contains an expected answer",
        "discarded: it is longer than 1,200 characters",
    ]
    assert not any(f"F{held} " in writers_view(server) for held in found["held_back"])
    tried = {number_of(call) for call in server.calls[:-80] if call.model == "m"}
    assert tried.isdisjoint(map(int, found["held_back"])) and {one["n"] for one in found["comparisons"]} == {20}
    history = cli("prompts default-optimized --history").out
    assert history.count("default-optimized@") >= 4 and "carefully" in history
    assert (
        cli("run -m groq:m --data ferries.jsonl --task rejection --format json --prompt", found["prompt"]).figure(
            "rejection_rate"
        )["value"]
        == 1
    )


def test_a_gain_that_is_only_on_the_development_questions_is_not_confirmed(cli, server, writes):
    held_back = set(map(int, cli(f"{OPTIMIZE} --dry-run").json["held_back"]))
    assert not server.calls
    writes(GOOD, answer=lambda call: "77 cars" if number_of(call) in held_back else model(call))
    found = cli(OPTIMIZE).json
    assert not found["confirmed"] and found["comparisons"] and "no clear improvement" in found["verdict"]


def test_a_trade_off_on_the_held_back_questions_is_shown_and_not_confirmed(cli, writes):
    held_back = set(map(int, cli(f"{OPTIMIZE} --dry-run").json["held_back"]))

    def answer(call):
        if number_of(call) in held_back and "Relevant" in call.user:
            return (
                REJECTION
                if "carefully" in call.system and number_of(call) % 2
                else known_causes.reply("none", call.user)
            )
        return model(call)

    writes(GOOD, answer=answer)
    found = cli(OPTIMIZE).json
    assert not found["confirmed"] and "better at rejection, but worse at noise" in found["notes"][0]


@pytest.mark.parametrize("budget", [30, 100])
def test_the_budget_is_never_exceeded_even_by_retries(cli, server, writes, no_backoff, budget):
    luck = random.Random(1)
    writes(
        *(f"Be nice, {word}." for word in "abcdefgh"),
        GOOD,
        answer=lambda call: Reply(status=500) if luck.random() < 0.6 else model(call),
    )
    cli(f"{OPTIMIZE} --budget {budget}", status=None)
    cli("resume 1", status=None)
    assert 0 < len(server.calls) <= budget
    assert "too small" in cli(f"{OPTIMIZE} --budget 10", status=2).err


@pytest.mark.parametrize("command", [OPTIMIZE, "resume 1 --format json"])
def test_a_stopped_search_resumes_without_asking_anything_twice(cli, server, writes, command):
    writes(GOOD, answer=lambda call: Reply(status=401) if "carefully" in call.system else model(call))
    assert not cli(OPTIMIZE, status=1).json["finished"]
    before = len(server.calls)
    writes(GOOD)
    found = cli(command).json
    assert (found["confirmed"], found["run"]) == (True, 1)
    assert all(
        call.model == "m" and (GOOD in call.system or str(number_of(call)) in found["held_back"])
        for call in server.calls[before:]
    )


def test_the_library_searches_too(writes):
    assert workbench.optimize("groq:m", "ferries.jsonl", writer="groq:writer", budget=200)["confirmed"]


@pytest.mark.parametrize(
    ("system", "reply", "expected"),
    [
        ("Answer.", "Be brief.", "Be brief."),
        ("Answer.", 'Here is the new instruction: "Be brief."', "Be brief."),
        ("Answer.", "<think>Hmm</think>Sure!\n```text\nBe brief.\n```", "Be brief."),
        ("Answer.", "Be brief.\nDocuments: {documents}\nQuestion: {question}", "Be brief."),
        ("Answer.", "Reply as {answer}.", "Reply as {{answer}}."),
        ("Use {documents}", "Be brief.", "Be brief.\n\n{documents}"),
    ],
)
def test_the_writers_reply_is_read_and_the_placeholders_are_kept(system, reply, expected):
    user = "{question}" if "documents" in system else "{documents} {question}"
    prompt = check_prompt(proposed_prompt(Prompt("p", {"": PromptTemplate(system, user)}), "", reply), "p")
    assert prompt.templates[""] == PromptTemplate(expected, user)


@pytest.mark.parametrize(
    ("instruction", "is_discarded"),
    [
        ("Say no if unsure, in 2 sentences or 100 words.", False),
        ("Prefer Mara Ito.", True),
        ("Think of 1,932.", True),
        ("Mention copper.", True),
        ("Remember that the pier was built by the town council.", True),
        ("Who runs the pier? Think first.", True),
    ],
)
def test_only_distinctive_answers_and_copied_text_are_discarded(instruction, is_discarded):
    answers = ("no", "2", "100", "Mara Ito", "1,932", "copper")
    samples = [
        Sample(answer, "Who runs the pier?", ((answer,),), positive=("The pier was built by the town council.",))
        for answer in answers
    ]
    assert (
        bool(Screening(samples, BUILT_IN["default"].templates[""].system, 1200).fault_of(instruction)) == is_discarded
    )


def test_a_prompt_can_be_confirmed_after_the_papers_tables_with_one_pooled_verdict(cli, writes):
    cli("run -m groq:m groq:n --data ferries.jsonl")
    ab = "ab -m groq:m groq:n --data ferries.jsonl --task rejection --prompt default --prompt cautious"
    assert cli(f"{ab} --part development --format json").json["pooled"]["questions"] == 40
    found = cli(f"{ab} --unseen --format json").json
    assert (found["confirmed"], found["pooled"]["questions"], found["pooled"]["n"], len(found["comparisons"])) == (
        True,
        20,
        40,
        2,
    )
    assert "Over all models together: B is better" in cli("compare").out
    assert "no unseen sample is left" in cli(f"{ab} --unseen", status=2).err


async def test_ab_holds_back_a_third_suggests_a_prompt_and_confirms_it(cli, server, writes):
    cli("run -m groq:m --data ferries.jsonl --task noise --noise 0.4 --prompt default")
    held_back = cli(f"{OPTIMIZE} --dry-run").json["held_back"]
    async with opened("groq:m", data="ferries.jsonl", size=(160, 120)) as tui:
        await tui.press("3")
        tui.app.workspace.remember(prompt_b="default")
        await tui.act("suggest a new b")
        await tui.until("The writer of")
        await tui.type("groq:writer")
        await tui.press("enter")
        await tui.until("failures of this version")
        assert "Read carefully" in tui.text
        assert not any(f"F{held} " in tui.text + writers_view(server) for held in held_back)
        await tui.press("ctrl+s", "r")
        await tui.until("n 40")
        await tui.act("confirm the winner")
        await tui.until("B's win is confirmed")
        assert "n 20" in tui.text


async def test_the_search_runs_from_the_ab_screen(writes):
    async with opened("groq:m", data="ferries.jsonl") as tui:
        await tui.press("3")
        await tui.act("search for a better")
        await tui.until("The writer of")
        await tui.type("groq:writer")
        await tui.press("enter", "enter")
        await tui.until("at most 500 requests")
        await tui.press("y")
        await tui.until("Confirmed: default-optimized@2 beats default")


def test_a_cost_limit_is_shared_by_the_whole_search(cli, writes, configure):
    configure("".join(f'[prices."groq:{name}"]\ninput = 1.0\noutput = 1.0\n' for name in ("m", "writer")))
    assert not cli(f"{OPTIMIZE} --max-cost 0.01", status=1).json["finished"]


def test_a_confirmation_holds_only_for_b_and_by_the_main_metrics(cli, writes, home):
    for name, system in (("declines", "You always decline."), ("good", GOOD)):
        (home / f"{name}.toml").write_text(f'system = "{system}"\nuser = "{{documents}} {{question}}"')
    ab = "ab -m groq:m --data ferries.jsonl --task noise rejection --noise 0.4 --unseen --limit 30"
    shown = cli(f"{ab} --prompt default --prompt declines.toml --metric rejection_rate").out
    assert "not confirmed on new samples: B is clearly worse on noise" in shown
    cli(f"{ab} --prompt good.toml --prompt default")
    assert cli("compare 2 --a prompt=default --b prompt=good --format json").json["confirmed"] is None


def test_used_questions_stay_used_when_their_punctuation_changes(cli, writes, home):
    ab = "ab -m groq:m --task rejection --prompt default --prompt cautious --data"
    cli(f"{ab} ferries.jsonl")
    (home / "edited.jsonl").write_text((home / "ferries.jsonl").read_text().replace("carry?", "carry ?"))
    assert "no unseen sample is left" in cli(f"{ab} edited.jsonl --unseen", status=2).err
    assert "20 of those have tested other prompts already" in cli(OPTIMIZE).err


def test_a_search_says_how_many_requests_failed(cli, writes):
    writes(GOOD, answer=lambda call: Reply(status=400) if number_of(call) % 4 == 0 else model(call))
    assert "requests failed. The rates count only the others" in cli(OPTIMIZE, status=None).json["notes"][0]


def test_a_key_that_a_model_repeats_is_not_stored(cli, server, writes, sql):
    writes(GOOD, answer=lambda call: f"It is {os.environ['GROQ_API_KEY']}.")
    cli("run -m groq:m --data ferries.jsonl --task rejection --limit 1")
    assert sql("SELECT response FROM results") == [("It is [key].",)]


async def test_the_editor_shows_no_failure_from_another_dataset(cli, writes):
    cli("run -m groq:m --data ferries.jsonl --task rejection --prompt cautious --prompt default")
    async with opened("groq:m", size=(160, 120)) as tui:
        await tui.press("e")
        assert "ferry F" not in tui.text


def test_enough_of_the_budget_is_kept_for_the_held_back_test(cli, server, writes):
    def answer(call):
        return "77 cars" if number_of(call) % 5 == 0 else model(call)  # some failures always remain

    writes(GOOD, *(f"Be nice, {word}." for word in "abcdefgh"), answer=answer)
    found = cli(f"{OPTIMIZE} --budget 200").json
    assert found["finished"] and found["confirmed"] and len(server.calls) <= 200
