"""Storing results made elsewhere as a run: other tools' files, or our own exports."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.containers import read_records
from workbench.datasets.files import Note, Record
from workbench.datasets.layout import is_header
from workbench.datasets.reading import Reading, read_rows
from workbench.errors import WorkbenchError
from workbench.records import Assessment, Cell, Opinions, Prompt, Result, RunSpec
from workbench.steps import step
from workbench.store import labels, plans, responses, runs
from workbench.store.answer_edits import as_corrected
from workbench.store.codec import subject_of
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.text import digest, encodable, plural, to_json
from workbench.transfer.foreign import Overrides, foreign_results
from workbench.transfer.interchange import read_result
from workbench.transfer.labels import Merge, merge_labels

_BATCH = 500


@dataclass(frozen=True, slots=True)
class Imported:
    run_id: int | None
    added: int
    cells: tuple[Cell, ...] = ()
    corrected: bool = False
    reading: Reading | None = None

    def __str__(self) -> str:
        if not self.added:
            return "already imported, so nothing was added."
        kinds = "; ".join(f"{cell.arm.model}, {suites.condition_title(cell.condition)}" for cell in self.cells[:3])
        kinds += "; …" if len(self.cells) > 3 else ""
        return f"run {self.run_id}{' corrected' if self.corrected else ''}, {plural(self.added, 'response')} ({kinds})."


def _own(records: Iterator[Record], given: Overrides, prompts: dict[str, Prompt]) -> Iterator[Result]:
    for record in records:
        result, prompt = read_result(record)
        prompts[result.cell.arm.prompt] = prompt
        was = result.cell.condition
        condition = replace(was, task=given.task or was.task, noise=was.noise if given.noise is None else given.noise)
        yield replace(
            result, cell=Cell(replace(result.cell.arm, model=given.model or result.cell.arm.model), condition)
        )


class _Staged(NamedTuple):
    """A scored result whose sample, request and response are stored, and which no run shows yet."""

    result: Result
    sample_id: int
    request_id: int
    response_id: int
    assessment: Assessment | None


def _assess(store: Store, result: Result, settings: PhraseSettings) -> Assessment | None:
    """With the opinions of the judges in the file."""
    if result.response is None or result.response.error is not None:
        return None
    sample = as_corrected(store, result.sample)
    assessment = suites.assess(replace(result, sample=sample).attempt, settings)
    judged = result.opinions or Opinions(())
    if sample.answer != result.sample.answer:
        judged = judged.without_judged_answers()
    opinions = (*assessment.opinions.given, *judged.given)
    return replace(assessment, opinions=replace(assessment.opinions, given=opinions))


def _store_parts(store: Store, result: Result, assessment: Assessment | None) -> _Staged:
    assert result.response is not None
    request_id = plans.add_request(store, result.messages, result.documents)
    response_id = responses.same_response(store, result.identity, result.response) or responses.add_response(
        store,
        result.response,
        identity=result.identity,
        run_id=None,
        request_id=request_id,
        endpoint=result.endpoint,
        model=result.cell.arm.model_id,
    )
    return _Staged(result, plans.add_sample(store, result.sample), request_id, response_id, assessment)


def _stage(store: Store, results: Sequence[Result], settings: PhraseSettings) -> list[_Staged]:
    """The slow part of an import. It scores without the write lock, and takes that for a batch at a time."""
    staged = []
    for first in range(0, len(results), _BATCH):
        batch = results[first : first + _BATCH]
        assessments = [_assess(store, result, settings) for result in batch]
        with store.transaction():
            staged += [_store_parts(store, *pair) for pair in zip(batch, assessments, strict=True)]
        step("scoring", len(staged), len(results))
    return staged


def _add_cells(store: Store, run_id: int, staged: Sequence[_Staged], prompts: dict[str, Prompt]) -> dict[Cell, int]:
    cells = {}
    for cell in dict.fromkeys(one.result.cell for one in staged):
        key = digest("imported", str(run_id), to_json(cell.facts))
        prompt_id, _ = runs.save_prompt(store, prompts[cell.arm.prompt])
        cells[cell] = plans.add_cell(store, run_id, key, cell, prompt_id, {})
    return cells


def _add_results(store: Store, cells: dict[Cell, int], staged: Sequence[_Staged], merge: Merge) -> int:
    """Returns the number of repeats."""
    repeats = 0
    for result, sample_id, request_id, response_id, assessment in staged:
        repeat = result.repeat
        while not (result_id := plans.add_result(store, cells[result.cell], sample_id, repeat, request_id)):
            repeat += 1  # a second response to one sample is a repeat, not a duplicate to drop
        repeats = max(repeats, repeat)
        if assessment is None or result.response is None:
            responses.attach_failure(store, result_id, response_id)
            continue
        sample = as_corrected(store, result.sample)
        responses.attach(store, result_id, response_id, result.response, sample, assessment)
        if result.labels:
            subject = subject_of(sample.key, result.response.raw)
            given = [replace(label, subject=subject) for label in result.labels]
            merge_labels(store, given, merge, f"sample {sample.id}")
    return repeats


def _spec_of(results: Sequence[Result], cells: Sequence[Cell], repeats: int) -> RunSpec:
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


def _reading(results: Iterable[Result]) -> list[object]:
    """All that an import's options can change."""
    return [
        (
            one.cell.arm.model,
            one.cell.condition,
            _text(one),
            one.sample.expectation,
            one.sample.fake_answer,
            one.sample.unanswerable,
            [document.text for document in one.documents],
        )
        for one in results
    ]


