"""Formats a response: its reasoning is folded, its matches are highlighted, and its verdict takes one line."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from textual.content import Content, Span

from workbench.records import Diagnostic, Label, Match, Opinions, Outcome, Response, Result, Verdict
from workbench.reports.names import ModelNames
from workbench.reports.verdicts import reason_in
from workbench.scoring import scoring_title
from workbench.scoring.matching.reasoning import trimmed_answer_spans
from workbench.suites.task import Task
from workbench.text import plural, seconds
from workbench.tui.style import look

LONGEST = 8000  # the most characters that a pane shows; the viewer shows the rest
_THOUGHT = f"italic {look.MUTED}"
_SENTENCE_END = re.compile(r"[.!?] |[。！？\n]")
_TIME_OF_DAY = re.compile(r"[T ]\d{1,2}:\d\d.*")
_KINDS = ("rejection", "error", "answer", "false_answer")


class Body(NamedTuple):
    content: Content
    parts: list[tuple[int, int, int]]
    """The start and end of each shown part of the response, and the shift from there to its offset in the content."""

    def span_of(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the position in the content of a span of the response, or None if the span is not shown."""
        for first, last, shift in self.parts:
            if first <= start < last:
                return start + shift, min(end, last) + shift
        return None


def deciding(verdict: Verdict) -> Match | None:
    """Return the match that matters most to the verdict."""
    order = ["rejection"] if verdict.fuzzy.rejected else []
    if verdict.fuzzy.flagged:
        order.append("error")
    order += ["answer", "false_answer", "near", "violation", "rejection", "error"]
    return min(verdict.matches, key=lambda match: (order.index(match.kind), match.start), default=None)


def _folded(text: str, arriving: bool) -> Content:
    words = f"▸ reasoning, {plural(len(text.split()), 'word')}"
    return look.text(f"{words}: …{' '.join(text[-200:].split())}" if arriving else words, _THOUGHT)


