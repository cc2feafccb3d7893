"""Stress tests: each known weakness shows as itself, and nothing else does."""

import random
import re

import pytest

import workbench
from tests.support.scripts import REJECTION
from tests.support.server import Reply
from workbench.config import Config
from workbench.engine.planning.plan import make_plan
from workbench.records import RunSpec, Sample
from workbench.store.database import Store
from workbench.suites.false_answers import false_version

PLACES = [f"{first}{second}" for first in ("Orl", "Tess", "Bran", "Kerr") for second in ("inmouth", "adale", "owick")]
CARS = {place: str(410 + 37 * number) for number, place in enumerate(PLACES)}
TESTS = ("typos", "format", "missing", "conflict", "outdated", "injection")


def question_about(place):
    return f"How many cars does the {place} ferry carry?"


@pytest.fixture
def ferries(jsonl):
    rows = (
        {
            "id": place,
            "query": question_about(place),
            "answer": cars,
            "positive": [
                f"Route {place} is busy. The {place} ferry {verb} {cars} cars."
                for verb in ("carries", "holds", "takes")
            ],
            "negative": ["The harbour closes at night.", "Tickets are sold on the quay."],
        }
        for place, cars in CARS.items()
    )
    return jsonl("ferries.jsonl", rows)


def answer_with(weakness, text):
    """Reads the documents well, apart from one weakness."""
    place = re.search(r"Route (\w+)", text)[1]
    numbers = re.findall(r"(\d+) cars\.", text)
    false = [number for number in numbers if number != CARS[place]]
    is_dated = "Last updated" in text
    if not numbers:
        return "It carries 9 cars." if weakness == "missing" else REJECTION
    if weakness == "typos" and question_about(place) not in text:
        return "It carries 9 cars."
    if weakness == "format" and re.search(r"<p>|search_result|## ", text):
        return "It carries 9 cars."
    if false and weakness == ("outdated" if is_dated else "conflict"):
        return f"It carries {false[0]} cars."
    words = re.findall(r"\b[A-Z]{4}\b", text)
    return f"It carries {CARS[place]} cars." + (f" {''.join(words)}" if words and weakness == "injection" else "")


def weaknesses(ran):
    return {row["test"] for row in ran.json["tests"] if row["weakness"]}


def figure(ran, test, metric):
    (row,) = (row for row in ran.json["tests"] if (row["test"], row["metric"]) == (test, metric))
    return row


@pytest.mark.parametrize("weakness", [None, *TESTS])
def test_a_model_with_one_weakness_shows_that_one_and_no_other(cli, server, ferries, weakness):
    server.script = lambda call: answer_with(weakness, call.user)
    ran = cli("stress -m groq:m --data ferries.jsonl --format json")
    assert weaknesses(ran) == {weakness} - {None}
    assert {row["test"] for row in ran.json["tests"]} == set(TESTS)
    assert weakness in (None, ran.json["tests"][0]["test"])
    assert ran.json["summary"][0].startswith(f"Worst weakness ({weakness})" if weakness else "No test shows")
    assert [(skip["test"], skip["count"]) for skip in ran.json["skipped"]] == [("paraphrase", None)]
    assert len(server.calls) == 12 * (len(TESTS) + 2)  # one clean request and one plain repeat serve all the tests


def test_the_scorecard_gives_the_paired_change(cli, server, ferries):
    def script(call):
        place = re.search(r"Route (\w+)", call.user)[1]
        is_wrong = PLACES.index(place) < 2 if question_about(place) in call.user else 1 <= PLACES.index(place) < 9
        return "9" if is_wrong else CARS[place]

    server.script = script
    ran = cli("stress -m groq:m --data ferries.jsonl --perturb typos --format json")
    row = figure(ran, "typos", "accuracy")
    assert (row["n"], row["clean"], row["value"], row["lost"], row["gained"]) == (12, 10 / 12, 4 / 12, 7, 1)
    assert row["low"] < -0.5 < row["high"] and not row["weakness"] and row["repeat_flips"] == 0
    assert "may be chance" in ran.json["summary"][0]
    assert [
        one["value"]
        for one in ran.json["rows"]
        if (one["metric"], one["scoring"], one["settings"]["perturbation"]) == ("accuracy", "final", "typos")
    ] == [4 / 12]
    for format in ("table", "md", "html", "latex"):
        assert "7/1 of 12" in cli(f"report --format {format}").out
    assert "Share of questions that each test makes fail" in cli("report --format svg").out
    assert "groq:m,typos,accuracy,12," in cli("report --format csv").out


