"""Notes for reports, the board and comparisons, where responses do not match their figure's caption."""

from collections.abc import Iterable, Iterator, Sequence

from workbench.analysis.sides import Pairing
from workbench.analysis.versions import data_versions
from workbench.axes import caption
from workbench.providers.base import OTHER_NAMES
from workbench.providers.ollama import KNOWN_PARAMETERS
from workbench.records import Arm
from workbench.store import results, runs
from workbench.store.cells import load_cells
from workbench.store.database import Store


def _took_effect(parameter: str, sent: set[str], arm: Arm) -> bool:
    """Return whether the parameter is among those sent, under its own name or a provider's name for it."""
    if arm.model_id.startswith("ollama:") and "num_predict" in sent:
        sent = sent & KNOWN_PARAMETERS  # release 0.2 sent names that Ollama ignores
    names = {parameter, *OTHER_NAMES.get(parameter, ())}
    return not sent.isdisjoint(names)


def unsent_parameters(store: Store, run_ids: Iterable[int]) -> list[str]:
    """Return a note for each parameter that the user set, but that was not sent with some requests."""
    notes = []
    for run_id in run_ids:
        for cell, sent in results.parameters_sent(store, run_id):
            for name, value in cell.arm.parameters.items():
                if not _took_effect(name, sent, cell.arm):
                    notes.append(
                        f"{cell.arm.model}, {caption(name, value)}: some requests were sent without that parameter. "
                        "If the model supports it, run again with --fresh."
                    )
    return list(dict.fromkeys(notes))


def _repointed_aliases(pairing: Pairing) -> Iterator[str]:
    """Yield a note for each name from the config file that stood for different models on the two sides."""
    repointed = set()
    for a, b in pairing.pairs():
        if a.arm.model == b.arm.model and a.arm.model_id != b.arm.model_id:
            repointed.add((a.arm.model, a.arm.model_id, b.arm.model_id))
    for alias, model_a, model_b in sorted(repointed):
        yield f"The name {alias} meant {model_a} in A, and {model_b} in B."


def _different_data(store: Store, compared: Sequence[runs.Run]) -> Iterator[str]:
    if any(run.kind == "import" for run in compared):
        return
    origins = runs.origins(store)
    source_a = origins[compared[0].id].source
    source_b = origins[compared[-1].id].source
    if source_a != source_b:
        yield f"A ran on {source_a}, and B on {source_b}; their documents or expected answers may differ too."
        return
    cells = load_cells(store, run_ids=[run.id for run in compared])
    if data_versions(store, cells):
        yield f"A and B ran on different versions of {source_a}; their documents or expected answers may differ too."


def hidden_differences(store: Store, pairing: Pairing, compared: Sequence[runs.Run]) -> Iterator[str]:
    """Yield notes on the differences between the two sides of a comparison that their names do not show."""
    yield from _repointed_aliases(pairing)
    yield from _different_data(store, compared)
