"""Loading the tallies of cells, each with its random audit if it has one."""

from collections.abc import Sequence

from workbench.analysis.audit_sample import clusters_as_audited
from workbench.analysis.judge_trust import weak_judges
from workbench.config import load_config
from workbench.records import Cell, Diagnostic
from workbench.store.cells import StoredCell
from workbench.store.database import Store
from workbench.store.selection import Selection, scope_sql
from workbench.store.tallies import Tally, grouped_cells, tally_of


def load_tally(store: Store, selection: Selection, cells: Sequence[StoredCell]) -> Tally:
    """Return the tally of one cell. `cells` holds that cell as stored by one run or several."""
    tally = tally_of(store, selection, cells)
    has_audit = any(Diagnostic.AUDITED in opinions.diagnostics for opinions, _ in tally.each())
    if has_audit:
        tally.as_audited = clusters_as_audited(store, scope_sql(selection, cells), load_config().phrases)
    if any(opinions.of_kind("judge") for opinions, _ in tally.each()):
        tally.weak_judges = weak_judges(store)
    return tally


def load_tallies(store: Store, selection: Selection) -> dict[Cell, Tally]:
    """Return the tally of each selected cell."""
    return {cell: load_tally(store, selection, stored) for cell, stored in grouped_cells(store, selection).items()}
