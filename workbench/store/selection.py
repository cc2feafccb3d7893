"""Choosing stored results: by run or set-up, by cell, by verdict, by label, by text, and in queue order."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.records import Cell, Condition
from workbench.store.codec import CELL, OVERRULED, cell_from, id_list
from workbench.store.database import Store

# The same rules as Outcome.over and the `results` view.
_CORRECT = (
    "coalesce(CASE WHEN l.rejected THEN 0 ELSE l.correct END, "
    "CASE WHEN j.rejected THEN 0 ELSE j.correct END, i.correct)"
)
_REJECTED = (
    "coalesce(l.rejected, CASE WHEN l.correct THEN 0 END, j.rejected, CASE WHEN j.correct THEN 0 END, i.rejected)"
)
_LABELLED = "coalesce(l.correct, l.rejected, l.flagged) IS NOT NULL"

FILTERS = {
    "all": "1",
    "right": _CORRECT,
    "wrong": f"NOT {_CORRECT} AND NOT {_REJECTED}",
    "rejected": _REJECTED,
    "flagged": "coalesce(l.flagged, j.flagged, i.flagged)",
    "borderline": "i.doubt > 0",
    "failed": "i.status = 'failed'",
    "labelled": _LABELLED,
    "unlabelled": f"i.status = 'ok' AND NOT {_LABELLED}",
    "models disagree": "i.status = 'ok'",
}
_QUEUES = {
    "borderline": ("i.doubt > 0", "max(i.doubt) DESC, min(i.id)"),
    "scorings disagree": (
        "(substr(i.marks, 1, 3) != substr(i.marks, 4, 3) "  # exact, and fuzzy
        "OR j.correct != i.correct OR j.rejected != i.rejected OR j.flagged != i.flagged)",
        "min(i.id)",
    ),
    # A subject is a hash, so its order is random, and the same from one sitting to the next.
    "random audit": ("1", "i.subject"),
}


@dataclass(frozen=True, slots=True)
class Selection:
    """With neither `runs` nor `setups`, it covers the whole database."""

    runs: tuple[int, ...] = ()
    setups: tuple[str, ...] = ()
    """Covers the latest first-repeat result for each of these set-ups and samples, from any run."""
    cell: Cell | None = None
    show: str = "all"
    search: str = ""
    queue: str = "browse"
    """Every queue but "browse" lists each unlabelled text once."""


def cells_of(store: Store, selection: Selection) -> dict[int, tuple[Cell, str]]:
    """The selected cells by id, each with its set-up."""
    where = f"c.run_id IN {id_list(selection.runs)}" if selection.runs else "1"
    if selection.setups:
        where += f" AND c.setup IN ({', '.join('?' * len(selection.setups))})"
    rows = store.all(
        f"SELECT c.id, c.setup, {CELL} FROM cells c JOIN prompts p ON p.id = c.prompt_id WHERE {where} ORDER BY c.id",
        selection.setups,
    )
    cells = {row[0]: (cell_from(row[2:]), row[1]) for row in rows}
    return {key: found for key, found in cells.items() if selection.cell in (None, found[0])}


def scope_sql(selection: Selection, cells: dict[int, tuple[Cell, str]]) -> str:
    """A condition on `items i` for the selection's runs, set-ups and cell."""
    if not (selection.runs or selection.setups or selection.cell):
        return "1"
    if not selection.setups:
        return f"i.cell_id IN {id_list(cells)}"
    by_setup: dict[str, list[int]] = {}
    for cell_id, (_, setup) in cells.items():
        by_setup.setdefault(setup, []).append(cell_id)
    finished = "repeat = 1 AND status IN ('ok', 'failed')"
    alone = [ids[0] for ids in by_setup.values() if len(ids) == 1]
    latest = " UNION ALL ".join(
        f"SELECT max(id) FROM items WHERE cell_id IN {id_list(ids)} AND {finished} GROUP BY sample"
        for ids in by_setup.values()
        if len(ids) > 1
    )
    plain = f"i.cell_id IN {id_list(alone)} AND i.repeat = 1 AND i.status IN ('ok', 'failed')"
    return f"({plain} OR i.id IN ({latest}))" if latest else plain


def _disputed(store: Store, scope: str, cells: dict[int, tuple[Cell, str]]) -> Iterator[int]:
    """The results of questions that different models answered, under one prompt and condition, and not alike."""
    alike: dict[tuple[str, Condition], list[int]] = {}
    for cell_id, (cell, _) in cells.items():
        alike.setdefault((cell.prompt, cell.condition), []).append(cell_id)
    verdict = f"coalesce({_CORRECT}, 0) + 2 * {_REJECTED}"
    for ids in alike.values():
        for (items,) in store.all(
            f"""SELECT group_concat(i.id) FROM items i JOIN cells c ON c.id = i.cell_id {OVERRULED}
            WHERE i.cell_id IN {id_list(ids)} AND i.status = 'ok' AND {scope}
            GROUP BY i.sample HAVING min(c.model) != max(c.model) AND min({verdict}) != max({verdict})"""
        ):
            yield from map(int, items.split(","))


def select_ids(store: Store, selection: Selection) -> list[int]:
    cells = cells_of(store, selection)
    scope = scope_sql(selection, cells)
    joins, where, values = OVERRULED, [scope, "i.status != 'pending'", FILTERS[selection.show]], []
    if selection.show == "models disagree":
        where.append(f"i.id IN {id_list(_disputed(store, scope, cells))}")
    if selection.search:
        escaped = "".join(f"\\{char}" if char in "\\%_" else char for char in selection.search)
        like = "LIKE ? ESCAPE '\\'"
        named = [key for key, (cell, _) in cells.items() if selection.search.lower() in cell.model.lower()]
        joins += " JOIN responses r ON r.id = i.response_id"
        where.append(
            f"(r.raw {like} OR l.note {like} OR i.cell_id IN {id_list(named)} "
            f"OR i.sample IN (SELECT id FROM samples WHERE question {like} OR sample_id = ?))"
        )
        values = [f"%{escaped}%"] * 3 + [selection.search]
    sql = f"FROM items i {joins} WHERE {' AND '.join(where)}"
    if selection.queue == "browse":
        return sorted(row[0] for row in store.all(f"SELECT i.id {sql}", values))
    wanted, order = _QUEUES[selection.queue]
    sql += f" AND i.status = 'ok' AND {wanted}" + ("" if selection.show == "labelled" else f" AND NOT {_LABELLED}")
    return [row[0] for row in store.all(f"SELECT min(i.id) {sql} GROUP BY i.subject ORDER BY {order}", values)]
