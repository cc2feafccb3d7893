"""Intervals and tests, as pure functions. docs/statistics.md gives the methods and their reasons.

A *cluster* is all the observations of one question, such as its repeats, which are not independent of each other.
All intervals are 95% intervals.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

ALPHA = 0.05
LEAST_PAIRED_SHARE = 0.9
"""A check against a reference fails unless at least this share of the reference could be compared."""
_Z = 1.959963984540054  # the normal quantile for a two-sided 95% interval
_Z_POWER = 0.8416212335729143  # the normal quantile for 80% power
_BET_FRACTIONS = (0.1, 0.25, 0.5, 0.75, 0.9)
_MAX_EXACT_FLIPS = 3000
_SCALE_STEPS = 840  # divisible by 1 to 8, so that means over up to 8 repeats scale without rounding


def wilson(rate: float, n: float) -> tuple[float, float]:
    """Return Wilson's score interval for a rate observed in `n` trials."""
    centre = rate * n + _Z**2 / 2
    half_width = _Z * math.sqrt(n * rate * (1 - rate) + _Z**2 / 4)
    denominator = n + _Z**2
    low = 0.0 if rate == 0 else (centre - half_width) / denominator
    high = 1.0 if rate == 1 else (centre + half_width) / denominator
    return low, high


class ClusterSummary(NamedTuple):
    observations: int
    mean: float
    sum_of_squares: float
    """The sum of the squared residuals. A residual is a cluster's sum minus the mean times its size."""


def summarise_clusters(clusters: Mapping[tuple[float, int], int]) -> ClusterSummary:
    """Summarise clusters. The input counts the clusters with each (sum of values, number of observations)."""
    observations = sum(n * count for (_, n), count in clusters.items())
    mean = sum(total * count for (total, _), count in clusters.items()) / observations
    sum_of_squares = sum((total - mean * n) ** 2 * count for (total, n), count in clusters.items())
    return ClusterSummary(observations, mean, sum_of_squares)


def clustered_interval(clusters: Mapping[tuple[float, int], int]) -> tuple[float, float]:
    """Return Wilson's interval at the effective sample size.

    The input counts the clusters with each (successes, trials).
    """
    trials, rate, sum_of_squares = summarise_clusters(clusters)
    cluster_count = sum(count for (_, n), count in clusters.items() if n)
    if rate in (0, 1) or cluster_count in (1, trials):  # nothing shows how much a repeat adds, so each counts once
        return wilson(rate, cluster_count)
    # A few questions can miss the rare ones that always fail or always succeed. So one question with the largest
    # possible variance is added, and the size is reduced for the degrees of freedom, as Korn and Graubard do.
    mean_size = trials / cluster_count
    padded_squares = sum_of_squares + mean_size**2 / 4
    effective_size = rate * (1 - rate) * trials**2 / padded_squares * (_Z / _t_quantile(cluster_count - 1)) ** 2
    return wilson(rate, min(trials, max(cluster_count, effective_size)))


def _t_quantile(degrees: int) -> float:
    """Return Student's t at 97.5%.

    It is exact for one or two degrees of freedom. For more, it uses the Cornish-Fisher expansion.
    """
    if degrees == 1:
        return 12.7062
    if degrees == 2:
        return 4.3027
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def mean_interval(clusters: Mapping[tuple[float, int], int]) -> tuple[float, float] | None:
    """Return a cluster-robust t interval for a mean, or None for fewer than two clusters.

    The input counts the clusters with each (sum, n).
    """
    cluster_count = sum(clusters.values())
    if cluster_count < 2:
        return None
    observations, mean, sum_of_squares = summarise_clusters(clusters)
    degrees = cluster_count - 1
    half_width = _t_quantile(degrees) * math.sqrt(sum_of_squares * cluster_count / degrees) / observations
    return mean - half_width, mean + half_width


def _fair_binomial_pmf(tosses: int) -> list[float]:
    """Return the probability of each number of heads in `tosses` tosses of a fair coin."""
    log_scale = math.lgamma(tosses + 1) - tosses * math.log(2)
    return [
        math.exp(log_scale - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)) for heads in range(tosses + 1)
    ]


def _sign_flip_distribution(magnitudes: Mapping[int, int]) -> list[float]:
    """Return the probability of each sum of the positive differences, if every difference gets a random sign.

    `magnitudes` says how many differences have each absolute value. Their binomial distributions are convolved.
    """
    probabilities = [1.0]
    for magnitude, count in magnitudes.items():
        convolved = [0.0] * (len(probabilities) + magnitude * count)
        for positives, probability in enumerate(_fair_binomial_pmf(count)):
            for total, earlier_probability in enumerate(probabilities, start=positives * magnitude):
                convolved[total] += probability * earlier_probability
        probabilities = convolved
    return probabilities


