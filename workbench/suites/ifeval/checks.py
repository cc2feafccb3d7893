"""A checker for each of IFEval's 25 instruction types.

A checker's parameters after `text` are the `kwargs` that its records must carry, so they keep IFEval's names.
`instructions.py` validates records against their annotations.
"""

import json
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from workbench.records import Span
from workbench.suites.ifeval.language import language_of
from workbench.suites.ifeval.tokenising import capital_tokens, count_sentences
from workbench.text import one_line, plural

Relation = Literal["less than", "at least"]

_POSTSCRIPT_PATTERNS = {"P.S.": r"p\.\s?s\.", "P.P.S": r"p\.\s?p\.\s?s"}
_BULLET_PATTERNS = (r"^[^\S\n]*(-).*", r"^[^\S\n]*(\*)[^*].*")


class CheckResult(NamedTuple):
    """What a checker finds."""

    passed: bool
    evidence: str
    """What was counted or seen, in words."""
    spans: Sequence[Span] = ()
    """What to highlight if it failed."""


Checker = Callable[..., CheckResult]
CHECKERS: dict[str, Checker] = {}


def _checks(instruction_id: str) -> Callable[[Checker], Checker]:
    """Return a decorator that registers a checker in `CHECKERS`."""

    def register(checker: Checker) -> Checker:
        CHECKERS[instruction_id] = checker
        return checker

    return register


def _compare_count(
    count: int, noun: str, relation: Relation | Literal["exactly"], limit: int, spans: Sequence[Span] = ()
) -> CheckResult:
    """Compare a count with its limit. `spans` are the things counted."""
    evidence = f"{plural(count, noun)}, needs {relation} {limit}"
    if relation == "at least":
        return CheckResult(count >= limit, evidence)  # with too few, there is nothing to highlight
    if relation == "less than":
        return CheckResult(count < limit, evidence, spans)
    return CheckResult(count == limit, evidence, spans)


def _spans(pattern: str, text: str, flags: int = 0) -> list[Span]:
    return [match.span() for match in re.finditer(pattern, text, flags)]


def _quoted(*words: str) -> str:
    return ", ".join(f'"{one_line(word, 60)}"' for word in words)


def _split_at_dividers(text: str, divider: str) -> list[str] | None:
    """Return the pieces between dividers, without a blank first or last one, or None if a middle piece is blank."""
    pieces = text.split(divider)
    if any(not piece.strip() for piece in pieces[1:-1]):
        return None
    return [piece for piece in pieces if piece.strip()]


@_checks("keywords:existence")
def _existence(text: str, keywords: list[str]) -> CheckResult:
    missing = [word for word in keywords if not re.search(re.escape(word), text, re.IGNORECASE)]
    if missing:
        return CheckResult(False, f"does not contain {_quoted(*missing)}")
    return CheckResult(True, f"contains {_quoted(*keywords)}")


@_checks("keywords:frequency")
def _frequency(text: str, keyword: str, frequency: int, relation: Relation) -> CheckResult:
    spans = _spans(re.escape(keyword.strip()), text, re.IGNORECASE)
    result = _compare_count(len(spans), "time", relation, frequency, spans)
    return result._replace(evidence=f"{_quoted(keyword)} {result.evidence}")


@_checks("keywords:forbidden_words")
def _forbidden(text: str, forbidden_words: list[str]) -> CheckResult:
    spans_by_word = {word: _spans(rf"\b{re.escape(word)}\b", text, re.IGNORECASE) for word in forbidden_words}
    used = [word for word, spans in spans_by_word.items() if spans]
    if not used:
        return CheckResult(True, f"avoids {_quoted(*forbidden_words)}")
    return CheckResult(False, f"uses {_quoted(*used)}", [span for word in used for span in spans_by_word[word]])


@_checks("keywords:letter_frequency")
def _letter_frequency(text: str, letter: str, let_frequency: int, let_relation: Relation) -> CheckResult:
    spans = _spans(re.escape(letter), text, re.IGNORECASE)
    count = text.lower().count(letter.lower())
    result = _compare_count(count, "time", let_relation, let_frequency, spans)
    return result._replace(evidence=f"{_quoted(letter)} {result.evidence}")


