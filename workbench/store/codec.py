"""Converting records to database columns and back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

from workbench.axes import NO_SETTINGS, Settings
from workbench.records import Answer, Arm, Cell, Condition, Document, Edit, Instruction, Response, Sample, Usage
from workbench.scoring.matching.reasoning import failed_if_unanswered, split_reasoning
from workbench.text import digest, to_json

Row = Mapping[str, Any]
"""A database row, by column name."""

_HAS_VERSIONS = "EXISTS (SELECT 1 FROM prompts WHERE name = p.name AND version = 2)"
PROMPT_TITLE_SQL = f"iif({_HAS_VERSIONS}, p.name || '@' || p.version, p.name)"

# What a query must select for `cell_from`, `sample_from`, `documents_from` and `response_from`.
CELL_COLUMNS = (
    f"c.model, c.alias_of, p.title AS prompt, iif({_HAS_VERSIONS}, p.version, NULL) AS prompt_version, "
    "c.own_parameters, c.task, c.noise, c.factors"
)
SAMPLE_COLUMNS = (
    "s.dataset, s.sample_id, s.question, s.details, s.tags, s.twin, s.correction, s.history, s.gold, s.has_own_id"
)
REQUEST_COLUMNS = "q.messages, q.documents, q.roles, q.document_ids, q.edit"
RESPONSE_COLUMNS = (
    "r.raw, r.reasoning, r.error, r.stop_reason, r.truncated, r.input_tokens, r.output_tokens, r.reasoning_tokens, "
    "r.cache_read_tokens, r.cache_write_tokens, r.latency_s, r.first_token_s, r.waited_s, r.attempts, r.cost_usd, "
    "r.parameters, r.stages, r.created_at, r.retrieved, r.retrieved_ids"
)


def id_list(ids: Iterable[int]) -> str:
    """Return the ids as an SQL list for `IN`, such as "(1, 2, 3)"."""
    joined = ", ".join(str(int(row_id)) for row_id in ids)
    return f"({joined})"


def text_literal(text: str) -> str:
    """Return the text as an SQL literal. It is written in hex, so that no character needs escaping."""
    encoded = text.encode("utf-8", "replace")
    return f"CAST(X'{encoded.hex()}' AS TEXT)"


def subject_of(sample_key: str, raw: str) -> str:
    """Return the hash of question and answer that labels apply to.

    It leaves out reasoning, because a label is about the answer.
    """
    answer, _ = split_reasoning(raw)
    return digest(sample_key, answer.strip())


def cell_from(row: Row) -> Cell:
    arm = Arm(
        model=row["model"],
        prompt=row["prompt"],
        parameters=Settings(json.loads(row["own_parameters"])),
        alias_of=row["alias_of"],
        prompt_version=row["prompt_version"],
    )
    condition = Condition(row["task"], row["noise"], Settings(json.loads(row["factors"])))
    return Cell(arm, condition)


def answer_from(parts: Iterable[Iterable[str]]) -> Answer:
    """Return an expected answer from the nested lists that JSON gives."""
    return tuple(map(tuple, parts))


def _details(sample: Sample) -> dict[str, Any]:
    return {
        "answer": sample.answer,
        "fake_answer": sample.fake_answer,
        "language": sample.language,
        "instructions": [{"id": one.id, "arguments": one.arguments} for one in sample.instructions],
        "answer_as_given": sample.answer_as_given,
        "unanswerable": sample.unanswerable,
    }


def _sample_hash(sample: Sample) -> str:
    """Return the hash that identifies a stored sample. Databases store it, so its computation must never change."""
    instructions = [[instruction.id, instruction.arguments] for instruction in sample.instructions]
    details = [sample.answer, sample.fake_answer, sample.language, instructions, sample.answer_as_given]
    hashed = [sample.dataset, sample.id, sample.question, to_json(details + [True] * sample.unanswerable)]
    if sample.tags or sample.twin:
        hashed += [to_json(dict(sample.tags)), str(sample.twin)]
    gold = [sample.relevant_ids, sample.gold_passages]
    if sample.history or any(gold):
        hashed += [to_json(sample.history) if sample.history else "", to_json(gold) if any(gold) else ""]
    return digest(*hashed)


def sample_columns(sample: Sample) -> dict[str, Any]:
    gold = {"ids": sample.relevant_ids, "passages": sample.gold_passages}
    return {
        "hash": _sample_hash(sample),
        "key": sample.key,
        "dataset": sample.dataset,
        "sample_id": sample.id,
        "question": sample.question,
        "details": to_json(_details(sample)),
        "tags": to_json(dict(sample.tags)),
        "twin": sample.twin,
        "history": to_json(sample.history) if sample.history else None,
        "gold": to_json(gold) if any(gold.values()) else None,
        "has_own_id": sample.has_own_id,
    }


def sample_from(row: Row) -> Sample:
    """Return the sample, with its corrected answer if it has one."""
    details = json.loads(row["details"])
    if row["correction"]:
        details |= {"answer": json.loads(row["correction"]), "answer_as_given": None}
    gold = json.loads(row["gold"] or "{}")
    return Sample(
        id=row["sample_id"],
        question=row["question"],
        answer=answer_from(details["answer"]),
        fake_answer=answer_from(details["fake_answer"]),
        language=details["language"],
        instructions=tuple(Instruction(**instruction) for instruction in details["instructions"]),
        dataset=row["dataset"],
        answer_as_given=details["answer_as_given"],
        tags=Settings(json.loads(row["tags"])) if row["tags"] != "{}" else NO_SETTINGS,
        unanswerable=details["unanswerable"],
        twin=row["twin"],
        history=tuple(json.loads(row["history"])) if row["history"] else (),
        relevant_ids=tuple(gold.get("ids", ())),
        gold_passages=tuple(gold.get("passages", ())),
        has_own_id=bool(row["has_own_id"]),
    )


def original_sample_from(row: Row) -> Sample:
    """Return the sample as its file gave it, before any correction."""
    return sample_from(dict(row) | {"correction": None})


def ids_column(documents: Sequence[Document]) -> str | None:
    """Return each document's id, retrieval score and aliases as JSON, or None if no document has any."""
    if all(document.id is None and document.score is None and not document.aliases for document in documents):
        return None
    return to_json([{"id": one.id, "score": one.score, "aliases": one.aliases} for one in documents])


