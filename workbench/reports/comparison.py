"""A paired comparison, in plain words, as blocks and as JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from workbench.analysis.comparison import AMOUNTS, Comparison, Comparisons
from workbench.analysis.statistics import ALPHA
from workbench.records import Condition
from workbench.reports.blocks import Block, Diff, Facts, Heading, Intervals, Paragraph, Point, Table
from workbench.reports.diff import word_diff
from workbench.suites import TASKS, condition_title
from workbench.text import dollars, metric_title, percent, seconds

_MOST_FLIPS = 12


def verdict(item: Comparison) -> str:
    if item.winner:
        return f"{item.winner.upper()} is better"
    if not item.n:
        return "nothing paired yet"
    if item.more_needed is None:
        return "no clear difference; the two are level so far"
    return f"no clear difference; about {item.more_needed:,} more samples would settle one this size"


def _topic(item: Comparison, among: Sequence[Comparison]) -> str:
    """Its task, with its metric where that task is compared on several."""
    several = any(other.task == item.task and other.metric != item.metric for other in among)
    return f"{item.task}, {metric_title(item.metric)}" if several else item.task


def trade_offs(found: Comparisons) -> Iterator[str]:
    for model in dict.fromkeys(item.model for item in found.items):
        items = [item for item in found.items if item.model == model]
        won = {side: [_topic(item, items) for item in items if item.winner == side] for side in "ab"}
        if won["a"] and won["b"]:
            yield f"Trade-off for {model}: B is better at {', '.join(won['b'])}, but worse at {', '.join(won['a'])}."
        lead = sum(
            item.only_b - item.only_a
            for item in items
            if TASKS[item.task].wants_rejection and item.metric == TASKS[item.task].metrics[0].name
        )
        a, b = (sum({item.task: item.refusals[side] for item in items}.values()) for side in (0, 1))
        if lead * (b - a) > 0:
            side, more, fewer = ("B", b, a) if lead > 0 else ("A", a, b)
            yield (
                f"Trade-off for {model}: {side} rejects more often when it should, but also refuses "
                f"questions that it could answer ({more} times against {fewer})."
            )


def caveats(found: Comparisons) -> Iterator[str]:
    for item in found.also_worse:
        if item.metric not in AMOUNTS:  # those stand in the table
            change = f"{percent(item.a)} to {percent(item.b)}"
            yield f"B is worse on {metric_title(item.metric)}: {change} ({item.model}, {item.task})."
    if found.anytime:
        yield "Verdicts use an anytime-valid test, so stopping early is safe. The p and interval assume a fixed size."
    elif any(item.winner and item.p and item.p * len(found.items) >= ALPHA for item in found.items):
        bar = ALPHA / len(found.items)
        yield f"Among {len(found.items)} comparisons, a win with p above {bar:.3f} can be chance. Try new samples."
    if tasks := ", ".join(dict.fromkeys(item.task for item in found.items if item.scorer_could_decide)):
        yield f"The winner on {tasks} could be the scorer's doing. L on the A/B screen labels the flipped pairs, blind."
    yield from found.notes


def comparison_json(found: Comparisons) -> dict[str, Any]:
    names = [field.name for field in fields(Comparison) if field.name not in ("flips", "cells")]
    return {
        "runs": list(found.runs),
        "a": found.a,
        "b": found.b,
        "test": "anytime" if found.anytime else "exact",
        "varied": found.varied,
        "comparisons": [
            {name: getattr(item, name) for name in names} | {"verdict": verdict(item)} for item in found.items
        ],
        "notes": [*trade_offs(found), *caveats(found)],
    }


def difference(item: Comparison) -> str:
    if item.difference is None or item.low is None or item.high is None:
        return "–"
    middle, low, high = (_signed(item.metric, value) for value in (item.difference, item.low, item.high))
    return f"{middle} ({low} to {high})"


def amount(metric: str, value: float | None) -> str:
    if metric == "tokens":
        return "–" if value is None else f"{value:,.0f}"
    return seconds(value) if metric == "latency" else dollars(value) if metric == "cost" else percent(value)


def _signed(metric: str, value: float) -> str:
    """A rate is in points. What is not 0 never reads as 0."""
    value *= 1 if metric in AMOUNTS else 100
    if metric in AMOUNTS or 0 < abs(value) < 0.5:
        return f"{value:+.{max(0, (2 if metric in AMOUNTS else 0) - math.floor(math.log10(abs(value) or 1)))}f}"
    return f"{value:+.0f}"


def p_value(item: Comparison) -> str:
    return "–" if item.p is None else "<0.0001" if item.p < 0.0001 else f"{item.p:.4f}"


def changes(item: Comparison) -> list[str]:
    """B minus A per request: latency, tokens and cost."""
    return [
        "–" if item.latency_change is None else f"{item.latency_change:+z.2f} s",
        "–" if item.tokens_change is None else f"{item.tokens_change:+z,.0f}",
        ("+" if (item.cost_change or 0) > 0 else "") + dollars(item.cost_change),
    ]


def comparison_blocks(found: Comparisons) -> Iterator[Block]:
    yield Heading(f"A: {found.a} · B: {found.b}")
    runs = ", ".join(map(str, found.runs))
    yield Facts(
        {"runs": runs, "scoring": found.scoring, "varied": ", ".join(found.varied) or "nothing that is recorded"}
    )
    for model in dict.fromkeys(item.model for item in found.items):
        items = [item for item in found.items if item.model == model]
        rows = [
            [
                i.task,
                metric_title(i.metric),
                str(i.n),
                amount(i.metric, i.a),
                amount(i.metric, i.b),
                difference(i),
                p_value(i),
            ]
            for i in items
        ]
        yield Table(
            [
                "task",
                "metric",
                "n",
                "A",
                "B",
                "B − A (95%)" if any(item.metric in AMOUNTS for item in items) else "B − A, points (95%)",
                "p",
            ],
            rows,
            model,
            range(2, 7),
        )
        yield from (Paragraph(f"{_topic(item, items)}: {verdict(item)}.", strong=bool(item.winner)) for item in items)
        rows = [[_topic(i, items), str(i.questions), str(i.only_a), str(i.only_b), *changes(i)] for i in items]
        columns = ["task", "questions", "only A", "only B", "latency", "tokens", "cost"]
        yield Table(columns, rows, "Flips, and B − A per request", range(1, 7))
    yield from (Paragraph(line, strong=True) for line in trade_offs(found))
    yield from map(Paragraph, caveats(found))
    points = [
        Point(f"{_topic(item, found.items)} · {item.model}", item.difference, item.low, item.high)
        for item in found.items
        if item.metric not in AMOUNTS and item.difference is not None and item.low is not None and item.high is not None
    ]
    if points:
        yield Intervals("B minus A, with its 95% interval", points, signed=True)
    if found.prompts and all(prompt.templates for prompt in found.prompts):
        old, new = (prompt.templates[""] for prompt in found.prompts)
        for part, before in old.parts.items():
            if before != (after := new.parts[part]):
                yield Diff(f"From A's {part} part to B's", word_diff(before, after))
    flips = [
        [
            a.sample_id,
            condition_title(Condition(item.task, a.cell.condition.noise)),
            item.model,
            *(str(one.by(found.scoring)) for one in (a.opinions, b.opinions)),
        ]
        for item in found.items
        for a, b in item.flips
        if a.opinions and b.opinions
    ]
    if flips:
        more = f" (the first {_MOST_FLIPS} of {len(flips)})" if len(flips) > _MOST_FLIPS else ""
        yield Table(["sample", "condition", "model", "A", "B"], flips[:_MOST_FLIPS], f"Flipped samples{more}")
