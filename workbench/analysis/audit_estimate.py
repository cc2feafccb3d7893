"""The corrected rate: a rate as people would have scored it, estimated from a random audit.

The method is post-stratification by the automatic verdict, a form of prediction-powered inference.
docs/statistics.md describes it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from workbench.analysis.statistics import summarise_clusters
from workbench.records import Diagnostic, Opinions, Outcome
from workbench.suites.task import Metric

FEWEST_AUDITED = 20
"""The fewest audit labels from which a corrected rate is given."""

_POSTERIOR_DRAWS = 4000
_JEFFREYS_PRIOR = 0.5
_ALL_YES = Outcome(correct=True, rejected=True, flagged=True, supported=True)
_ALL_NO = Outcome(correct=False, rejected=False, flagged=False, supported=False)


class Stratum(NamedTuple):
    """A group of responses that the automatic scoring treats alike."""

    size: float
    """The effective number of responses."""
    assumed_rate: float
    """The rate (0 or 1) to use if there is no audit label: the automatic verdict, or that of other labels."""
    audited: float | None = None
    """The effective number of audit labels, or None if labels from outside the audit decide the stratum."""
    audited_rate: float = 0.0
    """The rate among the stratum's audit labels."""

    @property
    def rate(self) -> float:
        return self.audited_rate if self.audited else self.assumed_rate

    def with_audit_scaled(self, factor: float) -> "Stratum":
        if self.audited is None:
            return self
        return self._replace(audited=self.audited * factor)


@dataclass(frozen=True, slots=True)
class Audit:
    """The result of a random audit for one metric in one cell."""

    strata: tuple[Stratum, ...]
    labels: int
    """The number of audit labels that count."""
    unlabelled: int
    """The number of responses that could still be labelled."""

    def estimate(self) -> tuple[float, float, float]:
        """Return the corrected rate, and the bounds of its 95% interval."""
        total_size = sum(stratum.size for stratum in self.strata)
        rate = sum(stratum.size * stratum.rate for stratum in self.strata) / total_size
        low, high = _credible_interval(self.strata)
        return rate, min(low, rate), max(high, rate)

    def more_for(self, width: float) -> int | None:
        """Estimate how many more labels would narrow the interval to this width.

        Return None if that needs more samples.
        """
        more = 0
        while self._width_after(more) > width:
            if more >= self.unlabelled:
                return None
            next_try = max(more + 5, round(more * 1.2))
            more = min(self.unlabelled, next_try)
        return more

    def _width_after(self, more_labels: int) -> float:
        """Return the interval's width after `more_labels` more labels, assuming that they resemble those so far."""
        growth = 1 + more_labels / max(1, self.labels)
        strata = tuple(stratum.with_audit_scaled(growth) for stratum in self.strata)
        _, low, high = replace(self, strata=strata).estimate()
        return high - low


@lru_cache(maxsize=1024)
def _credible_interval(strata: tuple[Stratum, ...]) -> tuple[float, float]:
    """Return the middle 95% of seeded posterior draws (Dirichlet for strata sizes, Jeffreys for rates)."""
    import numpy as np

    generator = np.random.default_rng(0)
    weights = generator.dirichlet([stratum.size + 1 / len(strata) for stratum in strata], _POSTERIOR_DRAWS)
    rates = []
    for stratum in strata:
        if stratum.audited is None:
            rates.append(np.full(_POSTERIOR_DRAWS, stratum.assumed_rate))
            continue
        successes = stratum.audited * stratum.audited_rate
        failures = stratum.audited * (1 - stratum.audited_rate)
        rates.append(generator.beta(successes + _JEFFREYS_PRIOR, failures + _JEFFREYS_PRIOR, _POSTERIOR_DRAWS))
    overall_rates = (weights * np.transpose(rates)).sum(axis=1)
    low, high = np.quantile(overall_rates, (0.025, 0.975))
    return float(low), float(high)


class _StratumKey(NamedTuple):
    """What the responses of one stratum have in common."""

    verdict: int
    settled: bool
    """Whether labels from outside the audit give the verdict. Otherwise the automatic scoring does."""
    borderline: bool = False
    shared: bool = False


class _AuditLabel(NamedTuple):
    value: int
    responses: int
    """The number of responses that the label applies to. Repeats with the same text share one label."""


def _is_labelled(opinions: Opinions, metric: Metric) -> bool:
    return getattr(opinions.label, metric.reads, None) is not None


def _is_settled(opinions: Opinions, metric: Metric) -> bool:
    """Return whether the response was labelled outside the audit."""
    return _is_labelled(opinions, metric) and Diagnostic.AUDITED not in opinions.diagnostics


