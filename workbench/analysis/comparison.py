"""Paired comparisons: any two arms or conditions, on any metric. docs/statistics.md gives the methods."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, takewhile
from typing import Any, Literal

from workbench.analysis.caveats import hidden_differences, unsent_parameters
from workbench.analysis.fairness import shared_scoring
from workbench.analysis.judge_trust import weak_judge_warning, weak_judges
from workbench.analysis.measures import AMOUNTS, Measure, check_metrics, find_measure, measures_for, secondary_measures
from workbench.analysis.metrics import judges_among, mean_metrics_in_runs
from workbench.analysis.pairs import (
    Pair,
    PairGroup,
    fact_caption,
    pair_reworded,
    pair_up,
    too_few_paired,
    unpaired_notes,
)
from workbench.analysis.sides import Pairing, Sides, choose, values_of
from workbench.analysis.statistics import (
    ALPHA,
    LEAST_PAIRED_SHARE,
    first_decision,
    mean_if_known,
    more_needed,
    paired_interval,
    scaled_sign_flip_p,
)
from workbench.errors import WorkbenchError
from workbench.providers import is_application
from workbench.records import Cell, Condition, Prompt
from workbench.store import results, runs
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.prompts import prompts_tried, run_prompts
from workbench.store.results import BriefResult
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import Selection
from workbench.suites import TASKS, is_own_retrieval, metrics_by_name, task_of
from workbench.suites.task import CITATION_ACCURACY, Task
from workbench.text import listed, metric_title, plural

__all__ = ["AMOUNTS", "Comparison", "Comparisons", "Pair", "check_metrics", "compare"]

# A generous bound on the automatic scoring's error in one system's accuracy, on short answers. See docs/benchmarks.md.
_SCORER_BIAS = 0.025

_MeasuresByTask = Mapping[Task, Mapping[str, Measure]]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Side A against side B, for one model, task and metric. Each difference and change is B minus A."""

    model: str
    task: str
    metric: str
    is_rate: bool = True
    lower_is_better: bool = False
    n: int = 0
    """The number of pairs of responses."""
    questions: int = 0
    """The number of distinct questions, which is the sample size of the test and the interval."""
    a: float | None = None
    b: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    only_a: int = 0
    """The number of pairs in which A's value is the higher."""
    only_b: int = 0
    """The number of pairs in which B's value is the higher."""
    winner: Literal["a", "b"] | None = None
    lacks_evidence: bool = False
    """Whether too few responses could be compared to conclude that there is no difference."""
    one_sided: int = 0
    """The number of pairs of responses in which only one has a value of the metric."""
    more_needed: int | None = None
    """The estimated number of extra questions needed to detect the observed difference, if there is no winner."""
    latency_change: float | None = None
    tokens_change: float | None = None
    cost_change: float | None = None
    refusals: tuple[int, int] = (0, 0)
    """The number of answerable questions that each side rejected."""
    scorer_could_decide: bool = False
    """Whether the winner depends on verdicts that no person has checked, and that may well be wrong."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The settings that both sides share."""
    flips: tuple[Pair, ...] = field(default=(), repr=False)
    """The pairs whose two values differ."""
    cells: frozenset[Cell] = field(default=frozenset(), repr=False)

    @property
    def scored_as(self) -> Task:
        return task_of(Condition(self.task).perturbed(self.settings.get("perturbation")))


@dataclass(frozen=True, slots=True)
class Comparisons:
    """Every comparison between two sides, whose names are `a` and `b`."""

    a: str
    b: str
    anytime: bool
    """Whether winners come from the anytime-valid test, which is required if the run can be stopped at any time."""
    items: tuple[Comparison, ...]
    notes: tuple[str, ...]
    runs: tuple[int, ...]
    incomplete: int
    """The number of requests that failed or are still to be made."""
    scoring: str = "final"
    varied: tuple[str, ...] = ()
    """The names of the facts that the sides differ in."""
    prompts: tuple[Prompt, ...] = ()
    """A's prompt and B's, if they differ."""
    also_worse: tuple[Comparison, ...] = ()
    """The comparisons that B lost on secondary metrics. It is filled only if no metric was chosen."""
    prompts_tried: int = 0
    """The number of prompts tried on these samples, including these two. It is 0 unless the prompts differ."""
    on_unseen: bool = False
    """Whether the samples played no part in choosing the prompts."""
    gaps: tuple[str, ...] = ()
    """The reasons why the comparison cannot show that B is no worse."""

    unevenness: str | None = None
    """The note that says that the sides were not judged or labelled alike."""

    pooled: Comparison | None = None
    """The one comparison over all models and tasks, if there are several."""
    data: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()

    unconfirmed_because: str | None = None
    """The reason why a comparison on unseen samples does not confirm B."""

    @property
    def is_confirmed(self) -> bool:
        return self.on_unseen and not self.unconfirmed_because

    @property
    def worse(self) -> list[Comparison]:
        """The comparisons that B lost."""
        return [item for item in self.items if item.winner == "a"]


