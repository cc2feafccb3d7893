import os

import pytest

from tests.support.scripts import says_the_word
from workbench.config import Config
from workbench.datasets import loading
from workbench.engine import read_ahead
from workbench.engine.planning import plan
from workbench.store.database import Store


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(read_ahead, "SIZES", range(1 << 30))
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_a_file_that_is_read_ahead_gives_the_same_run(server, cli, cases, monkeypatch):
    server.script = says_the_word
    command = f"run -m groq:x --data {cases(5)} --format json"
    monkeypatch.setattr(plan, "load_dataset", None)  # so only the worker can have read it
    assert cli(command, "--limit", "3").figure()["k"] == 3
    assert cli(command).figure()["k"] == 5 and len(server.calls) == 5


def test_its_errors_get_their_message(server, cli, jsonl):
    path = jsonl("bad.jsonl", [{"question": "Who?", "answer": "Ito"}, {"question": "When?", "answer": ""}])
    ran = cli(f"run -m groq:x --limit 1 --data {path}", status=2)
    assert 'line 2: "answer"' in ran.err and not server.calls


def test_a_file_that_must_borrow_noise_is_left_to_the_process_that_shows_progress(jsonl):
    rows = [{"question": f"Who keeps gate {n}?", "answer": f"Ito{n}", "positive": [f"Ito{n} does."]} for n in range(3)]
    path = str(jsonl("qa.jsonl", rows))
    with read_ahead.ReadAhead(read_ahead.RunSpec(("groq:x",), path, limit=1)) as ahead:
        assert ahead.dataset() is None
    assert all(sample.negative for sample in loading.load_dataset(path))


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_a_dataset_that_is_cut_for_a_limit_gives_the_same_questions(tmp_path, limit):
    whole = loading.load_dataset("starter")
    cut = whole.cut_for(limit)
    spec = read_ahead.RunSpec(("groq:x",), "starter", limit=limit)
    with Store(tmp_path / "plans.db") as store:
        from_whole = plan.make_plan(store, spec, Config(), whole)
        from_cut = plan.make_plan(store, spec, Config(), cut)
    assert len(list(cut)) < len(list(whole))
    assert list(from_cut.questions()) == list(from_whole.questions())
