import random

import pytest
import pytrec_eval

from workbench.records import Attempt, Document, Response, Sample
from workbench.scoring.gold import overlaps
from workbench.scoring.retrieval import NDCG, assess_retrieval

TEXT = " ".join(f"word{number}" for number in range(120))


def scores(retrieved, question="Q?", **sample):
    attempt = Attempt("cases", Sample("1", question, **sample), Response(retrieved=tuple(retrieved)), ())
    return {scorer.name: score.value for scorer, score in assess_retrieval(attempt).scores.items()}


@pytest.mark.parametrize("seed", range(30))
def test_the_formulas_are_those_of_trec_eval(seed):
    luck = random.Random(seed)
    gold, ranking = (luck.sample("abcdefghij", luck.randint(1, most)) for most in (5, 8))
    names = {"set_recall": "recall", "set_P": "precision", "recip_rank": "mrr", "ndcg": "ndcg"}
    evaluator = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(gold, 1)}, set(names))
    theirs = evaluator.evaluate({"q": {name: -float(rank) for rank, name in enumerate(ranking)}})["q"]
    ours = scores([Document("", id=name) for name in ranking], relevant_ids=tuple(gold))
    assert {name: ours[own] for name, own in names.items()} == pytest.approx(theirs)


@pytest.mark.parametrize("chunk", [TEXT, TEXT[300:400], TEXT[403:], TEXT[:450].upper()])
def test_another_chunk_size_still_counts(chunk):
    assert overlaps(TEXT[200:600], chunk)


@pytest.mark.parametrize(
    "other", ["The captain of the Orlin ferry is Mara Ito.", "The captain of the Tessa ferry is Harlow Venn.", ""]
)
def test_a_passage_from_the_same_template_does_not(other):
    assert not overlaps("The captain of the Orlin ferry is Harlow Venn.", other)


def test_the_gold_passage_counts_though_the_answer_must_be_worked_out():
    found = scores([Document("Noise."), Document(TEXT)], answer=(("12.5%",),), gold_passages=(TEXT,))
    assert found == pytest.approx(
        {"retrieval_rate": 1, "recall": 1, "precision": 0.5, "mrr": 0.5, "ndcg": 0.6309}, abs=1e-4
    )


def test_without_gold_only_a_short_answer_is_looked_for():
    sentence = "It opened in spring, after the last of the winter storms had passed over the bay"
    assert scores([Document(sentence)], answer=(("spring",),)) == {"retrieval_rate": True}
    assert scores([Document(sentence)], answer=((sentence,),)) == {}


def test_ndcg_counts_a_gold_passage_once():
    sample = Sample("1", "Who?", relevant_ids=("a", "b"))
    response = Response(retrieved=(Document("One.", id="a"), Document("Two.", id="a")))
    scores = assess_retrieval(Attempt("cases", sample, response, ())).scores
    assert scores[NDCG].value == pytest.approx(0.6131, abs=1e-4)


BEFORE = "The harbour was rebuilt after the great storm, and the council bought two new boats for the islands. "
FACT = "Since that year the Orlin ferry has carried 120 cars on every crossing. "
AFTER = "Dogs travel free of charge, and bicycles must be left on the lower deck near the stern ramp."


@pytest.mark.parametrize("answer", ["120", "It has carried 120 cars on every crossing since that year"])
@pytest.mark.parametrize(
    ("chunks", "is_hit"),
    [
        ([BEFORE + FACT[:20]], False),
        ([AFTER + " Tickets are sold on board."], False),
        (["The"], False),
        (["120"], False),
        ([f"Fares rose in May. {FACT} The cafe closes at six. " + TEXT], True),
        ([FACT.upper().replace(" ", "\n")], True),
        ([BEFORE + FACT[:40], "Noise.", FACT[40:] + AFTER], True),
        ([FACT.replace("120", "95")], False),
    ],
)
def test_a_chunk_is_a_hit_only_if_it_has_what_supports_the_answer(chunks, is_hit, answer):
    gold = {"answer": ((answer,),), "gold_passages": (BEFORE + FACT + AFTER,)}
    found = scores(map(Document, chunks), "How many cars does the Orlin ferry carry?", **gold)
    assert (found["retrieval_rate"], found["recall"]) == (is_hit, is_hit)


def test_the_same_sentence_about_another_subject_is_no_hit():
    gold = {"answer": (("120",),), "gold_passages": (FACT,)}
    assert not scores([Document(FACT.replace("Orlin", "Tessa"))], "How many cars fit on the Orlin?", **gold)["recall"]


def test_one_chunk_with_every_gold_passage_is_a_perfect_ranking_and_a_duplicate_counts_once():
    chunk = Document(BEFORE + FACT + AFTER)
    found = scores([chunk, chunk, Document("Noise.")], answer=(("120",),), gold_passages=(BEFORE, FACT, AFTER))
    assert (found["ndcg"], found["precision"]) == (1, 0.5)


def test_ids_alone_are_not_compared_with_gold_texts():
    assert scores([Document("", id="17"), Document("a.md")], answer=(("120",),), gold_passages=(FACT,)) == {}


GOLD = "Bicycles travel free. The night ferry to Orlin carries 120 cars on two decks, and leaves the old pier at dusk."


def finding(chunks, question="How many cars does the night ferry to Orlin carry?", answer="120"):
    sample = Sample("1", question, answer=((answer,),), gold_passages=(GOLD,))
    return assess_retrieval(Attempt("cases", sample, Response(retrieved=tuple(map(Document, chunks))), ())).finding


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([GOLD.replace("120", "95")], "gold lacks answer"),
        ([GOLD.replace("120", "95").replace("Orlin", "Tessa")], "not retrieved"),
        ([GOLD[: GOLD.index(" on two")]], "retrieved"),
        ([f"# Fleet\n{GOLD[:48]}", f"# Fleet\n{GOLD[48:]}"], "retrieved"),
        (["Fleet overview", "Terms of Travel"], None),
    ],
)
def test_a_changed_document_is_told_from_a_missed_one(chunks, expected):
    assert finding(chunks) == expected


def test_the_evidence_for_a_yes_is_the_sentence_that_is_about_the_question():
    assert finding(["Dogs must be on a lead. Bicycles travel free."], "Do bicycles travel free?", "yes") == "retrieved"
    assert finding([GOLD.removeprefix("Bicycles travel free. ")], "Do bicycles travel free?", "yes") == "not retrieved"
