"""A seeded simulation of `run --until-decided` with several independent models.

python -m tests.benchmarks.racing
"""

import random

from workbench.analysis.race import Bounds, Race

QUESTIONS = 300
ROUND = 5


def race(rates, trials):
    """Return the mean share of the requests that is used, and how often the last model, the best, is dropped."""
    luck = random.Random(1)
    requests = dropped = 0
    for _ in range(trials):
        contest = Race(range(len(rates)))
        for _ in range(QUESTIONS // ROUND):
            asked = list(contest.remaining)
            if len(asked) < 2:
                break
            requests += ROUND * len(asked)
            for _ in range(ROUND):
                contest.add({model: Bounds(*[luck.random() < rates[model]] * 2) for model in asked})
        dropped += len(rates) - 1 in contest.beaten_by
    return requests / (trials * QUESTIONS * len(rates)), dropped / trials


if __name__ == "__main__":
    for rates in (
        [0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
        [0.7, 0.72, 0.74, 0.76, 0.78, 0.8],
        [0.7] * 6,
        [0.6, 0.8],
        [0.75, 0.8],
    ):
        print("{}: {:.1%} of the requests; the best is dropped in {:.1%}".format(rates, *race(rates, 4000)))
