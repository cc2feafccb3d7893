"""Builds the blocks of a run's report: the findings, the main tables, and a section for each kind of detail."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from workbench.analysis.metrics import Figure
from workbench.analysis.report import Report
from workbench.analysis.sides import values_of
from workbench.axes import AXES, value_as_typed
from workbench.providers import is_application
from workbench.records import Cell
from workbench.reports import error_analysis, run_details
from workbench.reports.audits import citations
from workbench.reports.blocks import (
    Block,
    Chart,
    Facts,
    Heading,
    Intervals,
    Name,
    Paragraph,
    Rate,
    Responses,
    Table,
    Words,
)
from workbench.reports.blocks import Cell as TableCell
from workbench.reports.board import board_charts, board_table_blocks
from workbench.reports.charts import Plotted, charts
from workbench.reports.conditions import conditions_line
from workbench.reports.findings import findings
from workbench.reports.judges import judge_blocks
from workbench.reports.names import ModelNames, without_default_prompt
from workbench.reports.rates import rate_of, responses_behind, with_n
from workbench.reports.scorecard import scorecard_blocks
from workbench.scoring import AUTOMATIC, scoring_title
from workbench.store.selection import Selection
from workbench.suites import condition_title, metrics_by_name, task_of
from workbench.suites.task import REFUSAL, SUPPORT
from workbench.text import dollars, local_time, metric_title

_MOST_FAILURES = 20


def _rate(report: Report, figure: Figure | None) -> Rate | Words:
    if figure is None:
        return Words("")
    tag = (report.by, figure.group or "") if report.by else None
    title = f"{figure.cell.arm.model} · {condition_title(figure.cell.condition)}"
    return rate_of(figure, responses_behind(figure, Selection(runs=(report.run.id,), cell=figure.cell, tag=tag), title))


def _group_title(report: Report, group: str | None) -> str:
    if not report.by:
        return ""
    return f"{report.by} {group}" if group else f"no {report.by}"


def _is_main(figure: Figure, scoring: str) -> bool:
    """Return whether a figure belongs in the summary. Of IFEval's four rates, only the strict ones do."""
    metric = metrics_by_name(task_of(figure.cell.condition)).get(figure.metric)
    if metric is None:  # a scorer's mean
        return True
    if metric.ignores_verdict:
        return True
    if metric is SUPPORT and figure.n:
        return figure.scoring == scoring
    is_summarised = metric in task_of(figure.cell.condition).main_metrics(figure.cell.condition)
    return figure.scoring == scoring and is_summarised and not figure.metric.endswith("_loose")


def _summary_table(report: Report) -> Table:
    """Return the table for a run with one arm: a row per condition and metric, and a column per value of the tag."""
    lines: dict[tuple[Cell, str], dict[str | None, Figure]] = defaultdict(dict)
    for figure in report.figures:
        if _is_main(figure, report.scoring):
            lines[figure.cell, figure.metric][figure.group] = figure
    groups = list(dict.fromkeys(figure.group for figure in report.figures))
    rows: list[list[TableCell]] = []
    previous = None
    for (cell, metric), line in lines.items():
        condition = "" if cell == previous else condition_title(cell.condition)
        rows.append(
            [condition, Words(metric_title(metric), "muted"), *(_rate(report, line.get(one)) for one in groups)]
        )
        previous = cell
    columns = ["", "", *(_group_title(report, group) or "result (95% interval)" for group in groups)]
    title = without_default_prompt(str(report.figures[0].cell.arm))
    return with_n(Table(columns, rows, title, range(2, len(columns)), bars=len(groups) == 1, note=_conditions(report)))


def _scoring_table(report: Report, title: str, figures: list[Figure]) -> Table:
    lines: dict[tuple[Cell, str], dict[str, Figure]] = defaultdict(dict)
    for figure in figures:
        lines[figure.cell, figure.metric][figure.scoring] = replace(figure, corrected=None)
    scorings = [*AUTOMATIC, *dict.fromkeys(figure.scoring for figure in figures if figure.scoring.startswith("judge:"))]
    if len(scorings) > len(AUTOMATIC) or any(figure.labels for figure in figures):
        scorings.append("final")
    if any(figure.corrected for figure in figures):
        scorings.append("corrected")
    rows: list[list[TableCell]] = []
    previous = None
    for (cell, metric), line in lines.items():
        has_one_scoring = line.keys() == {"final"}
        never_happened = metric == REFUSAL.name and not any(figure.k for figure in line.values())
        if not (has_one_scoring or never_happened):
            condition = "" if cell == previous else condition_title(cell.condition)
            rows.append([condition, metric_title(metric), *(_rate(report, line.get(one)) for one in scorings)])
            previous = cell
    columns: list[str | Name] = ["", "", *(Name(scoring_title(scoring)) for scoring in scorings)]
    return with_n(Table(columns, rows, title, range(2, len(columns)), note=_conditions(report)))


def _every_scoring(report: Report) -> Iterator[Block]:
    yield Heading("Every scoring", detail=True)
    yield Paragraph(
        "Text match (exact) is the RGB paper's rule: the expected text must appear. For plain cases it must be equal. "
        "Offline scoring (fuzzy) reads what the response concludes. "
        "Best available (final) uses a label if there is one, then a judge's verdict, then the offline scoring.",
        "muted",
    )
    by_title = defaultdict(list)
    for figure in report.figures:
        by_title[
            " · ".join(filter(None, (without_default_prompt(str(figure.cell.arm)), _group_title(report, figure.group))))
        ].append(figure)
    for title, figures in by_title.items():
        yield _scoring_table(report, title, figures)


