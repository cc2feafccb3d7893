"""Choosing a sample's documents. The order of the random calls is the reference's, and must stay so."""

import math
from collections.abc import Iterable
from itertools import zip_longest
from random import Random

from workbench.records import Condition, Document, Role, Sample

_REFERENCE_SEED = 2333


def _random(sample: Sample, condition: Condition) -> Random:
    seed = condition.factor("seed")
    return Random(_REFERENCE_SEED if seed is None else f"{seed}:{sample.id}:{sample.question}")


def _as(role: Role, texts: Iterable[str]) -> list[Document]:
    return [Document(text, role) for text in texts]


def _shuffled(documents: list[Document], random: Random, condition: Condition) -> tuple[Document, ...]:
    random.shuffle(documents)
    position = condition.factor("position")
    if position is None:
        return tuple(documents)
    noise = [document for document in documents if document.role == "noise"]
    before = {"first": 0, "middle": len(noise) // 2, "last": len(noise)}[position]
    return (*noise[:before], *(document for document in documents if document.role != "noise"), *noise[before:])


def noise_count(condition: Condition) -> int:
    return math.ceil(condition.passages * (condition.noise or 0))


def with_noise(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    noise = noise_count(condition)
    relevant = condition.passages - noise
    if condition.noise != 1:
        if noise > len(sample.negative):
            noise = len(sample.negative)
            relevant = condition.passages - noise
        elif relevant > len(sample.positive):
            relevant = len(sample.positive)
            noise = condition.passages - relevant
    chosen = _as("relevant", sample.positive[:relevant]) + _as("noise", sample.negative[:noise])
    return _shuffled(chosen, _random(sample, condition), condition)


def for_integration(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    random = _random(sample, condition)
    groups = [list(group) for group in sample.groups]
    for group in groups:
        random.shuffle(group)
    in_turn = [text for rank in zip_longest(*groups) for text in rank if text is not None]
    relevant = in_turn[: max(len(groups), condition.passages - noise_count(condition))]
    noise = sample.negative[: max(0, condition.passages - len(relevant))]
    return _shuffled(_as("relevant", relevant) + _as("noise", noise), random, condition)


def counterfactual(sample: Sample, condition: Condition) -> tuple[Document, ...]:
    random = _random(sample, condition)
    noise, true = noise_count(condition), math.ceil(condition.passages * condition.factor("correct"))
    indexes = range(len(sample.positive_wrong))
    edited = random.sample(indexes, min(len(indexes), max(0, condition.passages - noise - true)))
    chosen = _as("false", (sample.positive_wrong[index] for index in edited))
    remaining = [index for index in range(len(sample.positive)) if index not in edited]
    if true and remaining:
        kept = random.sample(remaining, min(len(remaining), true))
        chosen += _as("relevant", (sample.positive[index] for index in kept))
    return _shuffled(chosen + _as("noise", sample.negative[:noise]), random, condition)
