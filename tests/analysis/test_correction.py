import pytest

from tests.benchmarks.audit import measure, population


@pytest.mark.parametrize("design", [{}, {"first": 60}, {"repeats": 3}], ids=["plain", "borderline first", "repeats"])
def test_the_corrected_interval_covers_the_truth_under_a_biased_scorer(design):
    covered, width = measure(population(0.75, 0.12, 0.02), 200, size=400, labels=50, **design)
    assert covered >= 0.92 and width < 0.9
