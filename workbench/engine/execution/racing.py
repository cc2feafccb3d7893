"""Sending a run's requests a few questions at a time, to only the arms whose result is still open."""

from collections import defaultdict
from collections.abc import Iterator

from workbench.analysis.baseline import read_targets
from workbench.analysis.race import EarlyStopping
from workbench.engine.dispatch.dispatcher import Round
from workbench.engine.execution.question_writing import awaited_perturbation
from workbench.records import Cell, RunSpec, captions
from workbench.store import plans
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.results import BriefResult, brief_results
from workbench.store.selection import Selection
from workbench.text import listed

_QUESTIONS_A_ROUND = 5  # more would be faster, but would send more requests after a decision


class Racing:
    def __init__(self, store: Store, run_id: int, spec: RunSpec) -> None:
        self._store = store
        self._run_id = run_id
        self._round_size = spec.concurrency or _QUESTIONS_A_ROUND
        self._cells = [stored.cell for stored in cells_of_run(store, run_id)]
        self._stopping = EarlyStopping(self._cells, read_targets(spec.targets))

    @property
    def decided_cells(self) -> frozenset[Cell]:
        return frozenset(cell for cell in self._cells if cell.arm not in self._stopping.remaining)

    def outcome(self) -> str:
        """Return a clause that says what was decided."""
        arms = list(dict.fromkeys(cell.arm for cell in self._cells))
        names = dict(zip(arms, captions([arm.facts for arm in arms]), strict=True))
        losers = defaultdict(list)
        for loser, winner in self._stopping.beaten_by.items():
            losers[names[winner]].append(names[loser])
        if losers:
            return "; ".join(f"{winner} clearly beat {listed(beaten)}" for winner, beaten in losers.items())
        decided = [names[arm] for arm in arms if arm not in self._stopping.remaining]
        return f"each target of {listed(decided)} was clearly met or missed"

    def _by_question(self, result_ids: tuple[int, ...] = ()) -> list[list[BriefResult]]:
        questions = defaultdict(list)
        for row in brief_results(self._store, Selection(runs=(self._run_id,), result_ids=result_ids)):
            questions[row.sample_key].append(row)
        return list(questions.values())

    def _round(self, rows: list[BriefResult]) -> Round:
        jobs = defaultdict(list)
        for job in plans.jobs_of(self._store, [row.id for row in rows if row.status != "ok"]):
            if not awaited_perturbation(job):
                jobs[job.request.model].append(job)
        return {model: iter(own) for model, own in jobs.items()}

    def rounds(self) -> Iterator[Round]:
        """Yield the rounds. The decisions follow the plan's order, so a resumed run reaches the same ones."""
        questions = self._by_question()
        for start in range(0, len(questions), self._round_size):
            remaining = self._stopping.remaining
            if not remaining:
                return
            rows = [
                row for own in questions[start : start + self._round_size] for row in own if row.cell.arm in remaining
            ]
            if not rows:
                continue
            yield self._round(rows)
            for answered in self._by_question(tuple(row.id for row in rows)):
                if any(row.status == "pending" and row.cell.arm in self._stopping.remaining for row in answered):
                    return  # a model has stopped, and the others cannot be compared with it
                self._stopping.add(answered)
