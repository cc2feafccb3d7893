"""Writing a project file from a run, with copies of the files that the run read."""

import re
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from workbench.analysis.gate_questions import measure_questions
from workbench.config import PROJECT_FILE, Config, Endpoint, PhraseSettings, WebApplication, editing, read_toml
from workbench.datasets.loading import is_built_in, list_datasets, load_dataset
from workbench.datasets.reading.columns import ReadOptions
from workbench.engine.planning.perturbing import USUAL_NOISE
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.options import run_options
from workbench.providers import PROVIDERS, model_id_of
from workbench.records import Outcome, RunSpec
from workbench.secrecy import url_with_secrets_replaced, with_secrets_replaced
from workbench.store.answer_edits import count_corrected_samples, original_sample
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.prompts import run_prompts
from workbench.store.results import BriefResult, brief_results, results_of
from workbench.store.runs import Run, get_run
from workbench.store.selection import Selection
from workbench.suites import assess, scorer_version
from workbench.suites.judge_questions import questions_of_run
from workbench.suites.perturbations import PLAIN_REPEAT
from workbench.suites.prompts import BUILT_IN
from workbench.text import listed, to_json
from workbench.transfer.baselines import write_baseline
from workbench.transfer.prompts import prompt_toml

_FOLDER = Path("eval")


def _copy(content: bytes, name: str) -> str:
    path = _FOLDER / name
    if path.exists() and path.read_bytes() != content:
        raise WorkbenchError(f"{path} already exists with different content. Move it away first.")
    write_file(path, content)
    return path.as_posix()


def _data_options(spec: RunSpec) -> dict[str, Any]:
    if is_built_in(spec.data):
        return {"data": spec.data}
    dataset = load_dataset(spec.data, ReadOptions(**spec.reading))
    named = list_datasets().get(spec.data)
    source = named.path if named else Path(dataset.source)
    reading = {name: value for name, value in asdict(dataset.options).items() if value}
    return {"data": _copy(source.read_bytes(), source.name), **reading}


def _prompt_names(store: Store, run_id: int) -> list[str]:
    """Return the run's prompts for the project file, copying those that are not built in.

    A copy keeps its name, because the baseline may refer to it.
    """
    names = []
    for title, prompt in run_prompts(store, run_id).items():
        if BUILT_IN.get(prompt.name) == prompt:
            names.append(prompt.name)
        else:
            text = f"name = {to_json(prompt.name)}\n{prompt_toml(prompt)}"
            names.append(_copy(text.encode(), re.sub(r"\W+", "-", title) + "-prompt.toml"))
    return names


class SecretVariables:
    """A helper that replaces the secrets in an application's or endpoint's settings by variable references."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        """The secrets that were replaced, by the names of their variables."""
        self._places: dict[str, str] = {}

    def _reference(self, owner: str, path: tuple[str, ...], value: str) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{path[-1]}".upper())
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in names if self.values.setdefault(name, value) == value)
        self._places[name] = ".".join(path)
        return f"${{{name}}}"

    def table_of(self, owner: str, settings: WebApplication | Endpoint) -> dict[str, Any]:
        """Return the settings as a table that is safe to commit."""
        table = as_table(settings)
        reference = partial(self._reference, owner)
        for key in table.keys() & {"url", "base_url"}:
            table[key] = url_with_secrets_replaced(table[key], reference, (key,))
        for key in ("headers", "query", "body", "parameters"):
            if key in table:
                table[key] = with_secrets_replaced(table[key], (key,), reference)
        return table

    def advice(self) -> str:
        """Return a sentence that says which variables must now be set, or nothing if there are none."""
        if not self.values:
            return ""
        variables = listed([f"{name} (for {place})" for name, place in self._places.items()])
        return f" Values that may be secret were left out. In the environment or in .env, set {variables}."


def as_table(record: Any) -> dict[str, Any]:
    """Return the settings that are not at their defaults."""
    table = {}
    for setting in fields(record):
        value = getattr(record, setting.name)
        if setting.name not in ("untrusted", "from_project") and value not in (setting.default, {}):
            table[setting.name] = list(value) if isinstance(value, tuple) else value
    return table


def _tables_used(spec: RunSpec, config: Config, secrets: SecretVariables) -> dict[str, dict[str, Any]]:
    """Return the parts of the user's config that the run uses, by section and name."""
    scorers = {name: config.scorers[name] for name in spec.scorers if name in config.scorers}
    models = list(filter(None, (*spec.models, spec.judge, spec.writer, *(scorer.model for scorer in scorers.values()))))
    ids = [model_id_of(model, config) for model in models]
    return {
        "perturbations": {
            name: as_table(one) for name, one in config.perturbations.items() if {name, "all"} & set(spec.perturb)
        },
        "applications": {
            name: secrets.table_of(name, one)
            for name, one in config.applications.items()
            if f"app:{name}" in ids and not one.from_project
        },
        "endpoints": {
            name: secrets.table_of(name, endpoint)
            for name, endpoint in config.endpoints.items()
            if name not in PROVIDERS
            and not endpoint.from_project
            and any(model.startswith(f"{name}:") for model in ids)
        },
        "models": {
            name: {"model": one.model, **one.parameters} for name, one in config.models.items() if name in models
        },
        "prices": {name: as_table(price) for name, price in config.prices.items() if name in ids},
        "scorers": {name: as_table(scorer) for name, scorer in scorers.items()},
    }


