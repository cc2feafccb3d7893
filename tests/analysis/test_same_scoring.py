"""Figures that stand side by side come from the same scoring, the same system and the same questions."""

import json
import random

import pytest

import workbench
from tests.support.application import Raw
from tests.support.driving import opened
from tests.support.server import Reply
from workbench import suites


def echo(call):
    return f"word {call.user.split()[-1]}"


@pytest.fixture
def upgraded(server, cli, cases, sql):
    """Two runs have the same responses. Older rules called all of the first run's responses wrong."""
    cases(20)
    server.script = lambda call: "nothing"
    cli("run -m groq:wrong --data cases.jsonl")
    server.script = echo
    for model in "ab":
        cli(f"run -m groq:{model} --data cases.jsonl")
    wrong = "SELECT opinions FROM run_results WHERE id = 1"
    sql(f"UPDATE run_results SET scorer = '2', opinions = ({wrong}) WHERE cell_id = 2")


def test_compare_scores_an_older_run_again_without_a_request(upgraded, server, cli):
    ran = cli("compare 2 3 --format json")
    assert [(item["a"], item["b"]) for item in ran.json["comparisons"]] == [(1, 1)]
    assert "Run 2 used different scoring rules" in ran.err and len(server.calls) == 60


def test_the_board_of_a_read_only_database_uses_the_same_rules(upgraded, database, sql):
    database.chmod(0o444)
    rows = workbench.board([2, 3])["rows"]
    assert {row["value"] for row in rows if row["metric"] == "accuracy"} == {1}
    assert sql("SELECT count(*) FROM run_results WHERE scorer = '2'") == [(20,)]


async def test_the_board_screen_uses_the_same_rules(upgraded, sql):
    async with opened("groq:a", data="cases.jsonl") as tui:
        await tui.press("5")
    assert sql("SELECT DISTINCT scorer FROM run_results") == [(str(suites._RULES),)]


@pytest.mark.parametrize("has_ids", [True, False])
def test_rewording_the_questions_does_not_hide_a_fall(has_ids, server, cli, jsonl):
    for wording in ("Say", "Tell"):
        rows = [{"input": f"{wording if n else 'Say'} {n}", "expected": f"word {n}"} for n in range(20)]
        jsonl("q.jsonl", [row | {"id": f"q{n}"} if has_ids else row for n, row in enumerate(rows)])
        server.script = lambda call: echo(call) if "Say" in call.user else "nothing"
        cli("run -m groq:a --data q.jsonl")
    ran = cli("compare 1 2 --fail-if-worse", status=1)
    assert ("A is better" if has_ids else "Only 1 of A's 20 questions") in ran.out and "level" not in ran.out


def test_unrelated_questions_with_the_same_ids_are_not_paired(server, cli, jsonl):
    server.script = echo
    for wording, answers in (("Say", "ab"), ("Tell", "ac")):
        jsonl("q.jsonl", [{"id": n, "input": f"{wording} {n}", "expected": answers[n]} for n in range(2)])
        cli("run -m groq:a --data q.jsonl")
    assert "no sample in common" in cli("compare 1 2", status=2).err


def test_a_function_that_retrieves_is_compared_with_one_that_takes_documents(cli, home):
    (home / "both.py").write_text(
        "def own(question): return 'No.'\ndef given(question, documents): return documents[0]"
    )
    for name in ("own", "given"):
        cli(f"run -m python:both:{name} --task noise --noise 0 --limit 8")
    cli("run -m python:both:own -m python:both:given --task noise --noise 0 --limit 8")
    for runs in ("1 2", "2 1", "3"):
        (item,) = cli(f"compare {runs} --format json").json["comparisons"]
        assert item["n"] == 8 and item["winner"]


