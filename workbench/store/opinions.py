"""Each distinct set of opinions is stored once, and results point to it.

There are few of them however many results there are, so counting and filtering need no rule in SQL.
"""

import json
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import lru_cache
from typing import Any

from workbench.records import Diagnostic, Opinion, Opinions, Outcome
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import digest

_KNOWN: dict[int, Opinions] = {}  # an id is made from the content, so it means the same in every database


@lru_cache(maxsize=4096)
def opinions_columns(opinions: Opinions) -> dict[str, Any]:
    """The amount of a doubt is the result's own, so only whether there is any is kept here."""
    given = [[one.source, *astuple(one.outcome), one.doubt > 0] for one in opinions.given]
    code, final = json.dumps([given, sorted(opinions.diagnostics), opinions.strict, opinions.loose]), opinions.final
    return {
        "id": int(digest(code)[:14], 16),
        "code": code,
        "correct": None if opinions.fuzzy.correct is None else final.correct,
        "rejected": final.rejected,
        "flagged": final.flagged,
        "supported": final.supported,
        "borderline": opinions.borderline,
        "labelled": opinions.label is not None,
    }


def put_opinions(store: Store, opinions: Opinions) -> int:
    if any(0 < one.doubt < 1 for one in opinions.given):
        opinions = replace(
            opinions, given=tuple(Opinion(one.source, one.outcome, float(one.doubt > 0)) for one in opinions.given)
        )
    columns = opinions_columns(opinions)
    store.insert("opinions", columns, "IGNORE")
    return int(columns["id"])


def _decoded(code: str) -> Opinions:
    opinions, diagnostics, strict, loose = json.loads(code)
    read = tuple(Opinion(source, Outcome(*said), float(doubt)) for source, *said, doubt in opinions)
    return Opinions(read, frozenset(map(Diagnostic, diagnostics)), strict, loose)


def get_opinions(store: Store, opinions_id: int) -> Opinions:
    if opinions_id not in _KNOWN:
        _KNOWN[opinions_id] = _decoded(store.one("SELECT code FROM opinions WHERE id = ?", (opinions_id,))[0])
    return _KNOWN[opinions_id]


def opinions_sql(store: Store, wanted: Callable[[Opinions], object]) -> str:
    """A condition on `run_results i`."""
    ids = (one for (one,) in store.all("SELECT id FROM opinions") if wanted(get_opinions(store, one)))
    return f"i.opinions IN {id_list(ids)}"


def change_opinions(store: Store, result_id: int, change: Callable[[Opinions], Opinions]) -> None:
    """Nothing happens to a result that has no scores, or is gone."""
    row = store.one("SELECT opinions FROM run_results WHERE id = ? AND status = 'ok'", (result_id,))
    if row:
        changed = put_opinions(store, change(get_opinions(store, row[0])))
        store.execute("UPDATE run_results SET opinions = ? WHERE id = ?", (changed, result_id))
