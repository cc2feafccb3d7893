"""The board, as blocks and as JSON."""

from collections.abc import Iterator
from typing import Any

from workbench.analysis.board import Board, Entry, Standings
from workbench.analysis.metrics import Figure
from workbench.analysis.statistics import ALPHA
from workbench.records import Cell
from workbench.reports.blocks import Block, Facts, Heading, Paragraph, Table
from workbench.reports.charts import charts
from workbench.text import dollars, local_time, now, seconds

LEGEND = (
    "Rates are in %, with their 95% interval and n; !2 means two failed requests. ★ is a column's best, and ≈ cannot "
    "be told from it (paired, Holm-corrected). Latency and cost are for one response."
)


def where(cell: Cell) -> dict[str, Any]:
    return {
        "model": cell.arm.model,
        "prompt": cell.arm.prompt,
        "prompt_version": cell.arm.prompt_version or 1,
        "task": cell.condition.task,
        "noise": cell.condition.noise,
    }


def figure_json(one: Figure, grouped: bool) -> dict[str, Any]:
    names = ("scoring", "metric", "value", "k", "n", "low", "high", "failed", "labels", "unscored")
    row = where(one.cell) | {name: getattr(one, name) for name in names} | {"settings": one.cell.settings}
    return row | {"group": one.group or None} if grouped else row


def board_json(board: Board) -> dict[str, Any]:
    entries = {
        (id(entry.pool), entry.figure.metric, entry.figure.scoring): entry
        for table in board.tables
        for line in table.lines
        for entry in line.entries
        if entry
    }
    rows = []
    for pool, one in board.figures():
        entry = entries.get((id(pool), one.metric, one.scoring))
        about: dict[str, Any] = {"data": pool.dataset, "language": pool.language or None, "runs": pool.runs}
        about |= {"data_version": pool.version, "latency": pool.tally.latency, "cost": pool.tally.cost}
        rows.append(
            figure_json(one, bool(board.by)) | about | {"best": entry and entry.best, "level": entry and entry.level}
        )
    comparisons = [
        {name: getattr(one, name) for name in ("table", "column", "a", "b", "n", "difference", "p", "p_adjusted")}
        | {name: where(one.other.pool.cell)[name] for name in ("task", "noise")}
        | {
            "metric": one.best.figure.metric,
            "scoring": one.best.figure.scoring,
            "winner": None if one.p_adjusted >= ALPHA else "a" if one.difference < 0 else "b",
        }
        for one in board.contrasts
    ]
    warnings = [f"{table.title}, {warning}" for table in board.tables for warning in table.warnings]
    return {"rows": rows, "comparisons": comparisons, "notes": [*warnings, *board.notes]}


def mark(entry: Entry) -> str:
    return "★" if entry.best else "≈" if entry.level else ""


def _rate(one: Figure) -> str:
    return "{:.0f} ({:.0f}–{:.0f})".format(*((value or 0) * 100 for value in (one.value, one.low, one.high)))


def _entry_text(entry: Entry | None) -> str:
    if entry is None:
        return "–"
    one, failed = entry.figure, f" !{entry.figure.failed}" if entry.figure.failed else ""
    if one.value is None or one.low is None or one.high is None:
        return f"–{failed}"
    corrected = f", corrected {_rate(one.corrected)}" if one.corrected else ""
    return f"{mark(entry)} {_rate(one)} n{one.n}{failed}{corrected}".lstrip()


def _table(table: Standings) -> Table:
    rows = [
        [
            line.caption,
            *map(_entry_text, line.entries),
            "unknown" if line.latency is None else seconds(line.latency),
            dollars(line.cost),
        ]
        for line in table.lines
    ]
    return Table(["model", *table.columns, "latency", "cost"], rows, table.title, range(1, len(table.columns) + 3))


def standings_blocks(board: Board) -> Iterator[Block]:
    for table in board.tables:
        yield _table(table)
        yield from (Paragraph(warning, warning=True) for warning in table.warnings)
    yield Paragraph(" ".join([LEGEND, *board.notes]))


def board_blocks(board: Board) -> Iterator[Block]:
    yield Heading("Board")
    if not board.tables:
        yield Paragraph("There are no responses yet.")
        return
    runs = (
        ", ".join(map(str, board.runs))
        if len(board.runs) <= 12
        else f"{len(board.runs)}, from {board.runs[0]} to {board.runs[-1]}"
    )
    data = ", ".join(dict.fromkeys(pool.dataset for pool in board.pools))
    yield Facts({"date": local_time(now()), "runs": runs, "data": data, "scoring": board.scoring})
    yield from standings_blocks(board)
    if len({(pool.data_title, pool.language) for pool in board.pools}) == 1:
        yield from charts([one for _, one in board.figures()], (), board.scoring)
