"""Fitting a plan to applications that get only the question, and so never see a task's documents."""

from dataclasses import replace

from workbench.config import Config
from workbench.engine.planning.plan import Plan
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.records import Condition
from workbench.suites import TASKS


def takes_documents(model: str, config: Config) -> bool:
    provider = provider_for(model, config)
    provider.check()
    return provider.takes_documents


def fitted_to_applications(plan: Plan, config: Config) -> Plan:
    given = [one for one in plan.conditions if one.passages]
    refusing = {one.task for one in plan.conditions if TASKS[one.task].wants_rejection}
    blind = [model for model in plan.spec.models if (given or refusing) and not takes_documents(model, config)]
    if not blind:
        return plan
    samples = plan.dataset if plan.only is None else plan.only
    planted = {one.task for one in given if TASKS[one.task].plants}
    unanswerable = [sample.unanswerable for sample in samples if refusing & set(sample.tasks)]
    if all(unanswerable) or (any(unanswerable) and len(blind) == len(plan.spec.models)):
        # These have no answer in the application's own documents either.
        plan, planted = replace(plan, own_documents=True), planted - refusing
    if not given:
        return plan
    cause = f"{blind[0]} takes no documents, only the question"
    if len(blind) == len(plan.spec.models) and not (plan.spec.tasks or plan.spec.noise):
        alone = (
            Condition.of(one.task, 0.0, passages=0) if one.passages else one
            for one in plan.conditions
            if one.task not in planted
        )
        if conditions := tuple(dict.fromkeys(alone)):
            left_out = f", and these tasks are left out: {', '.join(sorted(planted))}" if planted else ""
            return replace(
                plan, conditions=conditions, warning=f"{cause}. So each is asked once, closed-book{left_out}."
            )
    if planted:
        raise WorkbenchError(
            f"{cause}, so its {' and '.join(sorted(planted))} figures would mean nothing. Let it take them "
            "({documents} in its body, or a `documents` parameter), "
            "or test its own retrieval with --task noise --passages 0."
        )
    advice = "--passages 0 asks each question once."
    return replace(plan, warning=f"{cause}, so noise and position change nothing for it. {advice}")
