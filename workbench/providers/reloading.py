"""Importing the user's own modules, anew whenever one of them has been edited."""

import importlib
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from workbench.providers.threads import IMPORT_LOCK

_loaded: dict[str, tuple[Path, bytes]] = {}
"""The modules from the working folder that `import_fresh` brought in, each with its source as it then was."""


def _source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def import_fresh(name: str) -> ModuleType:
    with IMPORT_LOCK:
        if any(_source(path) != source for path, source in _loaded.values()):
            for stale in _loaded:
                # Bytecode counts as current by size and whole seconds, which a quick edit may not change.
                if cached := getattr(sys.modules.pop(stale, None), "__cached__", None):
                    with suppress(OSError):
                        Path(cached).unlink()
            _loaded.clear()
        importlib.invalidate_caches()
        before = set(sys.modules)
        try:
            return importlib.import_module(name)
        finally:
            for new in set(sys.modules) - before:
                path = Path(getattr(sys.modules[new], "__file__", None) or "")
                own = path.is_relative_to(Path.cwd()) and "site-packages" not in path.parts
                if own and path.suffix == ".py" and new.partition(".")[0] != "workbench":
                    _loaded[new] = path, _source(path)
