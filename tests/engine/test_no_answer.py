"""No answer is not a wrong answer."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.scripts import says_the_word
from tests.support.server import Reply
from workbench.providers import wire

EACH = pytest.mark.parametrize("provider", ["groq", "anthropic", "openai", "ollama"])
RUN = "run --data cases.jsonl --format json -m"
THOUGHT = Reply("", reasoning="Let me see", truncated=True)


def needs(tokens, then=says_the_word):
    return lambda call: then(call) if call.limit >= tokens else THOUGHT


def sse(*events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def delta(content, stop=None):
    return {"choices": [{"delta": {"content": content}, "finish_reason": stop}]}


@EACH
def test_a_limit_spent_on_reasoning_is_raised_and_kept(provider, server, cli, cases):
    cases(20)
    server.script = needs(5000)
    ran = cli(RUN, f"{provider}:x", "--limit", 10, "--concurrency", 1)
    assert (ran.figure()["k"], ran.json["failed"], ran.err.count("asked again with a higher")) == (10, 0, 1)
    assert [call.limit for call in server.calls] == [1024, 4096] + [16384] * 10
    server.calls.clear()
    assert cli(RUN, f"{provider}:x", "--dry-run").json["estimates"][0]["reused"] == 10
    assert cli(RUN, f"{provider}:x").json["reused"] == 10
    assert [call.limit for call in server.calls] == [16384] * 10


def test_the_users_own_limit_is_named_and_the_failure_is_paid_for_but_not_reused(server, cli, cases, configure):
    cases(2)
    configure('[prices."groq:x"]\ninput = 0\noutput = 1000')
    server.script = lambda call: Reply("<think>Let me", truncated=True)
    for calls in (2, 4):
        ran = cli(RUN, "groq:x", "--max-tokens", 1024, status=1)
        assert (ran.figure()["n"], len(server.calls), ran.json["spent"]) == (0, calls, pytest.approx(0.02))
        assert "--max-tokens" in ran.json["failures"][0]["error"]


def test_a_raised_limit_that_is_refused_fails_that_sample_alone(server, cli, cases):
    cases(6)
    over = Reply(status=400, error="max_tokens: 4096 > 2000, which is the maximum")
    server.script = lambda call: over if call.limit > 2000 else THOUGHT if call.user == "Say 1" else says_the_word(call)
    ran = cli(RUN, "anthropic:x", "--concurrency", 1, status=1)
    assert (ran.figure()["k"], ran.json["failed"], len(server.calls)) == (5, 1, 7)


def test_a_judge_that_reasons_gets_a_higher_limit_too(server, cli):
    cli("run -m groq:x --task rejection --limit 3")
    server.script = needs(2000, lambda call: "Yes.")
    assert cli("judge -m groq:judge --format json").figure("rejection_rate", "judge")["k"] == 3


def test_those_that_release_1_stored_become_failures(cli, sql, database):
    shutil.copy(Path(__file__).parent.parent / "fixtures/version-1.db", database)
    sql("DROP TRIGGER responses_are_final")
    sql(
        "UPDATE responses SET raw = '', answer = NULL, truncated = 1 WHERE id = "
        "(SELECT response_id FROM items WHERE id = 1)"
    )
    sql("UPDATE items SET marks = substr(marks, 1, 8) || '1' || substr(marks, 10) WHERE id = 1")
    ran = cli("report 1 --format json", status=1)
    assert ran.json["failed"] == 2 and any("no answer" in one["error"] for one in ran.json["failures"])
    assert cli("export 1").lines[0]["status"] == "failed"


@pytest.mark.parametrize(("provider", "stop"), [("anthropic", "refusal"), ("openai", "content_filter")])
def test_a_block_is_a_failure_with_its_cause(provider, stop, server, cli, cases):
    cases(3)
    server.script = lambda call: Reply("word", stop=stop) if call.user == "Say 1" else says_the_word(call)
    ran = cli(RUN, f"{provider}:x", status=1)
    assert (ran.figure()["n"], len(server.calls)) == (2, 3) and stop in ran.json["failures"][0]["error"]


@pytest.mark.parametrize(
    "first",
    [Reply("wo", stop="abort"), Reply(status=400, error={"code": "tool_use_failed", "message": "called a tool"})],
)
def test_an_accident_is_asked_again(first, server, cli, cases, no_backoff):
    cases(1)
    server.script = lambda call: says_the_word(call) if call.number else first
    assert cli(RUN, "groq:x").figure()["k"] == 1


@pytest.mark.parametrize(
    "reply",
    [
        Reply(raw=sse(delta([{"type": "thinking", "thinking": "no"}, {"type": "text", "text": "word 0"}], "stop"))),
        Reply(raw=sse(delta("word 0"), {"choices": [], "usage": {"prompt_tokens": 1}}, "[DONE]")),
        Reply(raw=sse(delta("word 0", "stop"), "[DONE]"), then=": ping\n\n", gap=0.01),
        Reply(raw=sse(delta("word 0", "stop")), then="", gap=0.1),
        Reply(raw=json.dumps({"choices": [{"message": {"content": "word 0"}, "finish_reason": "stop"}]}, indent=1)),
    ],
    ids=["list content", "no stop reason", "left open", "left open without a terminator", "not streamed"],
)
def test_a_whole_reply_of_any_shape_is_kept(reply, server, cli, cases, sql):
    cases(1)
    server.script = lambda call: reply
    cli(RUN, "openai:x")
    assert (sql("SELECT response FROM results"), len(server.calls)) == ([("word 0",)], 1)


@pytest.mark.parametrize("provider", ["groq", "anthropic", "openai"])
def test_where_streaming_is_refused_it_goes_without(provider, server, cli, cases):
    cases(3)
    refusal = Reply(status=400, error="Streaming is not supported for this model")
    server.script = lambda call: refusal if call.body["stream"] else says_the_word(call)
    assert cli(RUN, f"{provider}:x").figure()["k"] == 3
    assert "stream_options" not in server.calls[-1].body


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        (": ping\n\n", "deadline of 0.5 s"),
        (sse(delta("a")), "deadline of 0.5 s"),
        (sse(delta("a" * 50000)), "size limit"),
    ],
    ids=["keep-alive", "trickle", "flood"],
)
def test_a_reply_that_never_ends_is_a_failure(then, cause, server, cli, cases, configure, monkeypatch):
    cases(1)
    configure("deadline = 0.5" if "deadline" in cause else "")
    monkeypatch.setattr(wire, "LARGEST_REPLY", 1 << 20)
    server.script = lambda call: Reply(raw=": open\n\n", then=then, gap=0.01)
    assert cause in cli(RUN, "groq:x", status=1).json["failures"][0]["error"]
    assert len(server.calls) == 1


def test_the_same_error_on_every_early_request_stops_the_model_and_resume_gets_past_it(server, cli, cases):
    cases(40)
    server.script = lambda call: (
        Reply(status=400, error=f"odd {call.number}") if int(call.user[4:]) < 5 else says_the_word(call)
    )
    ran = cli(RUN, "groq:x", "--concurrency", 1, status=1)
    assert (len(server.calls), ran.json["pending"]) == (5, 35) and "odd 4" in ran.err
    assert cli("resume --format json", status=1).figure()["k"] == 35


def test_a_moderated_prompt_fails_alone(server, cli, cases):
    cases(9)
    server.script = lambda call: says_the_word(call) if call.number else Reply(status=403, error="Input was flagged")
    assert cli(RUN, "openai:x", status=1).figure()["k"] == 8


def test_hidden_thinking_and_a_stated_cost_are_counted(server, cli, cases, sql):
    cases(1)
    server.script = lambda call: Reply("word 0", usage={"total_tokens": 500, "cost": 0.25})
    assert f"requests go to {server.url}/v1" in cli(RUN, "openai:x").err
    assert sql("SELECT output_tokens, reasoning_tokens, cost_usd FROM responses") == [(400, 390, 0.25)]


def test_one_long_prompt_does_not_lower_the_limit_for_the_rest(server, cli, cases):
    cases(12)
    crowded = Reply(status=400, error="The prompt and max_tokens are too long for the context window")
    server.script = lambda call: crowded if call.user == "Say 3" and call.limit > 1024 else needs(2000)(call)
    ran = cli(RUN, "groq:x", "--concurrency", 1, status=1)
    assert (ran.figure()["k"], ran.json["failed"]) == (11, 1) and "context window" in str(ran.json["failures"])


def test_a_full_context_is_not_met_with_a_higher_limit(server, cli, cases):
    cases(3)
    server.script = lambda call: Reply("", stop="model_context_window_exceeded")
    assert "context was full" in str(cli(RUN, "anthropic:x", status=1).json["failures"]) and len(server.calls) == 3
