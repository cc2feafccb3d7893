"""Fit the scorer's weights on people's labels, and measure it on questions that it has not seen.

python -m training.scorer FOLDER [--measure]

FOLDER holds the files named in SETS, as gzipped JSON Lines with question, answer, response, system and correct.
"""

import argparse
import gzip
import json
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import lightgbm
import numpy as np

from workbench.config import PhraseSettings
from workbench.records import Sample, Verdict
from workbench.scoring import trees
from workbench.scoring.fuzzy import Evidence
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one

FOLDS = 5
OFFSET = 0.2
"""An offset added to the log-odds.

The rules overrule the model more often towards "wrong" than towards "right", which would otherwise lower every
accuracy.
"""
# There is no bagging, because its seed moved the smaller sets' agreement by over half a point.
BOOSTING = {
    "objective": "binary",
    "num_iterations": 220,
    "max_depth": 4,
    "num_leaves": 16,
    "learning_rate": 0.07,
    "max_bin": 32,
    "lambda_l2": 6.0,
    "min_sum_hessian_in_leaf": 2.0,
    "min_data_in_leaf": 10,
    "use_missing": False,
    "seed": 1,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
# Each set has a weight and a credit. The weights keep the two large sets from dominating the others.
SETS = {
    "evouna_nq": (1.0, "EVOUNA, Natural Questions: Wang et al., arXiv 2305.12421, wangcunxiang/QA-Eval, Apache-2.0"),
    "evouna_tq": (1.0, "EVOUNA, TriviaQA: as above"),
    "nq301": (1.5, "NQ301: Kamalloo et al., ehsk/OpenQA-eval, MIT"),
    "financebench": (1.0, "FinanceBench: patronus-ai/financebench, no licence stated"),
    "kpqa_marco": (3.0, "KPQA, MS MARCO: hwanheelee1993/KPQA, no licence stated"),
    "answer_matching": (3.0, "MMLU-Pro answers: Chandak et al., nikhilchandak/answer-matching, no licence stated"),
}
_FOR = (
    "rules,run together,recall,loose recall,recall by length,recall of all words,words found,first word found,"
    "last word found,pairs found,precision,likeness,initials,same yes or no,same negation,same direction,numbers found,"
    "numbers nearly found,first number found,nearest number,year found,month found"
)
_AGAINST = "words missing,year clash,month clash,day clash"
RISING = dict.fromkeys(_FOR.split(","), 1) | dict.fromkeys(_AGAINST.split(","), -1)


@dataclass
class Labelled:
    set: str
    row: dict[str, Any]
    sample: Sample
    measures: dict[str, float] | None
    """The model's features, or None if the rules decide this row, so that the model has nothing to learn from it."""

    @property
    def fold(self) -> int:
        """The cross-validation fold. It depends on the question, because questions recur across sets and systems."""
        return zlib.crc32(re.sub(r"\W", "", self.sample.question.lower()).encode()) % FOLDS


def load(folder: Path) -> list[Labelled]:
    found = []
    for name in SETS:
        for row in map(json.loads, gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()).splitlines()):
            sample = stated_sample(name, row)
            evidence = Evidence(sample, row["response"], PhraseSettings())
            overlap = evidence.parts[0].overlap if len(evidence.parts) == 1 and not evidence.stance.rejected else None
            found.append(Labelled(name, row, sample, overlap.measures if overlap else None))
    return found


def _tree(node: dict[str, Any], names: Sequence[str]) -> Any:
    if "leaf_value" in node:
        return round(node["leaf_value"], 4)
    branches = (_tree(node[side], names) for side in ("left_child", "right_child"))
    return [names[node["split_feature"]], round(node["threshold"], 4), *branches]


def fit_on(rows: Sequence[Labelled]) -> dict[str, Any]:
    used = [(one.measures, one.row["correct"], SETS[one.set][0]) for one in rows if one.measures]
    measures, right, weights = zip(*used, strict=True)
    names = sorted({name for one in measures for name in one})
    values = np.array([[one.get(name, 0) for name in names] for one in measures], float)
    settings = BOOSTING | {"monotone_constraints": [RISING.get(name, 0) for name in names]}
    booster = lightgbm.train(settings, lightgbm.Dataset(values, np.array(right, float), weight=np.array(weights)))
    return {
        "bias": OFFSET,
        "trees": [_tree(tree["tree_structure"], names) for tree in booster.dump_model()["tree_info"]],
    }


