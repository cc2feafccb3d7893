"""What a large run would cost, shown before it starts."""

from collections.abc import Sequence

from textual.app import App

from workbench.engine.planning.estimate import Estimate
from workbench.reports.blocks import Block, Cell, Name, Paragraph, Table
from workbench.reports.names import ModelNames
from workbench.text import dollars, plural
from workbench.tui.dialogs.base import ConfirmBlocks

_MANY_REQUESTS = 50
_HIGH_COST = 0.10


def _table(estimates: Sequence[Estimate]) -> Table:
    rows: list[list[Cell]] = []
    for estimate in estimates:
        counts = (estimate.needed, estimate.reused, estimate.input_tokens, estimate.output_tokens)
        rows.append([Name(estimate.model), *(f"{count:,}" for count in counts), dollars(estimate.cost)])
    return Table(["", "to make", "reused", "tokens in", "out", "cost, about"], rows, numeric=range(1, 6))


async def approve(app: App[None], estimates: Sequence[Estimate], names: ModelNames, warning: str | None) -> bool:
    """A small run starts without asking."""
    needed = sum(estimate.needed for estimate in estimates)
    cost = sum(estimate.cost or 0 for estimate in estimates)
    if not warning and needed <= _MANY_REQUESTS and cost <= _HIGH_COST:
        return True
    blocks: list[Block] = [Paragraph(warning, "warning")] if warning else []
    blocks += [_table(estimates), Paragraph("x stops a run at any time. Under o, max cost sets a limit.", "muted")]
    return bool(await app.push_screen_wait(ConfirmBlocks(f"Make {plural(needed, 'request')}?", blocks, names)))
