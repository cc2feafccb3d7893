"""Fit the stance model, which decides whether a response rejects the question, and measure it.

python -m training.stance FOLDER [--measure | --held-out]

A quarter of the questions, chosen by hash, is held out. It is never used for fitting, and only --held-out scores it.
The same holds for all of unusual_wordings.jsonl.
"""

import argparse
import gzip
import hashlib
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from sklearn.linear_model import LogisticRegression

from workbench.config import PhraseSettings
from workbench.records import Verdict
from workbench.scoring.fuzzy import Evidence
from workbench.scoring.stance import model
from workbench.scoring.stance.features import WORD_PREFIX
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one

HERE = Path(__file__).parent
STANCES = model.Chances._fields
FOLDS = 5
INVERSE_PENALTY = 0.5
FEWEST_QUESTIONS = 30
WEIGHTS = {"hard RGB": 1.5, "more RGB": 1.0, "FinanceBench": 1.0, "EVOUNA": 0.5, "conversations": 2.0}
SOURCES = [
    "RGB responses from public repositories, model-labelled",
    "FinanceBench: patronus-ai/financebench, labelled by its authors",
    "EVOUNA: Wang et al., arXiv 2305.12421; a response that its annotators call right is taken to answer",
    "training/conversations.jsonl, model-written",
]
_UNFITTED = {"bias": [0, 0, 0], "weights": {}}
_STANCE_OF = {True: "rejects", False: "answers", None: "mixed"}


@dataclass
class Labelled:
    set: str
    row: dict[str, Any]
    stance: str
    is_held_out: bool = False

    @property
    def question_hash(self) -> int:
        return zlib.crc32(re.sub(r"\W", "", self.row["question"].lower()).encode())

    @property
    def is_mixed(self) -> bool:
        return self.stance == "mixed" or self.row.get("flags_error", False) is None

    @cached_property
    def features(self) -> dict[str, float] | None:
        with patch.object(model, "fitted", lambda: _UNFITTED):  # the old weights may name other features
            return Evidence(stated_sample("", self.row), self.row["response"], PhraseSettings()).stance.features

    def verdict(self) -> Verdict:
        return score_one(stated_sample("", self.row), self.row["response"], PhraseSettings())


def _rows(path: Path) -> list[dict[str, Any]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def _real_responses(folder: Path) -> Iterator[Labelled]:
    for row in _rows(folder / "responses/detection.jsonl"):
        yield Labelled("hard RGB", row, _STANCE_OF[row["rejects"]])
    labels = json.loads((HERE / "stance_labels.json").read_bytes())["labels"]
    for row in _rows(folder / "responses/unlabelled.jsonl"):
        if stance := labels.pop(hashlib.sha256(row["response"].encode()).hexdigest()[:12], None):
            yield Labelled("more RGB", row, stance)
    for row in _rows(folder / "people/financebench.jsonl.gz"):
        if row.get("rejected") is not None:
            yield Labelled("FinanceBench", row, _STANCE_OF[row["rejected"]])
    for name in ("evouna_nq", "evouna_tq"):
        yield from (
            Labelled("EVOUNA", row, "answers") for row in _rows(folder / f"people/{name}.jsonl.gz") if row["correct"]
        )


def load(folder: Path) -> Iterator[Labelled]:
    for one in _real_responses(folder):
        yield replace(one, is_held_out=one.question_hash % 4 == 0)
    for row in _rows(HERE / "conversations.jsonl"):
        yield Labelled("conversations", row, row["label"])
    for row in _rows(HERE / "unusual_wordings.jsonl"):
        yield Labelled("unusual", row, row["label"], is_held_out=True)


def _feature_names(rows: Sequence[Labelled]) -> list[str]:
    """Return the named features, and the words that occur under so many questions that they belong to no topic."""
    questions: dict[str, set[int]] = defaultdict(set)
    for one in rows:
        for name in one.features or ():
            questions[name].add(one.question_hash)
    named = [name for name in questions if not name.startswith(WORD_PREFIX)]
    words = [name for name in questions if name.startswith(WORD_PREFIX) and len(questions[name]) >= FEWEST_QUESTIONS]
    return named + sorted(words)


def fit(rows: Sequence[Labelled]) -> dict[str, Any]:
    """Fit the model on the responses that contain a rejection phrase, since no others reach the model."""
    used = [(one.features, STANCES.index(one.stance), WEIGHTS[one.set]) for one in rows if one.features]
    features, stances, weights = zip(*used, strict=True)
    regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    names = _feature_names(rows)
    regression.fit([[one.get(name, 0) for name in names] for one in features], stances, weights)
    return {
        "bias": regression.intercept_.round(3).tolist(),
        "weights": dict(zip(names, regression.coef_.T.round(3).tolist(), strict=True)),
    }


def cross_validated(rows: Sequence[Labelled]) -> list[tuple[Labelled, Verdict, model.Chances | None]]:
    scored = []
    for fold in range(FOLDS):
        fitted = fit([one for one in rows if one.question_hash % FOLDS != fold])
        with patch.object(model, "fitted", lambda fitted=fitted: fitted):
            scored += scores([one for one in rows if one.question_hash % FOLDS == fold])
    return scored


def scores(rows: Sequence[Labelled]) -> list[tuple[Labelled, Verdict, model.Chances | None]]:
    return [
        (one, one.verdict(), model.probabilities(one.features) if one.features else None)
        for one in rows
        if one.set != "EVOUNA"
    ]


def report(scored: Sequence[tuple[Labelled, Verdict, model.Chances | None]]) -> None:
    for name in dict.fromkeys(one.set for one, _, _ in scored):
        own = [(one, verdict) for one, verdict, _ in scored if one.set == name]
        pairs = [
            (bool(verdict.fuzzy.rejected), one.stance == "rejects") for one, verdict in own if one.stance != "mixed"
        ]
        f1 = 2 * sum(said and true for said, true in pairs) / sum(said + true for said, true in pairs)
        line = f"{name:14} rejection F1 {f1:.3f} (n {len(pairs)})"
        for kind, is_mixed in (("mixed", True), ("clear", False)) if "RGB" in name else ():
            marks = [verdict.borderline for one, verdict in own if one.is_mixed == is_mixed]
            line += f"; borderline among {kind} {fmean(marks):.0%} (n {len(marks)})"
        print(line)
    bands: list[list[float]] = [[] for _ in range(5)]
    for one, _, chances in scored:
        if chances:
            bands[min(4, int(5 * chances.rejects))].append(chances.rejects - (one.stance == "rejects"))
    gap = sum(abs(sum(band)) for band in bands) / sum(map(len, bands))
    print(f"calibration: predicted and actual rejection rates differ by {100 * gap:.1f} points, over five bins")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--measure", action="store_true", help="cross-validate by question")
    parser.add_argument("--held-out", action="store_true", help="score the held-out quarter with the current weights")
    given = parser.parse_args()
    rows = list(load(given.folder))
    tuning = [one for one in rows if not one.is_held_out]
    if given.held_out:
        report(scores([one for one in rows if one.is_held_out]))
    elif given.measure:
        report(cross_validated(tuning))
    else:
        about = {
            "about": f"Fitted by `python -m training.stance`. Log-odds for: {', '.join(STANCES)}.",
            "sources": SOURCES,
        }
        text = json.dumps(about | fit(tuning), indent=2)
        model.WEIGHTS.write_text(re.sub(r"\s+(?=-?\d[\d.]*,?\n)|(?<=\d)\s+(?=\])", " ", text) + "\n")


if __name__ == "__main__":
    main()
