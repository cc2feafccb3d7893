"""The stored versions of prompts."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.records import Prompt
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.store.questions import StoredQuestion, questions_with_ids
from workbench.text import now

_BENCHMARK_PROMPTS = ("default", "reference", "imported")


def save_prompt(store: Store, prompt: Prompt) -> tuple[int, str]:
    """Store the prompt if it is new, and return its id and title. Changed templates become its next version."""
    with store.transaction():
        existing = store.one("SELECT id, title FROM prompts WHERE name = ? AND body = ?", (prompt.name, prompt.body))
        if existing:
            prompt_id, title = existing
            store.execute("UPDATE prompts SET note = ? WHERE id = ? AND note = ''", (prompt.note, prompt_id))
            return prompt_id, title
        (version,) = store.one("SELECT count(*) + 1 FROM prompts WHERE name = ?", (prompt.name,))
        title = prompt.name if version == 1 else f"{prompt.name}@{version}"
        columns = {"name": prompt.name, "version": version, "title": title, "body": prompt.body, "note": prompt.note}
        return store.insert("prompts", columns | {"created_at": now()}), title


def prompt_title(store: Store, prompt: Prompt) -> str:
    """Return the prompt's name, with "@version" if it has several versions.

    An unsaved prompt counts as the next version.
    """
    bodies = store.column("SELECT body FROM prompts WHERE name = ? ORDER BY version", (prompt.name,))
    if prompt.body not in bodies:
        bodies.append(prompt.body)
    if len(bodies) == 1:
        return prompt.name
    version = bodies.index(prompt.body) + 1
    return f"{prompt.name}@{version}"


def prompt_versions(store: Store) -> dict[str, Prompt]:
    """Return every stored prompt, by `name@version`. An imported one whose templates are unknown is left out."""
    rows = store.all("SELECT name, version, body, note FROM prompts WHERE body != '{}' ORDER BY name, version")
    return {f"{name}@{version}": replace(Prompt.from_body(name, body), note=note) for name, version, body, note in rows}


def prompt_dates(store: Store) -> dict[str, str | None]:
    """Return when each version was first stored, by `name@version`."""
    return dict(store.all("SELECT name || '@' || version, created_at FROM prompts"))


def run_prompts(store: Store, run_id: int) -> dict[str, Prompt]:
    """Return a run's prompts by title, in the order given."""
    sql = """
        SELECT p.title, p.name, p.body FROM cells c JOIN prompts p ON p.id = c.prompt_id
        WHERE c.run_id = ?
        GROUP BY p.id
        ORDER BY min(c.id)"""
    return {title: Prompt.from_body(name, body) for title, name, body in store.all(sql, (run_id,))}


def prompts_tried(store: Store, cell_ids: Sequence[int]) -> int:
    """Return how many prompts have been run on any of these cells' samples, with the same model and task."""
    sql = f"""
        SELECT count(DISTINCT other.prompt_id)
        FROM cells own JOIN cells other ON other.model = own.model AND other.task = own.task
        WHERE own.id IN {id_list(cell_ids)} AND EXISTS (
            SELECT 1 FROM run_results theirs CROSS JOIN run_results ours
            ON ours.cell_id = own.id AND ours.sample = theirs.sample
            WHERE theirs.cell_id = other.id AND theirs.status = 'ok'
        )"""
    (count,) = store.one(sql)
    return int(count)


def pinned(title: str) -> str:
    """Return the name that always refers to this stored version. A first version's title lacks the "@1"."""
    return title if "@" in title else f"{title}@1"


def questions_used_to_choose(
    store: Store,
    chosen: Prompt,
    rivals: Sequence[Prompt],
    models: Sequence[str],
) -> list[StoredQuestion]:
    """Return the questions that may have played a part in choosing a prompt.

    These were asked in a run that compared prompts, or with any version of this prompt, or with another of the user's
    own prompts apart from the `rivals`. Without rivals nothing is being confirmed, so only these models count.
    """
    sql = """
        SELECT c.id, c.model, p.name, p.body, EXISTS (SELECT 1 FROM cells WHERE run_id = c.run_id AND prompt_id != p.id)
        FROM cells c JOIN prompts p ON p.id = c.prompt_id"""
    neutral = {(rival.name, rival.body) for rival in rivals}
    cell_ids = [
        cell_id
        for cell_id, model, name, body, compares_prompts in store.all(sql)
        if (rivals or model in models)
        and (compares_prompts or name == chosen.name or not (name in _BENCHMARK_PROMPTS or (name, body) in neutral))
    ]
    answered = f"SELECT DISTINCT sample FROM run_results WHERE status = 'ok' AND cell_id IN {id_list(cell_ids)}"
    return list(questions_with_ids(store, store.column(answered)))
