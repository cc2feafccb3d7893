"""The question, its expected answer, and the documents that go with it."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from textual.content import Content

from workbench.records import Answer, Condition, Document, Role, Sample
from workbench.scoring.matching.finding import answer_matches
from workbench.scoring.provenance import contains_answer, parts_in
from workbench.suites import condition_title
from workbench.text import plural
from workbench.tui.style import look
from workbench.tui.widgets.pane import Pane

_LONGEST, _EXCERPT = 4000, 240
_ROLES: dict[Role, tuple[str, str]] = {
    "relevant": ("●", look.GOOD),
    "noise": ("○", look.MUTED),
    "false": ("◆", look.BAD),
    "unknown": ("·", look.MUTED),
}


def _spelled(answer: Answer) -> str:
    return " + ".join(part[0] for part in answer)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def document_line(document: Document, sample: Sample, whole: bool) -> Content:
    """Unless `whole`, a long one is cut to the part around its answer, so that all of them are in view."""
    glyph, style = _ROLES[document.role]
    text = _cut(document.text)
    if not whole and len(text) > _EXCERPT:
        spellings = (one.lower() for part in (*sample.answer, *sample.fake_answer) for one in part)
        start = max(0, min((at for at in map(text.lower().find, spellings) if at >= 0), default=0) - _EXCERPT // 2)
        start = start and max(start, text.find(" ", start, start + 20))
        text = ("…" if start else "") + text[start : start + _EXCERPT] + ("…" if start + _EXCERPT < len(text) else "")
    body = look.highlighted(text, answer_matches(sample, text))
    return Content.assemble(
        (f"{glyph} " if document.role == "unknown" else f"{glyph} {document.role} ", f"bold {style}"), body
    )


def retrieved_lines(texts: Sequence[str], sample: Sample) -> list[Content]:
    """What an application retrieved, each marked by whether it holds the answer."""
    found = contains_answer(texts, sample)
    verdict = {True: ", with the answer", False: ", without the answer", None: ""}[found]
    roles: list[Role] = [
        "unknown" if found is None else "relevant" if any(parts_in(_cut(text), sample)) else "noise"
        for text in texts[:20]
    ]
    head = look.text(f"retrieved {plural(len(texts), 'document')}{verdict}", f"bold {look.NOTED}")
    return [head, *(document_line(Document(*pair), sample, False) for pair in zip(texts, roles, strict=False))]


def _bearing(documents: Sequence[Document], sample: Sample) -> list[Document]:
    """The first two that hold the right or the false answer."""
    found = (
        one for one in documents[:100] if one.role in ("relevant", "false") or answer_matches(sample, _cut(one.text))
    )
    return list(islice(found, 2))


def _expected(sample: Sample) -> Content:
    parts = []
    if sample.answer:
        parts += [look.text("expected ", look.MUTED), look.line(_spelled(sample.answer), look.HIGHLIGHTS["answer"])]
    if others := sum(len(part) - 1 for part in sample.answer):
        parts.append(look.text(f" or {plural(others, 'other spelling')}", look.MUTED))
    if sample.fake_answer:
        planted = look.line(_spelled(sample.fake_answer), look.HIGHLIGHTS["false_answer"])
        parts += [look.text("  planted ", look.MUTED), planted]
    if sample.instructions:
        parts.append(look.text(("  " if parts else "") + plural(len(sample.instructions), "instruction"), look.MUTED))
    return Content().join(parts)


def _real_noise(documents: Sequence[Document], condition: Condition) -> str:
    roles = [document.role for document in documents]
    real = roles.count("noise") / len(roles) if roles and "unknown" not in roles else None
    return "" if real is None or abs(real - (condition.noise or 0)) < 0.02 else f"really {real:.0%} noise"


class QuestionPane(Pane):
    help_text = (
        "The question and its expected answer. Documents come in the order sent: ● relevant ones hold the "
        "answer, ○ noise does not, and ◆ false ones hold a planted wrong answer. "
        "Long ones are whole while this pane has the focus."
    )

    def __init__(self) -> None:
        super().__init__()
        self._open: bool | None = None
        self._about: tuple[Sample, Sequence[Document], Condition, str] | None = None
        self._drawn: object = None
        self._kind: object = None
        self._tallest = 0

    @property
    def is_open(self) -> bool:
        """Until the user decides, those that bear on the answer are open where there is room."""
        return self.app.size.height >= 36 if self._open is None else self._open

    def toggle(self) -> None:
        self._open = not self._open
        self.on_resize()

    def on_resize(self) -> None:
        if self._about:
            self.ask(*self._about)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.on_resize()

    def clear(self, advice: str) -> None:
        self._about = self._drawn = None
        self.show(look.text(advice))

    def ask(self, sample: Sample, documents: Sequence[Document], condition: Condition, place: str = "") -> None:
        self._about = sample, documents, condition, place
        if self._drawn == (self._about, self.is_open, self._open, self.has_focus):
            return
        self._drawn = self._about, self.is_open, self._open, self.has_focus
        parts = [look.line(f"{turn['role']}: {turn['content']}", look.MUTED) for turn in sample.history]
        parts += [look.text(_cut(sample.question), "bold"), _expected(sample)]
        if documents:
            counts = Counter(document.role for document in documents)
            roles = ", ".join(f"{counts[role]} {role}" for role in _ROLES if counts[role] and role != "unknown")
            summary = (
                f"{'▾' if self.is_open else '▸'} {plural(len(documents), 'document')}{': ' if roles else ''}{roles}"
            )
            parts.append(look.keyed("i", summary, "screen.documents", look.MUTED))
            shown = documents[:100] if self.has_focus or self._open else _bearing(documents, sample)
            parts += [document_line(document, sample, self.has_focus) for document in shown if self.is_open]
            if self.is_open and len(shown) < len(documents):
                parts.append(look.text(f"and {len(documents) - len(shown)} more; i shows all", look.MUTED))
        title = " · ".join(filter(None, (f"Sample {sample.id}", condition_title(condition), place)))
        self.show(look.lines(*parts), title, _real_noise(documents, condition))
        self.scroll_home(animate=False, immediate=True)

    def repaint(self) -> None:
        """It grows but does not shrink from sample to sample, so that the panes below it keep still."""
        super().repaint()
        kind = self.is_open, self._open, self.has_focus, self.size.width, bool(self._about and self._about[1])
        self._tallest = max(self.line_count, self._tallest if kind == self._kind else 0)
        self._kind, self.styles.height = kind, self._tallest + 2
