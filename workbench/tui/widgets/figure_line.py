"""The line below the Label screen: the figures that the current response counts towards."""

from textual.content import Content

from workbench.analysis.audit_estimate import FEWEST_AUDITED, audit_of
from workbench.analysis.metrics import figure
from workbench.records import Cell
from workbench.reports.blocks import Rate
from workbench.reports.layout import rate_pieces
from workbench.reports.rates import rate_of
from workbench.store.tallies import Tally
from workbench.suites import TASKS
from workbench.text import metric_title
from workbench.tui.style import look


def figures_line(cell: Cell, tally: Tally) -> Content:
    metrics = TASKS[cell.condition.task].main_metrics(cell.condition)
    figures = [figure(cell, tally, metric) for metric in metrics[:2]]
    parts = [look.text(f"{metric_title(one.metric)} ") + look.pieces(rate_pieces(rate_of(one))) for one in figures]
    counts = [look.text(f"n {one.n:,} · {one.labels:,} labelled", look.MUTED) for one in figures[:1]]
    return Content(" · ").join([*parts, *counts])


def audit_line(cell: Cell, tally: Tally, width: float) -> Content:
    """The corrected figure so far, and what it would take to bring its interval to `width`."""
    for metric in TASKS[cell.condition.task].metrics:
        audit = audit_of(tally.as_audited or tally.clusters, metric)
        if audit is None:
            continue
        if audit.labels < FEWEST_AUDITED:
            return look.text(f"{audit.labels} of the {FEWEST_AUDITED} labels that this figure needs", look.INFO)
        more = audit.more_for(width)
        need = "needs more samples" if more is None else f"in about {more:,} more" if more else "is reached"
        corrected = look.pieces(rate_pieces(Rate(*audit.estimate(), audit.labels)))
        rest = f" · {audit.labels} labels · ±{width * 50:g} {need}"
        return Content.assemble(f"corrected {metric_title(metric.name)} ", corrected, rest)
    return figures_line(cell, tally)
