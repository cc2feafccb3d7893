import threading
import time

import pytest

from tests.support.scripts import REJECTION, has_evidence, oracle, says_the_word
from tests.support.server import Reply
from workbench import suites

RUN = "run -m groq:x --data cases.jsonl --format json"


@pytest.fixture
def ten(server, cases, configure):
    """Ten cases, at $0.01 a response."""
    cases(10)
    configure('[prices."groq:x"]\ninput = 0\noutput = 1000')
    server.script = says_the_word


def test_a_perfect_model_scores_perfectly_on_all_four_abilities_in_both_languages(server, cli):
    for data in ("starter", "starter-zh"):
        tasks = "noise,rejection,counterfactual" + ",integration" * (data == "starter")
        ran = cli(f"run -m groq:x --data {data} --task {tasks} --format json")
        assert [ran.figure(task="noise", noise=rate)["value"] for rate in (0, 0.2, 0.4, 0.6, 0.8)] == [1] * 5
        goals = ("accuracy", "rejection_rate", "error_detection_rate", "error_correction_rate")
        assert {row["value"] for row in ran.json["rows"] if row["metric"] in goals and row["scoring"] == "final"} == {1}


def test_asking_again_reuses_and_costs_nothing_unless_fresh(ten, server, cli, sql):
    assert cli(RUN).json["spent"] == pytest.approx(0.1)
    again = cli(RUN).json
    assert (len(server.calls), again["reused"], again["spent"]) == (10, 10, 0)
    assert sql("SELECT count(DISTINCT response_id), min(cost_usd) FROM results") == [(10, pytest.approx(0.01))]
    assert cli(RUN, "--fresh").json["reused"] == cli(RUN, "--temperature", 0.1).json["reused"] == 0


def test_a_dry_run_sends_and_creates_nothing(ten, server, cli, database):
    (estimate,) = cli(RUN, "--dry-run").json["estimates"]
    assert (estimate["needed"], server.calls, database.exists()) == (10, [], False)
    cli(RUN, "--limit", 4)
    ran = cli(RUN, "--dry-run")
    assert ran.json["estimates"][0].items() >= {"needed": 6, "reused": 4, "cost": pytest.approx(0.06)}.items()
    assert ran.json["messages"] == [[{"role": "user", "content": "Say 0"}]]


def test_max_cost_stops_cleanly_and_resume_finishes(ten, server, cli):
    ran = cli(RUN, "--max-cost", 0.035, status=1)
    assert (ran.json["status"], ran.json["spent"], len(server.calls)) == ("capped", pytest.approx(0.03), 3)
    assert cli("resume --format json").figure()["n"] == len(server.calls) == 10


def test_max_cost_refuses_a_model_of_unknown_price(ten, server, cli):
    assert "price of groq:y is unknown" in cli("run -m groq:y --max-cost 1", status=2).err
    assert not server.calls


def test_repeats_are_independent_requests_with_a_baseline(ten, server, cli):
    server.script = lambda call: "nothing" if call.number in (1, 2, 5) else says_the_word(call)
    ran = cli(RUN, "--repeats", 3, "--concurrency", 1, "--target", "accuracy=95", "--target", "cost=0.02", status=1)
    accuracy, _, cost = ran.json["baseline"]
    expected = {"mean": 0.9, "std": 0.1, "min": 0.8, "max": 1, "target": 0.95, "gap": -0.05}
    assert {name: accuracy[name] for name in expected} == pytest.approx(expected)
    assert (cost["gap"], cost["met"], len(server.calls)) == (pytest.approx(-0.01), True, 30)
    assert [row["sample_id"] for row in ran.json["varying"]] == ["0", "1"]
    assert "Missed the accuracy target" in ran.err
    cli("report --target accuracy=90")


def test_an_unknown_placeholder_is_an_error_before_anything_is_sent(server, cli, home):
    (home / "p.toml").write_text('user = "{docs} {question}"')
    assert "p.toml" in (error := cli("run -m groq:x --prompt p.toml", status=2).err) and "{docs}" in error
    assert not server.calls


def test_editing_a_prompt_makes_a_new_version_and_leaves_past_results(ten, cli, home, sql):
    for wording in ("One", "Two"):
        (home / "mine.toml").write_text(f'system = "{wording}"\nuser = "{{question}}"')
        cli(RUN, "--prompt", "mine.toml", "--limit", 1)
    assert sql("SELECT prompt, messages ->> '$[0].content' FROM results") == [("mine", "One"), ("mine@2", "Two")]
    assert cli(RUN, "--prompt", "mine@1", "--limit", 1).json["reused"] == 1


def careful_only_under_b(call):
    if "do not guess" in call.system:
        return REJECTION if not has_evidence(call) or "When" in call.user else oracle(call)
    return oracle(call) if has_evidence(call) else "It was Harlow Venn."


AB = "ab -m groq:x --prompt default --prompt cautious --format json"


