"""Finding and loading datasets: the starter set, the official files, added ones, and any file."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.config import data_folder
from workbench.datasets.columns import ReadOptions
from workbench.datasets.files import Note
from workbench.datasets.noise import borrow, pool_of, relevant_texts
from workbench.datasets.reading import Reading, read_rows
from workbench.datasets.samples import Twins
from workbench.datasets.spool import Spool
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Sample
from workbench.scoring.matching.dates import reads_two_ways
from workbench.suites import TASKS, tasks_for
from workbench.suites.rgb import COUNTERFACTUAL, sets
from workbench.text import encodable, plural

_KEPT_IN_MEMORY = 48 << 20  # bytes; a larger file's samples are spooled
_ROLES = ("positive", "negative", "positive_wrong")
_PACKAGE = Path(__file__).parent.parent
STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent / "data"

Part = tuple[Path, tuple[str, ...]]
"""A file, and the tasks that it is kept to, if any."""


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    about: str
    parts: tuple[Part, ...]
    official: bool = False

    @property
    def present(self) -> bool:
        return any(path.is_file() for path, _ in self.parts)

    @property
    def state(self) -> str:
        here = sum(path.is_file() for path, _ in self.parts)
        return (
            "ready"
            if here == len(self.parts)
            else f"partly fetched: {here} of {len(self.parts)} files"
            if here
            else "not fetched"
        )


@dataclass(slots=True)
class Dataset:
    """Checked samples. Iterating gives them in file order, each knowing the tasks that it serves."""

    name: str
    source: str
    """What to pass as `--data` to load it again, from any folder."""
    fingerprint: int = 0
    size: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: Reading = field(default_factory=Reading)
    shapes: dict[tuple[object, ...], Sample] = field(default_factory=dict, repr=False)
    """One sample for each way in which documents are shared out among the roles, without its texts."""
    borrowed: list[list[int]] = field(default_factory=list, repr=False)
    """The noise that was borrowed, as `borrow` gives it."""
    _parts: list[Iterable[Sample]] = field(default_factory=list, repr=False)

    @property
    def tasks(self) -> list[str]:
        return [task for task in TASKS if self.counts[task]]

    def require(self, task: str) -> None:
        if not self.counts[task]:
            raise WorkbenchError(
                f"{self.source} cannot serve the task {task}, which needs {TASKS[task].needs}. "
                f"It serves {', '.join(self.tasks)}."
            )

    def __iter__(self) -> Iterator[Sample]:
        return chain.from_iterable(self._parts)

    def __len__(self) -> int:
        return self.size


def added_folder() -> Path:
    return data_folder() / "datasets"


def _built_in() -> list[Entry]:
    official, only_false = data_folder() / "official", (COUNTERFACTUAL.name,)
    starter = ("noise.jsonl", "integration.jsonl", "counterfactual.jsonl", "ifeval.jsonl", "test_cases.json")
    entries = [
        Entry(
            "starter",
            "model-written samples for every task",
            tuple((STARTER / name, only_false if name.startswith("counter") else ()) for name in starter),
        ),
        Entry(
            "starter-zh",
            "a few model-written Chinese samples",
            ((STARTER / "zh_noise.jsonl", ()), (STARTER / "zh_counterfactual.jsonl", only_false)),
        ),
    ]
    for code, language in sets.LANGUAGES.items():
        files = {suffix: official / f"{code}{suffix}.json" for suffix in ("_refine", "_int", "_fact", "")}
        whole = ((files["_refine"], ()), (files["_int"], ()), (files["_fact"], only_false))
        entries.append(Entry(code, f"RGB in {language}, all four abilities", whole, True))
        for suffix, about in sets.FILES.items():
            entries.append(Entry(code + suffix, f"RGB in {language}: {about}", ((files[suffix], ()),), True))
        entries.append(Entry(f"{code}_paper", f"RGB in {language}: noise, as in the paper", ((files[""], ()),), True))
    return [*entries, Entry("ifeval", "IFEval's 541 prompts", ((official / "input_data.jsonl", ()),), True)]


def is_built_in(name: str) -> bool:
    return any(entry.name == name for entry in _built_in())


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise WorkbenchError(f'"{name}" cannot name a dataset. Use letters, digits, - and _, with --name.')
    if is_built_in(name):
        raise WorkbenchError(f'"{name}" is a built-in dataset. Choose another name with --name.')


def list_datasets() -> dict[str, Entry]:
    added = sorted(added_folder().glob("[!.]*"))
    entries = [*_built_in(), *(Entry(path.stem, "added by you", ((path, ()),)) for path in added)]
    return {entry.name: entry for entry in entries}


def _samples(path: Path, dataset: Dataset, note: Note, reading: Reading) -> Iterator[tuple[Sample, bool]]:
    """Each sample, and whether its record speaks of noise documents at all."""
    seen: dict[str, str] = {}
    twins = Twins()
    for position, row in enumerate(read_rows(path, dataset.options, note, reading), 1):
        sample, place = twins.numbered(row.sample(position, dataset.name)), row.record.place
        if not sample.question.strip():
            raise WorkbenchError(f'{place}: "question" (or query, input) is empty. Fill it in or remove the row.')
        if not (sample.answer or sample.unanswerable) and (sample.positive or not sample.instructions):
            raise WorkbenchError(
                f'{place}: "answer" (or expected_answer, expected) is empty. Fill it in, remove the row, or pass '
                "--unanswerable blank if such questions should be refused."
            )
        if sample.id in seen:
            raise WorkbenchError(
                f'{place}: duplicate id "{sample.id}", also at {seen[sample.id]}. Give each row its own, '
                "or pass --column id= to number them."
            )
        seen[sample.id] = place.rpartition(", ")[2]
        if two_ways := [one for part in sample.answer for one in part if reads_two_ways(one)]:
            note(f'{place}: "{two_ways[0]}" reads two ways, so either reading matches. Write YYYY-MM-DD.')
        if reading.first is None:
            reading.first, said = sample, row.one("response")[1]
            reading.response = said if isinstance(said, str) else None
        yield (
            sample,
            any(name in row.record.fields and (row.record.fields[name] != "") for name in row.layout.of("negative")),
        )


def _note_shape(dataset: Dataset, sample: Sample) -> None:
    sizes = [len(getattr(sample, role)) for role in _ROLES]
    shape = (sample.tasks, *sizes, *map(len, sample.groups))
    if shape not in dataset.shapes:
        blank: dict[str, Any] = {role: ("",) * size for role, size in zip(_ROLES, sizes, strict=True)}
        dataset.shapes[shape] = replace(sample, **blank, groups=tuple(("",) * len(group) for group in sample.groups))


def _noise_file(added: Path) -> Path:
    return added.with_name(f".{added.stem}.noise")


def _kept_noise(path: Path, fingerprint: int) -> list[list[int]]:
    """What `data add` kept, if it was for this very file, read this very way."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if path.parent == added_folder():
            return list(json.loads(_noise_file(path).read_bytes())[str(fingerprint)])
    return []


