"""The data loaded for the user's choices: the samples on the Bench, and the plans that its keys start."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from workbench.analysis.baseline import check_targets, target_names
from workbench.axes import axis_named
from workbench.config import Config
from workbench.datasets.holding_back import DEVELOPMENT, samples_in_part
from workbench.datasets.loading import Dataset, is_built
from workbench.engine.planning.perturbing import chosen_perturbations
from workbench.engine.planning.plan import Plan, make_plan
from workbench.options import run_options
from workbench.providers import is_application, provider_for
from workbench.records import Arm, Condition, RunSpec, Sample, captions
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.results import place_of
from workbench.suites import TASKS, conditions_for, is_own_retrieval, perturbed_task, task_named
from workbench.suites.perturbations import PERTURBATIONS
from workbench.suites.task import MeanMetric

_CHOSEN_ELSEWHERE = ("What to run", "Reading the file")


def _with_applicable_targets(spec: RunSpec, tasks: Sequence[str]) -> RunSpec:
    """Keep only the targets that these tasks can measure. The user's targets stay chosen when the task changes."""
    tests = PERTURBATIONS if "all" in spec.perturb else spec.perturb
    measured = [TASKS[task] for task in tasks] + [perturbed_task(task, test) for task in tasks for test in tests]
    return replace(spec, targets=tuple(one for one in spec.targets if one.partition("=")[0] in target_names(measured)))


@dataclass(frozen=True, slots=True)
class Track:
    """An arm with one value for each varied factor. It has a pane on the Bench, and a row in the metrics."""

    arm: Arm
    swept: Mapping[str, Any]
    caption: str
    question_only: bool = False
    """Whether the model is an application that does its own retrieval."""

    def under(self, condition: Condition) -> Condition:
        if self.question_only:
            return Condition(condition.task)
        own = {name: value for name, value in self.swept.items() if name in TASKS[condition.task].factors}
        return Condition.of(condition.task, condition.noise, **{**condition.factors, **own})


@dataclass(frozen=True, eq=False)
class Setup:
    spec: RunSpec
    whole: Plan
    """The plan for every task and noise rate of the dataset."""
    tracks: Sequence[Track]
    conditions: Sequence[Condition]
    """The conditions of `whole`, without the varied factors."""
    condition: Condition
    samples: Sequence[Sample]
    """The samples that can be run under the condition."""
    places: Sequence[str]

    @cached_property
    def development_keys(self) -> frozenset[str]:
        """The keys of the only samples that may be shown while a prompt is edited."""
        return frozenset(sample.key for sample in samples_in_part(self.whole.dataset, DEVELOPMENT))

    @cached_property
    def has_editable_samples(self) -> bool:
        return is_built(self.whole.dataset.source)

    def key(self, track: Track, condition: Condition | None = None) -> str:
        """Return the key under which the store keeps the track's requests."""
        return self.whole.cell_key(track.arm, track.under(condition or self.condition))

    @property
    def only_questions(self) -> bool:
        """Whether all chosen models get only the question, with no documents or prompt."""
        return all(track.question_only for track in self.tracks)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(self.key, self.tracks))

    @property
    def current(self) -> RunSpec:
        """The spec for only the chosen task and noise rate."""
        spec = _with_applicable_targets(self.spec, self.spec.tasks)
        task = TASKS[self.condition.task]
        vary = {name: values for name, values in spec.vary.items() if name in task.factors or axis_named(name).of_model}
        return replace(spec, vary=vary, noise=(self.condition.noise or 0.0,) if task.varies_noise else ())


def with_task(spec: RunSpec, name: str) -> RunSpec:
    """Return the spec with this task.

    The noise rate is kept if the task is unchanged, does not use noise, or has that rate among its usual rates.
    """
    task = task_named(name)
    kept = spec.tasks == (name,) or not task.varies_noise or set(spec.noise) <= set(task.noise_rates)
    return replace(spec, tasks=(name,), noise=spec.noise if kept else task.noise_rates[:1])


