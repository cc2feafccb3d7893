"""Writing a plan's requests to the database, which happens before any is sent."""

from itertools import islice, product
from typing import NamedTuple

from workbench.engine.planning.plan import Plan, Question
from workbench.engine.planning.skipping import skipped, untested
from workbench.records import Arm, Cell, Condition
from workbench.store import plans, runs
from workbench.store.database import Store
from workbench.store.prompts import save_prompt
from workbench.store.run_locks import lock_run
from workbench.store.skips import add_skips

_QUESTIONS_A_TRANSACTION = 200  # so that other writers never wait long


class _StoredCell(NamedTuple):
    id: int
    arm: Arm


def _write_cells(store: Store, plan: Plan, run_id: int) -> dict[Condition, list[_StoredCell]]:
    cells: dict[Condition, list[_StoredCell]] = {condition: [] for condition in plan.conditions}
    for arm, condition in product(plan.arms, plan.conditions):
        if not plan.asks(arm, condition) or plan.lacks(arm, condition):
            continue
        prompt_id = save_prompt(store, plan.prompts[plan.prompt_index(arm)])[0]
        key = plan.cell_key(arm, condition)
        parameters = plan.parameters(arm, condition)
        cell_id = plans.add_cell(store, run_id, key, Cell(arm, condition), prompt_id, parameters)
        cells[condition].append(_StoredCell(cell_id, arm))
    return cells


def _write_question(store: Store, question: Question, cells: list[_StoredCell], plan: Plan) -> None:
    cells = [cell for cell in cells if plan.sends(cell.arm, question)]
    if not cells:
        return
    sample_id = plans.add_sample(store, question.sample, plan.uses_corrections)
    request_ids = [plans.add_request(store, one, question.documents, question.edit) for one in question.messages]
    for repeat in plan.repeats_of(question.condition):
        for cell in cells:
            plans.add_result(store, cell.id, sample_id, repeat, request_ids[plan.prompt_index(cell.arm)])


def write_plan(store: Store, plan: Plan, run_id: int | None = None, kind: str = "run") -> int:
    """Store the requests as a new run, or add them to `run_id`. Arms alternate, request by request."""
    run_id = run_id or runs.create_run(store, kind, plan.spec)
    with lock_run(store, run_id):
        with store.transaction():
            runs.set_fingerprint(store, run_id, plan.dataset.fingerprint)
            cells = _write_cells(store, plan, run_id)
        questions = plan.questions()
        skips = list(untested(plan))
        while batch := list(islice(questions, _QUESTIONS_A_TRANSACTION)):
            with store.transaction():
                for question in batch:
                    _write_question(store, question, cells[question.condition], plan)
                    skips += skipped(plan, question)
        add_skips(store, run_id, skips)
        plans.drop_empty_cells(store, run_id)
        plans.describe_cells(store, run_id)
        runs.set_status(store, run_id, "stopped")
    return run_id