def _settings(report: Report) -> str:
    cells = list(dict.fromkeys(figure.cell for figure in report.figures))
    settings = []
    for name in dict.fromkeys(
        name for cell in cells for name in cell.settings if name not in ("noise", "perturbation")
    ):
        values = [value_as_typed(value) for value in values_of(cells, name)]
        usual = [value_as_typed(AXES[name].default if name in AXES else None)]
        if values and (values != usual or name == "passages"):
            settings.append(f"{name} {', '.join(values)}")
    if report.run.spec.repeats > 1:
        settings.append(f"{report.run.spec.repeats} repeats")
    settings += dict.fromkeys(f"{cell.arm.model} is {cell.arm.alias_of}" for cell in cells if cell.arm.alias_of)
    return "; ".join(settings)


def _facts(report: Report, names: ModelNames) -> Facts:
    run = report.run
    judges = (figure.scoring.removeprefix("judge:") for figure in report.figures if figure.scoring.startswith("judge:"))
    paid = "" if run.kind == "import" else f", {run.reused:,} of them reused; spent {dollars(run.cost)}"
    cells = [figure.cell for figure in report.figures]
    only_questions = all(is_application(cell.arm.model_id) and cell.condition.noise is None for cell in cells)
    sends_prompt = run.kind != "import" and not (only_questions and run.prompts == ("default",))
    facts = {
        "date": local_time(run.created_at),
        "models": names.legend(run.spec.models),
        "prompt": ", ".join(run.prompt_titles) if sends_prompt else "",
        "settings": _settings(report),
        "scoring": "" if report.scoring == "final" else scoring_title(report.scoring),
        "judge": ", ".join(dict.fromkeys(judges)),
        "answered": f"{run.answered:,}{paid}",
        "remark": run.history.rstrip(".") if run.answered == run.total and not run.saved else "",
    }
    return Facts({name: text for name, text in facts.items() if text})


def _failures(report: Report) -> Table:
    failed = Responses(Selection(runs=(report.run.id,), show="failed"), f"run {report.run.id}")
    rows: list[list[TableCell]] = [
        [Name(model), Words(f"{count:,}", "bad", failed), error]
        for (model, error), count in report.failures.most_common(_MOST_FAILURES)
    ]
    return Table(["model", "count", "cause"], rows, "Failed requests (not counted in any rate)", (1,))


def _conditions(report: Report, scoring: str = "") -> str:
    judges = [card.judge for card in report.judges]
    data = [report.run.imported_file or report.run.data_name]
    return conditions_line(
        data, scoring_title(scoring or report.scoring), (figure.cell for figure in report.figures), judges
    )


def _charts(report: Report) -> Iterator[Chart]:
    if report.board:
        return board_charts(report.board)
    plotted = [
        Plotted(
            figure,
            Selection((report.run.id,), cell=figure.cell, tag=(report.by, figure.group or "") if report.by else None),
        )
        for figure in report.headline
    ]
    return charts(plotted, _conditions(report))


def _remarks(report: Report, names: ModelNames) -> Iterator[Block]:
    if report.failures:
        yield _failures(report)
    yield from (Paragraph(note, "muted") for note in report.notes)
    yield _facts(report, names)


def run_blocks(report: Report, names: ModelNames) -> Iterator[Block]:
    run = report.run
    status = "" if run.status == "done" else run.status
    yield Heading(" · ".join(filter(None, (f"Run {run.id}", run.spec.name, run.data_name, status))))
    yield from findings(report)
    if run.note:
        yield Paragraph(f"Note: {run.note}")
    if report.scorecard:
        yield Heading("Stress tests")
        yield from scorecard_blocks(report.scorecard, _conditions(report, report.scorecard.scoring))
    if run.spec.stress:
        yield from _remarks(report, names)
    yield Heading("Results", detail=run.spec.stress)
    if report.board:
        yield from board_table_blocks(report.board, in_full=False)
    elif len({figure.cell.arm for figure in report.figures}) == 1:
        yield _summary_table(report)
    if not report.board:
        yield from citations(report.audits)
    if not run.spec.stress:
        yield from _remarks(report, names)
    if not run.spec.stress and (drawn := list(_charts(report))):
        is_shown_in_a_terminal = not all(isinstance(chart, Intervals) and chart.repeats_bars for chart in drawn)
        yield from [Heading("Charts")] * is_shown_in_a_terminal + drawn
    if report.judges:
        yield Heading("Judges")
        for card in report.judges:
            yield from judge_blocks(card)
    yield from run_details.baseline(report)
    yield from error_analysis.causes(report)
    yield from error_analysis.wrong_sources(report)
    yield from error_analysis.worth_reading(report)
    yield from error_analysis.annotations(report)
    yield from run_details.errors(report)
    if report.causes.failures and not report.causes.found and report.run.kind != "import":
        yield Paragraph(next(error_analysis.coverage_notes(report)), "muted")
    yield from run_details.unsupported(report)
    yield from run_details.instructions(report)
    yield from run_details.costs(report)
    yield from _every_scoring(report)
