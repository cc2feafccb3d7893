"""The choices, loaded: the samples on the Bench, and the plans that its keys start."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from workbench.analysis.baseline import read_targets, target_names
from workbench.axes import AXES, axis_named, spelled
from workbench.config import Config
from workbench.datasets.loading import Dataset
from workbench.engine.planning.plan import Plan, check_ranges, make_plan
from workbench.records import Arm, Condition, RunSpec, Sample, captions
from workbench.store.database import Store
from workbench.store.results import place_of
from workbench.suites import TASKS, conditions_for, task_named

_OWN = ("limit", "repeats", "pause", "concurrency", "max_cost", "judge", "name")
OPTIONS = (*_OWN[:2], *AXES, *_OWN[2:])
_BLANK = RunSpec(())


def option_text(spec: RunSpec, name: str) -> str:
    """As it would be typed; empty at its default."""
    value, default = (one.value(name) if name in AXES else getattr(one, name) for one in (spec, _BLANK))
    return "" if value == default else spelled(value)


def _aimed(spec: RunSpec, tasks: Sequence[str]) -> RunSpec:
    """Targets stay chosen while the task changes, so a run takes only those that it has a figure for."""
    return replace(spec, targets=tuple(one for one in spec.targets if one.partition("=")[0] in target_names(tasks)))


@dataclass(frozen=True, slots=True)
class Track:
    """An arm at one value of each swept factor: a pane on the Bench, and a row of its metrics."""

    arm: Arm
    swept: Mapping[str, Any]
    caption: str

    def under(self, condition: Condition) -> Condition:
        own = {name: value for name, value in self.swept.items() if name in TASKS[condition.task].factors}
        return Condition.of(condition.task, condition.noise, **{**condition.factors, **own})


@dataclass(frozen=True, slots=True, eq=False)
class Setup:
    spec: RunSpec
    whole: Plan
    """Every task and noise rate of the data."""
    tracks: Sequence[Track]
    conditions: Sequence[Condition]
    """Those of `whole`, without the swept factors."""
    condition: Condition
    samples: Sequence[Sample]
    """Those that serve the condition."""
    places: Sequence[str]

    def key(self, track: Track, condition: Condition | None = None) -> str:
        """What the store knows the track's requests by."""
        return self.whole.cell_key(track.arm, track.under(condition or self.condition))

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(self.key, self.tracks))

    @property
    def current(self) -> Plan:
        """The chosen task and noise rate alone."""
        conditions = tuple(dict.fromkeys(track.under(self.condition) for track in self.tracks))
        spec = _aimed(self.spec, self.spec.tasks)
        read = TASKS[self.condition.task].factors
        vary = {name: values for name, values in spec.vary.items() if name in read or axis_named(name).of_model}
        return replace(self.whole, spec=replace(spec, vary=vary), conditions=conditions)


def with_task(spec: RunSpec, name: str) -> RunSpec:
    """The noise rate stays if the task stays, has no use for one, or has it among its own."""
    task = task_named(name)
    kept = spec.tasks == (name,) or task.fixed_noise or not task.noise_rates or set(spec.noise) <= set(task.noise_rates)
    return replace(spec, tasks=(name,), noise=spec.noise if kept else task.noise_rates[:1])


def _tracks(plan: Plan, task: str) -> list[Track]:
    swept = {name: values for name, values in plan.spec.vary.items() if name in TASKS[task].factors}
    pairs = [(arm, dict(zip(swept, values, strict=True))) for arm, *values in product(plan.arms, *swept.values())]
    names = captions([arm.facts | factors for arm, factors in pairs])
    return [Track(arm, factors, name) for (arm, factors), name in zip(pairs, names, strict=True)]


def load_setup(store: Store, spec: RunSpec, config: Config, dataset: Dataset | None = None) -> Setup:
    """A task that the data cannot serve gives way to the first that it can."""
    check_ranges(spec)
    read_targets(spec.targets)
    whole = make_plan(store, replace(spec, tasks=(), noise=(), targets=()), config, dataset)
    task = next((name for name in spec.tasks if name in whole.dataset.tasks), whole.dataset.tasks[0])
    spec = with_task(spec, task)
    plain = replace(spec, vary={})
    condition = conditions_for(task, plain)[0]
    feasible = {(one.task, one.noise) for one in whole.conditions}
    usual = (one for name in whole.dataset.tasks for one in conditions_for(name, replace(plain, noise=())))
    listed = {condition, *(one for one in usual if (one.task, one.noise) in feasible)}
    tracks, order = _tracks(whole, task), list(TASKS)
    every = dict.fromkeys([*whole.conditions, *(track.under(condition) for track in tracks)])
    samples = [sample for sample in whole.dataset if task in sample.tasks]
    return Setup(
        replace(whole.spec, tasks=(task,), noise=spec.noise, targets=spec.targets),
        replace(
            whole, spec=_aimed(replace(whole.spec, targets=spec.targets), whole.dataset.tasks), conditions=tuple(every)
        ),
        tracks,
        sorted(listed, key=lambda one: (order.index(one.task), one.noise or 0)),
        condition,
        samples,
        [place_of(sample.id, sample.key) for sample in samples],
    )


def parameter_texts(spec: RunSpec) -> list[str]:
    return [f"{name}={spelled(value)}" for name, value in spec.parameters.items() if name not in AXES]


def sweep_texts(spec: RunSpec) -> list[str]:
    return [f"{name}={','.join(map(spelled, values))}" for name, values in spec.vary.items()]


def changed_options(spec: RunSpec) -> list[tuple[str, str]]:
    """By flag, the options that are not at their defaults."""
    found = [(name.replace("_", "-"), text) for name in OPTIONS if (text := option_text(spec, name))]
    return found + [("param", one) for one in parameter_texts(spec)] + [("vary", one) for one in sweep_texts(spec)]


def command_for(setup: Setup, database: str | None, prompt_b: str | None = None, until_decided: bool = False) -> str:
    """The headless command that makes the same requests."""
    spec, condition = setup.current.spec, setup.condition
    flags = [("-m", model) for model in spec.models] + [("--data", spec.data), ("--task", condition.task)]
    if condition.noise is not None and not TASKS[condition.task].fixed_noise:
        flags.append(("--noise", f"{condition.noise:g}"))
    flags += [("--prompt", name) for name in ((spec.prompts[0], prompt_b) if prompt_b else spec.prompts)]
    flags += [(f"--{name}", value) for name, value in changed_options(spec)]
    flags += [("--column", f"{role}={header}") for role, header in spec.reading.get("columns", {}).items()]
    flags += [(f"--{name}", spec.reading[name]) for name in ("answers", "unanswerable") if name in spec.reading]
    flags += [("--target", target) for target in spec.targets if not prompt_b]
    flags += [("--db", database)] if database else []
    words = [word for pair in flags for word in pair] + (["--until-decided"] if until_decided else [])
    return shlex.join(["rgb-workbench", "ab" if prompt_b else "run", *words])
