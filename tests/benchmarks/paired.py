"""How often the paired interval holds the true difference, by a seeded simulation.

python -m tests.benchmarks.paired
"""

import random

from workbench.analysis.statistics import ALPHA, paired_interval, sign_flip_p

# Pairs a question; the chances that only B and only A is right; and the share of questions whose pairs all go alike.
SHAPES = [
    (1, 0.2, 0.05, 0),
    (1, 0.04, 0, 0),
    (5, 0.03, 0, 0),
    (5, 0.1, 0.1, 0),
    (5, 0.15, 0.05, 1),
    (5, 0.05, 0.01, 0.5),
    (15, 0.1, 0.05, 0.3),
]


def simulate(shape, questions, trials):
    """The coverage, and how many winners had an interval that included 0."""
    (size, up, down, alike), luck, covered, contradictions = shape, random.Random(1), 0, 0

    def draw(count):
        return sum(luck.choices((1, -1, 0), (up, down, 1 - up - down), k=count))

    for _ in range(trials):
        sums = [draw(1) * size if luck.random() < alike else draw(size) for _ in range(questions)]
        p = sign_flip_p(sums)
        low, high = paired_interval([(one, size) for one in sums], p)
        covered += low <= up - down <= high
        contradictions += p < ALPHA and low <= 0 <= high
    return covered / trials, contradictions


if __name__ == "__main__":
    for shape in SHAPES:
        print(shape, *(f"{n} questions: {simulate(shape, n, 2000)}" for n in (20, 50, 300)))
