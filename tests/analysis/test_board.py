import pytest

from tests.support.scripts import says_the_word, varied


def final(board, **wanted):
    return [
        row for row in board["rows"] if (wanted | {"scoring": "final", "metric": "accuracy"}).items() <= row.items()
    ]


@pytest.fixture
def three(server, cli, cases):
    cases(30)
    misses = {"best": 0, "near": 2, "far": 12}
    server.script = lambda call: "no" if int(call.user[4:]) < misses[call.model] else says_the_word(call)
    for model in misses:
        cli(f"run --data cases.jsonl -m groq:{model}")


def test_the_best_and_those_level_with_it_are_marked(three, cli):
    board = cli("board --format json").json
    assert [(row["k"], row["best"], row["level"]) for row in final(board)] == [
        (30, True, False),
        (28, False, True),
        (18, False, False),
    ]
    assert [(one["p"], one["p_adjusted"]) for one in board["comparisons"]] == [
        pytest.approx((0.5, 1)),
        pytest.approx((2**-11, 3 * 2**-11)),  # three models make three pairs
    ]
    assert "93% (79–98) ☆" in cli("board").out and len(final(cli("board 1 2 --format json").json)) == 2


def test_a_second_run_is_not_counted_twice_and_settings_are_never_pooled(three, cli):
    cli("run --data cases.jsonl -m groq:near --limit 5")
    cli("run --data cases.jsonl -m groq:near --limit 5 --temperature 1")
    board = cli("board --format json").json
    assert [(row["n"], row["settings"]["temperature"]) for row in final(board, model="groq:near")] == [
        (30, None),
        (5, 1),
    ]
    assert "not asked the same questions" in board["notes"][0] and "near · temperature 1" in cli("board").out


def test_the_papers_four_tables_with_the_languages_apart(server, cli):
    server.script = varied
    for flags in ("--limit 2", "--limit 2 --passages 0 --task counterfactual", "--data starter-zh"):
        cli(f"run -m groq:x {flags}")
    page = cli("board --format md").out
    assert "| model | Acc | Acc_doc | ED | ED\\* | Detection | Correction | mean time | n |" in page
    assert "| model | 0% | 20% | 40% | 60% | 80% |" in page and "Negative rejection · Chinese" in page
    assert "IFEval · English" in page and "Cases · English" in page
    assert page.split("Counterfactual robustness · English")[1].split("\n")[4].count("% (") >= 4


def test_a_report_with_several_models_opens_with_the_table(server, cli):
    page = cli("run -m groq:x groq:y --task noise --limit 2 --format html").out
    assert (
        page.index("accuracy is") < page.index("Noise robustness") < page.index("<svg") < page.rindex("Every scoring")
    )


EDITS = {
    "a row inserted": lambda rows: [("Say 99", "word 99"), *rows],
    "a row removed": lambda rows: rows[:-1],
    "reworded": lambda rows: [(question + "?", answer) for question, answer in rows],
    "an answer changed": lambda rows: [("Say 0", "zero"), *rows[1:]],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("fingerprints", ["kept", "as in release 2"])
def test_versions_of_a_question_file_are_never_pooled(edit, fingerprints, server, cli, jsonl, sql):
    server.script = says_the_word
    first = [(f"Say {n}", f"word {n}") for n in range(10)]
    second = EDITS[edit](first)
    for rows in (first, second, second):
        jsonl("q.jsonl", ({"question": question, "answer": answer} for question, answer in rows))
        cli("run -m groq:x --data q.jsonl")
    if fingerprints != "kept":
        sql("UPDATE runs SET fingerprint = NULL")
    rows = final(cli("board --format json").json)
    assert [(row["data_version"], row["n"], row["runs"]) for row in rows] == [(1, 10, [1]), (2, len(second), [2, 3])]
    assert "q (version 2)" in cli("board").out
    if edit != "reworded":
        assert "different versions" in cli("compare 1 2").out


def test_an_imported_file_that_grew_at_its_start_is_not_counted_twice(cli, jsonl):
    for start in (1, 0):
        rows = ({"question": f"Q{n}?", "expected": "one", "response": "one"} for n in range(start, 11))
        cli("import", jsonl("r.jsonl", rows))
    assert [row["n"] for row in final(cli("board --format json").json)] == [10, 11]


@pytest.mark.parametrize("command", ["report", "board"])
def test_a_tag_is_found_in_any_case(command, server, cli, jsonl):
    server.script = says_the_word
    rows = [{"question": f"Say {n}", "answer": f"word {n}", "Sales Region": "NS"[n % 2]} for n in range(4)]
    cli("run -m groq:x --data", jsonl("q.jsonl", rows))
    rows = final(cli(command, "--by", "sales_region", "--format", "json").json)
    assert [(row["group"], row["n"]) for row in rows] == [("N", 2), ("S", 2)]


def test_a_warning_on_the_real_noise_names_the_passages_that_cause_it(server, cli):
    cli("run -m groq:x --task noise --noise 0.4 --vary passages=3,5 --limit 2")
    assert "On starter with 3 passages, the 40% column really has 67% noise." in " ".join(cli("board").out.split())


def test_the_questions_in_common_are_those_that_both_models_answered(server, cli):
    server.script = varied
    cli("run -m groq:a --task counterfactual")
    cli("run -m groq:b --task counterfactual --limit 7")
    assert "(7 in common)" in " ".join(cli("board").out.split())


def test_a_figure_that_cannot_be_ranked_is_told_apart_from_one_that_is_clearly_worse(server, cli, jsonl):
    jsonl("own.jsonl", ({"input": f"Say {number}", "expected": "word"} for number in range(20)))

    def reply(call):
        is_wrong = call.model == "poor" or (call.model == "partial" and call.user.endswith(" 0"))
        return "nothing" if is_wrong else "word"

    server.script = reply
    cli("run -m groq:good -m groq:poor --data own.jsonl")
    cli("run -m groq:partial --data own.jsonl --limit 15")
    page = cli("board").out
    rows = {line.split()[0]: line for line in page.splitlines() if "%" in line}
    assert [[mark for mark in "★☆†" if mark in rows[model]] for model in ("good", "poor", "partial")] == [
        ["★"],
        [],
        ["†"],
    ]
    assert "† marks figures that have too little evidence to be ranked." in " ".join(page.split())
    assert r"93\%$^\dagger$" in cli("board --format latex").out


def test_a_warning_names_the_stress_test_that_it_is_about(server, cli):
    server.script = lambda call: "I do not know."
    cli("run -m groq:a --task noise --noise 0.4 --perturb typos --limit 4")
    cli("run -m groq:b --task noise --noise 0.4 --perturb typos --limit 2")
    assert "2 in common in Stress test: typos" in " ".join(cli("board").out.split())
