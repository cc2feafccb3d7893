"""Finding and loading datasets: the starter set, the official files, those that the user added, and any file."""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from workbench import scoring
from workbench.config import data_folder
from workbench.datasets.noise import borrow_noise, noise_pool, relevant_texts
from workbench.datasets.reading.candidates import with_tried_advice
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import Note, discard_note
from workbench.datasets.reading.report import Reading
from workbench.datasets.reading.rows import read_rows
from workbench.datasets.reading.samples.row import Row, TwinNumbering
from workbench.datasets.spool import Spool
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Sample
from workbench.suites import TASKS, tasks_for
from workbench.suites.rgb import COUNTERFACTUAL, sets
from workbench.text import encodable, plural

_MAX_BYTES_IN_MEMORY = 48 << 20  # the samples of a larger file are spooled
_HUGE_DOCUMENT = 20_000  # characters, or about 5,000 tokens
_ONLY_COUNTERFACTUAL = (COUNTERFACTUAL.name,)
_PACKAGE = Path(__file__).parent.parent
STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent / "data"


class DataFile(NamedTuple):
    path: Path
    only_tasks: tuple[str, ...] = ()
    """The tasks that its samples are limited to. Empty for no limit."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A dataset that is known by name, whether or not its files are downloaded."""

    name: str
    about: str
    files: tuple[DataFile, ...]
    official: bool = False

    @property
    def path(self) -> Path:
        """Its first file, which for an added dataset is the only one."""
        return self.files[0].path

    @property
    def present(self) -> bool:
        return any(file.path.is_file() for file in self.files)

    @property
    def ready(self) -> bool:
        return all(file.path.is_file() for file in self.files)

    @property
    def state(self) -> str:
        downloaded = sum(file.path.is_file() for file in self.files)
        if downloaded == len(self.files):
            return "ready"
        if downloaded:
            return f"partly fetched: {downloaded} of {len(self.files)} files"
        return "not fetched"


@dataclass(slots=True)
class Dataset:
    """A set of validated samples. Iterating yields them in file order, each with the tasks that it supports."""

    name: str
    source: str
    """What to pass as `--data` to load it again, from any folder."""
    fingerprint: int = 0
    """A CRC-32 of its files and of the options that they were read with."""
    size: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """The number of samples that support each task."""
    notes: list[str] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: Reading = field(default_factory=Reading)
    """How its first file was read."""
    shapes: dict[tuple[object, ...], Sample] = field(default_factory=dict, repr=False)
    """One sample, with its documents blanked, for each combination of tasks and numbers of documents by role."""
    borrowed_noise: list[list[int]] = field(default_factory=list, repr=False)
    """The result of `borrow_noise` for this dataset."""
    _samples_by_file: list[Iterable[Sample]] = field(default_factory=list, repr=False)

    @property
    def tasks(self) -> list[str]:
        return [task for task in TASKS if self.counts[task]]

    def require(self, task: str) -> None:
        """Raise an error unless at least one sample supports the task."""
        if not self.counts[task]:
            raise WorkbenchError(
                f"{self.source} does not support the task {task}, which needs {TASKS[task].needs}. "
                f"It supports {', '.join(self.tasks)}."
            )

    def __iter__(self) -> Iterator[Sample]:
        return chain.from_iterable(self._samples_by_file)

    def __len__(self) -> int:
        return self.size


# Datasets by name


def added_folder() -> Path:
    """Return the folder for datasets that the user added or built. Their metadata is in hidden files beside them."""
    return data_folder() / "datasets"


def options_file(name: str) -> Path:
    return added_folder() / f".{name}.options"


def passages_file(name: str) -> Path:
    return added_folder() / f".{name}.passages"


def samples_file(name: str) -> Path:
    """Return the path of a built dataset's samples."""
    return added_folder() / f"{name}.jsonl"


def is_built(name: str) -> bool:
    """Return whether the dataset was built here, so that its samples can be edited."""
    return name in list_datasets() and passages_file(name).is_file() and samples_file(name).is_file()


