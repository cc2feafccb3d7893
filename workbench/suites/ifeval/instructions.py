"""Reading a record's `instruction_id_list` and `kwargs`, and refusing what cannot be checked."""

from typing import Any, get_args

from workbench.errors import WorkbenchError
from workbench.records import Instruction
from workbench.suites.ifeval.checks import CHECKERS, Relation


def _argument(name: str, kind: Any, value: Any, where: str) -> Any:
    if kind is int:
        # Exports that pad with null often turn whole numbers into floats.
        whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
        fits, wanted = whole and not isinstance(value, bool) and value >= 0, "a whole number, 0 or more"
    elif kind is Relation:
        fits, wanted = value in get_args(Relation), '"less than" or "at least"'
    elif name == "letter":
        fits, wanted = isinstance(value, str) and len(value) == 1, "one character"
    elif kind is str:
        fits, wanted = isinstance(value, str) and bool(value.strip()), "some text"
    else:
        fits = isinstance(value, list) and bool(value) and all(isinstance(word, str) and word for word in value)
        wanted = "a list of words"
    if not fits:
        raise WorkbenchError(f'{where} needs "{name}" to be {wanted}, not {value!r}.')
    return int(value) if kind is int else value


def _instruction(name: Any, given: Any, place: str) -> Instruction:
    if not isinstance(name, str) or name not in CHECKERS:
        raise WorkbenchError(f'{place}: "{name}" is not an IFEval instruction. docs/ifeval.md lists all 25.')
    where = f"{place}: {name}"
    if not isinstance(given, dict | None):
        raise WorkbenchError(f'{where} needs its "kwargs" entry to be an object.')
    kinds = {key: kind for key, kind in CHECKERS[name].__annotations__.items() if key not in ("text", "return")}
    stated = {key: value for key, value in (given or {}).items() if value is not None}
    if missing := [key for key in kinds if key not in stated]:
        raise WorkbenchError(f'{where} lacks the argument "{missing[0]}". Add it to "kwargs".')
    if foreign := [key for key in stated if key not in kinds]:
        raise WorkbenchError(f'{where} takes no argument "{foreign[0]}". Remove it, or set it to null.')
    arguments = {key: _argument(key, kind, stated[key], where) for key, kind in kinds.items()}
    if "nth_paragraph" in arguments and not 1 <= arguments["nth_paragraph"] <= arguments["num_paragraphs"]:
        raise WorkbenchError(f'{where} needs "nth_paragraph" to be between 1 and "num_paragraphs".')
    return Instruction(name, arguments)


def read_instructions(names: Any, arguments: Any, place: str) -> tuple[Instruction, ...]:
    if not isinstance(names, list):
        raise WorkbenchError(f'{place}: "instruction_id_list" must be a list.')
    if arguments is None:
        arguments = [{}] * len(names)
    if not isinstance(arguments, list) or len(arguments) != len(names):
        raise WorkbenchError(f'{place}: "kwargs" must be a list with one entry for each instruction.')
    return tuple(_instruction(name, given, place) for name, given in zip(names, arguments, strict=True))
