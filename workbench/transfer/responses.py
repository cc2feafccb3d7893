"""Reading the responses in another tool's rows, and joining them to their samples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from rapidfuzz import fuzz, process

from workbench.datasets.loading import load_dataset
from workbench.datasets.reading.columns import ReadOptions, role_of
from workbench.datasets.reading.fields.layout import Layout
from workbench.datasets.reading.fields.unwrapping import parse_response
from workbench.datasets.reading.files import Note, Record
from workbench.datasets.reading.samples.row import Row, language_of
from workbench.datasets.reading.values import as_id, value_at
from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.records import Sample
from workbench.scoring.matching.reasoning import NO_ANSWER, split_reasoning
from workbench.text import one_line

# A reworded prompt is joined to the most similar one (on a scale of 0 to 100), if that is clearly ahead of the next.
_MIN_SIMILARITY = 90
_MIN_LEAD = 3
_ERROR_PATHS = (
    "error",
    "response.body.error",
    "result.error.error",
    "result.error",
)  # the last three are used in batch results
_SPELLINGS_OF_NO_ERROR = ("", "none", "null", "false", "nan", "0")


def response_text(row: Row) -> str:
    """Return the text of the row's first response column that has one."""
    for name in row.layout.columns("response"):
        text = parse_response(row.record.fields.get(name), name, row.place)
        if text is not None:
            return text
    name = next(iter(row.layout.columns("response")), "response")
    raise WorkbenchError(f'{row.place}: "{name}" contains no response. Fill it in or remove the row.')


def _hit_token_limit(fields: dict[str, Any]) -> bool:
    """Return whether the row, or the first of its "choices" as in an OpenAI reply, reports hitting the token limit."""
    holders = [value for value in (fields, *fields.values()) if isinstance(value, dict)]
    for holder in list(holders):
        for name, value in holder.items():
            is_choices = name.rpartition(".")[2] == "choices" and isinstance(value, list)
            if is_choices and value and isinstance(value[0], dict):
                holders.append(value[0])
    stop_reasons = [holder.get(key) for holder in holders for key in ("stop_reason", "finish_reason")]
    return "length" in stop_reasons or "max_tokens" in stop_reasons


def _has_answer_text(row: Row) -> bool:
    """Return whether any response column contains more than reasoning."""
    for name in row.layout.columns("response"):
        text = parse_response(row.record.fields.get(name), name, row.place)
        answer, _ = split_reasoning(text or "")
        if answer.strip():
            return True
    return False


def fault_of(row: Row) -> str | None:
    """Return the reason why the tool's request failed, if the row gives one, or None if the row can be scored."""
    error = next(filter(None, (value_at(row.record.fields, path) for path in _ERROR_PATHS)), None)
    if isinstance(error, dict) and error.get("message"):
        return one_line(redact(str(error["message"])))
    has_error = bool(error) and str(error).strip().lower() not in _SPELLINGS_OF_NO_ERROR
    if not has_error and not _hit_token_limit(row.record.fields):
        return None
    if _has_answer_text(row):
        return None
    return one_line(redact(str(error))) if has_error else NO_ANSWER


def sample_in_row(row: Row, dataset: str = "") -> Sample:
    """Return the sample that a response's row describes.

    Without documents, the response helps to detect the language.
    """
    sample = row.sample(dataset)
    response = row.value("response")
    is_language_settled = row.value("language") is not None or sample.positive or sample.negative
    if is_language_settled or not isinstance(response, str):
        return sample
    return replace(sample, language=language_of(sample.question or response[:300], response))


def stated_sample(place: str, fields: dict[str, Any], dataset: str = "") -> Sample:
    """Build a sample from fields that have our own names, so that no layout needs to be inferred."""
    layout = Layout(
        {
            "id": ["sample_id"],
            "question": ["question"],
            "answer": ["answer", "ans"],
            "fakeanswer": ["fakeanswer"],
            "response": ["response"],
            "language": ["language"],
            "instruction_id_list": ["instruction_id_list"],
            "kwargs": ["kwargs"],
        }
    )
    return sample_in_row(Row(Record(place, fields), layout, ReadOptions()), dataset)


def _no_sample_error(place: str, key: str | None, question: str) -> WorkbenchError:
    if question:
        cause = f'the data has no sample with the prompt "{one_line(question, 50)}"'
    elif key:
        cause = f"the data has no sample with the key {key}"
    else:
        cause = 'the row has neither "key" nor "prompt"'
    return WorkbenchError(f"{place}: {cause}. Check --data.")


class SampleIndex:
    """An index that finds a response's sample by its key, or else by its prompt, or else by a reworded prompt."""

    def __init__(self, samples: Iterable[Sample], note: Note) -> None:
        self._note = note
        self._by_id: dict[str, Sample] = {}
        self._by_question: dict[str, Sample] = {}
        for sample in samples:
            self._by_id.setdefault(sample.id, sample)
            self._by_question.setdefault(sample.question.strip(), sample)
        self._unanswered_questions = set(self._by_question)

    @classmethod
    def of_dataset(cls, data: str, options: ReadOptions, note: Note) -> Self:
        """Index the dataset that `--data` names.

        Column choices apply only to the responses, so they are ignored here.
        """
        return cls(load_dataset(data, replace(options, columns={}, records=None)), note)

    @property
    def unanswered(self) -> int:
        """The number of questions that no row has been joined to yet."""
        return len(self._unanswered_questions)

    def _most_similar(self, question: str) -> Sample | None:
        matches = process.extract(
            question, list(self._by_question), scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY, limit=2
        )
        if not matches:
            return None
        best_question, best_similarity, _ = matches[0]
        if len(matches) > 1:
            _, next_similarity, _ = matches[1]
            if best_similarity - next_similarity <= _MIN_LEAD:
                return None
        return self._by_question[best_question]

    def _find(self, key: str | None, question: str) -> Sample | None:
        """Find the row's sample. If the key and the exact prompt point to different samples, the prompt wins."""
        by_key = self._by_id.get(key or "")
        if by_key and by_key.question.strip() == question:
            return by_key
        if sample := self._by_question.get(question) or by_key:
            return sample
        return self._most_similar(question) if question else None

    def sample_for(self, row: Row) -> Sample:
        question = row.question().strip()
        id_column, given_id = row.field("id")
        key = None if given_id is None else as_id(given_id, id_column, row.place)
        sample = self._find(key, question)
        if sample is None:
            raise _no_sample_error(row.place, key, question)
        if question and sample.question.strip() != question:
            self._note(f"{row.place}: the row was matched to key {sample.id}, although their prompts differ.")
        self._unanswered_questions.discard(sample.question.strip())
        return sample


def stated_model(row: Row) -> str | None:
    """Return the model that the response's own object names, or else the row."""
    response = row.value("response")
    if isinstance(response, list) and len(response) == 1:
        response = response[0]
    beside_text = response.items() if isinstance(response, dict) and "model" not in row.layout.roles else ()
    models = [row.value("model"), *(value for key, value in beside_text if role_of(key) == "model")]
    return next((str(model) for model in models if model), None)


def warn_of_echoes(pairs: Sequence[tuple[Sample, str]], path: Path, note: Note) -> None:
    """Warn if every response equals its expected answer. One column read as both would score 100%."""
    are_echoes = (any(response.strip() in part for part in sample.answer) for sample, response in pairs)
    if len(pairs) > 1 and all(are_echoes):
        note(
            f"{path}: every response is identical to its expected answer. If the wrong column was used, choose "
            "the columns with --column response=HEADER and --column answer=HEADER, or --column answer= for none."
        )
