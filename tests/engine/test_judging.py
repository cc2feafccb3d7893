import shutil
from pathlib import Path

import pytest

import workbench
from tests.support.scripts import says_the_word
from workbench.config import Config
from workbench.engine.grading.labelling import correct_answer
from workbench.store.database import Store
from workbench.store.runs import delete_run

RUN = "run -m groq:x --data cases.jsonl --concurrency 1"


@pytest.fixture
def three_right(server, cli, cases):
    cases(3)
    server.script = lambda call: "yes" if call.model == "judge" else says_the_word(call)
    cli(RUN)


def correct(database, answer):
    with Store(database) as store:
        correct_answer(store, 1, ((answer,),), Config())


def test_a_verdict_on_an_old_expected_answer_is_set_aside_until_that_answer_is_back(three_right, cli, database):
    cli("judge -m groq:judge")
    correct(database, "Paris")
    report = cli("report --format json")
    assert (report.figure()["k"], report.figure(scoring="judge")["n"]) == (2, 2)
    assert any("cover only 2 of 3" in note for note in report.json["notes"])
    correct(database, "word 0")
    assert cli("report --format json").figure(scoring="judge")["n"] == 3


def test_a_verdict_that_arrives_after_a_correction_does_not_count(three_right, server, cli, database):
    server.script = lambda call: correct(database, "Paris") or "yes"
    assert cli("judge -m groq:judge --concurrency 1 --format json").figure()["k"] == 2


def test_an_imported_verdict_on_an_answer_that_is_corrected_here_does_not_count(three_right, cli, database, home):
    cli(RUN, "--fresh", "--judge", "groq:judge", "--db", "other.db")
    cli("export --db other.db -o judged.jsonl")
    correct(database, "Paris")
    cli("import judged.jsonl")
    assert cli("report --format json").figure()["k"] == 2


def test_verdicts_for_a_deleted_run_land_on_no_other(three_right, server, cli, database, sql):
    def replace_the_run(call):
        with Store(database) as store:
            delete_run(store, 1)
        workbench.run("groq:x", "cases.jsonl")
        return "no"

    server.script = replace_the_run
    assert "the run was deleted" in cli("judge 1 -m groq:judge --concurrency 1", status=2).err
    assert sql("SELECT run_id, correct FROM results") == [(2, 1)] * 3
    assert [call.model for call in server.calls].count("judge") == 1


def test_release_2s_verdict_on_an_old_answer_is_dropped_and_one_on_the_new_stays(database, sql, cli):
    shutil.copy(Path(__file__).parent.parent / "fixtures/version-2-corrected.db", database)
    assert sql("SELECT sample_id, correct FROM results") == [("1", 1), ("2", 1), ("3", 1)]
    assert cli("report --format json").figure(scoring="judge")["n"] == 2
    assert sql("SELECT sample_id, correct FROM results") == [("1", 0), ("2", 1), ("3", 1)]
