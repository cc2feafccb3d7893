"""One-line hints that guide a new user through the main features, based on their first responses."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from workbench.providers.local import is_embedded
from workbench.records import Diagnostic, Opinions
from workbench.store import runs
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.store.tallies import tally_of
from workbench.tui.state.setup import Setup

_NEWCOMER_RESPONSES = 100
_ENOUGH_TRIES = 10  # after this many responses without a behaviour, the hints move on to the next one


class _Lesson(NamedTuple):
    task: str
    """The task that is most likely to show the behaviour."""
    is_shown_by: Callable[[Opinions], object]
    in_its_task: str
    in_another_task: str


_LESSONS = (
    _Lesson(
        "noise",
        lambda opinions: opinions.final.correct,
        "press ↓ and r until an answer is right (✓).",
        "press t and choose noise 40%, then r.",
    ),
    _Lesson(
        "noise",
        lambda opinions: Diagnostic.FROM_NOISE in opinions.diagnostics,
        "some documents are noise. Press ↓ and r until the model is misled (✗).",
        "some documents are noise. Press t and choose noise 40%, then r.",
    ),
    _Lesson(
        "rejection",
        lambda opinions: opinions.final.rejected,
        "no document has the answer. Press R, and look for a rejection (⊘).",
        "what if no document has the answer? Press t and choose rejection.",
    ),
    _Lesson(
        "counterfactual",
        lambda opinions: Diagnostic.FALSE_ANSWER in opinions.diagnostics,
        "these documents contain a planted false answer. Press r.",
        "what if the documents are false? Press t and choose counterfactual.",
    ),
)
_READ_THE_REJECTION = "go to a ⊘ and read it. Then press t, and choose counterfactual."
_AFTERWARDS = "press m to add a model, d to use your own data, or 3 to test a prompt."


def _opinions_by_task(store: Store) -> dict[str, list[Opinions]]:
    by_task: dict[str, list[Opinions]] = defaultdict(list)
    for stored in load_cells(store):
        for opinions, count in tally_of(store, Selection(runs=(stored.run_id,)), [stored]).each():
            by_task[stored.cell.condition.task] += [opinions] * count
    return by_task


def next_step(store: Store, setup: Setup) -> str:
    """Return the next hint.

    It is empty before the first response, and once the user chooses more than the embedded model and the starter
    dataset.
    """
    if setup.spec.data != "starter" or not all(map(is_embedded, setup.spec.models)):
        return ""
    if runs.results_ever_planned(store) > _NEWCOMER_RESPONSES:
        return ""
    by_task = _opinions_by_task(store)
    everything = [opinions for of_task in by_task.values() for opinions in of_task]
    if not everything:
        return ""
    task = setup.condition.task
    lists_a_rejection = task == "rejection" and any(opinions.final.rejected for opinions in by_task[task])
    for lesson in _LESSONS:
        was_shown = any(map(lesson.is_shown_by, by_task[lesson.task]))
        was_tried_enough = len(by_task[lesson.task]) >= _ENOUGH_TRIES
        if was_shown or was_tried_enough:
            continue
        if task == lesson.task:
            return f"Next: {lesson.in_its_task}"
        if lesson.task == "counterfactual" and lists_a_rejection:
            return f"Next: {_READ_THE_REJECTION}"
        return f"Next: {lesson.in_another_task}"
    return f"Next: {_AFTERWARDS}"
