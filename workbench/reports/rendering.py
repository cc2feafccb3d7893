"""Renders a report, a comparison or the board in the requested format."""

import json
from typing import Any

from workbench.analysis.board import Board
from workbench.analysis.comparison import Comparisons
from workbench.analysis.grid import build_grid
from workbench.analysis.report import Report
from workbench.config import load_config
from workbench.errors import WorkbenchError
from workbench.reports import FIGURE_FORMATS, FORMATS
from workbench.reports.blocks import Block, Chart, Paragraph, without_details
from workbench.reports.board import board_blocks
from workbench.reports.comparison import MOST_FLIPS, comparison_blocks
from workbench.reports.data import board_data, comparison_data, report_data
from workbench.reports.figures import to_figure
from workbench.reports.grid import grid_blocks
from workbench.reports.html import to_html
from workbench.reports.latex import to_latex
from workbench.reports.markdown import to_markdown
from workbench.reports.names import ModelNames
from workbench.reports.responses import response_blocks
from workbench.reports.run import run_blocks
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.text import escaped_json
from workbench.transfer.exporting import csv_lines

Subject = Report | Comparisons | Board


def _blocks(store: Store, subject: Subject, names: ModelNames) -> list[Block]:
    if isinstance(subject, Board):
        return list(board_blocks(subject, names))
    if isinstance(subject, Report):
        return list(run_blocks(subject, names))
    flipped = [a.id for item in subject.items for a, _ in item.flips][:MOST_FLIPS]
    questions = {result.id: result.sample.question for result in load_results(store, flipped)}
    return list(comparison_blocks(subject, names, questions))


def data_of(subject: Subject) -> dict[str, Any]:
    if isinstance(subject, Board):
        return board_data(subject)
    return report_data(subject) if isinstance(subject, Report) else comparison_data(subject)


def _csv(data: dict[str, Any]) -> str:
    """Return one CSV table. The statistics over repeats are added to the row of the matching "final" figure."""

    def key(row: dict[str, Any]) -> tuple[str, ...]:
        return tuple(str(row[name]) for name in ("model", "prompt", "task", "noise", "metric", "settings"))

    rows = data.get("rows") or data.get("comparisons") or []
    if baselines := {key(line): line for line in data.get("baseline", ())}:
        rows = [row | baselines.pop(key(row), {}) if row["scoring"] == "final" else row for row in rows]
        rows += baselines.values()
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return "".join(csv_lines(rows, columns))


def charts_of(store: Store, subject: Subject) -> list[Chart]:
    found = [block for block in _blocks(store, subject, ModelNames.of(store)) if isinstance(block, Chart)]
    if not found:
        raise WorkbenchError("There is nothing to draw, because no rate has been measured yet.")
    return found


def render_figure(store: Store, subject: Subject, format: str) -> bytes:
    """Return the subject's charts as SVG, PNG or PDF."""
    return to_figure(charts_of(store, subject), ModelNames.of(store), format)


def render(
    store: Store, subject: Subject, format: str, width: int = 120, styled: bool = False, full: bool = True
) -> str:
    """Return the subject as text in a format. Without `full`, "table" has only the findings and the main tables."""
    if format not in FORMATS:
        raise WorkbenchError(f'"{format}" is not a format. Use {", ".join(FORMATS)}.')
    if format in FIGURE_FORMATS:
        if format != "svg":
            raise WorkbenchError(f"{format} is not a text format. Use `render_figure`.")
        return render_figure(store, subject, format).decode()
    if format == "json":
        return escaped_json(json.dumps(data_of(subject), ensure_ascii=False, indent=2)) + "\n"
    if format == "csv":
        data = data_of(subject)
        is_scorecard = isinstance(subject, Report) and subject.run.spec.stress and data.get("tests")
        return _csv({"rows": [*data["tests"], *data["skipped"]]} if is_scorecard else data)
    names = ModelNames.of(store)
    blocks = _blocks(store, subject, names)
    if format == "table":
        from workbench.reports.terminal import to_text  # saves 50 ms for the other formats

        short = list(without_details(blocks))
        if not full and len(short) < len(blocks):
            rest = "errors, cost and every scoring" if isinstance(subject, Report) else "how the prompts differ"
            blocks = [*short, Paragraph(f"Add --full to see {rest}.", "muted")]
        return to_text(blocks, names, width, styled)
    if format == "html" and not isinstance(subject, Comparisons):
        blocks += grid_blocks(
            store, build_grid(store, subject.runs if isinstance(subject, Board) else [subject.run.id])
        )
    if format == "html" and isinstance(subject, Report):
        blocks += response_blocks(store, subject.run.id, load_config().phrases)
    return {"html": to_html, "md": to_markdown, "latex": to_latex}[format](blocks, names)
