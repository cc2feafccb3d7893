"""Simulate the gate's decisions. Run it with `python -m tests.benchmarks.gate`."""

import random

from workbench.analysis.gate import RECHECK_ROUNDS, check
from workbench.analysis.gate_questions import GateQuestion
from workbench.analysis.measures import Measure
from workbench.transfer.baselines import BaselineRow

MEASURES = {"accuracy": Measure("accuracy", False, True, None)}
SIZES = (10, 30, 200)


def gate_fails(before, after, luck):
    """Run one gate. `before` and `after` give each question's chance of a right answer."""

    def answer(chance):
        return {"accuracy": float(luck.random() < chance)}

    baseline = [BaselineRow("", "", str(n), answer(chance)) for n, chance in enumerate(before)]
    rows = [BaselineRow("", "", str(n), answer(chance)) for n, chance in enumerate(after)]
    found = check(baseline, [GateQuestion(row, [row.values]) for row in rows], MEASURES)
    for repeats in RECHECK_ROUNDS:
        for question in found.to_recheck():
            question.answers += [answer(after[int(question.row.sample_key)]) for _ in range(repeats)]
    return any(test.failed for test in found.tests)


def scenarios(size):
    steady = [1.0] * size
    noisy = [0.8] * size
    fifth = size // 5
    yield "unchanged, every answer right 80% of the time", noisy, noisy
    for chance in (0.125, 0.5, 0.8):
        erratic = [chance, *steady[1:]]
        yield f"unchanged, one question right {chance:.0%} of the time", erratic, erratic
    yield "steady, one question lost", steady, [0.0, *steady[1:]]
    yield "one erratic question, one question lost", [0.5, *steady[1:]], [0.5, 0.0, *steady[2:]]
    yield "one erratic question, two questions lost", [0.5, *steady[1:]], [0.5, 0.0, 0.0, *steady[3:]]
    yield "80% right, a fifth of the questions lost", noisy, [0.0] * fifth + noisy[fifth:]
    yield "80% right, then 60% right", noisy, [0.6] * size


def failure_rates(size, trials):
    luck = random.Random(size)
    return {
        name: sum(gate_fails(before, after, luck) for _ in range(trials)) / trials
        for name, before, after in scenarios(size)
    }


if __name__ == "__main__":
    by_size = [failure_rates(size, 4000) for size in SIZES]
    for name in by_size[0]:
        print(f"| {name} |", " | ".join(f"{rates[name]:.1%}" for rates in by_size), "|")
