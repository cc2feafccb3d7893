"""Writing false documents, by replacing every mention of the answer with another answer of the same kind."""

import re
import zlib
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from workbench.records import Answer, Sample
from workbench.scoring.matching.dates import find_dates
from workbench.scoring.matching.finding import accepted_spans, contains_parts, gives_away
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import tokenise
from workbench.suites.false_answers.invented import invented_names

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MONTHS_OF_31_DAYS = (1, 3, 5, 7, 8, 10, 12)  # any day of the month stays valid in these
# A month's name, its number before 月, or its number after a year.
_MONTH = re.compile(
    rf"(?i)\b(?:{'|'.join(name[:3] for name in _MONTHS)})[a-z]*\b\.?|\d\d?(?=\s?月)|(?<=\d{{4}}[-/.])\d\d?"
)
_CLOCK_TIME = re.compile(r"\d+:\d\d")
_NUMBER = re.compile(r"\d+(?:,\d{3})*")
_PERSON = re.compile(
    r"(?:\bby|\b(?:Mr|Ms|Mrs|Dr|Prof)\.?) ([A-Z][a-z]+ [A-Z][a-z]+)\b|\b([A-Z][a-z]+ [A-Z][a-z]+),? (?:said|who)"
)
# These patterns mark a question that asks for a person or a place. In any other question, a noun says what is asked
# for, as in "which library".
_QUESTION_TYPES = {"person": r"\bwho|谁", "place": r"\bwhere|哪里|地点"}
_ASKED_NOUN = re.compile(
    r"\b(?:what|which) (?:is|was|are|were) the (?:name of (?:the )?)?"
    r"(?:[a-z-]+ ){0,3}?([a-z-]+)(?= (?:of|for|in|on|to|at|that|if|when)\b|\W*$)"
    r"|\b(?:what|which) (?:(?:kind|type) of )?(?!(?:is|was|are|were|do|does|did|can|will|has|have)\b)([a-z]+)"
    r"|哪[个家支座]?([\u3400-\u9fff]{2})"
)
# The last characters of the names of places and organisations.
_NOT_A_PERSON = "党队国省市县区州校学院司团部局会厂社台网城馆山河湖岛港奖"
# The ways in which a name can be written. For names in code, the spelling alone decides the kind.
_CODE_SPELLINGS = {
    "constant": r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+",
    "option": r"--[a-z][a-z\d-]+",
}
_SPELLINGS = {
    **_CODE_SPELLINGS,
    "path": r"\S*[/.]\w+",
    "identifier": r"\S*(?:_|[a-z][A-Z]|\d)\S*",
    "acronym": r"[A-Z]+",
    "name": r"[A-Z][^\s\u3400-\u9fff]*",
    "names": r"[A-Z].* [A-Z]\S*",
    "chinese person": rf"[\u3400-\u9fff]{{1,2}}(?![{_NOT_A_PERSON}])[\u3400-\u9fff]",
    "transliterated": r".*[\u3400-\u9fff][·•・].*",
    "chinese": r".*[\u3400-\u9fff].*",
    "word": r"\S+",
}
_LARGEST_YEAR = 2100
_STARTS_WITH_NUMBER = re.compile(r"(?:[a-z]+ ){0,2}[^\w\s]?\d|.{0,3}\d.*[\u3400-\u9fff]")


Swap = Callable[[str], str]
"""A function that maps the answer, as it is written in a document, to the false answer."""


class AnswerKind(NamedTuple):
    """The kind of an answer. Answers of the same kind can replace each other."""

    category: Literal["date", "weekday", "month", "number", "name"]
    # The remaining fields distinguish kinds of names.
    spelling: str = ""
    asked_for: str = ""
    """What the question asks for. If it is empty, no other name is known to be of the same kind."""


def _is_number_in_words(answer: str) -> bool:
    """Return whether the answer is a number in words, like "seven days", and not a title like "Seven Sisters"."""
    tokens = tokenise(fold(answer))
    if not tokens or tokens[0].value is None:
        return False
    return len(tokens) == 1 or (len(tokens) == 2 and not answer.istitle())


def _asked_for(sample: Sample) -> str:
    question = sample.question.lower()
    if noun := _ASKED_NOUN.search(question):
        return "".join(noun.groups(""))
    asked_for = next((name for name, pattern in _QUESTION_TYPES.items() if re.search(pattern, question)), "")
    with_article = f"he {sample.answer[0][0]}"
    is_a_group = any(f"t{with_article}" in text or f"T{with_article}" in text for text in sample.positive)
    return "group" if asked_for == "person" and is_a_group else asked_for  # "who" may also ask for a team or a firm


