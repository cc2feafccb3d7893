"""Telling a response's answer from the reasoning around it."""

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
_HINTS = ("<", "[", "analysis", "assistantfinal")


def answer_spans(text: str) -> list[Span]:
    """The stretches outside reasoning. A block may be unclosed, or have only its closing tag."""
    spans: list[Span] = []
    start, inside = 0, False
    for tag in _TAG.finditer(text) if any(hint in text for hint in _HINTS) else ():
        if tag["close"]:
            if not inside:
                spans.clear()
            start, inside = tag.end(), False
        elif not inside:
            spans.append((start, tag.start()))
            inside = True
    if not inside:
        spans.append((start, len(text)))
    return spans


def blank_reasoning(text: str) -> str:
    """`text` at the same length, with line breaks in place of its reasoning."""
    pieces, position = [], 0
    for start, end in answer_spans(text):
        pieces += ["\n" * (start - position), text[start:end]]
        position = end
    return "".join(pieces).ljust(len(text), "\n")


def trimmed_answer_spans(text: str) -> list[Span]:
    """`answer_spans` without the white space that sets reasoning off. Text without any stays whole."""
    spans = answer_spans(text)
    if spans == [(0, len(text))]:
        return spans
    spans = [(start, end) for start, end in spans if text[start:end].strip()]
    if spans and spans[0][0] > 0:
        start, end = spans[0]
        spans[0] = (end - len(text[start:end].lstrip()), end)
    return spans


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer and the reasoning, without tags."""
    answer, reasoning, position = [], [], 0
    for start, end in [*trimmed_answer_spans(text), (len(text), len(text))]:
        answer.append(text[start:end])
        if thought := _TAG.sub("", text[position:start]).strip():
            reasoning.append(thought)
        position = end
    return "".join(answer), "\n".join(reasoning)


def never_answered(response: Response) -> bool:
    """Whether the output limit was reached before the answer began."""
    return response.truncated and not split_reasoning(response.raw)[0].strip()


def failed_if_unanswered(response: Response) -> Response:
    """Release 1 stored and exported such a response as a whole one."""
    if response.error is None and never_answered(response):
        return replace(response, error=f"{NO_ANSWER}. `resume` asks again")
    return response
