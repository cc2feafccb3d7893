"""A response as text: its reasoning folded, its matches highlighted, and its verdict in a line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content, Span

from workbench.records import Diagnostic, Match, Opinions, Outcome, Response, Result, Verdict
from workbench.scoring.matching.reasoning import trimmed_answer_spans
from workbench.text import dollars, plural, seconds
from workbench.tui.style import look

LONGEST = 8000  # characters that a pane lays out; the viewer shows the rest
_THOUGHT = f"italic {look.MUTED}"
_KINDS = {"rejection": "rejection", "error": "error flag", "answer": "answer", "false_answer": "false answer"}


class Body(NamedTuple):
    content: Content
    stops: list[tuple[int, int, Match]]
    """Where in the content each highlight starts and ends, in order."""


def deciding(verdict: Verdict) -> Match | None:
    """The match that the verdict most rests on."""
    first = "rejection" if verdict.fuzzy.rejected else "error" if verdict.fuzzy.flagged else "answer"
    order = [first, "answer", "false_answer", "near", "violation", "rejection", "error"]
    return min(verdict.matches, key=lambda match: (order.index(match.kind), match.start), default=None)


def _folded(text: str, arriving: bool) -> Content:
    words = f"▸ reasoning, {plural(len(text.split()), 'word')}"
    return look.text(f"{words}: …{' '.join(text[-200:].split())}" if arriving else f"{words} (z)", _THOUGHT)


def body_of(
    raw: str, reasoning: str, matches: Sequence[Match], around: int = 0, unfold: bool = False, arriving: bool = False
) -> Body:
    """Of a long text, the part around the offset `around` and the end."""
    spans = trimmed_answer_spans(raw)
    edges = [0, *(edge for span in spans for edge in span), len(raw)]
    thoughts = [Span(a, b, _THOUGHT) for a, b in zip(edges[::2], edges[1::2], strict=True) if raw[a:b].strip()]
    whole, content, stops = look.highlighted(raw, matches).add_spans(thoughts), Content(), []
    if unfold:
        spans = [(0, len(raw))]
        content = look.text(reasoning[-LONGEST:] + "\n", _THOUGHT) if reasoning else content
    elif thinking := " ".join([reasoning, *(raw[one.start : one.end] for one in thoughts)]).strip():
        content = _folded(thinking, arriving and not spans) + "\n"
    if sum(end - start for start, end in spans) > LONGEST:
        first = max(spans[0][0], around - LONGEST // 4)
        windows = (
            (first, first + LONGEST * 3 // 4),
            (max(first + LONGEST * 3 // 4, len(raw) - LONGEST // 4), len(raw)),
        )
        kept = [(max(a, c), min(b, d)) for c, d in windows for a, b in spans if max(a, c) < min(b, d)]
    else:
        kept = spans
    shown_to = spans[0][0] if spans else 0
    for start, end in kept:
        if kept is not spans and start > shown_to:
            content += look.text(f"\n… {start - shown_to:,} more characters; V shows all …\n", look.WARY)
        shift, shown_to = len(content) - start, end
        stops += [(one.start + shift, min(one.end, end) + shift, one) for one in matches if start <= one.start < end]
        content += whole[start:end]
    return Body(content, sorted(stops, key=lambda stop: stop[0]))


def checklist(verdict: Verdict) -> Iterator[Content]:
    for check in verdict.checks:
        glyph, style = ("✓", look.GOOD) if check.strict else ("≈", look.WARY) if check.loose else ("✗", look.BAD)
        name = check.instruction.partition(":")[2].replace("_", " ")
        loosely = "; passes loosely" if check.loose and not check.strict else ""
        yield Content.assemble((f"{glyph} {name}: ", style), look.line(check.evidence + loosely))


def _unlike(said: Outcome, final: Outcome) -> str:
    words = {"correct": "right", "rejected": "rejected", "flagged": "flagged", "supported": "supported"}
    differing = (aspect for aspect in words if getattr(said, aspect) != getattr(final, aspect))
    return ", ".join(words[aspect] if getattr(said, aspect) else f"not {words[aspect]}" for aspect in differing)


def _described(match: Match) -> Content:
    tier = f" tier {match.tier}" if match.tier else ""
    return look.line(f'{_KINDS[match.kind]}{tier} "{match.phrase}" score {match.score:.0f}', look.MUTED)


def evidence(verdict: Verdict) -> list[Content]:
    best = {(match.kind, match.phrase): match for match in verdict.matches if match.kind in _KINDS}
    return list(map(_described, best.values()))[:6]


def details(opinions: Opinions, verdict: Verdict, match: Match | None) -> Content:
    """One line: the doubt, the match in view, and the scorings that say otherwise."""
    parts = [look.line(f"? {verdict.reason}", look.WARY)] if verdict.borderline else []
    if match and match.kind in _KINDS:
        parts.append(_described(match))
    elif not (parts or verdict.checks):
        parts.append(look.line(verdict.reason, look.MUTED))
    others = {one.source: one.outcome.over(opinions.final) for one in opinions.given if one.kind != "person"}
    parts += [
        look.line(f"≠ {name} says {_unlike(said, opinions.final)}", look.MUTED)
        for name, said in others.items()
        if said != opinions.final
    ]
    return Content(" · ").join(parts)


def labels_line(result: Result) -> Content:
    said = (
        f"{str(one.outcome) or 'note'}, by {one.author} on {one.created_at[:10]}{': ' if one.note else ''}{one.note}"
        for one in reversed(result.labels)
    )
    stale = (
        "given for another expected answer: "
        if result.opinions and Diagnostic.STALE_LABEL in result.opinions.diagnostics
        else ""
    )
    return look.line(f"✎ {stale}{'; '.join(said)}", look.NOTED, 1000) if result.labels else Content()


def costs(response: Response, width: int) -> str:
    if response.latency is None:
        return ""
    tokens = [] if response.usage.output is None else [f"{response.usage.output:,} tok"]
    parts = [seconds(response.latency), dollars(response.cost).replace("unknown", "cost unknown"), *tokens]
    while parts and len(" · ".join(parts)) > width:
        parts.pop()
    return " · ".join(parts)
