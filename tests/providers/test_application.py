import json
import subprocess
import sys

import pytest


@pytest.fixture
def application(home, cases):
    cases(3)
    yield (home / "own_app.py").write_text
    sys.modules.pop("own_app", None)


RUN = "run -m python:own_app:answer --format json"


@pytest.mark.parametrize(
    "source",
    [
        "def answer(text): return text.replace('Say', 'word')",
        "async def answer(question): return {'answer': question.replace('Say', 'word')}",
        "def answer(*, messages): print('noise'); return messages[-1]['content'].replace('Say', 'word')",
    ],
)
def test_a_function_gets_what_it_names(application, cli, source):
    application(source)
    assert cli(RUN, "--data", "cases.jsonl").figure()["k"] == 3


def test_it_gets_the_documents(application, cli):
    application("def answer(documents): return ' '.join(documents)")
    assert cli(RUN, "--task", "noise", "--noise", "0").figure(scoring="exact")["value"] == 1


def test_its_exceptions_are_failed_requests_that_resume_retries_alone(application, cli):
    application("calls = []\ndef answer(q):\n calls.append(q)\n return 'word' if len(calls) != 2 else 1 / 0")
    ran = cli(RUN, "--data", "cases.jsonl", status=1)
    assert (ran.json["failed"], ran.figure()["n"]) == (1, 2)
    assert ran.json["failures"][0]["error"] == "ZeroDivisionError: division by zero"
    assert cli("resume --format json").figure()["n"] == 3
    assert len(sys.modules["own_app"].calls) == 4
    assert cli(RUN, "--data", "cases.jsonl").json["reused"] == 0


def test_its_stages_show_where_time_and_money_go(application, cli):
    stages = "{'retrieve': {'seconds': 3, 'cost': 0.01}, 'write': {'seconds': 1, 'cost': 0.03}}"
    application(f"def answer(q): return {{'answer': 'x', 'token_usage': {{'input_tokens': 5}}, 'stages': {stages}}}")
    (analysis,) = cli(RUN, "--data", "cases.jsonl").json["analysis"]
    shares = {(part["of"], part["name"]): part["share"] for part in analysis["portions"]}
    assert shares["time", "stage retrieve"] == shares["cost", "stage write"] == pytest.approx(0.75)
    assert analysis["cost"] == pytest.approx(0.04)


@pytest.mark.parametrize(
    ("source", "cause"), [("import nothing_here", "ModuleNotFoundError"), ("def answer(a, b): pass", 'parameter "a"')]
)
def test_one_that_cannot_be_called_is_an_error_before_the_run(application, cli, source, cause):
    application(source)
    assert cause in cli(RUN, status=2).err


def test_one_that_always_raises_stops_the_model_and_shows_no_key(application, cli, cases, monkeypatch):
    cases(30)
    monkeypatch.setenv("SEARCH_API_KEY", "hunter2hunter2")
    application("import os\ndef answer(q): raise KeyError(q + os.environ['SEARCH_API_KEY'])")
    ran = cli(RUN, "--data", "cases.jsonl", status=1)
    assert (ran.json["failed"], ran.json["pending"], "hunter2" in ran.out + ran.err) == (5, 25, False)


@pytest.mark.parametrize(
    "odd",
    [
        "return float('nan')",
        "return {'answer': 'x', 'cost': 10**400}",
        "return {'answer': b'x'}",
        "raise asyncio.CancelledError",
        "asyncio.current_task().cancel(); await asyncio.sleep(1)",
        "raise KeyboardInterrupt",
        "await asyncio.sleep(1000)",
    ],
)
def test_an_odd_ending_fails_that_request_alone(odd, application, cli, configure):
    configure("timeout = 2" if "1000" in odd else "")
    application(f"import asyncio\nasync def answer(q):\n if q == 'Say 1': {odd}\n return q")
    ran = cli(RUN, "--data", "cases.jsonl", status=1)
    assert (ran.json["failed"], ran.figure()["n"]) == (1, 2)


def test_neither_its_subprocesses_nor_its_hanging_spoil_the_json(application, configure):
    configure("timeout = 2")
    application(
        "import atexit, os, time\nos.system('echo loading')\natexit.register(print, 'bye')\n"
        "def answer(q):\n os.system('echo noise')\n time.sleep(1000 if q == 'Say 1' else 0)\n return q"
    )
    command = [sys.executable, "-m", "workbench", *RUN.split(), "--data", "cases.jsonl"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    assert (report["failed"], report["pending"]) == (1, 0)
