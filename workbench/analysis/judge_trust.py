"""Checking whether the labels show a judge to be worse than `fuzzy`, whose verdicts it overrides."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from workbench.analysis.statistics import binomial_cdf
from workbench.records import ASPECTS, Opinions
from workbench.store.audits import labelled_and_judged_rows
from workbench.store.database import Store

# The level is lenient (four labels against none are enough), as a needless warning costs less than a wrong figure.
_SIGNIFICANCE = 0.1


def who_was_right(labelled: Iterable[Opinions]) -> Counter[tuple[str, bool]]:
    """Count the cases where a judge and `fuzzy` differ, by (judge, whether the label agrees with the judge)."""
    counts: Counter[tuple[str, bool]] = Counter()
    for opinions in labelled:
        for judge in opinions.of_kind("judge"):
            for aspect in ASPECTS:
                said, fuzzy, label = (
                    getattr(one, aspect, None) for one in (judge.outcome, opinions.fuzzy, opinions.label)
                )
                if None not in (said, fuzzy, label) and said != fuzzy:
                    counts[judge.author, said == label] += 1
    return counts


def labelled_opinions(store: Store) -> list[Opinions]:
    """Return the opinions of the responses that are both labelled and judged, in any run."""
    return [row.opinions for row in labelled_and_judged_rows(store)]


def weak_judges(store: Store) -> frozenset[str]:
    """Return the judges that are worse than `fuzzy`, by a one-sided sign test on labelled disagreements."""
    return _weak_judges(store, store.revision())


@lru_cache(maxsize=1)  # a board asks once for each of its cells
def _weak_judges(store: Store, revision: object) -> frozenset[str]:
    counts = who_was_right(labelled_opinions(store))

    def is_weak(judge: str) -> bool:
        trials = counts[judge, True] + counts[judge, False]
        return binomial_cdf(at_most=counts[judge, True], trials=trials, probability=0.5) < _SIGNIFICANCE

    return frozenset(judge for judge, _ in counts if is_weak(judge))


def weak_judge_warning(judge: str) -> str:
    return (
        f"Your labels show that the judge {judge} is worse than the offline scoring. "
        "Drop the judge, or choose the offline scoring."
    )
