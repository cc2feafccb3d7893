"""Whether an experiment passes its gate, and every reason if it does not."""

from dataclasses import dataclass, field
from pathlib import Path

from workbench.analysis.gate import BaselineCheck
from workbench.analysis.report import Report
from workbench.records import Result


@dataclass(slots=True)
class GateResult:
    name: str
    report: Report
    faults: list[str]
    """What keeps the run from being judged whole, such as failed requests."""
    check: BaselineCheck | None = None
    updated: Path | None = None
    """The baseline that this run replaced."""
    examples: dict[int, Result] = field(default_factory=dict)
    """The results that got worse, by id."""

    @property
    def passed(self) -> bool:
        is_worse = self.check is not None and any(test.failed for test in self.check.tests)
        return not (self.faults or self.report.missed or is_worse)
