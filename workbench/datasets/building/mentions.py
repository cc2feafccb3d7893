"""Finding where a passage really states a short answer, and does not just contain the same characters."""

import re
from collections.abc import Iterator
from decimal import Decimal

from workbench.datasets.building.tables import UNIT
from workbench.records import Answer, Span
from workbench.scoring.matching.finding import spans_of_part

_AMOUNT = re.compile(r"(?i)[$€£¥]? ?(?P<digits>\d[\d,]*(?:\.\d+)?) ?(?P<scale>thousand|million|billion)?\.?")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_FIGURE = re.compile(r"(?<![\w.,])\d[\d,]*(?:\.\d+)?(?!\w|[.,]\d)")
_SMALL_NUMBER = re.compile(r"\d\d?")
_JOINED_BEFORE = re.compile(r"(?:\w[-/.:^]|[^\W\d]|[#§\[(=])$")
_JOINED_AFTER = re.compile(r"[/.:]\d|-\d|\. +[A-Z`*]")
_NAME_BEFORE = re.compile(r"[a-z,] ([A-Z][\w+]*) $")
_SENTENCE_END = re.compile(r"(?<=[^\W\d][.!?]) +(?=[A-Z#*`])|[。！？]| #+ | \| \| ")
_REACH = 200  # characters on each side of a mention


def _is_part_of_a_name(text: str, span: Span, question: str) -> bool:
    """Return whether a small number belongs to a version, region, citation or item: "Grok 3.0", "north-3", "[3]"."""
    start, end = span
    before = text[max(0, start - 40) : start]
    if re.search(r"\.0+$", text[start:end]) and not before.endswith(("$", "€", "£")):
        return True
    if not text[start].isdigit():
        return False
    if _JOINED_BEFORE.search(before) and before[-1].isascii() and not before.endswith("="):
        return True
    is_item_number = not before.strip() or before.rstrip().endswith((".", ":"))
    if (joined := _JOINED_AFTER.match(text, end)) and (joined[0][-1].isdigit() or is_item_number):
        return True
    name = _NAME_BEFORE.search(before)
    return bool(name and name[1].lower() not in question.lower())


def scaled_spans(text: str, spelling: str) -> Iterator[Span]:
    """Yield the spans where a table gives the amount in a scaled unit.

    For example, 8,014 "in millions" matches both $8,014 million and $8.014 billion.
    """
    amount = _AMOUNT.fullmatch(spelling.strip())
    unit = UNIT.search(text)
    if not (amount and unit and unit["scale"]):
        return
    wanted = Decimal(amount["digits"].replace(",", "")) * _SCALES.get((amount["scale"] or "").lower(), 1)
    for figure in _FIGURE.finditer(text):
        if Decimal(figure[0].replace(",", "")) * _SCALES[unit["scale"].lower()] == wanted:
            yield figure.span()


def mentions(text: str, part: tuple[str, ...], question: str) -> list[Span]:
    spans = spans_of_part(text, part)
    if all(map(_SMALL_NUMBER.fullmatch, part)):
        spans = [span for span in spans if not _is_part_of_a_name(text, span, question)]
    return spans or [span for spelling in part for span in scaled_spans(text, spelling)]


def surroundings(text: str, span: Span) -> str:
    """Return the sentence or table row around the span."""
    start, end = span
    before = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _REACH])[0]
    return f"{before}{text[start:end]}{after}"


def _is_sentence(text: str) -> bool:
    word_count = len(re.findall("[A-Za-z]+", text)) + len(re.findall("[\u3400-\u9fff]", text)) / 2
    has_full_stop = text.endswith((".", "。"))
    return word_count >= (5 if has_full_stop else 8)


def is_extractive(answer: Answer) -> bool:
    """Return whether a supporting document would contain the answer's words, unlike those of a sentence or a yes."""
    if not answer:
        return False
    first_spellings = [part[0].strip() for part in answer]
    is_yes_or_no = first_spellings[0].lower().rstrip(".") in ("yes", "no", "true", "false")
    return not is_yes_or_no and not any(map(_is_sentence, first_spellings))
