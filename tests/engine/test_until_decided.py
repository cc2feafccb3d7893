"""`run --until-decided` stops asking once the answer is known."""

import random
import re
from collections import Counter

import pytest

from tests.benchmarks.racing import race
from tests.support.driving import opened
from tests.support.server import Reply
from workbench.analysis.race import Bounds, TargetTest

RUN = "run --data cases.jsonl --until-decided --format json"


@pytest.fixture
def graded_models(server, cases):
    """A model named 70 gets about 70% right."""
    cases(300)

    def script(call):
        is_right = random.Random(call.model + call.user).random() * 100 < int(call.model)
        return call.user.replace("Say", "word") if is_right else "nothing"

    server.script = script


def asked(server):
    return Counter(call.model for call in server.calls)


def test_beaten_models_are_dropped_and_their_figures_marked(cli, server, graded_models):
    report = cli(f"{RUN} -m groq:20 groq:60 groq:95").json
    counts = asked(server)
    assert counts["20"] < counts["60"] == counts["95"] < 150
    assert (report["status"], report["saved"]) == ("done", 900 - counts.total())
    assert all(row["stopped_early"] for row in report["rows"])
    text = " ".join(cli("report").out.split())
    assert (
        "95 clearly beat 20 and 60" in text
        and f"saved {report['saved']} of 900 requests" in text
        and "stopped early" in text
    )


def test_close_models_run_to_the_end_and_the_order_is_not_the_files(cli, server, graded_models):
    report = cli(f"{RUN} -m groq:70 groq:71 --limit 60").json
    assert (report["saved"], asked(server).total()) == (0, 120) and not any(
        row["stopped_early"] for row in report["rows"]
    )
    numbers = [int(re.search(r"\d+", call.user)[0]) for call in server.calls]
    assert set(numbers) == set(range(60)) and max(numbers[:20]) > 30


@pytest.mark.parametrize(("model", "status"), [("95", 0), ("20", 1)])
def test_a_target_that_is_clearly_met_or_missed_stops_the_run(cli, server, graded_models, model, status):
    assert cli(f"{RUN} -m groq:{model} --target accuracy=60", status=status).json["saved"] > 250


def test_a_run_that_saves_nothing_says_so(cli, server):
    assert "no request was saved" in cli("run -m groq:a groq:b --task rejection --until-decided").out


def test_every_target_must_be_clear(cli, graded_models):
    assert cli(f"{RUN} -m groq:95 --target accuracy=60 --target latency=50 --limit 80").json["saved"] == 0
    assert "needs something to decide" in cli(f"{RUN} -m groq:95", status=2).err


def test_a_model_that_stops_is_not_dropped_and_the_race_resumes(cli, server, graded_models):
    working = server.script
    server.script = lambda call: Reply(status=401) if call.model == "95" else working(call)
    assert cli(f"{RUN} -m groq:20 groq:95", status=1).json["saved"] == 0
    server.script = working
    assert cli("resume --format json").json["saved"] > 500


def test_failed_requests_never_help_a_model(cli, server, graded_models):
    working = server.script
    server.script = lambda call: (
        Reply(status=400) if (call.model, working(call)) == ("60", "nothing") else working(call)
    )
    assert cli(f"{RUN} -m groq:60 groq:80 --limit 100", status=1).json["saved"] == 0
    assert cli(f"{RUN} -m groq:60 --target accuracy=80 --limit 100", status=1).json["saved"] == 0


def test_the_simulated_race_meets_its_targets():
    share, best_dropped = race([0.4, 0.5, 0.6, 0.7, 0.8, 0.9], trials=150)
    assert share <= 0.4 and best_dropped == 0
    assert race([0.7] * 6, trials=300)[1] <= 0.05


def test_a_rate_at_its_target_is_seldom_called_clear():
    luck = random.Random(1)

    def is_called():
        test = TargetTest(0.9, is_rate=True)
        for _ in range(300):
            test.add(Bounds(*[luck.random() < 0.9] * 2))
        return test.is_decided

    assert sum(is_called() for _ in range(500)) <= 25


async def test_the_bench_runs_until_decided(server, graded_models):
    async with opened("groq:20", "groq:95", data="cases.jsonl") as tui:
        await tui.act("until decided")
        assert "until decided" in tui.text
        await tui.press("R", "y")
        assert len(server.calls) < 100 and "stopped early" in tui.text
        await tui.until("95 clearly beat 20")


def test_a_target_on_a_users_scorer_keeps_the_run_going(cli, server, graded_models, home, configure):
    (home / "late_checks.py").write_text("def brief(response): return len(response) < 99")
    configure('[scorers.brief]\nfunction = "late_checks:brief"')
    assert cli(f"{RUN} -m groq:95 --limit 60 --scorer brief --target accuracy=50 --target brief=90").json["saved"] == 0
