"""Which of the folder's files a question says that its answer is in."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from workbench.datasets.reading.columns import plain_name
from workbench.datasets.reading.samples.row import Row
from workbench.datasets.reading.values import as_list, is_blank, structure_in

_NAME_OF_A_SOURCE = re.compile(
    "(?:source|ref|reference|gold)?(?:source|doc|document|file|pdf|page)s?(?:name|file|filename|path|id|title|url)?s?"
)
_SEPARATOR = re.compile(r"\s*[,;|\n]\s*")
_PLACE_IN_FILE = re.compile(r"(?i)#.*|,? *\(?\b(?:pages?|pp?\.) ?[\d, –-]+\)?$")


class Sources(NamedTuple):
    column: str | None
    files: list[frozenset[str] | None]
    """For each row, the files that it names. None where it names none, and empty where none of them is here."""


class FileNames:
    """A file is named by its path or any end of it, with or without its extension, in any case."""

    def __init__(self, files: Collection[str]) -> None:
        self._files_by_name: dict[str, set[str]] = {}
        for file in files:
            parts = file.casefold().split("/")
            for start in range(len(parts)):
                ending = "/".join(parts[start:])
                for name in (ending, ending.removesuffix(PurePosixPath(ending).suffix)):
                    self._files_by_name.setdefault(name, set()).add(file)

    def _matching(self, given: str) -> set[str]:
        name = given.strip().casefold().replace("\\", "/")
        if name in self._files_by_name:
            return self._files_by_name[name]
        if "*" in name or "?" in name:
            return {file for known, files in self._files_by_name.items() if fnmatchcase(known, name) for file in files}
        # It may be a longer path than ours, name a page too, or have the extension of another format.
        parts = _PLACE_IN_FILE.sub("", name).strip("/ ").split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            for known in (ending, re.sub(r"\.[a-z]{2,4}$", "", ending)):
                if known in self._files_by_name:
                    return self._files_by_name[known]
        return set()

    def named_by(self, cell: Any) -> frozenset[str] | None:
        texts = [str(item) for item in as_list(structure_in(cell)) if not is_blank(item)]
        if not texts:
            return None
        files: set[str] = set()
        for text in texts:
            names = [text] if text.strip().casefold() in self._files_by_name else _SEPARATOR.split(text)
            files.update(*map(self._matching, names))
        return frozenset(files)


def names_a_source(column: str) -> bool:
    return _NAME_OF_A_SOURCE.fullmatch(plain_name(column.rpartition(".")[2])) is not None


def candidate_columns(rows: Sequence[Row]) -> list[str]:
    """The chosen column, or else those that are named like a source."""
    if "source" in rows[-1].options.columns:
        return rows[-1].layout.columns("source")
    layout = rows[-1].layout
    unused = (*layout.tags, *layout.ignored, *layout.columns("id"), *layout.columns("documents"))
    return [name for name in unused if names_a_source(name)]


def sources_of(rows: Sequence[Row], files: Collection[str]) -> Sources:
    """By the column that names files of the folder in the most rows."""
    names = FileNames(files)
    best = Sources(None, [None] * len(rows))
    for column in candidate_columns(rows):
        cells = [row.record.fields.get(column) for row in rows]
        is_chosen = "source" in rows[-1].options.columns
        if not is_chosen and plain_name(column).startswith("page") and all(str(cell).isdecimal() for cell in cells):
            continue  # the numbers of pages
        named = [names.named_by(cell) for cell in cells]
        if is_chosen or sum(map(bool, named)) > sum(map(bool, best.files)):
            best = Sources(column, named)
    return best
