"""Describes a paired comparison in sentences and tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from workbench.analysis.comparison import AMOUNTS, Comparison, Comparisons, Pair
from workbench.analysis.statistics import ALPHA
from workbench.records import Condition
from workbench.reports.blocks import (
    Block,
    Cell,
    Diff,
    Facts,
    Heading,
    Intervals,
    Name,
    Paragraph,
    Point,
    Responses,
    Table,
    Tone,
    Words,
)
from workbench.reports.conditions import conditions_line
from workbench.reports.diff import word_diff
from workbench.reports.names import ModelNames
from workbench.reports.rates import value_text
from workbench.reports.verdicts import headline
from workbench.scoring import scoring_title
from workbench.store.selection import Selection
from workbench.suites import condition_title, is_own_retrieval
from workbench.text import listed, metric_title, one_line, per_thousand, plural, points, seconds

MOST_FLIPS = 12
_LONGEST_CORNER = 12  # a title this short goes in the table's empty corner cell, which saves a line
_TOO_EARLY = "too early to tell"
_NO_DIFFERENCE = "no clear difference"
_TOO_LITTLE_COMPARED = "too few questions could be compared"
TONES: dict[str | None, Tone] = {"b": "good", "a": "bad", None: ""}


def _undecided(item: Comparison, found: Comparisons) -> str:
    if not item.n:
        return "no samples have both responses yet"
    if item.lacks_evidence:
        return _TOO_LITTLE_COMPARED
    # A test that can be stopped at any time needs more evidence than the p-value suggests.
    looks_decided = item.p is not None and item.p < ALPHA
    return _TOO_EARLY if found.anytime and (found.incomplete or looks_decided) else _NO_DIFFERENCE


def verdict(item: Comparison, found: Comparisons) -> str:
    if item.winner:
        return f"{item.winner.upper()} is better"
    words = _undecided(item, found)
    if words != _NO_DIFFERENCE:
        return words
    if item.more_needed is None:
        return f"{words}; A and B are tied so far"
    return f"{words}; detecting a gap this small needs about {item.more_needed:,} more samples"


def _task_title(item: Comparison) -> str:
    retrieves_for_itself = item.cells and all(is_own_retrieval(cell.condition) for cell in item.cells)
    return condition_title(Condition(item.task)) if retrieves_for_itself else item.task


def _topic(item: Comparison, among: Sequence[Comparison]) -> str:
    """Name the item's task. Add the metric, unless it is the task's main metric and the only one compared."""
    several = any(other.task == item.task and other.metric != item.metric for other in among)
    is_main = item.metric == item.scored_as.metrics[0].name
    return _task_title(item) if is_main and not several else f"{_task_title(item)}, {metric_title(item.metric)}"


def _by_model(found: Comparisons) -> dict[str, list[Comparison]]:
    grouped: dict[str, list[Comparison]] = {}
    for item in found.items:
        grouped.setdefault(item.model, []).append(item)
    return grouped


def _rejection_trade_off(items: Sequence[Comparison]) -> str | None:
    """Return a warning if the side with more correct rejections also rejects more answerable questions."""
    rightly = [item for item in items if item.scored_as.wants_rejection and item.metric == "rejection_rate"]
    lead = sum(item.only_b - item.only_a for item in rightly)
    needlessly = {item.task: item.refusals for item in items}.values()
    by_a = sum(a for a, _ in needlessly)
    by_b = sum(b for _, b in needlessly)
    if lead * (by_b - by_a) <= 0:
        return None
    return (
        f"{'B' if lead > 0 else 'A'} rejects more often when it should, but also rejects questions that it could "
        f"answer ({max(by_a, by_b)} times against {min(by_a, by_b)})."
    )


def trade_offs(found: Comparisons) -> Iterator[str]:
    for model, items in _by_model(found).items():
        better = [_topic(item, items) for item in items if item.winner == "b"]
        worse = [_topic(item, items) for item in items if item.winner == "a"]
        if better and worse:
            yield f"Trade-off for {model}: B is better at {listed(better)}, but worse at {listed(worse)}."
        if words := _rejection_trade_off(items):
            yield f"Trade-off for {model}: {words}"


def could_be_luck(found: Comparisons) -> bool:
    """Return whether B won after other prompts had been tried on the same samples."""
    return found.prompts_tried > 2 and any(item.winner == "b" for item in found.items)


def luck(found: Comparisons) -> Iterator[Paragraph]:
    if found.prompts and found.is_confirmed:
        yield Paragraph("B's win is confirmed on new samples.", "good")
    elif found.prompts and found.on_unseen:
        yield Paragraph(f"B is not confirmed on new samples: {found.unconfirmed_because}.", "warning")
    elif could_be_luck(found):
        tried = f"{found.prompts_tried} prompts have been tried on these samples, so one may win by luck."
        yield Paragraph(f"{tried} Confirm it with --unseen.", "warning")
    elif found.prompts_tried > 2:
        yield Paragraph(f"{found.prompts_tried} prompts have been tried on these samples.", "muted")


def caveats(found: Comparisons) -> Iterator[str]:
    for item in found.also_worse:
        if item.metric not in AMOUNTS:  # amounts are shown in the table of costs
            change = f"{amount(item, item.a)} to {amount(item, item.b)}"
            yield f"B is worse on {metric_title(item.metric)}: {change} ({item.model}, {item.task})."
    count = len(found.items)
    if found.anytime:
        yield "You can stop once there is a winner. The interval and p assume a sample size fixed in advance."
    elif any(item.winner and item.p and item.p * count >= ALPHA for item in found.items):
        yield f"With {count} comparisons, a win with p above {ALPHA / count:.3f} may be chance. Try new samples."
    if tasks := list(dict.fromkeys(item.task for item in found.items if item.scorer_could_decide)):
        yield (
            f"The lead on {listed(tasks)} is small enough to be caused by scoring errors. "
            "To be sure, label the samples where A and B differ."
        )
    yield from found.notes


def amount(item: Comparison, value: float | None) -> str:
    if item.metric == "latency":
        return seconds(value)
    return per_thousand(value) if item.metric == "cost" else value_text(value, item.is_rate)


def _signed(item: Comparison, value: float) -> str:
    """Format a difference with its sign: a rate in points, and a cost per 1,000 requests.

    Only an exact zero is shown as 0.
    """
    if item.is_rate or item.metric == "cost":
        value *= 100 if item.is_rate else 1000
    if value == 0:
        return "0"
    if item.is_rate and abs(value) > 0.5:
        return f"{int(points(value / 100)):+}"
    magnitude = math.floor(math.log10(abs(value) or 1))
    return f"{value:+.{max(0, (0 if item.is_rate else 2) - magnitude)}f}"


def difference(item: Comparison) -> str:
    if item.difference is None or item.low is None or item.high is None:
        return "–"
    return f"{_signed(item, item.difference)} ({_signed(item, item.low)} to {_signed(item, item.high)})"


def _p_value(item: Comparison) -> str:
    if item.p is None:
        return "–"
    return "<0.0001" if item.p < 0.0001 else f"{item.p:.2g}"


def _findings(found: Comparisons) -> Iterator[Paragraph]:
    """Yield the conclusions. They are green where B, the user's change, is better, and red where it is worse."""
    by_model = _by_model(found)
    pooled = found.pooled if len(by_model) > 1 or found.on_unseen else None
    if pooled:
        words = f"{pooled.winner.upper()} is better" if pooled.winner else _undecided(pooled, found)
        change = f", {difference(pooled)}{' points' * pooled.is_rate} on {plural(pooled.questions, 'question')}" * bool(
            pooled.n
        )
        yield Paragraph(f"Over {pooled.model} together: {words}{change}.", TONES[pooled.winner] or "strong")
    if len(found.items) == 1:
        (item,) = found.items
        words = verdict(item, found)
        yield Paragraph(f"{_topic(item, found.items).capitalize()}: {words}.", TONES[item.winner] or "strong")
        return
    for winner, words in (("b", "B is better"), ("a", "A is better")):
        models_by_topics = defaultdict(list)
        for model, items in by_model.items():
            if topics := [_topic(item, items) for item in items if item.winner == winner]:
                models_by_topics[listed(topics)].append(model)
        for where, models in models_by_topics.items():
            whose = "every model" if len(models) == len(by_model) else listed(models)
            yield Paragraph(f"{words} on {where}{f', for {whose}' if len(by_model) > 1 else ''}.", TONES[winner])
    if undecided := [_undecided(item, found) for item in found.items if not item.winner]:
        words = (_TOO_EARLY if _TOO_EARLY in undecided else max(undecided, key=undecided.count)).capitalize()
        where = "" if len(undecided) == len(found.items) else f" in {plural(len(undecided), 'other comparison')}"
        if where or not pooled:
            yield Paragraph(f"{words}{where}.", "" if where else "strong")
        elif pooled.winner or words.lower() != _undecided(pooled, found):
            yield Paragraph(f"In each single comparison: {words.lower()}.")


