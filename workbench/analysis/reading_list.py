"""The logged responses that are most worth reading, where no expected answer says which are wrong."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from workbench import scoring, suites
from workbench.config import PhraseSettings
from workbench.records import Diagnostic, Result
from workbench.store.database import Store
from workbench.store.results import BriefResult, results_of
from workbench.suites import logs
from workbench.text import listed_briefly

MOST_CHECKED = 1000
"""The number of responses whose support is checked at once. The latest are chosen."""
_MOST_LISTED = 30


class WorthReading(NamedTuple):
    result: Result
    reasons: tuple[str, ...]
    support_doubt: float | None


class ReadingList(NamedTuple):
    items: list[WorthReading]
    unchecked: int
    """The number of earlier responses whose names and numbers were not checked."""


def _examined(result: Result, settings: PhraseSettings) -> WorthReading:
    assert result.opinions
    raw = result.attempt.response.raw
    support = suites.support_of(result, suites.score_attempt(result.attempt, settings))
    citations = scoring.wrong_citations(result.attempt)
    terms = [
        term
        for term in (support.unsourced if support else ())
        if not any(one.start <= term.start < one.end for one in citations)
    ]
    reasons = []
    if terms and result.opinions.final.supported is not True:
        quoted = dict.fromkeys(f'"{raw[term.start : term.end]}"' for term in terms)
        reasons.append(f"unsupported names or numbers: {listed_briefly(list(quoted))}")
    if citations:
        reasons.append(
            f"bad citation: {listed_briefly(list(dict.fromkeys(raw[one.start : one.end] for one in citations)))}"
        )
    if result.opinions.final.rejected:
        reasons.append("refusal")
    return WorthReading(result, tuple(reasons), support.doubt if support else None)


def _each_kind_in_turn(items: Sequence[WorthReading]) -> Iterator[WorthReading]:
    by_kind: dict[str, list[WorthReading]] = {}
    for item in sorted(items, key=lambda item: (len(item.reasons), item.support_doubt or 0), reverse=True):
        by_kind.setdefault(item.reasons[0].partition(":")[0], []).append(item)
    return filter(None, chain.from_iterable(zip_longest(*by_kind.values())))


def reading_list(store: Store, rows: Sequence[BriefResult], settings: PhraseSettings) -> ReadingList:
    """Return the responses with unsupported names or numbers, a bad citation or a refusal. Each text appears once."""
    logged = [(row.id, row.opinions) for row in rows if row.opinions and row.cell.condition.task == logs.TASK.name]
    earlier = logged[:-MOST_CHECKED]
    ids = [key for key, opinions in earlier if Diagnostic.WRONG_CITATION in opinions.diagnostics][:_MOST_LISTED]
    ids += [key for key, opinions in earlier if opinions.final.rejected][:_MOST_LISTED]
    ids += [key for key, _ in logged[-MOST_CHECKED:]]
    distinct = {result.subject: result for result in results_of(store, ids)}
    items = [item for result in distinct.values() if (item := _examined(result, settings)).reasons]
    return ReadingList(list(islice(_each_kind_in_turn(items), _MOST_LISTED)), len(earlier))
