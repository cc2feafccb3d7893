"""Writing and reading our own JSON Lines. Each line has one result, with everything needed to store it again."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from annotated_types import Interval

from workbench.axes import AXES, Settings
from workbench.config import PhraseSettings
from workbench.datasets.reading.fields.answers import parse_parts
from workbench.datasets.reading.files import Record
from workbench.errors import WorkbenchError
from workbench.providers import is_application
from workbench.records import (
    ASPECTS,
    Arm,
    Cell,
    Condition,
    Document,
    Edit,
    Finding,
    Judgement,
    Label,
    Opinion,
    Opinions,
    Outcome,
    Prompt,
    Response,
    Result,
    Role,
    Sample,
    Score,
    ScorerInfo,
    Usage,
)
from workbench.scoring import AUTOMATIC
from workbench.scoring.matching.reasoning import failed_if_unanswered, split_reasoning
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.codec import ids_column
from workbench.suites import TASKS, score_attempt, support_of
from workbench.suites.formats import written_answer
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import to_json
from workbench.transfer.label_files import read_label, read_outcome
from workbench.transfer.labels import label_fields, outcome_fields

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Count = Annotated[int, Interval(ge=0, lt=2**53)]
Amount = Annotated[float, Interval(ge=0, lt=2**53)]
Finite = Annotated[float, Interval(gt=-math.inf, lt=math.inf)]
Template = tuple[str, str] | tuple[str, str, str, list[tuple[str, str]]]
"""A prompt template's system and user texts, and optionally its document format and its examples."""
IdAndScore = tuple[str | None, float | None]
"""A document's id, and its retriever's score."""


@dataclass(frozen=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True)
class ScoreDetails:
    scorer: ScorerInfo
    reason: str = ""
    spans: tuple[tuple[Count, Count], ...] = ()


class ReadLine(NamedTuple):
    result: Result
    prompt: Prompt
    scorers: list[ScorerInfo]
    """The scorers of the result's scores. Release 0.3 did not export them."""
    run_note: str


@dataclass(frozen=True)
class ResultLine:
    """The schema of a line, as far as an import reads it. Exports of earlier releases lack the fields with defaults."""

    dataset: str
    sample_id: str
    question: str
    language: str
    instruction_id_list: list[str]
    kwargs: list[dict[str, Any]]
    task: str
    passages: Count
    correct_share: Amount
    model: str
    prompt: str
    prompt_name: str
    prompt_wordings: dict[str, Template]
    repeat: Count
    documents: list[str]
    roles: list[Role]
    messages: list[Message]
    identity: str
    endpoint: str
    parameters: dict[str, Any]
    raw: str
    reasoning_field: str
    truncated: bool
    cache_read_tokens: Count
    cache_write_tokens: Count
    waited_s: Amount
    attempts: Count
    stages: dict[str, dict[str, Amount]]
    created_at: str
    noise: Amount | None = None
    error: str | None = None
    stop_reason: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    latency_s: Amount | None = None
    first_token_s: Amount | None = None
    cost_usd: Amount | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    own_parameters: dict[str, Any] | None = None
    alias_of: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    unanswerable: bool = False
    twin: Count = 0
    history: list[Message] = field(default_factory=list)
    relevant_ids: tuple[str, ...] = ()
    gold_passages: tuple[str, ...] = ()
    document_ids: list[IdAndScore] = field(default_factory=list)
    retrieved: list[str] | None = None
    retrieved_ids: list[IdAndScore] = field(default_factory=list)
    judge: dict[str, bool | None] | None = None
    judges: dict[str, dict[str, bool | None]] = field(default_factory=dict)
    label: dict[str, Any] | None = None
    labels: list[dict[str, Any]] = field(default_factory=list)
    retrieved_aliases: list[tuple[str, ...]] = field(default_factory=list)
    has_own_id: bool = False
    scores: dict[str, Finite | None] = field(default_factory=dict)
    score_details: dict[str, ScoreDetails] = field(default_factory=dict)
    judgements: tuple[Judgement, ...] = ()
    run_note: str = ""
    edit: Edit | None = None
    finding: Finding | None = None


