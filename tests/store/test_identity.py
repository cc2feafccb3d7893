"""A stored response is reused for exactly the same request, and for no other."""

from collections import Counter

import pytest

from workbench.store.responses import identity_of

REQUEST = {
    "endpoint": "http://127.0.0.1:1",
    "model": "groq:a",
    "parameters": {"max_tokens": 9, "temperature": 0},
    "messages_hash": "abc",
    "repeat": 1,
}
COUNTED = """
from pathlib import Path

def answer(question):
    if question == "Say 2" and Path("broken").exists():
        raise ValueError("down")
    with open("asked", "a") as log:
        print(question, file=log)
    return "no"
"""


@pytest.mark.parametrize(
    "change",
    [
        {"endpoint": "http://127.0.0.1:2"},
        {"model": "groq:b"},
        {"parameters": {"max_tokens": 9, "temperature": 1}},
        {"messages_hash": "abd"},
        {"repeat": 2},
    ],
)
def test_each_part_of_a_request_changes_its_identity(change):
    assert identity_of(**REQUEST | change) != identity_of(**REQUEST)


def test_the_order_of_the_parameters_does_not():
    assert identity_of(**REQUEST | {"parameters": {"temperature": 0, "max_tokens": 9}}) == identity_of(**REQUEST)


def test_importing_a_run_into_its_own_database_stores_no_response_twice(server, cli, sql):
    cli("run -m groq:a --task rejection --limit 3")
    cli("export -o run.jsonl")
    cli("import run.jsonl")
    assert sql("SELECT count(*) FROM responses") == [(3,)]


def test_an_application_is_asked_every_question_of_each_run_and_none_twice_on_resuming(home, cases, cli):
    (home / "counted.py").write_text(COUNTED)
    (home / "broken").touch()
    cli("run -m python:counted:answer --concurrency 1 --repeats 2 --data", cases(3), status=1)
    (home / "broken").unlink()
    cli("resume 1")
    cli("run -m python:counted:answer --data cases.jsonl")
    assert Counter((home / "asked").read_text().splitlines()) == {"Say 0": 3, "Say 1": 3, "Say 2": 3}
