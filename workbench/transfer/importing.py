"""Storing results made elsewhere as a run: the reference's predictions, IFEval responses, or our exports."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.files import Note, Record
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.datasets.samples import as_text
from workbench.errors import WorkbenchError
from workbench.records import Cell, Condition, Document, Prompt, Response, Result, Role, RunSpec, Sample
from workbench.store import labels, plans, responses, runs
from workbench.store.codec import subject_of
from workbench.store.database import Store
from workbench.text import digest, encodable, now, plural
from workbench.transfer.interchange import read_result
from workbench.transfer.labels import Merge, merge_label
from workbench.transfer.responses import SampleIndex, own_sample, response_records, response_text

_NAME = re.compile(
    r"(?:prediction_)?(?:(?P<data>(?:en|zh)(?:_(?:refine|int|fact|mid))?)_)?(?P<model>.+?)"
    r"(?:_temp(?P<temperature>\d+(?:\.\d+)?))?_noise_?(?P<noise>\d(?:\.\d+)?)"
    r"(?:_passages?_?(?P<passages>\d+))?(?:_correct_?(?P<correct>\d(?:\.\d+)?))?"
)


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the user says of a file, in place of what would be inferred."""

    model: str | None = None
    task: str | None = None
    noise: float | None = None
    data: str | None = None


@dataclass(frozen=True, slots=True)
class Imported:
    run_id: int | None
    added: int
    cells: tuple[Cell, ...] = ()

    def __str__(self) -> str:
        if not self.added:
            return "already imported, so nothing was added."
        kinds = "; ".join(f"{cell.model}, {cell.condition}" for cell in self.cells[:3]) + "; …" * (len(self.cells) > 3)
        return f"run {self.run_id}, {plural(self.added, 'response')} ({kinds})."


def _role(text: str, sample: Sample) -> Role:
    if text in sample.positive or any(text in group for group in sample.groups):
        return "relevant"
    return "false" if text in sample.positive_wrong else "noise" if text in sample.negative else "unknown"


def _condition(named: dict[str, Any], record: Record, sample: Sample, given: Overrides) -> Condition:
    stated = record.fields.get("noise_rate")
    noise = next((n for n in (given.noise, stated, named.get("noise")) if n is not None), 0)
    try:
        rate = float(noise)
    except (TypeError, ValueError):
        rate = -1
    if not 0 <= rate <= 1:
        raise WorkbenchError(f'{record.place}: "noise_rate" must be a number from 0 to 1.')
    if given.task:
        task = given.task
    elif "docs" not in record.fields and stated is None and not named:
        task = "cases" if sample.answer else "ifeval"
    elif rate == 1:
        task = "rejection"
    elif "_fact" in named.get("stem", "") or sample.positive_wrong:
        task = "counterfactual"
    else:
        task = "integration" if "_int_" in named.get("stem", "") or sample.groups else "noise"
    if not suites.task_named(task).noise_rates:
        return Condition(task, None, 0)
    rate = 1.0 if suites.TASKS[task].fixed_noise else rate
    return Condition(task, rate, int(named.get("passages") or 5), float(named.get("correct") or 0))


def _index(path: Path, first: Record, given: Overrides, note: Note) -> SampleIndex | None:
    """The samples to join to, where the lines do not describe their own."""
    sample = own_sample(first, 1)
    if not given.data and (sample.answer or sample.instructions):
        return None
    if not given.data and not list_datasets()["ifeval"].present:
        raise WorkbenchError(
            f"{path}: its lines have no answers or instructions. Name their samples with --data, or for "
            "IFEval's run `rgb-workbench data fetch ifeval`."
        )
    return SampleIndex(load_dataset(given.data or "ifeval"), note)


def _foreign(path: Path, records: Iterator[Record], given: Overrides, note: Note) -> Iterator[Result]:
    first = next(records)
    parsed = _NAME.match(path.stem)
    named = parsed.groupdict() | {"stem": path.stem} if parsed else {}
    index = _index(path, first, given, note)
    fallback = named.get("model") or re.sub(r"^(?:input_)?responses?(?:_data)?_|^prediction_", "", path.stem)
    parameters = {"temperature": float(named["temperature"])} if named.get("temperature") else {}
    for position, record in enumerate(chain([first], records), 1):
        sample = index.sample_for(record) if index else own_sample(record, position, named.get("data") or "imported")
        if not (sample.answer or sample.instructions):
            raise WorkbenchError(f'{record.place}: has no expected answer ("ans" or "answer"). Add it, or pass --data.')
        texts = record.fields.get("docs") or []
        if not isinstance(texts, list):
            raise WorkbenchError(f'{record.place}: "docs" must be a list of texts.')
        documents = tuple(Document(text := as_text(one, "docs", record.place), _role(text, sample)) for one in texts)
        model = encodable(given.model or str(record.fields.get("model") or fallback))
        cell = Cell(model, "imported", _condition(named, record, sample, given))
        response = Response(response_text(record), parameters=parameters, created_at=now())
        identity = digest("imported", model, repr(cell.condition), sample.key, sample.id, response.raw)
        yield Result(0, 0, cell, 1, sample, documents, [], response, identity=identity, endpoint="imported")


