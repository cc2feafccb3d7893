"""The fitted model's features: a few dozen measures of how a response overlaps one expected answer.

The features' names are keys in `weights.json`. A "key stem" is a stem of the expected answer that the question does
not give away.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from rapidfuzz import fuzz, process

from workbench.records import Span
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.matching.short_answers import find_yes_or_no
from workbench.scoring.matching.spellings import expand_spellings
from workbench.scoring.number_features import number_features
from workbench.scoring.words import WORD, AnalysedText, analyse, content_words, is_long, name_stems, stem_of

__all__ = ["FeatureExtractor", "Overlap", "content_words"]

_NEAR_MISS_SCALE = 125  # so that a likeness of 100 counts for 0.8 of a match
_OPENING_LENGTH = 12  # characters in which an expected answer may open with yes or no
_MAX_SPELLINGS = 30
_MAX_STEMS = 80
_MAX_HIGHLIGHTS = 12
_INSIDE_A_WORD = 0.9  # the similarity of a stem that is run together with another word
_NEGATION = re.compile(r"\b(?:not|no|never|none|neither|without)\b|n't")
_RISE = re.compile(r"\b(?:increas|improv|grew|grow|rose|rise|higher|accelerat|gain)")
_FALL = re.compile(r"\b(?:decreas|declin|drop|fell|lower|decelerat|reduc|worsen)")


@dataclass(frozen=True, slots=True)
class Overlap:
    """How a response compares with one spelling of the expected answer."""

    spelling: str
    measures: dict[str, float]
    """The features, keyed by name. The number features are absent if the answer has no numbers."""
    found_stems: list[str]
    """The key stems that the response has, at least roughly."""
    missing_stems: list[str]
    picks_other_choice: bool = False
    """Whether the response lacks the option or number that the expected answer picks from the question."""


def _share(part: float, whole: int) -> float:
    """Return the ratio, or 0 if there is nothing to count."""
    return part / (whole or 1)


def _without_separators(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _has_number(stems: frozenset[str] | set[str]) -> bool:
    return any(stem[0].isdigit() for stem in stems)


def _rule_features(hits: Sequence[Hit]) -> dict[str, float]:
    """Return the features from the rule-based matcher. "rules" is 2 for a certain hit and 1 for a doubtful one."""
    if not hits:
        return {"rules": 0, "near miss": 0}
    best = hits[0]
    if not best.accepted:
        return {"rules": 0, "near miss": best.score / 100}
    return {"rules": 2 if best.is_certain else 1, "near miss": 0}


def _yes_or_no_agreement(expected: str, response: str) -> int:
    """Return 1 if both say yes or both say no, -1 if they differ, and 0 if either says neither."""
    expected_answer = find_yes_or_no(expected[:_OPENING_LENGTH])
    if expected_answer is None:
        return 0
    given_answer = find_yes_or_no(response)
    if given_answer is None:
        return 0
    return 1 if given_answer.is_yes == expected_answer.is_yes else -1


def _direction(text: str) -> int:
    """Return 1 if the text mentions more rises than falls, -1 if it mentions fewer, and otherwise 0."""
    balance = len(_RISE.findall(text)) - len(_FALL.findall(text))
    return max(-1, min(1, balance))


def _direction_agreement(expected: str, response: str) -> int:
    """Return 1 if both describe a rise or both a fall, -1 if they differ, and 0 if either has no direction."""
    expected_direction = _direction(expected)
    if not expected_direction:
        return 0
    return expected_direction * _direction(response)


class FeatureExtractor:
    """Compares one response with the parts of an expected answer."""

    def __init__(self, response: ParsedResponse) -> None:
        self._response = response
        self._text = response.text
        self._question = analyse(response.question)
        self._words = content_words(response.text)
        self._stems = set(self._words)

    def overlap(self, spellings: tuple[str, ...], hits: Sequence[Hit]) -> Overlap:
        """Compare the response with the spelling that it comes nearest to."""
        expected = self._nearest_spelling(spellings, hits)
        similarities = self._key_stem_similarities(expected)
        key_stems = list(similarities)
        initials = "".join(stem[0] for stem in key_stems)
        offsets = [self._text.find(stem) for stem in key_stems if similarities[stem] >= _INSIDE_A_WORD]
        opening = self._text[:400]
        measures: dict[str, float] = {
            **_rule_features(hits),
            "run together": self._has_run_together(expected),
            **self._recall_features(expected, similarities),
            **self._precision_features(expected),
            **self._name_features(expected),
            "likeness": fuzz.partial_ratio(expected.folded[:200], opening) / 100,
            "initials": len(initials) > 1 and initials in self._stems,
            "place of the match": max(0, min(offsets, default=0)),
            "same yes or no": _yes_or_no_agreement(expected.folded, self._text),
            "same negation": bool(_NEGATION.search(expected.folded)) == bool(_NEGATION.search(opening)),
            "same direction": _direction_agreement(expected.folded, self._text),
            "answer length": len(WORD.findall(expected.folded)),
            "response length": len(self._words),
            "question length": len(self._question.words),
            "spellings": len(spellings),
            **self._question.question_kinds,
            **number_features(expected, self._question, self._response, len(self._words)),
        }
        return Overlap(
            spelling=expected.written,
            measures=measures,
            found_stems=[stem for stem in key_stems if similarities[stem]],
            missing_stems=[stem for stem in key_stems if not similarities[stem]],
            picks_other_choice=self._picks_other_choice(expected),
        )

    def spans_of(self, stems: Sequence[str]) -> list[Span]:
        """Return the first few spans where the folded response has these stems, with neighbours joined."""
        if not stems:
            return []
        prefixes = tuple(stem[:5] for stem in stems if len(stem) > 3)
        spans: list[Span] = []
        for word in WORD.finditer(self._text[:20000]):
            if stem_of(word[0]) not in stems and not word[0].startswith(prefixes):
                continue
            start, end = word.span()
            if spans and start - spans[-1][1] <= 1:
                start, _ = spans.pop()
            spans.append((start, end))
        return spans[:_MAX_HIGHLIGHTS]

    @cached_property
    def _long_stems(self) -> list[str]:
        return [stem for stem in self._stems if len(stem) > 3]

    @cached_property
    def _text_without_separators(self) -> str:
        return _without_separators(self._text)

    def _similarity(self, stem: str) -> float:
        """Return how closely the response matches this stem, from 0 to 1. A misspelling scores 0.8 at most."""
        if stem in self._stems:
            return 1.0
        if len(stem) < 4 or stem[0].isdigit():
            return 0.0
        if stem in self._text:
            return _INSIDE_A_WORD
        nearest = process.extractOne(stem, self._long_stems, scorer=fuzz.ratio, score_cutoff=75)
        return nearest[1] / _NEAR_MISS_SCALE if nearest else 0.0

    def _key_stem_similarities(self, expected: AnalysedText) -> dict[str, float]:
        """Return the similarity for each key stem, in order.

        If the question gives away every stem, all of them count.
        """
        stems = list(dict.fromkeys(expected.words))[:_MAX_STEMS]
        key_stems = [stem for stem in stems if stem not in self._question.stems] or stems
        return {stem: self._similarity(stem) for stem in key_stems}

    def _nearest_spelling(self, spellings: tuple[str, ...], hits: Sequence[Hit]) -> AnalysedText:
        """Return the spelling that the rules accepted, or else the one with the best recall. The longest wins a tie."""
        if hits and hits[0].accepted:
            return analyse(hits[0].spelling)
        candidates = [analyse(form) for form in expand_spellings(spellings[:_MAX_SPELLINGS])]
        if len(candidates) == 1:
            return candidates[0]
        return max(candidates, key=self._recall_and_length)

    def _recall_and_length(self, expected: AnalysedText) -> tuple[float, int]:
        similarities = self._key_stem_similarities(expected).values()
        return _share(sum(similarities), len(similarities)), len(similarities)

    def _has_run_together(self, expected: AnalysedText) -> bool:
        """Return whether the response has the answer, if spaces and punctuation are ignored, but not in a longer
        number.
        """
        needle = _without_separators(expected.folded)
        if len(needle) < 4 or needle not in self._text_without_separators:
            return False
        if needle[0].isdigit() or needle[-1].isdigit():
            return bool(re.search(rf"(?<!\d){needle}(?!\d)", self._text_without_separators))
        return True

    def _recall_features(self, expected: AnalysedText, similarities: dict[str, float]) -> dict[str, float]:
        """Return the features that measure how much of the expected answer the response contains."""
        values = list(similarities.values())
        count = len(values) or 1
        total = sum(values)
        letters_found = sum(similarity * len(stem) for stem, similarity in similarities.items())
        letters_expected = sum(map(len, similarities))
        expected_pairs = set(pairwise(expected.words))
        found_pairs = expected_pairs.intersection(pairwise(self._words))
        return {
            "recall": values.count(1.0) / count,
            "loose recall": total / count,
            "recall by length": _share(letters_found, letters_expected),
            "recall of all words": _share(len(expected.stems & self._stems), len(expected.stems)),
            "words found": total,
            "words missing": count - total,
            "first word found": values[0] if values else 0,
            "last word found": values[-1] if values else 0,
            "pairs found": _share(len(found_pairs), len(expected_pairs)),
        }

    def _precision_features(self, expected: AnalysedText) -> dict[str, float]:
        """Return the features that measure the response's extra words, and how much each text repeats the question."""
        question_stems = self._question.stems
        new_stems = self._stems - question_stems
        return {
            "precision": _share(len(new_stems & expected.stems), len(new_stems)),
            "other words": len(new_stems - expected.stems),
            "question repeated": _share(len(question_stems & self._stems), len(question_stems)),
            "question in the answer": _share(len(question_stems & expected.stems), len(expected.stems)),
        }

    def _name_features(self, expected: AnalysedText) -> dict[str, float]:
        """Return the features that compare proper names, ignoring the names in the question."""
        names = name_stems(expected.written) - self._question.stems
        if not names:
            return {"names expected": 0, "names found": -1, "other names": 0}
        other_names = name_stems(self._response.original[:2000]) - self._question.stems - expected.stems
        return {
            "names expected": len(names),
            "names found": sum(map(self._similarity, names)) / len(names),
            "other names": len(other_names),
        }

    def _picks_other_choice(self, expected: AnalysedText) -> bool:
        """Return whether the response lacks what a short answer picks from the question: "route 5" for "route 3"."""
        lacking = (expected.stems & self._question.stems) - self._stems
        if not lacking or is_long(expected.written):
            return False
        if _has_number(lacking) and _has_number(self._stems - expected.stems):
            return True
        return " or " in self._question.folded and not any(map(self._similarity, lacking))
