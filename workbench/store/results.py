"""Reading results back: whole, or without their texts for analysis."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.records import Cell, Judgement, Label, Opinions, Result, Score
from workbench.scoring.matching.reasoning import NO_ANSWER
from workbench.store.causes import findings_of
from workbench.store.cells import cells_of_run
from workbench.store.codec import (
    CELL_COLUMNS,
    REQUEST_COLUMNS,
    RESPONSE_COLUMNS,
    SAMPLE_COLUMNS,
    Row,
    cell_from,
    documents_from,
    edit_from,
    id_list,
    response_from,
    sample_from,
)
from workbench.store.database import Store
from workbench.store.judgements import judgements_of_results
from workbench.store.labels import get_labels, labels_on
from workbench.store.opinions import get_opinions, opinions_sql
from workbench.store.scores import score_values_in_cells, scores_of_results
from workbench.store.selection import Selection, cells_of, scope_sql, select_ids

_PAGE_SIZE = 100


class BriefResult(NamedTuple):
    """A result without its texts. `brief_results` selects its columns in the order of these fields."""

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
    """The time and cost of each stage of an application, as JSON."""
    error: str | None
    has_gold: bool
    """Whether the sample says which documents should be retrieved."""
    reports_documents: bool
    """Whether the response says which documents were retrieved."""
    scores: Mapping[str, float | None]
    """The value of each score, by scorer. A value is None if the scorer failed."""

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


def brief_results(store: Store, selection: Selection) -> Iterator[BriefResult]:
    """Yield the results in the selection's scope, in plan order, pending ones included."""
    stored_cells = cells_of(store, selection)
    cells = {stored.id: stored.cell for stored in stored_cells}
    scores = score_values_in_cells(store, cells)
    sql = f"""
        SELECT
            i.id, i.cell_id, i.status, i.opinions, s.key, s.sample_id, i.repeat, i.request_id,
            r.latency_s, r.first_token_s, r.waited_s, r.input_tokens, r.output_tokens, r.reasoning_tokens,
            r.cost_usd, r.output_cost_usd, r.stages,
            CASE WHEN i.status = 'failed' THEN coalesce(r.error, '{NO_ANSWER}') END,
            s.gold IS NOT NULL, r.retrieved IS NOT NULL
        FROM run_results i
        JOIN samples s ON s.id = i.sample
        LEFT JOIN responses r ON r.id = i.response_id
        WHERE {scope_sql(selection, stored_cells)}
        ORDER BY i.id"""
    for result_id, cell_id, status, opinions_id, *other_columns in store.each(sql):
        opinions = get_opinions(store, opinions_id) if opinions_id else None
        result_scores = scores.get(result_id, {})
        yield BriefResult._make((result_id, cells[cell_id], status, opinions, *other_columns, result_scores))


def _result_from(
    store: Store, row: Row, scores: Mapping[str, Score], judgements: Sequence[tuple[str, Judgement]]
) -> Result:
    sample = sample_from(row)
    labels: tuple[Label, ...] = ()
    if row["has_labels"]:
        labels = labels_on(store, get_labels(store, row["subject"]), sample)
    has_response = bool(row["identity"])
    return Result(
        id=row["id"],
        run_id=row["run_id"],
        cell=cell_from(row),
        repeat=row["repeat"],
        sample=sample,
        documents=documents_from(row),
        messages=json.loads(row["messages"]),
        response=response_from(row) if has_response else None,
        opinions=get_opinions(store, row["opinions"]) if row["opinions"] else None,
        labels=labels,
        subject=row["subject"] or "",
        reason=row["reason"] or "",
        identity=row["identity"] or "",
        endpoint=row["endpoint"] or "",
        scores=scores,
        edit=edit_from(row),
        judgements=tuple(judgement for shown, judgement in judgements if shown in ("", sample.expectation)),
    )


def load_results(store: Store, ids: Sequence[int]) -> list[Result]:
    """Return complete results, in the order of `ids`. Deleted results are left out."""
    if not ids:
        return []
    scores = scores_of_results(store, ids)
    judgements = judgements_of_results(store, ids)
    findings = findings_of(store, ids)
    sql = f"""
        SELECT
            i.id, c.run_id, i.repeat, i.opinions, i.subject, i.reason, r.identity, r.endpoint,
            {REQUEST_COLUMNS}, {CELL_COLUMNS}, {SAMPLE_COLUMNS}, {RESPONSE_COLUMNS},
            EXISTS (SELECT 1 FROM labels WHERE subject = i.subject) AS has_labels
        FROM run_results i
        JOIN cells c ON c.id = i.cell_id
        JOIN prompts p ON p.id = c.prompt_id
        JOIN samples s ON s.id = i.sample
        JOIN requests q ON q.id = i.request_id
        LEFT JOIN responses r ON r.id = i.response_id
        WHERE i.id IN {id_list(ids)}"""
    by_id = {}
    for row in store.named(sql):
        result_id = row["id"]
        result = _result_from(store, row, scores.get(result_id, {}), judgements.get(result_id, ()))
        by_id[result_id] = replace(result, finding=findings[result_id]) if result_id in findings else result
    return [by_id[result_id] for result_id in ids if result_id in by_id]


