"""Why responses go wrong, where time and money go, and what could gain the most."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.analysis.statistics import mean_if_known, percentile
from workbench.records import Arm, Diagnostic, Opinions, Outcome
from workbench.store.results import BriefResult
from workbench.suites import TASKS

_EXAMPLES = 2
_ADVICE = {
    "cut off": "Raise --max-tokens, or ask for shorter answers.",
    "answered without evidence": "Tell the model to check that a document answers this very question.",
    "not retrieved": "Retrieve more passages or better ones: it declined, rightly, for lack of the answer.",
    "answered without support": "Improve retrieval, and have it decline when no passage holds the answer.",
    "retrieved but refused": "Soften the instruction to decline: the answer was there.",
    "retrieved but wrong": "Send fewer passages, or use a stronger model: the answer was there.",
    "refused though answerable": "Soften the instruction to reject, or retrieve less noise.",
    "took the false answer": "Ask the model to weigh the documents against what it knows.",
    "missed one part": "Ask for every part of the question, or split it before retrieval.",
    "took an answer from a noise document": "Retrieve less noise, or ask the model to check each document's subject.",
    "took the wrong fact from a relevant document": "Ask the model to quote the sentence that answers the question.",
    "near miss": "Label these: the scoring may be too strict, or the expected answer too narrow.",
    "empty response": "Check the output limit, and the model's chat template.",
    "broke the instructions": "See the table by instruction type for those that it breaks most.",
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
    name: str
    count: int
    share: float
    """Of the errors."""
    examples: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Portion:
    """A part of the mean request's time, tokens or cost. Stages overlap the other parts."""

    of: str
    name: str
    amount: float
    share: float


@dataclass(frozen=True, slots=True)
class Direction:
    """`gain` is the most that it could bring: a share of all responses, of the time, or of the cost."""

    improves: str
    name: str
    gain: float
    advice: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    arm: Arm
    responses: int
    p50: float | None
    p95: float | None
    cost: float | None
    patterns: tuple[Pattern, ...]
    portions: tuple[Portion, ...]
    directions: tuple[Direction, ...]


def _pattern(task: str, opinions: Opinions, outcome: Outcome) -> str:
    diagnostics = {
        "cut off": Diagnostic.CUT_OFF in opinions.diagnostics,
        "answered without evidence": TASKS[task].wants_rejection,
        "not retrieved": Diagnostic.NOT_RETRIEVED in opinions.diagnostics and outcome.rejected,
        "answered without support": Diagnostic.NOT_RETRIEVED in opinions.diagnostics,
        "retrieved but refused": Diagnostic.RETRIEVED in opinions.diagnostics and outcome.rejected,
        "retrieved but wrong": Diagnostic.RETRIEVED in opinions.diagnostics,
        "refused though answerable": outcome.rejected,
        "took the false answer": Diagnostic.FALSE_ANSWER in opinions.diagnostics,
        "missed one part": Diagnostic.PART in opinions.diagnostics
        or ("1" in opinions.strict and "0" in opinions.strict),
        "near miss": Diagnostic.NEAR_MISS in opinions.diagnostics,
        "took an answer from a noise document": Diagnostic.FROM_NOISE in opinions.diagnostics,
        "took the wrong fact from a relevant document": Diagnostic.FROM_RELEVANT in opinions.diagnostics,
        "empty response": Diagnostic.EMPTY in opinions.diagnostics,
        "broke the instructions": "0" in opinions.strict,
    }
    return next((name for name, shown in diagnostics.items() if shown), "other")


def _patterns(rows: Sequence[BriefResult], scoring: str) -> list[Pattern]:
    found: dict[str, list[BriefResult]] = defaultdict(list)
    for row in rows:
        task, opinions = row.cell.condition.task, row.opinions
        main = TASKS[task].metrics[0]
        if (
            opinions
            and (outcome := opinions.by(scoring))
            and not main.lower_is_better
            and main.of(opinions, scoring) == (0, 1)
        ):
            found[_pattern(task, opinions, outcome)].append(row)
    errors = sum(map(len, found.values()))
    return [
        Pattern(
            name, len(hits), len(hits) / errors, tuple({r.sample_key: r.id for r in hits[:50]}.values())[:_EXAMPLES]
        )
        for name, hits in sorted(found.items(), key=lambda item: -len(item[1]))
    ]


def _split(of: str, parts: dict[str, float], whole: float | None = None) -> list[Portion]:
    whole = whole or sum(parts.values())
    return [Portion(of, name, amount, amount / whole) for name, amount in parts.items() if amount > whole / 1000]


def _mean(values: Iterable[float | None]) -> float:
    return mean_if_known(value or 0 for value in values) or 0.0


def _portions(rows: Sequence[BriefResult]) -> list[Portion]:
    streamed = _mean(row.latency for row in rows if row.first_token is not None) > 0
    first, latency = _mean(row.first_token for row in rows), _mean(row.latency for row in rows)
    time = {"waiting": _mean(row.waited for row in rows), "first token": first}
    time["generating" if streamed else "answering"] = latency - first
    reasoning, output = _mean(row.reasoning_tokens for row in rows), _mean(row.output_tokens for row in rows)
    tokens = {"input": _mean(row.input_tokens for row in rows), "output": output - reasoning, "reasoning": reasoning}
    portions = _split("time", time) + _split("tokens", tokens)
    cost, written = mean_if_known(row.cost for row in rows), mean_if_known(row.output_cost for row in rows)
    if cost and written is not None:
        thought = written * reasoning / output if output else 0
        portions += _split("cost", {"input": cost - written, "output": written - thought, "reasoning": thought})
    stages: dict[str, dict[str, float]] = {"seconds": defaultdict(float), "cost": defaultdict(float)}
    for row in rows:
        for name, stage in json.loads(row.stages).items() if row.stages else ():
            for unit, amounts in stages.items():
                amounts[f"stage {name}"] += stage.get(unit, 0) / len(rows)
    for of, unit, whole in (("time", "seconds", latency), ("cost", "cost", cost or 0)):
        portions += _split(of, stages[unit], max(whole, sum(stages[unit].values())))
    return portions


def diagnose(arm: Arm, all_rows: Sequence[BriefResult], scoring: str) -> Diagnosis:
    rows = [row for row in all_rows if row.opinions]
    patterns, portions = _patterns(rows, scoring), _portions(rows)
    directions = [
        Direction("accuracy", p.name, p.count / len(rows), _ADVICE[p.name]) for p in patterns if p.name in _ADVICE
    ]
    for of, improves in (("time", "latency"), ("cost", "cost")):
        ranked = sorted((p for p in portions if p.of == of and p.share >= 0.05), key=lambda p: -p.share)
        directions += [
            Direction(improves, p.name, p.share, _ADVICE.get(p.name, _STAGE_ADVICE))
            for p in ranked
            if p.name != "answering"
        ]
    latencies = [row.latency for row in rows if row.latency is not None]
    p50, p95 = (percentile(latencies, share) if latencies else None for share in (0.5, 0.95))
    cost = mean_if_known(row.cost for row in rows)
    return Diagnosis(arm, len(rows), p50, p95, cost, tuple(patterns), tuple(portions), tuple(directions))
