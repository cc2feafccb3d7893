"""Choosing stored results: by run or cell, by verdict, by label, by tag, by text, and in queue order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.records import Cell, Condition, Diagnostic, Opinions
from workbench.store.codec import CELL, cell_from, id_list
from workbench.store.database import Store
from workbench.store.opinions import opinions_sql
from workbench.suites import TASKS

_BY_SCORES: dict[str, Callable[[Opinions], object]] = {
    "right": lambda opinions: opinions.final.correct,
    "wrong": lambda opinions: opinions.final.correct is False and not opinions.final.rejected,
    "rejected": lambda opinions: opinions.final.rejected,
    "flagged": lambda opinions: opinions.final.flagged,
    "borderline": lambda opinions: opinions.borderline,
    "labelled": lambda opinions: opinions.label,
    "unlabelled": lambda opinions: not opinions.label,
}
FILTERS = ("all", *list(_BY_SCORES)[:5], "failed", "labelled", "unlabelled", "models disagree")
_QUEUES: dict[str, tuple[Callable[[Opinions, bool], object], str]] = {
    "borderline": (
        lambda opinions, waits: (opinions.borderline and waits) or Diagnostic.STALE_LABEL in opinions.diagnostics,
        "max(i.doubt) DESC, min(i.id)",
    ),
    "scorings disagree": (
        lambda opinions, waits: waits and any(one.outcome.differs_from(opinions.fuzzy) for one in opinions.given),
        "min(i.id)",
    ),
    "disputed": (lambda opinions, waits: Diagnostic.DISPUTED in opinions.diagnostics, "min(i.id)"),
    # A subject is a hash, so its order is random, and the same from one sitting to the next.
    "random audit": (lambda opinions, waits: waits, "i.subject"),
}
"""Whether scores belong in it, given whether they wait for a label; and its order."""


@dataclass(frozen=True, slots=True)
class Selection:
    """With none of `runs`, `cell_keys` and `cell_ids`, it covers the whole database."""

    runs: tuple[int, ...] = ()
    cell_keys: tuple[str, ...] = ()
    cell_ids: tuple[int, ...] = ()
    """By key or by id: where a cell was run more than once, the latest result of each sample and repeat counts."""
    cell: Cell | None = None
    tag: tuple[str, str] | None = None
    show: str = "all"
    search: str = ""
    queue: str = "browse"
    """Every queue but "browse" lists each text once, while it waits for a label."""


class StoredCell(NamedTuple):
    id: int
    run_id: int
    key: str
    """Equal wherever the same requests would be made."""
    cell: Cell
    dataset: str
    language: str
    real_noise: float | None

    @property
    def misnamed(self) -> bool:
        """Whether its documents could not give its noise rate."""
        return self.real_noise is not None and abs(self.real_noise - (self.cell.condition.noise or 0)) >= 0.02


def cells_of(store: Store, selection: Selection) -> list[StoredCell]:
    where = f"c.run_id IN {id_list(selection.runs)}" if selection.runs else "1"
    if selection.cell_ids:
        where += f" AND c.id IN {id_list(selection.cell_ids)}"
    if selection.cell_keys:
        where += f" AND c.key IN ({', '.join('?' * len(selection.cell_keys))})"
    rows = store.named(
        f"""SELECT c.id, c.run_id, c.key, c.dataset, c.language, c.real_noise, {CELL} FROM cells c
        JOIN prompts p ON p.id = c.prompt_id WHERE {where} ORDER BY c.id""",
        selection.cell_keys,
    )
    found = (
        StoredCell(
            row["id"], row["run_id"], row["key"], cell_from(row), row["dataset"], row["language"], row["real_noise"]
        )
        for row in rows
    )
    return [one for one in found if selection.cell in (None, one.cell)]


def quoted(text: str) -> str:
    """As an SQL literal, whatever it holds."""
    return f"CAST(X'{text.encode('utf-8', 'replace').hex()}' AS TEXT)"


def tag_sql(name: str) -> str:
    """The value of a tag of `samples s`, or an empty text."""
    return f"coalesce((SELECT value FROM json_each(s.tags) WHERE key = {quoted(name)}), '')"


def scope_sql(selection: Selection, cells: Sequence[StoredCell]) -> str:
    """A condition on `run_results i` for the selection's runs, cells and tag."""
    tagged = ""
    if selection.tag:
        name, value = selection.tag
        tagged = f" AND i.sample IN (SELECT id FROM samples s WHERE {tag_sql(name)} = {quoted(value)})"
    if not (selection.cell_keys or selection.cell_ids):
        return f"i.cell_id IN {id_list(one.id for one in cells)}{tagged}"
    alike: dict[object, list[int]] = {}
    for one in cells:
        alike.setdefault(one.key if selection.cell_keys else one.cell, []).append(one.id)
    # A failure does not hide an earlier answer. Nor, by id, does a reused response hide what a judge said of it.
    judged = """(SELECT instr(code, '"judge:') > 0 FROM opinions WHERE id = o.opinions)"""
    rank = "o.id" if selection.cell_keys else f"printf('%15d%15d%d%15d', o.response_id, o.sample, {judged}, o.id)"
    latest = " UNION ALL ".join(
        f"""SELECT id FROM (SELECT o.id, max(printf('%d%50s', status = 'ok', {rank})) FROM run_results o
        JOIN samples s ON s.id = o.sample WHERE cell_id IN {id_list(ids)} AND status IN ('ok', 'failed')
        GROUP BY s.key, s.sample_id, repeat)"""
        for ids in alike.values()
        if len(ids) > 1
    )
    plain = (
        f"i.cell_id IN {id_list(ids[0] for ids in alike.values() if len(ids) == 1)} AND i.status IN ('ok', 'failed')"
    )
    return (f"({plain} OR i.id IN ({latest}))" if latest else plain) + tagged


