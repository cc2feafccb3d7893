"""Other tools' files of responses, as results: what is said, inferred or looked up about each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench import suites
from workbench.axes import Settings
from workbench.datasets.columns import ReadOptions
from workbench.datasets.files import Note
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.datasets.samples import Row, Twins
from workbench.errors import WorkbenchError
from workbench.records import Arm, Cell, Condition, Document, Opinion, Opinions, Response, Result, Role, Sample
from workbench.scoring.matching.finding import holds
from workbench.suites.rgb import COUNTERFACTUAL, sets
from workbench.suites.rgb.files import Named, judged, read_name, task_of
from workbench.text import digest, encodable, now, plural
from workbench.transfer.responses import SampleIndex, failure_of, own_sample, response_text


@dataclass(frozen=True, slots=True)
class Overrides:
    """What the user says of a file, in place of what would be inferred."""

    model: str | None = None
    task: str | None = None
    noise: float | None = None
    data: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


def _role(text: str, sample: Sample) -> Role:
    if text in sample.positive or any(text in group for group in sample.groups):
        return "relevant"
    return "false" if text in sample.positive_wrong else "noise" if text in sample.negative else "unknown"


def _condition(
    stem: str, named: Named | None, row: Row, sample: Sample, given: Overrides, closed_book: bool
) -> Condition:
    stated = row.record.fields.get("noise_rate")
    noise = next((n for n in (given.noise, stated, named.noise if named else None) if n not in (None, "")), 0)
    try:
        rate = float(noise)
    except (TypeError, ValueError):
        rate = -1
    if not 0 <= rate <= 1:
        raise WorkbenchError(f'{row.record.place}: "noise_rate" must be a number from 0 to 1.')
    shaped = "docs" in row.record.fields and row.record.fields.keys() & {"ans", "prediction"}
    of_rgb = sample.answer and (shaped or stated is not None or named or given.noise is not None)
    task = suites.task_named(
        given.task or (task_of(stem if named else "", rate, sample) if of_rgb else suites.task_of_import(sample))
    )
    if not task.noise_rates:
        return Condition(task.name)
    factors = {name: value for name, value in (named.factors if named else {}).items() if name in task.factors}
    return Condition.of(
        task.name, 1.0 if task.fixed_noise else rate, **factors | ({"passages": 0} if closed_book else {})
    )


def _index(rows: Sequence[Row], given: Overrides, note: Note) -> SampleIndex | None:
    """The samples to join to, where the rows do not describe their own."""
    if given.data:
        return SampleIndex(load_dataset(given.data, replace(given.reading, columns={})), note)
    layout = rows[0].layout
    if layout.of("question") != ["prompt"] or any(map(layout.of, ("answer", "instruction_id_list", "documents"))):
        return None
    if not list_datasets()["ifeval"].present:
        note("If these prompts are IFEval's, run `rgb-workbench data fetch ifeval` or give --data, and import again.")
        return None
    official = load_dataset("ifeval")
    prompts = {sample.question.strip() for sample in official}
    return SampleIndex(official, note) if any(row.question().strip() in prompts for row in rows) else None


def _with_false_documents() -> dict[str, Sample]:
    """By question, the official samples that are here."""
    names = (code + sets.FALSE_DOCUMENTS for code in sets.LANGUAGES)
    return {sample.question: sample for name in names if list_datasets()[name].present for sample in load_dataset(name)}


def _documents(row: Row, sample: Sample, condition: Condition, joined: bool) -> tuple[Document, ...]:
    """Those that the model was given."""
    if not row.layout.of("documents"):
        return (
            ()
            if joined
            else tuple(Document(text, _role(text, sample)) for text in (*sample.positive, *sample.negative))
        )
    found = row.documents(sample.answer if condition.noise is None else (), sample.positive)
    all_false = condition.task == COUNTERFACTUAL.name and not (condition.noise or condition.factor("correct"))
    if joined or all_false:
        return tuple(replace(one, role="false" if all_false else _role(one.text, sample)) for one in found)
    return tuple(found)


def _planted(sample: Sample, official: Sample | None, texts: Sequence[str]) -> Sample | None:
    """The official sample's false answer, if these documents bear it out: forks plant their own."""
    if official and not sample.fake_answer and any(any(holds(text, official.fake_answer)) for text in texts):
        return replace(
            official,
            id=sample.id,
            answer=sample.answer,
            answer_as_given=sample.answer_as_given,
            dataset=sample.dataset,
            tags=sample.tags,
            twin=sample.twin,
        )
    return None


def foreign_results(path: Path, rows: Sequence[Row], given: Overrides, note: Note) -> Iterator[Result]:
    stem = Path(path.name.removesuffix(".gz")).stem
    named, twins, index = read_name(stem), Twins(), _index(rows, given, note)
    fallback = (named and named.model) or re.sub(r"^(?:input_)?responses?(?:_data)?_|^prediction_", "", stem)
    parameters = Settings(temperature=named and named.temperature)
    closed_book = all(row.record.fields.get("docs") == [] for row in rows)
    # lm-eval writes each response once for every filter.
    kept = [
        row
        for row in rows
        if "resps" not in row.record.fields or row.record.fields.get("filter") == rows[0].record.fields.get("filter")
    ]
    if len(kept) < len(rows):
        note(f"{path}: left out {plural(len(rows) - len(kept), 'row')}: the same responses under another filter.")
    official: dict[str, Sample] | None = None
    for position, row in enumerate(kept, 1):
        fields, joined = row.record.fields, index is not None
        sample = (
            index.sample_for(row)
            if index
            else twins.numbered(own_sample(row, position, (named and named.data) or "imported"))
        )
        condition = _condition(stem, named, row, sample, given, closed_book)
        if (
            not (sample.answer or sample.instructions or sample.unanswerable)
            and suites.TASKS[condition.task].metrics[0].reads == "correct"
        ):
            raise WorkbenchError(
                f"{row.record.place}: has no expected answer, which {condition.task} needs. Add it, or pass --data."
            )
        if condition.task == COUNTERFACTUAL.name and not joined:
            official = _with_false_documents() if official is None else official
            if whole := _planted(
                sample, official.get(sample.question), [one.text for one in row.passages("documents")]
            ):
                sample, joined = whole, True
        model = encodable(given.model or str(row.one("model")[1] or fallback))
        documents = _documents(row, sample, condition, joined)
        # Where no benchmark chose them, the documents are what the system retrieved.
        retrieved = (
            tuple(replace(one, role="unknown") for one in documents)
            if condition.noise is None and row.layout.of("documents")
            else None
        )
        failure = failure_of(row)
        response = Response(parameters=dict(parameters), created_at=now(), retrieved=retrieved)
        response = replace(response, error=failure) if failure else replace(response, raw=response_text(row))
        said = (
            judged(fields["evaluation"], condition.task)
            if isinstance(fields.get("evaluation"), str) and condition.noise is not None
            else None
        )
        yield Result(
            *(0, 0, Cell(Arm(model, "imported", parameters), condition), 1, sample, documents, [], response),
            opinions=Opinions((Opinion("judge:imported", said),)) if said else None,
            identity=digest("imported", model, sample.key, sample.id, response.raw),
            endpoint="imported",
        )