def _load_part(dataset: Dataset, path: Path, only: tuple[str, ...]) -> None:
    def serving(sample: Sample) -> Sample:
        return replace(sample, tasks=tuple(task for task in tasks_for(sample) if not only or task in only))

    kept: list[Sample] | Spool = [] if path.stat().st_size <= _KEPT_IN_MEMORY else Spool()
    earlier_shapes = dict(dataset.shapes)
    served: list[tuple[str, ...]] = []
    bare: dict[int, bool] = {}
    for sample, speaks_of_noise in _samples(
        path, dataset, dataset.notes.append, Reading() if dataset.size else dataset.reading
    ):
        if relevant_texts(sample) and not sample.negative:
            bare[len(served)] = speaks_of_noise
        sample = serving(sample)
        served.append(sample.tasks)
        if sample.history:  # release 2 dropped it, and so made other requests from the same file
            dataset.fingerprint = zlib.crc32(sample.key.encode(), dataset.fingerprint)
        _note_shape(dataset, sample)
        kept.append(sample)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            dataset.fingerprint = zlib.crc32(block, dataset.fingerprint)
    # An empty list beside full ones is the file's own word, as in the official counterfactual data.
    some_noise = any(one.negative and not one.groups for one in dataset.shapes.values()) or bool(only)
    if needy := [index for index, explicit in bare.items() if not (explicit and some_noise)]:
        kept = list(kept)
        pool = pool_of(kept)
        dataset.borrowed = _kept_noise(path, dataset.fingerprint) or borrow(pool, [kept[index] for index in needy])
        for index, places in zip(needy, dataset.borrowed, strict=True):
            kept[index] = serving(replace(kept[index], negative=tuple(pool[place] for place in places)))
        served = [sample.tasks for sample in kept]
        dataset.shapes = earlier_shapes
        for sample in kept:
            _note_shape(dataset, sample)
        built = sum(bool(kept[index].negative) for index in needy)
        dataset.notes.append(f"{path}: noise for {built} of {plural(len(needy), 'sample')} was built from other rows.")
    counts = Counter(task for tasks in served for task in tasks)
    if uneven := [f"{count} serve {task}" for task, count in counts.items() if count < len(served)]:
        dataset.notes.append(f"{path}: of {plural(len(served), 'sample')}, only {', '.join(uneven)}.")
    dataset.counts += counts
    dataset.size += len(served)
    dataset._parts.append(kept)


