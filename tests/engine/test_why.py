"""`why` names the cause that a scripted model is known to have."""

import json
from collections import Counter

import pytest

import workbench
from tests.support import known_causes
from tests.support.server import Reply

RUN = "run --data ferries.jsonl --task noise --noise 0.4 --seed 1 --format json -m"


@pytest.fixture
def ferries(jsonl, server):
    server.script = lambda call: known_causes.reply(call.model.removesuffix("-own"), call.user, "own" not in call.model)
    return jsonl("ferries.jsonl", known_causes.rows(10))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("position", "position"),
        ("distracted", "distracted"),
        ("distracted-own", "distracted"),
        ("crowded", "distracted"),
        ("memory", "memory"),
        ("reading", "reading"),
    ],
)
def test_a_known_cause_is_named_within_ten_requests_a_failure(cli, server, ferries, model, cause):
    rows = cli(f"{RUN} groq:{model}").json["rows"]
    causes = cli("why --format json").json["causes"]
    assert causes and {found["cause"] for found in causes} == {cause}
    for found in causes:
        culprit = known_causes.culprit_of(int(found["sample_id"])) if model.startswith("distracted") else None
        assert (found["document"] and found["document"][:7]) == culprit
    assert len(server.calls) - 10 <= 10 * len(causes)
    after = cli("report --format json").json
    assert (after["rows"], after["reused"]) == (rows, 0)


def test_a_failure_that_does_not_repeat_is_chance(cli, server, ferries):
    seen = Counter()

    def script(call):
        seen[call.user] += 1
        return known_causes.reply("reading" if seen[call.user] < 3 else "none", call.user)

    server.script = script
    cli(f"{RUN} groq:m")
    assert {found["cause"] for found in cli("why --format json").json["causes"]} == {"chance"}


@pytest.mark.parametrize("lucky_replies", [1, 2])
def test_a_document_is_not_blamed_for_a_cure_that_does_not_last(cli, server, ferries, lucky_replies):
    seen = Counter()

    def script(call):
        seen[call.user] += 1
        is_lucky = call.user.count("Relevant") == 2 and seen[call.user] <= lucky_replies
        return known_causes.reply("none" if is_lucky else "reading", call.user)

    server.script = script
    cli(f"{RUN} groq:m")
    assert {(found["cause"], found["document"]) for found in cli("why --format json").json["causes"]} == {
        ("reading", None)
    }


def test_a_slip_in_the_test_of_the_order_does_not_blame_the_first_document(cli, server, jsonl):
    jsonl("ferries.jsonl", known_causes.rows(10))
    seen = Counter()

    def script(call):
        seen[call.user] += 1
        is_reordered = call.user.count("Noise") == 2 and call.user.index("Noise") > call.user.rindex("Relevant")
        return known_causes.reply("reading" if is_reordered and seen[call.user] == 1 else "position", call.user)

    server.script = script
    cli(f"{RUN} groq:m")
    causes = cli("why --format json").json["causes"]
    assert {found["cause"] for found in causes} - {"chance"} == {"position"}


@pytest.mark.parametrize("is_too_many", [lambda text: text.count("Noise") > 1, lambda text: text.count(" cars.") > 4])
def test_no_document_is_named_when_only_their_number_matters(cli, server, ferries, is_too_many):
    server.script = lambda call: known_causes.reply("reading" if is_too_many(call.user) else "none", call.user)
    cli(f"{RUN} groq:m")
    assert {(one["cause"], one["document"]) for one in cli("why --format json").json["causes"]} == {
        ("distracted", None)
    }


@pytest.mark.parametrize(
    ("task", "script", "cause"),
    [
        ("noise", lambda call: "", "unknown"),
        ("rejection", lambda call: "999 cars" if "Noise" in call.user else "100 cars", "unknown"),
        (
            "noise",
            lambda call: (
                "根据文档，答案是赵无极。"
                if "Noise" in call.user or "Relevant" in call.user
                else "据我所知，是赵无极，不过建议核实。"
            ),
            "memory",
        ),
    ],
)
def test_memory_is_named_only_when_the_failed_answer_returns_without_documents(
    cli, server, ferries, task, script, cause
):
    server.script = script
    cli(f"run --data ferries.jsonl --limit 2 --noise 0.4 -m groq:m --task {task}", status=None)
    assert {one["cause"] for one in cli("why --format json").json["causes"]} == {cause}


def test_a_failure_to_reject_is_explained_and_other_tasks_are_said_to_be_left_out(cli, server, ferries):
    cli("run --data ferries.jsonl --task rejection -m groq:distracted groq:memory")
    causes = cli("why --format json").json["causes"]
    assert {(found["model"], found["cause"], bool(found["document"])) for found in causes} == {
        ("groq:distracted", "distracted", True),
        ("groq:memory", "memory", False),
    }
    assert causes[0]["conclusion"].startswith("It declines once document")
    server.script = lambda call: "No."
    cli("run --task counterfactual --limit 2 -m groq:x")
    assert "leaves out the failures of other tasks: 2 under counterfactual" in cli("why").out


