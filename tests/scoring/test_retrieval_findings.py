"""Whether a failure is blamed on retrieval depends on what the retrieved documents show."""

import pytest

from workbench.records import Attempt, Diagnostic, Document, Response, Sample
from workbench.scoring.gold import overlaps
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
