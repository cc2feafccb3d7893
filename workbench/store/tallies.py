"""Counting a cell's results. Every rate and mean on a screen or in a report starts from a `Tally`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from workbench.records import Cell, Opinions, ScorerInfo
from workbench.store.cells import StoredCell
from workbench.store.codec import Row
from workbench.store.database import Store
from workbench.store.opinions import get_opinions
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import Selection, cells_of, scope_sql

T = TypeVar("T")
Clusters = dict[tuple[T, ...], list[int]]
"""The row ids of samples, grouped by their cluster: the values that a sample's repeats got.

There are few distinct clusters, however many samples there are.
"""


@dataclass(slots=True)
class ScoreTally:
    """One scorer's scores in one cell."""

    scorer: ScorerInfo
    samples: Clusters[float]
    unscored: int
    """The number of responses on which the scorer failed."""


@dataclass(slots=True)
class Tally:
    """The opinions, scores, failures, latency and cost of one cell."""

    samples: Clusters[Opinions] = field(default_factory=dict)
    scores: dict[str, ScoreTally] = field(default_factory=dict)
    failed: int = 0
    stopped_early: bool = False
    latency: float | None = None
    """The mean latency of a response, or None if any is unknown."""
    cost: float | None = None
    """The mean cost of a response, or None if any is unknown."""
    as_audited: Counter[tuple[Opinions, ...]] | None = None
    """The `clusters` at the time when a random audit was drawn. The analysis layer sets this."""
    weak_judges: frozenset[str] = frozenset()
    """The judges that the labels show to be worse than `fuzzy`. The analysis layer sets this."""

    @property
    def clusters(self) -> Counter[tuple[Opinions, ...]]:
        """The number of samples with each cluster of opinions."""
        return Counter({cluster: len(sample_ids) for cluster, sample_ids in self.samples.items()})

    @property
    def answered(self) -> int:
        return sum(count for _, count in self.each())

    def each(self) -> Iterator[tuple[Opinions, int]]:
        """Yield opinions, each with a number of responses that got them.

        The same opinions may appear more than once.
        """
        for cluster, sample_ids in self.samples.items():
            for opinions in cluster:
                yield opinions, len(sample_ids)


def _group_into_clusters(samples_by_value: dict[T, list[int]], has_repeats: bool) -> Clusters[T]:
    if not has_repeats:
        return {(value,): sample_ids for value, sample_ids in samples_by_value.items()}
    values_by_sample: dict[int, list[T]] = defaultdict(list)
    for value, sample_ids in samples_by_value.items():
        for sample_id in sample_ids:
            values_by_sample[sample_id].append(value)
    clusters: Clusters[T] = {}
    for sample_id, values in values_by_sample.items():
        clusters.setdefault(tuple(values), []).append(sample_id)
    return clusters


def _tally_opinions(store: Store, groups: Sequence[Row], has_repeats: bool) -> Clusters[Opinions]:
    samples_by_opinions_id = {group["opinions"]: json.loads(group["samples"]) for group in groups}
    clusters: Clusters[Opinions] = {}
    for opinions_ids, sample_ids in _group_into_clusters(samples_by_opinions_id, has_repeats).items():
        cluster = tuple(get_opinions(store, opinions_id) for opinions_id in opinions_ids)
        clusters[cluster] = sample_ids
    return clusters


def _tally_scores(store: Store, scorer: ScorerInfo, scope: str, has_repeats: bool) -> ScoreTally:
    # The subquery gives a score the columns of `run_results i` that `scope` reads.
    # A score by another version of the scorer counts as missing, so that two versions never share a mean.
    sql = f"""
        SELECT value, json_group_array(sample)
        FROM (
            SELECT result_id AS id, cell_id, sample, 'ok' AS status, iif(version = ?, value, NULL) AS value
            FROM scores WHERE scorer = ?
        ) i
        WHERE {scope}
        GROUP BY value"""
    rows = store.all(sql, (scorer.version, scorer.name))
    samples_by_value = {value: json.loads(samples_json) for value, samples_json in rows}
    unscored = samples_by_value.pop(None, [])
    return ScoreTally(scorer, _group_into_clusters(samples_by_value, has_repeats), len(unscored))


def _mean_if_all_known(groups: Sequence[Row], measure: str, answered: int) -> float | None:
    """Return the mean of "latency" or "cost" over the groups' responses, or None unless each of them has one."""
    known = sum(group[f"{measure}_count"] for group in groups)
    if not answered or known != answered:
        return None
    total: float = sum(group[f"{measure}_total"] for group in groups)
    return total / answered


def tally_of(store: Store, selection: Selection, cells: Sequence[StoredCell]) -> Tally:
    """Count the selected results of one cell. `cells` holds that cell as stored by one run or several."""
    scope = scope_sql(selection, cells)
    sql = f"""
        SELECT
            opinions, json_group_array(sample) AS samples, max(repeat) AS last_repeat,
            count(latency_s) AS latency_count, total(latency_s) AS latency_total,
            count(cost_usd) AS cost_count, total(cost_usd) AS cost_total
        FROM run_results i
        WHERE {scope} AND i.status = 'ok'
        GROUP BY opinions"""
    groups = store.named(sql)
    has_repeats = len(cells) > 1 or any(group["last_repeat"] > 1 for group in groups)
    (failed,) = store.one(f"SELECT count(*) FROM run_results i WHERE {scope} AND i.status = 'failed'")

    tally = Tally(samples=_tally_opinions(store, groups, has_repeats), failed=failed)
    tally.stopped_early = bool(cells) and all(stored.saved for stored in cells)
    answered = tally.answered
    tally.latency = _mean_if_all_known(groups, "latency", answered)
    tally.cost = _mean_if_all_known(groups, "cost", answered)
    latest_scorers = {scorer.name: scorer for scorer in scorers_in_cells(store, [stored.id for stored in cells])}
    for scorer in latest_scorers.values():
        tally.scores[scorer.name] = _tally_scores(store, scorer, scope, has_repeats)
    return tally


def grouped_cells(store: Store, selection: Selection) -> dict[Cell, list[StoredCell]]:
    """Return each selected cell, with its stored copies from one run or several."""
    grouped: dict[Cell, list[StoredCell]] = {}
    for stored in cells_of(store, selection):
        grouped.setdefault(stored.cell, []).append(stored)
    return grouped


def sample_keys(store: Store) -> dict[int, str]:
    """Return the key of every stored sample, by its row id."""
    return dict(store.all("SELECT id, key FROM samples"))