def _row_names(found: Comparisons) -> list[Name]:
    several_models = len(_by_model(found)) > 1
    topics = [_topic(item, found.items) for item in found.items]
    if not several_models:
        return list(map(Name, topics))
    if len(set(topics)) == 1:
        return [Name(item.model) for item in found.items]
    return [Name(f"{item.model} · {topic}") for item, topic in zip(found.items, topics, strict=True)]


def _what_all_share(items: Sequence[Comparison]) -> str:
    """Return a title with the facts (model, task, metric and n) that are the same for all items."""
    facts = [(item.model, _task_title(item), metric_title(item.metric), f"n {item.n:,}") for item in items]
    shared = (values[0] for values in zip(*facts, strict=True) if len(set(values)) == 1)
    return " · ".join(dict.fromkeys(shared))


def _results_table(found: Comparisons) -> Table:
    sizes = {item.n for item in found.items}
    rows: list[list[Cell]] = []
    for name, item in zip(_row_names(found), found.items, strict=True):
        change = Words(difference(item), TONES[item.winner])
        rows.append([name, amount(item, item.a), amount(item, item.b), change, _p_value(item)])
        if len(sizes) > 1:
            rows[-1].append(f"{item.n:,}")
    columns = ["", "A", "B", "B − A (95%)", "p", *(["n"] if len(sizes) > 1 else [])]
    title = _what_all_share(found.items)
    if len(title) <= _LONGEST_CORNER:
        return Table([title, *columns[1:]], rows, numeric=range(1, len(columns)))
    return Table(columns, rows, title, range(1, len(columns)))


