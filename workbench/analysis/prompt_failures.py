"""Where a version of a prompt fails, to have in view while it is edited."""

from workbench.records import Opinions, Prompt, Result
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.prompts import prompt_versions
from workbench.store.results import load_results
from workbench.store.selection import Selection, ids_with_opinions
from workbench.suites import TASKS
from workbench.suites.task import Metric

_MOST_FAILURES = 30


def failures_of(store: Store, prompt: Prompt, first_task: str) -> tuple[list[Result], int]:
    """Some of the latest responses that missed their task's main metric, and how many there are."""
    titles = [title.removesuffix("@1") for title, stored in prompt_versions(store).items() if stored == prompt]
    cells = [stored for stored in load_cells(store) if stored.cell.arm.prompt in titles]
    ids: list[int] = []
    for task in sorted({stored.cell.condition.task for stored in cells}, key=lambda task: (task != first_task, task)):
        metric = TASKS[task].metrics[0]
        selection = Selection(cell_ids=tuple(stored.id for stored in cells if stored.cell.condition.task == task))

        def is_failure(opinions: Opinions, metric: Metric = metric) -> bool:
            return not metric.lower_is_better and metric.of(opinions) == (0, 1)

        ids += ids_with_opinions(store, selection, is_failure)
    return load_results(store, ids[:_MOST_FAILURES]), len(ids)
