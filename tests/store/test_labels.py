import pytest

from tests.support.scripts import REJECTION, says_the_word
from workbench.config import Config
from workbench.engine.grading.labelling import author_of, change_labels, giving
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.store.selection import Selection, select_ids

TEXTS = [
    "word 0",
    "nothing 100%",
    REJECTION,
    "I cannot answer whether it is word 3.",
    "There are factual errors. word 4",
]
RUN = "run -m groq:x --data cases.jsonl --concurrency 1 --format json"


@pytest.fixture
def store(server, cases, cli, database):
    cases(5)
    server.script = lambda call: TEXTS[int(call.user[4:])] if call.model == "x" else says_the_word(call)
    cli(RUN)
    with Store(database) as opened:
        yield opened


def label(store, item, judgement, **more):
    result = load_results(store, [item])[0]
    change_labels(store, result.subject, giving(result, author_of(Config()), judgement, **more))


def test_a_label_outranks_the_scorings_in_reports_the_view_and_later_runs(store, cli, sql):
    label(store, 4, "right")
    cli("rescore")
    for ran in (cli("report --format json"), cli(RUN, "--fresh")):
        assert (ran.figure(scoring="fuzzy")["k"], ran.figure()["k"], ran.figure()["labels"]) == (2, 3, 1)
    assert sql("SELECT correct, rejected, labelled FROM results WHERE sample_id = '3'") == [(1, 0, 1)] * 2
    (exported,) = cli("labels export").lines
    assert exported["author"] == "tester" and exported["created_at"]


@pytest.mark.parametrize(
    "judgements", [["right"], ["wrong"], ["rejected"], ["flagged"], ["rejected", "right", "not flagged"]]
)
def test_the_view_the_filters_and_the_figures_agree_on_every_label(store, sql, judgements):
    for item in range(1, 6):
        for judgement in judgements:
            label(store, item, judgement)
    finals = {result.id: result.opinions.final for result in load_results(store, range(1, 6))}
    assert sql("SELECT correct, rejected, flagged FROM results") == [
        (f.correct, f.rejected, f.flagged) for f in finals.values()
    ]
    for show, aspect in (("right", "correct"), ("rejected", "rejected"), ("flagged", "flagged")):
        assert select_ids(store, Selection(show=show)) == [item for item, f in finals.items() if getattr(f, aspect)]


def test_a_search_finds_the_same_in_a_small_run_as_in_the_whole_database(store, cli):
    for _ in range(4):
        cli(RUN)
    for words in ("0%", "_", "say 2", "groq"):
        everywhere = select_ids(store, Selection(search=words))
        assert select_ids(store, Selection(runs=(1,), search=words)) == [one for one in everywhere if one <= 5]
        assert len(everywhere) == {"0%": 5, "_": 0, "say 2": 5, "groq": 25}[words]


def test_filters_search_and_queues(store, cli):
    def ids(**selection):
        return select_ids(store, Selection(**selection))

    assert (ids(show="wrong"), ids(search="0%"), ids(search="_"), ids(search="say 2")) == ([2], [2], [], [3])
    assert ids(queue="borderline") == [4] and sorted(ids(queue="random audit")) == [1, 2, 3, 4, 5]
    assert ids(show="models disagree") == []
    cli(RUN.replace(":x", ":y"))
    assert sorted(ids(show="models disagree")) == [2, 3, 4, 7, 8, 9]
    label(store, 4, "rejected")
    assert (ids(queue="borderline"), ids(show="labelled")) == ([], [4])


def test_labels_merge_between_databases_and_conflicts_are_reported(store, cli, home):
    label(store, 2, "right")
    label(store, 4, "right", note="close enough")
    cli("labels export theirs.jsonl")
    cli(RUN, "--db", "other.db")
    with Store(home / "other.db") as other:
        label(other, 2, "wrong")
    said = cli("labels import theirs.jsonl --db other.db").out
    assert "1 added, 0 unchanged, 1 conflict" in said and 'yours is "wrong"' in said
    assert cli("report --db other.db --format json").figure()["k"] == 3
    cli("labels import theirs.jsonl --db other.db --theirs")
    assert cli("report --db other.db --format json").figure()["k"] == 4


def test_agreement_keeps_the_random_audit_apart(store, cli):
    for item, judgement in ((1, "right"), (2, "wrong"), (3, "rejected"), (5, "wrong")):
        label(store, item, judgement, audit=True)
    label(store, 4, "right")
    rows = [
        r for r in cli("labels agreement --format json").json if (r["aspect"], r["scoring"]) == ("correct", "fuzzy")
    ]
    assert [(r["audit"], r["n"], r["precision"], r["recall"], r["kappa"]) for r in rows] == [
        (True, 4, 0.5, 1, 0.5),
        (False, 1, None, 0, 0),
    ]


def test_a_label_from_another_tool_is_put_in_doubt_by_a_changed_answer(server, cli, jsonl):
    server.script = lambda call: "Venn"
    cli("run -m groq:x --data", jsonl("a.jsonl", [{"question": "Who?", "answer": "Ito"}]))
    cli("labels import", jsonl("theirs.jsonl", [{"subject": cli("export").lines[0]["subject"], "correct": False}]))
    ran = cli("run -m groq:x --format json --data", jsonl("a.jsonl", [{"question": "Who?", "answer": "Venn"}]))
    assert any("The expected answer changed for 1" in note for note in ran.json["notes"])