def _chart(found: Comparisons) -> Iterator[Intervals]:
    drawn = []
    for name, item in zip(_row_names(found), found.items, strict=True):
        if item.is_rate and item.difference is not None and item.low is not None and item.high is not None:
            differing = Selection(result_ids=tuple(side.id for pair in item.flips for side in pair))
            target = Responses(differing, f"{name.caption}, where A and B differ") if item.flips else None
            drawn.append(Point(name.caption, item.difference, item.low, item.high, cell=Words("", target=target)))
    if drawn:
        title = "B minus A, in points, with its 95% interval"
        yield Intervals(
            title, drawn, "B minus A", signed=True, note=f"A: {found.a}. B: {found.b}. {_conditions(found)}"
        )


def _conditions(found: Comparisons) -> str:
    cells = sorted((cell for item in found.items for cell in item.cells), key=str)
    return conditions_line(found.data, scoring_title(found.scoring), cells, found.judges)


def verdict_blocks(found: Comparisons) -> Iterator[Block]:
    """Yield the blocks that the A/B screen shows."""
    yield from _findings(found)
    yield from (Paragraph(gap, "warning") for gap in filter(None, (*found.gaps, found.unevenness)))
    yield from luck(found)
    yield from (Paragraph(line, "warning") for line in trade_offs(found))
    yield _results_table(found)
    yield Paragraph("Brackets show the 95% interval. p is the chance of such a gap by luck alone.", "muted")
    yield from (Paragraph(line, "muted") for line in caveats(found) if line != found.unevenness)
    yield Paragraph(_conditions(found), "muted")
    yield from _chart(found)
    yield _changes_table(found)


