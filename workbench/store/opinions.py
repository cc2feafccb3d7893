"""Interned opinions: each distinct `Opinions` value is stored once, and results point to it.

There are few of them however many results there are, so counting and filtering need no scoring rule in SQL.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, astuple, replace
from functools import lru_cache
from typing import Any

from workbench.records import Diagnostic, Opinion, Opinions, Outcome
from workbench.records.opinions import ASPECTS
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import digest

_ID_HEX_DIGITS = 14  # 56 bits, which fit a SQLite integer
_CACHE: dict[int, Opinions] = {}  # an id is a hash of the content, so it means the same in every database


def _encode(opinions: Opinions) -> str:
    """Return the opinions as JSON. Only whether there is doubt is kept, since its amount is stored with each result."""
    given = [{"source": one.source, **asdict(one.outcome), "doubt": one.doubt > 0} for one in opinions.given]
    checks = {"strict": opinions.strict, "loose": opinions.loose}
    return json.dumps({"given": given, "diagnostics": sorted(opinions.diagnostics), **checks})


def _decode(code: str) -> Opinions:
    fields = json.loads(code)
    given = tuple(
        Opinion(entry["source"], Outcome(*map(entry.get, ASPECTS)), float(entry["doubt"])) for entry in fields["given"]
    )
    return Opinions(given, frozenset(map(Diagnostic, fields["diagnostics"])), fields["strict"], fields["loose"])


def _id_of(opinions: Opinions) -> int:
    """Return a hash of the opinions. Databases store it, so its computation must never change."""
    given = [[opinion.source, *astuple(opinion.outcome), opinion.doubt > 0] for opinion in opinions.given]
    content = json.dumps([given, sorted(opinions.diagnostics), opinions.strict, opinions.loose])
    return int(digest(content)[:_ID_HEX_DIGITS], 16)


@lru_cache(maxsize=4096)
def _opinions_columns(opinions: Opinions) -> dict[str, Any]:
    final = opinions.final
    return {
        "id": _id_of(opinions),
        "code": _encode(opinions),
        "correct": None if opinions.fuzzy.correct is None else final.correct,
        "rejected": final.rejected,
        "flagged": final.flagged,
        "supported": final.supported,
        "borderline": opinions.borderline,
        "labelled": opinions.label is not None,
    }


def _with_doubt_as_flag(opinions: Opinions) -> Opinions:
    """Return the opinions with each doubt rounded up to 1, so that opinions stored identically share a cache entry."""
    if not any(0 < opinion.doubt < 1 for opinion in opinions.given):
        return opinions
    given = tuple(Opinion(opinion.source, opinion.outcome, float(opinion.doubt > 0)) for opinion in opinions.given)
    return replace(opinions, given=given)


def put_opinions(store: Store, opinions: Opinions) -> int:
    """Store the opinions if they are new, and return their id."""
    columns = _opinions_columns(_with_doubt_as_flag(opinions))
    store.insert("opinions", columns, "IGNORE")
    return int(columns["id"])


def get_opinions(store: Store, opinions_id: int) -> Opinions:
    if opinions_id not in _CACHE:
        (code,) = store.one("SELECT code FROM opinions WHERE id = ?", (opinions_id,))
        _CACHE[opinions_id] = _decode(code)
    return _CACHE[opinions_id]


def opinions_of_result(store: Store, result_id: int) -> Opinions | None:
    """Return a result's stored opinions, or None if it is pending, failed or deleted."""
    row = store.one("SELECT opinions FROM run_results WHERE id = ? AND status = 'ok'", (result_id,))
    return get_opinions(store, row[0]) if row else None


def opinions_sql(store: Store, predicate: Callable[[Opinions], object]) -> str:
    """Return an SQL condition on `run_results i` for the results whose opinions satisfy the predicate."""
    all_ids = store.column("SELECT id FROM opinions")
    matching_ids = [opinions_id for opinions_id in all_ids if predicate(get_opinions(store, opinions_id))]
    return f"i.opinions IN {id_list(matching_ids)}"


def change_opinions(store: Store, result_id: int, change: Callable[[Opinions], Opinions]) -> None:
    """Apply `change` to a result's opinions. Do nothing if the result is pending, failed or deleted."""
    opinions = opinions_of_result(store, result_id)
    if opinions is None:
        return
    opinions_id = put_opinions(store, change(opinions))
    store.execute("UPDATE run_results SET opinions = ? WHERE id = ?", (opinions_id, result_id))
