"""Built datasets on disk: a file in RGB's format, with the passages that it came from beside it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from workbench.datasets.building.passages import Passage
from workbench.datasets.building.samples import Corpus, as_record, names_by_kind, with_false_documents
from workbench.datasets.loading import Dataset, added_folder, check_name, kept_options, list_datasets
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Sample
from workbench.text import json_line

KEPT = "kept"
"""The dataset that takes samples kept at the Bench, when the chosen one was not built."""


def file_of(name: str) -> Path:
    return added_folder() / f"{name}.jsonl"


def _passages_file(name: str) -> Path:
    return added_folder() / f".{name}.passages"


def _write(path: Path, records: Iterable[Any]) -> None:
    write_file(path, (json_line(record).encode() for record in records))


def _read(path: Path) -> list[Any]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"{path}: cannot be read. Build the dataset again, with --replace.") from error


def is_built(name: str) -> bool:
    return name in list_datasets() and _passages_file(name).is_file() and file_of(name).is_file()


def check_free(name: str, overwrite: bool) -> None:
    check_name(name)
    if name in list_datasets() and not overwrite:
        raise WorkbenchError(f'A dataset is already named "{name}". Choose another --name, or pass --replace.')


def save_dataset(name: str, samples: Sequence[Sample], passages: Sequence[Passage], overwrite: bool) -> Path:
    """Building the very same set again is no replacing."""
    records, old = [as_record(sample) for sample in samples], list_datasets().get(name)
    check_free(name, overwrite or (is_built(name) and _read(file_of(name)) == json.loads(json.dumps(records))))
    _write(_passages_file(name), (one._asdict() for one in passages))
    _write(file_of(name), records)
    kept_options(name).unlink(missing_ok=True)
    if old and old.parts[0][0] != file_of(name):
        old.parts[0][0].unlink()
    return file_of(name)


@lru_cache(maxsize=1)
def _indexed(texts: tuple[Passage, ...]) -> Corpus:
    return Corpus(texts)


def corpus_of(dataset: Dataset) -> Corpus:
    """The passages that it was built from, and else its samples' own true documents."""
    if is_built(dataset.source) and (records := _read(_passages_file(dataset.source))):
        return _indexed(tuple(Passage(**record) for record in records))
    texts = (text for one in dataset for group in (one.positive, one.negative, *one.groups) for text in group)
    return _indexed(tuple(Passage(text, dataset.name) for text in dict.fromkeys(texts)))


def check_built(dataset: Dataset) -> None:
    if not is_built(dataset.source):
        raise WorkbenchError(f"Only a built dataset can be changed here, and {dataset.name} is none. Edit its file.")


def drop_sample(dataset: Dataset, sample: Sample) -> None:
    if not (left := [record for record in _read(file_of(dataset.source)) if str(record.get("id")) != sample.id]):
        raise WorkbenchError("That is the last sample, and a dataset needs one.")
    _write(file_of(dataset.source), left)


def rewrite_sample(dataset: Dataset, sample: Sample) -> None:
    """Its documents are chosen anew, for its new question and answer."""
    records = _read(file_of(dataset.source))
    if (supplied := corpus_of(dataset).supplied(sample)) is None:
        raise WorkbenchError("No passage bears on this question and holds this answer.")
    new = as_record(with_false_documents(supplied, names_by_kind(list(dataset))))
    _write(file_of(dataset.source), [new if str(record.get("id")) == sample.id else record for record in records])


def keep_sample(dataset: Dataset, sample: Sample) -> str:
    """Returns the name of the dataset that now has it."""
    name = dataset.source if is_built(dataset.source) else KEPT
    if not is_built(name):
        save_dataset(name, [replace(sample, id="1")], (), overwrite=False)
        return name
    records = _read(file_of(name))
    taken = {str(record.get("id")) for record in records}
    free = next(str(number) for number in count(len(records) + 1) if str(number) not in taken)
    _write(file_of(name), [*records, as_record(replace(sample, id=free))])
    return name
