"""Charts of the main rates: against noise and each varied setting, side by side, and against cost."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from workbench.analysis.metrics import Figure
from workbench.axes import value_as_typed
from workbench.records import captions, differing
from workbench.reports.blocks import Chart, Curves, Intervals, Point, Responses
from workbench.reports.rates import rate_of
from workbench.store.selection import Selection
from workbench.suites import TASKS, condition_title
from workbench.text import metric_title, per_thousand, percent

_MOST_INTERVALS = 40


class Plotted(NamedTuple):
    """A figure, with the responses behind it and their mean cost."""

    figure: Figure
    selection: Selection
    cost: float | None = None


def _point(plotted: Plotted, label: str, x: str = "") -> Point:
    figure = plotted.figure
    cell = rate_of(figure, Responses(plotted.selection, label))
    return Point(label, figure.value or 0, figure.low or 0, figure.high or 0, x, cell)


def _ticks(values: dict[str, Any]) -> dict[str, float]:
    """Return each tick's position from 0 to 1. Numbers are placed to scale, and other values evenly, in order."""
    if all(isinstance(value, int | float) for value in values.values()):
        places = dict(sorted(values.items(), key=lambda item: item[1]))
    else:
        places = {tick: index for index, tick in enumerate(values)}
    low = min(places.values())
    span = max(places.values()) - low
    return {tick: (place - low) / (span or 1) for tick, place in places.items()}


def _rate_title(figure: Figure) -> str:
    return metric_title(figure.metric).capitalize()


def _curves(of_task: Sequence[Plotted], axis: str, note: str) -> Curves | None:
    """Return the line chart of one task, or None if no line would have two points."""
    line_names = captions([one.figure.cell.facts | {axis: None, "group": one.figure.group} for one in of_task])
    values = {}
    lines = defaultdict(list)
    for one, name in zip(of_task, line_names, strict=True):
        value = one.figure.cell.facts.get(axis)
        tick = percent(value) if axis == "noise" else value_as_typed(value)
        values[tick] = value
        lines[name].append(_point(one, f"{name} · {axis} {tick}", tick))
    drawn = {name: line for name, line in lines.items() if len(line) > 1}
    if not drawn:
        return None
    ticks = _ticks({point.x: values[point.x] for line in drawn.values() for point in line})
    ordered = {name: sorted(line, key=lambda point: ticks[point.x]) for name, line in drawn.items()}
    first = of_task[0].figure
    task = first.cell.condition.task
    title = f"{_rate_title(first)} against {axis}" + ("" if task == axis else f" ({task} task)")
    return Curves(title, ordered, ticks, "Noise rate" if axis == "noise" else axis, _rate_title(first), note)


def _side_by_side(plotted: Sequence[Plotted], note: str) -> Intervals:
    conditions = list(dict.fromkeys(one.figure.cell.condition for one in plotted))
    tasks = [condition.task for condition in conditions]
    conditions.sort(key=lambda condition: (tasks.index(condition.task), condition.noise or 0))
    ordered = sorted(plotted, key=lambda one: conditions.index(one.figure.cell.condition))
    arms = captions([one.figure.cell.arm.facts | {"group": one.figure.group} for one in ordered])
    points = [
        _point(one, f"{condition_title(one.figure.cell.condition)} · {arm}")
        for one, arm in zip(ordered, arms, strict=True)
    ]
    title = "Each task's main rate, with its 95% interval"
    return Intervals(title, points, "Main rate of the task", note=note, repeats_bars=len(set(arms)) == 1)


def _against_cost(plotted: Sequence[Plotted], note: str) -> Curves | None:
    """Return the rate against the cost under the condition that most models with a known cost have, if several do."""
    by_condition = defaultdict(list)
    for one in plotted:
        if one.cost is not None and not one.figure.group:
            by_condition[one.figure.cell.condition].append(one)
    in_middle = fmean([condition.noise or 0 for condition in by_condition if TASKS[condition.task].varies_noise] or [0])
    rivals = max(
        by_condition.values(),
        key=lambda own: (
            len(own),
            own[0].figure.metric == "accuracy",
            -abs((own[0].figure.cell.condition.noise or 0) - in_middle),
        ),
        default=[],
    )
    costs = {per_thousand(one.cost): one.cost or 0 for one in rivals}
    if len(costs) < 2:
        return None
    is_logarithmic = max(costs.values()) > 20 * min(costs.values()) > 0
    ticks = _ticks({tick: math.log(cost) if is_logarithmic else cost for tick, cost in costs.items()})
    names = captions([one.figure.cell.arm.facts for one in rivals])
    lines = {name: [_point(one, name, per_thousand(one.cost))] for name, one in zip(names, rivals, strict=True)}
    first = rivals[0].figure
    title = f"{_rate_title(first)} against cost ({condition_title(first.cell.condition)})"
    cells = (one.figure.cell for one in plotted if one.cost is None)
    if unpriced := list(dict.fromkeys(cell.arm.model for cell in cells if cell.condition == first.cell.condition)):
        note += f" Left out, because the price is unknown: {', '.join(unpriced)}."
    x_title = "Cost of 1,000 requests" + (" (log scale)" if is_logarithmic else "")
    return Curves(title, lines, ticks, x_title, _rate_title(first), note)


def charts(plotted: Sequence[Plotted], note: str) -> Iterator[Chart]:
    """Yield the charts of each cell's main figure. `note` gives the conditions."""
    plotted = [one for one in plotted if not one.figure.cell.condition.perturbation]  # the scorecard draws those
    by_task = defaultdict(list)
    for one in plotted:
        by_task[one.figure.cell.condition.task].append(one)
    for of_task in by_task.values():
        varied = differing([one.figure.cell.settings for one in of_task if not one.figure.cell.condition.closed_book])
        for axis in sorted(varied, key=lambda name: name == "noise"):
            yield from filter(None, [_curves(of_task, axis, note)])
    yield from filter(None, [_against_cost(plotted, note)])
    if 0 < len(plotted) <= _MOST_INTERVALS:
        yield _side_by_side(plotted, note)
