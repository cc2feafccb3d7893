"""An application with a planted retrieval fault and a planted fabrication."""

import json

import pytest

from tests.support.driving import opened
from tests.support.scripts import sample_of

APPLICATION = """
PLACES = ["Orlin", "Tessa", "Kerrow", "Ombra", "Velmont", "Pellham"]


def passage(number):
    return {"id": f"p{number}", "score": 0.5, "text": f"The {PLACES[number]} ferry carries {300 + number} cars."}


def answer(question):
    number = next(index for index, place in enumerate(PLACES) if place in question)
    found = passage(0 if number in (1, 2) else number)
    invented = " It was blessed by Bishop Quillon during a 1987 festival." if number == 4 else ""
    return {"answer": found["text"] + invented, "documents": [found]}


def brief(response):
    return {"value": len(response) < 50, "reason": f"{len(response)} characters"}
"""
RUN = "run -m python:ferries:answer --data questions.jsonl --task cases"


@pytest.fixture
def project(home, jsonl, configure, server):
    (home / "ferries.py").write_text(APPLICATION)
    places = enumerate(["Orlin", "Tessa", "Kerrow", "Ombra", "Velmont", "Pellham"])
    rows = [
        {"question": f"How many cars fit on the {place} ferry?", "answer": str(300 + n), "relevant_ids": [f"p{n}"]}
        for n, place in places
    ]
    jsonl("questions.jsonl", rows)
    configure(
        '[scorers.brief]\nfunction = "ferries:brief"\n[scorers.sober]\nrubric = "No religion."\nmodel = "groq:judge"'
    )

    def judge(call):
        claims = ["it was blessed by Bishop Quillon"] if "Bishop" in call.user else []
        return json.dumps({"unsupported_claims": claims, "reason": "No bishop is named.", "verdict": not claims})

    server.script = judge


async def test_the_workbench_leads_to_each_fault_in_a_few_keys(project, cli):
    cli(RUN)
    async with opened(size=(100, 30)) as tui:
        await tui.press("4")
        assert "retrieval missed the evidence (2)" in tui.text
        await tui.press("enter", "down", "down", "enter")
        assert all(words in tui.text for words in ("worst recall", "p0 (0.5) ○ noise 1", "missed p1"))
        await tui.choose("f", "least")
        assert "Bishop Quillon" in tui.text and "no passage is similar" in tui.text and "support it?" in tui.text
        await tui.press("s")
        assert "↳ ● relevant 1 The Velmont ferry" in tui.text
        await tui.press("n")
        await tui.choose("f", "unsupported")
        assert "1 listed" in tui.text


def test_the_report_names_both_culprits(project, cli):
    cli(RUN)
    ran = cli("judge -m groq:judge --supported --format json")
    assert [ran.figure(metric)["value"] for metric in ("recall", "mrr", "support_rate")] == pytest.approx(
        [4 / 6, 4 / 6, 5 / 6]
    )
    (worst,) = ran.json["unsupported"]
    assert (worst["claims"], worst["reason"]) == (["It was blessed by Bishop Quillon"], "No bishop is named.")
    assert "retrieval missed the evidence (2); the model made unsupported claims (1)" in cli("report").out
    assert "Scores on cases" in cli("board").out


def test_a_rubric_is_applied_to_a_stored_run_and_its_replies_are_reused(project, server, cli):
    cli(RUN)
    for _ in range(2):
        cli("rescore --scorer sober --scorer brief")
    ran = cli("report --format json --target sober=90", status=1)
    assert (ran.figure("sober")["k"], ran.figure("brief")["k"], len(server.calls)) == (5, 5, 6)


def test_a_rubric_that_cannot_be_read_leaves_the_response_unscored(project, server, cli):
    server.script = lambda call: "Who knows" if "Tessa" in call.user else "yes"
    figure = cli(f"{RUN} --scorer sober --format json").figure("sober")
    assert (figure["n"], figure["unscored"]) == (5, 1)
    assert cli(f"{RUN} --scorer sober --dry-run --format json").json["estimates"][1]["needed"] == 6


async def test_a_scorer_is_applied_and_filtered_by_with_its_reason_on_screen(project, cli):
    cli(RUN)
    async with opened() as tui:
        await tui.press("4")
        await tui.act("own scorers")
        await tui.press("enter", "l")
        await tui.choose("f", "worst brief")
        assert "1 listed" in tui.text and "brief 0: 92 characters" in tui.text


async def test_a_wrong_answer_shows_the_noise_that_misled_it(server):
    server.script = lambda call: next(text for text in sample_of(call).negative if text in call.user)[:60]
    async with opened("groq:x", size=(80, 24)) as tui:
        await tui.press("r")
        assert "✗ wrong" in tui.text and "↳ ○ noise" in tui.text


def test_flipped_samples_show_the_metric_that_is_compared(project, cli, home):
    cli(RUN)
    (home / "ferries.py").write_text(APPLICATION.replace("(1, 2)", "(1, 2, 3, 5)"))
    cli(RUN)
    flips = cli("compare 1 2 --metric recall").out.partition("Samples where A and B differ")[2]
    assert [line.split()[-2:] for line in flips.split("\n") if "How many" in line] == [["100%", "0%"]] * 2
