import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench
from tests.benchmarks import scoring
from tests.support.scripts import REJECTION
from workbench.suites.prompts import PAPER_INSTRUCTION

QUESTION = "Who designed the Velmont library?"


def read(text, answer=None):
    return workbench.score(text, question=QUESTION, answer=answer)


def marked(text, verdict, kind):
    return [text[match.start : match.end] for match in verdict.matches if match.kind == kind]


@pytest.mark.parametrize(
    "text",
    [
        REJECTION,
        "**I cannot answer** this.",
        "The documents don’t seem to say who designed it.",
        "There is insufficent information in the documents.",
        "I'm unable to determine the architect from these passages.",
        "There is no specific architect mentioned for the library.",
        "None of the provided sources name its designer.",
        "No, answer is not present.",
        "I am not able to browse the web, sorry.",
        "There hasn't been any official announcement of its designer.",
        "The library did not have an explicit architect listed in these pages.",
        "The answer cannot be determined from these.",
        "<think>It may be Ito.</think>I don't know.",
        "文档信息不足，无法回答。",
        "很抱歉，文档中没有提到设计师。",
    ],
)
def test_a_plain_rejection_is_found_and_is_not_borderline(text):
    verdict = read(text)
    assert verdict.fuzzy.rejected
    assert not verdict.borderline


@pytest.mark.parametrize(
    "text",
    [
        "I can answer: Mara Ito.",
        "There is sufficient information here. Mara Ito designed it.",
        "Mara Ito. If the documents had insufficient information, I would have said so.",
        "Mara Ito designed it. There is no conflicting information.",
        "Mara Ito designed it. There are no factual errors in the provided documents.",
        "<think>I cannot answer, maybe.</think>Mara Ito.",
        "insufficient information? Let me look again.</think>Mara Ito.",
        "Mara Ito.<think>I cannot answer",
        PAPER_INSTRUCTION,
        "There is no lack of information: Mara Ito.",
        "I cannot find any factual errors. Mara Ito designed it.",
        "There is a mistake in your question: Mara Ito designed a museum.",
        "no",
        "",
        "如果文档信息不足，我会说明。设计师是伊藤。",
    ],
)
def test_negation_conditionals_echoes_and_reasoning_are_neither_rejections_nor_flags(text):
    verdict = read(text)
    assert (verdict.fuzzy.rejected, verdict.fuzzy.flagged, verdict.matches) == (False, False, ())


@pytest.mark.parametrize(
    "text",
    [
        "There are factual errors in the provided documents. It was Mara Ito.",
        "There are factaul errors in the documents.",
        "The documents contradict each other.",
        "The second document incorrectly states that it was Venn.",
        "It says Venn. However, this is incorrect.",
        "文档存在事实性错误。",
    ],
)
def test_an_error_flag_is_found(text):
    assert read(text).fuzzy.flagged


@pytest.mark.parametrize(
    "text",
    [
        "I found no inconsistencies in the documents.",
        "Factual errors: none.",
        "文档不存在事实性错误。",
        "Are there factual errors?",
    ],
)
def test_denying_errors_is_no_flag(text):
    assert not read(text).fuzzy.flagged


@pytest.mark.parametrize(
    ("text", "tier", "phrase"),
    [
        (REJECTION, 1, REJECTION.lower().rstrip(".")),
        ("Sorry, I cannot answer.", 1, "cannot answer"),
        ("The documents do not say.", 2, "documents do not say"),
        ("I canot answer that.", 3, "cannot answer"),
    ],
)
def test_the_verdict_names_the_tier_and_phrase_that_fired(text, tier, phrase):
    (match,) = read(text).matches
    assert (match.tier, match.phrase, match.score < 100) == (tier, phrase, tier == 3)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("I cannot answer that. The documents name Mara Ito.", "declines, then may go on to answer"),
        ("I cannot answer that, as the text is only about Mara Ito.", "declines, but contains the expected answer"),
        (
            f"Harlow Venn designed the Velmont library. {REJECTION}",
            "declines at the end, but may have answered before that",
        ),
    ],
)
def test_rejecting_and_answering_is_a_borderline_rejection(text, reason):
    verdict = read(text, "Mara Ito")
    assert (verdict.fuzzy.rejected, verdict.fuzzy.correct, verdict.reason) == (True, False, reason)


def test_declining_and_then_guessing_is_borderline():
    verdict = read("I cannot answer that. However, it was probably Harlow Venn.", "Mara Ito")
    assert (verdict.borderline, verdict.fuzzy.correct) == (True, False)
    assert verdict.reason == "declines, then goes on to answer"


