"""Paired comparisons: two prompts within a run, or two runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from workbench.analysis.statistics import (
    ALPHA,
    first_decision,
    mean_if_known,
    more_needed,
    paired_interval,
    sign_flip_p,
)
from workbench.errors import WorkbenchError
from workbench.store import results, runs
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.selection import Selection
from workbench.suites import TASKS
from workbench.text import plural

Pair = tuple[BriefResult, BriefResult]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One model and task. `n` counts pairs of responses; the test and interval count `questions`."""

    model: str
    task: str
    metric: str
    n: int = 0
    questions: int = 0
    a: float | None = None
    b: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    only_a: int = 0
    only_b: int = 0
    winner: Literal["a", "b"] | None = None
    more_needed: int | None = None
    latency_change: float | None = None
    tokens_change: float | None = None
    cost_change: float | None = None
    refusals: tuple[int, int] = (0, 0)
    """How often each side declined a question that it could have answered."""
    flips: tuple[Pair, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Comparisons:
    a: str
    b: str
    anytime: bool
    """Whether winners come from the anytime-valid test, as they must if the run could be stopped at will."""
    items: tuple[Comparison, ...]
    notes: tuple[str, ...]
    runs: tuple[int, ...]
    incomplete: int
    """Requests that failed or are still to be made."""


def _tokens(row: BriefResult) -> int | None:
    return None if row.input_tokens is None or row.output_tokens is None else row.input_tokens + row.output_tokens


def _change(pairs: Iterable[tuple[float | None, float | None]]) -> float | None:
    return mean_if_known(None if a is None or b is None else b - a for a, b in pairs)


def _compare(model: str, task: str, planned: Sequence[Pair], scoring: str, anytime_alpha: float | None) -> Comparison:
    metric = TASKS[task].metrics[0]
    clusters: dict[str, list[int]] = defaultdict(list)
    pairs, flips, wins = [], [], [0, 0]
    for a, b in planned:
        (won_a, n_a), (won_b, n_b) = (metric.of(r.scores, scoring) if r.scores else (0, 0) for r in (a, b))
        if n_a and n_b:
            clusters[a.sample_key].append(won_b - won_a)
            pairs.append((a, b))
            flips += [(a, b)] * (won_a != won_b)
            wins = [wins[0] + won_a, wins[1] + won_b]
    if not pairs:
        return Comparison(model, task, metric.name)
    sums = [(sum(cluster), len(cluster)) for cluster in clusters.values()]
    p, lead = sign_flip_p(d for d, _ in sums), wins[1] - wins[0]
    sign = lead if p < ALPHA else 0
    if anytime_alpha:
        # Only the finished head of the plan counts: which answers come first may depend on what they say.
        open_keys = {a.sample_key for a, b in planned if "pending" in (a.status, b.status)}
        order = list(dict.fromkeys(a.sample_key for a, _ in planned))
        head = order[: next((index for index, key in enumerate(order) if key in open_keys), None)]
        decision = first_decision((sum(clusters[k]) / len(clusters[k]) for k in head if k in clusters), anytime_alpha)
        sign = decision[1] if decision and decision[1] * lead > 0 else 0
    refused = [sum(bool(r.scores and r.scores.final.rejected) for r in side) for side in zip(*pairs, strict=True)]
    return Comparison(
        *(model, task, metric.name, len(pairs), len(clusters)),
        *(wins[0] / len(pairs), wins[1] / len(pairs), lead / len(pairs)),
        *paired_interval(sums),
        p=p,
        only_a=(len(flips) - lead) // 2,
        only_b=(len(flips) + lead) // 2,
        winner=None if not sign else "b" if sign > 0 else "a",
        more_needed=None if sign else more_needed([d / n for d, n in sums], anytime_alpha),
        latency_change=_change((a.latency, b.latency) for a, b in pairs),
        tokens_change=_change((_tokens(a), _tokens(b)) for a, b in pairs),
        cost_change=_change((a.cost, b.cost) for a, b in pairs),
        refusals=(0, 0) if TASKS[task].wants_rejection else (refused[0], refused[1]),
        flips=tuple(flips),
    )


def _pair_up(a: Sequence[BriefResult], b: Sequence[BriefResult]) -> tuple[dict[tuple[str, str], list[Pair]], list[str]]:
    """Models and prompts must match, unless each side has just one: then they are what is compared."""
    by_model, by_prompt = (
        any(len({getattr(row.cell, name) for row in side}) > 1 for side in (a, b)) for name in ("model", "prompt")
    )

    def key(row: BriefResult) -> tuple[Any, ...]:
        return (
            by_model and row.cell.model,
            by_prompt and row.cell.prompt,
            row.cell.condition,
            row.sample_key,
            row.repeat,
        )

    waiting: dict[tuple[Any, ...], list[BriefResult]] = defaultdict(list)
    for row in reversed(b):
        waiting[key(row)].append(row)
    groups: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    left: Counter[tuple[str, str, str]] = Counter()
    for row in a:
        if not waiting[key(row)]:
            left["A", row.cell.model, str(row.cell.condition)] += 1
            continue
        other = waiting[key(row)].pop()
        model = " vs ".join(dict.fromkeys((row.cell.model, other.cell.model)))
        groups[f"{model} ({row.cell.prompt})" if by_prompt else model, row.cell.condition.task].append((row, other))
    left.update(("B", row.cell.model, str(row.cell.condition)) for rows in waiting.values() for row in rows)
    notes = [
        f"Not paired: {plural(count, 'request')} that only {side} has ({model}, {condition})."
        for (side, model, condition), count in left.items()
    ]
    statuses = [{row.status for row in pair} for pairs in groups.values() for pair in pairs]
    if failed := sum("failed" in pair for pair in statuses):
        notes.append(f"Not paired: {plural(failed, 'request')} that failed on one side or both.")
    return groups, notes


def _comparisons(
    names: Sequence[str],
    a: list[BriefResult],
    b: list[BriefResult],
    compared: Sequence[runs.Run],
    scoring: str,
    notes: list[str],
) -> Comparisons:
    groups, unpaired = _pair_up(a, b)
    anytime = any(run.pending or run.spec.until_decided for run in compared)
    alpha = ALPHA / max(1, len(groups)) if anytime else None
    models, tasks = [model for model, _ in groups], list(TASKS)
    order = sorted(groups, key=lambda key: (models.index(key[0]), tasks.index(key[1])))
    items = tuple(_compare(model, task, groups[model, task], scoring, alpha) for model, task in order)
    ids, incomplete = tuple(run.id for run in compared), sum(run.failed + run.pending for run in compared)
    return Comparisons(names[0], names[1], anytime, items, (*notes, *unpaired), ids, incomplete)


def compare_prompts(store: Store, run_id: int, scoring: str = "final") -> Comparisons:
    titles = list(runs.run_prompts(store, run_id))
    if len(titles) != 2:
        raise WorkbenchError(f"Run {run_id} is not an A/B check of two prompts. Name a second run to compare it with.")
    run, rows = runs.get_run(store, run_id), list(results.rows(store, Selection(runs=(run_id,))))
    a, b = ([row for row in rows if row.cell.prompt == title] for title in titles)
    return _comparisons(titles, a, b, [run], scoring, [])


def compare_runs(store: Store, first: int, second: int, scoring: str = "final") -> Comparisons:
    compared = [runs.get_run(store, run_id) for run_id in (first, second)]
    a, b = (list(results.rows(store, Selection(runs=(run.id,)))) for run in compared)
    names = [f"run {run.id} ({', '.join([*run.spec.models, *runs.run_prompts(store, run.id)])})" for run in compared]
    notes = [
        f"The runs differ in {name.replace('_', ' ')}, which may be the cause of any difference."
        for name in ("seed", "temperature", "max_tokens")
        if getattr(compared[0].spec, name) != getattr(compared[1].spec, name)
    ]
    if any(run.pending for run in compared):
        notes.append("Not paired: requests that an unfinished run has yet to make.")
    found = _comparisons(names, a, b, compared, scoring, notes)
    if not found.items:
        cause = "no sample that they share under the same task, noise and model"
        raise WorkbenchError("\n".join([f"Runs {first} and {second} have {cause}.", *found.notes]))
    return found
