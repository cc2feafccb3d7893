"""Formatting an estimate as report blocks, for a dry run and for the confirmation before a large run."""

import math
from collections.abc import Iterator, Sequence

from workbench.analysis.statistics import wilson
from workbench.engine.planning.estimate import Estimate, samples_per_condition
from workbench.engine.planning.plan import Plan
from workbench.engine.planning.skipping import untested
from workbench.reports.blocks import Block, Cell, Name, Paragraph, Table
from workbench.reports.scorecard import skip_notes
from workbench.text import dollars, duration

_SMALLER_LIMITS = (10, 25, 50, 100)
_GROQ_FREE_REQUESTS_A_DAY = 1000
_GROQ_FREE_TOKENS_A_DAY = 200_000


def _costs(estimates: Sequence[Estimate]) -> Table:
    rows: list[list[Cell]] = []
    for estimate in estimates:
        counts = (estimate.needed, estimate.reused, estimate.input_tokens + estimate.output_tokens)
        name = Name("judge " * estimate.judge + "writer " * estimate.writer + estimate.model)
        rows.append([name, *(f"{count:,}" for count in counts), dollars(estimate.cost), duration(estimate.seconds)])
    return Table(["", "requests", "reused", "tokens", "cost", "time"], rows, numeric=range(1, 6))


def _free_tier(estimates: Sequence[Estimate]) -> Iterator[Paragraph]:
    def days(estimate: Estimate) -> float:
        tokens = estimate.input_tokens + estimate.output_tokens
        return max(estimate.needed / _GROQ_FREE_REQUESTS_A_DAY, tokens / _GROQ_FREE_TOKENS_A_DAY)

    longest = max((days(estimate) for estimate in estimates if estimate.model.startswith("groq:")), default=0)
    if longest > 1:
        yield Paragraph(
            f"On Groq's free tier, the daily limits spread this over {math.ceil(longest):,} days.", "warning"
        )


def _widest_margin(samples: int) -> str:
    low, high = wilson(0.5, samples)
    return f"±{(high - low) * 50:.0f}"


def _smaller_limits(plan: Plan) -> Iterator[Table]:
    sizes = [size for size in samples_per_condition(plan) if size]
    chosen = min(plan.spec.limit or max(sizes), max(sizes))
    limits = [*(limit for limit in _SMALLER_LIMITS if limit < chosen), chosen]
    requests = (sum(min(size, limit) for size in sizes) * len(plan.arms) * plan.spec.repeats for limit in limits)
    margins = []
    for limit in limits:
        margins.append(
            " to ".join(dict.fromkeys(_widest_margin(min(size, limit)) for size in (max(sizes), min(sizes))))
        )
    rows = [
        ["requests, reused ones included", *(f"{count:,}" for count in requests)],
        ["95% interval, in points", *margins],
    ]
    yield Table(
        ["with a limit (--limit) of", *(f"{limit:,}" for limit in limits)], rows, numeric=range(1, len(limits) + 1)
    )


def estimate_blocks(estimates: Sequence[Estimate], plan: Plan | None = None) -> Iterator[Block]:
    """Yield the estimate's blocks. With `plan`, also show how wide the intervals would be with fewer samples."""
    yield _costs(estimates)
    about_judge = " The judge's figures are an upper limit." if plan and plan.spec.judge else ""
    if plan and plan.spec.borderline:
        about_judge += " It gets only the borderline responses, which are usually a third or less."
    if any(estimate.judge for estimate in estimates) and not plan:
        about_judge = " Identical responses share one request."
    yield Paragraph(f"Tokens, cost and time are estimates, without rate limits.{about_judge}", "muted")
    if plan and plan.spec.until_decided:
        yield Paragraph("The run stops early once its result is clear, so this is an upper limit.", "muted")
    yield from _free_tier(estimates)
    if plan and plan.perturbations:
        yield from (Paragraph(note, "muted") for note in skip_notes(list(untested(plan))))
    elif plan and not plan.question_only:
        yield from _smaller_limits(plan)
