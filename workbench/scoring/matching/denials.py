"""Whether a response that names an answer also gives it: it may deny it, or end on another."""

import re

from workbench.scoring.matching.packs import any_word

_BEFORE = re.compile(
    r"(?:(?:\bnot|n't|\bnever|\bneither|\bnor|\brather than|\binstead of|\b(?:up|down) from)"
    r" ?(?:in |on |at |by |the |use )?"
    r"|(?:\bnot|n't) (?:think|believe) (?:that )?it(?:'s| is| was) "
    r"|\b(?:many|some|people) (?:think|believe) it (?:is|was) "
    rf"|{any_word('not_before')})[\"'`]?$"
)
_AFTER = re.compile(
    r"[\"']? (?:is|was|would be) (?:incorrect|wrong|not (?:the (?:\w+ )?answer|correct|right)"
    rf"|(?:often |sometimes )?(?:wrongly|mistakenly))\b|{any_word('not_after')}"
)
# These deny it only if the word is the question's own: "did not open in 1987", for when it opened.
_ASKED_BEFORE = re.compile(r"(?:\bnot|n't) (?:been )?(\w{4,})(?: it)? (?:in|on|at|by) (?:the )?$")
_ASKED_AFTER = re.compile(
    r" (?:is|was|did|does)(?: not|n't) (?:the |an? )?(\w{3,})|(?:并?没有|并未)([\u3400-\u9fff]{2})"
)
_NEGATIVE_QUESTION = re.compile(r"\b(?:not|never|except)\b|n't|没有|不")
_FINAL = re.compile(
    r"(?:\b(?:the|final) answer is:?|\banswer:|####|boxed\{)\s?[$€£]?(-?\d[\d,.]*)(?: [a-z]+)?[\s.}$)\]]*$"
)
_BUT = re.compile(r"[^.]{0,80}\b(?:until|but (?:he|she|it|they))\b")


def is_denied(text: str, start: int, end: int, question: str) -> bool:
    """Both texts are folded."""
    before = text[max(0, start - 40) : start]
    if _BEFORE.search(before) or _AFTER.match(text, end):
        return True
    found = _ASKED_BEFORE.search(before) or _ASKED_AFTER.match(text, end)
    asked = found and found[found.lastindex or 1][:5] in question
    return bool(asked and not _NEGATIVE_QUESTION.search(question) and not _BUT.match(text, end))


def final_number(text: str) -> int | None:
    """Where the number starts that a worked response states as its result, at its very end."""
    found = _FINAL.search(text, max(0, len(text) - 80))
    return found.start(1) if found else None
