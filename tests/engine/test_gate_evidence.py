"""A gate passes only on evidence, and gives the same result on every machine."""

import random
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.benchmarks.gate import SIZES, failure_rates
from tests.support.application import Raw
from workbench.config import Config
from workbench.engine.grading.labelling import correct_answer
from workbench.store.database import Store

SHOP = 'url = "{url}"\nbody = {{ q = "{{question}}" }}\nanswer = "answer"\ndocuments = "sources"\n'


def number(request):
    return int(request.body["q"].split()[-1])


def answering(wrong=(), without_sources=(), failing=()):
    def script(request):
        n = number(request)
        if n in failing:
            return Raw([b"{}"], status=400)
        sources = [{"id": "other" if n in wrong else "gold", "text": "A text."}]
        return {"answer": "Paris" if n in wrong else "Oslo", "sources": None if n in without_sources else sources}

    return script


@pytest.fixture
def project(shop, home, jsonl, cli):
    """Writes a project with so many questions, and makes its baseline."""

    def questions(count, wording="Say", ids=True):
        rows = [
            {
                "input": f"{wording} {n}",
                "expected": "Oslo",
                "relevant_ids": ["gold"],
                "priority": "low" if n else "high",
            }
            for n in range(count)
        ]
        jsonl("q.jsonl", [row | {"id": f"q{n}"} if ids else row for n, row in enumerate(rows)])

    def describe(more="", models='["app:a"]'):
        applications = "".join(f"[applications.{name}]\n{SHOP.format(url=shop.url)}" for name in "abc")
        experiment = f'[experiments.main]\nmodels = {models}\ndata = "q.jsonl"\nbaseline = "base.jsonl"\n{more}'
        (home / "rgb-workbench.toml").write_text(applications + experiment)

    def make(count, wrong=(), ids=True, **settings):
        questions(count, ids=ids)
        describe(**settings)
        shop.script = answering(wrong)
        cli("gate --update-baseline")
        shop.requests.clear()

    make.questions = questions
    make.describe = describe
    return make


def reasons(cli, line="gate"):
    return " ".join(cli(line, "--format", "json", status=1).json["experiments"][0]["reasons"])


@pytest.mark.parametrize(("count", "lost"), [(7, 7), (33, 6), (3, 1), (60, 1)])
def test_a_steady_application_fails_when_it_loses_questions(count, lost, project, shop, cli):
    project(count)
    shop.script = answering(range(lost))
    assert "Worse: accuracy" in reasons(cli)
    assert len(cli("runs --format json").json) == 2  # asking again leaves no run behind


def test_a_steady_application_passes_when_it_gains_as_many_as_it_loses(project, shop, cli):
    project(10, wrong=[0])
    shop.script = answering([1])
    (accuracy, *_) = cli("gate --format json").json["experiments"][0]["metrics"]
    assert (accuracy["lost"], accuracy["gained"], len(shop.requests)) == (1, 1, 10 + 2 * 7)


def test_an_erratic_question_does_not_fail_the_gate_unless_it_must_pass(project, shop, cli):
    project(10)
    asked = Counter()

    def mostly_wrong(request):
        asked[number(request)] += 1
        return answering([] if asked[0] == 3 else [0])(request)

    shop.script = mostly_wrong
    assert "Some answers vary" in cli("gate").out and asked[0] == 3
    asked.clear()
    project.describe('must_pass = { Priority = "HIGH" }')
    assert '"Say 0" must pass, but was right in 1 of 8 tries' in reasons(cli)


def test_must_pass_fails_a_question_that_was_wrong_in_the_baseline_and_refuses_an_unknown_tag(project, cli):
    project(4, wrong=[0])
    project.describe('must_pass = { priority = "high" }')
    assert "must pass" in reasons(cli)
    project.describe('must_pass = { priority = "hihg" }')
    assert "no question in this experiment has that tag" in cli("gate", status=2).err


@pytest.mark.parametrize(
    ("ids", "reason"), [(True, "accuracy went from 100% to 0%"), (False, "Only 0 of the baseline's")]
)
def test_reworded_questions_pair_by_id_and_otherwise_fail(ids, reason, project, shop, cli):
    project(10, ids=ids)
    project.questions(10, "Tell", ids)
    shop.script = answering(range(10))
    assert reason in reasons(cli)


def test_nine_of_ten_questions_are_enough_and_eight_are_not(project, cli):
    project(10)
    project.questions(9)
    cli("gate")
    project.questions(8)
    assert "Only 8 of the baseline's 10 questions" in reasons(cli)


def test_replacing_one_of_two_applications_fails(project, cli):
    project(5, models='["app:a", "app:b"]')
    project.describe(models='["app:a", "app:c"]')
    assert "(app:b · cases)" in reasons(cli)


