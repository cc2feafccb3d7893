"""Reading results back: whole, as brief rows for analysis, or counted for the metrics."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.records import Cell, Document, Result, Scores
from workbench.scoring.matching.reasoning import NO_ANSWER
from workbench.store.codec import (
    CELL,
    OVERRULED,
    SAMPLE,
    SCORES,
    STORED_RESPONSE,
    cell_from,
    id_list,
    response_from,
    sample_from,
    scores_from,
)
from workbench.store.database import Store
from workbench.store.labels import LABEL, label_from
from workbench.store.selection import Selection, cells_of, scope_sql, select_ids

_PAGE = 100


@dataclass(slots=True)
class Tally:
    """A cell's scores. Each key of `clusters` holds the repeats of one sample; equal ones are counted."""

    clusters: Counter[tuple[Scores, ...]] = field(default_factory=Counter)
    failed: int = 0
    pending: int = 0


class BriefResult(NamedTuple):
    """A result without its texts."""

    id: int
    cell: Cell
    status: str
    scores: Scores | None
    sample_key: str
    sample_id: str
    repeat: int
    request_id: int
    latency: float | None
    first_token: float | None
    waited: float | None
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost: float | None
    output_cost: float | None
    stages: str | None
    error: str | None


def tallies(store: Store, selection: Selection) -> dict[Cell, Tally]:
    cells = cells_of(store, selection)
    found = {cell: Tally() for cell, _ in cells.values()}
    source = f"FROM items i {OVERRULED} WHERE {scope_sql(selection, cells)}"
    repeated = not selection.setups and store.one(
        f"SELECT 1 FROM items WHERE cell_id IN {id_list(cells)} AND repeat > 1 LIMIT 1"
    )
    patterns = (
        f"SELECT i.cell_id, group_concat({SCORES}, ' ') AS pattern {source} GROUP BY i.cell_id, i.sample"
        if repeated
        else f"SELECT i.cell_id, {SCORES} AS pattern {source}"
    )
    # Counted here, because SQLite would sort every row to count them, in twice the time.
    for cell_id, joined in store.each(f"SELECT cell_id, group_concat(pattern, '|') FROM ({patterns}) GROUP BY 1"):
        tally = found[cells[cell_id][0]]
        for pattern, count in Counter(joined.split("|")).items():
            codes = pattern.split()
            tally.failed += codes.count("failed") * count
            tally.pending += codes.count("pending") * count
            if cluster := tuple(scores for code in codes if (scores := scores_from(code))):
                tally.clusters[cluster] += count
    return found


def rows(store: Store, selection: Selection) -> Iterator[BriefResult]:
    """In plan order, pending ones included."""
    cells = cells_of(store, selection)
    sql = f"""SELECT i.id, i.cell_id, i.status, {SCORES}, s.key, s.sample_id, i.repeat, i.request_id, r.latency_s,
        r.first_token_s, r.waited_s, r.input_tokens, r.output_tokens, r.reasoning_tokens, r.cost_usd,
        r.output_cost_usd, r.stages, CASE WHEN i.status = 'failed' THEN coalesce(r.error, '{NO_ANSWER}') END
        FROM items i JOIN samples s ON s.id = i.sample LEFT JOIN responses r ON r.id = i.response_id {OVERRULED}
        WHERE {scope_sql(selection, cells)} ORDER BY i.id"""
    for row in store.each(sql):
        yield BriefResult(row[0], cells[row[1]][0], row[2], scores_from(row[3]), *row[4:])


