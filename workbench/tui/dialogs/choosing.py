"""Pickers that several screens share: for a scoring, a tag, a filter, and the two sides of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from textual.app import App

from workbench.analysis.causes import CAUSES
from workbench.analysis.sides import Sides, UnclearSides, choose, options_in
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.reports.listing import descriptions
from workbench.scoring import SCORINGS, check_scoring, scoring_title
from workbench.store.annotations import categories_used
from workbench.store.causes import causes_in_cells
from workbench.store.database import Store
from workbench.store.runs import list_runs
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import FILTERS, Selection, cells_of, tag_values
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace

_NO_TAG = "\0"


async def run_options(workspace: Workspace) -> list[Option]:
    """Return an option for each run, with the run's id as its value."""
    described = descriptions(await workspace.read(list_runs))
    shorten = workspace.names.shorten
    return [
        Option(str(run_id), shorten(common), shorten(f"run {run_id}: {distinctive}"))
        for run_id, (distinctive, common) in described.items()
    ]


async def pick_scoring(app: App[None], current: str) -> str:
    options = [Option(name, about, scoring_title(name)) for name, about in SCORINGS.items()]
    picked = await app.push_screen_wait(Picker("Scoring", options, current, "judge:MODEL"))
    return check_scoring(picked or current)


async def pick_tag(app: App[None], workspace: Workspace, selection: Selection, current: str | None) -> str | None:
    tags = await workspace.read(lambda store: tag_values(store, selection))
    if not (tags or current):
        raise WorkbenchError(
            "These samples have no tags. Tags come from a data file's extra columns with short values."
        )
    options = [Option(_NO_TAG, "all samples together", "none"), *(Option(k, ", ".join(v)) for k, v in tags.items())]
    picked = await app.push_screen_wait(Picker("Break down by", options, current or _NO_TAG))
    return None if picked == _NO_TAG else picked or current


def filter_name(selection: Selection) -> str:
    if selection.queue != "browse":
        return selection.queue
    if selection.category or selection.cause:
        return f"#{selection.category}" if selection.category else f"cause: {selection.cause}"
    if selection.failing or selection.worst_by:
        return f"worst {selection.failing or selection.worst_by}"
    return "=".join(selection.tag) if selection.tag and selection.show == "all" else selection.show


async def pick_filter(
    app: App[None],
    workspace: Workspace,
    selection: Selection,
    scope: Selection,
    tags: Mapping[str, Sequence[str]],
    queues: Mapping[str, str] | None = None,
) -> Selection:
    """Let the user pick a filter for `scope`. `queues` describes each labelling queue, which replaces its filter."""
    store = workspace.store
    cell_ids = [stored.id for stored in cells_of(store, scope)]
    whole = replace(selection, show="all", tag=None, queue="browse", worst_by="", failing="", category="", cause="")
    queues = queues or {}
    offered = [(replace(whole, queue=name), about) for name, about in queues.items()]
    offered += [(replace(whole, show=name), "") for name in FILTERS if name not in queues]
    scorers = dict.fromkeys(scorer.name for scorer in scorers_in_cells(store, cell_ids))
    offered += [
        (replace(whole, worst_by=name, failing=name), "below the full score, or not scored") for name in scorers
    ]
    offered += [(replace(whole, category=name), "category") for name in categories_used(store)]
    causes = dict.fromkeys(cause for _, _, _, cause, _ in causes_in_cells(store, cell_ids))
    offered += [(replace(whole, cause=cause), CAUSES[cause].about) for cause in causes]
    offered += [(replace(whole, tag=(name, value)), "tag") for name, values in tags.items() for value in values[:200]]
    by_name = {filter_name(one): one for one, _ in offered}
    options = [Option(filter_name(one), about) for one, about in offered]
    picked = await app.push_screen_wait(Picker("Show", options, filter_name(selection)))
    return by_name[picked] if picked else selection


def _cells(store: Store, run_id: int) -> list[Cell]:
    return [one.cell for one in cells_of(store, Selection(runs=(run_id,)))]


async def _pick(app: App[None], title: str, choices: Sequence[tuple[Sides, str, str]]) -> Sides | None:
    options = [Option(str(index), words, name) for index, (_, name, words) in enumerate(choices)]
    picked = await app.push_screen_wait(Picker(title, options))
    return None if picked is None else choices[int(picked)][0]


def _named(options: Sequence[Sides], workspace: Workspace) -> list[tuple[Sides, str, str]]:
    titles = (f"{' '.join(sides.a)} against {' '.join(sides.b)}".replace("=", " ") for sides in options)
    return [(sides, workspace.names.shorten(title), "") for sides, title in zip(options, titles, strict=True)]


async def pick_sides(app: App[None], workspace: Workspace, run_id: int) -> Sides | None:
    """Let the user pick what to compare: two models or settings of this run, or this run and another one."""
    own = await workspace.read(lambda store: _cells(store, run_id))
    within = options_in(run_id, own)
    by_noise = [sides for sides in within if sides.a[0].partition("=")[0] == "noise"]  # many, and rarely needed
    others = [option for option in await run_options(workspace) if option.value != str(run_id)]
    choices = _named([sides for sides in within if sides not in by_noise], workspace)
    choices += [(Sides((run_id, int(option.value))), option.name, option.about) for option in others]
    choices += _named(by_noise, workspace)
    if not choices:
        raise WorkbenchError("There is nothing to compare. This is the only run, and it has only one model and set-up.")
    sides = await _pick(app, f"Compare run {run_id} (side A) with", choices)
    while sides:
        try:
            choose(sides, own, _cells(workspace.store, sides.runs[-1]))
            return sides
        except UnclearSides as unclear:
            sides = await _pick(app, "Which sides?", _named(unclear.options, workspace))
    return None
