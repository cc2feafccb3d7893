"""A later scorer of the same name changes nothing about an earlier run."""

import shutil
from pathlib import Path

import pytest

RUN = "run -m groq:scripted --data cases.jsonl --scorer size --format json"


@pytest.fixture
def two_versions(server, cli, cases, configure, home):
    """Run 1 misses its target under a scorer that gives 150. Run 2 has a yes-or-no scorer where lower is better."""
    cases(4)
    server.script = lambda call: "word 0"
    configure('[scorers.size]\nfunction = "checks:size"')
    (home / "checks.py").write_text("def size(response): return 150")
    cli(RUN, "--target", "size=200", status=1)
    configure('[scorers.size]\nfunction = "checks:size"\nlower_is_better = true')
    (home / "checks.py").write_text("def size(response): return False")
    cli(RUN, "--temperature", "0.5")


def test_an_old_run_keeps_its_missed_target(two_versions, cli):
    (line,) = (line for line in cli("report 1 --format json", status=1).json["baseline"] if line["target"])
    assert (line["mean"], line["target"], line["met"]) == (150, 200, False)


def test_the_board_gives_each_version_its_own_column(two_versions, cli):
    page = cli("board --format md").out
    assert "size (version 1)" in page and "size (version 2)" in page


def test_a_run_of_release_3_whose_scorer_was_replaced_opens(database, cli):
    shutil.copy(Path(__file__).parent.parent / "fixtures/version-3.db", database)
    first = cli("report 1 --format json", status=1)
    assert first.figure("size")["value"] == 150 and first.figure("recall")["value"] == 1
    assert cli("report 2 --format json").figure("size")["value"] == 0.75