def _support_doubt(result: Result) -> float | None:
    """Return the support check's doubt about an application's or an imported response. It is too slow for all."""
    is_from_outside = result.endpoint == "imported" or is_application(result.cell.arm.model_id)
    support = (
        support_of(result, score_attempt(result.attempt, PhraseSettings()))
        if is_from_outside and result.opinions
        else None
    )
    return round(support.doubt, 4) if support else None


def flat_fields(result: Result) -> dict[str, Any]:
    """Return the columns of the `results` view, and a few more. Both JSON Lines and CSV start with these."""
    response = result.response or Response()
    sample = result.sample
    cell = result.cell
    opinions = result.opinions
    final = opinions.final if opinions else Outcome()
    answer, inline_reasoning = split_reasoning(response.raw)
    reasoning = "\n".join(text for text in (response.reasoning, inline_reasoning) if text)
    return {
        "run_id": result.run_id,
        "dataset": sample.dataset,
        "sample_id": sample.id,
        "task": cell.condition.task,
        "noise": cell.condition.noise,
        "model": cell.arm.model,
        "prompt": cell.arm.prompt,
        "repeat": result.repeat,
        "status": "ok" if response.error is None else "failed",
        "question": sample.question,
        "answer": written_answer(sample),
        "documents": [document.text for document in result.documents],
        "response": answer if response.error is None else None,
        "reasoning": reasoning or None,
        "correct": final.correct,
        "rejected": final.rejected,
        "flagged": final.flagged,
        "borderline": opinions.borderline if opinions else None,
        "labelled": bool(opinions and opinions.label),
        "latency_s": response.latency,
        "first_token_s": response.first_token,
        "input_tokens": response.usage.input,
        "output_tokens": response.usage.output,
        "cost_usd": response.cost,
        "stop_reason": response.stop_reason,
        "truncated": response.truncated,
        "error": response.error,
        "created_at": response.created_at,
        "subject": result.subject or None,
        "settings": cell.settings,
        "tags": dict(sample.tags),
        "retrieved": None if response.retrieved is None else [document.text for document in response.retrieved],
        "supported": final.supported,
        "history": sample.history,
        "scores": {name: score.value for name, score in result.scores.items()},
        "support_doubt": _support_doubt(result),
        "cause": result.finding.cause if result.finding else None,
    }


def _ids_and_scores(documents: Sequence[Document]) -> list[Any]:
    return [[document.id, document.score] for document in documents] if ids_column(documents) else []


def _opinion_fields(opinions: Opinions) -> dict[str, Any]:
    """Return the outcome of each automatic scoring, of the judges together, and of each judge."""
    fields: dict[str, Any] = {}
    for scoring in (*AUTOMATIC, "judge"):
        outcome = opinions.by(scoring)
        fields[scoring] = outcome_fields(outcome) if outcome else None
    fields["judges"] = {opinion.author: outcome_fields(opinion.outcome) for opinion in opinions.of_kind("judge")}
    return fields