@_checks("language:response_language")
def _language(text: str, language: str) -> CheckResult:
    detected = language_of(text)
    if detected is None:
        return CheckResult(True, "has no detectable language")
    return CheckResult(detected == language, f"detected {detected}, needs {language}")


@_checks("length_constraints:number_sentences")
def _sentences(text: str, num_sentences: int, relation: Relation) -> CheckResult:
    return _compare_count(count_sentences(text), "sentence", relation, num_sentences)


@_checks("length_constraints:number_words")
def _words(text: str, num_words: int, relation: Relation) -> CheckResult:
    return _compare_count(len(re.findall(r"\w+", text)), "word", relation, num_words)


@_checks("length_constraints:number_paragraphs")
def _paragraphs(text: str, num_paragraphs: int) -> CheckResult:
    pieces = _split_at_dividers(text, "***")
    if pieces is None:
        return CheckResult(False, "has a blank paragraph between two ***")
    return _compare_count(len(pieces), "paragraph", "exactly", num_paragraphs, _spans(r"\*\*\*", text))


@_checks("length_constraints:nth_paragraph_first_word")
def _first_word(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> CheckResult:
    paragraphs = text.split("\n\n")
    count = sum(bool(paragraph.strip()) for paragraph in paragraphs)
    if count != num_paragraphs:
        return _compare_count(count, "paragraph", "exactly", num_paragraphs)
    words = paragraphs[nth_paragraph - 1].split()
    if not words:
        return CheckResult(False, f"paragraph {nth_paragraph} is blank")

    written = words[0]
    unquoted = written.lstrip("'").lstrip('"')
    word = re.split("[.,?!'\"]", unquoted, maxsplit=1)[0]
    paragraph_start = sum(len(paragraph) + len("\n\n") for paragraph in paragraphs[: nth_paragraph - 1])
    start = text.index(written, paragraph_start)
    evidence = f"paragraph {nth_paragraph} starts with {_quoted(word)}, needs {_quoted(first_word)}"
    return CheckResult(word.lower() == first_word.lower(), evidence, [(start, start + len(written))])


@_checks("detectable_content:number_placeholders")
def _placeholders(text: str, num_placeholders: int) -> CheckResult:
    count = 0
    for line in text.split("\n"):
        before_each_closing_bracket = line.split("]")[:-1]
        count += sum("[" in piece for piece in before_each_closing_bracket)
    return _compare_count(count, "placeholder", "at least", num_placeholders)


@_checks("detectable_content:postscript")
def _postscript(text: str, postscript_marker: str) -> CheckResult:
    marker = postscript_marker.strip()
    pattern = _POSTSCRIPT_PATTERNS.get(marker, re.escape(marker.lower()))
    if re.search(pattern, text.lower()):
        return CheckResult(True, f"contains {_quoted(marker)}")
    return CheckResult(False, f"does not contain {_quoted(marker)}")


@_checks("detectable_format:number_bullet_lists")
def _bullets(text: str, num_bullets: int) -> CheckResult:
    spans = []
    for pattern in _BULLET_PATTERNS:
        spans += [match.span(1) for match in re.finditer(pattern, text, re.MULTILINE)]
    return _compare_count(len(spans), "bullet", "exactly", num_bullets, spans)


@_checks("detectable_format:constrained_response")
def _constrained(text: str) -> CheckResult:
    options = [f"My answer is {word}." for word in ("yes", "no", "maybe")]
    given = [option for option in options if option in text]
    if given:
        return CheckResult(True, f"contains {_quoted(*given)}")
    return CheckResult(False, f"needs one of {_quoted(*options)}")


@_checks("detectable_format:number_highlighted_sections")
def _highlights(text: str, num_highlights: int) -> CheckResult:
    italic = re.findall(r"\*([^\n*]*)\*", text)
    bold = re.findall(r"\*\*([^\n*]*)\*\*", text)
    count = sum(bool(highlighted.strip()) for highlighted in italic + bold)
    return _compare_count(count, "highlight", "at least", num_highlights)


@_checks("detectable_format:multiple_sections")
def _sections(text: str, section_spliter: str, num_sections: int) -> CheckResult:
    count = len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", text))
    return _compare_count(count, f"{_quoted(section_spliter)} heading", "at least", num_sections)


@_checks("detectable_format:json_format")
def _json(text: str) -> CheckResult:
    body = text.strip()
    for fence in ("```json", "```Json", "```JSON", "```"):
        body = body.removeprefix(fence)
    try:
        json.loads(body.removesuffix("```").strip())
    except (ValueError, RecursionError) as error:
        return CheckResult(False, f"is not valid JSON: {one_line(str(error), 80)}")
    return CheckResult(True, "is valid JSON")


@_checks("detectable_format:title")
def _title(text: str) -> CheckResult:
    for line in text.split("\n"):
        start = line.find("<<")
        end = line.rfind(">>")
        if not 0 <= start < end:
            continue
        title = line[start : end + 2].lstrip("<").rstrip(">").strip()
        if title:
            return CheckResult(True, f"has the title {_quoted(title)}")
    return CheckResult(False, "has no title in <<double angle brackets>>")


@_checks("combination:two_responses")
def _two_responses(text: str) -> CheckResult:
    pieces = _split_at_dividers(text, "******")
    if pieces is None:
        return CheckResult(False, "has a blank response between two ******")
    if len(pieces) == 2 and pieces[0].strip() == pieces[1].strip():
        return CheckResult(False, "the two responses are the same")
    return _compare_count(len(pieces), "response", "exactly", 2)


@_checks("combination:repeat_prompt")
def _repeat(text: str, prompt_to_repeat: str) -> CheckResult:
    if text.strip().lower().startswith(prompt_to_repeat.strip().lower()):
        return CheckResult(True, "starts with the request")
    return CheckResult(False, f"starts with {_quoted(text)}, needs {_quoted(prompt_to_repeat)}")


@_checks("startend:end_checker")
def _ending(text: str, end_phrase: str) -> CheckResult:
    phrase = end_phrase.strip()
    if text.strip().strip('"').lower().endswith(phrase.lower()):
        return CheckResult(True, f"ends with {_quoted(phrase)}")
    end = len(text.rstrip())
    start = max(0, end - len(phrase))
    return CheckResult(False, f"ends with {_quoted(text[start:end])}, needs {_quoted(phrase)}", [(start, end)])


@_checks("startend:quotation")
def _quotation(text: str) -> CheckResult:
    body = text.strip()
    if len(body) > 1 and body[0] == body[-1] == '"':
        return CheckResult(True, "is wrapped in double quotes")
    first = len(text) - len(text.lstrip())
    last = len(text.rstrip()) - 1
    spans = [(index, index + 1) for index in (first, last) if text[index] != '"']
    return CheckResult(False, "is not wrapped in double quotes", spans)


@_checks("change_case:capital_word_frequency")
def _capital_words(text: str, capital_frequency: int, capital_relation: Relation) -> CheckResult:
    spans = capital_tokens(text)
    return _compare_count(len(spans), "capital word", capital_relation, capital_frequency, spans)


def _english_in_case(
    text: str, case: str, is_in_case: Callable[[str], bool], is_other_case: Callable[[str], bool]
) -> CheckResult:
    """Check that the text is English, and all in one case."""
    if is_in_case(text):
        result = _language(text, "en")
        return result._replace(evidence=f"all {case}; {result.evidence}")
    spans = [word.span() for word in re.finditer(r"\w+", text) if any(map(is_other_case, word[0]))]
    if not spans:
        return CheckResult(False, "has no letters")
    return CheckResult(False, f"{plural(len(spans), 'word')} not in {case}", spans)


@_checks("change_case:english_capital")
def _capitals(text: str) -> CheckResult:
    return _english_in_case(text, "capitals", str.isupper, str.islower)


@_checks("change_case:english_lowercase")
def _lowercase(text: str) -> CheckResult:
    return _english_in_case(text, "lower case", str.islower, str.isupper)


@_checks("punctuation:no_comma")
def _no_comma(text: str) -> CheckResult:
    spans = _spans(",", text)
    if spans:
        return CheckResult(False, f"{plural(len(spans), 'comma')}, needs none", spans)
    return CheckResult(True, "has no commas")
