"""How records become columns and back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

from workbench.axes import NO_SETTINGS, Settings
from workbench.records import Arm, Cell, Condition, Document, Instruction, Response, Sample, Usage
from workbench.scoring.matching.reasoning import failed_if_unanswered, split_reasoning
from workbench.text import digest, to_json

Columns = Mapping[str, Any]
"""A row, by the names of its columns."""

_HAS_VERSIONS = "EXISTS (SELECT 1 FROM prompts WHERE name = p.name AND version = 2)"
PROMPT_TITLE = f"iif({_HAS_VERSIONS}, p.name || '@' || p.version, p.name)"
CELL = (
    f"c.model, c.alias_of, p.title AS prompt, iif({_HAS_VERSIONS}, p.version, NULL) AS prompt_version, "
    "c.own_parameters, c.task, c.noise, c.factors"
)
SAMPLE = "s.dataset, s.sample_id, s.question, s.details, s.tags, s.twin, s.correction, s.history, s.gold"
REQUEST = "q.messages, q.documents, q.roles, q.document_ids"
RESPONSE = (
    "r.raw, r.reasoning, r.error, r.stop_reason, r.truncated, r.input_tokens, r.output_tokens, r.reasoning_tokens, "
    "r.cache_read_tokens, r.cache_write_tokens, r.latency_s, r.first_token_s, r.waited_s, r.attempts, r.cost_usd, "
    "r.parameters, r.stages, r.created_at, r.retrieved, r.retrieved_ids"
)


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(one)) for one in ids)})"


def subject_of(sample_key: str, raw: str) -> str:
    """Reasoning is no part of it: a label is about the answer."""
    return digest(sample_key, split_reasoning(raw)[0].strip())


def cell_from(row: Columns) -> Cell:
    arm = Arm(
        row["model"], row["prompt"], Settings(json.loads(row["own_parameters"])), row["alias_of"], row["prompt_version"]
    )
    return Cell(arm, Condition(row["task"], row["noise"], Settings(json.loads(row["factors"]))))


def sample_columns(sample: Sample) -> dict[str, Any]:
    rules = [[rule.id, rule.arguments] for rule in sample.instructions]
    described = [sample.answer, sample.fake_answer, sample.language, rules, sample.answer_as_given]
    details, tags = to_json([*described, True] if sample.unanswerable else described), to_json(dict(sample.tags))
    history = to_json(sample.history) if sample.history else None
    gold = to_json([sample.relevant_ids, sample.gold_passages]) if sample.relevant_ids or sample.gold_passages else None
    # A sample without the newer fields keeps the hash that earlier releases gave it.
    more = [tags, str(sample.twin)] if sample.tags or sample.twin else []
    if history or gold:
        more += [history or "", gold or ""]
    return {
        "hash": digest(sample.dataset, sample.id, sample.question, details, *more),
        "key": sample.key,
        "dataset": sample.dataset,
        "sample_id": sample.id,
        "question": sample.question,
        "details": details,
        "tags": tags,
        "twin": sample.twin,
        "history": history,
        "gold": gold,
    }


def sample_from(row: Columns) -> Sample:
    answer, fake, language, rules, as_given, *unanswerable = json.loads(row["details"])
    relevant_ids, gold_passages = json.loads(row["gold"]) if row["gold"] else ((), ())
    if row["correction"]:
        answer, as_given = json.loads(row["correction"]), None
    return Sample(
        row["sample_id"],
        row["question"],
        tuple(map(tuple, answer)),
        tuple(map(tuple, fake)),
        language,
        tuple(Instruction(*rule) for rule in rules),
        dataset=row["dataset"],
        answer_as_given=as_given,
        tags=Settings(json.loads(row["tags"])) if row["tags"] != "{}" else NO_SETTINGS,
        unanswerable=bool(unanswerable),
        twin=row["twin"],
        history=tuple(json.loads(row["history"])) if row["history"] else (),
        relevant_ids=tuple(relevant_ids),
        gold_passages=tuple(gold_passages),
    )


def ids_column(documents: Sequence[Document]) -> str | None:
    """Each document's id and score. None if none has either."""
    pairs = [(document.id, document.score) for document in documents]
    return to_json(pairs) if any(pair != (None, None) for pair in pairs) else None


def _documents(texts: str, roles: str | None, ids: str | None) -> tuple[Document, ...]:
    each_role: Iterable[Any] = json.loads(roles) if roles else repeat("unknown")
    each_id = json.loads(ids) if ids else repeat((None, None))
    columns = zip(json.loads(texts), each_role, each_id, strict=False)
    return tuple(Document(text, role, *id_and_score) for text, role, id_and_score in columns)


def documents_from(row: Columns) -> tuple[Document, ...]:
    return _documents(row["documents"], row["roles"], row["document_ids"])


def response_columns(response: Response) -> dict[str, Any]:
    usage, (answer, thinking) = response.usage, split_reasoning(response.raw)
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
        "retrieved": None if response.retrieved is None else to_json([one.text for one in response.retrieved]),
        "retrieved_ids": ids_column(response.retrieved or ()),
    }


def response_from(row: Columns) -> Response:
    response = Response(
        raw=row["raw"],
        reasoning=row["reasoning"],
        error=row["error"],
        stop_reason=row["stop_reason"],
        truncated=bool(row["truncated"]),
        usage=Usage(*(row[f"{name}_tokens"] for name in ("input", "output", "reasoning", "cache_read", "cache_write"))),
        latency=row["latency_s"],
        first_token=row["first_token_s"],
        waited=row["waited_s"],
        attempts=row["attempts"],
        cost=row["cost_usd"],
        parameters=json.loads(row["parameters"]),
        stages=json.loads(row["stages"] or "{}"),
        created_at=row["created_at"],
        retrieved=row["retrieved"] and _documents(row["retrieved"], None, row["retrieved_ids"]),
    )
    return failed_if_unanswered(response)
