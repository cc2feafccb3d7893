"""Reading results question by question, for the grid."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.store.codec import id_list
from workbench.store.database import Store


class StoredQuestion(NamedTuple):
    row_id: int
    key: str
    sample_id: str
    text: str
    tags_json: str

    @property
    def tags(self) -> dict[str, str]:
        return dict(json.loads(self.tags_json))


def questions_with_ids(store: Store, row_ids: Iterable[int]) -> list[StoredQuestion]:
    sql = f"SELECT id, key, sample_id, question, tags FROM samples WHERE id IN {id_list(row_ids)} ORDER BY id"
    return list(map(StoredQuestion._make, store.all(sql)))


def samples_that_failed(store: Store, scope: str) -> list[int]:
    """Return the row ids of the samples that have a failed request in the scope."""
    return store.column(f"SELECT sample FROM run_results i WHERE {scope} AND i.status = 'failed'")


def latest_results(store: Store, cell_ids: Sequence[int], row_ids: Sequence[int]) -> list[int]:
    """Return the id of the latest finished result of each repeat, in cells that are copies of one cell."""
    sql = f"""
        SELECT repeat, id FROM run_results
        WHERE cell_id IN {id_list(cell_ids)} AND sample IN {id_list(row_ids)} AND status != 'pending'
        ORDER BY status = 'ok', response_id, id"""
    latest = dict(store.all(sql))
    return [latest[repeat] for repeat in sorted(latest)]
