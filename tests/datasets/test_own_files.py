import datetime
import json

import openpyxl
import pytest

from workbench import WorkbenchError, load_samples
from workbench.datasets.loading import load_dataset
from workbench.datasets.reading import files

ROWS = [("007", "Who owns the café?", "Zoë"), ("8", "How many, in all?", "1.50")]
CLEAN = 'id,question,answer\n007,Who owns the café?,Zoë\n8,"How many, in all?",1.50\n'
RECORDS = (
    '{"id": "007", "input": "Who owns the café?", "expected_answer": "Zoë"}',
    '{"id": 8, "query": "How many, in all?", "expected": 1.50}',
)
SAVED = {
    "clean": CLEAN.encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "semicolons": "ID; Question ;Expected Answer\n007;Who owns the café?;Zoë\n8;How many, in all?;1.50".encode(),
    "tabs": "\n".join("\t".join(row) for row in [("id", "query", "answer"), *ROWS]).encode(),
    "title and empty rows": ("Our questions,,\n\n" + CLEAN.replace("Zoë\n", "Zoë\n,,\n")).encode(),
    "JSON Lines": "\n\n".join(RECORDS).encode(),
    "a JSON list": f"[{','.join(RECORDS)}]".encode(),
    "an object holding one": f'{{"version": 1, "cases": [\n{",".join(RECORDS)}]}}'.encode(),
}


