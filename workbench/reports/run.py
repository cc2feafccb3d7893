"""A run's report, as blocks and as JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from workbench.analysis.baseline import Baseline
from workbench.analysis.diagnosis import Diagnosis
from workbench.analysis.metrics import Figure
from workbench.analysis.report import Report
from workbench.records import SCORINGS, Cell, Result
from workbench.reports.blocks import Block, Curves, Heading, Intervals, Paragraph, Point, Table
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import TASKS
from workbench.text import dollars, one_line, percent, plural, seconds

_MOST_LISTED = 20


def _where(cell: Cell) -> dict[str, Any]:
    return {"model": cell.model, "prompt": cell.prompt, "task": cell.condition.task, "noise": cell.condition.noise}


def _answer_of(result: Result) -> str:
    return split_reasoning(result.response.raw)[0] if result.response else ""


def run_json(report: Report) -> dict[str, Any]:
    run, rates = report.run, ("scoring", "metric", "value", "k", "n", "low", "high", "failed", "labels")
    data: dict[str, Any] = {
        "run": run.id,
        "failed": run.failed,
        "pending": run.pending,
        "reused": run.reused,
        "status": run.status,
        "spent": run.cost,
        "rows": [_where(f.cell) | {name: getattr(f, name) for name in rates} for f in report.figures],
    }
    if report.baseline:
        spread = ("metric", "mean", "std", "min", "max", "target", "gap", "met")
        data["baseline"] = [_where(b.cell) | {name: getattr(b, name) for name in spread} for b in report.baseline]
        data["varying"] = [
            _where(cell) | {"sample_id": sample, "verdicts": verdicts}
            for cell, samples in report.varying.items()
            for sample, verdicts in samples.items()
        ]
    if report.instructions:
        data["instructions"] = [asdict(count) for count in report.instructions]
    data["analysis"] = [asdict(diagnosis) for diagnosis in report.diagnoses]
    for pattern in (pattern for side in data["analysis"] for pattern in side["patterns"]):
        shown = (report.examples[item] for item in pattern["examples"])
        pattern["examples"] = [
            {"sample_id": r.sample.id, "question": r.sample.question, "response": _answer_of(r)[:500]} for r in shown
        ]
    data["failures"] = [{"model": model, "error": error, "count": n} for (model, error), n in report.failures.items()]
    return data | {"notes": report.notes}


def _rate(figure: Figure | None) -> str:
    if figure is None or figure.low is None or figure.high is None:
        return "–"
    return f"{percent(figure.value)} ({figure.low * 100:.0f}–{figure.high * 100:.0f}) {figure.k}/{figure.n}"


def metric_title(metric: str) -> str:
    return metric.removesuffix("_rate").replace("_", " ")


def _metric_tables(report: Report) -> Iterator[Table]:
    sides: dict[str, dict[tuple[Cell, str], dict[str, Figure]]] = defaultdict(lambda: defaultdict(dict))
    for f in report.figures:
        sides[f"{f.cell.model} · prompt {f.cell.prompt}"][f.cell, f.metric][f.scoring] = f
    for title, lines in sides.items():
        every = [figure for line in lines.values() for figure in line.values()]
        judged = any(f.scoring == "judge" for f in every)
        labelled, failed = any(f.labels for f in every), any(f.failed for f in every)
        scorings = [s for s, shown in zip(SCORINGS, (True, True, judged, judged or labelled), strict=True) if shown]
        rows, previous = [], None
        for (cell, metric), line in lines.items():
            if metric != "refusal_rate" or any(figure.k for figure in line.values()):
                first, previous = cell != previous, cell
                counts = [str(line["final"].failed) if first else ""] * failed
                rates = [_rate(line.get(scoring)) for scoring in scorings]
                rows.append([str(cell.condition) if first else "", metric_title(metric), *rates, *counts])
        columns = ["condition", "metric", *scorings, *["failed"] * failed]
        yield Table(columns, rows, title, numeric=range(2, len(columns)))


def _charts(report: Report) -> Iterator[Block]:
    curves: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    points = []
    several = len({f.cell.prompt for f in report.figures}) > 1
    for f in report.figures:
        condition, side = f.cell.condition, f"{f.cell.model} · {f.cell.prompt}" if several else f.cell.model
        if f.scoring != "final" or f.value is None or f.low is None or f.high is None:
            continue
        if f.metric == TASKS[condition.task].metrics[0].name:
            point = Point(f"{condition} · {side}", f.value, f.low, f.high, condition.noise or 0)
            points.append(point)
            if f.metric == "accuracy" and condition.noise is not None:
                curves[condition.task][side].append(point)
    for task, sides in curves.items():
        if lines := {name: line for name, line in sides.items() if len(line) > 1}:
            yield Curves("Accuracy against noise" + f": {task}" * (task != "noise"), lines)
    if points:
        yield Intervals("Each task's main rate, with its 95% interval", points)


def _amount(metric: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "–"
    prefix = sign if value > 0 else ""
    return prefix + (
        dollars(value) if metric == "cost" else seconds(value) if metric == "latency" else percent(value, 1)
    )


def _baseline_tables(report: Report) -> Iterator[Block]:
    sides: dict[str, list[Baseline]] = defaultdict(list)
    for line in report.baseline:
        if line.metric != "refusal_rate" or line.mean or line.target is not None:
            sides[f"{line.cell.model} · prompt {line.cell.prompt} · {line.cell.condition}"].append(line)
    yield Heading(f"Baseline over {plural(report.run.spec.repeats, 'repeat')}")
    for title, lines in sides.items():
        aimed = any(line.target is not None for line in lines)
        rows = [
            [
                metric_title(b.metric),
                "unknown" if b.mean is None and b.metric == "cost" else _amount(b.metric, b.mean),
                *(_amount(b.metric, value) for value in (b.std, b.min, b.max)),
                *[_amount(b.metric, b.target), _amount(b.metric, b.gap, "+")] * aimed,
                *[{True: "✓ met", False: "✗ missed", None: ""}[b.met]] * aimed,
            ]
            for b in lines
        ]
        yield Table(["metric", "mean", "std", "min", "max", *["target", "gap", ""] * aimed], rows, title, range(1, 7))
    unsteady = [
        [cell.model, str(cell.condition), sample, " / ".join(verdicts)]
        for cell, samples in report.varying.items()
        for sample, verdicts in samples.items()
    ]
    if unsteady:
        more = f" (the first {_MOST_LISTED} of {len(unsteady)})" if len(unsteady) > _MOST_LISTED else ""
        yield Table(["model", "condition", "sample", "verdicts"], unsteady[:_MOST_LISTED], f"Verdicts that vary{more}")
    elif report.run.spec.repeats > 1:
        yield Paragraph("No sample's verdict varies between repeats.")


def _analysis(report: Report, side: Diagnosis) -> Iterator[Block]:
    yield Heading(f"Analysis of {side.model} · prompt {side.prompt}")
    if side.p50 is not None:
        yield Paragraph(
            f"Latency: p50 {seconds(side.p50)}, p95 {seconds(side.p95)}. Cost per request: {dollars(side.cost)}."
        )
    if side.patterns:
        rows = []
        for pattern in side.patterns:
            for index, result in enumerate(report.examples[item] for item in pattern.examples):
                example = (
                    f"{result.sample.id}: {one_line(result.sample.question, 60)} → {one_line(_answer_of(result), 80)}"
                )
                rows.append(
                    [*([pattern.name, str(pattern.count), percent(pattern.share)] if not index else [""] * 3), example]
                )
        yield Table(["pattern", "count", "share", "examples"], rows, "Error patterns", (1, 2))
    if side.portions:
        shown: dict[str, Callable[[float], str]] = {"time": seconds, "cost": dollars, "tokens": "{:,.0f}".format}
        rows = [[p.of, p.name, shown[p.of](p.amount), percent(p.share)] for p in side.portions]
        yield Table(["", "part", "per request", "share"], rows, "Where time and money go", (2, 3))
    if side.directions:
        gain = {"accuracy": "+{:.0f} points", "latency": "−{:.0f}% time", "cost": "−{:.0f}% cost"}
        rows = [[gain[d.improves].format(d.gain * 100), d.name, d.advice] for d in side.directions]
        yield Table(["at most", "by removing", "try"], rows, "What could gain the most", (0,))


def run_blocks(report: Report) -> Iterator[Block]:
    run = report.run
    yield Heading(f"Run {run.id} · {run.data_name} · {run.status}")
    money = "" if run.kind == "import" else f", {run.reused:,} reused. Spent: {dollars(run.cost)}"
    yield Paragraph(f"{run.answered:,} of {run.total:,} answered, {run.failed:,} failed{money}. {run.note}".strip())
    yield from _metric_tables(report)
    yield Paragraph("Each figure is a rate, its 95% interval, and k/n. Without labels or a judge, final is fuzzy.")
    yield from map(Paragraph, report.notes)
    yield from _charts(report)
    if report.failures:
        rows = [[model, str(count), error] for (model, error), count in report.failures.most_common(_MOST_LISTED)]
        yield Table(["model", "count", "cause"], rows, "Failed requests, left out of every rate", (1,))
    for side in dict.fromkeys((count.model, count.prompt) for count in report.instructions):
        rows = [
            [c.instruction, str(c.n), percent(c.strict / c.n), percent(c.loose / c.n)]
            for c in report.instructions
            if (c.model, c.prompt) == side
        ]
        yield Table(
            ["instruction", "n", "strict", "loose"], rows, f"By instruction type: {' · '.join(side)}", (1, 2, 3)
        )
    if report.baseline:
        yield from _baseline_tables(report)
    for diagnosis in report.diagnoses:
        if diagnosis.responses:
            yield from _analysis(report, diagnosis)
