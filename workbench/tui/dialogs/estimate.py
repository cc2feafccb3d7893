"""Shows the estimated cost of a run before it starts."""

from collections.abc import Sequence

from textual.app import App

from workbench.engine.planning.estimate import Estimate, estimate
from workbench.engine.planning.estimate_blocks import estimate_blocks
from workbench.engine.planning.plan import Plan
from workbench.records import RunSpec, Sample
from workbench.reports.blocks import Paragraph
from workbench.reports.names import ModelNames
from workbench.text import plural
from workbench.tui.dialogs.base import ConfirmBlocks
from workbench.tui.state.workspace import Workspace

_MANY_REQUESTS = 50
_HIGH_COST = 0.10


def is_small(estimates: Sequence[Estimate]) -> bool:
    needed = sum(estimate.needed for estimate in estimates)
    return needed <= _MANY_REQUESTS and sum(estimate.cost or 0 for estimate in estimates) <= _HIGH_COST


async def approve(app: App[None], estimates: Sequence[Estimate], names: ModelNames, plan: Plan | None = None) -> bool:
    """Ask the user to approve an estimate, and return the answer.

    A small run is approved without asking. Judging (which has no plan) and the paper's tables always need approval.
    """
    needed = sum(estimate.needed for estimate in estimates)
    if plan and is_small(estimates) and not plan.spec.paper and not plan.warnings:
        return True
    warnings = [Paragraph(warning, "warning") for warning in (plan.warnings if plan else ())]
    blocks = [*warnings, *estimate_blocks(estimates, plan)]
    names = ModelNames([*names.models, *(estimate.model for estimate in estimates)])
    return bool(await app.push_screen_wait(ConfirmBlocks(f"Send {plural(needed, 'request')}?", blocks, names)))


async def approved_plan(
    app: App[None], workspace: Workspace, spec: RunSpec, samples: Sequence[Sample] | None = None
) -> Plan | None:
    """Return the run's plan, or None if the user declines its estimate."""
    plan = await workspace.read(lambda store: workspace.plan(store, spec, samples))
    estimates = await workspace.read(lambda store: estimate(store, plan, workspace.config))
    return plan if await approve(app, estimates, workspace.names, plan) else None
