"""Detecting a response that mentions an answer without giving it, because it denies it or ends with another."""

import re

from workbench.scoring.matching.packs import any_word

_DENIAL_BEFORE = re.compile(
    r"(?:(?:\bnot|n't|\bnever|\bneither|\bnor|\brather than|\binstead of|\b(?:up|down) from)"
    r" ?(?:in |on |at |by |the |use )?"
    r"|(?:\bnot|n't) (?:think|believe) (?:that )?it(?:'s| is| was) "
    r"|\b(?:unlike|confused with|(?:myth|misconception|untrue|false|(?:wrongly|mistakenly) \w+) (?:is )?(?:that|to))"
    r"(?: it \w+)? "
    r"|\b(?:many|some|people) (?:think|believe) it (?:is|was) "
    rf"|{any_word('not_before')})[\"'`]?$"
)
_DENIAL_AFTER = re.compile(
    r"[\"']? (?:is|was|would be) (?:incorrect|wrong|not (?:the (?:\w+ )?answer|correct|right)"
    r"|(?:often |sometimes )?(?:wrongly|mistakenly))\b| (?:had|has|played|took) (?:nothing to do|no (?:part|role|hand))"
    rf"| (?:was|is)(?: not|n't) involved|{any_word('not_after')}"
)
# "Many say it was X, but it was Y."
_REPORTED = re.compile(
    r"\b(?:think|thought|believe|assume|suppose|say|said|claim|state|suggest|report|credit|attribute|guess|expect)"
    r"(?:s|d|ed)?\b[^.;]*$"
)
_OVERRULED = re.compile(
    r"[^.;]{0,50}[,;.] (?:but|however|yet|whereas|when),? (?:[\w']+ ){0,4}?"
    r"(?:(?:in fact|in reality|actually|really),? "
    r"|(?:correct|right|real|true) answer is |(?<=[t,r] )it(?: was| is|'s) )"
    r"(?!(?:\w+ ){0,2}(?:not|also|only|unclear|\w+ed|\w+ing|important|worth|possible)\b)"
)
# "Some say it was X. That is a myth."
_CALLED_FALSE = re.compile(
    r"[^.;,]{0,50}[,;.—–-] ?(?:(?:but|however|though|although),? )?(?:that|this|which)(?:'s| is| was)"
    r" (?:(?:just|only|simply|actually) )?(?:an? (?:\w+ )?(?:myth|misconception|mistake)|false|untrue|wrong|incorrect"
    r"|not (?:true|correct|right))(?=[.,;:!]|$)"
)
_ASKS_FOR_A_BELIEF = re.compile(r"myth|legend|misconception|belie[fv]|\b(?:said|say|claim\w*|according|tradition\w*)\b")
# These deny the answer only if the question has the negated word: "did not open in 1987", for when it opened.
_NEGATED_WORD_BEFORE = re.compile(r"(?:\bnot|n't) (?:been )?(\w{4,})(?: it)? (?:in|on|at|by) (?:the )?$")
_NEGATED_WORD_AFTER = re.compile(
    r" (?:is|was|did|does)(?: not|n't) (?:the |an? )?(\w{3,})|(?:并?没有|并未)([\u3400-\u9fff]{2})"
)
_NEGATIVE_QUESTION = re.compile(r"\b(?:not|never|except)\b|n't|没有|不")
# What follows can take a denial back: "did not open in May until noon".
_QUALIFICATION = re.compile(r"[^.]{0,80}\b(?:until|but (?:he|she|it|they))\b")


def is_denied(text: str, start: int, end: int, question: str) -> bool:
    """Return whether folded `text` denies the answer that spans `start` to `end`. The question is in lower case."""
    before = text[max(0, start - 40) : start]
    if _DENIAL_BEFORE.search(before) or _DENIAL_AFTER.match(text, end):
        return True
    is_called_false = _CALLED_FALSE.match(text, end) and not _ASKS_FOR_A_BELIEF.search(question)
    is_overruled = is_called_false or _OVERRULED.match(text, end)
    if is_overruled and _REPORTED.search(text, max(0, start - 100), start):
        return True
    negation = _NEGATED_WORD_BEFORE.search(before) or _NEGATED_WORD_AFTER.match(text, end)
    if negation is None:
        return False
    negated_stem = negation[negation.lastindex or 1][:5]
    if negated_stem not in question:
        return False
    return not _NEGATIVE_QUESTION.search(question) and not _QUALIFICATION.match(text, end)