def each_result(store: Store, selection: Selection) -> Iterator[Result]:
    """Yield the selected results."""
    return results_of(store, select_ids(store, selection))


def results_of(store: Store, ids: Sequence[int]) -> Iterator[Result]:
    """Yield these results, loading a page at a time to limit memory use."""
    for start in range(0, len(ids), _PAGE_SIZE):
        yield from load_results(store, ids[start : start + _PAGE_SIZE])


Latest = dict[tuple[str, str], dict[int, tuple[int, Opinions | None]]]
"""Each result's id and its opinions (None if it failed), by (cell key, `place_of` the sample) and then by repeat."""


def place_of(sample_id: str, sample_key: str) -> str:
    """Return a key for one sample that is the same in every run."""
    return sample_key + sample_id


def latest(store: Store, cell_keys: Sequence[str]) -> Latest:
    """Return the latest result of each sample and repeat in the cells with these keys."""
    if not cell_keys:
        return {}
    selection = Selection(cell_keys=tuple(cell_keys))
    cells = cells_of(store, selection)
    if not cells:
        return {}
    key_of_cell = {stored.id: stored.key for stored in cells}
    sql = f"""
        SELECT i.cell_id, s.key || s.sample_id AS place, i.repeat, i.id, i.opinions
        FROM run_results i JOIN samples s ON s.id = i.sample
        WHERE {scope_sql(selection, cells)}"""
    latest_results: Latest = {}
    for cell_id, place, repeat, result_id, opinions_id in store.all(sql):
        opinions = get_opinions(store, opinions_id) if opinions_id else None
        by_repeat = latest_results.setdefault((key_of_cell[cell_id], place), {})
        by_repeat[repeat] = (result_id, opinions)
    return latest_results


def parameters_sent(store: Store, run_id: int) -> Iterator[tuple[Cell, set[str]]]:
    """Yield each cell whose arm sets parameters, with each set of parameter names that was really sent."""
    sql = """
        SELECT DISTINCT r.parameters FROM run_results i JOIN responses r ON r.id = i.response_id
        WHERE i.cell_id = ? AND i.status = 'ok' AND r.endpoint != 'imported'"""
    for stored in cells_of_run(store, run_id):
        if not stored.cell.arm.parameters:
            continue
        for parameters_json in store.column(sql, (stored.id,)):
            yield stored.cell, set(json.loads(parameters_json))


def instruction_results(store: Store, run_id: int) -> Iterator[tuple[int, Cell, list[str], Opinions]]:
    """Yield the id, cell, instruction ids and opinions of each of a run's results that had instructions."""
    cells = {stored.id: stored.cell for stored in cells_of_run(store, run_id)}
    has_instructions = opinions_sql(store, lambda opinions: opinions.strict != "")
    sql = f"""
        SELECT i.id AS result_id, i.cell_id, i.opinions, {SAMPLE_COLUMNS}
        FROM run_results i JOIN samples s ON s.id = i.sample
        WHERE i.cell_id IN {id_list(cells)} AND i.status = 'ok' AND {has_instructions}"""
    for row in store.named(sql):
        instruction_ids = [instruction.id for instruction in sample_from(row).instructions]
        yield row["result_id"], cells[row["cell_id"]], instruction_ids, get_opinions(store, row["opinions"])


class SampleIdentity(NamedTuple):
    key: str
    id: str
    has_own_id: bool
    answer_json: str


def sample_identities(store: Store, run_id: int) -> list[SampleIdentity]:
    """Return what identifies each of a run's samples, apart from its wording."""
    sql = """
        SELECT DISTINCT key, sample_id, has_own_id, json_extract(details, '$.answer') FROM samples
        WHERE id IN (SELECT i.sample FROM cells c JOIN run_results i ON i.cell_id = c.id WHERE c.run_id = ?)"""
    return list(map(SampleIdentity._make, store.all(sql, (run_id,))))


def runs_by_rules(store: Store) -> dict[str, set[int]]:
    """Return the ids of the runs in which each version of the scoring rules has scored any result."""
    # Each step is one lookup in the index, so the time does not grow with the number of results.
    next_version = "SELECT min(scorer) FROM run_results WHERE scorer > ?"
    runs_sql = """
        SELECT DISTINCT run_id FROM cells c
        WHERE EXISTS (SELECT 1 FROM run_results INDEXED BY results_by_rules WHERE scorer = ? AND cell_id = c.id)"""
    run_ids = {}
    version = ""
    while version := store.one(next_version, (version,))[0]:
        run_ids[version] = set(store.column(runs_sql, (version,)))
    return run_ids
