"""Separating a response's answer from the reasoning around it."""

import re
from dataclasses import replace

from workbench.records import Response, Span

NO_ANSWER = "no answer: reasoning used up the output limit"
# gpt-oss writes channels. Where a server strips its special tokens, only "analysis" and "assistantfinal" are left.
_TAG = re.compile(
    r"(?P<close>(?i:</(?:think|thinking|reasoning)>|\[/think\])|assistantfinal"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w+)?<\|message\|>)"
    r"|(?i:<(?:think|thinking|reasoning)>|\[think\])|\Aanalysis(?=[A-Z])|<\|return\|>|<\|end\|>\s*\Z"
    r"|(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)[^<]{0,60}<\|message\|>"
)
# Every tag contains one of these, so a text without them needs no search.
_TAG_FRAGMENTS = ("<", "[", "analysis", "assistantfinal")


def _answer_spans(text: str) -> list[Span]:
    """Return the spans outside reasoning. A block of reasoning may be unclosed, or have only its closing tag."""
    if not any(fragment in text for fragment in _TAG_FRAGMENTS):
        return [(0, len(text))]
    spans: list[Span] = []
    start = 0
    in_reasoning = False
    for tag in _TAG.finditer(text):
        if tag["close"]:
            if not in_reasoning:  # without an opening tag, all before it was reasoning
                spans.clear()
            start = tag.end()
            in_reasoning = False
        elif not in_reasoning:
            spans.append((start, tag.start()))
            in_reasoning = True
    if not in_reasoning:
        spans.append((start, len(text)))
    return spans


def blank_reasoning(text: str) -> str:
    """Return `text` with its reasoning replaced by line breaks, so that offsets stay the same."""
    pieces = []
    position = 0
    for start, end in _answer_spans(text):
        pieces.append("\n" * (start - position))
        pieces.append(text[start:end])
        position = end
    return "".join(pieces).ljust(len(text), "\n")


def trimmed_answer_spans(text: str) -> list[Span]:
    """Return the spans outside reasoning, without the adjacent white space. A text without reasoning stays whole."""
    spans = _answer_spans(text)
    if spans == [(0, len(text))]:
        return spans
    spans = [(start, end) for start, end in spans if text[start:end].strip()]
    if not spans:
        return []
    start, end = spans[0]
    if start > 0:
        spans[0] = (end - len(text[start:end].lstrip()), end)
    return spans


def split_reasoning(text: str) -> tuple[str, str]:
    """Split a response into its answer and its reasoning, without the tags."""
    answer_pieces = []
    reasoning_pieces = []
    position = 0
    for start, end in trimmed_answer_spans(text):
        reasoning_pieces.append(text[position:start])
        answer_pieces.append(text[start:end])
        position = end
    reasoning_pieces.append(text[position:])
    thoughts = [_TAG.sub("", piece).strip() for piece in reasoning_pieces]
    return "".join(answer_pieces), "\n".join(filter(None, thoughts))


def never_answered(response: Response) -> bool:
    """Return whether the output limit was reached before the answer began."""
    if not response.truncated:
        return False
    answer, _ = split_reasoning(response.raw)
    return not answer.strip()


def failed_if_unanswered(response: Response) -> Response:
    """Mark a response that never reached its answer as failed. Release 0.1 stored and exported it as complete."""
    if response.error is None and never_answered(response):
        return replace(response, error=f"{NO_ANSWER}. `resume` asks again")
    return response
