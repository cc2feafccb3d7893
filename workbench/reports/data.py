"""Converts reports to data for JSON and CSV. Programs read these fields, so never remove or rename one."""

from dataclasses import asdict, fields
from typing import Any

from workbench.analysis.audited_figures import AuditedFigure
from workbench.analysis.board import Board, Contrast
from workbench.analysis.board_warnings import board_warnings
from workbench.analysis.comparison import Comparison, Comparisons
from workbench.analysis.diagnosis import Diagnosis
from workbench.analysis.metrics import Figure, judges_in
from workbench.analysis.overridden import Overridden
from workbench.analysis.report import Report
from workbench.analysis.statistics import ALPHA
from workbench.records import Arm, Cell, Result
from workbench.reports.audits import citation
from workbench.reports.comparison import caveats, luck, trade_offs, verdict
from workbench.reports.error_analysis import error_analysis_data
from workbench.reports.run_details import support_reason, unsupported_claims
from workbench.reports.scorecard import scorecard_data
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import metrics_by_name, task_of

Data = dict[str, Any]


def fields_of(record: object, names: str) -> Data:
    return {name: getattr(record, name) for name in names.split()}


def _where(cell: Cell) -> Data:
    return {
        "model": cell.arm.model,
        "prompt": cell.arm.prompt,
        "prompt_version": cell.arm.prompt_version or 1,
        "task": cell.condition.task,
        "noise": cell.condition.noise,
    }


def _figure(figure: Figure, grouped: bool) -> Data:
    row = _where(figure.cell) | fields_of(
        figure, "scoring metric value k n low high failed labels unscored weak_judge stopped_early"
    )
    row["borderline_range"] = figure.borderline_range and list(figure.borderline_range)
    row["settings"] = figure.cell.settings
    if grouped:
        row["group"] = figure.group or None
    return row


def _of_arm(arm: Arm, rest: Data) -> Data:
    return {"model": arm.model, "prompt": arm.prompt, **rest, "settings": arm.settings}


def _example(result: Result) -> Data:
    answer = split_reasoning(result.response.raw)[0] if result.response else ""
    return {"sample_id": result.sample.id, "question": result.sample.question, "response": answer[:500]}


def _diagnosis(diagnosis: Diagnosis, examples: dict[int, Result]) -> Data:
    patterns = [
        fields_of(pattern, "name count share") | {"examples": [_example(examples[own]) for own in pattern.examples]}
        for pattern in diagnosis.patterns
    ]
    details = {
        "patterns": patterns,
        "portions": list(map(asdict, diagnosis.portions)),
        "directions": list(map(asdict, diagnosis.directions)),
    }
    return _of_arm(diagnosis.arm, fields_of(diagnosis, "responses p50 p95 cost") | details)


def _audit(audited: AuditedFigure) -> Data:
    target = audited.target
    assert audited.corrected
    return {
        **_where(target.cell),
        "noise": None if target.is_pooled else target.cell.condition.noise,
        "data": target.pools[0].dataset,
        "automatic": audited.automatic.value,
        **fields_of(audited.corrected, "metric value n low high"),
        "labels": audited.labels,
        "sentence": citation(audited),
    }


def _overridden(rate: Overridden) -> Data:
    counts = {"k": len(rate.misled_ids), **fields_of(rate, "n value low high")}
    return _where(rate.cell) | counts | {"data": rate.dataset, "settings": rate.cell.settings}


