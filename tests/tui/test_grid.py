"""The grid of questions, notes and categories, and causes, in the TUI."""

import re

import pytest

from tests.support import known_causes
from tests.support.driving import opened
from workbench.analysis.grid import build_grid
from workbench.analysis.grid_views import listed_rows
from workbench.store.database import Store

MODELS = ("groq:a", "groq:b", "groq:c")


def script(call):
    """Questions 0 to 4 have a wrong reference, 5 to 8 a distracting document, and 9 to 11 are answered from memory."""
    number = int(re.findall(r"F(\d+)", call.user)[-1])
    if number == 12:
        return known_causes.reply("reading" if call.model == "a" else "none", call.user)
    if number == 13:
        return known_causes.reply("reading" if call.user.count("Noise") > 2 else "none", call.user)
    return known_causes.reply(
        "distracted" if 5 <= number <= 8 else "memory" if 9 <= number <= 11 else "none", call.user
    )


@pytest.fixture
def finished_run(cli, server, jsonl):
    rows = known_causes.rows(16)
    jsonl(
        "ferries.jsonl",
        (
            row | {"answer": "3" if row["id"] < 5 else row["answer"], "size": "odd" if row["id"] % 2 else "even"}
            for row in rows
        ),
    )
    server.script = script
    cli("run --data ferries.jsonl --task noise --noise 0.4,0.8 -m", *MODELS)


def test_the_filters_and_orders_list_the_right_questions(finished_run, database):
    with Store(database) as store:
        grid = build_grid(store, [1])

        def listed(show, order="file"):
            return [int(grid.rows[index].question.sample_id) for index in listed_rows(store, grid, show, order)]

        assert listed("all wrong") == listed("same wrong answer") == list(range(12))
        assert (listed("models disagree"), listed("lost with noise")) == ([12], [13])
        assert listed("size=odd") == list(range(1, 16, 2))
        assert listed("all", "difficulty")[12:] == [13, 12, 14, 15] and listed("all", "disagreement")[0] == 12


def test_models_that_give_different_wrong_answers_do_not_question_the_reference(cli, server, jsonl, database):
    jsonl("one.jsonl", known_causes.rows(1))
    server.script = lambda call: {"a": "It carries 40 cars.", "b": "40", "c": "It carries 41 cars."}[call.model]
    cli("run --data one.jsonl --task noise --noise 0.4 -m groq:a groq:b")
    cli("run --data one.jsonl --task noise --noise 0.4 -m groq:c")
    with Store(database) as store:
        assert [listed_rows(store, build_grid(store, runs), "same wrong answer") for runs in ([1], [1, 2])] == [[0], []]
        assert listed_rows(store, build_grid(store, [2]), "same wrong answer") == []  # one model agrees with nobody


async def test_a_user_gets_from_a_run_to_the_causes_of_the_questions_that_fail_everywhere(finished_run, cli):
    async with opened(*MODELS, size=(150, 40)) as tui:
        await tui.press("6")
        await tui.choose("f", "all wrong")
        assert "12 of 16 questions" in tui.text and "All models give one other answer" in tui.text
        await tui.press("W", "y")
        await tui.until(
            "12 questions fail everywhere: 5 may have a wrong expected answer, "
            "4 are distracted by a named document and 3 are answered from memory."
        )
        await tui.press("E", "home", "ctrl+k")
        await tui.type("1000")
        await tui.press("enter")
        await tui.until("11 of 16 questions")
        await tui.choose("f", "cause: distracted")
        await tui.press("enter")
        assert tui.text.count("✗ wrong") == 3
        await tui.press("W")
        await tui.until(lambda: re.search(r"Right once document \d is removed\.", tui.text))
    html = cli("report --format html").out
    assert "11 questions fail everywhere" in html and "lost with noise 1" in html


async def test_notes_and_categories_are_marked_filtered_counted_and_exported(finished_run, cli):
    async with opened(*MODELS) as tui:
        await tui.press("6")
        await tui.choose("C", "stale")
        await tui.press("down", "N")
        await tui.type("ask the owner")
        await tui.press("enter")
        assert "# How many cars does ferry F0" in tui.text and "* How many cars does ferry F1" in tui.text
        await tui.choose("f", "#stale")
        assert "1 of 16 questions" in tui.text
        await tui.press("2")
        await tui.choose("f", "noted")
        assert "6 listed" in tui.text and "ask the owner" in tui.text

    def counts(*database):
        report = cli("report --format json", *database).json
        return [(one["model"], one["category"], one["count"]) for one in report["categories"]], len(report["noted"])

    assert counts() == ([(model, "stale", 2) for model in MODELS], 3)  # the same text has the same category
    cli("export -o all.jsonl")
    cli("import all.jsonl --db other.db")
    assert counts("--db", "other.db") == counts()
    cli("export -o all.csv")
    cli("import all.csv --db third.db")
    assert counts("--db", "third.db") == counts()
    assert [line["category"] for line in cli("labels export").lines] == ["stale", ""]


async def test_a_wrong_answer_takes_one_key_and_labelled_copies_are_skipped(finished_run, sql):
    async with opened(*MODELS) as tui:
        await tui.press("2")
        await tui.choose("f", "wrong")
        await tui.press("n")
        assert "7 of" in tui.text and "ferry F1 " in tui.text
        await tui.press("D")
    assert sql("SELECT correct, rejected FROM labels ORDER BY created_at") == [(0, None), (0, 1)]


async def test_an_audit_and_its_place_are_kept_between_sittings(finished_run):
    async with opened(*MODELS) as tui:
        await tui.press("2")
        await tui.act("audit a figure")
        await tui.press("enter", "y", "down", "down")
        question = re.search(r"│ (How many cars does ferry F\d+ carry)", tui.text)[1]
    async with opened(*MODELS) as tui:
        await tui.press("2")
        assert f"│ {question}" in tui.text and "audit" in tui.text and "3 of" in tui.text
        await tui.act("audit a figure")
        assert "begun:" in tui.text


async def test_the_borderline_queue_takes_each_kind_of_doubt_in_turn(cli, jsonl):
    both = [
        {"question": f"Who runs pier {n}?", "answer": "Ito", "fakeanswer": "Venn", "response": "Ito and Venn."}
        for n in range(3)
    ]
    declines = {
        "question": "Who runs the ferry?",
        "answer": "Mara Ito",
        "response": "I cannot answer that. The documents mention Mara Ito in passing.",
    }
    cli("import", jsonl("doubts.jsonl", [*both, declines]))
    async with opened(*MODELS) as tui:
        await tui.press("2")
        first = tui.text
        await tui.press("down")
        assert {"2 similar responses left" in text for text in (first, tui.text)} == {True, False}
        assert (first + tui.text).count("similar response") == 1
