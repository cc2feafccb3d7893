import re

import pytest

import workbench
from tests.support.documents import PDF, write_folder
from workbench.datasets.building.corpus import Corpus
from workbench.datasets.building.passages import Passage, read_folder
from workbench.datasets.building.questions import read_question
from workbench.datasets.building.samples import with_false_documents
from workbench.records import Sample


def test_a_folder_and_questions_become_a_test_with_no_model(cli, tmp_path):
    docs, questions = write_folder(tmp_path)
    built = cli("data build --name shop --format json --docs", docs, "--questions", questions).json
    assert (built["samples"], built["with_false_documents"]) == (5, 4)
    assert built["unsupported"] == ["What is the boiling point of tar?"]
    assert list(built["unread"]) == ["broken.pdf", "logo.png"]
    *samples, plain = workbench.load_samples("shop")
    assert plain.tasks == ("cases",)
    assert [one.tags["file"] for one in samples] == ["refunds.md", "ferry.txt", "sub/hours.html", "中文.md"]
    for sample in samples:
        answer, false = sample.answer[0][0], sample.fake_answer[0][0]
        assert set(sample.tasks) == {"noise", "rejection", "counterfactual"}
        assert all(answer in text for text in sample.positive) and all(false in text for text in sample.positive_wrong)
        assert not any(answer in text for text in (*sample.negative, *sample.positive_wrong))
    assert cli("data build --name shop --docs", docs, "--questions", questions).status == 0  # the same again
    assert "--replace" in cli("data build --name shop --limit 2 --docs", docs, "--questions", questions, status=2).err


def test_a_pdf_is_read(tmp_path):
    (tmp_path / "a.pdf").write_bytes(PDF)
    assert read_folder(tmp_path, lambda *_: None) == (
        [Passage("The kiln reaches 900 degrees.", "a.pdf", "a.pdf#1")],
        {},
    )


@pytest.mark.parametrize(
    ("answer", "text", "gone"),
    [
        ("Mara Ito", "Mara Ito leads it. Ask Ito first.", "Ito"),
        ("14 May 2031", "It opens on May 14, 2031, that is 2031-05-14.", "May"),
        ("$1,250", "It costs $1,250. Yes, $1,250.", "1,250"),
        ("twelve", "There are twelve rooms, 12 in all.", "twelve"),
        ("2031年5月14日", "它于2031年5月14日开放。", "5月"),
    ],
)
def test_a_false_document_swaps_the_answer_in_every_place(answer, text, gone):
    sample = Sample("1", "Who, or what?", ((answer,),), positive=(text,), negative=("It was sold by Harlow Venn.",))
    swapped = with_false_documents(sample, {})
    (false,) = swapped.positive_wrong
    assert gone not in false and not workbench.score(false, sample).fuzzy.correct
    assert workbench.score(false, answer=swapped.fake_answer).fuzzy.correct


@pytest.mark.parametrize(
    ("reply", "fate"),
    [
        ("Question: Who runs the Orlin ferry?\nAnswer: Ito.", "Who runs the Orlin ferry?"),
        ('{"question": "Who runs the Orlin ferry?", "answer": "Ito"}', "Who runs the Orlin ferry?"),
        ("Q: Who runs it, according to the passage?\nA: Ito", "the question is unclear without its passage"),
        ("Question: Who runs the Orlin ferry?\nAnswer: Venn", "the answer is not in the passage"),
        ("Sure!", "the reply has no question and answer"),
    ],
)
def test_only_good_written_questions_are_kept(reply, fate):
    found = read_question(reply, Passage("Ito runs the Orlin ferry.", "a"))
    assert getattr(found, "question", found) == fate


def test_a_models_questions_are_marked_and_paid_for_once(server, cli, tmp_path, sql):
    server.script = lambda call: "Question: How many cars does the Orlin ferry carry?\nAnswer: 340"
    docs, _ = write_folder(tmp_path)
    for _ in range(2):
        built = cli("data build --name shop -m groq:x --format json --docs", docs).json
    assert (built["samples"], built["dropped"]) == (1, {"the answer is not in the passage": 4})
    assert sql("SELECT count(*) FROM responses") == [(5,)] and sql("SELECT * FROM results") == []
    assert workbench.load_samples("shop")[0].tags["written_by"] == "model-written (groq:x)"


def test_borrowed_noise_is_kept_by_data_add(cli, jsonl, monkeypatch):
    path = jsonl(
        "own.jsonl", ({"query": f"Which {n}?", "answer": f"w{n}x", "positive": [f"It is w{n}x."]} for n in range(3))
    )
    cli("data add", path)
    monkeypatch.delattr("workbench.datasets.loading.borrow_noise")
    assert workbench.load_samples("own")[0].negative == ("It is w1x.", "It is w2x.")


