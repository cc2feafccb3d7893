"""Renders blocks as one HTML page that needs no JavaScript and no network."""

from collections.abc import Iterable
from pathlib import Path

from workbench.reports.blocks import (
    Block,
    Cell,
    Diff,
    Facts,
    Heading,
    Name,
    Paragraph,
    QuestionGrid,
    Rate,
    ResponseList,
    Table,
    Words,
)
from workbench.reports.figures import inline_svg
from workbench.reports.html.escaping import escaped, with_names
from workbench.reports.html.grid import grid_html
from workbench.reports.html.responses import responses_html
from workbench.reports.names import ModelNames
from workbench.reports.rates import MARKS, borderline_text, interval_text, rate_text, remarks, value_text

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _rate_cell(rate: Rate, as_bar: bool) -> str:
    share = rate.value if rate.is_rate and rate.value else 0
    if as_bar:
        shade = f"linear-gradient(90deg, #3d8fe055 {share:.0%}, transparent {share:.0%})"
    else:
        shade = f"rgb(61 143 224 / {0.4 * share:.2f})"
    value = f"<b>{value_text(rate.value, rate.is_rate)}</b>"
    tone = "muted" if rate.mark == "unranked" else "good"
    parts = [
        f'<span>{value} <small>{interval_text(rate)}</small> <span class="{tone}">{MARKS[rate.mark]}</span></span>'
    ]
    if rate.show_n and rate.n:
        parts.append(f"<span><small>n {rate.n:,}</small></span>")
    if rate.corrected:
        parts.append(f"<span><small>corrected</small> {rate_text(rate.corrected)}</span>")
    if borderline := borderline_text(rate):
        parts.append(f'<span><small class="warning">· {borderline}</small></span>')
    if left_out := remarks(rate):
        parts.append(f'<span><small class="bad">· {left_out}</small></span>')
    return f'<td class="rate{" bar" if as_bar else ""}" style="background:{shade}">{" ".join(parts)}</td>'


def _cell(table: Table, index: int, cell: Cell, names: ModelNames, tag: str = "td") -> str:
    if isinstance(cell, Rate):
        return _rate_cell(cell, table.bars)
    is_number = index in table.numeric and not any(isinstance(row[index], Rate) for row in table.rows)
    classes = ["number"] if is_number else []
    if isinstance(cell, Name):
        content = with_names(cell.caption, names)
    elif isinstance(cell, Words):
        content = escaped(cell.text)
        classes.append(cell.tone)
    else:
        content = escaped(cell)
    return f'<{tag} class="{" ".join(classes)}">{content}</{tag}>'


def _table(table: Table, names: ModelNames) -> str:
    rows = [[_cell(table, index, cell, names, "th") for index, cell in enumerate(table.columns)]]
    rows += [[_cell(table, index, cell, names) for index, cell in enumerate(row)] for row in table.rows]
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f'<div class="scrolls"><table>{body}</table></div>'


def _diff(diff: Diff) -> str:
    tags = {"": "span", "-": "del", "+": "ins"}
    return f"<pre>{''.join(f'<{tags[mark]}>{escaped(text)}</{tags[mark]}>' for mark, text in diff.pieces)}</pre>"


def _block(block: Block, number: int, names: ModelNames) -> str:
    if isinstance(block, Heading):
        return f'<h2 id="s{number}">{escaped(block.text)}</h2>'
    if isinstance(block, Paragraph):
        return f'<p class="{block.tone}">{with_names(block.text, names)}</p>'
    if isinstance(block, Facts):
        facts = (f"<div><dt>{escaped(name)}</dt><dd>{escaped(text)}</dd></div>" for name, text in block.values.items())
        return f"<dl>{''.join(facts)}</dl>"
    if isinstance(block, ResponseList):
        return responses_html(block, names)
    if isinstance(block, QuestionGrid):
        return grid_html(block, names)
    title = f"<h3>{with_names(block.title, names)}</h3>" if block.title else ""
    if isinstance(block, Table):
        note = f'<p class="muted">{with_names(block.note, names)}</p>' if block.note else ""
        return title + _table(block, names) + note
    return title + (_diff(block) if isinstance(block, Diff) else inline_svg(block, names))


def to_html(blocks: Iterable[Block], names: ModelNames) -> str:
    """Return the HTML page. The first block must be its heading."""
    heading, *rest = blocks
    assert isinstance(heading, Heading)
    title = escaped(heading.text)
    sections = [(number, block.text) for number, block in enumerate(rest) if isinstance(block, Heading)]
    links = "".join(f'<a href="#s{number}">{escaped(text)}</a>' for number, text in sections)
    body = "\n".join(_block(block, number, names) for number, block in enumerate(rest))
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{title}</title><style>{style}</style></head><body>\n"
        f"<h1>{title}</h1><nav>{links}</nav>\n{body}\n</body></html>\n"
    )
