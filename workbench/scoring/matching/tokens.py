"""Answers of one token, which only their own rules can read: a choice's letter, yes or no, and code."""

import re
from typing import NamedTuple

from workbench.records import Span
from workbench.scoring.matching.normalise import fold

_LETTER = re.compile(r"\(?([A-J])[).]?")
_OPTION = re.compile(r"(?<!\w)\(?([A-J])[).:] +(.+?)(?=[,;]? +\(?[A-J][).:] |\n|$)")
_STATED = re.compile(
    r"(?i:answer|choice|choose|pick|select|correct option)\b(?: is| would be)?[\s:*_\"'(\[{]*"
    r"(?i:option )?([A-J])\b(?!'| [a-z]{2,}(?<!because)(?<!since)(?<!or)(?<!is)\b)"
)
_LEADING = re.compile(
    r"[\s*_\"'(\[]*(?:Option )?([A-J]|[a-j](?=\W*$))\b(?!'|\.[A-Z]| (?!is\b|because\b|or\b|and\b)[a-z])"
)
_ANYWHERE = re.compile(r"(?<![\w.'’-])(?:[B-HJ]|(?<=[a-z,] )A|(?<=\()[AI])(?![\w'’-]|\.\w)")
_POLES = {"yes": True, "true": True, "no": False, "false": False, "是": True, "否": False, "不是": False}
_POLE = (
    r"(yes|no|true|false|不是|是|否)"
    r"(?![a-z-]| (?:doubt|one|longer|information|mention|specific|documents?|passages?)\b)"
)
_STATED_POLE = re.compile(rf"(?i)(?:answer|verdict|statement|claim)(?: is| would be)?[\s:*_\"']*{_POLE}")
_LEADING_POLE = re.compile(
    rf"(?i)(?:^|[.!,:\n] *)[\s*_\"']*{_POLE}"
    r"(?=[*_\"'的]*(?:[,.;:!\n，。]| [-–—(]|\s*$| (?:it|they|he|she|there|both)\b))"
)
_NEGATION = re.compile(r"(?i)\b(?:not|no|neither|never|only)\b|n['’]t\b|不|没")
_CODE = re.compile(
    r"--?[a-zA-Z][\w-]*(?:=\S+)?|(?:~|\.{0,2}|[A-Za-z]:|%\w+%|\$\w+)[/\\][\w.~/\\ -]*\w/?"
    r"|v?\d+(?:\.\d+){2,}[\w.+-]*|[A-Za-z]+(?:_\w+)+"
)


class Call(NamedTuple):
    """What a rule makes of the response."""

    confidence: float
    reason: str
    spans: tuple[Span, ...] = ()


def _choice(letter: str, question: str, text: str) -> Call:
    stated = list(_STATED.finditer(text))[-1:] or [hit for hit in [_LEADING.match(text)] if hit]
    if stated and (other := re.match(r"\W* (?:or|and) \W*([A-J])\b", text[stated[0].end() :])):
        return Call(
            0.3 if letter in (stated[0][1], other[1]) else 0.02, "gives more than one choice", (stated[0].span(1),)
        )
    chosen = {hit[1].upper(): hit.span(1) for hit in stated} or {hit[0]: hit.span() for hit in _ANYWHERE.finditer(text)}
    if not chosen:
        options = (
            (name, re.search(rf"(?i)\b{re.escape(words.strip(' .?'))}\b", text))
            for name, words in _OPTION.findall(question)
        )
        chosen = {name: hit.span() for name, hit in options if hit}
    if list(chosen) == [letter]:
        return Call(0.99 if stated else 0.9, f"chooses {letter}", (chosen[letter],))
    if letter in chosen:
        return Call(0.4, "names more than one choice", tuple(chosen.values()))
    return Call(
        0.02, f"chooses {', '.join(chosen)}, not {letter}" if chosen else "names no choice", tuple(chosen.values())
    )


def pole_of(text: str) -> tuple[bool, Span] | None:
    """Whether the text says yes or no in so many words, and where."""
    hit = next(reversed(list(_STATED_POLE.finditer(text))), None) or _LEADING_POLE.search(text)
    return (_POLES[hit[1].lower()], hit.span(1)) if hit else None


def _yes_or_no(wanted: bool, question: str, text: str) -> Call:
    if re.search(r"(?i)\byes (?:and|or) no\b", text):
        return Call(0.3, "says both yes and no")
    if said := pole_of(text):
        return Call(0.99 if said[0] == wanted else 0.01, f"says {'yes' if said[0] else 'no'}", (said[1],))
    opening = re.split(r"[.\n。]", text.strip())[0]
    if not set(re.findall(r"\w{4,}", fold(opening))) & set(re.findall(r"\w{4,}", fold(question))):
        return Call(0.25, "says neither yes nor no")
    denies = _NEGATION.search(opening) is not None
    return Call(
        0.65 if denies != wanted else 0.35, f"says neither yes nor no, but seems to {'deny' if denies else 'affirm'} it"
    )


def _code(wanted: str, text: str) -> Call:
    bare = re.escape(re.sub(r"^v(?=\d)", "", wanted).rstrip("/"))
    if hit := re.search(rf"(?<![\w/.-])v?{bare}/?(?![\w-]|[./]\w)", text, 0 if wanted[0] == "-" else re.IGNORECASE):
        return Call(0.98, f'holds "{wanted}"', (hit.span(),))
    return Call(0.03, f'lacks "{wanted}", which must be exact')


def call_token(spellings: tuple[str, ...], question: str, text: str) -> Call | None:
    """None if the answer is not one of these kinds."""
    calls = []
    for spelling in (one.strip(" `") for one in spellings):
        if letter := _LETTER.fullmatch(spelling):
            calls.append(_choice(letter[1], question, text))
        elif (word := spelling.lower().rstrip(".。")) in _POLES:
            calls.append(_yes_or_no(_POLES[word], question, text))
        elif _CODE.fullmatch(spelling) and not re.fullmatch(
            r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d|\d{1,3}(?:\.\d{3})+", spelling
        ):
            calls.append(_code(spelling, text))
    best = max(calls, default=None)
    return best if best and (len(calls) == len(spellings) or best.confidence > 0.95) else None