def _noise_file(added: Path) -> Path:
    return added.with_name(f".{added.stem}.noise")


def data_stem(path: Path) -> str:
    """Return a file's name without its extension: "qa" for both qa.csv and qa.csv.gz."""
    return Path(re.sub(r"\.(?:gz|bz2|xz|zst)$", "", path.name)).stem


def _starter_entries() -> list[Entry]:
    english = (
        DataFile(STARTER / "noise.jsonl"),
        DataFile(STARTER / "integration.jsonl"),
        DataFile(STARTER / "counterfactual.jsonl", _ONLY_COUNTERFACTUAL),
        DataFile(STARTER / "ifeval.jsonl"),
        DataFile(STARTER / "test_cases.json"),
    )
    chinese = (
        DataFile(STARTER / "zh_noise.jsonl"),
        DataFile(STARTER / "zh_counterfactual.jsonl", _ONLY_COUNTERFACTUAL),
    )
    return [
        Entry("starter", "model-written samples for every task", english),
        Entry("starter-zh", "a few model-written Chinese samples", chinese),
    ]


def _official_entries() -> Iterator[Entry]:
    folder = data_folder() / "official"
    for code, language in sets.LANGUAGES.items():
        all_abilities = (
            DataFile(folder / f"{code}_refine.json"),
            DataFile(folder / f"{code}_int.json"),
            DataFile(folder / f"{code}_fact.json", _ONLY_COUNTERFACTUAL),
        )
        yield Entry(code, f"RGB in {language}, all four abilities", all_abilities, official=True)
        uncorrected = (DataFile(folder / f"{code}.json"), *all_abilities[1:])
        about = f"RGB in {language}, all four abilities, uncorrected as in the paper"
        yield Entry(f"{code}_original", about, uncorrected, official=True)
        for suffix, about in sets.FILES.items():
            file = DataFile(folder / f"{code}{suffix}.json")
            yield Entry(code + suffix, f"RGB in {language}: {about}", (file,), official=True)
        file = DataFile(folder / f"{code}.json")
        yield Entry(f"{code}_paper", f"RGB in {language}: noise, as in the paper", (file,), official=True)
    yield Entry("ifeval", "IFEval's 541 prompts", (DataFile(folder / "input_data.jsonl"),), official=True)
    about = "RAMDocs: 500 questions with noise and false documents, free for commercial use"
    yield Entry("ramdocs", about, (DataFile(folder / "RAMDocs_test.jsonl"),), official=True)


def _built_in_entries() -> list[Entry]:
    return [*_starter_entries(), *_official_entries()]


def is_built_in(name: str) -> bool:
    return any(entry.name == name for entry in _built_in_entries())


def download_needed(name: str) -> str | None:
    """Return the name to fetch if this is an official dataset with missing files, or else None."""
    is_missing = any(entry.name == name and not entry.ready for entry in _official_entries())
    return name.partition("_")[0] if is_missing else None


