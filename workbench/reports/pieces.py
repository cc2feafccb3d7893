"""Lines of styled text, and how they wrap."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from workbench.reports.blocks import Cell
from workbench.reports.names import ModelNames
from workbench.text import visible

# A figure stays with its interval and its unit, and a caption's setting with its value:
# "85% (64–95)", "0.52 s", "n 20" and "· prompt cautious" are each one word.
_WORD = re.compile(
    r"\n|(?:\bn |· (?:[a-z_]+ (?=\S+(?: ·|$)))?)?[\S\xa0]+(?: (?:\([^()\n]{1,18}\)[^\s]*|s\b[^\s]*))? *| +"
)


class Piece(NamedTuple):
    text: str
    style: str = ""
    """A tone, "heading", "bar", "removed", "added", or a model's colour."""
    cell: Cell | None = None
    """The table cell that this piece belongs to."""
    shade: float | None = None
    """The rate that determines the shade of the background, on screens that shade cells."""


Line = list[Piece]


def width_of(line: Iterable[Piece]) -> int:
    return sum(cell_len(piece.text) for piece in line)


def named(text: str, names: ModelNames, style: str = "") -> Line:
    parts = names.split(text)
    return [Piece(visible(part), (model and names.colour(model)) or style) for part, model in parts if part]


def wrap(line: Line, width: int) -> list[Line]:
    """Wrap a line at spaces. A word is split only if it is longer than the whole width."""
    whole = "".join(piece.text for piece in line)
    if "\n" not in whole and cell_len(whole) <= width:
        return [line]
    styles = [piece.style for piece in line for _ in piece.text]
    lines: list[Line] = [[]]
    for word in _WORD.finditer(whole):
        if word[0] == "\n":
            lines.append([])
            continue
        start = word.start()
        for chunk in chop_cells(word[0], width) if cell_len(word[0].rstrip()) > width else [word[0]]:
            if lines[-1] and width_of(lines[-1]) + cell_len(chunk.rstrip()) > width:
                lines.append([])
            _append(lines[-1], chunk, styles[start : start + len(chunk)])
            start += len(chunk)
    return [[*own[:-1], own[-1]._replace(text=own[-1].text.rstrip())] if own else own for own in lines]


def _append(line: Line, text: str, styles: Sequence[str]) -> None:
    for character, style in zip(text, styles, strict=True):
        if line and line[-1].style == style:
            line[-1] = Piece(line[-1].text + character, style)
        else:
            line.append(Piece(character, style))
