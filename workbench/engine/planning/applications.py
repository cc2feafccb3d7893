"""Adapting a plan to applications. An application that does its own retrieval is asked each question once."""

from dataclasses import replace

from workbench.axes import axis_named
from workbench.config import Config
from workbench.engine.planning.plan import Plan
from workbench.errors import WorkbenchError
from workbench.providers import is_application, provider_for
from workbench.providers.base import Provider
from workbench.records import Condition
from workbench.suites import TASKS


def _checked(model: str, config: Config) -> Provider:
    provider = provider_for(model, config)
    provider.check()
    return provider


def takes_documents(model: str, config: Config) -> bool:
    return _checked(model, config).takes_documents


def _check_sweeps(plan: Plan, model: str, config: Config) -> None:
    """Raise if the run varies something that the application never receives: its arms would all be the same."""
    provider = _checked(model, config)
    for name in plan.spec.vary:
        if not (provider.receives(name) if axis_named(name).of_model else provider.takes_documents):
            placeholder = name if axis_named(name).of_model else "documents"
            raise WorkbenchError(
                f"--vary {name}: {model} never receives it, so every value would give the same result. "
                f"Put {{{placeholder}}} in its body, or give the function that parameter."
            )
    if len(plan.prompts) > 1 and not provider.takes_documents:
        raise WorkbenchError(
            f"{model} never receives a prompt, so all prompts would give the same result. Put {{messages}} in its body."
        )


def _tasks_needing_documents(plan: Plan) -> set[str]:
    """Return the tasks that work only if the model is given documents.

    A rejection task also works without them, if the dataset has unanswerable questions.
    """
    tasks = set()
    for condition in plan.conditions:
        task = TASKS[condition.task]
        if task.wants_rejection:
            if not any(sample.unanswerable for sample in plan.samples):
                tasks.add(task.name)
        elif task.plants and condition.passages:
            tasks.add(task.name)
    return tasks


def _with_warnings(plan: Plan, applications: list[str], config: Config) -> Plan:
    if not any(condition.passages for condition in plan.conditions):
        return plan
    warnings = tuple(
        f"{model} is sent the dataset's documents inside {{messages}}, so this run does not test its own retrieval. "
        "If it does its own retrieval, use {conversation} in its body instead."
        for model in applications
        if provider_for(model, config).hides_documents_in_prompt
    )
    return replace(plan, warnings=warnings, notes=(*plan.notes, *warnings))


def fit_to_applications(plan: Plan, config: Config) -> Plan:
    """Adapt the plan to its applications.

    Raise WorkbenchError if a requested task needs documents that an application does not take.
    """
    applications = list(dict.fromkeys(arm.model for arm in plan.arms if is_application(arm.model_id)))
    for model in applications:
        _check_sweeps(plan, model, config)
    plan = _with_warnings(plan, applications, config)
    question_only = tuple(model for model in applications if not takes_documents(model, config))
    plan = replace(plan, takes_planted=tuple(one for one in question_only if _checked(one, config).takes_planted))
    tasks = list(dict.fromkeys(condition.task for condition in plan.conditions if condition.noise is not None))
    if not question_only or not tasks:
        return replace(plan, question_only=question_only)

    cause = f"{question_only[0]} takes no documents, only the question"
    left_out = _tasks_needing_documents(plan)
    if left_out and (plan.spec.tasks or left_out == {condition.task for condition in plan.conditions}):
        raise WorkbenchError(
            f"{cause}, so its {' and '.join(sorted(left_out))} figures would mean nothing. "
            "Pass it the documents ({documents} in its body, or a `documents` parameter), "
            "or test its own retrieval with --task noise."
        )
    with_documents = (one for one in plan.conditions if one.noise is not None and one.task not in left_out)
    own = dict.fromkeys(
        Condition(one.task).perturbed(one.perturbation, one.factors.get("writer")) for one in with_documents
    )
    has_other_models = len(question_only) < len(plan.spec.models)
    kept = [condition for condition in plan.conditions if condition.noise is None or has_other_models]
    note = f"{cause}. So each question is asked once{' in each test' if plan.perturbations else ''}"
    if left_out:
        note += f", and these tasks are left out: {', '.join(sorted(left_out))}"
    return replace(plan, conditions=(*own, *kept), question_only=question_only, notes=(*plan.notes, f"{note}."))
