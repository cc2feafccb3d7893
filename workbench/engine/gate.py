"""Running a project's experiments as a gate."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from workbench.analysis import gate
from workbench.analysis.evidence import count_missing
from workbench.analysis.gate_questions import SCORING, GateQuestion, measure_questions, quality_measures
from workbench.analysis.gate_result import GateResult
from workbench.analysis.metrics import figure
from workbench.analysis.report import Report, build_report
from workbench.analysis.statistics import LEAST_PAIRED_SHARE
from workbench.analysis.tallies import load_tallies
from workbench.config import PROJECT_FILE, Config, without_own_phrases
from workbench.datasets.reading.columns import plain_name
from workbench.engine.execution.run import Execution
from workbench.engine.planning.perturbing import names_its_tests
from workbench.engine.start import Say, prepare, start, start_again
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.reports.scorecard import skip_notes
from workbench.scoring.retrieval import RETRIEVAL_RATE
from workbench.store import runs
from workbench.store.answer_edits import correction_json
from workbench.store.database import Store
from workbench.store.results import BriefResult, brief_results, load_results
from workbench.store.selection import Selection, ids_with_opinions
from workbench.suites import scorer_version, task_of
from workbench.suites.task import MeanMetric
from workbench.text import listed, metric_title, percent, plural
from workbench.transfer.baselines import read_baseline, write_baseline

_MOST_EXAMPLES_A_METRIC = 10
_HOW_TO_UPDATE = "If that is intended, update the baseline."


def _has_tag(tags: Mapping[str, str], name: str, values: Sequence[str]) -> bool:
    wanted = {value.strip().casefold() for value in values}
    return any(plain_name(tag) == plain_name(name) and tags[tag].strip().casefold() in wanted for tag in tags)


def _faults(store: Store, report: Report) -> Iterator[str]:
    run = report.run
    if run.answered < run.total or not run.total:
        cause = next((error for _, error in report.failures), run.remark)
        yield f"Only {run.answered:,} of {plural(run.total, 'request')} got an answer. {cause}".strip()
    if report.scorecard and names_its_tests(run.spec):
        tested = {(arm.model, row.test) for arm, rows in report.scorecard.rows.items() for row in rows}
        for model, test in dict.fromkeys((skip.model, skip.test) for skip in report.scorecard.skips):
            if (model, test) not in tested:
                yield f"The test {test} could not be run on {model}."
    unscored = {figure.metric for figure in report.figures if figure.unscored and figure.metric in run.spec.scorers}
    if unscored:
        yield f"Some responses could not be scored by {listed(sorted(unscored))}."
    was_judged = any(card.judged and not card.unreadable for card in report.judges)
    has_gaps = any(figure.unscored for figure in report.figures if figure.scoring == "judge")
    if run.spec.borderline:
        unjudged = ids_with_opinions(store, Selection((run.id,)), lambda one: one.borderline and not one.by("judge"))
        was_judged, has_gaps = True, bool(unjudged)
    if run.spec.judge and (has_gaps or not was_judged):
        yield f"The judge {run.spec.judge} gave no verdict on some responses."


def _thin_retrieval(store: Store, run_id: int) -> Iterator[str]:
    """Describe each cell in which too few responses have retrieval metrics."""
    by_cell: dict[Cell, list[BriefResult]] = defaultdict(list)
    for result in brief_results(store, Selection(runs=(run_id,))):
        if result.opinions:
            by_cell[result.cell].append(result)
    for cell, results in by_cell.items():
        measured = sum(RETRIEVAL_RATE.name in result.scores for result in results)
        total = measured + count_missing(MeanMetric.of_scorer(RETRIEVAL_RATE), results, SCORING)
        if measured and measured / total < LEAST_PAIRED_SHARE:
            yield (
                f"{cell.arm.model} reported usable documents for only {measured:,} of {plural(total, 'response')}, "
                "so its retrieval cannot be checked."
            )


def _comparison_faults(check: gate.BaselineCheck) -> Iterator[str]:
    for where, paired, total in check.too_few_paired:
        yield (
            f"Only {paired:,} of the baseline's {plural(total, 'question')} could be compared ({where}), "
            f"and the gate needs {percent(LEAST_PAIRED_SHARE)}. {_HOW_TO_UPDATE}"
        )
    metrics_by_count: dict[int, list[str]] = {}
    for metric, count in check.lost_metrics.items():
        metrics_by_count.setdefault(count, []).append(metric_title(metric))
    for count, metrics in metrics_by_count.items():
        yield (
            f"For {plural(count, 'question')}, the baseline has {listed(metrics)}, and this run does not. "
            f"The application may no longer report its documents, or a scorer may be missing. {_HOW_TO_UPDATE}"
        )


def _dropped_metrics(path: Path, questions: Sequence[GateQuestion]) -> Iterator[str]:
    with suppress(WorkbenchError):  # there is no earlier baseline, or it cannot be read
        earlier = dict.fromkeys(metric for row in read_baseline(path) for metric in row.values)
        kept = {metric for question in questions for metric in question.row.values}
        if dropped := [metric_title(metric) for metric in earlier if metric not in kept]:
            yield f"The new baseline no longer has {listed(dropped)}, so the gate will not check that any more."


class Gate:
    """The gate of one experiment. The constructor checks all that can be checked before a request is sent."""

    result: GateResult
    """The gate's result. It is set once all the executions have finished."""

    def __init__(self, store: Store, name: str, config: Config, update: bool) -> None:
        if name not in config.experiments:
            raise WorkbenchError(f"{PROJECT_FILE} has no [experiments.{name}]. It has {', '.join(config.experiments)}.")
        experiment = config.experiments[name]
        if not (experiment.baseline or experiment.spec.targets or experiment.must_pass):
            raise WorkbenchError(
                f'[experiments.{name}] has no "baseline", "targets" or "must_pass", so it could never fail.'
            )
        self._name = name
        self._experiment = experiment
        self._config = without_own_phrases(config)
        self._rules = scorer_version(self._config.phrases)
        self._update = update
        self._baseline = read_baseline(experiment.baseline) if experiment.baseline and not update else None
        spec = replace(
            experiment.spec, name=experiment.spec.name or name, fresh=True, unseen=False, until_decided=False
        )
        if experiment.spec.stress:
            raise WorkbenchError(
                f'[experiments.{name}]: a gate makes its own repeats. Use "perturb" instead of "stress".'
            )
        self.plan = replace(prepare(store, spec, self._config), uses_corrections=False)
        self._check_must_pass()
        self._notes = list(self._local_differences(store, config))

    def _check_must_pass(self) -> None:
        if not self._experiment.must_pass:
            return
        asked_tags = [question.sample.tags for question in self.plan.questions()]
        for tag, values in self._experiment.must_pass.items():
            for value in values or ("",):
                if not any(_has_tag(tags, tag, [value]) for tags in asked_tags):
                    raise WorkbenchError(
                        f'[experiments.{self._name}]: "must_pass" asks for {tag} = "{value}", '
                        "but no question in this experiment has that tag."
                    )

    def _local_differences(self, store: Store, own_config: Config) -> Iterator[str]:
        """Describe the local settings and corrections that the user's own runs use, but that the gate ignores."""
        if own_config.phrases != self._config.phrases:
            yield f"The gate ignores the [phrases] in your own config file. Copy them to {PROJECT_FILE} to use them."
        if corrected := sum(correction_json(store, sample) is not None for sample in self.plan.samples):
            answers = plural(corrected, "expected answer")
            yield f"The gate ignores your corrections of {answers}. Make them in the data file too."

    def executions(self, store: Store, say: Say) -> Generator[Execution, None, None]:
        """Yield the run, and then the rechecks. The caller must run each one before it takes the next."""
        execution = start(store, self.plan, self._config, say)
        yield execution
        run_id = execution.run_id
        questions = self._measure(store, run_id)
        self.result = self._first_result(store, run_id, list(questions.values()))
        run = self.result.report.run
        next_repeat = run.spec.repeats + 1
        for times in gate.RECHECK_ROUNDS if run.answered == run.total else ():
            if doubtful := self._to_recheck():
                say(f"Asking {plural(len(doubtful), 'question')} {times} more times, to rule out random variation.")
                yield from self._recheck(store, questions, doubtful, range(next_repeat, next_repeat + times), say)
                next_repeat += times
        self._finish(store, list(questions.values()))

    def _measure(self, store: Store, run_id: int) -> dict[tuple[Cell, str], GateQuestion]:
        return measure_questions(store, run_id, list(brief_results(store, Selection(runs=(run_id,)))), self._rules)

    def _first_result(self, store: Store, run_id: int, questions: Sequence[GateQuestion]) -> GateResult:
        report = build_report(store, run_id, self._config.phrases, scoring=SCORING)
        for cell, tally in load_tallies(store, Selection((run_id,))).items():  # a report has no figures without labels
            report.figures.append(figure(cell, tally, task_of(cell.condition).metrics[0], SCORING))
        result = GateResult(self._name, report, [*_faults(store, report), *_thin_retrieval(store, run_id)], self._notes)
        result.notes += skip_notes(report.scorecard.skips if report.scorecard else ())
        must_pass = self._experiment.must_pass.items()
        result.required = [one for one in questions if any(_has_tag(one.tags, *wanted) for wanted in must_pass)]
        if self._baseline is None:
            return result
        by_task = quality_measures(store, run_id, {task_of(one.cell.condition) for one in report.figures})
        measures = {name: measure for of_task in by_task.values() for name, measure in of_task.items()}
        check = result.check = gate.check(self._baseline, questions, measures)
        if report.run.answered < report.run.total:  # the questions that seem to be removed may only have failed
            check.removed = []
            check.too_few_paired = []
        result.faults += _comparison_faults(check)
        if not (check.tests or result.faults):
            result.faults.append(f"Nothing in {self._experiment.baseline} could be compared. Update the baseline.")
        if any(test.changes for test in check.tests) and {row.rules for row in self._baseline} != {self._rules}:
            result.notes.append(
                "The baseline was scored with different rules, so a change may come from the scoring. "
                "To rule that out, update the baseline with the unchanged application."
            )
        return result

    def _to_recheck(self) -> list[GateQuestion]:
        required = [one for one in self.result.required if set(one.values_of(one.main_metric)) - {1}]
        changed = self.result.check.to_recheck() if self.result.check else []
        return list(dict.fromkeys([*required, *changed]))

    def _recheck(
        self,
        store: Store,
        questions: Mapping[tuple[Cell, str], GateQuestion],
        doubtful: Sequence[GateQuestion],
        repeats: range,
        say: Say,
    ) -> Iterator[Execution]:
        """Ask again in a temporary run, so that the extra answers do not distort the figures of the gate's run."""
        run_id = self.result.report.run.id
        result_ids = [result_id for question in doubtful for result_id in question.result_ids]
        execution = start_again(store, run_id, result_ids, repeats, self._config, say)
        try:
            yield execution
            for place, asked_again in self._measure(store, execution.run_id).items():
                questions[place].answers += asked_again.answers
            recheck = runs.get_run(store, execution.run_id)
            if unanswered := recheck.total - recheck.answered:
                fault = f"When changed questions were asked again, {plural(unanswered, 'request')} got no answer."
                self.result.faults.append(f"{fault} {recheck.remark}".strip())
        finally:
            runs.delete_run(store, execution.run_id)

    def _finish(self, store: Store, questions: Sequence[GateQuestion]) -> None:
        result = self.result
        path = self._experiment.baseline
        if self._update and path and result.passed:
            result.notes += _dropped_metrics(path, questions)
            write_baseline(path, [question.row for question in questions])
            result.updated = path
        elif self._update and path:
            result.notes.append(f"The baseline {path} was not updated, because this run did not pass.")
        tests = result.check.tests if result.check else []
        worse = [change.question.result_ids[0] for test in tests for change in test.got_worse[:_MOST_EXAMPLES_A_METRIC]]
        result.examples = {example.id: example for example in load_results(store, list(dict.fromkeys(worse)))}


def plan_gates(store: Store, names: Sequence[str], config: Config, update: bool) -> list[Gate]:
    """Prepare the gates of the named experiments, or of all experiments if no name is given."""
    if not config.experiments:
        raise WorkbenchError(f"No {PROJECT_FILE} here has an experiment. `rgb-workbench init` writes one from a run.")
    return [Gate(store, name, config, update) for name in dict.fromkeys(names or config.experiments)]
