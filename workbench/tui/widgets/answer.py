"""Responses side by side: each with its verdict, the evidence for it, and its text highlighted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual.containers import Container
from textual.content import Content, Span

from workbench.config import PhraseSettings
from workbench.engine.progress import Stream
from workbench.engine.verdicts import matches_so_far, verdict_of
from workbench.providers.threads import in_daemon_thread
from workbench.records import Match, Outcome, Response, Result, Scores, Verdict
from workbench.scoring.matching.reasoning import answer_spans
from workbench.text import dollars, one_line, seconds
from workbench.tui import look
from workbench.tui.background import background
from workbench.tui.widgets.pane import Pane

_LONGEST = 8000  # characters that a pane lays out; the viewer shows the rest
_NARROWEST, _LOWEST = 24, 6
_KINDS = {"rejection": "rejection", "error": "error flag", "answer": "answer", "false_answer": "false answer"}


@dataclass(frozen=True, slots=True)
class Side:
    """What one pane shows: a stream, else a result, else advice."""

    title: str
    result: Result | None = None
    stream: Stream | None = None
    advice: str = ""
    blind: bool = False
    """Hide all that the automatic scorings say."""


def _ends(text: str) -> list[tuple[int, int]]:
    return [(0, len(text))] if len(text) <= _LONGEST else [(0, _LONGEST // 2), (len(text) - _LONGEST // 2, len(text))]


def _body(raw: str, reasoning: str, matches: Sequence[Match]) -> Content:
    edges = [0, *(edge for span in answer_spans(raw) for edge in span), len(raw)]
    thoughts = [Span(a, b, f"italic {look.MUTED}") for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
    whole = look.highlighted(raw, matches).add_spans(thoughts)
    gap = look.text(f"\n… {len(raw) - _LONGEST:,} more characters; V shows all …\n", look.WARY)
    thought = look.text(f"reasoning: {one_line(reasoning[-600:], 600)}", f"italic {look.MUTED}")
    return look.lines(thought if reasoning else None, gap.join(whole[start:end] for start, end in _ends(raw)))


def evidence(verdict: Verdict) -> Iterator[Content]:
    for check in verdict.checks:
        glyph, style = ("✓", look.GOOD) if check.strict else ("≈", look.WARY) if check.loose else ("✗", look.BAD)
        name = check.instruction.partition(":")[2].replace("_", " ")
        loosely = "; passes loosely" if check.loose and not check.strict else ""
        yield Content.assemble((f"{glyph} {name}: ", style), look.line(check.evidence + loosely))
    best = {(match.kind, match.phrase): match for match in sorted(verdict.matches, key=lambda match: match.score)}
    for match in [match for match in best.values() if match.kind in _KINDS][:6]:
        tier = f" tier {match.tier}" if match.tier else ""
        detail = look.line(f'{tier} "{match.phrase}" score {match.score:.0f}', look.MUTED)
        yield Content.assemble((_KINDS[match.kind], look.HIGHLIGHTS[match.kind]), " ", detail)


def _opinions(result: Result, blind: bool) -> Iterator[Content]:
    scores, label = result.scores, result.label
    if label:
        said = f"{str(label.outcome) or 'note'}, by {label.author} on {label.created_at[:10]}"
        yield look.line(f"✎ {said}{': ' * bool(label.note)}{label.note}", look.NOTED, 1000)
    if scores and scores.borderline and not blind:
        yield look.line(f"? borderline: {result.reason}", look.WARY)


def _unlike(said: Outcome, final: Outcome) -> str:
    words = {"correct": "right", "rejected": "rejected", "flagged": "flagged", "supported": "supported"}
    differing = (aspect for aspect in words if getattr(said, aspect) != getattr(final, aspect))
    return ", ".join(words[aspect] if getattr(said, aspect) else f"not {words[aspect]}" for aspect in differing)


def _dissent(scores: Scores) -> Iterator[Content]:
    others = {one.source: one.outcome.over(scores.final) for one in scores.opinions if one.kind != "person"}
    differing = [f"{name} says {_unlike(said, scores.final)}" for name, said in others.items() if said != scores.final]
    if differing:
        yield look.line("≠ " + "; ".join(differing), look.MUTED)


def _costs(response: Response, width: int) -> str:
    if response.latency is None:
        return ""
    tokens = [] if response.usage.output is None else [f"{response.usage.output:,} tok"]
    parts = [seconds(response.latency), dollars(response.cost).replace("unknown", "cost unknown"), *tokens]
    while parts and len(" · ".join(parts)) > width:
        parts.pop()
    return " · ".join(parts)


class AnswerPane(Pane):
    help_text = (
        "One response. Under its verdict stand the phrases and answers that matched, each with its score out of "
        "100. Tier 1 is the paper's own phrase, tier 2 a wider keyword, and tier 3 a match with typos."
    )

    def __init__(self) -> None:
        super().__init__()
        self.side, self._settings = Side(""), PhraseSettings()
        self._drawn: object = None

    def follow(self, side: Side, settings: PhraseSettings) -> None:
        stream, result = side.stream, side.result
        state = (side, settings, stream and (len(stream.text), len(stream.reasoning)))
        if state == self._drawn:
            return
        if not stream and (result and result.id) != (self.side.result and self.side.result.id):
            self.scroll_home(animate=False, immediate=True)
        self.side, self._settings, self._drawn = side, settings, state
        if stream:
            raw = "".join(stream.text)[-_LONGEST:]
            body = _body(raw, "".join(stream.reasoning), matches_so_far(stream.job, raw, settings))
            self.show(look.lines(look.ARRIVING + look.text(" arriving", look.MUTED), body + "▌"), side.title)
            self.scroll_to(y=self.line_count, animate=False, immediate=True)
        elif result is None or result.response is None:
            self.show(look.text(side.advice, look.MUTED), side.title)
        elif result.response.error is not None:
            failure = look.text(f" failed, and left out of every rate: {result.response.error}", look.BAD)
            self.show(look.FAILED + failure, side.title)
        elif len(result.response.raw) <= _LONGEST:
            self._draw(side, verdict_of(result, settings))
        else:
            self._draw(side, None)
            self._highlight_later(side, result, settings)

    @background
    async def _highlight_later(self, side: Side, result: Result, settings: PhraseSettings) -> None:
        verdict = await in_daemon_thread(lambda: verdict_of(result, settings))
        if self.side is side:
            self._draw(side, verdict)

    def _draw(self, side: Side, verdict: Verdict | None) -> None:
        result = side.result
        assert result and result.response and result.scores
        response, blind = result.response, side.blind and not result.scores.label
        verdict = None if blind else verdict
        head = look.verdict_line(result.cell.condition.task, result.scores)
        body = _body(response.raw, response.reasoning, verdict.matches if verdict else ())
        body = body if body.plain.strip() else look.text("(an empty response)", f"italic {look.MUTED}")
        found = [*evidence(verdict), *_dissent(result.scores)] if verdict else []
        # Where there is little room, the response itself must be in view. A checklist always leads.
        leads = self.app.size.height >= 30 or (verdict and verdict.checks)
        head = look.text("The automatic verdict is hidden until you judge.", look.MUTED) if blind else head
        costs = look.text(_costs(response, self.text_width - head.cell_length - 2), look.MUTED)
        content = look.lines(
            head + " " * (self.text_width - head.cell_length - costs.cell_length) + costs,
            *_opinions(result, blind),
            *([*found, Content(), body] if leads else [body, *found]),
        )
        self.show(content, side.title)

    def on_resize(self) -> None:
        self._drawn = None
        self.follow(self.side, self._settings)


class Answers(Container):
    DEFAULT_CSS = "Answers { layout: grid; grid-size: 1; overflow-y: auto; }"

    def __init__(self) -> None:
        super().__init__()
        self.panes: list[AnswerPane] = []

    def follow(self, sides: Sequence[Side], settings: PhraseSettings) -> None:
        if len(sides) != len(self.panes):
            while len(self.panes) > len(sides):
                self.panes.pop().remove()
            added = [AnswerPane() for _ in sides[len(self.panes) :]]
            self.panes += added
            self.mount_all(added)
            self.on_resize()
        for pane, side in zip(self.panes, sides, strict=True):
            pane.follow(side, settings)

    def on_resize(self) -> None:
        rows = -(-len(self.panes) // max(1, self.size.width // _NARROWEST))
        self.styles.grid_size_columns = -(-len(self.panes) // rows) if rows else 1
        # With more models than room, the panes scroll instead of shrinking to their borders.
        cramped = rows > 1 and self.size.height < rows * _LOWEST
        self.styles.grid_rows = (
            str(max(_LOWEST, self.size.height // max(1, self.size.height // _LOWEST))) if cramped else "1fr"
        )

    @property
    def focused_index(self) -> int:
        return next((index for index, pane in enumerate(self.panes) if pane.has_focus), 0)

    @property
    def results(self) -> list[Result]:
        """The focused pane's result, else every pane's."""
        panes = [pane for pane in self.panes if pane.has_focus] or self.panes
        return [pane.side.result for pane in panes if pane.side.result]
