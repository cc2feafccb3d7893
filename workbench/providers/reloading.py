"""Importing the user's own modules, and reloading them when one has been edited."""

import importlib
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from workbench.providers.threads import IMPORT_LOCK

_user_modules: dict[str, tuple[Path, bytes]] = {}
"""The modules that `import_fresh` imported from the working folder, each with its path and its source at the time."""


def _read_source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _any_outdated() -> bool:
    """Whether one was edited, or came from a folder that is no longer the working one."""
    folder = Path.cwd()
    return any(
        not path.is_relative_to(folder) or _read_source(path) != source for path, source in _user_modules.values()
    )


def _unload_user_modules() -> None:
    for name in _user_modules:
        module = sys.modules.pop(name, None)
        # Bytecode counts as current by size and whole seconds, which a quick edit may not change.
        bytecode = getattr(module, "__cached__", None)
        if bytecode:
            with suppress(OSError):
                Path(bytecode).unlink()
    _user_modules.clear()


def _track_if_users(name: str) -> None:
    path = Path(getattr(sys.modules[name], "__file__", None) or "")
    in_working_folder = path.is_relative_to(Path.cwd()) and "site-packages" not in path.parts
    is_workbench = name.partition(".")[0] == "workbench"
    if in_working_folder and path.suffix == ".py" and not is_workbench:
        _user_modules[name] = (path, _read_source(path))


def import_fresh(name: str) -> ModuleType:
    """Import a module. If any of the user's modules has been edited, all of them are imported again."""
    with IMPORT_LOCK:
        if _any_outdated():
            _unload_user_modules()
        importlib.invalidate_caches()
        already_imported = set(sys.modules)
        try:
            return importlib.import_module(name)
        finally:
            for imported in set(sys.modules) - already_imported:
                _track_if_users(imported)
