"""Reconstructing a cell's opinions at the time when its random audit was drawn.

Three things that people do during an audit would bias it: correcting expected answers, labelling responses that they
picked out, and auditing another cell that shares some of the texts. docs/statistics.md gives the method.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from workbench import suites
from workbench.analysis.statistics import binomial_cdf
from workbench.config import PhraseSettings
from workbench.records import Diagnostic, Opinion, Opinions
from workbench.store import audits
from workbench.store.audits import CorrectedRow, SubjectRow
from workbench.store.database import Store
from workbench.transfer.label_dates import readings

_SIGNIFICANCE = 0.01
_MAX_SKIPS_PER_LABEL = 0.25  # a person who works through the audit's queue skips fewer
_UNDATED = 0.0


def _scored_by_original_answer(opinions: Opinions, corrected: CorrectedRow, phrases: PhraseSettings) -> Opinions:
    verdict = suites.score(
        suites.TASKS[corrected.task], corrected.original, corrected.raw, corrected.reasoning, phrases
    )
    fuzzy = replace(opinions.fuzzy, correct=verdict.fuzzy.correct)
    replacements = {
        "exact": Opinion("exact", verdict.exact),
        "fuzzy": Opinion("fuzzy", fuzzy, doubt=float(verdict.borderline)),
    }
    given = tuple(replacements.get(opinion.source, opinion) for opinion in opinions.given)
    return replace(opinions, given=given)


def before_corrections(
    store: Store, scope: str, rows: list[SubjectRow], phrases: PhraseSettings, audited_only: bool = False
) -> list[SubjectRow]:
    """Return the rows, scored against the file's original answer wherever that answer was corrected.

    People correct only the answers that they are shown, so those responses would no longer represent the rest.
    """
    corrected = {row.result_id: row for row in audits.corrected_rows(store, scope, audited_only)}

    def restore(row: SubjectRow) -> SubjectRow:
        if row.result_id not in corrected:
            return row
        opinions = _scored_by_original_answer(row.opinions, corrected[row.result_id], phrases)
        return row._replace(opinions=opinions)

    return [restore(row) for row in rows]


def _audited_elsewhere(store: Store, scope: str, subjects: set[str], audited: set[str]) -> set[str]:
    """Return the subjects shared with another cell, if the audit seems to have been drawn from that cell.

    A one-sided binomial test, with Bonferroni's correction over the cells, asks whether the audit labels lie among the
    shared subjects far more often than by chance. The set is empty if they do not.
    """

    def p_value(shared: set[str]) -> float:
        unshared_fraction = 1 - len(shared) / len(subjects)
        return binomial_cdf(at_most=len(audited - shared), trials=len(audited), probability=unshared_fraction)

    overlaps = [shared & subjects for shared in audits.shared_subjects(store, scope)]
    likeliest = min(overlaps, key=p_value)
    if p_value(likeliest) < _SIGNIFICANCE / len(overlaps):
        return likeliest
    return set()


def reached_by_queue(by_subject: Mapping[str, Opinions], audited: set[str]) -> set[str]:
    """Return the subjects that the audit's queue has reached.

    The set is empty if the audit was not drawn in queue order.
    """
    queue = sorted(by_subject)
    end = queue.index(max(audited)) + 1
    passed = queue[:end]
    skipped = sum(by_subject[subject].label is None for subject in passed)
    if skipped > len(audited) * _MAX_SKIPS_PER_LABEL:
        return set()
    # The queue skips labelled subjects, so it has also reached those that directly follow the last audited one.
    labelled_next = takewhile(lambda subject: by_subject[subject].label is not None, queue[end:])
    return {*passed, *labelled_next}


def _first_label_times(store: Store, scope: str) -> dict[str, float]:
    """Return the Unix time of each subject's first label. A subject is left out if none of its labels has a date."""
    timestamps: dict[str, list[float]] = defaultdict(list)
    for subject, date in audits.label_dates(store, scope):
        for time in readings(date):
            timestamps[subject].append(time.timestamp())
    return {subject: min(times) for subject, times in timestamps.items()}


def _labelled_late(
    by_subject: Mapping[str, Opinions], audited: set[str], label_times: Mapping[str, float], in_queue_order: bool
) -> set[str]:
    """Return the subjects that a person chose to label after the audit was drawn from a pool that had them."""
    audit_times = sorted(label_times.get(subject, _UNDATED) for subject in audited)
    first_audit_time = audit_times[0]
    median_audit_time = audit_times[len(audit_times) // 2]
    clear_cutoff = first_audit_time if in_queue_order else median_audit_time
    # Borderline responses form strata of their own, so their labels may count if the audit went on without them.
    borderline_cutoff = audit_times[len(audit_times) * 4 // 5]
    all_borderline_labelled = all(opinions.label for opinions in by_subject.values() if opinions.borderline)

    late = set()
    for subject, opinions in by_subject.items():
        if opinions.label is None or subject in audited:
            continue
        if opinions.borderline and all_borderline_labelled:  # then none was chosen by hand
            continue
        cutoff = borderline_cutoff if opinions.borderline else clear_cutoff
        if cutoff > _UNDATED and label_times.get(subject, _UNDATED) > cutoff:
            late.add(subject)
    return late


def _with_diagnostic(opinions: Opinions, diagnostic: Diagnostic) -> Opinions:
    return replace(opinions, diagnostics=opinions.diagnostics | {diagnostic})


def clusters_as_audited(store: Store, scope: str, phrases: PhraseSettings) -> Counter[tuple[Opinions, ...]]:
    """Count the samples with each cluster of opinions at the time of the audit.

    `scope` is one cell that has audit labels.
    """
    rows = before_corrections(store, scope, audits.subject_rows(store, scope), phrases)
    by_subject = {row.subject: row.opinions for row in rows}
    audited = {row.subject for row in rows if Diagnostic.AUDITED in row.opinions.diagnostics}
    reached = reached_by_queue(by_subject, audited)
    late = _labelled_late(by_subject, audited, _first_label_times(store, scope), in_queue_order=bool(reached))
    shared = _audited_elsewhere(store, scope, set(by_subject), audited)
    if all(opinions.label for opinions in by_subject.values()):
        reached = set(by_subject)

    clusters: dict[int, list[Opinions]] = defaultdict(list)
    for row in rows:
        opinions = row.opinions
        if row.subject in late:
            if row.subject in reached:  # the audit would have asked for this label
                opinions = _with_diagnostic(opinions, Diagnostic.AUDITED)
            else:
                opinions = opinions.labelled(labels=(), expectation="")
        if row.subject in shared:
            opinions = _with_diagnostic(opinions, Diagnostic.SHARED)
        clusters[row.sample].append(opinions)
    return Counter(tuple(cluster) for cluster in clusters.values())
