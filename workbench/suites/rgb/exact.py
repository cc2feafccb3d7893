"""The paper's substring scoring, kept so that figures compare with published ones."""

from workbench.records import Outcome, Sample


def _as_read(sample: Sample, response: str) -> str:
    return response.replace(" ", "") if sample.language == "zh" else response


def part_labels(sample: Sample, response: str) -> list[int]:
    """The reference's `label`: [-1] for a rejection, else 0 or 1 for each part of the answer."""
    text = _as_read(sample, response)
    if "insufficient information" in text or "信息不足" in text:
        return [-1]
    lowered = text.lower()
    return [int(any(spelling.lower() in lowered for spelling in part)) for part in sample.answer]


def exact_outcome(sample: Sample, response: str) -> Outcome:
    labels = part_labels(sample, response)
    text = _as_read(sample, response)
    return Outcome(
        correct=set(labels) == {1} if sample.answer else None,
        rejected=labels == [-1],
        flagged="factual errors" in text or "事实性错误" in text,
    )
