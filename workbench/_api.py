"""The public functions, which `workbench` exports. docs/python.md is their manual."""

import asyncio
import json
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike, fspath
from typing import Any, TypedDict, Unpack

from workbench.analysis.comparison import Comparisons, compare_prompts, compare_runs
from workbench.analysis.report import Report, build_report
from workbench.config import database_path, load_config
from workbench.datasets.files import Record
from workbench.datasets.loading import load_dataset
from workbench.engine.planning import check_models, make_plan, write_plan
from workbench.engine.running import Execution
from workbench.errors import WorkbenchError
from workbench.records import SCORINGS, RunSpec, Sample, Verdict
from workbench.reports.rendering import render
from workbench.store.database import Store
from workbench.transfer.responses import own_sample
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


def _store(db: Place | None, write: bool) -> Store:
    return Store(database_path(fspath(db) if db else None), write=write)


def _several(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int | float) else tuple(value)


def load_samples(data: Place = "starter") -> list[Sample]:
    """The samples of a named dataset or a file."""
    return list(load_dataset(fspath(data)))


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
        sample = own_sample(Record("score()", {"question": question, "answer": parts, "response": response}), 1)
    return score_one(sample, response, load_config().phrases)


async def run_async(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Like `run`, in the running event loop."""
    settings: dict[str, Any] = {k: _several(v) if k in ("tasks", "noise", "prompts") else v for k, v in options.items()}
    spec, config = RunSpec(_several(models), fspath(data), **settings), load_config()
    if not spec.models or len(spec.prompts) not in ((2,) if spec.until_decided else (1, 2)):
        raise WorkbenchError("A run needs a model and one prompt, or two prompts for an A/B check.")
    with _store(db, write=True) as store:
        plan = make_plan(store, spec)
        check_models(plan.spec, config)
        for note in plan.dataset.notes:
            _log.warning(note)
        run_id = write_plan(store, plan)
        await Execution(store, run_id, config, _log.warning).run()
    return run_id


def run(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Run models on a dataset, store the responses, and return the run's id."""
    work = run_async(models, data, db=db, **options)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook already has a loop in this thread
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _scoring(name: str) -> str:
    if name not in SCORINGS:
        raise WorkbenchError(f'"{name}" is not a scoring. Use {", ".join(SCORINGS)}.')
    return name


def _as_json(subject: Report | Comparisons) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(render(subject, "json"))
    return data


def _report(run: int | None, db: Place | None, targets: Sequence[str], scoring: str) -> Report:
    with _store(db, write=False) as store:
        return build_report(store, run, load_config().phrases, _several(targets), _scoring(scoring))


def report(
    run: int | None = None, *, db: Place | None = None, targets: Sequence[str] = (), scoring: str = "final"
) -> dict[str, Any]:
    """What `report --format json` prints, for a run or the latest."""
    return _as_json(_report(run, db, targets, scoring))


def render_report(
    run: int | None = None,
    format: str = "md",
    *,
    db: Place | None = None,
    targets: Sequence[str] = (),
    scoring: str = "final",
) -> str:
    """The report as "table", "json", "md", "html" or "csv"."""
    return render(_report(run, db, targets, scoring), format)


def compare(
    first: int, second: int | None = None, *, db: Place | None = None, scoring: str = "final"
) -> dict[str, Any]:
    """What `compare --format json` prints, for two runs or the two prompts of one."""
    with _store(db, write=False) as store:
        if second is None:
            return _as_json(compare_prompts(store, first, _scoring(scoring)))
        return _as_json(compare_runs(store, first, second, _scoring(scoring)))
