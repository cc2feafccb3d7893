"""Reading a folder of documents, and splitting it into passages that remember their file."""

import logging
import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.fileio import read_text
from workbench.steps import OnStep
from workbench.text import encodable, one_line

# The least and most characters in a passage.
_PASSAGE_SIZE = (400, 1000)
_CHINESE_PASSAGE_SIZE = (150, 400)
_MAX_HEADING_LENGTH = 80
_BLOCK_TAGS = ("p", "div", "li", "tr", "br", "pre", "section", "blockquote", "dt", "dd")
_HEADING_LEVELS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_NON_CONTENT_TAGS = ("script", "style", "nav", "noscript", "template", "svg")
_BLOCK_BREAK = "\0"
# Code blocks are matched too, so that a comment inside one is not taken for a heading.
_CODE_BLOCK_OR_HEADING = re.compile(
    r"^(?:(?P<fence>```|~~~)(?s:.*?)^(?P=fence)|(?P<hashes>#{1,6}) +(?P<title>\S.*))", re.MULTILINE
)


class Passage(NamedTuple):
    text: str
    file: str


def _read_plain(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", read_text(path))


def _front_matter_as_text(match: re.Match[str]) -> str:
    front_matter = match[1]
    title = re.search(r"(?m)^title: *[\"']?(.*?)[\"']?\s*$", front_matter)
    if not title:
        return f"{front_matter}\n\n"
    rest = front_matter.replace(title[0], "")
    return f"# {title[1]}\n\n{rest}\n\n"


def _read_markdown(path: Path) -> str:
    """Read Markdown. Front matter stays as text, since it may hold facts, and its title becomes a heading."""
    return re.sub(r"\A---\n(.{0,2000}?)\n---\n", _front_matter_as_text, _read_plain(path), flags=re.DOTALL)


def _read_html(path: Path) -> str:
    """Read HTML as paragraphs of text, with its headings in Markdown."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(_read_plain(path), "html.parser")
    for tag in page.find_all(list(_HEADING_LEVELS)):
        if tag.get_text().strip():
            tag.insert(0, "#" * _HEADING_LEVELS[tag.name] + " ")
    for tag in page.find_all(_NON_CONTENT_TAGS):
        tag.decompose()
    for tag in page.find_all(["td", "th"]):
        tag.append(" | ")
    for tag in page.find_all([*_BLOCK_TAGS, *_HEADING_LEVELS]):
        tag.insert_before(_BLOCK_BREAK)
        tag.insert_after(_BLOCK_BREAK)
    blocks = [" ".join(block.split()) for block in page.get_text().split(_BLOCK_BREAK)]
    return "\n\n".join(block for block in blocks if block)


def _read_pdf(path: Path) -> str:
    """Read a PDF's text, joining the words that are hyphenated at the end of a line."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages = [page.extract_text() for page in PdfReader(path).pages]
    return "\n\n".join(re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", page) for page in pages)


_READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _read_markdown),
    **dict.fromkeys((".txt", ".text", ".rst"), _read_plain),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _read_html),
    ".pdf": _read_pdf,
}


def _is_heading_of_next_chunk(chunk: str, start: int, text: str) -> bool:
    """Whether a chunk holds only headings, and has text below it whose passages will repeat them."""
    without_headings = _CODE_BLOCK_OR_HEADING.sub(r"\g<fence>", chunk)
    if without_headings.strip():
        return False
    end = start + len(chunk)
    following = text[end : end + 200].lstrip()
    return bool(following) and not following.startswith("#")


def _with_headings(chunks: list[tuple[int, str]], text: str) -> Iterator[str]:
    """Prefix each chunk with the headings above it, without which "it is capped at 50 GB" could be about anything."""
    upcoming = deque(match for match in _CODE_BLOCK_OR_HEADING.finditer(text) if match["hashes"])
    titles_by_level: dict[int, str] = {}
    for start, chunk in chunks:
        while upcoming and upcoming[0].start() <= start:
            heading = upcoming.popleft()
            level = len(heading["hashes"])
            titles_by_level = {outer: title for outer, title in titles_by_level.items() if outer < level}
            titles_by_level[level] = one_line(heading["title"], _MAX_HEADING_LENGTH)
        if _is_heading_of_next_chunk(chunk, start, text):
            continue
        missing = [title for title in dict.fromkeys(titles_by_level.values()) if title not in chunk]
        yield f"{' › '.join(missing)}: {chunk}" if missing else chunk


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _passage_size(text: str) -> tuple[int, int]:
    opening = text[:3000]
    is_chinese = len(re.findall("[\u3400-\u9fff]", opening)) > len(opening) / 3
    return _CHINESE_PASSAGE_SIZE if is_chinese else _PASSAGE_SIZE


def _split_file(path: Path) -> list[str]:
    """The texts of a file's passages. Raises ValueError, with the reason, for a file that has none."""
    from semantic_text_splitter import MarkdownSplitter, TextSplitter

    read = _READERS.get(path.suffix.lower())
    if read is None or not path.is_file():
        raise ValueError("it is not a file of Markdown, text, HTML or PDF")
    text = encodable(read(path))
    is_pdf = read is _read_pdf
    if "\0" in text and not is_pdf:
        raise ValueError("it is binary")
    if not _has_words(text):
        raise ValueError("it holds no text; a scan needs OCR first" if is_pdf else "it holds no text")

    size = _passage_size(text)
    if read in (_read_markdown, _read_html):
        chunks = list(_with_headings(MarkdownSplitter(size).chunk_indices(text), text))
    else:
        chunks = TextSplitter(size).chunks(text)
    # Prompts set documents apart by line breaks, so a passage has none.
    return [" ".join(chunk.split()) for chunk in chunks if _has_words(chunk)]


def _visible_files(folder: Path) -> Iterator[Path]:
    """The files under a folder that are not hidden. Linked folders are followed, unless they were visited already."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        visible = [name for name in subfolders if not name.startswith(".")]
        subfolders[:] = sorted(name for name in visible if Path(parent, name).resolve() not in visited)
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _cause_of(error: Exception) -> str:
    return one_line(getattr(error, "strerror", None) or str(error) or type(error).__name__, 150)


def read_folder(folder: Path, step: OnStep) -> tuple[list[Passage], dict[str, str]]:
    """The folder's distinct passages, and the cause for each file that could not be read."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder}: no such folder.")
    paths = sorted(_visible_files(folder))
    passages: dict[str, Passage] = {}
    unread = {}
    for done, path in enumerate(paths):
        step("reading", done, len(paths))
        name = encodable(path.relative_to(folder).as_posix())
        try:
            for text in _split_file(path):
                passages.setdefault(text, Passage(text, name))
        except Exception as error:  # a damaged PDF can raise nearly anything
            unread[name] = _cause_of(error)
    if not passages:
        causes = "".join(f"\n{name}: {cause}." for name, cause in list(unread.items())[:10])
        raise WorkbenchError(f"{folder}: holds no Markdown, text, HTML or PDF that can be read.{causes}")
    return list(passages.values()), unread
