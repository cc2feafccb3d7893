"""Parsing expected answers: parts, alternative spellings, promptfoo's assertions and multiple-choice options."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from workbench.datasets.reading.columns import plain_name
from workbench.datasets.reading.fields.unwrapping import unwrapped
from workbench.datasets.reading.files import Numeral
from workbench.datasets.reading.values import as_list, as_text, is_blank, parse_literal, with_plain_keys
from workbench.errors import WorkbenchError
from workbench.records import Answer

CHOICE_LETTERS = "ABCDEFGHIJ"
_ANSWER_KEYS = ("value", "text", "answer", "answers", "spans", "number", "aliases")

# A promptfoo assertion is "kind", "kind: argument" or "kind(threshold): argument".
_ASSERTION = re.compile(r"([a-z][a-z-]*)(?:\([\d.]+\))?(?::|$)\s*(.*)", re.DOTALL)
_OPTION_COLUMN = re.compile(r"(?P<prefix>option|choice|opt|op|选项|)(?P<label>[a-j0-9])")
_JOINER = re.compile(r";\s|\s\|\s|；")
_COMMA_SEPARATED_ITEM = re.compile(r'\s*"([^"]*)"\s*|([^,]+)')
_KINDS_WITH_AN_ANSWER = (
    "equals",
    "contains",
    "icontains",
    "starts-with",
    "similar",
    "factuality",
    "model-graded-factuality",
)
_KINDS_WITHOUT_AN_ANSWER = re.compile(
    r"not-|is-|llm-|model-graded|contains-|context-|answer-|g-eval|javascript|python|fn|eval"
    r"|regex|grade|file|latency|cost|perplexity|rouge|bleu|levenshtein|classifier|moderation|webhook"
)


def _is_marked_correct(item: Any) -> bool:
    """Return whether an answer is marked as the right one, in a list that may also hold wrong options."""
    fields = with_plain_keys(item) if isinstance(item, dict) else {}
    return "correct" in as_list(fields.get("tags")) or True in (fields.get("correct"), fields.get("iscorrect"))


def parse_spellings(value: Any, name: str, place: str) -> list[str]:
    """Return every distinct text in an answer of any shape."""
    if isinstance(value, dict):
        fields = with_plain_keys(value)
        answer_fields = [fields[key] for key in _ANSWER_KEYS if key in fields]
        if answer_fields or not value or "provenance" in fields:
            value = answer_fields
        elif (value_inside := unwrapped(value, "answer")) is not None:
            value = value_inside
    if isinstance(value, list):
        value = [item for item in value if _is_marked_correct(item)] or value
        spellings = (spelling for item in value for spelling in parse_spellings(item, name, place))
        return list(dict.fromkeys(spellings))
    if is_blank(value):
        return []
    return [as_text(value, name, place)]


def gives_answer(value: Any) -> bool:
    """Return whether an answer can be read from the value. An object of scores, for example, has none."""
    try:
        parse_spellings(value, "", "")
    except WorkbenchError:
        return False
    return True


def split_alternatives(text: str) -> list[str]:
    return [part.strip() for part in _JOINER.split(text) if part.strip()]


def parse_parts(value: Any, name: str, place: str) -> Answer:
    """Read an answer in RGB's form: a list of parts that must all appear, where an inner list gives alternatives."""
    parts = []
    for part in as_list(value):
        parts.append(tuple(as_text(spelling, name, place) for spelling in as_list(part)))
    all_filled = all(part and all(map(str.strip, part)) for part in parts)
    if not parts or not all_filled:
        raise WorkbenchError(f'{place}: "{name}" is empty, or has an empty part. Fill it in or remove the row.')
    return tuple(parts)


def _comma_separated(text: str) -> tuple[str, ...]:
    items = (quoted or bare.strip() for quoted, bare in _COMMA_SEPARATED_ITEM.findall(text))
    return tuple(item for item in items if item)


def assertion_text(assertion: Any) -> Any:
    """Convert an assertion object with a type and a value to the text form used in promptfoo's CSV files."""
    if not isinstance(assertion, dict):
        return assertion
    kind = str(assertion.get("type"))
    value = assertion.get("value", "")
    if isinstance(value, list):
        value = ", ".join(f'"{item}"' for item in value)
    gives_an_answer = kind in _KINDS_WITH_AN_ANSWER or kind.endswith(("contains-any", "contains-all"))
    if not (gives_an_answer or _KINDS_WITHOUT_AN_ANSWER.match(kind)):
        kind = f"is-{kind}"  # an unknown kind is treated as a check, never as an answer
    return f"{kind}: {getattr(value, 'text', value) if value != '' else '-'}"


def parse_assertion(value: Any, name: str, place: str) -> Answer:
    """Return the answer in a promptfoo assertion, such as "icontains: Paris". A rubric or other check has none."""
    text = as_text(value, name, place)
    match = _ASSERTION.fullmatch(text)
    if not match:
        return ((text,),)
    kind, argument = match.groups()

    items = _comma_separated(argument)
    if items and not kind.startswith("not-"):
        if kind.endswith("contains-any"):
            return (items,)
        if kind.endswith("contains-all"):
            return tuple((item,) for item in items)
    if argument and kind in _KINDS_WITH_AN_ANSWER:
        return ((argument,),)

    # A bare word, such as "python", is an answer although it is also a kind of check.
    has_check_syntax = argument or "-" in kind or "(" in text
    if has_check_syntax and _KINDS_WITHOUT_AN_ANSWER.match(kind):
        return ()
    return ((text,),)


def _choices_in_object(value: dict[str, Any]) -> Any:
    if "text" in value:
        return value["text"]
    if "A" in value:
        return [value[letter] for letter in sorted(value)]
    return None


def _without_letters(choices: list[str]) -> list[str]:
    """Remove "A) ", "(B) " and so on, if every option starts with its letter."""
    pairs = zip(CHOICE_LETTERS, choices, strict=False)
    if all(re.match(rf"\(?{letter}[).:] ", choice) for letter, choice in pairs):
        return [choice.partition(" ")[2] for choice in choices]
    return choices


def parse_choices(value: Any, name: str) -> list[str]:
    """Return the options of a multiple-choice question, or an empty list if the value is something else."""
    try:
        value = parse_literal(value, name, "", strict=False)
    except WorkbenchError:
        return []
    if isinstance(value, dict):
        value = _choices_in_object(value)
    if not isinstance(value, list) or len(value) > len(CHOICE_LETTERS):
        return []
    if not all(isinstance(choice, str | int | Numeral) for choice in value):
        return []
    return _without_letters([as_text(choice, name, "") for choice in value])


def option_columns(names: Iterable[str]) -> list[str]:
    """Return the columns that each hold one option of a multiple-choice question: A to D, or option 1 to option 4."""
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if match := _OPTION_COLUMN.fullmatch(plain_name(name)):
            by_prefix[match["prefix"]][match["label"]] = name
    for prefix, by_label in by_prefix.items():
        numberings = ("0123456789", "123456789") if prefix else ()
        for labels in (CHOICE_LETTERS.lower(), *numberings):
            columns = [by_label[label] for label in takewhile(by_label.__contains__, labels)]
            if len(columns) >= (2 if prefix else 3):
                return columns
    return []


def choices_in(fields: dict[str, Any], columns: Sequence[str]) -> list[str]:
    """Return a row's options, from one column that lists them all or from one column per option."""
    if len(columns) == 1:
        return parse_choices(fields.get(columns[0]), columns[0])
    cells = [fields.get(name) for name in columns]
    while cells and is_blank(cells[-1]):
        cells.pop()
    return parse_choices(cells, "options")
