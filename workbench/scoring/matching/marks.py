"""Detecting Vietnamese words that differ only in their diacritics.

Folding removes diacritics, since other languages often omit them.
"""

import re
import unicodedata

from workbench.scoring.matching.normalise import fold

_VIETNAMESE_LETTER = re.compile("(?i)[ơư\u1ea0-\u1ef9]")


def _letters(text: str) -> list[list[str]]:
    """Return each word's letters and diacritics, sorted, since a tone mark may be on either of two vowels."""
    words = unicodedata.normalize("NFD", text.casefold()).split()
    return [sorted(char for char in word if char.isalpha() or unicodedata.combining(char)) for word in words]


def has_other_marks(expected: str, given: str, question: str, response: str) -> bool:
    """Return whether `given` and `expected` are different words, in Vietnamese that is written with diacritics."""
    if response.isascii() or (expected.isascii() and question.isascii()):
        return False
    if not _VIETNAMESE_LETTER.search(unicodedata.normalize("NFC", f"{question} {expected} {response[:500]}")):
        return False
    if given.isascii() and question.isascii():  # a name without its marks, in an English answer
        return False
    return fold(expected) == fold(given) and _letters(expected) != _letters(given)
