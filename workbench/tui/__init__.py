"""The terminal workbench."""

import sys
from collections.abc import Sequence
from pathlib import Path

from workbench.tui.app import WorkbenchApp
from workbench.tui.workspace import Workspace


def launch(database: Path, models: Sequence[str], data: str | None, task: str | None) -> int:
    """Open the workbench, and return the exit status once it is closed."""
    # The engine's thread would otherwise keep a key press waiting 5 ms at each of its many turns.
    sys.setswitchinterval(0.0005)
    with Workspace(database) as workspace:
        workspace.preselect(models, data, task)
        app = WorkbenchApp(workspace)
        app.run()
    return app.return_code or 0
