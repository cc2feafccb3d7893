"""Early stopping decides after exactly as many questions as its error rate requires."""

from itertools import count
from statistics import fmean
from types import SimpleNamespace

import pytest

from workbench.analysis.race import Bounds, Race, TargetTest, _bounds, _main_score
from workbench.records import Condition, Opinion, Opinions, Outcome

RIGHT = Bounds(1, 1)
WRONG = Bounds(0, 0)
FAILED = Bounds(0, 1)


def questions_needed(gain, alpha):
    """Return how often the same gain must repeat before the mean wealth of the five bets reaches 1 / alpha."""
    return next(n for n in count() if fmean((1 + bet * gain) ** n for bet in (0.1, 0.25, 0.5, 0.75, 0.9)) >= 1 / alpha)


@pytest.mark.parametrize("rivals", [2, 3, 6])
def test_five_percent_is_divided_among_a_models_rivals(rivals):
    race = Race(range(rivals))
    scores = dict.fromkeys(range(rivals), Bounds(0.25, 0.25)) | {0: Bounds(0.5, 0.5)}
    for _ in range(questions_needed(0.25, 0.05 / (rivals - 1))):
        assert len(race.remaining) == rivals
        race.add(scores)
    assert (race.remaining, race.beaten_by) == ([0], dict.fromkeys(range(1, rivals), 0))


def test_a_model_is_not_said_to_be_beaten_by_one_that_was_dropped_too():
    race = Race("abc")
    while len(race.remaining) == 3:
        race.add({"a": RIGHT, "b": WRONG, "c": WRONG})
    assert race.beaten_by == {"b": "a", "c": "a"}


@pytest.mark.parametrize("scores", [{"a": RIGHT, "b": FAILED}, {"a": RIGHT}])
def test_a_missing_answer_drops_nobody(scores):
    race = Race("ab")
    for _ in range(50):
        race.add(scores)
    assert "b" in race.remaining


@pytest.mark.parametrize(
    ("target", "value", "is_rate", "needed"),
    [
        (0.8, RIGHT, True, questions_needed(0.25, 0.025)),
        (0.2, WRONG, True, questions_needed(0.25, 0.025)),
        (0.6, Bounds(0.5, 0.5), True, questions_needed(0.25, 0.025)),
        (2.0, Bounds(2.5, 2.5), False, questions_needed(0.25, 0.025)),
        (1, WRONG, True, 1),
        (0, RIGHT, True, 1),
        (1, RIGHT, True, None),
        (0, WRONG, True, None),
        (0.5, FAILED, True, None),
        (0.5, Bounds(0.1, 0.1), False, None),  # one slow response could still raise a mean latency above its target
    ],
)
def test_a_target_is_decided_at_the_right_question_or_never(target, value, is_rate, needed):
    test = TargetTest(target, is_rate)
    decided = [test.add(value) or test.is_decided for _ in range(100)]
    assert (decided.index(True) + 1 if any(decided) else None) == needed


def test_a_decision_is_never_taken_back():
    test = TargetTest(0.5, is_rate=True)
    for value in [RIGHT] * 12 + [WRONG] * 5:
        test.add(value)
    assert test.is_decided


def test_a_failed_request_may_have_been_right_or_wrong():
    rows = [SimpleNamespace(opinions=opinions) for opinions in ("right", "right", "wrong", None)]
    assert (_bounds(2, 3, rows), _bounds(0, 0, [])) == (Bounds(0.5, 0.75), None)
    assert _bounds(1, 1, rows[2:]) == Bounds(0.5, 1)


@pytest.mark.parametrize(("task", "score"), [("rejection", 1), ("logs", 0)])
def test_a_rejection_scores_well_only_where_it_is_wanted(task, score):
    rejected = Opinion("fuzzy", Outcome(None, True, False))
    cell = SimpleNamespace(condition=Condition(task))
    rows = [SimpleNamespace(cell=cell, opinions=Opinions((rejected,)))]
    assert _main_score(rows) == Bounds(score, score)
    assert _main_score([*rows, SimpleNamespace(cell=cell, opinions=None)]) == Bounds(score / 2, (score + 1) / 2)
