"""A run's plan: its requests, written before any is sent and read back as jobs. Resuming needs nothing else."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from workbench.records import Attempt, Cell, Condition, Document, Edit, Messages, Request, Response, Sample
from workbench.store.answer_edits import correction_json
from workbench.store.cells import StoredCell, cells_of_run, load_cells
from workbench.store.codec import (
    REQUEST_COLUMNS,
    SAMPLE_COLUMNS,
    Row,
    documents_from,
    edit_from,
    id_list,
    ids_column,
    sample_columns,
    sample_from,
)
from workbench.store.database import Store
from workbench.text import digest, to_json

_PAGE_SIZE = 64


@dataclass(frozen=True, slots=True)
class Job:
    """A request that still needs a response. In a run, `id` is the id of its result."""

    id: int
    request: Request
    request_id: int
    messages_hash: str
    sample: Sample
    documents: tuple[Document, ...] = ()
    cell: Cell | None = None
    cell_key: str = ""
    edit: Edit | None = None

    def attempt(self, response: Response) -> Attempt:
        condition = self.cell.condition if self.cell else Condition("logs")
        return Attempt(condition, self.sample, response, self.documents, self.edit)


def add_cell(store: Store, run_id: int, key: str, cell: Cell, prompt_id: int, sent: Mapping[str, Any]) -> int:
    """Add a cell to a run unless it has one with this key, and return its id.

    `sent` holds the parameters to send: the arm's, with the task's defaults.
    """
    existing = store.one("SELECT id FROM cells WHERE run_id = ? AND key = ?", (run_id, key))
    if existing:
        return int(existing[0])
    columns = {
        "run_id": run_id,
        "key": key,
        "model": cell.arm.model,
        "alias_of": cell.arm.alias_of,
        "prompt_id": prompt_id,
        "task": cell.condition.task,
        "noise": cell.condition.noise,
        "factors": cell.condition.factors.text,
        "own_parameters": cell.arm.parameters.text,
        "parameters": to_json(sent),
        "settings": to_json(cell.settings),
    }
    return store.insert("cells", columns)


def describe_cells(store: Store, run_id: int) -> None:
    """Fill in the columns of a run's cells that summarise their planned requests."""
    _set_dataset_and_language(store, run_id)
    _set_real_noise(store, run_id)


def _set_dataset_and_language(store: Store, run_id: int) -> None:
    """Store each cell's dataset and language. The language is empty if its samples have several."""
    language = "json_extract(s.details, '$.language')"
    sql = f"""
        UPDATE cells SET (dataset, language) = (
            SELECT
                coalesce(min(s.dataset), ''),
                CASE count(DISTINCT {language}) WHEN 1 THEN {language} ELSE '' END
            FROM run_results i JOIN samples s ON s.id = i.sample
            WHERE i.cell_id = cells.id
        )
        WHERE run_id = ?"""
    store.execute(sql, (run_id,))


def _set_real_noise(store: Store, run_id: int) -> None:
    """Store the share of each cell's documents that really are noise. It is NULL if any document's role is unknown."""
    any_role_unknown = "max(instr(q.roles, 'unknown'))"
    # A word's occurrences are counted by how much shorter the text is without it.
    noise_documents = "total(length(q.roles) - length(replace(q.roles, 'noise', ''))) / length('noise')"
    all_documents = "sum(json_array_length(q.roles))"
    sql = f"""
        UPDATE cells SET real_noise = (
            SELECT CASE WHEN NOT {any_role_unknown} THEN {noise_documents} / {all_documents} END
            FROM run_results i JOIN requests q ON q.id = i.request_id
            WHERE i.cell_id = cells.id
        )
        WHERE noise IS NOT NULL AND json_extract(factors, '$.perturbation') IS NULL AND run_id = ?"""
    store.execute(sql, (run_id,))


def add_sample(store: Store, sample: Sample, use_correction: bool = True) -> int:
    """Store the sample if it is new, and return its row id.

    Without `use_correction`, the row has the file's expected answer even if the user has corrected that answer.
    """
    columns = sample_columns(sample)
    if not use_correction and correction_json(store, sample):
        columns["hash"] = digest(columns["hash"], "uncorrected")
    sql = "SELECT id, has_own_id, correction FROM samples WHERE hash = ?"
    while existing := store.execute(sql, (columns["hash"],)).fetchone():
        row_id, has_own_id, correction = existing
        if use_correction or correction is None:
            if sample.has_own_id and not has_own_id:  # release 0.3 did not record it
                store.execute("UPDATE samples SET has_own_id = 1 WHERE id = ?", (row_id,))
            return int(row_id)
        columns["hash"] = digest(columns["hash"], "uncorrected")
    if use_correction:
        columns["correction"] = correction_json(store, sample)
    return store.insert("samples", columns)


