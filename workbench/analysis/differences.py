"""Counting the differences between two cells, question by question, for a paired test."""

from collections import Counter
from collections.abc import Callable
from itertools import product

SamplesByValue = dict[float, set[int]]
"""The row ids of a cell's samples, grouped by the value that they got."""

LoadSampleKeys = Callable[[], dict[int, str]]
"""A function that returns every sample's key by row id. It reads the whole table, so it is called only if needed."""

_FEW_PAIRS = 16  # up to this many pairs of values, intersecting sets is faster than visiting each sample


def paired_differences(
    best: SamplesByValue, other: SamplesByValue, load_sample_keys: LoadSampleKeys
) -> tuple[Counter[float], bool]:
    """Count the shared questions with each difference (other minus best).

    Also return whether all questions are shared.
    """
    if len(best) * len(other) <= _FEW_PAIRS:
        differences = _by_intersection(best, other)
        if differences.total() == _size(best) == _size(other):
            return differences, True

    best_values = _value_of_each(best)
    other_values = _value_of_each(other)
    if best_values.keys() == other_values.keys():
        return Counter(other_values[sample_id] - value for sample_id, value in best_values.items()), True

    # The same question has a different sample id in each file, so match by key.
    key_of_sample = load_sample_keys()
    best_by_key = {key_of_sample[sample_id]: value for sample_id, value in best_values.items()}
    other_by_key = {key_of_sample[sample_id]: value for sample_id, value in other_values.items()}
    differences = Counter(other_by_key[key] - value for key, value in best_by_key.items() if key in other_by_key)
    return differences, best_by_key.keys() == other_by_key.keys()


def _by_intersection(best: SamplesByValue, other: SamplesByValue) -> Counter[float]:
    differences: Counter[float] = Counter()
    for best_value, other_value in product(best, other):
        if shared := best[best_value] & other[other_value]:
            differences[other_value - best_value] += len(shared)
    return differences


def _size(samples: SamplesByValue) -> int:
    return sum(map(len, samples.values()))


def _value_of_each(samples: SamplesByValue) -> dict[int, float]:
    return {sample_id: value for value, sample_ids in samples.items() for sample_id in sample_ids}
