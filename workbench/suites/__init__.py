"""The registry of tasks, and the scoring that all of them share."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

from workbench import scoring
from workbench.axes import caption
from workbench.config import PhraseSettings
from workbench.errors import WorkbenchError
from workbench.records import (
    Assessment,
    Attempt,
    Condition,
    Diagnostic,
    Opinions,
    Result,
    RunSpec,
    Sample,
    Span,
    Verdict,
)
from workbench.scoring.retrieval import assess_retrieval
from workbench.suites import cases, ifeval, logs, rgb
from workbench.suites.ifeval import files as ifeval_files
from workbench.suites.opinions import automatic_opinions
from workbench.suites.perturbations import PERTURBATIONS
from workbench.suites.rgb import files as rgb_files
from workbench.suites.task import CITATION_ACCURACY, CITATION_RATE, SUPPORT, Column, Metric, Task
from workbench.text import digest, metric_title

if TYPE_CHECKING:
    from workbench.scoring.support import Support

TASKS: dict[str, Task] = {task.name: task for task in (*rgb.TASKS, ifeval.TASK, cases.TASK, logs.TASK)}

FILE_FORMATS = {"rgb": rgb_files.FORMAT, "ifeval": ifeval_files.FORMAT}
_OWN_RETRIEVAL_TITLES = {
    "noise": "questions",
    "integration": "questions in several parts",
    "rejection": "unanswerable questions",
}
_RULES = 4  # the version of the scoring rules: raise it whenever a change to the code can change a verdict


@lru_cache(maxsize=8)
def scorer_version(settings: PhraseSettings) -> str:
    """Return the version to store with a verdict: the rules' version, plus a digest of any changed settings."""
    if settings == PhraseSettings():
        return str(_RULES)
    settings_digest = digest(json.dumps(asdict(settings)))[:8]
    return f"{_RULES}+{settings_digest}"


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise WorkbenchError(f'"{name}" is not a task. Use {", ".join(TASKS)}.')
    return TASKS[name]


@lru_cache(maxsize=256)
def perturbed_task(name: str, perturbation_name: str) -> Task:
    """Return the task as a perturbation changes it. A user's own perturbation changes only its title."""
    task = TASKS[name]
    if perturbation := PERTURBATIONS.get(perturbation_name):
        like = perturbation.scored_like or task
        check = perturbation.check
        added = (*([check.metric] if check else []), *perturbation.metrics)
        flags = ("flagged",) * any(metric.reads == "flagged" for metric in added)
        task = replace(
            task,
            score=like.score,
            metrics=tuple(dict.fromkeys((*like.metrics, *added))),
            judged=tuple(dict.fromkeys((*like.judged, *flags))),
            check=check,
        )
    columns = (
        Column(metric_title(metric.name).capitalize(), metric.name) for metric in task.metrics if not metric.aside
    )
    return replace(
        task, title=f"Stress test: {perturbation_name} ({name} task)", columns=tuple(columns), paper_columns=()
    )


def task_of(condition: Condition) -> Task:
    """Return the task that says how a response under this condition is scored, labelled and measured."""
    perturbation = condition.perturbation
    return perturbed_task(condition.task, perturbation) if perturbation else TASKS[condition.task]


def every_task() -> list[Task]:
    """Return all tasks, and a task for each built-in perturbation. Together they have every built-in metric."""
    return [*TASKS.values(), *(perturbed_task(rgb.NOISE.name, name) for name in PERTURBATIONS)]


def tasks_for(sample: Sample) -> tuple[str, ...]:
    """Return the names of the tasks that can run this sample."""
    return tuple(name for name, task in TASKS.items() if task.serves(sample))


def task_of_import(sample: Sample) -> str:
    """Return the task of an imported response whose file names no noise rate."""
    if sample.unanswerable:
        return rgb.REJECTION.name
    if sample.answer:
        return cases.TASK.name
    if sample.instructions:
        return ifeval.TASK.name
    return logs.TASK.name


def scoring_task(sample: Sample) -> str:
    """Return the task that scores a sample outside a run.

    This is its first task, or else IFEval if it has only instructions, or else RGB's noise task.
    """
    if sample.tasks[:1] == (rgb.REJECTION.name,):
        return rgb.NOISE.name  # the same verdict, with its doubts about the answer
    if sample.tasks:
        return sample.tasks[0]
    if ifeval.TASK.serves(sample):
        return ifeval.TASK.name
    return rgb.NOISE.name


