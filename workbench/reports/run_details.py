"""The sections of a run's report that follow its results: targets, errors, instructions and cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from workbench.analysis.baseline import Baseline
from workbench.analysis.diagnosis import Diagnosis, Portion
from workbench.analysis.report import Report
from workbench.analysis.statistics import wilson
from workbench.records import Arm, Result, captions
from workbench.reports.blocks import Block, Cell, Heading, Name, Paragraph, Rate, Responses, Table, Words
from workbench.reports.findings import baseline_value, target_verdict
from workbench.reports.names import without_default_prompt
from workbench.reports.rates import with_n
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.selection import Selection
from workbench.suites import condition_title
from workbench.suites.task import REFUSAL
from workbench.text import metric_title, one_line, per_thousand, percent, plural, seconds

_MOST_LISTED = 20


def arm_names(report: Report) -> dict[Arm, str]:
    arms = [diagnosis.arm for diagnosis in report.diagnoses]
    return dict(zip(arms, map(without_default_prompt, captions([arm.facts for arm in arms])), strict=True))


def responses_in(report: Report, ids: Sequence[int], title: str) -> Responses:
    return Responses(Selection(runs=(report.run.id,), result_ids=tuple(ids)), title)


def _baseline_table(report: Report, title: str, lines: Sequence[Baseline]) -> Table:
    has_targets = any(line.target is not None for line in lines)
    has_repeats = any(len(line.repeats) > 1 for line in lines)
    behind = Responses(Selection(runs=(report.run.id,), cell=lines[0].cell), title)
    rows = []
    for line in lines:
        name = "cost per 1,000" if line.metric == "cost" else metric_title(line.metric)
        row: list[Cell] = [name, Words(baseline_value(line, line.mean), "strong", behind)]
        if has_repeats:
            row += ["–" if value is None else baseline_value(line, value) for value in (line.std, line.min, line.max)]
        if has_targets and line.target is None:
            row += ["", "", ""]
        elif has_targets:
            gap = "–" if line.gap is None else ("+" if line.gap > 0 else "") + baseline_value(line, line.gap)
            row += [
                baseline_value(line, line.target),
                gap,
                target_verdict(line),
            ]
        if has_repeats:
            row.append(", ".join(baseline_value(line, value) for value in line.repeats))
        rows.append(row)
    columns = ["metric", "mean"]
    if has_repeats:
        columns += ["std", "min", "max"]
    if has_targets:
        columns += ["target", "gap", ""]
    numeric = range(1, len(columns))
    return Table([*columns, "each repeat"] if has_repeats else columns, rows, title, numeric)


def baseline(report: Report) -> Iterator[Block]:
    if not report.baseline:
        return
    repeats = report.run.spec.repeats
    arms = arm_names(report)
    by_title = defaultdict(list)
    for line in report.baseline:
        never_happened = line.metric == REFUSAL.name and not line.mean
        if line.target is not None or (repeats > 1 and not never_happened):
            by_title[f"{arms[line.cell.arm]} · {condition_title(line.cell.condition)}"].append(line)
    yield Heading(
        f"Statistics over {plural(repeats, 'repeat')}" if repeats > 1 else "Targets", detail=len(by_title) > 2
    )
    for title, lines in by_title.items():
        yield _baseline_table(report, title, lines)
    varying: list[list[Cell]] = [
        [Name(arms[cell.arm]), condition_title(cell.condition), sample, " / ".join(verdicts)]
        for cell, samples in report.varying.items()
        for sample, verdicts in samples.items()
    ]
    if varying:
        more = f" (the first {_MOST_LISTED} of {len(varying)})" if len(varying) > _MOST_LISTED else ""
        yield Table(["model", "condition", "sample", "verdicts"], varying[:_MOST_LISTED], f"Verdicts that vary{more}")
    elif repeats > 1:
        yield Paragraph("Every sample got the same verdict in all repeats.")


def _example(result: Result) -> str:
    answer = split_reasoning(result.response.raw)[0] if result.response else ""
    return f"{one_line(result.sample.question, 60)} → {one_line(answer, 80)}"


def _advice(report: Report) -> Iterator[Table]:
    """Yield a table with a row for each cause, and the most that any model could gain by removing it."""
    best: dict[tuple[str, str], tuple[float, str]] = {}
    for direction in (direction for diagnosis in report.diagnoses for direction in diagnosis.directions):
        key = direction.improves, direction.name
        best[key] = max(best.get(key, (0, "")), (direction.gain, direction.advice))
    gains = {"latency": "−{:.0f}% time", "cost": "−{:.0f}% cost"}
    ranked = sorted(best.items(), key=lambda item: -item[1][0])
    rows = [[gains[what].format(gain * 100), name, advice] for (what, name), (gain, advice) in ranked]
    if rows:
        yield Table(["maximum gain", "cause", "what to try"], rows, "Possible improvements", (0,))


def errors(report: Report) -> Iterator[Block]:
    diagnoses = [diagnosis for diagnosis in report.diagnoses if diagnosis.patterns]
    if not diagnoses:
        return
    yield Heading("Errors", detail=True)
    arms = arm_names(report)
    for diagnosis in diagnoses:
        rows: list[list[Cell]] = []
        for pattern in diagnosis.patterns:
            count = Words(f"{pattern.count:,}", "strong", responses_in(report, pattern.result_ids, pattern.name))
            first, *others = (Words(_example(report.examples[own]), "muted") for own in pattern.examples)
            rows.append([pattern.name, count, percent(pattern.share), first])
            rows += (["", "", "", example] for example in others)
        yield Table(["pattern", "count", "share", "examples"], rows, arms[diagnosis.arm], (1, 2))
    yield Paragraph("These patterns describe the responses. They are not tested causes.", "muted")


def unsupported_claims(result: Result) -> list[str]:
    return [result.attempt.response.raw[start:end] for start, end in result.unsupported_spans]


def support_reason(result: Result) -> str:
    return " ".join(judgement.reason for judgement in result.judgements if judgement.aspect == "supported")


def unsupported(report: Report) -> Iterator[Block]:
    if not report.unsupported:
        return
    yield Heading("Unsupported", detail=True)
    rows: list[list[Cell]] = []
    for result in report.unsupported:
        question = Words(
            one_line(result.sample.question, 80), "", responses_in(report, [result.id], f"sample {result.sample.id}")
        )
        claims = " … ".join(unsupported_claims(result)) or split_reasoning(result.attempt.response.raw)[0]
        rows.append(
            [question, Words(one_line(claims, 160), "bad"), Words(one_line(support_reason(result), 160), "muted")]
        )
    yield Table(["question", "claim", "reason"], rows, "Unsupported claims, worst first")


def instructions(report: Report) -> Iterator[Block]:
    if not report.instructions:
        return
    yield Heading("Instructions", detail=True)
    for arm, name in arm_names(report).items():
        counts = sorted((one for one in report.instructions if one.arm == arm), key=lambda one: one.strict / one.n)
        rows: list[list[Cell]] = []
        for count in counts:
            behind = responses_in(report, count.result_ids, count.instruction)
            shares = (count.strict / count.n, count.loose / count.n)
            rates = [Rate(share, *wilson(share, count.n), count.n, target=behind) for share in shares]
            rows.append([count.instruction.partition(":")[2].replace("_", " "), *rates])
        if rows:
            yield with_n(Table(["instruction (worst first)", "strict", "loose"], rows, name, (1, 2)))


def _portion_amount(portion: Portion) -> str:
    if portion.of == "time":
        return seconds(portion.amount)
    return f"{per_thousand(portion.amount)} per 1,000" if portion.of == "cost" else f"{portion.amount:,.0f}"


def _cost_row(report: Report, diagnosis: Diagnosis, name: str) -> list[Cell]:
    behind = Responses(Selection(runs=(report.run.id,), arm=diagnosis.arm), name)
    amounts = (seconds(diagnosis.p50), seconds(diagnosis.p95), per_thousand(diagnosis.cost))
    return [Name(name), *(Words(amount, "", behind) for amount in amounts)]


def costs(report: Report) -> Iterator[Block]:
    diagnoses = [diagnosis for diagnosis in report.diagnoses if diagnosis.p50 is not None]
    if not diagnoses:
        return
    yield Heading("Cost", detail=True)
    arms = arm_names(report)
    rows = [_cost_row(report, diagnosis, arms[diagnosis.arm]) for diagnosis in diagnoses]
    yield Table(["model", "median latency", "slowest 5%", "per 1,000 requests"], rows, numeric=(1, 2, 3))
    for diagnosis in diagnoses:
        parts = [[one.of, one.name, _portion_amount(one), percent(one.share)] for one in diagnosis.portions]
        if parts:
            title = f"Breakdown of time and cost · {arms[diagnosis.arm]}"
            yield Table(["", "part", "per request", "share"], parts, title, (2, 3))
    yield from _advice(report)
