"""IFEval (Zhou et al., arXiv 2311.07911): instructions that a program can verify."""

from collections.abc import Callable, Iterator

from workbench.config import PhraseSettings
from workbench.records import Check, Match, Opinions, Outcome, Sample, Span, Verdict
from workbench.scoring.matching.reasoning import trimmed_answer_spans
from workbench.suites.ifeval.checks import CHECKERS
from workbench.suites.task import Column, Metric, Task

_MOST_HIGHLIGHTS = 500


def _relaxed(text: str) -> Iterator[str]:
    """The loose procedure's candidates besides `text` itself, each once."""
    lines = text.split("\n")
    cut = [text, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    for candidate in dict.fromkeys([*cut, *(one.replace("*", "") for one in cut)]):
        if candidate != text and candidate.strip():
            yield candidate


def _in_response(span: Span, pieces: list[Span]) -> Span:
    start, end = span
    for first, last in pieces:
        if start < last - first:
            return first + start, min(last, first + end)
        start, end = start - (last - first), end - (last - first)
    return 0, 0


def score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    pieces = trimmed_answer_spans(raw)
    text = "".join(raw[start:end] for start, end in pieces)
    checks, matches = [], []
    for rule in sample.instructions:
        if not text.strip():
            checks.append(Check(rule.id, False, False, "the response is blank"))
            continue
        checker = CHECKERS[rule.id]
        found = checker(text, **rule.arguments)
        loose = found.passed or any(checker(other, **rule.arguments).passed for other in _relaxed(text))
        checks.append(Check(rule.id, found.passed, loose, found.evidence))
        if not found.passed:
            spans = (_in_response(span, pieces) for span in found.spans[:_MOST_HIGHLIGHTS])
            matches += [Match("violation", start, end, phrase=rule.id) for start, end in spans if start < end]
    outcome = Outcome(all(check.strict for check in checks), False, False)
    only_loosely = not outcome.correct and all(check.loose for check in checks)
    return Verdict(
        outcome,
        outcome,
        doubt=0.3 if only_loosely else 0.0,
        reason="passes loosely but not strictly" if only_loosely else "",
        matches=tuple(matches),
        checks=tuple(checks),
    )


_COUNTS: dict[str, tuple[str, Callable[[str], tuple[int, int]]]] = {
    "prompt_strict": ("strict", lambda marks: ("0" not in marks, 1)),
    "prompt_loose": ("loose", lambda marks: ("0" not in marks, 1)),
    "instruction_strict": ("strict", lambda marks: (marks.count("1"), len(marks))),
    "instruction_loose": ("loose", lambda marks: (marks.count("1"), len(marks))),
    "prompt_any": ("loose", lambda marks: ("1" in marks, 1)),
}


def _metric(name: str, overruled: bool) -> Metric:
    """With `overruled`, a label or judge that disagrees with the checks decides the figure.

    "Right" then passes every instruction. "Wrong" fails the prompt, but cannot say which instruction.
    """
    procedure, count = _COUNTS[name]

    def counted(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
        marks: str = getattr(opinions, procedure)
        if not marks:
            return 0, 0
        if overruled and outcome.correct != ("0" not in opinions.strict):
            if outcome.correct:
                return count("1" * len(marks))
            if name in ("prompt_strict", "prompt_loose"):
                return 0, 1
        return count(marks)

    return Metric(name, counted, aside=name == "prompt_any")


# On an RGB or cases sample a label speaks of the content, so it leaves these alone.
FORMAT_METRICS = tuple(_metric(name, overruled=False) for name in _COUNTS)

TASK = Task(
    "ifeval",
    "follow instructions that a program can check",
    serves=lambda sample: bool(sample.instructions) and not sample.answer,
    needs='"instruction_id_list" and "kwargs", without an answer',
    score=score,
    metrics=tuple(_metric(name, overruled=True) for name in _COUNTS),
    max_tokens=4096,
    title="IFEval",
    columns=tuple(Column(name.replace("_", " "), name) for name in _COUNTS if name != "prompt_any"),
)
