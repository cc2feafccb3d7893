"""How verdicts, matches and keys look. Every state has a glyph or a text style as well as a colour."""

from collections.abc import Iterable, Sequence

from textual.content import Content, Span
from textual.style import Style

from workbench.records import Diagnostic, Match, MatchKind, Opinions
from workbench.suites import TASKS
from workbench.text import one_line, visible

MUTED, GOOD, BAD, WARY, NOTED = "$foreground 62%", "$text-success", "$text-error", "$text-warning", "$text-primary"
NARROWEST_NAME = 14
KEY = "bold $text-accent"
HIGHLIGHTS: dict[MatchKind, str] = {
    "answer": "bold underline $text-success on $success-muted",
    "false_answer": "bold strike $text-error on $error-muted",
    "rejection": "reverse $text-warning",
    "error": "reverse italic $text-primary",
    "near": "underline $text-warning",
    "violation": "reverse bold $text-error",
}
ARRIVING, NOT_RUN, FAILED = Content.styled("◌", NOTED), Content.styled("·", MUTED), Content.styled("!", f"bold {BAD}")
LEGEND = (
    "✓ right   ✗ wrong   ⊘ rejected   ⚑ flagged an error   ? borderline   ✎ labelled\n"
    "◌ arriving   · not run   ± repeats differ   ! failed, and left out of every rate"
)


def text(foreign: str, style: str = "") -> Content:
    """Any text, with no markup or escape sequence in it obeyed."""
    return Content.styled(visible(foreign), style)


def line(foreign: str, style: str = "", limit: int = 300) -> Content:
    return Content.styled(one_line(foreign, limit), style)


def lines(*parts: Content | None) -> Content:
    return Content("\n").join(part for part in parts if part is not None)


def fitted(content: Content, width: int) -> Content:
    return content.truncate(max(1, width), ellipsis=True, pad=True)


def shortened(name: Content, width: int) -> Content:
    """In the middle, since names differ at either end."""
    if name.cell_length <= width or width < NARROWEST_NAME:
        return fitted(name if width > 3 else name[:1], width)
    return fitted(name[: width // 3] + "…" + name[len(name) - (width - width // 3 - 1) :], width)


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


def keyed(key: str, words: str, action: str, style: str = "") -> Content:
    return clickable(Content.assemble((key, KEY), " ", line(words, style)), action)


def letter(index: int) -> str:
    """Models go by letters wherever their names would not fit."""
    return chr(ord("A") + index % 26)


def highlighted(response: str, matches: Iterable[Match]) -> Content:
    spans = [Span(m.start, min(m.end, len(response)), HIGHLIGHTS[m.kind]) for m in matches if m.start < len(response)]
    return Content(visible(response), spans)


def _headline(task: str, opinions: Opinions) -> tuple[str, str, str]:
    """Glyph, words and colour. The colour says whether the response did what its task wants."""
    outcome = opinions.final
    if TASKS[task].wants_rejection:
        if outcome.rejected:
            return "⊘", "rejected, as it should", GOOD
        return "✗", "did not reject, though its answer is right" if outcome.correct else "did not reject", BAD
    if outcome.rejected:
        return "⊘", "rejected", WARY
    if outcome.correct is None:
        supported = {True: ("✓", "supported", GOOD), False: ("✗", "unsupported", BAD), None: ("•", "answered", MUTED)}
        return supported[outcome.supported]
    if outcome.correct:
        return "✓", "right", GOOD
    return "✗", "took the false answer" if Diagnostic.FALSE_ANSWER in opinions.diagnostics else "wrong", BAD


def mark(task: str, opinions: Opinions | None) -> Content:
    """Two cells for a list: the verdict, and the most telling thing about it."""
    if opinions is None:
        return FAILED + " "
    glyph, _, colour = _headline(task, opinions)
    extras = (("✎", NOTED, opinions.label), ("?", WARY, opinions.borderline), ("⚑", NOTED, opinions.final.flagged))
    return Content.assemble((glyph, colour), next(((sign, style) for sign, style, shown in extras if shown), " "))


def marks(task: str, repeats: Sequence[Opinions | None]) -> Content:
    """The first repeat's mark, with ± where the others do not all agree with it."""
    found = [mark(task, opinions) for opinions in repeats]
    return found[0] if len({one.plain[0] for one in found}) == 1 else found[0][:1] + Content.styled("±", WARY)


def verdict_line(task: str, opinions: Opinions) -> Content:
    glyph, words, colour = _headline(task, opinions)
    parts = [Content.styled(f"{glyph} {words}", f"bold {colour}")]
    if opinions.final.flagged:
        parts.append(Content.styled("⚑ flagged an error", f"bold {NOTED}"))
    if Diagnostic.CUT_OFF in opinions.diagnostics:
        parts.append(Content.styled("✂ cut off at the token limit", WARY))
    return Content("  ").join(parts)
