"""The Bench's running metrics: a row for each track, and a table for each task."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from textual.content import Content

from workbench.analysis.audit_estimate import FEWEST_AUDITED, audit_of
from workbench.analysis.metrics import figure
from workbench.records import Cell, Condition
from workbench.store.selection import Selection
from workbench.store.tallies import Tally
from workbench.suites import TASKS, condition_title
from workbench.suites.task import Metric
from workbench.text import metric_title, plural
from workbench.tui.state.setup import Setup
from workbench.tui.style import look
from workbench.tui.widgets.figures import FigureTables, Grid, Spot, figure_texts

Tallies = Mapping[str, tuple[Cell, Tally]]
"""By cell key."""


def _columns(setup: Setup, task: str) -> Iterator[tuple[Condition, Metric, Content]]:
    conditions = [one for one in setup.conditions if one.task == task]
    for condition in conditions:
        for metric in (one for one in TASKS[task].metrics if not one.aside):
            by_noise = len(conditions) > 1 and metric == TASKS[task].metrics[0]
            title = condition_title(Condition(task, condition.noise)) if by_noise else metric_title(metric.name)
            yield (
                condition,
                metric,
                look.text(title, f"bold underline {look.NOTED}" if condition == setup.condition else look.MUTED),
            )


class MetricTable(FigureTables):
    DEFAULT_CSS = "MetricTable { height: auto; max-height: 60%; }"

    def __init__(self) -> None:
        super().__init__(
            "Each cell holds a rate, its 95% interval and n; !2 means two failed requests. Arrow keys move between "
            "cells. Enter or a click lists the responses behind one."
        )
        self.whole = False
        self._followed: tuple[Setup, Tallies, str] | None = None

    def on_resize(self) -> None:
        if self._followed:
            self.follow(*self._followed)

    def follow(self, setup: Setup, tallies: Tallies, scoring: str) -> None:
        """The chosen task, and with `whole` every other that has responses."""
        self._followed = setup, tallies, scoring
        names = [
            look.text(f"{look.letter(i)} ", "bold") + look.line(track.caption) for i, track in enumerate(setup.tracks)
        ]
        grids, labels, hidden = [], 0, False
        for task in dict.fromkeys(one.task for one in setup.conditions):
            columns = list(_columns(setup, task))
            keys = [[setup.key(track, condition) for condition, _, _ in columns] for track in setup.tracks]
            if task != setup.condition.task:
                has_responses = any(key in tallies for row in keys for key in row)
                hidden = hidden or has_responses
                if not (self.whole and has_responses):
                    continue
            rows = []
            for track, own in zip(setup.tracks, keys, strict=True):
                rows.append(row := list[Spot]())
                for (condition, metric, _), key in zip(columns, own, strict=True):
                    found = figure(*tallies[key], metric, scoring) if key in tallies else None
                    about = f"{condition_title(condition)}, {track.caption}"
                    row.append(Spot(figure_texts(found), found and (Selection(cell_keys=(key,)), about)))
                    labels += found.labels if found and metric == TASKS[task].metrics[0] else 0
            grid = Grid(task if self.whole else "", [title for _, _, title in columns], names, rows)
            if self.cuts_names(grid):  # they say more than empty columns do
                used = [
                    index
                    for index, (condition, _, _) in enumerate(columns)
                    if condition == setup.condition or any(row[index].target for row in rows)
                ]
                grid = replace(
                    grid, columns=[grid.columns[i] for i in used], rows=[[row[i] for i in used] for row in rows]
                )
            grids.append(grid)
        resting = f" · labels decide {plural(labels, 'response')}" if labels else ""
        more = "" if not hidden else "M shows this task alone" if self.whole else "M shows every task"
        self.tabulate(grids, f"Rate, 95% interval, n · {scoring} scoring{resting}", more)


def figures_line(cell: Cell, tally: Tally) -> Content:
    figures = [figure(cell, tally, metric) for metric in TASKS[cell.condition.task].metrics if not metric.aside][:3]
    parts = [look.text(f"{metric_title(one.metric)} ") + figure_texts(one)[0] for one in figures]
    labels = figures[0].labels if figures else 0
    return Content(" · ").join([*parts, look.text(f"labels decide {plural(labels, 'response')}", look.NOTED)])


def audit_line(cell: Cell, tally: Tally, width: float) -> Content:
    """The corrected figure so far, and what it would take to bring its interval to `width`."""
    audits = (
        (metric, audit_of(tally.as_audited or tally.clusters, metric)) for metric in TASKS[cell.condition.task].metrics
    )
    metric, audit = next((pair for pair in audits if pair[1]), (None, None))
    if metric is None or audit is None:
        return figures_line(cell, tally)
    if audit.labels < FEWEST_AUDITED:
        return look.text(
            f"{audit.labels} of the {FEWEST_AUDITED} labels that this figure needs to be corrected; m aims", look.NOTED
        )
    (rate, low, high), more = audit.estimate(), audit.more_for(width)
    need = "needs more samples" if more is None else f"in about {more:,} more" if more else "is reached"
    return Content.assemble(
        f"corrected {metric_title(metric.name)} ",
        (f"{rate:.0%}", "bold"),
        f" {low * 100:.0f}–{high * 100:.0f} · {audit.labels} labels · ",
        look.keyed("W", f"±{width * 50:g} {need}", "screen.width", look.NOTED),
    )
