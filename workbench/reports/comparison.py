"""A paired comparison, in plain words, as blocks and as JSON."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from workbench.analysis.comparison import Comparison, Comparisons
from workbench.analysis.statistics import ALPHA
from workbench.reports.blocks import Block, Heading, Intervals, Paragraph, Point, Table
from workbench.reports.run import metric_title
from workbench.text import dollars, percent

_MOST_FLIPS = 12


def verdict(item: Comparison) -> str:
    if item.winner:
        return f"{item.winner.upper()} is better"
    if not item.n:
        return "nothing paired yet"
    if item.more_needed is None:
        return "no clear difference; the two are level so far"
    return f"no clear difference; about {item.more_needed:,} more samples would settle one this size"


def trade_offs(found: Comparisons) -> Iterator[str]:
    for model in dict.fromkeys(item.model for item in found.items):
        items = [item for item in found.items if item.model == model]
        won = {side: [item.task for item in items if item.winner == side] for side in "ab"}
        if won["a"] and won["b"]:
            yield f"Trade-off for {model}: B is better at {', '.join(won['b'])}, but worse at {', '.join(won['a'])}."
        lead = sum(item.only_b - item.only_a for item in items if item.metric == "rejection_rate")
        a, b = (sum(item.refusals[side] for item in items) for side in (0, 1))
        if lead * (b - a) > 0:
            side, more, fewer = ("B", b, a) if lead > 0 else ("A", a, b)
            yield (
                f"Trade-off for {model}: {side} rejects more often when it should, but also refuses "
                f"questions that it could answer ({more} times against {fewer})."
            )


def caveats(found: Comparisons) -> Iterator[str]:
    if found.anytime:
        yield "Verdicts use an anytime-valid test, so stopping early is safe. The p and interval assume a fixed size."
    elif any(item.winner and item.p and item.p * len(found.items) >= ALPHA for item in found.items):
        bar = ALPHA / len(found.items)
        yield f"Among {len(found.items)} comparisons, a win with p above {bar:.3f} can be chance. Try new samples."
    yield from found.notes


def comparison_json(found: Comparisons) -> dict[str, Any]:
    names = [field.name for field in fields(Comparison) if field.name != "flips"]
    return {
        "runs": list(found.runs),
        "a": found.a,
        "b": found.b,
        "test": "anytime" if found.anytime else "exact",
        "comparisons": [
            {name: getattr(item, name) for name in names} | {"verdict": verdict(item)} for item in found.items
        ],
        "notes": [*trade_offs(found), *caveats(found)],
    }


def difference(item: Comparison) -> str:
    if item.difference is None or item.low is None or item.high is None:
        return "–"
    return f"{item.difference * 100:+.0f} ({item.low * 100:+.0f} to {item.high * 100:+.0f})"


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
    for model in dict.fromkeys(item.model for item in found.items):
        items = [item for item in found.items if item.model == model]
        rows = [
            [i.task, metric_title(i.metric), str(i.n), percent(i.a), percent(i.b), difference(i), p_value(i)]
            for i in items
        ]
        yield Table(["task", "metric", "n", "A", "B", "B − A, points (95%)", "p"], rows, model, range(2, 7))
        yield from (Paragraph(f"{item.task}: {verdict(item)}.", strong=bool(item.winner)) for item in items)
        rows = [[i.task, str(i.questions), str(i.only_a), str(i.only_b), *changes(i)] for i in items]
        columns = ["task", "questions", "only A", "only B", "latency", "tokens", "cost"]
        yield Table(columns, rows, "Flips, and B − A per request", range(1, 7))
    yield from (Paragraph(line, strong=True) for line in trade_offs(found))
    yield from map(Paragraph, caveats(found))
    points = [
        Point(f"{item.task} · {item.model}", item.difference, item.low, item.high)
        for item in found.items
        if item.difference is not None and item.low is not None and item.high is not None
    ]
    if points:
        yield Intervals("B minus A, with its 95% interval", points, signed=True)
    flips = [
        [a.sample_id, str(a.cell.condition), item.model, str(a.scores.final), str(b.scores.final)]
        for item in found.items
        for a, b in item.flips
        if a.scores and b.scores
    ]
    if flips:
        more = f" (the first {_MOST_FLIPS} of {len(flips)})" if len(flips) > _MOST_FLIPS else ""
        yield Table(["sample", "condition", "model", "A", "B"], flips[:_MOST_FLIPS], f"Flipped samples{more}")
