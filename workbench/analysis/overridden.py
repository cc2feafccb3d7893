"""How often a model knew the answer without documents, and still gave the one that false documents planted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from workbench.analysis.statistics import clustered_interval
from workbench.records import Cell, Diagnostic, Outcome
from workbench.store.cells import StoredCell, load_cells
from workbench.store.database import Store
from workbench.store.results import BriefResult, brief_results
from workbench.store.selection import Selection
from workbench.suites.rgb import COUNTERFACTUAL


class Overridden(NamedTuple):
    cell: Cell
    dataset: str
    n: int
    """The number of responses, with false documents, to questions that the model always got right without any."""
    misled_ids: tuple[int, ...]
    low: float
    high: float

    @property
    def value(self) -> float:
        return len(self.misled_ids) / self.n


def _outcomes(store: Store, cells: Sequence[StoredCell], scoring: str) -> dict[str, list[tuple[BriefResult, Outcome]]]:
    by_question = defaultdict(list)
    for row in brief_results(store, Selection(cell_ids=tuple(stored.id for stored in cells))) if cells else ():
        if outcome := row.opinions and row.opinions.by(scoring):
            by_question[row.sample_key].append((row, outcome))
    return by_question


def _closed_book_cells(cells: Sequence[StoredCell], like: StoredCell) -> list[StoredCell]:
    same_arm = (one for one in cells if (one.cell.arm, one.dataset) == (like.cell.arm, like.dataset))
    return [one for one in same_arm if one.cell.condition.closed_book and not one.cell.condition.perturbation]


def _gave_planted_answer(row: BriefResult, outcome: Outcome) -> bool:
    took_false = row.opinions is not None and Diagnostic.FALSE_ANSWER in row.opinions.diagnostics
    return took_false and not (outcome.correct or outcome.rejected)


def knew_but_misled(store: Store, cells: Sequence[StoredCell], scoring: str) -> list[Overridden]:
    """Return the rate for each counterfactual cell whose arm has closed-book answers, in these cells or in any run."""
    with_false_documents = defaultdict(list)
    for stored in cells:
        if stored.cell.condition.task == COUNTERFACTUAL.name and stored.cell.condition.passages:
            with_false_documents[stored.cell, stored.dataset].append(stored)
    everywhere = load_cells(store) if with_false_documents else []
    rates = []
    for (cell, dataset), own_cells in with_false_documents.items():
        closed_cells = _closed_book_cells(cells, own_cells[0]) or _closed_book_cells(everywhere, own_cells[0])
        closed_book = _outcomes(store, closed_cells, scoring)
        known = {key for key, answers in closed_book.items() if all(outcome.correct for _, outcome in answers)}
        asked = [answers for key, answers in _outcomes(store, own_cells, scoring).items() if key in known]
        misled = [[row.id for row, outcome in answers if _gave_planted_answer(row, outcome)] for answers in asked]
        if asked:
            interval = clustered_interval(Counter(zip(map(len, misled), map(len, asked), strict=True)))
            misled_ids = tuple(result_id for ids in misled for result_id in ids)
            rates.append(Overridden(cell, dataset, sum(map(len, asked)), misled_ids, *interval))
    return rates
