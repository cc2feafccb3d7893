"""A run's main rates as charts: against each swept axis and the noise, and side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from workbench.analysis.metrics import Figure
from workbench.axes import spelled
from workbench.records import captions
from workbench.reports.blocks import Curves, Intervals, Point
from workbench.suites import TASKS, condition_title
from workbench.text import metric_title, percent

_MOST_INTERVALS = 40


def _point(one: Figure, label: str, x: str = "") -> Point:
    return Point(label, one.value or 0, one.low or 0, one.high or 0, x)


def _ticks(values: dict[str, Any]) -> dict[str, float]:
    """Numbers stand at their distances, and anything else evenly, in the order given."""
    numeric = all(isinstance(value, int | float) for value in values.values())
    places = dict(sorted(values.items(), key=lambda item: item[1])) if numeric else {x: i for i, x in enumerate(values)}
    low, high = min(places.values()), max(places.values())
    return {x: (place - low) / (high - low or 1) for x, place in places.items()}


def _curves(found: Sequence[Figure], axis: str, name_task: bool) -> Curves | None:
    facts = [one.cell.facts | {axis: None, "group": one.group} for one in found]
    values, lines = {}, defaultdict(list)
    for one, name in zip(found, captions(facts), strict=True):
        value = one.cell.facts.get(axis)
        values[x := percent(value) if axis == "noise" else spelled(value)] = value
        lines[name].append(_point(one, f"{name} · {axis} {x}", x))
    ticks = _ticks(values)
    drawn = {name: sorted(line, key=lambda point: ticks[point.x]) for name, line in lines.items() if len(line) > 1}
    title = f"{metric_title(found[0].metric).capitalize()} against {axis}"
    return Curves(f"{title}: {found[0].cell.condition.task}" if name_task else title, drawn, ticks) if drawn else None


def charts(figures: Sequence[Figure], swept: Sequence[str], scoring: str) -> Iterator[Curves | Intervals]:
    main = [
        one
        for one in figures
        if one.scoring == scoring and one.n and one.metric == TASKS[one.cell.condition.task].metrics[0].name
    ]
    tasks = list(dict.fromkeys(one.cell.condition.task for one in main))
    for axis in (*swept, "noise"):
        for task in tasks:
            if curves := _curves([one for one in main if one.cell.condition.task == task], axis, task != tasks[0]):
                yield replace(curves, swept=axis if axis in swept else "")
    if 0 < len(main) <= _MOST_INTERVALS:
        names = captions([one.cell.arm.facts | {"group": one.group} for one in main])
        points = [
            _point(one, f"{condition_title(one.cell.condition)} · {name}")
            for one, name in zip(main, names, strict=True)
        ]
        order = list(dict.fromkeys(one.cell.condition for one in main))
        ranked = sorted(zip(main, points, strict=True), key=lambda pair: order.index(pair[0].cell.condition))
        yield Intervals("Each task's main rate, with its 95% interval", [point for _, point in ranked])
