"""IFEval's metrics. They count marks: a string with "1" for each instruction that passed and "0" for each other."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from workbench.records import Opinions, Outcome
from workbench.suites.task import Metric


def _all_passed(marks: str) -> tuple[int, int]:
    return "0" not in marks, 1


def _any_passed(marks: str) -> tuple[int, int]:
    return "1" in marks, 1


def _each_passed(marks: str) -> tuple[int, int]:
    return marks.count("1"), len(marks)


class _Definition(NamedTuple):
    name: str
    procedure: Literal["strict", "loose"]
    count_marks: Callable[[str], tuple[int, int]]
    aside: bool = False


_DEFINITIONS = (
    _Definition("prompt_strict", "strict", _all_passed),
    _Definition("prompt_loose", "loose", _all_passed),
    _Definition("instruction_strict", "strict", _each_passed),
    _Definition("instruction_loose", "loose", _each_passed),
    _Definition("prompt_any", "loose", _any_passed, aside=True),
)


def _metric(definition: _Definition, can_be_overruled: bool) -> Metric:
    def count(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
        marks = opinions.strict if definition.procedure == "strict" else opinions.loose
        if not marks:
            return 0, 0
        passed_checks = "0" not in opinions.strict
        is_overruled = can_be_overruled and outcome.correct != passed_checks
        if is_overruled and outcome.correct:
            return definition.count_marks("1" * len(marks))
        if is_overruled and definition.count_marks is _all_passed:
            return 0, 1
        return definition.count_marks(marks)

    return Metric(definition.name, count, aside=definition.aside)


def instruction_metrics(can_be_overruled: bool) -> tuple[Metric, ...]:
    """Return the five metrics. With `can_be_overruled`, a label or judge that disagrees with the checks decides.

    "Right" then passes every instruction. "Wrong" fails the prompt, but cannot say which instruction.
    """
    return tuple(_metric(definition, can_be_overruled) for definition in _DEFINITIONS)