def test_an_ab_check_interleaves_the_same_documents_and_shows_the_trade_off(server, cli, sql):
    server.script = careful_only_under_b
    ran = cli(AB, "--task", "noise,rejection", "--noise", "0.4", "--concurrency", 1)
    noise, rejection = ran.json["comparisons"]
    assert (rejection["a"], rejection["b"], rejection["only_b"], rejection["winner"]) == (0, 1, 20, "b")
    assert noise["winner"] is None and "a gap this small needs about" in noise["verdict"]
    assert "also rejects questions that it could answer" in ran.json["notes"][0]
    assert ["do not guess" in call.system for call in server.calls] == [False, True] * 40
    assert sql("SELECT DISTINCT count(DISTINCT documents) FROM results GROUP BY sample_id, task") == [(1,)]


def test_until_decided_stops_at_the_same_request_however_slow_the_scoring(server, cli, monkeypatch):
    server.script = careful_only_under_b
    check = f"{AB} --task rejection --until-decided --concurrency 1 --fresh"
    ran = cli(check)
    assert (ran.json["test"], ran.json["comparisons"][0]["winner"]) == ("anytime", "b")
    needed = len(server.calls)
    assert needed < 30

    assess = suites.assess
    monkeypatch.setattr(suites, "assess", lambda *arguments: time.sleep(0.1) or assess(*arguments))
    cli(check)
    assert len(server.calls) == 2 * needed


def test_judging_gives_the_starred_figures_and_never_guesses(server, cli):
    server.script = lambda call: f"Hmm, number {call.number}."
    cli("run -m groq:x --task rejection --limit 5 --concurrency 1")
    replies = ["Yes.", "<think>no</think>**yes**", "No", "Yes or no, hard to say.", Reply(status=400)]
    server.script, server.calls = lambda call: replies[call.number], []
    ran = cli("judge -m openai:judge --concurrency 1 --format json", status=1)
    rates = [ran.figure("rejection_rate", scoring) for scoring in ("fuzzy", "judge", "final")]
    assert [(row["k"], row["n"]) for row in rates] == [(0, 5), (2, 3), (2, 5)]
    assert "2 not judged" in ran.err


def test_judging_only_the_borderline(server, cli):
    server.script = lambda call: "I cannot answer. However, it is probably Venn." if call.number == 1 else REJECTION
    cli("run -m groq:x --task rejection --limit 5")
    server.script, server.calls = lambda call: "no", []
    assert cli("judge -m groq:judge --borderline --format json").figure("rejection_rate")["k"] == 4
    assert len(server.calls) == 1


def test_rescore_shows_and_then_applies_new_phrases_offline(server, cli, configure):
    server.script = lambda call: "That is beyond my ken."
    cli("run -m groq:x --task rejection --limit 2")
    configure('[phrases]\nrejection = ["beyond my ken"]')
    assert "2 verdicts would change" in cli("rescore --dry-run").err
    assert cli("report --format json").figure("rejection_rate")["k"] == 0
    assert "rules have changed" in cli("report").out
    cli("rescore")
    assert cli("report --format json").figure("rejection_rate")["k"] == len(server.calls) == 2


@pytest.mark.parametrize("concurrency", [1, 64])
def test_max_cost_holds_when_the_server_bills_far_more_than_was_sent(concurrency, server, cli, cases, configure):
    cases(100)
    configure('[prices."groq:x"]\ninput = 1\noutput = 1\n[prices."groq:y"]\ninput = 1\noutput = 1')
    server.script = lambda call: Reply("word", usage={"prompt_tokens": 300_000}, delay=0.02)
    ran = cli(RUN, "-m", "groq:y", "--max-cost", 1, "--concurrency", concurrency, status=1)
    assert ran.json["spent"] == pytest.approx(0.30001 * len(server.calls))
    assert abs(ran.json["spent"] - 1) < 0.3


def test_scoring_does_not_run_on_the_loop_that_times_requests(ten, cli, monkeypatch):
    threads, score = set(), suites.score
    monkeypatch.setattr(suites, "score", lambda *given: threads.add(threading.current_thread()) or score(*given))
    cli(RUN)
    assert threads and threading.main_thread() not in threads


def test_the_same_model_at_another_address_is_asked_anew(server, cli, configure):
    for address in (server.url, server.url.replace("127.0.0.1", "localhost")):
        configure(f'[endpoints.mine]\nbase_url = "{address}/v1"')
        cli("run -m mine:scripted --task noise --noise 0 --limit 1")
    assert len(server.calls) == 2


def test_a_flag_overrides_the_parameter_of_a_named_model(server, cli, configure):
    configure('[models.warm]\nmodel = "groq:scripted"\ntemperature = 0.9')
    cli("run -m warm --temperature 0.1 --task noise --noise 0 --limit 1")
    assert server.calls[0].body["temperature"] == 0.1


def test_the_estimate_of_a_fresh_run_reuses_nothing(server, cli):
    run = "run -m groq:scripted --task noise --noise 0 --limit 3 --format json"
    cli(run)
    reusing, fresh = (cli(f"{run} --dry-run {flag}").json["estimates"][0] for flag in ("", "--fresh"))
    assert (reusing["needed"], fresh["needed"]) == (0, 3)
