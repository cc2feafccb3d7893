"""Reading HTML as text: paragraphs, with headings and tables in Markdown."""

import re
from collections.abc import Iterator
from typing import Any

_INLINE_LIST = """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q rb ruby s samp small
span strike strong sub time tt u var wbr"""
_INLINE = frozenset(_INLINE_LIST.split())
_NOT_CONTENT = "script, style, nav, noscript, template, svg, rt, [role=navigation], a.headerlink"
_HEADING_LEVELS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_PAGE = re.compile(r"\s*<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_BREAK = "\0"
_ROW_BREAK = "\1"
_LARGEST_SPANS = {"colspan": 30, "rowspan": 1000}


def _is_laid_out_apart(node: Any) -> bool:
    """Return whether the node is a link directly after another link. A style sheet separates these, as in a menu."""
    return bool(node.tag == "a" and node.prev is not None and node.prev.tag == "a")


def _superscript(node: Any) -> str:
    """Return the text of a footnote mark or an exponent, marked so that it does not join the number before it."""
    text: str = node.text().strip()
    if text.isalpha() and len(text) == 2:  # as in 1st
        return text
    if node.css_first("a") or not text.lstrip("-−+").isalnum():
        return f" [{text.strip('[]')}]" if text else ""
    return f"^{text}"


def _children(node: Any, tags: tuple[str, ...]) -> list[Any]:
    return [child for child in node.iter() if child.tag in tags]


def _line(node: Any) -> str:
    return " ".join(re.sub("[\0\1]", " ", "".join(_pieces(node))).split())


def _span(cell: Any, name: str) -> int:
    span = (cell.attributes.get(name) or "").strip()
    return max(1, min(int(span), _LARGEST_SPANS[name])) if span.isdecimal() else 1


def _rows(section: Any) -> list[list[str]]:
    """Return a table section as a grid. A cell that spans several rows is repeated in each."""
    rows = _children(section, ("tr",))
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in _children(row, ("td", "th")):
            while column in grid[number]:
                column += 1
            texts = [_line(cell).replace("|", "¦"), *[""] * (_span(cell, "colspan") - 1)]
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(enumerate(texts, column))
    return [[cells.get(column, "") for column in range(max(cells, default=-1) + 1)] for cells in grid]


def _table(table: Any) -> str:
    sections = _children(table, ("thead", "tbody", "tfoot"))
    rows = [cells for section in sections for cells in _rows(section) if any(cells)]
    lines = ["| " + " | ".join(cells) + " |" for cells in rows]
    if lines:
        lines.insert(1, "|" + "---|" * len(rows[0]))
    captions = [_line(caption) for caption in _children(table, ("caption",))]
    return _BREAK.join(["", *captions, _ROW_BREAK.join(lines), ""])


def _is_table_of_data(node: Any) -> bool:
    """Return whether the node is a data table. A table that contains another table or a heading is only for layout."""
    return node.tag == "table" and len(node.css("table, h1, h2, h3")) <= 1  # it finds the table itself


def _pieces(root: Any) -> Iterator[str]:
    """Yield the text under a node. This uses a stack, since a page may nest deeper than Python's recursion limit."""
    stack: list[Any] = list(root.iter(include_text=True))[::-1]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
        elif node.tag == "-text":
            yield node.text_content
        elif node.tag == "sup":
            yield _superscript(node)
        elif _is_table_of_data(node):
            yield _table(node)
        elif node.tag in _HEADING_LEVELS:
            title = _line(node)
            yield f"{_BREAK}{'#' * _HEADING_LEVELS[node.tag]} {title}{_BREAK}" if title else ""
        else:
            edge = "" if node.tag in _INLINE else _BREAK
            yield " " if _is_laid_out_apart(node) else edge
            stack += [edge, *list(node.iter(include_text=True))[::-1]]


def html_text(html: str | bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html, encoding=True)
    for node in reversed(page.css(_NOT_CONTENT)):  # inner ones first
        node.decompose()
    blocks = (" ".join(block.split()) for block in "".join(_pieces(page.root)).split(_BREAK))
    return "\n\n".join(block.replace(_ROW_BREAK, "\n") for block in blocks if block)


def is_page(text: str) -> bool:
    return _PAGE.match(text) is not None


def without_markup(text: str) -> str:
    """Return the plain text of a whole web page. Other text is returned unchanged, since it may be about its tags."""
    return html_text(text) if is_page(text) else text
