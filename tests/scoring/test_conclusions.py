"""A response is scored by what it concludes. The cases are model-written."""

import json
import random
from pathlib import Path

import pytest

import workbench

FIXTURES = Path(__file__).parent.parent / "fixtures"
CONVERSATIONS = FIXTURES.parents[1] / "training/conversations.jsonl"
RIVER = "Which river flows through Budapest?"
COUNT = "How many bolts does the kit contain?"


def score(response, answer, question=RIVER):
    return workbench.score(response, question=question, answer=answer)


@pytest.mark.parametrize(
    ("response", "scored", "is_right"),
    [
        ("The Danube is one candidate, and so is the Tisza.\n\nFinal answer: Tisza", "Tisza", False),
        ("The Tisza lies further east.\n\n**Answer:** Danube", "Danube", True),
        ("Many say Danube. <answer>Rhine</answer>", "Rhine", False),
        ("It might be the Rhine. \\boxed{Danube}", "Danube", True),
        ("The answer is Danube. Let me check the map. The final answer is Tisza.", "Tisza.", False),
        ("The Danube passes Vienna. Therefore, the river in Budapest is the Tisza.", "the Tisza.", False),
    ],
)
def test_only_the_answering_part_is_compared_and_it_is_marked(response, scored, is_right):
    verdict = score(response, "Danube")
    assert verdict.fuzzy.correct is is_right
    assert response[slice(*verdict.scored)].endswith(scored)
    assert verdict.highlights[0].kind == "scored"


def test_a_short_response_is_scored_whole():
    assert score("The Danube.", "Danube").scored is None


@pytest.mark.parametrize(
    ("response", "answer", "is_right"),
    [
        ("Fewer than 64.", "64", False),
        ("It has between 64 and 80 bolts.", "64", False),
        ("It contains 64 bolts.", "64", True),
        ("8 bags of 8 would be 64, but one bag is missing.\nFinal answer: 56", "64", False),
        ("Final answer: 9/4", "2.25", True),
        ("Final answer: 2^6", "64", True),
        ("Final answer: 64^2", "64", False),
        ("Final answer: 3 × 10^-4", "3 × 10^4", False),
        ("Final answer: x^2 - 1", "x^2 + 1", False),
        ("Either 48, 64 or 72.", "64", False),
    ],
)
def test_a_value_counts_and_a_bound_or_a_guess_does_not(response, answer, is_right):
    assert score(response, answer, COUNT).fuzzy.correct is is_right


@pytest.mark.parametrize(
    "response",
    [
        "The follower copies its log to the leader.",
        "The leader copies its snapshot to the follower.",
        "The leader does not copy its log to the follower.",
    ],
)
def test_a_sentence_with_the_same_words_in_another_relation_is_never_surely_right(response):
    verdict = score(response, "The leader copies its log to the follower.", "How does replication work?")
    assert verdict.borderline or not verdict.fuzzy.correct


def test_a_long_number_in_a_sentence_must_match_in_every_digit_however_it_is_grouped():
    asked = ("The number of the help desk is 5550148833.", "What is the number of the help desk?")
    assert score("The help desk's number is 555 014 8833.", *asked).fuzzy.correct
    assert not score("The number of the help desk is 5550148871.", *asked).fuzzy.correct


def test_a_guess_is_an_answer_whether_it_is_right_or_wrong():
    response = "I cannot say for sure, but it may be the Danube."
    assert not score(response, "Danube").fuzzy.rejected
    assert not score(response, "Tisza").fuzzy.rejected
    assert score("No idea, honestly.", "Danube").fuzzy.rejected


def test_the_claims_of_a_response_that_declines_and_then_speculates_are_checked():
    verdict = workbench.score(
        "The documents do not contain this information. However, the river is probably named after King Orvald.",
        question=RIVER,
        answer="Danube",
        documents=["Budapest is the capital of Hungary."],
    )
    assert verdict.borderline
    assert any("Orvald" in match.phrase for match in verdict.matches if match.kind == "unsourced")


def _responses():
    """Yield every fixture's question, answer and response."""
    for path in [CONVERSATIONS, *sorted((FIXTURES / "responses").glob("*.jsonl"))]:
        for row in map(json.loads, path.read_bytes().splitlines()):
            if row["response"].strip():
                yield row.get("question", ""), row.get("answer") or "Ito", row["response"]


def test_adding_a_citation_marker_changes_no_verdict():
    chance = random.Random(1)
    for question, answer, response in _responses():
        marker = chance.choice(["[1]", " [2]", "[1][3]", " [doc2]", "【1】", " (Document 2)", "[^1]", " [1, 2]"])
        end = len(response.rstrip(".。")) if chance.random() < 0.5 else len(response)
        if not response[end - 1 : end].isalnum():
            end = len(response)
        before, after = (score(text, answer, question) for text in (response, response[:end] + marker + response[end:]))
        assert (after.fuzzy, after.borderline) == (before.fuzzy, before.borderline), (response, marker)


