"""Write responses to a fallback file when the database write fails. `resume` imports them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from workbench.config import cache_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.records import Document, Response, Usage
from workbench.store import responses
from workbench.store.codec import response_columns, response_from
from workbench.store.database import Store
from workbench.text import digest

Unsaved = tuple[Response, dict[str, Any]]
"""A response, and the other arguments of `add_response`."""


def _fallback_folder(store: Store) -> Path:
    return cache_folder() / "unsaved" / digest(str(store.path.resolve()))


def write_fallback_file(store: Store, unsaved: Sequence[Unsaved]) -> bool:
    """Write the responses to a new fallback file, and return whether that worked."""
    with suppress(WorkbenchError):
        content = json.dumps(
            [{"response": response_columns(response), "origin": origin} for response, origin in unsaved]
        )
        write_file(_fallback_folder(store) / f"{uuid4().hex}.json", content.encode())
        return True
    return False


def _read_response(fields: dict[str, Any]) -> Response:
    if "usage" not in fields:
        return response_from(fields)
    # Release 0.2 wrote the record's own fields.
    retrieved = None if fields["retrieved"] is None else tuple(map(Document, fields["retrieved"]))
    return replace(Response(**fields), usage=Usage(**fields["usage"]), retrieved=retrieved)


def _import_file(store: Store, path: Path) -> None:
    with store.transaction():
        for entry in json.loads(path.read_bytes()):
            fields, origin = (entry["response"], entry["origin"]) if isinstance(entry, dict) else entry
            response = _read_response(fields)
            if responses.same_response(store, origin["identity"], response) is None:
                responses.add_response(store, response, **origin)


def import_fallback_files(store: Store) -> None:
    """Store the responses in this database's fallback files, and delete the files. An unreadable one is kept."""
    for path in _fallback_folder(store).glob("*.json"):
        with suppress(OSError, ValueError):
            _import_file(store, path)
            path.unlink()
