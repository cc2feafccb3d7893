"""Pickers that several screens share: a scoring, a tag, a filter, and the two sides of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from textual.app import App

from workbench.analysis.sides import Sides, UnclearSides, choose, options_in
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.reports.listing import about
from workbench.scoring import SCORINGS, check_scoring
from workbench.store.database import Store
from workbench.store.runs import Run, list_runs
from workbench.store.selection import FILTERS, Selection, cells_of, tag_values
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace

_NO_TAG = "\0"


def described(run: Run) -> str:
    return " · ".join(filter(None, (run.spec.name, ", ".join(run.spec.models), run.data_name, *about(run), run.note)))


async def pick_scoring(app: App[None], current: str) -> str:
    options = [Option(*pair) for pair in SCORINGS.items()]
    picked = await app.push_screen_wait(Picker("Scoring", options, current, "judge:MODEL"))
    return check_scoring(picked or current)


async def pick_tag(app: App[None], workspace: Workspace, selection: Selection, current: str | None) -> str | None:
    tags = await workspace.read(lambda store: tag_values(store, selection))
    if not (tags or current):
        raise WorkbenchError("These samples have no tags. A file's other short columns become its tags.")
    options = [Option(_NO_TAG, "all samples together", "none"), *(Option(k, ", ".join(v)) for k, v in tags.items())]
    picked = await app.push_screen_wait(Picker("Break down by", options, current or _NO_TAG))
    return None if picked == _NO_TAG else picked or current


def filter_name(selection: Selection) -> str:
    return "=".join(selection.tag) if selection.tag and selection.show == "all" else selection.show


async def pick_filter(app: App[None], selection: Selection, tags: Mapping[str, Sequence[str]]) -> Selection:
    by_tag = {f"{name}={value}": (name, value) for name, values in tags.items() for value in values[:200]}
    options = [*map(Option, FILTERS), *(Option(name, "tag") for name in by_tag)]
    picked = await app.push_screen_wait(Picker("Show", options, filter_name(selection)))
    return (
        replace(selection, show="all" if picked in by_tag else picked, tag=by_tag.get(picked)) if picked else selection
    )


def _cells(store: Store, run_id: int) -> list[Cell]:
    return [one.cell for one in cells_of(store, Selection(runs=(run_id,)))]


async def _pick(app: App[None], title: str, choices: Sequence[tuple[Sides, str, str]]) -> Sides | None:
    options = [Option(str(index), words, name) for index, (_, name, words) in enumerate(choices)]
    picked = await app.push_screen_wait(Picker(title, options))
    return None if picked is None else choices[int(picked)][0]


def _named(options: Sequence[Sides]) -> list[tuple[Sides, str, str]]:
    return [(one, f"{' '.join(one.a)} against {' '.join(one.b)}", "") for one in options]


async def pick_sides(app: App[None], workspace: Workspace, run_id: int) -> Sides | None:
    """Two of the run's own arms or conditions, or the run and another."""
    own, runs = await workspace.read(lambda store: (_cells(store, run_id), list_runs(store)))
    choices = _named(options_in(run_id, own))
    choices += [(Sides((run_id, run.id)), f"run {run.id}", described(run)) for run in runs if run.id != run_id]
    choices.sort(key=lambda choice: choice[1].startswith("noise="))  # there are many, and they are seldom wanted
    if not choices:
        raise WorkbenchError("There is nothing to compare it with: it has one arm, and there is no other run.")
    sides = await _pick(app, f"Compare run {run_id}, as A, with", choices)
    while sides:
        try:
            choose(sides, own, _cells(workspace.store, sides.runs[-1]))
            return sides
        except UnclearSides as unclear:
            sides = await _pick(app, "Which sides?", _named(unclear.options))
    return None
