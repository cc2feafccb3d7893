"""Responses side by side: each with its verdict, the evidence for it, and its text highlighted."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from textual.containers import Container
from textual.content import Content
from textual.dom import DOMNode

from workbench.config import PhraseSettings
from workbench.engine.dispatch.progress import Stream
from workbench.engine.grading.rescoring import matches_so_far, verdict_of
from workbench.providers.threads import in_daemon_thread
from workbench.records import Match, Result, Verdict
from workbench.suites import TASKS
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.question import retrieved_lines
from workbench.tui.widgets.response_text import LONGEST, body_of, checklist, costs, deciding, details, labels_line

_NARROWEST, _LOWEST = 24, 6
_ROOMY_WIDTH, _ROOMY_HEIGHT = 32, 12
_HIGHLIGHT_EVERY = 0.3  # seconds
_SENTENCE_END = re.compile(r"[.!?] |[。！？\n]")


@dataclass(frozen=True, slots=True)
class Side:
    """What one pane shows: a stream, else a result, else advice."""

    title: str
    result: Result | None = None
    stream: Stream | None = None
    advice: str = ""
    blind: bool = False
    """Hide all that the automatic scorings say."""


class AnswerPane(Pane):
    help_text = (
        "One response, opened at the words that decide its verdict. The second line names the match in view, with its "
        "score out of 100. Tier 1 is the paper's own phrase, tier 2 a wider keyword, and tier 3 a match with typos."
    )

    def __init__(self) -> None:
        super().__init__()
        self.side, self._settings = Side(""), PhraseSettings()
        self._drawn: object = None
        self._verdict: Verdict | None = None
        self._unfolded, self._steps = False, 0
        self._opened: object = None
        self._so_far: tuple[Stream | None, float, tuple[Match, ...]] = None, 0.0, ()

    def follow(self, side: Side, settings: PhraseSettings) -> None:
        stream, result = side.stream, side.result
        state = (side, settings, stream and (len(stream.text), len(stream.reasoning)))
        if state == self._drawn:
            return
        if (result and result.id) != (self.side.result and self.side.result.id):
            self._unfolded, self._steps = False, 0
        self.side, self._settings, self._drawn, self._verdict, self.pinned = side, settings, state, None, 0
        if stream or result is None or result.opinions is None:
            self._opened = None
        if stream:
            raw = "".join(stream.text)
            found = self._matches_so_far(stream, raw)
            body = body_of(raw, "".join(stream.reasoning), found, len(raw), arriving=True).content
            self.show(look.lines(look.ARRIVING + look.text(" arriving", look.MUTED), body + "▌"), side.title)
            self.scroll_to(y=self.line_count, animate=False, immediate=True)
        elif result is None or result.response is None:
            self.show(look.text(side.advice, look.MUTED), side.title)
        elif result.response.error is not None:
            failure = look.text(f" failed, and left out of every rate: {result.response.error}", look.BAD)
            self.show(look.FAILED + failure, side.title)
        elif len(result.response.raw) <= LONGEST:
            self._verdict = verdict_of(result, settings)
            self._draw()
        else:
            self._draw()
            self._highlight_later(side, result, settings)

    def _matches_so_far(self, stream: Stream, raw: str) -> tuple[Match, ...]:
        """A moment behind the text, so that no key waits for the scoring. Text only grows, so they stay in place."""
        followed, due, found = self._so_far
        if followed is not stream:
            due, found = time.monotonic() + _HIGHLIGHT_EVERY / 2, ()
        if time.monotonic() < due:
            self._drawn = None  # the next tick looks again
        elif len(raw) <= LONGEST:
            due, found = time.monotonic() + _HIGHLIGHT_EVERY, matches_so_far(stream.job, raw, self._settings)
        self._so_far = stream, due, found
        return found

    @background
    async def _highlight_later(self, side: Side, result: Result, settings: PhraseSettings) -> None:
        verdict = await in_daemon_thread(lambda: verdict_of(result, settings))
        if self.side is side:
            self._verdict = verdict
            self._draw()

    def _draw(self) -> None:
        result, width = self.side.result, self.text_width
        if self.side.stream or not (result and result.response and result.opinions):
            return
        response, task = result.response, result.cell.condition
        blind = self.side.blind and result.opinions.unanswered(TASKS[task.task].asks(task)) != []
        verdict = None if blind else self._verdict
        matches, match = verdict.matches if verdict else (), verdict and deciding(verdict)
        match = matches[(matches.index(match) + self._steps) % len(matches)] if match else None
        head = (
            look.text("The automatic verdict is hidden until you judge.", look.MUTED)
            if blind
            else look.verdict_line(task.task, result.opinions)
        )
        spent = look.text("" if blind else costs(response, width - head.cell_length - 2), look.MUTED)
        top = [head + " " * (width - head.cell_length - spent.cell_length) + spent, labels_line(result)]
        top.append(details(result.opinions, verdict, match) if verdict else Content())
        top = [look.fitted(line, width) for line in top if line.plain]
        body = body_of(
            response.raw,
            response.reasoning,
            matches,
            match.start if match and (self._steps or not self._unfolded) else 0,
            self._unfolded,
        )
        text = body.content if body.content.plain.strip() else look.text("(an empty response)", f"italic {look.MUTED}")
        above = look.lines(*top, *(checklist(verdict) if verdict else ())) + "\n"
        stop = next((stop for stop in body.stops if stop[2] is match), None)
        text = text.stylize("bold italic", *stop[:2]) if stop and self._steps else text
        self.pinned = len(top) if self.size.height > len(top) + 2 else 0
        place = f"highlight {matches.index(match) + 1} of {len(matches)} (h)" if match and len(matches) > 1 else ""
        if response.retrieved is not None:
            text = look.lines(
                text, Content(), *retrieved_lines([one.text for one in response.retrieved], result.sample)
            )
        self.show(above + text, self.side.title, place)
        if self._opened != (opened := (result.id, match, self._unfolded, self.size)):
            self._opened = opened
            at_top = (self._unfolded or (verdict and verdict.checks)) and not self._steps
            self._open_at(above + text, len(above) + stop[0] if stop and not at_top else 0)

    def entitle(self, title: str, subtitle: str = "") -> None:
        """A title that names several things is cut in the middle, since panes differ at either end."""
        room = self.outer_size.width - 6
        cut = " · " in title and look.NARROWEST_NAME <= room < len(title)
        super().entitle(look.shortened(Content(title), room).plain if cut else title, subtitle)

    def _open_at(self, content: Content, offset: int) -> None:
        """With the whole sentence around `offset` in view, if it fits."""
        y, room = 0, self.size.height - self.pinned
        if offset and self.line_count > self.size.height:
            start, end = sentence_around(content.plain, offset)
            first, line, last = (self.lines_of(content[:at]) - 1 for at in (start + 1, offset + 1, end))
            if last >= self.size.height:
                first = first if line - first < room else line - 1
                y = first - self.pinned - max(0, min(2, room - (last - first + 1)))
        self.call_after_refresh(self.scroll_to, y=y, animate=False, immediate=True)
        self.scroll_to(y=y, animate=False, immediate=True)

    def step(self) -> None:
        self._steps += 1
        self._draw()

    def fold(self) -> None:
        self._unfolded, self._steps = not self._unfolded, 0
        self._draw()

    def on_resize(self) -> None:
        self._drawn = None
        self.follow(self.side, self._settings)


def sentence_around(text: str, offset: int) -> tuple[int, int]:
    start = max(
        (hit.end() for hit in _SENTENCE_END.finditer(text, max(0, offset - 600), offset)), default=max(0, offset - 600)
    )
    end = _SENTENCE_END.search(text, offset)
    return start, end.start() + 1 if end else len(text)


READING_KEYS = [
    key("h", "highlight", "highlight", "Go to the next highlight"),
    key("z", "fold", "reasoning", "Unfold the reasoning, or fold it"),
]


class Reading:
    """The actions of READING_KEYS. They act on the focused answer, else on all."""

    def _panes(self) -> list[AnswerPane]:
        panes = list(cast(DOMNode, self).query(AnswerPane))
        return [pane for pane in panes if pane.has_focus] or panes

    def action_highlight(self) -> None:
        for pane in self._panes():
            pane.step()

    def action_fold(self) -> None:
        for pane in self._panes():
            pane.fold()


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
        rows, roomy = (-(-len(self.panes) // max(1, self.size.width // width)) for width in (_NARROWEST, _ROOMY_WIDTH))
        if len(self.panes) > 2 and self.size.height >= roomy * _ROOMY_HEIGHT:
            rows = roomy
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
