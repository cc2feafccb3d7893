"""Finding what would make a dataset's figures mislead."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workbench.datasets.noise import relevant_texts
from workbench.datasets.samples import can_be_found
from workbench.records import Condition, RunSpec, Sample
from workbench.scoring.matching.finding import holds
from workbench.suites import TASKS, condition_title, conditions_for
from workbench.suites.rgb.documents import noise_count
from workbench.text import one_line

_PRONOUN_SUBJECT = re.compile(
    r"\b(?:is|was|are|were|do|does|did|has|have|can|will) (?:it|he|she|they|its|his|her|their)\b"
)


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


def _is_follow_up(question: str) -> bool:
    """A short question whose subject is a pronoun, and which names nothing: "When was it built?"."""
    words = re.findall(r"\w+", question)
    names_something = any(not word.islower() for word in words[1:])
    return len(words) <= 7 and not names_something and _PRONOUN_SUBJECT.search(question) is not None


def check_samples(samples: Iterable[Sample], passages: int = 5) -> Iterator[Finding]:
    for sample in samples:
        if _is_follow_up(sample.question) and not sample.history:
            yield Finding(sample.id, "refers to an earlier turn, but has no history", one_line(sample.question, 90))
        for number, text in enumerate(sample.negative, 1):
            if sample.answer and all(holds(text, sample.answer)):
                yield Finding(sample.id, "noise holds the answer", f"negative {number}: {one_line(text, 90)}")
        for number, text in enumerate(relevant_texts(sample), 1):
            if can_be_found(sample.answer) and not any(holds(text, sample.answer)):
                yield Finding(sample.id, "relevant lacks the answer", f"positive {number}: {one_line(text, 90)}")
        if short := list(_too_short(sample, passages)):
            yield Finding(sample.id, "too short for a noise rate", "; ".join(short))
