"""Short answers that rules decide without the fitted model: a choice's letter, yes or no, a small count, and code."""

import re
from itertools import islice
from typing import NamedTuple

from workbench.records import Span
from workbench.scoring.matching.choices import options_of, read_selection
from workbench.scoring.matching.denials import is_denied
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import PACKS, any_word

_CHOICE_LETTERS = re.compile(r"\(?[A-J][).]?|[A-J](?:(?:, ?| and )[A-J])+")
_IS_YES = {"yes": True, "true": True, "no": False, "false": False}
_IS_YES |= {word: word in pack.words.yes for pack in PACKS.values() for word in (*pack.words.yes, *pack.words.no)}
_INFORMAL_IS_YES = dict.fromkeys(("yep", "yeah", "correct", "absolutely", "certainly", "indeed", "of course"), True)
_INFORMAL_IS_YES |= dict.fromkeys(
    ("nope", "incorrect", "unfortunately not", "not at all", "absolutely not", "it doesn't", "it isn't"), False
)
_YES_OR_NO = (
    rf"({'|'.join(sorted(_IS_YES, key=len, reverse=True))})"
    r"(?![a-z-]| (?:doubt|one|longer|information|mention|specific|documents?|passages?)\b)"
)
# "The answer is yes", or "actually, no."
_STATED_YES_OR_NO = re.compile(
    r"(?i)(?:(?:answer|verdict|statement|claim)(?: is| would be)?[\s:*_\"']*|\b(?:actually|wait),? (?=\w+[,.]))"
    + _YES_OR_NO
)
# "Yes," at the start of a sentence or a clause
_LEADING_YES_OR_NO = re.compile(
    rf"(?i)(?:^|[.!,:\n]|\bso )[\s*_\"'¡]{{0,8}}{_YES_OR_NO}"
    r"(?=[*_\"'的]*(?:[,.;:!\n，。]| [-–—(]|\s*$| (?:it|they|he|she|there|both)\b))"
)
_NEGATION = re.compile(
    rf"\b(?:not|(?<!with )no(?! (?:extra|additional))|neither|never|only(?! on| if| when)|lacks?|exclude[sd])\b"
    rf"|n't\b|{any_word('negation')}"
)
# Words of four letters or more, and overlapping pairs of Chinese characters
_CONTENT_WORD = re.compile(r"(?=(\b[a-z]{4,}|[\u3400-\u9fff]{2}))")
_TIMES_IN_WORDS = {"1": "once", "one": "once", "2": "twice", "two": "twice"}
_NONE = re.compile(r"(?i)\W*(?:there (?:are|were|is|was) )?(none(?=\W*$)|(?<= )no(?= \w+\W*$))")
# A flag, a path, a version, an identifier with underscores, or an email address
_HYPHENS = str.maketrans("‐‑‒−", "----")
_CODE = re.compile(
    r"--?[a-zA-Z][\w-]*(?:=\S+)?|(?:~|\.{0,2}|[A-Za-z]:|%\w+%|\$\w+)[/\\][\w.~/\\ -]*\w/?"
    r"|v?\d+(?:\.\d+){2,}[\w.+-]*|[A-Za-z]+(?:_\w+)+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
)
_DOTTED_DATE_OR_NUMBER = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d|\d{1,3}(?:\.\d{3})+")


class Ruling(NamedTuple):
    """A rule's decision on one part of the expected answer."""

    confidence: float
    """The probability that the response is right."""
    reason: str
    spans: tuple[Span, ...] = ()
    """What to highlight in the original response."""


class YesOrNo(NamedTuple):
    is_yes: bool
    start: int
    end: int


def find_yes_or_no(text: str) -> YesOrNo | None:
    """Find an explicit yes or no: the last that is stated as the answer, else the first that opens a clause."""
    stripped = text.lstrip()
    stated = list(_STATED_YES_OR_NO.finditer(stripped))
    match = stated[-1] if stated else _LEADING_YES_OR_NO.search(stripped)
    if match is None:
        return None
    indent = len(text) - len(stripped)
    is_yes = _IS_YES.get(match[1].casefold(), True)
    return YesOrNo(is_yes, indent + match.start(1), indent + match.end(1))


def _letters_in(spelling: str, options: dict[str, str]) -> set[str]:
    """Return the letters of an expected answer like "B" or "A, C".

    Lower case counts only if the question has options.
    """
    if options and len(spelling) < 4:
        spelling = spelling.upper()
    if not _CHOICE_LETTERS.fullmatch(spelling):
        return set()
    return set(re.findall(r"\b[A-J]\b", spelling))


def _options_worded_as(spelling: str, options: dict[str, str]) -> set[str]:
    """Return the letters of the options that have the words of an expected answer like "trout" or "A) trout"."""
    words = re.sub(r"^\(?[A-Ja-j][).:] ", "", spelling).strip(" .").casefold()
    return {letter for letter, option in options.items() if option.casefold() == words}


def _rule_on_choice(spelling: str, options: dict[str, str], text: str) -> Ruling | None:
    """Rule on a multiple-choice answer, which may be one or more letters, an option's words, or both."""
    letters = _letters_in(spelling, options)
    expected = letters or _options_worded_as(spelling, options)
    if not expected:
        return None
    if len(expected) > 1 and not (options and letters):
        return None
    selection = read_selection(text, options)
    if not letters and not selection.is_explicit:
        return None  # the option's words are then matched like any other answer

    chosen = selection.spans.keys()
    spans = tuple(selection.spans.values())
    expected_list = ", ".join(sorted(expected))
    if chosen == expected:
        confidence = 0.99 if selection.is_explicit else 0.9
        return Ruling(confidence, f"chooses {expected_list}", spans)
    if chosen > expected:
        if selection.is_explicit:
            return Ruling(0.3, "chooses more than one option", spans)
        return Ruling(0.4, "mentions more than one option", spans)
    if not chosen:
        return Ruling(0.02, "does not choose an option")
    return Ruling(0.02, f"chooses {', '.join(chosen)}, not {expected_list}", spans)


