"""Runs, and the prompt versions that they refer to."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import PurePath

from workbench.errors import WorkbenchError
from workbench.records import Prompt, RunSpec
from workbench.store.claims import is_claimed
from workbench.store.database import Store
from workbench.text import now, to_json


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    created_at: str
    kind: str
    spec: RunSpec
    status: str
    """planning, running, interrupted, stopped, capped (by --max-cost) or done."""
    note: str
    tasks: tuple[str, ...]
    answered: int
    failed: int
    pending: int
    spent: float
    unpriced: int
    """Responses that it paid an unknown amount for."""
    planned: bool
    reused: int

    @property
    def total(self) -> int:
        return self.answered + self.failed + self.pending

    @property
    def data_name(self) -> str:
        return PurePath(self.spec.data).name

    @property
    def cost(self) -> float | None:
        return None if self.unpriced or self.kind == "import" else self.spent


def create_run(store: Store, kind: str, spec: RunSpec, source: str | None = None) -> int:
    return store.insert(
        "INSERT INTO runs (created_at, kind, spec, status, source) VALUES (?, ?, ?, 'planning', ?)",
        (now(), kind, to_json(asdict(spec)), source),
    )


def set_status(store: Store, run_id: int, status: str, note: str = "") -> None:
    store.execute("UPDATE runs SET status = ?, note = ? WHERE id = ?", (status, note, run_id))


def set_spec(store: Store, run_id: int, spec: RunSpec) -> None:
    store.execute("UPDATE runs SET spec = ? WHERE id = ?", (to_json(asdict(spec)), run_id))


def imported_run(store: Store, source: str) -> int | None:
    row = store.one("SELECT id FROM runs WHERE source = ?", (source,))
    return row[0] if row else None


def spec_from(stored: dict[str, object]) -> RunSpec:
    names = {field.name for field in fields(RunSpec)}
    return RunSpec(**{k: tuple(v) if isinstance(v, list) else v for k, v in stored.items() if k in names})  # type: ignore[arg-type]


def _runs(store: Store, where: str, values: tuple[int, ...] = ()) -> list[Run]:
    count = "(SELECT count(*) FROM cells c JOIN items i ON i.cell_id = c.id AND i.status = '{}' WHERE c.run_id = u.id)"
    paid = "(SELECT {} FROM responses WHERE run_id = u.id AND error IS NULL)"
    wasted = "(SELECT {} FROM responses WHERE run_id = u.id AND error IS NOT NULL AND input_tokens IS NOT NULL)"
    sums = "json_array(total(cost_usd), count(*), count(cost_usd))"
    rows = store.all(
        f"""SELECT id, created_at, kind, spec, status, note,
            (SELECT group_concat(DISTINCT task) FROM cells WHERE run_id = u.id),
            {count.format("ok")}, {count.format("failed")}, {count.format("pending")},
            {paid.format(sums)}, {wasted.format(sums)}
        FROM runs u {where}""",
        values,
    )
    runs = []
    for run_id, created_at, kind, spec, stored, note, tasks, answered, failed, pending, money, waste in rows:
        spent, bought, priced = json.loads(money)
        lost, billed, known = json.loads(waste)
        abandoned = stored in ("planning", "running") and not is_claimed(store, run_id)
        runs.append(
            Run(
                *(run_id, created_at, kind, spec_from(json.loads(spec))),
                status="interrupted" if abandoned else stored,
                note=note,
                tasks=tuple(tasks.split(",")) if tasks else (),
                answered=answered,
                failed=failed,
                pending=pending,
                spent=spent + lost,
                unpriced=bought - priced + billed - known,
                planned=stored != "planning",
                reused=0 if kind == "import" else max(0, answered - bought),
            )
        )
    return runs


def list_runs(store: Store) -> list[Run]:
    return _runs(store, "ORDER BY id DESC")


def live_runs(store: Store) -> list[Run]:
    return [run for run in _runs(store, "WHERE status = 'running'") if run.status == "running"]


def get_run(store: Store, run_id: int | None = None) -> Run:
    """The latest run if no id is given."""
    found = _runs(store, "ORDER BY id DESC LIMIT 1") if run_id is None else _runs(store, "WHERE id = ?", (run_id,))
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
        sql = "INSERT INTO prompts (name, version, title, body) VALUES (?, ?, ?, ?)"
        return store.insert(sql, (prompt.name, version, title, prompt.body)), title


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
