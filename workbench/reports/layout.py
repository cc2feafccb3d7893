"""Lays out blocks as lines of text, for the terminal and the TUI. Names and figures never break across lines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from rich.cells import cell_len

from workbench.reports.blocks import (
    Block,
    Cell,
    Curves,
    Diff,
    Facts,
    Heading,
    Intervals,
    Name,
    Paragraph,
    Rate,
    Table,
    Words,
)
from workbench.reports.names import ModelNames
from workbench.reports.pieces import Line, Piece, named, width_of, wrap
from workbench.reports.rates import MARKS, borderline_text, interval_text, remarks, value_text
from workbench.reports.text_charts import curves_lines, intervals_lines
from workbench.text import visible

_GAP = 2
_NARROWEST_TEXT = 24
_BAR_WIDTH = 16
_HEADING_WIDTHS = (18, 15, 12, 10)
_LEVELS = "▁▂▃▄▅▆▇█"


def _drawn(rate: Rate, as_bar: bool) -> Line:
    if rate.value is None or not rate.is_rate:
        return [Piece(" " * (_BAR_WIDTH + 1 if as_bar else 2))]
    if not as_bar:
        return [Piece(_LEVELS[round(rate.value * (len(_LEVELS) - 1))] + " ", "bar")]
    filled = round(rate.value * _BAR_WIDTH)
    return [Piece("█" * filled, "bar"), Piece("·" * (_BAR_WIDTH - filled) + " ", "muted")]


def rate_pieces(rate: Rate, intervals: bool = True, value_width: int = 0) -> Line:
    pieces = [Piece(value_text(rate.value, rate.is_rate).rjust(value_width), "strong" if rate.n else "muted")]
    extras = [
        Piece(interval_text(rate) if intervals else "", "muted"),
        Piece(MARKS[rate.mark], "muted" if rate.mark == "unranked" else "good"),
        Piece(f"n {rate.n:,}" if rate.show_n and rate.n else "", "muted"),
    ]
    if rate.corrected:
        extras.append(Piece("corrected" if intervals else "→", "muted"))
        extras += [piece._replace(text=piece.text.strip()) for piece in rate_pieces(rate.corrected, intervals)]
    if borderline := borderline_text(rate):
        extras.append(Piece(f"· {borderline}" if intervals else "?", "warning"))
    if left_out := remarks(rate):
        extras.append(Piece(f"· {left_out}" if intervals else "!", "bad"))
    return pieces + [piece._replace(text=f" {piece.text}") for piece in extras if piece.text]


@dataclass(frozen=True, slots=True)
class _Column:
    cells: Sequence[Cell]
    """The cells of the column, starting with its heading."""
    lines: Sequence[Line]
    align_right: bool
    wraps: bool

    @property
    def widest(self) -> int:
        return max(map(width_of, self.lines))

    @property
    def narrowest(self) -> int:
        if not self.wraps:
            return self.widest
        names = (cell_len(piece.text) for line in self.lines for piece in line if piece.style.startswith("#"))
        return min(self.widest, max([_NARROWEST_TEXT, *names]))


def _without_first_space(line: Line) -> Line:
    return [piece._replace(text=piece.text.lstrip()) for piece in line[:1]] + line[1:]


def _column(table: Table, index: int, names: ModelNames, intervals: bool, shaded: bool) -> _Column:
    cells = [table.columns[index], *(row[index] for row in table.rows)]
    rates = [cell for cell in cells if isinstance(cell, Rate)]
    value_width = max((len(value_text(rate.value, rate.is_rate)) for rate in rates), default=0)
    lines = []
    for row, cell in enumerate(cells):
        if isinstance(cell, Rate):
            value, *rest = rate_pieces(cell, intervals, value_width)
            if shaded and not table.bars:
                shade = cell.value if cell.is_rate else None
                lines.append([value._replace(text=f" {value.text} ", shade=shade), *_without_first_space(rest)])
            else:
                lines.append([*_drawn(cell, table.bars), value, *rest])
        elif isinstance(cell, Name):
            lines.append(named(cell.caption, names))
        elif isinstance(cell, Words):
            lines.append([Piece(visible(cell.text), cell.tone)])
        else:
            lines.append([Piece(visible(cell), "" if row else "muted")])
    is_numeric = index in table.numeric
    return _Column(cells, lines, is_numeric and not rates, wraps=not (is_numeric or rates))


def _least_width(columns: Sequence[_Column]) -> int:
    return sum(column.narrowest + _GAP for column in columns) - _GAP


def _widths(columns: Sequence[_Column], room: int) -> list[int]:
    """Return column widths that fit in `room`. The widest text column shrinks first."""
    widths = [column.widest for column in columns]
    for _ in range(sum(widths) + _GAP * (len(widths) - 1) - room):
        spare = [index for index, column in enumerate(columns) if widths[index] > column.narrowest]
        if not spare:
            break
        widths[max(spare, key=widths.__getitem__)] -= 1
    return widths


def _grid(columns: Sequence[_Column], room: int) -> Iterator[Line]:
    widths = _widths(columns, room)
    has_headings = any(width_of(column.lines[0]) for column in columns)
    for row in range(0 if has_headings else 1, len(columns[0].cells)):
        if row and len(columns) > 1 and not any(column.cells[row] for column in columns[1:]):
            continue
        wrapped = [wrap(column.lines[row], max(1, width)) for column, width in zip(columns, widths, strict=True)]
        for parts in zip_longest(*wrapped, fillvalue=Line()):
            line: Line = []
            for column, width, part in zip(columns, widths, parts, strict=True):
                padding = [Piece(" " * (width - width_of(part)))]
                padded = padding + part if column.align_right else part + padding
                line += [piece._replace(cell=column.cells[row]) for piece in padded]
                line.append(Piece(" " * _GAP))
            yield line[:-1]


def _transposed(table: Table) -> Table:
    headings, *rows = zip(table.columns, *table.rows, strict=True)
    columns = ["", *(cell for cell in headings[1:] if isinstance(cell, str | Name))]
    return Table(columns, rows, table.title, range(1, len(columns)))


def _with_shorter_headings(columns: Sequence[_Column], names: ModelNames) -> Iterator[list[_Column]]:
    """Yield the columns with shorter and shorter model names as headings, for as long as those names all differ."""
    heads = (column.cells[0] for column in columns)
    captions = {index: head.caption for index, head in enumerate(heads) if isinstance(head, Name)}
    for width in _HEADING_WIDTHS:
        headings = {index: names.abridge(caption, width) or "" for index, caption in captions.items()}
        if len(set(headings.values()) - {""}) < len(headings):
            return
        shorter = list(columns)
        for index, heading in headings.items():
            line = [Piece(visible(heading), names.first_colour(captions[index]) or "")]
            shorter[index] = replace(columns[index], lines=[line, *columns[index].lines[1:]])
        yield shorter


def _in_parts(columns: Sequence[_Column], room: int) -> Iterator[list[_Column]]:
    """Split the columns into groups that fit in `room`. Each group repeats the first column."""
    part = [columns[0]]
    for column in columns[1:]:
        if len(part) > 1 and _least_width([*part, column]) > room:
            yield part
            part = [columns[0]]
        part.append(column)
    yield part


def table_lines(table: Table, width: int, names: ModelNames, interactive: bool) -> Iterator[Line]:
    """Yield the lines of a table.

    A table that is too wide is transposed, or else printed in parts. In an interactive table, the cursor can show each
    interval, so the intervals are hidden instead, and long model names in headings are shortened.
    """

    def columns_of(shape: Table, intervals: bool = True) -> list[_Column]:
        return [_column(shape, index, names, intervals, interactive) for index in range(len(shape.columns))]

    without_bars = replace(table, bars=False)
    has_rates = any(isinstance(cell, Rate) for row in table.rows for cell in row)
    upright = columns_of(without_bars, intervals=not interactive)
    candidates = [columns_of(table), columns_of(without_bars), upright]
    if interactive:
        candidates += _with_shorter_headings(upright, names)
    elif has_rates and all(isinstance(row[0], Name) for row in table.rows):
        candidates.append(columns_of(_transposed(table)))
    for columns in candidates:
        if _least_width(columns) <= width:
            yield from _grid(columns, width)
            return
    for number, part in enumerate(_in_parts(upright, width)):
        if number:
            yield []
        yield from _grid(part, width)


def _meanings_of_signs(rows: Sequence[Line]) -> Iterator[str]:
    """Yield a legend for the signs that stand for a rate's remarks where those do not fit."""

    def rates_with(sign: str) -> list[Rate]:
        cells = (piece.cell for row in rows for piece in row if piece.text.strip() == sign)
        return [cell for cell in cells if isinstance(cell, Rate)]

    if rates_with("?"):
        yield '"?" marks a figure that borderline verdicts could move past its interval.'
    if marked := rates_with("!"):
        rates = [*marked, *(rate.corrected for rate in marked if rate.corrected)]
        reasons = {
            "leaves out failed requests": any(rate.failed for rate in rates),
            "leaves out unscored responses": any(rate.unscored for rate in rates),
            "comes from a run that stopped early": any(rate.stopped_early for rate in rates),
            "depends on a weak judge": any(rate.doubtful for rate in rates),
        }
        yield f'"!" marks a figure that {", or ".join(reason for reason, applies in reasons.items() if applies)}.'


