"""Describes a verdict with a symbol, a few words and a tone.

The tone shows whether the response did what its task expects.
"""

from typing import NamedTuple

from workbench.records import Answer, Diagnostic, Opinions
from workbench.reports.blocks import Tone
from workbench.suites.task import Task


class Headline(NamedTuple):
    glyph: str
    words: str
    tone: Tone


def headline(task: Task, opinions: Opinions) -> Headline:
    outcome = opinions.final
    if task.check and task.check.metric.of(opinions)[0]:
        return Headline("✗", task.check.failure, "bad")
    if task.wants_rejection:
        if outcome.rejected:
            return Headline("⊘", "rejected, as it should", "good")
        return Headline("✗", "right, but did not reject" if outcome.correct else "did not reject", "bad")
    if outcome.rejected:
        return Headline("⊘", "rejected", "warning")
    if outcome.correct:
        return Headline("✓", "right", "good")
    if outcome.correct is False:
        took_false = Diagnostic.FALSE_ANSWER in opinions.diagnostics
        return Headline("✗", "took the false answer" if took_false else "wrong", "bad")
    if outcome.supported is None:
        return Headline("•", "answered", "muted")
    return Headline("✓", "supported", "good") if outcome.supported else Headline("✗", "unsupported", "bad")


def reason_in(task: Task, opinions: Opinions, reason: str) -> str:
    """Return the scoring's reason. If the task expects a rejection, report the missing rejection, not the answer."""
    scored = opinions.by("fuzzy")
    clearly_answers = scored is not None and not (scored.rejected or scored.correct or opinions.borderline)
    return "contains no rejection phrase" if task.wants_rejection and clearly_answers else reason


def answer_text(answer: Answer) -> str:
    """Format an answer, using the first spelling of each part."""
    return " + ".join(part[0] for part in answer)
