"""Records that are wrapped, spread over rows or sheets, or named for what they are not."""

import bz2
import json
import lzma
import pickle
import zipfile

import openpyxl
import pytest

from tests.support.driving import opened
from workbench import WorkbenchError, load_samples

Q, DOC, OTHER = "Who built the bridge?", "Ito built the bridge in May.", "The mill stands by the river."


def imported(cli, path, *flags):
    cli("import", path, *flags)
    return cli("export").lines


@pytest.mark.parametrize("output", ["output", "outputs", "result", "prediction"])
def test_what_stands_under_an_output_is_never_its_own_expected_answer(output, cli, jsonl):
    (line,) = imported(cli, jsonl("a.jsonl", [{"question": Q, output: {"answer": "Venn"}}]))
    assert (line["task"], line["response"], line["correct"]) == ("logs", "Venn", None)


def test_a_chosen_response_wins_over_the_outputs(cli, jsonl):
    path = jsonl("a.jsonl", [{"inputs": {"question": Q, "answer": "Ito"}, "outputs": {"answer": "Venn"}, "x": "Ito."}])
    (line,) = imported(cli, path, "--column", "response=x")
    assert (line["response"], line["correct"]) == ("Ito.", True)


@pytest.mark.parametrize("command", ["import", "score"])
def test_responses_that_all_equal_their_expected_answers_get_a_warning(command, cli, jsonl):
    rows = [{"question": f"Q{n}", "expected": f"It is {n}.", "response": f"It is {n}."} for n in range(3)]
    assert "identical to its expected answer" in cli(command, jsonl("a.jsonl", rows)).err
    rows[0]["response"] = "No."
    assert "identical to its expected answer" not in cli(command, jsonl("b.jsonl", rows)).err


def test_a_name_that_its_values_do_not_fit_yields_to_the_next(cli, jsonl):
    row = {"input": 61, "prompt": Q, "usage": {"response": 17}, "output": "Ito", "expected": "Ito"}
    (line,) = imported(cli, jsonl("a.jsonl", [row]))
    assert (line["question"], line["response"]) == (Q, "Ito")


@pytest.mark.parametrize("path", ["job.steps[1].said", "job.steps.1.said", "job.steps[-1].said"])
def test_a_column_is_chosen_by_any_path_through_json_in_text_too(path, jsonl):
    row = {"job": json.dumps({"steps": [{"said": "Hello"}, {"said": Q}]}), "gold": {"x": {"y": ["Ito"]}}}
    (sample,) = load_samples(jsonl("a.jsonl", [row]), columns={"question": path, "answer": "gold.x.y"})
    assert (sample.question, sample.answer) == (Q, (("Ito",),))


def test_a_response_that_is_json_stays_as_the_model_wrote_it(cli, jsonl):
    (line,) = imported(cli, jsonl("a.jsonl", [{"question": Q, "expected": "Ito", "response": '{"answer": "Ito"}'}]))
    assert line["response"] == '{"answer": "Ito"}'


def test_options_are_read_from_named_columns_and_may_be_fewer_in_a_row(home):
    (home / "a.csv").write_text(f"question,Option A,Option B,Option C,answer\n{Q},Ito,Venn,,B\nWhy?,x,y,z,C\n")
    assert [one.question for one in load_samples("a.csv")] == [f"{Q}\nA) Ito\nB) Venn", "Why?\nA) x\nB) y\nC) z"]


def test_a_row_with_only_a_passage_continues_the_record_and_keeps_its_id(home):
    (home / "a.csv").write_text(f"question,answer,chunk_id,context\n{Q},Ito,c1,{DOC}\n,,c2,{OTHER}\n")
    (sample,) = load_samples("a.csv")
    assert (sample.positive, sample.negative, sample.document_ids[OTHER]) == ((DOC,), (OTHER,), "c2")


def test_rows_of_two_set_ups_are_not_merged(cli, home):
    (home / "a.csv").write_text(f"question,retriever,context,response\n{Q},bm25,{DOC},Ito\n{Q},dense,{OTHER},Ito\n")
    assert len(imported(cli, "a.csv")) == 2


def test_several_models_in_one_record_are_not_repeats(cli, jsonl):
    responses = [{"response": "Ito", "modelIdentifier": "a"}, {"response": "Venn", "modelIdentifier": "b"}]
    lines = imported(cli, jsonl("a.jsonl", [{"prompt": Q, "referenceResponse": "Ito", "modelResponses": responses}]))
    assert [(line["model"], line["repeat"], line["correct"]) for line in lines] == [("a", 1, True), ("b", 1, False)]


def test_several_prompts_in_one_file_are_not_repeats(cli, jsonl):
    rows = [
        {
            "vars": {"query": Q},
            "prompt": {"raw": Q, "label": label},
            "provider": {"id": "m"},
            "response": {"output": "x"},
        }
        for label in ("short", "long")
    ]
    assert [line["model"] for line in imported(cli, jsonl("a.jsonl", rows))] == ["m, prompt 1", "m, prompt 2"]


