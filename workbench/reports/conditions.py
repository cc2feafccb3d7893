"""The line that says under which conditions figures were measured. Every table and chart carries one."""

from collections.abc import Iterable, Sequence

from workbench.analysis.metrics import judges_in
from workbench.analysis.pools import Pool
from workbench.axes import value_as_typed
from workbench.records import Cell
from workbench.scoring import scoring_title


def temperatures(cells: Iterable[Cell]) -> str:
    values = dict.fromkeys(cell.arm.parameters.get("temperature") for cell in cells)
    return ", ".join("model default" if value is None else value_as_typed(value) for value in values)


def conditions_line(data: Iterable[str], scoring: str, cells: Iterable[Cell], judges: Sequence[str]) -> str:
    return (
        f"Data: {', '.join(dict.fromkeys(data))}. Scoring: {scoring}. "
        f"Temperature: {temperatures(cells)}. Judge: {', '.join(judges) or 'none'}."
    )


def conditions_of(pools: Sequence[Pool], scoring: str, in_paper_table: bool = False) -> str:
    title = f"the paper's rules, and for (ours) {scoring_title(scoring)}" if in_paper_table else scoring_title(scoring)
    judges = judges_in(pool.tally for pool in pools)
    return conditions_line((pool.data_title for pool in pools), title, (pool.cell for pool in pools), judges)
