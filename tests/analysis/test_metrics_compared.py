import pytest

from tests.support.scripts import REJECTION, says_the_word


@pytest.fixture
def same_accuracy_more_refusals(server, cli, cases):
    cases(20)
    misses = {"a": "no", "b": REJECTION}
    server.script = lambda call: misses[call.model] if int(call.user[4:]) < 10 else says_the_word(call)
    for model in misses:
        cli(f"run --data cases.jsonl -m groq:{model}")


def test_every_metric_that_is_named_is_compared(same_accuracy_more_refusals, cli):
    ran = cli("compare 1 2 --metric refusal_rate --metric accuracy --fail-if-worse --format json", status=1)
    assert [(one["metric"], one["winner"]) for one in ran.json["comparisons"]] == [
        ("refusal_rate", "a"),
        ("accuracy", None),
    ]
    assert '"nonsense"' in cli("compare 1 2 --metric nonsense --metric accuracy", status=2).err


def test_without_a_metric_the_others_that_got_worse_are_named(same_accuracy_more_refusals, cli):
    ran = cli("compare 1 2 --fail-if-worse")
    assert "also worse: groq:a vs groq:b, cases, refusal_rate" in ran.err
    assert "B is worse on needless rejection: 0% to 50%" in ran.out
    assert "refusal" not in cli("compare 2 1 --fail-if-worse").err
