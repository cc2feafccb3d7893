"""The result of a gate: whether the experiment passes, and every reason if it does not."""

from dataclasses import dataclass, field
from pathlib import Path

from workbench.analysis.gate import BaselineCheck
from workbench.analysis.gate_questions import GateQuestion
from workbench.analysis.report import Report
from workbench.records import Result


@dataclass(slots=True)
class GateResult:
    name: str
    report: Report
    faults: list[str]
    """The reasons why the run cannot be checked in full, such as failed requests."""
    notes: list[str] = field(default_factory=list)
    check: BaselineCheck | None = None
    required: list[GateQuestion] = field(default_factory=list)
    """The questions that `must_pass` selects."""
    updated: Path | None = None
    """The baseline file that this run replaced."""
    examples: dict[int, Result] = field(default_factory=dict)
    """The results that got worse, by id."""

    @property
    def required_but_wrong(self) -> list[GateQuestion]:
        """The required questions that were not answered correctly in more than half of their tries."""
        return [
            question
            for question in self.required
            if 2 * question.values_of(question.main_metric).count(1) <= len(question.answers)
        ]

    @property
    def passed(self) -> bool:
        is_worse = self.check is not None and any(test.failed for test in self.check.tests)
        return not (self.faults or self.report.missed or is_worse or self.required_but_wrong)