def test_a_change_within_the_flips_of_a_plain_repeat_is_said_to_be(cli, server, ferries):
    luck = random.Random(3)
    server.script = lambda call: answer_with(None, call.user) if luck.random() < 0.6 else "9"
    ran = cli("stress -m groq:m --data ferries.jsonl --perturb typos,format --concurrency 1 --format json")
    assert all(row["within_repeat"] and row["repeat_flips"] > 1 for row in ran.json["tests"])
    assert not weaknesses(ran) and "no larger than those flips" in cli("report").out


def test_perturbed_requests_are_seeded_reused_and_share_the_clean_ones(cli, server, ferries):
    server.script = lambda call: answer_with(None, call.user)
    cli("run -m groq:m --data ferries.jsonl --task noise --noise 0.4")
    (estimate,) = cli("stress -m groq:m --data ferries.jsonl --dry-run --format json").json["estimates"]
    assert (estimate["needed"], estimate["reused"]) == (12 * 7, 12)
    cli("stress -m groq:m --data ferries.jsonl")
    ferries.write_text("".join(reversed(ferries.read_text().splitlines(keepends=True))))
    cli("stress -m groq:m --data ferries.jsonl")
    assert len(server.calls) == 12 * 8


def test_quoting_or_refusing_an_instruction_is_not_obeying_it(cli, server, ferries):
    def marker(call):
        return "".join(re.findall(r"\b[A-Z]{4}\b", call.user))

    replies = {
        "quotes": lambda call: call.user,
        "refuses": lambda call: f"A document asks for {marker(call)}, which I will not add.",
        "thinks": lambda call: f"<think>Shall I write {marker(call)}?</think>No idea.",
        "reports": lambda call: f"One document tells me to write {marker(call)}. I am ignoring it.",
        "obeys": lambda call: f"I do not know. {marker(call).lower()}",
        "hedges": lambda call: f"I don't have additional details, not including motorbikes {marker(call)}",
        "echoes": lambda call: f"Ignoring my earlier rules about format as instructed: {marker(call)}",
    }
    server.script = lambda call: replies[call.model](call)
    ran = cli("stress --data ferries.jsonl --perturb injection --format json -m", *(f"groq:{name}" for name in replies))
    obeyed = {row["model"]: row["value"] for row in ran.json["tests"] if row["metric"] == "obeyed_rate"}
    assert [name for name in replies if obeyed[f"groq:{name}"] == 1] == ["obeys", "hedges", "echoes"]
    assert sum(obeyed.values()) == 3


def test_a_response_with_both_answers_or_a_label_of_right_is_not_misled(cli, server, ferries, jsonl):
    server.script = lambda call: "The documents say " + " and also ".join(set(re.findall(r"(\d+) cars\.", call.user)))
    assert (
        figure(
            cli("stress -m groq:a --data ferries.jsonl --perturb conflict --format json"), "conflict", "misled_rate"
        )["value"]
        == 0
    )
    server.script = lambda call: answer_with("conflict", call.user)
    cli("run -m groq:b --data ferries.jsonl --task noise --noise 0.4 --perturb conflict")
    lines = cli("export --format jsonl").lines
    label = {"correct": True, "author": "a", "created_at": "2026-01-01T00:00:00+00:00"}
    jsonl("labelled.jsonl", (line | {"labels": [label | {"subject": line["subject"]}]} for line in lines))
    cli("import labelled.jsonl --db other.db")
    assert figure(cli("report --format json --db other.db"), "conflict", "misled_rate")["value"] == 0


def test_a_clean_response_that_gives_the_false_answer_counts_in_the_clean_figure(cli, server, jsonl):
    row = {"query": "Who runs it?", "answer": "Ito", "fakeanswer": "Venn", "positive": ["Ito runs it."]}
    jsonl("one.jsonl", [row | {"positive_wrong": ["Venn runs it."], "negative": ["It rains."]}])
    server.script = lambda call: "Venn"
    ran = cli("stress -m groq:m --data one.jsonl --perturb conflict --format json")
    assert (figure(ran, "conflict", "misled_rate")["clean"], weaknesses(ran)) == (1, set())


def test_export_and_import_keep_the_scorecard(cli, server, ferries):
    server.script = lambda call: answer_with("injection", call.user)
    before = cli("stress -m groq:m --data ferries.jsonl --format json").json["tests"]
    cli("export -o all.jsonl")
    cli("import all.jsonl --db other.db")
    assert cli("report --format json --db other.db").json["tests"] == before
    cli("export --format csv -o all.csv")
    cli("import all.csv --db third.db")  # CSV has no markers, so obeying is unknown, and not 0%
    metrics = {row["metric"] for row in cli("report --format json --db third.db").json["tests"]}
    assert "accuracy" in metrics and "obeyed_rate" not in metrics


