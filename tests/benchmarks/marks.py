"""Seeded simulations of the Board's marks among equal models, and of the interval of a rate over repeats.

python -m tests.benchmarks.marks
"""

import math
import random
from collections import Counter

from workbench.analysis.statistics import ALPHA, clustered_interval, sign_flip_p

TRIALS = 4000
MODELS = 10
REPEATS = 10
DIFFICULTIES = [(0.3, 0.3), (0.9, 0.1), (0.45, 0.05), (1.9, 0.1), (2, 0.5), (1, 1), (8, 2)]
"""The parameters of the beta distributions from which each question's rate is drawn."""


def loses_a_mark(luck, questions):
    """Apply the Board's test to one column of equal models, and return whether any is called worse than the highest."""
    rows = [[luck.random() < 0.7 for _ in range(questions)] for _ in range(MODELS)]
    best = max(rows, key=sum)
    p = min(sign_flip_p(one - other for one, other in zip(best, row, strict=True)) for row in rows)
    return p * math.comb(MODELS, 2) < ALPHA


def covers(luck, questions, a, b):
    rates = [luck.betavariate(a, b) for _ in range(questions)]
    clusters = Counter((sum(luck.random() < rate for _ in range(REPEATS)), REPEATS) for rate in rates)
    low, high = clustered_interval(clusters)
    return low <= a / (a + b) <= high


if __name__ == "__main__":
    luck = random.Random(1)
    for questions in (20, 100, 300):
        lost = sum(loses_a_mark(luck, questions) for _ in range(TRIALS)) / TRIALS
        print(f"{questions} questions: one of {MODELS} equal models loses its mark in {lost:.1%} of columns")
    for questions in (10, 15, 20):
        shares = [sum(covers(luck, questions, *shape) for _ in range(TRIALS)) / TRIALS for shape in DIFFICULTIES]
        print(f"{questions} questions, {REPEATS} repeats: coverage {min(shares):.1%} to {max(shares):.1%}")
