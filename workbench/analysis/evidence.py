"""Finding the results that should count towards a metric, but have no value for it."""

from collections.abc import Sequence

from workbench.analysis.metrics import contribution
from workbench.records import Diagnostic
from workbench.scoring.retrieval import RETRIEVAL_RATE, RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import task_of
from workbench.suites.task import CITATION_ACCURACY, SUPPORT, MeanMetric, Metric

_RETRIEVAL_METRICS = {scorer.name for scorer in RETRIEVAL_SCORERS}


def _should_have_retrieval_score(name: str, result: BriefResult) -> bool:
    if result.has_gold:
        return True
    if name != RETRIEVAL_RATE.name or result.reports_documents or result.opinions is None:
        return False
    has_short_answer = (
        result.opinions.fuzzy.correct is not None and Diagnostic.LONG_REFERENCE not in result.opinions.diagnostics
    )
    return has_short_answer and not task_of(result.cell.condition).wants_rejection


def _should_have_value(metric: Metric | MeanMetric, result: BriefResult) -> bool:
    if metric.name in _RETRIEVAL_METRICS:
        return _should_have_retrieval_score(metric.name, result)
    if isinstance(metric, MeanMetric):
        return True
    if result.opinions is None:
        return metric in task_of(result.cell.condition).metrics
    if metric is CITATION_ACCURACY:
        return Diagnostic.CITES in result.opinions.diagnostics
    if metric is SUPPORT:
        return not (result.opinions.fuzzy.rejected or result.cell.condition.closed_book)
    return metric.of(result.opinions, "fuzzy")[1] > 0


def count_missing(metric: Metric | MeanMetric, results: Sequence[BriefResult], scoring: str) -> int:
    """Count the results that lack a value because they failed, reported no documents, or were not scored."""
    return sum(
        not contribution(metric, result, scoring)[1] and _should_have_value(metric, result) for result in results
    )
