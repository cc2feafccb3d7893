"""Pairing the results of a comparison's two sides, by sample and repeat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.analysis.sides import Pairing, cell_with_documents
from workbench.analysis.statistics import LEAST_PAIRED_SHARE
from workbench.axes import Settings, caption
from workbench.records import Cell, differing
from workbench.store.database import Store
from workbench.store.results import BriefResult, SampleIdentity, sample_identities
from workbench.suites import condition_title, task_of
from workbench.suites.task import Task
from workbench.text import plural

Pair = tuple[BriefResult, BriefResult]
"""Side A's and side B's results for one sample and repeat."""

ResultsByCell = Mapping[Cell, Sequence[BriefResult]]


@dataclass(frozen=True, slots=True)
class PairGroup:
    """The pairs that are tested together: one model and task under one setting, at any noise rate."""

    title: str
    """The model's name, plus any settings that distinguish this group from others of the same model and task."""
    task: Task
    settings: Mapping[str, Any]
    """The settings that both sides share."""
    cells: frozenset[Cell]
    pairs: Sequence[Pair]
    """The pairs in plan order, including pending and failed ones."""


def _pair_results(results_a: Sequence[BriefResult], results_b: Sequence[BriefResult]) -> Iterator[Pair]:
    """Pair two cells' results. A question that each cell asks several times pairs in order."""
    unpaired_b: dict[tuple[str, int], list[BriefResult]] = defaultdict(list)
    for b in reversed(results_b):  # so that `pop` gives the earliest
        unpaired_b[b.sample_key, b.repeat].append(b)
    for a in results_a:
        partners = unpaired_b[a.sample_key, a.repeat]
        if partners:
            yield a, partners.pop()


def _describing_cell(pairs: Sequence[Pair]) -> Cell:
    a, b = pairs[0]
    return cell_with_documents(a.cell, b.cell)


def _distinguishing_facts(facts_of_groups: Sequence[Mapping[str, Any]]) -> set[str]:
    """Return the names of the facts that differ between any groups of the same task and model."""
    by_task_and_model: dict[tuple[Any, Any], list[Mapping[str, Any]]] = defaultdict(list)
    for facts in facts_of_groups:
        by_task_and_model[facts.get("task"), facts.get("model")].append(facts)
    return {name for siblings in by_task_and_model.values() for name in differing(siblings)}


def fact_caption(name: str, value: Any) -> str:
    """Return the same as `caption`, except that a prompt is shown by its name alone."""
    return str(value) if name == "prompt" else caption(name, value)


def _group_title(pairs: Sequence[Pair], facts: Mapping[str, Any], distinguishing: set[str]) -> str:
    a, b = pairs[0]
    model_a = a.cell.arm.model
    model_b = b.cell.arm.model
    models = model_a if model_a == model_b else f"{model_a} vs {model_b}"
    names = [name for name in _describing_cell(pairs).facts if name in distinguishing and name != "writer"]
    if not names:
        return models
    details = ", ".join(fact_caption(name, facts.get(name)) for name in names)
    return f"{models} ({details})"


def _describe_groups(pairing: Pairing, pair_lists: Sequence[Sequence[Pair]]) -> Iterator[PairGroup]:
    cells = [_describing_cell(pairs) for pairs in pair_lists]
    facts_of_groups = [pairing.held_constant(cell) | {"noise": None} for cell in cells]
    distinguishing = _distinguishing_facts(facts_of_groups)
    not_shared = {*pairing.varied, "noise"}
    for pairs, cell, facts in zip(pair_lists, cells, facts_of_groups, strict=True):
        yield PairGroup(
            title=_group_title(pairs, facts, distinguishing),
            task=task_of(cell.condition),
            settings={name: value for name, value in cell.settings.items() if name not in not_shared},
            cells=frozenset(result.cell for pair in pairs for result in pair),
            pairs=pairs,
        )


