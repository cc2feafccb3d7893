"""A gate fails if any check that it was asked for could not be made, and passes if each was."""

import json
import sys
from collections import Counter
from itertools import cycle

import pytest

from tests.support.scripts import says_the_word
from tests.support.server import Reply
from workbench.transfer.baselines import read_baseline

CHECKS = """
def sound(response): return True
def fragile(response): return 1 / int(response[-1])
"""


@pytest.fixture
def gate(server, home, cases, cli, monkeypatch):
    """Runs a gate on four questions with these settings, and returns its reasons for failing."""
    cases(4)
    (home / "gate_checks.py").write_text(CHECKS)
    monkeypatch.delitem(sys.modules, "gate_checks", raising=False)
    server.script = says_the_word

    def run(settings, *flags, status=None, models='"groq:m"'):
        scorers = "".join(f'[scorers.{name}]\nfunction = "gate_checks:{name}"\n' for name in ("sound", "fragile"))
        experiment = f'[experiments.main]\nmodels = [{models}]\ndata = "cases.jsonl"\n{settings}\n'
        (home / "rgb-workbench.toml").write_text(scorers + experiment)
        ran = cli("gate --format json", *flags, status=status)
        return ran.err if ran.status == 2 else " ".join(ran.json["experiments"][0]["reasons"])

    return run


TARGET = "targets = { accuracy = 50 }\n"


def test_an_experiment_that_could_never_fail_or_does_not_exist_is_refused(gate):
    assert "could never fail" in gate("", status=2)
    assert "has no [experiments.other]" in gate(TARGET, "other", status=2)
    assert "a gate makes its own repeats" in gate(f"{TARGET}stress = true", status=2)
    assert "no question in this experiment has that tag" in gate("must_pass = { priority = [] }", status=2)


def test_a_project_without_experiments_is_refused(cli, home):
    (home / "rgb-workbench.toml").write_text("")
    assert "has an experiment" in cli("gate", status=2).err


def test_a_gate_asks_every_question_anew_even_if_the_experiment_may_stop_early(gate, server, cases):
    cases(60)
    for _ in range(2):
        gate(f"{TARGET}until_decided = true", status=0)
    assert len(server.calls) == 120


def test_a_scorer_must_score_every_response(gate):
    assert gate(f'{TARGET}scorers = ["sound"]', status=0) == ""
    assert "could not be scored by fragile" in gate(f'{TARGET}scorers = ["sound", "fragile"]', status=1)


@pytest.mark.parametrize(("unreadable", "status"), [((), 0), (("Say 2",), 1), (("Say",), 1)])
def test_a_judge_must_give_a_verdict_on_every_response(gate, server, unreadable, status):
    def script(call):
        if call.model != "judge":
            return says_the_word(call)
        return "Hmm." if any(words in call.user for words in unreadable) else "yes"

    server.script = script
    assert ("gave no verdict" in gate(f'{TARGET}judge = "groq:judge"', status=status)) == bool(status)


@pytest.mark.parametrize(("verdict", "status"), [("yes", 0), ("Hmm.", 1)])
def test_a_judge_of_the_borderline_must_give_a_verdict_on_those_only(gate, server, verdict, status):
    def script(call):
        if call.model == "judge":
            return verdict
        return "It is either word 2 or word 7." if call.user == "Say 2" else says_the_word(call)

    server.script = script
    gate(f'{TARGET}judge = "groq:judge"\nborderline = true', status=status)
    assert {"Say 2" in call.user for call in server.calls if call.model == "judge"} == {True}


def test_a_named_stress_test_must_have_run_on_some_question(gate, jsonl, server):
    row = {"query": "Who ran it in 2031?", "answer": "Ito", "positive": ["Ito ran it."], "negative": ["It rains."]}
    jsonl("cases.jsonl", [row])
    server.script = lambda call: "Ito"
    gate(f'{TARGET}tasks = ["noise"]\nperturb = ["format"]', status=0)
    gate(f'{TARGET}tasks = ["noise"]\nperturb = ["all"]', status=0)
    assert "outdated" in gate(f'{TARGET}tasks = ["noise"]\nperturb = ["format", "outdated"]', status=2)

    server.script = lambda call: row["query"] if call.model == "writer" else "Ito"  # the writer changes nothing
    reasons = gate(f'{TARGET}tasks = ["noise"]\nperturb = ["format", "paraphrase"]\nwriter = "groq:writer"', status=1)
    assert reasons == "The test paraphrase could not be run on groq:m."


@pytest.mark.parametrize(("right_of_eight", "status"), [(4, 1), (5, 0)])
def test_a_required_question_must_be_right_in_most_of_eight_tries(gate, server, jsonl, right_of_eight, status):
    rows = [{"input": f"Say {n}", "expected": f"word {n}", "priority": "low", "risk": "high"} for n in range(2)]
    jsonl("cases.jsonl", [rows[0] | {"priority": "high"}, rows[1]])
    asked = Counter()

    def script(call):
        asked[call.user] += 1
        return "word 0" if asked[call.user] > 8 - right_of_eight else "No."

    server.script = script
    gate('must_pass = { priority = "high" }', status=status)
    assert asked == {"Say 0": 8, "Say 1": 1}


