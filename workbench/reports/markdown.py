"""Blocks as Markdown, with foreign text kept as text."""

import re
from collections.abc import Iterable, Sequence

from workbench.reports.blocks import Block, Curves, Facts, Heading, Paragraph, Table
from workbench.text import visible

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "\n": " "}


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]|~<>&\n]|(?<!\w)_|_(?!\w)", lambda m: _ENTITIES.get(m[0], f"\\{m[0]}"), visible(text))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def to_markdown(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    for given in blocks:
        block = given.as_bars() if isinstance(given, Curves) and given.swept else given
        if isinstance(block, Heading):
            parts.append(f"{'##' if parts else '#'} {_escaped(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(f"**{_escaped(block.text)}**" if block.strong else _escaped(block.text))
        elif isinstance(block, Facts):
            parts.append(_escaped(block.text))
        elif isinstance(block, Table):
            rule = "|".join("--:" if index in block.numeric else "---" for index in range(len(block.columns)))
            if block.title:
                parts.append(f"### {_escaped(block.title)}")
            parts.append("\n".join([_row(block.columns), f"|{rule}|", *map(_row, block.rows)]))
    return "\n\n".join(parts) + "\n"