def result_fields(result: Result, prompt: Prompt, scorers: Mapping[str, ScorerInfo], run_note: str) -> dict[str, Any]:
    """Return a result as a line of our JSON Lines."""
    response = result.response or Response()
    sample = result.sample
    return {
        **flat_fields(result),
        **_opinion_fields(result.opinions or Opinions(())),
        "labels": [label_fields(label) for label in result.labels],
        "label": label_fields(result.label) if result.label else None,
        "fakeanswer": sample.fake_answer,
        "language": sample.language,
        "instruction_id_list": [instruction.id for instruction in sample.instructions],
        "kwargs": [instruction.arguments for instruction in sample.instructions],
        "passages": result.cell.condition.passages,
        "correct_share": result.cell.condition.factor("correct"),
        "own_parameters": dict(result.cell.arm.parameters),
        "alias_of": result.cell.arm.alias_of,
        "unanswerable": sample.unanswerable,
        "twin": sample.twin,
        "roles": [document.role for document in result.documents],
        "messages": result.messages,
        "prompt_name": prompt.name,
        "prompt_wordings": json.loads(prompt.body),
        "identity": result.identity,
        "endpoint": result.endpoint,
        "parameters": response.parameters,
        "raw": response.raw,
        "reasoning_field": response.reasoning,
        "reasoning_tokens": response.usage.reasoning,
        "cache_read_tokens": response.usage.cache_read,
        "cache_write_tokens": response.usage.cache_write,
        "waited_s": response.waited,
        "attempts": response.attempts,
        "stages": response.stages,
        "relevant_ids": sample.relevant_ids,
        "gold_passages": sample.gold_passages,
        "document_ids": _ids_and_scores(result.documents),
        "retrieved_ids": _ids_and_scores(response.retrieved or ()),
        "retrieved_aliases": [document.aliases for document in response.retrieved or ()],
        "has_own_id": sample.has_own_id,
        "score_details": {
            name: asdict(ScoreDetails(scorers[name], score.reason, score.spans))
            for name, score in result.scores.items()
        },
        "judgements": list(map(asdict, result.judgements)),
        "run_note": run_note,
        "finding": asdict(result.finding) if result.finding else None,
        "edit": asdict(result.edit) if result.edit else None,
    }


@cache
def _validator() -> "TypeAdapter[ResultLine]":
    from pydantic import TypeAdapter  # this takes 0.24 s, so it is loaded only to import our own exports

    return TypeAdapter(ResultLine)


def _invalid_field_error(place: str, name: object) -> WorkbenchError:
    return WorkbenchError(f'{place}: "{name}" is missing, or is not in the format of `rgb-workbench export`.')


def _validated(record: Record) -> ResultLine:
    from pydantic import ValidationError

    try:
        line = _validator().validate_python(json.loads(to_json(record.fields)))
    except ValidationError as error:
        first_invalid_field = error.errors()[0]["loc"][0]
        raise _invalid_field_error(record.place, first_invalid_field) from None
    if line.task not in TASKS:
        raise _invalid_field_error(record.place, "task")
    if len(line.roles) != len(line.documents):
        raise _invalid_field_error(record.place, "roles")
    if line.finding and line.finding.document not in (None, *range(1, len(line.documents) + 1)):
        raise _invalid_field_error(record.place, "finding")
    if any(judgement.aspect not in ASPECTS for judgement in line.judgements):
        raise _invalid_field_error(record.place, "judgements")
    return line


def _documents(texts: Sequence[str], roles: Sequence[Role], ids: Sequence[IdAndScore]) -> tuple[Document, ...]:
    """Join three parallel lists into documents. `roles` and `ids` may be shorter than `texts`."""
    documents = []
    for text, role, id_and_score in zip_longest(texts, roles, ids[: len(texts)]):
        document_id, score = id_and_score or (None, None)
        documents.append(Document(text, role or "unknown", document_id, score))
    return tuple(documents)


def _sample(line: ResultLine, record: Record) -> Sample:
    answer = record.fields.get("answer")
    false_answer = record.fields.get("fakeanswer")
    return Sample(
        id=line.sample_id,
        question=line.question,
        answer=parse_parts(answer, "answer", record.place) if answer else (),
        answer_as_given=answer,
        fake_answer=parse_parts(false_answer, "fakeanswer", record.place) if false_answer else (),
        language=line.language,
        instructions=read_instructions(line.instruction_id_list, line.kwargs, record.place),
        dataset=line.dataset,
        tags=Settings(line.tags),
        unanswerable=line.unanswerable,
        twin=line.twin,
        history=tuple(map(vars, line.history)),
        relevant_ids=line.relevant_ids,
        gold_passages=line.gold_passages,
        has_own_id=line.has_own_id,
    )


def _retrieved(line: ResultLine) -> tuple[Document, ...] | None:
    if line.retrieved is None:
        return None
    aliases = dict(enumerate(line.retrieved_aliases))
    documents = _documents(line.retrieved, (), line.retrieved_ids)
    return tuple(replace(document, aliases=aliases.get(index, ())) for index, document in enumerate(documents))


