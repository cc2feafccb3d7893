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
