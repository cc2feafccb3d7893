"""One cell's results, sample by sample, read as a few long texts so that a million take well under a second."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from workbench.records import Scores
from workbench.store.database import Store
from workbench.store.results import Tally
from workbench.store.scores import get_scores
from workbench.store.selection import Selection, cells_of, scope_sql


@dataclass(frozen=True, slots=True)
class CellResults:
    samples: str
    """The ids of its samples, in order, with commas between."""
    codes: list[str]
    """For each of them, a key of `clusters`."""
    clusters: dict[str, tuple[Scores, ...]]
    tally: Tally
    latency: float | None
    cost: float | None
    """Both are means for a response, and None if any is unknown."""


def cell_results(store: Store, selection: Selection) -> CellResults:
    source = f"FROM run_results i WHERE {scope_sql(selection, cells_of(store, selection))} AND i.status ="
    samples, joined, last_repeat, count, timed, latency, priced, cost = store.one(
        f"""SELECT group_concat(sample), group_concat(scores), max(repeat), count(*), count(latency_s), avg(latency_s),
        count(cost_usd), avg(cost_usd) {source} 'ok'"""
    )
    codes = joined.split(",") if joined else []
    if (last_repeat or 1) > 1:
        repeats: dict[str, list[str]] = defaultdict(list)
        for sample, code in zip(samples.split(","), codes, strict=True):
            repeats[sample].append(code)
        samples, codes = ",".join(repeats), [" ".join(own) for own in repeats.values()]
    counts, tally = Counter(codes), Tally(failed=store.one(f"SELECT count(*) {source} 'failed'")[0])
    clusters = {code: tuple(get_scores(store, int(one)) for one in code.split()) for code in counts}
    for code, cluster in clusters.items():
        tally.clusters[cluster] += counts[code]
    return CellResults(
        samples or "", codes, clusters, tally, latency if timed == count else None, cost if priced == count else None
    )


def sample_keys(store: Store) -> dict[str, str]:
    return dict(store.all("SELECT CAST(id AS TEXT), key FROM samples"))
