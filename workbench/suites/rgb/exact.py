"""The paper's substring scoring, kept so that results can be compared with published ones."""

from workbench.records import Outcome, Sample

REJECTION_LABEL = [-1]


def _preprocess(sample: Sample, response: str) -> str:
    """Return the response as the reference code reads it: in Chinese, without spaces."""
    return response.replace(" ", "") if sample.language == "zh" else response


def part_labels(sample: Sample, response: str) -> list[int]:
    """Return the reference code's `label`: [-1] for a rejection, else 0 or 1 for each part of the answer."""
    text = _preprocess(sample, response)
    if "insufficient information" in text or "信息不足" in text:
        return list(REJECTION_LABEL)
    lowered = text.lower()
    labels = []
    for part in sample.answer:
        is_present = any(spelling.lower() in lowered for spelling in part)
        labels.append(int(is_present))
    return labels


def exact_outcome(sample: Sample, response: str) -> Outcome:
    """Return the outcome by the paper's rules, which look for the answer and for the prompt's own phrases."""
    labels = part_labels(sample, response)
    text = _preprocess(sample, response)
    return Outcome(
        correct=set(labels) == {1} if sample.answer else None,
        rejected=labels == REJECTION_LABEL,
        flagged="factual errors" in text or "事实性错误" in text,
    )
