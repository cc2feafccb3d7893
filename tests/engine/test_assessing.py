import sys

import pytest

from workbench import suites
from workbench.engine.grading import scoring_process, worker_process

VERDICTS = """SELECT c.task, c.noise, i.sample, i.status, i.opinions, i.doubt, i.reason, i.scorer
    FROM run_results i JOIN cells c ON c.id = i.cell_id WHERE c.run_id = {} ORDER BY 1, 2, 3"""


@pytest.fixture
def scored_here(monkeypatch):
    """Every run counts as long. Gives the responses that this process went on to score."""
    seen, real = [], suites.assess
    monkeypatch.setattr(suites, "assess", lambda *case: seen.append(case) or real(*case))
    monkeypatch.setattr(scoring_process, "WORTH_A_PROCESS", 1)
    monkeypatch.setattr(scoring_process.os, "cpu_count", lambda: 2)
    return seen


def test_a_long_run_is_scored_elsewhere_with_the_same_verdicts(server, cli, sql, configure, scored_here, monkeypatch):
    configure('[phrases]\nrejection = ["the answer is"]')
    cli("run -m groq:x --limit 3")
    assert not scored_here
    monkeypatch.setattr(scoring_process, "WORTH_A_PROCESS", 10**6)
    cli("run -m groq:x --limit 3")
    assert len(scored_here) > 20
    assert sql(VERDICTS.format(1)) == sql(VERDICTS.format(2))


def test_modules_in_the_working_folder_do_not_reach_the_scoring(server, cli, home, scored_here):
    (home / "json.py").write_text("raise SystemExit")
    cli("run -m groq:x --limit 1")
    assert not scored_here


@pytest.mark.parametrize("start", ["pass", "print('no pickle')", "import sys; sys.stdin.buffer.read(1)", None])
def test_a_run_is_scored_whole_when_its_scoring_process_fails(server, cli, scored_here, monkeypatch, start):
    if start:
        monkeypatch.setattr(worker_process, "_START", start)
    else:
        monkeypatch.setattr(sys, "executable", "no-such-python")
    assert cli("run -m groq:x --task noise --noise 0 --limit 5 --format json").figure()["n"] == 5
    assert len(scored_here) == 5
