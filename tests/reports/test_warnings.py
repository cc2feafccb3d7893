"""A warning is given once, however many tables or models it applies to."""

import re
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.scripts import says_the_word, varied
from tests.support.server import Reply

UNEVEN = "These models did not answer the same questions"


@pytest.fixture
def uneven_runs(server, cli):
    """Make runs of different sizes on every task, with some failed requests and noise rates that cannot be met."""
    server.script = lambda call: Reply(status=400) if call.model == "c" and len(call.user) % 5 == 0 else varied(call)
    cli("run -m groq:a -m groq:c --limit 6 --vary passages=3,5", status=None)
    cli("run -m groq:b --limit 3 --vary passages=3,5")


def sentences(text):
    return re.split(r"(?<=\.) (?=[A-Z\d])", " ".join(text.split()))


def test_no_report_repeats_a_sentence_of_a_warning(uneven_runs, cli):
    for command in ("board", "board --published", "report 1"):
        page = LexborHTMLParser(cli(f"{command} --format html", status=None).out)
        counts = Counter(sentence for node in page.css("p.warning") for sentence in sentences(node.text()))
        assert counts, command
        assert [sentence for sentence, count in counts.items() if count > 1] == [], command


def test_one_warning_names_every_table_and_latex_keeps_it_with_each(uneven_runs, cli):
    (warning,) = (note for note in cli("board --format json").json["notes"] if UNEVEN in note)
    affected = warning.count(" in common in ")
    assert affected > 1 and "in common in Noise robustness" in warning
    assert " ".join(cli("board").out.split()).count(UNEVEN) == 1
    latex = cli("board --format latex").out
    assert latex.count("A figure with too few questions in common") == affected and " in common in " not in latex
    assert "these tables" not in latex


def test_the_questions_in_common_are_those_that_every_model_answered(server, cli, cases):
    fails_on = {"a": None, "b": "Say 0", "c": "Say 1"}
    server.script = lambda call: Reply(status=400) if call.user == fails_on[call.model] else says_the_word(call)
    cli("run -m groq:a -m groq:b -m groq:c --data", cases(5), status=1)
    (warning,) = (note for note in cli("board --format json").json["notes"] if UNEVEN in note)
    assert "(3 in common). In this table, 1 request to groq:b and 1 request to groq:c failed." in warning


def test_a_table_gives_the_fewest_questions_that_any_of_its_columns_has_in_common(server, cli):
    server.script = varied
    cli("run -m groq:a --task noise --noise 0,0.4 --limit 6")
    cli("run -m groq:b --task noise --noise 0 --limit 4")
    cli("run -m groq:b --task noise --noise 0.4 --limit 2")
    assert "not asked the same questions (2 in common)" in " ".join(cli("board").out.split())
