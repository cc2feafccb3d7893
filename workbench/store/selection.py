"""Choosing stored results: by run or cell, by outcome, by label, by tag, by text, and in queue order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from workbench.records import Arm, Cell, Condition, Diagnostic, Opinions
from workbench.store.annotations import annotations_in_cells
from workbench.store.cells import StoredCell, load_cells
from workbench.store.codec import id_list, text_literal
from workbench.store.database import Store
from workbench.store.label_queues import QUEUES, queue_sql, with_kinds_alternating
from workbench.store.opinions import opinions_sql
from workbench.store.scores import SCORES_WITH_SCORERS
from workbench.store.search import full_scan_is_faster, search_sql

FILTERS = (
    "all",
    "right",
    "wrong",
    "rejected",
    "flagged",
    "unsupported",
    "not retrieved",
    "borderline",
    "failed",
    "labelled",
    "unlabelled",
    "noted",
    "models disagree",
)
_OPINION_FILTERS: dict[str, Callable[[Opinions], object]] = {
    "right": lambda opinions: opinions.final.correct,
    "wrong": lambda opinions: opinions.final.correct is False and not opinions.final.rejected,
    "rejected": lambda opinions: opinions.final.rejected,
    "flagged": lambda opinions: opinions.final.flagged,
    "unsupported": lambda opinions: opinions.final.supported is False,
    "not retrieved": lambda opinions: Diagnostic.NOT_RETRIEVED in opinions.diagnostics,
    "borderline": lambda opinions: opinions.borderline,
    "labelled": lambda opinions: opinions.label is not None,
    "unlabelled": lambda opinions: opinions.label is None,
}
_FINISHED = "i.status IN ('ok', 'failed')"

# These orders choose among results of the same sample and repeat. In both, a failure never hides an earlier answer.
_LATEST_RESULT_FIRST = "candidate.status = 'ok' DESC, candidate.id DESC"
# Among results that reuse one response, a judged one wins, so that reuse does not hide what a judge said.
_LATEST_RESPONSE_FIRST = """
    candidate.status = 'ok' DESC,
    candidate.response_id DESC,
    candidate.sample DESC,
    candidate.opinions IN (SELECT id FROM opinions WHERE instr(code, '"judge:')) DESC,
    candidate.id DESC"""


@dataclass(frozen=True, slots=True)
class Selection:
    """A choice of results. With none of `runs`, `cell_keys` and `cell_ids`, it covers the whole database.

    With `cell_keys` or `cell_ids`, pending results are left out, and where a cell was run more than once, only the
    latest result of each sample and repeat counts.
    """

    runs: tuple[int, ...] = ()
    cell_keys: tuple[str, ...] = ()
    cell_ids: tuple[int, ...] = ()
    cell: Cell | None = None
    tag: tuple[str, str] | None = None
    """The name and value of a tag that the samples must have."""
    show: str = "all"
    """One of `FILTERS`."""
    search: str = ""
    queue: str = "browse"
    """A key of `QUEUES`, or "browse" for every result. A queue lists each text once, until it has a label."""
    arm: Arm | None = None
    result_ids: tuple[int, ...] = ()
    worst_by: str = ""
    """The scorer to sort by. Responses that it could not score come first, and then the worst scores."""
    category: str = ""
    cause: str = ""
    failing: str = ""
    """The scorer to filter by. Only the responses that fail it, or that it could not score, are selected."""


def cells_of(store: Store, selection: Selection) -> list[StoredCell]:
    """Return the selected cells, oldest first."""
    cells = load_cells(store, selection.runs, selection.cell_ids, selection.cell_keys)
    return [
        stored for stored in cells if selection.cell in (None, stored.cell) and selection.arm in (None, stored.cell.arm)
    ]


def scope_sql(selection: Selection, cells: Sequence[StoredCell]) -> str:
    """Return an SQL condition on `run_results i` for the selection's runs, cells and tag."""
    if selection.cell_keys:
        scope = _without_superseded_sql(cells, lambda stored: stored.key, _LATEST_RESULT_FIRST)
    elif selection.cell_ids:
        scope = _without_superseded_sql(cells, lambda stored: stored.cell, _LATEST_RESPONSE_FIRST)
    else:
        scope = f"i.cell_id IN {id_list(stored.id for stored in cells)}"
    if selection.result_ids:
        scope += f" AND i.id IN {id_list(selection.result_ids)}"
    if selection.tag:
        scope += f" AND {_has_tag_sql(*selection.tag)}"
    return scope