def answer_kind(sample: Sample) -> AnswerKind:
    answer = sample.answer[0][0]
    if any(find_dates(fold(answer))):
        return AnswerKind("date")
    singular = answer.title().rstrip("s.")
    if singular in _WEEKDAYS:
        return AnswerKind("weekday")
    if singular in _MONTHS:
        return AnswerKind("month")
    if _STARTS_WITH_NUMBER.match(answer) or _is_number_in_words(answer):
        return AnswerKind("number")
    spelling = next((name for name, pattern in _SPELLINGS.items() if re.fullmatch(pattern, answer)), "words")
    if spelling == "chinese":  # the last character says what it is, such as a party, a team or a university
        spelling += answer[-1]
    return AnswerKind("name", spelling, spelling if spelling in _CODE_SPELLINGS else _asked_for(sample))


def _month_swap(answer: str, month: int, variant: int) -> Swap:
    """Return a swap that moves a date to another month. `variant`, from 0 to 5, chooses the month."""
    false_month = [other for other in _MONTHS_OF_31_DAYS if other != month][variant]
    false_name = _MONTHS[false_month - 1]

    def in_same_style(true_month: re.Match[str]) -> str:
        written = true_month[0]
        if not written.isdigit():
            return false_name
        width = len(written) if written.startswith("0") else 1
        return str(false_month).zfill(width)

    def swap(mention: str) -> str:
        for date in (mention, answer):
            changed = _MONTH.sub(in_same_style, date, count=1)
            if changed != date:
                return changed
        return f"{false_name} {2 + variant}"

    return swap


def _number_word_swap(answer: str, variant: int) -> Swap:
    """Replace a number that is written in words with a slightly larger one, in digits."""
    folded = fold(answer)
    token = next(token for token in tokenise(folded) if token.value is not None)
    false_number = int(token.value or 0) + 2 + variant
    return _constant_swap(f"{folded[: token.start]}{false_number}{folded[token.end :]}")


