import pytest

from tests.support.scripts import faulty, says_the_word
from tests.support.server import Reply

EACH = pytest.mark.parametrize("provider", ["groq", "anthropic", "openai"])
RUN = "run --data cases.jsonl --format json -m"


@EACH
def test_with_a_fifth_of_replies_faulty_all_300_are_answered_whole(provider, server, cli, cases, no_backoff):
    cases(300)
    server.script = faulty(says_the_word, 0.2)
    ran = cli(RUN, f"{provider}:x")
    assert (ran.json["failed"], ran.figure(scoring="exact")["k"]) == (0, 300)
    assert len(server.calls) > 345


@EACH
def test_a_stalled_stream_is_asked_again(provider, server, cli, cases, configure, no_backoff):
    cases(1)
    configure("timeout = 0.3")
    server.script = lambda call: says_the_word(call) if call.number else Reply("half of it", fault="stall")
    assert cli(RUN, f"{provider}:x").figure(scoring="exact")["k"] == 1


@EACH
@pytest.mark.parametrize("fault", ["cut", "drop", "event", "html"])
def test_a_stream_that_never_comes_whole_is_a_failure_and_no_wrong_answer(
    provider, fault, server, cli, cases, sql, no_backoff
):
    cases(2)
    server.script = lambda call: Reply("word 0 and more", fault=fault) if "0" in call.user else "word 1"
    ran = cli(RUN, f"{provider}:x", status=1)
    assert (ran.json["failed"], ran.figure()["k"], ran.figure()["n"]) == (1, 1, 1)
    assert sql("SELECT response, correct FROM results WHERE status = 'failed'") == [(None, None)]


@EACH
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(status=401), "the key was refused"),
        (Reply(status=404), "unknown or retired"),
        (Reply(status=400, error={"code": "model_decommissioned", "message": "gone"}), "unknown or retired"),
        (Reply(status=429, error={"code": "insufficient_quota", "message": "pay"}), "spend limit"),
        (Reply(status=400, error="Your credit balance is too low"), "spend limit"),
    ],
)
def test_a_hopeless_model_stops_at_once_while_the_others_go_on(provider, reply, words, server, cli, cases):
    cases(30)
    server.script = lambda call: reply if call.model == "bad" else says_the_word(call)
    ran = cli(RUN, f"{provider}:bad", f"{provider}:good", status=1)
    assert ran.err.count(words) == 1
    assert sum(call.model == "bad" for call in server.calls) <= 8
    assert ran.figure(model=f"{provider}:good")["k"] == 30


@pytest.mark.parametrize("reply", [Reply(status=413), Reply(status=400, error="prompt is too long: 300000 tokens")])
def test_a_prompt_that_is_too_long_fails_that_sample_alone(reply, server, cli, cases):
    cases(20)
    server.script = lambda call: reply if call.user == "Say 3" else says_the_word(call)
    ran = cli(RUN, "anthropic:x", status=1)
    assert (ran.json["failed"], ran.figure()["k"], len(server.calls)) == (1, 19, 20)


def test_a_server_that_is_not_there_is_named(cli, cases, dead_address, no_backoff):
    cases(20)
    assert f"cannot reach {dead_address}" in cli(RUN, "ollama:x", status=1).err


def test_a_spent_daily_quota_ends_the_run_resumably_and_says_when(server, cli, cases):
    cases(20)
    spent = Reply(status=429, error="Rate limit reached on tokens per day (TPD)", headers={"retry-after": "7200"})
    server.script = lambda call: spent if call.number >= 10 else says_the_word(call)
    ran = cli(RUN, "groq:x", status=1)
    assert "Resume in 2:00:00" in ran.err
    assert (ran.json["failed"], ran.json["pending"]) == (0, 10)
    server.script, server.calls = says_the_word, []
    assert cli("resume --format json").figure()["k"] == 20
    assert len(server.calls) == 10


def test_waiting_is_shown_with_its_reason_and_a_countdown(server, cli, cases):
    cases(2)
    empty = {
        "x-ratelimit-remaining-tokens": "0",
        "x-ratelimit-reset-tokens": "1.2s",
        "x-ratelimit-limit-tokens": "100",
    }
    server.script = lambda call: Reply(says_the_word(call), headers=empty)
    assert "groq:x: the allowance of tokens is used up, 0:0" in cli(RUN, "groq:x", "--concurrency", 1).err


@EACH
@pytest.mark.parametrize(
    ("sent", "stored"),
    [("a\ud800b", "a\ufffdb"), ("a\0b", "a\0b"), ("", ""), ("word " * 200_000, "word " * 200_000)],
    ids=["surrogate", "nul", "empty", "megabyte"],
)
def test_odd_responses_are_stored_and_exported(provider, sent, stored, server, cli, cases, sql):
    cases(1)
    server.script = lambda call: sent.replace(" ", "_") if len(sent) > 100 else sent
    cli(RUN, f"{provider}:x")
    assert sql("SELECT response FROM results")[0][0] == cli("export").lines[0]["response"] == stored.replace(" ", "_")


def test_a_steadily_refilling_daily_quota_says_when_the_rest_will_fit(server, cli, cases):
    cases(20)
    words = "Rate limit reached on requests per day (RPD): Limit 1000, Used 1000, Requested 1. Try again in 1m26.4s."
    server.script = lambda call: Reply(status=429, error=words)
    assert "The rest of the run, 20 requests, can be sent in 28:48" in cli(RUN, "groq:x", status=1).err


def test_a_daily_quota_that_the_headers_show_to_be_spent_ends_the_run(server, cli, cases):
    cases(21)
    spent = {f"x-ratelimit-{k}-requests": v for k, v in {"remaining": "0", "limit": "1000", "reset": "24h"}.items()}
    server.script = lambda call: Reply("word", headers=spent)
    assert "20 requests, can be sent in 28:48" in cli(RUN, "groq:x", "--concurrency", 1, status=1).err
