"""Storing results made elsewhere as a run: the reference's predictions, IFEval responses, or our exports."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from workbench import suites
from workbench.axes import Settings
from workbench.config import PhraseSettings
from workbench.datasets.files import Note, Record
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.datasets.samples import Twins, as_text
from workbench.errors import WorkbenchError
from workbench.records import Arm, Cell, Condition, Document, Prompt, Response, Result, Role, RunSpec, Sample
from workbench.store import labels, plans, responses, runs
from workbench.store.codec import subject_of
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.suites.rgb.files import Named, read_name, task_of
from workbench.text import digest, encodable, now, plural, to_json
from workbench.transfer.interchange import read_result
from workbench.transfer.labels import Merge, merge_labels
from workbench.transfer.responses import SampleIndex, own_sample, response_records, response_text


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
    corrected: bool = False

    def __str__(self) -> str:
        if not self.added:
            return "already imported, so nothing was added."
        kinds = "; ".join(f"{cell.arm.model}, {suites.condition_title(cell.condition)}" for cell in self.cells[:3])
        kinds += "; …" if len(self.cells) > 3 else ""
        return f"run {self.run_id}{' corrected' if self.corrected else ''}, {plural(self.added, 'response')} ({kinds})."


def _role(text: str, sample: Sample) -> Role:
    if text in sample.positive or any(text in group for group in sample.groups):
        return "relevant"
    return "false" if text in sample.positive_wrong else "noise" if text in sample.negative else "unknown"


def _condition(stem: str, named: Named | None, record: Record, sample: Sample, given: Overrides) -> Condition:
    stated = record.fields.get("noise_rate")
    noise = next((n for n in (given.noise, stated, named.noise if named else None) if n is not None), 0)
    try:
        rate = float(noise)
    except (TypeError, ValueError):
        rate = -1
    if not 0 <= rate <= 1:
        raise WorkbenchError(f'{record.place}: "noise_rate" must be a number from 0 to 1.')
    if "docs" not in record.fields and stated is None and not named:
        task = suites.task_named(given.task or suites.task_without_documents(sample))
    else:
        task = suites.task_named(given.task or task_of(stem if named else "", rate, sample))
    if not task.noise_rates:
        return Condition(task.name)
    factors = {name: value for name, value in (named.factors if named else {}).items() if name in task.factors}
    return Condition.of(task.name, 1.0 if task.fixed_noise else rate, **factors)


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
    named, twins = read_name(path.stem), Twins()
    index = _index(path, first, given, note)
    fallback = (named and named.model) or re.sub(r"^(?:input_)?responses?(?:_data)?_|^prediction_", "", path.stem)
    parameters = Settings(temperature=named and named.temperature)
    for position, record in enumerate(chain([first], records), 1):
        sample = (
            index.sample_for(record)
            if index
            else twins.numbered(own_sample(record, position, (named and named.data) or "imported"))
        )
        if not (sample.answer or sample.instructions):
            raise WorkbenchError(f'{record.place}: has no expected answer ("ans" or "answer"). Add it, or pass --data.')
        texts = record.fields.get("docs") or []
        if not isinstance(texts, list):
            raise WorkbenchError(f'{record.place}: "docs" must be a list of texts.')
        documents = tuple(Document(text := as_text(one, "docs", record.place), _role(text, sample)) for one in texts)
        model = encodable(given.model or str(record.fields.get("model") or fallback))
        cell = Cell(Arm(model, "imported", parameters), _condition(path.stem, named, record, sample, given))
        response = Response(response_text(record), parameters=dict(parameters), created_at=now())
        identity = digest("imported", model, sample.key, sample.id, response.raw)
        yield Result(0, 0, cell, 1, sample, documents, [], response, identity=identity, endpoint="imported")


def _own(records: Iterator[Record], given: Overrides, prompts: dict[str, Prompt]) -> Iterator[Result]:
    for record in records:
        result, prompt = read_result(record)
        prompts[result.cell.arm.prompt] = prompt
        was = result.cell.condition
        condition = replace(was, task=given.task or was.task, noise=was.noise if given.noise is None else given.noise)
        yield replace(
            result, cell=Cell(replace(result.cell.arm, model=given.model or result.cell.arm.model), condition)
        )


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
            key = digest("imported", str(self._run_id), to_json(cell.facts))
            prompt_id = runs.save_prompt(store, prompt)[0]
            self.cells[cell] = plans.add_cell(store, self._run_id, key, cell, prompt_id, {})
        request_id = plans.add_request(store, result.messages, result.documents)
        sample_id, repeat = plans.add_sample(store, sample), result.repeat
        while not (item := plans.add_result(store, self.cells[cell], sample_id, repeat, request_id)):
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
                model=cell.arm.model_id,
            )
        self.count, self.repeats = self.count + 1, max(self.repeats, repeat)
        self.datasets[sample.dataset] = None
        if response.error is not None:
            responses.attach_failure(store, item, response_id)
            return
        made = suites.assess(cell.condition.task, sample, response, result.documents, self._settings)
        if result.scores:
            made = replace(made, scores=replace(made.scores, opinions=(*made.scores.opinions, *result.scores.opinions)))
        responses.attach(store, item, response_id, response, sample, made)
        if result.labels:
            subject = subject_of(sample.key, response.raw)
            merge_labels(
                store, [replace(one, subject=subject) for one in result.labels], self.merge, f"sample {sample.id}"
            )


def _reading(results: Iterable[Result]) -> list[object]:
    """All that an import's options can change."""
    return [
        (
            one.cell.arm.model,
            one.cell.condition,
            one.sample.expectation,
            one.sample.fake_answer,
            one.sample.unanswerable,
            one.documents,
        )
        for one in results
    ]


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
    content, remark = hashlib.sha256(), f"imported from {encodable(path.name)}"
    for result in results:
        content.update(digest(result.sample.question, result.response.raw if result.response else "").encode())
    try:
        with store.transaction():
            earlier = runs.imports_of(store, content.hexdigest())
            for run in earlier:
                stored = list(each_result(store, Selection(runs=(run.id,))))
                # Two runs of ours may have given the same answers at different times.
                times = [[one.response and one.response.created_at for one in side] for side in (stored, results)]
                if _reading(stored) == _reading(results) and (not ours or times[0] == times[1]):
                    return Imported(run.id, 0)
            same_file = next(
                (run for run in earlier if run.remark == remark and not (ours and given == Overrides())), None
            )
            run_id = same_file.id if same_file else runs.create_run(store, "import", RunSpec(()))
            plans.clear_plan(store, run_id)
            writer = _Writer(store, run_id, settings)
            for result in results:
                writer.add(result, prompts[result.cell.arm.prompt])
            if not writer.new and given == Overrides() and responses.are_in_other_runs(store, run_id):
                raise _AlreadyHere
            models, titles = (
                tuple(dict.fromkeys(getattr(c.arm, key) for c in writer.cells)) for key in ("model", "prompt")
            )
            spec = RunSpec(models, ", ".join(writer.datasets), prompts=titles, repeats=writer.repeats)
            if len(writer.cells) == 1:
                (cell,) = writer.cells
                rates = () if cell.condition.noise is None else (cell.condition.noise,)
                spec = replace(spec, noise=rates, factors=cell.condition.factors, parameters=cell.arm.parameters)
            runs.set_spec(store, run_id, replace(spec, name=same_file.spec.name if same_file else ""))
            runs.set_content(store, run_id, content.hexdigest())
            runs.set_status(store, run_id, "done", remark)
            plans.describe_cells(store, run_id)
            labels.adopt_strays(store, run_id)
    except _AlreadyHere:
        return Imported(None, 0)
    for conflict in writer.merge.conflicts:
        note(f"Label conflict, {conflict}.")
    return Imported(run_id, writer.count, tuple(writer.cells), same_file is not None)