def held_out(rows: Sequence[Labelled], by: str) -> list[tuple[Labelled, Verdict]]:
    """Return each row's verdict from a model that was not trained on its question.

    If `by` is "set", the model was not trained on the rest of the row's set either.
    """
    scored = []
    for part in dict.fromkeys(getattr(one, by) for one in rows):
        tested = [one for one in rows if getattr(one, by) == part]
        asked = {one.sample.question.lower().strip("? ") for one in tested}
        model = fit_on([one for one in rows if one.sample.question.lower().strip("? ") not in asked])
        forest = trees.Forest(model)
        with patch.object(trees, "fitted", lambda forest=forest: forest):
            scored += [(one, score_one(one.sample, one.row["response"], PhraseSettings())) for one in tested]
    return scored


def _agreement(scored: Sequence[tuple[Labelled, Verdict]], scoring: str) -> str:
    by_set = (
        [getattr(v, scoring).correct == one.row["correct"] for one, v in scored if one.set == name] for name in SETS
    )
    return "".join(f"{100 * fmean(agreed):14.1f}" for agreed in by_set)


_SHARES: dict[str, Callable[[Sequence[tuple[bool, Verdict]]], float]] = {
    "bias": lambda rows: fmean(bool(v.fuzzy.correct) - right for right, v in rows),
    "borderline": lambda rows: fmean(v.borderline for _, v in rows),
    "confident but wrong": lambda rows: fmean(v.fuzzy.correct != right for right, v in rows if not v.borderline),
}


def measure(rows: Sequence[Labelled]) -> list[tuple[Labelled, Verdict]]:
    scored = held_out(rows, "fold")
    print(f"{'':22}" + "".join(f"{name:>14}" for name in SETS))
    print(f"{'substring':22}{_agreement(scored, 'exact')}\n{'5-fold, by question':22}{_agreement(scored, 'fuzzy')}")
    for title, share in _SHARES.items():
        by_set = (share([(one.row["correct"], v) for one, v in scored if one.set == name]) for name in SETS)
        print(f"{title:22}" + "".join(f"{100 * value:14.1f}" for value in by_set))
    for name in ("evouna_nq", "evouna_tq", "financebench", "answer_matching"):
        own = [(one.row, v) for one, v in scored if one.set == name]
        gaps = {
            system: fmean(bool(v.fuzzy.correct) - row["correct"] for row, v in own if row["system"] == system)
            for system in sorted({row["system"] for row, _ in own})
        }
        caught = fmean(v.borderline for row, v in own if v.fuzzy.correct != row["correct"])
        print(name, "accuracy minus people's:", ", ".join(f"{system} {100 * gap:+.1f}" for system, gap in gaps.items()))
        print(f"  borderline: {fmean(v.borderline for _, v in own):.1%} of responses, with {caught:.1%} of the errors")
    pairs = [(bool(v.fuzzy.rejected), one.row["rejected"]) for one, v in scored if one.row.get("rejected") is not None]
    print(f"rejections in financebench: F1 {2 * sum(a and b for a, b in pairs) / sum(a + b for a, b in pairs):.3f}")
    bands = [
        [(v.confidence or 0, one.row["correct"]) for one, v in scored if min(9, int(10 * (v.confidence or 0))) == band]
        for band in range(10)
    ]
    gap = sum(abs(sum(said - right for said, right in band)) for band in bands) / len(scored)
    print(f"calibration: confidence differs from accuracy by {100 * gap:.1f} points, over ten bins")
    return scored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--measure", action="store_true", help="cross-validate without changing the weights")
    given = parser.parse_args()
    rows = load(given.folder)
    if given.measure:
        measure(rows)
        print(f"{'the other sets only':22}{_agreement(held_out(rows, 'set'), 'fuzzy')}")
        return
    model = fit_on(rows)
    about = {
        "about": "Fitted by `python -m training.scorer`, on the labels of these sets' own annotators.",
        "sources": [credit for _, credit in SETS.values()],
        "node": "[measure, threshold, node if at most that, node if above]; the leaves add up to the log-odds",
        "bias": model["bias"],
    }
    lines = ",\n".join(f"    {json.dumps(tree)}" for tree in model["trees"])
    trees.WEIGHTS.write_text(f'{json.dumps(about, indent=2)[:-2]},\n  "trees": [\n{lines}\n  ]\n}}\n')


if __name__ == "__main__":
    main()
