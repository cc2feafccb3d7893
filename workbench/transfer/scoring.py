"""Scoring a file of responses made elsewhere, without a database."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.columns import ReadOptions
from workbench.datasets.files import Note
from workbench.datasets.loading import load_dataset
from workbench.datasets.reading import Reading, read_rows
from workbench.records import Opinions, Sample, Verdict
from workbench.suites import ifeval
from workbench.suites.formats import key_of
from workbench.text import plural
from workbench.transfer.responses import SampleIndex, failure_of, own_sample, response_text


def score_one(sample: Sample, response: str, settings: PhraseSettings) -> Verdict:
    return suites.score(suites.scoring_task(sample), sample, response, "", settings)


def verdict_fields(sample: Sample, verdict: Verdict) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if verdict.checks:
        fields["key"] = key_of(sample)
        fields |= {name: [getattr(check, name) for check in verdict.checks] for name in ("strict", "loose", "evidence")}
        if not sample.answer:
            return fields
    return fields | {
        "rejected": verdict.fuzzy.rejected,
        "flagged": verdict.fuzzy.flagged,
        "correct": verdict.fuzzy.correct,
        "confidence": verdict.confidence,
        "borderline": verdict.borderline,
        "reason": verdict.reason or None,
        "matches": [asdict(match) for match in verdict.matches],
        "exact": {name: getattr(verdict.exact, name) for name in ("rejected", "flagged", "correct")},
    }


def score_file(
    path: Path, data: str | None, options: ReadOptions, settings: PhraseSettings, note: Note
) -> Iterator[dict[str, Any]]:
    """One result for each line, in order. IFEval's totals go to `note`."""
    index = SampleIndex(load_dataset(data, replace(options, columns={})), note) if data else None
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for position, row in enumerate(read_rows(path, options, note, Reading(), responses=True), 1):
        sample = index.sample_for(row) if index else own_sample(row, position)
        if failure := failure_of(row):
            unknown = dict.fromkeys(("rejected", "flagged", "correct"))
            yield unknown | {
                "confidence": None,
                "borderline": False,
                "reason": f"failed: {failure}",
                "matches": [],
                "exact": unknown,
            }
            continue
        verdict = score_one(sample, response_text(row), settings)
        yield verdict_fields(sample, verdict)
        strict, loose = ("".join(str(int(getattr(c, name))) for c in verdict.checks) for name in ("strict", "loose"))
        for metric in ifeval.FORMAT_METRICS if strict else ():
            k, n = metric.count(verdict.exact, Opinions((), strict=strict, loose=loose))
            hits[metric.name] += k
            totals[metric.name] += n
    if index and index.unanswered:
        note(f"{plural(index.unanswered, 'sample')} of {data} had no response, and counted for nothing.")
    for name, n in totals.items():
        note(f"{name}: {hits[name] / n:.2%} ({hits[name]}/{n})")
