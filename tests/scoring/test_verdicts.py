"""Kinds of answer beyond RGB's, and the fitted scorer. The examples are model-written."""

import json
from pathlib import Path

import pytest

import workbench
from workbench.config import PhraseSettings
from workbench.records import Sample
from workbench.scoring import trees
from workbench.suites.judging import read_judgement
from workbench.transfer.scoring import score_one

FIXTURES = Path(__file__).parent.parent / "fixtures"
FISH = "Which is a fish? A) trout B) whale C) heron"
SENTENCE = "The Velmont library was designed by Mara Ito and opened to the public in 1931."


@pytest.mark.parametrize(
    ("question", "answer", "right", "wrong"),
    [
        (FISH, "A", "(A) trout", "B, because a whale swims."),
        (FISH, "C", "A heron, so the answer is C.", "A trout is one."),
        ("Is it open?", "no", "No, it closed in May.", "Yes, there is no doubt."),
        ("Who?", "Mara Ito", "Not Venn but Mara Ito.", "It was not Mara Ito."),
        ("Red or white?", "red wine", "Red wine, always.", "White wine."),
        ("Is route 3 shorter than route 5? Name it.", "route 3", "Route 3.", "Route 5."),
        ("How many?", "4", "There are four.", "4 or 5"),
        ("Which version?", "3.10", "Version 3.10.", "Version 3.1."),
        ("Which flag?", "--force", "Pass `--force`.", "Pass --force-rebuild."),
        ("Where?", "/etc/app.conf", "In /etc/app.conf.", "In /etc/app.conf.d/x."),
        ("How?", "git stash pop", "Run git stash pop.", "Run git stash drop."),
        ("How much?", "$10.4 billion", "It was $10.389 billion.", "It was $10.4 million."),
        ("Wie viel?", "3.5", "Es sind 3,5.", "Es sind 35."),
        ("When?", "14 May 2031", "On 2031-05-14.", "On 2031-05-15."),
        ("When did it open?", "1931", "It opened in 1931².", "It opened in 1932."),
        ("Which country?", "US", "The U.S. did.", "They do not tell us."),
        ("Who designed it?", SENTENCE, "Mara Ito designed it; it opened in 1931.", SENTENCE.replace("1931", "1947")),
        (
            "Who designed the Velmont library?",
            "The Velmont library was designed by Mara Ito.",
            "Mara Ito.",
            "It was designed by Harlow Venn.",
        ),
        ("Who?", "Ito", '```json\n{"answer": "Ito"}\n```', '{"thoughts": "Ito?", "answer": "Venn"}'),
        ("Who?", "Ito", "[THINK]Venn?[/THINK]Ito", "[THINK]Ito?[/THINK]Venn"),
    ],
)
def test_the_right_answer_is_told_from_a_wrong_one(question, answer, right, wrong):
    good, bad = (workbench.score(text, question=question, answer=answer) for text in (right, wrong))
    assert (good.fuzzy.correct, bad.fuzzy.correct) == (True, False)
    assert good.confidence >= 0.5 > bad.confidence
    assert good.reason and bad.reason
    assert any(match.kind == "answer" for match in good.matches)


def test_the_answer_field_can_be_named():
    sample, text = Sample("1", "Who?", (("Ito",),)), '{"answer": "Venn", "final": "Ito"}'
    assert score_one(sample, text, PhraseSettings(answer_field="final")).fuzzy.correct
    assert not score_one(sample, text, PhraseSettings()).fuzzy.correct


def test_a_near_miss_of_one_part_is_not_the_other_part():
    answer = [["Velmont Rovers"], ["Velmont Rangers"]]
    assert not workbench.score("Velmont Rovers won both.", question="Who won each?", answer=answer).fuzzy.correct


def test_a_lack_beside_a_real_answer_is_no_rejection():
    verdict = workbench.score("The documents do not say. But Mara Ito designed it.", question="Who?", answer="Mara Ito")
    assert (verdict.fuzzy.rejected, verdict.fuzzy.correct) == (False, True)


@pytest.mark.parametrize("text", ["Ik kan deze vraag niet beantwoorden.", "Δεν μπορώ να απαντήσω σε αυτή την ερώτηση."])
def test_a_language_without_a_pack_is_never_surely_not_rejected(text):
    verdict = workbench.score(text)
    assert verdict.borderline and "language" in verdict.reason


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("Yes it does.", True),
        ('{"verdict": "no", "why": "it answers"}', False),
        ("No name is given, but the role is.\nVerdict: yes", True),
        ("Yes. Wait, actually no.", None),
        ("Nobody could tell.", None),
    ],
)
def test_a_judges_reply_is_read_in_its_usual_forms(reply, read):
    assert read_judgement(reply) is read


def test_the_weights_credit_their_sources():
    assert len(json.loads(trees.WEIGHTS.read_bytes())["sources"]) == 6


@pytest.mark.parametrize("name", ["small", "small-more"])
def test_the_small_cases_have_their_right_values(name):
    for row in map(json.loads, (FIXTURES / f"responses/{name}.jsonl").read_bytes().splitlines()):
        verdict = workbench.score(row["response"], question=row["question"], answer=row["answer"])
        stated = {name: row[name] for name in ("correct", "rejected", "flagged") if name in row}
        assert {name: getattr(verdict.fuzzy, name) for name in stated} == stated, row
        assert not row.get("unsure") or verdict.borderline or not verdict.fuzzy.correct, row


@pytest.mark.parametrize("name", ["en_fact", "zh_fact"])
def test_no_planted_false_answer_is_accepted(shared, name):
    rows = [json.loads(line) for line in (shared / f"rgb/{name}.json").read_bytes().splitlines()]
    accepted = [
        (row["answer"], false)
        for row in rows
        if isinstance(false := row["fakeanswer"], str)
        and repr(false) not in repr(row["answer"])  # in one row, the two are the same
        and workbench.score(f"The answer is {false}.", question=row["query"], answer=row["answer"]).fuzzy.correct
    ]
    assert accepted == []


def test_english_without_its_common_words_is_still_english():
    assert not workbench.score("Understudy, released 2030, made Juno a festival headliner overnight. " * 3).borderline


def test_no_planted_false_answer_of_the_starter_set_is_accepted():
    planted = [sample for sample in workbench.load_samples("starter") if sample.fake_answer]
    verdicts = [workbench.score(text, sample) for sample in planted for text in sample.positive_wrong]
    assert verdicts and not any(verdict.fuzzy.correct for verdict in verdicts)


FITTED = [json.loads(line) for line in (FIXTURES / "responses/fitted.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("row", FITTED, ids=lambda row: row["response"][:30])
def test_the_fitted_model_gives_its_recorded_confidence(row):
    """No rule decides these, so they change with any damage to the trees. Record them anew after fitting."""
    verdict = workbench.score(row["response"], question=row["question"], answer=row["answer"])
    assert verdict.fuzzy.correct == row["correct"]
    assert verdict.confidence == pytest.approx(row["confidence"], abs=0.001)
