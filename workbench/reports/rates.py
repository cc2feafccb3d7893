"""Formats rates, their intervals and their sample sizes in the same way everywhere."""

from collections.abc import Iterable
from dataclasses import replace

from workbench.analysis.metrics import Figure
from workbench.reports.blocks import Cell, Name, Rate, Responses, Table, Words
from workbench.reports.names import ModelNames
from workbench.store.selection import Selection
from workbench.suites import metrics_by_name, task_of
from workbench.text import percent, points

MARKS = {"best": "★", "level": "☆", "unranked": "†", "": ""}


def rate_of(figure: Figure, target: object = None) -> Rate:
    return Rate(
        figure.value,
        figure.low,
        figure.high,
        figure.n,
        figure.is_rate,
        failed=figure.failed,
        unscored=figure.unscored,
        corrected=rate_of(replace(figure.corrected, failed=0, stopped_early=False)) if figure.corrected else None,
        doubtful=figure.weak_judge,
        stopped_early=figure.stopped_early,
        borderline_range=figure.borderline_range,
        target=target,
    )


def responses_behind(figure: Figure, selection: Selection, title: str) -> Responses:
    """Return the responses that a figure was computed from. For a scorer's mean, the worst come first."""
    is_mean = figure.metric not in metrics_by_name(task_of(figure.cell.condition))
    return Responses(replace(selection, worst_by=figure.metric) if is_mean else selection, title)


def number(value: float) -> str:
    """Format a number with three significant digits. Large numbers are written in full, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def value_text(value: float | None, is_rate: bool = True) -> str:
    """Format a rate or a mean. A rate is never rounded to 0% or 100%."""
    if value is None:
        return "–"
    if not is_rate:
        return number(value)
    near_an_end = 0 < value < 0.005 or 0.995 <= value < 1
    return percent(min(max(value, 0.001), 0.999), 1) if near_an_end else percent(value)


def interval_text(rate: Rate) -> str:
    if rate.low is None or rate.high is None:
        return ""
    if rate.is_rate:
        return f"({points(rate.low)}–{points(rate.high)})"
    return f"({number(rate.low)}{' to ' if rate.low < 0 else '–'}{number(rate.high)})"


def borderline_text(rate: Rate) -> str:
    if rate.borderline_range is None:
        return ""
    lowest, highest = rate.borderline_range
    return f"borderline {points(lowest)}–{points(highest)}"


def remarks(rate: Rate) -> str:
    """Describe the responses that the rate leaves out, and any reason to doubt it."""
    parts = [f"{rate.failed:,} failed"] if rate.failed else []
    if rate.unscored:
        parts.append(f"{rate.unscored:,} unscored")
    if rate.stopped_early:
        parts.append("stopped early")
    if rate.doubtful:
        parts.append("weak judge")
    return ", ".join(parts)


def rate_text(rate: Rate) -> str:
    """Format a rate with its interval, as in "85% (64–95)"."""
    parts = [value_text(rate.value, rate.is_rate), interval_text(rate), MARKS[rate.mark]]
    if rate.show_n and rate.n:
        parts.append(f"n {rate.n:,}")
    if rate.corrected:
        parts.append(f"corrected {rate_text(rate.corrected)}")
    return ", ".join(filter(None, (" ".join(filter(None, parts)), borderline_text(rate), remarks(rate))))


def cell_text(cell: Cell, names: ModelNames) -> str:
    if isinstance(cell, Rate):
        return rate_text(cell)
    if isinstance(cell, Name):
        return names.shorten(cell.caption)
    return cell.text if isinstance(cell, Words) else cell


def _sizes(cells: Iterable[Cell]) -> list[int]:
    return [cell.n for cell in cells if isinstance(cell, Rate) and cell.n]


def with_n(table: Table) -> Table:
    """Add the sample size n to a table: in the title if all rates share it, and otherwise in a column.

    A rate whose n differs from the rest of its row shows its own.
    """
    sizes = {size for row in table.rows for size in _sizes(row)}
    if not sizes:
        return table
    if len(sizes) == 1:
        return replace(table, title=" · ".join(filter(None, (table.title, f"n {sizes.pop():,}"))))
    rows = []
    for row in table.rows:
        own = _sizes(row)
        usual = max(own, key=own.count, default=0)
        cells = [replace(cell, show_n=cell.n != usual) if isinstance(cell, Rate) else cell for cell in row]
        rows.append([*cells, Words(f"{usual:,}" if usual else "", "muted")])
    return replace(table, columns=[*table.columns, "n"], rows=rows, numeric=[*table.numeric, len(table.columns)])
