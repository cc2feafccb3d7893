"""Describes an audited figure in a sentence that the user can cite."""

from collections.abc import Iterator, Sequence

from workbench.analysis.audited_figures import AuditedFigure, AuditTarget
from workbench.analysis.metrics import judges_in
from workbench.axes import caption
from workbench.reports.blocks import Paragraph
from workbench.reports.names import without_default_prompt
from workbench.reports.rates import interval_text, rate_of, value_text
from workbench.suites import condition_title
from workbench.text import listed, percent, plural

# For each aspect that a metric can measure, the words for a positive and for a negative verdict.
_VERDICTS = {
    "correct": ("right", "wrong"),
    "rejected": ("rejections", "answers"),
    "flagged": ("error flags", "no error flags"),
    "supported": ("supported", "unsupported"),
}


def _condition(target: AuditTarget) -> str:
    condition = target.cell.condition
    if not target.is_pooled:
        return condition_title(condition)
    lowest, highest = (percent(pool.cell.condition.noise) for pool in (target.pools[0], target.pools[-1]))
    return ", ".join(
        [f"{condition.task} {lowest} to {highest} together", *(caption(*pair) for pair in condition.factors.items())]
    )


def target_title(target: AuditTarget) -> str:
    return f"{without_default_prompt(str(target.cell.arm))} · {target.pools[0].data_title} · {_condition(target)}"


def _why_they_differ(audited: AuditedFigure) -> str:
    hit, miss = _VERDICTS[audited.target.metric.reads]
    changes = [f"{audited.too_generous} from {hit} to {miss}"] if audited.too_generous else []
    if audited.too_strict:
        changes.append(f"{audited.too_strict} from {miss} to {hit}")
    if changes:
        return f"which changed {listed(changes)}"
    assert audited.corrected
    if audited.corrected.value != audited.automatic.value:
        return "which changed no verdict; the difference comes from labels outside the audit"
    return "which changed no verdict"


def citation(audited: AuditedFigure) -> str:
    assert audited.corrected
    target = audited.target
    arm = without_default_prompt(str(target.cell.arm)).replace(" · ", ", ")
    judges = judges_in(pool.tally for pool in target.pools)
    method = f"automatic scoring with the judge {listed(judges)}" if judges else "automatic scoring"
    automatic = f"{value_text(audited.automatic.value)} by {method} (n = {audited.automatic.n:,})"
    metric = target.metric.name.replace("_", " ")
    interval = interval_text(rate_of(audited.corrected))
    return (
        f"On {target.pools[0].data_title} ({_condition(target)}), the {metric} of {arm} "
        f"is {automatic}, and {value_text(audited.corrected.value)} {interval} after correction by a random audit "
        f"of {plural(audited.labels, 'label')}, {_why_they_differ(audited)}. The brackets give the 95% interval."
    )


def citations(audits: Sequence[AuditedFigure]) -> Iterator[Paragraph]:
    return (Paragraph(f"To cite: {citation(audited)}") for audited in audits)
