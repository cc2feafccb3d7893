"""The fuzzy scoring against model-labelled real responses, and its speed.

python -m tests.benchmarks.scoring FOLDER [--part held-out|tuning] [--misses]

FOLDER holds detection.jsonl, answers.jsonl and unlabelled.jsonl. A third of the rows, chosen by the hash of
their ids, is held out: tune on the rest, and never read the held-out misses.
"""

import argparse
import hashlib
import json
import time
from pathlib import Path
from statistics import fmean, median

from workbench.config import PhraseSettings
from workbench.records import Sample
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one


def rows_of(folder, name, part=None):
    rows = [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]

    def held_out(row):
        return int(hashlib.sha256(str(row["id"]).encode()).hexdigest(), 16) % 3 == 0

    return [row for row in rows if part is None or held_out(row) == (part == "held-out")]


def scored(rows):
    """As the `score` command does it."""
    return [(row, score_one(stated_sample("", row), row["response"], PhraseSettings())) for row in rows]


def f1(pairs):
    hits = sum(said and true for said, true in pairs)
    return 2 * hits / (sum(said for said, _ in pairs) + sum(true for _, true in pairs))


def detection(folder, part, misses=None):
    rows, figures = scored(rows_of(folder, "detection", part)), {}
    for label, aspect in (("rejects", "rejected"), ("flags_error", "flagged")):
        clear = [(row, verdict) for row, verdict in rows if row[label] is not None]
        for scoring in ("exact", "fuzzy"):
            pairs = [(getattr(getattr(verdict, scoring), aspect), row[label]) for row, verdict in clear]
            figures[f"{aspect} F1, {scoring}"] = f1(pairs), len(pairs)
        if misses is not None:
            misses += [(label, row, v) for row, v in clear if getattr(v.fuzzy, aspect) != row[label]]
    for name, mixed in (("mixed", True), ("clear", False)):
        found = [(row, v) for row, v in rows if (None in (row["rejects"], row["flags_error"])) == mixed]
        figures[f"borderline among {name}"] = sum(v.borderline for _, v in found) / len(found), len(found)
        if misses is not None:
            misses += [(f"borderline/{name}", row, v) for row, v in found if v.borderline != mixed]
    return figures


def answers(folder, part, misses=None):
    rows, figures = scored(rows_of(folder, "answers", part)), {}
    for strata in (("near", "suspect"), ("random",)):
        found = [(row, verdict) for row, verdict in rows if row["stratum"] in strata and row["correct"] is not None]
        for scoring in ("exact", "fuzzy"):
            agreed = sum(getattr(verdict, scoring).correct == row["correct"] for row, verdict in found)
            figures[f"answers, {' and '.join(strata)}, {scoring}"] = agreed / len(found), len(found)
        if misses is not None:
            misses += [("correct", row, v) for row, v in found if v.fuzzy.correct != row["correct"]]
    return figures


def speed(folder):
    for name in ("unlabelled", "answers"):
        rows = [(stated_sample("", row), row["response"]) for row in rows_of(folder, name)]
        times = []
        for sample, response in rows:
            began = time.perf_counter()
            score_one(sample, response, PhraseSettings())
            times.append(time.perf_counter() - began)
        print(f"{name}: median {median(times) * 1000:.2f} ms, mean {fmean(times) * 1000:.2f} ms")
    text = " ".join(row["response"].replace("think>", "") for row in rows_of(folder, "unlabelled")) * 3
    sample = Sample("1", "Who built it, and when?", (("Orlin Marsh",), ("14 May 2031",)))
    for size in (10_000, 100_000, 1_000_000):
        began = time.perf_counter()
        score_one(sample, text[:size], PhraseSettings())
        print(f"{size:>9,} characters: {time.perf_counter() - began:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--misses", action="store_true", help="print the tuning rows that are missed")
    given = parser.parse_args()
    misses = [] if given.misses and given.part == "tuning" else None
    for name, (value, n) in (
        detection(given.folder, given.part, misses) | answers(given.folder, given.part, misses)
    ).items():
        print(f"{name:36} {value:.4f}  n={n}")
    for kind, row, verdict in misses or ():
        said = split_reasoning(row["response"])[0]
        print(f"\n{kind}: {row.get(kind)} [{verdict.fuzzy}; {verdict.reason}]", row["question"], row.get("answer", ""))
        print(repr(said[:700]))
    speed(given.folder)


if __name__ == "__main__":
    main()
