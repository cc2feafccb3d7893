from pathlib import Path

import pytest

from tests.support.driving import opened
from workbench.transfer.label_files import is_label_file


@pytest.fixture
def sheet(cli, jsonl, home):
    """Writes a sheet of labels for ten stored responses, from a header and a cell for each."""
    cli("import", jsonl("r.jsonl", ({"question": f"Q{n}?", "expected": "one", "response": "two"} for n in range(10))))
    subjects = [row["subject"] for row in cli("export -o -").lines]

    def write(name, header, cells):
        rows = (f"{subject},{cell}" for subject, cell in zip(subjects, cells, strict=False))
        (home / name).write_text("\n".join([f"Subject,{header}", *rows]))
        return name

    return write


def between(cli):
    found = cli("labels agreement --format json").json[0]["between"]
    return [(one["a"], one["b"], one["n"]) for one in found if one["field"] == "correct"]


def test_another_tools_columns_and_words_are_read(cli, sheet, sql):
    ran = cli("labels import", sheet("x.csv", "Label,Annotator", ["right,ann", "Incorrect,ann", "refused,bob", ",bob"]))
    assert "3 added" in ran.out and "skips 1 row" in ran.err
    assert sql("SELECT author, correct, rejected FROM labels ORDER BY 1, 2") == [
        ("ann", 0, None),
        ("ann", 1, None),
        ("bob", 0, 1),
    ]
    assert "Found: Subject, grade" in cli("labels import", sheet("y.csv", "grade", "AB"), status=2).err
    assert "row 2" in cli("labels import", sheet("z.csv", "label", ["so-so"]), status=2).err


def test_labels_for_no_response_are_kept_and_counted(cli, jsonl):
    assert (
        "matches 1 of its subjects"
        in cli("labels import", jsonl("l.jsonl", [{"subject": "0" * 32, "correct": True}])).err
    )


def test_kappa_rests_on_agreements_too_when_authors_are_missing_or_alike(cli, sheet):
    cli("labels import", sheet("ann.csv", "correct", "1111100000"), sheet("bob.csv", "correct", "1111100001"))
    assert between(cli) == [("ann", "bob", 10)]
    again = sheet("other.csv", "correct,author", [f"{said},ann" for said in "0111100000"])
    assert "1 conflict" in cli("labels import", again).out
    assert ("ann", "ann (imported)", 10) in between(cli)
    assert "0 added" in cli("labels import", again).out


def test_a_colleague_can_revise_a_label(cli, sheet, sql):
    for name, cell in (("a", "1,bob,2031-01-01"), ("b", "0,bob,2031-01-02")):
        cli("labels import", sheet(f"{name}.csv", "correct,author,created_at", [cell]))
    assert sql("SELECT author, correct FROM labels") == [("bob", 0)]


async def test_labels_are_imported_in_the_workbench_and_others_cannot_be_removed_there(sheet, sql):
    async with opened() as tui:
        await tui.press("4")
        await tui.act("import")
        await tui.type(sheet("ann.csv", "correct", "1"))
        await tui.press("enter", wait=False)
        await tui.until("whose should be used?")
        await tui.press("enter", wait=False)
        await tui.until("1 added")
        await tui.press("escape", "l", "backspace")
        assert "You cannot remove a label by ann" in tui.text
    assert sql("SELECT author, correct FROM labels") == [("ann", 1)]


def test_a_label_added_to_an_export_counts_and_the_scorers_verdict_does_not(cli, sheet, sql):
    path = sheet("x.csv", "model,correct,label,annotator", ["m,true,wrong,ann", "m,true,,ann"])
    assert is_label_file(Path(path))
    cli("labels import", path)
    assert sql("SELECT correct FROM labels") == [(0,)]


def test_one_persons_rows_for_a_response_are_joined(cli, jsonl, sheet, sql):
    subject = cli("export -o -").lines[0]["subject"]
    rows = [
        {"subject": subject, "author": "ann"} | one
        for one in ({"correct": True}, {"flagged": True}, {"audit": 1, "note": "x"})
    ]
    cli("labels import", jsonl("a.jsonl", rows[:2]), jsonl("b.jsonl", rows[2:]))
    assert sql("SELECT correct, flagged, audit, note FROM labels") == [(1, 1, 1, "x")]


def test_agreement_needs_no_runs(cli):
    assert cli("labels agreement --format json").json == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("9/30/2026", "10/22/2026"),
        ("30.09.2026 08:00", "22.10.2026 07:00"),
        ("Sep 30 2026", "Oct 22 2026"),
        ("9/30/2026", "2026-10-22"),
        ("2026-10-22T12:00:00+09:00", "2026-10-22T08:00:00Z"),
        ("2026/9/3", "1792650000"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("one_file", [False, True])
def test_the_later_label_decides_however_its_date_is_written(earlier, later, step, one_file, cli, jsonl, sheet, sql):
    about = {"subject": cli("export").lines[0]["subject"], "author": "bob"}
    rows = [about | {"correct": False, "created_at": earlier}, about | {"correct": True, "created_at": later}][::step]
    for part in [rows] if one_file else [rows[:1], rows[1:]]:
        cli("labels import", jsonl("labels.jsonl", part))
    assert sql("SELECT correct FROM results WHERE labelled") == [(1,)]


def test_a_date_that_reads_two_ways_goes_by_its_file_or_replaces_nothing(cli, sheet, sql):
    header = "correct,author,created_at"
    cli("labels import", sheet("a.csv", header, ["1,bob,2026-09-30"]))
    assert '"10/2/2026" is ambiguous' in cli("labels import", sheet("b.csv", header, ["0,bob,10/2/2026"])).err
    assert sql("SELECT correct FROM results WHERE labelled") == [(1,)]
    cli("labels import", sheet("c.csv", header, ["0,bob,10/2/2026", "0,bob,10/22/2026"]))
    assert sql("SELECT correct FROM results WHERE labelled") == [(0,), (0,)]
