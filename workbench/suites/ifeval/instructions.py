"""Reading a record's `instruction_id_list` and `kwargs`, with an error for what cannot be checked."""

from typing import Any, get_args

from workbench.errors import WorkbenchError
from workbench.records import Instruction
from workbench.suites.ifeval.checks import CHECKERS, Relation


def _is_count(value: Any) -> bool:
    if isinstance(value, bool):
        return False
    # Exports that pad with null often turn whole numbers into floats.
    is_whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return is_whole and value >= 0


def _is_word_list(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(word, str) and word for word in value)


def _read_argument(name: str, annotation: Any, value: Any, place: str) -> Any:
    """Validate one argument against the annotation of the checker's parameter."""
    if annotation is int:
        requirement = "a whole number, 0 or more"
        is_valid = _is_count(value)
    elif annotation is Relation:
        requirement = '"less than" or "at least"'
        is_valid = value in get_args(Relation)
    elif name == "letter":
        requirement = "one character"
        is_valid = isinstance(value, str) and len(value) == 1
    elif annotation is str:
        requirement = "some text"
        is_valid = isinstance(value, str) and bool(value.strip())
    else:
        requirement = "a list of words"
        is_valid = _is_word_list(value)
    if not is_valid:
        raise WorkbenchError(f'{place} needs "{name}" to be {requirement}, not {value!r}.')
    return int(value) if annotation is int else value


def _read_arguments(instruction_id: str, kwargs: dict[str, Any], place: str) -> dict[str, Any]:
    """Validate an instruction's `kwargs` against its checker's parameters. A null counts as absent."""
    annotations = CHECKERS[instruction_id].__annotations__
    parameters = [name for name in annotations if name not in ("text", "return")]
    given = {name: value for name, value in kwargs.items() if value is not None}
    for name in parameters:
        if name not in given:
            raise WorkbenchError(f'{place} is missing the argument "{name}". Add it to "kwargs".')
    for name in given:
        if name not in parameters:
            raise WorkbenchError(f'{place} takes no argument "{name}". Remove it, or set it to null.')
    arguments = {name: _read_argument(name, annotations[name], given[name], place) for name in parameters}
    if "nth_paragraph" in arguments and not 1 <= arguments["nth_paragraph"] <= arguments["num_paragraphs"]:
        raise WorkbenchError(f'{place} needs "nth_paragraph" to be between 1 and "num_paragraphs".')
    return arguments


def _read_instruction(instruction_id: Any, kwargs: Any, record_place: str) -> Instruction:
    if not isinstance(instruction_id, str) or instruction_id not in CHECKERS:
        raise WorkbenchError(
            f'{record_place}: "{instruction_id}" is not an IFEval instruction. docs/ifeval.md lists all 25.'
        )
    place = f"{record_place}: {instruction_id}"
    if not isinstance(kwargs, dict | None):
        raise WorkbenchError(f'{place} needs its "kwargs" entry to be an object.')
    return Instruction(instruction_id, _read_arguments(instruction_id, kwargs or {}, place))


def read_instructions(names: Any, arguments: Any, place: str) -> tuple[Instruction, ...]:
    """Read a record's `instruction_id_list` as `names` and its `kwargs` as `arguments`. Errors name `place`."""
    if not isinstance(names, list):
        raise WorkbenchError(f'{place}: "instruction_id_list" must be a list.')
    if arguments is None:
        arguments = [{}] * len(names)
    if not isinstance(arguments, list) or len(arguments) != len(names):
        raise WorkbenchError(f'{place}: "kwargs" must be a list with one entry for each instruction.')
    return tuple(_read_instruction(name, kwargs, place) for name, kwargs in zip(names, arguments, strict=True))
