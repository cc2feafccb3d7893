"""Saving and editing built datasets. Each is a file in RGB's format, with its source passages in a file beside it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.datasets.building.corpus import Corpus
from workbench.datasets.building.passages import Passage
from workbench.datasets.building.samples import as_record, is_plain_case, with_false_documents
from workbench.datasets.building.sources import FileNames, names_a_source
from workbench.datasets.loading import (
    Dataset,
    check_name,
    is_built,
    list_datasets,
    name_taken_error,
    options_file,
    passages_file,
    samples_file,
)
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Sample
from workbench.suites.false_answers import answers_by_kind
from workbench.text import json_line

KEPT = "kept"
"""The name of the dataset that receives the samples kept at the Bench, when the chosen dataset is not a built one."""


def _write_records(path: Path, records: Iterable[Any]) -> None:
    write_file(path, (json_line(record).encode() for record in records))


def _read_records(path: Path) -> list[Any]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"{path}: the file cannot be read. Build the dataset again, with --replace.") from error


def _id_of(record: dict[str, Any]) -> str:
    return str(record.get("id"))


def check_free(name: str, overwrite: bool) -> None:
    """Raise unless a dataset may be saved under this name."""
    check_name(name)
    if name in list_datasets() and not overwrite:
        raise name_taken_error(name)


def _is_already_saved(name: str, records: list[dict[str, Any]]) -> bool:
    if not is_built(name):
        return False
    as_read_back = json.loads(json.dumps(records))  # tuples come back as lists
    return bool(_read_records(samples_file(name)) == as_read_back)


def save_dataset(name: str, samples: Sequence[Sample], passages: Sequence[Passage], overwrite: bool) -> Path:
    """Save a built dataset, and return its file. Saving the same samples again needs no `overwrite`."""
    records = [as_record(sample) for sample in samples]
    existing = list_datasets().get(name)
    check_free(name, overwrite or _is_already_saved(name, records))
    path = samples_file(name)
    _write_records(passages_file(name), (passage._asdict() for passage in passages))
    _write_records(path, records)
    options_file(name).unlink(missing_ok=True)
    if existing and existing.path != path:
        existing.path.unlink()
    return path


@lru_cache(maxsize=1)
def _cached_corpus(passages: tuple[Passage, ...]) -> Corpus:
    return Corpus(passages)


def corpus_of(dataset: Dataset) -> Corpus:
    """Return the passages that the dataset was built from, or else its samples' relevant and noise documents."""
    if is_built(dataset.source):
        records = _read_records(passages_file(dataset.source))
        if records:
            return _cached_corpus(tuple(Passage(**record) for record in records))
    texts = (text for sample in dataset for text in chain(sample.positive, sample.negative, *sample.groups))
    return _cached_corpus(tuple(Passage(text, dataset.name) for text in dict.fromkeys(texts)))


def check_built(dataset: Dataset) -> None:
    if not is_built(dataset.source):
        raise WorkbenchError(f"{dataset.name} is not a built dataset, so it cannot be edited here. Edit its file.")


def drop_sample(dataset: Dataset, sample: Sample) -> None:
    path = samples_file(dataset.source)
    remaining = [record for record in _read_records(path) if _id_of(record) != sample.id]
    if not remaining:
        raise WorkbenchError("The last sample cannot be removed, because a dataset needs at least one.")
    _write_records(path, remaining)


def rewrite_sample(dataset: Dataset, sample: Sample) -> None:
    """Replace the sample that has this id, choosing new documents for its new question and answer."""
    path = samples_file(dataset.source)
    records = _read_records(path)
    corpus = corpus_of(dataset)
    names = FileNames({passage.file for passage in corpus.passages})
    sources = (names.named_by(value) for name, value in sample.tags.items() if name != "file" and names_a_source(name))
    files = next(filter(None, sources), None)
    supported = corpus.with_documents(replace(sample, gold_passages=(), relevant_ids=()), files)
    if is_plain_case(supported):
        raise WorkbenchError("No passage about this question contains this answer. Change the question or the answer.")
    rewritten = as_record(with_false_documents(supported, answers_by_kind(list(dataset))))
    _write_records(path, [rewritten if _id_of(record) == sample.id else record for record in records])


def _free_id(records: Sequence[dict[str, Any]]) -> str:
    taken = set(map(_id_of, records))
    number = len(records) + 1
    while str(number) in taken:
        number += 1
    return str(number)


def keep_sample(dataset: Dataset, sample: Sample) -> str:
    """Append the sample to the dataset if it is a built one, or else to `KEPT`. Return the name of the one used."""
    name = dataset.source if is_built(dataset.source) else KEPT
    if not is_built(name):
        save_dataset(name, [replace(sample, id="1")], (), overwrite=False)
        return name
    path = samples_file(name)
    records = _read_records(path)
    records.append(as_record(replace(sample, id=_free_id(records))))
    _write_records(path, records)
    return name
