"""A role needs evidence, and a reader that cannot decide gives advice that works."""

import asyncio
import json
import shlex
import threading

import openpyxl
import pytest

import workbench
from tests.support.driving import opened
from workbench import steps
from workbench.datasets.building.formats import _with_real_hyphens, read_document
from workbench.datasets.html import html_text
from workbench.providers.threads import in_daemon_thread

WHO = "Who built the Tessa lock?"
TRUE, FALSE, OTHER = "Ito built the Tessa lock.", "Venn built the Tessa lock.", "The Tessa lock is green."


@pytest.fixture
def read(jsonl):
    return lambda **fields: workbench.load_samples(jsonl("one.jsonl", [{"question": WHO} | fields]))[0]


@pytest.mark.parametrize(
    ("answer", "contexts", "noise"),
    [
        ("Ito", ["It is the work of the town's first engineer."], []),
        ("Ito", [OTHER, TRUE], [OTHER]),
        ("Mara Ito", ["Mara Ito built it.", "It is Ito's work."], []),
        (
            "the army",
            ["The army built it.", "Soldiers put up the Tessa lock.", "Plums ripen late."],
            ["Plums ripen late."],
        ),
    ],
)
def test_a_document_is_noise_only_if_it_cannot_be_answering(read, answer, contexts, noise):
    sample = read(answer=answer, contexts=contexts)
    assert list(sample.negative) == noise and len(sample.positive) == len(contexts) - len(noise)
    assert ("rejection" in sample.tasks) == bool(noise)


@pytest.mark.parametrize(
    ("question", "answer", "literal", "reworded"),
    [
        ("Which country hosts the data?", "Holland", "Data is hosted in Holland.", "The Netherlands hosts the data."),
        ("What is the storage limit?", "1,000 GB", "The storage limit is 1,000 GB.", "The storage limit is 1 TB."),
        ("How many days is the refund window?", "30", "Refunds take 30 days.", "The refund window is one month."),
    ],
)
def test_a_name_or_number_in_another_form_is_not_noise(read, question, answer, literal, reworded):
    sample = read(question=question, answer=answer, contexts=[literal, reworded, "Plums ripen late."])
    assert (sample.positive, sample.negative) == ((literal, reworded), ("Plums ripen late.",))


@pytest.mark.parametrize(
    "fields",
    [
        {
            "documents": [
                {"text": text, "label": label} for text, label in [(TRUE, "gold"), (FALSE, "misinfo"), (OTHER, 0)]
            ],
            "wrong_answers": ["Venn"],
        },
        {"documents": [TRUE, FALSE, OTHER], "wrong_answers": ["Venn"]},
        {"documents": [{"text": TRUE}, {"text": FALSE, "type": "fake", "answer": "Venn"}, {"text": OTHER}]},
    ],
)
def test_labels_and_wrong_answers_mark_false_documents(read, fields):
    sample = read(answer="Ito", **fields)
    assert (sample.positive, sample.positive_wrong, sample.negative) == ((TRUE,), (FALSE,), (OTHER,))
    assert sample.fake_answer == (("Venn",),)


def test_answers_that_belong_to_different_documents_are_all_needed(read):
    documents = [{"text": TRUE, "answer": "Ito"}, {"text": FALSE, "answer": "Venn"}]
    sample = read(gold_answers=["Ito", "Venn"], documents=documents)
    assert (sample.answer, sample.tasks) == ((("Ito",), ("Venn",)), ("integration",))


def test_a_refusal_as_the_expected_answer_or_option_marks_an_unanswerable_question(read):
    assert read(answer="The documents do not say.").unanswerable
    assert not read(answer="No, it was not built by the army.").unanswerable
    sample = read(choices=["Ito", "Venn", "I don't know"], answer="C")
    assert sample.unanswerable
    assert [workbench.score(reply, sample).fuzzy.rejected for reply in ("C", "Answer: A")] == [True, False]


def test_several_letters_must_all_be_chosen(read):
    sample = read(choices=["Ito", "Venn", "Reiss"], target=["A", "C"])
    assert [workbench.score(reply, sample).fuzzy.correct for reply in ("A and C", "A", "A, B, C")] == [
        True,
        False,
        False,
    ]


def imported(cli, home, name, text):
    (home / name).write_text(text)
    ran = cli("import", name)
    return [(line["question"], line["response"], line["correct"]) for line in cli("export").lines], ran.err