def check_name(name: str) -> None:
    """Raise unless the user may give a dataset this name."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise WorkbenchError(f'"{name}" is not a valid dataset name. Set --name using only letters, digits, - and _.')
    if is_built_in(name):
        raise WorkbenchError(f'"{name}" is a built-in dataset. Choose another name with --name.')


def name_taken_error(name: str) -> WorkbenchError:
    return WorkbenchError(f'A dataset is already named "{name}". Choose another --name, or pass --replace.')


def list_datasets() -> dict[str, Entry]:
    """Return every dataset that is known by name: the built-in ones, then the added ones."""
    entries = _built_in_entries()
    for path in sorted(added_folder().glob("[!.]*")):
        entries.append(Entry(path.stem, "added by you", (DataFile(path),)))
    return {entry.name: entry for entry in entries}


# Loading one file


def _check_complete(sample: Sample, place: str) -> None:
    if not sample.question.strip():
        raise WorkbenchError(f'{place}: "question" (or query, input) is empty. Fill it in or remove the row.')
    only_checks_instructions = sample.instructions and not sample.positive
    if not (sample.answer or sample.unanswerable or only_checks_instructions):
        raise WorkbenchError(
            f'{place}: "answer" (or expected_answer, expected) is empty. Fill it in, remove the row, or pass '
            "--unanswerable blank if a model should reject such questions."
        )


def _note_ambiguous_date(sample: Sample, place: str, note: Note) -> None:
    for spelling in chain.from_iterable(sample.answer):
        if scoring.reads_two_ways(spelling):
            note(f'{place}: "{spelling}" is an ambiguous date, so both readings will match. Write it as YYYY-MM-DD.')
            return


def _longest_document(sample: Sample) -> int:
    return max(map(len, chain(sample.positive, sample.negative, *sample.groups)), default=0)


def _note_repeats(path: Path, groups: list[list[str]], note: Note) -> None:
    """Warn about duplicate samples. Each group lists the places of samples with the same question and answer."""
    if not groups:
        return
    count = sum(len(places) - 1 for places in groups)
    first, second, *_ = groups[0]
    note(
        f"{path}: the file has {plural(count, 'duplicate sample')} ({second} repeats {first}). "
        "Duplicates count in the metrics, so remove any that are unintended."
    )


def _checked_samples(
    path: Path, dataset_name: str, options: ReadOptions, note: Note, reading: Reading
) -> Iterator[tuple[Sample, Row]]:
    """Yield each sample of a file with its row. Raise an error if a sample is incomplete or repeats an id."""
    places_by_id: dict[str, str] = {}
    ids_by_key: dict[str, list[str]] = defaultdict(list)
    twins = TwinNumbering()
    has_huge_document = False
    for row in read_rows(path, options, note, reading):
        sample = twins.numbered(row.sample(dataset_name))
        _check_complete(sample, row.place)
        if sample.id in places_by_id:
            raise WorkbenchError(
                f'{row.place}: duplicate id "{sample.id}", also at {places_by_id[sample.id]}. '
                "Give each row a unique id, or pass --column id= to number the rows."
            )
        places_by_id[sample.id] = row.place.rpartition(", ")[2]  # without the path
        ids_by_key[sample.key].append(sample.id)
        _note_ambiguous_date(sample, row.place, note)
        if not has_huge_document and (longest := _longest_document(sample)) > _HUGE_DOCUMENT:
            has_huge_document = True
            note(
                f"{row.place}: a document has {longest:,} characters, and is sent whole. That is costly, and may not "
                "fit a model's context. `data build` cuts documents into passages."
            )
        if reading.first_sample is None:
            response = row.value("response")
            reading.first_sample = sample
            reading.first_response = response if isinstance(response, str) else None
        yield sample, row
    _note_repeats(path, [[places_by_id[id] for id in ids] for ids in ids_by_key.values() if len(ids) > 1], note)


def _advice_for(path: Path, options: ReadOptions) -> AbstractContextManager[None]:
    def read(attempt: ReadOptions) -> int:
        return sum(1 for _ in _checked_samples(path, "", attempt, discard_note, Reading()))

    return with_tried_advice(["data", "check", str(path)], options, read)


def _has_noise_field(row: Row) -> bool:
    """Return whether the row gives its noise documents, even as an empty list. An empty cell does not count."""
    return any(row.record.fields.get(name, "") != "" for name in row.layout.columns("negative"))


def _with_tasks(sample: Sample, only_tasks: tuple[str, ...]) -> Sample:
    tasks = tuple(task for task in tasks_for(sample) if not only_tasks or task in only_tasks)
    return replace(sample, tasks=tasks)


def _record_shape(dataset: Dataset, sample: Sample) -> None:
    sizes = map(len, (sample.positive, sample.negative, sample.positive_wrong, *sample.groups))
    shape = (sample.tasks, *sizes)
    if shape in dataset.shapes:
        return

    def blanked(texts: tuple[str, ...]) -> tuple[str, ...]:
        return ("",) * len(texts)

    dataset.shapes[shape] = replace(
        sample,
        positive=blanked(sample.positive),
        negative=blanked(sample.negative),
        positive_wrong=blanked(sample.positive_wrong),
        groups=tuple(map(blanked, sample.groups)),
    )


def _file_crc(path: Path, crc: int) -> int:
    """Continue a CRC-32 over the file's bytes."""
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc


