"""Fit the model that highlights possibly unsupported sentences, and measure it.

python -m training.support FOLDER

FOLDER holds ragtruth, wice, begin_wow and rgb_swapped as .jsonl.gz, with `question`, `documents`, `response`,
`supported` and `group`, and for RAGTruth `spans` and `task`. The weights are fitted on labels by RAGTruth's annotators
(Niu et al., 2024). It needs the `train` extra.
"""

import gzip
import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from workbench.config import PhraseSettings
from workbench.records import Document, Sample
from workbench.scoring import support
from workbench.transfer.scoring import score_one


def read(folder, name):
    """Read a set, and add to each row its `sentences` (empty if the check does not apply) and the CPU `seconds`."""
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    for row in rows:
        verdict = score_one(Sample("", row["question"]), row["response"], PhraseSettings())
        support.sources._sentences_of.cache_clear()
        began = time.process_time()
        found = support.check_support(row["question"], list(map(Document, row["documents"])), row["response"], verdict)
        row["seconds"] = time.process_time() - began
        row["sentences"] = found.sentences if found else ()
        row["silent"] = found is None
    return rows


def features(row):
    return [list(sentence.features.values()) for sentence in row["sentences"]]


def fit(rows):
    marked = [
        any(start < sentence.end and sentence.start < end for start, end, *_ in row["spans"])
        for row in rows
        for sentence in row["sentences"]
    ]
    return LogisticRegression(max_iter=1000).fit([vector for row in rows for vector in features(row)], marked)


def doubts(model, rows):
    def doubt(row):
        logits = np.array(features(row), float) @ model.coef_[0] + model.intercept_[0]
        return 1 - np.prod(1 / (1 + np.exp(logits)))

    return [doubt(row) if row["sentences"] else 0 for row in rows]


def auroc(rows, values):
    return roc_auc_score([not row["supported"] for row in rows], values)


def main(folder):
    ragtruth = read(folder, "ragtruth")
    held_out = np.zeros(len(ragtruth))
    for train, test in GroupKFold(5).split(ragtruth, groups=[row["group"] for row in ragtruth]):
        held_out[test] = doubts(fit([ragtruth[index] for index in train]), [ragtruth[index] for index in test])
    for task in sorted({row["task"] for row in ragtruth}):
        chosen = [index for index, row in enumerate(ragtruth) if row["task"] == task]
        rows = [ragtruth[index] for index in chosen]
        milliseconds = 1000 * np.mean([row["seconds"] for row in rows])
        silent = sum(row["silent"] for row in rows)
        figures = f"AUROC {auroc(rows, held_out[chosen]):.3f}, {milliseconds:.1f} ms"
        print(f"RAGTruth {task}, cross-validated: {figures}, {silent} of {len(rows)} not checked")

    model = fit(ragtruth)
    for name in ("wice", "begin_wow"):
        rows = read(folder, name)
        print(f"{name}, untrained: AUROC {auroc(rows, doubts(model, rows)):.3f}")
    swapped = read(folder, "rgb_swapped")
    for supported, words in ((False, "Swapped"), (True, "Right")):
        rows = [row for row in swapped if row["supported"] == supported]
        marked = sum(any(sentence.unsourced for sentence in row["sentences"]) for row in rows)
        print(f"{words} RGB answers marked: {marked} of {len(rows)}")

    names = next(row for row in ragtruth if row["sentences"])["sentences"][0].features
    weights = {"intercept": model.intercept_[0], **dict(zip(names, model.coef_[0], strict=True))}
    support.WEIGHTS_FILE.write_text(
        json.dumps({name: round(value, 4) for name, value in weights.items()}, indent=2) + "\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