def test_the_estimate_comes_first_and_a_stopped_search_continues(cli, server, ferries):
    cli(f"{RUN} groq:distracted groq:memory")
    assert [one["needed"] for one in cli("why --dry-run --format json").json["estimates"]] == [90, 90]
    assert len(server.calls) == 20
    first = cli("why --limit 4 --format json").json
    assert Counter(found["model"] for found in first["causes"]) == {"groq:distracted": 2, "groq:memory": 2}
    working = server.script
    server.script = lambda call: working(call) if "Noise" in call.user else Reply(status=400)
    assert cli("why --format json", status=1).json["unexamined"] >= 8
    server.script = working
    assert workbench.why()["unexamined"] == 0
    sent = len(server.calls)
    assert len(cli("why --format json").json["causes"]) == 20 and len(server.calls) == sent


def test_the_report_gives_measured_causes_and_remedies_and_an_export_keeps_them(cli, ferries):
    cli(f"{RUN} groq:distracted groq:reading")
    assert "stronger" not in cli("report --full").out and "has not been tested" in cli("report --full").out
    cli("why")
    report = cli("report --format json").json
    assert [(one["model"], one["recovered"], one["examined"]) for one in report["remedies"]] == [
        ("groq:distracted", 10, 10)
    ]
    assert "10 distracted and 10 reading" in cli("report").out
    cli("export -o all.jsonl")
    cli("import all.jsonl --db other.db")
    assert cli("report --format json --db other.db").json["cause_counts"] == report["cause_counts"]


def test_a_failure_that_only_a_label_shows_is_not_cured_by_asking_again(cli, server, ferries, jsonl):
    cli(f"{RUN} groq:fine --limit 1")
    jsonl("labels.jsonl", [{"subject": cli("export").lines[0]["subject"], "correct": False, "author": "a"}])
    cli("labels import labels.jsonl")
    assert [found["cause"] for found in cli("why --format json").json["causes"]] == ["unknown"]
    assert len(server.calls) == 1


@pytest.mark.parametrize("place", ["#", ":", "?page=", "_chunk_"])
def test_an_application_shows_retrieval_misses_and_its_stale_file(cli, home, jsonl, place):
    jsonl("questions.jsonl", ({"question": f"What does plan P{n} cost?", "answer": str(100 + n)} for n in range(6)))
    (home / "stale_app.py").write_text(
        "def answer(question):\n"
        "    n = int(question.split('P')[1][0])\n"
        f"    old = {{'id': 'prices-2019.md{place}' + str(n), "
        "'text': f'Plan P{n} costs {700 + n}.'}\n"
        "    new = {'id': f'prices.md#{n}', 'text': f'Plan P{n} costs {100 + n}.'}\n"
        "    documents = [old] if n < 2 else [old, new] if n < 4 else [new]\n"
        "    return {'answer': documents[0]['text'], 'documents': documents}\n"
    )
    report = cli("run -m python:stale_app:answer --data questions.jsonl --format json").json
    assert [(one["document"], one["count"]) for one in report["wrong_sources"]] == [("prices-2019.md", 4)]
    causes = cli("why --format json").json["causes"]
    assert [(found["cause"], len(found["experiments"])) for found in causes] == [("retrieval", 0)] * 2 + [
        ("unknown", 2)
    ] * 2


@pytest.mark.parametrize(
    ("column", "value", "is_guessed"),
    [
        ("latency_ms", 1500, False),
        ("Duration (s)", "1.5", False),
        ("latency", "1500 ms", False),
        ("latency", 1500, True),
        ("response_time", 1.5, True),
        ("duration", "00:00:01.5", False),
    ],
)
def test_a_report_on_logs_lists_what_to_read_and_has_their_latency(cli, jsonl, column, value, is_guessed):
    said = ["It opens at 9.", "It opens at 9, says Harlow Venn.", "It opens at 9 [4].", "I cannot answer that."]
    logs = (
        {"question": f"When does shop {n} open?", "response": text, "contexts": ["It opens at 9."], column: value}
        for n, text in enumerate(said)
    )
    assert ("has no unit" in cli("import", jsonl("logs.jsonl", logs)).err) == is_guessed
    report = cli("report --format json").json
    assert {one["response"]: one["reasons"] for one in report["worth_reading"]} == {
        said[1]: ['unsupported names or numbers: "Harlow Venn"'],
        said[2]: ["bad citation: [4]"],
        said[3]: ["refusal"],
    }
    assert report["analysis"][0]["p50"] == 1.5
    doubts = [line["support_doubt"] for line in cli("export").lines]
    assert doubts[0] < doubts[1] and doubts[3] is None and "support_doubt" in cli("export --format csv").out
    assert json.dumps(cli("export").lines[0]["tags"]) == "{}"


def test_one_lucky_reply_does_not_blame_the_order(cli, server, ferries):
    seen = Counter()

    def script(call):
        seen[call.user] += 1
        is_reordered = call.user.count("Noise") == 2 and call.user.index("Noise") > call.user.rindex("Relevant")
        return known_causes.reply("none" if is_reordered and seen[call.user] == 1 else "reading", call.user)

    server.script = script
    cli(f"{RUN} groq:m")
    assert {found["cause"] for found in cli("why --format json").json["causes"]} == {"reading"}
