"""Choosing a question's relevant passages and its noise."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from workbench.datasets.bm25 import Index, Ranked, terms
from workbench.datasets.building.covering import cover
from workbench.datasets.building.mentions import is_extractive, mentions, scaled_spans, surroundings
from workbench.datasets.building.passages import Passage
from workbench.records import Sample
from workbench.scoring.gold import overlaps, sentences_of
from workbench.scoring.matching.finding import gives_away
from workbench.scoring.provenance import can_stand_in_a_text, parts_in

# The number of top BM25 results that are searched for relevant passages and for noise.
_RELEVANT_CANDIDATES = 40
_NOISE_CANDIDATES = 200
_MAX_RELEVANT = 5
_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z]\w*|\d+(?:[.,]\d+)*")
_TWIN = 80  # on rapidfuzz's scale of 0 to 100
_MAX_NOISE = 10
_MIN_COVERAGE = 0.2  # the share of a question's terms, by weight, that a relevant passage must have
_CONFIDENT_COVERAGE = 0.4  # below this, the answer's words may be part of another fact in the passage
_NEAR_THE_BEST = 0.85  # another relevant passage must match the question nearly as well as the best one
_MODIFIER_AND_NOUN = re.compile(r"\b(?:the|an?|of|many|much|for) (\w+) (?=([a-z]+))")

DOUBTFUL = ("support", "doubtful")
"""The name and value of the tag for a sample whose relevant passages may all be about another fact."""


@dataclass(slots=True)
class _Support:
    """The passages that support an answer."""

    whole: list[Passage] = field(default_factory=list)
    by_part: list[list[Passage]] = field(default_factory=list)
    """The passages for each part of the answer, if no single passage contains all the parts."""
    too_close: set[int] = field(default_factory=set)
    """The positions of other passages that are too similar to the answer to be used as noise."""
    is_doubtful: bool = False

    @property
    def passages(self) -> list[Passage]:
        return [*self.whole, *(passage for group in self.by_part for passage in group)]


def _lacks_a_modifier(text: str, question: str) -> bool:
    """Return whether the text has a noun of the question without its modifier: "leave", but not "sick leave"."""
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


def _distinct(passages: Sequence[Passage]) -> list[Passage]:
    """Return the first passage with each text, since several files may contain the same text."""
    first_by_text: dict[str, Passage] = {}
    for passage in passages:
        first_by_text.setdefault(passage.text, passage)
    return list(first_by_text.values())


def _shows_answer(text: str, sample: Sample) -> bool:
    if not can_stand_in_a_text(sample.answer):
        return False
    is_in_table = any(any(scaled_spans(text, part[0])) for part in sample.answer)
    return is_in_table or gives_away(text, sample.answer) or any(parts_in(text, sample))


def _is_twin(reference: str, text: str) -> bool:
    """Return whether the passage's sentences that resemble the reference all have another name or number in them."""
    wanted = set(_NAME_OR_NUMBER.findall(reference))
    alike = [set(_NAME_OR_NUMBER.findall(one)) for one in sentences_of(text) if fuzz.ratio(reference, one) >= _TWIN]
    return bool(alike) and all(wanted - given and given - wanted for given in alike)


def _queries(sample: Sample) -> list[str]:
    """Return the search queries to try, in order.

    The subject of a follow-up question may appear only in the user's earlier turns.
    """
    earlier = [turn["content"] for turn in sample.history if turn["role"] == "user"]
    return [" ".join([*earlier, sample.question]), sample.question] if earlier else [sample.question]


