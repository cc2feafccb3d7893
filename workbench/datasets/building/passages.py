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

_SIZE, _CHINESE_SIZE = (400, 1000), (150, 400)  # characters
_BLOCKS = ("p", "div", "li", "tr", "br", "pre", "section", "blockquote", "dt", "dd")
_HEADINGS = ("title", *(f"h{n}" for n in range(1, 7)))
_HEADING = re.compile(r"^(?:(```|~~~)(?s:.*?)^\1|(#{1,6}) +(\S.*))", re.MULTILINE)  # a comment in code is none
_LONGEST_HEADING = 80


class Passage(NamedTuple):
    text: str
    file: str


def _plain(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", read_text(path))


def _markdown(path: Path) -> str:
    """Front matter stays as text, since it may hold facts, and its title becomes a heading."""

    def as_text(matter: re.Match[str]) -> str:
        title = re.search(r"(?m)^title: *[\"']?(.*?)[\"']?\s*$", matter[1])
        return f"# {title[1]}\n\n{matter[1].replace(title[0], '')}\n\n" if title else f"{matter[1]}\n\n"

    return re.sub(r"\A---\n(.{0,2000}?)\n---\n", as_text, _plain(path), flags=re.DOTALL)


def _html(path: Path) -> str:
    """As Markdown, as far as its headings go."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(_plain(path), "html.parser")
    for tag in page(_HEADINGS):
        tag.insert(0, f"{'#' * max(1, _HEADINGS.index(tag.name))} " if tag.get_text().strip() else "")
    for tag in page(["script", "style", "nav", "noscript", "template", "svg"]):
        tag.decompose()
    for tag in page(["td", "th"]):
        tag.append(" | ")
    for tag in page((*_BLOCKS, *_HEADINGS)):
        tag.insert_before("\0")
        tag.insert_after("\0")
    return "\n\n".join(filter(None, (" ".join(block.split()) for block in page.get_text().split("\0"))))


def _pdf(path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    return "\n\n".join(re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", page.extract_text()) for page in PdfReader(path).pages)


_READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text", ".rst"), _plain),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
}


def _headed(chunks: list[tuple[int, str]], text: str) -> Iterator[str]:
    """Each under the headings above it, without which "it is capped at 50 GB" could be about anything."""
    headings, above = deque(one for one in _HEADING.finditer(text) if one[2]), dict[int, str]()
    for start, chunk in chunks:
        while headings and headings[0].start() <= start:
            heading = headings.popleft()
            above = {level: words for level, words in above.items() if level < len(heading[2])}
            above[len(heading[2])] = one_line(heading[3], _LONGEST_HEADING)
        missing = [words for words in dict.fromkeys(above.values()) if words not in chunk]
        # Headings alone are carried by the passages under them, unless there are none.
        following = text[start + len(chunk) :][:200].lstrip()
        if _HEADING.sub(r"\1", chunk).strip() or not following or following[0] == "#":
            yield f"{' › '.join(missing)}: {chunk}" if missing else chunk


def _split(path: Path) -> list[str]:
    from semantic_text_splitter import MarkdownSplitter, TextSplitter

    if (read := _READERS.get(path.suffix.lower())) is None or not path.is_file():
        raise ValueError("it is not a file of Markdown, text, HTML or PDF")
    text = encodable(read(path))
    if "\0" in text and read is not _pdf:
        raise ValueError("it is binary")
    size = _CHINESE_SIZE if len(re.findall("[\u3400-\u9fff]", text[:3000])) > len(text[:3000]) / 3 else _SIZE
    has_headings = read in (_markdown, _html)
    chunks = (MarkdownSplitter if has_headings else TextSplitter)(size).chunk_indices(text)
    if not any(map(str.isalnum, text)):
        raise ValueError("it holds no text; a scan needs OCR first" if read is _pdf else "it holds no text")
    # Prompts set documents apart by line breaks, so a passage has none.
    return [
        " ".join(chunk.split())
        for chunk in _headed(chunks, text if has_headings else "")
        if any(map(str.isalnum, chunk))
    ]


def _files(folder: Path) -> Iterator[Path]:
    """Through linked folders too, each once."""
    seen = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(place).resolve())
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(place, name).resolve() not in seen)
        yield from (Path(place, name) for name in names if name[0] != ".")


def read_folder(folder: Path, step: OnStep) -> tuple[list[Passage], dict[str, str]]:
    """The distinct passages, and for each file that could not be read, why."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder}: no such folder.")
    paths = sorted(_files(folder))
    passages: dict[str, Passage] = {}
    unread = {}
    for done, path in enumerate(paths):
        step("reading", done, len(paths))
        name = encodable(path.relative_to(folder).as_posix())
        try:
            for text in _split(path):
                passages.setdefault(text, Passage(text, name))
        except Exception as error:  # a damaged PDF can raise nearly anything
            unread[name] = one_line(getattr(error, "strerror", None) or str(error) or type(error).__name__, 150)
    if not passages:
        causes = "".join(f"\n{name}: {cause}." for name, cause in list(unread.items())[:10])
        raise WorkbenchError(f"{folder}: holds no Markdown, text, HTML or PDF that can be read.{causes}")
    return list(passages.values()), unread