def _saved_noise(path: Path, fingerprint: int) -> list[list[int]]:
    """Return the borrowed noise that `data add` saved for the same content and options, or else an empty list."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if path.parent == added_folder():
            noise_by_fingerprint = json.loads(_noise_file(path).read_bytes())
            return list(noise_by_fingerprint[str(fingerprint)])
    return []


def _add_borrowed_noise(dataset: Dataset, file: DataFile, samples: list[Sample], borrowers: list[int]) -> None:
    """Give noise to the samples at the indexes in `borrowers`, in place."""
    pool = noise_pool(samples)
    borrowed = _saved_noise(file.path, dataset.fingerprint)
    if not borrowed:
        borrowed = borrow_noise(pool, [samples[index] for index in borrowers])
    dataset.borrowed_noise = borrowed

    for index, positions in zip(borrowers, borrowed, strict=True):
        noise = tuple(pool[position] for position in positions)
        samples[index] = _with_tasks(replace(samples[index], negative=noise), file.only_tasks)
    supplied = sum(bool(positions) for positions in borrowed)
    if supplied:
        dataset.notes.append(
            f"{file.path}: documents from other rows are used as noise for {plural(supplied, 'sample')}."
        )
    if left := len(borrowers) - supplied:
        dataset.notes.append(
            f"{file.path}: there is no noise for {plural(left, 'sample')}, as no other row has a suitable document."
        )


def _count_samples(dataset: Dataset, path: Path, tasks_by_sample: list[tuple[str, ...]]) -> None:
    """Add a file's samples to the dataset's counts, and note the tasks that only some of them support."""
    total = len(tasks_by_sample)
    counts = Counter(chain.from_iterable(tasks_by_sample))
    partly_served = [f"{count} can be used for {task}" for task, count in counts.items() if count < total]
    if partly_served:
        dataset.notes.append(f"{path}: of {plural(total, 'sample')}, only {', '.join(partly_served)}.")
    dataset.counts += counts
    dataset.size += total


def _load_file(dataset: Dataset, file: DataFile) -> None:
    """Add a file's samples to the dataset."""
    samples: list[Sample] | Spool = [] if file.path.stat().st_size <= _MAX_BYTES_IN_MEMORY else Spool()
    tasks_by_sample = []
    without_noise = []  # the indexes of samples that have relevant documents and no noise
    explicitly_without_noise = set()
    earlier_shapes = dict(dataset.shapes)
    reading = Reading() if dataset.size else dataset.reading

    checked = _checked_samples(file.path, dataset.name, dataset.options, dataset.notes.append, reading)
    for index, (sample, row) in enumerate(checked):
        if relevant_texts(sample) and not sample.negative:
            without_noise.append(index)
            if _has_noise_field(row):
                explicitly_without_noise.add(index)
        if sample.history:  # release 0.2 ignored the history, so it made different requests from the same file
            dataset.fingerprint = zlib.crc32(sample.key.encode(), dataset.fingerprint)
        sample = _with_tasks(sample, file.only_tasks)
        tasks_by_sample.append(sample.tasks)
        _record_shape(dataset, sample)
        samples.append(sample)
    dataset.fingerprint = _file_crc(file.path, dataset.fingerprint)

    # An empty list of noise beside full ones is deliberate, as in the official counterfactual data.
    others_have_noise = any(shape.negative and not shape.groups for shape in dataset.shapes.values())
    borrowers = without_noise
    if others_have_noise or file.only_tasks:
        borrowers = [index for index in without_noise if index not in explicitly_without_noise]

    if borrowers:
        samples = list(samples)
        _add_borrowed_noise(dataset, file, samples, borrowers)
        # With noise, the samples have other shapes, and may serve more tasks.
        tasks_by_sample = [sample.tasks for sample in samples]
        dataset.shapes = earlier_shapes
        for sample in samples:
            _record_shape(dataset, sample)

    _count_samples(dataset, file.path, tasks_by_sample)
    dataset._samples_by_file.append(samples)