def load(home, content, name="data.txt"):
    (home / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_samples(home / name)


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them_read_like_clean_ones(home, way):
    samples = load(home, SAVED[way])
    assert [(s.id, s.question, s.answer[0][0]) for s in samples] == ROWS
    assert {s.tasks for s in samples} == {("cases",)}


def test_a_spreadsheets_numbers_and_dates_read_as_shown(home):
    book = openpyxl.Workbook()
    values = [(1969, "General"), (datetime.date(2031, 5, 14), "d mmm yyyy"), (7, "000"), (0.037, "0.0%"), (1.5, "0.00")]
    book.active.append(["Quiz"])
    book.active.append(["Question", "Answer"])
    for value, layout in values:
        book.active.append(["?", value])
        book.active.cell(book.active.max_row, 2).number_format = layout
    book.save(home / "quiz.xlsx")
    assert [s.answer[0][0] for s in load_samples("quiz.xlsx")] == ["1969", "2031-05-14", "007", "3.7%", "1.50"]


def test_documents_come_from_numbered_columns_or_a_list_in_a_cell(home):
    (sample,) = load(
        home,
        'question,answer,fakeanswer,positive 2,positive_1,negative,positive_wrong\nq,a,f,p2,p1,"[""n1"", ""n2""]",w\n',
    )
    assert (sample.positive, sample.negative, sample.positive_wrong) == (("p1", "p2"), ("n1", "n2"), ("w",))
    assert sample.tasks == ("noise", "rejection", "counterfactual")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,question,answer\n1,a,b\n1,c,d\n", 'row 3: duplicate id "1", also at row 2'),
        ("question,answer\na,b\nc,\n", 'row 3: "answer" .* is empty'),
        ("question,answer\na,b,c\n", "row 2: the row has 3 cells, but the header has 2"),
        ('question,answer\na,"b', "row 2: a quote is never closed"),
        ("id,question,answer\n1,a,b\n2,c", "row 3: the last line has 2 of 3 cells"),
        ('{"input": "a", "answer": "b"}\n{"input": "c", "ans', "line 2: the JSON is cut off"),
        ('{"input": "a", "query": "b", "answer": "c"}', "give different values for the question"),
        ("name,age\na,1\n", "no field was recognised as the question"),
        ("", "is empty"),
        ("[" * 200 + "]" * 200, "nested more than 100 levels deep"),
        ("[" * 200_000, "nested more than 100 levels deep"),
        (b"PK\x03\x04 not a workbook", "not a readable XLSX"),
        ("question,answer\nWho?,Zoë Böll é\n".encode() + b"Who else?,Zo\xc3", "line 3: the text is not valid utf-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_broken_gets_a_message_with_file_row_and_cause(home, content, message):
    with pytest.raises(WorkbenchError, match=f"data.txt.*{message}"):
        load(home, content)


def test_a_data_frames_ids_are_whole_and_an_ambiguous_date_is_pointed_out(cli, jsonl):
    path = jsonl("a.jsonl", [{"id": 12.0, "input": "When?", "answer": "01/02/2024"}])
    assert load_samples(path)[0].id == "12"
    assert 'line 1: "01/02/2024" is an ambiguous date' in cli("data check", path).err


def test_a_json_file_in_a_code_fence_is_told_so_as_json(home):
    with pytest.raises(WorkbenchError, match="line 1: the JSON is invalid"):
        load(home, "```json\n[]\n```", "a.json")


def test_a_file_beyond_the_size_limit_is_refused_unread(home):
    with (home / "huge.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(WorkbenchError, match="the file exceeds the limit"):
        load_samples("huge.csv")


def test_noise_is_built_from_similar_documents_that_lack_the_answer(jsonl):
    rows = [
        ("When did the Orlin bridge open?", "2031", "The Orlin bridge opened in 2031."),
        ("When did the Vesk bridge open?", "2020", "The Vesk bridge opened in 2020."),
        ("When did the Sellis bridge open?", "2031", "The Sellis bridge opened in 2031."),
        ("Who wrote Tides?", "Ito", "Ito wrote Tides."),
    ]
    first, *_ = load_samples(jsonl("own.jsonl", [{"question": q, "answer": a, "positive": [d]} for q, a, d in rows]))
    assert first.negative == (rows[1][2], rows[3][2]) and first.tasks == ("noise", "rejection")


def test_check_lists_what_would_mislead_and_finds_the_starter_set_sound(cli, jsonl):
    jsonl("own.jsonl", [{"question": "?", "answer": "Ito", "positive": ["Venn"], "negative": ["Ito did"]}])
    kinds = [finding["kind"] for finding in cli("data check own.jsonl --format json").json["findings"]]
    assert kinds == ["noise holds the answer", "relevant lacks the answer", "too short for a noise rate"]
    assert cli("data check --format json").json["findings"] == []
    assert f"Problems found: {kinds[0]}: {kinds.count(kinds[0])}" in " ".join(cli("data check own.jsonl").out.split())
    assert "No problems found." in " ".join(cli("data check").out.split())


def test_an_added_file_is_known_by_name_after_the_original_has_gone(cli, home):
    load(home, CLEAN, "quiz.csv")
    cli("data add quiz.csv")
    (home / "quiz.csv").write_text(json.dumps([{"input": "a", "answer": "b"}]))
    assert "--replace" in cli("data add quiz.csv", status=2).err
    (home / "quiz.csv").unlink()
    assert len(load_samples("quiz")) == 2 and "quiz" in cli("data list").out


def test_a_large_file_gives_the_samples_that_were_checked_even_if_it_changes(jsonl, monkeypatch):
    rows = [
        {"query": f"Who is {n}?", "answer": f"名{n}", "positive": ["a"], "negative": ["b"], "kind": "x"}
        for n in range(3)
    ]
    small = list(load_dataset(str(path := jsonl("large.jsonl", rows))))
    monkeypatch.setattr("workbench.datasets.loading._MAX_BYTES_IN_MEMORY", 0)
    large = load_dataset(str(path))
    path.write_text("broken")
    assert list(zip(large, large, strict=True)) == [(one, one) for one in small]


@pytest.mark.parametrize(
    ("encoding", "question", "answer"),
    [
        ("gbk", "谁设计了图书馆", "伊藤真理"),
        ("cp1250", "Who led Solidarity?", "Wałęsa"),
        ("cp1251", "Кто построил мост?", "Мария Иванова"),
        ("cp932", "図書館を設計したのは誰ですか", "伊藤さん"),
        ("cp1252", "Qui possède le café ?", "Hélène"),
        ("utf-8", "Which code is red?", "a\x1b[31m ~{<:Ky2;S~} +AGE-"),
        ("utf-8", "What resets it?", "a\x1b(B\x1b[m \x1b$B"),
    ],
)
def test_a_file_in_any_encoding_keeps_its_letters(encoding, question, answer, home):
    (home / "a.csv").write_bytes(f"question,answer\n{question},{answer}\n".encode(encoding))
    (sample,) = load_dataset("a.csv")
    assert (sample.question, sample.answer) == (question, ((answer,),))


def test_an_accent_late_in_a_large_file_is_read(home):
    rows = "".join(f"Question {number}?,a plain answer of some length\n" for number in range(6000))
    (home / "a.csv").write_bytes(f"question,answer\n{rows}Who owns the café?,Zoë\n".encode("cp1252"))
    assert list(load_dataset("a.csv"))[-1].answer == (("Zoë",),)


@pytest.mark.parametrize("examined", [20, 32, 33, 34, 35, 60])
def test_utf_8_is_read_wherever_the_examined_bytes_end(examined, home, monkeypatch):
    monkeypatch.setattr("workbench.datasets.reading.files._EXAMINED_BYTES", examined)
    (home / "a.csv").write_text("question,answer\nWho?,Ito\nWhere?,北京市海淀区\nWho else?,Zoë\n", "utf-8")
    assert [sample.answer[0][0] for sample in load_dataset("a.csv")] == ["Ito", "北京市海淀区", "Zoë"]


def test_another_encoding_beyond_the_examined_bytes_is_named_at_its_line(home, monkeypatch, cli):
    monkeypatch.setattr("workbench.datasets.reading.files._EXAMINED_BYTES", 20)
    (home / "a.csv").write_bytes("question,answer\nWho?,Ito\nWho else?,Zoë\n".encode("cp1252"))
    assert "line 3: the text is not valid utf-8" in cli("data check a.csv", status=2).err


def test_a_folder_in_place_of_a_file_points_to_building_a_test(cli, home):
    (home / "manuals").mkdir()
    assert "manuals is a folder" in cli("data check manuals", status=2).err


def test_a_repeated_row_is_kept_and_named(cli, home):
    (home / "qa.csv").write_text("question,answer\nWho?,Ito\nWho?,Venn\nWhen?,2031\nWho?,Ito\n")
    checked = cli("data check qa.csv --format json").json
    assert checked["samples"] == 4
    assert "1 duplicate sample (row 5 repeats row 2)" in checked["notes"][0]


def test_a_row_that_another_sheet_repeats_at_the_same_number_is_named(cli, home):
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, workbook.create_sheet("More")):
        sheet.append(["question", "answer"])
        sheet.append(["Who?", "Ito"])
    workbook.save(home / "qa.xlsx")
    notes = cli("data check qa.xlsx --format json").json["notes"]
    assert any("1 duplicate sample" in note for note in notes)


def test_check_names_the_noise_rates_that_a_sample_cannot_reach_in_one_sentence(cli, jsonl):
    noise = [f"The ferry leaves at {hour}." for hour in range(5)]
    jsonl(
        "own.jsonl", [{"question": "Who?", "answer": "Ito", "positive": ["Ito did.", "It was Ito."], "negative": noise}]
    )
    (finding,) = cli("data check own.jsonl --format json").json["findings"]
    assert finding["detail"] == (
        "A request needs 5 documents. The sample has 2 relevant documents and 5 noise documents, "
        "including any from other rows. "
        "That is too few in the noise task at 0%, 20% and 40% noise."
    )


@pytest.mark.parametrize(
    ("other", "said", "unsaid"),
    [
        ("Venn built the bridge.", "are used as noise for 2 samples", "there is no noise"),
        ("Venn and Ito built the bridge.", "there is no noise for 1 sample,", "noise for 2 samples"),
    ],
)
def test_a_note_counts_the_samples_that_got_noise_from_other_rows_and_those_that_did_not(
    cli, jsonl, other, said, unsaid
):
    rows = [("Who wrote Tides?", "Ito", "Ito wrote Tides."), ("Who built the bridge?", "Venn", other)]
    jsonl("own.jsonl", [{"question": q, "answer": a, "positive": [d]} for q, a, d in rows])
    checked = cli("data check own.jsonl")
    text = " ".join((checked.out + checked.err).split())
    assert said in text and unsaid not in text
