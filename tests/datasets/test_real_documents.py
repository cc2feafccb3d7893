"""`data build` on documents as they really are."""

import json
from fnmatch import fnmatch
from pathlib import Path

import pytest

import workbench
from tests.support.documents import pdf_of
from tests.support.driving import opened
from workbench.datasets.building.passages import read_folder

FOLDERS = Path(__file__).parent.parent / "fixtures/documents"
EXPECTED = json.loads((FOLDERS / "expected.json").read_text("utf-8"))


@pytest.fixture
def build(home, jsonl):
    def build(files, rows):
        (home / "docs").mkdir()
        for name, text in files.items():
            (home / "docs" / name).write_text(text)
        workbench.build_dataset("docs", "built", questions=jsonl("q.jsonl", rows))
        return workbench.load_samples("built")

    return build


def texts_of(folder):
    return [passage.text for passage in read_folder(folder, lambda *_: None)[0]]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_folder_builds_as_expected(name, cli):
    built = workbench.build_dataset(FOLDERS / name / "docs", "built", questions=FOLDERS / name / "questions.csv")
    samples = workbench.load_samples("built")
    assert (len(samples), built["unread"], built["unsupported"]) == (EXPECTED[name]["count"], {}, [])
    for sample, one in zip(samples, EXPECTED[name].get("samples", ()), strict=False):
        assert (sample.question, len(sample.positive)) == (one["question"], one["relevant"])
        assert one.get("relevant_holds", "") in sample.positive[0]
    assert "lacks the answer" not in cli("data check built").out


def test_elements_and_footnote_marks_do_not_run_together():
    text = " ".join(texts_of(FOLDERS / "markup/docs"))
    assert not any(joined in text for joined in ("19981", "106 m", "ByronLovelace", "Basic10", "AcmeLogin", "ﬃ"))


def test_a_footnote_mark_in_a_pdf_does_not_join_its_number(home):
    (home / "a.pdf").write_bytes(pdf_of("Founded in 1998) Tj /F1 7 Tf 4 Ts (1) Tj /F1 12 Tf 0 Ts ( by Ito."))
    assert "1998" in texts_of(home)[0] and "19981" not in texts_of(home)[0]


def test_rows_of_a_plain_table_keep_their_header_and_unit(home):
    rows = "".join(f"Line of business number {n} $ 1,{n:03} $ 2,{n:03}\n" for n in range(90))
    (home / "a.txt").write_text(f"Sales\n(in millions)\nYear 2030 2031\n{rows}")
    texts = texts_of(home)
    assert len(texts) > 3 and all("in millions" in text and "2030 2031" in text for text in texts)


def test_prose_is_read_under_any_extension_and_what_is_skipped_is_summed_up(home, cli, jsonl):
    (docs := home / "docs").mkdir()
    (docs / "NOTES").write_text("Ferries\n=======\n\nThe Orlin ferry carries 340 cars.")
    for number in range(30):
        (docs / f"{number}.js").write_text("function a(b){return b[0]=c(d);}")
    questions = jsonl("q.jsonl", [{"question": "How many cars does the Orlin ferry carry?", "answer": "340"}])
    out = cli("data build --name a --docs docs --questions", questions).out
    assert "and 27 more" in out and out.count("could not be read") == 1 and "1 with passages" in out


def test_own_chunks_keep_their_ids_and_a_built_passage_is_named_for_its_file():
    workbench.build_dataset(FOLDERS / "chunks/docs", "built", questions=FOLDERS / "chunks/questions.csv")
    sample = workbench.load_samples("built")[0]
    assert sample.relevant_ids == ("d0",) and "market.md#1" in sample.document_ids.values()


FILINGS = {
    "2031 ORL.txt": "Net sales were 340 crates this year.",
    "2031 KES.txt": "Net sales were 340 crates, after a storm.",
    "2030 KES.txt": "Costs rose.",
}


@pytest.mark.parametrize("source", ["2031 KES", "2031 kes.txt", "*KES*", "old/2031 KES.pdf, page 3", ["2031 KES"]])
def test_a_named_source_confines_the_search(source, build):
    rows = [{"question": "What were net sales?", "answer": "340", "doc_name": name} for name in (source, "absent")]
    rows[1]["question"] = "And what were net sales?"
    named, absent = build(FILINGS, rows)
    assert named.relevant_ids == ("2031 KES.txt#1",) and FILINGS["2031 ORL.txt"] not in named.negative
    assert absent.tasks == ("cases",)