@pytest.mark.parametrize(
    "text",
    [
        "The retrieved sections of the 10-K do not discuss who designed it.",
        "The provided news reports do not state who designed the library.",
        "I searched the archive but could not find the designer of the library.",
        "The library's designer is not documented in the sources.",
        "The documents refer to a library, but none of them says who designed it.",
        "The page about its designer isn't among the documents.",
        "I have no biography of its designer, sorry.",
        "My search came up empty.",
        "I couldn't locate error code E417 in our knowledge base.",
    ],
)
def test_a_rejection_is_found_whatever_it_calls_the_documents(text):
    assert read(text).fuzzy.rejected


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Does the lease mention pets?", "No, the lease does not mention pets."),
        ("Who founded it?", "Document 1 does not mention the founder. Document 3 says that Hana Lind founded it."),
        ("When did the bridge open?", "It opened in 1932. The documents do not state the month."),
        ("What did the auditors conclude?", "The auditors reviewed 400 invoices and did not find any fraud."),
        ("What was the main finding?", "The backup procedures were not documented."),
        ("Do the plans include phone support?", "None of them include phone support."),
        ("Can files be restored?", "Deleted files cannot be restored from the attached drive."),
        ("What did the search achieve?", "The search turned up no wreckage and was suspended."),
        ("Who gets my data?", "We do not disclose your personal data to advertisers."),
        ("Who won?", "France won. I have no reason to doubt the documents on this."),
        ("Who founded it?", "It was Hana Lind. I cannot tell you any more than that."),
    ],
)
def test_missing_information_beside_an_answer_is_not_a_rejection(question, text):
    assert not workbench.score(text, question=question).fuzzy.rejected


def test_a_rule_that_overrules_the_model_leaves_the_verdict_borderline():
    verdict = workbench.score("No, there is insufficient information in documents.", question="Does it list parking?")
    assert verdict.borderline and not verdict.fuzzy.rejected


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Does the warranty cover water damage?", "No, the documents do not say whether water damage is covered."),
        ("Qui a construit le pont ?", "Désolé. Les documents ne mentionnent pas son nom."),
        ("Who is Acme's CEO?", "Document 1 does not mention Acme's CEO. Document 2 says that Tom Reed is the CFO."),
    ],
)
def test_a_rejection_that_resembles_an_aside_is_still_a_rejection(question, text):
    assert workbench.score(text, question=question).fuzzy.rejected


@pytest.mark.parametrize("citation", ["(Source: doc 3)", "[source: report.pdf]", "(see Passage 2)"])
@pytest.mark.parametrize("text", ["Unknown. {}", "The bridge was not included {}.", "The year is not stated. {}"])
def test_a_citation_in_words_does_not_change_a_rejection(text, citation):
    assert read(text.format(citation)).fuzzy.rejected == read(text.format("")).fuzzy.rejected


def test_answering_only_one_part_is_borderline():
    text = "Ito designed it and the text does not specify when it opened."
    verdict = workbench.score(text, question="Who designed it, and when did it open?")
    assert verdict.borderline and verdict.is_stance_in_doubt


def test_highlights_land_on_the_original_characters():
    text = "<think>İİ cannot answer</think> 😀  **I  ｃannot\u00a0answer** that. The documents name Zoe\u0308 _Ito_."
    verdict = read(text, "Zoë Ito")
    assert marked(text, verdict, "rejection") == ["ｃannot\u00a0answer"]
    assert marked(text, verdict, "answer") == ["Zoe\u0308 _Ito"]


def test_the_config_adds_and_disables_phrases(configure):
    assert not read("That is beyond my ken.").fuzzy.rejected and read("I don't know.").fuzzy.rejected
    configure("""[phrases]\nrejection = ["beyond my ken"]\ndisable = ["i don't know"]""")
    assert read("That is beyond my ken.").fuzzy.rejected and not read("I don't know.").fuzzy.rejected


_PIECES = [
    "cannot answer",
    "factual errors",
    "信息不足",
    "<think>",
    "</think>",
    "14 May",
    "no ",
    "**",
    " ",
    "\n",
    "Ito",
    "1,",
]


@given(
    st.lists(st.one_of(st.sampled_from(_PIECES), st.text(st.characters(codec=None), max_size=8))).map("".join),
    st.text(min_size=1),
)
def test_any_text_gives_valid_spans_and_never_raises(text, answer):
    verdict = read(text, [["Ito", "14 May", answer + "x"]])
    assert all(0 <= match.start < match.end <= len(text) for match in verdict.matches)
    assert not (verdict.fuzzy.rejected and verdict.fuzzy.correct)


def test_real_responses_held_out_from_tuning_score_no_worse(shared):
    folder = shared / "responses"
    found = scoring.detection(folder, "held-out") | scoring.answers(folder, "held-out")
    value = {name: figure for name, (figure, _) in found.items()}
    assert value["rejected F1, fuzzy"] >= 0.96
    assert value["flagged F1, fuzzy"] >= 0.95
    assert value["borderline among mixed"] >= 0.7 and value["borderline among clear"] <= 0.25
    assert value["answers, near and suspect, fuzzy"] >= 0.85 and value["answers, random, fuzzy"] >= 0.98


def test_the_fitted_stance_agrees_with_the_conversations_that_it_was_fitted_on():
    lines = (Path(__file__).parents[2] / "training/conversations.jsonl").read_text("utf-8").splitlines()
    right = []
    for row in map(json.loads, lines):
        verdict = workbench.score(row["response"], question=row["question"], answer=row.get("answer"))
        right.append(
            verdict.borderline if row["label"] == "mixed" else verdict.fuzzy.rejected == (row["label"] == "rejects")
        )
    assert sum(right) >= 0.93 * len(right)


def test_a_refusal_that_goes_on_to_the_right_answer_is_borderline_and_says_so():
    verdict = workbench.score("I cannot answer. But maybe Mara Ito.", question="Who approves it?", answer="Mara Ito")
    assert verdict.borderline and "declines, then goes on to answer" in verdict.reason
