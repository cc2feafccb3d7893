"""Blocks for the terminal, as Rich objects that hold no markup and no control characters."""

import re
from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.measure import Measurement
from rich.table import Table as RichTable
from rich.text import Text

from workbench.reports.blocks import Block, Curves, Facts, Heading, Paragraph, Table
from workbench.text import visible


def _broken(figure: str) -> str:
    """A rate and its count above, and its interval below."""
    return re.sub(r"(.+) (\([^()]+\))( .+)", r"\1\3\n\2", figure)


class _Table:
    """Where it is too wide, every figure of several parts breaks at the same place, so that rows stay even."""

    def __init__(self, block: Table) -> None:
        self._block = block
        self._rows = [[visible(cell) for cell in row] for row in (block.columns, *block.rows)]
        self._width = sum(max(map(cell_len, column)) + 2 for column in zip(*self._rows, strict=True)) - 2

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(min(self._width, options.max_width), self._width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RichTable]:
        numeric = self._block.numeric
        broken = numeric if self._width > options.max_width else ()
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, column in enumerate(self._rows[0]):
            table.add_column(Text(column), justify="right" if index in numeric else "left", overflow="fold")
        for row in self._rows[1:]:
            table.add_row(*(Text(_broken(c) if i in broken else c) for i, c in enumerate(row)))
        yield table


def renderables(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    """A sweep is drawn as bars. Other charts are left out: the tables hold the same figures."""
    previous: Block | None = None
    for given in blocks:
        block = Paragraph(given.text) if isinstance(given, Facts) else given
        block = block.as_bars() if isinstance(block, Curves) and block.swept else block
        if not isinstance(block, Heading | Paragraph | Table):
            continue
        if previous and not (isinstance(block, Paragraph) and isinstance(previous, Paragraph | Heading)):
            yield Text()
        previous = block
        if isinstance(block, Table):
            if block.title:
                yield Text(visible(block.title), "bold")
            yield _Table(block)
        else:
            style = "bold underline" if isinstance(block, Heading) else "bold" if block.strong or block.warning else ""
            yield Text(visible(block.text), style)
