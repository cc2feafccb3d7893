"""Finding and loading datasets: the starter set, the official files, added ones, and any file."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.config import data_folder, write_file
from workbench.datasets.columns import fields_of
from workbench.datasets.files import Note, format_of
from workbench.datasets.noise import NoiseBuilder, relevant_texts
from workbench.datasets.samples import Twins, read_sample, sample_records
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.scoring.matching.dates import reads_two_ways
from workbench.suites import TASKS, tasks_for
from workbench.text import encodable, plural

_KEPT_IN_MEMORY = 12 << 20  # bytes; a larger file is read again instead, so that memory stays flat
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
    _readers: list[Callable[[], Iterator[Sample]]] = field(default_factory=list, repr=False)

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
        for reader in self._readers:
            yield from reader()

    def __len__(self) -> int:
        return self.size


def _added_folder() -> Path:
    return data_folder() / "datasets"


def _built_in() -> list[Entry]:
    official, only_false = data_folder() / "official", ("counterfactual",)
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
    for code, language in (("en", "English"), ("zh", "Chinese")):
        files = {suffix: official / f"{code}{suffix}.json" for suffix in ("_refine", "_int", "_fact", "")}
        whole = ((files["_refine"], ()), (files["_int"], ()), (files["_fact"], only_false))
        entries.append(Entry(code, f"RGB in {language}, all four abilities", whole, True))
        for suffix, about in (("_refine", "noise, corrected"), ("_int", "integration"), ("_fact", "counterfactual")):
            entries.append(Entry(code + suffix, f"RGB in {language}: {about}", ((files[suffix], ()),), True))
        entries.append(Entry(f"{code}_paper", f"RGB in {language}: noise, as in the paper", ((files[""], ()),), True))
    return [*entries, Entry("ifeval", "IFEval's 541 prompts", ((official / "input_data.jsonl", ()),), True)]


def list_datasets() -> dict[str, Entry]:
    added = sorted(_added_folder().glob("[!.]*"))
    entries = [*_built_in(), *(Entry(path.stem, "added by you", ((path, ()),)) for path in added)]
    return {entry.name: entry for entry in entries}


def _samples(path: Path, name: str, note: Note) -> Iterator[tuple[Sample, bool]]:
    """Each sample, and whether its record speaks of noise documents at all."""
    in_cells = format_of(path) != "json"
    seen: dict[str, str] = {}
    twins = Twins()
    for position, record in enumerate(sample_records(path, note), 1):
        sample = twins.numbered(read_sample(record, position, name, in_cells))
        if sample.id in seen:
            raise WorkbenchError(
                f'{record.place}: duplicate id "{sample.id}", also at {seen[sample.id]}. Give each row its own.'
            )
        seen[sample.id] = record.place.rpartition(", ")[2]
        if two_ways := [one for part in sample.answer for one in part if reads_two_ways(one)]:
            note(f'{record.place}: "{two_ways[0]}" reads two ways, so only that spelling matches. Write YYYY-MM-DD.')
        yield sample, "negative" in fields_of(record.fields)
    if not seen:
        raise WorkbenchError(f"{path}: holds no samples.")


def _load_part(dataset: Dataset, path: Path, only: tuple[str, ...]) -> None:
    def serving(sample: Sample) -> Sample:
        return replace(sample, tasks=tuple(task for task in tasks_for(sample) if not only or task in only))

    def read_again() -> Iterator[Sample]:
        return (serving(sample) for sample, _ in _samples(path, dataset.name, lambda _: None))

    small = path.stat().st_size <= _KEPT_IN_MEMORY
    kept: list[Sample] = []
    served: list[tuple[str, ...]] = []
    bare: dict[int, bool] = {}
    for sample, speaks_of_noise in _samples(path, dataset.name, dataset.notes.append):
        if relevant_texts(sample) and not sample.negative:
            bare[len(served)] = speaks_of_noise
        sample = serving(sample)
        served.append(sample.tasks)
        if small:
            kept.append(sample)
    # An empty list beside full ones is the file's own word, as in the official counterfactual data.
    some_noise = any("rejection" in tasks for tasks in served) or bool(only)
    if needy := [index for index, explicit in bare.items() if not (explicit and some_noise)]:
        kept = kept or list(read_again())
        builder = NoiseBuilder(kept)
        for index in needy:
            kept[index] = serving(replace(kept[index], negative=builder.noise_for(kept[index])))
        served = [sample.tasks for sample in kept]
        built = sum(bool(kept[index].negative) for index in needy)
        dataset.notes.append(f"{path}: noise for {built} of {plural(len(needy), 'sample')} was built from other rows.")
    counts = Counter(task for tasks in served for task in tasks)
    if uneven := [f"{count} serve {task}" for task, count in counts.items() if count < len(served)]:
        dataset.notes.append(f"{path}: of {plural(len(served), 'sample')}, only {', '.join(uneven)}.")
    dataset.counts += counts
    dataset.size += len(served)
    dataset._readers.append(kept.__iter__ if kept else read_again)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            dataset.fingerprint = zlib.crc32(block, dataset.fingerprint)


def load_dataset(given: str) -> Dataset:
    """By name, else by path. Every record is checked before this returns."""
    entry, path = list_datasets().get(given), Path(given).expanduser()
    if entry is None:
        if not path.exists():
            raise WorkbenchError(f"{given}: no such file or dataset. `rgb-workbench data list` shows the datasets.")
        dataset = Dataset(encodable(path.stem), str(path.resolve()))
        _load_part(dataset, path, ())
        return dataset
    if not entry.present:
        raise WorkbenchError(f'The dataset "{given}" is not downloaded yet. Run `rgb-workbench data fetch`.')
    dataset = Dataset(entry.name, entry.name)
    for file, only in entry.parts:
        if file.is_file():
            _load_part(dataset, file, only)
    if entry.parts[0][0].parent != _added_folder():
        dataset.notes.clear()  # nothing that the user could act on
    dataset.notes += [
        f"{file} is missing. Run `rgb-workbench data fetch`." for file, _ in entry.parts if not file.is_file()
    ]
    return dataset


def add_dataset(path: Path, name: str | None, overwrite: bool = False) -> Dataset:
    """Check a file and keep a copy of it under a name."""
    name = name or re.sub(r"[^\w-]+", "-", path.stem).strip("-")
    if not re.fullmatch(r"\w[\w-]*", name):
        raise WorkbenchError(f'"{name}" cannot name a dataset. Use letters, digits, - and _, with --name.')
    existing = list_datasets().get(name)
    if any(entry.name == name for entry in _built_in()):
        raise WorkbenchError(f'"{name}" is a built-in dataset. Choose another name with --name.')
    dataset = load_dataset(str(path.absolute()))
    content, target = path.read_bytes(), _added_folder() / f"{name}{path.suffix or '.txt'}"
    old = existing.parts[0][0] if existing else None
    if old and not overwrite and old.read_bytes() != content:
        raise WorkbenchError(f'A dataset is already named "{name}". Choose another --name, or pass --replace.')
    write_file(target, content)
    if old and old != target:
        old.unlink()
    return replace(dataset, name=name, source=name)
