"""Renders blocks as Markdown. Text from a model or a file is escaped."""

import re
from collections.abc import Iterable, Sequence

from workbench.reports.blocks import Block, Cell, Facts, Heading, Paragraph, Table
from workbench.reports.names import ModelNames
from workbench.reports.rates import cell_text
from workbench.text import visible

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": " "}
_MARKUP = re.compile(r"[\\`*\[\]|~<>&\n]|(?<!\w)_|_(?!\w)")


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), visible(text))


def _row(cells: Sequence[Cell], names: ModelNames) -> str:
    texts = (cell_text(cell, names) for cell in cells)
    return f"| {' | '.join(map(_escaped, texts))} |"


def _table(table: Table, names: ModelNames) -> str:
    rule = "|".join("--:" if index in table.numeric else "---" for index in range(len(table.columns)))
    title = [f"### {_escaped(names.shorten(table.title))}", ""] if table.title else []
    note = ["", _escaped(names.shorten(table.note))] if table.note else []
    rows = (_row(row, names) for row in table.rows)
    return "\n".join([*title, _row(table.columns, names), f"|{rule}|", *rows, *note])


def to_markdown(blocks: Iterable[Block], names: ModelNames) -> str:
    parts: list[str] = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'##' if parts else '#'} {_escaped(block.text)}")
        elif isinstance(block, Paragraph):
            text = _escaped(names.shorten(block.text))
            parts.append(f"**{text}**" if block.tone in ("strong", "good", "bad") else text)
        elif isinstance(block, Facts):
            parts.append(_escaped(block.text))
        elif isinstance(block, Table):
            parts.append(_table(block, names))
    return "\n\n".join(parts) + "\n"
