"""The rate as people would have scored it, from a random audit. docs/statistics.md gives the method."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from workbench.records import Diagnostic, Opinions, Outcome
from workbench.suites.task import Metric

FEWEST_AUDITED = 20
_DRAWS = 4000
_YES, _NO = Outcome(True, True, True, True), Outcome(False, False, False, False)


class _Part(NamedTuple):
    verdict: int
    known: bool
    borderline: bool = False
    shared: bool = False


class Stratum(NamedTuple):
    """Responses that the automatic scoring treats alike. Without `audited`, labels have settled them."""

    size: float
    guess: float
    audited: float | None = None
    rate: float = 0.0


@dataclass(frozen=True, slots=True)
class Audit:
    strata: tuple[Stratum, ...]
    labels: int
    unlabelled: int

    def estimate(self) -> tuple[float, float, float]:
        """The rate, and its 95% interval."""
        rates = (one.size * (one.rate if one.audited else one.guess) for one in self.strata)
        rate, (low, high) = sum(rates) / sum(one.size for one in self.strata), _interval(self.strata)
        return rate, min(low, rate), max(high, rate)

    def more_for(self, width: float) -> int | None:
        """About how many more labels bring the interval to this width. None: only more samples would."""
        more = 0
        while True:
            growth = 1 + more / max(1, self.labels)
            grown = tuple(one._replace(audited=one.audited and one.audited * growth) for one in self.strata)
            _, low, high = replace(self, strata=grown).estimate()
            if high - low <= width:
                return more
            if more >= self.unlabelled:
                return None
            more = min(self.unlabelled, max(more + 5, round(more * 1.2)))


@lru_cache(maxsize=1024)
def _interval(strata: tuple[Stratum, ...]) -> tuple[float, float]:
    import numpy as np

    draw = np.random.default_rng(0)
    weights = draw.dirichlet([one.size + 1 / len(strata) for one in strata], _DRAWS)
    rates = [
        np.full(_DRAWS, one.guess)
        if one.audited is None
        else draw.beta(one.audited * one.rate + 0.5, one.audited * (1 - one.rate) + 0.5, _DRAWS)
        for one in strata
    ]
    low, high = np.quantile((weights * np.transpose(rates)).sum(axis=1), (0.025, 0.975))
    return float(low), float(high)


def _independent_share(clusters: Counter[tuple[Opinions, ...]], metric: Metric) -> float:
    """What a response is worth beside one to a question of its own: repeats tend to agree."""
    sums: Counter[tuple[int, int]] = Counter()
    for cluster, count in clusters.items():
        sums[sum(metric.of(one)[0] for one in cluster), len(cluster)] += count
    total = sum(n * count for (_, n), count in sums.items())
    rate = sum(k * count for (k, _), count in sums.items()) / total
    spread = sum((k - rate * n) ** 2 * count for (k, n), count in sums.items())
    return min(1.0, rate * (1 - rate) * total / spread) if spread else sums.total() / total


def audit_of(clusters: Counter[tuple[Opinions, ...]], metric: Metric) -> Audit | None:
    """None for a metric that is not one yes or no of each response's, such as a label gives."""

    def is_labelled(opinions: Opinions) -> bool:
        return getattr(opinions.label, metric.reads, None) is not None

    def is_known(opinions: Opinions) -> bool:
        return is_labelled(opinions) and Diagnostic.AUDITED not in opinions.diagnostics

    every = {opinions for cluster in clusters for opinions in cluster if metric.of(opinions, "automatic")[1]}
    if not every or any((metric.count(_YES, one), metric.count(_NO, one)) != ((1, 1), (0, 1)) for one in every):
        return None
    # Once borderline responses are labelled apart, those in the audit no longer stand for the rest.
    apart = any(is_known(one) and one.borderline for one in every)
    sizes: Counter[_Part] = Counter()
    seen: dict[_Part, list[tuple[int, int]]] = defaultdict(list)
    unlabelled = 0
    for cluster, count in clusters.items():
        for opinions, copies in Counter(one for one in cluster if one in every).items():
            truth, guess = metric.of(opinions)[0], metric.of(opinions, "automatic")[0]
            key = (
                _Part(truth, True)
                if is_known(opinions)
                else _Part(guess, False, apart and opinions.borderline, Diagnostic.SHARED in opinions.diagnostics)
            )
            sizes[key] += count * copies
            unlabelled += 0 if is_labelled(opinions) else count * copies
            if is_labelled(opinions) and not is_known(opinions):  # repeats of one text share one label
                seen[key] += [(truth, copies)] * count
    share, strata = _independent_share(clusters, metric), []
    for key, size in sorted(sizes.items(), key=str):
        weight = sum(copies for _, copies in seen[key])
        rate = sum(truth * copies for truth, copies in seen[key]) / (weight or 1)
        worth = weight**2 / (sum(copies**2 for _, copies in seen[key]) or 1)
        strata.append(Stratum(size * share, float(key.verdict), None if key.known else worth, rate))
    labels = sum(map(len, seen.values()))
    if any(key.shared for key in sizes):  # another cell's audit counts only as far as this one's own texts keep up
        own, rest = [key for key in sizes if not (key.known or key.shared)], [key for key in sizes if not key.known]
        density = sum(len(seen[key]) for key in own) / (sum(sizes[key] for key in own) or 1)
        labels = min(labels, int(density * sum(sizes[key] for key in rest)))
    return Audit(tuple(strata), labels, unlabelled)