def _judges(result: Result) -> set[str]:
    return {one.source for one in result.opinions.of_kind("judge")} if result.opinions else set()


def _with_judges(new: Result, old: Result) -> Result:
    """A corrected run keeps what judges said of it, unless they were asked about another expected answer."""
    kept = [one for one in old.opinions.of_kind("judge") if one.source not in _judges(new)] if old.opinions else []
    if not kept or old.sample.expectation != new.sample.expectation:
        return new
    return replace(new, opinions=Opinions((*(new.opinions.given if new.opinions else ()), *kept)))


class Found(NamedTuple):
    results: list[Result]
    prompts: dict[str, Prompt]
    reading: Reading | None = None
    """None for one of our own exports."""

    @property
    def is_ours(self) -> bool:
        return self.reading is None


def read_results(path: Path, given: Overrides, note: Note) -> Found:
    reading, prompts = Reading(), {"imported": Prompt("imported", {})}
    first = next(
        read_records(path, lambda names: "identity" in names or is_header(names, given.reading, True), lambda _: None),
        None,
    )
    if first and "all_rate" in first.fields:
        note(f"{path} is a summary and holds no responses, so it is skipped.")
        return Found([], prompts)
    if first is not None and {"identity", "prompt_wordings"} <= first.fields.keys():
        return Found(list(_own(read_records(path, lambda names: True, note), given, prompts)), prompts)
    results = list(
        foreign_results(path, list(read_rows(path, given.reading, note, reading, responses=True)), given, note)
    )
    reading.first, reading.response = results[0].sample, results[0].response.raw if results[0].response else None
    used = {"noise_rate", "error", *(["evaluation"] if any(one.opinions for one in results) else [])}
    reading.layout.ignored = [name for name in reading.layout.ignored if name not in used]
    return Found(results, prompts, reading)


def _text(result: Result) -> str:
    return result.response.raw if result.response else ""


def _with_other_responses(store: Store, remark: str, given: Overrides, results: Sequence[Result]) -> list[runs.Run]:
    """Earlier imports of this file for the same models, if the user now names another column as the response."""
    wanted = [(one.cell.arm.model, one.sample.question) for one in results]
    return [
        run
        for run in (runs.list_runs(store) if "response" in given.reading.columns else ())
        if run.remark == remark
        and [(one.cell.arm.model, one.sample.question) for one in each_result(store, Selection(runs=(run.id,)))]
        == wanted
    ]


def _content_key(results: Sequence[Result]) -> str:
    content = hashlib.sha256()
    for result in results:
        content.update(digest(result.sample.question, _text(result)).encode())
    return content.hexdigest()


def _stored(store: Store, run: runs.Run) -> list[Result]:
    return list(each_result(store, Selection(runs=(run.id,))))


def _is_same_import(stored: Sequence[Result], found: Found) -> bool:
    if _reading(stored) != _reading(found.results):
        return False
    # Two runs of ours may have given the same answers at different times.
    old, new = ([one.response and one.response.created_at for one in side] for side in (stored, found.results))
    return not found.is_ours or old == new


def _brings_judges(stored: Sequence[Result], found: Found) -> bool:
    pairs = zip(stored, found.results, strict=True)
    return not found.is_ours and any(_judges(new) - _judges(old) for old, new in pairs)


def import_file(store: Store, path: Path, given: Overrides, settings: PhraseSettings, note: Note) -> Imported | None:
    """All of the file or none of it. Importing the same results again adds nothing; other options correct the run."""
    found = read_results(path, given, note)
    results = found.results
    if not results:
        return None
    content = _content_key(results)
    remark = runs.IMPORTED_FROM + encodable(path.name)
    as_it_is = given == Overrides()

    same_content = runs.imports_of(store, content)
    earlier = same_content or _with_other_responses(store, remark, given, results)
    corrected = None
    if not (found.is_ours and as_it_is):
        corrected = next((run for run in earlier if run.remark == remark), None)
    for run in earlier:
        stored = _stored(store, run)
        if _is_same_import(stored, found):
            if not _brings_judges(stored, found):
                return Imported(run.id, 0)
            corrected = run
    if corrected:
        pairs = zip(_stored(store, corrected), results, strict=True)
        results = [_with_judges(new, old) if _text(old) == _text(new) else new for old, new in pairs]

    staged = _stage(store, results, settings)
    if as_it_is and responses.are_in_runs(
        store, {one.response_id for one in staged}, corrected.id if corrected else None
    ):
        return Imported(None, 0)

    merge = Merge()
    with store.transaction():
        if [run.id for run in runs.imports_of(store, content)] != [run.id for run in same_content]:
            raise WorkbenchError(f"{path}: another command imported it, or deleted its run, meanwhile. Try again.")
        run_id = corrected.id if corrected else runs.create_run(store, "import", RunSpec(()))
        plans.clear_plan(store, run_id)
        cells = _add_cells(store, run_id, staged, found.prompts)
        spec = _spec_of(results, list(cells), _add_results(store, cells, staged, merge))
        runs.set_spec(store, run_id, replace(spec, name=corrected.spec.name if corrected else ""))
        runs.set_content(store, run_id, content)
        runs.set_status(store, run_id, "done", remark)
        plans.describe_cells(store, run_id)
    labels.adopt_strays(store, run_id)
    for conflict in merge.conflicts:
        note(f"Label conflict, {conflict}.")
    return Imported(run_id, len(results), tuple(cells), corrected is not None, found.reading)
