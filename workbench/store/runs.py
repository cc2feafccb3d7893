"""Runs, with their progress and cost."""

import json
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.records import RunSpec
from workbench.store.codec import PROMPT_TITLE_SQL, Row
from workbench.store.database import Store
from workbench.store.plans import clear_plan
from workbench.store.run_locks import is_run_locked, lock_run
from workbench.text import encodable, now, to_json


@dataclass(frozen=True, slots=True)
class Run:
    """A stored run, with its progress and cost."""

    id: int
    created_at: str
    kind: str
    """The kind of run: "run", "ab", "optimize" or "import"."""
    spec: RunSpec
    status: str
    """The status: planning, running, interrupted, stopped, capped (by --max-cost) or done."""
    note: str
    """The note that the user wrote."""
    remark: str
    """The engine's note on how the run ended."""
    tasks: tuple[str, ...]
    answered: int
    failed: int
    pending: int
    spent: float
    unpriced: int
    """The number of paid responses whose cost is unknown."""
    planned: bool
    """Whether all the run's requests have been written to the database."""
    reused: int
    """The number of answers that the run did not pay for, because they were already stored."""
    prompts: tuple[str, ...]
    """The prompts' stored names: a first version has its bare name, and later ones are name@2 and so on."""
    prompt_titles: tuple[str, ...]
    """The prompts' display names: a first version is name@1 if there are several versions."""
    own_retrieval_only: bool = False
    """Whether all questions went to systems that do their own retrieval, and get no documents from a task."""
    imported_file: str | None = None
    saved: int = 0
    """The number of requests that were dropped because the run was decided early."""

    @property
    def total(self) -> int:
        return self.answered + self.failed + self.pending

    @property
    def history(self) -> str:
        """A phrase that says where the run was imported from, or how it ended."""
        return f"imported from {self.imported_file}" if self.imported_file else self.remark

    @property
    def data_name(self) -> str:
        return PurePath(self.spec.data).name

    @property
    def cost(self) -> float | None:
        """The run's total cost, or None if that is not fully known."""
        if self.unpriced or self.kind == "import":
            return None
        return self.spent


def create_run(store: Store, kind: str, spec: RunSpec) -> int:
    columns = {"created_at": now(), "kind": kind, "spec": to_json(spec.as_data()), "status": "planning"}
    return store.insert("runs", columns)


def set_imported_file(store: Store, run_id: int, name: str) -> None:
    store.execute("UPDATE runs SET imported_file = ? WHERE id = ?", (name, run_id))


def set_status(store: Store, run_id: int, status: str, remark: str = "") -> None:
    store.execute("UPDATE runs SET status = ?, remark = ? WHERE id = ?", (status, remark, run_id))


def set_note(store: Store, run_id: int, note: str) -> None:
    run = get_run(store, run_id)  # raises if there is no such run
    store.execute("UPDATE runs SET note = ? WHERE id = ?", (encodable(note.strip()), run.id))


def set_name(store: Store, run_id: int, name: str) -> None:
    with store.transaction():
        spec = get_run(store, run_id).spec
        set_spec(store, run_id, replace(spec, name=name.strip()))


def delete_run(store: Store, run_id: int) -> None:
    """Delete a run. Its responses stay reusable, and still name the run that paid for them. Labels stay too."""
    run = get_run(store, run_id)  # raises if there is no such run
    with lock_run(store, run.id), store.transaction():
        clear_plan(store, run_id)
        store.execute("UPDATE runs SET status = 'deleted', content = NULL WHERE id = ?", (run_id,))


def set_spec(store: Store, run_id: int, spec: RunSpec) -> None:
    store.execute("UPDATE runs SET spec = ? WHERE id = ?", (to_json(spec.as_data()), run_id))


def set_content(store: Store, run_id: int, content: str) -> None:
    """Store a hash of an imported run's questions and responses. No option of the import changes it."""
    store.execute("UPDATE runs SET content = ? WHERE id = ?", (content, run_id))


