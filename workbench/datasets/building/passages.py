"""Reading a folder of documents, and splitting it into passages that remember their file."""

import codecs
import logging
import re
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.steps import OnStep
from workbench.text import encodable, one_line

_SIZE, _CHINESE_SIZE = (400, 1000), (150, 400)  # characters
_BLOCKS = [
    "p",
    "div",
    "li",
    "tr",
    "br",
    "pre",
    "section",
    "blockquote",
    "dt",
    "dd",
    "title",
    *(f"h{n}" for n in range(1, 7)),
]


class Passage(NamedTuple):
    text: str
    file: str


def _plain(path: Path) -> str:
    content = path.read_bytes()
    if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return content.decode("utf-16")
    if b"\0" in content:
        raise ValueError("it is binary")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:  # a guess could garble every name in it
        raise ValueError(f"byte {error.start} is not UTF-8. Save it as UTF-8") from error


def _markdown(path: Path) -> str:
    return re.sub(r"\A---\r?\n.{0,2000}?\n---\r?\n", "", _plain(path), flags=re.DOTALL)


def _html(path: Path) -> str:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(path.read_bytes(), "html.parser")
    for tag in page(["script", "style", "nav", "noscript", "template", "svg"]):
        tag.decompose()
    for tag in page(["td", "th"]):
        tag.append(" | ")
    for tag in page(_BLOCKS):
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


def _split(path: Path) -> list[str]:
    from semantic_text_splitter import MarkdownSplitter, TextSplitter

    if (read := _READERS.get(path.suffix.lower())) is None or not path.is_file():
        raise ValueError("it is not a file of Markdown, text, HTML or PDF")
    text = encodable(read(path))
    size = _CHINESE_SIZE if len(re.findall("[\u3400-\u9fff]", text[:3000])) > len(text[:3000]) / 3 else _SIZE
    chunks = (MarkdownSplitter if read is _markdown else TextSplitter)(size).chunks(text)
    if not any(map(str.isalnum, text)):
        raise ValueError("it holds no text; a scan needs OCR first" if read is _pdf else "it holds no text")
    # Prompts set documents apart by line breaks, so a passage has none.
    return [" ".join(chunk.split()) for chunk in chunks if any(map(str.isalnum, chunk))]


def read_folder(folder: Path, step: OnStep) -> tuple[list[Passage], dict[str, str]]:
    """The distinct passages, and for each file that could not be read, why."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder}: no such folder.")
    visible = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    paths = sorted(path for path in visible if not path.is_dir())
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
