"""Production logs: responses with no expected answer. They are imported, and never run."""

from dataclasses import replace

from workbench.suites import rgb
from workbench.suites.task import REFUSAL, SUPPORT, Column, Metric, Task

TASK = Task(
    "logs",
    "responses with no expected answer",
    serves=lambda sample: False,
    needs="responses from `import`",
    score=rgb.score,
    metrics=(
        replace(REFUSAL, name="rejection_rate", aside=False),
        Metric("flag_rate", lambda outcome, _: (bool(outcome.flagged), 1), "flagged", lower_is_better=True),
        SUPPORT,
    ),
    judged=("supported",),
    title="Logs",
    columns=(Column("Rejected", "rejection_rate"), Column("Flagged", "flag_rate"), Column("Supported", SUPPORT.name)),
)
