"""Borderline verdicts are shown as a range, and only they need a judge."""

import pytest

from tests.support.driving import opened

RUN = "run -m groq:x --data cases.jsonl --format json"


@pytest.fixture
def half_in_doubt(server, jsonl):
    """Of 40 responses, 20 are surely right, and 20 give the answer only as a bound."""
    jsonl("cases.jsonl", ({"id": n, "input": f"How many bolts has kit {n}?", "expected": "640"} for n in range(40)))

    def reply(call):
        if call.model == "judge":
            return "yes"
        return "640" if int(call.user.split()[-1][:-1]) % 2 else "It has fewer than 640 bolts."

    server.script = reply


def judged(server):
    return sum(call.model == "judge" for call in server.calls)


def test_the_range_stands_with_the_figure_in_a_report_and_in_the_gate(half_in_doubt, cli, home):
    report = cli(RUN)
    assert (report.figure()["value"], report.figure()["borderline_range"]) == (0.5, [0.5, 1])
    assert report.figure(scoring="exact")["borderline_range"] is None
    assert report.figure("refusal_rate")["borderline_range"] is None
    assert "borderline 50–100" in cli("report").out
    assert "borderline 50–100" in cli("report --format html").out
    (home / "rgb-workbench.toml").write_text(
        '[experiments.e]\nmodels = ["groq:x"]\ndata = "cases.jsonl"\ntargets = ["accuracy=40"]'
    )
    assert "accuracy is shown as 50% but could be anywhere from 50% to 100%" in " ".join(cli("gate").out.split())


def test_a_run_can_send_only_the_borderline_responses_to_its_judge(half_in_doubt, cli, server):
    figure = cli(RUN, "--judge", "groq:judge", "--borderline").figure()
    assert (figure["value"], figure["borderline_range"], judged(server)) == (1, None, 20)
    assert "needs --judge" in cli(RUN, "--borderline", status=2).err


async def test_one_key_judges_the_borderline_responses_after_an_estimate(half_in_doubt, cli, server):
    cli(RUN)
    async with opened("groq:x", data="cases.jsonl") as tui:
        await tui.choose("J", "groq:judge")
        assert "Send 20 requests?" in tui.text and not judged(server)
        await tui.press("y")
        assert judged(server) == 20
