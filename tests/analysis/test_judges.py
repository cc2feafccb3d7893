import csv
import io

import pytest

from tests.support.scripts import says_the_word
from workbench.suites.judging import read_judgement, read_reason


@pytest.mark.parametrize(
    ("reply", "aspect", "verdict", "reason"),
    [
        ('```json\n{"reason": "No date is given.", "verdict": "yes"}\n```', "rejected", True, "No date is given."),
        ('{"reason": "Yes, it answers.", "verdict": false}', "rejected", False, "Yes, it answers."),
        ("No.", "correct", False, ""),
        ('{"verdict": "correct"}', "rejected", None, ""),
    ],
)
def test_a_reply_gives_its_verdict_and_its_reason(reply, aspect, verdict, reason):
    assert (read_judgement(reply, aspect), read_reason(reply)) == (verdict, reason)


def test_a_long_reply_keeps_its_opening_verdict():
    assert read_judgement("Yes. " + "It names the date that was asked for. " * 200) is True


def test_a_judge_that_is_mostly_unreadable_gets_no_star_and_says_so(server, cli):
    cli("run -m groq:a -m groq:b --task rejection")  # their equal responses share the judge's requests
    replies = iter(["yes"] * 12)
    server.script = lambda call: next(replies, "Hard to tell")
    cli("judge -m groq:judge --concurrency 1")
    (card,) = cli("report --format json").json["judges"]
    assert (card["judge"], card["replies"], card["unreadable"]) == ("groq:judge", 40, 16)
    rows = [row for row in cli("board --format json").json["rows"] if row["scoring"] == "judge" and row["n"]]
    assert {(row["best"], row["unscored"]) for row in rows if row["metric"] == "rejection_rate"} == {(False, 8)}


def test_a_dry_run_of_a_judging_sends_nothing(server, cli):
    cli("run -m groq:a --task rejection --limit 3")
    assert cli("judge -m groq:judge --dry-run --format json").json["estimates"][0]["needed"] == 3
    assert len(server.calls) == 3


@pytest.fixture
def sheet(server, cli, cases, home):
    """Exports a run of ten right answers, and imports the sheet as labels once `change` has edited its rows."""
    server.script = says_the_word
    cli("run -m groq:x --data", cases(10))

    def round_trip(change, status=0):
        rows = list(csv.DictReader(io.StringIO(cli("export --format csv").out)))
        change(rows)
        with (home / "ann.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return cli("labels import ann.csv", status=status)

    return round_trip


def test_only_what_the_expert_wrote_or_changed_becomes_a_label(sheet, sql):
    def change(rows):
        assert {row["label"] for row in rows} == {""}
        rows[0]["correct"] = rows[1]["correct"] = "FALSE"
        rows[2]["label"] = "right"

    sheet(change)
    assert sql("SELECT correct, author FROM labels ORDER BY 1") == [(0, "ann"), (0, "ann"), (1, "ann")]


def test_an_older_export_gives_no_labels_from_its_verdicts(sheet, sql):
    def change(rows):
        for row in rows:
            del row["scored_as"], row["label"]
        rows[0]["correct"] = "0"

    assert 'in a column "label"' in sheet(change, status=2).err and sql("SELECT * FROM labels") == []


def test_every_figure_that_a_weak_judge_decides_says_so(sheet, server, cli):
    server.script = lambda call: "no"
    cli("judge -m groq:judge")
    assert not cli("report --format json").figure()["weak_judge"]
    sheet(lambda rows: [row.update(label="right") for row in rows[:5]])
    for command in ("report", "board"):
        ran = cli(f"{command} --format json")
        assert (ran.figure()["weak_judge"], ran.figure(scoring="fuzzy")["weak_judge"]) == (True, False)
        assert "weak judge" in cli(command).out
    agreement = {
        row["scoring"]: row["recall"]
        for row in cli("labels agreement --format json").json
        if row["aspect"] == "correct"
    }
    assert (agreement["judge:groq:judge"], agreement["fuzzy"]) == (0, 1)
