"""What a figure's caption promises, and its responses do not keep. Reports, the board and comparisons all say it."""

from collections.abc import Iterable

from workbench.axes import caption
from workbench.providers.base import OTHER_NAMES
from workbench.store import results
from workbench.store.database import Store


def unsent_parameters(store: Store, run_ids: Iterable[int]) -> list[str]:
    notes = (
        f"{cell.arm.model}, {caption(name, value)}: responses were made without that parameter. "
        "The model refused it, or release 1 did not send it; --fresh asks anew."
        for run_id in run_ids
        for cell, sent in results.parameters_sent(store, run_id)
        for name, value in cell.arm.parameters.items()
        if not sent & {name, *OTHER_NAMES.get(name, ())}
    )
    return list(dict.fromkeys(notes))
