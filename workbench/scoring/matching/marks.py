"""Detecting words that differ only in marks that matching ignores: Vietnamese diacritics, or a sign as in "C++".

Folding removes diacritics, since other languages often omit them.
"""

import re
import unicodedata

from workbench.scoring.matching.normalise import fold

_VIETNAMESE_LETTER = re.compile("(?i)[ơư\u1ea0-\u1ef9]")
_SIGNED_WORD = re.compile(r"(?:(?<=[^\W\d_])[+#♯]+|(?<=\b[A-Z])[-−–]|(?<=\b[A-Z]{2})[-−–])$")
_PLUS_OR_SHARP = re.compile(r"\\?[+#♯]+(?![\w+#])")
_SPELLINGS_OF_SIGNS = {
    "++": r" ?\\?\+\\?\+|[ -]plus[ -]plus",
    "+": r" ?\\?\+(?!\+)|[ -](?:rhd?[ -])?(?:plus|pos)",
    "#": r" ?\\?[#♯]|[ -]sharp",
    "-": r" ?[-−–](?!\w)|[ -](?:rhd?[ -])?(?:minus|neg)",
}
_PLAIN_SIGNS = str.maketrans("♯−–", "#--")


def sign_of(name: str) -> str:
    """Return the sign that ends a name such as "C++" or "O-", or "" if it has none."""
    sign = _SIGNED_WORD.search(name.rstrip(". "))
    return sign[0] if sign else ""


def has_other_sign(expected: str, response: str, start: int, end: int) -> bool:
    """Return whether the words at this span end in another sign than `expected`, as "C#" and "C" do for "C++"."""
    end = start + len(response[start:end].rstrip("+#♯-−–"))
    sign = sign_of(expected)
    if not sign:
        return expected[-1:].isalpha() and _PLUS_OR_SHARP.match(response, end) is not None
    spellings = _SPELLINGS_OF_SIGNS.get(sign.translate(_PLAIN_SIGNS), re.escape(sign))
    return re.compile(spellings, re.IGNORECASE).match(response, end) is None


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
