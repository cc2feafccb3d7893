"""False documents: the answer swapped, in every place, for another of its kind."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence

from workbench.records import Sample
from workbench.scoring.features import content_words
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.dates import find_dates
from workbench.scoring.matching.finding import gives_away, holds
from workbench.scoring.matching.normalise import Folded, fold, has_chinese
from workbench.scoring.matching.numbers import tokenise

_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_MONTH = re.compile(
    rf"(?i)\b(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]*\b\.?|\d\d?(?=\s?月)|(?<=\d{{4}}[-/.])\d\d?"
)
_TIME = re.compile(r"\d+:\d\d")
_NUMBER = re.compile(r"\d+(?:,\d{3})*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,2}")
_ASKS = (r"\bwho|谁", r"\bwhere|city|country|哪里|哪个?[国城]|地点", r"team|球队", r"compan|公司")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LONG_MONTHS = (1, 3, 5, 7, 8, 10, 12)

Swap = Callable[[str], str]
"""From the answer as a document words it to the false one."""


def _other_month(month: int, shift: int, fallback: str) -> Swap:
    other = [one for one in _LONG_MONTHS if one != month][shift % 6]

    def swap(text: str) -> str:
        changed = _MONTH.sub(
            lambda old: (
                f"{other:0{len(old[0]) if old[0][0] == '0' else 1}}" if old[0].isdigit() else _MONTHS[other - 1]
            ),
            text,
            count=1,
        )
        return (
            changed if changed != text else swap(fallback) if text != fallback else f"{_MONTHS[other - 1]} {2 + shift}"
        )

    return swap


def _other_number(answer: str, shift: int) -> Swap:
    if not (found := _NUMBER.search(answer)):  # it is spelled out
        token = next(one for one in tokenise(fold(answer)) if one.value is not None)
        return lambda _: f"{fold(answer)[: token.start]}{int(token.value or 0) + 2 + shift}{fold(answer)[token.end :]}"
    value = int(found[0].replace(",", ""))
    year = len(found[0]) == 4 and 1000 <= value <= 2100
    step = 2 + shift if year else max(2 + shift % 3, value * (2 + shift) // 20)
    other = value - step if year or (value <= 100 < value + step) else value + step
    written = f"{other:,}" if "," in found[0] else str(other)
    return lambda text: (text if found[0] in text else answer).replace(found[0], written, 1)


def kind_of(sample: Sample) -> tuple[object, ...]:
    """Names are alike if their script, their capitals and what the question asks for are."""
    answer = sample.answer[0][0]
    if any(find_dates(fold(answer))):
        return ("date",)
    if names := next((names for names in (_DAYS, tuple(_MONTHS)) if answer.title().rstrip("s.") in names), None):
        return "calendar", names
    tokens = tokenise(fold(answer))
    if _NUMBER.search(answer) or (
        tokens and tokens[0].value is not None and not (answer.istitle() and tokens[1:]) and len(tokens) < 3
    ):
        return ("number",)
    asks = next((pattern for pattern in _ASKS if re.search(pattern, sample.question.lower())), "")
    return "name", has_chinese(answer), answer[0].isupper(), asks


def _swaps(sample: Sample, others: Sequence[str], noise: Sequence[str]) -> Iterable[Swap]:
    answer, kind, seed = sample.answer[0][0], kind_of(sample)[0], zlib.crc32(sample.question.encode())
    if kind == "calendar":
        others, noise = _DAYS if answer.title().rstrip("s.") in _DAYS else _MONTHS, ()
    elif kind != "name":
        month = next(find_dates(fold(answer))).month if kind == "date" else 0
        for shift in ((seed + step) % 6 for step in range(3)):
            yield _other_month(month, shift, answer) if month else _other_number(answer, shift)
        return
    names = [others[(seed + step) % len(others)] for step in range(min(len(others), 20))]
    plain = set(re.findall(r"\b[a-z]+", " ".join((*noise, *sample.positive))))  # "Employees" is a name only in a title
    names += [
        name
        for text in noise
        for name in _NAME.findall(text)
        if answer[0].isupper() and name not in (*_MONTHS, *_DAYS) and not plain.issuperset(name.lower().split())
        if (" " in name) == (" " in answer)
    ]
    names = [name for name in names if name in others or len(content_words(fold(name))) == len(name.split())]
    for name in sorted(dict.fromkeys(names), key=lambda name: len(name.split()) != len(answer.split()))[:6]:
        if not set(fold(name).split()) & set(fold(f"{answer} {sample.question}").split()):
            yield lambda _, name=name: name  # type: ignore[misc]


def _in_a_time(text: str, start: int, end: int) -> bool:
    return bool(re.fullmatch(r"\d:", text[max(0, start - 2) : start]) or re.match(r":\d", text[end:]))


def _swapped(text: str, sample: Sample, swap: Swap) -> str:
    """Again until none is left, since a surname alone is found only once the full name has gone."""
    for _ in range(4):
        folded = Folded(text)
        hits = sorted(hit for hit in AnswerFinder(folded).find(sample.answer[0]) if hit.accepted)
        limit = len(text)
        for start, end in (folded.span(hit.start, hit.end) for hit in reversed(hits)):
            if end <= limit and not _in_a_time(text, start, end):
                text, limit = text[:start] + swap(text[start:end]) + text[end:], start
        if not hits:
            break
    *given, last = sample.answer[0][0].split()
    if len(given) == 1 and sample.answer[0][0].istitle() and "who" in sample.question.lower():  # "Ask Ito"
        return re.sub(rf"\b{re.escape(last)}\b", lambda found: swap(found[0]).split()[-1], text)
    return text


def falsified(sample: Sample, others: Sequence[str]) -> tuple[str, dict[str, str]]:
    """A false answer, and the false version of each relevant text that can have one. `others` are of its kind."""
    for swap in _swaps(sample, others, sample.negative):
        false = swap(sample.answer[0][0])
        if any(holds(false, sample.answer)) or any(holds(text, ((false,),))[0] for text in sample.positive):
            continue
        edited = {text: _swapped(text, sample, swap) for text in sample.positive}
        if whole := {
            old: new
            for old, new in edited.items()
            if holds(new, ((false,),))[0]
            and not gives_away(_TIME.sub("", new) if not _TIME.search(false) else new, sample.answer)
        }:
            return false, whole
    return "", {}
