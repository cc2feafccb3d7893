"""Intervals and tests, as pure functions. docs/statistics.md gives the methods and their reasons."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

ALPHA = 0.05
_Z = 1.959963984540054
_Z_POWER = 0.8416212335729143  # 80% power
_BETS = (0.1, 0.25, 0.5, 0.75, 0.9)
_EXACT_UP_TO = 3000


def wilson(rate: float, n: float) -> tuple[float, float]:
    centre, half = rate * n + _Z**2 / 2, _Z * math.sqrt(n * rate * (1 - rate) + _Z**2 / 4)
    return 0.0 if rate == 0 else (centre - half) / (n + _Z**2), 1.0 if rate == 1 else (centre + half) / (n + _Z**2)


def clustered_interval(clusters: Mapping[tuple[float, int], int]) -> tuple[float, float]:
    """Wilson's interval at the effective sample size, from how many clusters had each (k, n)."""
    total = sum(n * count for (_, n), count in clusters.items())
    rate = sum(k * count for (k, _), count in clusters.items()) / total
    spread = sum((k - rate * n) ** 2 * count for (k, n), count in clusters.items())
    if rate in (0, 1):
        return wilson(rate, sum(count for (_, n), count in clusters.items() if n))
    return wilson(rate, min(total, rate * (1 - rate) * total**2 / spread) if spread else total)


def _fair_coins(count: int) -> list[float]:
    scale = math.lgamma(count + 1) - count * math.log(2)
    return [math.exp(scale - math.lgamma(k + 1) - math.lgamma(count - k + 1)) for k in range(count + 1)]


def sign_flip_p(differences: Iterable[int]) -> float:
    """The two-sided p of summed differences, one a cluster. For differences of ±1 it is McNemar's exact p."""
    nonzero = [difference for difference in differences if difference]
    sizes = Counter(map(abs, nonzero))
    if len(sizes) > 1 and sum(map(abs, nonzero)) > _EXACT_UP_TO:
        return math.erfc(abs(sum(nonzero)) / math.sqrt(2 * sum(d * d for d in nonzero)))
    chances = [1.0]  # of each sum of the differences that fall one way
    for size, count in sizes.items():
        combined = [0.0] * (len(chances) + size * count)
        for heads, chance in enumerate(_fair_coins(count)):
            for index, earlier in enumerate(chances, heads * size):
                combined[index] += chance * earlier
        chances = combined
    smaller = min(sum(d for d in nonzero if d > 0), -sum(d for d in nonzero if d < 0))
    return min(1.0, 2 * sum(chances[: smaller + 1]))


