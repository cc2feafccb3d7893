"""The offline check of whether documents support a stored response. It runs on demand, so it slows no run."""

from workbench.analysis.reading_list import MOST_CHECKED
from workbench.config import PhraseSettings
from workbench.engine.grading.rescoring import verdict_of
from workbench.store.database import Store
from workbench.store.results import results_of
from workbench.store.selection import Selection, ids_with_opinions
from workbench.suites import support_of


def least_supported(store: Store, selection: Selection, settings: PhraseSettings) -> list[int]:
    """Return the ids of recent responses that have no support label, the least supported first.

    Each distinct text appears once.
    """
    ids = ids_with_opinions(store, selection, lambda opinions: opinions.unanswered(["supported"]))
    doubts: dict[str, tuple[float, int]] = {}
    for result in results_of(store, ids[-MOST_CHECKED:]):
        verdict = verdict_of(result, settings) if result.attempt.sources and result.subject not in doubts else None
        if verdict and (support := support_of(result, verdict)):
            doubts[result.subject] = support.doubt, result.id
    return [result_id for _, result_id in sorted(doubts.values(), reverse=True)]