def test_a_table_of_spans_gives_one_response_a_trace(cli, jsonl):
    spans = [
        {"id": "b", "trace_id": 1, "parent_id": "a", "span_kind": "RETRIEVER", "input": Q, "output": [DOC, OTHER]},
        {"id": "c", "trace_id": 1, "parent_id": "a", "span_kind": "LLM", "input": "Plan.", "output": "Look."},
        {"id": "a", "trace_id": 1, "parent_id": None, "span_kind": "CHAIN", "input": Q, "output": "Ito"},
    ]
    (line,) = imported(cli, jsonl("a.jsonl", spans))
    assert (line["question"], line["response"], line["documents"]) == (Q, "Ito", [DOC, OTHER])


def test_a_huge_document_gets_one_warning(cli, jsonl):
    rows = [{"question": f"Q{n}", "answer": "Ito", "contexts": [DOC * 1000]} for n in range(2)]
    assert cli("data check", jsonl("a.jsonl", rows)).err.count("28,000 characters") == 1


def test_an_unanswerable_question_keeps_its_grouped_documents(jsonl):
    path = jsonl("a.jsonl", [{"query": Q, "answer": "x", "positive": [[DOC], [OTHER]]}])
    assert load_samples(path, unanswerable="all")[0].negative == (DOC, OTHER)


@pytest.fixture
def splits(home):
    lists = {name: [{"question": f"{name}?", "answer": "x"}] for name in ("train", "test")}
    (home / "a.json").write_text(json.dumps({"data": lists}))


def test_one_of_several_lists_is_chosen_by_name(splits, cli):
    assert "--records" in cli("data check a.json", status=2).err
    assert [load_samples("a.json", records=name)[0].question for name in ("test", "data.train")] == ["test?", "train?"]
    assert "data.train, data.test" in cli("data check a.json --records dev", status=2).err
    cli("data add a.json --records test")
    assert load_samples("a")[0].question == "test?"


async def test_the_data_dialog_chooses_a_list(splits):
    async with opened("groq:x") as tui:
        await tui.choose("d", "a.json")
        assert "several lists" in tui.text and "--" not in tui.text
        await tui.fill("records", "test")
        await tui.press("enter", "enter")
        assert tui.app.workspace.sample.question == "test?"


def test_of_unlike_sheets_the_one_with_responses_is_taken_unless_another_is_named(cli):
    book = openpyxl.Workbook()
    for title, rows in (
        ("Set", [("question", "answer"), ("Why?", "x")]),
        ("Run", [("question", "answer", "response")]),
    ):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book["Run"].append((Q, "Ito", "Venn"))
    book.save("a.xlsx")
    assert [line["response"] for line in imported(cli, "a.xlsx")] == ["Venn"]
    assert load_samples("a.xlsx", records="set")[0].question == "Why?"


@pytest.mark.parametrize("module", [bz2, lzma])
def test_any_usual_compression_is_read(module, home):
    (home / "a.csv.x").write_bytes(module.compress(f"question,answer\n{Q},Ito\n".encode()))
    assert load_samples("a.csv.x")[0].question == Q


def test_a_format_that_is_not_read_is_named(home):
    (home / "a.pkl").write_bytes(pickle.dumps([Q]))
    (home / "a.xml").write_text("<?xml version='1.0'?><a/>")
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("content.xml", "")
    for name, words in (("a.pkl", "pickle"), ("a.xml", "XML"), ("a.ods", "OpenDocument")):
        with pytest.raises(WorkbenchError, match=words):
            load_samples(name)


def test_yaml_keeps_its_values_as_typed_and_cannot_grow_without_end(home, monkeypatch):
    (home / "a.yaml").write_text("- {question: Is it so, answer: no}\n- {question: How much, answer: 1.50}\n")
    assert [one.answer for one in load_samples("a.yaml")] == [(("no",),), (("1.50",),)]
    monkeypatch.setattr("workbench.datasets.reading.records.json_files._MOST_YAML_PIECES", 1000)
    levels = [f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]" for n in range(60)]
    (home / "a.yaml").write_text("\n".join(["k0: &k0 [x]", *levels]))
    with pytest.raises(WorkbenchError, match="too large"):
        load_samples("a.yaml")


def test_spaces_after_a_quoted_cell_are_dropped_and_those_inside_stay(home):
    (home / "a.csv").write_text('question,answer\n"Is ""x"" , or\ny?" , "b" \nWhy?,c\n')
    assert [(one.question, one.answer[0][0]) for one in load_samples("a.csv")] == [
        ('Is "x" , or\ny?', "b"),
        ("Why?", "c"),
    ]