def _response(line: ResultLine) -> Response:
    usage = Usage(
        input=line.input_tokens,
        output=line.output_tokens,
        reasoning=line.reasoning_tokens,
        cache_read=line.cache_read_tokens,
        cache_write=line.cache_write_tokens,
    )
    response = Response(
        raw=line.raw,
        reasoning=line.reasoning_field,
        error=line.error,
        stop_reason=line.stop_reason,
        truncated=line.truncated,
        usage=usage,
        latency=line.latency_s,
        first_token=line.first_token_s,
        waited=line.waited_s,
        attempts=line.attempts,
        cost=line.cost_usd,
        parameters=line.parameters,
        stages=line.stages,
        created_at=line.created_at,
        retrieved=_retrieved(line),
    )
    return failed_if_unanswered(response)


def _arm_parameters(line: ResultLine) -> Settings:
    """Return the model parameters that the user set, without the defaults that were sent along with them."""
    if line.own_parameters is not None:
        return Settings(line.own_parameters)
    # Release 0.1 kept only the parameters that were sent.
    limit = line.parameters.get("max_tokens", line.parameters.get("max_completion_tokens"))
    is_default = limit == TASKS[line.task].max_tokens
    return Settings(temperature=line.parameters.get("temperature"), max_tokens=None if is_default else limit)


def _cell(line: ResultLine, place: str) -> Cell:
    settings = line.settings | {"passages": line.passages, "correct": line.correct_share}
    try:
        factors = {name: AXES[name].read(settings.get(name)) for name in TASKS[line.task].factors}
    except WorkbenchError:
        raise _invalid_field_error(place, "settings") from None
    arm = Arm(line.model, line.prompt, _arm_parameters(line), line.alias_of)
    stress = [line.settings.get("perturbation"), line.settings.get("writer")]
    if not all(isinstance(value, str | None) for value in stress):
        raise _invalid_field_error(place, "settings")
    return Cell(arm, Condition.of(line.task, line.noise, **factors).perturbed(*stress))


def _judge_opinions(line: ResultLine, place: str) -> Opinions:
    judges = line.judges
    if not judges and line.judge:  # release 0.1 kept one judge, without its name
        judges = {"imported": line.judge}
    opinions = [Opinion(f"judge:{name}", read_outcome(Record(place, fields))) for name, fields in judges.items()]
    return Opinions(tuple(opinions))


def _labels(line: ResultLine, place: str) -> tuple[Label, ...]:
    labels = line.labels
    if not labels and line.label:  # release 0.1 kept one label
        labels = [line.label]
    return tuple(read_label(Record(place, fields)) for fields in labels)


def _own_scores(line: ResultLine) -> dict[str, Score]:
    """Return the scores of the user's own scorers. The built-in ones are computed again."""
    scores = {}
    for name in line.scores.keys() - {scorer.name for scorer in RETRIEVAL_SCORERS}:
        details = line.score_details.get(name)
        scores[name] = Score(line.scores[name], details.reason, details.spans) if details else Score(line.scores[name])
    return scores


def read_result(record: Record) -> ReadLine:
    """Validate a line of our JSON Lines, and return its contents."""
    place = record.place
    line = _validated(record)
    result = Result(
        id=0,
        run_id=0,
        cell=_cell(line, place),
        repeat=line.repeat,
        sample=_sample(line, record),
        documents=_documents(line.documents, line.roles, line.document_ids),
        messages=list(map(vars, line.messages)),
        response=_response(line),
        opinions=_judge_opinions(line, place),
        labels=_labels(line, place),
        identity=line.identity,
        endpoint=line.endpoint,
        scores=_own_scores(line),
        judgements=line.judgements,
        edit=line.edit,
        finding=line.finding,
    )
    prompt = Prompt.from_body(line.prompt_name, json.dumps(line.prompt_wordings))
    scorers = [replace(details.scorer, name=name) for name, details in line.score_details.items()]
    return ReadLine(result, prompt, scorers, line.run_note)
