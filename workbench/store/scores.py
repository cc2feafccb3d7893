"""Each distinct set of opinions is stored once, and results point to it.

There are few of them however many results there are, so counting and filtering need no rule in SQL.
"""

import json
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import lru_cache
from typing import Any

from workbench.records import Opinion, Outcome, Scores, Sign
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import digest

_KNOWN: dict[int, Scores] = {}  # an id is made from the content, so it means the same in every database


@lru_cache(maxsize=4096)
def scores_columns(scores: Scores) -> dict[str, Any]:
    """The amount of a doubt is the result's own, so only whether there is any is kept here."""
    opinions = [[one.source, *astuple(one.outcome), one.doubt > 0] for one in scores.opinions]
    code, final = json.dumps([opinions, sorted(scores.signs), scores.strict, scores.loose]), scores.final
    return {
        "id": int(digest(code)[:14], 16),
        "code": code,
        "correct": None if scores.fuzzy.correct is None else final.correct,
        "rejected": final.rejected,
        "flagged": final.flagged,
        "supported": final.supported,
        "borderline": scores.borderline,
        "labelled": scores.label is not None,
    }


def put_scores(store: Store, scores: Scores) -> int:
    if any(0 < one.doubt < 1 for one in scores.opinions):
        scores = replace(
            scores, opinions=tuple(Opinion(one.source, one.outcome, float(one.doubt > 0)) for one in scores.opinions)
        )
    columns = scores_columns(scores)
    store.insert("scores", columns, "IGNORE")
    return int(columns["id"])


def _decoded(code: str) -> Scores:
    opinions, signs, strict, loose = json.loads(code)
    read = tuple(Opinion(source, Outcome(*said), float(doubt)) for source, *said, doubt in opinions)
    return Scores(read, frozenset(map(Sign, signs)), strict, loose)


def get_scores(store: Store, scores_id: int) -> Scores:
    if scores_id not in _KNOWN:
        _KNOWN[scores_id] = _decoded(store.one("SELECT code FROM scores WHERE id = ?", (scores_id,))[0])
    return _KNOWN[scores_id]


def scores_sql(store: Store, wanted: Callable[[Scores], object]) -> str:
    """A condition on `run_results i`."""
    ids = (one for (one,) in store.all("SELECT id FROM scores") if wanted(get_scores(store, one)))
    return f"i.scores IN {id_list(ids)}"


def change_scores(store: Store, result_id: int, change: Callable[[Scores], Scores]) -> None:
    """Nothing happens to a result that has no scores, or is gone."""
    row = store.one("SELECT scores FROM run_results WHERE id = ? AND status = 'ok'", (result_id,))
    if row:
        changed = put_scores(store, change(get_scores(store, row[0])))
        store.execute("UPDATE run_results SET scores = ? WHERE id = ?", (changed, result_id))
