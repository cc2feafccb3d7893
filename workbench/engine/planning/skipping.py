"""Finding the stress tests and samples that a plan has to leave out."""

from collections.abc import Iterator
from itertools import product

from workbench.engine.planning.perturbing import names_its_tests
from workbench.engine.planning.plan import Plan, Question
from workbench.errors import WorkbenchError
from workbench.store.skips import Skip
from workbench.suites.perturbations import PLAIN_REPEAT


def untested(plan: Plan) -> Iterator[Skip]:
    """Yield the tests that cannot run on a model at all."""
    for arm, condition in product(plan.arms, plan.conditions):
        if plan.asks(arm, condition) and (needs := plan.lacks(arm, condition)):
            yield Skip(arm.model, condition.perturbation or "", needs)


def skipped(plan: Plan, question: Question) -> Iterator[Skip]:
    """Yield a skip for each model that runs the question's test, but cannot be sent this question."""
    condition = question.condition
    for arm in plan.arms if condition.perturbation else ():
        if plan.asks(arm, condition) and not plan.lacks(arm, condition) and not plan.sends(arm, question):
            test = plan.perturbations[condition.perturbation or ""]
            needs = plan.lacks(arm, condition, question.edit) or test.needs
            yield Skip(arm.model, test.name, needs, (question.sample.id,))


def check_tests_can_run(plan: Plan) -> None:
    """Raise if a run would test nothing, or a model would miss a test that the run names. `stress` lists those."""
    needs_all = names_its_tests(plan.spec) and not plan.spec.stress
    wanted = [(model, test) for test in plan.perturbations if test != PLAIN_REPEAT.name for model in plan.spec.models]
    needs = {(skip.model, skip.test): skip.needs for skip in untested(plan)}
    waiting = dict.fromkeys(wanted)
    for question in plan.questions() if wanted else ():
        needs |= {(skip.model, skip.test): skip.needs for skip in skipped(plan, question)}
        for arm in plan.arms:
            if plan.sends(arm, question):
                waiting.pop((arm.model, question.condition.perturbation or ""), None)
        if not waiting or (len(waiting) < len(wanted) and not needs_all):
            return
    causes = [
        f"The test {test} cannot run on {model}: it needs {needs.get((model, test), 'samples')}."
        for model, test in waiting
    ]
    if causes:
        raise WorkbenchError("\n".join(causes))
