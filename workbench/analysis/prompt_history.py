"""A prompt's versions, each with its figures and with what it changed from the one before."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

from workbench.analysis.board import build_board
from workbench.analysis.comparison import Comparison, Comparisons, compare
from workbench.analysis.metrics import Figure, figure
from workbench.analysis.sides import Sides
from workbench.errors import WorkbenchError
from workbench.records import Prompt
from workbench.store.cells import StoredCell, load_cells
from workbench.store.database import Store
from workbench.store.prompts import prompt_dates, prompt_versions
from workbench.suites import task_of

_MOST_PAIRS_OF_RUNS = 12


@dataclass(frozen=True, slots=True)
class Version:
    title: str
    """The version's name, as NAME@VERSION."""
    prompt: Prompt
    previous: Prompt | None
    figures: tuple[tuple[str, Figure], ...]
    """The main figure of each task, with its dataset."""
    changes: tuple[Comparison, ...]
    """The paired comparisons with the previous version, for each model and task that both were run on."""
    created_at: str | None


def stored_title(title: str) -> str:
    """Return the title as cells store it: a first version has no "@1"."""
    return title.removesuffix("@1")


def _runs_of(cells: Sequence[StoredCell], title: str) -> list[int]:
    return sorted({stored.run_id for stored in cells if stored.cell.arm.prompt == stored_title(title)}, reverse=True)


def stored_comparisons(store: Store, a: str, b: str) -> Iterator[tuple[Sides, Comparisons]]:
    """Yield comparisons of two prompt versions, wherever their runs can be paired.

    Runs that have both versions come first, and then the newest.
    """
    cells = load_cells(store)
    pairs = sorted(product(_runs_of(cells, a), _runs_of(cells, b)), key=lambda pair: pair[0] != pair[1])
    for pair in islice(pairs, _MOST_PAIRS_OF_RUNS):
        sides = Sides(tuple(dict.fromkeys(pair)), (f"prompt={stored_title(a)}",), (f"prompt={stored_title(b)}",))
        with suppress(WorkbenchError):  # they share no sample
            found = compare(store, sides)
            if found.varied == ("prompt",):
                yield sides, found


def _changes(store: Store, before: str, after: str) -> tuple[Comparison, ...]:
    first: dict[tuple[str, str], Comparison] = {}
    for _, found in stored_comparisons(store, before, after):
        for item in found.items:
            first.setdefault((item.model, item.task), item)
    return tuple(first.values())


def _figures(store: Store, title: str) -> Iterator[tuple[str, Figure]]:
    run_ids = _runs_of(load_cells(store), title)
    for pool in build_board(store, run_ids, paper=False).pools if run_ids else ():
        if pool.cell.arm.prompt == stored_title(title):
            yield pool.data_title, figure(pool.cell, pool.tally, task_of(pool.cell.condition).metrics[0])


def prompt_history(store: Store, name: str) -> list[Version]:
    """Return the prompt's versions, the oldest first."""
    name = name.partition("@")[0]
    stored = [(title, prompt) for title, prompt in prompt_versions(store).items() if prompt.name == name]
    if not stored:
        raise WorkbenchError(f'The prompt "{name}" has no history yet. It begins when the prompt is first run.')
    versions: list[Version] = []
    for title, prompt in stored:
        previous = versions[-1] if versions else None
        changes = _changes(store, previous.title, title) if previous else ()
        versions.append(
            Version(
                title,
                prompt,
                previous.prompt if previous else None,
                tuple(_figures(store, title)),
                changes,
                prompt_dates(store)[title],
            )
        )
    return versions
