"""Blocks for the terminal, as Rich objects that hold no markup and no control characters."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from workbench.reports.blocks import Block, Heading, Paragraph, Table
from workbench.text import visible


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(block.columns):
        table.add_column(Text(visible(column)), justify="right" if index in block.numeric else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(visible(cell)) for cell in row))
    return table


def renderables(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    """Charts are left out: the tables hold the same figures."""
    previous: Block | None = None
    for block in blocks:
        if not isinstance(block, Heading | Paragraph | Table):
            continue
        if previous and not (isinstance(block, Paragraph) and isinstance(previous, Paragraph | Heading)):
            yield Text()
        previous = block
        if isinstance(block, Table):
            if block.title:
                yield Text(visible(block.title), "bold")
            yield _table(block)
        else:
            style = "bold underline" if isinstance(block, Heading) else "bold" if block.strong else ""
            yield Text(visible(block.text), style)
