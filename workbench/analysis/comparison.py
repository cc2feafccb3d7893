"""Paired comparisons: any two arms or conditions, on any metric."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from workbench.analysis.caveats import unnamed_differences, unsent_parameters
from workbench.analysis.metrics import counted, judges_among, means_in_runs
from workbench.analysis.sides import Pairing, Sides, choose, values_of
from workbench.analysis.statistics import (
    ALPHA,
    first_decision,
    mean_if_known,
    more_needed,
    paired_interval,
    scaled_p,
)
from workbench.axes import Settings, caption
from workbench.errors import WorkbenchError
from workbench.records import Cell, Prompt, differing
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store import results, runs
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.selection import Selection
from workbench.suites import TASKS, condition_title, metrics_for
from workbench.suites.task import MeanMetric
from workbench.text import plural

_SCORER_BIAS = 0.025  # the most by which it misses people's accuracy for one system; see docs/benchmarks.md

Pair = tuple[BriefResult, BriefResult]
ByCell = dict[Cell, list[BriefResult]]
Count = Callable[[BriefResult], tuple[float, int]]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One model and task. `n` counts pairs of responses; the test and interval count `questions`."""

    model: str
    task: str
    metric: str
    is_rate: bool = True
    lower_is_better: bool = False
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
    scorer_could_decide: bool = False
    """Whether the winner rests on verdicts that no person has checked, and that could well be wrong."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What both sides share."""
    flips: tuple[Pair, ...] = field(default=(), repr=False)
    cells: frozenset[Cell] = field(default=frozenset(), repr=False)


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
    scoring: str = "final"
    varied: tuple[str, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    """A's and B's, where they differ."""
    also_worse: tuple[Comparison, ...] = ()
    """Where no metric was chosen: those besides each task's main one on which B lost."""

    @property
    def worse(self) -> list[Comparison]:
        return [item for item in self.items if item.winner == "a"]


AMOUNTS = ("latency", "cost", "tokens")
"""Metrics that are no rates. Less is better."""


def _change(pairs: Iterable[tuple[float | None, float | None]]) -> float | None:
    return mean_if_known(None if a is None or b is None else b - a for a, b in pairs)


class _Measure(NamedTuple):
    """A metric, as a comparison reads it."""

    name: str
    lower_is_better: bool
    is_rate: bool
    of_result: Count


def _amount(name: str, result: BriefResult) -> tuple[float, int]:
    value = getattr(result, name)
    return (0, 0) if not result.opinions or value is None else (value, 1)


def _measures(task: str, scoring: str, means: Sequence[MeanMetric]) -> dict[str, _Measure]:
    """By name, with the task's main one first."""
    found = [
        _Measure(one.name, one.lower_is_better, True, partial(counted, one, scoring=scoring))
        for one in metrics_for(task)
    ]
    found += [
        _Measure(one.name, one.lower_is_better, one.is_rate, partial(counted, one, scoring=scoring)) for one in means
    ]
    found += [_Measure(name, True, False, partial(_amount, name)) for name in AMOUNTS]
    return {measure.name: measure for measure in found}


def _named(measures: Mapping[str, _Measure], name: str | None) -> _Measure | None:
    if name is None:
        return next(iter(measures.values()))
    return measures.get(name) or measures.get(f"{name}_rate")


def check_metrics(names: Sequence[str], tasks: Sequence[str], scorers: Sequence[str]) -> None:
    means = [MeanMetric(name) for name in (*(scorer.name for scorer in RETRIEVAL_SCORERS), *scorers)]
    for name in names:
        if not any(_named(_measures(task, "final", means), name) for task in tasks):
            known = dict.fromkeys(metric.name for task in tasks for metric in TASKS[task].metrics)
            raise WorkbenchError(
                f'--metric: these tasks have no "{name}". Use {", ".join([*known, *scorers, *AMOUNTS])}.'
            )


def _anytime_sign(planned: Sequence[Pair], clusters: Mapping[str, tuple[float, int]], alpha: float) -> int:
    # Only the finished head of the plan counts: which answers come first may depend on what they say.
    open_keys = {a.sample_key for a, b in planned if "pending" in (a.status, b.status)}
    order = list(dict.fromkeys(a.sample_key for a, _ in planned))
    head = order[: next((index for index, key in enumerate(order) if key in open_keys), None)]
    means = (clusters[key][0] / clusters[key][1] for key in head if key in clusters)
    decision = first_decision((max(-1.0, min(1.0, mean)) for mean in means), alpha)
    return decision[1] if decision else 0


def _rests_on_the_scorer(flips: Sequence[Pair], count: Count, lead: float) -> bool:
    """The lead is within the scorer's bias, or is gone if the borderline flips in its favour are ties."""
    sure: dict[str, float] = defaultdict(float)
    unchecked = False
    for a, b in flips:
        gain, open_ = (
            count(b)[0] - count(a)[0],
            [one.opinions for one in (a, b) if one.opinions and not one.opinions.label],
        )
        unchecked = unchecked or any(
            not opinions.strict for opinions in open_
        )  # instructions are checked, not estimated
        sure[a.sample_key] += 0 if gain * lead > 0 and any(opinions.borderline for opinions in open_) else gain
    gone = sum(sure.values()) * lead <= 0 or scaled_p(Counter(sure.values())) >= ALPHA
    return unchecked and (gone or abs(lead) < _SCORER_BIAS)


def _compare(blank: Comparison, planned: Sequence[Pair], measure: _Measure, alpha: float | None) -> Comparison:
    _, less, rates, count = measure
    blank = replace(blank, metric=measure.name, is_rate=rates, lower_is_better=less)
    clusters: dict[str, tuple[float, int]] = {}
    pairs, flips, totals, rises = [], [], [0.0, 0.0], 0
    for a, b in planned:
        (k_a, n_a), (k_b, n_b) = count(a), count(b)
        if n_a and n_a == n_b:
            difference, n = clusters.get(a.sample_key, (0, 0))
            clusters[a.sample_key] = difference + k_b - k_a, n + n_a
            pairs.append((a, b))
            totals, rises = [totals[0] + k_a, totals[1] + k_b], rises + (k_b > k_a)
            if k_a != k_b:
                flips.append((a, b))
    if not pairs:
        return blank
    sums = list(clusters.values())
    whole, lead = sum(n for _, n in sums), totals[1] - totals[0]
    p = scaled_p(Counter(d for d, _ in sums))
    low, high = paired_interval(sums, p, rates)
    sign = 1 if low > 0 else -1 if high < 0 else 0
    if not (_anytime_sign(planned, clusters, alpha) == sign if alpha else p < ALPHA):
        sign = 0
    is_verdict = any(measure.name == metric.name for metric in metrics_for(blank.task))
    refused = [sum(bool(r.opinions and r.opinions.final.rejected) for r in side) for side in zip(*pairs, strict=True)]
    return replace(
        blank,
        n=len(pairs),
        questions=len(clusters),
        a=totals[0] / whole,
        b=totals[1] / whole,
        difference=lead / whole,
        low=low,
        high=high,
        p=p,
        only_a=len(flips) - rises,
        only_b=rises,
        winner=None if not sign else "b" if (sign > 0) != less else "a",
        more_needed=None if sign else more_needed([d / n for d, n in sums], alpha),
        latency_change=_change((a.latency, b.latency) for a, b in pairs),
        tokens_change=_change((a.tokens, b.tokens) for a, b in pairs),
        cost_change=_change((a.cost, b.cost) for a, b in pairs),
        refusals=(0, 0) if TASKS[blank.task].wants_rejection else (refused[0], refused[1]),
        flips=() if measure.name in AMOUNTS else tuple(flips),
        scorer_could_decide=bool(sign and is_verdict) and _rests_on_the_scorer(flips, count, lead / whole),
    )


def _pair_up(pairing: Pairing, first: ByCell, second: ByCell) -> tuple[list[list[Pair]], list[str]]:
    """The pairs of each comparison, in plan order. Noise rates are pooled, and nothing else is."""
    groups: dict[Settings, list[Pair]] = defaultdict(list)
    for a, b in pairing.pairs():
        waiting: dict[tuple[str, int], list[BriefResult]] = defaultdict(list)
        for one in reversed(second[b]):
            waiting[one.sample_key, one.repeat].append(one)
        held = Settings(pairing.held(b if a.condition.closed_book else a), noise=None)
        groups[held] += [(one, others.pop()) for one in first[a] if (others := waiting[one.sample_key, one.repeat])]
    found = [sorted(pairs, key=lambda pair: pair[0].id) for pairs in groups.values() if pairs]
    notes = []
    for index, (side, cells, own) in enumerate((("A", pairing.a, first), ("B", pairing.b, second))):
        paired = {pair[index].id for pairs in found for pair in pairs}
        for cell in cells:
            if left := sum(one.id not in paired for one in own[cell]):
                where = f"{cell.arm.model}, {condition_title(cell.condition)}"
                notes.append(f"Not paired: {plural(left, 'request')} that only {side} has ({where}).")
    if failed := sum("failed" in (a.status, b.status) for pairs in found for a, b in pairs):
        notes.append(f"Not paired: {plural(failed, 'request')} that failed on one side or both.")
    return found, notes


def _blanks(pairing: Pairing, groups: Sequence[Sequence[Pair]]) -> Iterator[Comparison]:
    """Each group's comparison, named by its model and by whatever else tells it from the others of its task."""
    shown = [b.cell if a.cell.condition.closed_book else a.cell for (a, b), *_ in groups]
    held = [pairing.held(cell) | {"noise": None} for cell in shown]
    apart = {
        name
        for one in held
        for name in differing(
            [other for other in held if all(other.get(key) == one.get(key) for key in ("task", "model"))]
        )
    }
    for pairs, facts, cell in zip(groups, held, shown, strict=True):
        model = " vs ".join(dict.fromkeys(one.cell.arm.model for one in pairs[0]))
        rest = [
            str(facts[name]) if name == "prompt" else caption(name, facts.get(name))
            for name in cell.facts
            if name in apart
        ]
        shared = {name: value for name, value in cell.settings.items() if name not in (*pairing.varied, "noise")}
        cells = frozenset(one.cell for pair in pairs for one in pair)
        yield Comparison(
            f"{model} ({', '.join(rest)})" if rest else model, cell.condition.task, "", settings=shared, cells=cells
        )


def _side_name(cells: Sequence[Cell], varied: Sequence[str], run: runs.Run | None) -> str:
    def values(name: str) -> list[str]:
        return [str(value) if name == "prompt" else caption(name, value) for value in values_of(cells, name)]

    names = ["model", "prompt", *(name for name in varied if name not in ("model", "prompt"))] if run else varied
    words = ", ".join(word for name in names for word in values(name))
    return f"run {run.id} ({words})" if run else words


def _by_cell(store: Store, run_id: int) -> ByCell:
    found: ByCell = defaultdict(list)
    for one in results.brief_results(store, Selection(runs=(run_id,))):
        found[one.cell].append(one)
    return found


def _on_metric(
    blank: Comparison, pairs: Sequence[Pair], measure: _Measure | None, alpha: float | None
) -> Comparison | None:
    """None where the sides have no such metric."""
    if measure is None:
        return None
    item = _compare(blank, pairs, measure, alpha)
    is_own = measure.name in AMOUNTS or any(measure.name == own.name for own in TASKS[blank.task].metrics)
    return item if item.n or is_own else None


def _others(measures: Mapping[str, _Measure], task: str) -> list[_Measure]:
    """All but the main one, and those of which more is neither better nor worse."""
    descriptive = {metric.name for metric in metrics_for(task) if metric.descriptive}
    return [measure for measure in list(measures.values())[1:] if measure.name not in descriptive]


def compare(
    store: Store, sides: Sides, scoring: str = "final", metrics: Sequence[str] = (), look_at_others: bool = False
) -> Comparisons:
    """Without `metrics`, each task is compared on its main one, and `look_at_others` then fills `also_worse`."""
    compared = [runs.get_run(store, run_id) for run_id in dict.fromkeys(sides.runs)]
    first = _by_cell(store, compared[0].id)
    second = _by_cell(store, compared[1].id) if len(compared) > 1 else first
    pairing = choose(sides, list(first), list(second))
    groups, notes = _pair_up(pairing, first, second)
    if not groups:
        cause = "no sample that they share under the same task, noise and model"
        raise WorkbenchError("\n".join([f"The two sides have {cause}.", *notes]))
    if len(pairing.varied) > 1:
        notes.append(f"The sides differ in {', '.join(pairing.varied)}; any of these may be the cause of a difference.")
    if len(compared) > 1 and any(run.pending for run in compared):
        notes.append("Not paired: requests that an unfinished run has yet to make.")
    judges = [set(judges_among(pair[side].opinions for pairs in groups for pair in pairs)) for side in (0, 1)]
    if scoring == "final" and judges[0] != judges[1]:
        scoring, (a, b) = "fuzzy", (", ".join(sorted(own)) or "nobody" for own in judges)
        notes.append(f"A was judged by {a}, and B by {b}. So both are compared by the fuzzy scoring, without labels.")
    notes += [*unnamed_differences(store, pairing, compared), *unsent_parameters(store, (run.id for run in compared))]
    means = means_in_runs(store, [run.id for run in compared])
    measures = {task: _measures(task, scoring, means) for task in (pairs[0][0].cell.condition.task for pairs in groups)}
    check_metrics(metrics, list(measures), [mean.name for mean in means])
    anytime = any(run.pending or run.spec.until_decided for run in compared)
    alpha = ALPHA / len(groups) if anytime else None
    named_groups = list(zip(_blanks(pairing, groups), groups, strict=True))
    found: dict[tuple[int, str], Comparison] = {}
    chosen: Sequence[str | None] = metrics or [None]
    for metric in chosen:
        own = [_on_metric(blank, pairs, _named(measures[blank.task], metric), alpha) for blank, pairs in named_groups]
        if not any(own):
            raise WorkbenchError(f'--metric: these sides have no figure for "{metric}".')
        found |= {(index, item.metric): item for index, item in enumerate(own) if item}
    items = list(found.values())
    others = [
        _on_metric(blank, pairs, measure, alpha)
        for blank, pairs in named_groups
        for measure in _others(measures[blank.task], blank.task)
        if look_at_others and not metrics
    ]
    models = [item.model for item in items]
    items.sort(key=lambda item: (models.index(item.model), list(TASKS).index(item.task)))
    prompts = [
        runs.run_prompts(store, run.id)[cells[0].arm.prompt]
        for run, cells in ((compared[0], pairing.a), (compared[-1], pairing.b))
    ]
    return Comparisons(
        _side_name(pairing.a, pairing.varied, compared[0] if len(compared) > 1 else None),
        _side_name(pairing.b, pairing.varied, compared[1] if len(compared) > 1 else None),
        anytime,
        tuple(items),
        tuple(notes),
        tuple(run.id for run in compared),
        sum(run.failed + run.pending for run in compared),
        scoring,
        tuple(pairing.varied),
        tuple(prompts) if "prompt" in pairing.varied else (),
        tuple(item for item in others if item and item.winner == "a"),
    )