def _without_superseded_sql(cells: Sequence[StoredCell], group_by: Callable[[StoredCell], object], order: str) -> str:
    """Return an SQL condition that selects one finished result per sample and repeat in each group of cells."""
    groups: dict[object, list[int]] = defaultdict(list)
    for stored in cells:
        groups[group_by(stored)].append(stored.id)
    run_once = [cell_ids[0] for cell_ids in groups.values() if len(cell_ids) == 1]
    run_again = [cell_ids for cell_ids in groups.values() if len(cell_ids) > 1]

    in_cells_run_once = f"i.cell_id IN {id_list(run_once)} AND {_FINISHED}"
    if not run_again:
        return in_cells_run_once
    winners = " UNION ALL ".join(_first_per_sample_sql(cell_ids, order) for cell_ids in run_again)
    return f"({in_cells_run_once} OR i.id IN ({winners}))"


def _first_per_sample_sql(cell_ids: Sequence[int], order: str) -> str:
    """Return a query for the id of the first finished result, in this order, of each sample and repeat in the cells."""
    return f"""
        SELECT id FROM (
            SELECT
                candidate.id,
                row_number() OVER (PARTITION BY s.key, s.sample_id, candidate.repeat ORDER BY {order}) AS place
            FROM run_results candidate JOIN samples s ON s.id = candidate.sample
            WHERE candidate.cell_id IN {id_list(cell_ids)} AND candidate.status IN ('ok', 'failed')
        )
        WHERE place = 1"""


def _has_tag_sql(name: str, value: str) -> str:
    """Return an SQL condition for the results whose sample has this tag.

    An empty value stands for not having the tag.
    """
    tag_value = f"(SELECT value FROM json_each(s.tags) WHERE key = {text_literal(name)})"
    return f"i.sample IN (SELECT id FROM samples s WHERE coalesce({tag_value}, '') = {text_literal(value)})"


def _ids_where_models_disagree(store: Store, scope: str, cells: Sequence[StoredCell]) -> Iterator[int]:
    """Yield the result ids for samples where arms with the same prompt and condition had different outcomes."""
    comparable: dict[tuple[str, Condition], list[int]] = defaultdict(list)
    for stored in cells:
        comparable[stored.cell.arm.prompt, stored.cell.condition].append(stored.id)
    arm = "c.model || c.own_parameters"
    outcome = "coalesce(v.correct, 0) + 2 * v.rejected"  # 0 is wrong, 1 is right, 2 is rejected
    for cell_ids in comparable.values():
        sql = f"""
            SELECT group_concat(i.id)
            FROM run_results i
            JOIN cells c ON c.id = i.cell_id
            JOIN opinions v ON v.id = i.opinions
            WHERE i.cell_id IN {id_list(cell_ids)} AND i.status = 'ok' AND {scope}
            GROUP BY i.sample
            HAVING min({arm}) != max({arm}) AND min({outcome}) != max({outcome})"""
        for joined_ids in store.column(sql):
            yield from map(int, joined_ids.split(","))


def _failing_sql(scorer: str) -> str:
    return f"""
        SELECT result_id FROM {SCORES_WITH_SCORERS}
        WHERE scorer = {text_literal(scorer)} AND (value IS NULL OR NOT is_rate OR value != 1 - lower_is_better)"""


def _worst_first_sql(scorer: str) -> str:
    return f"""(
        SELECT coalesce(value * (1 - 2 * lower_is_better), -1e999) FROM {SCORES_WITH_SCORERS}
        WHERE result_id = i.id AND scorer = {text_literal(scorer)}) NULLS LAST, i.id"""


