"""Counting a cell's results. Every rate and mean on a screen or in a report starts from a `Tally`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from workbench.records import Cell, Opinions, ScorerInfo
from workbench.store.database import Store
from workbench.store.opinions import get_opinions
from workbench.store.scores import scorers_in
from workbench.store.selection import Selection, StoredCell, cells_of, scope_sql

T = TypeVar("T")
Clusters = dict[tuple[T, ...], list[int]]
"""The ids of samples, grouped by what their repeats got. There are few groups, however many samples there are."""


@dataclass(slots=True)
class ScoreTally:
    scorer: ScorerInfo
    samples: Clusters[float]
    unscored: int
    """Responses on which the scorer failed."""


@dataclass(slots=True)
class Tally:
    samples: Clusters[Opinions] = field(default_factory=dict)
    scores: dict[str, ScoreTally] = field(default_factory=dict)
    failed: int = 0
    latency: float | None = None
    cost: float | None = None
    """Both are means for a response, and None if any is unknown."""
    as_audited: Counter[tuple[Opinions, ...]] | None = None
    """`clusters` as a random audit drew from them. The analysis fills it in."""

    @property
    def clusters(self) -> Counter[tuple[Opinions, ...]]:
        return Counter({cluster: len(ids) for cluster, ids in self.samples.items()})

    @property
    def answered(self) -> int:
        return sum(count for _, count in self.each())

    def each(self) -> Iterator[tuple[Opinions, int]]:
        return ((opinions, len(ids)) for cluster, ids in self.samples.items() for opinions in cluster)


def _clusters(samples_by_value: dict[T, list[int]], repeated: bool) -> Clusters[T]:
    if not repeated:
        return {(value,): ids for value, ids in samples_by_value.items()}
    values_by_sample: dict[int, list[T]] = defaultdict(list)
    for value, ids in samples_by_value.items():
        for sample in ids:
            values_by_sample[sample].append(value)
    clusters: Clusters[T] = {}
    for sample, values in values_by_sample.items():
        clusters.setdefault(tuple(values), []).append(sample)
    return clusters


def _score_tally(store: Store, scorer: ScorerInfo, scope: str, repeated: bool) -> ScoreTally:
    # The subquery gives a score the columns by which `scope` chooses results.
    rows = store.all(
        f"""SELECT value, json_group_array(sample)
        FROM (SELECT result_id AS id, cell_id, sample, 'ok' AS status, value FROM scores WHERE scorer = ?) i
        WHERE {scope} GROUP BY value""",
        (scorer.name,),
    )
    samples_by_value = {value: json.loads(ids) for value, ids in rows}
    unscored = len(samples_by_value.pop(None, ()))
    return ScoreTally(scorer, _clusters(samples_by_value, repeated), unscored)


def tally_of(store: Store, selection: Selection, cells: Sequence[StoredCell]) -> Tally:
    """`cells` are one cell, as stored by one run or several."""
    scope = scope_sql(selection, cells)
    groups = store.named(
        f"""SELECT opinions, json_group_array(sample) AS samples, max(repeat) AS repeats,
        count(latency_s) AS timed, total(latency_s) AS seconds, count(cost_usd) AS priced, total(cost_usd) AS dollars
        FROM run_results i WHERE {scope} AND i.status = 'ok' GROUP BY opinions"""
    )
    repeated = len(cells) > 1 or any(group["repeats"] > 1 for group in groups)
    by_id = _clusters({group["opinions"]: json.loads(group["samples"]) for group in groups}, repeated)
    tally = Tally({tuple(get_opinions(store, one) for one in cluster): ids for cluster, ids in by_id.items()})
    (tally.failed,) = store.one(f"SELECT count(*) FROM run_results i WHERE {scope} AND i.status = 'failed'")
    if answered := tally.answered:
        if sum(group["timed"] for group in groups) == answered:
            tally.latency = sum(group["seconds"] for group in groups) / answered
        if sum(group["priced"] for group in groups) == answered:
            tally.cost = sum(group["dollars"] for group in groups) / answered
    for scorer in scorers_in(store, (one.id for one in cells)):
        tally.scores[scorer.name] = _score_tally(store, scorer, scope, repeated)
    return tally


def grouped_cells(store: Store, selection: Selection) -> dict[Cell, list[StoredCell]]:
    grouped: dict[Cell, list[StoredCell]] = {}
    for stored in cells_of(store, selection):
        grouped.setdefault(stored.cell, []).append(stored)
    return grouped


def sample_keys(store: Store) -> dict[int, str]:
    return dict(store.all("SELECT id, key FROM samples"))
