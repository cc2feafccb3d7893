"""What a figure's caption promises, and its responses do not keep. Reports, the board and comparisons all say it."""

from collections.abc import Iterable, Iterator, Sequence

from workbench.analysis.sides import Pairing
from workbench.analysis.versions import data_versions
from workbench.axes import caption
from workbench.providers.base import OTHER_NAMES
from workbench.providers.ollama import KNOWN_PARAMETERS
from workbench.records import Arm
from workbench.store import results, runs
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of


def _took_effect(name: str, sent: set[str], arm: Arm) -> bool:
    if arm.model_id.startswith("ollama:") and "num_predict" in sent:
        sent = sent & KNOWN_PARAMETERS  # release 2 sent it names that it ignores
    return bool(sent & {name, *OTHER_NAMES.get(name, ())})


def unsent_parameters(store: Store, run_ids: Iterable[int]) -> list[str]:
    notes = (
        f"{cell.arm.model}, {caption(name, value)}: responses were made without that parameter. "
        "If the model takes it, --fresh asks anew."
        for run_id in run_ids
        for cell, sent in results.parameters_sent(store, run_id)
        for name, value in cell.arm.parameters.items()
        if not _took_effect(name, sent, cell.arm)
    )
    return list(dict.fromkeys(notes))


def unnamed_differences(store: Store, pairing: Pairing, compared: Sequence[runs.Run]) -> Iterator[str]:
    renamed = {(a.arm.model, a.arm.model_id, b.arm.model_id) for a, b in pairing.pairs() if a.arm.model == b.arm.model}
    yield from (f"{name} stood for {a} in A, and for {b} in B." for name, a, b in sorted(renamed) if a != b)
    if any(run.kind == "import" for run in compared):
        return
    origins = runs.origins(store)
    first, last = origins[compared[0].id].source, origins[compared[-1].id].source
    if first != last:
        yield f"A ran on {first}, and B on {last}; their documents or expected answers may differ too."
    elif data_versions(store, cells_of(store, Selection(runs=tuple(run.id for run in compared)))):
        yield f"A and B ran on different versions of {first}; their documents or expected answers may differ too."
