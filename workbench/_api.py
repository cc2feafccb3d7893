"""The public functions, which `workbench` exports. docs/python.md is their manual."""

import asyncio
import json
import logging
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack

from workbench.analysis.agreement import agreements
from workbench.analysis.board import build_board
from workbench.analysis.comparison import compare as compare_sides
from workbench.analysis.report import Report, build_report
from workbench.analysis.sides import Sides
from workbench.axes import spelled
from workbench.config import database_path, load_config
from workbench.datasets.columns import ReadOptions
from workbench.datasets.loading import load_dataset
from workbench.engine.execution.dataset_build import Building
from workbench.engine.execution.run import Execution
from workbench.engine.planning.applications import fitted_to_applications
from workbench.engine.planning.plan import check_models, make_plan, write_plan
from workbench.errors import WorkbenchError
from workbench.providers.application import CALLERS_LOOP
from workbench.records import RunSpec, Sample, Verdict
from workbench.reports.rendering import Subject, render
from workbench.scoring import check_scoring
from workbench.store.database import Store
from workbench.store.runs import get_run
from workbench.store.selection import Selection
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one

Place = str | PathLike[str]
_log = logging.getLogger("workbench")


class RunOptions(TypedDict, total=False):
    tasks: Sequence[str]
    noise: Sequence[float]
    prompts: Sequence[str]
    passages: int
    correct: float
    seed: int | None
    limit: int | None
    repeats: int
    temperature: float | None
    max_tokens: int | None
    concurrency: int | None
    max_cost: float | None
    fresh: bool
    until_decided: bool
    position: str | None
    parameters: Mapping[str, Any]
    vary: Mapping[str, Sequence[Any]]
    pause: float | None
    name: str
    judge: str | None
    columns: Mapping[str, str]
    answers: str | None
    unanswerable: str | None


_T = TypeVar("_T")


def _store(db: Place | None, write: bool) -> Store:
    return Store(database_path(fspath(db) if db else None), write=write)


def _several(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int | float) else tuple(value)


def load_samples(
    data: Place = "starter",
    *,
    columns: Mapping[str, str] | None = None,
    answers: str | None = None,
    unanswerable: str | None = None,
) -> list[Sample]:
    """The samples of a named dataset or a file. `columns` gives headers by role."""
    return list(load_dataset(fspath(data), ReadOptions(columns or {}, answers, unanswerable)))


def score(
    response: str,
    sample: Sample | None = None,
    *,
    question: str = "",
    answer: str | Sequence[str | Sequence[str]] | None = None,
) -> Verdict:
    """Score one response, against a sample or against a question and answer. Needs no database."""
    if sample is None:
        parts = answer if isinstance(answer, str | None) else [p if isinstance(p, str) else list(p) for p in answer]
        sample = stated_sample("score()", {"question": question, "answer": parts, "response": response})
    return score_one(sample, response, load_config().phrases)


async def run_async(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Like `run`, in the running event loop."""
    settings: dict[str, Any] = {k: _several(v) if k in ("tasks", "noise", "prompts") else v for k, v in options.items()}
    settings["reading"] = ReadOptions(
        settings.pop("columns", {}), settings.pop("answers", None), settings.pop("unanswerable", None)
    ).as_data()
    spec, config = RunSpec(_several(models), fspath(data)).changed(**settings), load_config()
    if not spec.models or not spec.prompts or (spec.until_decided and len(spec.prompts) != 2):
        raise WorkbenchError("A run needs a model and one prompt, or two prompts for an A/B check.")
    with _store(db, write=True) as store:
        plan = make_plan(store, spec, config)
        check_models(plan.spec, config)
        plan, warning = fitted_to_applications(plan, config)
        for note in filter(None, (*plan.notes, warning)):
            _log.warning(note)
        run_id = write_plan(store, plan, kind="ab" if len(spec.prompts) == 2 else "run")
        execution = Execution(store, run_id, config, _log.warning)
        CALLERS_LOOP.set(True)
        await execution.run()
        if judging := execution.follow_up():
            await judging.run()
    return run_id


def run(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Run models on a dataset, store the responses, and return the run's id."""
    return _wait_for(run_async(models, data, db=db, **options))


def _wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook already has a loop in this thread
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _as_json(subject: Subject) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(render(subject, "json"))
    return data


def _report(run: int | None, db: Place | None, targets: Sequence[str], scoring: str, by: str | None) -> Report:
    with _store(db, write=False) as store:
        return build_report(store, run, load_config().phrases, _several(targets), check_scoring(scoring), by)


def report(
    run: int | None = None,
    *,
    db: Place | None = None,
    targets: Sequence[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> dict[str, Any]:
    """What `report --format json` prints, for a run or the latest."""
    return _as_json(_report(run, db, targets, scoring, by))


def render_report(
    run: int | None = None,
    format: str = "md",
    *,
    db: Place | None = None,
    targets: Sequence[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> str:
    """The report as "table", "json", "md", "html", "csv" or "latex"."""
    return render(_report(run, db, targets, scoring, by), format)


def compare(
    first: int,
    second: int | None = None,
    *,
    db: Place | None = None,
    scoring: str = "final",
    a: Mapping[str, Any] | None = None,
    b: Mapping[str, Any] | None = None,
    metric: str | Sequence[str] | None = None,
) -> dict[str, Any]:
    """What `compare --format json` prints. `a` and `b` choose the sides, as in {"passages": 3}."""
    for_a, for_b = (tuple(f"{name}={spelled(value)}" for name, value in (side or {}).items()) for side in (a, b))
    with _store(db, write=False) as store:
        sides = Sides((first,) if second is None else (first, second), for_a, for_b)
        return _as_json(
            compare_sides(store, sides, check_scoring(scoring), _several(metric or ()), look_at_others=True)
        )


def board(
    runs: Sequence[int] = (), *, db: Place | None = None, scoring: str = "final", by: str | None = None
) -> dict[str, Any]:
    """What `board --format json` prints, for these runs or for all."""
    with _store(db, write=False) as store:
        return _as_json(build_board(store, _several(runs), check_scoring(scoring), by))


def build_dataset(
    docs: Place,
    name: str,
    *,
    questions: Place | None = None,
    model: str | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    replace: bool = False,
    db: Place | None = None,
) -> dict[str, Any]:
    """Make a dataset from a folder of documents. Returns what `data build --format json` prints."""
    spec = RunSpec((model,) if model else (), limit=limit, max_cost=max_cost)
    building = Building(Path(docs), name, Path(questions) if questions else None, spec, replace, lambda *_: None)

    async def write() -> None:
        with _store(db, write=True) as store:
            await building.requests(store, load_config(), _log.warning).run()

    if model:
        _wait_for(write())
    return asdict(building.finish())


def agreement(runs: int | Sequence[int] = (), *, db: Place | None = None) -> dict[str, Any]:
    """Each scoring against the labels, as "rows", and kappa between people, as "between"."""
    with _store(db, write=False) as store:
        rows, between = agreements(store, Selection(runs=tuple(get_run(store, run).id for run in _several(runs))))
    return {"rows": list(map(asdict, rows)), "between": list(map(asdict, between))}