def hash_messages(messages: Messages) -> str:
    parts = [part for message in messages for part in (message["role"], message["content"])]
    return digest(*parts)


def add_request(store: Store, messages: Messages, documents: Sequence[Document], edit: Edit | None = None) -> int:
    """Store the request if it is new, and return its id."""
    messages_hash = hash_messages(messages)
    texts = [document.text for document in documents]
    roles = json.dumps([document.role for document in documents])
    document_ids = ids_column(documents)
    edit_json = to_json(asdict(edit)) if edit else None
    request_hash = digest(messages_hash, roles, *texts, *filter(None, (document_ids, edit_json)))

    existing = store.execute("SELECT id FROM requests WHERE hash = ?", (request_hash,)).fetchone()
    if existing:
        return int(existing[0])
    columns = {
        "hash": request_hash,
        "messages_hash": messages_hash,
        "roles": roles,
        "documents": to_json(texts),
        "messages": to_json(messages),
        "document_ids": document_ids,
        "edit": edit_json,
    }
    return store.insert("requests", columns)


def add_result(store: Store, cell_id: int, sample: int, repeat: int, request_id: int) -> int:
    """Add a pending result, and return its id, or 0 if the cell already has this sample and repeat."""
    columns = {"cell_id": cell_id, "sample": sample, "repeat": repeat, "request_id": request_id}
    return store.insert("run_results", columns, "IGNORE")


def set_request(store: Store, result_id: int, request_id: int) -> None:
    store.execute("UPDATE run_results SET request_id = ? WHERE id = ?", (request_id, result_id))


def drop_result(store: Store, result_id: int) -> None:
    store.execute("DELETE FROM run_results WHERE id = ?", (result_id,))


def drop_empty_cells(store: Store, run_id: int) -> None:
    """Delete the cells of the perturbations that no sample could take."""
    sql = """
        DELETE FROM cells WHERE run_id = ? AND json_extract(factors, '$.perturbation') IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM run_results WHERE cell_id = cells.id)"""
    store.execute(sql, (run_id,))


def copy_requests(store: Store, result_ids: Sequence[int], run_id: int, repeats: range) -> None:
    """Plan the requests of these results again in another run, once under each of the repeat numbers."""
    described = (
        "key, model, prompt_id, task, noise, parameters, alias_of, own_parameters, factors, settings, dataset, language"
    )
    originals = f"run_results i JOIN cells c ON c.id = i.cell_id WHERE i.id IN {id_list(result_ids)}"
    store.execute(f"INSERT INTO cells (run_id, {described}) SELECT DISTINCT ?, {described} FROM {originals}", (run_id,))
    sql = f"""
        INSERT OR IGNORE INTO run_results (cell_id, sample, repeat, request_id)
        SELECT (SELECT id FROM cells WHERE run_id = ? AND key = c.key), i.sample, ?, i.request_id FROM {originals}"""
    for repeat in repeats:
        store.execute(sql, (run_id, repeat))


def has_result(store: Store, result_id: int) -> bool:
    return store.one("SELECT 1 FROM run_results WHERE id = ?", (result_id,)) is not None


def clear_plan(store: Store, run_id: int) -> None:
    """Delete a run's cells and results. Its responses stay, and so do the labels on them."""
    cell_ids = "SELECT id FROM cells WHERE run_id = ?"
    result_ids = f"SELECT id FROM run_results WHERE cell_id IN ({cell_ids})"
    with store.transaction():
        store.execute(f"DELETE FROM judgements WHERE result_id IN ({result_ids})", (run_id,))
        store.execute(f"DELETE FROM causes WHERE result_id IN ({result_ids})", (run_id,))
        store.execute(f"DELETE FROM scores WHERE result_id IN ({result_ids})", (run_id,))
        store.execute(f"DELETE FROM run_results WHERE cell_id IN ({cell_ids})", (run_id,))
        store.execute("DELETE FROM scorers WHERE run_id = ?", (run_id,))
        store.execute("DELETE FROM cells WHERE run_id = ?", (run_id,))
        store.execute("UPDATE runs SET skipped = '[]' WHERE id = ?", (run_id,))