def load_results(store: Store, ids: Sequence[int]) -> list[Result]:
    """Whole results, in the order of `ids`."""
    found = {}
    sql = f"""SELECT i.id, c.run_id, i.repeat, {SCORES}, i.subject, i.reason, r.identity, r.endpoint,
        q.roles, q.documents, q.messages, {CELL}, {SAMPLE}, {LABEL}, {STORED_RESPONSE}
        FROM items i JOIN cells c ON c.id = i.cell_id JOIN prompts p ON p.id = c.prompt_id
        JOIN samples s ON s.id = i.sample JOIN requests q ON q.id = i.request_id
        LEFT JOIN responses r ON r.id = i.response_id {OVERRULED} WHERE i.id IN {id_list(ids)}"""
    for item, run_id, repeat, code, subject, reason, identity, endpoint, roles, texts, messages, *rest in store.each(
        sql
    ):
        found[item] = Result(
            id=item,
            run_id=run_id,
            cell=cell_from(rest[:6]),
            repeat=repeat,
            sample=sample_from(rest[6:10]),
            documents=tuple(map(Document, json.loads(texts), json.loads(roles))),
            messages=json.loads(messages),
            response=response_from(rest[18:]) if identity else None,
            scores=scores_from(code),
            label=label_from(rest[10:18]),
            subject=subject or "",
            reason=reason or "",
            identity=identity or "",
            endpoint=endpoint or "",
        )
    return [found[item] for item in ids if item in found]


def each_result(store: Store, selection: Selection) -> Iterator[Result]:
    ids = select_ids(store, selection)
    for first in range(0, len(ids), _PAGE):
        yield from load_results(store, ids[first : first + _PAGE])


def latest(store: Store, setups: Sequence[str]) -> dict[tuple[str, str], tuple[int, Scores | None]]:
    """By set-up and sample hash, the latest result's id and scores (None if it failed)."""
    selection = Selection(setups=tuple(setups))
    cells = cells_of(store, selection) if setups else {}
    sql = f"""SELECT i.cell_id, s.hash, i.id, {SCORES} FROM items i JOIN samples s ON s.id = i.sample {OVERRULED}
        WHERE {scope_sql(selection, cells)}"""
    found = store.all(sql) if cells else []
    return {(cells[cell_id][1], sample): (item, scores_from(code)) for cell_id, sample, item, code in found}


def labelled_scores(store: Store) -> list[tuple[Scores, bool]]:
    """Each labelled text once, and whether its label came from the random audit."""
    sql = f"""SELECT {SCORES}, l.audit, max(i.id) FROM items i {OVERRULED}
        WHERE i.subject IN (SELECT subject FROM labels) GROUP BY i.subject"""
    return [(scores, bool(audit)) for code, audit, _ in store.each(sql) if (scores := scores_from(code))]


def role_counts(store: Store, run_id: int) -> dict[Cell, Counter[str]]:
    cells = cells_of(store, Selection(runs=(run_id,)))
    found: dict[Cell, Counter[str]] = {cell: Counter() for cell, _ in cells.values()}
    sql = f"""SELECT i.cell_id, q.roles, count(*) FROM items i JOIN requests q ON q.id = i.request_id
        WHERE i.cell_id IN {id_list(cells)} AND i.status = 'ok' GROUP BY 1, 2"""
    for cell_id, roles, count in store.each(sql):
        for role in json.loads(roles):
            found[cells[cell_id][0]][role] += count
    return found


def instruction_results(store: Store, run_id: int) -> Iterator[tuple[Cell, list[str], Scores]]:
    """For each response that had instructions, their ids and its scores."""
    cells = cells_of(store, Selection(runs=(run_id,)))
    sql = f"""SELECT i.cell_id, {SCORES}, {SAMPLE} FROM items i JOIN samples s ON s.id = i.sample {OVERRULED}
        WHERE i.cell_id IN {id_list(cells)} AND i.status = 'ok' AND i.marks NOT LIKE '%,,'"""
    for cell_id, code, *sample in store.each(sql):
        if scores := scores_from(code):
            yield cells[cell_id][0], [rule.id for rule in sample_from(sample).instructions], scores


def scorers(store: Store, run_id: int) -> set[str]:
    sql = (
        "SELECT DISTINCT i.scorer FROM cells c JOIN items i ON i.cell_id = c.id WHERE c.run_id = ? AND i.status = 'ok'"
    )
    return {row[0] for row in store.each(sql, (run_id,))}
