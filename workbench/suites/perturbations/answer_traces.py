"""Finding every sentence that gives an answer away, even in part."""

import re

from workbench.records import Sample
from workbench.scoring.matching.finding import contains_parts, gives_away
from workbench.scoring.matching.normalise import fold
from workbench.scoring.words import content_words
from workbench.suites.false_answers import is_in_sentences
from workbench.suites.false_answers.facts import key_facts, sentences_of

_CHINESE_PAIR = re.compile(r"(?=([\u3400-\u9fff]{2}))")
_LATIN_WORD_OR_NUMBER = re.compile(r"[a-z]{3,}|\d[\d,.]*\d")
_FEWEST_SHARED_WORDS = 3
_MOST_SHARED = 0.34
_MOST_OF_THE_QUESTION = 0.75


def _pieces_of(spelling: str) -> set[str]:
    """Return the pieces from which a reader could recognise a short answer, such as a surname."""
    folded = fold(spelling)
    words = {word for word in _LATIN_WORD_OR_NUMBER.findall(folded) if content_words(word)}
    return words | set(_CHINESE_PAIR.findall(folded))


def _starts_a_word(piece: str, folded: str) -> bool:
    if piece not in folded or not piece.isascii():
        return piece in folded
    boundaries = r"(?<!\d){}(?!\d)" if piece[0].isdigit() else r"(?<![a-z]){}"
    return bool(re.search(boundaries.format(re.escape(piece)), folded))


class AnswerTraces:
    def __init__(self, sample: Sample) -> None:
        question = fold(sample.conversation)
        self._asked = set(content_words(question))
        self._short = [part for part in sample.answer if not is_in_sentences(part)]
        self.is_in_question = any(contains_parts(sample.conversation, tuple(self._short)))
        pieces = {piece for part in self._short for spelling in part for piece in _pieces_of(spelling)}
        self._claims: list[set[str]] = []
        """The words that each sentence of a reference adds to the question."""
        for reference in (spelling for part in sample.answer if is_in_sentences(part) for spelling in part):
            pieces |= {fold(fact) for fact in key_facts(reference, sample.question, "")}
            claims = (set(content_words(fold(one))) - set(content_words(question)) for one in sentences_of(reference))
            self._claims += filter(None, claims)
        self._pieces = [piece for piece in pieces if piece not in question]

    def _restates_a_claim(self, folded: str) -> bool:
        words = set(content_words(folded)) if self._claims else set()
        return any(len(words & claim) > min(_FEWEST_SHARED_WORDS, _MOST_SHARED * len(claim)) for claim in self._claims)

    def _has_short_answer(self, text: str) -> bool:
        return gives_away(text, tuple(self._short))

    def _has_piece(self, sentence: str) -> bool:
        folded = fold(sentence)
        return any(_starts_a_word(piece, folded) for piece in self._pieces) or self._restates_a_claim(folded)

    def _restates_question(self, sentence: str) -> bool:
        return (
            len(self._asked.intersection(content_words(fold(sentence)))) >= _MOST_OF_THE_QUESTION * len(self._asked) > 0
        )

    def removed_from(self, text: str, is_relevant: bool) -> str:
        """Return the text without the sentences that give the answer away. It is empty if all of them do.

        In a relevant text, a sentence that restates the question goes too, since it may answer in other words.
        """
        kept = [
            sentence
            for sentence in sentences_of(text)
            if not (self._has_piece(sentence) or (is_relevant and self._restates_question(sentence)))
        ]
        if self._has_short_answer("".join(kept)):  # it is there in another spelling
            kept = [sentence for sentence in kept if not self._has_short_answer(sentence)]
            if self._has_short_answer("".join(kept)):
                return ""
        rest = "".join(kept)
        return text if rest == text else rest.strip()
