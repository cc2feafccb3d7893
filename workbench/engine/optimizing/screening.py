"""Discarding a proposed instruction that is too long, or that copies from the samples."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from workbench.records import Sample
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import tokenise
from workbench.scoring.provenance import can_stand_in_a_text
from workbench.scoring.words import WORD, content_words

_COPIED_WORDS = 6
_COPIED_CHINESE_CHARACTERS = 12
_SHORTEST_QUESTION = 4  # words
_COMMON_SHARE = 0.1
_FEWEST_TO_BE_COMMON = 3


def _words(text: str) -> str:
    """Return the text's words between spaces, so that a plain search finds only whole words."""
    return f" {' '.join(WORD.findall(fold(text)))} "


def _runs_of_words(text: str) -> Iterator[str]:
    words = _words(text).split()
    size = _COPIED_WORDS if 2 * sum(word.isascii() for word in words) > len(words) else _COPIED_CHINESE_CHARACTERS
    return (f" {' '.join(words[start : start + size])} " for start in range(len(words) - size + 1))


def _is_small_or_round(spelling: str) -> bool:
    """Return whether an answer is a number that any instruction might use, such as 2 or 100."""
    tokens = tokenise(fold(spelling))
    value = tokens[0].value if len(tokens) == 1 else None
    return value is not None and value <= 1000 and len(str(value).replace(".", "").strip("0")) < 3


def _texts_of(sample: Sample) -> list[str]:
    spellings = chain(*sample.answer, *sample.fake_answer)
    documents = chain(sample.positive, *sample.groups, sample.negative, sample.positive_wrong)
    return [sample.question, *spellings, *documents]


class Screening:
    def __init__(self, samples: Sequence[Sample], original: str, limit: int) -> None:
        """Prepare the checks. `original` is the text of the first prompt, and what it already says is allowed."""
        self._samples = samples
        self._original = _words(original)
        self._limit = limit
        self._answers = Counter(one for sample in samples for one in set(chain(*sample.answer, *sample.fake_answer)))
        self._common_from = max(_FEWEST_TO_BE_COMMON, _COMMON_SHARE * len(samples))

    def _is_distinctive(self, spelling: str) -> bool:
        """Return False for a yes or no, a small number, a class label, or a word that many samples use."""
        is_plain = not can_stand_in_a_text(((spelling,),)) or _is_small_or_round(spelling)
        if is_plain or not content_words(fold(spelling)) or self._answers[spelling] >= self._common_from:
            return False
        if not spelling.isalpha():
            return True
        word = re.compile(rf"\b{re.escape(spelling.lower())}\b" if spelling.isascii() else re.escape(spelling))
        uses = sum(any(map(word.search, [sample.question, *sample.positive[:1]])) for sample in self._samples)
        return len(spelling) > 1 and uses < self._common_from

    def _copied_answer(self, words: str) -> str | None:
        added = (one for one in self._answers if _words(one) in words and _words(one) not in self._original)
        return next(filter(self._is_distinctive, added), None)

    def _copied_text(self, instruction: str) -> str | None:
        words = _words(instruction)
        added = {run for run in _runs_of_words(instruction) if run not in self._original}
        for sample in self._samples:
            question = _words(sample.question)
            if len(question.split()) >= _SHORTEST_QUESTION and question in words and question not in self._original:
                return sample.question
            text = " | ".join(map(_words, _texts_of(sample)))
            if copied := next((run for run in added if run in text), None):
                return copied.strip()
        return None

    def fault_of(self, instruction: str) -> str | None:
        """Return why the instruction is discarded, or None if it may be tried."""
        if not instruction.strip():
            return "it is empty"
        if len(instruction) > self._limit:
            return f"it is longer than {self._limit:,} characters"
        if self._copied_answer(_words(instruction)):
            return "it contains an expected answer"
        return "it copies text from a sample" if self._copied_text(instruction) else None
