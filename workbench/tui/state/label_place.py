"""Where the user was in a labelling queue or an audit. It is remembered for each database."""

from contextlib import suppress
from typing import NamedTuple

from workbench.analysis.audited_figures import AuditTarget, audit_targets
from workbench.analysis.board import build_board
from workbench.store.database import Store
from workbench.store.label_queues import AUDIT, QUEUES
from workbench.store.selection import Selection, cells_of
from workbench.tui.state.remembered import recall, remember


class LabelPlace(NamedTuple):
    queue: str
    runs: tuple[int, ...]
    cell_ids: tuple[int, ...]
    scope: str
    model: str
    task: str
    """`scope`, `model` and `task` are the texts of the screen's choices."""
    result_id: int

    @property
    def selection(self) -> Selection:
        return Selection(tuple(self.runs), cell_ids=tuple(self.cell_ids), queue=self.queue)


def save_place(store: Store, place: LabelPlace) -> None:
    if place.queue in QUEUES:
        remember("label", store.path, place._asdict())


def load_place(store: Store) -> tuple[LabelPlace, AuditTarget | None] | None:
    """Return the remembered place and its audit, unless its results are gone."""
    with suppress(TypeError, ValueError):
        place = LabelPlace(**recall("label", store.path))
        cells = cells_of(store, place.selection)
        if place.queue != AUDIT:
            return (place, None) if cells and place.queue in QUEUES else None
        pools = build_board(store, sorted({stored.run_id for stored in cells})).pools if cells else []
        targets = (target for target in audit_targets(pools) if set(target.selection.cell_ids) == set(place.cell_ids))
        return next(((place, target) for target in targets), None)
    return None