# Testing one group of pairs on one measure


@dataclass(slots=True)
class _PairedTotals:
    """A measure, summed over the pairs in which both sides have a value."""

    pairs: list[Pair] = field(default_factory=list)
    flips: list[Pair] = field(default_factory=list)
    b_higher: int = 0
    one_sided: int = 0
    total_a: float = 0.0
    total_b: float = 0.0
    clusters: dict[str, tuple[float, int]] = field(default_factory=dict)
    """Each question's summed difference and number of observations, by its sample key."""


def _sum_pairs(pairs: Sequence[Pair], measure: Measure) -> _PairedTotals:
    totals = _PairedTotals()
    for a, b in pairs:
        value_a, n_a = measure.of_result(a)
        value_b, n_b = measure.of_result(b)
        if not n_a or n_a != n_b:
            is_optional = measure.name == CITATION_ACCURACY.name  # only a response that cites has one
            totals.one_sided += bool(a.opinions and b.opinions and n_a != n_b and not is_optional)
            continue
        totals.pairs.append((a, b))
        totals.total_a += value_a
        totals.total_b += value_b
        difference, n = totals.clusters.get(a.sample_key, (0, 0))
        totals.clusters[a.sample_key] = (difference + value_b - value_a, n + n_a)
        if value_a != value_b:
            totals.flips.append((a, b))
        if value_b > value_a:
            totals.b_higher += 1
    return totals


def _interval_sign(low: float, high: float) -> int:
    """Return +1 if the whole interval is above 0, -1 if it is below 0, and otherwise 0."""
    if low > 0:
        return 1
    if high < 0:
        return -1
    return 0


def _anytime_sign(planned: Sequence[Pair], clusters: Mapping[str, tuple[float, int]], alpha: float) -> int:
    """Return the sign of the difference by the anytime-valid test, or 0 if it has not decided."""
    # Count only up to the first unfinished question, because the order of arrival may depend on the answers.
    unfinished = {a.sample_key for a, b in planned if "pending" in (a.status, b.status)}
    plan_order = dict.fromkeys(a.sample_key for a, _ in planned)
    mean_differences = []
    for sample_key in takewhile(lambda key: key not in unfinished, plan_order):
        if sample_key in clusters:
            difference, n = clusters[sample_key]
            mean_differences.append(max(-1.0, min(1.0, difference / n)))
    decision = first_decision(mean_differences, alpha)
    if decision is None:
        return 0
    _, sign = decision
    return sign


def _winner(sign: int, lower_is_better: bool) -> Literal["a", "b"] | None:
    if sign == 0:
        return None
    b_is_better = sign < 0 if lower_is_better else sign > 0
    return "b" if b_is_better else "a"


def _scorer_could_decide(flips: Sequence[Pair], measure: Measure, lead: float) -> bool:
    """Return whether automatic scoring errors could explain B's lead, which is negative if A leads.

    They could if the lead is within the scoring's known bias, or if it disappears when the unlabelled borderline pairs
    that favour the leader count as ties.
    """
    sure_differences: dict[str, float] = defaultdict(float)
    any_unchecked = False
    for a, b in flips:
        difference = measure.of_result(b)[0] - measure.of_result(a)[0]
        unlabelled = [opinions for opinions in (a.opinions, b.opinions) if opinions and not opinions.label]
        if any(not opinions.strict for opinions in unlabelled):  # instructions are checked, not estimated
            any_unchecked = True
        favours_leader = difference * lead > 0
        if favours_leader and any(opinions.borderline for opinions in unlabelled):
            difference = 0
        sure_differences[a.sample_key] += difference
    if not any_unchecked:
        return False
    if abs(lead) < _SCORER_BIAS:
        return True
    still_leads = sum(sure_differences.values()) * lead > 0
    return not still_leads or scaled_sign_flip_p(Counter(sure_differences.values())) >= ALPHA


