"""How often the corrected interval holds the true rate, and how wide it is beside that of the labels alone.

python -m tests.benchmarks.audit [FOLDER]

With FOLDER, as for training.scorer, it also replays people's labels, under verdicts from cross-validation.
"""

import random
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import fmean

from workbench.analysis.audit_estimate import audit_of
from workbench.analysis.statistics import wilson
from workbench.records import Label, Opinion, Opinions, Outcome
from workbench.suites.task import ACCURACY


@cache
def opinions(said, borderline, truth=None, audit=False):
    plain = Opinions((Opinion("fuzzy", Outcome(said, False, False), float(borderline)),))
    return plain if truth is None else plain.labelled([Label("", Outcome(truth, False), "p", "", audit=audit)], "")


def population(rate, missed, invented):
    """Rows of (truth, verdict, borderline). Half of the errors are borderline, and a tenth of the rest."""
    draw, rows = random.Random(0), []
    for truth in (index < rate * 20000 for index in range(20000)):
        errs = draw.random() < (missed if truth else invented)
        rows.append((truth, truth != errs, draw.random() < (0.5 if errs else 0.1)))
    return rows


def trial(draw, rows, size, labels, first=0, repeats=1):
    """`first` borderline texts are labelled before the audit. Two repeats in three say what the first said."""
    texts, samples = [], []
    for _ in range(size):
        texts.append(draw.choice(rows))
        samples.append(own := [len(texts) - 1])
        for _ in range(repeats - 1):
            if other := draw.random() < 1 / 3:
                texts.append(draw.choice(rows))
            own.append(len(texts) - 1 if other else own[0])
    known = set([index for index, text in enumerate(texts) if text[2]][:first])
    audited = set(draw.sample([index for index in range(len(texts)) if index not in known], labels))
    given = [
        opinions(said, borderline, truth if index in known or index in audited else None, index in audited)
        for index, (truth, said, borderline) in enumerate(texts)
    ]
    clusters = Counter(tuple(given[index] for index in own) for own in samples)
    return audit_of(clusters, ACCURACY).estimate()[1:], wilson(fmean(texts[index][0] for index in audited), labels)


def measure(rows, trials, **design):
    draw, truth = random.Random(1), fmean(row[0] for row in rows)
    found = [trial(draw, rows, **design) for _ in range(trials)]
    ours, alone = (fmean(high - low for low, high in side) for side in zip(*found, strict=True))
    return fmean(low <= truth <= high for (low, high), _ in found), ours / alone


def main():
    sets = {f"simulated {rate:.0%}": population(rate, 0.07, 0.08) for rate in (0.5, 0.75, 0.9)}
    if sys.argv[1:]:
        from training.scorer import held_out, load

        for one, verdict in held_out(load(Path(sys.argv[1])), "fold"):
            sets.setdefault(one.set, []).append((one.row["correct"], bool(verdict.fuzzy.correct), verdict.borderline))
    print(f"{'coverage, width':20}" + "".join(f"{name:>16}" for name in ("plain", "borderline first", "3 repeats")) * 2)
    for name, rows in sets.items():
        designs = ({"size": 1000}, {"size": 1000, "first": 100}, {"size": 500, "repeats": 3})
        found = (measure(rows, 2000, labels=labels, **design) for labels in (50, 100) for design in designs)
        print(f"{name:20}" + "".join(f"{covered:11.1%} {width:.2f}" for covered, width in found), flush=True)


if __name__ == "__main__":
    main()
