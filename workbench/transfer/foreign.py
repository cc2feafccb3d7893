"""Reading other tools' files of responses as results.

A result's model, sample and condition come from the user's overrides, the file's fields, its name, or a dataset.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench import suites
from workbench.axes import AXES, NO_SETTINGS, Settings
from workbench.datasets.loading import data_stem, list_datasets, load_dataset
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import Note
from workbench.datasets.reading.samples.row import Row, TwinNumbering
from workbench.errors import WorkbenchError
from workbench.records import (
    Arm,
    Cell,
    Condition,
    Document,
    Label,
    Opinion,
    Opinions,
    Outcome,
    Response,
    Result,
    Role,
    Sample,
)
from workbench.scoring.matching.finding import contains_parts
from workbench.store.codec import subject_of
from workbench.suites.rgb import COUNTERFACTUAL, sets
from workbench.suites.rgb.files import judged, read_name, task_of
from workbench.text import digest, encodable, now, plural
from workbench.transfer.latency import LatencyColumn
from workbench.transfer.responses import (
    SampleIndex,
    fault_of,
    response_text,
    sample_in_row,
    stated_model,
    warn_of_echoes,
)

_OUR_CSV_COLUMNS = {"run_id", "sample_id", "task", "noise", "model", "prompt", "repeat", "status", "borderline"}
_FILE_NAME_PREFIX = re.compile(r"^(?:input_)?responses?(?:_data)?_|^prediction_")


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the user states about a file, in place of what would be inferred."""

    model: str | None = None
    task: str | None = None
    noise: float | None = None
    data: str | None = None
    """The dataset to join the responses to."""
    reading: ReadOptions = field(default_factory=ReadOptions)


def _may_be_ifeval(row: Row) -> bool:
    """Return whether the row has the columns of IFEval's response files: a "prompt", and nothing to score it by."""
    columns = row.layout.columns
    describes_sample = columns("answer") or columns("instruction_id_list") or columns("documents")
    return columns("question") == ["prompt"] and not describes_sample


def _samples_to_join(rows: Sequence[Row], overrides: Overrides, note: Note) -> SampleIndex | None:
    """Return the samples that the responses answer, or None if each row describes its own sample."""
    if overrides.data:
        return SampleIndex.of_dataset(overrides.data, overrides.reading, note)
    if not _may_be_ifeval(rows[0]):
        return None
    if not list_datasets()["ifeval"].present:
        note("If these prompts are IFEval's, run `rgb-workbench data fetch ifeval` or give --data, and import again.")
        return None
    ifeval = load_dataset("ifeval")
    prompts = {sample.question.strip() for sample in ifeval}
    if any(row.question().strip() in prompts for row in rows):
        return SampleIndex(ifeval, note)
    return None


def _without_other_filters(path: Path, rows: Sequence[Row], note: Note) -> list[Row]:
    """Keep only the rows of the first filter, since lm-eval writes each response once for every filter."""
    first_filter = rows[0].record.fields.get("filter")
    kept = [row for row in rows if "resps" not in row.record.fields or row.record.fields.get("filter") == first_filter]
    if len(kept) < len(rows):
        note(f"{path}: the import skips {plural(len(rows) - len(kept), 'duplicate row')} from other lm-eval filters.")
    return kept


def _check_scorable(sample: Sample, task: str, place: str) -> None:
    has_expectation = sample.answer or sample.instructions or sample.unanswerable
    if not has_expectation and suites.TASKS[task].metrics[0].reads == "correct":
        raise WorkbenchError(
            f"{place}: the row has no expected answer, which the task {task} needs. Add it, or pass --data."
        )


def _role_in_sample(text: str, sample: Sample) -> Role:
    if text in sample.positive or any(text in group for group in sample.groups):
        return "relevant"
    if text in sample.positive_wrong:
        return "false"
    if text in sample.negative:
        return "noise"
    return "unknown"


