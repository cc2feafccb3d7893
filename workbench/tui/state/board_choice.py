"""What the Board shows. It is remembered for each database."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from workbench.store.database import Store
from workbench.store.runs import Run, list_runs
from workbench.suites import rgb
from workbench.tui.state.remembered import recall, remember


@dataclass(frozen=True, slots=True)
class BoardChoice:
    runs: tuple[int, ...] = ()
    """The chosen runs. If there are none, the Board shows every run."""
    scoring: str = "final"
    by: str | None = None
    paper: bool | None = None
    """Whether the tables follow the paper. None leaves that to the runs."""


def paper_runs_like(latest: Run, runs: list[Run]) -> tuple[int, ...]:
    """Return the runs of the paper's tables that belong in one board with the latest: one data file for each task."""
    data_by_task: dict[str, str] = {}
    alike = []
    for run in sorted(runs, key=lambda run: -run.id):
        if not run.spec.paper or run.id > latest.id or run.spec.parameters != latest.spec.parameters:
            continue
        tasks = run.spec.tasks or [task.name for task in rgb.TASKS]
        if all(data_by_task.get(task, run.spec.data) == run.spec.data for task in tasks):
            data_by_task |= dict.fromkeys(tasks, run.spec.data)
            alike.append(run.id)
    return tuple(sorted(alike))


def load_board_choice(store: Store) -> BoardChoice:
    """Return the remembered choice. Without one, return the latest runs of the paper's tables, or else every run."""
    runs = list_runs(store)
    if remembered := recall("board", store.path):
        with suppress(TypeError):
            choice = BoardChoice(**remembered)
            return replace(choice, runs=tuple(run.id for run in reversed(runs) if run.id in choice.runs))
    latest = max((run for run in runs if run.spec.paper), key=lambda run: run.id, default=None)
    return BoardChoice(paper_runs_like(latest, runs) if latest else ())


def save_board_choice(store: Store, choice: BoardChoice) -> None:
    remember("board", store.path, asdict(choice))