def set_fingerprint(store: Store, run_id: int, fingerprint: int) -> None:
    """Store the fingerprint of the content of a run's dataset."""
    store.execute("UPDATE runs SET fingerprint = ? WHERE id = ?", (fingerprint, run_id))


def systems_of(store: Store, run_id: int) -> dict[str, str]:
    """Return a hash of the system behind each of a run's models. Release 0.3 stored none."""
    return dict(json.loads(store.one("SELECT systems FROM runs WHERE id = ?", (run_id,))[0]))


def set_systems(store: Store, run_id: int, systems: dict[str, str]) -> None:
    store.execute("UPDATE runs SET systems = json_patch(systems, ?) WHERE id = ?", (to_json(systems), run_id))


class SearchProgress(NamedTuple):
    """What a search for a prompt must remember between sittings."""

    sent: int = 0
    """The number of requests that were sent, with their retries."""
    rounds: int = 0
    is_testing: bool = False
    """Whether the test on the held-back questions has begun. No round may follow that."""


def search_progress(store: Store, run_id: int) -> SearchProgress:
    return SearchProgress(**json.loads(store.one("SELECT search FROM runs WHERE id = ?", (run_id,))[0]))


def set_search_progress(store: Store, run_id: int, progress: SearchProgress) -> None:
    store.execute("UPDATE runs SET search = ? WHERE id = ?", (to_json(progress._asdict()), run_id))


def endpoints_that_answered(store: Store, run_id: int, model: str) -> set[str]:
    sql = """
        SELECT DISTINCT r.endpoint FROM cells c
        JOIN run_results i ON i.cell_id = c.id JOIN responses r ON r.id = i.response_id
        WHERE c.run_id = ? AND coalesce(c.alias_of, c.model) = ? AND i.status = 'ok'"""
    return set(store.column(sql, (run_id, model)))


class Origin(NamedTuple):
    """The source of a run's questions."""

    source: str
    """A dataset's name, or a file."""
    fingerprint: int | None
    """The fingerprint of the dataset's content, if it is known."""
    imported: bool


def origins(store: Store) -> dict[int, Origin]:
    """Return the origin of every run, by its id."""
    sql = "SELECT id, json_extract(spec, '$.data') AS data, imported_file, fingerprint, kind FROM runs"
    by_run = {}
    for row in store.named(sql):
        source = row["data"]
        if source == "imported":
            source = row["imported_file"]
        by_run[row["id"]] = Origin(source, row["fingerprint"], imported=row["kind"] == "import")
    return by_run


def _result_count_sql(status: str) -> str:
    """Return a subquery for how many results of `runs u` have this status."""
    return f"""(
        SELECT count(*) FROM cells c JOIN run_results i ON i.cell_id = c.id AND i.status = '{status}'
        WHERE c.run_id = u.id)"""


def _prompts_sql(title: str) -> str:
    """Return a subquery for the prompts of `runs u`, as a JSON array of the expression `title`."""
    return f"""(
        SELECT json_group_array(DISTINCT {title}) FROM cells c CROSS JOIN prompts p ON p.id = c.prompt_id
        WHERE c.id IN (SELECT id FROM cells WHERE run_id = u.id))"""


def _spending_sql(condition: str) -> str:
    """Return a subquery for the spending of `runs u` on matching responses, as a JSON array of `_Spending`."""
    return f"""(
        SELECT json_array(total(cost_usd), count(*), count(*) - count(cost_usd)) FROM responses
        WHERE run_id = u.id AND {condition})"""


class _Spending(NamedTuple):
    dollars: float
    responses: int
    unpriced: int