def _documents_given(row: Row, sample: Sample, condition: Condition, is_joined: bool) -> tuple[Document, ...]:
    """Return the documents that the model was given. `is_joined` means that the sample comes from a dataset."""
    if not row.layout.columns("documents"):
        if is_joined:
            return ()
        return tuple(Document(text, _role_in_sample(text, sample)) for text in (*sample.positive, *sample.negative))

    answer = sample.answer if condition.noise is None else ()
    documents = row.classified_documents(answer, sample.positive)
    all_false = condition.task == COUNTERFACTUAL.name and not condition.noise and not condition.factor("correct")
    if all_false:
        return tuple(replace(document, role="false") for document in documents)
    if is_joined:
        return tuple(replace(document, role=_role_in_sample(document.text, sample)) for document in documents)
    return tuple(documents)


def _retrieved(row: Row, documents: Sequence[Document]) -> tuple[Document, ...]:
    """Return the documents that a system retrieved, with the ids that another column gives them."""
    texts = [replace(document, role="unknown") for document in documents]
    ids = row.ids("retrieved_ids")
    if not ids:
        return tuple(texts)
    if not texts:
        return tuple(Document("", id=one) for one in ids)
    if len(ids) != len(texts):
        counts = f"{plural(len(texts), 'retrieved document')} but {plural(len(ids), 'id')}"
        raise WorkbenchError(f"{row.place}: the row has {counts}. Give one id for each document, in the same order.")
    return tuple(replace(document, id=one) for document, one in zip(texts, ids, strict=True))


def _imported_opinions(row: Row, condition: Condition) -> Opinions | None:
    """Return the opinion of the RGB authors' judge, if the row has its reply."""
    evaluation = row.record.fields.get("evaluation")
    if not isinstance(evaluation, str) or condition.noise is None:
        return None
    outcome = judged(evaluation, condition.task)
    return Opinions((Opinion("judge:imported", outcome),)) if outcome else None


def is_our_csv(row: Row) -> bool:
    return row.record.fields.keys() >= _OUR_CSV_COLUMNS


def _is_model_setting(name: str) -> bool:
    return name not in ("noise", "perturbation", "writer") and (name not in AXES or AXES[name].of_model)


def _prompt_label(row: Row) -> str:
    """Return the row's promptfoo prompt label. One file can have several prompts, whose responses are not repeats."""
    prompt = row.record.fields.get("prompt")
    return str(prompt.get("label")) if isinstance(prompt, dict) else ""


def _exported_annotation(row: Row, sample: Sample, response: Response) -> tuple[Label, ...]:
    """Return the note and the category in a row of our own CSV export, as a label with no verdict."""
    note, category = (encodable(str(row.record.fields.get(name) or "")).strip() for name in ("note", "category"))
    label = Label(subject_of(sample.key, response.raw), Outcome(), "unknown", now(), note, category=category)
    return (label,) if note or category else ()


