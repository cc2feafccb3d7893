import pytest
from scipy import stats

from tests.support.scripts import says_the_word

RUN = "run -m groq:x --data cases.jsonl --format json"
CHECKS = """
import os, time

def length(response):
    print("noise on stdout")
    return len(response)

def even(question, expected):
    return {"value": int(question[4:]) % 2 == 0, "reason": f"expected {expected}"}

def moody(question):
    number = int(question[4:])
    if number == 1:
        time.sleep(60)
    if number == 2:
        os._exit(1)
    return [True, None, None, "yes", float("nan"), None, False][number] if number != 5 else 1 / 0
"""


@pytest.fixture(autouse=True)
def checks(server, home, configure):
    server.script = says_the_word
    (home / "checks.py").write_text(CHECKS)
    names = ("length", "even", "moody", "absent")
    configure("".join(f'[scorers.{name}]\nfunction = "checks:{name}"\ntimeout = 2\n' for name in names))


@pytest.mark.parametrize("count", [499, 500])
def test_a_scorer_scores_every_response_however_long_the_run(count, cli, cases):
    cases(count)
    row = cli(RUN, "--scorer", "even").figure("even")
    assert (row["k"], row["n"]) == (250, count)


def test_a_mean_has_students_interval_and_stands_once(cli, cases):
    cases(14)
    (row,) = (row for row in cli(RUN, "--scorer", "length").json["rows"] if row["metric"] == "length")
    lengths = [6] * 10 + [7] * 4
    assert row["value"] == pytest.approx(sum(lengths) / 14)
    assert (row["low"], row["high"]) == pytest.approx(stats.ttest_1samp(lengths, 0).confidence_interval(), abs=1e-4)


def test_repeats_of_a_question_do_not_narrow_a_means_interval(cli, cases):
    cases(14)
    once, thrice = (cli(RUN, "--scorer", "length", "--repeats", n).figure("length") for n in (1, 3))
    assert (thrice["n"], thrice["low"]) == (42, pytest.approx(once["low"]))


def test_a_scorer_that_hangs_crashes_raises_or_returns_nonsense_leaves_that_response_unscored(cli, cases):
    cases(7)
    ran = cli(RUN, "--scorer", "moody")
    assert [ran.figure("moody")[name] for name in ("k", "n", "unscored")] == [1, 2, 5]
    assert ran.figure()["k"] == 7


@pytest.mark.parametrize(("name", "cause"), [("absent", "has no attribute"), ("other", "has no [scorers.other]")])
def test_a_scorer_that_cannot_be_loaded_is_refused_before_anything_is_sent(name, cause, cli, cases, server):
    cases(1)
    assert cause in cli(RUN, "--scorer", name, status=2).err
    assert not server.calls
