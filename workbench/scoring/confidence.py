"""How likely a response is to give one part of the expected answer: the fitted model, within the rules' bounds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.scoring.contradictions import agrees_on_yes_or_no, contradiction
from workbench.scoring.features import Overlap, is_long
from workbench.scoring.matching.names import Hit
from workbench.scoring.matching.normalise import fold, has_chinese
from workbench.scoring.matching.packs import any_word
from workbench.text import one_line

_HEDGED, _SURELY_NOT = 0.4, 0.15
_BRIEF = 8  # words
_PROGRAMS = "pip|git|npm|yarn|docker|kubectl|sudo|apt|apt-get|conda|uv|brew|cargo|systemctl|python3?|chmod|ssh|curl"
_NUMERAL = re.compile(r"\b(?:[IVXL]{2,}|\d+)\b")
_OR = rf"(?:,? or |{any_word('either')})"
_OR_AFTER = re.compile(rf"(?:, [^,.;\n]{{1,30}}(?=,? or ))?{_OR}(?:(?:maybe|perhaps|possibly) )?(\S+)")
_OR_BEFORE = re.compile(rf"(\S+?){_OR}(?:(?:maybe|perhaps|possibly) )?$")
_GUESSING = re.compile(r"\b(?:either|entweder|soit|(?:could|might) be) |可能是|要么")
_ALTERNATIVES = re.compile(r"(?:\w+, ){0,5}\w+,? or \w+(?=\W*$)")
_OR_SO = re.compile(r"(?:later|newer|higher|above|more|less|so|earlier|older|lower|below|fewer|greater)\b")


class Bounds(NamedTuple):
    low: float
    high: float
    reason: str

    def hold(self, probability: float) -> float:
        return max(self.low, min(self.high, probability))


def _is_hedged(text: str, hits: Sequence[Hit]) -> bool:
    """ "4 or 5", and "Ito or perhaps Venn". A name with "or" may only be giving its other name."""

    def beside_another(hit: Hit) -> bool:
        other = _OR_AFTER.match(text, hit.end) or _OR_BEFORE.search(text[max(0, hit.start - 40) : hit.start])
        if other is None or _OR_SO.match(other[1]):
            return False
        guess = re.search(r"maybe|perhaps|possibly", other[0]) or _GUESSING.search(
            text[max(0, hit.start - 40) : hit.start]
        )
        numbers = other[1].rstrip(".,").isdigit() and text[hit.start : hit.end].isdigit()
        bare = len(text) < 2.5 * len(hit.spelling) + 16 and not re.search(r"\d|, or ", other[0])
        return bool(guess or numbers or bare)

    apart = {hit.spelling for hit in hits if not any(hit.spelling in other.spelling != hit.spelling for other in hits)}
    return len(apart) < 2 and all(map(beside_another, hits))  # two expected spellings side by side are one answer


def _picked_first(hits: Sequence[Hit], question: str, text: str) -> str | None:
    """Another of the question's own alternatives, given before the expected one comes up by the way."""
    listed = _ALTERNATIVES.search(fold(question)) if " or " in question else None
    options = re.findall(r"\w+", listed[0].replace(" or ", " ")) if listed else []
    if (wanted := fold(hits[0].spelling)) not in options:
        return None
    before = text[: min(hit.start for hit in hits)]
    forms = r"^\W*{0}\. |(?<!\bnot )(?<!\bno )\b{0}d?, (?:although|though|despite)\b"
    return next((one for one in options if one != wanted and re.search(forms.format(one), before)), None)


def _is_command(spelling: str) -> bool:
    return bool(re.fullmatch(rf"`.+`|(?:{_PROGRAMS}) .+|[a-z][\w-]* (?:\S+ )*--?[a-z].*", spelling))


