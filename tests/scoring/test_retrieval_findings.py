"""Whether a failure is blamed on retrieval depends on what the retrieved documents show."""

import pytest

from workbench.records import Attempt, Diagnostic, Document, Response, Sample
from workbench.scoring.gold import match_gold, overlaps
from workbench.scoring.retrieval import MRR, assess_retrieval

QUESTION = "How many cars does the Orlin ferry carry?"
FACT = "The Orlin ferry carries 120 cars on each crossing of the estuary."
SAME_FACT = "Up to 120 cars fit on the two decks, says the operator of the Orlin ferry."
REWORDED = "The Orlin ferry can carry 120 cars, according to the harbour office's leaflet for visitors."
CONTEXT = "The harbour was rebuilt after the great storm, and the council bought two new boats."
NOISE = "Dogs travel free of charge, and bicycles stay on the lower deck."
RETRIEVED, MISSED = Diagnostic.RETRIEVED, Diagnostic.NOT_RETRIEVED
PARTLY, LACKS_ANSWER = Diagnostic.PARTLY_RETRIEVED, Diagnostic.GOLD_LACKS_ANSWER


def assessed(documents, texts=(), ids=(), answer=(("120",),), question=QUESTION):
    """Return the finding, the retrieval rate and the recall. A document is a text, or a text and an id."""
    retrieved = tuple(Document(one) if isinstance(one, str) else Document(one[0], id=one[1]) for one in documents)
    sample = Sample("1", question, answer=answer, gold_passages=tuple(texts), relevant_ids=tuple(ids))
    scores, finding = assess_retrieval(Attempt("cases", sample, Response(retrieved=retrieved), ()))
    values = {scorer.name: score.value for scorer, score in scores.items()}
    return finding, values.get("retrieval_rate"), values.get("recall")


@pytest.mark.parametrize(
    ("documents", "gold", "expected"),
    [
        ([], [FACT], (MISSED, False, 0)),
        ([REWORDED], [FACT], (RETRIEVED, True, 0)),
        (["The Orlin ferry can carry cars, and many passengers too."], [FACT], (MISSED, False, 0)),
        (["The car park beside the station has 120 places in all."], [FACT], (MISSED, False, 0)),
        ([FACT], [FACT, SAME_FACT], (RETRIEVED, True, 0.5)),
        ([FACT], [FACT, CONTEXT], (PARTLY, True, 0.5)),
        ([CONTEXT], [FACT, CONTEXT], (MISSED, False, 0.5)),
        ([CONTEXT], [CONTEXT], (RETRIEVED, True, 1)),
        (["leaflet.pdf", FACT], [FACT], (RETRIEVED, True, 1)),
        ([NOISE, FACT.replace("120", "95")], [FACT], (LACKS_ANSWER, False, 0)),
    ],
)
def test_gold_texts(documents, gold, expected):
    assert assessed(documents, texts=gold) == expected


@pytest.mark.parametrize(
    ("documents", "gold", "expected"),
    [
        ([], "a", (MISSED, False, 0)),
        ([(FACT, "a")], "a", (RETRIEVED, True, 1)),
        ([("", "a")], "a", (RETRIEVED, True, 1)),
        (["a.md"], ["a.md"], (RETRIEVED, True, 1)),
        (["b.md"], ["a.md"], (MISSED, False, 0)),
        ([(NOISE, "a")], "a", (LACKS_ANSWER, True, 1)),
        ([(NOISE, "b"), CONTEXT], "a", (MISSED, False, 0)),
        ([(FACT, "a")], "ab", (PARTLY, True, 0.5)),
        ([(NOISE, "a"), ("", "c")], "ab", (MISSED, False, 0.5)),
        ([FACT], "a", (RETRIEVED, True, None)),  # without ids, only the answer can be looked for
    ],
)
def test_gold_ids(documents, gold, expected):
    assert assessed(documents, ids=gold) == expected


def test_the_id_decides_only_if_the_gold_text_does_not_state_the_answer():
    documents = [(NOISE, "a"), (SAME_FACT[:20], "b")]
    assert assessed(documents, texts=[FACT], ids="a")[2] == 0
    assert assessed(documents, texts=[CONTEXT], ids="a")[2] == 1
    assert assessed(documents, texts=[FACT, CONTEXT], ids="a")[2] == 1


def test_an_answer_in_two_parts_needs_both_sentences():
    gold = {"texts": [f"{FACT} Its captain is Harlow Venn, who joined last spring."]}
    gold |= {"answer": (("120",), ("Harlow Venn",)), "question": "How many cars does it carry, and who is its captain?"}
    assert assessed([FACT], **gold)[2] == 0
    assert assessed([FACT, "Its captain is Harlow Venn, who joined last spring."], **gold)[2] == 1


def test_the_same_number_in_an_unrelated_sentence_of_the_gold_passage_is_no_hit():
    other = "The cafe on the quay has seats for 120 guests in summer."
    assert [assessed([chunk], texts=[f"{other} {FACT}"])[2] for chunk in (other, FACT)] == [0, 1]


