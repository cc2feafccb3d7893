"""Reading a folder of documents, and splitting it into passages that remember their file."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.datasets.building.formats import FORMATS, Text, UnreadableError, read_document
from workbench.datasets.building.tables import Table, find_tables, missing_header
from workbench.datasets.reading.columns import role_of
from workbench.datasets.reading.fields.documents import parse_documents
from workbench.datasets.reading.records.json_files import json_values
from workbench.errors import WorkbenchError
from workbench.fileio import read_text
from workbench.steps import OnStep
from workbench.text import encodable, listed_briefly, one_line, plural

# The minimum and maximum number of characters in a passage.
_PASSAGE_SIZE = (400, 1000)
_CHINESE_PASSAGE_SIZE = (150, 400)
_MAX_HEADING_LENGTH = 80
_PART_SIZE = 30_000
_MOST_CAUSES = 5
# Code blocks are matched too, so that a comment inside one is not taken for a heading.
_CODE_BLOCK_OR_HEADING = re.compile(
    r"^(?:(?P<fence>```|~~~)(?s:.*?)^(?P=fence)|(?P<hashes>#{1,6}) +(?P<title>\S.*))", re.MULTILINE
)


class Passage(NamedTuple):
    text: str
    file: str
    id: str = ""
    """The file's name and the passage's number in it, or the id that the user gave their own chunk."""


def _is_heading_of_next_chunk(chunk: str, start: int, text: str) -> bool:
    """Return whether the chunk contains only headings, which the passages below it will repeat anyway."""
    without_headings = _CODE_BLOCK_OR_HEADING.sub(r"\g<fence>", chunk)
    if without_headings.strip():
        return False
    end = start + len(chunk)
    following = text[end : end + 200].lstrip()
    return bool(following) and not following.startswith("#")


def _with_headings(chunks: list[tuple[int, str]], text: str, tables: list[Table]) -> Iterator[str]:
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
        whole = f"{missing_header(chunk, start, tables)} {chunk}"
        yield f"{' › '.join(missing)}: {whole}" if missing else whole


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _passage_size(text: str) -> tuple[int, int]:
    opening = text[:3000]
    is_chinese = len(re.findall("[\u3400-\u9fff]", opening)) > len(opening) / 3
    return _CHINESE_PASSAGE_SIZE if is_chinese else _PASSAGE_SIZE


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Yield a long text in parts with their offsets, cut at headings if possible.

    The splitter takes quadratic time, so it must not get the whole text at once.
    """
    start = 0
    while len(text) - start > 2 * _PART_SIZE:
        window = (start + _PART_SIZE, start + 2 * _PART_SIZE)
        cuts = (text.find(boundary, *window) for boundary in ("\n#", "\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut >= 0), window[0])
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def _split(document: Text) -> list[str]:
    from semantic_text_splitter import MarkdownSplitter, TextSplitter

    text = document.text
    size = _passage_size(text)
    tables = find_tables(text)
    chunks: list[tuple[int, str]] = []
    splitter = (MarkdownSplitter if document.is_markdown else TextSplitter)(size)
    for offset, part in _parts(text):
        chunks += [(offset + start, chunk) for start, chunk in splitter.chunk_indices(part)]
    if document.is_markdown:
        texts = list(_with_headings(chunks, text, tables))
    else:
        texts = [f"{missing_header(chunk, start, tables)} {chunk}" for start, chunk in chunks]
    # Prompts separate documents with line breaks, so a passage must not contain any.
    return [" ".join(chunk.split()) for chunk in texts if _has_words(chunk)]


def _own_chunks(path: Path, name: str) -> list[Passage]:
    """Read the user's own chunks without splitting them, and keep their ids."""
    passages = []
    for number, (_, value) in enumerate(json_values(read_text(path), name), 1):
        is_chunk = isinstance(value, dict) and not any(role_of(key) == "question" for key in value)
        for chunk in parse_documents(value, "text", name)[:1] if is_chunk else ():
            passages.append(Passage(" ".join(chunk.titled_text.split()), name, chunk.id or f"{name}#{number}"))
    return passages


def _passages_of(path: Path, name: str) -> list[Passage]:
    if not path.is_file():
        raise UnreadableError("it is not a file")
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        passages = _own_chunks(path, name)
    else:
        texts = dict.fromkeys(_split(read_document(path)))
        passages = [Passage(text, name, f"{name}#{number}") for number, text in enumerate(texts, 1)]
    if not passages:
        raise UnreadableError("it contains no text")
    return passages


def _visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder that are not hidden. Links to folders are followed unless already visited."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        visible = [name for name in subfolders if not name.startswith(".")]
        subfolders[:] = sorted(name for name in visible if Path(parent, name).resolve() not in visited)
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _cause_of(error: Exception) -> str:
    return one_line(getattr(error, "strerror", None) or str(error) or type(error).__name__, 150).rstrip(".")


def summary_of_unread(unread: dict[str, str]) -> list[str]:
    """Return one line for each of the most common reasons why files could not be read."""
    names_by_cause = defaultdict(list)
    for name, cause in unread.items():
        names_by_cause[cause].append(name)
    commonest = sorted(names_by_cause.items(), key=lambda item: -len(item[1]))
    lines = []
    for cause, names in commonest[:_MOST_CAUSES]:
        lines.append(f"{listed_briefly(names)} could not be read: {cause}.")
    if rest := sum(len(names) for _, names in commonest[_MOST_CAUSES:]):
        lines.append(f"{plural(rest, 'other file')} could not be read, for other reasons.")
    return lines


def read_folder(folder: Path, step: OnStep, leaving_out: Path | None = None) -> tuple[list[Passage], dict[str, str]]:
    """Return the folder's passages, and the cause for each file that could not be read."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder}: no such folder.")
    left_out = leaving_out.resolve() if leaving_out else None
    paths = sorted(path for path in _visible_files(folder) if path.resolve() != left_out)
    passages = []
    unread = {}
    for done, path in enumerate(paths):
        step("reading", done, len(paths))
        name = encodable(path.relative_to(folder).as_posix())
        try:
            passages += _passages_of(path, name)
        except Exception as error:  # a damaged file can raise nearly anything
            unread[name] = _cause_of(error)
    if not passages:
        heading = f"{folder}: no file in this folder can be read. Use {FORMATS}."
        raise WorkbenchError("\n".join([heading, *summary_of_unread(unread)]))
    return passages, unread
