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
_FOREIGN_NUMERALS = {word: value for pack in PACKS.values() for word, value in pack.words.numerals.items()}
# Powers of ten, by the word or suffix that follows a number.
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWERS |= {"lakh": 5, "crore": 7, "millionen": 6, "milliarden": 9, "millones": 6, "millions": 6, "milliards": 9}
_POWERS |= {"mio": 6, "mrd": 9, "milliarde": 9, "milliard": 9, "millon": 6, "mil millones": 9}
_ZH_POWERS = {"百": 2, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12}
_SHORT_POWERS = {"bn": 9, "bln": 9, "mn": 6, "mln": 6, "tn": 12, "k": 3, "m": 6, "b": 9}
_ALL_POWERS = _POWERS | _ZH_POWERS | _SHORT_POWERS
_ZH_DIGITS = counted("零 一 二 三 四 五 六 七 八 九", 0) | {"两": 2, "〇": 0}
_ZH_PLACE_VALUES = {"十": 10, "百": 100, "千": 1000}
_UNIT_SYMBOLS = {
    **dict.fromkeys(("%", "percent", "per cent", "pct", "百分之"), "%"),
    **dict.fromkeys(("$", "dollars", "dollar", "usd", "us dollars", "美元"), "$"),
    **dict.fromkeys(("€", "euros", "euro", "eur", "欧元"), "€"),
    **dict.fromkeys(("£", "pounds", "gbp", "英镑"), "£"),
    **dict.fromkeys(("¥", "yuan", "yen", "rmb", "元", "日元"), "¥"),
    "‰": "‰",
}


def _any_of(words: dict[str, int] | dict[str, str]) -> str:
    """Return a pattern for any of the words. The longest come first, so that none is cut short."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_SPELLED_WORD = rf"(?:{_any_of(_SPELLED)})\b"
_SIGN = r"(?P<sign>(?<![^\s(:=])-|\b(?:minus|negative) )?"
_LEADING_UNIT = r"(?P<leading_unit>[$€£¥] ?|百分之|\b(?:usd|eur|gbp) ?)?"
_NUMBER_FORMS = (
    # With a decimal comma, or dots between thousands: 3,5 and 1.250.000
    r"(?P<continental>(?<![0-9,])(?:[0-9]{1,3}(?:\.[0-9]{3}){1,5}|[0-9]{1,12}),[0-9]{1,2}(?![0-9]|,[0-9])"
    r"|[0-9]{1,3}(?:\.[0-9]{3}){2,5}(?![0-9.]))",
    # The start of "a hundred" or "half a million"
    r"(?P<article>\b(?:half )?a(?= (?:hundred|thousand|million|billion|dozen)\b))",
    # 18,450.5 and 1e-3 and 24th
    r"(?P<digits>[0-9]{1,3}(?:,[0-9]{3}(?![0-9])){1,9}(?:\.[0-9]{1,30})?"
    r"|[0-9]{1,40}(?:\.[0-9]{1,30})?(?:e[+-]?[0-9]{1,2}(?![0-9a-z]))?)"
    r"(?:(?:st|nd|rd|th)(?![a-z]))?",
    # "two hundred and thirty-one"
    rf"(?P<spelled>{_SPELLED_WORD}(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED_WORD}|hundred\b|thousand\b"
    rf"|million(?= {_SPELLED_WORD}(?:[ -]{_SPELLED_WORD})? (?:hundred|thousand)))){{0,12}})",
    # A numeral of another language, unless it is part of a longer one
    rf"(?<!\by )(?<!-)(?P<foreign>{_any_of(_FOREIGN_NUMERALS)})\b(?!-| (?:y|et|cents?|mil|mille)\b)",
    r"(?P<chinese>[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千]{0,11})",
)
_POWER = (
    rf"(?:[ -]?(?P<power>{_any_of(_POWERS | _ZH_POWERS)}|bn|bln|mn|mln|tn|dozen)(?![a-z])(?:\.(?= euro))?"
    r"|(?P<power_letter>[kmb])(?![a-z]))?"
)
_TRAILING_UNIT = rf"(?: ?(?P<trailing_unit>{_any_of(_UNIT_SYMBOLS)})(?![a-z]))?"
_NUMBER = f"(?:{_SIGN}{_LEADING_UNIT}(?:{'|'.join(_NUMBER_FORMS)}){_POWER}{_TRAILING_UNIT})"
_WORD = r"(?P<word>[\u3400-\u9fff+&]|[^\W0-9_\u3400-\u9fff]+)"
_TOKEN = re.compile(f"{_NUMBER}|{_WORD}")
_SYMBOL_WORDS = {"+": "plus", "&": "and"}


class Token(NamedTuple):
    """A word, a Chinese character or a number, with its span in the folded text."""

    word: str
    """The word, or an empty string for a number."""
    start: int
    end: int
    value: Decimal | None = None
    """The number's value, or None for a word."""
    mantissa: Decimal | None = None
    """The number as written before "billion" or the like."""
    unit: str = ""
    """The symbol of a currency, percent or per mille. `units.py` reads units of measurement."""


