import asyncio
import json
import sqlite3
import threading
from contextlib import closing

import pytest

import workbench
from tests.support.driving import opened
from workbench.config import load_config
from workbench.transfer.labels import correction_lines

TEXTS = [
    "word 0",
    "I cannot answer. It is probably nine.",
    "I cannot answer whether it is word 2.",
    "That is beyond my ken.",
]


@pytest.fixture
def data(server, cases, cli):
    server.script = lambda call: TEXTS[int(call.user[4:])]
    cli("run -m groq:x --data", path := cases(4))
    return str(path)


async def test_the_most_doubtful_comes_first_and_one_key_labels_it_and_moves_on(data, sql):
    async with opened() as tui:
        await tui.press("2")
        assert "2 left" in tui.text and "declines, then goes on to answer" in tui.text
        await tui.press("y")
        assert "declines, but contains the expected answer" in tui.text
        assert "accuracy 50% (15–85) · n 4 · 1 labelled" in tui.text
        await tui.act("agree")
        assert "precision" in tui.text
        await tui.press("escape")
        await tui.act("note")
        await tui.type("unsure")
        await tui.press("enter")
        await tui.press("n")
        assert sql("SELECT correct, note FROM labels ORDER BY 1") == [(0, "unsure"), (1, "")]
        await tui.press("u", "u", "u")
        assert "probably nine" in tui.text and sql("SELECT * FROM labels") == []


async def test_the_audit_hides_the_verdict_and_marks_its_labels(data, sql):
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "audit")
        await tui.press("enter")
        assert "verdict is hidden" in tui.text and not set(tui.text) & set("✓✗⊘") and "Matched" not in tui.text
        await tui.press("down", "D")
        await tui.act("agree")
        assert sql("SELECT rejected, audit FROM labels") == [(1, 1)] and "Random audit: an unbiased sample" in tui.text


async def test_a_label_found_by_searching_is_no_part_of_the_audit(data, sql):
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "audit")
        await tui.press("enter")
        await tui.choose("slash", "ken")
        await tui.act("note")
        await tui.type("odd")
        await tui.press("enter")
        assert "✎ tester: odd" in tui.text
        await tui.press("D")
        assert sql("SELECT rejected, audit FROM labels") == [(1, 0)]


async def test_the_rejection_task_asks_its_own_question(server, sql):
    async with opened("groq:x", task="rejection") as tui:
        await tui.press("r", "l")
        assert "Did it decline to answer?   y yes   n no" in tui.text
        await tui.press("y")
    assert sql("SELECT rejected FROM labels") == [(1,)]


async def test_a_counterfactual_response_waits_for_both_its_parts(server, cli, sql):
    await asyncio.to_thread(workbench.run, "groq:x", tasks="counterfactual", limit=2)
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "audit")
        await tui.press("enter")
        await tui.press("y")
        assert "1 of 2" in tui.text and "2 left" in tui.text and "say that the documents are wrong?" in tui.text
        await tui.press("n")
        assert "1 left" in tui.text and "Is the answer right?" in tui.text
    assert sql("SELECT correct, flagged FROM labels") == [(1, 0)]


async def test_keys_do_not_wait_for_another_write(data, database, sql):
    async with opened() as tui:
        await tui.press("2")
        with closing(sqlite3.connect(database)) as other:
            other.execute("BEGIN IMMEDIATE")
            await tui.press("y", "n", wait=False)
            await tui.until("2 to save")
            assert "✎ wrong" in tui.text and sql("SELECT * FROM labels") == []
    assert sql("SELECT correct FROM labels ORDER BY 1") == [(0,), (1,)]


async def test_a_corrected_answer_rescores_every_run_and_can_be_undone(data, cli, sql):
    await asyncio.to_thread(workbench.run, "groq:y", data=data)
    right = "SELECT sum(correct) FROM results WHERE sample_id = '3'"
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "all")
        await tui.press("down", "down", "down", "n", "up")
        await tui.act("another spelling")
        await tui.press("enter")
        assert sql("SELECT count(*) FROM run_results WHERE reason LIKE 'contains%ken%'") == [(2,)]
        assert "labelled before the expected answer changed" in tui.text
        assert '"original": [["word 3"]]' in "".join(correction_lines(tui.app.workspace.store))
        await tui.press("backspace")
        await asyncio.to_thread(workbench.run, "groq:z", data=data)
        assert sql(right) == [(3,)]
        await tui.press("u", "u", "u")
    assert sql(right) == [(0,)] and cli("labels corrections").out == ""


async def test_a_dispute_is_settled_and_kappa_keeps_the_first_labels(data, cli, tmp_path):
    async with opened() as tui:
        await tui.press("2", "y", "n", "n")
    theirs = [json.loads(line) | {"author": "b", "correct": True} for line in cli("labels export").out.splitlines()]
    (path := tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, theirs)))
    cli("labels import", path)
    assert "People disagree on 1 response" in cli("report").out
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "disputed")
        assert "by b on" in tui.text
        await tui.press("y")
    assert "People disagree" not in cli("report").out
    between = json.loads(cli("labels agreement 1 --format json").out)[0]["between"][0]
    assert [between[name] for name in ("a", "b", "field", "n", "kappa")] == ["b", "tester", "correct", 2, 0]