def _mean_change(values: Iterable[tuple[float | None, float | None]]) -> float | None:
    """Return the mean of B minus A, or None if any value is unknown."""
    return mean_if_known(None if a is None or b is None else b - a for a, b in values)


def _unwanted_rejections(task: Task, pairs: Sequence[Pair]) -> tuple[int, int]:
    """Return how often each side rejected a question that it could have answered."""
    if task.wants_rejection:
        return 0, 0

    def is_rejection(result: BriefResult) -> bool:
        return bool(result.opinions and result.opinions.final.rejected)

    return sum(is_rejection(a) for a, _ in pairs), sum(is_rejection(b) for _, b in pairs)


def _compare_group(group: PairGroup, measure: Measure, anytime_alpha: float | None) -> Comparison:
    """Test one group on one measure. With `anytime_alpha`, the anytime-valid test at that level picks the winner."""
    totals = _sum_pairs(group.pairs, measure)
    empty = Comparison(
        model=group.title,
        task=group.task.name,
        metric=measure.name,
        is_rate=measure.is_rate,
        lower_is_better=measure.lower_is_better,
        settings=group.settings,
        cells=group.cells,
        one_sided=totals.one_sided,
        lacks_evidence=totals.one_sided > (1 - LEAST_PAIRED_SHARE) * len(group.pairs),
    )
    if not totals.pairs:
        return empty
    clusters = list(totals.clusters.values())
    observations = sum(n for _, n in clusters)
    lead = (totals.total_b - totals.total_a) / observations
    p = scaled_sign_flip_p(Counter(difference for difference, _ in clusters))
    low, high = paired_interval(clusters, p, measure.is_rate)

    sign = _interval_sign(low, high)
    if anytime_alpha:
        anytime_sign = _anytime_sign(group.pairs, totals.clusters, anytime_alpha)
        is_significant = anytime_sign == sign
    else:
        is_significant = p < ALPHA
    winner = _winner(sign, measure.lower_is_better) if is_significant else None

    more_questions = None
    scorer_could_decide = False
    if winner is None:
        more_questions = more_needed([difference / n for difference, n in clusters], anytime_alpha)
    elif measure.name in metrics_by_name(group.task):  # the measure counts verdicts
        scorer_could_decide = _scorer_could_decide(totals.flips, measure, lead)

    return replace(
        empty,
        n=len(totals.pairs),
        questions=len(clusters),
        a=totals.total_a / observations,
        b=totals.total_b / observations,
        difference=lead,
        low=low,
        high=high,
        p=p,
        only_a=len(totals.flips) - totals.b_higher,
        only_b=totals.b_higher,
        winner=winner,
        more_needed=more_questions,
        latency_change=_mean_change((a.latency, b.latency) for a, b in totals.pairs),
        tokens_change=_mean_change((a.tokens, b.tokens) for a, b in totals.pairs),
        cost_change=_mean_change((a.cost, b.cost) for a, b in totals.pairs),
        refusals=_unwanted_rejections(group.task, totals.pairs),
        flips=() if measure.name in AMOUNTS else tuple(totals.flips),
        scorer_could_decide=scorer_could_decide,
    )


# Comparing two sides


def _is_listed(comparison: Comparison) -> bool:
    """Return whether to list the comparison. It needs pairs, unless it is on an amount or a task's own metric."""
    is_task_metric = any(metric.name == comparison.metric for metric in comparison.scored_as.metrics)
    return comparison.n + comparison.one_sided > 0 or is_task_metric or comparison.metric in AMOUNTS


def _compare_on_metric(
    groups: Sequence[PairGroup], measures: _MeasuresByTask, metric: str | None, anytime_alpha: float | None
) -> Iterator[tuple[int, Comparison]]:
    """Yield the index and comparison of each group that has the metric. None means the main metric."""
    for index, group in enumerate(groups):
        measure = find_measure(measures[group.task], metric)
        if measure is None:
            continue
        comparison = _compare_group(group, measure, anytime_alpha)
        if _is_listed(comparison):
            yield index, comparison