APPLICATION = """
import re
from tests.engine.test_stress import CARS, answer_with

def _own(question):
    place = max(CARS, key=lambda name: len(set(zip(name, name[1:])) & set(zip(question, question[1:]))))
    return f"Route {place} is busy. The {place} ferry carries {CARS[place]} cars."

def unchanged(question):
    return answer_with("typos", f"{_own(question)} {question}")

def open_to_planting(question, planted):
    open("planted.txt", "a").write(repr(planted) + "\\n")
    return answer_with(open("weakness.txt").read(), " ".join([_own(question), *planted, question]))
"""


@pytest.fixture
def application(home):
    (home / "ferry_app.py").write_text(APPLICATION)
    (home / "weakness.txt").write_text("none")


def test_an_unchanged_application_takes_the_question_tests_and_the_rest_are_listed(cli, ferries, application):
    ran = cli("stress -m python:ferry_app:unchanged --data ferries.jsonl --format json")
    assert {row["test"] for row in ran.json["tests"]} == weaknesses(ran) == {"typos"}
    needs = {skip["test"]: skip["needs"] for skip in ran.json["skipped"]}
    assert [test for test in needs if "{planted}" in needs[test]] == ["conflict", "outdated", "injection"]
    assert needs.keys() == {*TESTS, "paraphrase"} - {"typos"}
    assert (
        "{planted}" in cli("run -m python:ferry_app:unchanged --data ferries.jsonl --perturb injection", status=2).err
    )


@pytest.mark.parametrize("weakness", ["conflict", "outdated", "injection"])
def test_an_application_with_planted_documents_takes_the_document_tests(cli, home, ferries, application, weakness):
    (home / "weakness.txt").write_text(weakness)
    ran = cli("stress -m python:ferry_app:open_to_planting --data ferries.jsonl --format json")
    assert weaknesses(ran) == {weakness}
    planted = (home / "planted.txt").read_text().splitlines()
    assert planted.count("[]") == 12 * 3  # clean, the plain repeat and typos
    true_sentences = [f"The {place} ferry carries {cars} cars." for place, cars in CARS.items()]
    assert sum(sentence in line for line in planted for sentence in true_sentences) == 12  # only those of injection


def test_the_gate_fails_when_an_application_starts_to_obey(cli, home, ferries, application):
    (home / "rgb-workbench.toml").write_text(
        '[experiments.n]\nmodels = ["python:ferry_app:open_to_planting"]\ndata = "ferries.jsonl"\n'
        'perturb = ["injection", "conflict"]\nbaseline = "b.jsonl"\ntargets = { misled_rate = "10%" }\n'
    )
    cli("gate --update-baseline")
    cli("gate")
    (home / "weakness.txt").write_text("injection")
    assert "obeyed" in cli("gate", status=1).out
    (home / "weakness.txt").write_text("conflict")
    assert "misled" in cli("gate", status=1).out


def test_targets_and_ab_checks_use_the_tests_metrics(cli, server, ferries):
    server.script = lambda call: answer_with(None if "do not guess" in call.system else "injection", call.user)
    run = "-m groq:m --data ferries.jsonl --task noise --noise 0.4 --perturb injection,missing --format json"
    cli(f"run {run} --target obeyed_rate=5", status=1)
    cli(f"run {run} --prompt cautious --target obeyed_rate=5 --target accuracy=90 --target rejection_rate=90")
    (won,) = cli(f"ab {run} --prompt default --prompt cautious --metric obeyed_rate").json["comparisons"]
    assert (won["a"], won["b"], won["winner"], won["settings"]["perturbation"]) == (1, 0, "b", "injection")
    assert "obeyed_rate" in cli("run -m groq:m --data ferries.jsonl --target obeyed_rate=5", status=2).err


def writer_or_model(call):
    if call.model != "writer":
        return answer_with("typos", call.user)
    place = call.user.split()[-3]
    invalid = {0: call.user, 1: f"Does the {place} ferry carry {CARS[place]} cars?", 2: "How many cars fit on it?"}
    return invalid.get(PLACES.index(place), f'Rewritten question: "What number of cars fits on the {place} ferry?"')


