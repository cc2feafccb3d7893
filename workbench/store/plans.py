"""A run's requests, written before anything is sent and read back as work. Resuming needs nothing else."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Condition, Document, Messages, Request, Sample
from workbench.store.codec import SAMPLE, id_list, sample_details, sample_from, sample_hash
from workbench.store.database import Store
from workbench.text import digest, to_json

_PAGE = 64


@dataclass(frozen=True, slots=True)
class Job:
    """A request that still needs a response."""

    id: int
    request: Request
    request_id: int
    messages_hash: str
    sample: Sample
    cell_id: int = 0
    task: str = ""
    setup: str = ""
    sample_hash: str = ""
    sample_key: str = ""
    limit_is_ours: bool = False
    """Whether the user left the output limit alone, so that it may be raised."""


def add_cell(
    store: Store,
    run_id: int,
    setup: str,
    model: str,
    prompt_id: int,
    condition: Condition,
    parameters: Mapping[str, Any],
) -> int:
    known = store.one("SELECT id FROM cells WHERE run_id = ? AND setup = ?", (run_id, setup))
    if known:
        return int(known[0])
    c = condition
    return store.insert(
        "INSERT INTO cells VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (run_id, setup, model, prompt_id, c.task, c.noise, c.passages, c.correct, to_json(parameters)),
    )


def add_sample(store: Store, sample: Sample) -> int:
    key = sample_hash(sample)
    if known := store.execute("SELECT id FROM samples WHERE hash = ?", (key,)).fetchone():
        return int(known[0])
    return store.insert(
        "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (key, sample.key, sample.dataset, sample.id, sample.question, sample_details(sample)),
    )


def hash_messages(messages: Messages) -> str:
    return digest(*(part for message in messages for part in (message["role"], message["content"])))


def add_request(store: Store, messages: Messages, documents: Sequence[Document]) -> int:
    sent, texts = hash_messages(messages), [document.text for document in documents]
    roles = json.dumps([document.role for document in documents])
    key = digest(sent, roles, *texts)
    if known := store.execute("SELECT id FROM requests WHERE hash = ?", (key,)).fetchone():
        return int(known[0])
    sql = "INSERT INTO requests VALUES (NULL, ?, ?, ?, ?, ?)"
    return store.insert(sql, (key, sent, roles, to_json(texts), to_json(messages)))


def add_item(store: Store, cell_id: int, sample: int, repeat: int, request_id: int) -> int | None:
    """None if the cell already has this sample and repeat."""
    cursor = store.execute(
        "INSERT OR IGNORE INTO items (cell_id, sample, repeat, request_id) VALUES (?, ?, ?, ?)",
        (cell_id, sample, repeat, request_id),
    )
    return cursor.lastrowid if cursor.rowcount else None


def clear_plan(store: Store, run_id: int) -> None:
    """For a run whose planning was cut short, and which so has no responses."""
    with store.transaction():
        store.execute("DELETE FROM items WHERE cell_id IN (SELECT id FROM cells WHERE run_id = ?)", (run_id,))
        store.execute("DELETE FROM cells WHERE run_id = ?", (run_id,))


def drop_pending(store: Store, run_id: int, model: str, task: str) -> int:
    return store.execute(
        "DELETE FROM items WHERE status = 'pending' "
        "AND cell_id IN (SELECT id FROM cells WHERE run_id = ? AND model = ? AND task = ?)",
        (run_id, model, task),
    ).rowcount


def open_counts(store: Store, run_id: int) -> dict[str, int]:
    """How many requests each model has yet to answer."""
    sql = """SELECT c.model, count(*) FROM cells c JOIN items i ON i.cell_id = c.id
        WHERE c.run_id = ? AND i.status IN ('pending', 'failed') GROUP BY c.model ORDER BY min(c.id)"""
    return dict(store.all(sql, (run_id,)))


def open_jobs(store: Store, run_id: int, model: str, limit_is_ours: bool) -> Iterator[Job]:
    """A model's pending requests in plan order, then the failed ones, a page at a time so that memory stays flat."""
    rows = store.all("SELECT id, task, setup, parameters FROM cells WHERE run_id = ? AND model = ?", (run_id, model))
    cells = {cell_id: (task, setup, json.loads(parameters)) for cell_id, task, setup, parameters in rows}
    sql = f"SELECT id FROM items WHERE cell_id IN {id_list(cells)} AND status IN ('pending', 'failed')"
    ids = [row[0] for row in store.each(f"{sql} ORDER BY status = 'failed', id")]
    for first in range(0, len(ids), _PAGE):
        page = store.all(
            f"""SELECT i.id, i.cell_id, i.repeat, q.id, q.messages_hash, q.messages, q.documents, s.hash, s.key,
            {SAMPLE} FROM items i JOIN requests q ON q.id = i.request_id JOIN samples s ON s.id = i.sample
            WHERE i.id IN {id_list(ids[first : first + _PAGE])} ORDER BY i.status = 'failed', i.id"""
        )
        for item, cell_id, repeat, request_id, sent, messages, documents, hashed, key, *columns in page:
            task, setup, parameters = cells[cell_id]
            sample = sample_from(columns)
            request = Request(
                model, json.loads(messages), parameters, sample.question, tuple(json.loads(documents)), repeat
            )
            yield Job(item, request, request_id, sent, sample, cell_id, task, setup, hashed, key, limit_is_ours)
