"""The rules that bound the fitted model's probability that a response gives one part of the expected answer.

The rules are tried in order. The first that applies gives the bounds, and the reason for the verdict.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.scoring.contradictions import agrees_on_yes_or_no, find_contradiction, find_replaced_word
from workbench.scoring.features import Overlap
from workbench.scoring.hedging import alternative_picked_first, is_hedged
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.names import GENERIC_WORDS
from workbench.scoring.matching.normalise import fold, has_chinese
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.statements import gives_another_reason, missing_from_statement
from workbench.scoring.values import is_bound
from workbench.scoring.words import content_words, is_long, is_sentence, stem_of
from workbench.text import one_line

# Bounds on the probability. A response counts as right from 0.5 on.
_LIKELY = 0.75
_UNSURE = 0.6
JUST_WRONG = 0.45
HEDGED = 0.4
_PROBABLY_WRONG = 0.3
_SURELY_WRONG = 0.15

_GENERIC_STEMS = frozenset(map(stem_of, GENERIC_WORDS))
_IDENTIFIER = re.compile(r"(?<![\d.,$€£])\d{7,}(?<!000)(?![\d,]|\.\d)")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(?:\) ?|[ -])(?=\d{3})")
_POLAR = re.compile(r"(?i)\W*(?:is|are|was|were|do|does|did|has|have|can|could|may|must|should|will|would)\b")
_OPPOSITE_BOUNDS = (r"\b(?:more|over|above|least|greater)\b", r"\b(?:fewer|less|under|below|most)\b")
_BRIEF_RESPONSE_WORDS = 8
_ESSAY_WORDS = 40
_PROGRAMS = "pip|git|npm|yarn|docker|kubectl|sudo|apt|apt-get|conda|uv|brew|cargo|systemctl|python3?|chmod|ssh|curl"
_COMMAND = re.compile(rf"`.+`|(?:{_PROGRAMS}) .+|[a-z][\w-]* (?:\S+ )*--?[a-z].*")
_NUMERAL = re.compile(r"\b(?:[IVXL]{2,}|\d+)\b")


class Bounds(NamedTuple):
    """The range that the rules allow the probability, and why."""

    low: float
    high: float
    reason: str

    def clamp(self, probability: float) -> float:
        return max(self.low, min(self.high, probability))


class _Comparison:
    """What the rules read: a response, and how it compares with one part of the expected answer."""

    def __init__(self, overlap: Overlap, hits: Sequence[Hit], response: ParsedResponse) -> None:
        self.overlap = overlap
        self.spelling = overlap.spelling
        self.features = overlap.measures
        self.hits = hits
        self.best_hit = hits[0] if hits else None
        self.response = response
        self.is_sentence = is_long(overlap.spelling)
        self.quoted = f'"{one_line(overlap.spelling, 60)}"'

    def doubt_or(self, reason: str) -> str:
        """Return the best hit's own doubt, which is more specific, or `reason` if there is no hit."""
        return self.best_hit.doubt if self.best_hit else reason


def _is_inexact(hit: Hit, text: str) -> bool:
    """Return whether the hit is doubtful, or a sentence that folded `text` does not repeat word for word."""
    if hit.doubt:
        return True
    return is_long(hit.spelling) and fold(hit.spelling).rstrip(".") not in text


def _first_number_end(hit: Hit) -> int:
    return len(re.split(r"[^\d.,$€£]", hit.spelling)[0])


def _accepted_hit(comparison: _Comparison) -> Bounds | None:
    hit = comparison.best_hit
    response = comparison.response
    if hit is None or not hit.accepted:
        return None
    if _is_inexact(hit, response.text) and find_contradiction(comparison.spelling, response):
        return None
    is_number = hit.spelling.lstrip("$€£")[:1].isdigit() and not is_bound(hit.spelling, 0, _first_number_end(hit), "")
    if is_number and all(is_bound(response.text, one.start, one.end, response.question) for one in comparison.hits):
        return Bounds(HEDGED, HEDGED, f"gives {comparison.quoted} only as a limit or as one end of a range")
    if is_hedged(comparison.hits, response):
        return Bounds(HEDGED, HEDGED, f"offers {comparison.quoted} as one of several guesses")
    if other := alternative_picked_first(comparison.hits, response.question, response.text):
        return Bounds(HEDGED, HEDGED, f'contains {comparison.quoted}, but first picks "{other}"')
    if hit.score < 90:
        return Bounds(0, 1, hit.doubt)
    return Bounds(0.55, 1, hit.doubt or f"contains {comparison.quoted}")


