"""Reading results back: whole, brief for analysis, or counted for the metrics."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from workbench.records import Cell, Opinions, Result
from workbench.scoring.matching.reasoning import NO_ANSWER
from workbench.store.codec import (
    CELL,
    REQUEST,
    RESPONSE,
    SAMPLE,
    cell_from,
    documents_from,
    id_list,
    response_from,
    sample_from,
)
from workbench.store.database import Store
from workbench.store.labels import get_labels, labels_on
from workbench.store.opinions import get_opinions, opinions_sql
from workbench.store.scores import scores_of, values_in
from workbench.store.selection import Selection, cells_of, scope_sql, select_ids

_PAGE = 100


class BriefResult(NamedTuple):
    """A result without its texts."""

    id: int
    cell: Cell
    status: str
    opinions: Opinions | None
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
    scores: Mapping[str, float]

    @property
    def tokens(self) -> int | None:
        return (
            None if self.input_tokens is None or self.output_tokens is None else self.input_tokens + self.output_tokens
        )


def brief_results(store: Store, selection: Selection) -> Iterator[BriefResult]:
    """In plan order, pending ones included."""
    stored = cells_of(store, selection)
    cells = {one.id: one.cell for one in stored}
    sql = f"""SELECT i.id, i.cell_id, i.status, i.opinions, s.key, s.sample_id, i.repeat, i.request_id, r.latency_s,
        r.first_token_s, r.waited_s, r.input_tokens, r.output_tokens, r.reasoning_tokens, r.cost_usd,
        r.output_cost_usd, r.stages, CASE WHEN i.status = 'failed' THEN coalesce(r.error, '{NO_ANSWER}') END
        FROM run_results i JOIN samples s ON s.id = i.sample LEFT JOIN responses r ON r.id = i.response_id
        WHERE {scope_sql(selection, stored)} ORDER BY i.id"""
    scores = values_in(store, cells)
    for result_id, cell_id, status, opinions_id, *rest in store.each(sql):
        opinions = opinions_id and get_opinions(store, opinions_id)
        yield BriefResult._make((result_id, cells[cell_id], status, opinions, *rest, scores.get(result_id, {})))


def load_results(store: Store, ids: Sequence[int]) -> list[Result]:
    """Whole results, in the order of `ids`."""
    found = {}
    scores = scores_of(store, ids)
    for row in store.named(
        f"""SELECT i.id, c.run_id, i.repeat, i.opinions, i.subject, i.reason, r.identity, r.endpoint,
        {REQUEST}, {CELL}, {SAMPLE}, {RESPONSE},
        EXISTS (SELECT 1 FROM labels WHERE subject = i.subject) AS has_labels
        FROM run_results i JOIN cells c ON c.id = i.cell_id JOIN prompts p ON p.id = c.prompt_id
        JOIN samples s ON s.id = i.sample JOIN requests q ON q.id = i.request_id
        LEFT JOIN responses r ON r.id = i.response_id WHERE i.id IN {id_list(ids)}"""
    ):
        sample = sample_from(row)
        found[row["id"]] = Result(
            id=row["id"],
            run_id=row["run_id"],
            cell=cell_from(row),
            repeat=row["repeat"],
            sample=sample,
            documents=documents_from(row),
            messages=json.loads(row["messages"]),
            response=response_from(row) if row["identity"] else None,
            opinions=row["opinions"] and get_opinions(store, row["opinions"]),
            labels=labels_on(store, get_labels(store, row["subject"]), sample) if row["has_labels"] else (),
            subject=row["subject"] or "",
            reason=row["reason"] or "",
            identity=row["identity"] or "",
            endpoint=row["endpoint"] or "",
            scores=scores.get(row["id"], {}),
        )
    return [found[one] for one in ids if one in found]


def each_result(store: Store, selection: Selection) -> Iterator[Result]:
    return results_of(store, select_ids(store, selection))


def results_of(store: Store, ids: Sequence[int]) -> Iterator[Result]:
    """A page at a time, so that memory stays flat."""
    for first in range(0, len(ids), _PAGE):
        yield from load_results(store, ids[first : first + _PAGE])


Latest = dict[tuple[str, str], dict[int, tuple[int, Opinions | None]]]
"""By cell key and `place_of` a sample, then by repeat: the result's id, and its scores unless it failed."""


def place_of(sample_id: str, sample_key: str) -> str:
    return sample_key + sample_id


def latest(store: Store, cell_keys: Sequence[str]) -> Latest:
    selection = Selection(cell_keys=tuple(cell_keys))
    cells = cells_of(store, selection) if cell_keys else []
    keys, found = {one.id: one.key for one in cells}, Latest()
    sql = f"""SELECT i.cell_id, s.key || s.sample_id, i.repeat, i.id, i.opinions FROM run_results i
        JOIN samples s ON s.id = i.sample WHERE {scope_sql(selection, cells)}"""
    for cell_id, place, repeat, result_id, opinions in store.all(sql) if cells else ():
        found.setdefault((keys[cell_id], place), {})[repeat] = result_id, opinions and get_opinions(store, opinions)
    return found


def parameters_sent(store: Store, run_id: int) -> Iterator[tuple[Cell, set[str]]]:
    """For each cell whose arm sets parameters, each set of names that its requests were sent with."""
    for one in cells_of(store, Selection(runs=(run_id,))):
        sql = """SELECT DISTINCT r.parameters FROM run_results i JOIN responses r ON r.id = i.response_id
            WHERE i.cell_id = ? AND i.status = 'ok' AND r.endpoint != 'imported'"""
        for (sent,) in store.all(sql, (one.id,)) if one.cell.arm.parameters else ():
            yield one.cell, set(json.loads(sent))


def instruction_results(store: Store, run_id: int) -> Iterator[tuple[Cell, list[str], Opinions]]:
    """For each response that had instructions, their ids and its scores."""
    cells = {one.id: one.cell for one in cells_of(store, Selection(runs=(run_id,)))}
    with_instructions = opinions_sql(store, lambda opinions: opinions.strict)
    for row in store.named(
        f"""SELECT i.cell_id, i.opinions, {SAMPLE} FROM run_results i JOIN samples s ON s.id = i.sample
        WHERE i.cell_id IN {id_list(cells)} AND i.status = 'ok' AND {with_instructions}"""
    ):
        yield (
            cells[row["cell_id"]],
            [rule.id for rule in sample_from(row).instructions],
            get_opinions(store, row["opinions"]),
        )


def scorers(store: Store, run_id: int) -> set[str]:
    sql = """SELECT DISTINCT i.scorer FROM cells c JOIN run_results i ON i.cell_id = c.id
        WHERE c.run_id = ? AND i.status = 'ok'"""
    return {row[0] for row in store.each(sql, (run_id,))}