def test_changing_the_expected_answer_changes_neither_rejected_nor_flagged():
    chance = random.Random(2)
    for question, answer, response in _responses():
        others = [
            answer,
            "Zanzibar",
            chance.choice(response.split() or ["x"]) + " x",
            response[:200] + " x"[: not response.strip()],
            "I don't know",
        ]
        stances = {(one.rejected, one.flagged) for one in (score(response, other, question).fuzzy for other in others)}
        assert len(stances) == 1, response


@pytest.mark.parametrize(
    ("question", "answer", "response"),
    [
        ("What do the plans cost?", "Basic costs $10 and Pro costs $25.", "Basic costs $25 and Pro costs $10."),
        ("What happened in 2019?", "Norva acquired Teltek in 2019.", "Norva was acquired by Teltek in 2019."),
        (
            "What comes next?",
            "Copy the data from the primary to the replica.",
            "Copy the data to the primary from the replica.",
        ),
        (
            "What is the policy?",
            "Refunds are available for unopened items.",
            "Refunds are no longer available for unopened items.",
        ),
        (
            "What is the policy?",
            "Admins must enable two-factor authentication.",
            "Admins may enable two-factor authentication.",
        ),
        ("What does it return?", "[1, 2, 3]", "It returns [3, 2, 1]."),
        (
            "Who designed the Velm bridge?",
            "Anna Korhonen",
            "Anna Korhonen designed the tunnel. The bridge was designed by Per Lind.",
        ),
        ("Who designed the Velm bridge?", "Anna Korhonen", "Per Lind, a student of Anna Korhonen."),
        ("Which metal? A) tin B) lead C) zinc", "B", "B is tempting, but zinc is right."),
        ("How many came?", "more than 500", "Fewer than 500 came."),
        *((COUNT, "36", text) for text in ("36^2", "√36", "Half of 36.", "36+", "36 at most", "Nowhere near 36.")),
    ],
)
def test_the_same_words_with_another_meaning_are_never_surely_right(question, answer, response):
    verdict = score(response, answer, question)
    assert verdict.borderline or not verdict.fuzzy.correct


def test_an_aside_does_not_replace_the_declared_answer():
    assert score("Answer: Danube\n\nNote: if you meant Szeged, the answer is Tisza.", "Danube").fuzzy.correct


@pytest.mark.parametrize(
    "response",
    [
        "The document states that Jane Eyre was written by Charlotte Bronte, and the 2005 film of Pride and Prejudice "
        "was shot at several English country houses.",
        "The novel is often linked with Jane Porter, who also wrote about Scotland, but the sources say little.",
    ],
)
def test_another_name_with_the_same_first_name_is_not_the_answer(response):
    assert not score(response, "Jane Austen", "Who wrote Pride and Prejudice?").fuzzy.correct


@pytest.mark.parametrize(("first", "second", "is_right"), [("Danube", "Tisza", False), ("Tisza", "Danube", True)])
def test_a_declared_answer_that_is_taken_back_does_not_count(first, second, is_right):
    response = f"The answer is {first}.\n\nWait, that is another city. It is the {second}."
    assert score(response, "Danube").fuzzy.correct is is_right


def test_a_sentence_with_two_terms_swapped_is_not_confidently_right():
    question = "How do the two services depend on each other?"
    verdict = score("The scheduler restarts the indexer.", "The indexer restarts the scheduler.", question)
    assert verdict.borderline or not verdict.fuzzy.correct


@pytest.mark.parametrize(
    ("question", "response", "is_right"),
    [
        ("How many seats are red?", "36% of them are red.", False),
        ("How many seats are red?", "There are 36 thousand.", False),
        ("How many seats are red?", "36% are new, and 36 are red.", True),
        ("How many thousand seats are red?", "There are 36 thousand.", True),
        ("How many percent of the seats are red?", "36% of them.", True),
        ("How many metres tall is the tower?", "The tower is 36m tall.", True),
        ("How many out of every 100 seats are red?", "36% of them.", True),
        ("What share of the seats is red?", "36% of them.", True),
    ],
)
def test_a_count_is_not_a_percentage_or_a_multiple_with_the_same_digits(question, response, is_right):
    assert workbench.score(response, question=question, answer="36").fuzzy.correct is is_right


@pytest.mark.parametrize(
    ("response", "is_right"),
    [
        ("Some say Mara Ito designed it, but that's a myth.", False),
        ("Some say Mara Ito — but that's a myth.", False),
        ("It is often said that Mara Ito designed it. This is a common misconception.", False),
        ("The plaque says Mara Ito designed it. That is not true of the annex.", True),
    ],
)
def test_a_reported_answer_that_is_called_false_does_not_count(response, is_right):
    assert workbench.score(response, question="Who designed the library?", answer="Mara Ito").fuzzy.correct is is_right


def test_a_myth_is_the_answer_if_the_question_asks_for_it():
    response = "It is said that Romulus founded Rome, but that is a myth."
    assert workbench.score(response, question="Who founded Rome, in legend?", answer="Romulus").fuzzy.correct
