"""Tables that list the runs, and that show how well the scorings agree with the labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from workbench.analysis.agreement import Agreement, Between, Interval
from workbench.axes import caption, value_as_typed
from workbench.reports.blocks import Block, Cell, Name, Paragraph, Rate, Table
from workbench.reports.rates import rate_text
from workbench.scoring import scoring_title
from workbench.store.runs import Run
from workbench.suites import TASKS
from workbench.text import dollars, local_time, percent, plural


class Description(NamedTuple):
    distinctive: str
    """The facts that distinguish this run from the others."""
    common: str

    def __str__(self) -> str:
        return " · ".join(filter(None, self))


def _tasks(run: Run) -> str:
    if run.own_retrieval_only:
        return "questions"
    if len(run.tasks) > 2:
        return plural(len(run.tasks), "task")
    has_rates = any(TASKS[task].varies_noise for task in run.tasks)
    rates = "/".join(map(percent, run.spec.noise)) if has_rates else ""
    return f"{', '.join(run.tasks)} {rates}".strip()


def _facts(run: Run) -> list[str]:
    spec = run.spec
    prompts = "" if run.prompts in (("default",), ("imported",)) else " vs ".join(run.prompt_titles)
    facts = [spec.name, prompts, "stress tests" if spec.stress else ", ".join(spec.perturb)]
    if run.kind == "optimize":
        facts[1] = f"search from {spec.prompts[0]}"
    facts += [caption(name, value) for name, value in (*spec.factors.items(), *spec.parameters.items())]
    facts += [f"{name} {'/'.join(map(value_as_typed, values))}" for name, values in spec.vary.items()]
    facts += [f"{spec.repeats} repeats" if spec.repeats > 1 else "", _tasks(run), ", ".join(spec.models)]
    facts += [run.imported_file or run.data_name, run.note]
    return list(filter(None, facts))


def descriptions(runs: Sequence[Run]) -> dict[int, Description]:
    """Return each run's description by its id. The facts that the fewest runs share come first."""
    facts = {run.id: _facts(run) for run in runs}
    uses = Counter(fact for own in facts.values() for fact in own)
    described = {}
    for run_id, own in facts.items():
        rarest_first = sorted(own, key=uses.__getitem__)
        distinctive = [fact for fact in rarest_first if uses[fact] <= len(runs) / 2] or rarest_first[:1]
        described[run_id] = Description(" · ".join(distinctive), " · ".join(rarest_first[len(distinctive) :]))
    return described


def runs_table(runs: Sequence[Run]) -> Table:
    described = descriptions(runs)
    rows: list[list[Cell]] = []
    for run in runs:
        status = run.status if run.kind == "run" else f"{run.status} {run.kind}"
        counts = f"{run.answered:,}/{run.total:,}" + (f", {run.failed:,} failed" if run.failed else "")
        what = Name(str(described[run.id]))
        rows.append([str(run.id), what, status, counts, dollars(run.cost), local_time(run.created_at)[5:]])
    return Table(["run", "description", "status", "answered", "spent", "started"], rows, numeric=(0, 3, 4, 5))


def runs_json(runs: Sequence[Run]) -> list[dict[str, Any]]:
    names = ("created_at", "kind", "status", "tasks", "total", "answered", "failed", "pending", "reused", "prompts")
    return [
        {
            "run": run.id,
            "models": run.spec.models,
            "data": run.spec.data,
            "spent": run.cost,
            **{name: getattr(run, name) for name in names},
            "note": " ".join(filter(None, (run.note, run.history))),
            "name": run.spec.name or None,
            "settings": {**run.spec.factors, **run.spec.parameters},
            "vary": run.spec.vary,
        }
        for run in runs
    ]


def _share(value: float | None, interval: Interval) -> str:
    return rate_text(Rate(value, *interval, 0)) if interval else "–"


def kappa_text(row: Agreement | Between) -> str:
    if row.kappa is None or row.kappa_interval is None:
        return "–"
    low, high = row.kappa_interval
    return f"{row.kappa:.2f} ({low:.2f} to {high:.2f})"


def agreement_table(rows: Sequence[Agreement], title: str) -> Table:
    judges = {row.scoring for row in rows if row.scoring.startswith("judge:")}
    cells: list[list[Cell]] = [
        [
            row.aspect,
            Name(scoring_title(row.scoring)),
            str(row.n),
            _share(row.precision, row.precision_interval),
            _share(row.recall, row.recall_interval),
            kappa_text(row),
        ]
        for row in rows
        if row.scoring != "judge" or len(judges) > 1
    ]
    return Table(["verdict", "scoring", "n", "precision", "recall", "kappa"], cells, title, range(2, 6))


def agreement_blocks(found: Sequence[Agreement], between: Sequence[Between]) -> Iterator[Block]:
    if between:
        rows = [[pair.a, pair.b, pair.field, str(pair.n), kappa_text(pair)] for pair in between]
        yield Table(["person A", "person B", "verdict", "n", "kappa"], rows, "Agreement between people", (3, 4))
    if audited := [row for row in found if row.audit]:
        yield agreement_table(audited, "Random audit: an unbiased sample")
    else:
        yield Paragraph("There are no audit labels yet. Only a random audit measures agreement without bias.")
    if others := [row for row in found if not row.audit]:
        yield agreement_table(others, "Other labels: mostly hard cases")
