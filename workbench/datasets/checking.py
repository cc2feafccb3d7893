"""Finding what would make a dataset's figures mislead."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workbench.datasets.noise import relevant_texts
from workbench.datasets.samples import can_be_found
from workbench.records import Condition, RunSpec, Sample
from workbench.scoring.matching.finding import holds
from workbench.suites import TASKS, condition_title, conditions_for
from workbench.suites.rgb.documents import noise_count
from workbench.text import one_line


@dataclass(frozen=True, slots=True)
class Finding:
    sample_id: str
    kind: str
    detail: str


def _too_short(sample: Sample, passages: int) -> Iterator[str]:
    for task in sample.tasks:
        for condition in conditions_for(task, RunSpec(()).changed(passages=passages)):
            chosen = TASKS[task].documents(sample, condition)
            noise, wanted = sum(document.role == "noise" for document in chosen), noise_count(condition)
            if condition.noise is not None and not sample.unanswerable and (len(chosen) < passages or noise != wanted):
                title = condition_title(Condition(task, condition.noise))
                yield f"{title} gets {noise} noise of {len(chosen)}, not {wanted} of {passages}"


def check_samples(samples: Iterable[Sample], passages: int = 5) -> Iterator[Finding]:
    for sample in samples:
        for number, text in enumerate(sample.negative, 1):
            if sample.answer and all(holds(text, sample.answer)):
                yield Finding(sample.id, "noise holds the answer", f"negative {number}: {one_line(text, 90)}")
        for number, text in enumerate(relevant_texts(sample), 1):
            if can_be_found(sample.answer) and not any(holds(text, sample.answer)):
                yield Finding(sample.id, "relevant lacks the answer", f"positive {number}: {one_line(text, 90)}")
        if short := list(_too_short(sample, passages)):
            yield Finding(sample.id, "too short for a noise rate", "; ".join(short))
