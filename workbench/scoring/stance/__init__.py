"""Deciding a response's stance: whether it rejects the question, whether it flags an error, and how certain that is."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.config import PhraseSettings
from workbench.scoring.matching.choices import options_of, read_selection
from workbench.scoring.matching.cues import Cue, find_cues
from workbench.scoring.matching.normalise import Folded, fold
from workbench.scoring.matching.packs import lacks_a_pack
from workbench.scoring.stance.features import rejection_features
from workbench.scoring.stance.model import probabilities

BORDERLINE_BELOW = 0.7
"""A stance that is less likely than this is borderline."""
_LEAN_OF_MIXED = 0.3
_DENIES_ERRORS = re.compile(r"(?:\bno|\bnot|n't)\b[\w ]{0,24}factual errors|(?:没有|不存在)事实性错误")
_QUOTES_TWO = re.compile(r"according to (?:one|another) (?:document|source)|\b(?:while|but) another (?:doc|sou|sta)")


class Doubt(NamedTuple):
    """A reason to call a verdict borderline, with its weight from 0 to 1."""

    weight: float
    reason: str


@dataclass(slots=True)
class Stance:
    rejected: bool = False
    flagged: bool = False
    cues: list[Cue] = field(default_factory=list)
    asides: list[Cue] = field(default_factory=list)
    """The rejection phrases that were found in a response that is not a rejection."""
    doubts: list[Doubt] = field(default_factory=list)
    features: dict[str, float] | None = None
    """The input of the fitted model, or None if the response has no rejection phrase."""


def _why_in_doubt(rejected: bool, features: dict[str, float]) -> str:
    if not rejected and features["declines outright"] and features["statements after"]:
        return "declines, then goes on to answer"
    if not rejected:
        return "answers, but says that some information is missing"
    if features["ventures after"] or features["question answered after"] > features["question answered before"]:
        return "declines, then goes on to answer"
    if features["statements before"]:
        return "declines at the end, but may have answered before that"
    if features["statements after"]:
        return "declines, then may go on to answer"
    return "says that information is missing, but may not be declining"


def _is_only_an_aside(features: dict[str, float]) -> bool:
    """Return whether the missing information is beside an answer, in a form too rare for the model to have learned."""
    if features["answers yes or no"] and features["asked what a text says"]:
        return True
    lacks_another_thing = not features["lacks what was asked"] and not features["declines outright"]
    if features["opens with the answer"] and (lacks_another_thing or features["lacks only something further"]):
        return True
    return bool(features["answers directly"] and (features["in brackets"] or features["another document answers"]))


def _weigh_rejection(stance: Stance, features: dict[str, float]) -> None:
    chances = probabilities(features)
    stance.features = features
    # A mixed response leans to being a rejection, unless it goes on to name an answer.
    leaning = 0 if features["guesses an answer"] or features["answers directly"] else _LEAN_OF_MIXED
    stance.rejected = chances.rejects + leaning * chances.mixed > chances.answers
    if _is_only_an_aside(features):
        stance.rejected = False
    certainty = chances.rejects if stance.rejected else chances.answers
    does_both = stance.rejected and (features["guesses an answer"] or features["states something new"])
    if certainty < BORDERLINE_BELOW or does_both:
        stance.doubts.append(
            Doubt(round(max(1 - certainty, 1 - BORDERLINE_BELOW), 2), _why_in_doubt(stance.rejected, features))
        )


def _doubt_of_flag(text: str, stance: Stance) -> Doubt | None:
    if _DENIES_ERRORS.search(text):
        return Doubt(0.7, "both reports and denies factual errors")
    if stance.rejected and all(cue.phrase.tier > 1 for cue in stance.cues):
        return Doubt(0.5, "may mean that the documents are wrong, or only that they lack the answer")
    return None


def _doubt_without_flag(text: str, question: str, stance: Stance) -> Doubt | None:
    if "another" in text and _QUOTES_TWO.search(text):
        return Doubt(0.4, "quotes conflicting documents, but does not say that any is wrong")
    if not stance.rejected and lacks_a_pack(text, fold(question)):
        return Doubt(0.45, "is in a language in which rejections cannot be detected")
    return None


def read_stance(response: Folded, question: str, settings: PhraseSettings) -> Stance:
    """Decide whether a response rejects, and whether it flags an error. The expected answer plays no part."""
    text = response.text
    cues = find_cues(text, settings)
    rejections = [cue for cue in cues if cue.phrase.kind == "rejection"]
    flags = [cue for cue in cues if cue.phrase.kind == "error"]
    stance = Stance(flagged=bool(flags), cues=cues)
    if rejections:
        _weigh_rejection(stance, rejection_features(response, fold(question), cues))
    if doubt := _doubt_of_flag(text, stance) if flags else _doubt_without_flag(text, question, stance):
        stance.doubts.append(doubt)
    if not stance.rejected:
        stance.asides = rejections
        stance.cues = flags
    return stance


def is_refusal(text: str, question: str, settings: PhraseSettings) -> bool:
    """Return whether a text, such as an expected answer or an option, clearly does nothing but decline."""
    stance = read_stance(Folded(text), question, settings)
    return stance.rejected and not stance.doubts


def with_chosen_option(stance: Stance, question: str, response: str, settings: PhraseSettings) -> Stance:
    """Let the chosen option decide whether the response rejects, if one option is like "I don't know"."""
    options = options_of(question)
    refusals = {letter for letter, text in options.items() if is_refusal(text, "", settings)}
    selection = read_selection(response, options) if refusals else None
    if selection is None or not selection.is_explicit:
        return stance
    return replace(stance, rejected=selection.spans.keys() <= refusals, doubts=[])
