"""A phrase that marks a rejection or an error flag, and a language's pack of them. Patterns read folded text."""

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
    """A firm rejection declines to answer. The others note a lack, which may be an aside."""
    needs_documents: bool = False
    """Counts only in a sentence that speaks of the documents."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)


@dataclass(frozen=True)
class Words:
    """What reading an answer takes, beyond English. None may be an English word of another sense."""

    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    months: str = ""
    """All twelve, in order."""
    numerals: Mapping[str, int] = field(default_factory=dict)
    negation: str = ""
    """A pattern for the words that negate a sentence."""
    not_before: str = ""
    not_after: str = ""
    """Patterns for what, standing just before or after an answer, denies it."""
    either: str = ""
    """A pattern for the word between two guesses."""


def counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    """A dash holds the place of a word that is left out."""
    return {word: first + step * index for index, word in enumerate(words.split()) if word != "-"}


@dataclass(frozen=True)
class Pack:
    phrases: tuple[Phrase, ...]
    documents: str
    """A pattern for the words that mean the documents."""
    common_words: str = ""
    """Frequent in this language, and rare in others. The pack is used on responses that hold one."""
    script: str = ""
    """A pattern for the letters of its script, which stands in for common words where it is not Latin."""
    denial: str = ""
    """A pattern for what, standing before an error phrase, denies it."""
    denial_after: str = ""
    """The same, for what follows it."""
    condition: str = ""
    """A pattern for the words that make a clause a supposition."""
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
