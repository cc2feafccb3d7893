"""Finding results by text in the model's name, the question, the sample's id, a label's note or the response."""

from collections.abc import Sequence

from workbench.store.cells import StoredCell
from workbench.store.codec import id_list, text_literal
from workbench.store.database import Store


def full_scan_is_faster(store: Store, cells: Sequence[StoredCell]) -> bool:
    """Return whether the cells hold over a quarter of all results, which makes a table scan faster than an index."""
    sql = f"""
        SELECT 1 FROM run_results
        WHERE cell_id IN {id_list(stored.id for stored in cells)}
        LIMIT 1 OFFSET (SELECT coalesce(max(id), 0) / 4 FROM run_results)"""
    return store.one(sql) is not None


def _contains_sql(column: str, text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    pattern = text_literal(f"%{escaped}%")
    return f"{column} LIKE {pattern} ESCAPE '\\'"


def search_sql(text: str, cells: Sequence[StoredCell], full_scan: bool) -> str:
    """Return an SQL condition on `run_results i` for the results that match the text."""
    cells_of_matching_models = [stored.id for stored in cells if text.lower() in stored.cell.arm.model.lower()]
    in_model = f"i.cell_id IN {id_list(cells_of_matching_models)}"
    in_sample = f"""i.sample IN (
        SELECT id FROM samples WHERE {_contains_sql("question", text)} OR sample_id = {text_literal(text)})"""
    in_note = f"""i.id IN (
        SELECT labelled.id FROM labels l CROSS JOIN run_results labelled ON labelled.subject = l.subject
        WHERE {_contains_sql("l.note", text)})"""
    if full_scan:
        in_response = f"i.response_id IN (SELECT id FROM responses WHERE {_contains_sql('raw', text)})"
    else:
        in_response = f"(SELECT {_contains_sql('raw', text)} FROM responses WHERE id = i.response_id)"
    return f"({in_model} OR {in_sample} OR {in_note} OR {in_response})"
