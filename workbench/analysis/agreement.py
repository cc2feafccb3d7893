"""Measuring how well each scoring agrees with people's labels, and how well people agree with each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from workbench.analysis.audit_sample import before_corrections
from workbench.analysis.metrics import judges_among
from workbench.analysis.statistics import kappa, kappa_interval, wilson
from workbench.config import load_config
from workbench.records import ASPECTS, Diagnostic, Label, Opinions, Outcome
from workbench.store.audits import labelled_rows
from workbench.store.database import Store
from workbench.store.labels import get_labels
from workbench.store.selection import Selection, cells_of, scope_sql

Interval = tuple[float, float] | None
_SCORINGS = ("exact", "fuzzy", "judge")


@dataclass(frozen=True, slots=True)
class Agreement:
    """How well one scoring agrees with the labels on one aspect."""

    audit: bool
    """Whether the labels come from the random audit. Only that is a fair sample: other queues pick hard cases."""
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
    """How well two people agree on one aspect (`field`), over the responses that both have labelled."""

    a: str
    b: str
    field: str
    n: int
    kappa: float | None
    kappa_interval: Interval


def _both_answers(first: Outcome | None, second: Outcome | None, aspect: str) -> tuple[bool, bool] | None:
    """Return both outcomes' answers for an aspect, or None if either has no answer."""
    first_answer = getattr(first, aspect, None)
    second_answer = getattr(second, aspect, None)
    if first_answer is None or second_answer is None:
        return None
    return first_answer, second_answer


def _rate_with_interval(hits: int, n: int) -> tuple[float | None, Interval]:
    if not n:
        return None, None
    return hits / n, wilson(hits / n, n)


def _agreement(audit: bool, aspect: str, scoring: str, pairs: Sequence[tuple[bool, bool]]) -> Agreement:
    """Return the agreement over pairs of (the scoring's answer, the label's answer)."""
    true_positives = sum(predicted and actual for predicted, actual in pairs)
    predicted_positives = sum(predicted for predicted, _ in pairs)
    actual_positives = sum(actual for _, actual in pairs)
    precision, precision_interval = _rate_with_interval(true_positives, predicted_positives)
    recall, recall_interval = _rate_with_interval(true_positives, actual_positives)
    return Agreement(
        audit=audit,
        aspect=aspect,
        scoring=scoring,
        n=len(pairs),
        precision=precision,
        recall=recall,
        kappa=kappa(pairs),
        precision_interval=precision_interval,
        recall_interval=recall_interval,
        kappa_interval=kappa_interval(pairs),
    )


def _agreement_of_scorings(labelled: Sequence[Opinions]) -> Iterator[Agreement]:
    audited = [opinions for opinions in labelled if Diagnostic.AUDITED in opinions.diagnostics]
    not_audited = [opinions for opinions in labelled if Diagnostic.AUDITED not in opinions.diagnostics]
    scorings = [*_SCORINGS, *(f"judge:{judge}" for judge in judges_among(labelled))]
    for audit, responses in ((True, audited), (False, not_audited)):
        for aspect, scoring in product(ASPECTS, scorings):
            answers = [_both_answers(opinions.by(scoring), opinions.label, aspect) for opinions in responses]
            pairs = [pair for pair in answers if pair is not None]
            if pairs:
                yield _agreement(audit, aspect, scoring, pairs)


def _agreement_between_people(labels_by_subject: Iterable[Sequence[Label]]) -> Iterator[Between]:
    pairs_by_people: dict[tuple[str, str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for labels in labels_by_subject:
        # A label that settled a dispute was given after seeing the other labels, so it is left out.
        outcomes = {label.author: label.outcome for label in labels if not label.settles}
        for a, b in combinations(sorted(outcomes), 2):
            for aspect in ASPECTS:
                pair = _both_answers(outcomes[a], outcomes[b], aspect)
                if pair is not None:
                    pairs_by_people[a, b, aspect].append(pair)
    for (a, b, aspect), pairs in sorted(pairs_by_people.items()):
        yield Between(a, b, aspect, len(pairs), kappa(pairs), kappa_interval(pairs))


def _labelled_opinions(store: Store, selection: Selection) -> dict[str, Opinions]:
    """Return the opinions of each labelled subject. Audited subjects are scored by the uncorrected answer."""
    cells = cells_of(store, selection)
    if not cells:
        return {}
    scope = scope_sql(selection, cells)
    rows = labelled_rows(store, scope)
    rows = before_corrections(store, scope, rows, load_config().phrases, audited_only=True)
    return {row.subject: row.opinions for row in rows if row.opinions.label}


def agreements(store: Store, selection: Selection) -> tuple[list[Agreement], list[Between]]:
    """Return how well the scorings agree with the labels, and people with each other, on the selected results."""
    labelled = _labelled_opinions(store, selection)
    labelled_by_several = [subject for subject, opinions in labelled.items() if len(opinions.of_kind("person")) > 1]
    of_scorings = _agreement_of_scorings(list(labelled.values()))
    between_people = _agreement_between_people(get_labels(store, subject) for subject in labelled_by_several)
    return list(of_scorings), list(between_people)