def _compare_on_metrics(
    groups: Sequence[PairGroup], measures: _MeasuresByTask, metrics: Sequence[str], anytime_alpha: float | None
) -> list[Comparison]:
    """Return the comparisons on these metrics, or else on each task's main one and each stress test's own."""
    own_checks = dict.fromkeys(group.task.check.metric.name for group in groups if group.task.check)
    chosen: Sequence[str | None] = metrics or [None, *own_checks]
    by_group_and_metric: dict[tuple[int, str], Comparison] = {}  # a metric that is named twice is listed once
    for metric in chosen:
        on_metric = list(_compare_on_metric(groups, measures, metric, anytime_alpha))
        if not on_metric and metric not in own_checks:
            raise WorkbenchError(f'--metric: these sides have no figure for "{metric}".')
        for index, comparison in on_metric:
            by_group_and_metric[index, comparison.metric] = comparison
    comparisons = list(by_group_and_metric.values())
    models = [comparison.model for comparison in comparisons]
    tasks = list(TASKS)
    return sorted(comparisons, key=lambda comparison: (models.index(comparison.model), tasks.index(comparison.task)))


def _pooled(
    groups: Sequence[PairGroup], measures: _MeasuresByTask, metric: str | None, anytime: bool
) -> Comparison | None:
    """Compare all the groups' pairs in one test, each by its own task's metric. A question still counts once."""
    by_task = {task: measure for task, own in measures.items() if (measure := find_measure(own, metric))}
    groups = [group for group in groups if group.task in by_task]
    if len(groups) < 2 or len({(measure.lower_is_better, measure.is_rate) for measure in by_task.values()}) > 1:
        return None
    pairs = sorted((pair for group in groups for pair in group.pairs), key=lambda pair: pair[0].id)
    task_of_cell = {cell: group.task for group in groups for cell in group.cells}
    first = by_task[groups[0].task]
    measure = first._replace(
        name=first.name if len({one.name for one in by_task.values()}) == 1 else "each task's main rate",
        of_result=lambda row: by_task[task_of_cell[row.cell]].of_result(row),
    )
    has_several = {
        "models": len({pair[0].cell.arm.model for pair in pairs}) > 1,
        "tasks": len({group.task for group in groups}) > 1,
    }
    title = f"all {' and '.join(name for name in has_several if has_several[name]) or 'settings'}"
    whole = PairGroup(title, groups[0].task, {}, frozenset(task_of_cell), pairs)
    return replace(_compare_group(whole, measure, ALPHA if anytime else None), flips=(), refusals=(0, 0))


def _secondary_losses(
    groups: Sequence[PairGroup], measures: _MeasuresByTask, anytime_alpha: float | None
) -> Iterator[Comparison]:
    """Yield the comparisons that B loses on metrics other than each task's main one."""
    for group in groups:
        for measure in secondary_measures(measures[group.task], group.task):
            comparison = _compare_group(group, measure, anytime_alpha)
            is_compared_already = group.task.check and group.task.check.metric.name == measure.name
            if comparison.winner == "a" and not is_compared_already:
                yield comparison


def _results_by_cell(store: Store, run_id: int) -> dict[Cell, list[BriefResult]]:
    by_cell: dict[Cell, list[BriefResult]] = defaultdict(list)
    for result in results.brief_results(store, Selection(runs=(run_id,))):
        by_cell[result.cell].append(result)
    return by_cell


def _describe_facts(cells: Sequence[Cell], names: Iterable[str]) -> str:
    return ", ".join(fact_caption(name, value) for name in names for value in values_of(cells, name))


def _side_names(pairing: Pairing, compared: Sequence[runs.Run]) -> tuple[str, str]:
    """Return the names of the two sides.

    Within one run, a name says what varies. Between two runs, it also gives the run, model and prompt.
    """
    if len(compared) == 1:
        return _describe_facts(pairing.a, pairing.varied), _describe_facts(pairing.b, pairing.varied)
    other_facts = [name for name in pairing.varied if name not in ("model", "prompt")]
    names = ["model", "prompt", *other_facts]
    name_a = f"run {compared[0].id} ({_describe_facts(pairing.a, names)})"
    name_b = f"run {compared[1].id} ({_describe_facts(pairing.b, names)})"
    return name_a, name_b