def test_passages_keep_their_headings_and_front_matter(tmp_path):
    filler = "\n\n".join(f"Paragraph {n} says little. " * 20 for n in range(3))
    matter = "---\ntitle: Basic plan\nowner: Ito\n---"
    (tmp_path / "a.md").write_text(f"{matter}\n{filler}\n\n```\n# code\n```\n\n## Storage\n\n{filler}\n\nIt is 50 GB.")
    (tmp_path / "b.html").write_text(f"<title>Pro plan</title><p>{'Words. ' * 200}</p><p>It is 500 GB.</p>")
    texts = [one.text for one in read_folder(tmp_path, lambda *_: None)[0]]
    assert "owner: Ito" in texts[0]
    assert next(text for text in texts if "50 GB" in text).startswith("Basic plan › Storage: ")
    assert next(text for text in texts if "500 GB" in text).startswith("Pro plan: ")


def test_no_page_is_garbled_or_skipped_in_silence(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "declared.html").write_bytes('<meta charset="windows-1252"><p>José</p>'.encode("cp1252"))
    (docs / "undeclared.html").write_bytes("<p>Müller</p>".encode("cp1252"))
    (docs / "binary.html").write_bytes(bytes(range(256)))
    (docs / "linked").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(docs)
    passages, unread = read_folder(docs, lambda *_: None)
    assert [one[:2] for one in passages] == [("José", "linked/declared.html"), ("Müller", "undeclared.html")]
    assert list(unread) == ["binary.html"]


def test_an_answer_that_belongs_to_another_fact_is_called_doubtful(cli, tmp_path, jsonl):
    (tmp_path / "docs").mkdir()
    for name, text in {"a": "The router has 4 LAN ports.", "b": "Tea is served at noon.", "c": "Rain is rare."}.items():
        (tmp_path / "docs" / f"{name}.txt").write_text(text)
    rows = [{"question": f"How many {kind} ports has the router?", "answer": "4"} for kind in ("LAN", "USB")]
    built = cli("data build --name r --format json --docs docs --questions", jsonl("q.jsonl", rows)).json
    assert built["doubtful"] == [rows[1]["question"]]
    assert [one.tags.get("support") for one in workbench.load_samples("r")] == [None, "doubtful"]


def test_a_false_answer_is_of_the_same_kind_and_changes_no_other_fact():
    def false(answer, text):
        noise = ("Ask the Employees, as all employees do.",)
        return with_false_documents(Sample("1", "What?", ((answer,),), positive=(text,), negative=noise), {})

    assert false("Monday", "It opens on Monday.").fake_answer[0][0].endswith("day")
    assert re.fullmatch(
        r"It is made in (?!Tallinn)[A-Z][a-z]+\.", false("Tallinn", "It is made in Tallinn.").positive_wrong[0]
    )
    assert false("Bergen University", "The university is Bergen University.").fake_answer[0][0].endswith(" University")
    assert not false("copper", "It is made of copper.").positive_wrong
    assert "09:30" in false("30", "Return it within 30 days, from 09:30.").positive_wrong[0]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_any_line_ending_gives_the_same_passages(tmp_path, ending):
    (tmp_path / "a.md").write_bytes(f"# Tea{ending}{ending}It is served at noon.".encode())
    assert read_folder(tmp_path, lambda *_: None)[0] == [Passage("# Tea It is served at noon.", "a.md", "a.md#1")]


def test_a_closing_heading_is_kept(tmp_path):
    (tmp_path / "a.md").write_text(f"# Site\n\n{'It says little. ' * 61}\n\n## The phone number is 555-0199")
    assert "555-0199" in read_folder(tmp_path, lambda *_: None)[0][-1].text


def test_a_passage_that_only_shares_a_few_words_with_a_sentence_answer_is_not_gold():
    texts = [
        "Refunds are paid within ten days, to the original card.",
        "Refunds for gift vouchers need a receipt from the harbour office.",
        "Dogs travel free.",
    ]
    corpus = Corpus([Passage(text, "a.md", f"a.md#{n}") for n, text in enumerate(texts)])
    answer = "They go back to the original card within ten days, once the office has agreed."
    assert corpus.with_documents(Sample("1", "How are refunds paid?", ((answer,),))).positive == (texts[0],)


@pytest.mark.parametrize(
    ("question", "reference", "text", "changed", "kept"),
    [
        (
            "How long may I return shoes?",
            "Shoes can be returned within 30 days of their delivery.",
            "Since 2019 we take shoes back. They can be returned within 30 days of delivery.",
            "30",
            "2019",
        ),
        (
            "When did the bridge open?",
            "The bridge, which has 4 lanes, opened to traffic on 12 March 1932.",
            "The bridge has 4 lanes. It opened to traffic on 12 March 1932.",
            "March",
            "4 lanes",
        ),
        (
            "Who approves refunds in 2031?",
            "In 2031 all large refunds are approved by Mara Ito in person.",
            "For 2031, Mara Ito approves all large refunds.",
            "Ito",
            "2031",
        ),
    ],
)
def test_a_reference_in_sentences_gets_a_false_answer(question, reference, text, changed, kept):
    swapped = with_false_documents(Sample("1", question, ((reference,),), positive=(text,)), {})
    (false,) = swapped.positive_wrong
    assert changed not in false and kept in false and swapped.fake_answer[0][0] in false
    assert workbench.score(false, swapped).took_false
    assert not workbench.score(reference, swapped).took_false
