import random
from collections import Counter

import numpy
import pytest
from scipy import stats

from tests.benchmarks import anytime, paired
from tests.support.scripts import says_the_word
from workbench.analysis.statistics import (
    binomial_cdf,
    clustered_interval,
    first_decision,
    holm,
    kappa,
    kappa_interval,
    mean_if_known,
    mean_interval,
    more_needed,
    paired_interval,
    percentile,
    scaled_sign_flip_p,
    sign_flip_p,
    wilson,
)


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
    assert holm([0.6, 0.9]) == [1, 1]


def test_an_interval_includes_0_when_the_exact_test_finds_no_difference():
    clusters = [(-1, 1)] * 5 + [(0, 1)] * 5
    assert paired_interval(clusters)[1] < 0 == paired_interval(clusters, sign_flip_p([-1] * 5))[1]
    assert paired_interval([(1, 1)] * 5 + [(0, 1)] * 5, sign_flip_p([1] * 5))[0] == 0


def test_repeats_that_differ_count_at_korn_and_graubards_effective_size():
    successes = numpy.array([4, 3, 3, 2, 2, 3, 1, 4, 3, 2, 3, 0])
    rate = successes.mean() / 4
    variance = (((successes - 4 * rate) ** 2).sum() + 4**2 / 4) / 48**2
    size = rate * (1 - rate) / variance * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 11)) ** 2
    assert 12 < size < 48
    assert clustered_interval(Counter((k, 4) for k in successes)) == pytest.approx(wilson(rate, size), abs=1e-5)


@pytest.mark.parametrize(
    ("clusters", "rate", "size"), [({(5, 5): 6}, 1, 6), ({(0, 5): 6}, 0, 6), ({(2, 5): 1}, 0.4, 1)]
)
def test_repeats_count_once_if_nothing_shows_their_spread(clusters, rate, size):
    assert clustered_interval(clusters) == pytest.approx(wilson(rate, size))


@pytest.mark.parametrize(("count", "tolerance"), [(2, 1e-4), (3, 1e-4), (4, 1e-2), (6, 1.5e-3), (12, 1e-4), (60, 1e-6)])
def test_the_interval_of_a_mean_is_scipys_t_interval(count, tolerance):
    values = [number**2 / 7 for number in range(count)]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    low, high = mean_interval({(value, 1): 1 for value in values})
    assert (low + high, high - low) == pytest.approx((sum(expected), expected.high - expected.low), rel=tolerance)


def test_one_question_gives_a_mean_no_interval_and_an_unknown_value_gives_no_mean():
    assert mean_interval({(3.0, 2): 1}) is None
    assert [mean_if_known(values) for values in ([1, 2], [1, None], [])] == [1.5, None, None]


def test_many_clusters_of_unequal_weight_get_the_normal_approximation():
    differences = [1] * 800 + [-1] * 760 + [2] * 500 + [-2] * 470
    z = sum(differences) / numpy.linalg.norm(differences)
    assert sign_flip_p(differences) == pytest.approx(2 * stats.norm.sf(z))


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_fractional_differences_match_scipys_permutation_test(scale):
    differences = [scale * value for value in (1, -0.25, 0.5, 0.5, 0.25, -0.5, 0.75, 0.25, 0, 1)]
    expected = stats.permutation_test((differences,), numpy.sum, permutation_type="samples").pvalue
    assert scaled_sign_flip_p(Counter(differences)) == pytest.approx(expected)
    assert scaled_sign_flip_p({0: 5}) == 1


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_paired_interval_is_bonett_and_prices(repeats):
    gained, lost = (9 + 1) / 22, (2 + 1) / 22
    half_width = stats.norm.ppf(0.975) * ((gained + lost - (gained - lost) ** 2) / 22) ** 0.5
    clusters = [(repeats, repeats)] * 9 + [(-repeats, repeats)] * 2 + [(0, repeats)] * 9
    assert paired_interval(clusters) == pytest.approx((gained - lost - half_width, gained - lost + half_width))


def test_a_difference_of_rates_stays_within_100_points_and_equal_amounts_differ_by_nothing():
    assert (paired_interval([(1, 1)] * 3)[1], paired_interval([(-1, 1)] * 3)[0]) == (1, -1)
    assert paired_interval([(0.0, 1)] * 4, rates=False) == (0, 0)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("difference", "needed"), [(1, 8), (0.5, 13)])
def test_the_anytime_test_decides_for_either_side_after_the_same_evidence(sign, difference, needed):
    assert first_decision([0, *[sign * difference] * 30]) == (needed + 1, sign)


def test_the_number_of_further_questions_gives_80_percent_power():
    differences = [1] * 6 + [-1] * 4 + [0] * 10
    # (1.96 + 0.84)² × 0.5 / 0.1² is 392 questions, of which 20 have been asked.
    assert more_needed(differences) == 370
    assert more_needed(differences, anytime_alpha=0.05) == 720
    assert (more_needed([1, -1]), more_needed([1] * 20)) == (None, 5)


@pytest.mark.parametrize(("at_most", "trials", "probability"), [(0, 4, 0.125), (2, 9, 0.3), (7, 7, 0.5)])
def test_the_binomial_distribution_is_scipys(at_most, trials, probability):
    assert binomial_cdf(at_most, trials, probability) == pytest.approx(stats.binom.cdf(at_most, trials, probability))


def test_kappas_interval_is_that_of_the_agreement_on_kappas_scale():
    pairs = [(True, True)] * 30 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 5
    chance = 0.7 * 0.8 + 0.3 * 0.2
    agreement = stats.binomtest(35, 50).proportion_ci(method="wilson")
    assert kappa(pairs) == pytest.approx((0.7 - chance) / (1 - chance))
    assert kappa_interval(pairs) == pytest.approx([(bound - chance) / (1 - chance) for bound in agreement])
    assert kappa_interval([]) is None


@pytest.mark.parametrize("sign", [1, -1])
def test_the_tests_p_moves_only_the_bound_that_contradicts_it(sign):
    undecided = [(sign, 1)] * 3 + [(-sign, 1)] * 2 + [(0, 1)] * 5
    assert paired_interval(undecided, p=1.0) == paired_interval(undecided)
    decided = [(sign, 5)] * 8 + [(0, 5)] * 42
    nearest = min(map(abs, paired_interval(decided, p=0.01)))
    assert nearest == pytest.approx(8 / 250 * (1 - stats.norm.isf(0.025) / stats.norm.isf(0.005)))


def test_an_interval_that_the_test_does_not_confirm_is_widened_to_zero_on_either_side():
    losses = [(-1, 1)] * 5 + [(0, 1)] * 5
    assert paired_interval(losses, sign_flip_p([-1] * 5))[1] == 0


def test_no_adjusted_p_or_probability_exceeds_one():
    assert holm([0.6, 0.7]) == [1, 1]
    assert binomial_cdf(5, 5, 1) == binomial_cdf(0, 5, 0) == 1


@pytest.mark.parametrize("questions", [4, 5])
def test_a_few_questions_with_many_repeats_use_students_t(questions):
    clusters = Counter([(20, 40)] * (questions - 1) + [(21, 40)])
    rate = (20 * questions + 1) / (40 * questions)
    variance = ((questions - 1) / questions + 40**2 / 4) / (40 * questions) ** 2
    size = rate * (1 - rate) / variance * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, questions - 1)) ** 2
    assert clustered_interval(clusters) == pytest.approx(wilson(rate, size), abs=0.002)
