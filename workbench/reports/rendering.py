"""A report, a comparison or the board in the format that was asked for."""

import io
import json
from collections.abc import Iterable
from typing import Any

from workbench.analysis.board import Board
from workbench.analysis.comparison import Comparisons
from workbench.analysis.report import Report
from workbench.errors import WorkbenchError
from workbench.reports import FORMATS
from workbench.reports.blocks import Block
from workbench.reports.board import board_blocks, board_json
from workbench.reports.comparison import comparison_blocks, comparison_json
from workbench.reports.html import to_html
from workbench.reports.latex import to_latex
from workbench.reports.markdown import to_markdown
from workbench.reports.run import run_blocks, run_json
from workbench.text import escaped_json
from workbench.transfer.exporting import csv_lines

Subject = Report | Comparisons | Board


def blocks_of(subject: Subject) -> Iterable[Block]:
    if isinstance(subject, Board):
        return board_blocks(subject)
    return run_blocks(subject) if isinstance(subject, Report) else comparison_blocks(subject)


def data_of(subject: Subject) -> dict[str, Any]:
    if isinstance(subject, Board):
        return board_json(subject)
    return run_json(subject) if isinstance(subject, Report) else comparison_json(subject)


def to_text(blocks: Iterable[Block], width: int = 120, styled: bool = False) -> str:
    from rich.console import Console  # saves 50 ms for the other formats

    from workbench.reports.terminal import renderables

    page = io.StringIO()
    console = Console(file=page, width=width, force_terminal=styled, highlight=False)
    for part in renderables(blocks):
        console.print(part)
    return "".join(line.rstrip() + "\n" for line in page.getvalue().splitlines())


def _csv(data: dict[str, Any]) -> str:
    """One table, in which a baseline's columns join the final figure that they belong to."""
    rows = data.get("rows") or data.get("comparisons") or []
    keys = ("model", "prompt", "task", "noise", "metric", "settings")
    spreads = {tuple(str(line[key]) for key in keys): line for line in data.get("baseline", ())}
    if spreads:
        rows = [
            row | (spreads.pop(tuple(str(row[k]) for k in keys), {}) if row["scoring"] == "final" else {})
            for row in rows
        ]
        rows += spreads.values()
    return "".join(csv_lines(rows, list(dict.fromkeys(column for row in rows for column in row))))


def render(subject: Subject, format: str, width: int = 120, styled: bool = False) -> str:
    if format == "json":
        return escaped_json(json.dumps(data_of(subject), ensure_ascii=False, indent=2)) + "\n"
    if format == "csv":
        return _csv(data_of(subject))
    if format == "table":
        return to_text(blocks_of(subject), width, styled)
    if format not in FORMATS:
        raise WorkbenchError(f'"{format}" is not a format. Use {", ".join(FORMATS)}.')
    return {"html": to_html, "md": to_markdown, "latex": to_latex}[format](blocks_of(subject))
