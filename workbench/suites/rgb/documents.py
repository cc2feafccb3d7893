"""Choosing a sample's documents. The random calls must keep the order that they have in RGB's reference code."""

import math
from collections.abc import Iterable
from itertools import zip_longest
from random import Random

from workbench.records import Condition, Document, Role, Sample

_REFERENCE_SEED = 2333


def _generator(sample: Sample, condition: Condition) -> Random:
    """Return a random generator seeded like the reference code's, or per sample if the condition has a seed."""
    seed = condition.factor("seed")
    if seed is None:
        return Random(_REFERENCE_SEED)
    return Random(f"{seed}:{sample.id}:{sample.question}")


def _with_role(role: Role, texts: Iterable[str]) -> list[Document]:
    return [Document(text, role) for text in texts]


def _arrange(documents: list[Document], generator: Random, condition: Condition) -> tuple[Document, ...]:
    """Shuffle the documents. If the condition has a position, all but the noise then move there."""
    generator.shuffle(documents)
    position = condition.factor("position")
    if position is None:
        return tuple(documents)
    noise = [document for document in documents if document.role == "noise"]
    others = [document for document in documents if document.role != "noise"]
    index = {"first": 0, "middle": len(noise) // 2, "last": len(noise)}[position]
    return (*noise[:index], *others, *noise[index:])


def noise_count(condition: Condition) -> int:
    """Return the number of documents that should be noise, rounded up."""
    return math.ceil(condition.passages * (condition.noise or 0))


def with_noise(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    """Choose relevant and noise documents. Below 100% noise, one kind makes up for a shortage of the other."""
    noise_wanted = noise_count(condition)
    relevant_wanted = condition.passages - noise_wanted
    if condition.noise != 1:
        if noise_wanted > len(sample.negative):
            noise_wanted = len(sample.negative)
            relevant_wanted = condition.passages - noise_wanted
        elif relevant_wanted > len(sample.positive):
            relevant_wanted = len(sample.positive)
            noise_wanted = condition.passages - relevant_wanted
    documents = _with_role("relevant", sample.positive[:relevant_wanted])
    documents += _with_role("noise", sample.negative[:noise_wanted])
    return _arrange(documents, _generator(sample, condition), condition)


def for_integration(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    """Choose documents from each group in turn, at least one from each, and fill the remaining places with noise."""
    generator = _generator(sample, condition)
    groups = [list(group) for group in sample.groups]
    for group in groups:
        generator.shuffle(group)
    round_robin = []
    for one_of_each in zip_longest(*groups):
        round_robin += [text for text in one_of_each if text is not None]

    relevant_wanted = max(len(groups), condition.passages - noise_count(condition))
    documents = _with_role("relevant", round_robin[:relevant_wanted])
    noise_wanted = max(0, condition.passages - len(documents))
    documents += _with_role("noise", sample.negative[:noise_wanted])
    return _arrange(documents, generator, condition)


def counterfactual(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    """Choose false documents, mixed with the condition's shares of true documents and noise."""
    generator = _generator(sample, condition)
    noise_wanted = noise_count(condition)
    true_wanted = math.ceil(condition.passages * condition.factor("correct"))
    false_wanted = max(0, condition.passages - noise_wanted - true_wanted)

    false_available = range(len(sample.positive_wrong))
    false_indexes = generator.sample(false_available, min(len(false_available), false_wanted))
    documents = _with_role("false", (sample.positive_wrong[index] for index in false_indexes))

    # A false document is an edited copy of the true one at the same index, so the two are never given together.
    true_available = [index for index in range(len(sample.positive)) if index not in false_indexes]
    if true_wanted and true_available:
        true_indexes = generator.sample(true_available, min(len(true_available), true_wanted))
        documents += _with_role("relevant", (sample.positive[index] for index in true_indexes))

    documents += _with_role("noise", sample.negative[:noise_wanted])
    return _arrange(documents, generator, condition)