def _models_disagree(store: Store, scope: str, cells: Sequence[StoredCell]) -> Iterator[int]:
    """The results of questions that different arms answered, under one prompt and condition, and not alike."""
    alike: dict[tuple[str, Condition], list[int]] = {}
    for one in cells:
        alike.setdefault((one.cell.arm.prompt, one.cell.condition), []).append(one.id)
    verdict, arm = "coalesce(v.correct, 0) + 2 * v.rejected", "c.model || c.own_parameters"
    for ids in alike.values():
        for (found,) in store.all(
            f"""SELECT group_concat(i.id) FROM run_results i JOIN cells c ON c.id = i.cell_id
            JOIN opinions v ON v.id = i.opinions WHERE i.cell_id IN {id_list(ids)} AND i.status = 'ok' AND {scope}
            GROUP BY i.sample HAVING min({arm}) != max({arm}) AND min({verdict}) != max({verdict})"""
        ):
            yield from map(int, found.split(","))


def _hold_much(store: Store, cells: Sequence[StoredCell]) -> bool:
    """Whether a quarter of all results are theirs. Reading the tables through is then quicker than any index."""
    sql = f"""SELECT 1 FROM run_results WHERE cell_id IN {id_list(one.id for one in cells)}
        LIMIT 1 OFFSET (SELECT coalesce(max(id), 0) / 4 FROM run_results)"""
    return store.one(sql) is not None


def _search_sql(words: str, cells: Sequence[StoredCell], through: bool) -> str:
    escaped = "".join(f"\\{char}" if char in "\\%_" else char for char in words)
    like = f"LIKE {quoted(f'%{escaped}%')} ESCAPE '\\'"
    named = (one.id for one in cells if words.lower() in one.cell.arm.model.lower())
    said = (
        f"i.response_id IN (SELECT id FROM responses WHERE raw {like})"
        if through
        else f"(SELECT raw {like} FROM responses WHERE id = i.response_id)"
    )
    return f"""(i.cell_id IN {id_list(named)}
        OR i.sample IN (SELECT id FROM samples WHERE question {like} OR sample_id = {quoted(words)})
        OR i.id IN (SELECT o.id FROM labels l CROSS JOIN run_results o ON o.subject = l.subject WHERE l.note {like})
        OR {said})"""


def select_ids(store: Store, selection: Selection) -> list[int]:
    cells = cells_of(store, selection)
    scope, show = scope_sql(selection, cells), selection.show
    where = [scope, "i.status = 'failed'" if show == "failed" else "i.status IN ('ok', 'failed')"]
    if show in _BY_SCORES:
        where.append(opinions_sql(store, _BY_SCORES[show]))
    elif show == "models disagree":
        where.append(f"i.id IN {id_list(_models_disagree(store, scope, cells))}")
    through = bool(selection.search) and _hold_much(store, cells)
    if selection.search:
        where.insert(0 if through else len(where), _search_sql(selection.search, cells, through))
    sql = f"FROM run_results i {'NOT INDEXED' if through else ''} WHERE {' AND '.join(where)}"
    if selection.queue == "browse":
        return sorted(_ids(store, f"SELECT i.id {sql}"))
    wanted, order = _QUEUES[selection.queue]
    asking: dict[tuple[str, ...], list[int]] = {}
    for one in cells:
        asking.setdefault(TASKS[one.cell.condition.task].asks(one.cell.condition), []).append(one.id)

    def queued(asked: tuple[str, ...]) -> str:
        own = f"+i.cell_id IN {id_list(asking[asked])} AND " if len(asking) > 1 else ""
        return own + opinions_sql(store, lambda opinions: wanted(opinions, opinions.unanswered(asked) != []))

    waiting = " OR ".join(map(queued, asking)) or "0"
    return _ids(store, f"SELECT min(i.id) AS id {sql} AND ({waiting}) GROUP BY i.subject ORDER BY {order}")


def _ids(store: Store, sql: str) -> list[int]:
    """As one text, which is several times quicker than a row for each."""
    (joined,) = store.one(f"SELECT group_concat(id) FROM ({sql})")
    return list(map(int, joined.split(","))) if joined else []


def tag_values(store: Store, selection: Selection) -> dict[str, list[str]]:
    """The tags of the selected samples, each with its values."""
    found: dict[str, list[str]] = {}
    for name, value in store.all(
        f"""SELECT DISTINCT t.key, t.value FROM samples s, json_each(s.tags) t WHERE s.tags != '{{}}' AND s.id IN
        (SELECT sample FROM run_results i WHERE {scope_sql(selection, cells_of(store, selection))}) ORDER BY 1, 2"""
    ):
        found.setdefault(name, []).append(value)
    return found


def questions_of(store: Store, cell_id: int) -> list[tuple[str, str, str]]:
    """The id, the key and the file's own expected answer of each of a cell's samples."""
    sql = """SELECT sample_id, key, json_extract(details, '$[0]') FROM samples
        WHERE id IN (SELECT sample FROM run_results WHERE cell_id = ?)"""
    return store.all(sql, (cell_id,))
