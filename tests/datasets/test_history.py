import pytest

import workbench

TURNS = [{"role": "user", "content": "Tell me about the Orlin bridge."}, {"role": "assistant", "content": "Gladly."}]
ASKED = {"question": "When was it built?", "answer": "2031"}
SHAPES = {
    "messages": ASKED | {"conversation_history": TURNS},
    "pairs": ASKED | {"chat_history": [[turn["content"] for turn in TURNS]]},
    "texts": ASKED | {"history": [turn["content"] for turn in TURNS]},
    "speakers": ASKED
    | {"history": [{"speaker": who, "text": t["content"]} for who, t in zip(("user", "agent"), TURNS, strict=True)]},
    "in the question": {
        "input": [{"role": "system", "content": "Be brief."}, *TURNS, {"role": "user", "content": ASKED["question"]}],
        "ideal": "2031",
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_earlier_turns_are_sent_judged_and_exported(shape, server, cli, jsonl):
    server.script = lambda call: "yes"
    cli("run -m groq:x --judge groq:judge --data", jsonl("a.jsonl", [SHAPES[shape]]))
    asked, judged = server.calls
    assert asked.body["messages"] == [*TURNS, {"role": "user", "content": "When was it built?"}]
    assert "Orlin bridge" in judged.user
    assert cli("export").lines[0]["history"] == TURNS


def test_one_question_after_two_conversations_is_two_samples(jsonl):
    rows = [ASKED | {"history": [subject, "Gladly."]} for subject in ("The bridge?", "The mill?")]
    first, second, alone = workbench.load_samples(jsonl("a.jsonl", [*rows, ASKED]))
    assert len({first.key, second.key, alone.key}) == 3
    assert alone.key == workbench.Sample("", ASKED["question"]).key


def test_a_follow_up_without_its_history_is_a_finding(cli, jsonl):
    rows = [SHAPES["messages"], ASKED, {"question": "When did it snow in Orlin?", "answer": "May"}]
    findings = cli("data check --format json", jsonl("a.jsonl", rows)).json["findings"]
    assert [finding["sample_id"] for finding in findings] == ["2"]


def test_a_function_gets_the_history_or_the_user_is_told(cli, jsonl, home, sql):
    (home / "chat.py").write_text("def talks(query, history): return history[0]['content']\ndef deaf(query): return ''")
    ran = cli("run -m python:chat:talks -m python:chat:deaf --data", jsonl("a.jsonl", [SHAPES["pairs"]]))
    assert sql("SELECT response FROM results") == [(TURNS[0]["content"],), ("",)]
    assert ran.err.count("without earlier turns") == 1


def test_a_documents_id_is_kept_and_changes_no_request(server, cli, jsonl):
    server.script = lambda call: "2031"
    text = "The Orlin bridge was built in 2031, after a long wait."
    for document in (text, {"id": "bridge#1", "text": text}):
        cli("run -m groq:x --task noise --noise 0 --data", jsonl("a.jsonl", [ASKED | {"positive": [document]}]))
    assert len(server.calls) == 1
    assert cli("export").lines[0]["document_ids"] == [["bridge#1", None]]
