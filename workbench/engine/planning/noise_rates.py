"""Finding noise rates that a dataset has too few documents to tell apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from workbench.datasets.loading import Dataset
from workbench.records import Condition
from workbench.suites import TASKS
from workbench.suites.rgb.documents import noise_count
from workbench.text import percent


def _role_counts(condition: Condition, dataset: Dataset) -> list[Counter[str]]:
    """Count the documents of each role that the condition gives each shape of sample in the dataset."""
    if not condition.passages:
        return []
    counts = []
    for sample in dataset.shapes.values():
        if condition.task in sample.tasks:
            documents = TASKS[condition.task].documents(sample, condition)
            counts.append(Counter[str](document.role for document in documents))
    return counts


def _actual_noise(role_counts: Sequence[Counter[str]]) -> float:
    noisy = sum(counts["noise"] for counts in role_counts)
    total = sum(counts.total() for counts in role_counts)
    return noisy / (total or 1)


def _differ_only_by_rounding(conditions: Sequence[Condition]) -> bool:
    """Return whether the conditions all ask for the same number of noise documents, in any dataset."""
    noise_counts = {noise_count(condition) for condition in conditions}
    return len(noise_counts) == 1


def drop_equivalent_rates(
    conditions: list[Condition], dataset: Dataset, keep_all: bool
) -> tuple[list[Condition], list[str]]:
    """Drop noise rates that would give every sample the same documents, except the one nearest the actual rate.

    Returns the conditions to run, and notes for the user. `keep_all` is for rates that the user asked for.
    """
    groups: dict[object, list[Condition]] = defaultdict(list)
    actual_noise = {}
    for condition in conditions:
        role_counts = _role_counts(condition, dataset)
        document_mix = tuple(tuple(sorted(counts.items())) for counts in role_counts)
        groups[condition.task, condition.factors, document_mix or condition.noise].append(condition)
        actual_noise[condition] = _actual_noise(role_counts)

    notes = []
    dropped: set[Condition] = set()
    for group in groups.values():
        if len(group) == 1:
            continue
        nearest = min(group, key=lambda condition: abs((condition.noise or 0) - actual_noise[condition]))
        rates = ", ".join(percent(condition.noise) for condition in group)
        note = f"with these documents the noise rates {rates} all give about {actual_noise[nearest]:.0%} noise"
        if not keep_all and not _differ_only_by_rounding(group):
            note += f", so only {percent(nearest.noise)} is run"
            dropped |= set(group) - {nearest}
        notes.append(f"{nearest.task}: {note}.")
    kept = [condition for condition in conditions if condition not in dropped]
    return kept, list(dict.fromkeys(notes))
