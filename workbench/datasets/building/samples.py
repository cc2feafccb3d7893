"""Giving each question its relevant passages, its noise and its false documents."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from workbench.datasets.bm25 import Index, terms
from workbench.datasets.building.falsifying import falsified, kind_of
from workbench.datasets.building.passages import Passage
from workbench.datasets.samples import can_be_found
from workbench.records import Sample
from workbench.scoring.matching.finding import gives_away
from workbench.scoring.provenance import can_stand_in_a_text, parts_in
from workbench.steps import OnStep

_LOOKED_AT, _NOISE_AMONG = 30, 200
_MOST_RELEVANT, _MOST_NOISE = 5, 10
_BEARS = 0.2  # the share of a question's words, by weight, that a relevant passage must have
_SURE = 0.4  # below that, the passage may hold the answer's words as part of another fact
_QUALIFIED = re.compile(r"\b(?:the|an?|of|many|much|for) (\w+) (?=([a-z]+))")
DOUBTFUL = ("support", "doubtful")
"""The tag of such a sample."""


class Corpus:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages, self._index = passages, Index([one.text for one in passages])

    def retrieve(self, question: str, count: int) -> list[str]:
        return [self.passages[one.place].text for one in self._index.rank(question, count) if one.score]

    def _may_be_another_fact(self, text: str, question: str) -> bool:
        """The passage has little of the question, or has its "leave" and not its "sick leave"."""
        held = set(terms(text))
        pairs = (terms(" ".join(pair)) for pair in _QUALIFIED.findall(question))
        lacking = any(len(pair) == 2 and pair[0] not in held and pair[1] in held for pair in pairs)
        return lacking or self._index.coverage(question, text) < _SURE

    def supplied(self, sample: Sample) -> Sample | None:
        """With its relevant passages and noise in place of any others. None if nothing supports its answer."""
        ranked = [(self.passages[one.place], one.coverage) for one in self._index.rank(sample.question, _NOISE_AMONG)]
        near = (passage for passage, coverage in ranked[:_LOOKED_AT] if coverage >= _BEARS)
        held = {passage: parts_in(passage.text, sample) for passage in near} if sample.answer else {}
        whole = [passage for passage, parts in held.items() if all(parts)][:_MOST_RELEVANT]
        groups = [
            [passage for passage, parts in held.items() if parts[n]][:_MOST_RELEVANT] for n in range(len(sample.answer))
        ]
        if not sample.unanswerable and not (can_stand_in_a_text(sample.answer) and all(groups)):
            return None
        tags = {name: value for name, value in sample.tags.items() if (name, value) != DOUBTFUL}
        if groups:
            tags["file"] = (whole or groups[0])[0].file
            if whole and all(self._may_be_another_fact(one.text, sample.question) for one in whole):
                tags.update([DOUBTFUL])
        texts = (passage.text for passage, _ in ranked)
        noise = (text for text in texts if not (gives_away(text, sample.answer) or any(parts_in(text, sample))))
        return replace(
            sample,
            positive=tuple(one.text for one in whole),
            groups=() if whole else tuple(tuple(one.text for one in group) for group in groups),
            negative=tuple(islice(noise, _MOST_NOISE)),
            positive_wrong=(),
            fake_answer=(),
            tags=tags,
        )


def _can_be_false(sample: Sample) -> bool:
    return len(sample.answer) == 1 and can_be_found(sample.answer) and bool(sample.positive)


def names_by_kind(samples: Sequence[Sample]) -> dict[object, list[str]]:
    found: dict[object, list[str]] = defaultdict(list)
    for sample in filter(_can_be_false, samples):
        found[kind_of(sample)].append(sample.answer[0][0])
    return found


def with_false_documents(sample: Sample, names: dict[object, list[str]]) -> Sample:
    false, edited = falsified(sample, names.get(kind_of(sample), ())) if _can_be_false(sample) else ("", {})
    if not edited:
        return sample
    # In RGB's format, the nth false document is a version of the nth relevant one.
    positive = tuple(sorted(sample.positive, key=lambda text: text not in edited))
    return replace(sample, positive=positive, positive_wrong=tuple(edited.values()), fake_answer=((false,),))


def build_samples(corpus: Corpus, questions: Sequence[Sample], step: OnStep) -> tuple[list[Sample], list[Sample]]:
    """The samples, and the questions that have no support."""
    supplied = []
    for done, question in enumerate(questions):
        step("choosing passages", done, len(questions))
        supplied.append(corpus.supplied(question))
    names, samples = names_by_kind([one for one in supplied if one]), list[Sample]()
    for one in filter(None, supplied):
        step("writing false documents", len(samples), len(questions))
        samples.append(with_false_documents(one, names))
    return samples, [question for question, one in zip(questions, supplied, strict=True) if one is None]


def as_record(sample: Sample) -> dict[str, Any]:
    """In RGB's format."""
    answer = sample.answer[0][0] if [len(part) for part in sample.answer] == [1] else sample.answer
    record: dict[str, Any] = {
        "id": sample.id,
        "query": sample.question,
        "answer": answer,
        "positive": sample.groups or sample.positive,
    }
    false = (
        {"fakeanswer": sample.fake_answer[0][0], "positive_wrong": sample.positive_wrong} if sample.fake_answer else {}
    )
    marked = {"unanswerable": True} if sample.unanswerable else {}
    if sample.history:
        record["history"] = sample.history
    return {**record, "negative": sample.negative, **false, **marked, **sample.tags}
