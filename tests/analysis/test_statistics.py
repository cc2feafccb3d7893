import random

import numpy
import pytest
from scipy import stats

from tests.benchmarks import anytime, paired
from tests.support.scripts import says_the_word
from workbench.analysis.statistics import clustered_interval, holm, kappa, paired_interval, percentile, sign_flip_p


@pytest.mark.parametrize(("k", "n"), [(8, 10), (0, 7), (7, 7), (1, 1), (45, 50), (123, 1000)])
def test_an_interval_is_scipys_wilson_interval(k, n):
    expected = stats.binomtest(k, n).proportion_ci(method="wilson")
    assert clustered_interval({(1, 1): k, (0, 1): n - k}) == pytest.approx(tuple(expected))


def test_repeats_that_agree_add_no_certainty():
    assert clustered_interval({(3, 3): 8, (0, 3): 2}) == pytest.approx(clustered_interval({(1, 1): 8, (0, 1): 2}))
    assert sign_flip_p([-5] * 2 + [5] * 10) == pytest.approx(sign_flip_p([-1] * 2 + [1] * 10))


@pytest.mark.parametrize(("a", "b"), [(2, 10), (0, 1), (5, 5), (30, 12), (2400, 2600)])
def test_p_is_mcnemars_exact_p(a, b):
    assert sign_flip_p([-1] * a + [1] * b + [0] * 9) == pytest.approx(stats.binomtest(a, a + b).pvalue)


def test_clusters_of_unequal_weight_match_scipys_permutation_test():
    differences = [3, -1, 2, 2, 1, -2, 5, 1, 0, 4]
    expected = stats.permutation_test((differences,), numpy.sum, permutation_type="samples").pvalue
    assert sign_flip_p(differences) == pytest.approx(expected)


def test_the_paired_interval_covers_the_truth_and_nears_scipys_on_many_pairs():
    luck = random.Random(1)

    def pairs(count):
        return [((luck.random() < 0.8) - (luck.random() < 0.6), 1) for _ in range(count)]

    intervals = [paired_interval(pairs(30)) for _ in range(1000)]
    assert 0.93 <= sum(low <= 0.2 <= high for low, high in intervals) / 1000 <= 0.99
    many = pairs(2000)
    expected = stats.ttest_1samp([d for d, _ in many], 0).confidence_interval()
    assert paired_interval(many) == pytest.approx(tuple(expected), abs=0.001)


def test_percentiles_and_kappa():
    values = [0.3, 9, 1.2, 0.4, 2.5]
    assert [percentile(values, share) for share in (0.5, 0.95)] == pytest.approx(
        stats.scoreatpercentile(values, [50, 95])
    )
    assert kappa(
        [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    ) == pytest.approx(0.4)
    assert kappa([(True, True)] * 3) is None


def test_watching_and_stopping_at_will_gives_at_most_5_percent_false_winners():
    assert 0 < anytime.false_winners(1000)[0] <= 0.05 < anytime.peeking(100)
    found, saved = anytime.savings(200, 0.6, 0.9)
    assert found == 1 and saved > 0.7


def test_a_2_against_10_split_of_two_runs_gives_p_0_0386(server, cases, cli):
    cases(20)
    wrong = {"a": range(2, 12), "b": range(2)}
    server.script = lambda call: "no" if int(call.user[4:]) in wrong[call.model] else says_the_word(call)
    for model in "ab":
        cli(f"run -m groq:{model} --data cases.jsonl")
    (found,) = cli("compare 1 2 --format json").json["comparisons"]
    expected = {"n": 20, "a": 0.5, "b": 0.9, "difference": 0.4, "only_a": 2, "only_b": 10, "winner": "b"}
    assert found.items() >= expected.items() and round(found["p"], 4) == 0.0386
    assert found["low"] < 0.4 < found["high"]


def test_a_winners_interval_never_includes_0_and_coverage_holds():
    for shape in paired.SHAPES:
        covered, contradictions = paired.simulate(shape, 40, 400)
        assert covered >= 0.93 and contradictions == 0, shape
    clusters = [(1, 5)] * 8 + [(0, 5)] * 42
    assert paired_interval(clusters, sign_flip_p([1] * 8))[0] > 0


def test_holms_adjustment():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])


def test_an_interval_includes_0_when_the_exact_test_finds_no_difference():
    clusters = [(-1, 1)] * 5 + [(0, 1)] * 5
    assert paired_interval(clusters)[1] < 0 == paired_interval(clusters, sign_flip_p([-1] * 5))[1]
