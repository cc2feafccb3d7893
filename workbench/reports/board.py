"""Builds the blocks of the board."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from workbench.analysis.board import Board, BoardTable, Entry, Gap
from workbench.analysis.board_warnings import board_warnings
from workbench.analysis.metrics import Figure, judges_in
from workbench.analysis.pools import Pool
from workbench.reports.audits import citations
from workbench.reports.blocks import Block, Cell, Chart, Facts, Heading, Name, Paragraph, Rate, Table, Words
from workbench.reports.charts import Plotted, charts
from workbench.reports.conditions import conditions_line, conditions_of
from workbench.reports.names import ModelNames, without_default_prompt
from workbench.reports.rates import rate_of, responses_behind, with_n
from workbench.reports.scorecard import overridden_sentences
from workbench.scoring import scoring_title
from workbench.suites import condition_title, task_of
from workbench.suites.rgb.published import CITATION, CONDITIONS
from workbench.text import listed, local_time, now, per_thousand, seconds

FEWEST_FOR_A_STAR = 10
_MEANINGS = {
    "best": "★ marks your best figure.",
    "level": "☆ marks figures that are not clearly worse.",
    "unranked": "† marks figures that have too little evidence to be ranked.",
}
_MOST_RUNS_LISTED = 12


def _is_ranked(column: Sequence[Entry | None]) -> bool:
    """Return whether the column gets stars. It gets none if the best has too few samples, or if all are tied."""
    entries = [entry for entry in column if entry and entry.figure.n]
    has_enough_samples = any(entry.best and entry.figure.n >= FEWEST_FOR_A_STAR for entry in entries)
    return has_enough_samples and not all(entry.best for entry in entries)


def _rate(entry: Entry, ranked: bool) -> Rate:
    cell = entry.pool.cell
    title = f"{cell.arm.model} · {condition_title(cell.condition)}"
    if entry.figure.scoring != "final":
        title += f" · listed by {scoring_title('final')}, not {scoring_title(entry.figure.scoring)}"
    rate = rate_of(entry.figure, responses_behind(entry.figure, entry.pool.selection, title))
    if not ranked or not entry.figure.n or entry.beaten:
        return rate
    if entry.figure.n < FEWEST_FOR_A_STAR or not (entry.best or entry.level):
        return replace(rate, mark="unranked")
    return replace(rate, mark="best" if entry.best else "level")


def _table(board_table: BoardTable, with_costs: bool) -> Table:
    ranked = [_is_ranked(column) for column in zip(*(line.entries for line in board_table.lines), strict=True)]
    has_times = with_costs and any(line.latency for line in board_table.lines)
    has_costs = (
        with_costs
        and any(line.cost is not None for line in board_table.lines)
        and {line.cost for line in board_table.lines} != {0}
    )
    rows = []
    for line in board_table.lines:
        row: list[Cell] = [Name(without_default_prompt(line.caption))]
        for entry, gap, is_ranked in zip(line.entries, line.gaps, ranked, strict=True):
            row.append(_rate(entry, is_ranked) if entry and not gap else Words("  –", "muted", gap))
        if has_times:
            row.append(Words(seconds(line.latency), "muted"))
        if has_costs:
            row.append(Words(per_thousand(line.cost), "muted"))
        rows.append(row)
    columns = ["model", *board_table.columns, *["mean time"] * has_times, *["cost/1,000"] * has_costs]
    for model, figures in board_table.published.items():
        cells = [Words(f"{100 * one.value:.4g}%", "muted") if one else "" for one in figures]
        rows.append([Words(f"{model} (paper)", "muted"), *cells, *[""] * (has_times + has_costs)])
    marks = {cell.mark for row in rows for cell in row if isinstance(cell, Rate)}
    notes = [conditions_of(board_table.pools, board_table.scoring, bool(board_table.published))]
    notes += [meaning for mark, meaning in _MEANINGS.items() if mark in marks]
    table = Table(columns, rows, board_table.title, range(1, len(columns)), note=" ".join(notes))
    return with_n(replace(table, second_half=board_table.paper_columns and 1 + board_table.paper_columns))


def what_would_fill(gap: Gap) -> str:
    return "a judge" if gap.condition is None else f"a run of {condition_title(gap.condition)}"


def _blanks(board_table: BoardTable) -> Iterator[Paragraph]:
    needs: dict[str, Gap] = {}
    for line in board_table.lines:
        needs |= {column: gap for column, gap in zip(board_table.columns, line.gaps, strict=True) if gap}
    by_judge = [column for column, gap in needs.items() if gap.needs_judge]
    by_run = [column for column in board_table.columns if column in needs and column not in by_judge]
    sentences = []
    if by_judge:
        sentences.append(f"The blank cells under {listed(by_judge)} need a judge's verdict on every response.")
    if by_run:
        closed_book = all(gap.condition and gap.condition.closed_book for gap in map(needs.__getitem__, by_run))
        state = "need a closed-book run" if closed_book else "have not been run"
        sentences.append(f"The blank cells under {listed(by_run)} {state}.")
    if sentences:
        yield Paragraph(" ".join(sentences), "muted")


def _note_on(tables: Iterable[Table], text: str) -> Paragraph:
    return Paragraph(text, "muted", [(table, text) for table in tables])


def board_table_blocks(board: Board, in_full: bool = True) -> Iterator[Block]:
    """Yield the board's tables and notes. `in_full` adds latency, cost and the legends of the columns."""
    last_with_false_documents = next(
        (table for table in reversed(board.tables) if any(task_of(pool.cell.condition).plants for pool in table.pools)),
        None,
    )
    warnings = board_warnings(board)
    tables = {id(one): _table(one, with_costs=in_full and not one.published) for one in board.tables}
    published = [tables[id(one)] for one in board.tables if one.published]
    for board_table in board.tables:
        yield tables[id(board_table)]
        if in_full and board_table.legend:
            yield Paragraph(
                "; ".join(f"{title}: {about}" for title, about in board_table.legend.items()) + ".", "muted"
            )
        if published and published[0] is tables[id(board_table)]:
            yield _note_on(published, f"Rows marked (paper) are from {CITATION}. They used {CONDITIONS}.")
        yield from _blanks(board_table)
        for text, by_table in warnings:
            first_table, _ = by_table[0]
            if first_table is board_table:
                yield Paragraph(text, "warning", [(tables[id(one)], own_text) for one, own_text in by_table])
        if in_full and board_table is last_with_false_documents:
            yield from overridden_sentences(board.overridden)
    yield from citations(board.audits)
    yield _note_on(tables.values(), " ".join(["Brackets show the 95% interval.", *board.notes]))