def _clash(overlap: Overlap, original: str) -> str | None:
    """The deciding number, date or name is another."""
    measures, long = overlap.measures, is_long(overlap.spelling)
    get = measures.get
    if (
        get("day clash")
        or (get("year clash") and not get("run together") and not long)
        or (get("month clash") and not long)
    ):
        return "another date"
    if get("numbers expected") and get("numbers given") and not get("run together"):
        missed = not get("numbers nearly found" if long or get("question length", 0) > 15 else "numbers found")
        if missed and (measures["numbers expected"] == 1 or not long) and measures["same yes or no"] <= 0:
            return "another number"
    if (
        measures["names found"] == 0
        and measures["other names"]
        and (not long or measures["names expected"] <= 3)
        and measures["same yes or no"] <= 0
    ):
        return "another name" if long or not measures["words found"] else None
    ours = set(_NUMERAL.findall(overlap.spelling)) if not long else set()
    theirs = set(_NUMERAL.findall(original[:2000])) if any(one.isalpha() for one in ours) else set()
    return "another number" if any(one.isalpha() for one in theirs) and not ours & theirs else None


def bounds(overlap: Overlap, hits: Sequence[Hit], question: str, text: str, original: str) -> Bounds:
    """What the rules leave to the model, and the verdict in words. `text` is the folded response."""
    expected, best = one_line(overlap.spelling, 60), hits[0] if hits else None
    varied = best and (best.doubt or (is_long(best.spelling) and fold(best.spelling).rstrip(".") not in text))
    if best and best.accepted and not (varied and contradiction(overlap.spelling, question, original, text)):
        if _is_hedged(text, hits):
            return Bounds(_HEDGED, _HEDGED, f'offers "{expected}" as one guess among others')
        if other := _picked_first(hits, question, text):
            return Bounds(_HEDGED, _HEDGED, f'holds "{expected}", but first picks "{other}"')
        return Bounds(0.55, 1, best.doubt or f'holds "{expected}"') if best.score >= 90 else Bounds(0, 1, best.doubt)
    if best and best.vetoed:
        return Bounds(0, _SURELY_NOT if overlap.measures.get("year clash") else 0.3, best.doubt)
    agrees = agrees_on_yes_or_no(overlap.spelling, question, text)
    if agrees is False:
        return Bounds(0, 0.3, f'answers yes or no the other way than "{expected}"')
    if agrees and len(text.split()) <= _BRIEF:
        return Bounds(0.7, 1, f'answers yes or no as "{expected}" does')
    if clash := _clash(overlap, original):
        far = overlap.measures.get("numbers expected") == 1 and overlap.measures["nearest number"] < 0.7
        return Bounds(
            0,
            _SURELY_NOT if far and not is_long(overlap.spelling) else 0.3,
            best.doubt if best else f'gives {clash} than "{expected}"',
        )
    if swapped := contradiction(overlap.spelling, question, original, text):
        return Bounds(0, 0.3, f'repeats "{expected}" with {swapped}')
    if overlap.measures["answer length"] == 1 and overlap.measures.get("nearest number", 1) < 0.95:
        return Bounds(0, 0.3 if best else 0.2, best.doubt if best else f'lacks "{expected}"')
    if overlap.other_choice:
        return Bounds(0, 0.3, f'gives another choice than "{expected}"')
    if _is_command(overlap.spelling) and overlap.measures["recall of all words"] < 1:
        return Bounds(0, 0.3, f'lacks "{expected}", which must be exact')
    found, size = len(overlap.found), len(overlap.found) + len(overlap.missing)
    if (
        best
        and size == 1
        and not overlap.measures["run together"]
        and not overlap.measures["recall"]
        and overlap.spelling[:7].lower() != text[best.start : best.end][:7]
    ):
        return Bounds(0, 0.45, best.doubt)  # one letter turns Iceland into Ireland
    if (
        not best
        and found
        and not is_long(overlap.spelling)
        and all(len(one) < 2 for one in overlap.found)
        and re.search(r"[A-Za-z]\d", overlap.spelling)
        and any(len(one) > 3 for one in overlap.missing)
    ):
        return Bounds(0, 0.45, f'lacks "{expected}"')  # the 3 of "Corvid X3" is everywhere
    shared = (
        f'has {found} of the {size} telling words of "{expected}"' if found and size > 1 else f'comes near "{expected}"'
    )
    if has_chinese(overlap.spelling) and not is_long(overlap.spelling):  # the model was fitted on English
        return Bounds(0.3, 0.3, best.doubt) if best else Bounds(0.03, 0.03, f'lacks "{expected}"')
    return Bounds(
        0,
        1 if found or overlap.measures["initials"] or overlap.measures.get("nearest number", 0) > 0.95 else 0.45,
        best.doubt if best else shared if found else f'lacks "{expected}"',
    )
