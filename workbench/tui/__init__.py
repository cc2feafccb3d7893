"""The terminal workbench."""

import os
from collections.abc import Sequence
from pathlib import Path


def launch(database: Path, models: Sequence[str], data: str | None, task: str | None) -> int:
    """Open the workbench, and return the exit status once it is closed."""
    os.environ.setdefault("TEXTUAL_FPS", "240")  # Textual reads this on import; 60 delays a key by up to 17 ms
    from workbench.tui.app import WorkbenchApp
    from workbench.tui.lifecycle.terminal import dropping_output_after_hang_up
    from workbench.tui.state.workspace import Workspace

    with Workspace(database) as workspace, dropping_output_after_hang_up():
        workspace.preselect(models, data, task)
        app = WorkbenchApp(workspace)
        app.run()
    return app.return_code or 0
