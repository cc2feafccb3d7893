"""The terminal workbench."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path


def launch(database: Path, models: Sequence[str], data: str | None, task: str | None) -> int:
    """Open the workbench, and return the exit status once it is closed."""
    os.environ.setdefault("TEXTUAL_FPS", "240")  # Textual reads this on import; 60 delays a key by up to 17 ms
    gc.disable()  # importing creates many objects but no garbage
    from workbench.tui.app import WorkbenchApp
    from workbench.tui.lifecycle.terminal import dropping_output_after_hang_up
    from workbench.tui.state.workspace import Workspace

    # With a much shorter interval, incoming streams take half of the CPU time while a key press is being drawn.
    # With a longer one, a busy thread delays the key press at each of the many thread switches.
    sys.setswitchinterval(0.002)
    with Workspace(database) as workspace, dropping_output_after_hang_up():
        workspace.preselect(models, data, task)
        app = WorkbenchApp(workspace)
        # Collect garbage in small, frequent steps that skip the modules. A full collection would delay a key by 70 ms.
        gc.freeze()
        gc.set_threshold(5000, 5, 200)
        gc.enable()
        app.run()
    return app.return_code or 0
