"""One cell's results, sample by sample, read as a few long texts so that a million take well under a second."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.records import Opinions
from workbench.store.audits import as_drawn
from workbench.store.database import Store
from workbench.store.opinions import get_opinions
from workbench.store.results import Tally
from workbench.store.selection import Selection, StoredCell, scope_sql


@dataclass(frozen=True, slots=True)
class CellResults:
    samples: str
    """The ids of its samples, in order, with commas between."""
    codes: str
    """For each of them one character, whose number is a place in `clusters`."""
    clusters: list[tuple[Opinions, ...]]
    tally: Tally
    latency: float | None
    cost: float | None
    """Both are means for a response, and None if any is unknown."""


def cell_results(store: Store, selection: Selection, cells: Sequence[StoredCell]) -> CellResults:
    scope = scope_sql(selection, cells)
    source = f"FROM run_results i WHERE {scope} AND i.status ="
    samples, joined, last_repeat, timed, latency, priced, cost, failed = store.one(
        f"""SELECT group_concat(sample), group_concat(opinions), max(repeat), count(latency_s), avg(latency_s),
        count(cost_usd), avg(cost_usd), (SELECT count(*) {source} 'failed') {source} 'ok'"""
    )
    ids = joined.split(",") if joined else []
    latency, cost = latency if timed == len(ids) else None, cost if priced == len(ids) else None
    if (last_repeat or 1) > 1:
        repeats: dict[str, list[str]] = defaultdict(list)
        for sample, one in zip(samples.split(","), ids, strict=True):
            repeats[sample].append(one)
        samples, ids = ",".join(repeats), [" ".join(own) for own in repeats.values()]
    known: dict[str, str] = defaultdict(lambda: chr(len(known)))
    codes, tally = "".join(map(known.__getitem__, ids)), Tally(failed=failed)
    clusters = [tuple(get_opinions(store, int(one)) for one in own.split()) for own in known]
    for place, cluster in enumerate(clusters):
        tally.clusters[cluster] += codes.count(chr(place))
    tally.drawn = as_drawn(store, scope) if tally.audited else None
    return CellResults(samples or "", codes, clusters, tally, latency, cost)


def sample_keys(store: Store) -> dict[str, str]:
    return dict(store.all("SELECT CAST(id AS TEXT), key FROM samples"))
