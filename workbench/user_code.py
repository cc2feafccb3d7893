"""Loading the user's own functions by name. Their modules are imported again when one has been edited."""

import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

IMPORT_LOCK = threading.RLock()
"""The lock for importing an SDK or a user's module. Two threads that import httpx at once can crash."""
_user_modules: dict[str, tuple[Path, bytes]] = {}
"""The modules that `_import_fresh` imported from the working folder, each with its path and its source at the time."""


def _read_source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _any_outdated() -> bool:
    """Return whether any user module was edited, or came from a previous working folder."""
    folder = Path.cwd()
    return any(
        not path.is_relative_to(folder) or _read_source(path) != source for path, source in _user_modules.values()
    )


def _unload_user_modules() -> None:
    for name in _user_modules:
        module = sys.modules.pop(name, None)
        # Python validates bytecode by file size and time in whole seconds. A quick edit may change neither.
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


def _import_fresh(name: str) -> ModuleType:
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


def load_function(name: str, folders: Sequence[Path | str] = ()) -> Callable[..., Any]:
    """Import `module:function` from the working folder or one of `folders`. The module may be written as a path."""
    module, _, attributes = name.rpartition(":")
    if not (module and attributes):
        raise ValueError("write it as module:function")
    sys.path[:0] = [str(folder) for folder in (Path.cwd(), *folders) if str(folder) not in sys.path]
    imported = _import_fresh(module.removesuffix(".py").replace("/", "."))
    function: Callable[..., Any] = attrgetter(attributes)(imported)
    return function


def wanted_arguments(function: Callable[..., Any], available: Sequence[str]) -> tuple[str, ...]:
    """Return the available arguments that the function takes. Raise ValueError if it requires any other."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return tuple(available)
    for parameter in parameters:
        is_required = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL
        if is_required and parameter.name not in available:
            raise ValueError(f'cannot fill the parameter "{parameter.name}". Use {", ".join(available)}')
    return tuple(parameter.name for parameter in parameters if parameter.name in available)
