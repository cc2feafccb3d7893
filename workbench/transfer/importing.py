"""Importing a file of results as a run. The file is another tool's, or one of our own exports."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.reading.candidates import with_tried_advice
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import Note, discard_note
from workbench.datasets.reading.records.containers import read_records
from workbench.datasets.reading.records.headers import is_header
from workbench.datasets.reading.report import Reading
from workbench.datasets.reading.rows import read_rows
from workbench.errors import WorkbenchError
from workbench.records import Cell, Opinions, Prompt, Result, RunSpec, ScorerInfo
from workbench.store import labels, plans, responses, runs
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.text import digest, encodable, plural
from workbench.transfer.foreign import Overrides, foreign_results
from workbench.transfer.interchange import read_result
from workbench.transfer.labels import MergeReport
from workbench.transfer.staging import add_cells, add_results, stage_results

_CELLS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import did. Its text is the summary that the user sees."""

    run_id: int | None
    added: int
    cells: tuple[Cell, ...] = ()
    corrected: bool = False
    """Whether it replaced the results of an earlier import of the same file."""
    reading: Reading | None = None

    def __str__(self) -> str:
        if not self.added:
            return "the file was already imported, so nothing was added."
        titles = [f"{cell.arm.model}, {suites.condition_title(cell.condition)}" for cell in self.cells[:_CELLS_SHOWN]]
        if len(self.cells) > _CELLS_SHOWN:
            titles.append("…")
        run = f"run {self.run_id} corrected" if self.corrected else f"run {self.run_id}"
        return f"{run}, {plural(self.added, 'response')} ({'; '.join(titles)})."


# Reading the file


class FileResults(NamedTuple):
    """The results in a file, with their prompts by name."""

    results: list[Result]
    prompts: dict[str, Prompt]
    reading: Reading | None = None
    """A report of how another tool's file was read, or None for one of our own exports."""
    scorers: Mapping[str, ScorerInfo] = {}
    run_note: str = ""

    @property
    def is_our_export(self) -> bool:
        return self.reading is None


def _placeholder_prompts() -> dict[str, Prompt]:
    """Return the prompt of results whose real prompt is unknown."""
    return {"imported": Prompt("imported", {})}


def _overridden_cell(cell: Cell, overrides: Overrides) -> Cell:
    arm = replace(cell.arm, model=overrides.model or cell.arm.model)
    noise = cell.condition.noise if overrides.noise is None else overrides.noise
    condition = replace(cell.condition, task=overrides.task or cell.condition.task, noise=noise)
    return Cell(arm, condition)


def _inferred_scorers(results: Sequence[Result]) -> dict[str, ScorerInfo]:
    """Describe the scorers in an export from release 0.3, which contains only their values."""
    is_rate: dict[str, bool] = {}
    for result in results:
        for name, score in result.scores.items():
            is_rate[name] = is_rate.get(name, True) and score.value in (0, 1, None)
    return {name: ScorerInfo(name, "imported", is_rate[name]) for name in is_rate}


def _read_our_export(path: Path, overrides: Overrides, note: Note) -> FileResults:
    results = []
    prompts = _placeholder_prompts()
    scorers: dict[str, ScorerInfo] = {}
    run_note = ""
    for record in read_records(path, lambda names: True, note):
        result, prompt, own_scorers, run_note = read_result(record)
        prompts[result.cell.arm.prompt] = prompt
        for scorer in own_scorers:
            if not scorers.setdefault(scorer.name, scorer).measures_like(scorer):
                problem = f"this result has a different version of the scorer {scorer.name}"
                raise WorkbenchError(f"{record.place}: {problem}. Import each run's export separately.")
        results.append(replace(result, cell=_overridden_cell(result.cell, overrides)))
    return FileResults(results, prompts, scorers=_inferred_scorers(results) | scorers, run_note=run_note)


