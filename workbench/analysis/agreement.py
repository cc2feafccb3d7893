"""How well each scoring agrees with people's labels, and people with each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from workbench.analysis.audit_sample import before_corrections
from workbench.analysis.statistics import kappa, kappa_interval, wilson
from workbench.config import load_config
from workbench.records import ASPECTS, Diagnostic, Label, Opinions
from workbench.store.audits import labelled_rows
from workbench.store.database import Store
from workbench.store.labels import get_labels
from workbench.store.selection import Selection, cells_of, scope_sql

Interval = tuple[float, float] | None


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
    precision_interval: Interval
    recall_interval: Interval
    kappa_interval: Interval


@dataclass(frozen=True, slots=True)
class Between:
    """Two people, on the responses that both have labelled."""

    a: str
    b: str
    field: str
    n: int
    kappa: float | None
    kappa_interval: Interval


def _of_scorings(labelled: Sequence[Opinions]) -> Iterator[Agreement]:
    for audit in (True, False):
        for aspect in ASPECTS:
            for scoring in ("exact", "fuzzy", "judge"):
                said = (
                    (getattr(opinions.by(scoring), aspect, None), getattr(opinions.label, aspect, None))
                    for opinions in labelled
                    if (Diagnostic.AUDITED in opinions.diagnostics) == audit
                )
                pairs = [(ours, truth) for ours, truth in said if ours is not None and truth is not None]
                if pairs:
                    both, totals = sum(a and b for a, b in pairs), list(map(sum, zip(*pairs, strict=True)))
                    precision, recall = (both / n if n else None for n in totals)
                    first, second = (wilson(both / n, n) if n else None for n in totals)
                    yield Agreement(
                        audit,
                        aspect,
                        scoring,
                        len(pairs),
                        precision,
                        recall,
                        kappa(pairs),
                        first,
                        second,
                        kappa_interval(pairs),
                    )


def _of_people(labels: Iterable[Sequence[Label]]) -> Iterator[Between]:
    """A label that settled a dispute was given in sight of the others, so it is left out."""
    found: dict[tuple[str, str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for given in labels:
        said = {label.author: label.outcome for label in given if not label.settles}
        for a, b in combinations(sorted(said), 2):
            for aspect in ASPECTS:
                if None not in (pair := (getattr(said[a], aspect), getattr(said[b], aspect))):
                    found[a, b, aspect].append(pair)
    return (Between(*key, len(pairs), kappa(pairs), kappa_interval(pairs)) for key, pairs in sorted(found.items()))


def _labelled_opinions(store: Store, selection: Selection) -> dict[str, Opinions]:
    """By subject. An audit's are those from before any correction of the expected answer."""
    cells = cells_of(store, selection)
    if not cells:
        return {}
    scope = scope_sql(selection, cells)
    rows = before_corrections(store, scope, labelled_rows(store, scope), load_config().phrases, audited_only=True)
    return {row.subject: row.opinions for row in rows if row.opinions.label}


def agreements(store: Store, selection: Selection) -> tuple[list[Agreement], list[Between]]:
    labelled = _labelled_opinions(store, selection)
    shared = (
        get_labels(store, subject) for subject, opinions in labelled.items() if len(opinions.of_kind("person")) > 1
    )
    return list(_of_scorings(list(labelled.values()))), list(_of_people(shared))
