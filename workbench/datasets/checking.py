"""Finding the problems in a dataset that would make its metrics misleading."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workbench.datasets.building.mentions import is_extractive, scaled_spans
from workbench.datasets.noise import relevant_texts
from workbench.records import RunSpec, Sample
from workbench.scoring.matching.finding import contains_parts
from workbench.suites import TASKS, conditions_for
from workbench.suites.rgb.documents import noise_count
from workbench.text import listed, one_line, percent, plural

_PRONOUN_SUBJECT = re.compile(
    r"\b(?:is|was|are|were|do|does|did|has|have|can|will) (?:it|he|she|they|its|his|her|their)\b"
)
_MAX_FOLLOW_UP_WORDS = 7


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem with one sample."""

    sample_id: str
    kind: str
    detail: str


def _unreachable_rates(sample: Sample, task: str, passages: int) -> Iterator[float]:
    """Yield each of the task's default noise rates that the sample has too few documents to reach."""
    for condition in conditions_for(task, RunSpec(()).changed(passages=passages)):
        if condition.noise is None:
            continue
        documents = TASKS[task].documents(sample, condition)
        actual_noise = sum(document.role == "noise" for document in documents)
        if len(documents) < passages or actual_noise != noise_count(condition):
            yield condition.noise


def _shortage(sample: Sample, passages: int) -> str:
    """Describe the noise rates that the sample cannot reach. The text is empty if it can reach them all."""
    if sample.unanswerable:
        return ""
    places = []
    for task in sample.tasks:
        if rates := [percent(rate) for rate in _unreachable_rates(sample, task, passages)]:
            places.append(f"in the {task} task at {listed(rates)} noise")
    if not places:
        return ""
    relevant = plural(len(list(relevant_texts(sample))), "relevant document")
    noise = plural(len(sample.negative), "noise document")
    return (
        f"A request needs {passages} documents. The sample has {relevant} and {noise}, including any from other rows. "
        f"That is too few {', and '.join(places)}."
    )


def _is_follow_up(question: str) -> bool:
    """Return whether the question is short, has a pronoun as its subject and names nothing: "When was it built?"."""
    words = re.findall(r"\w+", question)
    names_something = any(not word.islower() for word in words[1:])
    if names_something or len(words) > _MAX_FOLLOW_UP_WORDS:
        return False
    return _PRONOUN_SUBJECT.search(question) is not None


def _check_sample(sample: Sample, passages: int) -> Iterator[Finding]:
    if _is_follow_up(sample.question) and not sample.history:
        yield Finding(sample.id, "refers to an earlier turn, but has no history", one_line(sample.question, 90))

    if sample.answer:
        for number, text in enumerate(sample.negative, 1):
            if all(contains_parts(text, sample.answer)):
                yield Finding(sample.id, "noise holds the answer", f"negative {number}: {one_line(text, 90)}")

    if is_extractive(sample.answer):
        for number, text in enumerate(relevant_texts(sample), 1):
            if not any(contains_parts(text, sample.answer)) and not any(scaled_spans(text, sample.answer[0][0])):
                yield Finding(sample.id, "relevant lacks the answer", f"positive {number}: {one_line(text, 90)}")

    if shortage := _shortage(sample, passages):
        yield Finding(sample.id, "too short for a noise rate", shortage)


def check_samples(samples: Iterable[Sample], passages: int = 5) -> Iterator[Finding]:
    """Find each sample's problems, for requests that contain `passages` documents."""
    for sample in samples:
        yield from _check_sample(sample, passages)


def summary_of(findings: Iterable[Finding]) -> str:
    """Return a sentence that counts the problems of each kind."""
    counts = [f"{kind}: {count:,}" for kind, count in Counter(finding.kind for finding in findings).items()]
    return f"Problems found: {'; '.join(counts)}." if counts else "No problems found."
