"""Renders blocks as LaTeX tables with captions and labels, for a document to include with \\input."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from workbench.reports.blocks import Block, Cell, Facts, Heading, Name, Paragraph, Rate, Table
from workbench.reports.names import ModelNames
from workbench.reports.rates import cell_text, rate_text, value_text
from workbench.text import one_line, points, visible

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
    "-": "-{}",  # two hyphens would become a dash
    "–": "--",
    "−": "$-$",
    "·": r"$\cdot$",
    "★": "Bold type",
    "☆": "Underlining",
    "→": r"$\rightarrow$",
    "†": r"$\dagger$",
    "\xa0": "~",
    "…": r"\ldots{}",
    "✓": "",
    "✗": r"$\times$",
    "≈": r"$\approx$",
}
_OPENING = (
    "% Include this file with \\input. It needs the packages booktabs and graphicx.\n"
    "% For text in other scripts, such as Chinese, compile with XeLaTeX or LuaLaTeX and load ctex or a suitable font.\n"
    "\\providecommand{\\fitwidth}[1]{\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{#1}}"
)
_MARKED = {"best": r"\textbf{%s}", "level": r"\underline{%s}", "unranked": r"%s$^\dagger$", "": "%s"}
_BORDERLINE = "Square brackets show how far the figure could move if the borderline responses were labelled."
_ROWS_A_PAGE = 22


def _character(char: str) -> str:
    """Return LaTeX for a character. Letters of any script stay, and an unknown symbol becomes its code point."""
    is_kept = char.isalnum() or unicodedata.category(char)[0] in "PM" or char in "€£¥°±×"
    return _SPECIAL.get(char, char if is_kept else f"U+{ord(char):04X} ")


def _text(text: str) -> str:
    composed = unicodedata.normalize("NFC", visible(text))
    return re.sub(r"[^ -~]|[&%$#_{}\\~^<>|\[*]|-(?=-)", lambda hit: _character(hit[0]), composed)


def _cell(cell: Cell, names: ModelNames) -> str:
    """Return a cell. A rate has its interval and remarks in small print below it, which keeps the table narrow."""
    if not isinstance(cell, Rate) or cell.value is None:
        return _text(cell_text(cell, names).strip())
    value = _MARKED[cell.mark] % _text(value_text(cell.value, cell.is_rate))
    details = rate_text(replace(cell, mark="", borderline_range=None)).partition(" ")[2].split(", ")
    if cell.borderline_range:
        details.append(f"[{'–'.join(map(points, cell.borderline_range))}]")
    lines = [value, *(f"{{\\scriptsize {_text(detail)}}}" for detail in details if detail)]
    return "\\begin{tabular}[t]{@{}r@{}}" + "\\\\[-0.2ex]".join(lines) + "\\end{tabular}"


def _row(cells: Sequence[Cell], names: ModelNames) -> str:
    return " & ".join(_cell(cell, names) for cell in cells) + r" \\"


def _column_groups(table: Table) -> list[list[int]]:
    """Return the columns of each block. A wide table is divided, so that its type need not shrink."""
    every = list(range(len(table.columns)))
    if not 1 < table.second_half < len(every):
        return [every]
    last = every[-1:] if table.columns[-1] == "n" else []
    return [every[: table.second_half] + last, [0, *every[table.second_half :]]]


def _block(table: Table, rows: Sequence[Sequence[Cell]], columns: Sequence[int], names: ModelNames) -> str:
    alignment = "".join("r" if index in table.numeric else "l" for index in columns)
    lines = [r"\toprule", _row([table.columns[index] for index in columns], names), r"\midrule"]
    filled = [row for row in rows if any(cell_text(row[index], names) for index in columns[1:])]
    for before, row in zip([None, *filled], filled, strict=False):
        if before and isinstance(before[0], Name) and not isinstance(row[0], Name):  # the published rows begin
            lines.append(r"\midrule")
        lines.append(_row([row[index] for index in columns], names))
    return "\n".join([f"\\fitwidth{{\\begin{{tabular}}{{{alignment}}}", *lines, r"\bottomrule", r"\end{tabular}}"])


def _table(table: Table, caption: str, label: str, notes: Sequence[str], names: ModelNames) -> Iterator[str]:
    """Yield a float for each page of the table."""
    caption = re.sub(r" · n ([\d,]+)$", " (n\xa0=\xa0\\1)", caption).replace(" · ", ", ")
    if any(isinstance(cell, Rate) and cell.borderline_range for row in table.rows for cell in row):
        notes = [*notes, _BORDERLINE]
    rows_a_page = _ROWS_A_PAGE * 2 // 3 if table.second_half else _ROWS_A_PAGE
    for page, first in enumerate(range(0, len(table.rows), rows_a_page), 1):
        rows = table.rows[first : first + rows_a_page]
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                r"\centering\small",
                f"\\caption{{{_text(names.shorten(caption))}{' (continued)' if page > 1 else ''}}}",
                f"\\label{{tab:{label}{f'-page-{page}' if page > 1 else ''}}}",
                "\\par\\medskip\n".join(_block(table, rows, columns, names) for columns in _column_groups(table)),
                rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {_text(names.shorten(' '.join(notes)))}}}",
                r"\end{table}",
            ]
        )


def to_latex(blocks: Iterable[Block], names: ModelNames) -> str:
    """Return the tables, each with the text that follows it as its notes. Any other text becomes a comment."""
    names = names.for_print()
    parts = [_OPENING]
    heading = ""
    tables: list[tuple[Table, str, list[str]]] = []
    notes: list[str] | None = None
    shared: list[tuple[Table, str]] = []
    for block in blocks:
        if isinstance(block, Heading):
            heading, notes = block.text, None
        elif isinstance(block, Table):
            notes = [block.note]
            tables.append((block, block.title or heading, notes))
        elif isinstance(block, Paragraph) and block.by_table:
            shared += block.by_table
        elif isinstance(block, Paragraph) and notes is not None:
            notes.append(block.text)
        elif isinstance(block, Paragraph | Facts):
            parts.append(f"% {one_line(block.text, 2000)}")
    uses: Counter[str] = Counter()
    for table, caption, own_notes in tables:
        own_notes += [text for other, text in shared if other is table]
        label = "-".join(re.findall("[a-z0-9]+", re.sub(r":[^·]*|· n .*", "", caption).lower())) or "results"
        uses[label] += 1
        parts += _table(table, caption, label if uses[label] == 1 else f"{label}-{uses[label]}", own_notes, names)
    return "\n\n".join(parts) + "\n"
