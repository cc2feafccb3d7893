"""The terminal workbench."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path


def launch(database: Path, models: Sequence[str], data: str | None, task: str | None) -> int:
    """Open the workbench, and return the exit status once it is closed."""
    os.environ.setdefault("TEXTUAL_FPS", "240")  # read on import; at 60, a key waits up to 17 ms for its frame
    gc.disable()  # importing makes many objects and no garbage
    from workbench.tui.app import WorkbenchApp
    from workbench.tui.lifecycle.terminal import dropping_output_after_hang_up
    from workbench.tui.state.workspace import Workspace

    # Much shorter, and arriving streams take half of the time while a key is drawn.
    # Longer, and a busy thread holds the key up at each of its many turns.
    sys.setswitchinterval(0.002)
    with Workspace(database) as workspace, dropping_output_after_hang_up():
        workspace.preselect(models, data, task)
        app = WorkbenchApp(workspace)
        # Small, frequent collections that skip the modules: a large one would hold a key up for 70 ms.
        gc.freeze()
        gc.set_threshold(5000, 5, 200)
        gc.enable()
        app.run()
    return app.return_code or 0
