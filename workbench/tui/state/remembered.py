"""Small values that a screen remembers for each database."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.config import data_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.text import digest


def _file(screen: str, database: Path) -> Path:
    return data_folder() / "screens" / f"{screen}-{digest(str(database.resolve()))}.json"


def recall(screen: str, database: Path) -> dict[str, Any]:
    """Return what was remembered, or an empty dict if that is missing or unreadable."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_file(screen, database).read_bytes()))
    return {}


def remember(screen: str, database: Path, values: dict[str, Any]) -> None:
    with suppress(WorkbenchError):  # a screen must work even if the home folder is read-only
        write_file(_file(screen, database), json.dumps(values).encode())
