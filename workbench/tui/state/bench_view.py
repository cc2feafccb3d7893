"""The data that the Bench reads from the database: the listed samples, their latest results, and the tallies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from workbench.analysis.tallies import load_tallies
from workbench.store import results
from workbench.store.annotations import Annotation, annotations_in_cells
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of, select_ids
from workbench.tui.state.first_steps import next_step
from workbench.tui.state.setup import Setup
from workbench.tui.widgets.metrics import Tallies


@dataclass(frozen=True, slots=True)
class View:
    setup: Setup
    keys: Sequence[str]
    listed: Sequence[int]
    """The indexes of the listed samples in the set-up's samples."""
    latest: results.Latest
    tallies: Tallies
    annotations: Mapping[int, Annotation]
    next_step: str
    """A hint for a new user. It may be empty."""


def _tallies(store: Store, setup: Setup) -> Tallies:
    selection = Selection(cell_keys=tuple(setup.key(*pair) for pair in product(setup.tracks, setup.conditions)))
    found = load_tallies(store, selection)
    return {one.key: (one.cell, found[one.cell]) for one in cells_of(store, selection)}


def read_view(store: Store, setup: Setup, wanted: Selection, current: View | None) -> View:
    """Read the Bench's view. If `current` is given, its results are still valid and are reused."""
    keys = setup.keys
    search = wanted.search
    latest = current.latest if current else results.latest(store, keys)
    tallies = current.tallies if current else _tallies(store, setup)

    def matching(selection: Selection) -> set[str]:
        ids = set(select_ids(store, selection))
        return {place for (_, place), repeats in latest.items() if any(one in ids for one, _ in repeats.values())}

    listed: Sequence[int] = range(len(setup.samples))
    if wanted.tag:
        listed = [index for index in listed if setup.samples[index].tags.get(wanted.tag[0]) == wanted.tag[1]]
    if wanted.show != "all" or wanted.failing or wanted.category or wanted.cause:
        kept = matching(replace(wanted, cell_keys=keys, tag=None, search=""))
        listed = [index for index in listed if setup.places[index] in kept]
    if search:
        kept = matching(Selection(cell_keys=keys, search=search))
        words = search.casefold()
        asked = {
            i for i, sample in enumerate(setup.samples) if words in sample.question.casefold() or sample.id == search
        }
        listed = [index for index in listed if index in asked or setup.places[index] in kept]
    annotations = annotations_in_cells(store, [stored.id for stored in cells_of(store, Selection(cell_keys=keys))])
    return View(setup, keys, listed, latest, tallies, annotations, next_step(store, setup))