def report_data(report: Report) -> Data:
    run = report.run
    source = {
        "data": run.imported_file or run.data_name,
        "judge": ", ".join(card.judge for card in report.judges) or None,
    }
    data = {
        "run": run.id,
        **fields_of(run, "failed pending reused saved status"),
        "spent": run.cost,
        "rows": [_figure(figure, bool(report.by)) | source for figure in report.figures],
        "name": run.spec.name or None,
        "created_at": run.created_at,
        "data": run.spec.data,
    }
    if report.scorecard:
        data |= scorecard_data(report.scorecard)
    data["knew_but_misled"] = list(map(_overridden, report.overridden))
    data |= error_analysis_data(report)
    if report.baseline:
        spread = "metric mean std min max target gap met missing repeats"
        data["baseline"] = [
            _where(line.cell) | fields_of(line, spread) | {"settings": line.cell.settings} for line in report.baseline
        ]
        data["varying"] = [
            _where(cell) | {"sample_id": sample, "verdicts": verdicts, "settings": cell.settings}
            for cell, samples in report.varying.items()
            for sample, verdicts in samples.items()
        ]
    if report.instructions:
        counts = report.instructions
        data["instructions"] = [_of_arm(count.arm, fields_of(count, "instruction n strict loose")) for count in counts]
    data["analysis"] = [_diagnosis(diagnosis, report.examples) for diagnosis in report.diagnoses]
    data["failures"] = [{"model": model, "error": error, "count": n} for (model, error), n in report.failures.items()]
    data["judges"] = [
        fields_of(card, "judge replies unreadable judged judge_right fuzzy_right weak")
        | {"differing": len(card.differing)}
        for card in report.judges
    ]
    data["audits"] = list(map(_audit, report.audits))
    data["unsupported"] = [
        _example(result) | {"claims": unsupported_claims(result), "reason": support_reason(result)}
        for result in report.unsupported
    ]
    data["notes"] = [
        *report.notes,
        *filter(None, [report.scorecard and report.scorecard.unevenness]),
        *(warning.text for warning in (board_warnings(report.board) if report.board else ())),
    ]
    return data


def _contrast(contrast: Contrast) -> Data:
    winner = "a" if contrast.difference < 0 else "b"
    return {
        **fields_of(contrast, "table column a b n difference p p_adjusted"),
        **fields_of(contrast.other.pool.cell.condition, "task noise"),
        **fields_of(contrast.best.figure, "metric scoring"),
        "winner": winner if contrast.p_adjusted < ALPHA else None,
    }


def board_data(board: Board) -> Data:
    shown = (entry for table in board.tables for line in table.lines for entry in line.entries if entry)
    entries = {(id(entry.pool), entry.figure.metric, entry.figure.scoring): entry for entry in shown}
    rows = []
    own_metrics = [
        (entry.pool, entry.figure)
        for entry in entries.values()
        if entry.figure.metric not in metrics_by_name(task_of(entry.figure.cell.condition))
        and entry.figure.scoring != "final"
    ]
    for pool, figure in [*board.figures(), *own_metrics]:
        entry = entries.get((id(pool), figure.metric, figure.scoring))
        about = {
            "data": pool.dataset,
            "language": pool.language or None,
            "runs": pool.runs,
            "data_version": pool.version,
            "latency": pool.tally.latency,
            "cost": pool.tally.cost,
            "judge": ", ".join(judges_in([pool.tally])) or None,
            "best": entry and entry.best,
            "level": entry and entry.level,
        }
        rows.append(_figure(figure, bool(board.by)) | about)
    warnings = [warning.text for warning in board_warnings(board)]
    return {
        "rows": rows,
        "published": [
            one._asdict() for table in board.tables for row in table.published.values() for one in row if one
        ],
        "knew_but_misled": list(map(_overridden, board.overridden)),
        "comparisons": list(map(_contrast, board.contrasts)),
        "audits": list(map(_audit, board.audits)),
        "notes": [*warnings, *board.notes],
    }


def comparison_data(found: Comparisons) -> Data:
    names = " ".join(field.name for field in fields(Comparison) if field.name not in ("flips", "cells"))
    return {
        "runs": list(found.runs),
        "a": found.a,
        "b": found.b,
        "test": "anytime" if found.anytime else "exact",
        "varied": found.varied,
        "scoring": found.scoring,
        "comparisons": [fields_of(item, names) | {"verdict": verdict(item, found)} for item in found.items],
        "pooled": found.pooled
        and fields_of(found.pooled, names) | {"task": None, "verdict": verdict(found.pooled, found)},
        "confirmed": found.is_confirmed if found.on_unseen else None,
        "prompts_tried": found.prompts_tried,
        "notes": [*trade_offs(found), *caveats(found), *found.gaps, *(note.text for note in luck(found))],
    }