def _read_foreign_file(path: Path, overrides: Overrides, note: Note) -> FileResults:
    reading = Reading()
    rows = list(read_rows(path, overrides.reading, note, reading, for_responses=True))
    results = foreign_results(path, rows, overrides, note)

    first = results[0]
    reading.first_sample = first.sample
    reading.first_response = first.response.raw if first.response else None
    # These columns have no role in the layout, but the import does use them.
    used = {"noise_rate", "error"}
    if any(result.opinions for result in results):
        used.add("evaluation")
    reading.layout.ignored = [name for name in reading.layout.ignored if name not in used]
    prompts = {result.cell.arm.prompt: Prompt(result.cell.arm.prompt, {}) for result in results}
    return FileResults(results, prompts, reading)


def _first_field_names(path: Path, overrides: Overrides) -> set[str]:
    def is_result(names: Collection[str]) -> bool:
        return "identity" in names or is_header(names, overrides.reading, for_responses=True)

    first_record = next(read_records(path, is_result, discard_note, overrides.reading.records), None)
    return set(first_record.fields) if first_record else set()


def read_results(path: Path, given: Overrides, note: Note) -> FileResults:
    """Read a file's results without storing them. A summary file of RGB's gives none."""
    names = _first_field_names(path, given)
    if "all_rate" in names:
        note(f"{path} is a summary and contains no responses, so it is skipped.")
        return FileResults([], _placeholder_prompts())
    if {"identity", "prompt_wordings"} <= names:
        return _read_our_export(path, given, note)

    def read(attempt: ReadOptions) -> FileResults:
        return _read_foreign_file(path, replace(given, reading=attempt), discard_note)

    with with_tried_advice(["import", str(path)], given.reading, read):
        return _read_foreign_file(path, given, note)


# Comparing the file with earlier imports


def _response_text(result: Result) -> str:
    return result.response.raw if result.response else ""


def _content_key(results: Sequence[Result]) -> str:
    """Return a hash of the questions and responses, by which an earlier import of them is found."""
    content = hashlib.sha256()
    for result in results:
        content.update(digest(result.sample.question, _response_text(result)).encode())
    return content.hexdigest()


def _stored_results(store: Store, run: runs.Run) -> list[Result]:
    return list(each_result(store, Selection(runs=(run.id,))))


def _imports_of_same_questions(store: Store, name: str, results: Sequence[Result]) -> list[runs.Run]:
    """Return the earlier imports of a file of this name that have the same models and questions, whatever their
    responses.
    """

    def models_and_questions(results: Iterable[Result]) -> list[tuple[str, str]]:
        return [(result.cell.arm.model, result.sample.question) for result in results]

    wanted = models_and_questions(results)
    same_name = [run for run in runs.list_runs(store) if run.imported_file == name]
    return [run for run in same_name if models_and_questions(_stored_results(store, run)) == wanted]


def _option_dependent_fields(result: Result) -> tuple[object, ...]:
    """Return everything about a result that an import's options can change."""
    return (
        result.cell.arm.model,
        result.cell.condition,
        _response_text(result),
        result.sample.expectation,
        result.sample.fake_answer,
        result.sample.unanswerable,
        [document.text for document in result.documents],
    )


def _creation_time(result: Result) -> str | None:
    return result.response.created_at if result.response else None


def _is_same_import(stored: Sequence[Result], file: FileResults) -> bool:
    if list(map(_option_dependent_fields, stored)) != list(map(_option_dependent_fields, file.results)):
        return False
    if not file.is_our_export:
        return True
    # Two runs of ours may have given the same responses at different times.
    return list(map(_creation_time, stored)) == list(map(_creation_time, file.results))


def _judges(result: Result) -> set[str]:
    if result.opinions is None:
        return set()
    return {opinion.source for opinion in result.opinions.of_kind("judge")}


def _brings_new_judges(stored: Sequence[Result], file: FileResults) -> bool:
    if file.is_our_export:
        return False
    return any(_judges(new) - _judges(old) for old, new in zip(stored, file.results, strict=True))