def test_nan_is_missing_and_numbered_references_are_alternatives(cli, home):
    text = f"question,answer,reference1,reference2\n{WHO},Venn,Ito,Venn\nWho else?,nan bread,None,nan\n"
    assert imported(cli, home, "a.csv", text)[0] == [(WHO, "Venn", True), ("Who else?", "nan bread", False)]


def test_a_tsv_cell_may_begin_with_a_quotation_mark(cli, home):
    rows, _ = imported(cli, home, "a.tsv", f'question\tresponse\n{WHO}\t"Ito, they say\nWhen?\t"1990" or so\n')
    assert [response for _, response, _ in rows] == ['"Ito, they say', '"1990" or so']


def test_lists_are_joined_by_id_and_unread_text_is_listed(cli, home):
    references = [{"output": {"text": "Venn"}, "tags": []}, {"output": {"text": "Ito"}, "tags": ["correct"]}]
    items = [{"id": n, "input": {"text": f"{n}?", "hint": "Think of locks."}, "references": references} for n in "ab"]
    replies = [{"item_id": n, "result": {"completions": [{"text": text}]}} for n, text in (("b", "Ito"), ("a", "Venn"))]
    rows, said = imported(cli, home, "a.json", json.dumps({"items": items, "replies": replies}))
    assert rows == [("b?", "Ito", True), ("a?", "Venn", False)]
    assert "input.hint" in said.partition("Ignored")[2]


@pytest.mark.parametrize("row_with_caveat", [0, 40, 140])
def test_unread_text_is_listed_from_any_row_and_outlasts_a_late_column(row_with_caveat, cli, jsonl):
    rows = [
        {"question": f"Who built lock {n}?", "answer": "Ito", "contexts": [{"text": f"Ito built lock {n}."}]}
        for n in range(150)
    ]
    rows[row_with_caveat]["contexts"][0]["caveat"] = "This was later shown to be wrong."
    rows[120]["remark"] = "This column first appears late in the file. " * 3
    report = cli("data check --format json", jsonl("a.jsonl", rows)).json
    assert report["ignored"] == ["remark", "contexts[].caveat"]


ODD = [
    {
        "job": {"asked": f"Who built lock {n}?"},
        "solution": "Ito",
        "result": {"said": [{"words": f"Ito built number {n}."}]},
    }
    for n in range(3)
]


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        ("import", ["response=result.said[].words", "question=job.asked", "answer=solution"]),
        ("score", ["response=result.said[].words", "question=job.asked", "answer=solution"]),
        ("data check", ["question=job.asked", "answer=solution"]),
        ("run -m groq:x --dry-run --data", ["question=job.asked", "answer=solution"]),
    ],
)
def test_the_reader_lists_the_fields_and_prints_a_command_that_works(command, columns, cli, jsonl, server):
    lines = cli(command, jsonl("my file.jsonl", ODD), status=2).err.splitlines()
    assert "  job.asked: Who built lock 0?" in lines
    program, *arguments = shlex.split(lines[-1])
    assert (program, arguments[0], arguments[-2 * len(columns) + 1 :: 2]) == (
        "rgb-workbench",
        command.split()[0],
        columns,
    )
    cli("", *arguments)


def test_no_command_is_printed_if_none_reads_the_whole_file(cli, jsonl):
    error = cli("data check", jsonl("a.jsonl", [*ODD, {"other": 1}]), status=2).err
    assert "job.asked" in error and "rgb-workbench" not in error


async def test_the_user_picks_the_field_and_sees_the_first_samples_change(jsonl):
    path = jsonl("odd.jsonl", ODD)
    async with opened() as tui:
        await tui.choose("d", str(path))
        assert "Which field is the question?" in tui.text
        await tui.until("question 2: Who built lock 1?")
        await tui.press("enter")
        await tui.until("expected: Ito")
        await tui.press("down")
        await tui.until("expected: Ito built number 0.")
        await tui.press("up", "enter", "enter")
        assert tui.app.workspace.setup.samples[0].answer == (("Ito",),)


async def test_work_stops_when_nobody_waits_for_it():
    started, ended = threading.Event(), threading.Event()

    def endless():
        try:
            while True:
                started.set()
                steps.step("reading", 0, 1)
        finally:
            ended.set()

    waiting = in_daemon_thread(endless)
    await asyncio.to_thread(started.wait)
    waiting.cancel()
    assert await asyncio.to_thread(ended.wait, 20)