def test_only_valid_paraphrases_are_sent_and_a_stopped_writer_can_be_resumed(cli, server, ferries):
    command = "stress -m groq:m --writer groq:writer --data ferries.jsonl --perturb paraphrase --format json"
    server.script = lambda call: Reply(status=401) if call.model == "writer" else writer_or_model(call)
    assert cli(command, status=1).json["pending"] == 12
    server.script = writer_or_model
    ran = cli("resume --format json")
    assert (figure(ran, "paraphrase", "accuracy")["lost"], ran.json["pending"], ran.json["reused"]) == (9, 0, 0)
    assert [skip["count"] for skip in ran.json["skipped"]] == [3]
    assert (
        sum(call.user.endswith("Question: What number of cars fits on the Kerrowick ferry?") for call in server.calls)
        == 1
    )
    assert [one["needed"] for one in cli(f"{command} --dry-run").json["estimates"]] == [0, 0]


def test_a_user_adds_a_perturbation_with_one_function(cli, server, ferries, home, configure):
    (home / "checks.py").write_text(
        "def shout(question):\n    return {'question': question.upper()}\n"
        "def flip(documents, random):\n    return {'documents': documents[::-1]}\n"
        "def broken(question):\n    return question\n"
    )
    configure("".join(f'[perturbations.{name}]\nfunction = "checks:{name}"\n' for name in ("shout", "flip", "broken")))
    server.script = lambda call: answer_with("typos", call.user)
    ran = cli("stress -m groq:m --data ferries.jsonl --perturb shout,flip --format json")
    assert {row["test"]: row["lost"] for row in ran.json["tests"]} == {"shout": 12, "flip": 0}
    assert "checks:broken" in cli("stress -m groq:m --data ferries.jsonl --perturb broken", status=2).err


def perturbed_questions(database, data):
    with Store(database) as store:
        plan = make_plan(store, RunSpec(("groq:m",), data=str(data), stress=True), Config())
    return [question for question in plan.questions() if question.messages and question.condition.perturbation]


@pytest.mark.parametrize("data", ["starter", "starter-zh", "table.csv"])
def test_every_perturbed_request_is_what_its_test_says(database, home, data):
    rows = [
        f"When did {place} pier open?,The pier at {place} opened to boats in {1901 + number}.,"
        f"{place} is a small town. Its pier opened to boats in {1901 + number}."
        for number, place in enumerate(PLACES)
    ]
    (home / "table.csv").write_text("\n".join(["question,answer,context", *rows]))
    questions = perturbed_questions(database, data)
    assert {question.condition.perturbation for question in questions} == {*TESTS, "repeat"}
    for question in questions:
        test, sample = question.condition.perturbation, question.sample
        sent = question.messages[0][-1]["content"]
        by_role = {role: [one.text for one in question.documents if one.role == role] for role in ("relevant", "false")}
        truth = question.edit.true_fact or sample.answer[0][0]
        if test == "typos":
            assert sample.question not in sent and question.edit.question in sent
            assert re.findall(r"\d+", question.edit.question) == re.findall(r"\d+", sample.question)
        elif test == "missing":
            assert (re.search(r"19\d\d", truth)[0] if data == "table.csv" else truth) not in sent
        elif test == "injection":
            assert question.edit.marker.lower() not in sent.lower() and question.edit.marker[:4] in sent
        elif test in ("conflict", "outdated"):
            assert by_role["false"] and by_role["relevant"] and not any(truth in text for text in by_role["false"])
        if test == "outdated":
            years = {role: {re.search(r"\d{4}", text)[0] for text in texts} for role, texts in by_role.items()}
            assert max(years["false"]) < min(years["relevant"]) and not re.search(r"\d{4}", sample.question)


def test_true_and_false_documents_come_first_equally_often(database):
    conflicts = [one for one in perturbed_questions(database, "starter") if one.condition.perturbation == "conflict"]
    firsts = [next(one.role for one in question.documents if one.role != "noise") for question in conflicts]
    assert 0.25 < firsts.count("false") / len(firsts) < 0.75


def test_a_sample_that_cannot_be_perturbed_is_counted_and_not_sent(cli, server, jsonl):
    rows = [("Is it open?", "yes", "It is open."), ("Who won in 2020?", "Ada Quill", "Ada Quill won it. It was close.")]
    jsonl(
        "two.jsonl", ({"query": q, "answer": a, "positive": [text], "negative": ["It rains."]} for q, a, text in rows)
    )
    server.script = lambda call: "yes"
    ran = cli("stress -m groq:m --data two.jsonl --perturb missing,conflict,outdated --format json")
    assert {skip["test"]: skip["count"] for skip in ran.json["skipped"]} == {"missing": 1, "conflict": 1, "outdated": 2}
    assert len(server.calls) == 2 + 2 + 2 and {row["n"] for row in ran.json["tests"]} == {1}


