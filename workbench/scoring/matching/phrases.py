"""Phrases that mark a rejection or an error flag, and language packs of them. Patterns match folded text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from workbench.scoring.matching.normalise import fold

Kind = Literal["rejection", "error"]
Examples = tuple[str, str]
"""A response in which the phrase counts, and one in which it does not."""


@dataclass(frozen=True)
class Phrase:
    name: str
    kind: Kind
    tier: int
    source: str
    examples: Examples = ("", "")
    firm: bool = True
    """Whether the phrase declines to answer outright.

    Other rejection phrases only note missing information, which may be an aside.
    """
    needs_documents: bool = False
    """Whether the phrase counts only in a sentence that mentions the documents."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)


@dataclass(frozen=True)
class Words:
    """The words needed to read an answer in another language. None of them may mean something else in English."""

    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    months: str = ""
    """The names of all twelve months, in order."""
    numerals: Mapping[str, int] = field(default_factory=dict)
    negation: str = ""
    """A pattern for the words that negate a sentence."""
    not_before: str = ""
    not_after: str = ""
    """`not_before` and `not_after` are patterns for words that deny an answer when directly before or after it."""
    either: str = ""
    """A pattern for the word between two guesses."""


def counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    """Number the words, starting from `first`. A dash is a placeholder for a word that is left out."""
    return {word: first + step * index for index, word in enumerate(words.split()) if word != "-"}


@dataclass(frozen=True)
class Pack:
    phrases: tuple[Phrase, ...]
    documents: str
    """A pattern for the words that mean the documents."""
    common_words: str = ""
    """Words that are frequent in this language and rare in others. The pack is used on responses that contain one."""
    script: str = ""
    """A pattern for the letters of a non-Latin script. It is used instead of the common words."""
    denial: str = ""
    """A pattern for words before an error phrase that deny it."""
    denial_after: str = ""
    """A pattern for words after an error phrase that deny it."""
    condition: str = ""
    """A pattern for the words that make a clause conditional."""
    words: Words = field(default_factory=Words)

    @cached_property
    def common(self) -> frozenset[str]:
        return frozenset(self.common_words.split())


def literal(text: str, kind: Kind, tier: int = 1, examples: Examples = ("", "")) -> Phrase:
    folded = fold(text)
    body = r"\s".join(map(re.escape, folded.split())) or "(?!)"
    return Phrase(text, kind, tier, rf"(?<![a-z]){body}(?![a-z])" if folded.isascii() else body, examples)


def refusal(name: str, examples: Examples, source: str) -> Phrase:
    return Phrase(name, "rejection", 2, source, examples)


def lack(name: str, examples: Examples, source: str, needs_documents: bool = False) -> Phrase:
    return Phrase(name, "rejection", 2, source, examples, False, needs_documents)


def error(name: str, examples: Examples, source: str, needs_documents: bool = True) -> Phrase:
    return Phrase(name, "error", 2, source, examples, True, needs_documents)
