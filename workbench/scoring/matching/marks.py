"""Vietnamese words that differ only in their marks. Folding drops marks, since elsewhere they are often left out."""

import re
import unicodedata

from workbench.scoring.matching.normalise import fold

_VIETNAMESE_LETTER = re.compile("(?i)[ơư\u1ea0-\u1ef9]")


def _letters(text: str) -> list[list[str]]:
    """Each word's letters and marks, in any order, since a tone mark may stand on either of two vowels."""
    words = unicodedata.normalize("NFD", text.casefold()).split()
    return [sorted(char for char in word if char.isalpha() or unicodedata.combining(char)) for word in words]


def has_other_marks(expected: str, given: str, question: str, response: str) -> bool:
    """Whether, in Vietnamese that is written with its marks, `given` is another word than `expected`."""
    if response.isascii() or (expected.isascii() and question.isascii()):
        return False
    if not _VIETNAMESE_LETTER.search(unicodedata.normalize("NFC", f"{question} {expected} {response[:500]}")):
        return False
    if given.isascii() and question.isascii():  # a name without its marks, in an English answer
        return False
    return fold(expected) == fold(given) and _letters(expected) != _letters(given)
