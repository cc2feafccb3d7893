"""Intervals and tests, as pure functions. docs/statistics.md gives the methods and their reasons."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

ALPHA = 0.05
_Z = 1.959963984540054
_Z_POWER = 0.8416212335729143  # 80% power
_BETS = (0.1, 0.25, 0.5, 0.75, 0.9)
_EXACT_UP_TO = 3000


def wilson(rate: float, n: float) -> tuple[float, float]:
    centre, half = rate * n + _Z**2 / 2, _Z * math.sqrt(n * rate * (1 - rate) + _Z**2 / 4)
    return 0.0 if rate == 0 else (centre - half) / (n + _Z**2), 1.0 if rate == 1 else (centre + half) / (n + _Z**2)


def clustered_interval(clusters: Mapping[tuple[int, int], int]) -> tuple[float, float]:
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


def paired_interval(clusters: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Bonett and Price's interval, over clusters of (summed difference, pairs)."""
    pairs = sum(n for _, n in clusters)
    observed, size = sum(d for d, _ in clusters) / pairs, pairs / len(clusters)
    padded = [*clusters, (size, size), (-size, size)]
    centre = observed * pairs / (pairs + 2 * size)
    half = _Z * math.sqrt(sum((d - centre * n) ** 2 for d, n in padded)) / (pairs + 2 * size)
    return max(-1.0, min(observed, centre - half)), min(1.0, max(observed, centre + half))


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
