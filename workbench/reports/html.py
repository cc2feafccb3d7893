"""Blocks as one HTML page that needs no script and no network. Charts are inline SVG."""

import html
import re
from collections.abc import Iterable, Sequence

from workbench.reports.blocks import Block, Curves, Diff, Facts, Heading, Intervals, Paragraph, Table
from workbench.text import one_line, percent, visible

# Okabe and Ito's colours, which stay distinct with colour blindness. With the dashes and shapes, no two of
# 140 lines look alike.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_DASHES = ("", "8 4", "2 3", "10 3 2 3")
_SHAPES = ("m0-5a5 5 0 1 0 .01 0z", "m-4.5-4.5h9v9h-9z", "m0-6 6 10h-12z", "m0-6 6 6-6 6-6-6z", "m0 6 6-10h-12z")
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --soft: #8881; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
h1, h2, h3, p, dd, pre { overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2.5rem; border-bottom: 1px solid var(--line); }
h3 { font-size: 1rem; margin: 1.6rem 0 .4rem; }
div { overflow-x: auto; }
dl { display: flex; flex-wrap: wrap; gap: .4rem 2rem; padding: .7rem 1rem; background: var(--soft); }
dt, small { font-size: .8rem; opacity: .7; }
dd { margin: 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
td:first-child { min-width: 7rem; }
.n { text-align: right; white-space: nowrap; }
.best { background: #009e7330; font-weight: 600; }
.level { background: #009e7314; }
.warning { border-left: 3px solid #e69f00; padding-left: .7rem; }
pre { white-space: pre-wrap; padding: .7rem 1rem; background: var(--soft); border-radius: 6px; }
del { background: #d55e0030; }
ins { background: #009e7330; }
svg { max-width: 100%; height: auto; font-size: 13px; }
svg text { fill: currentColor; }
.grid { stroke: var(--line); }
"""


def _text(text: str) -> str:
    return html.escape(visible(text))


def _table(block: Table) -> str:
    def cell(tag: str, index: int, text: str) -> str:
        if index not in block.numeric:
            return f"<{tag}>{_text(text)}</{tag}>"
        standing = {"★": " best", "≈": " level"}.get(text[:1], "")
        shown = re.sub(r" (\(\d+–\d+\).*)", r" <small>\1</small>", _text(text))
        return f'<{tag} class="n{standing}">{shown}</{tag}>'

    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(cell(tag, index, text) for index, text in enumerate(cells))}</tr>"

    return f"<div><table>{row('th', block.columns)}{''.join(row('td', cells) for cells in block.rows)}</table></div>"


def _line(x1: float, y1: float, x2: float, y2: float, look: str = 'class="grid"') -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" {look}/>'


def _label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">{_text(text)}</text>'


def _dot(x: float, y: float, colour: str, tip: str, shape: str = _SHAPES[0]) -> str:
    return f'<path d="M{x:.1f} {y:.1f}{shape}" fill="{colour}"><title>{_text(tip)}</title></path>'


def _svg(title: str, height: float, parts: list[str]) -> str:
    size = f'viewBox="0 0 820 {height:.0f}" width="820" height="{height:.0f}"'
    return f'<svg role="img" aria-label="{_text(title)}" {size}>{"".join(parts)}</svg>'


def _curves(block: Curves) -> str:
    left, width, top, height = 60, 720, 12, 240

    def x(tick: str) -> float:
        return left + 40 + (width - 80) * block.ticks[tick]

    def y(value: float) -> float:
        return top + height * (1 - value)

    parts = [_label(x(tick), y(0) + 18, one_line(tick, 24)) for tick in block.ticks]
    for step in range(5):
        parts += [
            _line(left, y(step / 4), left + width, y(step / 4)),
            _label(left - 8, y(step / 4), percent(step / 4), "end"),
        ]
    for index, (name, line) in enumerate(block.lines.items()):
        colour, shift = (
            _COLOURS[index % len(_COLOURS)],
            min(6, 60 / len(block.lines)) * (index - (len(block.lines) - 1) / 2),
        )
        shape = _SHAPES[index % len(_SHAPES)]
        look = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{_DASHES[index % len(_DASHES)]}" fill="none"'
        corners = " ".join(f"{x(p.x) + shift:.1f},{y(p.value):.1f}" for p in line)
        parts.append(f'<polyline points="{corners}" {look}/>')
        for p in line:
            parts.append(_line(x(p.x) + shift, y(p.low), x(p.x) + shift, y(p.high), f'stroke="{colour}" opacity=".3"'))
            parts.append(_dot(x(p.x) + shift, y(p.value), colour, f"{p.label}: {percent(p.value)}", shape))
        row = y(0) + 46 + 20 * index
        parts += [
            _line(left, row, left + 44, row, look),
            _dot(left + 22, row, colour, name, shape),
            _label(left + 52, row, one_line(name, 100), "start"),
        ]
    return _svg(block.title, y(0) + 46 + 20 * len(block.lines), parts)


def _intervals(block: Intervals) -> str:
    lowest, bottom = -1 if block.signed else 0, 22 * len(block.points) + 8

    def x(value: float) -> float:
        return 400 + 390 * (value - lowest) / (1 - lowest)

    parts = []
    for tick in (lowest + (1 - lowest) * step / 4 for step in range(5)):
        text = f"{tick * 100:+.0f}" if block.signed else percent(tick)
        parts += [_line(x(tick), 0, x(tick), bottom), _label(x(tick), bottom + 12, text if tick else "0")]
    for index, p in enumerate(block.points):
        y = 14 + 22 * index
        parts.append(_label(388, y, one_line(p.label, 56), "end"))
        parts.append(_line(x(p.low), y, x(p.high), y, f'stroke="{_COLOURS[0]}" stroke-width="2"'))
        parts.append(_dot(x(p.value), y, _COLOURS[0], f"{p.label}: {percent(p.value)}"))
    return _svg(block.title, bottom + 26, parts)


def to_html(blocks: Iterable[Block]) -> str:
    title, parts = "", []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"<h2>{_text(block.text)}</h2>" if title else f"<h1>{_text(block.text)}</h1>")
            title = title or block.text
        elif isinstance(block, Paragraph):
            text = f"<strong>{_text(block.text)}</strong>" if block.strong else _text(block.text)
            parts.append(f'<p class="warning">{text}</p>' if block.warning else f"<p>{text}</p>")
        elif isinstance(block, Facts):
            facts = (
                f"<div><dt>{_text(name)}</dt><dd>{_text(value)}</dd></div>" for name, value in block.values.items()
            )
            parts.append(f"<dl>{''.join(facts)}</dl>")
        else:
            parts.append(f"<h3>{_text(block.title)}</h3>" if block.title else "")
            if isinstance(block, Table):
                parts.append(_table(block))
            elif isinstance(block, Diff):
                tags = {"": "span", "-": "del", "+": "ins"}
                parts.append(
                    f"<pre>{''.join(f'<{tags[m]}>{_text(text)}</{tags[m]}>' for m, text in block.pieces)}</pre>"
                )
            else:
                parts.append(_curves(block) if isinstance(block, Curves) else _intervals(block))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{_text(title)}</title><style>{_STYLE}</style></head><body>\n" + "\n".join(parts) + "\n</body></html>\n"
    )
