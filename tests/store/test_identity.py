"""A stored response is reused for exactly the same request, and for no other."""

import pytest

from workbench.store.responses import identity_of

REQUEST = {
    "endpoint": "http://127.0.0.1:1",
    "model": "groq:a",
    "parameters": {"max_tokens": 9, "temperature": 0},
    "messages_hash": "abc",
    "repeat": 1,
}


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