def kept_options(name: str) -> Path:
    return added_folder() / f".{name}.options"


def _options_for(name: str, given: ReadOptions) -> ReadOptions:
    """What `data add` remembered, under what is given now."""
    path = kept_options(name)
    try:
        kept = json.loads(path.read_bytes()) if path.exists() else {}
        return ReadOptions(**kept | given.as_data() | {"columns": {**kept.get("columns", {}), **given.columns}})
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise WorkbenchError(f"{path}: cannot be read. Add the dataset again, with --replace.") from error


def _unread(name: str, source: str, options: ReadOptions) -> Dataset:
    stated = options.as_data()
    return Dataset(
        name, source, zlib.crc32(json.dumps(stated, sort_keys=True).encode()) if stated else 0, options=options
    )


def load_dataset(given: str, options: ReadOptions | None = None) -> Dataset:
    """By name, else by path. Every record is checked before this returns."""
    entry, path = list_datasets().get(given), Path(given).expanduser()
    options = options or ReadOptions()
    if entry is None:
        if not path.exists():
            raise WorkbenchError(f"{given}: no such file or dataset. `rgb-workbench data list` shows the datasets.")
        dataset = _unread(encodable(Path(path.name.removesuffix(".gz")).stem), str(path.resolve()), options)
        _load_part(dataset, path, ())
        return dataset
    if not entry.present:
        raise WorkbenchError(f'The dataset "{given}" is not downloaded yet. Run `rgb-workbench data fetch`.')
    dataset = _unread(entry.name, entry.name, _options_for(entry.name, options))
    for file, only in entry.parts:
        if file.is_file():
            _load_part(dataset, file, only)
    if entry.parts[0][0].parent != added_folder():
        dataset.notes.clear()  # nothing that the user could act on
    dataset.notes += [
        f"{file} is missing. Run `rgb-workbench data fetch`." for file, _ in entry.parts if not file.is_file()
    ]
    return dataset


def read_questions(path: Path, options: ReadOptions) -> list[Sample]:
    """A file's samples as they stand, with no noise borrowed."""
    return [sample for sample, _ in _samples(path, _unread("", str(path), options), lambda _: None, Reading())]


def add_dataset(path: Path, name: str | None, overwrite: bool = False, options: ReadOptions | None = None) -> Dataset:
    """Check a file and keep a copy of it under a name."""
    name = name or re.sub(r"[^\w-]+", "-", Path(path.name.removesuffix(".gz")).stem).strip("-")
    check_name(name)
    existing = list_datasets().get(name)
    dataset = load_dataset(str(path.absolute()), options)
    content, target = path.read_bytes(), added_folder() / f"{name}{path.suffix or '.txt'}"
    old = existing.parts[0][0] if existing else None
    if old and not overwrite and old.read_bytes() != content:
        raise WorkbenchError(f'A dataset is already named "{name}". Choose another --name, or pass --replace.')
    write_file(target, content)
    write_file(kept_options(name), json.dumps(dataset.options.as_data()).encode())
    write_file(_noise_file(target), json.dumps({dataset.fingerprint: dataset.borrowed}).encode())
    target.with_name(f".{name}.passages").unlink(missing_ok=True)  # it may replace a built one
    if old and old != target:
        old.unlink()
    return replace(dataset, name=name, source=name)
