"""Applying the user's scoring functions to stored responses. Each is loaded by name, in a process of its own."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from workbench.analysis.baseline import target_names
from workbench.config import Config, ScorerSettings, config_path
from workbench.engine.grading.worker_process import WorkerDied, WorkerProcess
from workbench.errors import WorkbenchError
from workbench.keys import redact, register_all_secrets
from workbench.records import Attempt, Result, Score, ScorerInfo
from workbench.scoring import functions
from workbench.steps import OnStep
from workbench.store.database import Store
from workbench.store.results import results_of
from workbench.store.scores import put_scores
from workbench.store.selection import Selection, select_ids
from workbench.suites import every_task
from workbench.text import plural

_LOAD_TIMEOUT = 120.0  # its module may load a model
_MOST_HANGS_IN_A_ROW = 3
_SCORES_A_TRANSACTION = 100


def scorer_named(name: str, config: Config) -> ScorerSettings:
    if name not in config.scorers:
        known = f" It has {', '.join(config.scorers)}." if config.scorers else ""
        raise WorkbenchError(f"The config file has no [scorers.{name}].{known}")
    is_built_in = name in target_names(every_task()) or name == "tokens"
    if is_built_in or not re.fullmatch(r"\w[\w-]*", name):
        raise WorkbenchError(f"[scorers.{name}]: use letters, digits and _, and not the name of a built-in metric.")
    return config.scorers[name]


class FunctionScorer:
    """One of the user's functions, in a worker process.

    The constructor raises WorkbenchError if it cannot be loaded.
    """

    def __init__(self, name: str, settings: ScorerSettings) -> None:
        self._name = name
        self._settings = settings
        self._worker = WorkerProcess()
        self._hangs_in_a_row = 0
        loaded = self._load()
        reads_expected = "expected" in loaded.parameters
        is_rate = True  # until it returns something other than a bool
        self.info = ScorerInfo(name, loaded.version, is_rate, settings.lower_is_better, reads_expected)

    def _load(self) -> functions.Loaded:
        folders = [str(Path.cwd()), str(config_path().parent)]
        try:
            loaded = self._worker.call(functions.load, self._settings.function, folders, timeout=_LOAD_TIMEOUT)
        except (TimeoutError, WorkerDied):
            loaded = "importing it hung or crashed"
        if isinstance(loaded, str):  # the reason that it could not be loaded
            self.close()
            raise WorkbenchError(f"The scorer {self._name}: {self._settings.function} cannot be loaded ({loaded}).")
        return loaded

    def score(self, attempt: Attempt) -> Score:
        if self._hangs_in_a_row >= _MOST_HANGS_IN_A_ROW:
            return Score(None, f"the scorer was skipped, because it hung {_MOST_HANGS_IN_A_ROW} times in a row")
        try:
            if not self._worker.is_running:
                self._load()
            score = self._worker.call(functions.call, self._settings.function, attempt, timeout=self._settings.timeout)
        except TimeoutError:
            self._hangs_in_a_row += 1
            return Score(None, f"the scorer gave no result in {self._settings.timeout:g} s")
        except (WorkerDied, WorkbenchError):
            return Score(None, "the scorer crashed")
        self._hangs_in_a_row = 0
        if not isinstance(score.value, bool | None):
            self.info = replace(self.info, is_rate=False)
        return replace(score, reason=redact(score.reason))

    def close(self) -> None:
        self._worker.close()


def check_functions(names: Sequence[str], config: Config) -> None:
    """Check that each scorer's function loads, before any request is paid for."""
    for name in names:
        settings = scorer_named(name, config)
        if settings.function:
            FunctionScorer(name, settings).close()


def _score_each(
    scorer: FunctionScorer, results: Iterator[Result], is_cancelled: Callable[[], bool]
) -> Iterator[tuple[int, Score]]:
    for result in results:
        if is_cancelled():
            return
        if result.opinions:
            yield result.id, scorer.score(result.attempt)


def apply_function(
    store: Store, selection: Selection, name: str, config: Config, step: OnStep, is_cancelled: Callable[[], bool]
) -> str:
    """Score every selected response, and return a sentence that says how it went."""
    register_all_secrets()
    ids = select_ids(store, selection)
    done = 0
    failures: list[str] = []
    with closing(FunctionScorer(name, scorer_named(name, config))) as scorer:
        scored = _score_each(scorer, results_of(store, ids), is_cancelled)
        while batch := list(islice(scored, _SCORES_A_TRANSACTION)):
            with store.transaction():
                for result_id, score in batch:
                    put_scores(store, result_id, {scorer.info: score})
            done += len(batch)
            failures += [score.reason for _, score in batch if score.value is None]
            step(f"scoring with {name}", done, len(ids))
    step(f"scoring with {name}", len(ids), len(ids))
    unscored = f"; {len(failures):,} unscored (first error: {failures[0]})" if failures else ""
    return f"The scorer {name} scored {plural(done - len(failures), 'response')}{unscored}."
