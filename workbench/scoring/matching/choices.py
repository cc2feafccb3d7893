"""Multiple choice: which options a question has, and which of them a response picks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.records import Span

# What may not touch a letter that stands for an option, as in "3A" or "C++".
_LETTER_START = r"(?<![A-Za-z\d.'’-])"
_LETTER_END = r"(?![A-Za-z\d'’+#-]|\.[A-Za-z\d])"
# In a question: "A) trout"
_OPTION = re.compile(
    r"(?<![A-Za-z\d])\(?([A-Ja-j])(?:[).:] +|[、．]\s*)(.+?)(?=[,;]? +\(?[A-Ja-j](?:[).:] |[、．])|\n|$)"
)
# A letter after the words that announce it. No word may follow, so the "A" in "A trout" does not count.
_LETTER = (
    r"[\s:：*_$\"'(（\[{]{0,12}(?i:option |choice |la |text\{)?(?:选项)?([A-J]|[a-j](?=\)|\W*$))"
    rf"{_LETTER_END}(?! [a-z]{{2,}}(?<!because)(?<!since)(?<!or)(?<!and)(?<!is)\b)"
)
_ANSWER_NOUN = r"(?i:answer|(?:correct|best|right|my|final) (?:option|choice)|antwort|respuesta|r[ée]ponse)"
# "The answer is A"
_STATED = re.compile(
    rf"(?:{_ANSWER_NOUN}\**(?i: is| would be| ist| es| est| lautet| ?[:=])|答案[是为：:]|\\boxed){_LETTER}"
)
# "I choose A"
_PICKED = re.compile(rf"(?:(?<!n't )(?<!not )(?<!to )(?i:choose|pick|select|leaves|answer)\b|答案|选择?){_LETTER}")
# A line in a response that discusses each option in turn: "A) trout: a fish"
_OPTION_LINE = re.compile(r"(?m)^[ *\-•]{0,8}(?:Option |Choice )?\(?[A-J][).:].*$")
# A response that opens with its letter
_LEADING_LETTER = re.compile(
    rf"[\s*_$\"'(\[]*(?:Option |\\text\{{)?([A-J]|[a-j](?=\W*$|[),:]|\. )){_LETTER_END}"
    r"(?! (?!is\b|because\b|or\b|and\b)[a-z])"
)
# Any letter. "A" and "I" are also words, so they need more context.
_ANY_LETTER = re.compile(
    rf"{_LETTER_START}(?:[B-HJ]|(?<=[a-z,] )A|(?<=[(\u3400-\u9fff])[AI]|A(?=[).]| is\b)){_LETTER_END}"
)
_OPTION_TEXT = r"(?:\)?[ .](?:(?!\b[A-J]\b)[^.:;\n]){0,40}?)?[):]? (?:is |would be |[-–] )?"
# After a letter: "is wrong", and "is correct"
_RULED_OUT = re.compile(
    rf"{_OPTION_TEXT}(?:incorrect|wrong|not (?:correct|right)|(?:tempting|plausible|close), but)\b"
    r"|项?是?(?:错误|不正确|不对)"
)
_RULED_IN = re.compile(r"(?:[).][^.:;\n]{0,40}(?::| [-–—])|\)? is) (?:the )?(?i:correct|right)\b|项?是?正确")
# After a chosen letter: "and C"
_FURTHER_LETTER = re.compile(
    rf"[)*]*(?:, (?:and |or )?| (?:or|and|&) |[、和或/])\(?([A-J]){_LETTER_END}(?! (?:is|am|and [A-J] are|are)\b)"
)


class Selection(NamedTuple):
    """The options that a response picks."""

    spans: dict[str, Span]
    """The span where the response names each option, keyed by capital letter."""
    is_explicit: bool
    """Whether it states them as its answer, rather than only mentioning them."""


def options_of(question: str) -> dict[str, str]:
    """Return each option's text by capital letter, if there are several and they run from A in order."""
    options = {letter.upper(): text.strip(" .?") for letter, text in _OPTION.findall(question)}
    runs_from_a = "ABCDEFGHIJ".startswith("".join(options))
    return options if len(options) > 1 and runs_from_a else {}


