"""IFEval (Zhou et al., arXiv 2311.07911): instructions that a program can verify."""

from collections.abc import Iterator

from workbench.config import PhraseSettings
from workbench.records import Check, Instruction, Match, Outcome, Sample, Span, Verdict
from workbench.scoring.matching.reasoning import trimmed_answer_spans
from workbench.suites.ifeval.checks import CHECKERS
from workbench.suites.ifeval.metrics import instruction_metrics
from workbench.suites.task import Column, Task

_MAX_HIGHLIGHTS = 500  # for each instruction


def _loose_variants(text: str) -> Iterator[str]:
    """Yield the variants that the loose check tries: without the first line, last line or both, and without "*"."""
    lines = text.split("\n")
    variants = [text]
    for kept in (lines[1:], lines[:-1], lines[1:-1]):
        variants.append("\n".join(kept).strip())
    variants += [variant.replace("*", "") for variant in variants]
    for variant in dict.fromkeys(variants):
        if variant != text and variant.strip():
            yield variant


def _span_in_response(span: Span, answer_spans: list[Span]) -> Span:
    """Map a span of the answer, which is `answer_spans` joined, back to the raw response."""
    start, end = span
    for piece_start, piece_end in answer_spans:
        length = piece_end - piece_start
        if start < length:
            return piece_start + start, min(piece_end, piece_start + end)
        start -= length
        end -= length
    return 0, 0


def _check(instruction: Instruction, answer: str) -> tuple[Check, list[Span]]:
    """Check one instruction, strictly and loosely. The spans are where the answer violates it."""
    if not answer.strip():
        return Check(instruction.id, strict=False, loose=False, evidence="the response is blank"), []
    checker = CHECKERS[instruction.id]
    result = checker(answer, **instruction.arguments)
    if result.passed:
        return Check(instruction.id, strict=True, loose=True, evidence=result.evidence), []
    loose = any(checker(variant, **instruction.arguments).passed for variant in _loose_variants(answer))
    violations = list(result.spans[:_MAX_HIGHLIGHTS])
    return Check(instruction.id, strict=False, loose=loose, evidence=result.evidence), violations


def score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    """Check each instruction on the response without its reasoning. It is correct if all pass strictly."""
    answer_spans = trimmed_answer_spans(raw)
    answer = "".join(raw[start:end] for start, end in answer_spans)
    checks = []
    matches = []
    for instruction in sample.instructions:
        check, violations = _check(instruction, answer)
        checks.append(check)
        for violation in violations:
            start, end = _span_in_response(violation, answer_spans)
            if start < end:
                matches.append(Match("violation", start, end, phrase=instruction.id))

    outcome = Outcome(correct=all(check.strict for check in checks), rejected=False, flagged=False)
    passes_only_loosely = not outcome.correct and all(check.loose for check in checks)
    return Verdict(
        exact=outcome,
        fuzzy=outcome,
        doubt=0.3 if passes_only_loosely else 0.0,
        reason="passes the loose check but not the strict one" if passes_only_loosely else "",
        matches=tuple(matches),
        checks=tuple(checks),
    )


# On an RGB or cases sample, a label is about the content, so it does not change these metrics.
FORMAT_METRICS = instruction_metrics(can_be_overruled=False)
_TASK_METRICS = instruction_metrics(can_be_overruled=True)

TASK = Task(
    name="ifeval",
    about="follow instructions that a program can check",
    serves=lambda sample: bool(sample.instructions) and not sample.answer,
    needs='"instruction_id_list" and "kwargs", without an answer',
    score=score,
    metrics=_TASK_METRICS,
    max_tokens=4096,
    title="IFEval",
    summary="The share of responses that follow every instruction is {}.",
    columns=tuple(Column(metric.name.replace("_", " "), metric.name) for metric in _TASK_METRICS if not metric.aside),
)
