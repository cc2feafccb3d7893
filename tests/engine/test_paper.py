import shutil
from collections import Counter

from tests.support.scripts import oracle
from tests.support.server import Reply
from workbench.config import data_folder
from workbench.datasets.loading import STARTER


def test_every_column_is_filled_and_the_judge_leaves_accuracy_alone(server, cli):
    server.script = lambda call: "yes" if call.model == "judge" else oracle(call)
    ran = cli("paper -m groq:x --judge groq:judge --data starter --limit 2 --format md")
    assert "The blank cells" not in ran.out and "IFEval" not in ran.out
    assert "95% interval, in points" in ran.err
    judged = {
        row["metric"] for row in cli("board --format json").json["rows"] if row["scoring"] == "judge" and row["n"]
    }
    assert {"rejection_rate", "error_detection_rate"} <= judged and "accuracy" not in judged


def test_one_estimate_covers_the_models_and_the_judge(server, cli):
    ran = cli(
        "paper -m groq:openai/gpt-oss-20b --judge groq:openai/gpt-oss-120b --data starter --dry-run --format json"
    )
    model, judge = ran.json["estimates"]
    assert (model["needed"], judge["needed"], judge["judge"]) == (170, 30, True)
    assert min(model["cost"], judge["cost"], model["seconds"]) > 0 and not server.calls


def test_a_run_that_stops_early_has_filled_every_table_evenly(server, cli, sql):
    server.script = lambda call: oracle(call) if call.number < 33 else Reply(status=401)
    cli("paper -m groq:x --data starter --concurrency 1", status=1)
    counts = sql("SELECT count(*) FROM results WHERE status = 'ok' GROUP BY task, settings")
    assert Counter(counts) == {(3,): 11}


def test_the_official_data_is_fetched_when_it_is_missing(server, cli, monkeypatch):
    def fetch(names, origin, *_):
        assert (names, origin) == (("en",), "clone")
        (folder := data_folder() / "official").mkdir(parents=True)
        for ours, theirs in (("noise", "refine"), ("integration", "int"), ("counterfactual", "fact")):
            shutil.copy(STARTER / f"{ours}.jsonl", folder / f"en_{theirs}.json")

    monkeypatch.setattr("workbench.datasets.official.fetch", fetch)
    for _ in range(2):  # a second fetch would fail
        assert len(cli("paper -m groq:x --from clone --limit 1 --format json").json["rows"]) > 11
