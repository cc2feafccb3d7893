"""Detecting responses that repeat the expected answer but change a key word: a name, a number, a unit or a "not"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from workbench.scoring.matching.cues import sentences
from workbench.scoring.matching.denials import is_denied
from workbench.scoring.matching.normalise import fold, has_chinese
from workbench.scoring.matching.numbers import rounds_to, tokenise
from workbench.scoring.matching.packs import any_word
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.matching.short_answers import find_yes_or_no
from workbench.scoring.matching.units import Unit, unit_after
from workbench.scoring.words import content_words

_WORD = re.compile(r"[\u3400-\u9fff$€£¥]|(?<!\w)--?[a-z][\w-]*|\d+(?:[.,]\d+)*|[^\W\d_\u3400-\u9fff]+(?:['’]t)?")
_NEGATION = re.compile(
    r"(?i)\b(?:not|never|cannot|no(?= \w)|non(?=-)|prohibit\w*|forbid\w*|exclude[sd]?|closed|unavailable)\b|n['’]t\b|"
    + any_word("negation")
)
_YES_OR_NO_QUESTION = re.compile(
    r"(?i)(?:is|are|was|were|do|does|did|has|have|can|may|should|will)\b(?! you (?:tell|say|expl))(?!.* or )"
)
_AMOUNT_IN_CONTEXT = re.compile(r"\b([a-z]+ [a-z]+ [$€£]?)(\d+)(%? [a-z]+)")
_VERSION = re.compile(r"\d+(?:\.\d+){2,}")
_TITLES = frozenset(["mr", "ms", "mrs", "dr", "prof", "professor", "sir", "president"])
_SCALES = frozenset(["thousand", "million", "billion", "trillion"])
_CURRENCIES = frozenset("$€£¥")
_OPPOSITE_STEMS = """increas/decreas higher/lower rose/fell rise/fall more/less before/after enabl/disabl includ/exclud
allow/forbid allow/prohibit north/south east/west hyper/hypo minim/maxim import/export profit/loss gain/loss
full/partial least/most increas/fell rose/decreas"""
_OPPOSITES = [pair.split("/") for pair in _OPPOSITE_STEMS.split()]
_NEGATING_PREFIXES = ("un", "non", "dis", "ir", "in", "im", "il")
_MIN_SHARE_IN_ORDER = 0.6  # the share of the expected answer's words that an echo has in the same order
_MAX_ANSWER_WORDS = 60
_MAX_RESPONSE_LENGTH = 3000  # characters
_MIN_SENTENCE_WORDS = 5
_MAX_REPLACED_WORDS = 3


class _Words(NamedTuple):
    written: list[str]
    lowered: list[str]


class _Meaning(NamedTuple):
    """A rough summary of a sentence: its number of negations, and the stems of its content words."""

    negations: int
    stems: set[str]


class _Echo(NamedTuple):
    """A sentence of the response that follows the expected answer closely."""

    sentence: str
    words: list[str]
    alignment: SequenceMatcher[str]


class _Replacement(NamedTuple):
    """Some words of the expected answer, and the words that an echo has in their place, as written."""

    old_words: list[str]
    new_words: list[str]
    replaces_name: bool


@lru_cache(maxsize=2048)
def _split_words(text: str) -> _Words:
    written = _WORD.findall(text)
    return _Words(written, [word.lower() for word in written])


def _meaning_of(text: str) -> _Meaning:
    stems = set(content_words(fold(_NEGATION.sub(" ", text))))
    return _Meaning(len(_NEGATION.findall(text)), stems - {"ca", "wo"})  # what is left of "can't" and "won't"


def _are_opposites(expected: str, given: str) -> bool:
    if len(expected) > 4:
        for prefix in _NEGATING_PREFIXES:
            if expected == prefix + given or given == prefix + expected:
                return True
    for left, right in _OPPOSITES:
        if expected.startswith(left) and given.startswith(right):
            return True
        if expected.startswith(right) and given.startswith(left):
            return True
    return False


def _unit_after_first_word(text: str) -> Unit | None:
    first_word, _, _ = text.partition(" ")
    return unit_after(text, len(first_word))


def _mentions_value(value: Decimal, text: str) -> bool:
    """Return whether folded `text` contains this number anywhere, exactly or rounded."""
    for token in tokenise(text[:_MAX_RESPONSE_LENGTH]):
        for given in (token.value, token.mantissa):
            if given is None:
                continue
            if given == value or rounds_to(given, value) or rounds_to(value, given):
                return True
    return False


def _is_other_number(replacement: _Replacement, old: str, new: str, old_value: Decimal, text: str) -> bool:
    if len(replacement.old_words) != len(replacement.new_words):
        return False
    if _unit_after_first_word(old) != _unit_after_first_word(new):
        return False  # "30 days" may well be "one month"
    if len(old) > 1 and (new.startswith(old) or new.endswith(old)):
        return False  # a footnote's number is stuck to it, or a year is written out
    return not _mentions_value(old_value, text)


def _is_other_name(replacement: _Replacement, old: str, new: str, question: str) -> bool:
    if old[0] == new[0] or old in new or new in old:
        return False
    if has_chinese(old):
        # Without capitals to go by, several characters are a name if the question asks who or where.
        has_several_characters = len(replacement.old_words) > 1 and len(replacement.new_words) > 1
        asks_for_name = bool(re.search("[谁哪]", question))
        return has_several_characters and asks_for_name and "".join(replacement.old_words) not in question
    if not replacement.replaces_name or old in _TITLES:
        return False
    is_capitalised = all(word[0].isupper() for word in replacement.new_words)
    question_words = set(_split_words(question).lowered) - {"a"}
    return is_capitalised and question_words.isdisjoint(new.split())


def _describe_replacement(replacement: _Replacement, response: ParsedResponse) -> str | None:
    """Describe what the echo has instead of the expected words. Return None if the change does not matter."""
    old = fold(" ".join(replacement.old_words))
    new = fold(" ".join(replacement.new_words))
    question = fold(response.question)
    mentions = re.finditer(rf"(?<![\w.-]){re.escape(old)}(?!\w)", response.text)
    if any(not is_denied(response.text, *mention.span(), question) for mention in mentions):
        return None  # the response has the expected words elsewhere
    if _are_opposites(fold(replacement.old_words[0]), fold(replacement.new_words[0])):
        return "the opposite meaning"

    are_flags = old[0] == new[0] == "-"
    are_versions = _VERSION.fullmatch(old) and _VERSION.fullmatch(new)
    if are_flags or are_versions:
        return "a different flag or version"
    if {old, new} <= _SCALES or {old, new} <= _CURRENCIES:
        return None if old in question else "a different unit"
    if old[0] in _CURRENCIES or new[0] in _CURRENCIES:
        return None

    if not (tokenise(old) and tokenise(new)):  # a letter that folds to punctuation, such as an ʻokina
        return None
    old_value = tokenise(old)[0].value
    new_value = tokenise(new)[0].value
    if old_value is not None and new_value is not None:
        return "a different number" if _is_other_number(replacement, old, new, old_value, response.text) else None

    old_unit = unit_after(old, 0)
    new_unit = unit_after(new, 0)
    if old_unit and new_unit and old_unit != new_unit:
        return "a different unit"
    return "a different name" if _is_other_name(replacement, old, new, question) else None


def _is_name(words: list[str], start: int, end: int) -> bool:
    """Return whether `words[start:end]` is a name, or part of one, going by its capitals."""
    if len(words) >= _MIN_SENTENCE_WORDS:
        is_only_first_word = end == 1  # which has a capital anyway
        return not is_only_first_word and all(word[0].isupper() for word in words[start:end])
    if len(words) == 2 and start == 1 and len(words[1]) == 1:  # the B of "hepatitis B"
        return True
    return all(word[0].isupper() for word in words)


def _find_echoes(expected: list[str], response: str) -> Iterator[_Echo]:
    """Yield the response's sentences that have most of the expected words, in order, and not too many others."""
    distinct = set(expected)
    max_words = 3 * len(expected) + 6
    min_shared = _MIN_SHARE_IN_ORDER * len(distinct) - 0.5
    min_in_order = max(1, _MIN_SHARE_IN_ORDER * len(expected) - 0.5)
    for start, end in sentences(response[:_MAX_RESPONSE_LENGTH]):
        sentence = response[start:end]
        words = _split_words(sentence)
        if len(words.lowered) > max_words or len(distinct.intersection(words.lowered)) < min_shared:
            continue
        alignment = SequenceMatcher(None, expected, words.lowered, autojunk=False)
        in_order = sum(block.size for block in alignment.get_matching_blocks())
        if in_order >= min_in_order:
            yield _Echo(sentence, words.written, alignment)