class Corpus:
    """Passages, with a BM25 index of them."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self._index = Index(_texts(passages))
        self._by_id = {passage.id: passage for passage in passages}

    def retrieve(self, question: str, count: int) -> list[str]:
        """Return up to `count` passages that share a term with the question, the best first."""
        texts = (self.passages[hit.position].text for hit in self._index.rank(question, 3 * count) if hit.score)
        return list(dict.fromkeys(texts))[:count]

    def _given(self, sample: Sample, among: Sequence[int] | None) -> _Support | None:
        """Return the evidence that the questions file specifies, as text or as ids of the user's chunks."""
        passages = [self._by_id[id] for id in sample.relevant_ids if id in self._by_id]
        too_close = set()
        for number, evidence in enumerate(sample.gold_passages, 1):
            nearest = [hit.position for hit in self._index.rank(evidence, _RELEVANT_CANDIDATES, among)]
            same = [position for position in nearest if overlaps(evidence, self.passages[position].text)]
            too_close.update(same)
            file = self.passages[(same or nearest)[0]].file if same or (nearest and among) else ""
            passages.append(Passage(" ".join(evidence.split()), file, f"{file}#evidence-{sample.id}-{number}"))
        return _Support(_distinct(passages), too_close=too_close) if passages else None

    def _bearing(self, hit: Ranked, part: tuple[str, ...], question: str) -> float:
        """Return how well the passage, and its sentence with the answer, cover the question's terms.

        Return 0 if the passage does not contain the answer.
        """
        text = self.passages[hit.position].text
        sentences = [surroundings(text, span) for span in mentions(text, part, question)[:20]]
        if not sentences:
            return 0.0
        return (hit.coverage + max(self._index.coverage(question, sentence) for sentence in sentences)) / 2

    def _best(self, bearings: dict[int, float]) -> list[Passage]:
        least = max(_MIN_COVERAGE / 2, _NEAR_THE_BEST * max(bearings.values(), default=0))
        positions = sorted((at for at in bearings if bearings[at] >= least), key=lambda at: -bearings[at])
        return _distinct([self.passages[position] for position in positions])[:_MAX_RELEVANT]

    def _stating(self, sample: Sample, ranking: Sequence[Ranked]) -> _Support:
        """Return the passages that state a short answer."""
        candidates = [hit for hit in ranking[:_RELEVANT_CANDIDATES] if hit.coverage >= _MIN_COVERAGE]
        bearings = {
            hit.position: [self._bearing(hit, part, sample.question) for part in sample.answer] for hit in candidates
        }
        if whole := self._best({position: min(of_parts) for position, of_parts in bearings.items()}):
            doubts = (self._may_be_another_fact(passage.text, sample.question) for passage in whole)
            return _Support(whole, is_doubtful=all(doubts))
        by_part = [
            self._best({position: of_parts[part] for position, of_parts in bearings.items()})
            for part in range(len(sample.answer))
        ]
        return _Support(by_part=by_part if all(by_part) else [])

    def _covering(self, sample: Sample, among: Sequence[int] | None) -> _Support:
        """Return the passages that together cover a long reference answer."""
        reference = "\n".join(part[0] for part in sample.answer)
        nearest = self._index.rank(f"{sample.question} {reference}", 2 * _NOISE_CANDIDATES, among)
        positions = [hit.position for hit in nearest]
        closeness = {hit.position: hit.coverage for hit in self._index.rank(sample.question, len(positions), positions)}
        closeness = {at: share for at, share in closeness.items() if not _is_twin(reference, self.passages[at].text)}
        found = cover(self._index, reference, sample.question, closeness, _MAX_RELEVANT)
        return _Support([self.passages[position] for position in found.positions], too_close=found.too_close)

    def _may_be_another_fact(self, text: str, question: str) -> bool:
        return _lacks_a_modifier(text, question) or self._index.coverage(question, text) < _CONFIDENT_COVERAGE

    def _support(self, sample: Sample, ranking: Sequence[Ranked], among: Sequence[int] | None) -> _Support:
        if given := self._given(sample, among):
            return given
        if not can_stand_in_a_text(sample.answer):
            return _Support()
        if is_extractive(sample.answer):
            return self._stating(sample, ranking)
        return self._covering(sample, among)

    def _noise(self, sample: Sample, ranking: Sequence[Ranked], support: _Support) -> list[Passage]:
        """Return the best-ranked passages that contain no part of the answer."""
        taken = set(_texts(support.passages))
        noise = []
        for hit in ranking:
            passage = self.passages[hit.position]
            if hit.position in support.too_close or passage.text in taken or _shows_answer(passage.text, sample):
                continue
            taken.add(passage.text)
            noise.append(passage)
            if len(noise) == _MAX_NOISE:
                break
        return noise

    def with_documents(self, sample: Sample, files: Collection[str] | None = None) -> Sample:
        """Return the sample with its documents replaced by passages from `files`, or from all files if that is None.

        If no passage supports the answer, the result is a plain test case without documents.
        """
        among = None if files is None else [at for at, passage in enumerate(self.passages) if passage.file in files]
        for query in _queries(sample):
            ranking = self._index.rank(query, _NOISE_CANDIDATES, among)
            asked = replace(sample, question=query)
            support = _Support() if sample.unanswerable else self._support(asked, ranking, among)
            if support.passages or sample.unanswerable:
                break
        relevant = support.passages
        noise = self._noise(sample, ranking, support) if relevant or sample.unanswerable else []

        tags = {name: value for name, value in sample.tags.items() if (name, value) != DOUBTFUL}
        if relevant and relevant[0].file:
            tags["file"] = relevant[0].file
        if support.is_doubtful:
            tags.update([DOUBTFUL])
        found_ids = tuple(dict.fromkeys(passage.id for passage in relevant if passage.id))
        return replace(
            sample,
            positive=_texts(support.whole),
            groups=tuple(map(_texts, support.by_part)),
            negative=_texts(noise),
            positive_wrong=(),
            fake_answer=(),
            tags=tags,
            relevant_ids=sample.relevant_ids or found_ids,
            document_ids={passage.text: passage.id for passage in (*relevant, *noise) if passage.id},
        )