def _changes_table(found: Comparisons) -> Table:
    rows: list[list[Cell]] = []
    for name, item in zip(_row_names(found), found.items, strict=True):
        latency = "–" if item.latency_change is None else f"{item.latency_change:+z.2f} s"
        tokens = "–" if item.tokens_change is None else f"{item.tokens_change:+z,.0f}"
        cost = ("+" if (item.cost_change or 0) > 0 else "") + per_thousand(item.cost_change)
        only_a, only_b = (item.only_b, item.only_a) if item.lower_is_better else (item.only_a, item.only_b)
        rows.append([name, str(only_a), str(only_b), latency, tokens, cost])
    columns = ["", "only A", "only B", "latency", "tokens", "cost/1,000"]
    return Table(columns, rows, "Samples that only one side got right, and B − A per request", range(1, len(columns)))


def flip_values(item: Comparison, pair: Pair, scoring: str) -> list[str]:
    """Return both sides' values of the compared metric, for a sample where they differ."""
    if item.metric in pair[0].scores:
        return [value_text(side.scores[item.metric], item.is_rate) for side in pair]
    if item.scored_as.check:
        return [headline(item.scored_as, side.opinions).words if side.opinions else "" for side in pair]
    return [str(side.opinions.by(scoring)) if side.opinions else "" for side in pair]


def _flips_table(found: Comparisons, questions: Mapping[int, str]) -> Table:
    flips = [(item, pair) for item in found.items for pair in item.flips]
    rows: list[list[Cell]] = []
    for item, pair in flips[:MOST_FLIPS]:
        condition = condition_title(Condition(item.task, pair[0].cell.condition.noise))
        question = f"{pair[0].sample_id}: {one_line(questions.get(pair[0].id, ''), 80)}"
        rows.append([question, Name(f"{item.model} · {condition}"), *flip_values(item, pair, found.scoring)])
    more = f" (the first {MOST_FLIPS} of {len(flips):,})" if len(flips) > MOST_FLIPS else ""
    return Table(["sample", "model and task", "A", "B"], rows, f"Samples where A and B differ{more}")


def comparison_blocks(found: Comparisons, names: ModelNames, questions: Mapping[int, str]) -> Iterator[Block]:
    """Yield the whole comparison. `questions` has the questions of the first differing samples, by A's result id."""
    yield Heading(names.shorten(f"A: {found.a} · B: {found.b}"))
    yield from verdict_blocks(found)
    if questions:
        yield _flips_table(found, questions)
    models = dict.fromkeys(cell.arm.model for item in found.items for cell in sorted(item.cells, key=str))
    facts = {
        "runs": ", ".join(map(str, found.runs)),
        "models": names.legend(models),
        "scoring": scoring_title(found.scoring),
    }
    yield Facts(facts | {"varied": ", ".join(found.varied) or "none of the recorded settings"})
    if found.prompts and all(prompt.templates for prompt in found.prompts):
        yield Heading("The prompts", detail=True)
        old, new = (prompt.templates[""].parts for prompt in found.prompts)
        for part, before in old.items():
            if before != new[part]:
                yield Diff(f"Changes from A to B: {part}", word_diff(before, new[part]))
