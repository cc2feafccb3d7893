"""One response in a pane: its verdict, the evidence for it, and its text highlighted."""

import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content
from textual.message import Message

from workbench.config import PhraseSettings
from workbench.engine.dispatch.progress import Stream
from workbench.engine.grading.rescoring import matches_so_far
from workbench.providers.threads import in_daemon_thread
from workbench.records import Match, Result, Verdict
from workbench.suites import task_of
from workbench.tui.lifecycle.background import background
from workbench.tui.state.interview import open_aspects
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen
from workbench.tui.widgets import evidence, response_text
from workbench.tui.widgets.findings import Findings, findings_on
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.response_text import LONGEST, Body, body_of, sentence_around

if TYPE_CHECKING:
    from workbench.scoring.support import Sentence, Support

_HIGHLIGHT_EVERY = 0.3  # seconds
_AROUND_TITLE = 6  # the corners, lines and spaces of the border
_REST_OF_WORD = re.compile(r"[!-~]{0,30}")
HIDDEN = look.text("The automatic verdict is hidden until you have answered.", look.MUTED)


@dataclass(frozen=True, slots=True)
class Side:
    """The content of one pane: the stream if there is one, otherwise the result, otherwise the advice."""

    title: Content
    result: Result | None = None
    stream: Stream | None = None
    advice: str = ""
    blind: bool = False
    """Whether to hide everything that the automatic scorings say, until the response is labelled."""
    short_title: Content | None = None
    """The title to show if the pane is too narrow for `title`."""

    @property
    def hides_verdict(self) -> bool:
        return bool(self.blind and self.result and open_aspects(self.result))


