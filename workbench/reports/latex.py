"""Blocks as a LaTeX document that needs only the standard packages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from workbench.reports.blocks import Block, Facts, Heading, Paragraph, Table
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
    "≈": r"$\approx$",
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
    """pdfLaTeX stops at a character that it has no glyph for, so such a one is given by its number."""
    bare = unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()
    return _SPECIAL.get(char, bare if bare.isalnum() else f"U+{ord(char):04X} ")


def _text(text: str) -> str:
    return re.sub(r"[^ -~]|[&%$#_{}\\~^<>|\[*]", lambda hit: _character(hit[0]), visible(text))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_text, cells)) + r" \\"


def _table(block: Table) -> str:
    layout = "".join("r" if index in block.numeric else "l" for index in range(len(block.columns)))
    parts = [f"\\subsection*{{{_text(block.title)}}}"] if block.title else []
    for first in range(0, len(block.rows), _ROWS_A_PAGE):
        rows = [
            r"\toprule",
            _row(block.columns),
            r"\midrule",
            *map(_row, block.rows[first : first + _ROWS_A_PAGE]),
            r"\bottomrule",
        ]
        parts.append("\n".join([f"\\fit{{\\begin{{tabular}}{{{layout}}}", *rows, "\\end{tabular}}\n"]))
    return "\n".join(parts)


def to_latex(blocks: Iterable[Block]) -> str:
    parts = [_OPENING]
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"\\section*{{{_text(block.text)}}}")
        elif isinstance(block, Paragraph | Facts):
            parts.append(_text(block.text))
        elif isinstance(block, Table):
            parts.append(_table(block))
    return "\n\n".join([*parts, "\\end{document}\n"])