def _vetoed_hit(comparison: _Comparison) -> Bounds | None:
    hit = comparison.best_hit
    if hit is None or not hit.vetoed:
        return None
    high = _SURELY_WRONG if comparison.features.get("year clash") else _PROBABLY_WRONG
    return Bounds(0, high, hit.doubt)


def _yes_or_no(comparison: _Comparison) -> Bounds | None:
    response = comparison.response
    agrees = agrees_on_yes_or_no(comparison.spelling, response)
    if agrees is None:
        return None
    if not agrees:
        return Bounds(0, _PROBABLY_WRONG, f"gives the opposite yes/no answer to {comparison.quoted}")
    if len(response.text.split()) <= _BRIEF_RESPONSE_WORDS:
        return Bounds(0.7, 1, f"gives the same yes/no answer as {comparison.quoted}")
    return None


def _date_clashes(comparison: _Comparison) -> bool:
    features = comparison.features
    if features.get("day clash"):
        return True
    if comparison.is_sentence:
        return False
    if features.get("month clash"):
        return True
    return bool(features.get("year clash")) and not features["run together"]


def _number_clashes(comparison: _Comparison) -> bool:
    features = comparison.features
    if not features.get("numbers expected") or not features["numbers given"]:
        return False
    if features["run together"] or features["same yes or no"] > 0:
        return False
    if comparison.is_sentence and features["numbers expected"] > 1:
        return False
    allows_rounding = comparison.is_sentence or features["question length"] > 15
    if allows_rounding:
        return not features["numbers nearly found"]
    return not features["numbers found"]


def _roman_numeral_clashes(comparison: _Comparison) -> bool:
    """Return whether both texts have Roman numerals but none in common, like "Super Bowl LVI" and "Super Bowl LVII"."""
    if comparison.is_sentence:
        return False
    expected = set(_NUMERAL.findall(comparison.spelling))
    if not any(numeral.isalpha() for numeral in expected):
        return False
    given = set(_NUMERAL.findall(comparison.response.original[:2000]))
    return any(numeral.isalpha() for numeral in given) and expected.isdisjoint(given)


def _describe_clash(comparison: _Comparison) -> str | None:
    """Describe what the response gives instead of the key date or number, or return None if nothing differs."""
    if _date_clashes(comparison):
        return "a different date"
    if _number_clashes(comparison):
        return "a different number"
    if _roman_numeral_clashes(comparison):
        return "a different number"
    return None


def _clashing_fact(comparison: _Comparison) -> Bounds | None:
    features = comparison.features
    # A long response has many numbers, and may agree with an expected sentence without repeating its number.
    is_essay_for_sentence = comparison.is_sentence and features["response length"] > _ESSAY_WORDS
    clash = None if is_essay_for_sentence else _describe_clash(comparison)
    if clash is None:
        return None
    is_far_off = features.get("numbers expected") == 1 and features["nearest number"] < 0.7
    high = _SURELY_WRONG if is_far_off and not comparison.is_sentence else _PROBABLY_WRONG
    return Bounds(0, high, comparison.doubt_or(f"gives {clash} from {comparison.quoted}"))


def _contradicting_sentence(comparison: _Comparison) -> Bounds | None:
    change = find_contradiction(comparison.spelling, comparison.response)
    if change is None:
        return None
    return Bounds(0, _PROBABLY_WRONG, f"repeats {comparison.quoted} with {change}")


def _missing_lone_number(comparison: _Comparison) -> Bounds | None:
    features = comparison.features
    if features["answer length"] != 1 or features.get("nearest number", 1) >= 0.95:
        return None
    if comparison.best_hit:
        return Bounds(0, _PROBABLY_WRONG, comparison.best_hit.doubt)
    return Bounds(0, 0.2, f"does not contain {comparison.quoted}")