def _id_fields(entry: Any) -> dict[str, Any]:
    """Read a document's id and score. Release 0.3 wrote them as a pair, and stored responses are never rewritten."""
    return entry if isinstance(entry, dict) else {"id": entry[0], "score": entry[1]}


def _decode_documents(texts_json: str, roles_json: str | None, ids_json: str | None) -> tuple[Document, ...]:
    texts = json.loads(texts_json)
    roles: Iterable[Any] = json.loads(roles_json) if roles_json else repeat("unknown")
    entries = map(_id_fields, json.loads(ids_json) if ids_json else repeat({}))
    return tuple(
        Document(text, role, entry.get("id"), entry.get("score"), tuple(entry.get("aliases", ())))
        for text, role, entry in zip(texts, roles, entries, strict=False)
    )


def documents_from(row: Row) -> tuple[Document, ...]:
    return _decode_documents(row["documents"], row["roles"], row["document_ids"])


def edit_from(row: Row) -> Edit | None:
    if not row["edit"]:
        return None
    fields = json.loads(row["edit"])
    return Edit(**fields | {"planted": tuple(fields["planted"])})


def response_columns(response: Response) -> dict[str, Any]:
    usage = response.usage
    answer, thinking = split_reasoning(response.raw)
    retrieved = None
    if response.retrieved is not None:
        retrieved = to_json([document.text for document in response.retrieved])
    return {
        "raw": response.raw,
        "answer": None if answer == response.raw else answer,
        "thinking": thinking or None,
        "reasoning": response.reasoning,
        "error": response.error,
        "stop_reason": response.stop_reason,
        "truncated": response.truncated,
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "reasoning_tokens": usage.reasoning,
        "cache_read_tokens": usage.cache_read,
        "cache_write_tokens": usage.cache_write,
        "latency_s": response.latency,
        "first_token_s": response.first_token,
        "waited_s": response.waited,
        "attempts": response.attempts,
        "cost_usd": response.cost,
        "parameters": to_json(response.parameters),
        "stages": to_json(response.stages) if response.stages else None,
        "created_at": response.created_at,
        "retrieved": retrieved,
        "retrieved_ids": ids_column(response.retrieved or ()),
    }


def response_from(row: Row) -> Response:
    usage = Usage(
        input=row["input_tokens"],
        output=row["output_tokens"],
        reasoning=row["reasoning_tokens"],
        cache_read=row["cache_read_tokens"],
        cache_write=row["cache_write_tokens"],
    )
    retrieved = None
    if row["retrieved"]:
        retrieved = _decode_documents(row["retrieved"], None, row["retrieved_ids"])
    response = Response(
        raw=row["raw"],
        reasoning=row["reasoning"],
        error=row["error"],
        stop_reason=row["stop_reason"],
        truncated=bool(row["truncated"]),
        usage=usage,
        latency=row["latency_s"],
        first_token=row["first_token_s"],
        waited=row["waited_s"],
        attempts=row["attempts"],
        cost=row["cost_usd"],
        parameters=json.loads(row["parameters"]),
        stages=json.loads(row["stages"] or "{}"),
        created_at=row["created_at"],
        retrieved=retrieved,
    )
    return failed_if_unanswered(response)
