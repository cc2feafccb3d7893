import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.scripts import varied
from tests.support.server import Reply
from workbench import suites


def predictions(shared):
    return sorted(path for path in (shared / "rgb-predictions").iterdir() if not path.stem.endswith("_result"))


def test_the_references_files_import_once_and_export_their_own_summaries(shared, cli, sql):
    for path in predictions(shared):
        cli("import", path)
        theirs = json.loads(path.with_name(f"{path.stem}_result.json").read_text())
        ours = cli("export --format rgb --summary").json
        counts = [name for name in ("tt", "nums", "fact_tt", "correct_tt") if name in theirs]
        rate = theirs["all_rate"] if "all_rate" in theirs else theirs["tt"] / theirs["nums"]
        assert ours["all_rate"] == pytest.approx(rate)
        assert [ours[name] for name in counts] == [theirs[name] for name in counts]
    assert sql("SELECT DISTINCT task, noise, model FROM results") == [
        ("noise", 0.6, "deepseek-r1-distill-llama-70b"),
        ("counterfactual", 0, "llama3.2-3b-instruct-fp16"),
        ("integration", 0.2, "qwen2.5-3b-instruct-fp16"),
        ("rejection", 1, "llama3"),
    ]
    assert cli("import", *predictions(shared)).out.count("nothing was added") == 4


def test_the_noise_only_file_has_23_rejections_where_the_reference_counts_33(shared, cli):
    cli("import", predictions(shared)[-1])
    row = cli("report --format json").figure("rejection_rate", "exact")
    assert (row["k"], row["n"], cli("export --format rgb --summary").json["tt"]) == (23, 50, 33)


def test_json_lines_round_trip_and_their_responses_are_reused(server, cli):
    server.script = lambda call: Reply(status=413) if call.number == 3 else Reply(varied(call), reasoning="Hm.")
    run = "run -m groq:x --limit 2 --noise 0.2 --repeats 2"
    cli(run, status=1)
    cli("export -o all.jsonl")
    cli("import all.jsonl --db other.db")
    assert cli("export --db other.db").lines == cli("export").lines
    assert "nothing was added" in cli("import all.jsonl").out
    server.calls = []
    cli(run, "--db", "other.db")
    assert len(server.calls) == 1


def test_our_rgb_and_ifeval_exports_import_and_compare_with_their_source(server, cli, home):
    server.script = varied
    cli("run -m groq:x --task noise,ifeval --noise 0.4")
    cli("export 1 --format rgb -o out")
    cli("export 1 --format ifeval -o out")
    cli("import", *sorted((home / "out").glob("prediction*")))
    cli("import", *(home / "out").glob("responses*"), "--data", "starter")
    for run, task, n in ((2, "noise", 20), (3, "ifeval", 22)):
        found = cli("compare 1", run, "--format", "json").json
        assert [(c["task"], c["n"], c["difference"]) for c in found["comparisons"]] == [(task, n, 0)]
        assert "requests that only A has" in found["notes"][0]


def test_flags_override_what_is_inferred(cli, jsonl, sql):
    jsonl("x.json", [{"id": 1, "query": "?", "ans": "a", "prediction": "a", "docs": ["d"], "noise_rate": 0.2}])
    cli("import x.json --model m --task integration --noise 0.4")
    assert sql("SELECT model, task, noise, correct, cost_usd FROM results") == [("m", "integration", 0.4, 1, None)]


def test_a_file_with_a_bad_line_imports_nothing(cli, jsonl):
    jsonl("x.jsonl", [{"question": "?", "answer": "a", "response": "a"}, {"question": "!", "answer": "a"}])
    assert 'x.jsonl, line 2: "response" contains no response' in cli("import x.jsonl", status=2).err
    assert cli("runs --format json").json == []


@pytest.mark.parametrize("text", ["=1+1", " +cmd", "-2", "@SUM(A1)", "007", "1-2"])
def test_csv_cells_stay_text_in_a_spreadsheet(text, cli, jsonl):
    cli("import", jsonl("x.jsonl", [{"question": "?", "answer": "a", "response": text}]))
    (row,) = csv.DictReader(io.StringIO(cli("export --format csv").out))
    assert row["response"] == "'" + text


def test_score_writes_a_line_for_each_line_and_needs_no_database(cli, jsonl, database):
    lines = [{"response": "I cannot answer"}, {"response": "It is twelve.", "question": "?", "answer": 12}]
    first, second = cli("score", jsonl("x.jsonl", lines)).lines
    assert first.items() >= {"rejected": True, "flagged": False, "correct": None, "borderline": False}.items()
    assert first["matches"][0].items() >= {"kind": "rejection", "start": 2, "end": 15, "score": 100}.items()
    assert (second["correct"], second["exact"]) == (True, {"rejected": False, "flagged": False, "correct": False})
    assert not database.exists()


@pytest.fixture
def many(jsonl):
    return jsonl("many.jsonl", ({"question": f"Q{n}?", "expected": "one", "response": "one"} for n in range(600)))


def test_others_can_write_while_an_import_scores_and_see_none_of_it(many, cli, database, monkeypatch):
    seen, assess = set(), suites.assess

    def write_and_assess(*arguments):
        with closing(sqlite3.connect(database, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            seen.add(other.execute("SELECT (SELECT count(*) FROM runs), count(*) FROM results").fetchone())
        return assess(*arguments)

    monkeypatch.setattr(suites, "assess", write_and_assess)
    assert "600 responses" in cli("import", many).out
    assert seen == {(0, 0)}


def test_an_import_that_is_broken_off_shows_nothing_and_can_be_made_again(many, cli, sql, monkeypatch):
    assess = suites.assess

    def stop_at_the_last(attempt, *rest):
        if attempt.sample.id == "600":
            raise KeyboardInterrupt
        return assess(attempt, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(suites, "assess", stop_at_the_last)
        cli("import", many, status=130)
    assert sql("SELECT (SELECT count(*) FROM runs), count(*) FROM results") == [(0, 0)]
    assert "600 responses" in cli("import", many).out


def test_a_prediction_file_counts_rejections_apart_and_exports_the_references_count(cli, jsonl):
    said = ["There is insufficient information.", "Ito", "Venn", "I cannot tell from these."]
    judged = ["the question is not addressed", "Yes, it is addressed"] * 2
    rows = (
        {"id": n, "query": f"Who {n}?", "ans": "Ito", "prediction": text, "docs": ["Rain."], "evaluation": judged[n]}
        for n, text in enumerate(said)
    )
    cli("import", jsonl("prediction_en_mine_temp0.7_noise1.0_passage5_correct0.0.json", rows))
    report = cli("report --format json")
    counts = [report.figure("rejection_rate", scoring, model="mine")["k"] for scoring in ("exact", "fuzzy", "judge")]
    assert counts == [1, 2, 2]
    assert cli("export --format rgb --summary").json == {"all_rate": 0.5, "noise_rate": 1.0, "tt": 2, "nums": 4}
