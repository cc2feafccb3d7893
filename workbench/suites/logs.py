"""Production logs: responses with no expected answer. They are imported, and never run."""

from workbench.suites import rgb
from workbench.suites.task import SUPPORT, Column, Task, rate_of

_REJECTION_RATE = rate_of("rejected", "rejection_rate", lower_is_better=True)
_FLAG_RATE = rate_of("flagged", "flag_rate", lower_is_better=True)

TASK = Task(
    name="logs",
    about="responses with no expected answer",
    serves=lambda sample: False,
    needs="responses from `import`",
    score=rgb.score,
    metrics=(_REJECTION_RATE, _FLAG_RATE, SUPPORT),
    judged=("supported",),
    title="Logs",
    summary="The share of responses that are rejections is {}.",
    columns=(
        Column("Rejected", _REJECTION_RATE.name),
        Column("Flagged", _FLAG_RATE.name),
        Column("Supported", SUPPORT.name),
    ),
)
