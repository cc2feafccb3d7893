"""Runs, and the prompt versions that they refer to."""

import json
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.records import Prompt, RunSpec
from workbench.store.codec import PROMPT_TITLE
from workbench.store.database import Store
from workbench.store.plans import clear_plan
from workbench.store.run_locks import is_run_locked, lock_run
from workbench.text import encodable, now, to_json

IMPORTED_FROM = "imported from "
"""An import's remark is this, and the name of its file."""


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    created_at: str
    kind: str
    spec: RunSpec
    status: str
    """planning, running, interrupted, stopped, capped (by --max-cost) or done."""
    note: str
    """The user's own."""
    remark: str
    """How it ended, or where it was imported from."""
    tasks: tuple[str, ...]
    answered: int
    failed: int
    pending: int
    spent: float
    unpriced: int
    """Responses that it paid an unknown amount for."""
    planned: bool
    reused: int

    prompts: tuple[str, ...]
    """As programs know them: a first version by its bare name, and later ones as name@2 and so on."""
    prompt_titles: tuple[str, ...]
    """For people: name@1 too, where there are several versions."""

    @property
    def total(self) -> int:
        return self.answered + self.failed + self.pending

    @property
    def data_name(self) -> str:
        return PurePath(self.spec.data).name

    @property
    def cost(self) -> float | None:
        return None if self.unpriced or self.kind == "import" else self.spent


def create_run(store: Store, kind: str, spec: RunSpec) -> int:
    columns = {"created_at": now(), "kind": kind, "spec": to_json(spec.as_data()), "status": "planning"}
    return store.insert("runs", columns)


def set_status(store: Store, run_id: int, status: str, remark: str = "") -> None:
    store.execute("UPDATE runs SET status = ?, remark = ? WHERE id = ?", (status, remark, run_id))


def set_note(store: Store, run_id: int, note: str) -> None:
    store.execute("UPDATE runs SET note = ? WHERE id = ?", (encodable(note.strip()), get_run(store, run_id).id))


def set_name(store: Store, run_id: int, name: str) -> None:
    with store.transaction():
        set_spec(store, run_id, replace(get_run(store, run_id).spec, name=name.strip()))


def delete_run(store: Store, run_id: int) -> None:
    """Its responses stay reusable, and still name the run that paid for them. Labels stay too."""
    with lock_run(store, get_run(store, run_id).id), store.transaction():
        clear_plan(store, run_id)
        store.execute("UPDATE runs SET status = 'deleted', content = NULL WHERE id = ?", (run_id,))


def set_spec(store: Store, run_id: int, spec: RunSpec) -> None:
    store.execute("UPDATE runs SET spec = ? WHERE id = ?", (to_json(spec.as_data()), run_id))


def set_content(store: Store, run_id: int, content: str) -> None:
    """For an import: a key of its questions and responses, which no option of the import changes."""
    store.execute("UPDATE runs SET content = ? WHERE id = ?", (content, run_id))


def set_fingerprint(store: Store, run_id: int, fingerprint: int) -> None:
    store.execute("UPDATE runs SET fingerprint = ? WHERE id = ?", (fingerprint, run_id))


class Origin(NamedTuple):
    """Where a run's questions came from."""

    source: str
    """A dataset's name, or a file."""
    fingerprint: int | None
    """Of the dataset's content, where it is known."""
    imported: bool


def origins(store: Store) -> dict[int, Origin]:
    found = {}
    for row in store.named("SELECT id, json_extract(spec, '$.data') AS data, remark, fingerprint, kind FROM runs"):
        source = row["remark"].removeprefix(IMPORTED_FROM) if row["data"] == "imported" else row["data"]
        found[row["id"]] = Origin(source, row["fingerprint"], row["kind"] == "import")
    return found


def imports_of(store: Store, content: str) -> list[Run]:
    return _runs(store, "AND content = ?", (content,))


