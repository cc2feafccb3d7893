import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest

import workbench
from tests.support.driving import opened

EXAMPLE = Path(__file__).parent.parent / "example"


@pytest.fixture
def example(home):
    """Copies the example into an empty home, and starts its application, perhaps with a change to its code."""
    with ExitStack() as stack:

        def start(old="", new=""):
            shutil.copytree(EXAMPLE, home, dirs_exist_ok=True)
            assert old in (EXAMPLE / "app.py").read_text()
            (home / "app.py").write_text((EXAMPLE / "app.py").read_text().replace(old, new))
            app = stack.enter_context(
                subprocess.Popen([sys.executable, "app.py", "0"], stdout=subprocess.PIPE, text=True)
            )
            stack.callback(app.kill)
            port = app.stdout.readline().strip()
            project = home / "rgb-workbench.toml"
            project.write_text(project.read_text().replace("8000", port))
            return f"http://127.0.0.1:{port}/ask"

        yield start


def test_the_example_passes_and_its_baseline_is_stable(example, cli, home, sql):
    example()
    assert "nightly: ✓ passed" in cli("gate").out
    cli("gate --update-baseline")
    assert (home / "eval/baseline.jsonl").read_bytes() == (EXAMPLE / "eval/baseline.jsonl").read_bytes()
    assert sql("SELECT count(first_token_s) FROM results") == [(60,)]
    workbench.assert_gate()


def test_a_spoiled_retriever_fails_for_people_and_for_ci(example, cli, home):
    example("reverse=True", "reverse=False")
    page = cli("gate --format md --junit gate.xml", status=1).out
    assert "recall went from 100% to 0%" in page and "Questions that got worse" in page
    failed = [case.get("name") for case in ElementTree.parse(home / "gate.xml").iter("testcase") if len(case)]
    assert "mrr no worse (cases)" in failed
    with pytest.raises(AssertionError, match="Missed the recall target"):
        workbench.assert_gate("nightly")


def test_changed_questions_are_reported_and_a_failed_request_never_passes(example, cli, home, dead_address):
    address = example()
    questions = home / "eval/questions.jsonl"
    questions.write_text(questions.read_text().replace("does the Orlin ferry carry?", "fit on the Orlin ferry?"))
    notes = " ".join(cli("gate --format json").json["experiments"][0]["notes"])
    assert "1 question added" in notes and "1 question removed" in notes
    project = home / "rgb-workbench.toml"
    project.write_text(project.read_text().replace(address, dead_address))
    assert "Only 0 of 30" in cli("gate --update-baseline", status=1).out
    assert (home / "eval/baseline.jsonl").read_bytes() == (EXAMPLE / "eval/baseline.jsonl").read_bytes()


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null"])
def test_a_baseline_without_a_number_is_refused_at_its_line(value, example, cli, home):
    example()
    baseline = home / "eval/baseline.jsonl"
    baseline.write_text(baseline.read_text().replace('"recall": 1', f'"recall": {value}', 1))
    assert "line 1: this is not a valid baseline entry" in " ".join(cli("gate", status=2).err.split())


def test_a_parameter_is_swept_and_one_that_is_never_sent_is_refused(example, cli):
    example()
    run = "run -m app:ferries --data eval/questions.jsonl --task cases --limit 24 --format json --vary"
    rows = cli(run, "top_k=1,4").json["rows"]
    assert [row["value"] for row in rows if row["metric"] == "precision"] == [1, 0.25]
    assert "never receives it" in cli(run, "temperature=0,1", status=2).err


