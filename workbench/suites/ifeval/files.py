"""IFEval's response files."""

from workbench.records import Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.formats import FileFormat, Line, file_name, key_of


def _line(result: Result) -> Line:
    answer, _ = split_reasoning(result.attempt.response.raw)
    return {"key": key_of(result.sample), "prompt": result.sample.question, "response": answer}


FORMAT = FileFormat(
    about="IFEval response files",
    can_write=lambda result: bool(result.sample.instructions),
    name=lambda result: file_name("responses", result, condition_part="", extension=".jsonl"),
    line=_line,
)
