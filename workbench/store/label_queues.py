"""The queues of responses to label: which results are in each, and in what order."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

from workbench.records import Diagnostic, Opinions
from workbench.store.cells import StoredCell
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.store.opinions import opinions_sql
from workbench.suites import task_of


class LabelQueue(NamedTuple):
    includes: Callable[[Sequence[str], Opinions], bool]
    """A function that says whether a response is in the queue, given its task's aspects and its opinions."""
    order_by: str
    """The SQL order, for `run_results i` grouped by subject."""
    about: str
    alternates_kinds: bool = False


def _needs_label(asked: Sequence[str], opinions: Opinions) -> bool:
    return bool(opinions.unanswered(asked))


def _is_borderline(asked: Sequence[str], opinions: Opinions) -> bool:
    if Diagnostic.STALE_LABEL in opinions.diagnostics:
        return True
    return opinions.borderline and _needs_label(asked, opinions)


def _scorings_disagree(asked: Sequence[str], opinions: Opinions) -> bool:
    if not _needs_label(asked, opinions):
        return False
    return any(opinion.outcome.differs_from(opinions.fuzzy) for opinion in opinions.given)


def _is_disputed(asked: Sequence[str], opinions: Opinions) -> bool:
    return Diagnostic.DISPUTED in opinions.diagnostics


AUDIT = "random audit"
QUEUES = {
    "borderline": LabelQueue(
        _is_borderline,
        order_by="max(i.doubt) DESC, min(i.id)",
        about="the scoring is unsure (each kind of doubt in turn)",
        alternates_kinds=True,
    ),
    "scorings disagree": LabelQueue(
        _scorings_disagree, order_by="min(i.id)", about="text match, offline scoring and judge disagree"
    ),
    "disputed": LabelQueue(_is_disputed, order_by="min(i.id)", about="people's labels differ, and yours decides"),
    # A subject is a hash, so its order is random, and the same in every session.
    AUDIT: LabelQueue(_needs_label, order_by="i.subject", about="a random sample, which gives a corrected rate"),
}


def queue_sql(store: Store, queue: LabelQueue, cells: Sequence[StoredCell]) -> str:
    """Return an SQL condition on `run_results i` that tells which of these cells' results are in the queue."""
    cell_ids_by_aspects: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for stored in cells:
        condition = stored.cell.condition
        asked = task_of(condition).asks(condition)
        cell_ids_by_aspects[asked].append(stored.id)

    alternatives = []
    for asked, cell_ids in cell_ids_by_aspects.items():
        in_queue = opinions_sql(store, partial(queue.includes, asked))
        if len(cell_ids_by_aspects) > 1:
            # The unary plus keeps SQLite from choosing an index for this term.
            in_queue = f"+i.cell_id IN {id_list(cell_ids)} AND {in_queue}"
        alternatives.append(in_queue)
    if not alternatives:
        return "FALSE"
    return f"({' OR '.join(alternatives)})"


def kinds_of_doubt(store: Store, result_ids: Sequence[int]) -> dict[int, str]:
    """Return each result's kind of doubt: the first reason for it, without its quotations and numbers."""
    rows = store.all(f"SELECT id, coalesce(reason, '') FROM run_results WHERE id IN {id_list(result_ids)}")
    return {result_id: re.sub(r'".*?"(?![^\s,;:)])|\d+', "", reason).partition(";")[0] for result_id, reason in rows}


def with_kinds_alternating(store: Store, result_ids: Sequence[int]) -> list[int]:
    """Reorder the results so that each kind of doubt has a turn before any has another."""
    kinds = kinds_of_doubt(store, result_ids)
    by_kind = defaultdict(list)
    for result_id in result_ids:
        by_kind[kinds[result_id]].append(result_id)
    return list(filter(None, chain.from_iterable(zip_longest(*by_kind.values()))))
