"""The line that says under which conditions figures were measured. Every table and chart carries one."""

from collections.abc import Iterable, Sequence

from workbench.analysis.metrics import judges_in
from workbench.analysis.pools import Pool
from workbench.axes import value_as_typed
from workbench.records import Cell, Condition
from workbench.scoring import scoring_title
from workbench.text import plural


def temperatures(cells: Iterable[Cell]) -> str:
    values = dict.fromkeys(cell.arm.parameters.get("temperature") for cell in cells)
    return ", ".join("model default" if value is None else value_as_typed(value) for value in values)


def _order_of(condition: Condition) -> str:
    if position := condition.factors.get("position"):
        return f"relevant {position}"
    return "shuffled" if "seed" in condition.factors else "the paper's fixed order"


def _document_orders(cells: Iterable[Cell]) -> str:
    """Return a sentence on the order of the documents, if some requests mix relevant ones with noise."""
    orders = dict.fromkeys(_order_of(cell.condition) for cell in cells if 0 < (cell.condition.noise or 0) < 1)
    return f" Documents: {', '.join(orders)}." if orders else ""


def conditions_line(data: Iterable[str], scoring: str, cells: Iterable[Cell], judges: Sequence[str]) -> str:
    cells = list(cells)
    return (
        f"Data: {', '.join(dict.fromkeys(data))}. Scoring: {scoring}. "
        f"Temperature: {temperatures(cells)}. Judge: {', '.join(judges) or 'none'}.{_document_orders(cells)}"
    )


def conditions_of(pools: Sequence[Pool], scoring: str, in_paper_table: bool = False) -> str:
    title = f"the paper's rules, and for (ours) {scoring_title(scoring)}" if in_paper_table else scoring_title(scoring)
    judges = judges_in(pool.tally for pool in pools)
    if judges and scoring in ("exact", "fuzzy"):
        judges[-1] += " (used only in a judge's own columns)"
    line = conditions_line((pool.data_title for pool in pools), title, (pool.cell for pool in pools), judges)
    labelled = sum(count for pool in pools for opinions, count in pool.tally.each() if opinions.label)
    return f"{line} Labels decide {plural(labelled, 'response')}." if labelled and scoring == "final" else line
