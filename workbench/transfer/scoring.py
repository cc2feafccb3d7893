"""Scoring a file of responses made elsewhere, without a database."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import Note
from workbench.datasets.reading.report import Reading
from workbench.datasets.reading.rows import read_rows
from workbench.records import Document, Opinions, Outcome, Sample, Verdict
from workbench.scoring.support import check_support
from workbench.suites import ifeval
from workbench.suites.formats import key_of
from workbench.suites.opinions import as_marks
from workbench.text import plural
from workbench.transfer.responses import SampleIndex, fault_of, response_text, sample_in_row, warn_of_echoes


def score_one(sample: Sample, response: str, settings: PhraseSettings, documents: Sequence[Document] = ()) -> Verdict:
    """Score one response with the task that suits its sample. With documents, also highlight unsupported terms."""
    verdict = suites.score(suites.TASKS[suites.scoring_task(sample)], sample, response, "", settings)
    support = check_support(sample.conversation, documents, response, verdict)
    if support is None:
        return verdict
    return replace(verdict, matches=verdict.matches + support.unsourced, support_doubt=support.doubt)


def _aspect_fields(outcome: Outcome) -> dict[str, bool | None]:
    return {"rejected": outcome.rejected, "flagged": outcome.flagged, "correct": outcome.correct}


def _instruction_fields(sample: Sample, verdict: Verdict) -> dict[str, Any]:
    return {
        "key": key_of(sample),
        "strict": [check.strict for check in verdict.checks],
        "loose": [check.loose for check in verdict.checks],
        "evidence": [check.evidence for check in verdict.checks],
    }


def _answer_fields(verdict: Verdict) -> dict[str, Any]:
    return {
        **_aspect_fields(verdict.fuzzy),
        "confidence": verdict.confidence,
        "borderline": verdict.borderline,
        "reason": verdict.reason or None,
        "matches": [asdict(match) for match in verdict.matches],
        "scored": list(verdict.scored) if verdict.scored else None,
        "exact": _aspect_fields(verdict.exact),
    }


def _verdict_fields(sample: Sample, verdict: Verdict) -> dict[str, Any]:
    if not verdict.checks:
        return _answer_fields(verdict)
    if not sample.answer:
        return _instruction_fields(sample, verdict)
    return _instruction_fields(sample, verdict) | _answer_fields(verdict)


def _fault_fields(fault: str) -> dict[str, Any]:
    """Return the fields of a verdict that decides nothing, for a request that failed."""
    return _answer_fields(Verdict(exact=Outcome(), fuzzy=Outcome(), reason=f"failed: {fault}"))


class _IfevalTotals:
    """IFEval's metrics, summed over a file."""

    def __init__(self) -> None:
        self._passed: Counter[str] = Counter()
        self._counted: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        if not verdict.checks:
            return
        opinions = Opinions(
            given=(),
            strict=as_marks(check.strict for check in verdict.checks),
            loose=as_marks(check.loose for check in verdict.checks),
        )
        for metric in ifeval.FORMAT_METRICS:
            passed, counted = metric.count(verdict.exact, opinions)
            self._passed[metric.name] += passed
            self._counted[metric.name] += counted

    def lines(self) -> Iterator[str]:
        for name, counted in self._counted.items():
            passed = self._passed[name]
            yield f"{name}: {passed / counted:.2%} ({passed}/{counted})"


def score_file(
    path: Path, data: str | None, options: ReadOptions, settings: PhraseSettings, note: Note
) -> Iterator[dict[str, Any]]:
    """Score each row, in order, and yield its verdict's fields. IFEval's totals go to `note`.

    With `data`, the responses are joined to the samples of that dataset.
    """
    index = SampleIndex.of_dataset(data, options, note) if data else None
    totals = _IfevalTotals()
    scored = []
    for row in read_rows(path, options, note, Reading(), for_responses=True):
        sample = index.sample_for(row) if index else sample_in_row(row)
        if fault := fault_of(row):
            yield _fault_fields(fault)
            continue
        documents = [Document(document.titled_text, id=document.id) for document in row.parsed_documents("documents")]
        verdict = score_one(sample, response_text(row), settings, documents)
        yield _verdict_fields(sample, verdict) | ({"support_doubt": verdict.support_doubt} if documents else {})
        totals.add(verdict)
        scored.append((Sample("", "", sample.answer), response_text(row)))
    warn_of_echoes(scored, path, note)
    if index and index.unanswered:
        note(f"{plural(index.unanswered, 'sample')} of {data} had no response, and did not count towards the totals.")
    for line in totals.lines():
        note(line)
