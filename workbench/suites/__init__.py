"""The registry of tasks, and the scoring that all of them share."""

from dataclasses import replace

from workbench.config import PhraseSettings
from workbench.errors import WorkbenchError
from workbench.records import Condition, RunSpec, Sample, Verdict
from workbench.suites import cases, ifeval, rgb
from workbench.suites.task import Metric, Task
from workbench.text import digest

TASKS: dict[str, Task] = {task.name: task for task in (*rgb.TASKS, ifeval.TASK, cases.TASK)}

_RULES = 1  # raise it whenever a change to the code can change a verdict


def scorer_version(settings: PhraseSettings) -> str:
    return str(_RULES) if settings == PhraseSettings() else f"{_RULES}+{digest(repr(settings))[:8]}"


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise WorkbenchError(f'"{name}" is not a task. Use {", ".join(TASKS)}.')
    return TASKS[name]


def tasks_for(sample: Sample) -> tuple[str, ...]:
    return tuple(name for name, task in TASKS.items() if task.serves(sample))


def conditions_for(name: str, spec: RunSpec) -> list[Condition]:
    task = task_named(name)
    if not task.noise_rates:
        return [Condition(name, None, 0)]
    rates = task.noise_rates[:1] if spec.passages == 0 else task.noise_rates
    if spec.noise and not task.fixed_noise:
        rates = spec.noise
    return [Condition(name, float(rate), spec.passages, float(spec.correct)) for rate in dict.fromkeys(rates)]


def metrics_for(task: str) -> tuple[Metric, ...]:
    """A task's own metrics, then the format metrics, which count only samples that carry instructions."""
    own = TASKS[task].metrics
    return own + tuple(m for m in ifeval.FORMAT_METRICS if all(m.name != other.name for other in own))


def score(task: str, sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    verdict = TASKS[task].score(sample, raw, reasoning, settings)
    if sample.instructions and not verdict.checks:
        form = ifeval.score(sample, raw, reasoning, settings)
        return replace(verdict, checks=form.checks, matches=verdict.matches + form.matches)
    return verdict
