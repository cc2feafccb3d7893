"""The causes that `why` has found."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from workbench.records import Cause, Finding, Trial
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import to_json


def put_finding(store: Store, result_id: int, finding: Finding) -> None:
    """Store a result's finding. A deleted result gets none."""
    sql = "REPLACE INTO causes SELECT id, ?, ?, ? FROM run_results WHERE id = ?"
    store.execute(sql, (finding.cause, finding.document, to_json(list(map(asdict, finding.trials))), result_id))


def remove_finding(store: Store, result_id: int) -> None:
    store.execute("DELETE FROM causes WHERE result_id = ?", (result_id,))


def findings_of(store: Store, result_ids: Iterable[int]) -> dict[int, Finding]:
    sql = f"SELECT result_id, cause, document, experiments FROM causes WHERE result_id IN {id_list(result_ids)}"
    return {
        result_id: Finding(cause, document, tuple(Trial(**fields) for fields in json.loads(trials)))
        for result_id, cause, document, trials in store.all(sql)
    }


def causes_in_cells(store: Store, cell_ids: Iterable[int]) -> list[tuple[int, int, int, Cause, int | None]]:
    """Return the result id, cell id, sample row id, cause and document number of each finding in these cells."""
    sql = f"""
        SELECT i.id, i.cell_id, i.sample, cause, document FROM causes CROSS JOIN run_results i ON i.id = result_id
        WHERE i.cell_id IN {id_list(cell_ids)}"""
    return store.all(sql)