def _yes_or_no_word(is_yes: bool) -> str:
    return "yes" if is_yes else "no"


def _rule_on_yes_or_no(expects_yes: bool, question: str, text: str) -> Ruling:
    if re.search(r"(?i)\byes (?:and|or) no\b", text):
        return Ruling(0.3, "says both yes and no")

    if explicit := find_yes_or_no(text):
        confidence = 0.99 if explicit.is_yes == expects_yes else 0.01
        span = (explicit.start, explicit.end)
        return Ruling(confidence, f"says {_yes_or_no_word(explicit.is_yes)}", (span,))

    first_sentence = fold(re.split(r"[.\n。]", text.strip())[0])
    first_phrase = re.split("[,!]", first_sentence)[0]
    if first_phrase in _INFORMAL_IS_YES:
        is_yes = _INFORMAL_IS_YES[first_phrase]
        confidence = 0.9 if is_yes == expects_yes else 0.1
        return Ruling(confidence, f"says {_yes_or_no_word(is_yes)} informally")

    return _rule_on_restatement(expects_yes, question, first_sentence)


def _rule_on_restatement(expects_yes: bool, question: str, sentence: str) -> Ruling:
    """Read a folded sentence that repeats words of the question as a yes, or as a no if it is negated."""
    shared_words = set(_CONTENT_WORD.findall(sentence)) & set(_CONTENT_WORD.findall(fold(question)))
    if not shared_words:
        return Ruling(0.25, "says neither yes nor no")
    first_clause = re.split(r" and (?:do|does|is|are)", sentence)[0]
    affirms = _NEGATION.search(first_clause) is None
    confidence = 0.65 if affirms == expects_yes else 0.35
    verb = "agree" if affirms else "disagree"
    return Ruling(confidence, f"says neither yes nor no, but seems to {verb}")


def _rule_on_count_in_words(spelling: str, text: str) -> Ruling | None:
    """Accept "none" for 0, "once" for 1 and "twice" for 2."""
    if spelling == "0":
        match = _NONE.match(text)
        return Ruling(0.96, "says that there are none", (match.span(1),)) if match else None
    times = _TIMES_IN_WORDS.get(spelling.lower())
    if times is None:
        return None
    match = re.search(rf"\b{times}\b(?=[,.]|$)", text)
    return Ruling(0.96, f'says "{times}"', (match.span(),)) if match else None


def _code_pattern(code: str) -> re.Pattern[str]:
    """Return a pattern for the whole code.

    A version's "v" and a final slash are optional. Case matters only in flags.
    """
    bare = re.sub(r"^v(?=\d)", "", code).rstrip("/")
    # In JSON a backslash is doubled, and a NUL holds the second one's place.
    escaped = re.escape(bare).replace("\\\\", "\\\\\0?")
    flags = re.NOFLAG if code.startswith("-") else re.IGNORECASE
    return re.compile(rf"(?<![\w/.-])v?{escaped}/?(?![\w-]|[./]\w)", flags)


def _rule_on_code(code: str, question: str, text: str) -> Ruling:
    matches = list(islice(_code_pattern(code).finditer(text), 20))
    if not matches:
        return Ruling(0.03, f'does not contain the exact text "{code}"')
    for match in matches:
        start, end = match.span()
        before = text[max(0, start - 40) : start].lower()
        after = text[end : end + 40].lower()
        if before.endswith("either ") and after.startswith(" or "):
            return Ruling(0.4, f'offers "{code}" as one of several guesses', (match.span(),))
        context = f"{before}.{after}"  # the dot stands for the code
        if not is_denied(context, len(before), len(before) + 1, question.lower()):
            return Ruling(0.98, f'contains "{code}"', (match.span(),))
    return Ruling(0.25, f'mentions "{code}" only to deny it', (matches[0].span(),))


def _rule_on_spelling(spelling: str, options: dict[str, str], question: str, text: str) -> Ruling | None:
    if ruling := _rule_on_choice(spelling, options, text):
        return ruling
    word = spelling.lower().rstrip(".。")
    if word in _IS_YES:
        return _rule_on_yes_or_no(_IS_YES[word], question, text)
    if ruling := _rule_on_count_in_words(spelling, text):
        return ruling
    spelling = spelling.translate(_HYPHENS)
    if _CODE.fullmatch(spelling) and not _DOTTED_DATE_OR_NUMBER.fullmatch(spelling):
        return _rule_on_code(spelling, question, text.translate(_HYPHENS))
    return None


def rule_on_short_answer(spellings: tuple[str, ...], question: str, text: str) -> Ruling | None:
    """Return the most favourable ruling on any spelling, or None to leave this part of the answer to the fitted model.

    If some spelling is not a short answer, only a ruling that the response is certainly right counts.
    """
    options = options_of(question)
    rulings = []
    for spelling in spellings:
        if ruling := _rule_on_spelling(spelling.strip(" `"), options, question, text):
            rulings.append(ruling)
    if not rulings:
        return None
    best = max(rulings)
    if len(rulings) == len(spellings) or best.confidence > 0.95:
        return best
    return None
