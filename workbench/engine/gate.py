"""Running a project's experiments as a gate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from workbench.analysis import gate
from workbench.analysis.gate_result import GateResult
from workbench.analysis.report import Report, build_report
from workbench.config import PROJECT_FILE, Config
from workbench.engine.planning.plan import Plan
from workbench.engine.start import prepare
from workbench.errors import WorkbenchError
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.text import listed, plural
from workbench.transfer.baselines import read_baseline, write_baseline

_MOST_EXAMPLES_A_METRIC = 10


def plan_experiments(store: Store, names: Sequence[str], config: Config, update: bool) -> dict[str, Plan]:
    """Check all that can be checked before any request is sent. No names means every experiment."""
    if not config.experiments:
        raise WorkbenchError(f"No {PROJECT_FILE} here has an experiment. `rgb-workbench init` writes one from a run.")
    plans = {}
    for name in names or config.experiments:
        if name not in config.experiments:
            raise WorkbenchError(f"{PROJECT_FILE} has no [experiments.{name}]. It has {', '.join(config.experiments)}.")
        experiment = config.experiments[name]
        if not (experiment.baseline or experiment.spec.targets):
            raise WorkbenchError(f'[experiments.{name}] has no "baseline" and no "targets", so it could never fail.')
        if experiment.baseline and not update:
            read_baseline(experiment.baseline)
        plans[name] = prepare(store, replace(experiment.spec, name=experiment.spec.name or name), config)
    return plans


def _faults(report: Report) -> Iterator[str]:
    run = report.run
    if run.answered < run.total or not run.total:
        cause = next((error for _, error in report.failures), run.remark)
        yield f"Only {run.answered:,} of {plural(run.total, 'request')} got an answer. {cause}".strip()
    unscored = {figure.metric for figure in report.figures if figure.unscored and figure.metric in run.spec.scorers}
    if unscored:
        yield f"Some responses could not be scored by {listed(sorted(unscored))}."
    was_judged = any(card.judged and not card.unreadable for card in report.judges)
    has_gaps = any(figure.unscored for figure in report.figures if figure.scoring == "judge")
    if run.spec.judge and (has_gaps or not was_judged):
        yield f"The judge {run.spec.judge} gave no verdict on some responses."


def judge_experiment(store: Store, name: str, run_id: int, config: Config, update: bool) -> GateResult:
    """Hold a finished run against the experiment's targets and baseline. With `update`, a whole run replaces it."""
    report = build_report(store, run_id, config.phrases)
    result = GateResult(name, report, list(_faults(report)))
    path = config.experiments[name].baseline
    if path is None:
        return result
    rows, measures = gate.measured_rows(store, run_id)
    if update:
        if not result.faults:
            write_baseline(path, rows)
            result.updated = path
        return result

    check = result.check = gate.check(read_baseline(path), rows, measures)
    if report.run.answered < report.run.total:
        check.removed = []  # they only failed
    if rows and not check.tests:
        result.faults.append(f"No question is in {path}, so nothing could be compared. Update the baseline.")
    if check.lost_metrics:
        result.faults.append(f"The baseline has {listed(check.lost_metrics)}, and this run does not.")
    worse = [change.row.result_id for test in check.tests for change in test.got_worse[:_MOST_EXAMPLES_A_METRIC]]
    result.examples = {example.id: example for example in load_results(store, list(dict.fromkeys(worse)))}
    return result
