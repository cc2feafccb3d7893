"""The documents and the question, as the words that a response could have taken from them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from workbench.records import Document, Span
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import tokenise
from workbench.scoring.words import content_words

# A sentence ends at a line break, or at a stop that follows neither an initial ("J. Smith") nor a list's number.
_SENTENCE_END = re.compile(r"""(?<!\b[A-Z])(?<!\b\d)(?<!\b[DMS][rt])[.!?]["')\]]*(?=\s)|[。！？\n]""")
_JSON_START = re.compile(r"""\s*(?:\[\s*)?\{\s*["'][^"'\n]{1,80}["']\s*:""")
CITATION = re.compile(
    r"(?i)(?:\b(?:documents?|docs?|passages?|sources?)|文档) ?#?"
    r"(?P<named>\d{1,2}(?:(?:, ?| and |, and | & )\d{1,2})*)(?![\d%]|[.,]\d)"
    r"|[\[【]\^?(?P<bracketed>\d{1,2}(?:, ?\d{1,2})*)[\]】]"
)
_QUESTION_WORD_WEIGHT = 0.1
_LONGEST_DOCUMENT = 200_000


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def sentence_spans(text: str) -> Iterator[Span]:
    start = 0
    for end in [*(stop.end() for stop in _SENTENCE_END.finditer(text)), len(text)]:
        sentence = text[start:end]
        if any(map(str.isalnum, sentence)):
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = end


def stems_of(text: str) -> list[str]:
    return content_words(text.lower() if text.isascii() else fold(text))


class Passage(NamedTuple):
    """One sentence of a document."""

    document: int
    """The document's index."""
    start: int
    end: int
    stems: frozenset[str]


@lru_cache(maxsize=256)
def _sentences_of(text: str) -> list[tuple[Span, list[str]]]:
    return [((start, end), stems_of(text[start:end])) for start, end in sentence_spans(text[:_LONGEST_DOCUMENT])]


class Sources:
    def __init__(self, question: str, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.text = "\n".join([question, *(document.text[:_LONGEST_DOCUMENT] for document in documents)])
        question_stems = stems_of(question)
        self.question_stems = frozenset(question_stems)
        self.passages: list[Passage] = []
        self.pairs = set(pairwise(question_stems))
        """Every pair of adjacent content words."""
        self.passages_with: Counter[str] = Counter()
        for index, document in enumerate(documents):
            for span, stems in _sentences_of(document.text):
                passage = Passage(index, *span, frozenset(stems))
                self.passages.append(passage)
                self.pairs.update(pairwise(stems))
                self.passages_with.update(passage.stems)

    def has(self, stem: str) -> bool:
        return stem in self.passages_with or stem in self.question_stems

    @cached_property
    def folded(self) -> str:
        return self.text.lower() if self.text.isascii() else fold(self.text)

    @cached_property
    def numbers(self) -> set[Decimal]:
        """All numbers in the sources, including those in words.

        This is slow, so it is used only if a search for the digits fails.
        """
        tokens = (token for token in tokenise(self.folded) if token.value is not None)
        return {abs(value) for token in tokens for value in (token.value, token.mantissa) if value is not None}

    def closest(self, sentence: str) -> Passage | None:
        """Return the passage most similar to the sentence, or None if they share only words from the question.

        Rare words count most, and the question's words count very little.
        """
        stems = set(stems_of(CITATION.sub(" ", sentence)))

        def likeness(passage: Passage) -> float:
            weights = (
                _QUESTION_WORD_WEIGHT if stem in self.question_stems else 1 + 1 / self.passages_with[stem]
                for stem in stems & passage.stems
            )
            return sum(weights)

        best = max(self.passages, key=likeness, default=None)
        return best if best and (stems & best.stems) - self.question_stems else None
