"""The list of runs, and the agreement of scorings with labels."""

from collections.abc import Iterator, Sequence
from typing import Any

from workbench.analysis.agreement import Agreement, Between, Interval
from workbench.axes import caption, spelled
from workbench.reports.blocks import Block, Paragraph, Table
from workbench.store.runs import IMPORTED_FROM, Run
from workbench.suites import TASKS
from workbench.text import dollars, local_time, percent, plural


def about(run: Run) -> list[str]:
    """What tells a run from others, besides its models and data."""
    spec = run.spec
    parts = [", ".join(run.tasks) if len(run.tasks) < 3 else plural(len(run.tasks), "task")]
    if spec.noise and any(TASKS[task].noise_rates and not TASKS[task].fixed_noise for task in run.tasks):
        parts[0] += f" {', '.join(map(percent, spec.noise))}"
    if run.prompts not in (("default",), ("imported",)):
        parts.append(" vs ".join(run.prompt_titles))
    parts += [caption(name, value) for name, value in (*spec.factors.items(), *spec.parameters.items())]
    parts += [f"{name} {'/'.join(map(spelled, values))}" for name, values in spec.vary.items()]
    parts += [run.remark.removeprefix(IMPORTED_FROM)] if run.kind == "import" else []
    return [part for part in parts if part] + ([f"{spec.repeats} repeats"] if spec.repeats > 1 else [])


def runs_table(runs: Sequence[Run]) -> Table:
    rows = [
        [
            str(run.id),
            local_time(run.created_at),
            " · ".join(filter(None, (run.spec.name, ", ".join(run.spec.models), run.data_name, *about(run), run.note))),
            f"{run.status} {run.kind}" if run.kind != "run" else run.status,
            f"{run.answered:,}/{run.total:,}",
            f"{run.failed:,}",
            dollars(run.cost),
        ]
        for run in runs
    ]
    return Table(["run", "started", "what", "status", "answered", "failed", "spent"], rows, numeric=(0, 4, 5, 6))


def runs_json(runs: Sequence[Run]) -> list[dict[str, Any]]:
    names = ("created_at", "kind", "status", "tasks", "total", "answered", "failed", "pending", "reused", "prompts")
    return [
        {"run": run.id, "models": run.spec.models, "data": run.spec.data, "spent": run.cost}
        | {name: getattr(run, name) for name in names}
        | {"note": " ".join(filter(None, (run.note, run.remark))), "name": run.spec.name or None}
        | {"settings": {**run.spec.factors, **run.spec.parameters}, "vary": run.spec.vary}
        for run in runs
    ]


def _share(value: float | None, interval: Interval) -> str:
    return f"{percent(value)} ({interval[0] * 100:.0f}–{interval[1] * 100:.0f})" if interval else "–"


def _kappa(one: Agreement | Between) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(one.kappa or 0, *one.kappa_interval) if one.kappa_interval else "–"


def agreement_blocks(found: Sequence[Agreement], between: Sequence[Between]) -> Iterator[Block]:
    if between:
        rows = [[one.a, one.b, one.field, str(one.n), _kappa(one)] for one in between]
        yield Table(["one", "other", "verdict", "n", "kappa"], rows, "Between people", (3, 4))
    for audit, title, empty in (
        (True, "Random audit: a fair sample", "No audit labels yet. The random audit queue gives a fair figure."),
        (False, "Other labels: mostly hard cases", "No other labels yet."),
    ):
        rows = [
            [
                a.aspect,
                a.scoring,
                str(a.n),
                _share(a.precision, a.precision_interval),
                _share(a.recall, a.recall_interval),
                _kappa(a),
            ]
            for a in found
            if a.audit == audit
        ]
        columns = ["verdict", "scoring", "n", "precision", "recall", "kappa"]
        yield Table(columns, rows, title, range(2, 6)) if rows else Paragraph(empty)
