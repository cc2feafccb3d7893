"""The public functions, which `workbench` exports. They are documented in docs/python.md."""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from functools import wraps
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec, TypedDict, TypeVar, Unpack

from pydantic import ConfigDict, Field, ValidationError, validate_call

from workbench.analysis.agreement import agreements
from workbench.analysis.board import build_board
from workbench.analysis.comparison import compare as compare_sides
from workbench.analysis.gate_result import GateResult
from workbench.analysis.report import Report, build_report
from workbench.analysis.sides import Sides
from workbench.axes import value_as_typed
from workbench.config import database_path, load_config
from workbench.datasets.loading import load_dataset
from workbench.datasets.reading.columns import ReadOptions
from workbench.engine.execution.dataset_build import Building
from workbench.engine.execution.run import Execution
from workbench.engine.execution.why import CauseFinding, failures_of_run
from workbench.engine.gate import plan_gates
from workbench.engine.grading.rescoring import bring_to_same_rules
from workbench.engine.optimizing.search import PromptSearch
from workbench.engine.optimizing.space import search_space
from workbench.engine.start import start
from workbench.errors import WorkbenchError
from workbench.providers.application import CALLERS_LOOP
from workbench.records import Document, RunSpec, Sample, Verdict
from workbench.reports import rendering
from workbench.reports.error_analysis import why_data
from workbench.reports.gate import gate_blocks, gate_data
from workbench.reports.names import ModelNames
from workbench.reports.prompt_search import search_data
from workbench.reports.rendering import Subject, data_of, render
from workbench.reports.terminal import to_text
from workbench.scoring import check_scoring
from workbench.store.database import Store
from workbench.store.results import results_of
from workbench.store.runs import get_run
from workbench.store.selection import Selection
from workbench.text import one_line
from workbench.transfer.responses import stated_sample
from workbench.transfer.scoring import score_one

Place = str | PathLike[str]
RunId = Annotated[int, Field(lt=2**62, gt=-(2**62))]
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
    borderline: bool
    scorers: Sequence[str]
    paper: bool
    unseen: bool
    perturb: Sequence[str]
    writer: str | None
    stress: bool
    part: str | None
    budget: int | None
    targets: Sequence[str]
    columns: Mapping[str, str]
    answers: str | None
    unanswerable: str | None
    records: str | None


_T = TypeVar("_T")
_P = ParamSpec("_P")