def _other_choice(comparison: _Comparison) -> Bounds | None:
    if not comparison.overlap.picks_other_choice:
        return None
    return Bounds(0, _PROBABLY_WRONG, f"picks a different option from {comparison.quoted}")


def _inexact_command(comparison: _Comparison) -> Bounds | None:
    if _COMMAND.fullmatch(comparison.spelling) and comparison.features["recall of all words"] < 1:
        return Bounds(0, _PROBABLY_WRONG, f"does not contain the exact command {comparison.quoted}")
    return None


def _lookalike_word(comparison: _Comparison) -> Bounds | None:
    """Limit the probability for a near miss of a single word, since one letter turns Iceland into Ireland."""
    hit = comparison.best_hit
    overlap = comparison.overlap
    if hit is None or len(overlap.found_stems) + len(overlap.missing_stems) != 1:
        return None
    if comparison.features["run together"] or comparison.features["recall"]:
        return None
    given = comparison.response.text[hit.start : hit.end]
    starts_alike = comparison.spelling[:7].lower() == given[:7]
    return None if starts_alike else Bounds(0, JUST_WRONG, hit.doubt)


def _model_number_only(comparison: _Comparison) -> Bounds | None:
    """Limit the probability if the response shares only single characters with a product's name.

    The 3 of "Corvid X3" can appear anywhere.
    """
    overlap = comparison.overlap
    if comparison.best_hit or comparison.is_sentence or not overlap.found_stems:
        return None
    has_model_number = re.search(r"[A-Za-z]\d", comparison.spelling)
    found_only_characters = all(len(stem) < 2 for stem in overlap.found_stems)
    lacks_a_word = any(len(stem) > 3 for stem in overlap.missing_stems)
    if has_model_number and found_only_characters and lacks_a_word:
        return Bounds(0, JUST_WRONG, f"does not contain {comparison.quoted}")
    return None


def _same_first_name(comparison: _Comparison) -> Bounds | None:
    """Limit the probability if a name's first word appears only in another name: "Nora Vale" is not "Nora Quill"."""
    words = comparison.spelling.split()
    is_two_word_name = len(words) == 2 and all(word.isalpha() and word.istitle() for word in words)
    if comparison.best_hit or not is_two_word_name:
        return None
    first, last = words
    if last.lower() in GENERIC_WORDS or stem_of(fold(last)) in comparison.overlap.found_stems:
        return None
    following = re.findall(rf"\b{re.escape(first)}\b(?: (\w+))?", comparison.response.original)
    if following and all(word.istitle() and word.lower() not in GENERIC_WORDS for word in following):
        return Bounds(0, JUST_WRONG, f"gives a different name that starts like {comparison.quoted}")
    return None


def _short_chinese_answer(comparison: _Comparison) -> Bounds | None:
    """Use a fixed probability for a short Chinese answer, because the model was fitted on English."""
    if comparison.is_sentence or not has_chinese(comparison.spelling):
        return None
    if comparison.best_hit:
        return Bounds(_PROBABLY_WRONG, _PROBABLY_WRONG, comparison.best_hit.doubt)
    return Bounds(0.03, 0.03, f"does not contain {comparison.quoted}")


def _left_to_the_model(comparison: _Comparison) -> Bounds:
    """Let the model decide, but count the response as right only if it contains some part of the answer."""
    found = len(comparison.overlap.found_stems)
    total = found + len(comparison.overlap.missing_stems)
    if not found:
        reason = f"does not contain {comparison.quoted}"
    elif total == 1:
        reason = f"nearly matches {comparison.quoted}"
    else:
        reason = f"matches {found} of {total} key words in {comparison.quoted}"
    features = comparison.features
    is_distinct = found == total or not _GENERIC_STEMS.issuperset(comparison.overlap.found_stems)
    is_name = comparison.spelling.istitle()
    has_something = (
        (found and (is_distinct or not is_name)) or features["initials"] or features.get("nearest number", 0) > 0.95
    )
    high = 1 if has_something else JUST_WRONG
    return Bounds(0, high, comparison.doubt_or(reason))


