"""The Bench's live metrics: a table for each task, with a row for each model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from workbench.analysis.metrics import Figure, figure, mean_metrics
from workbench.records import Cell, Condition
from workbench.reports import blocks
from workbench.reports.blocks import Name, Paragraph, Table, Words
from workbench.reports.layout import lay_out
from workbench.reports.names import ModelNames
from workbench.reports.rates import rate_of, responses_behind, value_text, with_n
from workbench.scoring import scoring_title
from workbench.store.selection import Selection
from workbench.store.tallies import Tally
from workbench.suites import TASKS, condition_title, task_of
from workbench.suites.task import MeanMetric, Metric
from workbench.text import metric_title, percent
from workbench.tui.state.setup import Setup, Track
from workbench.tui.widgets.report_pane import ReportPane

Tallies = Mapping[str, tuple[Cell, Tally]]
"""The cell and its tally for each cell key."""


class _Column(NamedTuple):
    title: str
    condition: Condition
    metric: Metric | MeanMetric


def _columns(setup: Setup, tallies: Tallies, task: str) -> Iterator[_Column]:
    """Yield the columns for the conditions that have responses."""
    metrics = TASKS[task].main_metrics(setup.condition)
    conditions = [
        condition
        for condition in setup.conditions
        if condition.task == task and any(setup.key(track, condition) in tallies for track in setup.tracks)
    ]
    if setup.only_questions:  # the requests are the same at every noise rate
        conditions = [setup.condition if task == setup.condition.task else one for one in conditions[:1]]
    for condition in conditions:
        for metric in metrics:
            title = metric_title(metric.name)
            if metric == metrics[0] and len(TASKS[task].noise_rates) > 1 and conditions != [setup.condition]:
                title = percent(condition.noise) if len(metrics) == 1 else f"{title} at {percent(condition.noise)}"
            yield _Column(title, condition, metric)
    if task == setup.condition.task:
        own = [tallies[key][1] for key in setup.keys if key in tallies]
        for mean in mean_metrics(scores.scorer for tally in own for scores in tally.scores.values()):
            yield _Column(metric_title(mean.name), setup.condition, mean)


class MetricTable(ReportPane):
    DEFAULT_CSS = "MetricTable { display: none; height: auto; max-height: 60%; }"
    help_text = "Each figure is a rate with its 95% interval. Press Enter or click to list its responses."

    def __init__(self) -> None:
        super().__init__()
        self.every_task = False
        self.scoring = "final"

    def _figure(self, setup: Setup, tallies: Tallies, track: Track, column: _Column) -> Figure | None:
        found = tallies.get(setup.key(track, column.condition))
        return figure(*found, column.metric, self.scoring) if found else None

    def _table(self, setup: Setup, tallies: Tallies, task: str) -> Table:
        columns = list(_columns(setup, tallies, task))
        rows = []
        for track in setup.tracks:
            row: list[blocks.Cell] = [Name(track.caption)]
            for column in columns:
                selection = Selection(cell_keys=(setup.key(track, column.condition),))
                title = f"{track.caption} · {condition_title(track.under(column.condition))}"
                is_repeat = track.question_only and column.condition != setup.condition and task == setup.condition.task
                found = None if is_repeat else self._figure(setup, tallies, track, column)
                row.append(
                    rate_of(found, responses_behind(found, selection, title)) if found else Words("  –", "muted")
                )
            rows.append(row)
        is_by_noise = (
            any(column.condition != setup.condition for column in columns) and len(TASKS[task].noise_rates) > 1
        )
        headings = ["noise" if is_by_noise else "", *(column.title for column in columns)]
        return with_n(
            Table(
                headings,
                rows,
                condition_title(Condition(task)) if setup.only_questions else task,
                range(1, len(headings)),
                bars=len(columns) == 1,
            )
        )

    def _in_a_line(self, setup: Setup, tallies: Tallies) -> Paragraph:
        main = _Column("", setup.condition, task_of(setup.condition).metrics[0])
        figures = [self._figure(setup, tallies, track, main) for track in setup.tracks]
        sizes_differ = len({found.n for found in figures if found}) > 1
        rates = (
            f"{track.caption} {value_text(found.value if found else None)}"
            + (f" (n {found.n:,})" if found and sizes_differ else "")
            for track, found in zip(setup.tracks, figures, strict=True)
        )
        return Paragraph(" · ".join(rates))

    def follow(self, setup: Setup, tallies: Tallies, names: ModelNames, room: int) -> None:
        """Show the metrics.

        `room` is how many lines the answers can spare. The pane is hidden until it has a figure.
        """
        tasks = [setup.condition.task]
        if self.every_task:
            tasks = list(dict.fromkeys(condition.task for condition in setup.conditions))
        tables = [self._table(setup, tallies, task) for task in tasks]
        tables = [table for table in tables if len(table.columns) > 1]
        self.display = bool(tables)
        if not tables:
            return
        remarks = self._remarks([tally for cell, tally in tallies.values() if cell.condition.task in tasks])
        if self.every_task:
            self.show_blocks(tables, names, " · ".join(["Results", *remarks]))
            return
        title = " · ".join(["Results", tables[0].title, *remarks])
        table = replace(tables[0], title="")
        fits = len(list(lay_out([table], self.app.size.width - 4, names, interactive=True))) + 2 <= room
        self.show_blocks([table if fits else self._in_a_line(setup, tallies)], names, title)

    def _remarks(self, tallies: list[Tally]) -> list[str]:
        remarks = [] if self.scoring == "final" else [f"scoring: {scoring_title(self.scoring)}"]
        if labels := sum(count for tally in tallies for opinions, count in tally.each() if opinions.label):
            remarks.append(f"{labels:,} labelled")
        return remarks
