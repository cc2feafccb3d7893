"""Pooling stored cells across runs, for the board. Different files, and versions of one file, are never pooled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.tallies import load_tally
from workbench.records import Cell
from workbench.store import runs
from workbench.store.cells import StoredCell
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.store.tallies import Tally
from workbench.text import listed_briefly


@dataclass(frozen=True, slots=True)
class Pool:
    """The results of one cell on one dataset, from however many runs."""

    cell: Cell
    dataset: str
    language: str
    runs: tuple[int, ...]
    selection: Selection
    tally: Tally
    real_noise: float | None
    """The actual share of noise documents, if it differs from the cell's noise rate."""
    version: int | None
    """The dataset's version, if it has several."""

    @property
    def data_title(self) -> str:
        return f"{self.dataset} (version {self.version})" if self.version else self.dataset


def disambiguate_datasets(store: Store, cells: Sequence[StoredCell]) -> list[StoredCell]:
    """Return the cells, with the file's path as the dataset wherever different files have the same name.

    A name is ambiguous if some arm ran under one condition on several files of that name.
    """
    origins = runs.origins(store)
    # Cells with the same key make the same requests, so all of them count as being from the first one's file.
    source_by_key: dict[str, str] = {}
    sources: dict[tuple[Cell, str], set[str]] = defaultdict(set)
    for stored in cells:
        source = source_by_key.setdefault(stored.key, origins[stored.run_id].source)
        sources[stored.cell, stored.dataset].add(source)

    ambiguous_for_arm = {(cell.arm, dataset) for (cell, dataset), files in sources.items() if len(files) > 1}
    # Other arms' files with such a name get their paths too, except for imports, which all share one name.
    ambiguous_for_all = {dataset for _, dataset in ambiguous_for_arm} - {"imported"}

    def disambiguate(stored: StoredCell) -> StoredCell:
        if stored.dataset in ambiguous_for_all or (stored.cell.arm, stored.dataset) in ambiguous_for_arm:
            return stored._replace(dataset=source_by_key[stored.key])
        return stored

    return [disambiguate(stored) for stored in cells]


def of_latest_systems(store: Store, cells: Sequence[StoredCell]) -> tuple[list[StoredCell], list[str]]:
    """Drop the cells that an earlier system with the same name answered. Return the rest, and notes that say so."""
    systems = {run_id: runs.systems_of(store, run_id) for run_id in {stored.run_id for stored in cells}}

    def system_of(stored: StoredCell) -> str | None:
        return systems[stored.run_id].get(stored.cell.arm.model_id)

    latest = {(stored.cell, stored.dataset): system_of(stored) for stored in sorted(cells, key=lambda one: one.run_id)}
    kept = []
    left_out: dict[str, set[int]] = defaultdict(set)
    for stored in cells:
        if len({system_of(stored), latest[stored.cell, stored.dataset]} - {None}) > 1:
            left_out[stored.cell.arm.model].add(stored.run_id)
        else:
            kept.append(stored)
    notes = [
        f"{model} had a different address or settings in run {listed_briefly(list(map(str, sorted(run_ids))))}. "
        "Those results are left out where a later run has the same condition."
        for model, run_ids in left_out.items()
    ]
    return kept, notes


def load_pools(
    store: Store, cells: Sequence[StoredCell], versions: Mapping[int, int], tag: tuple[str, str] | None
) -> list[Pool]:
    """Pool the cells' results, or only those with the tag. `versions` is by cell id. Empty pools are left out."""
    groups: dict[tuple[Cell, str, str, int | None], list[StoredCell]] = defaultdict(list)
    for stored in cells:
        groups[stored.cell, stored.dataset, stored.language, versions.get(stored.id)].append(stored)

    pools = []
    for (cell, dataset, language, version), group in groups.items():
        selection = Selection(cell_ids=tuple(stored.id for stored in group), tag=tag)
        tally = load_tally(store, selection, group)
        if not tally.samples and not tally.failed:
            continue
        latest = group[-1]
        pool = Pool(
            cell=cell,
            dataset=dataset,
            language=language,
            runs=tuple(dict.fromkeys(stored.run_id for stored in group)),
            selection=selection,
            tally=tally,
            real_noise=latest.real_noise if latest.misses_noise_rate else None,
            version=version,
        )
        pools.append(pool)
    return pools
