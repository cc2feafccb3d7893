"""Reading the cells that runs have stored."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.records import Cell
from workbench.store.codec import CELL_COLUMNS, Row, cell_from, id_list
from workbench.store.database import Store

_NOISE_TOLERANCE = 0.02


class StoredCell(NamedTuple):
    """A cell as one run stored it."""

    id: int
    run_id: int
    key: str
    """A hash that is equal for cells that would make the same requests."""
    cell: Cell
    dataset: str
    language: str
    real_noise: float | None
    """The actual share of noise among the cell's documents, if it is known."""
    saved: int
    """The number of requests that were dropped because the run was decided early."""

    @property
    def misses_noise_rate(self) -> bool:
        """Whether the actual noise rate differs from the requested one."""
        if self.real_noise is None:
            return False
        asked_noise = self.cell.condition.noise or 0
        return abs(self.real_noise - asked_noise) >= _NOISE_TOLERANCE

    @property
    def lacks_most_noise(self) -> bool:
        """Whether the cell has less than half of the requested noise, so that it does not test that noise rate."""
        condition = self.cell.condition
        if self.real_noise is None or condition.perturbation or condition.closed_book:
            return False
        return self.real_noise < (condition.noise or 0) / 2


def _stored_cell_from(row: Row) -> StoredCell:
    return StoredCell(
        id=row["id"],
        run_id=row["run_id"],
        key=row["key"],
        cell=cell_from(row),
        dataset=row["dataset"],
        language=row["language"],
        real_noise=row["real_noise"],
        saved=row["saved"],
    )


def load_cells(
    store: Store, run_ids: Sequence[int] = (), cell_ids: Sequence[int] = (), cell_keys: Sequence[str] = ()
) -> list[StoredCell]:
    """Return the cells that pass all these filters, oldest first. An empty filter passes every cell."""
    conditions = ["TRUE"]
    if run_ids:
        conditions.append(f"c.run_id IN {id_list(run_ids)}")
    if cell_ids:
        conditions.append(f"c.id IN {id_list(cell_ids)}")
    if cell_keys:
        placeholders = ", ".join("?" * len(cell_keys))
        conditions.append(f"c.key IN ({placeholders})")
    sql = f"""
        SELECT c.id, c.run_id, c.key, c.dataset, c.language, c.real_noise, c.saved, {CELL_COLUMNS}
        FROM cells c JOIN prompts p ON p.id = c.prompt_id
        WHERE {" AND ".join(conditions)}
        ORDER BY c.id"""
    return [_stored_cell_from(row) for row in store.named(sql, cell_keys)]


def cells_of_run(store: Store, run_id: int) -> list[StoredCell]:
    return load_cells(store, run_ids=[run_id])


def questions_of_cell(store: Store, cell_id: int) -> list[tuple[str, str, str]]:
    """Return the id, the key and the uncorrected expected answer (as JSON) of each of a cell's samples."""
    sql = """
        SELECT sample_id, key, json_extract(details, '$.answer') FROM samples
        WHERE id IN (SELECT sample FROM run_results WHERE cell_id = ?)"""
    return store.all(sql, (cell_id,))