def _replacements(expected: list[str], echo: _Echo) -> Iterator[_Replacement]:
    """Yield the places where the echo has a few other words in place of a few expected ones."""
    is_sentence = len(expected) >= _MIN_SENTENCE_WORDS
    for operation, old_start, old_end, new_start, new_end in echo.alignment.get_opcodes():
        if operation != "replace":
            continue
        old_words = expected[old_start:old_end]
        new_words = echo.words[new_start:new_end]
        if len(expected) == 2:  # the words around a name are no part of it
            new_words = new_words[-1:] if old_start == 0 else new_words[:1]
        max_new_words = _MAX_REPLACED_WORDS if is_sentence else len(old_words)
        if len(old_words) <= _MAX_REPLACED_WORDS and len(new_words) <= max_new_words:
            yield _Replacement(old_words, new_words, _is_name(expected, old_start, old_end))


def _differ_only_by_negation(spelling: str, sentence: str) -> bool:
    expected = _meaning_of(spelling)
    given = _meaning_of(sentence)
    return expected.negations + given.negations == 1 and expected.stems == given.stems


def _describe_change(spelling: str, echo: _Echo, response: ParsedResponse) -> str | None:
    """Describe the first change in the echo that contradicts the expected answer."""
    expected = _split_words(spelling).written
    last_word = re.search(rf"\b{re.escape(fold(expected[-1]))}\b", response.text)
    if last_word and is_denied(response.text, *last_word.span(), "") and not _NEGATION.search(spelling):
        return f'a negation of "{expected[-1]}"'
    if len(expected) >= _MIN_SENTENCE_WORDS and _differ_only_by_negation(spelling, echo.sentence):
        return "the opposite meaning"
    for replacement in _replacements(expected, echo):
        if description := _describe_replacement(replacement, response):
            return description
    return None