def _runs(store: Store, rest: str, values: tuple[object, ...] = ()) -> list[Run]:
    count = """(SELECT count(*) FROM cells c JOIN run_results i ON i.cell_id = c.id AND i.status = '{}'
        WHERE c.run_id = u.id)"""
    money = "(SELECT json_array(total(cost_usd), count(*), count(cost_usd)) FROM responses WHERE run_id = u.id AND {})"
    rows = store.named(
        f"""SELECT id, created_at, kind, spec, status, note, remark,
            (SELECT group_concat(DISTINCT task) FROM cells WHERE run_id = u.id) AS tasks,
            (SELECT json_group_array(DISTINCT title) FROM cells c CROSS JOIN prompts p ON p.id = c.prompt_id
                WHERE c.id IN (SELECT id FROM cells WHERE run_id = u.id)) AS prompts,
            (SELECT json_group_array(DISTINCT {PROMPT_TITLE}) FROM cells c CROSS JOIN prompts p ON p.id = c.prompt_id
                WHERE c.id IN (SELECT id FROM cells WHERE run_id = u.id)) AS prompt_titles,
            {count.format("ok")} AS answered, {count.format("failed")} AS failed, {count.format("pending")} AS pending,
            {money.format("error IS NULL")} AS paid,
            {money.format("error IS NOT NULL AND input_tokens IS NOT NULL")} AS wasted
        FROM runs u WHERE status != 'deleted' {rest}""",
        values,
    )
    runs = []
    for row in rows:
        (spent, bought, priced), (lost, billed, known) = json.loads(row["paid"]), json.loads(row["wasted"])
        abandoned = row["status"] in ("planning", "running") and not is_run_locked(store, row["id"])
        runs.append(
            Run(
                **{
                    name: row[name]
                    for name in ("id", "created_at", "kind", "note", "remark", "answered", "failed", "pending")
                },
                spec=RunSpec.from_data(json.loads(row["spec"])),
                status="interrupted" if abandoned else row["status"],
                tasks=tuple(row["tasks"].split(",")) if row["tasks"] else (),
                prompts=tuple(json.loads(row["prompts"])),
                prompt_titles=tuple(json.loads(row["prompt_titles"])),
                spent=spent + lost,
                unpriced=bought - priced + billed - known,
                planned=row["status"] != "planning",
                reused=0 if row["kind"] == "import" else max(0, row["answered"] - bought),
            )
        )
    return runs


def list_runs(store: Store) -> list[Run]:
    return _runs(store, "ORDER BY id DESC")


def live_runs(store: Store) -> list[Run]:
    return [run for run in _runs(store, "AND status = 'running'") if run.status == "running"]


def latest_run(store: Store) -> Run | None:
    return next(iter(_runs(store, "ORDER BY id DESC LIMIT 1")), None)


def get_run(store: Store, run_id: int | None = None) -> Run:
    """The latest run if no id is given."""
    found = _runs(store, "ORDER BY id DESC LIMIT 1") if run_id is None else _runs(store, "AND id = ?", (run_id,))
    if not found:
        if run_id is None:
            raise WorkbenchError(f"{store.path} has no runs yet. Start one with `rgb-workbench run -m MODEL`.")
        raise WorkbenchError(f"{store.path} has no run {run_id}. `rgb-workbench runs` lists them.")
    return found[0]


def save_prompt(store: Store, prompt: Prompt) -> tuple[int, str]:
    """The id and title of this wording of the prompt. A changed wording becomes the next version."""
    with store.transaction():
        known = store.one("SELECT id, title FROM prompts WHERE name = ? AND body = ?", (prompt.name, prompt.body))
        if known:
            return known[0], known[1]
        version = store.one("SELECT count(*) + 1 FROM prompts WHERE name = ?", (prompt.name,))[0]
        title = prompt.name if version == 1 else f"{prompt.name}@{version}"
        return store.insert(
            "prompts", {"name": prompt.name, "version": version, "title": title, "body": prompt.body}
        ), title


def prompt_title(store: Store, prompt: Prompt) -> str:
    """The name, with the version that this wording has or would get, where that makes several."""
    bodies = [body for (body,) in store.all("SELECT body FROM prompts WHERE name = ? ORDER BY version", (prompt.name,))]
    if prompt.body not in bodies:
        bodies.append(prompt.body)
    return f"{prompt.name}@{bodies.index(prompt.body) + 1}" if len(bodies) > 1 else prompt.name


def prompt_versions(store: Store) -> dict[str, Prompt]:
    """Every stored wording, by `name@version`. An import's prompt may have no known wording."""
    rows = store.all("SELECT name, version, body FROM prompts WHERE body != '{}' ORDER BY name, version")
    return {f"{name}@{version}": Prompt.from_body(name, body) for name, version, body in rows}


def run_prompts(store: Store, run_id: int) -> dict[str, Prompt]:
    """A run's prompts by title, in the order given."""
    rows = store.all(
        "SELECT p.title, p.name, p.body FROM cells c JOIN prompts p ON p.id = c.prompt_id WHERE c.run_id = ? "
        "GROUP BY p.id ORDER BY min(c.id)",
        (run_id,),
    )
    return {title: Prompt.from_body(name, body) for title, name, body in rows}
