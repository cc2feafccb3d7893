"""Responses made elsewhere: reading them, and joining them to their samples."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rapidfuzz import fuzz, process

from workbench.datasets.columns import ReadOptions
from workbench.datasets.files import Note, Record
from workbench.datasets.layout import Layout
from workbench.datasets.samples import Row, language_of
from workbench.datasets.values import as_id, response_of
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.scoring.matching.reasoning import NO_ANSWER, split_reasoning
from workbench.text import one_line

_REWORDED = 90


def response_text(row: Row) -> str:
    place, fields, _ = row.record
    for name in row.layout.of("response"):
        if (text := response_of(fields.get(name), name, place)) is not None:
            return text
    raise WorkbenchError(f'{place}: "response" is missing or null. Fill it in or remove the line.')


def failure_of(row: Row) -> str | None:
    """Why the tool got no answer, where it says so."""
    place, fields, _ = row.record
    if isinstance(error := fields.get("error"), dict) and error.get("message"):
        return one_line(str(error.get("message")))
    stated = [
        value for name, value in fields.items() if name.rpartition(".")[2] == "choices" and isinstance(value, list)
    ]
    around = [fields, *(one for choices in stated for one in choices[:1] if isinstance(one, dict))]
    cut_off = any(
        one.get(name) in ("length", "max_tokens") for one in around for name in ("stop_reason", "finish_reason")
    )
    failed = bool(error) and str(error).strip().lower() not in ("", "none", "null", "false", "nan", "0")
    texts = (response_of(fields.get(name), name, place) or "" for name in row.layout.of("response"))
    if (failed or cut_off) and not any(split_reasoning(text)[0].strip() for text in texts):
        return one_line(str(error)) if failed else NO_ANSWER
    return None


def own_sample(row: Row, position: int, dataset: str = "") -> Sample:
    """The sample that a response's own row describes. Without a question, the response shows its language."""
    sample, (_, stated), (_, said) = row.sample(position, dataset), row.one("language"), row.one("response")
    if stated is None and not (sample.positive or sample.negative) and isinstance(said, str):
        return replace(sample, language=language_of(sample.question or said[:300], said))
    return sample


def stated_sample(place: str, fields: dict[str, Any], dataset: str = "") -> Sample:
    """From fields that have our own names."""
    roles = ("question", "response", "fakeanswer", "language", "instruction_id_list", "kwargs")
    layout = Layout({role: [role] for role in roles} | {"id": ["sample_id"], "answer": ["answer", "ans"]})
    return own_sample(Row(Record(place, fields), layout, ReadOptions()), 1, dataset)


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

    def sample_for(self, row: Row) -> Sample:
        record, (name, given), question = row.record, row.one("id"), row.question().strip()
        key = None if given is None else as_id(given, name, record.place)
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
