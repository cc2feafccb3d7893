"""The view of a response to label. One card shows all that is needed to label it, with the details below."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from workbench.config import PhraseSettings
from workbench.records import Result
from workbench.suites import task_of
from workbench.tui.state.interview import Interview
from workbench.tui.style import look
from workbench.tui.widgets.answer import AnswerPane, Side
from workbench.tui.widgets.evidence import score_lines, source_line
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.question import QuestionPane, question_lines
from workbench.tui.widgets.response_text import body_of, judgement_lines, sentence_around

_LONGEST_QUESTION = 240
_LONGEST_EXCERPT = 240


class LabelView(Vertical):
    DEFAULT_CSS = """
    LabelView #card { height: auto; max-height: 100%; }
    LabelView AnswerPane { height: 2fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._card = Pane(id="card")
        self._card.can_focus = False
        self._answer = AnswerPane(with_verdict=False)
        self._documents = QuestionPane(with_question=False)
        self._title = Content()
        self._interview: Interview | None = None

    def compose(self) -> ComposeResult:
        yield self._card
        yield self._answer
        yield self._documents

    def clear(self, advice: str) -> None:
        self._answer.follow(Side(Content()), PhraseSettings())
        self._answer.display = self._documents.display = False
        self._card.show(look.text(advice))

    def show(
        self,
        result: Result,
        title: Content,
        interview: Interview,
        phrases: PhraseSettings,
        blind: bool,
        with_documents: bool = True,
    ) -> None:
        self._title = title
        self._interview = interview
        self._answer.most_doubtful_first = interview.is_about_support
        self._answer.follow(Side(Content("The whole response"), result, blind=blind), phrases)
        self._documents.display = (
            with_documents and bool(result.documents) and result.attempt.response.retrieved is None
        )
        self._documents.ask(result.sample, result.documents, result.cell.condition)
        self._draw_card()

    def _deciding_words(self, result: Result) -> tuple[Content, bool]:
        """Return the text for the card, and whether there is nothing more to see.

        The text is the whole response if it is short, and otherwise its deciding sentence.
        """
        assert result.response
        pane = self._answer
        in_view = pane.sentence if pane.follows_sentence else pane.match
        raw = result.response.raw
        body = body_of(raw, result.response.reasoning, pane.matches, in_view.start if in_view else 0)
        text = body.content.plain
        if len(text) <= _LONGEST_EXCERPT and text.count("\n") < 4:
            is_all = text == raw.strip() and not (pane.verdict and pane.verdict.checks)
            return body.content or look.text("(an empty response)", look.MUTED), is_all
        span = in_view and body.span_of(in_view.start, in_view.end)
        offset = span[0] if span else None
        start, end = sentence_around(text, offset) if offset is not None else (0, len(text))
        start = max(start, (offset or 0) - _LONGEST_EXCERPT // 2)
        end = min(end, start + _LONGEST_EXCERPT)
        excerpt = Content(" ").join(body.content[start:end].split("\n"))
        return Content.assemble("… " if start else "", excerpt, " …" if end < len(text) else ""), False

    def _draw_card(self) -> None:
        result = self._answer.side.result
        if result is None or result.response is None:
            return
        lines = [
            *question_lines(
                replace(result.sample, question=result.question_as_sent),
                task_of(result.cell.condition),
                _LONGEST_QUESTION,
            ),
            Content(),
        ]
        is_all = True
        if result.opinions is None:
            lines.append(
                look.FAILED + look.text(f" failed (not counted in any rate): {result.response.error}", look.BAD)
            )
        else:
            words, is_all = self._deciding_words(result)
            sentence = self._answer.sentence
            lines += [words, source_line(result, sentence) if sentence else Content()]
            lines += [*self._answer.verdict_lines(self._card.text_width)]
            if not self._answer.side.hides_verdict:
                lines += [*judgement_lines(result), *score_lines(result)]
        if self._interview and result.opinions:
            answers = [look.keyed("y", "yes", "screen.yes"), look.keyed("n", "no", "screen.no")]
            answers += [look.keyed("D", "a rejection", "screen.declined")] * self._interview.can_be_declined
            lines.append(Content("   ").join([look.text(self._interview.question, f"bold {look.INFO}"), *answers]))
        self._card.show(look.lines(*lines), self._title)
        has_retrieved = result.response.retrieved is not None
        self._answer.display = not is_all or has_retrieved or len(result.sample.question) > _LONGEST_QUESTION
        self._documents.fill_room(not self._answer.display)

    def on_answer_pane_changed(self) -> None:
        self._draw_card()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_card)