def drop_pending(store: Store, run_id: int, cells: Collection[Cell]) -> int:
    """Delete the pending results of these cells of a run, and return how many there were."""
    cell_ids = [stored.id for stored in cells_of_run(store, run_id) if stored.cell in cells]
    pending = "SELECT count(*) FROM run_results WHERE status = 'pending' AND cell_id = cells.id"
    store.execute(f"UPDATE cells SET saved = saved + ({pending}) WHERE id IN {id_list(cell_ids)}")
    cursor = store.execute(f"DELETE FROM run_results WHERE status = 'pending' AND cell_id IN {id_list(cell_ids)}")
    return cursor.rowcount


def open_counts(store: Store, run_id: int) -> dict[str, int]:
    """Return how many of a run's requests are pending or failed, by the model's `provider:id`."""
    sql = """
        SELECT coalesce(c.alias_of, c.model) AS model_id, count(*)
        FROM cells c JOIN run_results i ON i.cell_id = c.id
        WHERE c.run_id = ? AND i.status IN ('pending', 'failed')
        GROUP BY model_id
        ORDER BY min(c.id)"""
    return dict(store.all(sql, (run_id,)))


def open_jobs(store: Store, run_id: int, model: str, repeat: int | None = None) -> Iterator[Job]:
    """Yield a model's pending requests, and then its failed ones.

    They are read a page at a time to limit memory use.
    """
    cell_ids = [stored.id for stored in cells_of_run(store, run_id) if stored.cell.arm.model_id == model]
    yield from jobs_of(store, _open_result_ids(store, cell_ids, repeat))


def jobs_of(store: Store, result_ids: Sequence[int]) -> Iterator[Job]:
    """Yield the jobs that made these results, whether or not they have been answered."""
    cells: dict[int, tuple[StoredCell, dict[str, Any]]] = {}
    for start in range(0, len(result_ids), _PAGE_SIZE):
        for row in _job_rows(store, result_ids[start : start + _PAGE_SIZE]):
            cell_id = row["cell_id"]
            if cell_id not in cells:
                (parameters,) = store.one("SELECT parameters FROM cells WHERE id = ?", (cell_id,))
                cells[cell_id] = load_cells(store, cell_ids=[cell_id])[0], json.loads(parameters)
            yield _job_from(row, *cells[cell_id])


def _open_result_ids(store: Store, cell_ids: Sequence[int], repeat: int | None) -> list[int]:
    """Return the ids of pending and failed results.

    They alternate between the cells, so that a run that stops early has filled every table evenly.
    """
    in_repeat = f"AND repeat = {int(repeat)}" if repeat else ""
    sql = f"""
        SELECT id FROM (
            SELECT id, status, repeat, row_number() OVER (PARTITION BY cell_id ORDER BY id) AS turn
            FROM run_results WHERE cell_id IN {id_list(cell_ids)}
        )
        WHERE status IN ('pending', 'failed') {in_repeat}
        ORDER BY status = 'failed', turn, id"""
    return store.column(sql)


def _job_rows(store: Store, result_ids: Sequence[int]) -> list[Row]:
    sql = f"""
        SELECT i.id, i.cell_id, i.repeat, i.request_id, q.messages_hash, {REQUEST_COLUMNS}, {SAMPLE_COLUMNS}
        FROM run_results i
        JOIN requests q ON q.id = i.request_id
        JOIN samples s ON s.id = i.sample
        WHERE i.id IN {id_list(result_ids)}"""
    rows = {row["id"]: row for row in store.named(sql)}
    return [rows[result_id] for result_id in result_ids if result_id in rows]


def _job_from(row: Row, stored: StoredCell, parameters: Mapping[str, Any]) -> Job:
    sample = sample_from(row)
    documents = documents_from(row)
    edit = edit_from(row)
    request = Request(
        model=stored.cell.arm.model_id,
        messages=json.loads(row["messages"]),
        parameters=parameters,
        question=(edit and edit.question) or sample.question,
        documents=tuple(document.text for document in documents),
        repeat=row["repeat"],
        has_default_max_tokens=stored.cell.arm.has_default_max_tokens,
        history=sample.history,
        planted=edit.planted if edit else (),
    )
    return Job(
        id=row["id"],
        request=request,
        request_id=row["request_id"],
        messages_hash=row["messages_hash"],
        sample=sample,
        documents=documents,
        cell=stored.cell,
        cell_key=stored.key,
        edit=edit,
    )


def system_text(store: Store, cell_id: int) -> str:
    """Return the system message of the cell's first request, or an empty text if it has none."""
    sql = "SELECT q.messages FROM run_results i JOIN requests q ON q.id = i.request_id WHERE i.cell_id = ? LIMIT 1"
    row = store.one(sql, (cell_id,))
    if row is None:
        return ""
    messages: Messages = json.loads(row[0])
    for message in messages:
        if message["role"] == "system":
            return message["content"]
    return ""
