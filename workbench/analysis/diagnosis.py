"""Sorting wrong responses by how they look, and finding where time and money go. `causes` has the tested causes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.statistics import mean_if_known, percentile
from workbench.records import Arm, Diagnostic, Opinions, Outcome
from workbench.store.results import BriefResult
from workbench.suites import task_of
from workbench.suites.task import Task

_EXAMPLES_PER_PATTERN = 2
_EXAMPLE_CANDIDATES = 50
_MIN_SHARE_FOR_ADVICE = 0.05
UNSUPPORTED = "made unsupported claims"
RETRIEVAL_FAULTS = ("not retrieved", "answered without support")
GENERATION_FAULTS = ("retrieved but refused", "retrieved but wrong")
GOLD_LACKS_ANSWER = "gold document lacks the answer"
CONFLICTING_SOURCE = "followed a conflicting document"
UNCERTAIN = "uncertain verdict"
NOT_DECLINED = "answered without evidence"
WRONG_CITATION = "cited the wrong document"
_ADVICE = {
    "waiting": "Raise the rate limit, or lower --concurrency.",
    "first token": "Send fewer or shorter documents, or use a faster model.",
    "generating": "Ask for shorter answers or less reasoning.",
    "input": "Send fewer or shorter documents, or cache the prompt.",
    "output": "Ask for shorter answers.",
    "reasoning": "Use a model that reasons less.",
}
_STAGE_ADVICE = "Speed up, cache or drop this stage of the application."


@dataclass(frozen=True, slots=True)
class Pattern:
    """One way in which responses go wrong."""

    name: str
    count: int
    share: float
    """The pattern's share of all errors."""
    examples: tuple[int, ...]
    """The ids of a few results that show the pattern."""
    result_ids: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Portion:
    """A part of the mean request's time, tokens or cost. Stages overlap the other parts."""

    of: str
    """The quantity that this is a part of: "time", "tokens" or "cost"."""
    name: str
    amount: float
    share: float


@dataclass(frozen=True, slots=True)
class Direction:
    """A suggested improvement."""

    improves: str
    """The quantity that would improve: "latency" or "cost"."""
    name: str
    gain: float
    """The largest possible gain, as a share of the time or of the cost."""
    advice: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """The error patterns, the breakdown of time and cost, and the suggested improvements of one arm."""

    arm: Arm
    responses: int
    p50: float | None
    p95: float | None
    """`p50` and `p95` are percentiles of the latency."""
    cost: float | None
    """The mean cost of a response."""
    patterns: tuple[Pattern, ...]
    portions: tuple[Portion, ...]
    directions: tuple[Direction, ...]


def _error_pattern(task: Task, opinions: Opinions, outcome: Outcome) -> str:
    """Return the name of the first pattern that a wrong response fits."""
    diagnostics = opinions.diagnostics
    followed_an_instruction = "1" in opinions.strict
    broke_an_instruction = "0" in opinions.strict
    if Diagnostic.CUT_OFF in diagnostics:
        return "cut off"
    if task.wants_rejection:
        return NOT_DECLINED
    if Diagnostic.NOT_RETRIEVED in diagnostics:
        return "not retrieved" if outcome.rejected else "answered without support"
    if outcome.supported is False and not outcome.rejected:
        return UNSUPPORTED
    if Diagnostic.GOLD_LACKS_ANSWER in diagnostics:
        return GOLD_LACKS_ANSWER
    if Diagnostic.PARTLY_RETRIEVED in diagnostics:
        return "only part of the gold retrieved"
    if Diagnostic.CONFLICTING_SOURCE in diagnostics:
        return CONFLICTING_SOURCE
    if Diagnostic.RETRIEVED in diagnostics and opinions.borderline and not (opinions.label or opinions.by("judge")):
        return UNCERTAIN
    if Diagnostic.RETRIEVED in diagnostics:
        return "retrieved but refused" if outcome.rejected else "retrieved but wrong"
    if outcome.rejected:
        return "refused though answerable"
    if Diagnostic.FALSE_ANSWER in diagnostics:
        return "took the false answer"
    if Diagnostic.PART in diagnostics or (followed_an_instruction and broke_an_instruction):
        return "missed one part"
    if Diagnostic.NEAR_MISS in diagnostics:
        return "near miss"
    if Diagnostic.FROM_NOISE in diagnostics:
        return "took an answer from a noise document"
    if Diagnostic.FROM_RELEVANT in diagnostics:
        return "took the wrong fact from a relevant document"
    if Diagnostic.EMPTY in diagnostics:
        return "empty response"
    if broke_an_instruction:
        return "broke the instructions"
    return "other"


def is_error(task: Task, opinions: Opinions, scoring: str = "final") -> bool:
    """Return whether the response fails the task's main metric."""
    main_metric = task.metrics[0]
    return not main_metric.lower_is_better and main_metric.of(opinions, scoring) == (0, 1)


def _example_ids(rows: Sequence[BriefResult]) -> tuple[int, ...]:
    """Return the ids of a few of the results, each for a different question."""
    id_by_question = {row.sample_key: row.id for row in rows[:_EXAMPLE_CANDIDATES]}
    return tuple(id_by_question.values())[:_EXAMPLES_PER_PATTERN]