@pytest.mark.parametrize(
    ("chunk", "recall"),
    [
        ("On each crossing of the wide estuary, in any weather, the Orlin ferry carries cars, up to", 0),
        ("wide estuary, in any weather, the Orlin ferry carries cars, up to 120.", 1),
        ("cars, up to 120.", 0),
        ("Cars for the Orlin ferry must pay 120 crowns, and drivers are asked to carry their tickets at all times.", 0),
    ],
)
def test_part_of_a_sentence_counts_only_with_the_answer_and_most_of_the_rest(chunk, recall):
    gold = "On each crossing of the wide estuary, in any weather, the Orlin ferry carries cars, up to 120."
    assert assessed([chunk], texts=[gold])[2] == recall


def test_a_yes_needs_the_sentence_that_addresses_the_question():
    gold = {"texts": [f"{CONTEXT} {NOISE}"], "answer": (("yes",),), "question": "Do dogs travel free?"}
    assert [assessed([chunk], **gold)[2] for chunk in (CONTEXT, NOISE)] == [0, 1]


def test_accents_and_full_width_digits_do_not_hide_a_hit():
    assert assessed([FACT.replace("120", "１２０").replace("Orlin", "Órlin")], texts=[FACT])[2] == 1


def words(start, end):
    return " ".join(f"word{number}" for number in range(start, end))


@pytest.mark.parametrize(
    ("chunk", "is_hit"),
    [
        (words(10, 15), False),
        (words(10, 20), True),
        (words(95, 200), False),
        (words(50, 150), True),
        (f"{words(200, 220)} {words(20, 80)} {words(300, 320)}", True),
        (f"{words(200, 260)} {words(65, 100)}", False),
    ],
)
def test_a_small_overlap_is_no_hit(chunk, is_hit):
    assert overlaps(words(0, 100), chunk) is is_hit


def test_different_documents_without_ids_each_take_a_rank():
    sample = Sample("1", QUESTION, answer=(("120",),), gold_passages=(FACT,))
    response = Response(retrieved=tuple(map(Document, (NOISE, CONTEXT, FACT))))
    scores = assess_retrieval(Attempt("cases", sample, response, ())).scores
    assert scores[MRR].value == pytest.approx(1 / 3)


LONG_FACT = "Since the new ramp was built the Orlin ferry has carried 120 cars on every crossing of the wide estuary."


@pytest.mark.parametrize(
    ("chunks", "recall"),
    [
        ([LONG_FACT[:30], LONG_FACT[30:70], LONG_FACT[70:]], 1),
        ([LONG_FACT[: LONG_FACT.index(" on every")]], 1),
        ([LONG_FACT[LONG_FACT.index("has carried") :]], 0),
        ([LONG_FACT.replace("120", "121") + " The cafe seats 120."], 0),
    ],
)
def test_a_sentence_that_is_cut_counts_if_its_subject_and_its_answer_were_retrieved(chunks, recall):
    assert assessed(chunks, texts=[LONG_FACT])[2] == recall


def test_a_long_answer_needs_no_sentence_that_shares_only_a_word_with_it():
    answer = (("It takes 120 cars on each crossing of the estuary, and is rebuilt when needed",),)
    assert assessed([FACT], texts=[f"{CONTEXT} {FACT}"], answer=answer)[2] == 1


ANSWER_FIRST = "Up to 120 cars fit, with all the bicycles that can stand between them, on the decks of the Orlin ferry."
ANSWER_LAST = "On each crossing of the wide estuary, in any weather, the Orlin ferry carries cars, up to 120."


@pytest.mark.parametrize(
    ("gold", "chunks", "question", "recall"),
    [
        (LONG_FACT, [LONG_FACT[LONG_FACT.index("built") :]], QUESTION, 1),
        (LONG_FACT, ["the Orlin ferry has carried 120 cars"], QUESTION, 0),
        (ANSWER_FIRST, ["Up to 120 cars"], QUESTION, 0),
        (ANSWER_FIRST, ["Up to 120 cars"], "How many cars?", 0),
        (ANSWER_FIRST, ["Up to 120 cars fit"], "How many cars fit?", 1),
        ("Up to 120 cars fit on the two decks of the Orlin ferry.", ["Up to 120 cars"], QUESTION, 0),
        ("Orlin ferry: 120 cars.", ["Orlin ferry: 120 cars"], QUESTION, 1),
        (f"120. {CONTEXT}", ["120."], "How many?", 1),
        (ANSWER_LAST, [ANSWER_LAST.removesuffix("120."), f"120. {NOISE}"], QUESTION, 1),
        (ANSWER_LAST, [ANSWER_LAST.removesuffix("120."), "The cafe seats 120 guests."], QUESTION, 0),
    ],
)
def test_a_short_piece_of_a_sentence_needs_its_start_and_the_words_of_the_question(gold, chunks, question, recall):
    assert assessed(chunks, texts=[gold], question=question)[2] == recall


