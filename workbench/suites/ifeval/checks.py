"""The 25 instruction types. Each checker's parameters are the arguments that its records must carry."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from workbench.records import Span
from workbench.suites.ifeval.units import capital_tokens, count_sentences, language_of
from workbench.text import one_line, plural

Relation = Literal["less than", "at least"]


class Finding(NamedTuple):
    passed: bool
    evidence: str
    spans: Sequence[Span] = ()
    """What to highlight if it failed."""


Checker = Callable[..., Finding]
CHECKERS: dict[str, Checker] = {}


def _checks(instruction: str) -> Callable[[Checker], Checker]:
    return lambda checker: CHECKERS.setdefault(instruction, checker)


def _counted(count: int, noun: str, relation: str, limit: int, spans: Sequence[Span] = ()) -> Finding:
    passed = {"less than": count < limit, "at least": count >= limit, "exactly": count == limit}[relation]
    evidence = f"{plural(count, noun)}, needs {relation} {limit}"
    return Finding(passed, evidence, () if relation == "at least" else spans)


def _spans(pattern: str, text: str, flags: int = 0) -> list[Span]:
    return [hit.span() for hit in re.finditer(pattern, text, flags)]


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f'"{one_line(word, 60)}"' for word in words)


def _pieces(text: str, divider: str) -> list[str] | None:
    pieces = text.split(divider)
    return None if any(not piece.strip() for piece in pieces[1:-1]) else [p for p in pieces if p.strip()]


@_checks("keywords:existence")
def _existence(text: str, keywords: list[str]) -> Finding:
    missing = [word for word in keywords if not re.search(re.escape(word), text, re.IGNORECASE)]
    return Finding(not missing, f"lacks {_quoted(missing)}" if missing else f"has {_quoted(keywords)}")


@_checks("keywords:frequency")
def _frequency(text: str, keyword: str, frequency: int, relation: Relation) -> Finding:
    spans = _spans(re.escape(keyword.strip()), text, re.IGNORECASE)
    found = _counted(len(spans), "time", relation, frequency, spans)
    return found._replace(evidence=f"{_quoted([keyword])} {found.evidence}")


@_checks("keywords:forbidden_words")
def _forbidden(text: str, forbidden_words: list[str]) -> Finding:
    found = {word: _spans(rf"\b{re.escape(word)}\b", text, re.IGNORECASE) for word in forbidden_words}
    used = [word for word, spans in found.items() if spans]
    evidence = f"uses {_quoted(used)}" if used else f"avoids {_quoted(forbidden_words)}"
    return Finding(not used, evidence, [span for spans in found.values() for span in spans])


@_checks("keywords:letter_frequency")
def _letter_frequency(text: str, letter: str, let_frequency: int, let_relation: Relation) -> Finding:
    spans = _spans(re.escape(letter), text, re.IGNORECASE)
    found = _counted(text.lower().count(letter.lower()), "time", let_relation, let_frequency, spans)
    return found._replace(evidence=f"{_quoted([letter])} {found.evidence}")


@_checks("language:response_language")
def _language(text: str, language: str) -> Finding:
    detected = language_of(text)
    evidence = f"detected {detected}, needs {language}" if detected else "no language to detect"
    return Finding(detected in (None, language), evidence)


@_checks("length_constraints:number_sentences")
def _sentences(text: str, num_sentences: int, relation: Relation) -> Finding:
    return _counted(count_sentences(text), "sentence", relation, num_sentences)


@_checks("length_constraints:number_words")
def _words(text: str, num_words: int, relation: Relation) -> Finding:
    return _counted(len(re.findall(r"\w+", text)), "word", relation, num_words)


@_checks("length_constraints:number_paragraphs")
def _paragraphs(text: str, num_paragraphs: int) -> Finding:
    pieces = _pieces(text, "***")
    if pieces is None:
        return Finding(False, "a blank paragraph between two ***")
    return _counted(len(pieces), "paragraph", "exactly", num_paragraphs, _spans(r"\*\*\*", text))


@_checks("length_constraints:nth_paragraph_first_word")
def _first_word(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> Finding:
    pieces = text.split("\n\n")
    count = _counted(sum(bool(piece.strip()) for piece in pieces), "paragraph", "exactly", num_paragraphs)
    if not count.passed:
        return count
    words = pieces[nth_paragraph - 1].split()
    if not words:
        return Finding(False, f"paragraph {nth_paragraph} is blank")
    word = re.split("[.,?!'\"]", words[0].lstrip("'").lstrip('"'), maxsplit=1)[0]
    start = text.index(words[0], sum(len(piece) + 2 for piece in pieces[: nth_paragraph - 1]))
    evidence = f"paragraph {nth_paragraph} starts with {_quoted([word])}, needs {_quoted([first_word])}"
    return Finding(word.lower() == first_word.lower(), evidence, [(start, start + len(words[0]))])


@_checks("detectable_content:number_placeholders")
def _placeholders(text: str, num_placeholders: int) -> Finding:
    count = sum("[" in piece for line in text.split("\n") for piece in line.split("]")[:-1])
    return _counted(count, "placeholder", "at least", num_placeholders)


@_checks("detectable_content:postscript")
def _postscript(text: str, postscript_marker: str) -> Finding:
    marker = postscript_marker.strip()
    pattern = {"P.S.": r"p\.\s?s\.", "P.P.S": r"p\.\s?p\.\s?s"}.get(marker, re.escape(marker.lower()))
    found = re.search(pattern, text.lower()) is not None
    return Finding(found, f"{'has' if found else 'lacks'} {_quoted([marker])}")


@_checks("detectable_format:number_bullet_lists")
def _bullets(text: str, num_bullets: int) -> Finding:
    forms = (r"^[^\S\n]*(-).*", r"^[^\S\n]*(\*)[^*].*")
    spans = [hit.span(1) for form in forms for hit in re.finditer(form, text, re.MULTILINE)]
    return _counted(len(spans), "bullet", "exactly", num_bullets, spans)


@_checks("detectable_format:constrained_response")
def _constrained(text: str) -> Finding:
    options = [f"My answer is {word}." for word in ("yes", "no", "maybe")]
    given = [option for option in options if option in text]
    return Finding(bool(given), f"has {_quoted(given)}" if given else f"needs one of {_quoted(options)}")


@_checks("detectable_format:number_highlighted_sections")
def _highlights(text: str, num_highlights: int) -> Finding:
    insides = re.findall(r"\*([^\n*]*)\*", text) + re.findall(r"\*\*([^\n*]*)\*\*", text)
    return _counted(sum(bool(inside.strip()) for inside in insides), "highlight", "at least", num_highlights)


@_checks("detectable_format:multiple_sections")
def _sections(text: str, section_spliter: str, num_sections: int) -> Finding:
    count = len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", text))
    return _counted(count, f"{_quoted([section_spliter])} heading", "at least", num_sections)


@_checks("detectable_format:json_format")
def _json(text: str) -> Finding:
    body = text.strip()
    for fence in ("```json", "```Json", "```JSON", "```"):
        body = body.removeprefix(fence)
    try:
        json.loads(body.removesuffix("```").strip())
    except (ValueError, RecursionError) as error:
        return Finding(False, f"not JSON: {one_line(str(error), 80)}")
    return Finding(True, "valid JSON")


@_checks("detectable_format:title")
def _title(text: str) -> Finding:
    for line in text.split("\n"):
        start, end = line.find("<<"), line.rfind(">>")
        if 0 <= start < end and (title := line[start : end + 2].lstrip("<").rstrip(">").strip()):
            return Finding(True, f"has the title {_quoted([title])}")
    return Finding(False, "no title in <<double angle brackets>>")


@_checks("combination:two_responses")
def _two_responses(text: str) -> Finding:
    pieces = _pieces(text, "******")
    if pieces is None:
        return Finding(False, "a blank response between two ******")
    if len(pieces) == 2 and pieces[0].strip() == pieces[1].strip():
        return Finding(False, "the two responses are the same")
    return _counted(len(pieces), "response", "exactly", 2)


@_checks("combination:repeat_prompt")
def _repeat(text: str, prompt_to_repeat: str) -> Finding:
    if text.strip().lower().startswith(prompt_to_repeat.strip().lower()):
        return Finding(True, "starts with the request")
    return Finding(False, f"starts {_quoted([text])}, needs {_quoted([prompt_to_repeat])}")


@_checks("startend:end_checker")
def _ending(text: str, end_phrase: str) -> Finding:
    phrase, end = end_phrase.strip(), len(text.rstrip())
    if text.strip().strip('"').lower().endswith(phrase.lower()):
        return Finding(True, f"ends with {_quoted([phrase])}")
    start = max(0, end - len(phrase))
    return Finding(False, f"ends {_quoted([text[start:end]])}, needs {_quoted([phrase])}", [(start, end)])


@_checks("startend:quotation")
def _quotation(text: str) -> Finding:
    body = text.strip()
    wrapped = len(body) > 1 and body[0] == body[-1] == '"'
    ends = (len(text) - len(text.lstrip()), len(text.rstrip()) - 1)
    spans = [(index, index + 1) for index in ends if text[index] != '"']
    return Finding(wrapped, f"{'is' if wrapped else 'is not'} wrapped in double quotes", spans)


@_checks("change_case:capital_word_frequency")
def _capital_words(text: str, capital_frequency: int, capital_relation: Relation) -> Finding:
    spans = capital_tokens(text)
    return _counted(len(spans), "capital word", capital_relation, capital_frequency, spans)


def _english_in(text: str, case: str, in_case: Callable[[str], bool], other: Callable[[str], bool]) -> Finding:
    if in_case(text):
        found = _language(text, "en")
        return found._replace(evidence=f"all {case}; {found.evidence}")
    spans = [word.span() for word in re.finditer(r"\w+", text) if any(map(other, word[0]))]
    return Finding(False, f"{plural(len(spans), 'word')} not in {case}" if spans else "no letters", spans)


@_checks("change_case:english_capital")
def _capitals(text: str) -> Finding:
    return _english_in(text, "capitals", str.isupper, str.islower)


@_checks("change_case:english_lowercase")
def _lowercase(text: str) -> Finding:
    return _english_in(text, "lower case", str.islower, str.isupper)


@_checks("punctuation:no_comma")
def _no_comma(text: str) -> Finding:
    spans = _spans(",", text)
    return Finding(not spans, f"{plural(len(spans), 'comma')}, needs none" if spans else "no commas", spans)
