"""A response that repeats a reference, and changes the word that decides: a name, a number, a unit, or a "not"."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from workbench.scoring.features import content_words
from workbench.scoring.matching.cues import sentences
from workbench.scoring.matching.measures import measure_at
from workbench.scoring.matching.normalise import fold, has_chinese
from workbench.scoring.matching.numbers import rounds_to, tokenise
from workbench.scoring.matching.packs import any_word
from workbench.scoring.matching.tokens import pole_of

_WORD = re.compile(r"[\u3400-\u9fff$€£¥]|(?<!\w)--?[a-z][\w-]*|\d+(?:[.,]\d+)*|[^\W\d_\u3400-\u9fff]+(?:['’]t)?")
_NEGATIVE = re.compile(
    r"(?i)\b(?:not|never|cannot|no(?= \w)|non(?=-)|prohibit\w*|forbid\w*|exclude[sd]?|closed|unavailable)\b|n['’]t\b|"
    + any_word("negation")
)
_YES_OR_NO = re.compile(
    r"(?i)(?:is|are|was|were|do|does|did|has|have|can|may|should|will)\b(?! you (?:tell|say|expl))(?!.* or )"
)
_TITLES = frozenset(["mr", "ms", "mrs", "dr", "prof", "professor", "sir", "president"])
_SCALES = frozenset(["thousand", "million", "billion", "trillion"])
_CURRENCIES = frozenset("$€£¥")
_PAIRS = """increas/decreas higher/lower rose/fell rise/fall more/less before/after enabl/disabl includ/exclud
allow/forbid allow/prohibit north/south east/west hyper/hypo minim/maxim import/export profit/loss gain/loss
full/partial least/most increas/fell rose/decreas"""
_OPPOSITES = [pair.split("/") for pair in _PAIRS.split()]
_ALIKE = 0.6  # the share of the reference's words that must stand in the same order
_LONGEST = 60  # words


def _opposed(ours: str, theirs: str) -> bool:
    prefixed = any(
        a == prefix + b for a, b in ((ours, theirs), (theirs, ours)) for prefix in ("un", "non", "dis", "ir")
    )
    return (prefixed and len(ours) > 4) or any(
        ours.startswith(a) and theirs.startswith(b) for pair in _OPPOSITES for a, b in (pair, pair[::-1])
    )


def _about_the_same_unit(old: str, new: str) -> bool:
    """ "30 days" may well be "one month"."""
    ours, theirs = (measure_at(text, len(text.partition(" ")[0])) for text in (old, new))
    return ours == theirs


def _swap(ours: list[str], theirs: list[str], response: str, question: str, named: bool) -> str | None:
    """What kind of thing stands in place of `ours`, if that decides. The response and the question are folded."""
    old, new = fold(" ".join(ours)), fold(" ".join(theirs))
    if re.search(rf"(?<![\w.-]){re.escape(old)}(?!\w)", response):
        return None
    if _opposed(fold(ours[0]), fold(theirs[0])):
        return "the opposite"
    if old[0] == new[0] == "-" or all(re.fullmatch(r"\d+(?:\.\d+){2,}", one) for one in (old, new)):
        return "another flag or version"
    if {old, new} <= _SCALES or {old, new} <= _CURRENCIES:
        return None if old in question else "another unit"
    if _CURRENCIES & {old[0], new[0]}:
        return None
    a, b = tokenise(old)[0].value, tokenise(new)[0].value
    if a is not None and b is not None:
        if (
            len(ours) != len(theirs)
            or not _about_the_same_unit(old, new)
            or (len(old) > 1 and (new.startswith(old) or new.endswith(old)))
        ):
            return None  # a footnote's number is stuck to it, or a year is written out
        found = (n for one in tokenise(response[:3000]) for n in (one.value, one.mantissa) if n is not None)
        return None if any(one == a or rounds_to(one, a) or rounds_to(a, one) for one in found) else "another number"
    if (unit := measure_at(old, 0)) and (other := measure_at(new, 0)) and unit != other:
        return "another unit"
    if has_chinese(old):
        named = len(ours) > 1 < len(theirs) and bool(re.search("[谁哪]", question)) and "".join(ours) not in question
    else:
        named = (
            named
            and old not in _TITLES
            and all(word[0].isupper() for word in theirs)
            and not set(new.split()) & set(_words(question)[1]) - {"a"}
        )
    return "another name" if named and old[0] != new[0] and old not in new and new not in old else None


def _is_name(written: list[str], start: int, end: int) -> bool:
    """In a sentence, any capital but the first. In a few words, only where all have one."""
    if len(written) > 4 and end == 1:
        return False
    within = written[start:end] if len(written) > 4 else written
    return all(word[0].isupper() or (len(written) == 2 and start and len(written[1]) == 1) for word in within)


@lru_cache(maxsize=2048)
def _words(text: str) -> tuple[list[str], list[str]]:
    written = _WORD.findall(text)
    return written, [word.lower() for word in written]


def _echoes(wanted: list[str], response: str) -> Iterator[tuple[str, list[str], SequenceMatcher[str]]]:
    """The response's sentences that follow the reference closely."""
    for start, end in sentences(response[:3000]):
        written, said = _words(response[start:end])
        if len(said) <= 3 * len(wanted) + 6 and len(set(said) & set(wanted)) >= _ALIKE * len(set(wanted)) - 0.5:
            matcher = SequenceMatcher(None, wanted, said, autojunk=False)
            if sum(block.size for block in matcher.get_matching_blocks()) >= max(1, _ALIKE * len(wanted) - 0.5):
                yield response[start:end], written, matcher


