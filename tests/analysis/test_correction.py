import pytest

import workbench
from tests.benchmarks.audit import measure, population
from workbench.config import Config
from workbench.engine.grading import labelling
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.store.selection import Selection, select_ids


@pytest.mark.parametrize("design", [{}, {"first": 60}, {"repeats": 3}], ids=["plain", "borderline first", "repeats"])
def test_the_corrected_interval_covers_the_truth_under_a_biased_scorer(design):
    covered, width = measure(population(0.75, 0.12, 0.02), 200, size=400, labels=50, **design)
    assert covered >= 0.92 and width < 0.9


@pytest.fixture
def missed(cli, jsonl, database):
    """Of 400 responses 70% are right, and the scorer sees 40%. `other` words the missed ones differently."""

    def run(other="doctor"):
        texts = ["physician"] * 4 + [other] * 3 + ["plumber"] * 3
        rows = ({"question": f"Job {n}?", "expected": "physician", "response": texts[n % 10]} for n in range(400))
        cli(f"import --model {other}", jsonl("jobs.jsonl", rows))

    run()
    with Store(database) as store:
        yield store, run


def label(store, count, audit=True, accept=False, leaving=0, **selection):
    ids = select_ids(store, Selection(**{"queue": "random audit"} | selection))[:count]
    for result in load_results(store, [one for one in ids if one != leaving]):
        right = result.response.raw != "plumber"
        if accept and right:
            labelling.correct_answer(store, result.id, (("physician", result.response.raw),), Config())
        change = labelling.giving(result, "tester", "right" if right else "wrong", audit=audit)
        labelling.change_labels(store, result.subject, change)


def corrected(run=1):
    rows = [
        row for row in workbench.report(run)["rows"] if (row["scoring"], row["metric"]) == ("corrected", "accuracy")
    ]
    on_board = [
        row for row in workbench.board([run])["rows"] if (row["scoring"], row["metric"]) == ("corrected", "accuracy")
    ]
    assert [row["value"] for row in rows] == pytest.approx([row["value"] for row in on_board])
    return rows and (rows[0]["low"], rows[0]["high"])


def test_accepting_spellings_during_an_audit_does_not_hide_the_scorers_errors(missed):
    label(missed[0], 100, accept=True)
    low, high = corrected()
    assert low < 0.7 < high
    (fuzzy,) = (row for row in workbench.agreement()["rows"] if (row["scoring"], row["aspect"]) == ("fuzzy", "correct"))
    assert fuzzy["recall"] < 0.75


def test_overruling_verdicts_after_an_audit_does_not_count_the_errors_twice(missed):
    label(missed[0], 100)
    label(missed[0], 400, audit=False, search="doctor")
    low, high = corrected()
    assert low < 0.7 < high
    label(missed[0], 400, audit=False)
    low, high = corrected()
    assert low < 0.7 < high < low + 0.11


def test_a_run_inherits_an_audit_only_as_far_as_it_was_drawn_from(missed):
    store, run = missed
    label(store, 100)
    run("medic")
    assert corrected(1) and not corrected(2)
    label(store, 20, runs=(2,))
    low, high = corrected(2)
    assert low < 0.7 < high


def test_an_audit_may_skip_and_be_broken_off_for_other_labels(missed):
    store = missed[0]
    skipped = select_ids(store, Selection(queue="random audit"))[5]
    label(store, 5)
    label(store, 400, audit=False, search="doctor")
    label(store, 60, leaving=skipped)
    low, high = corrected()
    assert low < 0.7 < high < low + 0.3
