"""The terminal workbench."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path


def launch(database: Path, models: Sequence[str], data: str | None, task: str | None) -> int:
    """Open the workbench, and return the exit status once it is closed."""
    os.environ.setdefault("TEXTUAL_FPS", "240")  # Textual reads this on import; 60 delays a key by up to 17 ms
    gc.disable()  # importing creates many objects but no garbage
    from workbench.tui.app import WorkbenchApp
    from workbench.tui.lifecycle.terminal import dropping_output_after_hang_up
    from workbench.tui.state.workspace import Workspace

    with Workspace(database) as workspace, dropping_output_after_hang_up():
        workspace.preselect(models, data, task)
        app = WorkbenchApp(workspace)
        # Collect garbage in small, frequent steps that skip the modules. A full collection would delay a key by 70 ms.
        gc.freeze()
        gc.set_threshold(5000, 5, 200)
        gc.enable()
        app.run()
    return app.return_code or 0