class AnswerPane(Pane):
    help_text = "Each response is scrolled to the words that decide its verdict."

    class Changed(Message):
        """A message that another part of the response is in view, or that a long response has been scored."""

    def __init__(self, with_verdict: bool = True) -> None:
        super().__init__()
        self.side = Side(Content())
        self.verdict: Verdict | None = None
        self.matches: tuple[Match, ...] = ()
        """The verdict's matches, and the highlights from the support checks."""
        self._support: Support | None = None
        self._sentence_steps = 0
        self.most_doubtful_first = False
        self._with_verdict = with_verdict
        self._settings = PhraseSettings()
        self._last_drawn: object = None
        self._last_scrolled_for: object = None
        self._unfolded = False
        self._steps = 0
        """How many highlights the user has stepped past the deciding one."""
        self._scored_stream: Stream | None = None
        self._stream_matches: tuple[Match, ...] = ()
        self._next_scoring = 0.0

    def follow(self, side: Side, settings: PhraseSettings) -> None:
        stream = side.stream
        result = side.result
        state = (side, settings, stream and (len(stream.text), len(stream.reasoning)))
        if state == self._last_drawn:
            return
        if (result and result.id) != (self.side.result and self.side.result.id):
            self._unfolded = False
            self._steps = self._sentence_steps = 0
        self.side = side
        self._settings = settings
        self._last_drawn = state
        self._use(Findings())
        self.pinned = 0
        if stream or result is None or result.opinions is None:
            self._last_scrolled_for = None

        if stream:
            self._draw_stream(stream)
        elif result is None or result.response is None:
            self.show(look.text(side.advice, look.MUTED), self._title_to_fit)
        elif result.response.error is not None:
            failure = look.text(f" failed (not counted in any rate): {for_screen(result.response.error)}", look.BAD)
            self.show(look.FAILED + failure, self._title_to_fit)
        elif len(result.response.raw) <= LONGEST:
            self._use(findings_on(result, settings))
            self._draw()
        else:
            self._draw()
            self._score_in_background(side, result, settings)

    @property
    def _title_to_fit(self) -> Content:
        fits = self.side.title.cell_length + _AROUND_TITLE <= self.outer_size.width
        return self.side.title if fits else self.side.short_title or self.side.title

    def _use(self, findings: Findings) -> None:
        if self.side.hides_verdict:
            findings = Findings()
        self.verdict = findings.verdict
        self._support = findings.support
        self.matches = findings.matches

    def _draw_stream(self, stream: Stream) -> None:
        raw = "".join(stream.text)
        body = body_of(raw, "".join(stream.reasoning), self._matches_so_far(stream, raw), len(raw), arriving=True)
        self.show(body.content + "▌", Content.assemble(self.side.title, " ", look.ARRIVING, (" arriving", look.MUTED)))
        self.scroll_to(y=self.line_count, animate=False, immediate=True)

    def _matches_so_far(self, stream: Stream, raw: str) -> tuple[Match, ...]:
        """Return the matches in a stream.

        They lag a little behind the text, so that no key press waits for the scoring. The text only grows, so their
        offsets stay valid.
        """
        if stream is not self._scored_stream:
            self._scored_stream = stream
            self._stream_matches = ()
            self._next_scoring = time.monotonic() + _HIGHLIGHT_EVERY / 2
        if time.monotonic() < self._next_scoring:
            self._last_drawn = None  # check again at the next tick
        elif len(raw) <= LONGEST:
            self._next_scoring = time.monotonic() + _HIGHLIGHT_EVERY
            self._stream_matches = matches_so_far(stream.job, raw, self._settings)
        return self._stream_matches

    @background
    async def _score_in_background(self, side: Side, result: Result, settings: PhraseSettings) -> None:
        findings = await in_daemon_thread(lambda: findings_on(result, settings))
        if self.side is side:
            self._use(findings)
            self._draw()
            self.post_message(self.Changed())

    @property
    def _highlights(self) -> list[Match]:
        return [match for match in self.matches if match.kind not in ("doubtful", "scored")]

    @property
    def match(self) -> Match | None:
        """The match in view. At first, this is the match that decides the verdict."""
        highlights = self._highlights
        if self.verdict is None or not highlights:
            return None
        failed_check = (one for one in highlights if one.kind == "violation" and one not in self.verdict.matches)
        deciding = next(failed_check, None) or response_text.deciding(self.verdict) or highlights[0]
        return highlights[(highlights.index(deciding) + self._steps) % len(highlights)]

    @property
    def sentence(self) -> "Sentence | None":
        """The sentence whose source is shown.

        At first, this is the sentence with the match in view, or the most doubtful sentence if `most_doubtful_first` is
        set.
        """
        sentences = self._support.sentences if self._support else ()
        if not sentences:
            return None
        match = None if self.most_doubtful_first and not self._steps else self.match
        around_match = [sentence for sentence in sentences if match and sentence.start <= match.start < sentence.end]
        first = max(around_match or sentences, key=lambda sentence: sentence.doubt)
        return sentences[(sentences.index(first) + self._sentence_steps) % len(sentences)]

    @property
    def follows_sentence(self) -> bool:
        """Whether the sentence, and not the match, decides what is in view."""
        return self.sentence is not None and bool(self._sentence_steps or self.most_doubtful_first or not self.match)

    def verdict_lines(self, width: int) -> list[Content]:
        """Return the lines that show the verdict, the response's cost, any labels, and the evidence."""
        result = self.side.result
        assert result and result.response and result.opinions
        if self.side.hides_verdict:
            return [HIDDEN, *filter(None, [response_text.notes_line(result)])]
        verdict = look.verdict_line(task_of(result.cell.condition), result.opinions)
        room = width - verdict.cell_length
        spent = response_text.costs(result.response, room - 2)
        lines = [verdict + look.text(spent.rjust(room), look.MUTED), response_text.labels_line(result)]
        if self.verdict:
            lines.append(
                response_text.details(task_of(result.cell.condition), result.opinions, self.verdict, self.match)
            )
        return [line for line in lines if line.plain]

    def _title_for(self, result: Result) -> Content:
        """Return the pane's title. A compact pane has no line for the verdict, so the verdict goes in the title."""
        if not (self.has_class("-compact") and result.opinions):
            return self._title_to_fit
        verdict = look.verdict_line(task_of(result.cell.condition), result.opinions)
        return Content.assemble(verdict, "  ", self.side.title, " ")

    def _with_source(self, result: Result, body: Body, text: Content) -> Content:
        """Return the text with the source passage inserted directly after its sentence."""
        sentence = self.sentence
        span = sentence and body.span_of(sentence.start, sentence.end)
        if not (sentence and span):
            return text
        start, end = span
        before = text[:end].stylize("underline", start, end) if self._sentence_steps else text[:end]
        rest = text[len(text.plain) - len(text.plain[end:].lstrip()) :]
        return look.lines(before, evidence.source_line(result, sentence), rest if rest.plain else None)

    def _text(self, result: Result, body: Body) -> Content:
        text = body.content if body.content.plain.strip() else look.text("(an empty response)", f"italic {look.MUTED}")
        if self._steps and self.match and (span := body.span_of(self.match.start, self.match.end)):
            text = text.stylize("bold italic", *span)
        parts = [self._with_source(result, body, text)]
        if self._with_verdict and not self.side.hides_verdict:
            parts += [*response_text.judgement_lines(result), *evidence.score_lines(result)]
        if retrieved := list(evidence.retrieved_lines(result)):
            parts += [Content(), *retrieved]
        return look.lines(*parts)

    def _draw(self) -> None:
        result = self.side.result
        if self.side.stream or not (result and result.response and result.opinions):
            return
        has_head = self._with_verdict and not self.has_class("-compact")
        head = [look.fitted(line, self.text_width) for line in self.verdict_lines(self.text_width)] if has_head else []
        has_room_for_head = self.size.height > len(head) + 2
        self.pinned = len(head if has_room_for_head else head[:1])  # the verdict always stays in view
        checklist = list(response_text.checklist(self.verdict)) if self.verdict else []
        above = Content().join(line + "\n" for line in (*head, *checklist))

        in_view = self.sentence if self.follows_sentence else self.match
        if (self._unfolded or checklist) and not (self._steps or self._sentence_steps):
            in_view = None  # show the top, where the reasoning or the checklist is
        body = body_of(
            result.response.raw,
            result.response.reasoning,
            self.matches,
            in_view.start if in_view else 0,
            self._unfolded,
        )
        content = above + self._text(result, body)
        highlights = self._highlights
        place = (
            f"highlight {highlights.index(self.match) + 1} of {len(highlights)} (h)"
            if self.match and highlights[1:]
            else ""
        )
        self.show(content, self._title_for(result), place)

        scrolled_for = (result.id, in_view, self._unfolded, self.size)
        if scrolled_for != self._last_scrolled_for:
            self._last_scrolled_for = scrolled_for
            span = in_view and body.span_of(in_view.start, in_view.end)
            self._open_at(content, len(above) + span[1] - 1 if span else 0)

    def _line_of(self, content: Content, offset: int) -> int:
        """Return the line that contains an offset.

        The text is measured to the end of the word, because half a word may fit on a line where the whole word does
        not.
        """
        rest_of_word = _REST_OF_WORD.match(content.plain, offset + 1)
        return self.lines_of(content[: rest_of_word.end() if rest_of_word else offset + 1]) - 1

    def _line_to_open_at(self, content: Content, offset: int) -> int:
        """Return the line to scroll to, so that the whole sentence around `offset` is in view if it fits."""
        if not offset or self.line_count <= self.size.height:
            return 0
        start, end = sentence_around(content.plain, offset)
        last_character = len(content.plain[:end].rstrip()) - 1
        first, line, last = (self._line_of(content, at) for at in (start, offset, last_character))
        if last < self.size.height:
            return 0
        room = self.size.height - self.pinned
        if line - first >= room:
            first = line - min(1, room - 1)
        lines_of_context = max(0, min(2, room - (last - first + 1)))
        return first - self.pinned - lines_of_context

    def _open_at(self, content: Content, offset: int) -> None:
        y = self._line_to_open_at(content, offset)
        self.call_after_refresh(self.scroll_to, y=y, animate=False, immediate=True)
        self.scroll_to(y=y, animate=False, immediate=True)

    def next_highlight(self) -> None:
        self._steps += 1
        self._sentence_steps = 0
        self._draw()
        self.post_message(self.Changed())

    def next_sentence(self) -> None:
        self._sentence_steps += 1
        self._draw()
        self.post_message(self.Changed())

    def toggle_reasoning(self) -> None:
        self._unfolded = not self._unfolded
        self._steps = 0
        self._draw()

    def on_resize(self) -> None:
        self._last_drawn = None
        self.follow(self.side, self._settings)
