"""Answers of one token, which only their own rules can read: a choice's letter, yes or no, and code."""

import re
from itertools import islice
from typing import NamedTuple

from workbench.records import Span
from workbench.scoring.matching.choices import chosen_in, options_of
from workbench.scoring.matching.denials import is_denied
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import PACKS, any_word

_LETTERS = re.compile(r"\(?[A-J][).]?|[A-J](?:(?:, ?| and )[A-J])+")
_POLES = {"yes": True, "true": True, "no": False, "false": False}
_POLES |= {word: word in pack.words.yes for pack in PACKS.values() for word in (*pack.words.yes, *pack.words.no)}
_BRIEF = dict.fromkeys(("yep", "yeah", "correct", "absolutely", "certainly", "indeed", "of course"), True)
_BRIEF |= dict.fromkeys(
    ("nope", "incorrect", "unfortunately not", "not at all", "absolutely not", "it doesn't", "it isn't"), False
)
_POLE = (
    rf"({'|'.join(sorted(_POLES, key=len, reverse=True))})"
    r"(?![a-z-]| (?:doubt|one|longer|information|mention|specific|documents?|passages?)\b)"
)
_STATED_POLE = re.compile(
    rf"(?i)(?:(?:answer|verdict|statement|claim)(?: is| would be)?[\s:*_\"']*|\b(?:actually|wait),? (?=\w+[,.])){_POLE}"
)
_LEADING_POLE = re.compile(
    rf"(?i)(?:^|[.!,:\n]|\bso )[\s*_\"'¡]{{0,8}}{_POLE}"
    r"(?=[*_\"'的]*(?:[,.;:!\n，。]| [-–—(]|\s*$| (?:it|they|he|she|there|both)\b))"
)
_NEGATION = re.compile(
    rf"\b(?:not|(?<!with )no(?! (?:extra|additional))|neither|never|only(?! on| if| when)|lacks?|exclude[sd])\b"
    rf"|n't\b|{any_word('negation')}"
)
_TELLING = re.compile(r"(?=(\b[a-z]{4,}|[\u3400-\u9fff]{2}))")
_TIMES = {"1": "once", "one": "once", "2": "twice", "two": "twice"}
_NONE = re.compile(r"(?i)\W*(?:there (?:are|were|is|was) )?(none(?=\W*$)|(?<= )no(?= \w+\W*$))")
_CODE = re.compile(
    r"--?[a-zA-Z][\w-]*(?:=\S+)?|(?:~|\.{0,2}|[A-Za-z]:|%\w+%|\$\w+)[/\\][\w.~/\\ -]*\w/?"
    r"|v?\d+(?:\.\d+){2,}[\w.+-]*|[A-Za-z]+(?:_\w+)+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
)


class Call(NamedTuple):
    """What a rule makes of the response."""

    confidence: float
    reason: str
    spans: tuple[Span, ...] = ()


def _choice(spelling: str, options: dict[str, str], text: str) -> Call | None:
    """The answer may be a letter or several, an option's own words, or both."""
    by_letter = _LETTERS.fullmatch(spelling.upper() if options and len(spelling) < 4 else spelling)
    worded = re.sub(r"^\(?[A-Ja-j][).:] ", "", spelling).strip(" .").casefold()
    wanted = (
        set(re.findall(r"\b[A-J]\b", by_letter[0]))
        if by_letter
        else {letter for letter, words in options.items() if words.casefold() == worded}
    )
    if not wanted or (len(wanted) > 1 and not (options and by_letter)):
        return None
    chosen, plainly = chosen_in(text, options)
    if not (by_letter or plainly):  # its words are then read like any answer's
        return None
    letters, spans = ", ".join(sorted(wanted)), tuple(chosen.values())
    if chosen.keys() == wanted:
        return Call(0.99 if plainly else 0.9, f"chooses {letters}", spans)
    if chosen.keys() > wanted:
        return Call(
            0.3 if plainly else 0.4, "gives more than one choice" if plainly else "names more than one choice", spans
        )
    return Call(0.02, f"chooses {', '.join(chosen)}, not {letters}" if chosen else "names no choice", spans)