def _sense(text: str) -> tuple[int, set[str]]:
    """How often it negates, and what it speaks of."""
    return len(_NEGATIVE.findall(text)), set(content_words(fold(_NEGATIVE.sub(" ", text)))) - {"ca", "wo"}


def agrees_on_yes_or_no(spelling: str, question: str, text: str) -> bool | None:
    """Where the reference answers a yes-or-no question in a sentence, and the folded response opens with either."""
    if not _YES_OR_NO.match(question.strip()) or not (said := pole_of(text[:200])) or said[1][0] > 3:
        return None
    if stated := pole_of(fold(spelling[:12])):
        return said[0] == stated[0]
    (negations, words), (asked_negations, asked) = _sense(spelling), _sense(question)
    restates = len(words) + negations > 1 and words <= asked and not asked_negations
    return said[0] != bool(negations) if restates else None


def contradiction(spelling: str, question: str, response: str, folded: str) -> str | None:
    """In words, if every sentence that echoes the reference contradicts it."""
    written, wanted = _words(spelling)
    if len(wanted) == 1 and wanted[0] not in _words(response[:3000])[1]:
        near = (word for word in _words(response[:3000])[1] if word[-4:] == wanted[0][-4:])
        return "the opposite" if any(_opposed(wanted[0], word) for word in near) else None
    found = None
    for sentence, said, matcher in _echoes(wanted, response) if 1 < len(wanted) <= _LONGEST else ():
        (ours_negated, ours_words), (negated, words) = _sense(spelling), _sense(sentence)
        flipped = len(wanted) > 4 and ours_negated + negated == 1 and ours_words == words
        changes = [(written[a:b], said[c:d], a) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal"]
        if len(wanted) == 2:  # the words around a name are no part of it
            changes = [(ours, theirs[:1] if place else theirs[-1:], place) for ours, theirs, place in changes]
        swaps = (
            _swap(ours, theirs, folded, fold(question), _is_name(written, place, place + len(ours)))
            for ours, theirs, place in changes
            if 0 < len(ours) <= 3 and 0 < len(theirs) <= max(3 * (len(wanted) > 4), len(ours))
        )
        if not (found := "the opposite" if flipped else next(filter(None, swaps), None)):
            return None
    return found
