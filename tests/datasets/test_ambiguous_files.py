"""Files whose columns could mean two things, and values in the rarer shapes that tools print."""

import json

import pytest

from workbench import load_samples

Q, DOC, OTHER = "Who built the bridge?", "Ito built the bridge.", "The mill stands by the river."


@pytest.mark.parametrize(
    "more",
    [
        {"reference": "KB-1021"},
        {"reference": "Handbook, chapter 2"},
        {"reference": ""},
        {"gold": "true"},
        {"document": "Bridge Handbook"},
        {"source": "桥梁手册"},
        {"evidences": [["bridge", "built by", "Mara Ito"]]},
    ],
)
def test_a_citation_mark_or_title_beside_an_answer_changes_nothing(jsonl, more):
    (sample,) = load_samples(jsonl("a.jsonl", [{"question": Q, "answer": "Ito"} | more]))
    assert (sample.answer, sample.tasks) == ((("Ito",),), ("cases",))


def test_a_guess_about_the_answer_column_is_told(cli, jsonl):
    row = {"question": Q, "answer": "Venn did."}
    assert '"gt" as the expected' in cli("score", jsonl("a.jsonl", [row | {"gt": "Ito"}])).err
    assert (
        "looks like results"
        in cli("run -m groq:x --dry-run --data", jsonl("b.jsonl", [row | {"faithfulness": 0.5}])).err
    )


@pytest.mark.parametrize(
    ("cell", "spellings"),
    [
        ("[np.str_('Ito'), np.str_('M. Ito')]", ("Ito", "M. Ito")),
        ("array(['Ito', 'M. Ito'], dtype=object)", ("Ito", "M. Ito")),
        ("('Ito', 'M. Ito')", ("Ito", "M. Ito")),
        ("[1987 1988]", ("1987", "1988")),
    ],
)
def test_a_list_is_read_however_python_printed_it(home, cell, spellings):
    (home / "a.csv").write_text(f'question,answers\n{Q},"{cell}"')
    assert load_samples("a.csv")[0].answer == (spellings,)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", f"{Q}\t['1,250']\n"),
        ("a.json", json.dumps({"queries": {"q": Q}, "responses": {"q": "1,250"}})),
        ("a.json", json.dumps([{"question": Q, "answer": "2 * 625 = 1250\n#### 1,250"}])),
        ("a.csv", f'question,__expected1,__expected2\n{Q},"contains-any: ""1,250""",latency(1000)'),
    ],
)
def test_the_answer_is_found_in_other_shapes(home, name, content):
    (home / name).write_text(content)
    assert [(one.question, one.answer) for one in load_samples(name)] == [(Q, (("1,250",),))]


@pytest.mark.parametrize("target", ["B", 1, [1]])
def test_choices_are_part_of_the_question(jsonl, target):
    (sample,) = load_samples(jsonl("a.jsonl", [{"input": Q, "choices": ["Venn", "Ito"], "target": target}]))
    assert (sample.question, sample.answer) == (f"{Q}\nA) Venn\nB) Ito", (("B",),))


CHAT = [{"role": "user", "content": Q}, {"role": "assistant", "content": "Venn"}]


@pytest.mark.parametrize(
    "content",
    [
        {
            "rows": [
                {"inputs.query": Q, "inputs.ground_truth": "Ito", "inputs.response": "Ito", "outputs.response": "Venn"}
            ]
        },
        {"rows": [{"inputs.question": Q, "inputs.answer": "Ito", "outputs.answer": "Venn"}]},
        {
            "samples": [{"input": Q, "target": "Ito", "output": "Venn"}],
            "reductions": [{"samples": [{"answer": "venn"}]}],
        },
        [{"user_input": CHAT, "reference": "Ito"}],
        [{"question": Q, "gold_answers": ["Ito"], "predictions": [{"prediction": {"text": "Venn"}}]}],
        [{"question": Q, "ground_truth": "Ito", "response": "Venn", "docs": [DOC, OTHER]}],
    ],
)
def test_the_systems_own_response_is_the_one_that_is_scored(cli, home, sql, content):
    (home / "a.json").write_text(json.dumps(content))
    cli("import a.json")
    assert sql("SELECT task, question, response, correct FROM results") == [("cases", Q, "Venn", 0)]


@pytest.mark.parametrize(
    "failed",
    [
        {"response": "", "error": "timeout"},
        {"output": {"choices": [{"message": {"content": ""}, "stop_reason": "max_tokens"}]}},
    ],
)
def test_a_logged_failure_is_no_wrong_answer(cli, jsonl, failed):
    path = jsonl("a.jsonl", [{"question": Q, "ground_truth": "Ito"} | failed])
    cli("import", path)
    assert cli("report --format json", status=1).json["failed"] == 1
    assert cli("score", path).lines[0]["correct"] is None


def test_naming_the_response_column_corrects_the_import(cli, jsonl, sql):
    path = jsonl("a.jsonl", [{"question": Q, "answer": "Ito", "said": "Venn"}])
    cli("import", path)
    cli("import --column response=said", path)
    assert sql("SELECT run_id, response, correct FROM results") == [(1, "Venn", 0)]


@pytest.mark.parametrize(
    ("choices", "answers", "expected"),
    [(["Venn", "Ito"], [2, 1], "BA"), ({"B": "Ito", "A": "Venn"}, "BA", "BA"), (["A. Venn", "B. Ito"], [1, 0], "BA")],
)
def test_choices_keep_their_own_numbers_and_letters(jsonl, choices, answers, expected):
    samples = load_samples(jsonl("a.jsonl", [{"question": Q, "options": choices, "answer": one} for one in answers]))
    assert [(one.question, one.answer) for one in samples] == [(f"{Q}\nA) Venn\nB) Ito", ((one,),)) for one in expected]


def test_a_short_context_that_holds_the_answer_is_a_document(jsonl):
    (sample,) = load_samples(jsonl("a.jsonl", [{"question": Q, "answer": "Ito", "context": "Builder: Ito"}]))
    assert sample.positive == ("Builder: Ito",)
