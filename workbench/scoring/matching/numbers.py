"""Splitting folded text into words and numbers, with every spelling of a number given one value."""

import re
from decimal import Decimal
from typing import NamedTuple

from workbench.scoring.matching.packs import PACKS
from workbench.scoring.matching.phrases import counted

_CARDINALS = counted(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    0,
) | counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = counted(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
_SPELLED = _CARDINALS | ORDINALS
_FOREIGN = {word: value for pack in PACKS.values() for word, value in pack.words.numerals.items()}
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWERS |= {"lakh": 5, "crore": 7, "millionen": 6, "milliarden": 9, "millones": 6, "millions": 6, "milliards": 9}
_POWERS |= {"mio": 6, "mrd": 9, "milliarde": 9, "milliard": 9, "millon": 6, "mil millones": 9}
_ZH_POWERS = {"百": 2, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12}
_SHORT_POWERS = {"bn": 9, "bln": 9, "mn": 6, "mln": 6, "tn": 12, "k": 3, "m": 6, "b": 9}
_ALL_POWERS = _POWERS | _ZH_POWERS | _SHORT_POWERS
_ZH_DIGITS = counted("零 一 二 三 四 五 六 七 八 九", 0) | {"两": 2, "〇": 0}
_ZH_TENS = {"十": 10, "百": 100, "千": 1000}
_UNITS = {
    **dict.fromkeys(("%", "percent", "per cent", "pct", "百分之"), "%"),
    **dict.fromkeys(("$", "dollars", "dollar", "usd", "us dollars", "美元"), "$"),
    **dict.fromkeys(("€", "euros", "euro", "eur", "欧元"), "€"),
    **dict.fromkeys(("£", "pounds", "gbp", "英镑"), "£"),
    **dict.fromkeys(("¥", "yuan", "yen", "rmb", "元", "日元"), "¥"),
    "‰": "‰",
}


def _either(words: dict[str, int] | dict[str, str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_SPELLED_WORD = rf"(?:{_either(_SPELLED)})\b"
_TOKEN = re.compile(
    r"(?:(?P<sign>(?<![^\s(:=])-|\b(?:minus|negative) )?(?P<lead>[$€£¥] ?|百分之|\b(?:usd|eur|gbp) ?)?"
    r"(?:(?P<comma>(?<![0-9,])(?:[0-9]{1,3}(?:\.[0-9]{3}){1,5}|[0-9]{1,12}),[0-9]{1,2}(?![0-9]|,[0-9])|[0-9]{1,3}(?:\.[0-9]{3}){2,5}(?![0-9.]))"
    r"|(?P<article>\b(?:half )?a(?= (?:hundred|thousand|million|billion|dozen)\b))"
    r"|(?P<digits>[0-9]{1,3}(?:,[0-9]{3}(?![0-9])){1,9}(?:\.[0-9]{1,30})?"
    r"|[0-9]{1,40}(?:\.[0-9]{1,30})?(?:e[+-]?[0-9]{1,2}(?![0-9a-z]))?)"
    r"(?:(?:st|nd|rd|th)(?![a-z]))?"
    rf"|(?P<spelled>{_SPELLED_WORD}(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED_WORD}|hundred\b|thousand\b)){{0,8}})"
    rf"|(?<!\by )(?<!-)(?P<foreign>{_either(_FOREIGN)})\b(?!-| (?:y|et|cents?|mil|mille)\b)"  # not the part of one
    r"|(?P<han>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千]{0,11}))"
    rf"(?:[ -]?(?P<power>{_either(_POWERS | _ZH_POWERS)}|bn|bln|mn|mln|tn|dozen)(?![a-z])(?:\.(?= euro))?"
    r"|(?P<short>[kmb])(?![a-z]))?"
    rf"(?: ?(?P<unit>{_either(_UNITS)})(?![a-z]))?)"
    r"|(?P<word>[\u3400-\u9fff+&]|[^\W0-9_\u3400-\u9fff]+)"
)
_SYMBOLS = {"+": "plus", "&": "and"}


class Token(NamedTuple):
    word: str
    """Empty for a number."""
    start: int
    end: int
    value: Decimal | None = None
    mantissa: Decimal | None = None
    """The number as written before "billion" or the like."""
    unit: str = ""


def scale_asked(question: str) -> int:
    """The power of ten in which a folded question wants its answer, as in "in USD millions"."""
    hit = re.search(r"\bin (?:\S+ )?(thousand|million|billion)s\b", question)
    return _POWERS[hit[1]] if hit else 0


def rounds_to(value: Decimal, rounded: Decimal) -> bool:
    """Whether `value`, given as exactly as `rounded` is, would be that. One digit alone says too little."""
    _, digits, exponent = rounded.as_tuple()
    return len(digits) > 1 and abs(value - rounded) <= Decimal(5).scaleb(int(exponent) - 1)


def chinese_value(word: str) -> int:
    total = digit = 0
    for char in word:
        if char in _ZH_TENS:
            total, digit = total + (digit or 1) * _ZH_TENS[char], 0
        else:
            digit = digit * 10 + _ZH_DIGITS.get(char, 0)
    return total + digit


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.split("[ -]", words):
        if word == "hundred":
            group *= 100
        elif word == "thousand":
            total, group = total + group * 1000, 0
        elif word != "and":
            if group % 10 or 0 < group % 100 < 20:
                break  # "two second places" and "one two" are not sums
            group += _SPELLED[word]
    return total + group


def tokenise(text: str) -> list[Token]:
    tokens = []
    for hit in _TOKEN.finditer(text):
        if word := hit["word"]:
            tokens.append(Token(_SYMBOLS.get(word, word), hit.start(), hit.end()))
            continue
        if hit["comma"]:
            mantissa = Decimal(hit["comma"].replace(".", "").replace(",", "."))
        elif hit["article"]:
            mantissa = Decimal(1) if hit["article"] == "a" else Decimal("0.5")
        elif hit["digits"]:
            mantissa = Decimal(hit["digits"].replace(",", ""))
        elif hit["foreign"]:
            mantissa = Decimal(_FOREIGN[hit["foreign"]])
        else:
            mantissa = Decimal(_spelled_value(hit["spelled"]) if hit["spelled"] else chinese_value(hit["han"]))
        if hit["sign"]:
            mantissa = -mantissa
        value = mantissa.scaleb(_ALL_POWERS.get(hit["power"] or hit["short"], 0))
        if hit["power"] == "dozen":
            value = mantissa = mantissa * 12
        unit = _UNITS.get((hit["lead"] or hit["unit"] or "").strip(), "")
        tokens.append(Token("", hit.start(), hit.end(), value, mantissa, unit))
    return tokens
