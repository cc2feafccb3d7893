"""The board's warnings. Each is given once, however many tables it applies to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.analysis.board import Board, BoardTable
from workbench.text import listed, percent, plural


class BoardWarning(NamedTuple):
    text: str
    tables: Sequence[BoardTable]


def _scoring_warnings(board: Board) -> Iterator[BoardWarning]:
    tables_by_text = defaultdict(list)
    for table in board.tables:
        for text in table.warnings:
            tables_by_text[text].append(table)
    for text, tables in tables_by_text.items():
        place = f"{listed([table.name for table in tables])}: " if len(board.tables) > 1 else ""
        yield BoardWarning(place + text, tables)


def _noise_mismatches(table: BoardTable, names_table: bool) -> Iterator[str]:
    for pool in table.pools:
        if pool.real_noise is not None:
            condition = pool.cell.condition
            data = pool.dataset + (f" with {condition.passages} passages" if "passages" in condition.factors else "")
            column = f"{percent(condition.noise)} column" + (f" of {table.name}" if names_table else "")
            yield f"On {data}, the {column} really has {percent(pool.real_noise)} noise."


def _noise_warning(board: Board) -> BoardWarning | None:
    tables = [table for table in board.tables if any(pool.real_noise is not None for pool in table.pools)]
    if not tables:
        return None
    mismatches = dict.fromkeys(text for table in tables for text in _noise_mismatches(table, len(board.tables) > 1))
    return BoardWarning(f"The documents cannot give every noise rate exactly. {' '.join(mismatches)}", tables)


def _has_relevant_document_last(table: BoardTable) -> bool:
    conditions = (pool.cell.condition for pool in table.pools)
    return any(one.task == "noise" and one.noise == 0.8 and not one.factors for one in conditions)


def _order_warning(board: Board) -> BoardWarning | None:
    tables = list(filter(_has_relevant_document_last, board.tables))
    text = (
        "At 80% noise, the paper's fixed order puts the relevant document last in every request. "
        "To test other positions, give the option --vary the value position=first,middle,last."
    )
    return BoardWarning(text, tables) if tables else None


def _in_common(table: BoardTable, names_table: bool) -> str:
    fewest = min(table.partial_overlaps)
    count = f"{fewest:,}" if fewest else "none"
    return f"{count} in common" + (f" in {table.name}" if names_table else "")


def _uneven_samples_warning(board: Board) -> BoardWarning | None:
    tables = [table for table in board.tables if table.partial_overlaps]
    if not tables:
        return None
    failed: Counter[str] = Counter()
    for pool in {id(pool): pool for table in tables for pool in table.pools}.values():  # tables may share a pool
        failed[pool.cell.arm.model] += pool.tally.failed
    failures = listed([f"{plural(count, 'request')} to {model}" for model, count in (+failed).items()])
    cause = "These models did not answer" if +failed else "These models were not asked"
    counts = "; ".join(_in_common(table, len(board.tables) > 1) for table in tables)
    sentences = [f"{cause} the same questions ({counts}).", "A figure with too few in common gets no mark."]
    if +failed:
        sentences.insert(1, f"{failures} failed.")
    return BoardWarning(" ".join(sentences), tables)


def board_warnings(board: Board) -> list[BoardWarning]:
    others = (_uneven_samples_warning(board), _noise_warning(board), _order_warning(board))
    return [*_scoring_warnings(board), *filter(None, others)]
