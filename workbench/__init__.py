"""rgb-workbench as a library. The names in `__all__` are public; every submodule is private."""

from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"
__all__ = [
    "Check",
    "Match",
    "Outcome",
    "Sample",
    "Verdict",
    "WorkbenchError",
    "agreement",
    "assert_gate",
    "board",
    "build_dataset",
    "compare",
    "gate",
    "load_samples",
    "optimize",
    "render_figure",
    "render_report",
    "report",
    "run",
    "run_async",
    "score",
    "stress",
    "why",
]

if TYPE_CHECKING:
    from workbench._api import (
        agreement,
        assert_gate,
        board,
        build_dataset,
        compare,
        gate,
        load_samples,
        optimize,
        render_figure,
        render_report,
        report,
        run,
        run_async,
        score,
        stress,
        why,
    )
    from workbench.errors import WorkbenchError
    from workbench.records import Check, Match, Outcome, Sample, Verdict


def __getattr__(name: str) -> Any:
    """Import the library on first use, so that the command's `--help` stays fast."""
    if name not in __all__:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    from importlib import import_module

    module = "errors" if name == "WorkbenchError" else "records" if name[0].isupper() else "_api"
    return getattr(import_module(f"workbench.{module}"), name)
