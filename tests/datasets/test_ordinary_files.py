"""Files with nothing wrong give no notice, and a late column gives an error that names it."""


def test_an_ascii_file_is_not_said_to_have_another_encoding(cli, home):
    (home / "plain.csv").write_text("question,answer\nWho?,Ito\n")
    ran = cli("data check plain.csv")
    assert "UTF-8" not in ran.out + ran.err


def test_an_answer_column_that_appears_late_is_named(cli, jsonl):
    rows = [{"question": f"Q{n}?", "answer": "a"} for n in range(150)]
    rows[-1]["__expected"] = "b"
    assert "first appears here" in cli("data check", jsonl("late.jsonl", rows), status=2).err