def _unused_baseline_path(name: str, config: Config) -> Path:
    taken = {experiment.baseline.resolve() for experiment in config.experiments.values() if experiment.baseline}
    stems = chain([name], (f"{name}-{number}" for number in count(2)))
    paths = (_FOLDER / f"{stem}-baseline.jsonl" for stem in stems)
    return next(path for path in paths if not path.exists() and path.resolve() not in taken)


def _why_no_baseline(store: Store, run: Run) -> str | None:
    if run.answered < run.total or run.saved:
        return "some of the run's requests have no answer"
    if (run.spec.judge or run.spec.scorers) and count_corrected_samples(store, run.id):
        return "the run's judge or scorers saw expected answers that are corrected only in your database"
    return None


def _scored_as_on_any_machine(store: Store, run: Run, phrases: PhraseSettings) -> Iterator[BriefResult]:
    """Rescore the run as a gate would: with the current rules, the file's answers, and only the run's own judge."""
    every_result = brief_results(store, Selection(runs=(run.id,)))
    briefs = [brief for brief in every_result if brief.cell.condition.perturbation != PLAIN_REPEAT.name]
    for brief, result in zip(briefs, results_of(store, [brief.id for brief in briefs]), strict=True):
        assessment = assess(result.attempt._replace(sample=original_sample(store, result.id)), phrases)
        opinions = assessment.opinions
        judged = brief.opinions and brief.opinions.by(f"judge:{run.spec.judge}")
        if judged and run.spec.judge and (opinions.borderline or not run.spec.borderline):
            asked = questions_of_run(run.spec)(brief.cell.condition)
            opinions = opinions.judged(run.spec.judge, Outcome(**{name: getattr(judged, name) for name in asked}))
        scores = {name: value for name, value in brief.scores.items() if name in run.spec.scorers}
        scores |= {scorer.name: score.value for scorer, score in assessment.scores.items()}
        yield brief._replace(opinions=opinions, scores=scores)


def _as_gate_run(store: Store, run: Run) -> Run:
    """Describe a stress run as an ordinary one with the same tests, since a gate makes its own repeats."""
    if not run.spec.stress:
        return run
    cells = [stored.cell for stored in cells_of_run(store, run.id)]
    tests = dict.fromkeys(
        cell.condition.perturbation for cell in cells if cell.condition.perturbation not in (None, PLAIN_REPEAT.name)
    )
    models_with = {test: {cell.arm.model for cell in cells if cell.condition.perturbation == test} for test in tests}
    is_even = all(models == set(run.spec.models) for models in models_with.values())
    perturb = tuple(map(str, tests)) if is_even else ("all",)
    return replace(
        run,
        spec=replace(run.spec, stress=False, perturb=perturb, tasks=run.tasks, noise=run.spec.noise or (USUAL_NOISE,)),
    )


def write_project(store: Store, run_id: int | None, config: Config) -> str:
    """Add the run to the project file as an experiment, with the run as its baseline. Return a message for the user."""
    run = get_run(store, run_id)
    if run.kind in ("import", "optimize"):
        raise WorkbenchError(f"Run {run.id} is an import or a search for a prompt, so a gate cannot run it again.")
    name = re.sub(r"\W+", "-", run.spec.name).strip("-") or "main"
    if PROJECT_FILE.exists() and name in read_toml(PROJECT_FILE).get("experiments", {}):
        raise WorkbenchError(f"{PROJECT_FILE} already has [experiments.{name}]. Give the run another name first.")

    run = _as_gate_run(store, run)
    options = {
        key: value
        for key, value in run.spec.options().items()
        if key not in ("name", "prompts", "fresh", "unseen", "until_decided")
    }
    options |= _data_options(run.spec)
    if (prompts := _prompt_names(store, run.id)) != ["default"]:
        options["prompts"] = prompts
    if "vary" in options:
        options["vary"] = run_options()["vary"].texts(options["vary"])
    baseline = _unused_baseline_path(name, config)
    options["baseline"] = baseline.as_posix()
    obstacle = _why_no_baseline(store, run)
    if not obstacle:
        results = list(_scored_as_on_any_machine(store, run, config.phrases))
        questions = measure_questions(store, run.id, results, scorer_version(config.phrases))
        write_baseline(baseline, [question.row for question in questions.values()])

    secrets = SecretVariables()
    with editing(PROJECT_FILE) as project:
        for section, tables in (_tables_used(run.spec, config, secrets) | {"experiments": {name: options}}).items():
            for key, table in tables.items():
                project.setdefault(section, {}).setdefault(key, table)
        if config.phrases != PhraseSettings():
            project.setdefault("phrases", as_table(config.phrases))
    about_baseline = f"Its baseline is run {run.id}, without your labels and corrections."
    if obstacle:
        about_baseline = (
            f"It has no baseline yet, because {obstacle}. `rgb-workbench gate --update-baseline` writes one."
        )
    return (
        f"Wrote [experiments.{name}] in {PROJECT_FILE}, and its files in {_FOLDER}/. {about_baseline}{secrets.advice()}"
    )
