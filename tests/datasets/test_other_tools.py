"""Files as other tools and datasets write them."""

import gzip
import json
from pathlib import Path

import openpyxl
import pytest

from tests.support.scripts import REJECTION
from workbench import WorkbenchError, load_samples
from workbench.datasets.reading import files

FILES = Path(__file__).parent.parent / "fixtures/files"
EXPECTED = json.loads((FILES / "expected.json").read_text("utf-8"))
FLAGS = {
    "nq_open.jsonl": {"answers": "any"},
    "nq_predictions.jsonl": {"answers": "any"},
    "dontknows.jsonl": {"unanswerable": "all"},
}
Q, DOC, OTHER = "Who built the bridge?", "Ito built the bridge.", "The mill stands by the river."


@pytest.mark.parametrize("name", EXPECTED)
def test_each_tools_file_reads_as_expected(name, cli):
    path, expected, flags = FILES / name, EXPECTED[name], FLAGS.get(name, {})
    wanted, words = expected["samples"], [word for key, value in flags.items() for word in (f"--{key}", value)]
    if "rubric" in name:
        assert "llm-rubric: Sounds friendly" in cli("data check", path, status=2).err
    elif expected["command"] == "score":
        assert [line["strict"] for line in cli("score", path).lines] == [one["strict"] for one in wanted]
    elif expected["command"] == "data check":
        samples, first = load_samples(path, **flags), cli("data check --format json", path, *words).json["first"]
        assert [(s.question, s.answer, s.unanswerable) for s in samples] == [
            (one["question"], (tuple(one["answers"]),) if one["answers"] else (), one["unanswerable"]) for one in wanted
        ]
        assert (len(first["positive"]), len(first["negative"])) == (wanted[0]["relevant"], wanted[0]["noise"])
        for sample, one in zip(samples, wanted, strict=True):
            assert one.get("tags", {}).items() <= sample.tags.items()
            assert one.get("prompt_holds", "") in sample.conversation
            assert not any(words in str(sample.positive + sample.negative) for words in one.get("documents_lack", ()))
    if any(one["responses"] for one in wanted) and expected["command"] != "score":
        cli("import", path, *words)
        each_response = [(one, response) for one in wanted for response in one["responses"]]
        for line, (one, response) in zip(cli("export").lines, each_response, strict=True):
            assert (line["question"], line["response"]) == (one["question"], response)
            assert all(line[key] == one[key] for key in ("correct", "rejected", "flagged") if key in one)
            assert len(line["documents"]) == one["relevant"] + one["noise"] + line["roles"].count("false")
            if not one["answers"]:
                assert line["correct"] is None or one["unanswerable"]


@pytest.mark.parametrize(
    "record",
    [
        {"question": Q, "answer": "Venn did.", "ground_truth": "Ito", "contexts": [DOC, OTHER]},
        {
            "input": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"type": "text", "text": Q}]},
            ],
            "target": ["Ito"],
            "docs": [{"page_content": DOC}, {"page_content": OTHER}],
        },
        {"query": Q, "answers": {"text": ["Ito"]}, "passages": {"passage_text": [DOC, OTHER], "is_selected": [1, 0]}},
        {
            "question": Q,
            "answer": "Ito",
            "context": {"title": ["Ito", "The"], "sentences": [[DOC], [OTHER]]},
            "supporting_facts": {"title": ["Ito"], "sent_id": [0]},
        },
        {
            "inputs": {"question": Q},
            "outputs": {"answer": "Ito"},
            "positive_ctxs": [{"text": DOC}],
            "negative_ctxs": [{"text": OTHER}],
        },
        {
            "version": "1",
            "data": [
                {
                    "negative": OTHER,
                    "paragraphs": [{"context": DOC, "qas": [{"question": Q, "answers": [{"text": "Ito"}]}]}],
                }
            ],
        },
        {"question": [Q], "reference": ["Ito"], "retrieved_contexts": [[DOC, OTHER]]},
    ],
    ids=range(7),
)
def test_columns_are_known_by_their_roles_at_any_depth(record, home):
    (home / "a.json.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    (sample,) = load_samples("a.json.gz")
    assert (sample.question, sample.answer, sample.positive, sample.negative) == (Q, (("Ito",),), (DOC,), (OTHER,))


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps([DOC, OTHER]),
        repr([DOC, OTHER]),
        f"[{DOC!r}\n {OTHER!r}]",
        f"[array([{DOC!r}, {OTHER!r}], dtype=object)]",
        f"{DOC}|{OTHER}",
    ],
)
def test_a_list_in_a_cell_is_read_however_it_was_printed(cell, home):
    quoted = cell.replace('"', '""')
    (home / "a.csv").write_text(f'input,expected_output,context,topic,source\n{Q},Ito,"{quoted}",bridges,a.pdf\n')
    (sample,) = load_samples("a.csv")
    assert (sample.positive, sample.negative, dict(sample.tags)) == (
        (DOC,),
        (OTHER,),
        {"topic": "bridges", "source": "a.pdf"},
    )