def requested_scale(question: str) -> int:
    """Return the power of ten in which a folded question wants its answer, as in "in USD millions"."""
    match = re.search(r"\bin (?:\S+ )?(thousand|million|billion)s\b", question)
    return _POWERS[match[1]] if match else 0


def rounds_to(value: Decimal, rounded: Decimal) -> bool:
    """Return whether `value` rounds to `rounded` at that precision. A single digit is too imprecise to count."""
    _, digits, exponent = rounded.as_tuple()
    if len(digits) < 2:
        return False
    half_of_last_place = Decimal(5).scaleb(int(exponent) - 1)
    return abs(value - rounded) <= half_of_last_place


def chinese_value(numeral: str) -> int:
    """Return the value of a Chinese numeral, written with place values (二十四) or digit by digit (二〇二二)."""
    total = 0
    pending = 0
    for char in numeral:
        if char in _ZH_PLACE_VALUES:
            total += (pending or 1) * _ZH_PLACE_VALUES[char]
            pending = 0
        else:
            pending = pending * 10 + _ZH_DIGITS.get(char, 0)
    return total + pending


def _spelled_value(words: str) -> int:
    """Return the value of a number in English words."""
    first, *rest = re.split("[ -]", words)
    is_year = rest and 11 <= _CARDINALS.get(first, 0) <= 20 and _CARDINALS.get(rest[0], 0) >= 10
    if is_year:  # "nineteen eighty-four"
        return _CARDINALS[first] * 100 + _spelled_value(" ".join(rest))
    thousands = 0
    group = 0
    for word in (first, *rest):
        if word == "hundred":
            group *= 100
        elif word in ("thousand", "million"):
            thousands += group * 10 ** _POWERS[word]
            group = 0
        elif word != "and":
            is_complete = group % 10 != 0 or 0 < group % 100 < 20
            if is_complete:
                break  # "two second places" and "one two" are not sums
            group += _SPELLED[word]
    return thousands + group


def _unsigned_mantissa(match: re.Match[str]) -> Decimal:
    if match["digits"]:
        return Decimal(match["digits"].replace(",", ""))
    if match["continental"]:
        return Decimal(match["continental"].replace(".", "").replace(",", "."))
    if match["article"]:
        return Decimal(1) if match["article"] == "a" else Decimal("0.5")
    if match["foreign"]:
        return Decimal(_FOREIGN_NUMERALS[match["foreign"]])
    if match["spelled"]:
        return Decimal(_spelled_value(match["spelled"]))
    return Decimal(chinese_value(match["chinese"]))


def _number_token(match: re.Match[str]) -> Token:
    mantissa = _unsigned_mantissa(match)
    if match["sign"]:
        mantissa = -mantissa
    power = match["power"] or match["power_letter"]
    if power == "dozen":
        mantissa *= 12
    value = mantissa.scaleb(_ALL_POWERS.get(power, 0))
    written_unit = match["leading_unit"] or match["trailing_unit"] or ""
    unit = _UNIT_SYMBOLS.get(written_unit.strip(), "")
    return Token("", match.start(), match.end(), value, mantissa, unit)


def tokenise(text: str) -> list[Token]:
    """Split folded text into words and numbers, leaving out punctuation."""
    tokens = []
    for match in _TOKEN.finditer(text):
        if word := match["word"]:
            tokens.append(Token(_SYMBOL_WORDS.get(word, word), match.start(), match.end()))
        else:
            tokens.append(_number_token(match))
    return tokens
