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
from workbench.records import Cell, Prompt, Result, RunSpec, Scores
from workbench.store import labels, plans, responses, runs
from workbench.store.codec import subject_of
from workbench.store.corrections import as_corrected
from workbench.store.database import Store
from workbench.store.results import each_result
from workbench.store.selection import Selection
from workbench.text import digest, encodable, plural, to_json
from workbench.transfer.foreign import Overrides, foreign_results
from workbench.transfer.interchange import read_result
from workbench.transfer.labels import Merge, merge_labels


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
        sample = as_corrected(store, sample)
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
            _text(one),
            one.sample.expectation,
            one.sample.fake_answer,
            one.sample.unanswerable,
            [document.text for document in one.documents],
        )
        for one in results
    ]


def _judges(result: Result) -> set[str]:
    return {one.source for one in result.scores.of_kind("judge")} if result.scores else set()


def _with_judges(new: Result, old: Result) -> Result:
    """A corrected run keeps what judges said of it, unless they were asked about another expected answer."""
    kept = [one for one in old.scores.of_kind("judge") if one.source not in _judges(new)] if old.scores else []
    if not kept or old.sample.expectation != new.sample.expectation:
        return new
    return replace(new, scores=Scores((*(new.scores.opinions if new.scores else ()), *kept)))


class _AlreadyHere(Exception):
    """Rolls the import back."""


class Found(NamedTuple):
    results: list[Result]
    prompts: dict[str, Prompt]
    reading: Reading | None = None
    """None for one of our own exports."""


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
    used = {"noise_rate", "error", *(["evaluation"] if any(one.scores for one in results) else [])}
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


def import_file(store: Store, path: Path, given: Overrides, settings: PhraseSettings, note: Note) -> Imported | None:
    """All of the file or none of it. Importing the same results again adds nothing."""
    results, prompts, reading = read_results(path, given, note)
    if not results:
        return None
    ours = reading is None
    content, remark = hashlib.sha256(), runs.IMPORTED_FROM + encodable(path.name)
    for result in results:
        content.update(digest(result.sample.question, _text(result)).encode())
    try:
        with store.transaction():
            earlier = runs.imports_of(store, content.hexdigest()) or _with_other_responses(
                store, remark, given, results
            )
            stored = {run.id: list(each_result(store, Selection(runs=(run.id,)))) for run in earlier}
            same_file = next(
                (run for run in earlier if run.remark == remark and not (ours and given == Overrides())), None
            )
            for run in earlier:
                # Two runs of ours may have given the same answers at different times.
                times = [
                    [one.response and one.response.created_at for one in side] for side in (stored[run.id], results)
                ]
                if _reading(stored[run.id]) == _reading(results) and (not ours or times[0] == times[1]):
                    if ours or not any(
                        _judges(new) - _judges(old) for old, new in zip(stored[run.id], results, strict=True)
                    ):
                        return Imported(run.id, 0)
                    same_file = run  # the same responses, now with a judge's word on them
            if same_file:
                results = [
                    _with_judges(new, old) if _text(old) == _text(new) else new
                    for old, new in zip(stored[same_file.id], results, strict=True)
                ]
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
    return Imported(run_id, writer.count, tuple(writer.cells), same_file is not None, reading)
