"""The line at the bottom of the Label screen, with the figures that include the current response."""

from textual.content import Content

from workbench.analysis.audited_figures import AuditedFigure
from workbench.analysis.metrics import figure
from workbench.records import Cell
from workbench.reports.layout import rate_pieces
from workbench.reports.rates import rate_of
from workbench.store.tallies import Tally
from workbench.suites import task_of
from workbench.text import bar, metric_title, plural
from workbench.tui.style import look


def figures_line(cell: Cell, tally: Tally) -> Content:
    metrics = task_of(cell.condition).main_metrics(cell.condition)
    figures = [figure(cell, tally, metric) for metric in metrics[:2]]
    parts = [look.text(f"{metric_title(one.metric)} ") + look.pieces(rate_pieces(rate_of(one))) for one in figures]
    counts = [look.text(f"n {one.n:,} · {one.labels:,} labelled", look.MUTED) for one in figures[:1]]
    return Content(" · ").join([*parts, *counts])


def audit_line(audited: AuditedFigure, margin: float) -> Content:
    """Return the progress towards a corrected figure.

    Once there is one, show how many more labels would narrow its interval to ±`margin`.
    """
    if audited.corrected is None:
        goal = audited.labels + audited.labels_missing
        progress = look.text(bar(audited.labels / max(1, goal), 20), look.INFO)
        return progress + f" {audited.labels} of {goal} labels needed to cite this figure"
    parts = [
        look.text("corrected ") + look.pieces(rate_pieces(rate_of(audited.corrected))),
        look.text(plural(audited.labels, "label")),
    ]
    more = audited.audit.more_for(2 * margin) if audited.audit else None
    if more:
        parts.append(look.text(f"about {more:,} more for ±{margin * 100:g}", look.MUTED))
    return Content(" · ").join([*parts, look.keyed("w", "cite it", "screen.export")])
