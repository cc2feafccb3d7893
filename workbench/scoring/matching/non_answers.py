"""Blanking the parts of a response that are not its answer: what it cites, and a next question that it made up."""

import re
from itertools import islice

from rapidfuzz import fuzz

from workbench.records import Sample

_FILE = r"[\w%-]+\.(?:pdf|docx?|html?|md|txt|pptx?|xlsx?|csv)\b(?:#[\w=&-]*)?"
_SOURCES = r"(?:sources?|references?|citations?|learn more|来源|参考资料|参考文献)"
_SOURCE_IN_BRACKETS = rf"[(\[（]{_SOURCES} ?[:：][^()\[\]（）\n]{{0,300}}[)\]）]"
_CITATION = re.compile(
    rf"(?im)^[ *#_]*{_SOURCES}[ *_]*(?:[:：]|$).*(?:\s*\n *(?:[-*•\[]|\d+[.)]).*)*"  # a list of sources
    rf"|(?<=[.!?。] ){_SOURCES}[:：].*"
    rf"|{_SOURCE_IN_BRACKETS}"
    rf"|\[[^\[\]\n]{{0,200}}\.(?:pdf|docx?|html?|md|txt)\b[^\[\]\n]{{0,40}}\]"
    r"|【[^【】\n]{0,20}†[^【】\n]{0,200}】"
    r"|https?://[^\s)\]]+"
    rf"|(?<![\w%-]){_FILE}"
)
_MAY_CITE = re.compile(r"(?i)[:：†]|\.[a-z]{2}|sources\b|references\b")
_ASKS_FOR_A_SOURCE = re.compile(
    r"(?i)\b(?:files?|filename|url|link|website|site|address|domain|sources?|cite[sd]?)\b"
    r"|\b(?:which|what) (?:\w+ )?(?:document|page|report|paper|article)"
)
_LOOKS_LIKE_A_SOURCE = re.compile(r"\w\.[a-z]{2}|/")
_NEXT_QUESTION = re.compile(r"(?m)^[ *#]*(?:Question|Q|Problem|Human|User|问题)[ \d*]*[:：](?P<question>.*)")
_LABEL_OR_HEADING = re.compile(r"(?m)^.*[:：]\W*$|^#+ .*")
_SAME_QUESTION = 90  # of 100


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_next_question(text: str, question: str) -> str:
    """Cut off any further question that the model made up and answered. Repeating the real question does not count."""
    for turn in islice(_NEXT_QUESTION.finditer(text), 5):
        has_answered = any(map(str.isalnum, _LABEL_OR_HEADING.sub("", text[: turn.start()])))
        is_repeated = fuzz.partial_ratio(turn["question"].strip(" *").lower(), question.lower()) >= _SAME_QUESTION
        if has_answered and not is_repeated:
            return text[: turn.start()]
    return text


def _expects_a_source(sample: Sample) -> bool:
    spellings = (spelling for part in sample.answer for spelling in part)
    return bool(_ASKS_FOR_A_SOURCE.search(sample.question)) or any(map(_LOOKS_LIKE_A_SOURCE.search, spellings))


def blank_non_answers(text: str, sample: Sample) -> tuple[str, str]:
    """Return the text to read for a rejection, and the text to search for the answer. Both keep their offsets."""
    if not _MAY_CITE.search(text):
        return text, text
    text = _without_next_question(text, sample.question)
    stance_text = re.sub(_SOURCE_IN_BRACKETS, _spaces, text, flags=re.IGNORECASE)
    if not sample.answer or _expects_a_source(sample):
        return stance_text, text
    return stance_text, _CITATION.sub(_spaces, text)
