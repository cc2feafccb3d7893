"""The question, its expected answer, and the documents that go with it."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from textual.content import Content

from workbench import scoring
from workbench.records import Condition, Document, Role, Sample
from workbench.reports.verdicts import answer_text
from workbench.suites import condition_title, task_of
from workbench.suites.task import Task
from workbench.text import plural
from workbench.tui.style import look
from workbench.tui.widgets.pane import Pane

_LONGEST = 4000
_EXCERPT = 240
_MOST_DOCUMENTS = 100
ROLES: dict[Role, tuple[str, str]] = {
    "relevant": ("●", look.GOOD),
    "noise": ("○", look.MUTED),
    "false": ("◆", look.BAD),
    "unknown": ("·", look.MUTED),
}


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def _excerpt(text: str, sample: Sample) -> str:
    """Return the part of the text around the first right or false answer."""
    spellings = (spelling.lower() for part in (*sample.answer, *sample.fake_answer) for spelling in part)
    first = min((place for place in map(text.lower().find, spellings) if place >= 0), default=0)
    start = max(0, first - _EXCERPT // 2)
    if start:
        start = max(start, text.find(" ", start, start + 20))
    end = start + _EXCERPT
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def document_line(number: int, document: Document, sample: Sample, whole: bool) -> Content:
    """Return a document's line.

    Unless `whole` is set, a long document is cut to the part around its answer, so that all documents fit on the
    screen.
    """
    glyph, style = ROLES[document.role]
    text = _cut(document.text)
    if not whole and len(text) > _EXCERPT:
        text = _excerpt(text, sample)
    role = f"{glyph} {'document' if document.role == 'unknown' else document.role} {number}"
    return Content.assemble((f"{role} ", f"bold {style}"), look.highlighted(text, scoring.answer_matches(sample, text)))


def _key_documents(documents: Sequence[Document], sample: Sample) -> list[Document]:
    """Return the first two documents that contain the right or the false answer, or else simply the first two."""
    found = (
        document
        for document in documents[:_MOST_DOCUMENTS]
        if document.role in ("relevant", "false") or scoring.answer_matches(sample, _cut(document.text))
    )
    return list(islice(found, 2)) or list(documents[:2])


def _expected_rejection(sample: Sample) -> Content:
    parts = [look.text("expected ", look.MUTED), look.text("a rejection")]
    if sample.answer:
        answer = look.line(answer_text(sample.answer), look.HIGHLIGHTS["answer"])
        parts += [look.text("  withheld answer ", look.MUTED), answer]
    return Content().join(parts)


def expected_line(sample: Sample, task: Task) -> Content:
    if task.wants_rejection:
        return _expected_rejection(sample)
    parts = []
    if sample.answer:
        parts += [look.text("expected ", look.MUTED), look.line(answer_text(sample.answer), look.HIGHLIGHTS["answer"])]
    if others := sum(len(part) - 1 for part in sample.answer):
        parts.append(look.text(f" or {plural(others, 'other spelling')}", look.MUTED))
    if sample.fake_answer:
        planted = look.line(answer_text(sample.fake_answer), look.HIGHLIGHTS["false_answer"])
        parts += [look.text("  false answer ", look.MUTED), planted]
    if sample.instructions:
        parts.append(look.text(("  " if parts else "") + plural(len(sample.instructions), "instruction"), look.MUTED))
    return Content().join(parts)


def question_lines(sample: Sample, task: Task, limit: int = _LONGEST) -> list[Content]:
    """Return lines for the earlier turns, the question, and the expected answer."""
    turns = [look.line(f"{turn['role']}: {turn['content']}", look.MUTED) for turn in sample.history]
    question = sample.question if len(sample.question) <= limit else sample.question[:limit] + "…"
    expected = expected_line(sample, task)
    return [*turns, look.text(question, "bold"), *([expected] if expected else [])]


def _real_noise(documents: Sequence[Document], condition: Condition) -> str:
    roles = [document.role for document in documents]
    if not roles or "unknown" in roles or condition.perturbation:
        return ""
    real = roles.count("noise") / len(roles)
    return "" if abs(real - (condition.noise or 0)) < 0.02 else f"actual noise: {real:.0%}"


def _documents_summary(documents: Sequence[Document]) -> str:
    counts = Counter(document.role for document in documents)
    roles = ", ".join(f"{counts[role]} {role}" for role in ROLES if counts[role] and role != "unknown")
    return ": ".join(filter(None, (plural(len(documents), "document"), roles)))


class _Asked(NamedTuple):
    sample: Sample
    documents: Sequence[Document]
    condition: Condition


class QuestionPane(Pane):
    help_text = (
        "Documents are listed in the order sent. ● Relevant ones contain the answer, ○ noise does not, and ◆ false "
        "ones contain a planted wrong answer. Long documents are shown in full while this pane has the focus."
    )

    def __init__(self, with_question: bool = True) -> None:
        super().__init__()
        self._with_question = with_question
        self._opened_by_user = False
        self._asked: _Asked | None = None
        self._drawn: object = None
        self._shape: object = None
        self._tallest = 0

    @property
    def fills_room(self) -> bool:
        """Whether the pane fills the space that the answers do not need."""
        return self.has_class("-filling")

    def fill_room(self, fill: bool) -> None:
        if fill != self.fills_room:
            self.set_class(fill, "-filling")
            self._draw()

    def toggle(self) -> None:
        self._opened_by_user = not self._opened_by_user
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self._draw()

    def clear(self, advice: str) -> None:
        self._asked = self._drawn = None
        self.show(look.text(advice))

    def ask(self, sample: Sample, documents: Sequence[Document], condition: Condition) -> None:
        self._asked = _Asked(sample, documents, condition)
        self._draw()

    @property
    def _extent(self) -> Literal["all", "some", "none"]:
        """How many documents are shown. By default, a tall screen shows those that contain an answer."""
        if self._opened_by_user or self.fills_room:
            return "all"
        if self.app.size.height < 36:
            return "none"
        return "all" if self.has_focus else "some"

    def _document_lines(self, sample: Sample, documents: Sequence[Document]) -> list[Content]:
        extent = self._extent
        arrow = "▸" if extent == "none" else "▾"
        lines = [look.keyed("i", f"{arrow} {_documents_summary(documents)}", "screen.documents", look.MUTED)]
        if extent == "none":
            return lines
        shown = documents[:_MOST_DOCUMENTS] if extent == "all" else _key_documents(documents, sample)
        lines += [
            document_line(number, document, sample, self.has_focus)
            for number, document in enumerate(documents, 1)
            if any(document is one for one in shown)
        ]
        if len(shown) < len(documents):
            lines.append(look.text(f"and {len(documents) - len(shown)} more; press i to show all", look.MUTED))
        return lines

    def _draw(self) -> None:
        state = (self._asked, self._extent, self.has_focus, self.fills_room)
        if self._asked is None or state == self._drawn:
            return
        self._drawn = state
        sample, documents, condition = self._asked
        lines = question_lines(sample, task_of(condition)) if self._with_question else []
        if documents:
            lines += self._document_lines(sample, documents)
        title = f"Sample {sample.id} · {condition_title(condition)}" if self._with_question else "Documents"
        self.show(look.lines(*lines), title, _real_noise(documents, condition))
        self.repaint()
        self.scroll_home(animate=False, immediate=True)

    def repaint(self) -> None:
        """Repaint the pane. It grows but does not shrink between samples, so that the panes below it do not jump."""
        super().repaint()
        shape = self._extent, self.has_focus, self.size.width, bool(self._asked and self._asked.documents)
        self._tallest = max(self.line_count, self._tallest if shape == self._shape else 0)
        self._shape = shape
        self.styles.height = "1fr" if self.fills_room else self._tallest + 2
