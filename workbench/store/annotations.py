"""The notes and categories that people gave to responses."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.store.codec import id_list
from workbench.store.database import Store


class Annotation(NamedTuple):
    cell_id: int
    sample: int
    """The row id of the sample."""
    has_note: bool
    category: str


def annotations_in_cells(store: Store, cell_ids: Iterable[int]) -> dict[int, Annotation]:
    """Return the annotation of each result that has one, by the result's id. The last category counts."""
    sql = f"""
        SELECT i.id, i.cell_id, i.sample, l.note != '', l.category
        FROM labels l CROSS JOIN run_results i ON i.subject = l.subject
        WHERE (l.note != '' OR l.category != '') AND +i.cell_id IN {id_list(cell_ids)}
        ORDER BY l.rank"""
    found: dict[int, Annotation] = {}
    for result_id, cell_id, sample, has_note, category in store.all(sql):
        earlier = found.get(result_id, Annotation(cell_id, sample, False, ""))
        found[result_id] = earlier._replace(
            has_note=earlier.has_note or bool(has_note), category=category or earlier.category
        )
    return found


def categories_used(store: Store) -> list[str]:
    """Return every category, the most used first."""
    return store.column("SELECT category FROM labels WHERE category != '' GROUP BY 1 ORDER BY count(*) DESC, 1")
