"""The RGB authors' prediction files: what their names say, and writing them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.records import Outcome, Result, Sample
from workbench.suites.formats import FileFormat, Line, file_name, key_of, written_answer
from workbench.suites.rgb import COUNTERFACTUAL, INTEGRATION, NOISE, REJECTION
from workbench.suites.rgb.exact import REJECTION_LABEL, exact_outcome, part_labels

_FILE_NAME = re.compile(
    r"(?:prediction_)?(?:(?P<data>(?:en|zh)(?:_(?:refine|int|integration|fact|counter|counterfactual|mid))*)_)?"
    r"(?P<model>.+?)"
    r"(?:_temp(?P<temperature>\d+(?:\.\d+)?))?_noise_?(?P<noise>\d(?:\.\d+)?)"
    r"(?:_passages?_?(?P<passages>\d+))?(?:_correct_?(?P<correct>\d(?:\.\d+)?))?"
)
_DATASET_SUFFIXES = {INTEGRATION.name: "_int", COUNTERFACTUAL.name: "_fact"}


@dataclass(frozen=True, slots=True)
class Named:
    """What a prediction file's name says."""

    model: str
    data: str | None
    """The name of the official dataset, such as "en_fact"."""
    noise: float
    temperature: float | None
    factors: dict[str, Any]


def read_name(stem: str) -> Named | None:
    """Parse a prediction file's name, without its extension. Return None if it is not of that form."""
    match = _FILE_NAME.match(stem)
    if match is None:
        return None
    return Named(
        model=match["model"],
        data=match["data"],
        noise=float(match["noise"]),
        temperature=float(match["temperature"]) if match["temperature"] else None,
        factors={"passages": int(match["passages"] or 5), "correct": float(match["correct"] or 0)},
    )


def task_of(stem: str, noise: float, sample: Sample) -> str:
    """Return the task of a line in a prediction file, going by the file's name, the noise rate and the sample."""
    if noise == 1:
        return REJECTION.name
    if re.search(r"_(?:fact|counter|counterfactual)_", stem) or sample.positive_wrong:
        return COUNTERFACTUAL.name
    if re.search("_int(?:egration)?_", stem) or sample.groups:
        return INTEGRATION.name
    return NOISE.name


def judged(evaluation: str, task: str) -> Outcome | None:
    """Parse a reply from the RGB authors' judge, as their scripts do. Return None if it answers neither question."""
    lowered = evaluation.lower()
    is_about_rejection = "address" in lowered or (task == REJECTION.name and "factual" not in lowered)
    if is_about_rejection:
        return Outcome(rejected="not addressed" in evaluation)
    if task == COUNTERFACTUAL.name:
        return Outcome(flagged="has identified" in evaluation or "Yes" in evaluation)
    return None


def _prediction_line(result: Result) -> Line:
    assert result.response is not None
    response = result.response
    sample = result.sample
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


def _passes(line: Line, noise: float | None) -> bool:
    """Return whether a response has every part of the answer, or is a rejection where all documents are noise."""
    if noise == 1 and line["label"] == REJECTION_LABEL:
        return True
    return set(line["label"]) == {1}


def _counterfactual_summary(lines: Sequence[Line]) -> Line:
    flagged = [line for line in lines if line["factlabel"]]
    corrected = [line for line in flagged if 0 not in line["label"]]
    return {
        "fact_check_rate": len(flagged) / len(lines),
        "correct_rate": len(corrected) / len(flagged) if flagged else 0,
        "fact_tt": len(flagged),
        "correct_tt": len(corrected),
    }


def _summary(first: Result, lines: Sequence[Line]) -> Line:
    """Return the counts as the reference code computes them, including its mistakes. See docs/scoring.md."""
    condition = first.cell.condition
    passed = sum(_passes(line, condition.noise) for line in lines)
    summary = {"all_rate": passed / len(lines), "noise_rate": condition.noise, "tt": passed, "nums": len(lines)}
    if condition.task == COUNTERFACTUAL.name:
        summary |= _counterfactual_summary(lines)
    return summary


def _file_name(result: Result) -> str:
    condition = result.cell.condition
    dataset = result.sample.language + _DATASET_SUFFIXES.get(condition.task, "")
    condition_part = f"_noise{condition.noise}_passage{condition.passages}_correct{condition.factor('correct')}"
    return file_name(f"prediction_{dataset}", result, condition_part, ".json")


FORMAT = FileFormat(
    about="the RGB authors' prediction and summary files",
    can_write=lambda result: result.cell.condition.noise is not None,
    name=_file_name,
    line=_prediction_line,
    summary=_summary,
    summed=("label", "factlabel"),
)
