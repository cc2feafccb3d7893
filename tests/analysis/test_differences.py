import random
from collections import Counter

import pytest

from workbench.analysis.differences import paired_differences


def grouped(values, first_id=0):
    samples = {}
    for sample_id, value in enumerate(values, first_id):
        samples.setdefault(value, set()).add(sample_id)
    return samples


@pytest.mark.parametrize("levels", [2, 4, 50], ids=["a rate", "a rate over repeats", "a score"])
@pytest.mark.parametrize("first_id", [0, 100], ids=["one file", "two files"])
@pytest.mark.parametrize("answered", [100, 60])
def test_differences_are_those_of_the_shared_questions(levels, first_id, answered):
    luck = random.Random(1)
    best = [luck.randrange(levels) / (levels - 1) for _ in range(100)]
    other = [luck.randrange(levels) / (levels - 1) for _ in range(answered)]
    keys = {sample_id: f"question {sample_id % 100}" for sample_id in range(200)}

    differences, all_shared = paired_differences(grouped(best), grouped(other, first_id), lambda: keys)

    assert dict(differences) == dict(Counter(b - a for a, b in zip(best, other, strict=False)))
    assert all_shared == (answered == 100)