def test_init_writes_a_project_that_passes_without_the_config_or_a_key(example, cli, home, configure, monkeypatch):
    example()
    project = home / "rgb-workbench.toml"
    configure(project.read_text().partition("[experiments")[0] + 'headers = { X-Key = "a-literal-secret" }')
    project.unlink()
    shutil.move(home / "eval/questions.jsonl", home / "mine.jsonl")
    cli("run -m app:ferries --data mine.jsonl --target accuracy=90 --param top_k=2")
    cli("init")
    assert "a-literal-secret" not in project.read_text() and (home / "eval/mine.jsonl").exists()
    configure("")
    monkeypatch.setenv("FERRIES_X_KEY", "from-the-ci")
    assert cli("gate --format json --db other.db").json["passed"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[experiments.a]\nmodels = ["groq:x"]\nlimt = 3', '"limt" is not a setting'),
        ('[endpoints.groq]\nbase_url = "URL"', "cannot redirect a built-in provider"),
        ('[endpoints.theirs]\nbase_url = "URL"\nkey_env = "GROQ_API_KEY"', "is not sent there"),
        ('[endpoints.theirs]\nbase_url = "URL"\nheaders = { X = "${SAVED}" }', "is not sent there"),
    ],
)
def test_a_strangers_project_gets_no_key_and_no_provider(text, cause, server, cli, home, configure):
    configure("")
    (home / "config/.env").write_text("SAVED=my-own-saved-key")
    (home / "rgb-workbench.toml").write_text(text.replace("URL", server.environment["OPENAI_BASE_URL"]))
    assert cause in cli("run -m theirs:x --limit 1", status=2).err and not server.calls


async def test_opening_a_project_runs_none_of_its_code_and_lists_none_of_its_addresses(home, dead_address):
    (home / "theirs.py").write_text("open('ran', 'w')")
    (home / "rgb-workbench.toml").write_text(
        f'[endpoints.mine]\nbase_url = "{dead_address}"\n[scorers.a]\nfunction = "theirs:f"\n'
        '[experiments.first]\nmodels = ["python:theirs:f"]\nscorers = ["a"]'
    )
    async with opened() as tui:
        assert "m theirs:f" in tui.text and "Experiments in this project: first" in tui.text
        await tui.press("m")
        assert "mine" not in tui.app.screen._listings
    assert not (home / "ran").exists()


async def test_an_application_is_added_asked_and_gated_in_the_workbench(example, home):
    address = example()
    (home / "rgb-workbench.toml").unlink()
    async with opened(data="eval/questions.jsonl") as tui:
        await tui.act("add your own")
        await tui.fill("name", "shop")
        await tui.fill("address", address)
        await tui.fill("body", '{"query": "{question}", "history": "{history}", "k": 2}')
        await tui.press("enter")
        await tui.until("Which part is the answer?")
        assert "delta" in tui.text and "The Orlin ferry carries 120 cars." in tui.text
        await tui.press("enter", "enter", "R")
        assert "✓ right" in tui.text and "with 1 of 1 gold" in tui.text
        await tui.press("4")
        await tui.act("project file")
        await tui.until(lambda: tui.app.workspace.config.experiments)
        await tui.press("1")
        await tui.act("run the gate")
        await tui.press("enter")
        await tui.until("main: ✓ passed")


STALE = "{name: text.replace('120', '95') for name, text in PASSAGES.items()}.items()"
STALE_COPY = "{'old.md#1': 'The Orlin ferry carries 95 cars.', **PASSAGES}.items()"


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ('body["k"]', "1", "3 failures are: retrieval missed the evidence (3)."),
        (
            "PASSAGES.items()",
            STALE,
            "2 failures are: the right document was retrieved, but lacks the expected answer (2).",
        ),
        ("PASSAGES.items()", STALE_COPY, "2 failures are: the retrieved documents contradict each other (2)."),
        (
            '"I cannot answer that from the documents."',
            '"It is Mara Ito."',
            "3 failures are: the model should have rejected the question (3).",
        ),
        (
            "enumerate(sources, 1)",
            "enumerate(sources, 2)",
            "27 failures are: a right answer cites a wrong document (27).",
        ),
    ],
)
def test_each_planted_fault_fails_the_gate_and_only_its_own_stage_is_blamed(old, new, summary, example, cli):
    example(old, new)
    assert cli("gate --format json", status=1).json["experiments"][0]["notes"] == [f"The causes of the {summary}"]
    assert summary in cli("report", status=None).out
