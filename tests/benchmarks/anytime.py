"""A seeded simulation of A/B checks that are watched after every question.

python -m tests.benchmarks.anytime
"""

import random

from workbench.analysis.statistics import ALPHA, first_decision, sign_flip_p


def _differences(luck, a, b, questions):
    return [(luck.random() < b) - (luck.random() < a) for _ in range(questions)]


def false_winners(trials, questions=300, rate=0.7):
    """Between equal prompts: stopping at the first live verdict, and also reading the exact test at the end."""
    luck, live, either = random.Random(1), 0, 0
    for _ in range(trials):
        differences = _differences(luck, rate, rate, questions)
        stopped = first_decision(differences) is not None
        live += stopped
        either += stopped or sign_flip_p(differences) < ALPHA
    return live / trials, either / trials


def peeking(trials, questions=300, rate=0.7):
    """The same, for someone who stops when McNemar's p, read after every fifth question, is below 0.05."""
    luck = random.Random(1)
    runs = (_differences(luck, rate, rate, questions) for _ in range(trials))
    return sum(any(sign_flip_p(run[:n]) < ALPHA for n in range(5, questions + 1, 5)) for run in runs) / trials


def savings(trials, a, b, questions=300):
    """The share of checks that find B, and of requests that --until-decided saves."""
    luck = random.Random(2)
    decisions = [first_decision(_differences(luck, a, b, questions)) or (questions, 0) for _ in range(trials)]
    return sum(sign > 0 for _, sign in decisions) / trials, 1 - sum(n for n, _ in decisions) / trials / questions


if __name__ == "__main__":
    print("false winners: {:.1%} live, {:.1%} live or at the end".format(*false_winners(10_000)))
    print(f"false winners when peeking at McNemar's p instead: {peeking(2000):.1%}")
    for a, b in ((0.6, 0.9), (0.6, 0.8), (0.6, 0.7)):
        print("{:.0%} against {:.0%}: B found in {:.0%}, {:.0%} of requests saved".format(a, b, *savings(10_000, a, b)))
