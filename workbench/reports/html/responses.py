"""Responses with their highlights, and a filter by verdict that works without a script."""

from collections import Counter

from workbench.reports.blocks import ResponseList, ShownResponse
from workbench.reports.html.escaping import escaped, with_names
from workbench.reports.names import ModelNames


def _highlighted(response: ShownResponse) -> str:
    parts = []
    position = 0
    for match in sorted(response.matches, key=lambda match: match.start):
        if position <= match.start < len(response.text):
            parts.append(escaped(response.text[position : match.start]))
            parts.append(f'<mark class="{match.kind}">{escaped(response.text[match.start : match.end])}</mark>')
            position = match.end
    return "".join(parts) + escaped(response.text[position:])


def _article(response: ShownResponse, filters: list[str], names: ModelNames) -> str:
    classes = " ".join(f"f{filters.index(verdict)}" for verdict in ("all", *response.verdicts))
    verdict = f'<b class="{response.tone}">{escaped(", ".join(response.verdicts))}</b>'
    expected = f"Expected: {escaped(response.expected)}. " if response.expected else ""
    return (
        f'<article class="{classes}">{verdict} <small>{with_names(response.caption, names)}</small>'
        f"<p>{escaped(response.question)}</p><pre>{_highlighted(response)}</pre>"
        f"<small>{expected}{escaped(response.reason)}</small></article>"
    )


def responses_html(block: ResponseList, names: ModelNames) -> str:
    counts = Counter(verdict for response in block.responses for verdict in ("all", *response.verdicts))
    filters = list(counts)
    rules = "".join(f"#f{index}:checked ~ article:not(.f{index}) {{ display: none; }}" for index in range(len(filters)))
    buttons = "".join(
        f'<input type="radio" name="filter" id="f{index}"{"" if index else " checked"}>'
        f'<label for="f{index}">{escaped(name)} {counts[name]:,}</label>'
        for index, name in enumerate(filters)
    )
    articles = "\n".join(_article(response, filters, names) for response in block.responses)
    return f'<div class="responses"><style>{rules}</style>{buttons}\n{articles}</div>'
