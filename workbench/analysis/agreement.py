"""How well each scoring agrees with people's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.analysis.statistics import kappa
from workbench.records import Scores, Sign


@dataclass(frozen=True, slots=True)
class Agreement:
    audit: bool
    """From the random audit, which alone is a fair sample: the other queues pick hard cases."""
    aspect: str
    scoring: str
    n: int
    precision: float | None
    recall: float | None
    kappa: float | None


def agreements(labelled: Sequence[Scores]) -> Iterator[Agreement]:
    for audit in (True, False):
        for aspect in ("correct", "rejected", "flagged"):
            for scoring in ("exact", "fuzzy", "judge"):
                said = (
                    (getattr(scores.by(scoring), aspect, None), getattr(scores.label, aspect, None))
                    for scores in labelled
                    if (Sign.AUDITED in scores.signs) == audit
                )
                pairs = [(ours, truth) for ours, truth in said if ours is not None and truth is not None]
                if pairs:
                    both = sum(ours and truth for ours, truth in pairs)
                    precision, recall = (both / n if n else None for n in map(sum, zip(*pairs, strict=True)))
                    yield Agreement(audit, aspect, scoring, len(pairs), precision, recall, kappa(pairs))
