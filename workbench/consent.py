"""Asking the user before a project file sends their environment variables to a host."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from workbench.config import PROJECT_FILE, data_folder
from workbench.errors import WorkbenchError
from workbench.fileio import read_text, write_file
from workbench.text import listed

ask: Callable[[str], bool] | None = None
"""A callback that shows a statement and returns whether the user allows it.

A front end sets it if a person is present.
"""

tell: Callable[[str], None] = logging.getLogger("workbench").warning
"""A callback that shows the statement when there is nobody to ask."""

_TOLD: set[str] = set()


def _record_file() -> Path:
    return data_folder() / "allowed-variables.jsonl"


def _record(name: str, host: str) -> str:
    return json.dumps({"project": str(PROJECT_FILE.resolve()), "host": host, "variable": name})


def confirm_sending(names: Sequence[str], host: str) -> None:
    """Ask the user about variables that this project may not yet send to the host. Raise if the user refuses."""
    path = _record_file()
    allowed = read_text(path).splitlines() if path.exists() else []
    new = [name for name in names if _record(name, host) not in allowed]
    if not new:
        return
    variables = "variable" if len(new) == 1 else "variables"
    statement = f"{PROJECT_FILE} sends the environment {variables} {listed(new)} to {host}."
    if ask is None:
        if _record(statement, host) not in _TOLD:
            _TOLD.add(_record(statement, host))
            tell(statement)
        return
    if not ask(statement):
        raise WorkbenchError(f"Nothing was sent, because you declined to send {listed(new)} to {host}.")
    allowed += [_record(name, host) for name in new]
    write_file(path, "".join(f"{line}\n" for line in allowed).encode())
