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
    """Raise if a run would test nothing, or would lack a test that it names. A stress run lists such a test instead."""
    tests = [name for name in plan.perturbations if name != PLAIN_REPEAT.name]
    needs = {skip.test: skip.needs for skip in untested(plan)}
    waiting = set(tests)
    for question in plan.questions() if tests else ():
        needs |= {skip.test: skip.needs for skip in skipped(plan, question)}
        if any(plan.sends(arm, question) for arm in plan.arms):
            waiting.discard(question.condition.perturbation or "")
        needs_all = names_its_tests(plan.spec) and not plan.spec.stress
        if not waiting or (len(waiting) < len(tests) and not needs_all):
            return
    if waiting:
        causes = (
            f"The stress test {name} cannot run: it needs {needs.get(name, 'samples')}."
            for name in tests
            if name in waiting
        )
        raise WorkbenchError("\n".join(causes))