def _differing_prompts(store: Store, pairing: Pairing, compared: Sequence[runs.Run]) -> tuple[Prompt, ...]:
    if "prompt" not in pairing.varied:
        return ()
    prompt_a = run_prompts(store, compared[0].id)[pairing.a[0].arm.prompt]
    prompt_b = run_prompts(store, compared[-1].id)[pairing.b[0].arm.prompt]
    return prompt_a, prompt_b


def _prompts_tried(store: Store, pairing: Pairing, run_ids: Sequence[int]) -> int:
    if "prompt" not in pairing.varied:
        return 0
    return prompts_tried(store, [stored.id for stored in load_cells(store, run_ids) if stored.cell in pairing.b])


def _as_own_retrieval(
    results: dict[Cell, list[BriefResult]], like: Mapping[Cell, object]
) -> dict[Cell, list[BriefResult]]:
    """Relabel an application's closed-book cells as own retrieval, so that they pair with the cells in `like`.

    Earlier releases stored an application's own retrieval as closed-book.
    """
    own_conditions = {cell.condition for cell in like if is_own_retrieval(cell.condition)}
    renamed = {}
    for cell, rows in results.items():
        own = Cell(cell.arm, Condition(cell.condition.task).perturbed(cell.condition.perturbation))
        was_own = cell.condition.closed_book and is_application(cell.arm.model_id) and own.condition in own_conditions
        if was_own and own not in results:
            renamed[own] = [row._replace(cell=own) for row in rows]
        else:
            renamed[cell] = rows
    return renamed


def _unlike_scorers(store: Store, run_ids: Sequence[int]) -> list[str]:
    """Return the names of the scorers of which these runs have different versions."""
    scorers = scorers_in_cells(store, [stored.id for stored in load_cells(store, run_ids)])
    names = [
        one.name for one, other in combinations(scorers, 2) if one.name == other.name and not one.measures_like(other)
    ]
    return list(dict.fromkeys(names))


def _one_sided_gap(item: Comparison) -> str:
    pairs = plural(item.one_sided, "pair")
    return f"In {pairs} of responses, only one side has a value for {metric_title(item.metric)} ({item.model})."


def _is_on_unseen(run: runs.Run) -> bool:
    """Return whether a run's samples played no part in choosing its prompts. A search never shows its writer those."""
    return run.spec.unseen or (run.spec.budget is not None and run.spec.part == "held-back")


def _unconfirmed_because(
    groups: Sequence[PairGroup], measures: _MeasuresByTask, anytime_alpha: float | None, compared: Sequence[runs.Run]
) -> str | None:
    """Return why B is not confirmed, or None if it is. The main metrics decide, whichever metric is shown."""
    items = _compare_on_metrics(groups, measures, (), anytime_alpha)
    overall = _pooled(groups, measures, None, bool(anytime_alpha)) or (items[0] if len(items) == 1 else None)
    if incomplete := sum(run.failed + run.pending for run in compared):
        return f"{plural(incomplete, 'request')} failed or did not run"
    if untested := {task for run in compared for task in run.spec.tasks} - {item.task for item in items}:
        return f"there was no new question for {listed(sorted(untested))}"
    if worse := [f"{item.task} for {item.model}" for item in items if item.winner == "a"]:
        return f"B is clearly worse on {listed(worse)}"
    return None if overall and overall.winner == "b" else "it is not clearly better overall"


