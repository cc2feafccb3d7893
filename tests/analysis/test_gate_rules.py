"""The gate's decisions at their boundaries, on questions whose answers are given."""

import pytest

from workbench.analysis.gate import check
from workbench.analysis.gate_questions import GateQuestion
from workbench.analysis.measures import Measure
from workbench.transfer.baselines import BaselineRow

MEASURES = {
    name: Measure(name, name == "refusal_rate", True, None)
    for name in ("accuracy", "recall", "refusal_rate", "citation_rate", "citation_accuracy")
}
# Each question is its value in the baseline, and then its answers now.
SAME = (1, [1])
LOST = (1, [0, 0, 0])
GAINED = (0, [1, 1, 1])
ERRATIC_LOSS = (1, [0, 1, 0])
ERRATIC_GAIN = (0, [1, 0, 1])


def row(key, values, sample_id=None, where="cases"):
    return BaselineRow(where, str(key), str(key), values, sample_id)


def question(key, *answers, **more):
    return GateQuestion(row(key, answers[0], **more), list(answers))


def checked(histories, metric="accuracy"):
    baseline = [row(key, {metric: before}) for key, (before, _) in enumerate(histories)]
    questions = [
        question(key, *({} if value is None else {metric: value} for value in answers))
        for key, (_, answers) in enumerate(histories)
    ]
    return check(baseline, questions, MEASURES)


@pytest.mark.parametrize(
    ("histories", "counts", "fails"),
    [
        ([SAME], (0, 0, 0), False),
        ([LOST, SAME], (1, 0, 0), True),
        ([LOST, GAINED], (1, 1, 0), False),
        ([LOST, LOST, GAINED], (2, 1, 0), True),
        ([ERRATIC_LOSS], (0, 0, 1), False),
        ([LOST, ERRATIC_LOSS], (1, 0, 1), False),
        ([LOST, LOST, ERRATIC_GAIN], (2, 0, 1), True),
        ([LOST, LOST, ERRATIC_GAIN, ERRATIC_LOSS], (2, 0, 2), False),
        ([GAINED, GAINED, ERRATIC_LOSS], (0, 2, 1), False),
        ([ERRATIC_LOSS] * 5, (0, 0, 5), False),
        ([ERRATIC_LOSS] * 6, (0, 0, 6), True),
        ([GAINED] * 8, (0, 8, 0), False),
        ([LOST, (0.5, [0.75, 0.75])], (1, 1, 0), True),  # the gain is smaller than the loss
        ([(1, [0.9, 0.9]), (1, [0.9, 0.9]), (0, [1, 1])], (2, 1, 0), True),
        ([(1, [0.9, 0.9]), GAINED], (1, 1, 0), False),
        ([LOST, (0, [1, None])], (1, 0, 0), True),  # a gain that could not be checked offsets no loss
        ([(1, [0, None])], (1, 0, 0), True),
        ([LOST, (0.5, [0.75, None])], (1, 0, 0), True),
    ],
)
def test_a_metric_fails_when_erratic_answers_cannot_explain_its_losses(histories, counts, fails):
    (test,) = checked(histories).tests
    assert ((test.lost, test.gained, test.erratic), test.failed) == (counts, fails)


@pytest.mark.parametrize(("history", "fails"), [((0, [1, 1]), True), ((1, [0, 0]), False)])
def test_a_rise_is_a_loss_where_lower_is_better(history, fails):
    assert checked([history], "refusal_rate").tests[0].failed is fails


def test_the_figures_and_the_worst_question_are_reported():
    (test,) = checked([(1, [0.5]), (1, [0]), (0.5, [0.75]), SAME]).tests
    assert (test.n, test.before, test.after) == (4, 0.875, 0.5625)
    assert [change.question.row.question for change in test.got_worse] == ["1", "0"]


@pytest.mark.parametrize(("recall_now", "p"), [(1, 1 / 64), (0, 2 / 64)])
def test_p_is_one_sided_and_corrected_only_for_the_metrics_that_changed(recall_now, p):
    baseline = [row(key, {"accuracy": 1, "recall": 1}) for key in range(6)]
    questions = [question(key, {"accuracy": 0, "recall": recall_now}) for key in range(6)]
    assert check(baseline, questions, MEASURES).tests[0].p == pytest.approx(p)


