"""The choices, loaded: the samples on the Bench, and the plans that its keys start."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from workbench.analysis.baseline import read_targets, target_names
from workbench.datasets.loading import Dataset
from workbench.engine.planning import Plan, check_ranges, make_plan
from workbench.records import Condition, RunSpec, Sample
from workbench.store.codec import sample_hash
from workbench.store.database import Store
from workbench.suites import TASKS, conditions_for, task_named

OPTIONS = ("limit", "repeats", "passages", "correct", "seed", "temperature", "max_tokens", "concurrency", "max_cost")
DEFAULTS = {field.name: field.default for field in fields(RunSpec)}


def _aimed(spec: RunSpec, tasks: Sequence[str]) -> RunSpec:
    """Targets stay chosen while the task changes, so a run takes only those that it has a figure for."""
    return replace(spec, targets=tuple(one for one in spec.targets if one.partition("=")[0] in target_names(tasks)))


@dataclass(frozen=True, slots=True, eq=False)
class Setup:
    spec: RunSpec
    whole: Plan
    """Every task and noise rate of the data."""
    condition: Condition
    samples: Sequence[Sample]
    """Those that serve the condition."""
    hashes: Sequence[str]

    def key(self, model: str, condition: Condition | None = None) -> str:
        """What the store knows this model's requests by."""
        return self.whole.setup(model, self.whole.prompts[0], condition or self.condition)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self.key(model) for model in self.spec.models)

    @property
    def current(self) -> Plan:
        """The chosen condition alone."""
        return replace(self.whole, spec=_aimed(self.spec, self.spec.tasks), conditions=(self.condition,))


def with_task(spec: RunSpec, name: str) -> RunSpec:
    """The noise rate stays if the task stays, has no use for one, or has it among its own."""
    task = task_named(name)
    kept = spec.tasks == (name,) or task.fixed_noise or not task.noise_rates or set(spec.noise) <= set(task.noise_rates)
    return replace(spec, tasks=(name,), noise=spec.noise if kept else task.noise_rates[:1])


def load_setup(store: Store, spec: RunSpec, dataset: Dataset | None = None) -> Setup:
    """A task that the data cannot serve gives way to the first that it can."""
    check_ranges(spec)
    read_targets(spec.targets)
    whole = make_plan(store, replace(spec, tasks=(), noise=(), targets=()), dataset)
    task = next((name for name in spec.tasks if name in whole.dataset.tasks), whole.dataset.tasks[0])
    spec = with_task(spec, task)
    condition = conditions_for(task, spec)[0]
    order = list(TASKS)
    conditions = sorted({*whole.conditions, condition}, key=lambda c: (order.index(c.task), c.noise or 0))
    samples = [sample for sample in whole.dataset if task in sample.tasks]
    return Setup(
        replace(whole.spec, tasks=(task,), noise=spec.noise, targets=spec.targets),
        replace(
            whole,
            spec=_aimed(replace(whole.spec, targets=spec.targets), whole.dataset.tasks),
            conditions=tuple(conditions),
        ),
        condition,
        samples,
        [sample_hash(sample) for sample in samples],
    )


def changed_options(spec: RunSpec) -> dict[str, str]:
    """By flag, the options that are not at their defaults."""
    values = {name: getattr(spec, name) for name in OPTIONS}
    return {name.replace("_", "-"): str(value) for name, value in values.items() if value != DEFAULTS[name]}


def command_for(setup: Setup, database: str | None, prompt_b: str | None = None, until_decided: bool = False) -> str:
    """The headless command that makes the same requests."""
    spec, condition = setup.current.spec, setup.condition
    flags = [("-m", model) for model in spec.models] + [("--data", spec.data), ("--task", condition.task)]
    if condition.noise is not None and not TASKS[condition.task].fixed_noise:
        flags.append(("--noise", f"{condition.noise:g}"))
    flags += [("--prompt", name) for name in (spec.prompts[0], prompt_b) if name]
    flags += [(f"--{name}", value) for name, value in changed_options(spec).items()]
    flags += [("--target", target) for target in spec.targets if not prompt_b]
    flags += [("--db", database)] if database else []
    words = [word for pair in flags for word in pair] + ["--until-decided"] * until_decided
    return shlex.join(["rgb-workbench", "ab" if prompt_b else "run", *words])