def compare(
    store: Store, sides: Sides, scoring: str = "final", metrics: Sequence[str] = (), look_at_others: bool = False
) -> Comparisons:
    """Compare two sides on these metrics.

    Without `metrics`, each task is compared on its main one, and `look_at_others` then fills `also_worse`.
    """
    compared = [runs.get_run(store, run_id) for run_id in dict.fromkeys(sides.runs)]
    run_ids = [run.id for run in compared]
    is_two_runs = len(compared) > 1
    reworded = 0
    is_unfinished = any(run.pending for run in compared)
    results_a = _results_by_cell(store, compared[0].id)
    results_b = _results_by_cell(store, compared[1].id) if is_two_runs else results_a
    if is_two_runs:
        results_a = _as_own_retrieval(results_a, like=results_b)
        results_b = _as_own_retrieval(results_b, like=results_a)
        results_b, reworded = pair_reworded(store, run_ids, results_b)
    pairing = choose(sides, list(results_a), list(results_b))
    groups = pair_up(pairing, results_a, results_b)

    notes = list(unpaired_notes(pairing, groups, results_a, results_b))
    if not groups:
        cause = "The two sides have no sample in common with the same task, noise rate and model."
        examples = [notes[0], notes[-1]] if len(notes) > 2 else notes  # A's notes come first, and B's last
        raise WorkbenchError("\n".join([cause, *examples]))
    if reworded:
        notes.append(f"B has a different wording for {plural(reworded, 'question')}, so ids were used for pairing.")
    if len(pairing.varied) > 1:
        notes.append(f"The sides differ in {', '.join(pairing.varied)}; any of these may be the cause of a difference.")
    if is_two_runs and is_unfinished:
        notes.append("A run is unfinished, so its remaining requests are not compared.")
    both_sides = ([(pair[side].opinions, 1) for group in groups for pair in group.pairs] for side in (0, 1))
    scoring, unevenness = shared_scoring(([(one, n) for one, n in side if one] for side in both_sides), scoring)
    notes += filter(None, [unevenness])
    judges = []
    if scoring not in ("exact", "fuzzy"):
        judges = judges_among(side.opinions for group in groups for pair in group.pairs for side in pair)
        weak = weak_judges(store) if judges else ()
        notes += [weak_judge_warning(judge) for judge in judges if judge in weak]
    notes += hidden_differences(store, pairing, compared)
    notes += unsent_parameters(store, run_ids)

    unlike = _unlike_scorers(store, run_ids)
    for name in unlike:
        problem = f"The two runs were scored by different versions of {name}, so it is not compared."
        notes.append(f"{problem} Apply the scorer to both runs again.")
        if name in metrics:
            raise WorkbenchError(notes[-1])
    means = [mean for mean in mean_metrics_in_runs(store, run_ids) if mean.name not in unlike]
    measures = {group.task: measures_for(group.task, scoring, means) for group in groups}
    check_metrics(metrics, list(measures), [mean.name for mean in means])
    anytime = is_unfinished or any(run.spec.until_decided for run in compared)
    anytime_alpha = ALPHA / len(groups) if anytime else None  # Bonferroni's correction
    items = _compare_on_metrics(groups, measures, metrics, anytime_alpha)
    also_worse: tuple[Comparison, ...] = ()
    if look_at_others and not metrics:
        also_worse = tuple(_secondary_losses(groups, measures, anytime_alpha))

    stopped_early = not is_two_runs and compared[0].spec.until_decided
    thin_cells = {} if stopped_early else too_few_paired(pairing, groups, results_a)
    items = [replace(item, lacks_evidence=True) if item.cells & thin_cells.keys() else item for item in items]
    gaps = [*thin_cells.values(), *map(_one_sided_gap, (item for item in items if item.one_sided))]

    name_a, name_b = _side_names(pairing, compared)
    incomplete = sum(run.failed + run.pending for run in compared)
    is_b_the_chosen_prompt = all(cell.arm.prompt == compared[-1].prompts[-1] for cell in pairing.b)
    on_unseen = is_b_the_chosen_prompt and all(map(_is_on_unseen, compared))
    return Comparisons(
        a=name_a,
        b=name_b,
        anytime=anytime,
        items=tuple(items),
        notes=tuple(notes),
        runs=tuple(run_ids),
        incomplete=incomplete,
        scoring=scoring,
        varied=tuple(pairing.varied),
        prompts=_differing_prompts(store, pairing, compared),
        also_worse=also_worse,
        prompts_tried=_prompts_tried(store, pairing, run_ids),
        gaps=tuple(gaps),
        unevenness=unevenness,
        data=tuple(run.imported_file or run.data_name for run in compared),
        judges=tuple(judges),
        on_unseen=on_unseen,
        unconfirmed_because=_unconfirmed_because(groups, measures, anytime_alpha, compared) if on_unseen else None,
        pooled=_pooled(groups, measures, next(iter(metrics), None), anytime) if len(metrics) < 2 else None,
    )