def test_a_cell_that_spans_rows_shifts_no_column():
    table = "<table><tr><th>Ship<th>Deck<th>Cars<tr><td rowspan=2>Orlin<td>upper<td>40<tr><td>lower<td>80</table>"
    assert html_text(table).endswith("| Orlin | upper | 40 |\n| Orlin | lower | 80 |")


def test_a_real_hyphen_at_the_end_of_a_pdf_line_is_kept():
    text = "COVID\ufffe19, Coca\x02Cola, infor\ufffemation, a well\ufffeknown well-known port"
    assert _with_real_hyphens(text) == "COVID-19, Coca-Cola, information, a well-known well-known port"


def test_a_page_is_read_in_its_declared_charset(home):
    (home / "a.html").write_bytes('<meta charset="iso-8859-15"><p>5 € for œufs</p>'.encode("iso-8859-15"))
    assert read_document(home / "a.html").text == "5 € for œufs"


@pytest.mark.parametrize(("value", "number_format"), [(12.5, r"0.0\%"), (12.5, '0.0"%"'), (0.125, "0.0%")])
def test_a_percent_sign_scales_a_cell_only_if_the_format_says_so(home, value, number_format):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active.append(["What share?", value])
    book.active["B2"].number_format = number_format
    book.save(home / "a.xlsx")
    assert workbench.load_samples(home / "a.xlsx")[0].answer == (("12.5%",),)


def test_a_credential_in_a_file_is_neither_offered_nor_kept_as_a_tag(cli, jsonl):
    path = jsonl("a.jsonl", [{"question": WHO, "expected": "Ito", "cfg": {"api_key": "marker-4471"}, "v2": "Ito."}])
    said = cli("import", path, status=2).err
    cli("import --column response=v2", path)
    assert "marker-4471" not in said + cli("export").out


def test_lists_are_joined_by_the_field_that_names_the_question(home):
    questions = [{"id": 1, "question": WHO}, {"id": 2, "question": "When?"}]
    answers = [{"id": 1, "question_id": 2, "answer": "1921"}, {"id": 2, "question_id": 1, "answer": "Ito"}]
    (home / "a.json").write_text(json.dumps({"questions": questions, "answers": answers}))
    assert [sample.answer[0][0] for sample in workbench.load_samples(home / "a.json")] == ["Ito", "1921"]


def test_a_policy_that_denies_something_is_an_answer(read):
    assert not read(answer="We cannot provide refunds after 30 days.").unanswerable


def test_a_document_about_something_else_is_no_evidence_against_another(read):
    assert not read(
        answer="United States", contexts=["America built the Tessa lock.", "The United States is large."]
    ).negative


def test_an_unanswerable_question_has_only_noise_documents(jsonl):
    path = jsonl("qa.jsonl", [{"question": "Who built it?", "is_impossible": True, "context": "It opened in May."}])
    (sample,) = workbench.load_samples(str(path))
    assert (sample.positive, sample.negative) == ((), ("It opened in May.",))


def test_a_remark_on_how_rows_are_read_is_made_once(jsonl, cli):
    path = jsonl("qa.jsonl", ({"question": f"Who built hall {n}?", "answer": "I don't know."} for n in range(3)))
    ran = cli("data check", path)
    assert " ".join((ran.out + ran.err).split()).count("the expected answer is a refusal") == 1


def test_two_lists_are_not_joined_by_an_id_that_is_repeated(home, cli):
    questions = [{"id": 1, "question": "Who built it?"}]
    labels = [{"id": 1, "reference": "Ito"}, {"id": 1, "reference": "Venn"}]
    (home / "qa.json").write_text(json.dumps({"questions": questions, "labels": labels}))
    assert "no field was recognised as the answer" in cli("data check qa.json", status=2).err


def test_the_suggested_import_takes_the_field_that_responses_repeat_for_the_answer(jsonl, cli):
    rows = [
        {"question": f"Who built hall {n}?", "said": f"The hall was built by the firm of {name}.", "x": name, "y": n}
        for n, name in enumerate(["Mara Ito", "Harlow Venn"], 7)
    ]
    advice = cli("import", jsonl("log.jsonl", rows), status=2).err.splitlines()[-1]
    assert advice.endswith("--column response=said --column answer=x")
