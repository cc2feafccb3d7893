"""The registry of tasks, and the scoring that all of them share."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product

from workbench.axes import caption
from workbench.config import PhraseSettings
from workbench.errors import WorkbenchError
from workbench.records import (
    Assessment,
    Attempt,
    Condition,
    Diagnostic,
    Opinion,
    Opinions,
    RunSpec,
    Sample,
    Score,
    ScorerInfo,
    Verdict,
)
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.scoring.provenance import source_of_wrong_answer
from workbench.scoring.retrieval import RETRIEVAL_RATE, retrieval_scores
from workbench.scoring.words import is_long
from workbench.suites import cases, ifeval, logs, rgb
from workbench.suites.ifeval import files as ifeval_files
from workbench.suites.rgb import files as rgb_files
from workbench.suites.task import SUPPORT, Metric, Task
from workbench.text import digest

TASKS: dict[str, Task] = {task.name: task for task in (*rgb.TASKS, ifeval.TASK, cases.TASK, logs.TASK)}

FILE_FORMATS = {"rgb": rgb_files.FORMAT, "ifeval": ifeval_files.FORMAT}
_RULES = 2  # raise it whenever a change to the code can change a verdict


@lru_cache(maxsize=8)
def scorer_version(settings: PhraseSettings) -> str:
    return str(_RULES) if settings == PhraseSettings() else f"{_RULES}+{digest(json.dumps(asdict(settings)))[:8]}"


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise WorkbenchError(f'"{name}" is not a task. Use {", ".join(TASKS)}.')
    return TASKS[name]


def tasks_for(sample: Sample) -> tuple[str, ...]:
    return tuple(name for name, task in TASKS.items() if task.serves(sample))


def task_of_import(sample: Sample) -> str:
    """For a response whose file names no noise rate."""
    if sample.unanswerable:
        return rgb.REJECTION.name
    return cases.TASK.name if sample.answer else ifeval.TASK.name if sample.instructions else logs.TASK.name


def scoring_task(sample: Sample) -> str:
    """A sample that names no task is scored as RGB, or as IFEval if it has only instructions."""
    return sample.tasks[0] if sample.tasks else ifeval.TASK.name if ifeval.TASK.serves(sample) else rgb.NOISE.name


def conditions_for(name: str, spec: RunSpec) -> list[Condition]:
    """One for each noise rate, and each combination of the swept factors that the task reads."""
    task, found = task_named(name), []
    if not task.noise_rates:
        return [Condition(name)]
    for values in product(*(spec.vary.get(factor) or [spec.value(factor)] for factor in task.factors)):
        factors = dict(zip(task.factors, values, strict=True))
        rates = spec.noise if spec.noise and not task.fixed_noise else task.noise_rates
        if factors.get("passages") == 0 and (spec.vary.get("passages") or not spec.noise):
            rates = rates[:1]
        found += [Condition.of(name, rate, **factors) for rate in rates]
    return list(dict.fromkeys(found))


def condition_title(condition: Condition) -> str:
    task = TASKS[condition.task]
    plain = condition.noise is None or condition.closed_book or task.noise_rates == (condition.noise,)
    factors = (caption(name, value) for name, value in condition.factors.items())
    return ", ".join([task.name if plain else f"{task.name} {condition.noise:.0%}", *factors])


def metrics_for(task: str) -> tuple[Metric, ...]:
    """A task's own metrics, then those that count only where there are instructions, or verdicts on support."""
    own = TASKS[task].metrics
    return own + tuple(m for m in (*ifeval.FORMAT_METRICS, SUPPORT) if all(m.name != other.name for other in own))


def score(task: str, sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    verdict = TASKS[task].score(sample, raw, reasoning, settings)
    if sample.instructions and not verdict.checks:
        form = ifeval.score(sample, raw, reasoning, settings)
        return replace(verdict, checks=form.checks, matches=verdict.matches + form.matches)
    return verdict


def _opinions(attempt: Attempt, verdict: Verdict, scores: Mapping[ScorerInfo, Score]) -> Opinions:
    """The verdict as the metrics read it, with what can be told of why it went wrong."""
    _, sample, response, documents = attempt
    diagnostics = {
        Diagnostic.CUT_OFF: response.truncated,
        Diagnostic.FALSE_ANSWER: verdict.took_false,
        Diagnostic.PART: verdict.missed_part,
    }
    diagnostics[Diagnostic.LONG_REFERENCE] = any(all(map(is_long, part)) for part in sample.answer)
    if verdict.fuzzy.correct is False and sample.answer and not verdict.fuzzy.rejected:
        answer = split_reasoning(response.raw)[0]
        near = verdict.near_miss or any(match.kind == "near" for match in verdict.matches)
        diagnostics |= {Diagnostic.EMPTY: not answer.strip(), Diagnostic.NEAR_MISS: near and not verdict.missed_part}
        if not any(seen for sign, seen in diagnostics.items() if sign is not Diagnostic.LONG_REFERENCE) and (
            source := source_of_wrong_answer(sample, answer, documents)
        ):
            diagnostics[source] = True
    if retrieval := scores.get(RETRIEVAL_RATE):
        diagnostics[Diagnostic.RETRIEVED if retrieval.value else Diagnostic.NOT_RETRIEVED] = True
    strict, loose = (
        "".join(str(int(getattr(check, name))) for check in verdict.checks) for name in ("strict", "loose")
    )
    return Opinions(
        (Opinion("exact", verdict.exact), Opinion("fuzzy", verdict.fuzzy, verdict.doubt)),
        frozenset(s for s, seen in diagnostics.items() if seen),
        strict,
        loose,
    )


def assess(attempt: Attempt, settings: PhraseSettings, verdict: Verdict | None = None) -> Assessment:
    """All that is stored of a response without asking any model. `verdict` is its own, if that is known already."""
    task, sample, response, _ = attempt
    verdict = verdict or score(task, sample, response.raw, response.reasoning, settings)
    scores = retrieval_scores(attempt)
    return Assessment(_opinions(attempt, verdict, scores), verdict.reason, scorer_version(settings), scores)