def _patterns(rows: Sequence[BriefResult], scoring: str) -> list[Pattern]:
    """Return the error patterns, the most frequent first."""
    errors_by_pattern: dict[str, list[BriefResult]] = defaultdict(list)
    for row in rows:
        if row.opinions is None:
            continue
        task = task_of(row.cell.condition)
        outcome = row.opinions.by(scoring)
        if outcome is not None and is_error(task, row.opinions, scoring):
            errors_by_pattern[_error_pattern(task, row.opinions, outcome)].append(row)
        elif outcome is not None and outcome.supported is False:
            errors_by_pattern[UNSUPPORTED].append(row)
        elif outcome is not None and outcome.correct and Diagnostic.WRONG_CITATION in row.opinions.diagnostics:
            errors_by_pattern[WRONG_CITATION].append(row)
    error_count = sum(map(len, errors_by_pattern.values()))
    patterns = [
        Pattern(
            name,
            count=len(errors),
            share=len(errors) / error_count,
            examples=_example_ids(errors),
            result_ids=tuple(row.id for row in errors),
        )
        for name, errors in errors_by_pattern.items()
    ]
    return sorted(patterns, key=lambda pattern: pattern.count, reverse=True)


def _as_portions(of: str, amounts: Mapping[str, float], at_least: float = 0) -> list[Portion]:
    """Return each amount as a share of their sum, or of `at_least` if that is more. Negligible ones are left out."""
    whole = max(at_least, sum(amounts.values()))
    negligible = whole / 1000
    return [Portion(of, name, amount, amount / whole) for name, amount in amounts.items() if amount > negligible]


def _mean_or_zero(values: Iterable[float | None]) -> float:
    """Return the mean, with each unknown value taken as 0. It is 0 if there are no values."""
    return mean_if_known(value or 0 for value in values) or 0.0


def _mean_times(rows: Sequence[BriefResult], latency: float) -> dict[str, float]:
    first_token = _mean_or_zero(row.first_token for row in rows)
    was_streamed = _mean_or_zero(row.latency for row in rows if row.first_token is not None) > 0
    remainder_name = "generating" if was_streamed else "answering"
    return {
        "waiting": _mean_or_zero(row.waited for row in rows),
        "first token": first_token,
        remainder_name: latency - first_token,
    }


def _stage_means(rows: Sequence[BriefResult]) -> tuple[dict[str, float], dict[str, float]]:
    """Return the mean seconds, and the mean cost, of each stage that an application reported."""
    seconds: dict[str, float] = defaultdict(float)
    costs: dict[str, float] = defaultdict(float)
    for row in rows:
        if not row.stages:
            continue
        for name, stage in json.loads(row.stages).items():
            seconds[f"stage {name}"] += stage.get("seconds", 0) / len(rows)
            costs[f"stage {name}"] += stage.get("cost", 0) / len(rows)
    return seconds, costs


def _portions(rows: Sequence[BriefResult]) -> list[Portion]:
    """Break down the mean request's time, tokens and cost."""
    latency = _mean_or_zero(row.latency for row in rows)
    portions = _as_portions("time", _mean_times(rows, latency))

    input_tokens = _mean_or_zero(row.input_tokens for row in rows)
    output_tokens = _mean_or_zero(row.output_tokens for row in rows)  # these include the reasoning tokens
    reasoning_tokens = _mean_or_zero(row.reasoning_tokens for row in rows)
    tokens = {"input": input_tokens, "output": output_tokens - reasoning_tokens, "reasoning": reasoning_tokens}
    portions += _as_portions("tokens", tokens)

    cost = mean_if_known(row.cost for row in rows)
    output_cost = mean_if_known(row.output_cost for row in rows)
    if cost and output_cost is not None:
        reasoning_cost = output_cost * reasoning_tokens / output_tokens if output_tokens else 0
        costs = {"input": cost - output_cost, "output": output_cost - reasoning_cost, "reasoning": reasoning_cost}
        portions += _as_portions("cost", costs)

    stage_seconds, stage_costs = _stage_means(rows)
    portions += _as_portions("time", stage_seconds, at_least=latency)
    portions += _as_portions("cost", stage_costs, at_least=cost or 0)
    return portions


def _saving_directions(portions: Sequence[Portion], of: str, improves: str) -> list[Direction]:
    """Return advice on the larger portions of the time or the cost, the largest first."""
    directions = []
    for portion in sorted(portions, key=lambda portion: portion.share, reverse=True):
        # "answering" is the whole of a response that was not streamed, so no advice applies to it.
        if portion.of != of or portion.share < _MIN_SHARE_FOR_ADVICE or portion.name == "answering":
            continue
        advice = _ADVICE.get(portion.name, _STAGE_ADVICE)
        directions.append(Direction(improves, portion.name, portion.share, advice))
    return directions


def diagnose(arm: Arm, rows: Sequence[BriefResult], scoring: str) -> Diagnosis:
    """Analyse one arm's results. Pending and failed results are left out."""
    answered = [row for row in rows if row.opinions]
    clean = [row for row in answered if not row.cell.condition.perturbation]
    patterns = _patterns(clean, scoring)
    portions = _portions(answered)
    directions = (
        *_saving_directions(portions, of="time", improves="latency"),
        *_saving_directions(portions, of="cost", improves="cost"),
    )
    latencies = [row.latency for row in answered if row.latency is not None]
    return Diagnosis(
        arm=arm,
        responses=len(answered),
        p50=percentile(latencies, 0.5) if latencies else None,
        p95=percentile(latencies, 0.95) if latencies else None,
        cost=mean_if_known(row.cost for row in answered),
        patterns=tuple(patterns),
        portions=tuple(portions),
        directions=directions,
    )