def _diff_lines(diff: Diff, width: int) -> list[Line]:
    styles = {"": "", "-": "removed", "+": "added"}
    brackets = {"": "{}", "-": "[-{}-]", "+": "[+{}+]"}
    return wrap([Piece(brackets[mark].format(visible(text)), styles[mark]) for mark, text in diff.pieces], width)


def lay_out(
    blocks: Iterable[Block], width: int, names: ModelNames, interactive: bool = False
) -> Iterator[tuple[Block, Line]]:
    """Yield each line with the block that it comes from."""
    previous: Block | None = None
    for block in blocks:
        if isinstance(block, Heading):
            lines = wrap([Piece(visible(block.text), "heading")], width)
        elif isinstance(block, Paragraph):
            lines = wrap(named(block.text, names, block.tone), width)
        elif isinstance(block, Facts):
            lines = wrap([Piece(visible(block.text), "muted")], width)
        elif isinstance(block, Table | Diff):
            lines = wrap(named(block.title, names, "strong"), width) if block.title else []
            if isinstance(block, Diff):
                lines += _diff_lines(block, width)
            else:
                rows = list(table_lines(block, width, names, interactive))
                note = " ".join(filter(None, [block.note, *_meanings_of_signs(rows)]))
                lines += [*rows, *(wrap(named(note, names, "muted"), width) if note else ())]
        elif isinstance(block, Curves):
            lines = [*wrap(named(block.title, names, "strong"), width), *curves_lines(block, width, names)]
        elif isinstance(block, Intervals) and not block.repeats_bars:
            lines = [*wrap(named(block.title, names, "strong"), width), *intervals_lines(block, width, names)]
        else:
            continue
        follows_closely = isinstance(previous, Heading) or isinstance(block, Paragraph | Facts)
        if previous and not follows_closely:
            yield previous, []
        yield from ((block, line) for line in lines)
        previous = block
