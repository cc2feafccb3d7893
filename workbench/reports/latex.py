"""Renders blocks as a LaTeX document that needs only the standard packages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from workbench.reports.blocks import Block, Cell, Facts, Heading, Paragraph, Table
from workbench.reports.names import ModelNames
from workbench.reports.rates import cell_text
from workbench.text import visible

_SPECIAL = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "–": "--",
    "−": "$-$",
    "·": r"$\cdot$",
    "★": r"$\star$",
    "☆": r"$\circ$",
    "→": r"$\rightarrow$",
    "…": r"\ldots{}",
    "✓": "",
    "✗": "",
}
_OPENING = (
    "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{booktabs,graphicx}\n"
    "\\setlength{\\parindent}{0pt}\\setlength{\\parskip}{1ex}\n"
    "\\newcommand{\\fit}[1]{\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{#1}}\n"
    "\\begin{document}"
)
_ROWS_A_PAGE = 45


def _character(char: str) -> str:
    """Return LaTeX for a character. pdfLaTeX fails on one that has no glyph, so its code point is written instead."""
    bare = unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()
    return _SPECIAL.get(char, bare if bare.isalnum() else f"U+{ord(char):04X} ")


def _text(text: str) -> str:
    return re.sub(r"[^ -~]|[&%$#_{}\\~^<>|\[*]", lambda hit: _character(hit[0]), visible(text))


def _row(cells: Sequence[Cell], names: ModelNames) -> str:
    texts = (cell_text(cell, names) for cell in cells)
    return " & ".join(map(_text, texts)) + r" \\"


def _table(table: Table, names: ModelNames) -> str:
    alignment = "".join("r" if index in table.numeric else "l" for index in range(len(table.columns)))
    parts = [f"\\subsection*{{{_text(names.shorten(table.title))}}}"] if table.title else []
    for first in range(0, len(table.rows), _ROWS_A_PAGE):
        rows = [_row(row, names) for row in table.rows[first : first + _ROWS_A_PAGE]]
        ruled = [r"\toprule", _row(table.columns, names), r"\midrule", *rows, r"\bottomrule"]
        parts.append("\n".join([f"\\fit{{\\begin{{tabular}}{{{alignment}}}", *ruled, "\\end{tabular}}\n"]))
    return "\n".join(parts)


def to_latex(blocks: Iterable[Block], names: ModelNames) -> str:
    parts = [_OPENING]
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"\\section*{{{_text(block.text)}}}")
        elif isinstance(block, Paragraph):
            parts.append(_text(names.shorten(block.text)))
        elif isinstance(block, Facts):
            parts.append(_text(block.text))
        elif isinstance(block, Table):
            parts.append(_table(block, names))
    return "\n\n".join([*parts, "\\end{document}\n"])
