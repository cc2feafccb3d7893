"""Building the samples of a dataset: each question with its passages, and its false documents."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from workbench.datasets.building.corpus import Corpus
from workbench.records import Sample
from workbench.steps import OnStep
from workbench.suites.false_answers import SimilarAnswers, answers_by_kind, false_version


def is_plain_case(sample: Sample) -> bool:
    """Return whether no passage was found that supports the sample's answer."""
    return not (sample.positive or sample.groups or sample.unanswerable)


def with_false_documents(sample: Sample, answers: SimilarAnswers) -> Sample:
    """Return the sample with a false answer and false documents, if possible."""
    false = false_version(sample, answers)
    if false is None:
        return sample
    # In RGB's format, the nth false document is a version of the nth relevant one.
    positive = tuple(sorted(sample.positive, key=lambda text: text not in false.texts))
    return replace(
        sample,
        positive=positive,
        positive_wrong=tuple(false.texts.values()),
        fake_answer=((false.answer,),),
    )


def build_samples(
    corpus: Corpus, questions: Sequence[Sample], files: Sequence[Collection[str] | None], step: OnStep
) -> list[Sample]:
    """Give each question its documents. `files` lists the source files that each question names."""
    with_passages = []
    for done, (question, named) in enumerate(zip(questions, files, strict=True)):
        step("choosing passages", done, len(questions))
        with_passages.append(corpus.with_documents(question, named))

    answers = answers_by_kind(with_passages)
    samples = []
    for done, sample in enumerate(with_passages):
        step("writing false documents", done, len(questions))
        samples.append(with_false_documents(sample, answers))
    return samples


def as_record(sample: Sample) -> dict[str, Any]:
    """Return the sample as a line of RGB's format."""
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
    if sample.relevant_ids:
        record["relevant_ids"] = sample.relevant_ids
    if sample.document_ids:
        texts = chain(*sample.groups, sample.positive, sample.negative)
        record["passage_ids"] = [sample.document_ids.get(text, "") for text in texts]
    if sample.fake_answer:
        record["fakeanswer"] = sample.fake_answer[0][0]
        record["positive_wrong"] = sample.positive_wrong
    if sample.unanswerable:
        record["unanswerable"] = True
    return record | {name: value for name, value in sample.tags.items() if name not in record}