def _is_yes_or_no(opinions: Opinions, metric: Metric) -> bool:
    """Return whether the response counts as one yes-or-no trial of the metric, which a label would decide."""
    return metric.count(_ALL_YES, opinions) == (1, 1) and metric.count(_ALL_NO, opinions) == (0, 1)


def _counted_by_metric(clusters: Counter[tuple[Opinions, ...]], metric: Metric) -> set[Opinions]:
    counted = set()
    for cluster in clusters:
        for opinions in cluster:
            _, trials = metric.of(opinions, "automatic")
            if trials:
                counted.add(opinions)
    return counted


def _stratum_key(opinions: Opinions, metric: Metric, borderline_apart: bool) -> _StratumKey:
    if _is_settled(opinions, metric):
        final_verdict, _ = metric.of(opinions)
        return _StratumKey(final_verdict, settled=True)
    automatic_verdict, _ = metric.of(opinions, "automatic")
    return _StratumKey(
        automatic_verdict,
        settled=False,
        borderline=borderline_apart and opinions.borderline,
        shared=Diagnostic.SHARED in opinions.diagnostics,
    )


def _effective_share(clusters: Counter[tuple[Opinions, ...]], metric: Metric) -> float:
    """Return the effective sample size as a share of the responses (1 / the design effect). Repeats tend to agree."""
    totals: Counter[tuple[float, int]] = Counter()
    for cluster, count in clusters.items():
        successes = sum(metric.of(opinions)[0] for opinions in cluster)
        totals[successes, len(cluster)] += count
    responses, rate, sum_of_squares = summarise_clusters(totals)
    if not sum_of_squares:
        return totals.total() / responses
    return min(1.0, rate * (1 - rate) * responses / sum_of_squares)


def _stratum(key: _StratumKey, size: float, labels: Sequence[_AuditLabel]) -> Stratum:
    verdict = float(key.verdict)
    if key.settled:
        return Stratum(size, verdict)
    if not labels:
        return Stratum(size, verdict, audited=0.0)
    responses = sum(label.responses for label in labels)
    rate = sum(label.value * label.responses for label in labels) / responses
    effective_labels = responses**2 / sum(label.responses**2 for label in labels)  # Kish's effective sample size
    return Stratum(size, verdict, audited=effective_labels, audited_rate=rate)


def _labels_that_count(sizes: Mapping[_StratumKey, int], labels: Mapping[_StratumKey, list[_AuditLabel]]) -> int:
    """Return the number of audit labels that count for this cell.

    Labels from another cell's audit cover only the shared texts. They count only up to the density at which this cell's
    unshared texts are audited.
    """
    label_count = sum(map(len, labels.values()))
    if not any(key.shared for key in sizes):
        return label_count
    unsettled = [key for key in sizes if not key.settled]
    unshared = [key for key in unsettled if not key.shared]
    unshared_labels = sum(len(labels[key]) for key in unshared)
    unshared_size = sum(sizes[key] for key in unshared)
    density = unshared_labels / (unshared_size or 1)
    unsettled_size = sum(sizes[key] for key in unsettled)
    return min(label_count, int(density * unsettled_size))


def audit_of(clusters: Counter[tuple[Opinions, ...]], metric: Metric) -> Audit | None:
    """Stratify a cell's responses for a metric.

    Return None unless the metric is one yes or no per response, like a label.
    """
    counted = _counted_by_metric(clusters, metric)
    if not counted or not all(_is_yes_or_no(opinions, metric) for opinions in counted):
        return None
    # Once borderline responses are labelled outside the audit, the audited ones no longer represent the rest.
    borderline_apart = any(opinions.borderline and _is_settled(opinions, metric) for opinions in counted)

    sizes: Counter[_StratumKey] = Counter()
    labels: dict[_StratumKey, list[_AuditLabel]] = defaultdict(list)
    unlabelled = 0
    for cluster, sample_count in clusters.items():
        for opinions, repeats in Counter(cluster).items():
            if opinions not in counted:
                continue
            key = _stratum_key(opinions, metric, borderline_apart)
            sizes[key] += sample_count * repeats
            if not _is_labelled(opinions, metric):
                unlabelled += sample_count * repeats
            elif not key.settled:
                value, _ = metric.of(opinions)
                labels[key] += [_AuditLabel(value, repeats)] * sample_count

    effective_share = _effective_share(clusters, metric)
    # The draws are seeded, so the interval depends on the order of the strata. Any fixed order makes it repeatable.
    keys = sorted(sizes, key=str)
    strata = tuple(_stratum(key, sizes[key] * effective_share, labels[key]) for key in keys)
    return Audit(strata, _labels_that_count(sizes, labels), unlabelled)