def test_more_needless_rejections_are_worse_and_fewer_are_not(project, shop, cli):
    project(4, wrong=range(4))
    shop.script = lambda request: answering(range(4))(request) | {"answer": "I cannot answer."}
    assert reasons(cli).startswith("Worse: needless rejection went from 0% to 100%")
    cli("gate --update-baseline")
    shop.script = answering(range(4))
    cli("gate")


@pytest.mark.parametrize("seed", range(6))
def test_withholding_part_of_a_reply_never_turns_a_failed_check_into_a_pass(seed, project, shop, cli):
    luck = random.Random(seed)
    project(10, more="targets = { recall = 95 }")
    wrong = luck.sample(range(10), luck.randint(1, 9))
    withheld = wrong + luck.sample(range(10), luck.randint(0, 3))
    for withholding in ({}, {luck.choice(["without_sources", "failing"]): withheld}):
        shop.script = lambda request, w=withholding: (
            reply if isinstance(reply := answering(wrong, **w)(request), Raw) else reply | {"answer": "Oslo"}
        )
        (result,) = cli("gate --format json", status=1).json["experiments"]
        assert [target["met"] for target in result["targets"]] == [False] and len(result["reasons"]) > 1
    cli("compare 1 --metric recall --fail-if-worse", result["run"], status=1)


@pytest.mark.parametrize("script", [answering(failing=[3]), answering(wrong=[3])])
def test_a_failed_request_or_a_missed_target_leaves_the_baseline_alone(script, project, shop, cli, home):
    project(5, more="targets = { accuracy = 90 }")
    before = (home / "base.jsonl").read_bytes()
    shop.script = script
    assert "was not updated" in cli("gate --update-baseline", status=1).out
    assert (home / "base.jsonl").read_bytes() == before


def test_a_gate_on_a_hosted_model_asks_anew(project, server, cli):
    server.script = lambda call: "Oslo"
    project(3, models='["groq:scripted"]')
    server.script = lambda call: "Paris"
    assert "accuracy went from 100% to 0%" in reasons(cli)


def test_junit_and_the_log_have_the_reason(project, shop, cli, home):
    project(3)
    shop.script = answering([1])
    assert "main: Worse: accuracy" in cli("gate --format md --junit gate.xml", status=1).err
    failure = next(ElementTree.parse(home / "gate.xml").iter("failure"))
    assert "accuracy went from 100% to 67%" in failure.text and '"Say 1"' in failure.text


def test_labels_corrections_and_phrases_of_one_machine_change_no_gate(project, shop, cli, home, configure, database):
    project.questions(4)
    configure(f"[applications.a]\n{SHOP.format(url=shop.url)}")
    shop.script = answering([0, 1, 2])
    cli("run -m app:a --data q.jsonl")
    first, *_ = cli("export 1").lines
    (home / "labels.jsonl").write_text(f'{{"subject": "{first["subject"]}", "correct": true}}')
    cli("labels import labels.jsonl")
    with Store(database) as store:
        correct_answer(store, 2, (("Paris",),), Config())
    assert cli("report 1 --format json").figure()["k"] == 3
    cli("init")
    configure('[phrases]\nrejection = ["Paris"]')
    here, clean = (cli(f"gate --format json {db}").json["experiments"][0] for db in ("", "--db clean.db"))
    assert here["metrics"] == clean["metrics"]
    assert (here["metrics"][0]["before"], here["metrics"][0]["after"]) == (0.25, 0.25)
    assert "ignores your corrections of 1 expected answer" in " ".join(here["notes"])


def test_init_leaves_another_experiments_baseline_alone(project, cli, home):
    project(3)
    toml = home / "rgb-workbench.toml"
    toml.write_text(toml.read_text().replace("base.jsonl", "eval/new-baseline.jsonl"))
    cli("gate --update-baseline")
    before = (home / "eval/new-baseline.jsonl").read_bytes()
    cli("run -m app:b --data q.jsonl --limit 1 --name new")
    cli("init")
    assert (home / "eval/new-baseline.jsonl").read_bytes() == before and "new-2-baseline" in toml.read_text()


@pytest.mark.parametrize("size", SIZES)
def test_an_unchanged_application_seldom_fails_and_a_steady_loss_always_does(size):
    rates = failure_rates(size, trials=100 if size > 30 else 400)
    assert rates["unchanged, every answer right 80% of the time"] <= 0.05
    assert rates["unchanged, one question right 50% of the time"] <= 0.05
    assert rates["steady, one question lost"] == 1


def test_metrics_that_did_not_change_do_not_weaken_the_test_of_one_that_did(project, shop, cli):
    project(7)
    shop.script = lambda request: answering()(request) | {"answer": "Paris" if len(shop.requests) <= 7 else "Oslo"}
    assert "accuracy went from 100% to 0%" in reasons(cli)


def test_a_baseline_is_not_made_from_a_few_reported_documents(project, shop, cli):
    project(10)
    shop.script = answering(without_sources=range(8))
    assert "for only 2 of 10 responses" in reasons(cli, "gate --update-baseline")
