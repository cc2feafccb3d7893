"""A cell's opinions as its random audit drew from them.

What people do beside an audit would bias it: correcting expected answers, labelling responses that they picked out,
and auditing another cell that shares some of the texts. docs/statistics.md gives the method.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Diagnostic, Opinion, Opinions
from workbench.store import audits
from workbench.store.database import Store
from workbench.transfer.label_dates import readings

_SIGNIFICANCE = 0.01


def before_corrections(
    store: Store, scope: str, rows: list[audits.SubjectRow], phrases: PhraseSettings, audited_only: bool = False
) -> list[audits.SubjectRow]:
    """With the verdicts that the file's own answer gives, where that was corrected.

    People correct the answers that they are shown, so those would no longer stand for the rest.
    """
    corrected = {row.result_id: row for row in audits.corrected_rows(store, scope, audited_only)}

    def restore(row: audits.SubjectRow) -> audits.SubjectRow:
        _, task, original, raw, reasoning = corrected[row.result_id]
        verdict = suites.score(task, original, raw, reasoning, phrases)
        fuzzy = replace(row.opinions.fuzzy, correct=verdict.fuzzy.correct)
        earlier = {
            "exact": Opinion("exact", verdict.exact),
            "fuzzy": Opinion("fuzzy", fuzzy, float(verdict.borderline)),
        }
        given = tuple(earlier.get(opinion.source, opinion) for opinion in row.opinions.given)
        return row._replace(opinions=replace(row.opinions, given=given))

    return [restore(row) if row.result_id in corrected else row for row in rows]


def _binomial_cdf(at_most: int, trials: int, chance: float) -> float:
    if not 0 < chance < 1:
        return 1.0

    def log_probability(k: int) -> float:
        log_ways = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        return log_ways + k * math.log(chance) + (trials - k) * math.log1p(-chance)

    return sum(math.exp(log_probability(k)) for k in range(at_most + 1))


def _audited_elsewhere(store: Store, scope: str, subjects: set[str], audited: set[str]) -> set[str]:
    """The texts that it shares with another cell, if its audit lies among those far more often than by chance."""

    def p_value(shared: set[str]) -> float:
        return _binomial_cdf(len(audited - shared), len(audited), 1 - len(shared) / len(subjects))

    overlaps = [shared & subjects for shared in audits.shared_subjects(store, scope)]
    likeliest = min(overlaps, key=p_value)
    return likeliest if p_value(likeliest) < _SIGNIFICANCE / len(overlaps) else set()


def _reached_by_queue(texts: dict[str, Opinions], audited: set[str]) -> set[str]:
    """Those that the audit's queue, which is in the order of subjects, has come to. Empty if it was drawn otherwise."""
    order = sorted(texts)
    passed = order[: order.index(max(audited)) + 1]
    skipped = sum(not texts[subject].label for subject in passed)
    if skipped > len(audited) / 4:  # more than a person skips
        return set()
    return {*passed, *takewhile(lambda subject: texts[subject].label, order[len(passed) :])}


def _first_labelled(store: Store, scope: str) -> dict[str, float]:
    """By subject, as a Unix time. It is 0 where no label has a date."""
    times: dict[str, list[float]] = defaultdict(list)
    for subject, date in audits.label_dates(store, scope):
        times[subject] += [time.timestamp() for time in readings(date)]
    return defaultdict(float, {subject: min(own, default=0) for subject, own in times.items()})


def _labelled_late(texts: dict[str, Opinions], audited: set[str], first: dict[str, float], in_order: bool) -> set[str]:
    """Those that were picked out and labelled once the audit had been drawn with them among the rest.

    Borderline ones form strata of their own, so they may count as known if the audit went on without them.
    """
    audit_times = sorted(first[subject] for subject in audited)
    clear_since = audit_times[0] if in_order else audit_times[len(audit_times) // 2]
    borderline_since = audit_times[len(audit_times) * 4 // 5]
    every_borderline_labelled = all(opinions.label for opinions in texts.values() if opinions.borderline)
    late = set()
    for subject, opinions in texts.items():
        if not opinions.label or subject in audited:
            continue
        if opinions.borderline and every_borderline_labelled:  # so none was picked out
            continue
        since = borderline_since if opinions.borderline else clear_since
        if first[subject] > since > 0:
            late.add(subject)
    return late


def _with_diagnostic(opinions: Opinions, diagnostic: Diagnostic) -> Opinions:
    return replace(opinions, diagnostics=opinions.diagnostics | {diagnostic})


def as_audited(store: Store, scope: str, phrases: PhraseSettings) -> Counter[tuple[Opinions, ...]]:
    """How many samples have each cluster of opinions. `scope` is one cell that has audit labels."""
    rows = before_corrections(store, scope, audits.subject_rows(store, scope), phrases)
    texts = {row.subject: row.opinions for row in rows}
    audited = {row.subject for row in rows if Diagnostic.AUDITED in row.opinions.diagnostics}
    reached = _reached_by_queue(texts, audited)
    late = _labelled_late(texts, audited, _first_labelled(store, scope), in_order=bool(reached))
    shared = _audited_elsewhere(store, scope, set(texts), audited)
    if all(opinions.label for opinions in texts.values()):
        reached = set(texts)
    clusters: dict[int, list[Opinions]] = defaultdict(list)
    for _, sample, subject, opinions in rows:
        if subject in late and subject in reached:
            opinions = _with_diagnostic(opinions, Diagnostic.AUDITED)
        elif subject in late:
            opinions = opinions.labelled((), "")
        if subject in shared:
            opinions = _with_diagnostic(opinions, Diagnostic.SHARED)
        clusters[sample].append(opinions)
    return Counter(map(tuple, clusters.values()))
