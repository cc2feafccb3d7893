"""Finding the files that a question names as the source of its answer."""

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
    """The files that each row names: None if it names no file, and empty if none of them is in the folder."""


class FileNames:
    """An index of files by name. A name is a path or its last parts, with or without the extension, in any case."""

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
        # The name may have a longer path than ours, include a page number, or have another format's extension.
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
    """Return the source column that the user chose, or else the columns whose names suggest a source."""
    if "source" in rows[-1].options.columns:
        return rows[-1].layout.columns("source")
    layout = rows[-1].layout
    unused = (*layout.tags, *layout.ignored, *layout.columns("id"), *layout.columns("documents"))
    return [name for name in unused if names_a_source(name)]


def sources_of(rows: Sequence[Row], files: Collection[str]) -> Sources:
    """Find each question's source files, using the best-matching column."""
    names = FileNames(files)
    best = Sources(None, [None] * len(rows))
    for column in candidate_columns(rows):
        cells = [row.record.fields.get(column) for row in rows]
        is_chosen = "source" in rows[-1].options.columns
        if not is_chosen and plain_name(column).startswith("page") and all(str(cell).isdecimal() for cell in cells):
            continue  # this column contains page numbers
        named = [names.named_by(cell) for cell in cells]
        if is_chosen or sum(map(bool, named)) > sum(map(bool, best.files)):
            best = Sources(column, named)
    return best
