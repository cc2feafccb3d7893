"""A run's report, as blocks and as JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from workbench.analysis.baseline import Baseline
from workbench.analysis.diagnosis import Diagnosis
from workbench.analysis.metrics import Figure
from workbench.analysis.report import InstructionCount, Report
from workbench.analysis.sides import values_of
from workbench.axes import AXES, spelled
from workbench.records import Cell, Result
from workbench.reports.blocks import Block, Facts, Heading, Paragraph, Table
from workbench.reports.board import figure_json, standings_blocks, where
from workbench.reports.charts import charts
from workbench.scoring import AUTOMATIC
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import condition_title
from workbench.suites.task import REFUSAL
from workbench.text import dollars, local_time, metric_title, one_line, percent, plural, seconds

_MOST_LISTED = 20


def _answer_of(result: Result) -> str:
    return split_reasoning(result.response.raw)[0] if result.response else ""


def _of_arm(part: Diagnosis | InstructionCount) -> dict[str, Any]:
    arm, rest = part.arm, asdict(replace(part, arm=None))  # type: ignore[arg-type]
    del rest["arm"]
    return {"model": arm.model, "prompt": arm.prompt, **rest, "settings": arm.settings}


def run_json(report: Report) -> dict[str, Any]:
    run = report.run
    data: dict[str, Any] = {
        "run": run.id,
        "failed": run.failed,
        "pending": run.pending,
        "reused": run.reused,
        "status": run.status,
        "spent": run.cost,
        "rows": [figure_json(one, bool(report.by)) for one in report.figures],
        "name": run.spec.name or None,
        "created_at": run.created_at,
        "data": run.spec.data,
    }
    if report.baseline:
        spread = ("metric", "mean", "std", "min", "max", "target", "gap", "met", "repeats")
        data["baseline"] = [
            where(b.cell) | {name: getattr(b, name) for name in spread} | {"settings": b.cell.settings}
            for b in report.baseline
        ]
        data["varying"] = [
            where(cell) | {"sample_id": sample, "verdicts": verdicts, "settings": cell.settings}
            for cell, samples in report.varying.items()
            for sample, verdicts in samples.items()
        ]
    if report.instructions:
        data["instructions"] = [_of_arm(count) for count in report.instructions]
    data["analysis"] = [_of_arm(diagnosis) for diagnosis in report.diagnoses]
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
    count = f"{figure.k}/{figure.n}" if figure.estimate is None else f"{figure.labels} audited"
    return f"{percent(figure.value)} ({figure.low * 100:.0f}–{figure.high * 100:.0f}) {count}"


def _metric_tables(report: Report) -> Iterator[Table]:
    sides: dict[str, dict[tuple[Cell, str], dict[str, Figure]]] = defaultdict(lambda: defaultdict(dict))
    for f in report.figures:
        group = "" if not report.by else f" · {report.by} {f.group}" if f.group else f" · no {report.by}"
        sides[f"{f.cell.arm}{group}"][f.cell, f.metric][f.scoring] = f
    for title, lines in sides.items():
        every = [figure for line in lines.values() for figure in line.values()]
        others = [
            name
            for name in dict.fromkeys(f.scoring for f in every)
            if name not in (*AUTOMATIC, "judge", "final", "corrected")
        ]
        scorings = [*AUTOMATIC, *others, *(["final"] if others or any(f.labels for f in every) else [])]
        scorings += ["corrected"] if any(f.corrected for f in every) else []
        failed, rows, previous = any(f.failed for f in every), [], None
        for (cell, metric), line in lines.items():
            if metric != REFUSAL.name or any(figure.k for figure in line.values()):
                first, previous = cell != previous, cell
                rows.append([condition_title(cell.condition) if first else "", metric_title(metric)])
                rows[-1] += [_rate(line.get(scoring)) for scoring in scorings]
                if failed:
                    rows[-1].append(str(next(iter(line.values())).failed) if first else "")
        columns = ["condition", "metric", *scorings, *(["failed"] if failed else [])]
        yield Table(columns, rows, title, numeric=range(2, len(columns)))


def _facts(report: Report) -> Facts:
    run, cells = report.run, list(dict.fromkeys(f.cell for f in report.figures))
    names = dict.fromkeys(name for cell in cells for name in cell.settings if name != "noise")
    values = {name: [spelled(value) for value in values_of(cells, name)] for name in names}
    usual = {name: [spelled(AXES[name].default if name in AXES else None)] for name in names}
    settings = [
        f"{name} {', '.join(own)}" for name, own in values.items() if own and (own != usual[name] or name == "passages")
    ]
    settings += [f"{run.spec.repeats} repeats"] if run.spec.repeats > 1 else []
    settings += dict.fromkeys(f"{cell.arm.model} is {cell.arm.alias_of}" for cell in cells if cell.arm.alias_of)
    judges = dict.fromkeys(f.scoring.removeprefix("judge:") for f in report.figures if f.scoring.startswith("judge:"))
    about = {
        "date": local_time(run.created_at),
        "data": run.data_name,
        "prompt": ", ".join(run.prompt_titles),
        "settings": "; ".join(settings) or "the defaults",
    }
    return Facts(about | {"scoring": report.scoring, "judge": ", ".join(judges) or "none"})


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
        if line.metric != REFUSAL.name or line.mean or line.target is not None:
            sides[f"{line.cell.arm} · {condition_title(line.cell.condition)}"].append(line)
    yield Heading(f"Baseline over {plural(report.run.spec.repeats, 'repeat')}")
    for title, lines in sides.items():
        aimed, repeats = any(line.target is not None for line in lines), max(len(line.repeats) for line in lines) > 1
        rows = []
        for b in lines:
            mean = "unknown" if b.mean is None and b.metric == "cost" else _amount(b.metric, b.mean)
            rows.append([metric_title(b.metric), mean, *(_amount(b.metric, value) for value in (b.std, b.min, b.max))])
            if aimed:
                met = {True: "✓ met", False: "✗ missed", None: ""}[b.met]
                rows[-1] += [_amount(b.metric, b.target), _amount(b.metric, b.gap, "+"), met]
            if repeats:
                rows[-1].append(", ".join(_amount(b.metric, value) for value in b.repeats))
        columns = ["metric", "mean", "std", "min", "max", *(["target", "gap", ""] if aimed else [])]
        yield Table([*columns, "each repeat"] if repeats else columns, rows, title, range(1, 7 if aimed else 5))
    unsteady = [
        [cell.arm.model, condition_title(cell.condition), sample, " / ".join(verdicts)]
        for cell, samples in report.varying.items()
        for sample, verdicts in samples.items()
    ]
    if unsteady:
        more = f" (the first {_MOST_LISTED} of {len(unsteady)})" if len(unsteady) > _MOST_LISTED else ""
        yield Table(["model", "condition", "sample", "verdicts"], unsteady[:_MOST_LISTED], f"Verdicts that vary{more}")
    elif report.run.spec.repeats > 1:
        yield Paragraph("No sample's verdict varies between repeats.")


def _analysis(report: Report, side: Diagnosis) -> Iterator[Block]:
    yield Heading(f"Analysis of {side.arm}")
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
    yield Heading(" · ".join(filter(None, (f"Run {run.id}", run.spec.name, run.data_name, run.status))))
    money = "" if run.kind == "import" else f", {run.reused:,} reused. Spent: {dollars(run.cost)}"
    yield Paragraph(f"{run.answered:,} of {run.total:,} answered, {run.failed:,} failed{money}. {run.remark}".strip())
    if run.note:
        yield Paragraph(f"Note: {run.note}")
    yield _facts(report)
    drawn = list(charts(report.figures, list(run.spec.vary), report.scoring))
    if report.board:
        yield from standings_blocks(report.board)
        yield from drawn
        yield Heading("Every scoring")
    yield from _metric_tables(report)
    yield Paragraph("Each figure is a rate, its 95% interval, and k/n. Without labels or a judge, final is fuzzy.")
    yield from map(Paragraph, report.notes)
    if not report.board:
        yield from drawn
    if report.failures:
        rows = [[model, str(count), error] for (model, error), count in report.failures.most_common(_MOST_LISTED)]
        yield Table(["model", "count", "cause"], rows, "Failed requests, left out of every rate", (1,))
    for side in dict.fromkeys(count.arm for count in report.instructions):
        rows = [
            [c.instruction, str(c.n), percent(c.strict / c.n), percent(c.loose / c.n)]
            for c in report.instructions
            if c.arm == side
        ]
        yield Table(["instruction", "n", "strict", "loose"], rows, f"By instruction type: {side}", (1, 2, 3))
    if report.baseline:
        yield from _baseline_tables(report)
    for diagnosis in report.diagnoses:
        if diagnosis.responses:
            yield from _analysis(report, diagnosis)
