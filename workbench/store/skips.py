"""The stress tests and samples that a run had to leave out."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from workbench.store.database import Store
from workbench.text import to_json


class Skip(NamedTuple):
    model: str
    test: str
    needs: str
    """What the test or its samples lack."""
    sample_ids: tuple[str, ...] = ()
    """The samples that were skipped. It is empty if the test cannot run at all."""


def skips_of(store: Store, run_id: int) -> list[Skip]:
    (stored,) = store.one("SELECT skipped FROM runs WHERE id = ?", (run_id,))
    return [Skip(**fields | {"sample_ids": tuple(fields["sample_ids"])}) for fields in json.loads(stored)]


def add_skips(store: Store, run_id: int, skips: Iterable[Skip]) -> None:
    """Store the skips. Those with the same model, test and reason are joined."""
    sample_ids: dict[Skip, dict[str, None]] = {}
    for skip in (*skips_of(store, run_id), *skips):
        sample_ids.setdefault(skip._replace(sample_ids=()), {}).update(dict.fromkeys(skip.sample_ids))
    joined = [skip._replace(sample_ids=tuple(ids))._asdict() for skip, ids in sample_ids.items()]
    store.execute("UPDATE runs SET skipped = ? WHERE id = ?", (to_json(joined), run_id))