def _filter_conditions(store: Store, selection: Selection, cells: Sequence[StoredCell]) -> list[str]:
    """Return SQL conditions on `run_results i` for the selection's scope and its `show` filter."""
    scope = scope_sql(selection, cells)
    if selection.show == "failed":
        return [scope, "i.status = 'failed'"]
    conditions = [scope, _FINISHED]
    if selection.failing:
        conditions.append(f"i.id IN ({_failing_sql(selection.failing)})")
    if selection.category or selection.show == "noted":
        found = annotations_in_cells(store, [stored.id for stored in cells]).items()
        wanted = (
            key for key, one in found if (one.category == selection.category if selection.category else one.has_note)
        )
        conditions.append(f"i.id IN {id_list(wanted)}")
    if selection.cause:
        conditions.append(f"i.id IN (SELECT result_id FROM causes WHERE cause = {text_literal(selection.cause)})")
    if selection.show in _OPINION_FILTERS:
        conditions.append(opinions_sql(store, _OPINION_FILTERS[selection.show]))
    elif selection.show == "models disagree":
        conditions.append(f"i.id IN {id_list(_ids_where_models_disagree(store, scope, cells))}")
    return conditions


def select_ids(store: Store, selection: Selection) -> list[int]:
    """Return the ids of the selected finished results, in plan order or in the order of the selection's queue."""
    cells = cells_of(store, selection)
    table = "run_results i"
    conditions = _filter_conditions(store, selection, cells)
    if selection.search:
        if full_scan_is_faster(store, cells):
            table = "run_results i NOT INDEXED"
            conditions.insert(0, search_sql(selection.search, cells, full_scan=True))
        else:
            conditions.append(search_sql(selection.search, cells, full_scan=False))
    where = " AND ".join(conditions)

    if selection.queue == "browse" and selection.worst_by:
        return store.column(f"SELECT i.id FROM {table} WHERE {where} ORDER BY {_worst_first_sql(selection.worst_by)}")
    if selection.queue == "browse":
        return sorted(_fetch_ids(store, f"SELECT i.id FROM {table} WHERE {where}"))
    queue = QUEUES[selection.queue]
    sql = f"""
        SELECT min(i.id) AS id FROM {table}
        WHERE {where} AND {queue_sql(store, queue, cells)}
        GROUP BY i.subject
        ORDER BY {queue.order_by}"""
    ids = _fetch_ids(store, sql)
    return with_kinds_alternating(store, ids) if queue.alternates_kinds else ids


def _fetch_ids(store: Store, sql: str) -> list[int]:
    """Return a query's `id` column. It is fetched as one string, which is several times faster than row by row."""
    (joined_ids,) = store.one(f"SELECT group_concat(id) FROM ({sql})")
    if not joined_ids:
        return []
    return list(map(int, joined_ids.split(",")))


def tag_values(store: Store, selection: Selection) -> dict[str, list[str]]:
    """Return the tags of the selected samples, each with its values, all sorted."""
    scope = scope_sql(selection, cells_of(store, selection))
    sql = f"""
        SELECT DISTINCT tag.key, tag.value
        FROM samples s, json_each(s.tags) tag
        WHERE s.tags != '{{}}' AND s.id IN (SELECT sample FROM run_results i WHERE {scope})
        ORDER BY tag.key, tag.value"""
    values_by_tag: dict[str, list[str]] = {}
    for name, value in store.all(sql):
        values_by_tag.setdefault(name, []).append(value)
    return values_by_tag


def ids_with_opinions(store: Store, selection: Selection, wanted: Callable[[Opinions], object]) -> list[int]:
    """Return the ids of the answered results in the selection's scope whose opinions satisfy `wanted`."""
    scope = scope_sql(selection, cells_of(store, selection))
    sql = f"SELECT i.id FROM run_results i WHERE {scope} AND i.status = 'ok' AND {opinions_sql(store, wanted)}"
    return sorted(_fetch_ids(store, sql))
