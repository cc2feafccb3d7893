"""The figures that a random audit can check, and the progress of each audit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.analysis.audit_estimate import FEWEST_AUDITED, Audit, audit_of
from workbench.analysis.audit_sample import reached_by_queue
from workbench.analysis.metrics import Figure, figure
from workbench.analysis.pools import Pool
from workbench.analysis.tallies import load_tally
from workbench.records import Cell, Diagnostic
from workbench.store.audits import subject_rows
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of, scope_sql
from workbench.suites import task_of
from workbench.suites.task import Metric


@dataclass(frozen=True, slots=True)
class AuditTarget:
    """One figure of the board, or one row's figures pooled over all noise rates."""

    pools: tuple[Pool, ...]
    metric: Metric

    @property
    def cell(self) -> Cell:
        return self.pools[0].cell

    @property
    def is_pooled(self) -> bool:
        return len(self.pools) > 1

    @property
    def selection(self) -> Selection:
        return Selection(cell_ids=tuple(cell_id for pool in self.pools for cell_id in pool.selection.cell_ids))


@dataclass(frozen=True, slots=True)
class AuditedFigure:
    target: AuditTarget
    automatic: Figure
    labels: int
    """The number of audit labels on the target's responses."""
    labels_missing: int
    """The number of labels still needed for a corrected figure."""
    corrected: Figure | None
    too_generous: int
    too_strict: int
    """`too_generous` counts labels that turned an automatic hit into a miss. `too_strict` counts the reverse."""
    audit: Audit | None


def _metric_for(pool: Pool) -> Metric | None:
    """Return the task's first metric that a label can decide."""
    metrics = task_of(pool.cell.condition).metrics
    return next((metric for metric in metrics if audit_of(pool.tally.clusters, metric)), None)


def audit_targets(pools: Sequence[Pool]) -> Iterator[AuditTarget]:
    rows: dict[object, list[Pool]] = defaultdict(list)
    for pool in pools:
        condition = pool.cell.condition
        rows[
            pool.cell.arm, pool.data_title, pool.language, condition.task, condition.factors, condition.noise is None
        ].append(pool)
    for row in rows.values():
        metric = _metric_for(row[0])
        if metric is None:
            continue
        row.sort(key=lambda pool: pool.cell.condition.noise or 0)
        if len(row) > 1:
            yield AuditTarget(tuple(row), metric)
        yield from (AuditTarget((pool,), metric) for pool in row)


def audited_figure(store: Store, target: AuditTarget) -> AuditedFigure:
    selection = target.selection
    cells = cells_of(store, selection)
    metric = target.metric
    tally = load_tally(store, selection, cells)
    by_subject = {row.subject: row.opinions for row in subject_rows(store, scope_sql(selection, cells))}
    audited = {
        subject
        for subject, opinions in by_subject.items()
        if Diagnostic.AUDITED in opinions.diagnostics and not opinions.unanswered([metric.reads])
    }
    changes = Counter(
        metric.of(by_subject[subject])[0] - metric.of(by_subject[subject], "automatic")[0] for subject in audited
    )

    final = figure(target.cell, tally, metric)
    audit = audit_of(tally.as_audited or tally.clusters, metric)
    corrected = final.corrected
    if audited and target.is_pooled and not reached_by_queue(by_subject, audited):
        corrected = None  # the labels were drawn at one noise rate, and do not represent the others
    elif audited and corrected is None and audit and not audit.unlabelled:
        corrected = final  # too few to estimate from, but all are labelled
    unlabelled = sum(bool(opinions.unanswered([metric.reads])) for opinions in by_subject.values())
    missing = max(1, FEWEST_AUDITED - (audit.labels if audit else 0))
    return AuditedFigure(
        target=target,
        automatic=figure(target.cell, tally, metric, "automatic"),
        labels=len(audited),
        labels_missing=0 if corrected else min(missing, unlabelled),
        corrected=corrected,
        too_generous=changes[-1],
        too_strict=changes[1],
        audit=audit,
    )


def finished_audits(store: Store, pools: Sequence[Pool]) -> list[AuditedFigure]:
    """Return the audits that have enough labels for a corrected figure."""

    def has_audit_labels(pool: Pool) -> bool:
        return any(Diagnostic.AUDITED in opinions.diagnostics for opinions, _ in pool.tally.each())

    if not any(map(has_audit_labels, pools)):
        return []
    targets = (target for target in audit_targets(pools) if any(map(has_audit_labels, target.pools)))
    return [audited for target in targets if (audited := audited_figure(store, target)).corrected]
