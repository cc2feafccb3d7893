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


def _uses_own_documents(plan: Plan, rejection_tasks: set[str], all_question_only: bool) -> bool:
    """Whether the rejection tasks can ask the unanswerable questions, which have no answer in any documents."""
    unanswerable = [sample.unanswerable for sample in plan.samples if rejection_tasks.intersection(sample.tasks)]
    return all(unanswerable) or (any(unanswerable) and all_question_only)


def _closed_book_conditions(plan: Plan, left_out_tasks: set[str]) -> tuple[Condition, ...]:
    conditions = []
    for condition in plan.conditions:
        if condition.task in left_out_tasks:
            continue
        if condition.passages:
            condition = Condition.of(condition.task, 0.0, passages=0)
        conditions.append(condition)
    return tuple(dict.fromkeys(conditions))


def fit_to_applications(plan: Plan, config: Config) -> Plan:
    """Adapt the plan if any of its models takes no documents. Raises WorkbenchError if a task cannot do without."""
    spec = plan.spec
    open_book_tasks = {condition.task for condition in plan.conditions if condition.passages}
    rejection_tasks = {condition.task for condition in plan.conditions if TASKS[condition.task].wants_rejection}
    if not open_book_tasks and not rejection_tasks:
        return plan
    question_only = [model for model in spec.models if not takes_documents(model, config)]
    if not question_only:
        return plan
    all_question_only = len(question_only) == len(spec.models)

    tasks_needing_documents = {task for task in open_book_tasks if TASKS[task].plants}
    if _uses_own_documents(plan, rejection_tasks, all_question_only):
        plan = replace(plan, own_documents=True)
        tasks_needing_documents -= rejection_tasks
    if not open_book_tasks:
        return plan

    cause = f"{question_only[0]} takes no documents, only the question"
    user_chose_conditions = spec.tasks or spec.noise
    if all_question_only and not user_chose_conditions:
        conditions = _closed_book_conditions(plan, left_out_tasks=tasks_needing_documents)
        if conditions:
            warning = f"{cause}. So each is asked once, closed-book"
            if tasks_needing_documents:
                warning += f", and these tasks are left out: {', '.join(sorted(tasks_needing_documents))}"
            return replace(plan, conditions=conditions, warning=f"{warning}.")
    if tasks_needing_documents:
        raise WorkbenchError(
            f"{cause}, so its {' and '.join(sorted(tasks_needing_documents))} figures would mean nothing. "
            "Let it take them ({documents} in its body, or a `documents` parameter), "
            "or test its own retrieval with --task noise --passages 0."
        )
    advice = "--passages 0 asks each question once."
    return replace(plan, warning=f"{cause}, so noise and position change nothing for it. {advice}")
