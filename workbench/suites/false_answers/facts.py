"""Finding the numbers, dates and names that a reference in sentences adds to its question."""

import re
from collections.abc import Iterator
from itertools import pairwise

from workbench.scoring.matching.normalise import fold
from workbench.scoring.words import content_words

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\b(?:\d\d?(?:st|nd|rd|th)? {_MONTH}(?:,? \d{{4}})?|{_MONTH} \d\d?(?:st|nd|rd|th)?(?!\d)(?:,? \d{{4}})?"
    r"|\d{4}-\d\d-\d\d)|(?:\d{4}年)?\d\d?月\d\d?日"
)
# Digits that are joined to letters belong to a name, as in "10-Q" or "Q3". So does the number of a list item.
_NUMBER = re.compile(
    r"(?m)(?<![A-Za-z\d.,\[#-])(?!(?<=\()\d\))(?!(?<![^\n])\d[.)] )\d+(?:,\d{3})*(?:\.\d+)?(?![A-Za-z\d]|-[A-Z]|:\d)"
)
_NUMBER_IN_WORDS = re.compile(
    r"(?i)\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six)ty) [a-z]+"
)
_YEAR = re.compile(r"1\d{3}|20\d\d")
_NAME = re.compile(r"\b[A-Z][a-z][^\W\d_]+(?: [A-Z][^\W\d_]+)*")
_SENTENCE_END = re.compile(r"""(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?]["')\]]*\s+(?![a-z\d])|[。！？]\s*|\n+|\s\|\s\|\s""")
LONGEST_BRIEF_REFERENCE = 300  # characters
_ASKS_WHEN = re.compile(r"(?i)\bwhen\b|\b(?:what|which) (?:year|date|day)|何时|哪一?[年天]|什么时候")
_ASKS_FOR_A_NAME = re.compile(r"(?i)^\W*(?:who|whom|whose|where|which)\b")


def sentences_of(text: str) -> list[str]:
    """Split a text into sentences that give the same text when they are joined."""
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends) if start < end]


def _names(reference: str, context: str) -> Iterator[str]:
    """Yield the proper names. A word that is capitalised only because it starts a sentence is not one."""
    lowercase_words = set(re.findall(r"\b[a-z]+", context))
    for match in _NAME.finditer(reference):
        words = match[0].split()
        starts_sentence = not re.search(r"[a-z,;] $", reference[: match.start()])
        if starts_sentence and not content_words(fold(words[0])):
            words = words[1:]
        elif starts_sentence and len(words) == 1 and not re.search(rf"[a-z,] {words[0]}\b", context):
            continue
        if any(word.lower() not in lowercase_words for word in words):
            yield " ".join(words)


def key_facts(reference: str, question: str, documents: str) -> list[str]:
    """Return the facts of a reference that its question does not give. The most likely answer comes first.

    In a long reference, the dates and names mostly say what it is about, so only its amounts count.
    """
    dates = _DATE.findall(reference)
    numbers = _NUMBER.findall(_DATE.sub(" ", reference))
    times = dates + [number for number in numbers if _YEAR.fullmatch(number)]
    amounts = [number for number in numbers if number not in times]
    if len(reference) > LONGEST_BRIEF_REFERENCE:
        facts = [
            amount
            for amount in amounts
            if re.search(rf"[$€£¥] ?{re.escape(amount)}|{re.escape(amount)} ?%", reference) or len(amount) > 3
        ]
    else:
        amounts += _NUMBER_IN_WORDS.findall(reference)
        names = list(_names(_DATE.sub(" ", reference), f"{reference} {documents}"))
        facts = [*times * bool(_ASKS_WHEN.search(question)), *names * bool(_ASKS_FOR_A_NAME.search(question))]
        facts += [*amounts, *times, *names]
    asked = set(content_words(fold(question)))
    return [fact for fact in dict.fromkeys(facts) if asked.isdisjoint(content_words(fold(fact))[-1:])]