def pole_of(text: str) -> tuple[bool, Span] | None:
    """Whether the text says yes or no in so many words, and where."""
    skipped = len(text) - len(text := text.lstrip())
    hit = next(reversed(list(_STATED_POLE.finditer(text))), None) or _LEADING_POLE.search(text)
    return (_POLES.get(hit[1].casefold(), True), (hit.start(1) + skipped, hit.end(1) + skipped)) if hit else None


def _yes_or_no(wanted: bool, question: str, text: str) -> Call:
    if re.search(r"(?i)\byes (?:and|or) no\b", text):
        return Call(0.3, "says both yes and no")
    if said := pole_of(text):
        return Call(0.99 if said[0] == wanted else 0.01, f"says {'yes' if said[0] else 'no'}", (said[1],))
    opening = fold(re.split(r"[.\n。]", text.strip())[0])
    if (brief := _BRIEF.get(re.split("[,!]", opening)[0])) is not None:
        return Call(0.9 if brief == wanted else 0.1, f"says {'yes' if brief else 'no'}, in other words")
    if not set(_TELLING.findall(opening)) & set(_TELLING.findall(fold(question))):
        return Call(0.25, "says neither yes nor no")
    denies = _NEGATION.search(re.split(r" and (?:do|does|is|are)", opening)[0]) is not None
    return Call(
        0.65 if denies != wanted else 0.35, f"says neither yes nor no, but seems to {'deny' if denies else 'affirm'} it"
    )


def _code(wanted: str, question: str, text: str) -> Call:
    bare = re.escape(re.sub(r"^v(?=\d)", "", wanted).rstrip("/"))
    bare = bare.replace("\\\\", "\\\\\0?")  # in JSON a backslash is doubled, and a NUL holds the second's place
    pattern = re.compile(rf"(?<![\w/.-])v?{bare}/?(?![\w-]|[./]\w)", 0 if wanted[0] == "-" else re.IGNORECASE)
    hits = list(islice(pattern.finditer(text), 20))
    for hit in hits:
        before, after = text[max(0, hit.start() - 40) : hit.start()].lower(), text[hit.end() : hit.end() + 40].lower()
        if before.endswith("either ") and after.startswith(" or "):
            return Call(0.4, f'offers "{wanted}" as one guess among others', (hit.span(),))
        if not is_denied(f"{before}.{after}", len(before), len(before) + 1, question.lower()):
            return Call(0.98, f'holds "{wanted}"', (hit.span(),))
    if hits:
        return Call(0.25, f'names "{wanted}" only to deny it', (hits[0].span(),))
    return Call(0.03, f'lacks "{wanted}", which must be exact')


def call_token(spellings: tuple[str, ...], question: str, text: str) -> Call | None:
    """None if the answer is not one of these kinds."""
    calls, options = [], options_of(question)
    for spelling in (one.strip(" `") for one in spellings):
        if choice := _choice(spelling, options, text):
            calls.append(choice)
        elif (word := spelling.lower().rstrip(".。")) in _POLES:
            calls.append(_yes_or_no(_POLES[word], question, text))
        elif spelling == "0" and (none := _NONE.match(text)):
            calls.append(Call(0.96, "says that there are none", (none.span(1),)))
        elif (times := _TIMES.get(spelling.lower())) and (said := re.search(rf"\b{times}\b(?=[,.]|$)", text)):
            calls.append(Call(0.96, f'says "{times}"', (said.span(),)))
        elif _CODE.fullmatch(spelling) and not re.fullmatch(
            r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d|\d{1,3}(?:\.\d{3})+", spelling
        ):
            calls.append(_code(spelling, question, text))
    best = max(calls, default=None)
    return best if best and (len(calls) == len(spellings) or best.confidence > 0.95) else None
