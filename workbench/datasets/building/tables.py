"""Finding the tables in a text, so that a passage cut from the middle of one can repeat its header and its unit."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

UNIT = re.compile(
    r"(?i)(?:[$€£¥] ?|\b(?:dollars|amounts|usd|eur) )?\bin (?P<scale>thousand|million|billion)s\b|单位[:：] ?\S{1,4}"
)
_LONGEST_HEADER = 300  # characters
_UNIT_REACH = 1000  # characters above a table
_LONGEST_GAP = 150  # characters of subheadings between two rows
_MARKDOWN_TABLE = re.compile(r"(?m)^(?P<header>.*\|.*)\n *\|?[ :]*-+[-:| ]*\n(?:.*\|.*(?:\n|\Z))+")
_FIGURE = re.compile(r"\(?[$€£¥]?-?\d[\d,.]*\)?%?\)?|[—–]")
_YEAR_OR_DAY = re.compile(r"(?:19|20)\d\d|\d\d?,")
_SUBHEADING = re.compile(r"(?<=\n).{1,60}:\s*\Z")  # it applies only to the first few rows
_LINE = re.compile(r".+")


class Table(NamedTuple):
    start: int
    """The offset at which its first data row begins."""
    end: int
    header: str


def _with_unit(header: str, text: str, start: int) -> str:
    units = [unit[0] for unit in UNIT.finditer(text, max(0, start - _UNIT_REACH), start)]
    return f"({units[-1]}) {header}" if units and units[-1] not in header else header


def _markdown_tables(text: str) -> Iterator[Table]:
    for table in _MARKDOWN_TABLE.finditer(text):
        above = text[max(0, table.start() - _LONGEST_HEADER) : table.start()].rstrip().rpartition("\n")[2]
        is_caption = len(above) < _LONGEST_HEADER / 2 and not above.startswith(("#", "|"))
        header = f"{above if is_caption else ''} {table['header'][: 2 * _LONGEST_HEADER]}"
        yield Table(table.start() + 1, table.end(), _with_unit(header, text, table.end("header")))


def _is_row(line: str) -> bool:
    """Return whether the line ends in two numbers that are not just the dates in a header."""
    last_words = [word for word in line.split() if word not in ("$", "€", "£", "%")][-2:]
    are_figures = len(last_words) == 2 and all(map(_FIGURE.fullmatch, last_words))
    return are_figures and not all(map(_YEAR_OR_DAY.fullmatch, last_words))


def _plain_tables(text: str) -> Iterator[Table]:
    """Yield the tables in text extracted from a PDF: lines that end in numbers, below a few header lines."""
    spans: list[list[int]] = []
    for line in _LINE.finditer(text):
        if not _is_row(line[0]):
            continue
        if spans and line.start() - spans[-1][1] <= _LONGEST_GAP and not UNIT.search(text, spans[-1][1], line.start()):
            spans[-1][1] = line.end()
        else:
            spans.append([line.start(), line.end()])
    previous_end = 0
    for start, end in spans:
        above = text[max(previous_end, start - _LONGEST_HEADER) : start]
        header = _SUBHEADING.sub("", above.partition("\n")[2] or above)
        yield Table(start, end, _with_unit(header, text, start))
        previous_end = end


def find_tables(text: str) -> list[Table]:
    return sorted([*_markdown_tables(text), *_plain_tables(text)])


def missing_header(chunk: str, start: int, tables: list[Table]) -> str:
    """Return the header, or just the unit, that the chunk's first table has above the start of the chunk."""
    after = bisect_right(tables, start, key=lambda table: table.end)
    table = tables[after] if after < len(tables) else None
    if table is None or table.start >= start + len(chunk):
        return ""
    if table.start <= start:
        return table.header
    unit = UNIT.search(table.header)
    return f"({unit[0]})" if unit and not UNIT.search(chunk) else ""