def test_a_row_without_its_reference_never_has_its_response_taken_for_one(jsonl):
    rows = [{"question": f"Q{n}", "answer": "said"} for n in range(150)] + [
        {"question": "?", "answer": "said", "ground_truth": "x"}
    ]
    for ordered in (rows, rows[::-1]):
        with pytest.raises(WorkbenchError, match=r"first appears here|is empty"):
            load_samples(jsonl("a.jsonl", ordered))


def test_a_flat_list_stays_parts_with_a_notice_and_data_add_remembers_the_flags(cli, jsonl):
    jsonl("nq.jsonl", [{"Anliegen": Q, "answer": ["Ito", "Venn"]}])
    assert "--column question=Anliegen" in cli("data check nq.jsonl", status=2).err
    assert "--answers any" in cli("data check nq.jsonl --column question=Anliegen").err
    cli("data add nq.jsonl --column question=anliegen --answers any")
    assert load_samples("nq")[0].answer == (("Ito", "Venn"),)


def test_an_unanswerable_question_runs_under_rejection_and_figures_go_by_tag(server, cli, home):
    (home / "a.csv").write_text("question,answer,level\nWho?,Ito,easy\nWhy?,N/A,hard\nHow?,So,hard\n")
    server.script = lambda call: "Ito" if "Who" in call.user else REJECTION
    ran = cli("run -m groq:x --data a.csv --unanswerable n/a --format json")
    assert [
        (ran.figure(name)["k"], ran.figure(name)["n"]) for name in ("accuracy", "refusal_rate", "rejection_rate")
    ] == [(1, 2), (1, 2), (1, 1)]
    for command in ("report", "board"):
        by = cli(command, *["--by", "level", "--format", "json"])
        assert [by.figure(group=level)["k"] for level in ("easy", "hard")] == [1, 0]
    assert "Available tags: level" in cli("report --by colour", status=2).err


def test_a_log_has_rates_and_a_judge_is_asked_about_support(server, cli, jsonl):
    cli(
        "import",
        jsonl(
            "log.jsonl", [{"question": Q, "contexts": [DOC], "answer": said} for said in ("Ito.", "Venn.", REJECTION)]
        ),
    )
    server.script = lambda call: "no" if "Venn" in call.user else "yes"
    ran = cli("judge -m groq:j --format json")
    assert [ran.figure(name)["k"] for name in ("rejection_rate", "flag_rate", "support_rate")] == [1, 0, 2]
    assert DOC in server.calls[0].user and not [row for row in ran.json["rows"] if row["metric"] == "accuracy"]


def test_noise_rates_that_the_documents_cannot_give_are_left_out(server, cli, jsonl):
    jsonl("a.jsonl", [{"question": Q, "answer": "Ito", "positive": [DOC], "negative": list("abcdef")}])
    server.script = lambda call: "Ito"
    ran = cli("run -m groq:x --data a.jsonl --task noise --format json")
    assert {row["noise"] for row in ran.json["rows"]} == {0.8} and ran.err.count("all give about 80% noise") == 1
    cli("run -m groq:x --data a.jsonl --task noise --noise 0")
    assert "On a, the 0% column really has 80% noise." in " ".join(cli("board").out.split())


