"""Text that the reader does not use is named, and a file's secrets are not repeated."""

import json

import openpyxl
import pytest

import workbench

WHO = "Who built the Tessa lock?"
KEY = "sk-proj-a1B2c3D4e5F6g7H8i9J0k1L2m3N4"


def test_a_column_with_no_heading_is_listed_unless_it_only_numbers_the_rows(cli, home):
    (home / "a.csv").write_text(f",question,expected,\n0,{WHO},Ito,Out of date since March\n")
    assert cli("data check --format json a.csv").json["ignored"] == ["a column with no heading"]


def test_other_sheets_and_cells_with_no_heading_are_named(cli, home):
    workbook = openpyxl.Workbook()
    workbook.active.append(["question", "expected"])
    workbook.active.append([WHO, "Ito", "Out of date since March"])
    workbook.create_sheet("Notes").append(["Check these again."])
    workbook.save(home / "a.xlsx")
    said = cli("data check a.xlsx").err
    assert 'these sheets were ignored: "Notes"' in said
    assert "the cells with no heading were ignored. The first is in row 2" in said


def test_a_list_beside_the_records_is_named(cli, home):
    document = {"corpus": [{"id": "d1", "text": "Ito built it."}], "data": [{"question": WHO, "expected": "Ito"}]}
    (home / "a.json").write_text(json.dumps(document))
    assert "these lists were ignored: corpus." in cli("data check a.json").err


@pytest.mark.parametrize(
    ("parts", "joined"),
    [
        (["Let me look it up", None, "who built it?"], "Let me look it up\nwho built it?"),
        (["Here is a note on Ito", "Who built it?"], "Here is a note on Ito\nWho built it?"),
        (["Did ", "Mara Ito", " build it in 20", "19?"], "Did Mara Ito build it in 2019?"),
    ],
)
def test_the_parts_of_a_message_neither_run_together_nor_split_a_sentence(parts, joined, jsonl):
    content = [{"type": "text", "text": part} if part else {"type": "tool_use", "name": "search"} for part in parts]
    path = jsonl("a.jsonl", [{"messages": [{"role": "user", "content": content}], "expected": "Ito"}])
    assert workbench.load_samples(path)[0].question == joined


def test_serial_numbers_are_not_suggested_as_the_answer(cli, home):
    (home / "a.csv").write_text(f"Ticket,question,SME\nT-0,{WHO},Ito\nT-1,Who painted it?,Venn\n")
    assert cli("data check a.csv", status=2).err.splitlines()[-1].endswith("--column answer=SME")


@pytest.mark.parametrize("error", [f"401 Incorrect key: {KEY}", {"message": f"401 Incorrect key: {KEY}"}])
def test_secrets_in_imported_errors_and_tags_are_neither_shown_nor_stored(error, cli, jsonl):
    row = {"question": WHO, "expected": "Ito", "db": "postgres://app:hunter2@db/x"}
    path = jsonl("a.jsonl", [row | {"response": "Ito"}, row | {"question": "When?", "response": "", "error": error}])
    outputs = [cli("score", path), cli("import", path), cli("export 1 -o -")]
    said = "".join(output.out + output.err for output in outputs)
    assert "Incorrect key: [key]" in said and "postgres://db/x" in said
    assert KEY not in said and "hunter2" not in said


def test_a_key_in_an_address_is_hidden_in_the_list_of_fields(cli, jsonl):
    path = jsonl("a.jsonl", [{"question": WHO, "SME": "Ito", "url": "https://example.test/v1?page=2&key=q1w2e3r4t5"}])
    assert "https://example.test/v1?page=2&key=[key]\n" in cli("data check", path, status=2).err
