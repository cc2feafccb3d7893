"""Arms, sweeps, comparisons and judges, through the commands."""

import json

import pytest

from tests.support.scripts import REJECTION, answer_of, oracle, sample_of, says_the_word

CASES = "run --data cases.jsonl --format json"
NOISE = "run -m groq:x --task noise --noise 0.8 --format json"


def reads_only_the_first(call):
    sample = sample_of(call)
    return answer_of(sample) if any(f"Document:\n{text}" in call.user for text in sample.positive) else "Venn"


def test_one_model_at_two_efforts_is_two_arms(server, cli, cases, configure, sql):
    cases(10)
    configure(
        '[models.quick]\nmodel = "groq:x"\nreasoning_effort = "low"\n'
        '[models.deep]\nmodel = "groq:x"\nreasoning_effort = "high"'
    )
    server.script = lambda call: says_the_word(call) if call.body["reasoning_effort"] == "high" else "no"
    ran = cli(CASES, "-m", "quick", "deep", "--param", "top_p=0.9")
    assert (ran.figure(model="quick")["k"], ran.figure(model="deep")["k"], server.calls[0].body["top_p"]) == (
        0,
        10,
        0.9,
    )
    assert ran.figure(model="deep")["settings"]["reasoning_effort"] == "high"
    assert cli("compare --format json").json["comparisons"][0]["winner"] == "b"
    again = cli(CASES, "-m", "groq:x", "--param", "top_p=0.9", "--vary", "reasoning_effort=high,low")
    assert again.json["reused"] == 20
    assert sql("SELECT DISTINCT settings ->> 'reasoning_effort' FROM results WHERE run_id = 2 ORDER BY 1") == [
        ("high",),
        ("low",),
    ]
    assert "B is worse" in cli("compare --fail-if-worse", status=1).err
    cli("compare --a reasoning_effort=low --b reasoning_effort=high --fail-if-worse")


def test_a_position_sweep_moves_the_relevant_document_and_is_plotted(server, cli, sql):
    server.script = reads_only_the_first
    ran = cli(NOISE, "--vary", "position=first,middle,last")
    rows = [row for row in ran.json["rows"] if (row["metric"], row["scoring"]) == ("accuracy", "final")]
    assert [(row["settings"]["position"], row["k"]) for row in rows] == [("first", 20), ("middle", 0), ("last", 0)]
    assert [json.loads(roles).index("relevant") for (roles,) in sql("SELECT DISTINCT roles FROM results")] == [0, 2, 4]
    assert "Accuracy against position" in cli("report --format html").out
    assert "--a position=first --b position=last" in cli("compare", status=2).err
    found = cli("compare --a position=last --b position=first --format json").json
    assert (found["a"], found["b"], found["comparisons"][0]["winner"]) == ("position last", "position first", "b")


def test_runs_that_differ_in_one_thing_need_no_flags(server, cli):
    server.script = lambda call: oracle(call) if "Document:\n\n" not in call.user else "Venn"
    for flags in ("--passages 0", "--passages 3", "--passages 10"):
        cli(f"run -m groq:x --task noise {flags}" + " --noise 0.4" * (flags != "--passages 0"))
    closed, fewer = (cli("compare", run, 3, "--format", "json").json for run in (1, 2))
    assert (closed["a"], closed["b"]) == (
        "run 1 (groq:x, default, closed-book)",
        "run 3 (groq:x, default, passages 10)",
    )
    assert [(found["comparisons"][0]["n"], found["comparisons"][0]["difference"]) for found in (closed, fewer)] == [
        (20, 1),
        (20, 0),
    ]
    for runs in ("2", "2 2"):
        assert "only one model, prompt and setting" in cli(f"compare {runs}", status=2).err


def test_every_prompt_that_is_given_is_run_and_their_diff_is_shown(server, cli):
    ran = cli(NOISE, *["--limit", "2", "--prompt", "default", "--prompt", "cautious", "--prompt", "concise"])
    assert {row["prompt"] for row in ran.json["rows"]} == {"default", "cautious", "concise"}
    assert "<ins>" in cli("compare --a prompt=default --b prompt=concise --format html").out
    assert "does not select two sides" in cli("compare --a prompt=default --b prompt=default", status=2).err


def test_any_metric_can_be_compared_and_less_may_be_better(server, cli):
    server.script = lambda call: REJECTION if call.model == "y" else oracle(call)
    cli(NOISE, "-m", "groq:y")
    (refusals,), (tokens,) = (
        cli("compare --format json --metric", name).json["comparisons"] for name in ("refusal_rate", "tokens")
    )
    assert (refusals["b"], refusals["winner"], tokens["a"], tokens["winner"]) == (1, "a", 110, None)
    assert "Use accuracy" in cli("compare --metric nope", status=2).err


def test_judges_are_kept_apart_and_belong_to_their_run(server, cli):
    server.script = lambda call: {"kind": "yes", "stern": "no"}.get(call.model, "Hmm.")
    run = "run -m groq:x --task rejection --limit 3 --format json"
    cli(run)
    assert cli(run, "--judge", "groq:kind").figure("rejection_rate")["k"] == 3
    ran = cli("judge 2 -m groq:stern --format json")
    assert [ran.figure("rejection_rate", name)["k"] for name in ("judge:groq:kind", "judge:groq:stern", "final")] == [
        3,
        0,
        0,
    ]
    assert not [row for row in cli("report 1 --format json").json["rows"] if row["scoring"].startswith("judge")]
    cli("judge 2 -m groq:stern --drop")
    cli("rescore --all")
    assert cli("report 2 --format json").figure("rejection_rate")["k"] == 3


def test_runs_are_named_noted_and_deleted(server, cli, cases):
    cases(2)
    server.script = says_the_word
    assert "sample 1 · right: word 1" in cli(CASES, "-m", "groq:x", "--name", "first", "--verbose").err
    cli("runs note 1", "a note")
    assert cli("runs --format json").json[0].items() >= {"name": "first", "note": "a note"}.items()
    cli("runs delete 1")
    assert cli("runs --format json").json == []
    assert cli(CASES, "-m", "groq:x").json.items() >= {"run": 2, "reused": 2}.items()


def test_a_pause_comes_between_whole_repeats(server, cli, cases):
    cases(3)
    server.script = says_the_word
    ran = cli(CASES, *["-m", "groq:x", "--repeats", "2", "--pause", "0.3", "--concurrency", "1"])
    assert [call.user[-1] for call in server.calls] == list("012012") and "pausing" in ran.err
    assert ran.json["baseline"][0]["repeats"] == [1, 1]


def test_a_parameter_that_was_refused_is_named_in_the_report(cli, cases, home):
    cases(1)
    (home / "tunable.py").write_text("def answer(question, top_k=1): return f'word {top_k}'")
    ran = cli(CASES, *["-m", "python:tunable:answer", "--param", "top_k=0", "--param", "depth=2"])
    assert ran.figure()["k"] == 1 and "sent without that parameter" in ran.json["notes"][0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary position=top", "first, middle or last"),
        ("--param top_p", "NAME=VALUE"),
        ("--task cases --vary passages=1,2", "has no effect on cases"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_sent(flags, cause, server, cli):
    assert cause in cli(f"run -m groq:x {flags}", status=2).err and not server.calls