def sign_flip_p(differences: Iterable[int]) -> float:
    """Return the two-sided p of the exact sign-flip (permutation) test, from each cluster's summed difference.

    For differences of ±1 it is McNemar's exact test. For many of unequal size, it is the normal approximation.
    """
    nonzero = [difference for difference in differences if difference]
    gains = sum(difference for difference in nonzero if difference > 0)
    losses = -sum(difference for difference in nonzero if difference < 0)
    magnitudes = Counter(map(abs, nonzero))
    if len(magnitudes) > 1 and gains + losses > _MAX_EXACT_FLIPS:
        variance = sum(difference * difference for difference in nonzero)
        return math.erfc(abs(gains - losses) / math.sqrt(2 * variance))
    probabilities = _sign_flip_distribution(magnitudes)
    one_tail = sum(probabilities[: min(gains, losses) + 1])
    return min(1.0, 2 * one_tail)


def scaled_sign_flip_p(differences: Mapping[float, int]) -> float:
    """Return `sign_flip_p` for fractional differences, by scaling them to small integers.

    The input counts the clusters with each difference.
    """
    largest = max(map(abs, differences), default=0)
    scaled = []
    for difference, count in differences.items():
        if difference:
            scaled += [round(_SCALE_STEPS * difference / largest)] * count
    divisor = math.gcd(*set(scaled)) or 1
    return sign_flip_p(difference // divisor for difference in scaled)


def _pseudo_difference(clusters: Sequence[tuple[float, int]], mean_size: float, rates: bool) -> float:
    """Return the difference for the pseudo-clusters in `paired_interval`.

    It is the root mean square of the real nonzero differences.
    """
    magnitudes = [abs(difference) for difference, _ in clusters if difference]
    if rates:  # a large difference may be possible though none was seen
        magnitudes += [mean_size, mean_size]
    if not magnitudes:
        return 0.0
    return math.sqrt(sum(magnitude * magnitude for magnitude in magnitudes) / len(magnitudes))


def paired_interval(
    clusters: Sequence[tuple[float, int]],
    p: float | None = None,
    rates: bool = True,
) -> tuple[float, float]:
    """Return Bonett and Price's interval for a paired difference, over clusters of (summed difference, pairs).

    It adds one positive and one negative pseudo-cluster, about as large as the real nonzero differences. If the exact
    test's `p` excludes 0 but this interval does not, the bound nearer 0 is replaced by the one that the test implies.
    If only the interval excludes 0, it is widened to 0. So it always agrees with the test.
    """
    pairs = sum(n for _, n in clusters)
    observed = sum(difference for difference, _ in clusters) / pairs
    mean_size = pairs / len(clusters)
    pseudo_difference = _pseudo_difference(clusters, mean_size, rates)
    padded = [*clusters, (pseudo_difference, mean_size), (-pseudo_difference, mean_size)]
    if rates:
        padded_pairs = pairs + 2 * mean_size
        centre = observed * pairs / padded_pairs
    else:
        padded_pairs = pairs
        centre = observed
    sum_of_squares = sum((difference - centre * n) ** 2 for difference, n in padded)
    half_width = _Z * math.sqrt(sum_of_squares) / padded_pairs
    low = min(observed, centre - half_width)
    high = max(observed, centre + half_width)

    if p is not None and p >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    elif p is not None and low <= 0 <= high:
        z_of_p = -NormalDist().inv_cdf(max(p, 1e-300) / 2)
        implied_bound = observed * (1 - _Z / z_of_p)
        if observed > 0:
            low = implied_bound
        else:
            high = implied_bound
    if rates:
        return max(-1.0, low), min(1.0, high)
    return low, high


def holm(values: Sequence[float]) -> list[float]:
    """Apply Holm's step-down adjustment to p-values, which controls the family-wise error rate."""
    adjusted = [1.0] * len(values)
    running_max = 0.0
    smallest_first = sorted(range(len(values)), key=lambda index: values[index])
    for rank, index in enumerate(smallest_first):
        running_max = max(running_max, values[index] * (len(values) - rank))
        adjusted[index] = min(1.0, running_max)
    return adjusted


def first_decision(differences: Iterable[float], alpha: float = ALPHA) -> tuple[int, int] | None:
    """Run an anytime-valid test on differences in [-1, 1], using a mixture test martingale (an e-process).

    Return the number of differences after which it decides, and their sign (+1 or -1), or None if it never decides.

    It averages ten martingales, five for each sign. Each is the wealth from betting a fixed fraction on that sign. If
    the prompts are equally good, the bets are fair. By Ville's inequality, the probability that the average ever
    reaches 1/alpha is then at most alpha.
    """
    bets = [*_BET_FRACTIONS, *(-fraction for fraction in _BET_FRACTIONS)]
    wealths = [1.0] * len(bets)
    for seen, difference in enumerate(differences, 1):
        if not difference:
            continue
        wealths = [wealth * (1 + bet * difference) for wealth, bet in zip(wealths, bets, strict=True)]
        if sum(wealths) >= len(bets) / alpha:
            best_bet = bets[wealths.index(max(wealths))]
            sign = 1 if best_bet > 0 else -1
            return seen, sign
    return None


class OneSidedTest:
    """The anytime-valid test of `first_decision`, for one direction. It shows that a mean is above 0."""

    def __init__(self, alpha: float) -> None:
        self._alpha = alpha
        self._wealths = [1.0] * len(_BET_FRACTIONS)
        self.is_decided = False

    def add(self, value: float) -> None:
        """Add an observation, which must be at least -1."""
        if value and not self.is_decided:
            self._wealths = [
                wealth * (1 + bet * value) for wealth, bet in zip(self._wealths, _BET_FRACTIONS, strict=True)
            ]
            self.is_decided = sum(self._wealths) >= len(_BET_FRACTIONS) / self._alpha


def more_needed(differences: Sequence[float], anytime_alpha: float | None = None) -> int | None:
    """Estimate how many more clusters would detect the observed difference with 80% power.

    Return None if no difference was seen. `anytime_alpha` is the level of the anytime-valid test, if that test is in
    use.
    """
    mean = sum(differences) / len(differences)
    if abs(mean) < 1e-12:
        return None
    z = math.sqrt(2 * (math.log(1 / anytime_alpha) + 1.5)) if anytime_alpha else _Z
    sum_of_squares = sum(difference * difference for difference in differences)
    total_needed = (z + _Z_POWER) ** 2 * sum_of_squares / len(differences) / mean**2
    more = max(5, math.ceil(total_needed) - len(differences))
    digits = len(str(more))
    return round(more, 2 - digits)  # to two significant figures


def _observed_agreement(pairs: Sequence[tuple[bool, bool]]) -> float:
    return sum(first == second for first, second in pairs) / len(pairs)


def _chance_agreement(pairs: Sequence[tuple[bool, bool]]) -> float:
    first_rate = sum(first for first, _ in pairs) / len(pairs)
    second_rate = sum(second for _, second in pairs) / len(pairs)
    return first_rate * second_rate + (1 - first_rate) * (1 - second_rate)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Return Cohen's kappa, or None if there are no pairs or both raters always give the same single answer."""
    if not pairs:
        return None
    chance = _chance_agreement(pairs)
    if chance == 1:
        return None
    return (_observed_agreement(pairs) - chance) / (1 - chance)


def kappa_interval(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float] | None:
    """Return Wilson's interval of the observed agreement, on kappa's scale. It treats the chance agreement as known."""
    if kappa(pairs) is None:
        return None
    chance = _chance_agreement(pairs)
    low, high = wilson(_observed_agreement(pairs), len(pairs))
    kappa_low = (low - chance) / (1 - chance)
    kappa_high = (high - chance) / (1 - chance)
    return max(-1.0, kappa_low), kappa_high


def binomial_cdf(at_most: int, trials: int, probability: float) -> float:
    """Return the probability of at most `at_most` successes. It is taken as 1 if `probability` is 0 or 1."""
    if not 0 < probability < 1:
        return 1.0

    def log_pmf(k: int) -> float:
        log_combinations = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        return log_combinations + k * math.log(probability) + (trials - k) * math.log1p(-probability)

    return sum(math.exp(log_pmf(k)) for k in range(at_most + 1))


def percentile(values: Sequence[float], share: float) -> float:
    """Return the quantile at `share` (from 0 to 1), by linear interpolation between the two nearest ranks."""
    ordered = sorted(values)
    position = share * (len(values) - 1)
    below = ordered[math.floor(position)]
    above = ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)


def mean_if_known(values: Iterable[float | None]) -> float | None:
    """Return the mean, or None if there are no values or any is unknown.

    A mean of only the known values would be mistaken for the mean of all.
    """
    total = 0.0
    count = 0
    for value in values:
        if value is None:
            return None
        total += value
        count += 1
    return total / count if count else None
