"""Renders blocks as text for a terminal. Markup and control characters from a model or a file have no effect."""

import io
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from workbench.reports.blocks import Block
from workbench.reports.layout import lay_out
from workbench.reports.names import ModelNames

_STYLES = {
    "heading": "bold underline",
    "strong": "bold",
    "muted": "dim",
    "good": "green",
    "bad": "red",
    "warning": "yellow",
    "bar": "blue",
    "removed": "red",
    "added": "green",
}


def to_text(blocks: Iterable[Block], names: ModelNames, width: int = 120, styled: bool = False) -> str:
    page = io.StringIO()
    console = Console(file=page, force_terminal=styled, highlight=False, soft_wrap=True)
    for _, line in lay_out(blocks, width, names):
        text = Text.assemble(*((piece.text, _STYLES.get(piece.style, piece.style)) for piece in line))
        text.rstrip()
        console.print(text)
    return page.getvalue()
