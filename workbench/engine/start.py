"""The only entry point for starting or resuming a run. The commands, the Python API and the TUI all use it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench.config import Config
from workbench.datasets.loading import Dataset
from workbench.engine.dispatch.budget import SharedLimits
from workbench.engine.execution.run import Execution
from workbench.engine.grading.user_scorers import check_functions
from workbench.engine.planning.applications import fit_to_applications
from workbench.engine.planning.plan import Plan, check_models, make_plan
from workbench.engine.planning.skipping import check_tests_can_run
from workbench.engine.planning.writing import write_plan
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.records import RunSpec, Sample
from workbench.store import plans, runs
from workbench.store.database import Store
from workbench.store.run_locks import lock_run
from workbench.text import digest

Say = Callable[[str], None]


def prepare(
    store: Store,
    spec: RunSpec,
    config: Config,
    dataset: Dataset | None = None,
    samples: Sequence[Sample] | None = None,
    need_keys: bool = True,
) -> Plan:
    """Check everything and work out the requests, without writing or sending anything.

    `dataset` is the spec's, if it is loaded already. `samples` limits the run to those samples. Without `need_keys`,
    as for a dry run, the models and scorers need not be set up.
    """
    if not spec.models or not spec.prompts:
        raise WorkbenchError("A run needs a model and a prompt.")
    plan = make_plan(store, spec, config, dataset)
    if spec.until_decided and len(plan.arms) < 2 and not spec.targets:
        raise WorkbenchError("--until-decided needs something to decide: several models, two prompts or a target.")
    if samples is not None:
        plan = replace(plan, only=tuple(samples))
    if need_keys:
        check_models(plan.spec, config)
        check_functions(spec.scorers, config)
        plan = fit_to_applications(plan, config)
    else:
        with suppress(WorkbenchError):
            plan = fit_to_applications(plan, config)
    check_tests_can_run(plan)
    return plan


def systems_behind(models: Sequence[str], config: Config) -> dict[str, str]:
    """Return a hash for each model, which changes when its address or an application's request changes."""
    return {model: digest(json.dumps(provider_for(model, config).system(), sort_keys=True)) for model in models}


def _check_same_systems(store: Store, run_id: int, models: Sequence[str], config: Config) -> None:
    """Raise if a different system would answer the rest of a run, because its figures would mix the two."""
    before = runs.systems_of(store, run_id)
    now = systems_behind(models, config)
    for model in models:
        endpoints = runs.endpoints_that_answered(store, run_id, model)
        endpoint = provider_for(model, config).endpoint
        is_same = before[model] == now[model] if model in before else endpoints == {endpoint}
        if endpoints and not is_same:
            change = "settings have changed" if endpoint in endpoints else f"address is no longer {min(endpoints)}"
            raise WorkbenchError(
                f"Run {run_id} cannot be resumed, because its figures would mix two systems: {model}'s {change}. "
                "Undo that change, or start a new run."
            )
    runs.set_systems(store, run_id, now)


def start(
    store: Store,
    spec: RunSpec | Plan,
    config: Config,
    say: Say,
    kind: str = "run",
    run_id: int | None = None,
    verbose: bool = False,
    limits: SharedLimits | None = None,
) -> Execution:
    """Store the requests as a new run, or add them to `run_id`. Awaiting the result's `run` sends them.

    A caller that has shown an estimate passes the plan that `prepare` gave it.
    """
    if isinstance(spec, Plan):
        plan = spec
    else:
        plan = prepare(store, spec, config)
        for message in plan.notes:
            say(message)
    run_id = write_plan(store, plan, run_id, kind)
    runs.set_systems(store, run_id, systems_behind([arm.model_id for arm in plan.arms], config))
    return Execution(store, run_id, config, say, verbose, limits=limits)


def start_again(
    store: Store, run_id: int, result_ids: Sequence[int], repeats: range, config: Config, say: Say
) -> Execution:
    """Store a new run that repeats some of a run's requests. The first run pays for it, within its cost limit."""
    spec = replace(runs.get_run(store, run_id).spec, fresh=True, targets=(), pause=None, until_decided=False)
    with store.transaction():
        new_id = runs.create_run(store, "run", spec)
        plans.copy_requests(store, result_ids, new_id, repeats)
        runs.set_status(store, new_id, "stopped")
    return Execution(store, new_id, config, say, paid_by=run_id)


def resume(
    store: Store, run_id: int | None, config: Config, say: Say, verbose: bool = False, **changes: Any
) -> Execution:
    """Resume a run, by default the latest, with any of its options changed. A cost cap that was reached is lifted."""
    run = runs.get_run(store, run_id)
    if run.kind == "import":
        raise WorkbenchError(f"Run {run.id} was imported, so there is nothing to resume.")
    spec = replace(run.spec, max_cost=None) if run.status == "capped" else run.spec
    spec = spec.changed(**{name: value for name, value in changes.items() if value is not None})
    with lock_run(store, run.id):
        unfinished_models = tuple(plans.open_counts(store, run.id)) if run.planned else spec.models
        check_models(replace(spec, models=unfinished_models), config)
        _check_same_systems(store, run.id, unfinished_models if run.planned else (), config)
        runs.set_spec(store, run.id, spec)
        if not run.planned:
            # It was interrupted while its requests were being written, so they are written again.
            plans.clear_plan(store, run.id)
    if run.planned:
        return Execution(store, run.id, config, say, verbose)
    return start(store, spec, config, say, run_id=run.id, verbose=verbose)
