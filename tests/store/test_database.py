import shutil
import sqlite3
from pathlib import Path

import pytest

from workbench.config import Config
from workbench.engine.planning.plan import make_plan
from workbench.errors import StoreError
from workbench.store.database import Store
from workbench.store.runs import get_run

FIXTURES = Path(__file__).parent.parent / "fixtures"
RUN = "run -m groq:x --task noise --noise 0 --limit 20"


def newer(path, sql):
    Store(path).close()
    sql("PRAGMA user_version = 99")


def damaged(path, sql):
    shutil.copy(FIXTURES / "version-1.db", path)
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * (len(content) - 8192))


def read_only(path, sql):
    Store(path).close()
    path.chmod(0o444)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "newer rgb-workbench"),
        (damaged, "damaged"),
        (read_only, "read-only"),
        (lambda path, sql: sql("CREATE TABLE runs (id)"), "another program's database"),
        (lambda path, sql: path.write_text("just a note " * 50), "not a SQLite database"),
    ],
)
def test_an_unusable_database_gets_a_clear_message_and_is_left_untouched(spoil, words, database, sql, server, cli):
    spoil(database, sql)
    before = database.read_bytes()
    said = cli(RUN, status=2).err
    assert words in said and str(database) in said
    with pytest.raises(StoreError, match=words):
        Store(database)
    assert (database.read_bytes(), server.calls) == (before, [])


def test_a_read_only_database_can_still_be_reported_on(database, cli):
    shutil.copy(FIXTURES / "version-1.db", database).chmod(0o444)
    assert cli("report 2 --format json").json["run"] == 2


def test_the_results_view_has_the_promised_columns_in_plain_sqlite(database, server, cli):
    cli(RUN)
    connection = sqlite3.connect(database)
    cursor = connection.execute("SELECT *, json_array_length(documents) FROM results")
    promised = (
        "run_id response_id dataset sample_id task noise model prompt repeat status question documents response "
        "reasoning correct rejected flagged borderline labelled latency_s input_tokens output_tokens cost_usd"
    )
    assert " ".join(column[0] for column in cursor.description).startswith(promised)
    assert [row[-1] for row in cursor] == [5] * 20
    connection.close()


def test_a_database_of_the_first_version_opens_whole(database, cli, sql):
    """Every later migration is held to this. The fixture is never made again."""
    shutil.copy(FIXTURES / "version-1.db", database)
    view = sql("SELECT * FROM results")
    runs = cli("runs --format json").json
    assert [(run["kind"], run["status"], run["answered"], run["failed"], run["pending"]) for run in runs] == [
        ("run", "capped", 2, 0, 2),
        ("import", "done", 1, 0, 0),
        ("ab", "done", 8, 0, 0),
        ("run", "done", 23, 1, 0),
    ]
    assert [row[: len(view[0])] for row in sql("SELECT * FROM results")] == view
    exported = [line for run in runs for line in cli("export", run["run"]).lines]
    assert len(exported) == len(view) == 35
    assert {line["task"] for line in exported} == {
        "noise",
        "rejection",
        "integration",
        "counterfactual",
        "ifeval",
        "cases",
    }
    assert any(line["judge"] for line in exported) and any(line["reasoning"] for line in exported)
    assert [label["note"] for label in cli("labels export").lines] == ["model-labelled"]
    assert (
        cli("report 1 --format json", status=1).json["baseline"] and cli("compare 2 --format json").json["comparisons"]
    )
    assert "{question}" in cli("prompts mine@1").out


def test_prompt_and_config_files_of_the_first_version_are_read_whole(monkeypatch):
    from workbench.config import Endpoint, PhraseSettings, Price, load_config
    from workbench.transfer.prompts import read_prompt

    monkeypatch.setenv("RGB_WORKBENCH_CONFIG", str(FIXTURES / "config-1.toml"))
    config = load_config()
    assert (config.timeout, config.author) == (90, "lab")
    assert config.endpoints == {"lab": Endpoint("http://127.0.0.1:8000/v1", "LAB_KEY")}
    assert config.prices == {"lab:big": Price(1, 2, 0.5, 1.5)}
    assert config.phrases == PhraseSettings(("beyond my ken",), ("does not add up",), ("unknown",), 90, 80)
    assert set(read_prompt(FIXTURES / "prompt-1.toml").templates) == {"", "zh", "no_documents"}


def test_release_1s_cells_labels_and_imports_are_still_known(database, cli, sql, jsonl):
    shutil.copy(FIXTURES / "version-1.db", database)
    (label,) = sql("SELECT subject FROM labels")
    keys = {key for (key,) in sql("SELECT setup FROM cells WHERE run_id = 2")}
    with Store(database) as store:
        plan = make_plan(store, get_run(store, 2).spec.changed(prompts=("default", "mine@1")), Config())
    assert {plan.cell_key(arm, condition) for arm in plan.arms for condition in plan.conditions} == keys
    theirs = jsonl("theirs.jsonl", [{"subject": label[0], "flagged": True, "author": "other"}])
    assert "1 added" in cli("labels import", theirs).out
    assert sql("SELECT DISTINCT flagged FROM results WHERE labelled") == [(1,)]
    (line,) = cli("export 3").lines
    again = jsonl("again.jsonl", [{"question": line["question"], "answer": line["answer"], "response": line["raw"]}])
    assert "nothing was added" in cli("import", again, "--model", line["model"]).out


def test_a_read_only_database_of_release_1_is_left_as_it_was(database, cli):
    shutil.copy(FIXTURES / "version-1.db", database).chmod(0o444)
    assert cli("board --format json").json["rows"]
    assert database.read_bytes() == (FIXTURES / "version-1.db").read_bytes()


def test_the_files_of_version_2_open_whole(database, cli, sql, configure):
    shutil.copy(FIXTURES / "version-2.db", database)
    (sweep,) = (run for run in cli("runs --format json").json if run.get("name") == "sweep")
    notes = " ".join(cli("report --format json", sweep["run"]).json["notes"])
    assert "People disagree on 1 response" in notes and "corrected for 1 sample" in notes
    assert sql("SELECT DISTINCT retrieved FROM results WHERE retrieved IS NOT NULL") == [('["A passage."]',)]
    configure((FIXTURES / "config-2.toml").read_text())
    sent = cli("run -m quick --task noise --dry-run --format json --prompt", FIXTURES / "prompt-2.toml").json[
        "messages"
    ]
    assert [message["content"][:4] for message in sent[0]] == ["Who?", "Ito.", "[1] "]


def test_a_reader_sees_one_state_while_a_run_goes_on(server, cli, database):
    cli(RUN)
    with Store(database, write=False) as reader:
        before = reader.all("SELECT * FROM results")
        cli(RUN.replace(":x", ":y"))
        assert reader.all("SELECT * FROM results") == before
        with pytest.raises(StoreError):
            reader.execute("DELETE FROM labels")
