"""What the A/B screen says: how two prompts differ in their words, and in their results."""

from collections.abc import Iterator
from dataclasses import replace

from textual.content import Content

from workbench.analysis.comparison import AMOUNTS, Comparison, Comparisons
from workbench.engine.planning.plan import Question
from workbench.records import Prompt
from workbench.reports.comparison import amount, caveats, changes, difference, p_value, trade_offs, verdict
from workbench.reports.diff import word_diff
from workbench.suites.prompts import template_key
from workbench.text import metric_title
from workbench.tui.style import look

_HALF = 10  # cells on either side of zero


def _word_diff(old: str, new: str) -> Content:
    styles = {"": "", "-": f"strike {look.BAD}", "+": f"underline {look.GOOD}"}
    pieces = word_diff(old, new)
    if pieces[:1] == [("-", old)]:  # a whole text that is struck out cannot be read
        return look.lines(look.text(f"− {old}", look.BAD), look.text(f"+ {new}", look.GOOD))
    return Content().join(look.text(text, styles[mark]) for mark, text in pieces)


def prompt_diff(before: Prompt, after: Prompt, question: Question) -> Content:
    """In the wordings that serve the question, what is dropped is struck out, and what is added is underlined."""
    old, new = (one.templates[template_key(one, question.sample, question.condition)] for one in (before, after))
    parts = [
        (name, a, new.parts[name])
        for name, a in old.parts.items()
        if name in ("system", "user") or a or new.parts[name]
    ]
    return look.lines(*(look.lines(look.text(name, look.KEY), _word_diff(a, b)) for name, a, b in parts))


def _interval(item: Comparison) -> Content:
    if item.metric in AMOUNTS or item.difference is None or item.low is None or item.high is None:
        return Content()
    low, middle, high = (round(value * _HALF) + _HALF for value in (item.low, item.difference, item.high))
    cells = ["━" if low <= cell <= high else "·" for cell in range(2 * _HALF + 1)]
    cells[_HALF] = "┿" if low <= _HALF <= high else "│"
    cells[middle] = "●"
    return Content.assemble(("A ", look.MUTED), ("".join(cells), look.NOTED), (" B  ", look.MUTED))


def _item(item: Comparison, width: int) -> Iterator[Content]:
    doubt = ", unless the scorer erred: L labels the flips" if item.scorer_could_decide else ""
    glyph, style = ("★", f"bold {look.GOOD}") if item.winner else ("≈", "")
    yield Content.assemble((f"{glyph} {item.task}: ", "bold"), (verdict(item), style), (doubt, look.WARY))
    if item.n:
        rates = f"{metric_title(item.metric)} A {amount(item.metric, item.a)}, B {amount(item.metric, item.b)}"
        latency, tokens, cost = changes(item)
        figures = f"{rates} · B−A {difference(item)} · p {p_value(item)} · n {item.n}"
        rest = f"only A {item.only_a}, only B {item.only_b} · {latency}, {tokens} tokens, cost {cost}"
        shown = Content.assemble("  ", _interval(item) if width >= 110 else "", figures)
        joint = " · " if width >= 158 else "\n  "
        yield shown + look.text(joint + rest, look.MUTED)


def tally_text(found: Comparisons) -> str:
    """For when not every comparison is in view."""
    a, b, neither = (sum(item.winner == side for item in found.items) for side in ("a", "b", None))
    return f"A wins {a}, B wins {b}, {neither} unclear · shift+tab shows more" if len(found.items) > 1 else ""


def verdict_text(found: Comparisons, width: int) -> Content:
    """Each model's winners and trade-offs come first."""
    parts = []
    for model in dict.fromkeys(item.model for item in found.items):
        items = tuple(item for item in found.items if item.model == model)
        parts.append(look.line(model, f"bold {look.NOTED}"))
        parts += [line for item in items if item.winner for line in _item(item, width)]
        parts += [look.line(note, f"bold {look.WARY}") for note in trade_offs(replace(found, items=items))]
        parts += [line for item in items if not item.winner for line in _item(item, width)]
    return look.lines(*parts, *(look.line(note, look.MUTED) for note in caveats(found)))