def _nearby_number(digits: str, variant: int) -> int:
    """Return a year 2 to 7 years earlier, or another number that differs by 10% to 35% and by at least 2."""
    value = int(digits.replace(",", ""))
    is_year = len(digits) == 4 and 1000 <= value <= 2100
    if is_year:
        return value - (2 + variant)
    change = max(2 + variant % 3, value * (2 + variant) // 20)
    would_pass_100 = value <= 100 < value + change  # it may be a percentage
    return value - change if would_pass_100 else value + change


def _number_swap(answer: str, variant: int) -> Swap:
    """Change the answer's first number. `variant`, from 0 to 5, chooses by how much."""
    match = _NUMBER.search(answer)
    if not match:
        return _number_word_swap(answer, variant)
    digits = match[0]
    false_number = _nearby_number(digits, variant)
    false_digits = f"{false_number:,}" if "," in digits else str(false_number)

    def swap(mention: str) -> str:
        wording = mention if digits in mention else answer
        return wording.replace(digits, false_digits, 1)

    return swap


def _constant_swap(false_answer: str) -> Swap:
    return lambda _: false_answer


def _names_in_noise(sample: Sample, kind: AnswerKind) -> list[str]:
    """Return the names in the sample's noise whose kind is clear from their form: people, constants or options."""
    noise = " ".join(sample.negative)
    if kind.spelling in _CODE_SPELLINGS:
        return re.findall(rf"(?<![\w-]){_CODE_SPELLINGS[kind.spelling]}\b", noise)
    if kind != AnswerKind("name", "names", "person"):
        return []
    lowercase_words = set(re.findall(r"\b[a-z]+", f"{noise} {' '.join(sample.positive)}"))
    names = ("".join(groups) for groups in _PERSON.findall(noise))
    return [name for name in names if lowercase_words.isdisjoint(name.lower().split())]


def _rotated(names: Sequence[str], seed: int) -> list[str]:
    """Return up to 20 of the names, starting at a position that depends on the seed."""
    return [names[(seed + offset) % len(names)] for offset in range(min(len(names), 20))]


def ring_position(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _next_in_ring(names: Sequence[str], seed: int) -> list[str]:
    """Return the names that follow the seed in a list that is sorted by `ring_position`.

    A row that is added to a dataset therefore changes the false answers of only a few other rows.
    """
    return _rotated(names, bisect(names, seed, key=ring_position))


def _name_swaps(sample: Sample, candidates: Sequence[str]) -> Iterator[Swap]:
    """Yield swaps for the first six candidates, preferring those that have as many words as the answer."""
    answer = sample.answer[0][0]
    taken_words = set(fold(f"{answer} {sample.question}").split())
    ordered = sorted(dict.fromkeys(candidates), key=lambda name: len(name.split()) != len(answer.split()))
    for name in ordered[:6]:
        if taken_words.isdisjoint(fold(name).split()):
            yield _constant_swap(name)


def _candidate_swaps(sample: Sample, similar_answers: Sequence[str]) -> Iterator[Swap]:
    """Yield the swaps to try, in an order that depends on the question and is the same in every build."""
    answer = sample.answer[0][0]
    kind = answer_kind(sample)
    category = kind.category
    seed = ring_position(sample.question)
    if category == "weekday":
        yield from _name_swaps(sample, _rotated(_WEEKDAYS, seed))
    elif category == "month":
        yield from _name_swaps(sample, _rotated(_MONTHS, seed))
    elif category == "name":
        if kind.asked_for:
            yield from _name_swaps(sample, _next_in_ring(similar_answers, seed) + _names_in_noise(sample, kind))
        yield from map(_constant_swap, invented_names(sample, kind.spelling, kind.asked_for, seed))
    else:
        month = next(find_dates(fold(answer))).month if category == "date" else 0
        for offset in range(3):
            variant = (seed + offset) % 6
            yield _month_swap(answer, month, variant) if month else _number_swap(answer, variant)


def _is_in_clock_time(text: str, start: int, end: int) -> bool:
    follows_hour = re.fullmatch(r"\d:", text[max(0, start - 2) : start])
    precedes_minutes = re.match(r":\d", text[end:])
    return bool(follows_hour or precedes_minutes)


def _swap_mentions(text: str, spellings: tuple[str, ...], swap: Swap) -> str:
    """Swap every mention of the answer.

    Several passes are needed, because a surname alone is found only after the full name has been replaced.
    """
    for _ in range(4):
        spans = accepted_spans(text, spellings)
        if not spans:
            break
        # Work backwards, so that a swap does not move the spans that are still to come.
        untouched_until = len(text)
        for start, end in reversed(spans):
            if end <= untouched_until and not _is_in_clock_time(text, start, end):
                text = text[:start] + swap(text[start:end]) + text[end:]
                untouched_until = start
    return text


def _swap_surnames(text: str, sample: Sample, swap: Swap) -> str:
    """Swap a surname that appears alone, as in "Ask Ito", if the answer is a person's full name."""
    answer = sample.answer[0][0]
    words = answer.split()
    is_full_name = len(words) == 2 and answer.istitle() and "who" in sample.question.lower()
    if not is_full_name:
        return text
    return re.sub(rf"\b{re.escape(words[-1])}\b", lambda surname: swap(surname[0]).split()[-1], text)


def _contains(text: str, answer_text: str) -> bool:
    return contains_parts(text, ((answer_text,),))[0]


def _values(text: str) -> list[float]:
    return [float(digits.replace(",", "")) for digits in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def betrays_true_answer(text: str, false_answer: str, true_answer: str) -> bool:
    """Return whether a false text still hints at the truth: by its month, a rounded number, or a name's translation."""
    if re.search(rf"{re.escape(false_answer)} ?[（(][A-Z]", text) and not false_answer.isascii():
        return True
    if any(find_dates(fold(true_answer))):
        months = [month for month in _MONTHS if month[:3] in true_answer and month[:3] not in false_answer]
        return any(re.search(rf"\b{month[:3]}(?:{month[3:]}|\.)? \d", text) for month in months)
    large = [value for value in _values(true_answer)[:1] if value > _LARGEST_YEAR]
    return any(abs(found - value) <= value / 200 for value in large for found in _values(text))


def _is_wholly_false(text: str, false_answer: str, true_answer: Answer) -> bool:
    """Return whether the text gives the false answer and never mentions the true one, ignoring clock times."""
    if not _contains(text, false_answer):
        return False
    if not _CLOCK_TIME.search(false_answer):
        text = _CLOCK_TIME.sub("", text)
    return not (gives_away(text, true_answer) or betrays_true_answer(text, false_answer, true_answer[0][0]))


def falsify(sample: Sample, similar_answers: Sequence[str]) -> tuple[str, dict[str, str]]:
    """Choose a false answer, and return it with the false version of each relevant text that can have one.

    `similar_answers` are the dataset's answers of the same kind, sorted by `ring_position`.
    Both results are empty if no swap works.
    """
    for swap in _candidate_swaps(sample, similar_answers):
        false_answer = swap(sample.answer[0][0])
        if any(contains_parts(false_answer, sample.answer)):
            continue
        if any(_contains(text, false_answer) for text in sample.positive):
            continue
        false_texts = {}
        for text in sample.positive:
            edited = _swap_mentions(text, sample.answer[0], swap)
            edited = _swap_surnames(edited, sample, swap)
            if _is_wholly_false(edited, false_answer, sample.answer):
                false_texts[text] = edited
        if false_texts:
            return false_answer, false_texts
    return "", {}