def pair_up(pairing: Pairing, results_a: ResultsByCell, results_b: ResultsByCell) -> list[PairGroup]:
    """Pair the two sides' results, and group the pairs. Noise rates are pooled, and nothing else is."""
    pairs_by_setting: dict[Settings, list[Pair]] = defaultdict(list)
    for cell_a, cell_b in pairing.pairs():
        setting = Settings(pairing.held_constant(cell_with_documents(cell_a, cell_b)), noise=None)
        pairs_by_setting[setting] += _pair_results(results_a[cell_a], results_b[cell_b])
    in_plan_order = [sorted(pairs, key=lambda pair: pair[0].id) for pairs in pairs_by_setting.values() if pairs]
    return list(_describe_groups(pairing, in_plan_order))


def _one_sided_notes(side: str, cells: Sequence[Cell], results: ResultsByCell, paired_ids: set[int]) -> Iterator[str]:
    for cell in cells:
        unpaired = sum(result.id not in paired_ids for result in results[cell])
        if unpaired:
            where = f"{cell.arm.model}, {condition_title(cell.condition)}"
            yield f"The comparison leaves out {plural(unpaired, 'request')} that only {side} has ({where})."


def unpaired_notes(
    pairing: Pairing, groups: Sequence[PairGroup], results_a: ResultsByCell, results_b: ResultsByCell
) -> Iterator[str]:
    """Yield notes on the requests that only one side has, and on those that failed."""
    pairs = [pair for group in groups for pair in group.pairs]
    yield from _one_sided_notes("A", pairing.a, results_a, paired_ids={a.id for a, _ in pairs})
    yield from _one_sided_notes("B", pairing.b, results_b, paired_ids={b.id for _, b in pairs})
    failed = sum("failed" in (a.status, b.status) for a, b in pairs)
    if failed:
        yield f"The comparison leaves out {plural(failed, 'request')} that failed on one side or both."


def too_few_paired(pairing: Pairing, groups: Sequence[PairGroup], results_a: ResultsByCell) -> dict[Cell, str]:
    """Return the cells of side A in which too few questions have a partner, each with a sentence that says so."""
    paired = {(a.cell, a.sample_key) for group in groups for a, _ in group.pairs}
    thin = {}
    for cell in pairing.a:
        keys = {result.sample_key for result in results_a[cell]}
        count = sum((cell, key) in paired for key in keys)
        if count / len(keys) < LEAST_PAIRED_SHARE:
            where = f"{cell.arm.model}, {condition_title(cell.condition)}"
            thin[cell] = f"Only {count:,} of A's {plural(len(keys), 'question')} could be paired ({where})."
    return thin


def _by_unique_id(samples: Sequence[SampleIdentity]) -> dict[str, SampleIdentity]:
    counts = Counter(sample.id for sample in samples)
    return {sample.id: sample for sample in samples if counts[sample.id] == 1}


def pair_reworded(
    store: Store, run_ids: Sequence[int], results_b: dict[Cell, list[BriefResult]]
) -> tuple[dict[Cell, list[BriefResult]], int]:
    """Give B's reworded questions the sample keys of A's questions with the same id. Also return how many there are.

    Unrelated files often have the same ids, so the expected answers must show that the questions are the same.
    """
    samples_a, samples_b = (sample_identities(store, run_id) for run_id in run_ids)
    shared_keys = {sample.key for sample in samples_a} & {sample.key for sample in samples_b}
    by_id_b = _by_unique_id(samples_b)
    same_id = [(a, by_id_b[a.id]) for a in _by_unique_id(samples_a).values() if a.id in by_id_b]
    alike = [(a, b) for a, b in same_id if a.answer_json == b.answer_json and (a.has_own_id or b.has_own_id)]
    key_in_a = {b.key: a.key for a, b in alike if shared_keys.isdisjoint((a.key, b.key))}
    if not key_in_a or len(alike) / len(same_id) < LEAST_PAIRED_SHARE:
        return results_b, 0
    renamed = {
        cell: [result._replace(sample_key=key_in_a.get(result.sample_key, result.sample_key)) for result in results]
        for cell, results in results_b.items()
    }
    return renamed, len(key_in_a)
