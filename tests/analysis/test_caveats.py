"""Figures that look alike, and are not."""

from tests.support.scripts import says_the_word
from tests.support.server import Reply

RUN = "run --data cases.jsonl --format json -m"


def finals(ran):
    return [row for row in ran.json["rows"] if (row["scoring"], row["metric"]) == ("final", "accuracy")]


def test_a_refused_value_is_left_out_of_its_own_arm_only_and_every_view_says_so(server, cli, cases):
    cases(6)
    refusal = Reply(status=400, error="Unsupported value: 'reasoning_effort' does not support 'none'")
    server.script = lambda call: (
        {"none": refusal, "low": "Nine."}.get(call.body.get("reasoning_effort")) or says_the_word(call)
    )
    ran = cli(RUN, "groq:x", "--vary", "reasoning_effort=none,low", "--concurrency", 1)
    assert [row["k"] for row in finals(ran)] == [6, 0]
    for command in ("report", "board", "compare"):
        text = " ".join(cli(command).out.split())
        assert "reasoning_effort none: some requests were sent without" in text and "low: some requests" not in text


def test_files_of_one_name_are_not_pooled(cli, jsonl):
    for name, said in (("maths", "one"), ("law", "two")):
        rows = ({"question": f"{name} {n}?", "expected": "one", "response": said} for n in range(4))
        cli("import --model mine", jsonl(f"{name}.jsonl", rows))
    assert [(row["data"][-9:], row["k"], row["n"]) for row in finals(cli("board --format json"))] == [
        ("ths.jsonl", 4, 4),
        ("law.jsonl", 0, 4),
    ]


def test_a_judge_on_one_side_decides_no_comparison_and_stays_on_the_board(server, cli, cases):
    cases(12)
    server.script = lambda call: "Yes" if call.model == "judge" and "expected" in call.user.lower() else "No"
    cli(RUN, "groq:x", "--judge", "groq:judge")
    cli(RUN, "groq:x")
    found = cli("compare 1 2 --fail-if-worse --format json").json
    assert (
        found["comparisons"][0]["difference"] == 0
        and "not judged in the same way, so they are compared by the offline scoring" in found["notes"][0]
    )
    assert cli("board --format json").figure(scoring="judge")["n"] == 12
    cli(RUN, "groq:y")
    assert "not judged in the same way" in cli("board").out


def test_a_name_that_stood_for_two_models_is_told_apart(server, cli, cases, configure):
    cases(2)
    server.script = says_the_word
    for model in "ab":
        configure(f'[models.mine]\nmodel = "groq:{model}"')
        cli(RUN, "mine")
    assert "mine (groq:b)" in cli("board").out and "mine meant groq:a in A" in cli("compare 1 2").out


def test_noise_rates_that_only_round_alike_are_all_run(server, cli):
    ran = cli("run -m groq:x --task noise --passages 3 --limit 1 --format json")
    assert [row["noise"] for row in finals(ran)] == [0, 0.2, 0.4, 0.6, 0.8]


def test_a_sweep_is_drawn_in_text_too_and_imports_are_listed_with_their_files(server, cli, jsonl):
    assert "█ 100%" in cli("run -m groq:x --task noise --noise 0 --limit 2 --vary passages=1,3").out
    assert "Accuracy against passages" in cli("report --format html").out
    cli("import", jsonl("maths.jsonl", [{"question": "Q?", "expected": "one", "response": "one"}]))
    assert "maths.jsonl" in cli("runs").out
