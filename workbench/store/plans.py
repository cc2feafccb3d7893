"""A run's requests, written before anything is sent and read back as work. Resuming needs nothing else."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Cell, Document, Messages, Request, Sample
from workbench.store.answer_edits import correction_of
from workbench.store.codec import REQUEST, SAMPLE, documents_from, id_list, ids_column, sample_columns, sample_from
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of
from workbench.text import digest, to_json

_PAGE = 64


@dataclass(frozen=True, slots=True)
class Job:
    """A request that still needs a response. In a run, `id` is that of its result."""

    id: int
    request: Request
    request_id: int
    messages_hash: str
    sample: Sample
    documents: tuple[Document, ...] = ()
    cell: Cell | None = None
    cell_key: str = ""

    @property
    def task(self) -> str:
        return self.cell.condition.task if self.cell else ""


def add_cell(store: Store, run_id: int, key: str, cell: Cell, prompt_id: int, sent: Mapping[str, Any]) -> int:
    """`sent` is the arm's parameters with the task's defaults."""
    if known := store.one("SELECT id FROM cells WHERE run_id = ? AND key = ?", (run_id, key)):
        return int(known[0])
    arm, condition = cell.arm, cell.condition
    columns = {"run_id": run_id, "key": key, "model": arm.model, "alias_of": arm.alias_of, "prompt_id": prompt_id}
    columns |= {"task": condition.task, "noise": condition.noise, "factors": condition.factors.text}
    columns |= {"own_parameters": arm.parameters.text, "parameters": to_json(sent), "settings": to_json(cell.settings)}
    return store.insert("cells", columns)


def describe_cells(store: Store, run_id: int) -> None:
    """Note each cell's data, its language, and the share of its documents that really are noise."""
    store.execute(
        """UPDATE cells SET (dataset, language) = (
            SELECT coalesce(min(s.dataset), ''), CASE count(DISTINCT json_extract(s.details, '$[2]'))
                WHEN 1 THEN json_extract(s.details, '$[2]') ELSE '' END
            FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.cell_id = cells.id
        ) WHERE run_id = ?""",
        (run_id,),
    )
    store.execute(
        """UPDATE cells SET real_noise = (
            SELECT CASE WHEN NOT max(instr(q.roles, 'unknown')) THEN
                total(length(q.roles) - length(replace(q.roles, 'noise', ''))) / 5 / sum(json_array_length(q.roles)) END
            FROM run_results i JOIN requests q ON q.id = i.request_id WHERE i.cell_id = cells.id
        ) WHERE noise IS NOT NULL AND run_id = ?""",
        (run_id,),
    )


def add_sample(store: Store, sample: Sample) -> int:
    columns = sample_columns(sample)
    known = store.execute("SELECT id FROM samples WHERE hash = ?", (columns["hash"],)).fetchone()
    return int(known[0]) if known else store.insert("samples", columns | {"correction": correction_of(store, sample)})


def hash_messages(messages: Messages) -> str:
    return digest(*(part for message in messages for part in (message["role"], message["content"])))


def add_request(store: Store, messages: Messages, documents: Sequence[Document]) -> int:
    sent, texts = hash_messages(messages), [document.text for document in documents]
    roles = json.dumps([document.role for document in documents])
    ids = ids_column(documents)
    key = digest(sent, roles, *texts, *filter(None, [ids]))
    if known := store.execute("SELECT id FROM requests WHERE hash = ?", (key,)).fetchone():
        return int(known[0])
    columns = {
        "hash": key,
        "messages_hash": sent,
        "roles": roles,
        "documents": to_json(texts),
        "messages": to_json(messages),
        "document_ids": ids,
    }
    return store.insert("requests", columns)


def add_result(store: Store, cell_id: int, sample: int, repeat: int, request_id: int) -> int:
    """A pending one. 0 if the cell already has this sample and repeat."""
    columns = {"cell_id": cell_id, "sample": sample, "repeat": repeat, "request_id": request_id}
    return store.insert("run_results", columns, "IGNORE")


def has_result(store: Store, result_id: int) -> bool:
    return store.one("SELECT 1 FROM run_results WHERE id = ?", (result_id,)) is not None


def clear_plan(store: Store, run_id: int) -> None:
    """Its responses stay, and so do the labels on them."""
    with store.transaction():
        own = "FROM run_results WHERE cell_id IN (SELECT id FROM cells WHERE run_id = ?)"
        for table in ("judgements", "scores"):
            store.execute(f"DELETE FROM {table} WHERE result_id IN (SELECT id {own})", (run_id,))
        store.execute(f"DELETE {own}", (run_id,))
        store.execute("DELETE FROM cells WHERE run_id = ?", (run_id,))


def drop_pending(store: Store, run_id: int, cells: Collection[Cell]) -> int:
    ids = (one.id for one in cells_of(store, Selection(runs=(run_id,))) if one.cell in cells)
    return store.execute(f"DELETE FROM run_results WHERE status = 'pending' AND cell_id IN {id_list(ids)}").rowcount


def open_counts(store: Store, run_id: int) -> dict[str, int]:
    """How many requests each `provider:id` has yet to answer."""
    sql = """SELECT coalesce(c.alias_of, c.model), count(*) FROM cells c JOIN run_results i ON i.cell_id = c.id
        WHERE c.run_id = ? AND i.status IN ('pending', 'failed') GROUP BY 1 ORDER BY min(c.id)"""
    return dict(store.all(sql, (run_id,)))


def open_jobs(store: Store, run_id: int, model: str, repeat: int | None = None) -> Iterator[Job]:
    """A model's pending requests in plan order, then the failed ones, a page at a time so that memory stays flat."""
    cells = {one.id: one for one in cells_of(store, Selection(runs=(run_id,))) if one.cell.arm.model_id == model}
    sent = {
        cell_id: json.loads(text)
        for cell_id, text in store.all("SELECT id, parameters FROM cells WHERE run_id = ?", (run_id,))
    }
    sql = f"""SELECT id FROM run_results WHERE cell_id IN {id_list(cells)} AND status IN ('pending', 'failed')
        AND ? IN (repeat, 0) ORDER BY status = 'failed', id"""
    ids = [row[0] for row in store.each(sql, (repeat or 0,))]
    for first in range(0, len(ids), _PAGE):
        for row in store.named(
            f"""SELECT i.id, i.cell_id, i.repeat, i.request_id, q.messages_hash, {REQUEST},
            {SAMPLE} FROM run_results i JOIN requests q ON q.id = i.request_id JOIN samples s ON s.id = i.sample
            WHERE i.id IN {id_list(ids[first : first + _PAGE])} ORDER BY i.status = 'failed', i.id"""
        ):
            stored = cells[row["cell_id"]]
            sample = sample_from(row)
            documents = documents_from(row)
            yield Job(
                row["id"],
                Request(
                    model,
                    json.loads(row["messages"]),
                    sent[stored.id],
                    sample.question,
                    tuple(document.text for document in documents),
                    row["repeat"],
                    stored.cell.arm.limit_is_ours,
                    sample.history,
                ),
                row["request_id"],
                row["messages_hash"],
                sample,
                documents,
                stored.cell,
                stored.key,
            )


def system_text(store: Store, cell_id: int) -> str:
    """That of the cell's first request; empty if it has none."""
    sql = "SELECT q.messages FROM run_results i JOIN requests q ON q.id = i.request_id WHERE i.cell_id = ? LIMIT 1"
    messages = [message for (text,) in store.all(sql, (cell_id,)) for message in json.loads(text)]
    return next((message["content"] for message in messages if message["role"] == "system"), "")