def _own(records: Iterator[Record], given: Overrides, prompts: dict[str, Prompt]) -> Iterator[Result]:
    for record in records:
        result, prompt = read_result(record)
        prompts[result.cell.prompt] = prompt
        was = result.cell.condition
        condition = replace(was, task=given.task or was.task, noise=was.noise if given.noise is None else given.noise)
        yield replace(result, cell=Cell(given.model or result.cell.model, result.cell.prompt, condition))


class _Writer:
    def __init__(self, store: Store, run_id: int, settings: PhraseSettings) -> None:
        self._store, self._run_id, self._settings = store, run_id, settings
        self.cells: dict[Cell, int] = {}
        self.new = self.count = self.repeats = 0
        self.merge = Merge()
        self.datasets: dict[str, None] = {}

    def add(self, result: Result, prompt: Prompt) -> None:
        store, cell, sample, response = self._store, result.cell, result.sample, result.response
        assert response is not None
        if cell not in self.cells:
            setup = digest("imported", str(self._run_id), repr(cell))
            prompt_id = runs.save_prompt(store, prompt)[0]
            self.cells[cell] = plans.add_cell(store, self._run_id, setup, cell.model, prompt_id, cell.condition, {})
        request_id = plans.add_request(store, result.messages, result.documents)
        sample_id, repeat = plans.add_sample(store, sample), result.repeat
        while (item := plans.add_item(store, self.cells[cell], sample_id, repeat, request_id)) is None:
            repeat += 1  # a second response to one sample is a repeat, not a duplicate to drop
        response_id = responses.same_response(store, result.identity, response)
        if response_id is None:
            self.new += 1
            response_id = responses.add_response(
                store,
                response,
                identity=result.identity,
                run_id=None,
                request_id=request_id,
                endpoint=result.endpoint,
                model=cell.model,
            )
        self.count, self.repeats = self.count + 1, max(self.repeats, repeat)
        self.datasets[sample.dataset] = None
        if response.error is not None:
            responses.attach_failure(store, item, response_id)
            return
        verdict = suites.score(cell.condition.task, sample, response.raw, response.reasoning, self._settings)
        responses.attach(store, item, response_id, response, sample.key, verdict, suites.scorer_version(self._settings))
        subject = subject_of(sample.key, response.raw)
        if result.label:
            merge_label(store, replace(result.label, subject=subject), self.merge, f"sample {sample.id}")
        if result.scores and result.scores.judge:
            labels.put_judgement(store, subject, result.scores.judge, "imported")


class _AlreadyHere(Exception):
    """Rolls the import back."""


def import_file(store: Store, path: Path, given: Overrides, settings: PhraseSettings, note: Note) -> Imported | None:
    """All of the file or none of it. Importing the same results again adds nothing."""
    records = response_records(path, note)
    first = next(records, None)
    if first is None:
        raise WorkbenchError(f"{path}: holds no responses.")
    if "all_rate" in first.fields:
        note(f"{path} is a summary and holds no responses, so it is skipped.")
        return None
    prompts = {"imported": Prompt("imported", {})}
    records, ours = chain([first], records), "identity" in first.fields
    results = list(_own(records, given, prompts) if ours else _foreign(path, records, given, note))
    content = hashlib.sha256()
    for result in results:
        when = result.response.created_at if ours and result.response else ""
        content.update(digest(result.identity, repr(result.cell), when).encode())
    try:
        with store.transaction():
            if known := runs.imported_run(store, content.hexdigest()):
                return Imported(known, 0)
            run_id = runs.create_run(store, "import", RunSpec(()), content.hexdigest())
            writer = _Writer(store, run_id, settings)
            for result in results:
                writer.add(result, prompts[result.cell.prompt])
            if not writer.new and given == Overrides():
                raise _AlreadyHere
            models, titles = (
                tuple(dict.fromkeys(getattr(c, key) for c in writer.cells)) for key in ("model", "prompt")
            )
            runs.set_spec(
                store, run_id, RunSpec(models, ", ".join(writer.datasets), prompts=titles, repeats=writer.repeats)
            )
            runs.set_status(store, run_id, "done", f"imported from {encodable(path.name)}")
    except _AlreadyHere:
        return Imported(None, 0)
    for conflict in writer.merge.conflicts:
        note(f"Label conflict, {conflict}.")
    return Imported(run_id, writer.count, tuple(writer.cells))
