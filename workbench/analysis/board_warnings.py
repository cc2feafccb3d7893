"""The board's warnings. Each is given once, however many tables it applies to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from workbench.analysis.board import Board, BoardTable
from workbench.text import listed, percent, plural

_Describe = Callable[[Sequence[BoardTable], bool], str]
"""A function that words a warning for these tables. Its second argument says whether to name them."""


class BoardWarning(NamedTuple):
    text: str
    by_table: list[tuple[BoardTable, str]]
    """Each table that the warning applies to, with the wording for that table alone."""


def _scoring_warning(text: str, tables: Sequence[BoardTable], names_tables: bool) -> str:
    return f"{listed([table.name for table in tables])}: {text}" if names_tables else text


def _noise_mismatches(table: BoardTable, names_table: bool) -> Iterator[str]:
    for pool in table.pools:
        if pool.real_noise is not None:
            condition = pool.cell.condition
            data = pool.dataset + (f" with {condition.passages} passages" if "passages" in condition.factors else "")
            column = f"{percent(condition.noise)} column" + (f" of {table.name}" if names_table else "")
            yield f"On {data}, the {column} really has {percent(pool.real_noise)} noise."


def _noise_warning(tables: Sequence[BoardTable], names_tables: bool) -> str:
    mismatches = dict.fromkeys(text for table in tables for text in _noise_mismatches(table, names_tables))
    return f"The documents cannot give every noise rate exactly. {' '.join(mismatches)}"


def _has_relevant_document_last(table: BoardTable) -> bool:
    conditions = (pool.cell.condition for pool in table.pools)
    return any(one.task == "noise" and one.noise == 0.8 and not one.factors for one in conditions)


def _order_warning(tables: Sequence[BoardTable], names_tables: bool) -> str:
    return (
        "At 80% noise, the paper's fixed order puts the relevant document last in every request. "
        "To test other positions, run again with the option --vary set to position=first,middle,last."
    )


def _in_common(table: BoardTable, names_table: bool) -> str:
    fewest = min(table.partial_overlaps)
    count = f"{fewest:,}" if fewest else "none"
    return f"{count} in common" + (f" in {table.name}" if names_table else "")


def _uneven_samples_warning(tables: Sequence[BoardTable], names_tables: bool) -> str:
    failed: Counter[str] = Counter()
    for pool in {id(pool): pool for table in tables for pool in table.pools}.values():  # tables may share a pool
        failed[pool.cell.arm.model] += pool.tally.failed
    counts = "; ".join(_in_common(table, names_tables) for table in tables)
    effect = "A figure with too few questions in common is not ranked."
    if not +failed:
        return f"These models were not asked the same questions ({counts}). {effect}"
    failures = listed([f"{plural(count, 'request')} to {model}" for model, count in (+failed).items()])
    place = "these tables" if len(tables) > 1 else "this table"
    return f"These models did not answer the same questions ({counts}). In {place}, {failures} failed. {effect}"


def _kinds(tables: Sequence[BoardTable]) -> Iterator[tuple[_Describe, list[BoardTable]]]:
    """Yield each kind of warning, with the tables that it applies to."""
    for text in dict.fromkeys(text for table in tables for text in table.warnings):
        yield partial(_scoring_warning, text), [table for table in tables if text in table.warnings]
    yield _uneven_samples_warning, [table for table in tables if table.partial_overlaps]
    yield _noise_warning, [table for table in tables if any(pool.real_noise is not None for pool in table.pools)]
    yield _order_warning, list(filter(_has_relevant_document_last, tables))


def board_warnings(board: Board) -> list[BoardWarning]:
    return [
        BoardWarning(describe(tables, len(board.tables) > 1), [(table, describe([table], False)) for table in tables])
        for describe, tables in _kinds(board.tables)
        if tables
    ]
