"""Responses made elsewhere: reading them, and joining them to their samples."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz, process

from workbench.datasets.files import Note, Record, json_records
from workbench.datasets.samples import as_id, as_text, language_of, read_answer
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import one_line

_REWORDED = 90
_QUESTION = ("prompt", "question", "query", "input")


def response_records(path: Path, note: Note) -> Iterator[Record]:
    return json_records(path, lambda fields: "response" in fields or "prediction" in fields, note)


def response_text(record: Record) -> str:
    for name in ("response", "prediction"):
        if record.fields.get(name) is not None:
            return as_text(record.fields[name], name, record.place)
    raise WorkbenchError(f'{record.place}: "response" is missing or null. Fill it in or remove the line.')


def _first(record: Record, names: tuple[str, ...], read: Callable[[Any, str, str], str] = as_text) -> str | None:
    name = next((name for name in names if record.fields.get(name) is not None), None)
    return name and read(record.fields[name], name, record.place)


def own_sample(record: Record, position: int, dataset: str = "") -> Sample:
    """The sample that a response's own line describes. Its question and answer may be absent."""
    place, fields = record
    question = _first(record, ("question", "query", "input", "prompt")) or ""
    answer = next(
        (fields[key] for key in ("answer", "ans", "expected_answer") if fields.get(key) not in (None, [])), None
    )
    fake, rules = fields.get("fakeanswer"), fields.get("instruction_id_list")
    stated = fields.get("language") or fields.get("lang")
    documents = fields.get("docs")
    context = str(documents[0]) if isinstance(documents, list) and documents else str(fields.get("response") or "")
    return Sample(
        id=_first(record, ("sample_id", "id", "key"), as_id) or str(position),
        question=question,
        answer=() if answer is None else read_answer(answer, "answer", place),
        fake_answer=read_answer(fake, "fakeanswer", place) if fake else (),
        language=stated if stated in ("en", "zh") else language_of(question or context[:300], context),
        instructions=read_instructions(rules, fields.get("kwargs"), place) if rules else (),
        dataset=dataset,
        answer_as_given=answer if isinstance(answer, str | list) else None,
    )


class SampleIndex:
    """Finds a response's sample by key, else by prompt, else by a prompt that was only reworded."""

    def __init__(self, samples: Iterable[Sample], note: Note) -> None:
        self._note = note
        self._by_id: dict[str, Sample] = {}
        self._by_question: dict[str, Sample] = {}
        for sample in samples:
            self._by_id.setdefault(sample.id, sample)
            self._by_question.setdefault(sample.question.strip(), sample)
        self._unused = set(self._by_question)

    @property
    def unanswered(self) -> int:
        return len(self._unused)

    def sample_for(self, record: Record) -> Sample:
        key, question = _first(record, ("key", "id"), as_id), (_first(record, _QUESTION) or "").strip()
        keyed, asked = self._by_id.get(key or ""), self._by_question.get(question)
        sample = keyed if keyed and (not asked or keyed.question.strip() == question) else asked
        if sample is None and question:
            close = process.extract(
                question, list(self._by_question), scorer=fuzz.ratio, score_cutoff=_REWORDED, limit=2
            )
            if len(close) == 1 or (close and close[0][1] - close[1][1] > 3):
                sample = self._by_question[close[0][0]]
        if sample is None:
            what = f'the prompt "{one_line(question, 50)}"' if question else f"the key {key}"
            cause = f"the data has no sample with {what}" if question or key else 'has neither "key" nor "prompt"'
            raise WorkbenchError(f"{record.place}: {cause}. Check --data.")
        if question and sample.question.strip() != question:
            self._note(
                f"{record.place}: the prompt is worded differently from key {sample.id}'s, and was joined to it."
            )
        self._unused.discard(sample.question.strip())
        return sample