def scaled_p(differences: Mapping[float, int]) -> float:
    """`sign_flip_p` for differences of any size, from how many clusters had each."""
    largest = max(map(abs, differences), default=0)
    whole = [(round(840 * size / largest), count) for size, count in differences.items() if size]
    unit = math.gcd(*(size for size, _ in whole)) or 1
    return sign_flip_p(size // unit for size, count in whole for _ in range(count))


def paired_interval(clusters: Sequence[tuple[float, int]], p: float = 1.0, rates: bool = True) -> tuple[float, float]:
    """Bonett and Price's interval, over clusters of (summed difference, pairs).

    Its two made-up clusters differ by about as much as the real ones that differ. Where the exact test's `p` rules 0
    out and this interval would not, the bound nearer 0 is the one that the test implies.
    """
    pairs, sizes = sum(n for _, n in clusters), [abs(d) for d, _ in clusters if d]
    observed, size = sum(d for d, _ in clusters) / pairs, pairs / len(clusters)
    whole = [size, size] if rates else []  # a large difference may be possible though none was seen
    step = math.sqrt(sum(d * d for d in (*sizes, *whole)) / (len(sizes) + len(whole) or 1))
    centre = observed * pairs / (pairs + 2 * size) if rates else observed
    padded = [*clusters, (step, size), (-step, size)]
    half = _Z * math.sqrt(sum((d - centre * n) ** 2 for d, n in padded)) / (pairs + 2 * size * rates)
    low, high = min(observed, centre - half), max(observed, centre + half)
    if p < ALPHA and low <= 0 <= high:
        near = observed * (1 - _Z / -NormalDist().inv_cdf(max(p, 1e-300) / 2))
        low, high = (near, high) if observed > 0 else (low, near)
    return (max(-1.0, low), min(1.0, high)) if rates else (low, high)


def holm(values: Sequence[float]) -> list[float]:
    """Each p, adjusted so that the chance of any false finding among them all stays below it."""
    adjusted, highest = [1.0] * len(values), 0.0
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        adjusted[index] = highest = min(1.0, max(highest, values[index] * (len(values) - rank)))
    return adjusted


def first_decision(differences: Iterable[float], alpha: float = ALPHA) -> tuple[int, int] | None:
    """After how many differences in [-1, 1] an anytime-valid test decides, and their sign (+1 or -1).

    Ten gamblers bet fixed shares of their wealth, five on each sign. Between equal prompts the game is
    fair, so by Ville's inequality their mean wealth ever reaches 1/alpha with probability at most alpha.
    """
    bets = [*_BETS, *(-bet for bet in _BETS)]
    wealth = [1.0] * len(bets)
    for seen, difference in enumerate(differences, 1):
        if difference:
            wealth = [held * (1 + bet * difference) for held, bet in zip(wealth, bets, strict=True)]
            if sum(wealth) >= len(bets) / alpha:
                return seen, 1 if bets[wealth.index(max(wealth))] > 0 else -1
    return None


def more_needed(differences: Sequence[float], anytime_alpha: float | None = None) -> int | None:
    """About how many more clusters would show a difference of the size seen. None if none was seen."""
    mean = sum(differences) / len(differences)
    if abs(mean) < 1e-12:
        return None
    z = math.sqrt(2 * (math.log(1 / anytime_alpha) + 1.5)) if anytime_alpha else _Z
    total = (z + _Z_POWER) ** 2 * sum(d * d for d in differences) / len(differences) / mean**2
    more = max(5, math.ceil(total) - len(differences))
    return round(more, 2 - len(str(more)))


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Cohen's kappa. None when both sides always say the same one thing."""
    if not pairs:
        return None
    first, second = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    return None if chance == 1 else (sum(a == b for a, b in pairs) / len(pairs) - chance) / (1 - chance)


def kappa_interval(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float] | None:
    """Wilson's interval of the share that agree, on kappa's scale. It takes the chance agreement as known."""
    if kappa(pairs) is None:
        return None
    first, second = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    low, high = wilson(sum(a == b for a, b in pairs) / len(pairs), len(pairs))
    return max(-1.0, (low - chance) / (1 - chance)), (high - chance) / (1 - chance)


def percentile(values: Sequence[float], share: float) -> float:
    """Interpolated between the two nearest ranks."""
    ordered, position = sorted(values), share * (len(values) - 1)
    below = ordered[math.floor(position)]
    return below + (ordered[math.ceil(position)] - below) * (position % 1)


def mean_if_known(values: Iterable[float | None]) -> float | None:
    """None if there are no values or any is unknown: a mean of the known ones would pass for the whole."""
    total, count = 0.0, 0
    for value in values:
        if value is None:
            return None
        total, count = total + value, count + 1
    return total / count if count else None


def _t_quantile(degrees: int) -> float:
    """Student's t at 97.5%: exact for one or two degrees of freedom, and else by the Cornish-Fisher expansion."""
    if degrees <= 2:
        return 12.7062 if degrees == 1 else 4.3027
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def mean_interval(clusters: Mapping[tuple[float, int], int]) -> tuple[float, float] | None:
    """A cluster-robust t interval, from how many clusters had each (sum, n). None for a single cluster."""
    size = sum(clusters.values())
    if size < 2:
        return None
    total = sum(n * count for (_, n), count in clusters.items())
    mean = sum(value * count for (value, _), count in clusters.items()) / total
    spread = sum((value - mean * n) ** 2 * count for (value, n), count in clusters.items())
    half = _t_quantile(size - 1) * math.sqrt(spread * size / (size - 1)) / total
    return mean - half, mean + half
