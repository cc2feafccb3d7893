"""Finding the responses on which a prompt version fails, to show them while the prompt is edited."""

from collections.abc import Collection
from itertools import chain, zip_longest

from workbench.analysis.causes import is_failure
from workbench.analysis.prompt_history import stored_title
from workbench.records import Prompt, Result
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.prompts import prompt_versions
from workbench.store.results import brief_results, load_results
from workbench.store.selection import Selection

_MOST_FAILURES = 30


def failures_of(
    store: Store, prompt: Prompt, first_task: str, sample_keys: Collection[str]
) -> tuple[list[Result], int]:
    """Return some of the latest responses that failed their task's main metric, and their total number.

    Only the samples with these `sample_keys` count.
    """
    titles = [stored_title(title) for title, stored in prompt_versions(store).items() if stored == prompt]
    cells = [
        stored
        for stored in load_cells(store)
        if stored.cell.arm.prompt in titles and not stored.cell.condition.perturbation
    ]
    by_task = []
    for task in sorted({stored.cell.condition.task for stored in cells}, key=lambda task: (task != first_task, task)):
        selection = Selection(cell_ids=tuple(stored.id for stored in cells if stored.cell.condition.task == task))
        rows = brief_results(store, selection)
        by_task.append([row.id for row in rows if is_failure(row) and row.sample_key in sample_keys])
    in_turn = list(filter(None, chain.from_iterable(zip_longest(*by_task))))
    return load_results(store, in_turn[:_MOST_FAILURES]), len(in_turn)
