"""Tables and figures say how they were measured, follow the paper where they claim to, and can be published."""

import random
import re
import subprocess
from collections import Counter
from shutil import which
from xml.etree import ElementTree

import pytest

import workbench
from tests.support.driving import opened
from tests.support.scripts import says_the_word, varied
from tests.support.server import Reply
from workbench.analysis.statistics import clustered_interval
from workbench.reports.rates import value_text

PAPER = "paper --data starter -m groq:x groq:y --limit 6"


@pytest.fixture
def models(server):
    def reply(call):
        if call.model == "judge":
            return "yes"
        text = varied(call)
        return text.replace("14 May 2031", "May 14th, 2031").replace("May 14 2031", "May 14th, 2031")

    server.script = reply


def table(page, title):
    lines = page.partition(f"### {title}")[2].partition("\n###")[0].splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|"))
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def test_the_papers_headings_have_the_papers_definitions_and_ours_stand_beside_them(models, cli):
    data = cli(PAPER, "--format", "json")
    row = table(cli("board 1 --format md").out, "Noise")["x"]
    exact, ours = (
        data.figure(scoring=name, model="groq:x", task="noise", noise=0)["value"] for name in ("exact", "final")
    )
    assert exact < ours
    assert (row["0%"].split()[0], row["0% (ours)"].split()[0]) == (value_text(exact), value_text(ours))
    assert table(cli("board --format md").out, "Noise")["x"]["0%"].split()[0] == value_text(ours)


def test_cr_is_blank_without_a_judge_and_then_divides_by_the_judged_detections(models, cli):
    assert table(cli(PAPER, "--format", "md").out, "Counterfactual")["x"]["CR"] == "–"
    data = cli(PAPER, "--judge", "groq:judge", "--format", "json")
    right = data.figure(
        scoring="exact",
        model="groq:x",
        task="counterfactual",
        settings=data.figure("paper_correction_rate", "judge", model="groq:x")["settings"],
    )
    rate = data.figure("paper_correction_rate", "judge", model="groq:x")
    assert (rate["k"], rate["n"]) == (right["k"], 6)


def test_the_published_rows_are_marked_and_cited(models, cli):
    page = cli(PAPER, "--temperature", "0.7", "--format", "md").out
    assert table(page, "Noise")["ChatGPT (paper)"]["40%"] == "94%" and "arXiv 2309.01431" in page
    assert page.count("Temperature: 0.7. Judge: none.") == 4
    assert cli("board --format json").json["published"] == []
    assert {"model": "ChatGPT", "task": "noise", "noise": 0, "metric": "accuracy", "value": 0.9633}.items() <= cli(
        "board --published --format json"
    ).json["published"][0].items()


@pytest.fixture
def doubtful(server, cli, jsonl):
    """x gives 4 of its 12 answers only as a bound, and y answers those plainly but wrongly."""
    jsonl("cases.jsonl", ({"id": n, "input": f"How many bolts has kit {n}?", "expected": "640"} for n in range(12)))
    odd = {"x": "It has fewer than 640 bolts.", "y": "It has 12 bolts.", "judge": "yes"}
    server.script = lambda call: (
        odd[call.model] if call.model == "judge" or int(call.user.split()[-1][:-1]) < 4 else "640"
    )
    cli("run -m groq:x groq:y --data cases.jsonl")


def test_a_judge_of_the_borderline_has_no_rate_of_its_own_and_every_view_has_one_figure(doubtful, cli):
    report = cli("judge -m groq:judge --borderline --format json")
    assert not any(row["n"] for row in report.json["rows"] if row["scoring"].startswith("judge"))
    (item,) = cli("compare --format json").json["comparisons"]
    assert item["a"] == report.figure(model="groq:x")["value"] == 1
    assert table(cli("board --format md").out, "Cases")["x"]["Accuracy"].startswith("100%")


def test_labels_for_one_model_alone_tilt_no_comparison(doubtful, cli, jsonl):
    lines = [line for line in cli("export").lines if line["response"] == "It has 12 bolts."]
    cli(
        "labels import",
        jsonl(
            "labels.jsonl",
            ({"subject": line["subject"], "correct": True} for line in lines),
        ),
    )
    assert cli("report --format json").figure(model="groq:y")["value"] == 1
    compared = cli("compare --format json").json
    assert compared["comparisons"][0]["difference"] == 0 and any(
        "Labels cover only" in note for note in compared["notes"]
    )
    for command in ("board", "report"):
        page = cli(command, "--format", "md").out
        assert table(page, "Cases")["y"]["Accuracy"].startswith("67%") and "Labels cover only" in page


def test_the_summary_has_every_task_and_keeps_closed_book_apart(models, cli):
    cli(PAPER)
    summary = cli("report --format md").out.partition("## Results")[0]
    assert "spread over several documents" in summary and "Without documents" in summary
    assert "closed-book" not in summary


def test_equal_models_all_keep_their_mark_and_a_legend_needs_a_mark(server, cli, cases):
    cases(30)
    lost = 0
    for seed in range(6):
        server.script = lambda call, seed=seed: (
            says_the_word(call) if random.Random(f"{seed}{call.model}{call.user}").random() < 0.6 else "no"
        )
        models = [word for n in range(6) for word in ("-m", f"groq:s{seed}m{n}")]
        cli("run --data cases.jsonl", *models)
        board = cli("board", seed + 1, "--format", "json").json
        assert all(test["p_adjusted"] == pytest.approx(min(1, 15 * test["p"])) for test in board["comparisons"])
        lost += any(row["best"] is False and not row["level"] for row in board["rows"])
    assert lost == 0
    cli("run --data cases.jsonl -m groq:alone")
    assert "★" not in cli("board 7").out