def _within_limit(spans: Sequence[tuple[int, int]], around: int, length: int) -> list[tuple[int, int]]:
    """Return the parts of the spans that are near an offset, or at the end of the text."""
    start = max(spans[0][0], around - LONGEST // 4)
    end = start + LONGEST * 3 // 4
    windows = ((start, end), (max(end, length - LONGEST // 4), length))
    overlaps = ((max(span[0], window[0]), min(span[1], window[1])) for window in windows for span in spans)
    return [(first, last) for first, last in overlaps if first < last]


def _between(spans: Sequence[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip()]


def body_of(
    raw: str, reasoning: str, matches: Sequence[Match], around: int = 0, unfold: bool = False, arriving: bool = False
) -> Body:
    """Return the response as content to show. A long one is cut to the part near the offset `around`, and its end."""
    spans = trimmed_answer_spans(raw)
    thoughts = _between(spans, raw)
    whole = look.highlighted(raw, matches).add_spans([Span(start, end, _THOUGHT) for start, end in thoughts])
    thinking = " ".join([reasoning, *(raw[start:end] for start, end in thoughts)]).strip()
    content = Content()
    if unfold:
        spans = [(0, len(raw))]
        if reasoning:
            content = look.text(reasoning[-LONGEST:] + "\n", _THOUGHT)
    elif thinking:
        content = _folded(thinking, arriving and not spans) + "\n"

    is_too_long = sum(end - start for start, end in spans) > LONGEST
    shown_to = spans[0][0] if spans else 0
    parts = []
    for start, end in _within_limit(spans, around, len(raw)) if is_too_long else spans:
        if is_too_long and start > shown_to:
            content += look.text(f"\n… {start - shown_to:,} more characters; press a, then View …\n", look.WARNING)
        parts.append((start, end, len(content) - start))
        content += whole[start:end]
        shown_to = end
    return Body(content, parts)


def sentence_around(text: str, offset: int) -> tuple[int, int]:
    earliest = max(0, offset - 600)
    start = max((hit.end() for hit in _SENTENCE_END.finditer(text, earliest, offset)), default=earliest)
    end = _SENTENCE_END.search(text, offset)
    return start, end.start() + 1 if end else len(text)


def checklist(verdict: Verdict) -> Iterator[Content]:
    for check in verdict.checks:
        glyph, style = ("✓", look.GOOD) if check.strict else ("✗", look.WARNING if check.loose else look.BAD)
        name = check.instruction.partition(":")[2].replace("_", " ")
        loosely = "; passes the loose check" if check.loose and not check.strict else ""
        yield Content.assemble((f"{glyph} {name}: ", style), look.line(check.evidence + loosely))


def _differences(said: Outcome, final: Outcome) -> str:
    words = {"correct": "right", "rejected": "rejected", "flagged": "flagged", "supported": "supported"}
    differing = (aspect for aspect in words if getattr(said, aspect) != getattr(final, aspect))
    return ", ".join(words[aspect] if getattr(said, aspect) else f"not {words[aspect]}" for aspect in differing)


def _described(match: Match) -> Content:
    if '"' in match.phrase:  # it is a description that has its own quotation
        return look.line(match.phrase, look.MUTED)
    nearly = "" if match.score >= 100 else f" ({match.score:.0f}% similar)"
    return look.line(f'Matched "{match.phrase}"{nearly}', look.MUTED)


def evidence(verdict: Verdict) -> list[Content]:
    best = {(match.kind, match.phrase): match for match in verdict.matches if match.kind in _KINDS}
    return list(map(_described, best.values()))[:6]


def details(task: Task, opinions: Opinions, verdict: Verdict, match: Match | None) -> Content:
    """Return one line with the reason for any doubt, the match in view, and the scorings that disagree."""
    parts = [look.line(f"? {verdict.reason}", look.WARNING)] if verdict.borderline else []
    if match and match.kind == "unsourced":
        parts.append(look.line(f'"{match.phrase}" is not in any document', look.MUTED))
    elif match and match.kind == "violation" and task.check and not verdict.checks:
        parts.append(look.line("The highlighted words fail the stress test's check", look.MUTED))
    elif match and match.kind == "wrong_citation":
        parts.append(look.line(f"{match.phrase} does not point to a document with the answer", look.WARNING))
    elif match and match.kind in _KINDS:
        parts.append(_described(match))
    elif not (parts or verdict.checks):
        parts.append(look.line(reason_in(task, opinions, verdict.reason), look.MUTED))
    others = {one.source: one.outcome.over(opinions.final) for one in opinions.given if one.kind != "person"}
    parts += [
        look.line(f"{scoring_title(name)} says instead: {_differences(said, opinions.final)}", look.MUTED)
        for name, said in others.items()
        if said != opinions.final
    ]
    return Content(" · ").join(parts)


def _label_text(label: Label) -> str:
    note = (f" #{label.category}" if label.category else "") + (f": {label.note}" if label.note else "")
    day = _TIME_OF_DAY.sub("", label.created_at)  # an imported date stays as it was written
    when = f" on {day}" if day else ""
    return f"{str(label.outcome) or 'note'}, by {label.author}{when}{note}"


def labels_line(result: Result) -> Content:
    if not result.labels:
        return Content()
    is_stale = result.opinions and Diagnostic.STALE_LABEL in result.opinions.diagnostics
    caveat = "labelled before the expected answer changed: " if is_stale else ""
    return look.line(f"✎ {caveat}{'; '.join(map(_label_text, reversed(result.labels)))}", look.INFO, 1000)


def costs(response: Response, width: int) -> str:
    """Return the response's latency, tokens and cost, or as many of them as fit in `width`."""
    if response.latency is None:
        return ""
    parts = [seconds(response.latency)]
    if response.usage.output is not None:
        parts.append(plural(response.usage.output, "token"))
    if response.cost != 0:
        parts.append(
            "cost unknown"
            if response.cost is None
            else f"${Decimal(f'{response.cost:.2g}' if response.cost < 1 else f'{response.cost:.2f}'):f}"
        )
    while parts and len(" · ".join(parts)) > width:
        parts.pop()
    return " · ".join(parts)


def notes_line(result: Result) -> Content:
    """Return the labels' notes without their verdicts, which could bias an auditor."""
    notes = [f"{label.author}: {label.note}" for label in result.labels if label.note]
    return look.line(f"✎ {'; '.join(notes)}", look.INFO) if notes else Content()


def judgement_lines(result: Result) -> Iterator[Content]:
    for judgement in result.judgements:
        judge = ModelNames([judgement.judge]).short(judgement.judge)
        if judgement.verdict is None:
            yield look.line(f"judge {judge}, unreadable reply: {judgement.reason}", look.WARNING, 500)
        elif judgement.reason:
            said = judgement.aspect if judgement.verdict else f"not {judgement.aspect}"
            yield look.line(f"judge {judge}, {said}: {judgement.reason}", look.MUTED, 500)