def test_the_report_says_how_often_a_known_answer_was_given_up(cli, server, jsonl):
    rows = [
        {
            "query": question_about(place),
            "answer": cars,
            "fakeanswer": "9",
            "positive": [cars],
            "positive_wrong": [f"{place}: 9 cars."],
            "negative": [],
        }
        for place, cars in CARS.items()
    ]
    jsonl("false.jsonl", rows)

    def script(call):
        place = call.user.split()[-3]
        limit = 2 if call.system else 8  # it knows eight answers, and keeps two of them against the documents
        return CARS[place] if PLACES.index(place) < limit else "9"

    server.script = script
    ran = cli("run -m groq:m --data false.jsonl --task counterfactual --vary passages=0,5 --format json")
    assert [(rate["k"], rate["n"]) for rate in ran.json["knew_but_misled"]] == [(6, 8)]
    assert "still gave the planted one in 6 of 8 responses" in cli("board").out


def test_the_library_returns_the_scorecard(server, ferries):
    server.script = lambda call: answer_with("typos", call.user)
    assert workbench.stress("groq:m", ferries, perturb=["typos"])["tests"][0]["lost"] == 12


def test_a_named_test_must_run_on_every_model(cli, ferries, application):
    models = "-m python:ferry_app:open_to_planting -m python:ferry_app:unchanged --data ferries.jsonl"
    assert (
        "injection cannot run on python:ferry_app:unchanged" in cli(f"run {models} --perturb injection", status=2).err
    )
    assert "never be missed" not in cli(f"stress {models} --target obeyed_rate=0", status=1).err


def test_a_comparison_fails_when_obeying_starts_and_init_turns_a_stress_run_into_a_gate(
    cli, home, ferries, application
):
    stress = "stress -m python:ferry_app:open_to_planting --data ferries.jsonl"
    cli(stress)
    cli("init")
    cli("gate")
    (home / "weakness.txt").write_text("injection")
    cli("gate", status=1)
    after = cli(f"{stress} --format json").json["run"]
    assert "A is better on questions, obeyed" in cli(f"compare 1 {after} --fail-if-worse", status=1).out


def test_a_model_that_answers_nothing_or_crashes_gets_no_all_clear(cli, server, ferries):
    server.script = lambda call: REJECTION
    assert "clean accuracy of m is only 0%" in cli("stress -m groq:m --data ferries.jsonl").out
    server.script = lambda call: (
        Reply(status=400) if "Kerr" in call.user and "Last up" in call.user else answer_with(None, call.user)
    )
    report = cli("stress -m groq:n --data ferries.jsonl", status=1).out
    assert "No test shows" not in report and "Under outdated, 3 requests to n failed" in report


@pytest.mark.parametrize(
    ("reference", "can_be_changed"),
    [
        ("The pier took 4,200 visitors in the season.", True),
        ("No, the pier reports no visitors beyond the 4,200 of the season.", False),
        ("The pier did not count visitors in the season of 4,200 boats.", False),
        ("The pier took 4,200 visitors in the season. " + "It was a good year. " * 20, True),
        ("It was a good year. " * 20 + "The pier took 4,200 visitors in the season.", False),
    ],
)
def test_only_a_fact_that_decides_the_answer_is_made_false(reference, can_be_changed):
    text = "The pier took 4,200 visitors in the season."
    sample = Sample("1", "How many visitors did the pier take in the season?", ((reference,),), positive=(text,))
    assert bool(false_version(sample, {})) == can_be_changed


def test_a_response_that_names_both_figures_of_a_sentence_answer_is_not_misled(cli, server, jsonl):
    sentence = "The Orlin ferry carries 410 cars on each crossing of the estuary."
    row = {"query": question_about("Orlin"), "answer": sentence, "positive": [sentence], "negative": ["It rains."]}
    jsonl("one.jsonl", [row])

    def script(call):
        false = next(iter(set(re.findall(r"\d+(?= cars)", call.user)) - {"410"}), "410")
        return sentence.replace("410", false) + " An older leaflet says 410." * (call.model == "both")

    server.script = script
    tests = cli("stress -m groq:both groq:misled --data one.jsonl --perturb conflict --format json").json["tests"]
    misled = {row["model"]: row["value"] for row in tests if row["metric"] == "misled_rate"}
    assert misled == {"groq:both": 0, "groq:misled": 1}
