"""Asking a writer for a new instruction, and reading its reply."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from workbench.records import Messages, Prompt, Result
from workbench.reports.verdicts import answer_text, headline, reason_in
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import task_of
from workbench.suites.prompts import escaped_braces, placeholders_in
from workbench.suites.task import Task
from workbench.text import one_line

WRITER_MAX_TOKENS = 2048
_MOST_FAILURES_SHOWN = 6
_SHORTEST_LIMIT = 1200  # characters
_ROLE = (
    "You improve the instruction that a question-answering model is given. Write general rules that would fix the "
    "failures and keep what works. Never mention a question, answer, name or number from the examples. "
    "Keep it under {limit} characters. Reply with the whole new instruction between <instruction> and </instruction>."
)
_WRAPPED = (
    re.compile(r"(?is)<(?:new_)?instruction>(?!\s*and\s*</)(.*?)(?:</(?:new_)?instruction>|$)"),
    re.compile(r"(?s)```[a-z]*\n(.*?)```"),
)
_LEAD_IN = re.compile(r"(?i)^[^\n]{0,40}\b(?:new|improved|revised|updated) (?:instruction|prompt)[^\n:]{0,20}:\**\s*")


def length_limit(instruction: str) -> int:
    return max(_SHORTEST_LIMIT, len(instruction) * 3 // 2)


def failures_to_show(failures: Sequence[Result], turn: int) -> list[Result]:
    """Choose a few failures on different questions, from each task in turn. Each turn starts further along."""
    by_task: dict[str, dict[str, Result]] = {}
    for result in failures:
        by_task.setdefault(result.cell.condition.task, {}).setdefault(result.sample.key, result)
    rotated = []
    for own in map(list, map(dict.values, by_task.values())):
        start = turn * max(1, _MOST_FAILURES_SHOWN // len(by_task)) % len(own)
        rotated.append(own[start:] + own[:start])
    return list(islice(filter(None, chain.from_iterable(zip_longest(*rotated))), _MOST_FAILURES_SHOWN))


def _described(result: Result) -> str:
    assert result.opinions
    task = task_of(result.cell.condition)
    reason = reason_in(task, result.opinions, result.reason)
    expected = "to decline" if task.wants_rejection else one_line(answer_text(result.sample.answer), 200)
    return "\n".join(
        [
            f"Goal: {task.about}",
            f"Question: {one_line(result.sample.question, 400)}",
            f"Expected: {expected or 'to follow the instructions in the question'}",
            f"Response: {one_line(split_reasoning(result.attempt.response.raw)[0], 400)}",
            f"Why it failed: {headline(task, result.opinions).words}; {reason}",
        ]
    )


def writer_messages(
    prompt: Prompt, key: str, tasks: Sequence[Task], failures: Sequence[Result], limit: int, tried: Sequence[str] = ()
) -> Messages:
    """Return the request to the writer. It has no documents, since those may come from a held-back question."""
    template = prompt.templates[key]
    sections = [
        f"The current instruction:\n{template.system or '(there is none)'}",
        f"It is followed by this message, which you cannot change:\n{template.user}",
        f"The model must do all of these: {'; '.join(task.about for task in tasks)}.",
        "Some of its failures:\n\n" + "\n\n".join(map(_described, failures)),
    ]
    if tried:
        sections.append(
            "These attempts did not help, so try something else:\n" + "\n".join(f"- {one}" for one in tried)
        )
    return [
        {"role": "system", "content": _ROLE.format(limit=limit)},
        {"role": "user", "content": "\n\n".join(sections)},
    ]


def _instruction_in(reply: str) -> str:
    text = split_reasoning(reply)[0].strip()
    for wrapping in _WRAPPED:
        if found := wrapping.findall(text):
            return str(found[-1]).strip()
    text = _LEAD_IN.sub("", text)
    return text[1:-1] if text.count('"') == 2 and text[0] == text[-1] == '"' else text


def proposed_prompt(prompt: Prompt, key: str, reply: str) -> Prompt:
    """Return the prompt with the writer's instruction. It has the same placeholders as before, in the same part."""
    template = prompt.templates[key]
    own = placeholders_in(template.system)
    instruction = _instruction_in(reply).replace(template.user, "")
    for name in placeholders_in(template.user) - own:
        instruction = re.sub(rf"(?m)^[^\n{{]{{0,20}}\{{{name}\}}\s*$", "", instruction).replace(
            f"{{{name}}}", f"the {name}"
        )
    instruction = escaped_braces(instruction.strip(), keep=own)
    lost = sorted(own - placeholders_in(instruction)) if instruction else []
    system = "\n\n".join([instruction, *(f"{{{name}}}" for name in lost)])
    return replace(prompt, templates={**prompt.templates, key: replace(template, system=system)})
