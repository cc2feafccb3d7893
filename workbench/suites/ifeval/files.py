"""IFEval's response files."""

from workbench.records import Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.formats import FileFormat, Line, file_name, key_of


def _line(result: Result) -> Line:
    answer = split_reasoning(result.response.raw if result.response else "")[0]
    return {"key": key_of(result.sample), "prompt": result.sample.question, "response": answer}


FORMAT = FileFormat(
    "IFEval response files",
    lambda result: bool(result.sample.instructions),
    lambda result: file_name("responses", result, "", ".jsonl"),
    _line,
)
