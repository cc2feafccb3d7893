"""A word-by-word diff of two prompts."""

from textual.content import Content

from workbench.engine.planning.plan import Question
from workbench.records import Prompt
from workbench.reports.diff import word_diff
from workbench.suites.prompts import template_key
from workbench.tui.style import look

_STYLES = {"": "", "-": look.TONES["removed"], "+": look.TONES["added"]}


def _word_diff(old: str, new: str) -> Content:
    pieces = word_diff(old, new)
    if pieces[:1] == [("-", old)]:  # a whole text is hard to read when it is struck out
        return look.lines(look.text(f"− {old}", look.BAD), look.text(f"+ {new}", look.GOOD))
    return Content().join(look.text(text, _STYLES[mark]) for mark, text in pieces)


def prompt_diff(before: Prompt, after: Prompt, question: Question) -> Content:
    """Return the diff of the templates that apply to the question.

    Removed text is struck out, and added text is underlined.
    """
    old, new = (
        prompt.templates[template_key(prompt, question.sample, question.condition)].parts for prompt in (before, after)
    )
    lines = []
    for part in old:
        if part in ("system", "user") or old[part] or new[part]:
            lines += [look.text(part, look.KEY), _word_diff(old[part], new[part])]
    return look.lines(*lines)