# Loading and adding datasets


def _with_saved_options(name: str, given: ReadOptions) -> ReadOptions:
    """Return the options that `data add` saved for the dataset, overridden by those that are given now."""
    path = options_file(name)
    try:
        saved = json.loads(path.read_bytes()) if path.exists() else {}
        merged = saved | given.as_data()
        merged["columns"] = {**saved.get("columns", {}), **given.columns}
        return ReadOptions(**merged)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise WorkbenchError(f"{path}: the file cannot be read. Add the dataset again, with --replace.") from error


def _empty_dataset(name: str, source: str, options: ReadOptions) -> Dataset:
    dataset = Dataset(name, source, options=options)
    if set_options := options.as_data():
        dataset.fingerprint = zlib.crc32(json.dumps(set_options, sort_keys=True).encode())
    return dataset


def _load_entry(entry: Entry, options: ReadOptions) -> Dataset:
    if not entry.present:
        raise WorkbenchError(f'The dataset "{entry.name}" is not downloaded yet. Run `rgb-workbench data fetch`.')
    dataset = _empty_dataset(entry.name, entry.name, _with_saved_options(entry.name, options))
    missing = []
    for file in entry.files:
        if file.path.is_file():
            _load_file(dataset, file)
        else:
            missing.append(file.path)
    if entry.path.parent != added_folder():
        dataset.notes.clear()  # the user cannot act on notes about a built-in dataset
    dataset.notes += [f"{path} is missing. Run `rgb-workbench data fetch`." for path in missing]
    return dataset


def load_dataset(given: str, options: ReadOptions | None = None) -> Dataset:
    """Load a dataset by name, or else by path. Every record is checked before this returns."""
    options = options or ReadOptions()
    if entry := list_datasets().get(given):
        return _load_entry(entry, options)
    path = Path(given).expanduser()
    if not path.exists():
        raise WorkbenchError(f"{given}: no such file or dataset. `rgb-workbench data list` shows the datasets.")
    if path.is_dir():
        raise WorkbenchError(f"{given} is a folder. Name a file of questions, or build a test from its documents.")
    dataset = _empty_dataset(encodable(data_stem(path)), str(path.resolve()), options)
    with _advice_for(path, options):
        _load_file(dataset, DataFile(path))
    return dataset


def read_questions(path: Path, options: ReadOptions, note: Note) -> list[tuple[Sample, Row]]:
    """Return a file's samples unchanged, without borrowing noise."""
    with _advice_for(path, options):
        return list(_checked_samples(path, "", options, note, Reading()))


def add_dataset(path: Path, name: str | None, overwrite: bool = False, options: ReadOptions | None = None) -> Dataset:
    """Check a file and keep a copy of it under a name, with its options and its borrowed noise."""
    name = name or re.sub(r"[^\w-]+", "-", data_stem(path)).strip("-")
    check_name(name)
    existing = list_datasets().get(name)
    dataset = load_dataset(str(path.absolute()), options)
    content = path.read_bytes()
    if existing and not overwrite and existing.path.read_bytes() != content:
        raise name_taken_error(name)

    target = added_folder() / f"{name}{path.suffix or '.txt'}"
    write_file(target, content)
    write_file(options_file(name), json.dumps(dataset.options.as_data()).encode())
    write_file(_noise_file(target), json.dumps({dataset.fingerprint: dataset.borrowed_noise}).encode())
    passages_file(name).unlink(missing_ok=True)  # this may replace a built dataset
    if existing and existing.path != target:
        existing.path.unlink()
    return replace(dataset, name=name, source=name)