def _is_ruled_out(text: str, letter: Span) -> bool:
    start, end = letter
    if _RULED_OUT.match(text, end):
        return True
    before = text[max(0, start - 16) : start]
    return bool(re.search(r"(?:\bnot|n't) (?:option )?\(?$", before))


def _quoted_options(text: str, start: int, options: dict[str, str]) -> dict[str, Span]:
    """Return the options whose words are in the text from `start` on, in the order in which they come."""
    spans = {}
    for letter, words in options.items():
        pattern = re.compile(rf"(?i)(?<![A-Za-z\d]){re.escape(words)}(?![A-Za-z\d])")
        if match := pattern.search(text, start):
            spans[letter] = match.span()
    return dict(sorted(spans.items(), key=lambda item: item[1]))


def _mentioned_letters(text: str, start: int, options: dict[str, str]) -> list[Span]:
    """Return the letters that are not ruled out and are not part of an option's text, as in "Vitamin C"."""
    quotes = [(first, last) for first, last in _quoted_options(text, start, options).values() if last - first > 1]
    letters = []
    for match in _ANY_LETTER.finditer(text, start, start + 20000):
        is_in_quote = any(first <= match.start() < last for first, last in quotes)
        if not is_in_quote and not _is_ruled_out(text, match.span()):
            letters.append(match.span())
    return letters


def _conclusion_start(text: str) -> int:
    """Return the offset of the conclusion after a discussion of each option, or 0 if there is none."""
    lines = list(_OPTION_LINE.finditer(text))
    if len(lines) < 2:
        return 0
    end = lines[-1].end()
    return end if text[end:].strip() else 0


def _statements(text: str, options: dict[str, str], has_conclusion: bool) -> Iterator[list[Span]]:
    """Yield the letters that each way of stating a choice finds, with the most reliable way first."""
    yield [match.span(1) for match in _STATED.finditer(text)]
    yield [(start, end) for start, end in _mentioned_letters(text, 0, options) if _RULED_IN.match(text, end)]
    leading = _LEADING_LETTER.match(text)
    if leading and not has_conclusion:
        yield [leading.span(1)]
    yield [match.span(1) for match in _PICKED.finditer(text)]


def _with_further_letters(text: str, first: Span) -> list[Span]:
    """Return a letter and those that are listed after it, as in "A, B and C"."""
    letters = [first]
    while len(letters) < 10:
        further = _FURTHER_LETTER.match(text, letters[-1][1])
        if further is None:
            break
        letters.append(further.span(1))
    return letters


def _stated_letters(text: str, options: dict[str, str], has_conclusion: bool) -> list[Span]:
    """Return the letters that the text states as its answer. Of several statements of one kind, the last counts."""
    for letters in _statements(text, options, has_conclusion):
        standing = [letter for letter in letters if not _is_ruled_out(text, letter)]
        if standing:
            return _with_further_letters(text, standing[-1])
    return []


def _select_by_words(text: str, start: int, options: dict[str, str]) -> dict[str, Span]:
    """Return the option whose words start the text, unless they begin a list. Otherwise return every quoted option."""
    quoted = _quoted_options(text, start, options)
    if not quoted:
        return {}
    letter, (quote_start, quote_end) = next(iter(quoted.items()))
    opens_text = not text[start:quote_start].strip(" *\n")
    begins_list = text.startswith((",", " or", " and"), quote_end)
    if opens_text and not begins_list:
        return {letter: quoted[letter]}
    return quoted


def read_selection(text: str, options: dict[str, str]) -> Selection:
    """Read which options a response picks. If it discusses each option in turn, its conclusion decides."""
    conclusion_start = _conclusion_start(text)
    stated = _stated_letters(text, options, has_conclusion=conclusion_start > 0)
    letters = stated or _mentioned_letters(text, conclusion_start, options)
    if not letters:
        return Selection(_select_by_words(text, conclusion_start, options), is_explicit=False)
    spans = {text[start:end].upper(): (start, end) for start, end in letters}
    return Selection(spans, is_explicit=bool(stated))