_SELECT_RUNS = f"""
    SELECT
        id, created_at, kind, spec, status, note, remark, imported_file,
        (SELECT group_concat(DISTINCT task) FROM cells WHERE run_id = u.id) AS tasks,
        (SELECT max(noise) IS NULL AND max(task = 'noise') FROM cells WHERE run_id = u.id) AS own_retrieval_only,
        (SELECT total(saved) FROM cells WHERE run_id = u.id) AS saved,
        {_prompts_sql("p.title")} AS prompts,
        {_prompts_sql(PROMPT_TITLE_SQL)} AS prompt_titles,
        {_result_count_sql("ok")} AS answered,
        {_result_count_sql("failed")} AS failed,
        {_result_count_sql("pending")} AS pending,
        {_spending_sql("error IS NULL")} AS spent_on_answers,
        {_spending_sql("error IS NOT NULL AND coalesce(input_tokens, cost_usd) IS NOT NULL")} AS spent_on_faults
    FROM runs u
    WHERE status != 'deleted'
"""


def _run_from(store: Store, row: Row) -> Run:
    status = row["status"]
    if status in ("planning", "running") and not is_run_locked(store, row["id"]):
        status = "interrupted"  # its process ended without recording how
    answers = _Spending(*json.loads(row["spent_on_answers"]))
    faults = _Spending(*json.loads(row["spent_on_faults"]))
    reused = 0 if row["kind"] == "import" else max(0, row["answered"] - answers.responses)
    return Run(
        id=row["id"],
        created_at=row["created_at"],
        kind=row["kind"],
        spec=RunSpec.from_data(json.loads(row["spec"])),
        status=status,
        note=row["note"],
        remark=row["remark"],
        imported_file=row["imported_file"],
        saved=int(row["saved"]),
        tasks=tuple(row["tasks"].split(",")) if row["tasks"] else (),
        answered=row["answered"],
        failed=row["failed"],
        pending=row["pending"],
        spent=answers.dollars + faults.dollars,
        unpriced=answers.unpriced + faults.unpriced,
        planned=row["status"] != "planning",
        reused=reused,
        prompts=tuple(json.loads(row["prompts"])),
        prompt_titles=tuple(json.loads(row["prompt_titles"])),
        own_retrieval_only=bool(row["own_retrieval_only"]),
    )


def _load_runs(store: Store, clauses: str, values: tuple[object, ...] = ()) -> list[Run]:
    """Return the runs that are not deleted. `clauses` continues the query's WHERE clause."""
    return [_run_from(store, row) for row in store.named(f"{_SELECT_RUNS} {clauses}", values)]


def imports_of(store: Store, content: str) -> list[Run]:
    """Return the imported runs with this content hash (see `set_content`)."""
    return _load_runs(store, "AND content = ?", (content,))


def list_runs(store: Store) -> list[Run]:
    """Return every run, newest first."""
    return _load_runs(store, "ORDER BY id DESC")


def live_runs(store: Store) -> list[Run]:
    """Return the runs that some process is working on now."""
    marked_as_running = _load_runs(store, "AND status = 'running'")
    return [run for run in marked_as_running if run.status == "running"]  # the others were interrupted


def latest_run(store: Store) -> Run | None:
    runs = _load_runs(store, "ORDER BY id DESC LIMIT 1")
    return runs[0] if runs else None


def get_run(store: Store, run_id: int | None = None) -> Run:
    """Return the run with this id, or the latest if no id is given. Raises if there is none."""
    if run_id is None:
        run = latest_run(store)
        if run is None:
            raise WorkbenchError(f"{store.path} has no runs yet. Start one with `rgb-workbench run -m MODEL`.")
        return run
    runs = _load_runs(store, "AND id = ?", (run_id,))
    if not runs:
        raise WorkbenchError(f"{store.path} has no run {run_id}. `rgb-workbench runs` lists them.")
    return runs[0]


def models_used(store: Store) -> list[str]:
    """Return every model that has been run or imported, in the order of first use."""
    return store.column("SELECT model FROM cells GROUP BY model ORDER BY min(id)")


def results_ever_planned(store: Store) -> int:
    """Return an upper bound on the number of results, without the cost of counting them."""
    (highest_id,) = store.one("SELECT coalesce(max(id), 0) FROM run_results")
    return int(highest_id)