def _tracks(plan: Plan, task: str, question_only: Collection[str]) -> list[Track]:
    swept = {name: values for name, values in plan.spec.vary.items() if name in TASKS[task].factors}
    pairs = [(arm, dict(zip(swept, values, strict=True))) for arm, *values in product(plan.arms, *swept.values())]
    names = captions([arm.facts | factors for arm, factors in pairs])
    return [
        Track(arm, factors, name, arm.model in question_only) for (arm, factors), name in zip(pairs, names, strict=True)
    ]


def _question_only(store: Store, plan: Plan, config: Config) -> set[str]:
    """Return the models that get only the question.

    This does not run any application's code, so a Python function is recognised only after its first run.
    """
    latest_cells = {
        stored.cell.arm.model: stored.cell
        for stored in load_cells(store)
        if TASKS[stored.cell.condition.task].noise_rates
    }
    models = set()
    for arm in plan.arms:
        if arm.model_id.startswith("app:"):
            takes_documents = provider_for(arm.model_id, config).takes_documents
        else:
            takes_documents = not (
                is_application(arm.model_id)
                and arm.model in latest_cells
                and is_own_retrieval(latest_cells[arm.model].condition)
            )
        if not takes_documents:
            models.add(arm.model)
    return models


def load_setup(store: Store, spec: RunSpec, config: Config, dataset: Dataset | None = None) -> Setup:
    """Load the Bench's choices. If the dataset does not support the task, use the task with the most samples."""
    check_targets(spec.targets, means=[MeanMetric(name, is_rate=False) for name in spec.scorers])
    chosen_perturbations(spec, config)  # this checks their names
    whole = make_plan(store, replace(spec, tasks=(), noise=(), targets=(), perturb=()), config, dataset)
    largest_task = max(whole.dataset.tasks, key=whole.dataset.counts.__getitem__)
    task = next((name for name in spec.tasks if name in whole.dataset.tasks), largest_task)
    spec = with_task(spec, task)
    plain = replace(spec, vary={})
    condition = conditions_for(task, plain)[0]
    feasible = {(one.task, one.noise) for one in whole.conditions}
    usual = (one for name in whole.dataset.tasks for one in conditions_for(name, replace(plain, noise=())))
    listed = {condition, *(one for one in usual if (one.task, one.noise) in feasible)}
    tracks = _tracks(whole, task, _question_only(store, whole, config))
    order = list(TASKS)
    samples = [sample for sample in whole.samples if task in sample.tasks]
    return Setup(
        replace(whole.spec, tasks=(task,), noise=spec.noise, targets=spec.targets, perturb=spec.perturb),
        replace(
            whole,
            spec=_with_applicable_targets(
                replace(whole.spec, targets=spec.targets, perturb=spec.perturb), whole.dataset.tasks
            ),
        ),
        tracks,
        sorted(listed, key=lambda one: (order.index(one.task), one.noise or 0)),
        condition,
        samples,
        [place_of(sample.id, sample.key) for sample in samples],
    )


def extra_options(spec: RunSpec) -> dict[str, list[str]]:
    """Return the options that differ from their defaults and are not shown elsewhere, as they would be typed."""
    declared = run_options()
    shown = {name: value for name, value in spec.options().items() if declared[name].group not in _CHOSEN_ELSEWHERE}
    return {name: [] if value is True else declared[name].texts(value) for name, value in shown.items()}


def command_for(spec: RunSpec, database: str | None, command: str = "run") -> str:
    """Return the shell command that makes the same requests."""
    words = ["rgb-workbench", command]
    for name, value in spec.options().items():
        option = run_options()[name]
        if option.shape == "switch":
            words.append(option.flag)
        else:
            flag = "-m" if name == "models" else option.flag
            words += [word for text in option.texts(value) for word in (flag, text)]
    if database:
        words += ["--db", database]
    return shlex.join(words)