def _with_replaced_word(comparison: _Comparison, bounds: Bounds) -> Bounds | None:
    """Limit the probability if the response repeats the answer with one word replaced."""
    hit = comparison.best_hit
    is_certain = hit and hit.accepted and not _is_inexact(hit, comparison.response.text)
    if bounds.high <= _UNSURE or is_certain:
        return None
    change = find_replaced_word(comparison.spelling, comparison.response)
    if not change:
        return None
    reason = f"repeats {comparison.quoted} with {change}"
    reverses_a_bound = all(re.search(words, change.lower()) for words in _OPPOSITE_BOUNDS)
    return Bounds(0, _PROBABLY_WRONG, reason) if reverses_a_bound else Bounds(bounds.low, _UNSURE, reason)


def _without_proof(comparison: _Comparison, bounds: Bounds) -> Bounds | None:
    """Limit the probability for an expected sentence, unless the response has all that it adds to the question.

    The response must also relate those facts in the same way.
    """
    is_short_sentence = comparison.spelling.endswith(".") and comparison.spelling.count(" ") >= 3
    if bounds.high <= _LIKELY or not (is_short_sentence or is_sentence(comparison.spelling)):
        return None
    gap = missing_from_statement(comparison.spelling, comparison.response)
    return Bounds(min(bounds.low, _LIKELY), _LIKELY, gap) if gap else None


def _answer_without_its_reason(comparison: _Comparison) -> Bounds | None:
    """Treat a brief "robbery" as probably right for an expected answer like "Robbery, because he used force"."""
    head, has_reason, _ = fold(comparison.spelling).partition(", because ")
    stems = set(content_words(head))
    given = set(content_words(comparison.response.text[:200]))
    if has_reason and stems and stems <= given and len(given - stems) <= 2:
        return Bounds(_UNSURE, _LIKELY, "gives the expected answer, but not its reason")
    return None


def _identifier(comparison: _Comparison) -> Bounds | None:
    """Compare a long run of digits, such as a telephone number. It is never rounded, but may be written in groups."""
    identifiers = set(_IDENTIFIER.findall(comparison.spelling)) - set(_IDENTIFIER.findall(comparison.response.question))
    if len(identifiers) != 1:
        return None
    given = _IDENTIFIER.findall(_DIGIT_SEPARATOR.sub("", comparison.response.text))
    if identifiers.issubset(given):
        return Bounds(_UNSURE, 1, f"contains the number in {comparison.quoted}")
    return Bounds(0, _PROBABLY_WRONG, f"gives a different number from {comparison.quoted}") if given else None


def _only_the_question(comparison: _Comparison) -> Bounds | None:
    """Count the response as wrong if it adds no word to the question, while the expected sentence adds several."""
    response = comparison.response
    if not comparison.is_sentence or has_chinese(comparison.spelling):
        return None
    asked = set(content_words(fold(response.question)))
    can_be_repeated = " or " in response.question or _POLAR.match(response.question)
    if can_be_repeated or len(set(content_words(fold(comparison.spelling))) - asked) < 3:
        return None
    given = set(content_words(response.text[:1000]))
    return Bounds(0, JUST_WRONG, "only repeats the question") if len(given) > 2 and given <= asked else None


def _other_reason(comparison: _Comparison) -> Bounds | None:
    if not comparison.is_sentence or not gives_another_reason(comparison.spelling, comparison.response):
        return None
    return Bounds(0, JUST_WRONG, "starts with a different reason from the expected one")


_RULES_IN_ORDER = (
    _accepted_hit,
    _answer_without_its_reason,
    _vetoed_hit,
    _yes_or_no,
    _identifier,
    _clashing_fact,
    _contradicting_sentence,
    _other_reason,
    _only_the_question,
    _missing_lone_number,
    _other_choice,
    _inexact_command,
    _lookalike_word,
    _model_number_only,
    _same_first_name,
    _short_chinese_answer,
)


def confidence_bounds(overlap: Overlap, hits: Sequence[Hit], response: ParsedResponse) -> Bounds:
    """Return the range that the rules allow for the model's probability, with the reason for the verdict."""
    comparison = _Comparison(overlap, hits, response)
    ruled = (rule(comparison) for rule in _RULES_IN_ORDER)
    bounds = next(filter(None, ruled), None) or _left_to_the_model(comparison)
    return _with_replaced_word(comparison, bounds) or _without_proof(comparison, bounds) or bounds