def test_given_evidence_is_the_gold_passage_even_for_a_yes(build):
    (sample,) = build(
        FILINGS, [{"question": "Was there a storm?", "answer": "Yes", "evidence": FILINGS["2031 KES.txt"]}]
    )
    assert sample.positive == sample.gold_passages == (FILINGS["2031 KES.txt"],)
    assert sample.relevant_ids[0].startswith("2031 KES.txt") and sample.positive[0] not in sample.negative


def test_a_long_reference_gets_the_passages_that_cover_its_figures(build):
    files = {
        "a.txt": "Sales in spring were 8,295.",
        "b.txt": "Sales in autumn were 9,483.",
        "c.txt": "Sales staff eat.",
    }
    answer = "They went from 8,295 in spring to 9,483 in autumn, which is quite a rise. (SOURCE: c.txt)"
    (sample,) = build(files, [{"question": "How did sales change?", "answer": answer}])
    assert (sorted(sample.positive), sample.negative) == ([files["b.txt"], files["a.txt"]], (files["c.txt"],))


@pytest.mark.parametrize("other", ["Grok 3.0", "the Grok 3 model", "north-3", "client 3.1", "a note [3]"])
def test_a_number_in_a_name_is_not_the_answer(other, build):
    files = {"a.txt": f"An upload is retried by default with {other} and others."}
    (sample,) = build(files, [{"question": "How many times is an upload retried by default?", "answer": "3"}])
    assert not sample.positive


def test_a_false_answer_is_of_the_same_kind_or_is_an_invented_name(build):
    files = {
        "a.txt": "The proxy is set by the environment variable ORLIN_PROXY.",
        "b.txt": "Pictures are drawn by the library Pillow.",
        "c.txt": "The environment variable ORLIN_HOME moves the cache.",
    }
    rows = [
        {"question": "Which environment variable sets the proxy?", "answer": "ORLIN_PROXY"},
        {"question": "Which library draws pictures?", "answer": "Pillow"},
    ]
    assert [one.fake_answer for one in build(files, rows)] == [(("ORLIN_HOME",),), (("Ostrell",),)]


async def test_the_build_dialog_takes_the_reading_options(home, jsonl):
    jsonl("q.jsonl", [{"ask": "Who designed the Orla footbridge?", "answer": "Mina Torvald"}])
    async with opened("groq:x", size=(80, 24)) as tui:
        await tui.choose("d", "build from")
        for field, text in (("folder", str(FOLDERS / "docx/docs")), ("questions", "q.jsonl"), ("question", "ask")):
            await tui.fill(field, text)
        await tui.press("enter")
        await tui.until("1 with passages")


def test_real_filings_keep_every_question_and_stay_in_the_named_files(shared):
    folder = shared / "documents/sec-10-q"
    workbench.build_dataset(folder / "docs", "sec", questions=folder / "questions.csv")
    samples = workbench.load_samples("sec")
    assert len(samples) == 79 and sum(bool(sample.positive) for sample in samples) >= 0.6 * 79
    for sample in samples:
        assert all(fnmatch(id, sample.tags["Source Docs"]) for id in sample.document_ids.values())


def test_two_defaults_are_not_of_one_kind(build):
    files = {"a.txt": "The default log level is notice.", "b.txt": "The default tag for uploads is latest."}
    rows = [
        {"question": "What is the default log level?", "answer": "notice"},
        {"question": "What is the default tag for uploads?", "answer": "latest"},
    ]
    assert [one.fake_answer for one in build(files, rows)] == [(), ()]


def test_a_follow_up_gets_the_passage_on_its_conversations_subject(build):
    minutes = {"Orlin": 25, "Kerrow": 25, "Tessa": 40, "Ombra": 55}
    files = {f"{name}.txt": f"A crossing on the {name} ferry takes {time} minutes." for name, time in minutes.items()}
    files["cafe.txt"] = "The harbour cafe opens at 7 every morning."
    history = [{"role": "user", "content": "Is the Kerrow ferry running?"}, {"role": "assistant", "content": "Yes."}]
    rows = [
        {"history": history, "question": "How many minutes does a crossing take?", "answer": "25"},
        {"history": history, "question": "When does the harbour cafe open?", "answer": "7"},
    ]
    follow_up, new_subject = build(files, rows)
    assert follow_up.positive == (files["Kerrow.txt"],)
    assert new_subject.positive == (files["cafe.txt"],)
