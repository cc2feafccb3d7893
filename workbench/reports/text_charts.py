"""Drawing charts with characters. Letters and shapes carry the meaning, so they need no colour."""

from collections.abc import Iterator
from string import ascii_uppercase

from rich.cells import cell_len, set_cell_size

from workbench.reports.blocks import Curves, Intervals, Point
from workbench.reports.names import ModelNames
from workbench.reports.pieces import Line, Piece, named, wrap
from workbench.text import percent, points, visible

_STEPS = 10  # rows between 0% and 100%
_MARGIN = 6
_WIDEST_PLOT = 72


def _row_of(rate: float) -> int:
    return round(rate * _STEPS)


def _columns_of_ticks(chart: Curves, room: int) -> dict[str, int]:
    """Return the first column of each tick. Ticks are to scale, but are moved apart as far as their points need."""
    widths = {
        tick: 1 + max(cell_len(tick), sum(point.x == tick for line in chart.lines.values() for point in line))
        for tick in chart.ticks
    }
    spare = max(0, room - max(widths.values()))
    columns = {}
    free_from = 0
    still_needed = sum(widths.values())
    for tick, position in chart.ticks.items():
        columns[tick] = max(free_from, min(round(position * spare), room - still_needed))
        free_from = columns[tick] + widths[tick]
        still_needed -= widths[tick]
    return columns


def curves_lines(chart: Curves, width: int, names: ModelNames) -> Iterator[Line]:
    """Draw each point as its line's letter, on a vertical stroke that spans its interval."""
    room = min(_WIDEST_PLOT, width - _MARGIN - 1)
    columns = _columns_of_ticks(chart, room)
    grid: dict[tuple[int, int], Piece] = {}
    next_column = dict(columns)
    legend: Line = []
    for number, (caption, line) in enumerate(chart.lines.items()):
        letter = ascii_uppercase[number % len(ascii_uppercase)]
        colour = names.first_colour(caption) or "strong"
        legend += [Piece(f"{letter}\xa0", colour), *named(caption, names), Piece("   ")]
        for point in line:
            column = next_column[point.x]
            next_column[point.x] += 1
            grid |= {(row, column): Piece("│", "muted") for row in range(_row_of(point.low), _row_of(point.high) + 1)}
            grid[_row_of(point.value), column] = Piece(letter, colour, point.cell)
    for row in range(_STEPS, -1, -1):
        label = f"{percent(row / _STEPS):>4} ┤ " if row % 5 == 0 else "     │ "
        yield [Piece(label, "muted"), *(grid.get((row, column), Piece(" ")) for column in range(room))]
    yield [Piece("     └" + "─" * (room + 1), "muted")]
    labels = ""
    for tick, column in columns.items():
        labels = set_cell_size(labels, column) + visible(tick)
    yield [Piece(" " * (_MARGIN + 1) + set_cell_size(labels, room), "muted")]
    yield from wrap([Piece(f"{chart.x_title}. ", "muted"), *legend, Piece("│\xa095%\xa0interval", "muted")], width)


def intervals_lines(chart: Intervals, width: int, names: ModelNames) -> Iterator[Line]:
    """Draw each estimate as a dot on a horizontal stroke that spans its interval."""
    labels = [names.shorten(visible(point.label)) for point in chart.points]
    label_width = min(max(map(cell_len, labels)), width // 2)
    room = max(5, min(41, width - label_width - 8)) | 1
    lowest = -1 if chart.signed else 0

    def column_of(value: float) -> int:
        return round((value - lowest) / (1 - lowest) * (room - 1))

    def stroke(point: Point) -> Line:
        marks = ["┊" if chart.signed and column == column_of(0) else " " for column in range(room)]
        low, dot, high = map(column_of, (point.low, point.value, point.high))
        marks[low : high + 1] = ("┼" if mark == "┊" else "─" for mark in marks[low : high + 1])
        colour = names.first_colour(point.label) or "bar"
        return [
            Piece("".join(marks[:dot]), "muted"),
            Piece("●", colour, point.cell),
            Piece("".join(marks[dot + 1 :]), "muted"),
        ]

    for label, point in zip(labels, chart.points, strict=True):
        value = f"{int(points(point.value)):+}".replace("+0", "0") if chart.signed else percent(point.value)
        yield [Piece(set_cell_size(label, label_width)), Piece(f" {value:>4} ", "strong"), *stroke(point)]
    left, middle, right = ("-100", "0", "+100") if chart.signed else ("0%", "50%", "100%")
    half = room // 2
    scale = left.ljust(half - len(middle) // 2) + middle + right.rjust(half - len(middle) // 2)
    yield [Piece(" " * (label_width + 6) + scale[: width - label_width - 6], "muted")]
