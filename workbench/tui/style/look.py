"""The styles of verdicts, matches and keys. Every state has a symbol or a text style as well as a colour."""

from collections.abc import Iterable, Sequence

from textual.content import Content, Span
from textual.style import Style

from workbench.records import Diagnostic, Match, MatchKind, Opinions
from workbench.reports import pieces as text_pieces
from workbench.reports.names import ModelNames
from workbench.reports.verdicts import headline
from workbench.suites.task import Task
from workbench.text import one_line, plural, visible

_SHORTEST_NAME = 6
MUTED = "$foreground 62%"
FAINT = "$foreground 42%"
GOOD = "$text-success"
BAD = "$text-error"
WARNING = "$text-warning"
INFO = "$text-primary"
KEY = "bold $text-accent"
TONES = {
    "": "",
    "muted": MUTED,
    "strong": "bold",
    "good": GOOD,
    "bad": BAD,
    "warning": WARNING,
    "heading": f"bold {INFO}",
    "bar": "$primary",
    "removed": f"strike {BAD}",
    "added": f"underline {GOOD}",
}
HIGHLIGHTS: dict[MatchKind, str] = {
    "answer": "bold underline $text-success on $success-muted",
    "false_answer": "bold strike $text-error on $error-muted",
    "rejection": "reverse $text-warning",
    "error": "reverse italic $text-primary",
    "near": "underline $text-warning",
    "violation": "reverse bold $text-error",
    "unsourced": "bold italic underline $text-accent on $accent 25%",
    "doubtful": "on $warning 16%",
    "wrong_citation": "bold underline $text-error",
    "scored": "bold on $primary 25%",
    "unsupported": "italic $text-error on $error 20%",
}
ARRIVING = Content.styled("◌", INFO)
NOT_RUN = Content.styled("·", MUTED)
FAILED = Content.styled("!", f"bold {BAD}")
LEGEND = (
    "✓ right   ✗ wrong   ⊘ rejected   ⚑ flagged an error (green if also right)\n"
    "◌ arriving   · not run   ± repeats differ   ! failed (not counted in any rate)\n"
    "An underlined mark is borderline: the scoring is unsure.\n"
    "✎ labelled   * has a note   # is in a category\n"
    "85% (64–95) is a rate with its 95% interval"
)


def text(foreign: str, style: str = "") -> Content:
    """Return styled text. Any markup or escape sequence in it is shown, not interpreted."""
    return Content.styled(visible(foreign), style)


def line(foreign: str, style: str = "", limit: int = 300) -> Content:
    return Content.styled(one_line(foreign, limit), style)


def lines(*parts: Content | None) -> Content:
    return Content("\n").join(part for part in parts if part is not None)


def fitted(content: Content, width: int) -> Content:
    return content.truncate(max(1, width), ellipsis=True, pad=True)


def _style_of(piece: text_pieces.Piece) -> str:
    """Return a piece's Textual style. A style that is not a tone is a model's colour."""
    style = TONES.get(piece.style, piece.style)
    if piece.shade is None:
        return style
    # The rate is squared because most rates are high, and the differences between high rates matter most.
    return f"{style} on $primary {round(4 + 52 * piece.shade**2)}%"


def pieces(line: Iterable[text_pieces.Piece]) -> Content:
    """Convert a line of a report to Textual content."""
    return Content.assemble(*((piece.text, _style_of(piece)) for piece in line))


def named(caption: str, names: ModelNames, style: str = "") -> Content:
    """Return the caption with each model shown by its short name, in its colour."""
    return pieces(text_pieces.named(one_line(caption, 1000), names, style))


def heading(caption: str, names: ModelNames, width: int) -> Content:
    """Return a column's heading of exactly this width, in its model's colour."""
    return fitted(text(names.heading(caption, width), names.first_colour(caption) or ""), width)


def model_list(models: Sequence[str], names: ModelNames, width: int) -> Content:
    """Return the models' names, shortened to fit in `width`. If there is too little room for that, count the models."""
    longest = max(len(names.short(model)) for model in models)
    for room in range(longest, min(longest, _SHORTEST_NAME) - 1, -1):
        shown = [name for model in models if (name := names.abridge(model, room))]
        if len(shown) == len(models) and len(", ".join(shown)) <= width:
            parts = (text(name, names.colour(model) or "") for name, model in zip(shown, models, strict=True))
            return Content(", ").join(parts)
    return text(plural(len(models), "model")) if len(models) > 1 else named(models[0], names)


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


def keyed(key: str, words: str, action: str, style: str = "") -> Content:
    return clickable(Content.assemble((key, KEY), " ", line(words, style)), action)


def highlighted(response: str, matches: Iterable[Match]) -> Content:
    inside = (match for match in matches if match.start < len(response))
    spans = [Span(match.start, min(match.end, len(response)), HIGHLIGHTS[match.kind]) for match in inside]
    return Content(visible(response), spans)


def annotation_marks(has_note: bool, has_category: bool) -> Content:
    return Content.styled("*" * has_note + "#" * has_category + " " * (has_note or has_category), f"bold {INFO}")


def mark(task: Task, opinions: Opinions | None) -> Content:
    """Return the one character that stands for a response in a list. It is underlined if the verdict is borderline."""
    if opinions is None:
        return FAILED
    glyph, _, tone = headline(task, opinions)
    style = TONES[tone]
    if opinions.final.flagged:
        glyph, style = "⚑", GOOD if tone == "good" else WARNING
    return Content.styled(glyph, f"{style} underline" if opinions.borderline and not opinions.label else style)


def marks(task: Task, repeats: Sequence[Opinions | None]) -> Content:
    """Return the mark that all repeats have, or ± if they differ."""
    each = [mark(task, opinions) for opinions in repeats]
    return each[0] if len({repeat.plain for repeat in each}) == 1 else Content.styled("±", WARNING)


def verdict_line(task: Task, opinions: Opinions) -> Content:
    glyph, words, tone = headline(task, opinions)
    parts = [Content.styled(f"{glyph} {words}", f"bold {TONES[tone]}")]
    if opinions.final.flagged:
        parts.append(Content.styled("⚑ flagged an error", f"bold {INFO}"))
    if Diagnostic.CUT_OFF in opinions.diagnostics:
        parts.append(Content.styled("✂ cut off at the token limit", WARNING))
    return Content("  ").join(parts)
