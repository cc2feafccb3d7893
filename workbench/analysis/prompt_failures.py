"""Finding the responses on which a prompt version fails, to show them while the prompt is edited."""

from functools import partial

from workbench.analysis.diagnosis import is_error
from workbench.analysis.prompt_history import stored_title
from workbench.records import Prompt, Result
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.prompts import prompt_versions
from workbench.store.results import load_results
from workbench.store.selection import Selection, ids_with_opinions
from workbench.suites import TASKS

_MOST_FAILURES = 30


def failures_of(store: Store, prompt: Prompt, first_task: str) -> tuple[list[Result], int]:
    """Return some of the latest responses that failed their task's main metric, and their total number."""
    titles = [stored_title(title) for title, stored in prompt_versions(store).items() if stored == prompt]
    cells = [stored for stored in load_cells(store) if stored.cell.arm.prompt in titles]
    ids: list[int] = []
    for task in sorted({stored.cell.condition.task for stored in cells}, key=lambda task: (task != first_task, task)):
        selection = Selection(cell_ids=tuple(stored.id for stored in cells if stored.cell.condition.task == task))
        ids += ids_with_opinions(store, selection, partial(is_error, TASKS[task]))
    return load_results(store, ids[:_MOST_FAILURES]), len(ids)
