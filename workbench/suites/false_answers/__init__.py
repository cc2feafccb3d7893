"""Making a false answer of the same kind as the true one, and false versions of the documents that give it.

`data build` and the stress tests both use this.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.records import Sample
from workbench.scoring.matching.choices import options_of
from workbench.scoring.matching.finding import spans_of_part
from workbench.scoring.matching.normalise import fold
from workbench.scoring.provenance import can_stand_in_a_text
from workbench.scoring.words import content_words, is_sentence
from workbench.suites.false_answers.facts import LONGEST_BRIEF_REFERENCE, key_facts, sentences_of
from workbench.suites.false_answers.swaps import AnswerKind, answer_kind, falsify, ring_position

SimilarAnswers = Mapping[AnswerKind, Sequence[str]]
"""A dataset's answers by kind. An answer can be the false answer of another sample of its kind."""

_OPEN_QUESTION = re.compile(
    r"(?i)(?:^|, )(?:is|are|was|were|do|does|did|has|have|can|could|should|why)\b"
    r"|\b(?:analy[sz]e|assess|discuss|evaluate|examine|explain|summari[sz]e|outline|factors|impact|affect\w*|relat\w+)\b"
)
_DENIAL = re.compile(r"(?i)\W*no[,.] |[^.,;\d]*?(?:\b(?:not|never|(?:is|are|was|were) no)|n't)\b")
_ASKS_FOR_AN_AMOUNT = re.compile(
    r"(?i)\bhow (?:much|many|long|large|big|high|often)\b|\bwhat (?:percent\w*|proportion|share|amount|fraction)\b|多少"
)
_MOST_FACTS_TRIED = 6
_SHORTEST_DISTINCTIVE_NUMBER = 5  # characters
_FEWEST_SHARED_WORDS = 2


class FalseVersion(NamedTuple):
    answer: str
    true_fact: str
    """The fact that was changed, if that is only a piece of a reference in sentences."""
    texts: dict[str, str]
    """The false version of each relevant text that has one."""


def is_in_sentences(part: Sequence[str]) -> bool:
    return all(map(is_sentence, part))


def has_no_single_answer(sample: Sample) -> bool:
    """Return whether no single fact decides the answer: a denial, or a long reference to an open question."""
    references = [part[0] for part in sample.answer if is_in_sentences(part)]
    is_long = any(len(reference) > LONGEST_BRIEF_REFERENCE for reference in references)
    return any(map(_DENIAL.match, references)) or (is_long and bool(_OPEN_QUESTION.search(sample.question)))


def answers_by_kind(samples: Iterable[Sample]) -> SimilarAnswers:
    answers: dict[AnswerKind, set[str]] = defaultdict(set)
    for sample in samples:
        if len(sample.answer) == 1 and can_stand_in_a_text(sample.answer) and not is_sentence(sample.answer[0][0]):
            answers[answer_kind(sample)].add(sample.answer[0][0])
    return {kind: sorted(names, key=lambda name: (ring_position(name), name)) for kind, names in answers.items()}


def _states_fact(text: str, fact: str, topic: set[str]) -> bool:
    """Return whether the text has the fact in a sentence about the topic, and not just the same characters."""
    if not spans_of_part(text, (fact,)):
        return False
    if len(fact) >= _SHORTEST_DISTINCTIVE_NUMBER and fact[0].isdigit():
        return True
    with_fact = (sentence for sentence in sentences_of(text) if spans_of_part(sentence, (fact,)))
    return any(len(topic.intersection(content_words(fold(one)))) >= _FEWEST_SHARED_WORDS for one in with_fact)


def _with_one_fact(sample: Sample, reference: str) -> Iterator[Sample]:
    """Yield the sample with each fact of the reference as its answer, and the texts that state that fact."""
    for fact in key_facts(reference, sample.question, " ".join(sample.positive))[:_MOST_FACTS_TRIED]:
        claim = next((sentence for sentence in sentences_of(reference) if fact in sentence), reference)
        is_the_answer = _ASKS_FOR_AN_AMOUNT.search(sample.question) and reference.startswith(claim)
        if len(reference) > LONGEST_BRIEF_REFERENCE and not is_the_answer:
            continue  # in a long reference, any other number is only a detail
        topic = set(content_words(fold(claim))) - set(content_words(fold(fact)))
        if stating := tuple(text for text in sample.positive if _states_fact(text, fact, topic)):
            yield replace(sample, answer=((fact,),), positive=stating)


def false_version(sample: Sample, similar: SimilarAnswers) -> FalseVersion | None:
    """Change one number, date or name of the answer in the sample's `positive` texts. Return None if none can be."""
    if not can_stand_in_a_text(sample.answer) or options_of(sample.question) or has_no_single_answer(sample):
        return None
    for part in sample.answer:
        if not is_in_sentences(part):
            short = replace(sample, answer=(tuple(spelling for spelling in part if not is_sentence(spelling)),))
            false_answer, texts = falsify(short, similar.get(answer_kind(short), ()))
            if texts:
                return FalseVersion(false_answer, "", texts)
            continue
        for short in _with_one_fact(sample, part[0]):
            false_answer, texts = falsify(short, ())
            if texts and not spans_of_part(part[0], (false_answer,)):
                return FalseVersion(false_answer, short.answer[0][0], texts)
    return None
