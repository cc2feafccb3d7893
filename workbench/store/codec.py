"""How records become columns and back, and the SQL fragments that every query shares."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from workbench.records import Cell, Condition, Instruction, Outcome, Response, Sample, Scores, Usage, Verdict
from workbench.scoring.matching.reasoning import failed_if_unanswered, split_reasoning
from workbench.text import digest, to_json

_MARKS = {True: "1", False: "0", None: "-"}
_MEANINGS = {mark: value for value, mark in _MARKS.items()}

OVERRULED = "LEFT JOIN labels l ON l.subject = i.subject LEFT JOIN judgements j ON j.subject = i.subject"
CELL = "c.model, p.title, c.task, c.noise, c.passages, c.correct"
SAMPLE = "s.dataset, s.sample_id, s.question, s.details"
RESPONSE = (
    "raw, reasoning, error, stop_reason, truncated, input_tokens, output_tokens, reasoning_tokens, "
    "cache_read_tokens, cache_write_tokens, latency_s, first_token_s, waited_s, attempts, cost_usd, "
    "parameters, stages, created_at"
)
STORED_RESPONSE = ", ".join(f"r.{column}" for column in RESPONSE.split(", "))


def _marks_sql(table: str) -> str:
    return " || ".join(f"coalesce({table}.{field}, '-')" for field in ("correct", "rejected", "flagged"))


# All of a response's scores as one short text, so that SQL can count equal ones.
SCORES = (
    "CASE WHEN i.status != 'ok' THEN i.status WHEN j.subject IS NULL AND l.subject IS NULL THEN i.marks"
    f" ELSE i.marks || ';' || {_marks_sql('j')} || {_marks_sql('l')} END"
)


def id_list(ids: Iterable[int]) -> str:
    return f"({', '.join(str(int(one)) for one in ids)})"


def outcome_from(values: Sequence[Any]) -> Outcome:
    return Outcome(*(None if value is None else bool(value) for value in values))


def _outcome(marks: str) -> Outcome:
    return Outcome(*(_MEANINGS[mark] for mark in marks))


@lru_cache(maxsize=4096)
def scores_from(code: str) -> Scores | None:
    """None for a failed or pending request."""
    if "," not in code:
        return None
    own, _, overruled = code.partition(";")
    head, strict, loose = own.split(",")
    given = [_outcome(marks) if marks.strip("-") else None for marks in (overruled[:3], overruled[3:])]
    exact, fuzzy = _outcome(head[:3]), _outcome(head[3:6])
    took_false, missed_part, truncated, borderline = (mark == "1" for mark in head[6:])
    return Scores(exact, fuzzy, given[0], given[1], strict, loose, took_false, missed_part, truncated, borderline)


def verdict_columns(verdict: Verdict, truncated: bool) -> tuple[Any, ...]:
    """For marks, correct, rejected, flagged, doubt and reason. Databases hold marks, so their layout is fixed."""
    exact, fuzzy = ((said.correct, said.rejected, said.flagged) for said in (verdict.exact, verdict.fuzzy))
    head = (*exact, *fuzzy, verdict.took_false, verdict.missed_part, truncated, verdict.borderline)
    groups = (head, [check.strict for check in verdict.checks], [check.loose for check in verdict.checks])
    marks = ",".join("".join(_MARKS[value] for value in group) for group in groups)
    return marks, *fuzzy, verdict.doubt, verdict.reason


def subject_of(sample_key: str, raw: str) -> str:
    """Reasoning is no part of it: a label is about the answer."""
    return digest(sample_key, split_reasoning(raw)[0].strip())


def cell_from(row: Sequence[Any]) -> Cell:
    return Cell(row[0], row[1], Condition(*row[2:6]))


def sample_details(sample: Sample) -> str:
    rules = [[rule.id, rule.arguments] for rule in sample.instructions]
    return to_json([sample.answer, sample.fake_answer, sample.language, rules, sample.answer_as_given])


def sample_hash(sample: Sample) -> str:
    return digest(sample.dataset, sample.id, sample.question, sample_details(sample))


def sample_from(row: Sequence[Any]) -> Sample:
    dataset, sample_id, question, details = row
    answer, fake, language, rules, as_given = json.loads(details)
    return Sample(
        sample_id,
        question,
        tuple(map(tuple, answer)),
        tuple(map(tuple, fake)),
        language,
        tuple(Instruction(*rule) for rule in rules),
        dataset=dataset,
        answer_as_given=as_given,
    )


def response_columns(response: Response) -> tuple[Any, ...]:
    r, usage = response, response.usage
    return (
        *(r.raw, r.reasoning, r.error, r.stop_reason, r.truncated),
        *(usage.input, usage.output, usage.reasoning, usage.cache_read, usage.cache_write),
        *(r.latency, r.first_token, r.waited, r.attempts, r.cost),
        *(to_json(r.parameters), to_json(r.stages) if r.stages else None, r.created_at),
    )


def response_from(row: Sequence[Any]) -> Response:
    response = Response(
        raw=row[0],
        reasoning=row[1],
        error=row[2],
        stop_reason=row[3],
        truncated=bool(row[4]),
        usage=Usage(*row[5:10]),
        latency=row[10],
        first_token=row[11],
        waited=row[12],
        attempts=row[13],
        cost=row[14],
        parameters=json.loads(row[15]),
        stages=json.loads(row[16] or "{}"),
        created_at=row[17],
    )
    return failed_if_unanswered(response)
