"""Giving each question its relevant passages, its noise and its false documents."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from workbench.datasets.bm25 import Index, Ranked, terms
from workbench.datasets.building.falsifying import AnswerKind, answer_kind, falsify
from workbench.datasets.building.passages import Passage
from workbench.datasets.samples import is_extractive
from workbench.records import Sample
from workbench.scoring.matching.finding import gives_away
from workbench.scoring.provenance import can_stand_in_a_text, parts_in
from workbench.steps import OnStep

# How far down the BM25 ranking relevant passages and noise are looked for.
_RELEVANT_CANDIDATES = 30
_NOISE_CANDIDATES = 200
_MAX_RELEVANT = 5
_MAX_NOISE = 10
_MIN_COVERAGE = 0.2  # the share of a question's terms, by weight, that a relevant passage must have
_CONFIDENT_COVERAGE = 0.4  # below this, the passage may hold the answer's words as part of another fact
_MODIFIER_AND_NOUN = re.compile(r"\b(?:the|an?|of|many|much|for) (\w+) (?=([a-z]+))")

DOUBTFUL = ("support", "doubtful")
"""The name and value of the tag for a sample whose relevant passages may all be about another fact."""


def _lacks_a_modifier(text: str, question: str) -> bool:
    """Whether the text has a noun of the question without its modifier: "leave", but not "sick leave"."""
    text_terms = set(terms(text))
    for words in _MODIFIER_AND_NOUN.findall(question):
        phrase_terms = terms(" ".join(words))
        if len(phrase_terms) != 2:
            continue
        modifier, noun = phrase_terms
        if noun in text_terms and modifier not in text_terms:
            return True
    return False


def _texts(passages: Sequence[Passage]) -> tuple[str, ...]:
    return tuple(passage.text for passage in passages)


class Corpus:
    """Passages, with a BM25 index of them."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self._index = Index(_texts(passages))

    def retrieve(self, question: str, count: int) -> list[str]:
        """Up to `count` passages that share a term with the question, the best first."""
        return [self.passages[hit.position].text for hit in self._index.rank(question, count) if hit.score]

    def _may_be_another_fact(self, text: str, question: str) -> bool:
        return _lacks_a_modifier(text, question) or self._index.coverage(question, text) < _CONFIDENT_COVERAGE

    def _relevant(self, sample: Sample, ranking: Sequence[Ranked]) -> tuple[list[Passage], list[list[Passage]]]:
        """The passages that contain the whole answer, and for each part of it the passages that contain that part."""
        if not sample.answer:
            return [], []
        candidates = [
            self.passages[hit.position] for hit in ranking[:_RELEVANT_CANDIDATES] if hit.coverage >= _MIN_COVERAGE
        ]
        parts_by_passage = {passage: parts_in(passage.text, sample) for passage in candidates}
        complete = [passage for passage, has_part in parts_by_passage.items() if all(has_part)]
        groups = []
        for part in range(len(sample.answer)):
            group = [passage for passage, has_part in parts_by_passage.items() if has_part[part]]
            groups.append(group[:_MAX_RELEVANT])
        return complete[:_MAX_RELEVANT], groups

    def _noise(self, sample: Sample, ranking: Sequence[Ranked]) -> tuple[str, ...]:
        """The best-ranked passages that contain no part of the answer."""
        noise = []
        for hit in ranking:
            text = self.passages[hit.position].text
            if gives_away(text, sample.answer) or any(parts_in(text, sample)):
                continue
            noise.append(text)
            if len(noise) == _MAX_NOISE:
                break
        return tuple(noise)

    def with_documents(self, sample: Sample) -> Sample | None:
        """The sample with this corpus's passages in place of its documents. None if no passage supports its answer."""
        ranking = self._index.rank(sample.question, _NOISE_CANDIDATES)
        complete, groups = self._relevant(sample, ranking)
        is_supported = can_stand_in_a_text(sample.answer) and all(groups)
        if not is_supported and not sample.unanswerable:
            return None

        tags = {name: value for name, value in sample.tags.items() if (name, value) != DOUBTFUL}
        if groups:
            best_passages = complete or groups[0]
            tags["file"] = best_passages[0].file
        if complete and all(self._may_be_another_fact(passage.text, sample.question) for passage in complete):
            tags.update([DOUBTFUL])
        return replace(
            sample,
            positive=_texts(complete),
            groups=() if complete else tuple(map(_texts, groups)),
            negative=self._noise(sample, ranking),
            positive_wrong=(),
            fake_answer=(),
            tags=tags,
        )


def _can_be_falsified(sample: Sample) -> bool:
    return len(sample.answer) == 1 and is_extractive(sample.answer) and bool(sample.positive)


def answers_by_kind(samples: Sequence[Sample]) -> dict[AnswerKind, list[str]]:
    """The samples' answers, grouped so that each can serve as the false answer of others in its group."""
    answers: dict[AnswerKind, list[str]] = defaultdict(list)
    for sample in filter(_can_be_falsified, samples):
        answers[answer_kind(sample)].append(sample.answer[0][0])
    return answers


def with_false_documents(sample: Sample, answers: dict[AnswerKind, list[str]]) -> Sample:
    """The sample with a false answer and false documents, if it can have them. `answers` is from `answers_by_kind`."""
    if not _can_be_falsified(sample):
        return sample
    false_answer, false_texts = falsify(sample, answers.get(answer_kind(sample), ()))
    if not false_texts:
        return sample
    # In RGB's format, the nth false document is a version of the nth relevant one.
    positive = tuple(sorted(sample.positive, key=lambda text: text not in false_texts))
    return replace(
        sample,
        positive=positive,
        positive_wrong=tuple(false_texts.values()),
        fake_answer=((false_answer,),),
    )


def build_samples(corpus: Corpus, questions: Sequence[Sample], step: OnStep) -> tuple[list[Sample], list[Sample]]:
    """Give each question its documents. Returns the samples, and the questions that no passage supports."""
    supported = []
    unsupported = []
    for done, question in enumerate(questions):
        step("choosing passages", done, len(questions))
        sample = corpus.with_documents(question)
        if sample is None:
            unsupported.append(question)
        else:
            supported.append(sample)

    answers = answers_by_kind(supported)
    samples = []
    for done, sample in enumerate(supported):
        step("writing false documents", done, len(questions))
        samples.append(with_false_documents(sample, answers))
    return samples, unsupported


def as_record(sample: Sample) -> dict[str, Any]:
    """The sample as a line of RGB's format."""
    has_one_spelling = len(sample.answer) == 1 and len(sample.answer[0]) == 1
    record: dict[str, Any] = {
        "id": sample.id,
        "query": sample.question,
        "answer": sample.answer[0][0] if has_one_spelling else sample.answer,
        "positive": sample.groups or sample.positive,
    }
    if sample.history:
        record["history"] = sample.history
    record["negative"] = sample.negative
    if sample.fake_answer:
        record["fakeanswer"] = sample.fake_answer[0][0]
        record["positive_wrong"] = sample.positive_wrong
    if sample.unanswerable:
        record["unanswerable"] = True
    record.update(sample.tags)
    return record
