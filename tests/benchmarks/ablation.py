"""Switch off each rule of the fuzzy scoring in turn, and count the verdicts that change.

python -m tests.benchmarks.ablation FOLDER

FOLDER is as for `training.stance`. A rule stays if it mends more labelled verdicts than it spoils, or if a test in
tests/scoring fails without it. The tests are run only for a rule that the labels do not keep.
"""

import gzip
import json
import multiprocessing
import os
import pkgutil
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest

from workbench.config import PhraseSettings
from workbench.scoring import confidence
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one

# Each is a function or a pattern whose empty result means that the rule does not apply.
RULES = {
    "confidence": """is_hedged alternative_picked_first _with_replaced_word _date_clashes _number_clashes
        _roman_numeral_clashes _without_proof is_bound""",
    "fuzzy": "declared_answer other_answer rule_on_values rule_on_formula",
    "contradictions": "_are_opposites _is_other_number _is_other_name _differ_only_by_negation",
    "matching.answers": "has_other_marks",
    "matching.denials": "_DENIAL_BEFORE _DENIAL_AFTER _OVERRULED _NEGATED_WORD_BEFORE _NEGATED_WORD_AFTER",
    "matching.non_answers": "_MAY_CITE",
    "matching.cues": """_ECHO _CONDITION _REPORTED _DENIED_ERROR _DENIED_WITHIN _DENIED_AFTER
        _DENIED_REJECTION _ABOUT_ERRORS _IN_THE_QUESTION""",
    "stance": "_DENIES_ERRORS _QUOTES_TWO",
}
ORDERED = confidence._RULES_IN_ORDER


class Filtered:
    """Stands in for a function or a pattern, and passes its results through `change`."""

    def __init__(self, rule, change):
        self.rule = rule
        self.change = change

    def __call__(self, *arguments):
        return self.change(self.rule(*arguments))

    def __getattr__(self, name):
        return Filtered(getattr(self.rule, name), self.change)


def filtered(name, change):
    if name.startswith("workbench."):
        return patch(name, Filtered(pkgutil.resolve_name(name), change))
    rules = [
        Filtered(rule, change) if original.__name__ == name else rule
        for original, rule in zip(ORDERED, confidence._RULES_IN_ORDER, strict=True)
    ]
    return patch.object(confidence, "_RULES_IN_ORDER", rules)


def labelled(folder):
    for path in (*sorted((folder / "people").glob("*.gz")), *(folder / "responses").glob("[ad]*.jsonl")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        yield from map(json.loads, content.splitlines())


def merit(row):
    """How many of the row's labels the verdict gets right. A mixed response should be borderline."""
    verdict = score_one(stated_sample("", row), row["response"], PhraseSettings())
    aspects = {"correct": "correct", "rejected": "rejected", "rejects": "rejected", "flags_error": "flagged"}
    return sum(
        verdict.borderline if row[label] is None else getattr(verdict.fuzzy, aspect) == row[label]
        for label, aspect in aspects.items()
        if row.get(label) is not None or (label in row and "flags_error" in row)
    )


def run_tests_without(name):
    with filtered(name, lambda _: None), Path(os.devnull).open("w") as sys.stdout:
        sys.exit(pytest.main(["-x", "-n0", "-p", "no:cacheprovider", "tests/scoring", "-k", "not real_responses"]))


def fails_a_test(name):
    process = multiprocessing.Process(target=run_tests_without, args=(name,))
    process.start()
    process.join()
    return process.exitcode == pytest.ExitCode.TESTS_FAILED


def main():
    names = [f"workbench.scoring.{module}.{rule}" for module, rules in RULES.items() for rule in rules.split()]
    names += [rule.__name__ for rule in ORDERED]
    rows = list(labelled(Path(sys.argv[1])))
    applied = defaultdict(set)
    merits = []
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(
                filtered(name, lambda result, name=name: (result and applied[name].add(len(merits))) or result)
            )
        for row in rows:
            merits.append(merit(row))
    print(f"{len(rows):,} responses\n{'rule':44} mends spoils")
    for name in names:
        with filtered(name, lambda _: None):
            gains = [merits[index] - merit(rows[index]) for index in applied[name]]
        fate = "labels" if sum(gains) > 0 else "a test" if fails_a_test(name) else "NOTHING"
        short = name.removeprefix("workbench.scoring.")
        print(
            f"{short:44} {sum(gain > 0 for gain in gains):5} {sum(gain < 0 for gain in gains):6}  kept by {fate}",
            flush=True,
        )


if __name__ == "__main__":
    main()
