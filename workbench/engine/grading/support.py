"""The offline check of support, on stored results. It is worked out when it is looked at, so it slows no run."""

from typing import TYPE_CHECKING

from workbench import scoring
from workbench.config import PhraseSettings
from workbench.engine.grading.rescoring import verdict_of
from workbench.records import Result, Verdict
from workbench.store.database import Store
from workbench.store.results import results_of
from workbench.store.selection import Selection, ids_with_opinions

if TYPE_CHECKING:
    from workbench.scoring.support import Support

MOST_CHECKED = 1000


def support_of(result: Result, verdict: Verdict) -> "Support | None":
    attempt = result.attempt
    return scoring.check_support(result.sample.conversation, attempt.sources, attempt.response.raw, verdict)


def least_supported(store: Store, selection: Selection, settings: PhraseSettings) -> list[int]:
    """Of the latest responses that have no label on support, one for each text, the most doubtful first."""
    ids = ids_with_opinions(store, selection, lambda opinions: opinions.unanswered(["supported"]))
    doubts: dict[str, tuple[float, int]] = {}
    for result in results_of(store, ids[-MOST_CHECKED:]):
        verdict = verdict_of(result, settings) if result.attempt.sources and result.subject not in doubts else None
        if verdict and (support := support_of(result, verdict)):
            doubts[result.subject] = support.doubt, result.id
    return [result_id for _, result_id in sorted(doubts.values(), reverse=True)]