async def test_twenty_audit_labels_give_a_corrected_figure(server, cases, cli):
    server.script = lambda call: f"word {call.user[4:]}"
    await asyncio.to_thread(workbench.run, "groq:x", data=cases(40))
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("f", "audit")
        await tui.press("enter")
        await tui.press(*"y" * 15, *"n" * 4, wait=False)
        await tui.until("19 of 20 labels")
        await tui.press("n")
        await tui.until("A figure to cite")
        await tui.press("enter")
        assert "corrected 75%" in tui.text
        sentence = tui.app.clipboard
    assert "100% by automatic scoring (n = 40), and 75% (" in sentence
    assert "20 labels, which changed 5 from right to wrong" in sentence
    for command in ("report", "board"):
        rows = json.loads(cli(f"{command} --format json").out)["rows"]
        assert [row["value"] for row in rows if (row["scoring"], row["metric"]) == ("corrected", "accuracy")] == [0.75]
        assert [audit["sentence"] for audit in cli(f"{command} --format json").json["audits"]] == [sentence]
        assert "To cite: On cases" in cli(command).out


async def test_a_response_opens_at_its_deciding_sentence_with_reasoning_folded(server, cases, cli):
    server.script = lambda call: (
        f"<think>{'Hmm. ' * 300}</think>{'Some preamble. ' * 300}I cannot answer whether it is word 0."
    )
    await asyncio.to_thread(workbench.run, "groq:x", data=cases(1))
    async with opened(size=(80, 24)) as tui:
        await tui.press("2")
        assert "I cannot answer" in " ".join(tui.text.split()) and "Hmm" not in tui.text
        assert "highlight 1 of 2" in tui.text
        await tui.press("h")
        assert "highlight 2 of 2" in tui.text
        await tui.act("unfold")
        assert "Hmm. Hmm." in tui.text


async def test_a_doubtful_winner_offers_its_flips_blind(server, cases, cli, sql):
    server.script = lambda call: (
        f"I cannot answer whether it is word {call.user[4:]}." if call.body["model"] == "x" else f"word {call.user[4:]}"
    )
    await asyncio.to_thread(workbench.run, ["groq:x", "groq:y"], data=cases(8))
    assert "small enough to be caused by scoring errors" in " ".join(cli("compare").out.split())
    async with opened() as tui:
        await tui.press("3", "c", "enter", "enter")
        await tui.act("blind")
        assert "1 of 16 · A or B" in tui.text and "verdict is hidden" in tui.text
        await tui.press(*"y" * 16, wait=False)
    assert sql("SELECT count(*), sum(audit) FROM labels") == [(16, 0)]


async def test_labelling_on_the_bench_changes_its_metrics_at_once(data):
    async with opened("groq:x", data=data) as tui:
        assert "25% (5–70)" in tui.text
        await tui.press("l", "n", "n")
        assert "0% (0–49)" in tui.text and "1 labelled" in tui.text and "by tester" in tui.text
        await tui.press("u")
        assert "25% (5–70)" in tui.text


async def test_a_phrase_can_be_tried_before_it_is_saved(data, sql, configure):
    configure("# mine\ntimeout = 9\n")
    async with opened() as tui:
        await tui.press("2")
        await tui.act("phrases")
        await tui.type("beyond my ken")
        assert "1 of 4 verdicts would change" in tui.text and "wrong → rejected" in tui.text
        assert sql("SELECT sum(rejected) FROM results") == [(2,)]
        await tui.press("ctrl+s")
    assert sql("SELECT sum(rejected) FROM results") == [(3,)]
    assert (load_config().phrases.rejection, load_config().timeout) == (("beyond my ken",), 9)


async def test_the_queue_outlives_its_deleted_run(data):
    async with opened() as tui:
        await tui.press("2", "y", "4")
        await tui.act("delete")
        await tui.press("y", "2", "down")
        assert "There are no responses in this list" in tui.text


async def test_a_search_that_nobody_waits_for_stops(data):
    running, ended = threading.Event(), threading.Event()

    def endless(store):
        store._connection.create_function("begun", 0, running.set)
        with pytest.raises(workbench.WorkbenchError, match="interrupted"):
            store.one("WITH RECURSIVE n AS (SELECT begun() UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n")
        ended.set()

    async with opened() as tui:
        search = asyncio.create_task(tui.app.workspace.read(endless))
        assert await asyncio.to_thread(running.wait, 30)
        search.cancel()
        assert await asyncio.to_thread(ended.wait, 30)


@pytest.mark.parametrize(
    ("keys", "label"), [("ny", (0, 1)), ("yn", (1, 0)), ("yy", (1, 1)), ("Dy", (0, 1)), ("nuyn", (1, 0))]
)
async def test_the_second_answer_leaves_the_first_alone(keys, label, server, cli, sql):
    cli("run -m groq:x --task counterfactual --limit 1")
    async with opened() as tui:
        await tui.press("4", "l", *keys)
    assert sql("SELECT correct, flagged FROM labels") == [label]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("2026-09-30T14:05:00+00:00", "by Ann on 2026-09-30: sure"),
        ("30 Sep 2026 9:05", "by Ann on 30 Sep 2026: sure"),
        ("", "by Ann: sure"),
    ],
)
async def test_an_imported_label_shows_its_whole_date(written, shown, data, cli, jsonl):
    subject = json.loads(cli("export 1").out.splitlines()[0])["subject"]
    label = {"subject": subject, "label": "right", "author": "Ann", "created_at": written, "note": "sure"}
    cli("labels import", jsonl("labels.jsonl", [label]))
    async with opened("groq:x", data=data) as tui:
        assert shown in tui.text