def _facts(board: Board, names: ModelNames) -> Facts:
    runs = ", ".join(map(str, board.runs))
    if len(board.runs) > _MOST_RUNS_LISTED:
        runs = f"{len(board.runs)}, from {board.runs[0]} to {board.runs[-1]}"
    return Facts(
        {
            "date": local_time(now()),
            "runs": runs,
            "data": ", ".join(dict.fromkeys(pool.dataset for pool in board.pools)),
            "models": names.legend(dict.fromkeys(pool.cell.arm.model for pool in board.pools)),
            "scoring": scoring_title(board.scoring),
        }
    )


def _chart_note(board: Board, headline: Sequence[tuple[Pool, Figure]]) -> str:
    """Return the conditions of a dataset's charts. A judge is named only if the figures' scoring uses one."""
    scorings = dict.fromkeys(figure.scoring for _, figure in headline)
    titles = ("the paper's rules" if board.paper and name == "exact" else scoring_title(name) for name in scorings)
    judges = judges_in(pool.tally for pool, figure in headline if figure.scoring not in ("exact", "fuzzy"))
    data = (pool.data_title for pool, _ in headline)
    sizes = sorted({figure.n for _, figure in headline})
    n = " to ".join(f"{size:,}" for size in dict.fromkeys((sizes[0], sizes[-1])))
    return f"{conditions_line(data, ', '.join(titles), (pool.cell for pool, _ in headline), judges)} n: {n}."


def board_charts(board: Board) -> Iterator[Chart]:
    """Yield the charts of each dataset. Different datasets never share a chart."""
    by_data = defaultdict(list)
    for pool, figure in board.headline:
        by_data[pool.data_title, pool.language].append((pool, figure))
    for (data, _), headline in by_data.items():
        note = _chart_note(board, headline)
        plotted = [Plotted(figure, pool.selection, pool.tally.cost) for pool, figure in headline]
        for chart in charts(plotted, note):
            yield replace(chart, title=f"{chart.title} · {data}") if len(by_data) > 1 else chart


def board_blocks(board: Board, names: ModelNames) -> Iterator[Block]:
    yield Heading("Board")
    if not board.tables:
        yield Paragraph("There are no responses yet.")
        return
    yield from board_table_blocks(board)
    yield _facts(board, names)
    yield from board_charts(board)
