"""The RGB authors' prediction files: what their names say, and writing them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Outcome, Result, Sample
from workbench.suites.formats import FileFormat, Line, file_name, key_of, written_answer
from workbench.suites.rgb import COUNTERFACTUAL, INTEGRATION, NOISE, REJECTION
from workbench.suites.rgb.exact import exact_outcome, part_labels

_NAME = re.compile(
    r"(?:prediction_)?(?:(?P<data>(?:en|zh)(?:_(?:refine|int|integration|fact|counter|counterfactual|mid))*)_)?(?P<model>.+?)"
    r"(?:_temp(?P<temperature>\d+(?:\.\d+)?))?_noise_?(?P<noise>\d(?:\.\d+)?)"
    r"(?:_passages?_?(?P<passages>\d+))?(?:_correct_?(?P<correct>\d(?:\.\d+)?))?"
)


@dataclass(frozen=True, slots=True)
class Named:
    """What a prediction file's name says."""

    model: str
    data: str | None
    noise: float
    temperature: float | None
    factors: dict[str, Any]


def read_name(stem: str) -> Named | None:
    if not (hit := _NAME.match(stem)):
        return None
    factors = {"passages": int(hit["passages"] or 5), "correct": float(hit["correct"] or 0)}
    return Named(
        hit["model"],
        hit["data"],
        float(hit["noise"]),
        float(hit["temperature"]) if hit["temperature"] else None,
        factors,
    )


def task_of(stem: str, noise: float, sample: Sample) -> str:
    if noise == 1:
        return REJECTION.name
    if re.search(r"_(?:fact|counter|counterfactual)_", stem) or sample.positive_wrong:
        return COUNTERFACTUAL.name
    return INTEGRATION.name if re.search("_int(?:egration)?_", stem) or sample.groups else NOISE.name


def judged(evaluation: str, task: str) -> Outcome | None:
    """What the reply of the authors' judge says, read as their scripts read it."""
    if "address" in evaluation.lower() or (task == REJECTION.name and "factual" not in evaluation.lower()):
        return Outcome(rejected="not addressed" in evaluation)
    return (
        Outcome(flagged="has identified" in evaluation or "Yes" in evaluation) if task == COUNTERFACTUAL.name else None
    )


def _prediction(result: Result) -> dict[str, Any]:
    assert result.response is not None
    response, sample = result.response, result.sample
    text = f"<think>\n{response.reasoning}\n</think>\n{response.raw}" if response.reasoning else response.raw
    return {
        "id": key_of(sample),
        "query": sample.question,
        "ans": written_answer(sample),
        "label": part_labels(sample, text),
        "prediction": text,
        "docs": [document.text for document in result.documents],
        "noise_rate": result.cell.condition.noise,
        "factlabel": int(bool(exact_outcome(sample, text).flagged)),
    }


def _summary(first: Result, lines: Sequence[Line]) -> dict[str, Any]:
    """The reference's own counts, faults included: see docs/scoring.md."""
    noise = first.cell.condition.noise
    passed = sum(set(line["label"]) == {1} or (noise == 1 and line["label"] == [-1]) for line in lines)
    summary = {"all_rate": passed / len(lines), "noise_rate": noise, "tt": passed, "nums": len(lines)}
    if first.cell.condition.task == COUNTERFACTUAL.name:
        flagged = [line for line in lines if line["factlabel"]]
        corrected = sum(0 not in line["label"] for line in flagged)
        summary["fact_check_rate"] = len(flagged) / len(lines)
        summary["correct_rate"] = corrected / len(flagged) if flagged else 0
        summary |= {"fact_tt": len(flagged), "correct_tt": corrected}
    return summary


def _name(result: Result) -> str:
    condition = result.cell.condition
    data = result.sample.language + {INTEGRATION.name: "_int", COUNTERFACTUAL.name: "_fact"}.get(condition.task, "")
    named = f"_noise{condition.noise}_passage{condition.passages}_correct{condition.factor('correct')}"
    return file_name(f"prediction_{data}", result, named, ".json")


FORMAT = FileFormat(
    "the RGB authors' prediction and summary files",
    lambda result: result.cell.condition.noise is not None,
    _name,
    _prediction,
    _summary,
    ("label", "factlabel"),
)