@pytest.mark.parametrize(("old", "new"), [("/v1", "/v2"), ("k = 3", "k = 5")])
def test_a_run_is_not_resumed_on_another_system(old, new, shop, cli, cases, configure):
    settings = f'[applications.shop]\nurl = "{shop.url}/v1"\nanswer = "answer"\n'
    settings += 'body = { q = "{question}", k = 3, api_key = "first" }'
    configure(settings)
    shop.script = lambda request: Raw([b"{}"], status=400) if request.body["q"] == "Say 1" else {"answer": "word 0"}
    cli("run -m app:shop --data", cases(2), status=1)
    shop.script = lambda request: {"answer": "word 1"}
    configure(settings.replace(old, new))
    assert "would mix two systems" in cli("resume", status=2).err
    configure(settings.replace("first", "second"))
    cli("resume")


def figures(report):
    names = ("model", "task", "noise", "metric", "scoring", "k", "n", "value", "low", "high", "settings")
    return sorted(json.dumps([row[name] for name in names]) for row in report["rows"])


@pytest.mark.parametrize("seed", range(3))
def test_export_and_import_change_no_figure_and_lose_nothing(seed, server, cli, cases, configure, home, jsonl):
    luck = random.Random(seed)
    configure('[scorers.size]\nfunction = "checks:size"\nlower_is_better = true')
    (home / "checks.py").write_text("def size(response): return {'value': 1 / (len(response) - 3), 'reason': response}")

    def script(call):
        if call.model == "judge":
            return f"{luck.choice(['Yes', 'No'])}. Reason {call.number}."
        return luck.choice([echo(call), echo(call), "no.", "I cannot answer.", Reply(status=400)])

    server.script = script
    run = "run -m groq:a --vary temperature=0,1 --repeats 2 --concurrency 1 --judge groq:judge --scorer size --data"
    cli(run, cases(4), status=None)
    subject = next(line["subject"] for line in cli("export 1").lines if line["subject"])
    cli("labels import", jsonl("labels.jsonl", [{"subject": subject, "correct": False, "note": "A note."}]))
    cli("runs note 1 Important")
    cli("export 1 -o out.jsonl")
    cli("import out.jsonl --db other.db")

    before, after = (cli(f"report 1 --format json {db}", status=None).json for db in ("", "--db other.db"))
    assert figures(before) == figures(after)
    lines, again = (cli(f"export 1 {db}").lines for db in ("", "--db other.db"))
    assert lines == again
    assert all(word in json.dumps(again) for word in ("Reason", "A note.", "Important", '"lower_is_better": true'))


def test_importing_our_csv_keeps_its_arms_apart(server, cli):
    cli("run -m groq:a --prompt default --prompt cautious --vary temperature=0,1 --task noise --noise 0,0.4 --limit 2")
    cli("export 1 --format csv -o out.csv")
    cli("import out.csv --db other.db")
    rows = cli("report --format json --db other.db").json["rows"]
    cells = {(row["prompt"], row["noise"], row["settings"]["temperature"], row["n"]) for row in rows}
    assert len(cells) == 8 and {cell[-1] for cell in cells} == {2}


def test_a_broken_attempt_counts_as_money_spent(server, cli, cases, configure, no_backoff):
    configure('[prices."groq:a"]\ninput = 1000\noutput = 1000')
    replies = [Reply("word 0 and more", fault="drop"), Reply("word 0", stop="error"), "word 0"]
    server.script = lambda call: replies[call.number]
    spent = cli("run -m groq:a --format json --data", cases(1)).json["spent"]
    assert 0.22 < spent < 0.33  # two whole attempts cost $0.11 each, and the dropped one is estimated


def test_the_board_does_not_pool_two_systems_of_one_name(shop, cli, cases, configure):
    for path, limit in (("old", 4), ("new", 2)):
        configure(f'[applications.a]\nurl = "{shop.url}/{path}"\nanswer = "answer"\nbody = {{ q = "{{question}}" }}')
        cli(f"run -m app:a --limit {limit} --data", cases(4))
    board = cli("board --format json")
    assert board.figure()["n"] == 2 and "a different address or settings in run 1" in " ".join(board.json["notes"])


def test_repeats_in_our_csv_stay_repeats(server, cli, cases):
    server.script = echo
    before = cli("run -m groq:a --repeats 2 --format json --data", cases(5)).figure()
    cli("export 1 --format csv -o out.csv")
    cli("import out.csv --db other.db")
    assert cli("report --format json --db other.db").figure()["low"] == before["low"]
