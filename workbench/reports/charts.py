"""Charts of a run's main rates: against the noise rate and each varied setting, and side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.analysis.metrics import Figure
from workbench.axes import value_as_typed
from workbench.records import captions
from workbench.reports.blocks import Curves, Intervals, Point
from workbench.suites import TASKS, condition_title
from workbench.text import metric_title, percent

_MOST_INTERVALS = 40


def _point(figure: Figure, label: str, x: str = "") -> Point:
    return Point(label, figure.value or 0, figure.low or 0, figure.high or 0, x)


def _ticks(values: dict[str, Any]) -> dict[str, float]:
    """Return each tick's position from 0 to 1. Numbers are placed to scale, and other values evenly, in order."""
    if all(isinstance(value, int | float) for value in values.values()):
        places = dict(sorted(values.items(), key=lambda item: item[1]))
    else:
        places = {tick: index for index, tick in enumerate(values)}
    low = min(places.values())
    span = max(places.values()) - low
    return {tick: (place - low) / (span or 1) for tick, place in places.items()}


def _curves(figures: Sequence[Figure], axis: str) -> Curves | None:
    """Return the line chart of one task, or None if no line would have two points."""
    line_names = captions([figure.cell.facts | {axis: None, "group": figure.group} for figure in figures])
    values = {}
    lines = defaultdict(list)
    for figure, name in zip(figures, line_names, strict=True):
        value = figure.cell.facts.get(axis)
        tick = percent(value) if axis == "noise" else value_as_typed(value)
        values[tick] = value
        lines[name].append(_point(figure, f"{name} · {axis} {tick}", tick))
    ticks = _ticks(values)
    drawn = {name: sorted(line, key=lambda point: ticks[point.x]) for name, line in lines.items() if len(line) > 1}
    title = f"{metric_title(figures[0].metric).capitalize()} against {axis}: {figures[0].cell.condition.task}"
    return Curves(title, drawn, ticks) if drawn else None


def _side_by_side(figures: Sequence[Figure]) -> Intervals:
    conditions = list(dict.fromkeys(figure.cell.condition for figure in figures))
    ordered = sorted(figures, key=lambda figure: conditions.index(figure.cell.condition))
    arms = captions([figure.cell.arm.facts | {"group": figure.group} for figure in ordered])
    labels = [f"{condition_title(figure.cell.condition)} · {arm}" for figure, arm in zip(ordered, arms, strict=True)]
    return Intervals("Each task's main rate, with its 95% interval", list(map(_point, ordered, labels)))


def main_figures(figures: Sequence[Figure], scoring: str) -> list[Figure]:
    """Return the figures for the first metric of each task."""
    return [
        figure
        for figure in figures
        if figure.scoring == scoring and figure.n and figure.metric == TASKS[figure.cell.condition.task].metrics[0].name
    ]


def charts(figures: Sequence[Figure], swept: Sequence[str], scoring: str) -> Iterator[Curves | Intervals]:
    main = main_figures(figures, scoring)
    for axis in (*swept, "noise"):
        for task in dict.fromkeys(figure.cell.condition.task for figure in main):
            if curves := _curves([figure for figure in main if figure.cell.condition.task == task], axis):
                yield curves
    if 0 < len(main) <= _MOST_INTERVALS:
        yield _side_by_side(main)