def test_importing_again_with_other_options_corrects_the_run(cli, jsonl, sql):
    line = {"query": Q, "ans": "Ito", "prediction": "Ito", "docs": [], "noise_rate": 0.0}
    cli("import", path := jsonl("prediction_en_counter_mid_demo_temp0.6_noise0.0_passage5_correct0.0.json", [line]))
    assert sql("SELECT task, model, settings ->> 'passages' FROM results") == [("counterfactual", "demo", 0)]
    assert "run 1 corrected" in cli("import --model other", path).out
    cli(
        "import --model other",
        jsonl(f"{path.stem}_judged.json", [line | {"evaluation": "Yes, it has identified them."}]),
    )
    assert sql("SELECT run_id, model, flagged FROM results") == [(1, "other", 1)]


def test_the_judged_file_has_its_ed_star_and_the_official_false_answers(shared, cli):
    cli("data fetch en --from", shared / "rgb", status=2)
    assert "partly fetched: 1 of 3" in cli("data list").out
    cli("import", *(shared / "rgb-judged").iterdir())
    assert cli("report --format json").figure("error_detection_rate", "judge")["k"] == 23
    assert sum(bool(line["fakeanswer"]) for line in cli("export -o -").lines) >= 98


def test_a_stray_formatted_cell_adds_nothing_to_a_workbook(home):
    book = openpyxl.Workbook()
    for row in (["question", "answer"], [Q, "Ito"]):
        book.active.append(row)
    for far in ("XFD1", "A1048576"):
        book.active[far].number_format = "0.00"
    book.save(home / "a.xlsx")
    assert [sample.answer for sample in load_samples("a.xlsx")] == [(("Ito",),)]


def test_gzip_and_parquet_have_the_same_size_limit(home, monkeypatch):
    from arro3.core import Array, DataType, Table
    from arro3.io import write_parquet

    (home / "a.gz").write_bytes(gzip.compress(b"question,answer\n" + b"a,b\n" * 50000))
    column = Array(["a" * 100] * 2000, DataType.string())
    write_parquet(Table.from_pydict({"question": column, "answer": column}), "a.parquet", compression="zstd(3)")
    assert len(load_samples("a.parquet")) == 2000
    monkeypatch.setattr(files, "MAX_BYTES", 100_000)
    for name in ("a.gz", "a.parquet"):
        with pytest.raises(WorkbenchError, match="the unpacked file exceeds the limit"):
            load_samples(name)


def test_parquets_own_types_read_as_people_wrote_them(home):
    import numpy as np
    from arro3.core import Array, DataType, Field, Table, list_array, struct_array
    from arro3.io import write_parquet

    def answers(column):
        question = Array([b"Who?", "Zoë?".encode()], DataType.binary())
        image = Array([b"\xff\xd8", b"\xff"], DataType.binary())
        write_parquet(Table.from_pydict({"question": question, "answer": column, "image": image}), "a.parquet")
        samples = load_samples("a.parquet")
        assert [sample.question for sample in samples] == ["Who?", "Zoë?"]
        return [sample.answer[0][0] for sample in samples]

    floats = Array.from_numpy(np.array([3.14, 0.1], np.float32))
    times = Array.from_numpy(np.array(["2031-05-14T00:00", "2031-05-14T09:30"], "datetime64[us]"))
    assert answers(times) == ["2031-05-14", "2031-05-14 09:30:00"]
    assert answers(floats) == ["3.14", "0.1"]
    assert answers(list_array(Array([0, 1, 2], DataType.int32()), floats)) == ["3.14", "0.1"]
    assert answers(struct_array([floats], fields=[Field("value", DataType.float32())])) == ["3.14", "0.1"]
    assert answers(Array([3.140000104904175, 2.5], DataType.float64())) == ["3.140000104904175", "2.5"]


@pytest.mark.parametrize("contexts", [["Paris"], ["Paris", "Lyon"], ["Paris.", "x"]])
@pytest.mark.parametrize("name", ["contexts", "retrieved_contexts", "context", "documents"])
def test_a_list_under_contexts_is_documents_however_short(name, contexts, jsonl, home):
    jsonl("a.jsonl", [{"question": "Capital?", "answer": "Paris", name: contexts}])
    (home / "a.csv").write_text(f'question,answer,{name}\nCapital?,Paris,"{contexts}"\n')
    for file in ("a.jsonl", "a.csv"):
        (sample,) = load_samples(file)
        assert [*sample.positive, *sample.negative] == contexts
