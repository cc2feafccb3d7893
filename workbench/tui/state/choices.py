"""The user's choices, which are saved between sessions."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.config import data_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.providers.local import DEFAULT
from workbench.records import RunSpec
from workbench.suites import TASKS
from workbench.tui.style.themes import DARK

FIRST_SPEC = RunSpec((DEFAULT,), tasks=(next(iter(TASKS)),), noise=(0.4,))


@dataclass(frozen=True, slots=True)
class Choices:
    spec: RunSpec = FIRST_SPEC
    """The run's spec, with one task, one noise rate and one prompt."""
    prompt_b: str = "cautious"
    theme: str = DARK.name
    files: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The files that were opened, the latest first, each with its reading options."""
    judge: str = ""
    """The judge that was used last."""


def _file() -> Path:
    return data_folder() / "choices.json"


def load_choices() -> Choices:
    """Load the choices, or return the defaults if the file is missing or unreadable. They are easy to make again."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, WorkbenchError):
        stored = json.loads(_file().read_bytes())
        spec = RunSpec(()).changed(**RunSpec.from_data(stored["spec"]).options())
        if spec.prompts:
            return Choices(
                spec,
                prompt_b=str(stored["prompt_b"]),
                theme=str(stored["theme"]),
                files=dict(stored.get("files", {})),
                judge=str(stored.get("judge", "")),
            )
    return Choices()


def save_choices(choices: Choices) -> None:
    stored = {
        "spec": choices.spec.as_data(),
        "prompt_b": choices.prompt_b,
        "theme": choices.theme,
        "files": choices.files,
        "judge": choices.judge,
    }
    with suppress(WorkbenchError):  # a choice must work even if the home folder is read-only
        write_file(_file(), json.dumps(stored, indent=2).encode())