def _checked(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Wrap a function so that arguments of the wrong type raise WorkbenchError."""
    config = ConfigDict(defer_build=True, revalidate_instances="always")
    validated = validate_call(config=config)(function)
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        try:
            return validated(*arguments, **keywords)
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][0] if first["loc"] else ""
            name = names[place] if isinstance(place, int) and place < len(names) else place
            given = one_line(repr(first["input"]), 60)
            raise WorkbenchError(f'{function.__name__}(), "{name}": {first["msg"]}, not {given}.') from None

    return call


@_checked
def _store(db: Place | None, write: bool) -> Store:
    return Store(database_path(fspath(db) if db else None), write=write)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int | float) else tuple(value)


@_checked
def load_samples(
    data: Place = "starter",
    *,
    columns: Mapping[str, str] | None = None,
    answers: str | None = None,
    unanswerable: str | None = None,
    records: str | None = None,
) -> list[Sample]:
    """Load the samples of a named dataset or a file. `columns` maps each role to a column name."""
    options = ReadOptions.checked(columns=columns, answers=answers, unanswerable=unanswerable, records=records)
    return list(load_dataset(fspath(data), options))


@_checked
def score(
    response: str,
    sample: Sample | None = None,
    *,
    question: str = "",
    answer: str | Sequence[str | Sequence[str | int]] | None = None,
    documents: Sequence[str] = (),
) -> Verdict:
    """Score one response against a sample, or against a question and answer. No database is needed."""
    if sample is None:
        parts = answer if isinstance(answer, str | None) else [p if isinstance(p, str) else list(p) for p in answer]
        sample = stated_sample("score()", {"question": question, "answer": parts, "response": response})
    return score_one(sample, response, load_config().phrases, [Document(text) for text in documents])


async def _run(models: str | Sequence[str], data: Place, db: Place | None, options: Mapping[str, Any]) -> int:
    spec = RunSpec(()).changed(models=models, data=data, **options)
    with _store(db, write=True) as store:
        kind = "ab" if len(spec.prompts) == 2 and not spec.stress else "run"
        return await _carry_out(start(store, spec, load_config(), _log.warning, kind))


async def _carry_out(execution: Execution) -> int:
    await execution.run()
    for follow_up in execution.follow_ups():
        await follow_up.run()
    return execution.run_id


async def run_async(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Do the same as `run`, in the event loop that is already running."""
    token = CALLERS_LOOP.set(True)
    try:
        return await _run(models, data, db, options)
    finally:
        CALLERS_LOOP.reset(token)


def run(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> int:
    """Run models on a dataset, store the responses, and return the run's id."""
    return _wait_for(_run(models, data, db, options))


def stress(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> dict[str, Any]:
    """Run the stress tests, and return what `stress --format json` prints."""
    return report(_wait_for(_run(models, data, db, {**options, "stress": True})), db=db)


async def _optimize(spec: RunSpec, db: Place | None) -> dict[str, Any]:
    config = load_config()
    with _store(db, write=True) as store:
        searching = PromptSearch(search_space(store, spec, config), config)
        with closing(searching.steps(store, _log.info)) as steps:
            for work in steps:
                await work.run()
        data: dict[str, Any] = json.loads(json.dumps(search_data(searching.result)))
        return data


def optimize(
    models: str | Sequence[str], data: Place = "starter", *, db: Place | None = None, **options: Unpack[RunOptions]
) -> dict[str, Any]:
    """Search for a better prompt, and return what `optimize --format json` prints. The option `writer` is required."""
    return _wait_for(_optimize(RunSpec(()).changed(models=models, data=data, **options), db))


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
    data: dict[str, Any] = json.loads(json.dumps(data_of(subject)))
    return data


def _report(store: Store, run: int | None, targets: str | Iterable[str], scoring: str, by: str | None) -> Report:
    bring_to_same_rules(store, [get_run(store, run).id], load_config().phrases, _log.warning)
    return build_report(store, run, load_config().phrases, _as_tuple(targets), check_scoring(scoring), by)


@_checked
def report(
    run: RunId | None = None,
    *,
    db: Place | None = None,
    targets: str | Iterable[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> dict[str, Any]:
    """Return what `report --format json` prints, for the given run or else the latest one."""
    with _store(db, write=False) as store:
        return _as_json(_report(store, run, targets, scoring, by))


@_checked
def render_report(
    run: RunId | None = None,
    format: str = "md",
    *,
    db: Place | None = None,
    targets: str | Iterable[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> str:
    """Return the report as text. `format` is "table", "json", "md", "html", "csv" or "latex"."""
    with _store(db, write=False) as store:
        return render(store, _report(store, run, targets, scoring, by), format)


async def _find_causes(run: int | None, db: Place | None, spec: RunSpec) -> dict[str, Any]:
    config = load_config()
    with _store(db, write=True) as store:
        run_id = get_run(store, run).id
        await CauseFinding(store, failures_of_run(store, run_id, spec.limit), spec, config, _log.warning).run()
        found = build_report(store, run_id, config.phrases)
        return why_data(found, list(results_of(store, found.causes.examined_ids)))


@_checked
def why(
    run: RunId | None = None, *, db: Place | None = None, limit: int | None = None, max_cost: float | None = None
) -> dict[str, Any]:
    """Find the causes of a run's failures by asking again, and return what `why --format json` prints."""
    return _wait_for(_find_causes(run, db, RunSpec(()).changed(limit=limit, max_cost=max_cost)))


def _setting_as_text(value: Any) -> str:
    try:
        return value_as_typed(value)
    except TypeError:
        raise WorkbenchError(f"compare(): {one_line(repr(value), 60)} cannot be the value of a setting.") from None


@_checked
def compare(
    first: RunId,
    second: RunId | None = None,
    *,
    db: Place | None = None,
    scoring: str = "final",
    a: Mapping[str, Any] | None = None,
    b: Mapping[str, Any] | None = None,
    metric: str | Sequence[str] | None = None,
) -> dict[str, Any]:
    """Return what `compare --format json` prints. `a` and `b` choose the sides, as in {"passages": 3}."""
    for_a, for_b = (
        tuple(f"{name}={_setting_as_text(value)}" for name, value in (side or {}).items()) for side in (a, b)
    )
    with _store(db, write=False) as store:
        sides = Sides((first,) if second is None else (first, second), for_a, for_b)
        bring_to_same_rules(store, sides.runs, load_config().phrases, _log.warning)
        return _as_json(
            compare_sides(store, sides, check_scoring(scoring), _as_tuple(metric or ()), look_at_others=True)
        )


@_checked
def board(
    runs: RunId | Iterable[RunId] = (),
    *,
    db: Place | None = None,
    scoring: str = "final",
    by: str | None = None,
    published: bool = False,
) -> dict[str, Any]:
    """Return what `board --format json` prints, for the given runs or else for all runs."""
    with _store(db, write=False) as store:
        run_ids = _as_tuple(runs)
        bring_to_same_rules(store, run_ids, load_config().phrases, _log.warning)
        return _as_json(build_board(store, run_ids, check_scoring(scoring), by, published or None))


@_checked
def render_figure(
    runs: RunId | Iterable[RunId] = (),
    format: Literal["svg", "png", "pdf"] = "png",
    *,
    db: Place | None = None,
    scoring: str = "final",
) -> bytes:
    """Return the charts of these runs, or of all runs, as `board --format png` writes them."""
    with _store(db, write=False) as store:
        bring_to_same_rules(store, _as_tuple(runs), load_config().phrases, _log.warning)
        return rendering.render_figure(store, build_board(store, _as_tuple(runs), check_scoring(scoring)), format)


@_checked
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
    """Build a dataset from a folder of documents, and return what `data build --format json` prints."""
    spec = RunSpec(()).changed(models=model or None, limit=limit, max_cost=max_cost)
    building = Building(Path(docs), name, Path(questions) if questions else None, spec, replace, lambda *_: None)

    async def write() -> None:
        with _store(db, write=True) as store:
            await building.requests(store, load_config(), _log.warning).run()

    if model:
        _wait_for(write())
    return asdict(building.finish())


@_checked
def agreement(runs: RunId | Iterable[RunId] = (), *, db: Place | None = None) -> dict[str, Any]:
    """Return how well each scoring agrees with the labels ("rows"), and the kappa between people ("between")."""
    with _store(db, write=False) as store:
        rows, between = agreements(store, Selection(runs=tuple(get_run(store, run).id for run in _as_tuple(runs))))
    return {"rows": list(map(asdict, rows)), "between": list(map(asdict, between))}


async def _run_gate(names: Sequence[str], db: Place | None, update: bool) -> list[GateResult]:
    with _store(db, write=True) as store:
        gates = plan_gates(store, names, load_config(), update)
        for one in gates:
            with closing(one.executions(store, _log.warning)) as executions:
                for execution in executions:
                    await _carry_out(execution)
    return [one.result for one in gates]


def gate(*names: str, db: Place | None = None, update_baseline: bool = False) -> dict[str, Any]:
    """Run the project's experiments, and return what `gate --format json` prints."""
    return gate_data(_wait_for(_run_gate(names, db, update_baseline)))


def assert_gate(*names: str, db: Place | None = None) -> None:
    """Run the project's experiments in a test, and raise AssertionError with the summary if any fails."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    results = _wait_for(_run_gate(names, db, update=False))
    if not all(result.passed for result in results):
        raise AssertionError(f"The gate failed.\n{to_text(gate_blocks(results), ModelNames())}")