class _ResultBuilder:
    """Turns the rows of one file into results."""

    def __init__(self, path: Path, rows: Sequence[Row], overrides: Overrides, note: Note) -> None:
        self._overrides = overrides
        self._stem = data_stem(path)
        self._rgb_name = read_name(self._stem)  # None unless the file is named as RGB's scripts name theirs
        self._parameters = Settings(temperature=self._rgb_name.temperature if self._rgb_name else None)
        self._is_closed_book = all(row.record.fields.get("docs") == [] for row in rows)
        self._index = _samples_to_join(rows, overrides, note)
        self._twins = TwinNumbering()
        self._has_several_prompts = len({str(row.record.fields.get("prompt")) for row in rows}) > 1
        self._prompt_labels = list(dict.fromkeys(map(_prompt_label, rows)))
        self._latency_column = next(iter(rows[0].layout.columns("latency")), "")
        times = [row.record.fields.get(self._latency_column) for row in rows]
        self._latency = LatencyColumn(self._latency_column, times)
        if unread := self._latency.unread:
            note(f'{path}: "{self._latency_column}" has {len(unread):,} values that are not times, like {unread[0]!r}.')
        if self._latency.is_guessed:
            note(
                f'{path}: "{self._latency_column}" has no unit, and is read as {self._latency.unit}. '
                "If that is wrong, rename it to latency_s or latency_ms."
            )

    def _sample(self, row: Row) -> Sample:
        if self._index is not None:
            return self._index.sample_for(row)
        dataset = self._rgb_name.data if self._rgb_name else None
        sample = sample_in_row(row, dataset or "imported")
        if is_our_csv(
            row
        ):  # its other columns describe the response, and would make repeats look like different samples
            sample = replace(sample, tags=NO_SETTINGS)
        return self._twins.numbered(sample)

    def _model(self, row: Row) -> str:
        if self._overrides.model:
            return self._overrides.model
        if model := stated_model(row):
            prompt_number = self._prompt_labels.index(_prompt_label(row)) + 1
            return f"{model}, prompt {prompt_number}" if len(self._prompt_labels) > 1 else model
        if self._rgb_name and self._rgb_name.model:
            return self._rgb_name.model
        return _FILE_NAME_PREFIX.sub("", self._stem)

    def _noise_rate(self, row: Row) -> float:
        """Return the noise rate from the overrides, else from the row, else from the file's name, else 0."""
        stated: Any = self._overrides.noise
        if stated is None:
            stated = row.record.fields.get("noise_rate")
        if stated is None or stated == "":
            stated = self._rgb_name.noise if self._rgb_name else 0
        with suppress(TypeError, ValueError):
            if 0 <= float(stated) <= 1:
                return float(stated)
        raise WorkbenchError(f'{row.place}: "noise_rate" must be a number from 0 to 1.')

    def _is_from_rgb(self, row: Row) -> bool:
        fields = row.record.fields
        has_rgb_fields = "docs" in fields and ("ans" in fields or "prediction" in fields)
        has_noise_rate = fields.get("noise_rate") is not None or self._overrides.noise is not None
        return has_rgb_fields or has_noise_rate or self._rgb_name is not None

    def _task_name(self, row: Row, sample: Sample, noise_rate: float) -> str:
        if self._overrides.task:
            return self._overrides.task
        if sample.answer and self._is_from_rgb(row):
            return task_of(self._stem if self._rgb_name else "", noise_rate, sample)
        return suites.task_of_import(sample)

    def _condition(self, row: Row, sample: Sample) -> Condition:
        noise_rate = self._noise_rate(row)
        task = suites.task_named(self._task_name(row, sample, noise_rate))
        if not task.noise_rates:
            return Condition(task.name)
        factors = {}
        if self._rgb_name:
            factors = {name: value for name, value in self._rgb_name.factors.items() if name in task.factors}
        if self._is_closed_book:
            factors["passages"] = 0
        return Condition.of(task.name, 1.0 if task.fixed_noise else noise_rate, **factors)

    def _exported_cell(self, row: Row) -> Cell | None:
        """Return the cell that a row of our own CSV export names, or None for any other row."""
        if not is_our_csv(row):
            return None
        fields = row.record.fields
        task = suites.task_named(self._overrides.task or str(fields["task"]))
        try:
            settings = json.loads(fields.get("settings") or "{}")
            noise = float(fields["noise"]) if fields["noise"] not in (None, "") else None
            factors = {name: AXES[name].read(settings[name]) for name in task.factors if settings.get(name) is not None}
            parameters = Settings({name: value for name, value in settings.items() if _is_model_setting(name)})
        except (ValueError, TypeError, AttributeError) as error:
            raise WorkbenchError(
                f'{row.place}: "noise" or "settings" is not in the format that `export` writes.'
            ) from error
        if self._overrides.noise is not None:
            noise = self._overrides.noise
        # The file does not contain the prompt's text, so it must not be mistaken for a prompt in the database.
        prompt = f"imported {fields['prompt']}".replace("@", " ") if self._has_several_prompts else "imported"
        stress = (str(settings[name]) if settings.get(name) else None for name in ("perturbation", "writer"))
        condition = Condition.of(task.name, noise, **factors).perturbed(*stress)
        return Cell(Arm(encodable(self._model(row)), prompt, parameters), condition)

    @cached_property
    def _official_counterfactuals(self) -> dict[str, Sample]:
        """The official counterfactual samples that are downloaded, by question."""
        samples: dict[str, Sample] = {}
        for code in sets.LANGUAGES:
            name = code + sets.FALSE_DOCUMENTS
            if list_datasets()[name].present:
                samples |= {sample.question: sample for sample in load_dataset(name)}
        return samples

    def _with_official_false_answer(self, row: Row, sample: Sample) -> Sample | None:
        """Return the sample with the official false answer and documents, or None if they do not apply.

        The row's documents must contain that answer, since forks of RGB plant false answers of their own.
        """
        official = self._official_counterfactuals.get(sample.question)
        if official is None or sample.fake_answer:
            return None
        texts = [document.text for document in row.parsed_documents("documents")]
        if not any(any(contains_parts(text, official.fake_answer)) for text in texts):
            return None
        return replace(
            official,
            id=sample.id,
            answer=sample.answer,
            answer_as_given=sample.answer_as_given,
            dataset=sample.dataset,
            tags=sample.tags,
            twin=sample.twin,
        )

    def _response(self, row: Row, condition: Condition, documents: Sequence[Document]) -> Response:
        retrieved = None
        if condition.noise is None and (row.layout.columns("documents") or row.layout.columns("retrieved_ids")):
            # No benchmark chose these documents, so they are what the system retrieved.
            retrieved = _retrieved(row, documents)
        latency = self._latency.seconds_in(row.record.fields.get(self._latency_column))
        response = Response(latency=latency, parameters=dict(self._parameters), created_at=now(), retrieved=retrieved)
        if fault := fault_of(row):
            return replace(response, error=fault)
        return replace(response, raw=response_text(row))

    def result(self, row: Row) -> Result:
        sample = self._sample(row)
        exported = self._exported_cell(row)
        condition = exported.condition if exported else self._condition(row, sample)
        _check_scorable(sample, condition.task, row.place)

        is_joined = self._index is not None
        if condition.task == COUNTERFACTUAL.name and not is_joined:
            official = self._with_official_false_answer(row, sample)
            if official is not None:
                sample = official
                is_joined = True

        model = encodable(self._model(row))
        documents = _documents_given(row, sample, condition, is_joined)
        response = self._response(row, condition, documents)
        return Result(
            id=0,
            run_id=0,
            cell=exported or Cell(Arm(model, "imported", self._parameters), condition),
            repeat=1,
            sample=replace(sample, gold_passages=()) if response.retrieved is None else sample,
            documents=documents,
            messages=[],
            response=response,
            opinions=_imported_opinions(row, condition),
            identity=digest("imported", model, sample.key, sample.id, response.raw),
            endpoint="imported",
            labels=_exported_annotation(row, sample, response) if exported else (),
        )


def foreign_results(path: Path, rows: Sequence[Row], overrides: Overrides, note: Note) -> list[Result]:
    """Return the results in another tool's file. They are not scored or stored yet."""
    if is_our_csv(rows[0]):
        note(
            f"{path}: CSV loses verdict labels, judges, causes, tags, custom scores and gold documents. "
            "JSON Lines keeps them."
        )
    builder = _ResultBuilder(path, rows, overrides, note)
    results = [builder.result(row) for row in _without_other_filters(path, rows, note)]
    warn_of_echoes([(result.sample, result.attempt.response.raw) for result in results], path, note)
    return results
