"""Renders the grid of questions, with filters that work without JavaScript."""

from collections import Counter
from itertools import groupby

from workbench.reports.blocks import GridLine, QuestionGrid
from workbench.reports.html.escaping import escaped, with_names
from workbench.reports.html.responses import filter_buttons
from workbench.reports.names import ModelNames


def _row(line: GridLine, filters: list[str]) -> str:
    classes = " ".join(f"g{filters.index(name)}" for name in ("all", *line.filters))
    marks = "".join(f'<td class="{mark.tone}">{mark.text}</td>' for mark in line.marks)
    return f'<tr class="{classes}"><th>{escaped(line.question)}</th>{marks}</tr>'


def grid_html(block: QuestionGrid, names: ModelNames) -> str:
    counts = Counter(name for line in block.lines for name in ("all", *line.filters))
    models = "".join(
        f'<th colspan="{len(list(columns))}">{with_names(model, names)}</th>'
        for model, columns in groupby(block.columns, key=lambda column: column[0])
    )
    conditions = "".join(f'<th class="upright">{escaped(condition)}</th>' for _, condition in block.columns)
    head = f"<thead><tr><th></th>{models}</tr><tr><th>question</th>{conditions}</tr></thead>"
    rows = "\n".join(_row(line, list(counts)) for line in block.lines)
    buttons = filter_buttons("g", counts, ".grid tbody tr")
    return f'<div class="responses">{buttons}<div class="grid"><table>{head}<tbody>{rows}</tbody></table></div></div>'
