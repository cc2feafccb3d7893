"""The list of runs, and the agreement of scorings with labels."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from workbench.analysis.agreement import Agreement
from workbench.reports.blocks import Block, Paragraph, Table
from workbench.store.runs import Run
from workbench.text import dollars, percent


def started(run: Run) -> str:
    return f"{datetime.fromisoformat(run.created_at).astimezone():%Y-%m-%d %H:%M}"


def runs_table(runs: Sequence[Run]) -> Table:
    rows = [
        [
            *(str(run.id), started(run), run.kind, ", ".join(run.spec.models), run.data_name, run.status),
            *(f"{run.answered:,}/{run.total:,}", f"{run.failed:,}", dollars(run.cost)),
        ]
        for run in runs
    ]
    columns = ["run", "started", "kind", "models", "data", "status", "answered", "failed", "spent"]
    return Table(columns, rows, numeric=(0, 6, 7, 8))


def runs_json(runs: Sequence[Run]) -> list[dict[str, Any]]:
    names = ("created_at", "kind", "status", "tasks", "total", "answered", "failed", "pending", "reused", "note")
    return [
        {"run": run.id, "models": run.spec.models, "data": run.spec.data, "spent": run.cost}
        | {name: getattr(run, name) for name in names}
        for run in runs
    ]


def agreement_blocks(found: Sequence[Agreement]) -> Iterator[Block]:
    for audit, title, empty in (
        (True, "Random audit: a fair sample", "No audit labels yet. The random audit queue gives a fair figure."),
        (False, "Other labels: mostly hard cases", "No other labels yet."),
    ):
        rows = [
            [
                a.aspect,
                a.scoring,
                str(a.n),
                percent(a.precision),
                percent(a.recall),
                "–" if a.kappa is None else f"{a.kappa:.2f}",
            ]
            for a in found
            if a.audit == audit
        ]
        columns = ["verdict", "scoring", "n", "precision", "recall", "kappa"]
        yield Table(columns, rows, title, range(2, 6)) if rows else Paragraph(empty)