@pytest.mark.parametrize(
    ("histories", "asked_again"),
    [
        ([LOST, SAME, GAINED, ERRATIC_LOSS], ["0", "2"]),
        ([GAINED, SAME], []),
        ([LOST] * 6, []),
    ],
)
def test_only_questions_that_could_change_the_decision_are_asked_again(histories, asked_again):
    assert [one.row.question for one in checked(histories).to_recheck()] == asked_again


def test_a_larger_suite_is_advised_only_if_answers_vary_and_it_is_too_small():
    # The variance is 0.0475, so (1.96 + 0.84)² × (0.0475 + 0.05) / 0.05² is 306.
    assert checked([ERRATIC_LOSS, *[SAME] * 19]).questions_needed == 310
    assert checked([LOST, *[SAME] * 19]).questions_needed is None
    assert checked([ERRATIC_LOSS, *[SAME] * 199]).questions_needed is None


@pytest.mark.parametrize(("kept", "too_few"), [(9, []), (8, [("cases", 8, 10)])])
def test_nine_tenths_of_the_baseline_must_pair(kept, too_few):
    right = {"accuracy": 1}
    questions = [question(key, right) for key in [*range(kept), "new"]]
    result = check([row(key, right) for key in range(10)], questions, MEASURES)
    assert result.too_few_paired == too_few
    assert ([one.question for one in result.added], len(result.removed)) == (["new"], 10 - kept)


def test_the_wording_pairs_before_the_id_and_no_question_pairs_twice():
    baseline = [row("a", {"accuracy": 1}, "1"), row("b", {"accuracy": 0}, "2")]
    questions = [question("a", {"accuracy": 1}, sample_id="2"), question("c", {"accuracy": 0}, sample_id="1")]
    result = check(baseline, questions, MEASURES)
    assert (result.tests[0].n, result.tests[0].changes) == (1, [])
    assert [one.question for one in (*result.removed, *result.added)] == ["b", "c"]


@pytest.mark.parametrize("ids", [[None], ["1", "1"]])
def test_a_reworded_question_pairs_only_by_an_id_that_is_unique(ids):
    questions = [question(key, {"accuracy": 1}, sample_id=sample_id) for key, sample_id in enumerate(ids)]
    assert check([row("old", {"accuracy": 1}, ids[0])], questions, MEASURES).too_few_paired == [("cases", 0, 1)]


@pytest.mark.parametrize(
    ("answers", "lost"),
    [
        ([{"recall": 1, "citation_rate": 0}], {}),
        ([{"recall": 1, "citation_rate": 1}], {"citation_accuracy": 1}),
        ([{"recall": 1, "citation_rate": 0}, {"citation_rate": 0}], {"recall": 1}),
    ],
)
def test_a_metric_that_any_answer_lacks_is_lost(answers, lost):
    baseline = [row("a", {"recall": 1, "citation_rate": 1, "citation_accuracy": 1})]
    assert check(baseline, [question("a", *answers)], MEASURES).lost_metrics == lost


@pytest.mark.parametrize(("history", "verdicts"), [(LOST, [True]), (GAINED, [False]), ((0, [0]), [])])
def test_citations_are_checked_unless_there_never_were_any(history, verdicts):
    assert [test.failed for test in checked([history], "citation_rate").tests] == verdicts


def test_the_advised_size_suits_the_noisiest_condition_and_allows_for_every_test():
    def advice(*conditions):
        rows = [(str(where), key, *one) for where, own in enumerate(conditions) for key, one in enumerate(own)]
        baseline = [row(key, {"accuracy": before}, where=where) for where, key, before, _ in rows]
        now = [question(key, *({"accuracy": x} for x in answers), where=where) for where, key, _, answers in rows]
        return check(baseline, now, MEASURES).questions_needed

    # The second has a variance of 0.1, so (2.24 + 0.84)² × (0.1 + 0.05) / 0.05² is 571.
    assert advice([ERRATIC_LOSS, *[SAME] * 19], [ERRATIC_LOSS, ERRATIC_GAIN, *[SAME] * 18]) == 580


@pytest.mark.parametrize("histories", [[LOST, GAINED], [(0.5, [0.75, 0.75])]])
def test_a_metric_that_did_not_fall_has_a_p_of_one(histories):
    assert checked(histories).tests[0].p == 1


def test_a_metric_that_stays_at_zero_is_still_compared():
    assert [(test.metric, test.n) for test in checked([(0, [0])]).tests] == [("accuracy", 1)]