def _has_opposite_instead(expected: str, response: str) -> bool:
    """Return whether the response replaces the word with a similar opposite, like "hypotension" for "hypertension"."""
    words = _split_words(response[:_MAX_RESPONSE_LENGTH]).lowered
    if expected in words:
        return False
    return any(word[-4:] == expected[-4:] and _are_opposites(expected, word) for word in words)


def _other_amount(spelling: str, response: ParsedResponse) -> str | None:
    """Find a number of the expected answer that the response replaces between the very same words."""
    for before, number, after in _AMOUNT_IN_CONTEXT.findall(fold(spelling))[:10]:
        given = re.search(rf"\b{re.escape(before)}(\d[\d.,]*){re.escape(after)}\b", response.text)
        if given and not _mentions_value(Decimal(number), response.text):
            return "a different number"
    return None


def find_contradiction(spelling: str, response: ParsedResponse) -> str | None:
    """Describe what the response changes, such as "a different name", if every echo of the answer contradicts it."""
    expected = _split_words(spelling).lowered
    if change := _other_amount(spelling, response):
        return change
    if not expected or len(expected) > _MAX_ANSWER_WORDS:
        return None
    if len(expected) == 1:
        return "the opposite meaning" if _has_opposite_instead(expected[0], response.original) else None
    change = None
    for echo in _find_echoes(expected, response.original):
        change = _describe_change(spelling, echo, response)
        if change is None:
            return None
    return change


def _replaced_word(expected: list[str], echo: _Echo, response: ParsedResponse) -> str | None:
    for replacement in _replacements(expected, echo):
        old_stems = content_words(fold(" ".join(replacement.old_words)))
        new_stems = content_words(fold(" ".join(replacement.new_words)))
        if old_stems and new_stems and not any(stem in response.text for stem in old_stems):
            return f'"{" ".join(replacement.new_words)}" instead of "{" ".join(replacement.old_words)}"'
    return None


def find_replaced_word(spelling: str, response: ParsedResponse) -> str | None:
    """Describe the content word that every echo of the answer replaces.

    The new word may be a synonym or an opposite.
    """
    expected = _split_words(spelling)
    if not 1 < len(expected.written) <= _MAX_ANSWER_WORDS:
        return None
    echoes = _find_echoes(expected.lowered, response.original)
    changes = [_replaced_word(expected.written, echo, response) for echo in echoes]
    return changes[0] if changes and all(changes) else None


def _expects_yes(spelling: str, question: str) -> bool | None:
    """Return whether the expected answer says yes, directly or by restating the question.

    Return None if it says neither yes nor no.
    """
    if explicit := find_yes_or_no(fold(spelling[:12])):
        return explicit.is_yes
    answer = _meaning_of(spelling)
    asked = _meaning_of(question)
    says_enough = len(answer.stems) + answer.negations > 1
    if says_enough and answer.stems <= asked.stems and not asked.negations:
        return not answer.negations
    return None


def agrees_on_yes_or_no(spelling: str, response: ParsedResponse) -> bool | None:
    """Return whether the response's opening yes or no agrees with an expected sentence, or None if not applicable."""
    opens_with_yes_or_no = re.match(r"(?i)(?:yes|no)[,.] ", spelling)
    if not opens_with_yes_or_no and not _YES_OR_NO_QUESTION.match(response.question.strip()):
        return None
    given = find_yes_or_no(response.text[:200])
    if given is None or given.start > 3:
        return None
    expects_yes = _expects_yes(spelling, response.question)
    if expects_yes is None:
        return None
    return given.is_yes == expects_yes
