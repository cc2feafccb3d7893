"""The failures of a run that `why` covers, and the causes that it has found for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.analysis.diagnosis import is_error
from workbench.analysis.investigation import is_unfinished
from workbench.records import Arm, Cause, Condition, Result
from workbench.store.causes import causes_in_cells
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.suites import cases, rgb, task_of

_COVERED_TASKS = (rgb.NOISE.name, rgb.INTEGRATION.name, rgb.REJECTION.name, cases.TASK.name)


class CauseWords(NamedTuple):
    about: str
    remedy: str = ""
    """The change that the experiments showed to cure a failure with this cause."""


CAUSES: dict[Cause, CauseWords] = {
    "retrieval": CauseWords("the application did not retrieve the answer"),
    "chance": CauseWords("right when asked again", "Ask up to two more times"),
    "position": CauseWords("right with the relevant documents first", "Put the relevant documents first"),
    "distracted": CauseWords("right without some documents", "Filter out the distracting documents"),
    "memory": CauseWords("gives the same answer with no documents"),
    "reading": CauseWords("wrong even with only the relevant documents"),
    "unknown": CauseWords("no cause could be shown"),
}


def is_covered(condition: Condition) -> bool:
    return condition.task in _COVERED_TASKS and not condition.perturbation


def is_failure(row: BriefResult | Result) -> bool:
    return row.opinions is not None and is_error(task_of(row.cell.condition), row.opinions)


def _why_unknown(result: Result) -> str:
    if result.finding and not result.finding.trials:
        return "No experiment was possible: this response is imported, or the offline scoring takes it for right."
    if is_unfinished(result):
        return "The response is empty or cut off, and asking again did not help. Try a higher --max-tokens."
    if not result.documents:
        return "Asking again did not help, and no documents can be changed here. See Sources in the run's report."
    return "No cause could be shown."


def conclusion(result: Result) -> str:
    """Return the sentence that states a failure's cause."""
    assert result.finding
    finding = result.finding
    wants_rejection = task_of(result.cell.condition).wants_rejection
    right = "It declines" if wants_rejection else "Right"
    if finding.document:
        return f"{right} once document {finding.document} is removed."
    removed = "every document is" if wants_rejection else "all the irrelevant documents are"
    compared = "It" if wants_rejection else "It is wrong with only the relevant documents, and it"
    return {
        "retrieval": "The application did not retrieve the answer.",
        "chance": f"{right} when the same request is sent again, so the failure was chance.",
        "position": "Right once the relevant documents come first.",
        "distracted": f"{right} once {removed} removed. No single one was shown to be the cause.",
        "memory": f"{compared} gives the same answer with no documents at all, so it answers from memory.",
        "reading": "Wrong even with only the relevant documents. If several models agree, check the expected answer.",
        "unknown": _why_unknown(result),
    }[finding.cause]


@dataclass(slots=True)
class RunCauses:
    found: dict[Arm, dict[Cause, list[int]]] = field(default_factory=dict)
    """The ids of the failures that have each cause, by arm."""
    failures: Counter[Arm] = field(default_factory=Counter)
    """The number of failures that `why` covers, whether or not it has examined them."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The number of failures that `why` does not cover, by task or stress test."""

    @property
    def examined_ids(self) -> list[int]:
        return sorted(one for by_cause in self.found.values() for ids in by_cause.values() for one in ids)


def covered_failures(rows: Iterable[BriefResult]) -> list[BriefResult]:
    return [row for row in rows if is_covered(row.cell.condition) and is_failure(row)]


def run_causes(store: Store, run_id: int, rows: Sequence[BriefResult]) -> RunCauses:
    """Count the stored causes. A response that a label or a rescoring has made right no longer counts."""
    cell_ids = [stored.id for stored in cells_of_run(store, run_id)]
    cause_of = {result_id: cause for result_id, _, _, cause, _ in causes_in_cells(store, cell_ids)}
    causes = RunCauses()
    for row in filter(is_failure, rows):
        condition = row.cell.condition
        if not is_covered(condition):
            causes.left_out[condition.perturbation or condition.task] += 1
            continue
        causes.failures[row.cell.arm] += 1
        if row.id in cause_of:
            causes.found.setdefault(row.cell.arm, defaultdict(list))[cause_of[row.id]].append(row.id)
    return causes
