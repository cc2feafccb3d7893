"""Turning a verdict into the opinions that the metrics read, with diagnostics of what went wrong."""

from collections.abc import Iterable

from workbench import scoring
from workbench.records import Attempt, Diagnostic, Opinion, Opinions, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.scoring.retrieval import has_short_answer


def _causes(attempt: Attempt, verdict: Verdict) -> set[Diagnostic]:
    """Return the diagnostics that can explain a wrong response.

    The documents are searched only if nothing else does.
    """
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


def _citation_diagnostics(attempt: Attempt) -> set[Diagnostic]:
    verdicts = {is_right for _, is_right in scoring.check_citations(attempt)}
    if False in verdicts:
        return {Diagnostic.CITES, Diagnostic.WRONG_CITATION}
    if verdicts == {True}:
        return {Diagnostic.CITES, Diagnostic.RIGHT_CITATIONS}
    return {Diagnostic.CITES} if verdicts else set()


def _diagnostics(attempt: Attempt, verdict: Verdict, retrieval: Diagnostic | None) -> frozenset[Diagnostic]:
    diagnostics = _causes(attempt, verdict) | _citation_diagnostics(attempt)
    if not has_short_answer(attempt.sample):
        diagnostics.add(Diagnostic.LONG_REFERENCE)
    if verdict.is_stance_in_doubt:
        diagnostics.add(Diagnostic.STANCE_IN_DOUBT)
    if retrieval:
        diagnostics.add(retrieval)
    if retrieval is Diagnostic.RETRIEVED and verdict.fuzzy.correct is False:
        answer, _ = split_reasoning(attempt.response.raw)
        if scoring.took_conflicting_answer(attempt.sample, answer, attempt.sources):
            diagnostics.add(Diagnostic.CONFLICTING_SOURCE)
    return frozenset(diagnostics)


def as_marks(results: Iterable[bool]) -> str:
    """Return a string with "1" for each instruction that passed, and "0" for each that failed."""
    return "".join("1" if passed else "0" for passed in results)


def automatic_opinions(attempt: Attempt, verdict: Verdict, retrieval: Diagnostic | None) -> Opinions:
    """Return the opinions of the `exact` and `fuzzy` scorings, with the diagnostics and instruction checks."""
    return Opinions(
        given=(Opinion("exact", verdict.exact), Opinion("fuzzy", verdict.fuzzy, verdict.doubt)),
        diagnostics=_diagnostics(attempt, verdict, retrieval),
        strict=as_marks(check.strict for check in verdict.checks),
        loose=as_marks(check.loose for check in verdict.checks),
    )