def test_only_the_chunks_that_have_a_piece_of_the_sentence_are_gold():
    before, answer, after = LONG_FACT.partition("120")
    ends_with_its_first_letter = "The cafe on the quay sells hot drinks"
    sample = Sample("1", QUESTION, answer=(("120",),), gold_passages=(LONG_FACT,))
    retrieved = [Document(text) for text in (before, answer, after, ends_with_its_first_letter)]
    assert match_gold(sample, retrieved).found == [{0}, {0}, {0}, set()]


def test_a_small_edit_after_the_answer_does_not_hide_a_very_long_sentence():
    gold = f"{CONTEXT[:-1]}, and since then the Orlin ferry carries 120 cars on each crossing of the estuary."
    assert assessed([gold.replace("each", "every")], texts=[gold])[2] == 1


@pytest.mark.parametrize(
    ("question", "other", "recall"),
    [
        (QUESTION, "The ferry has room for 120 cars on its two decks.", 1),
        (
            "Which cars does the ferry carry?",
            "The garage keeps 120 cars for hire.",
            0,
        ),
    ],
)
def test_another_sentence_with_the_answer_counts_if_it_has_half_as_many_words_of_the_question(question, other, recall):
    assert assessed([other], texts=[f"{FACT} {other}"], question=question)[2] == recall


RULE = "According to the leaflet, tickets must be bought online two days before sailing, as the office explains."


@pytest.mark.parametrize(
    ("chunk", "recall"),
    [
        (RULE.replace("the leaflet", "our leaflet").replace("the office", "our office"), 1),
        (RULE.replace("must be", "must not be"), 0),
        (RULE.replace("before", "after"), 0),
        (RULE.replace("tickets must", "tickets may"), 0),
        (CONTEXT, 0),
    ],
)
def test_the_words_that_support_a_long_answer_must_be_unchanged(chunk, recall):
    answer = (("Tickets have to be bought online, at least two days ahead of sailing",),)
    assert assessed([chunk], texts=[f"{CONTEXT} {RULE}"], answer=answer, question="What is the rule?")[2] == recall


@pytest.mark.parametrize(
    ("question", "answer", "recall"),
    [
        ("Do dogs need a muzzle?", (("no",),), 1),  # one word of three is too little to choose a sentence
        ("Do dogs travel in muzzles or cages?", (("no",),), 0),
        ("Do dogs travel free?", (), 1),
        ("Where do bicycles go?", (("the deck that is lower",),), 0),
        ("Where do bicycles go?", (("on lower deck space",),), 0),
        ("Where do bicycles go?", (("Riders must always leave them downstairs while aboard the vessel", "deck"),), 0),
    ],
)
def test_any_part_of_a_passage_counts_only_if_no_sentence_is_known_to_support_the_answer(question, answer, recall):
    assert assessed([CONTEXT], texts=[f"{CONTEXT} {NOISE}"], answer=answer, question=question)[2] == recall


@pytest.mark.parametrize("answer", ["yes", "It takes 120 cars on each crossing of the estuary, in any weather"])
def test_a_blank_gold_passage_is_never_retrieved(answer):
    assert assessed([FACT], texts=[" "], answer=((answer,),))[2] == 0


@pytest.mark.parametrize(("length", "is_hit"), [(4, False), (5, True)])
def test_a_chunk_of_a_short_passage_needs_half_of_its_words(length, is_hit):
    assert overlaps(words(0, 10), words(0, length)) is is_hit


def test_a_chunk_may_overlap_either_end_of_a_passage():
    assert overlaps(words(0, 100), f"{words(200, 230)} {words(0, 25)}")
    assert overlaps(words(0, 100), f"{words(75, 100)} {words(200, 230)}")


def test_a_gold_id_that_is_a_plain_word_matches_a_retrieved_name():
    assert assessed(["leaflet"], ids=["leaflet"])[2] == 1


def test_gold_ids_are_not_taken_for_passages_that_each_state_the_answer():
    assert assessed([(FACT, "120 cars")], ids=["120 cars", "120 seats"])[0] == PARTLY


def test_without_gold_only_a_short_answer_is_looked_for():
    long = "It takes as many cars as its two decks can hold on a calm day"
    assert assessed([FACT], answer=((long, "120"),))[1] is True
    assert assessed([FACT], answer=(("120",), (long,)))[1] is None


def test_a_response_that_reports_no_documents_has_no_retrieval_scores():
    sample = Sample("1", QUESTION, answer=(("120",),), gold_passages=(FACT,))
    assert assess_retrieval(Attempt("cases", sample, Response(), ())).scores == {}


@pytest.mark.parametrize("chunk", [CONTEXT, NOISE])
def test_a_yes_may_rest_on_either_of_two_sentences_that_fit_the_question_equally_well(chunk):
    gold = {"texts": [f"{CONTEXT} {NOISE}"], "answer": (("yes",),), "question": "Are there boats for dogs?"}
    assert assessed([chunk], **gold)[2] == 1


def test_a_yes_needs_the_sentence_that_addresses_the_question_among_many_that_do_not():
    gold = {"texts": [f"{CONTEXT} {FACT} {NOISE}"], "answer": (("yes",),), "question": "Do dogs travel free?"}
    assert assessed([CONTEXT], **gold)[2] == 0
