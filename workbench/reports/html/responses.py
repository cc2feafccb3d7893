"""Renders responses with their highlights, and a filter by verdict that works without JavaScript."""

from collections import Counter
from collections.abc import Mapping, Sequence

from workbench.records import Match
from workbench.reports.blocks import ResponseList, ShownResponse
from workbench.reports.html.escaping import escaped, with_names
from workbench.reports.names import ModelNames


def _with_marks(text: str, matches: Sequence[Match], start: int, end: int) -> str:
    """Return part of the text as HTML. A match inside the scored part is marked inside it."""
    parts = []
    position = start
    for match in matches:
        if position <= match.start < end:
            stop = min(match.end, end)
            inner = [other for other in matches if other is not match] if match.kind == "scored" else []
            parts.append(escaped(text[position : match.start]))
            parts.append(f'<mark class="{match.kind}">{_with_marks(text, inner, match.start, stop)}</mark>')
            position = stop
    return "".join(parts) + escaped(text[position:end])


def _highlighted(response: ShownResponse) -> str:
    matches = sorted(response.matches, key=lambda match: match.start)
    return _with_marks(response.text, matches, 0, len(response.text))


def _article(response: ShownResponse, filters: list[str], names: ModelNames) -> str:
    classes = " ".join(f"f{filters.index(verdict)}" for verdict in ("all", *response.verdicts))
    verdict = f'<b class="{response.tone}">{escaped(", ".join(response.verdicts))}</b>'
    expected = f"Expected: {escaped(response.expected)}. " if response.expected else ""
    return (
        f'<article class="{classes}">{verdict} <small>{with_names(response.caption, names)}</small>'
        f"<p>{escaped(response.question)}</p><pre>{_highlighted(response)}</pre>"
        f"<small>{expected}{escaped(response.reason)}</small></article>"
    )


def filter_buttons(prefix: str, counts: Mapping[str, int], items: str) -> str:
    """Return a radio button for each filter. The nth shows only the `items` whose class is the prefix and n."""
    ids = [f"{prefix}{index}" for index in range(len(counts))]
    rules = "".join(f"#{one}:checked ~ {items}:not(.{one}) {{ display: none; }}" for one in ids)
    buttons = "".join(
        f'<input type="radio" name="{prefix}" id="{one}"{" checked" if one == ids[0] else ""}>'
        f'<label for="{one}">{escaped(name)} {count:,}</label>'
        for one, (name, count) in zip(ids, counts.items(), strict=True)
    )
    return f"<style>{rules}</style>{buttons}"


def responses_html(block: ResponseList, names: ModelNames) -> str:
    counts = Counter(verdict for response in block.responses for verdict in ("all", *response.verdicts))
    articles = "\n".join(_article(response, list(counts), names) for response in block.responses)
    return f'<div class="responses">{filter_buttons("f", counts, "article")}\n{articles}</div>'
