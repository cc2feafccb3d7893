"""Turning a verdict into the opinions that the metrics read, with diagnostics of what went wrong."""

from collections.abc import Iterable, Mapping

from workbench import scoring
from workbench.records import Attempt, Diagnostic, Opinion, Opinions, Score, ScorerInfo, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.scoring.retrieval import RETRIEVAL_RATE, has_short_answer


def _causes(attempt: Attempt, verdict: Verdict) -> set[Diagnostic]:
    """The diagnostics that can explain a wrong response. The documents are searched only if no other does."""
    causes = set()
    if attempt.response.truncated:
        causes.add(Diagnostic.CUT_OFF)
    if verdict.took_false:
        causes.add(Diagnostic.FALSE_ANSWER)
    if verdict.missed_part:
        causes.add(Diagnostic.PART)

    is_wrong_answer = verdict.fuzzy.correct is False and not verdict.fuzzy.rejected
    if not is_wrong_answer or not attempt.sample.answer:
        return causes

    answer, _ = split_reasoning(attempt.response.raw)
    if not answer.strip():
        causes.add(Diagnostic.EMPTY)
    comes_near = verdict.near_miss or any(match.kind == "near" for match in verdict.matches)
    if comes_near and not verdict.missed_part:
        causes.add(Diagnostic.NEAR_MISS)
    if causes:
        return causes

    source = scoring.source_of_wrong_answer(attempt.sample, answer, attempt.documents)
    return {source} if source else set()


def _diagnostics(attempt: Attempt, verdict: Verdict, scores: Mapping[ScorerInfo, Score]) -> frozenset[Diagnostic]:
    diagnostics = _causes(attempt, verdict)
    if not has_short_answer(attempt.sample):
        diagnostics.add(Diagnostic.LONG_REFERENCE)
    if retrieval := scores.get(RETRIEVAL_RATE):
        diagnostics.add(Diagnostic.RETRIEVED if retrieval.value else Diagnostic.NOT_RETRIEVED)
    return frozenset(diagnostics)


def as_marks(results: Iterable[bool]) -> str:
    """A "1" for each instruction that passed, and a "0" for each that failed."""
    return "".join("1" if passed else "0" for passed in results)


def automatic_opinions(attempt: Attempt, verdict: Verdict, scores: Mapping[ScorerInfo, Score]) -> Opinions:
    """The opinions of the `exact` and `fuzzy` scorings, with the response's diagnostics and instruction checks."""
    return Opinions(
        given=(Opinion("exact", verdict.exact), Opinion("fuzzy", verdict.fuzzy, verdict.doubt)),
        diagnostics=_diagnostics(attempt, verdict, scores),
        strict=as_marks(check.strict for check in verdict.checks),
        loose=as_marks(check.loose for check in verdict.checks),
    )