def _with_earlier_judges(new: Result, old: Result) -> Result:
    """Carry judges' opinions over to a corrected result, unless its response or its expected answer has changed."""
    same_response = _response_text(old) == _response_text(new)
    if old.opinions is None or not same_response or old.sample.expectation != new.sample.expectation:
        return new
    new_judges = _judges(new)
    carried = [opinion for opinion in old.opinions.of_kind("judge") if opinion.source not in new_judges]
    if not carried:
        return new
    imported = new.opinions.given if new.opinions else ()
    return replace(new, opinions=Opinions((*imported, *carried)))


# Storing the run


def _run_spec(results: Sequence[Result], cells: Sequence[Cell], repeats: int) -> RunSpec:
    """Return the options that describe an imported run.

    Only a run of one cell gets its noise, factors and parameters.
    """
    spec = RunSpec(
        models=tuple(dict.fromkeys(cell.arm.model for cell in cells)),
        data=", ".join(dict.fromkeys(result.sample.dataset for result in results)),
        prompts=tuple(dict.fromkeys(cell.arm.prompt for cell in cells)),
        repeats=repeats,
    )
    if len(cells) > 1:
        return spec
    (cell,) = cells
    noise = () if cell.condition.noise is None else (cell.condition.noise,)
    return replace(spec, noise=noise, factors=cell.condition.factors, parameters=cell.arm.parameters)


def _run_ids(imports: Iterable[runs.Run]) -> list[int]:
    return [run.id for run in imports]


def import_file(store: Store, path: Path, given: Overrides, settings: PhraseSettings, note: Note) -> Imported | None:
    """Import all of a file or none of it. Return None if it contains no results.

    Importing the same results again adds nothing. Importing them with other options corrects the earlier run.
    """
    file = read_results(path, given, note)
    results = file.results
    if not results:
        return None
    content_key = _content_key(results)
    name = encodable(path.name)
    has_overrides = given != Overrides()

    same_content = runs.imports_of(store, content_key)
    earlier_imports = same_content
    if not same_content and "response" in given.reading.columns:
        # The user may be naming another column as the response, which changes the content.
        earlier_imports = _imports_of_same_questions(store, name, results)

    run_to_correct = None
    if has_overrides or not file.is_our_export:
        run_to_correct = next((run for run in earlier_imports if run.imported_file == name), None)
    for run in earlier_imports:
        stored = _stored_results(store, run)
        if not _is_same_import(stored, file):
            continue
        if not _brings_new_judges(stored, file):
            return Imported(run.id, added=0)
        run_to_correct = run
    if run_to_correct:
        pairs = zip(results, _stored_results(store, run_to_correct), strict=True)
        results = [_with_earlier_judges(new, old) for new, old in pairs]

    staged = stage_results(store, results, file.scorers, settings)
    corrected_id = run_to_correct.id if run_to_correct else None
    response_ids = {item.response_id for item in staged}
    if not has_overrides and responses.are_in_runs(store, response_ids, corrected_id):
        return Imported(None, added=0)

    label_report = MergeReport()
    with store.transaction():
        if _run_ids(runs.imports_of(store, content_key)) != _run_ids(same_content):
            raise WorkbenchError(f"{path}: another command just imported this file or deleted its run. Try again.")
        run_id = run_to_correct.id if run_to_correct else runs.create_run(store, "import", RunSpec(()))
        plans.clear_plan(store, run_id)
        cell_ids = add_cells(store, run_id, staged, file.prompts)
        repeats = add_results(store, cell_ids, staged, label_report)
        spec = _run_spec(results, list(cell_ids), repeats)
        runs.set_spec(store, run_id, replace(spec, name=run_to_correct.spec.name if run_to_correct else ""))
        runs.set_content(store, run_id, content_key)
        if file.run_note:
            runs.set_note(store, run_id, file.run_note)
        runs.set_status(store, run_id, "done")
        runs.set_imported_file(store, run_id, name)
        plans.describe_cells(store, run_id)
    labels.attach_v1_labels(store, run_id)
    for conflict in label_report.conflicts:
        note(f"Labels conflict at {conflict}.")
    return Imported(run_id, len(results), tuple(cell_ids), corrected=run_to_correct is not None, reading=file.reading)