def test_a_half_is_rounded_up():
    assert [value_text(k / 40) for k in (25, 23, 1)] == ["63%", "58%", "3%"]


@pytest.mark.parametrize("questions", [10, 15, 20])
@pytest.mark.parametrize(("a", "b"), [(0.3, 0.3), (0.9, 0.1), (0.45, 0.05), (2, 0.5), (8, 2)])
def test_an_interval_over_repeats_covers_the_true_rate(questions, a, b):
    chance = random.Random(1)
    covered = 0
    for _ in range(600):
        rates = [chance.betavariate(a, b) for _ in range(questions)]
        low, high = clustered_interval(Counter((sum(chance.random() < rate for _ in range(10)), 10) for rate in rates))
        covered += low <= a / (a + b) <= high
    assert covered >= 0.93 * 600


def test_charts_export_with_titles_a_legend_and_any_script(models, cli, home):
    cli("run --task noise --limit 3 -m groq:模型 -m groq:a$b$<c>")
    texts = {
        "".join(node.itertext())
        for node in ElementTree.fromstring(cli("board --format svg").out).iterfind(".//{*}text")
    }
    assert {"Noise rate", "Accuracy (%)", "模型", "a$b$<c>"} <= texts and any("Temperature" in text for text in texts)
    for name, signature in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        cli("report --format", name, "-o", f"a.{name}")
        assert (home / f"a.{name}").read_bytes().startswith(signature)


@pytest.mark.skipif(not which("pdflatex"), reason="needs pdflatex")
def test_the_latex_can_be_included_whatever_a_model_is_called(models, cli, home):
    text = cli(PAPER, "-m", r"groq:[a]_%$#&{\input}~^é", "--format", "latex").out
    assert text.count(r"\caption{") == len(set(re.findall(r"\\label\{.*\}", text))) == 4
    assert "é" in text and "cost" not in text
    assert text.count("Brackets show") == 4 and text.count(r"\begin{tabular}{") == 8 and "% (n" not in text
    assert "puts the relevant document last" in text and "Documents: the paper's fixed order" in text
    (home / "tables.tex").write_text(text, "utf-8")
    (home / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{tables}\end{document}"
    )
    assert subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], capture_output=True, check=False).returncode == 0


async def test_the_board_remembers_the_papers_run_and_a_point_lists_its_responses(models, cli, home):
    async with opened("groq:x", "groq:y", size=(80, 24)) as tui:
        await tui.app.workspace.choose(temperature=0.7)
        await tui.press("5", "R", "left", "down")
        await tui.type("2")
        await tui.press("down", "right", "enter", "y")
    assert "Temperature: model default" in cli("board").out
    cli("run -m groq:draft --limit 1")
    async with opened(size=(80, 24)) as tui:
        await tui.press("5")
        assert "ChatGPT (paper)" in tui.text and "draft" not in tui.text
        await tui.press("]")
        assert "Accuracy against noise" in tui.text and "100% ┤" in tui.text
        await tui.press("w")
        await tui.type("pdf")
        await tui.press("enter", "enter", "enter")
        assert (home / "board.pdf").read_bytes().startswith(b"%PDF")
        await tui.press("enter")
        assert "2 listed" in tui.text


def test_figures_from_different_judges_are_not_ranked(server, cli):
    server.script = lambda call: {"lenient": "Yes", "strict": "No"}.get(call.model, "Venn.")
    cli("run -m groq:x --task rejection --judge groq:lenient")
    cli("run -m groq:y --task rejection --judge groq:strict")
    page = cli("board --published --format md").out
    assert "cannot be compared, because groq:lenient judged x and groq:strict" in page and "★" not in page


def test_failed_requests_give_one_warning_for_a_table(server, cli):
    server.script = lambda call: Reply(status=400) if call.model == "y" and len(call.user) % 3 == 0 else "Venn."
    cli("run -m groq:x groq:y --task noise", status=1)
    assert cli("board --format md").out.count("These models did not answer the same questions") == 1


def test_the_closed_book_column_shows_only_answers_without_documents(server, cli):
    answers = {sample.question: sample.answer[0][0] for sample in workbench.load_samples() if sample.fake_answer}

    def knows_but_is_misled(call):
        return "Nobody." if call.system else next(answers[question] for question in answers if question in call.user)

    server.script = knows_but_is_misled
    row = table(cli("paper --task counterfactual --data starter -m groq:x --format md").out, "Counterfactual")["x"]
    assert (row["Acc"].split()[0], row["Acc_doc"].split()[0]) == ("100%", "0%")


def test_a_table_says_how_many_responses_labels_decide(server, cli, cases, jsonl):
    server.script = says_the_word
    cli("run -m groq:x --data", cases(4))
    cli("labels import", jsonl("labels.jsonl", [{"subject": cli("export").lines[0]["subject"], "correct": False}]))
    assert "Labels decide 1 response." in cli("board --format md").out
    assert "Labels decide" not in cli("board --scoring fuzzy --format md").out