def _noise_rates(task: Task, spec: RunSpec, factors: dict[str, Any]) -> tuple[float, ...]:
    """Return the noise rates to run with these factors."""
    rates = spec.noise if spec.noise and not task.fixed_noise else task.noise_rates
    is_closed_book = factors.get("passages") == 0
    # Without documents the rate makes no difference, so one is enough, unless the user asked for just these.
    rates_are_deliberate = bool(spec.noise) and not spec.vary.get("passages")
    if is_closed_book and not rates_are_deliberate:
        return rates[:1]
    return rates


def conditions_for(name: str, spec: RunSpec) -> list[Condition]:
    """Return a task's conditions in a run: one for each combination of its noise rates and factors."""
    task = task_named(name)
    if not task.noise_rates:
        return [Condition(name)]
    values_by_factor = [spec.vary.get(factor) or [spec.value(factor)] for factor in task.factors]
    conditions = []
    for values in product(*values_by_factor):
        factors = dict(zip(task.factors, values, strict=True))
        for rate in _noise_rates(task, spec, factors):
            conditions.append(Condition.of(name, rate, **factors))
    return list(dict.fromkeys(conditions))


def is_own_retrieval(condition: Condition) -> bool:
    """Return whether the questions were sent without documents, to a system that does its own retrieval."""
    return condition.noise is None and bool(TASKS[condition.task].noise_rates)


def condition_title(condition: Condition) -> str:
    """Describe a condition: its task, its noise rate if that can vary, and any non-default factors."""
    task = TASKS[condition.task]
    rate_is_implied = condition.noise is None or condition.closed_book or task.noise_rates == (condition.noise,)
    heading = task.name if rate_is_implied else f"{task.name} {condition.noise:.0%}"
    if is_own_retrieval(condition):
        heading = _OWN_RETRIEVAL_TITLES.get(task.name, task.name)
    factors = [caption(name, value) for name, value in condition.factors.items() if name != "writer"]
    return ", ".join([heading, *factors])


def metrics_for(task: Task) -> tuple[Metric, ...]:
    """Return a task's own metrics, then the shared metrics for instructions, support and citations."""
    task_metrics = task.metrics
    names = {metric.name for metric in task_metrics}
    shared_metrics = (*ifeval.FORMAT_METRICS, SUPPORT, CITATION_RATE, CITATION_ACCURACY)
    return task_metrics + tuple(metric for metric in shared_metrics if metric.name not in names)


def metrics_by_name(task: Task) -> dict[str, Metric]:
    """Return the result of `metrics_for`, keyed by name. It does not include the means of scorers."""
    return {metric.name: metric for metric in metrics_for(task)}


def score(task: Task, sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    """Return the task's verdict on a response, with the checks of any IFEval instructions that the sample also has."""
    verdict = task.score(sample, raw, reasoning, settings)
    if not sample.instructions or verdict.checks:
        return verdict
    format_verdict = ifeval.score(sample, raw, reasoning, settings)
    return replace(verdict, checks=format_verdict.checks, matches=verdict.matches + format_verdict.matches)


def check_failures(attempt: Attempt, verdict: Callable[[], Verdict]) -> Sequence[Span]:
    """Return the spans in which the response fails its perturbation's own check."""
    check = task_of(attempt.condition).check
    return check.find(attempt, verdict) if check else ()


def with_check(opinions: Opinions, attempt: Attempt, verdict: Callable[[], Verdict]) -> Opinions:
    """Add the result of the perturbation's check. It stays unknown without the edit, which a CSV import lacks."""
    if not (attempt.edit and task_of(attempt.condition).check):
        return opinions
    found = Diagnostic.FAILED_CHECK if check_failures(attempt, verdict) else Diagnostic.PASSED_CHECK
    return replace(opinions, diagnostics=opinions.diagnostics | {found})


def score_attempt(attempt: Attempt, settings: PhraseSettings) -> Verdict:
    response = attempt.response
    return score(task_of(attempt.condition), attempt.sample, response.raw, response.reasoning, settings)


def support_of(result: Result, verdict: Verdict) -> "Support | None":
    """Check offline how well its documents support a stored response."""
    attempt = result.attempt
    return scoring.check_support(result.sample.conversation, attempt.sources, attempt.response.raw, verdict)


def assess(attempt: Attempt, settings: PhraseSettings, verdict: Verdict | None = None) -> Assessment:
    """Compute everything that is stored about a response, without asking any model. Pass its `verdict` if known."""
    known = verdict or score_attempt(attempt, settings)
    scores, finding = assess_retrieval(attempt)
    opinions = automatic_opinions(attempt, known, finding)
    return Assessment(with_check(opinions, attempt, lambda: known), known.reason, scorer_version(settings), scores)