def test_repeats_are_compared_by_their_mean(gate, server, home):
    replies = cycle([True, False])
    server.script = lambda call: says_the_word(call) if next(replies) else "No."
    gate('baseline = "base.jsonl"\nrepeats = 2\nlimit = 1', "--update-baseline", status=0)
    assert '"accuracy": 0.5' in (home / "base.jsonl").read_text()


def test_a_baseline_of_other_questions_fails(gate, jsonl):
    gate('baseline = "base.jsonl"', "--update-baseline", status=0)
    jsonl("cases.jsonl", [{"input": "Say 9", "expected": "word 9"}])
    assert "Only 0 of the baseline's 4 questions" in gate('baseline = "base.jsonl"', status=1)


def test_a_baseline_with_no_metric_in_common_fails(gate, home):
    gate('baseline = "base.jsonl"', "--update-baseline", status=0)
    lines = [json.loads(line) | {"metrics": {}} for line in (home / "base.jsonl").read_text().splitlines()]
    (home / "base.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "could be compared" in gate('baseline = "base.jsonl"', status=1)


def test_an_edited_prompt_is_still_compared_with_its_baseline(gate, home):
    settings = 'baseline = "base.jsonl"\ntasks = ["noise"]\nnoise = [0]\nprompts = ["default", "mine.toml"]'
    row = {"query": "Say 1", "answer": "word 1", "positive": ["It is word 1."], "negative": ["It rains."]}
    (home / "cases.jsonl").write_text(json.dumps(row))
    for system, flags in (("Be kind.", ["--update-baseline"]), ("Be brief.", [])):
        (home / "mine.toml").write_text(f'system = "{system}"\nuser = "{{documents}} {{question}}"')
        gate(settings, *flags, status=0)


def test_a_borderline_judge_has_nothing_to_do_if_no_verdict_is_borderline(gate):
    assert gate(f'{TARGET}judge = "groq:judge"\nborderline = true', status=0) == ""


def test_failed_requests_are_not_reported_as_removed_questions_and_nothing_is_asked_again(gate, server, no_backoff):
    gate('baseline = "base.jsonl"', "--update-baseline", status=0)
    server.calls.clear()
    server.script = lambda call: Reply(status=400) if call.user == "Say 0" else "No."
    reasons = gate('baseline = "base.jsonl"', status=1)
    assert "Only 3 of 4 requests got an answer" in reasons and "could be compared" not in reasons
    assert len(server.calls) == 4


def test_a_required_question_that_is_right_is_asked_once(gate, server, jsonl):
    jsonl("cases.jsonl", [{"input": "Say 1", "expected": "word 1", "priority": "high"}])
    gate('must_pass = { priority = "high" }', status=0)
    assert len(server.calls) == 1


def test_the_baseline_has_the_share_of_instructions_that_were_followed(gate, server, jsonl, home):
    instructions = ["punctuation:no_comma", "change_case:english_capital"]
    jsonl("cases.jsonl", [{"key": 1, "prompt": "Greet me.", "instruction_id_list": instructions, "kwargs": [{}, {}]}])
    server.script = lambda call: "Good morning to you."
    gate('baseline = "base.jsonl"', "--update-baseline", status=0)
    (row,) = map(json.loads, (home / "base.jsonl").read_text().splitlines())
    assert 0.5 in row["metrics"].values() and max(row["metrics"].values()) <= 1


def test_an_update_names_the_metrics_that_the_baseline_loses(gate, cli, home):
    gate('baseline = "base.jsonl"\nscorers = ["sound"]', "--update-baseline", status=0)
    project = home / "rgb-workbench.toml"
    project.write_text(project.read_text().replace('scorers = ["sound"]', ""))
    assert "The new baseline no longer has sound, so" in " ".join(cli("gate --update-baseline").out.split())


def test_an_update_without_a_baseline_writes_none(gate, home):
    gate(TARGET, "--update-baseline", status=0)
    assert [path.name for path in home.glob("*.jsonl")] == ["cases.jsonl"]


def test_a_failed_request_to_the_judge_fails_the_gate_whichever_model_it_was_for(gate, server):
    def script(call):
        if call.model == "judge":
            return Reply(status=400) if "other word 2" in call.user else "yes"
        return f"other {says_the_word(call)}" if call.model == "n" else says_the_word(call)

    server.script = script
    assert "gave no verdict" in gate(f'{TARGET}judge = "groq:judge"', status=1, models='"groq:m", "groq:n"')


def test_a_failed_gate_shows_the_response_that_got_worse(gate, server, cli):
    gate('baseline = "base.jsonl"', "--update-baseline", status=0)
    server.script = lambda call: "Something else entirely." if call.user == "Say 2" else says_the_word(call)
    assert "Something else entirely." in cli("gate", status=1).out


def test_two_versions_of_one_prompt_have_baselines_of_their_own(gate, home):
    row = {"query": "Say 1", "answer": "word 1", "positive": ["It is word 1."], "negative": ["It rains."]}
    (home / "cases.jsonl").write_text(json.dumps(row))
    for folder in ("old", "new"):
        (home / folder).mkdir()
        (home / folder / "mine.toml").write_text(f'system = "Be {folder}."\nuser = "{{documents}} {{question}}"')
    settings = 'baseline = "base.jsonl"\ntasks = ["noise"]\nnoise = [0]\nprompts = ["old/mine.toml", "new/mine.toml"]'
    gate(settings, "--update-baseline", status=0)
    assert len({row.where for row in read_baseline(home / "base.jsonl")}) == 2
