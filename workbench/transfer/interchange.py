"""Our own JSON Lines: a result as one object, with all that is needed to store it again."""

import json
from dataclasses import replace
from typing import Any, get_args

from workbench.axes import AXES, Settings
from workbench.datasets.files import Record
from workbench.datasets.values import parts_of
from workbench.errors import WorkbenchError
from workbench.records import (
    Arm,
    Cell,
    Condition,
    Document,
    Opinion,
    Opinions,
    Prompt,
    Response,
    Result,
    Role,
    Sample,
    Usage,
)
from workbench.scoring import SCORERS
from workbench.scoring.matching.reasoning import failed_if_unanswered, split_reasoning
from workbench.suites import TASKS
from workbench.suites.formats import written_answer
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import to_json
from workbench.transfer.label_files import read_label, read_outcome
from workbench.transfer.labels import label_fields, outcome_fields

_NUMBER = (int, float)


def flat_fields(result: Result) -> dict[str, Any]:
    """The columns of the `results` view, and a few more. Both JSON Lines and CSV start with these."""
    response, sample, cell = result.response or Response(), result.sample, result.cell
    answer, thinking = split_reasoning(response.raw)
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
        "reasoning": "\n".join(filter(None, (response.reasoning, thinking))) or None,
        **{
            aspect: result.opinions and getattr(result.opinions.final, aspect)
            for aspect in ("correct", "rejected", "flagged")
        },
        "borderline": result.opinions and result.opinions.borderline,
        "labelled": bool(result.opinions and result.opinions.label),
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
        "retrieved": response.retrieved,
        "supported": result.opinions and result.opinions.final.supported,
    }


def result_fields(result: Result, prompt: Prompt) -> dict[str, Any]:
    response, sample, opinions = result.response or Response(), result.sample, result.opinions
    return flat_fields(result) | {
        **{name: opinions and outcome_fields(opinions.by(name)) for name in (*SCORERS, "judge")},
        "judges": {one.source.removeprefix("judge:"): outcome_fields(one.outcome) for one in opinions.of_kind("judge")}
        if opinions
        else {},
        "labels": [label_fields(label) for label in result.labels],
        "label": result.label and label_fields(result.label),
        "fakeanswer": sample.fake_answer,
        "language": sample.language,
        "instruction_id_list": [rule.id for rule in sample.instructions],
        "kwargs": [rule.arguments for rule in sample.instructions],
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
    }


def _is_wording(parts: list[Any]) -> bool:
    match parts:
        case [str(), str()]:
            return True
        case [str(), str(), str(), list(examples)]:
            return all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in examples)
    return False


def read_result(record: Record) -> tuple[Result, Prompt]:
    place, fields = record.place, json.loads(to_json(record.fields))

    def get(name: str, kind: Any, optional: bool = False, each: Any = object) -> Any:
        value = fields.get(name)
        value = int(value) if kind is int and isinstance(value, float) and value.is_integer() else value
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        in_range = not isinstance(value, _NUMBER) or 0 <= value < 2**53
        if (value is None and optional) or (
            isinstance(value, kind) and in_range and all(isinstance(v, each) for v in inner)
        ):
            return value
        raise broken(name)

    def broken(name: str) -> WorkbenchError:
        return WorkbenchError(f'{place}: "{name}" is missing, or not as `rgb-workbench export` writes it.')

    texts, roles = get("documents", list, each=str), get("roles", list, each=str)
    messages, stages = get("messages", list, each=dict), get("stages", dict, each=dict)
    templates, judge = get("prompt_wordings", dict, each=list), get("judge", dict, True, bool | None)
    sound = {
        "task": get("task", str) in TASKS,
        "roles": len(roles) == len(texts) and set(roles) <= set(get_args(Role)),
        "messages": all(isinstance(m.get(key), str) for m in messages for key in ("role", "content")),
        "stages": all(isinstance(amount, _NUMBER) for stage in stages.values() for amount in stage.values()),
        "prompt_wordings": all(map(_is_wording, templates.values())),
    }
    if unsound := [name for name, fine in sound.items() if not fine]:
        raise broken(unsound[0])
    counts = [get(f"{name}_tokens", int, True) for name in ("input", "output", "reasoning")]
    response = Response(
        raw=get("raw", str),
        reasoning=get("reasoning_field", str),
        error=get("error", str, True),
        stop_reason=get("stop_reason", str, True),
        truncated=get("truncated", bool),
        usage=Usage(counts[0], counts[1], counts[2], get("cache_read_tokens", int), get("cache_write_tokens", int)),
        latency=get("latency_s", _NUMBER, True),
        first_token=get("first_token_s", _NUMBER, True),
        waited=get("waited_s", _NUMBER),
        attempts=get("attempts", int),
        cost=get("cost_usd", _NUMBER, True),
        parameters=get("parameters", dict),
        stages=stages,
        created_at=get("created_at", str),
        retrieved=None if (found := get("retrieved", list, True, str)) is None else tuple(found),
    )
    stated = (get("settings", dict, True) or {}) | {
        "passages": get("passages", int),
        "correct": get("correct_share", _NUMBER),
    }
    try:
        factors = {name: AXES[name].read(stated.get(name)) for name in TASKS[fields["task"]].factors}
    except WorkbenchError:
        raise broken("settings") from None
    # Release 1 kept only what was sent, and one judge and one label, without saying whose judgement it was.
    own = get("own_parameters", dict, True)
    if own is None:
        limit = next(
            (response.parameters[k] for k in ("max_tokens", "max_completion_tokens") if k in response.parameters), None
        )
        own = {
            "temperature": response.parameters.get("temperature"),
            "max_tokens": None if limit == TASKS[fields["task"]].max_tokens else limit,
        }
    judges = get("judges", dict, True, dict) or ({"imported": judge} if judge else {})
    labels = get("labels", list, True, dict) or ([label] if (label := get("label", dict, True)) else [])
    sample = replace(
        Sample(get("sample_id", str), get("question", str), language=get("language", str), dataset=get("dataset", str)),
        answer=parts_of(record.fields["answer"], "answer", place) if fields.get("answer") else (),
        answer_as_given=fields.get("answer"),
        fake_answer=parts_of(fields["fakeanswer"], "fakeanswer", place) if fields.get("fakeanswer") else (),
        instructions=read_instructions(get("instruction_id_list", list), get("kwargs", list), place),
        tags=Settings(get("tags", dict, True, str)),
        unanswerable=bool(get("unanswerable", bool, True)),
        twin=get("twin", int, True) or 0,
    )
    arm = Arm(get("model", str), get("prompt", str), Settings(own), get("alias_of", str, True))
    result = Result(
        id=0,
        run_id=0,
        cell=Cell(arm, Condition.of(fields["task"], get("noise", _NUMBER, True), **factors)),
        repeat=get("repeat", int),
        sample=sample,
        documents=tuple(map(Document, texts, roles)),
        messages=messages,
        response=failed_if_unanswered(response),
        opinions=Opinions(
            tuple(Opinion(f"judge:{name}", read_outcome(Record(place, said))) for name, said in judges.items())
        ),
        labels=tuple(read_label(Record(place, one)) for one in labels),
        identity=get("identity", str),
        endpoint=get("endpoint", str),
    )
    return result, Prompt.from_body(get("prompt_name", str), json.dumps(templates))
