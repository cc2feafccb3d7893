"""Turning a run's description into its requests. Everything is checked here, before anything is sent."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any

from workbench.analysis.baseline import check_targets
from workbench.axes import Settings, axis_named
from workbench.config import Config
from workbench.datasets.holding_back import HELD_BACK, samples_in_part, wording_of
from workbench.datasets.loading import Dataset, is_built_in, load_dataset
from workbench.datasets.reading.columns import ReadOptions
from workbench.engine.planning.noise_rates import drop_equivalent_rates
from workbench.engine.planning.output_limits import request_parameters
from workbench.engine.planning.perturbing import Falsifier, chosen_perturbations, conditions_to_perturb, generator_for
from workbench.errors import WorkbenchError
from workbench.providers import is_application, model_id_of, provider_for
from workbench.providers.pricing import Pricing
from workbench.records import Arm, Condition, Document, Edit, Messages, Prompt, RunSpec, Sample
from workbench.secrecy import is_credential, is_word, with_secrets_replaced
from workbench.store.database import Store
from workbench.store.prompts import questions_used_to_choose
from workbench.store.questions import StoredQuestion
from workbench.suites import TASKS, conditions_for, is_own_retrieval, rgb, task_named, task_of
from workbench.suites.perturbations import PLAIN_REPEAT
from workbench.suites.perturbations.base import Original, Perturbation
from workbench.suites.prompts import render
from workbench.suites.task import MeanMetric
from workbench.text import digest, encodable, listed
from workbench.transfer.prompts import load_prompt

_NEEDS_PLANTED = 'an application that accepts extra documents: {planted} in its body, or a parameter "planted"'


@dataclass(frozen=True, slots=True)
class Question:
    """A sample under one condition: the same documents for every arm and repeat."""

    sample: Sample
    condition: Condition
    documents: tuple[Document, ...]
    messages: tuple[Messages, ...]
    """The rendered messages for each prompt. They are empty if the sample cannot take the condition's perturbation."""
    edit: Edit | None = None
    """What the perturbation changed. It is None for a clean question, and for one that waits for the writer."""


@dataclass(frozen=True)
class Plan:
    """A validated run. Every arm is asked every question, under every condition that the sample supports."""

    spec: RunSpec
    dataset: Dataset
    prompts: tuple[Prompt, ...]
    arms: tuple[Arm, ...]
    """The arms, with their prompts named as in the spec."""
    conditions: tuple[Condition, ...]
    only: tuple[Sample, ...] | None = None
    """The samples to use instead of the whole dataset."""
    notes: tuple[str, ...] = ()
    question_only: tuple[str, ...] = ()
    """The applications that get no documents, and do their own retrieval."""
    warnings: tuple[str, ...] = ()
    """The notes that the user should confirm before anything is sent."""
    uses_corrections: bool = True
    """Whether the expected answers that the user corrected in this database replace those of the file."""

    perturbations: Mapping[str, Perturbation] = field(default_factory=dict)
    takes_planted: tuple[str, ...] = ()
    """The applications that accept extra documents."""

    def asks(self, arm: Arm, condition: Condition) -> bool:
        """Return whether the arm runs under the condition, unless it `lacks` something.

        Applications that do their own retrieval have separate conditions, which replace those with a noise rate.
        """
        if arm.model in self.question_only:
            return condition.noise is None
        return not is_own_retrieval(condition)

    def lacks(self, arm: Arm, condition: Condition, edit: Edit | None = None) -> str | None:
        """Return what the condition's perturbation needs before it can run on this arm, or None if it can run."""
        perturbation = self.perturbations.get(condition.perturbation or "")
        if perturbation is None:
            return None
        if perturbation.writer_prompt and not self.spec.writer:
            return "a model to write the questions (--writer)"
        if condition.passages or not (perturbation.changes_documents or (edit and edit.planted)):
            return None
        if arm.model not in self.question_only:
            return "data with documents"
        if perturbation.changes_documents and not perturbation.can_be_planted:
            return "a model that is given the documents, and does not retrieve them for itself"
        return None if arm.model in self.takes_planted else _NEEDS_PLANTED

    def sends(self, arm: Arm, question: Question) -> bool:
        condition = question.condition
        return bool(question.messages) and self.asks(arm, condition) and not self.lacks(arm, condition, question.edit)

    def repeats_of(self, condition: Condition) -> range:
        """Return the repeat numbers. The plain repeat takes the second, so that it cannot reuse the clean response."""
        return range(2, 3) if condition.perturbation == PLAIN_REPEAT.name else range(1, self.spec.repeats + 1)

    @property
    def samples(self) -> Iterable[Sample]:
        return self.dataset if self.only is None else self.only

    def prompt_index(self, arm: Arm) -> int:
        """Return the index of the arm's prompt in `prompts`, and in a question's `messages`."""
        return self.spec.prompts.index(arm.prompt)

    def parameters(self, arm: Arm, condition: Condition) -> dict[str, Any]:
        return request_parameters(arm, TASKS[condition.task].max_tokens)

    def cell_key(self, arm: Arm, condition: Condition) -> str:
        """Return a hash that is equal for cells that would make the same requests.

        Databases hold these keys, so the text that is hashed must never change.
        """
        prompt = self.prompts[self.prompt_index(arm)]

        other_factors = dict(condition.factors)
        correct = other_factors.pop("correct", 0.0)
        seed = other_factors.pop("seed", None)
        other_factors.pop("passages", None)
        data_part = (
            f"('{self.dataset.name}', {self.dataset.fingerprint}, '{condition.task}', "
            f"{condition.noise}, {condition.passages}, {correct}, {seed})"
        )

        other_parameters = self.parameters(arm, condition)
        entries = []
        for name in ("max_tokens", "temperature"):
            if name in other_parameters:
                entries.append(f"'{name}': {other_parameters.pop(name)}")
        parameters_part = "{" + ", ".join(entries) + "}"

        parts = [arm.model, prompt.name, prompt.body, data_part, parameters_part]
        if other_factors or other_parameters or arm.alias_of:
            parts.append(json.dumps([other_factors, other_parameters, arm.alias_of], sort_keys=True))
        return digest(*parts)

    @cached_property
    def _measures_retrieval(self) -> bool:
        """Whether retrieval is measured.

        That needs an application, and a dataset that is not built in: no application retrieves from a built-in
        dataset's web snippets.
        """
        return any(is_application(arm.model_id) for arm in self.arms) and not is_built_in(self.dataset.source)

    def question(self, sample: Sample, condition: Condition) -> Question:
        documents = TASKS[condition.task].documents(sample, condition) if condition.passages else ()
        if sample.document_ids:
            documents = tuple(replace(document, id=sample.document_ids.get(document.text)) for document in documents)
        if sample.gold_passages and not self._measures_retrieval:
            sample = replace(sample, gold_passages=())
        messages = tuple(render(prompt, sample, condition, documents) for prompt in self.prompts)
        return Question(sample, condition, documents, messages)

    @cached_property
    def _falsifier(self) -> Falsifier:
        return Falsifier(self.dataset)

    def perturbed(
        self, clean: Question, condition: Condition, original: Sample, written: str | None = None
    ) -> Question:
        """Apply the condition's perturbation. `original` is the sample with its gold passages, as its file gave it."""
        perturbation = self.perturbations[condition.perturbation or ""]
        if perturbation.writer_prompt and written is None:
            return replace(clean, condition=condition)
        generator = generator_for(original, condition)
        given = Original(original, clean.documents, generator, self._falsifier.false_version, written or "")
        changed = perturbation.apply(given)
        if changed is None:
            return replace(clean, condition=condition, messages=())
        sample = replace(clean.sample, fake_answer=changed.false_answer) if changed.false_answer else clean.sample
        documents = clean.documents if changed.documents is None else changed.documents
        as_sent = replace(sample, question=changed.edit.question or sample.question)
        messages = tuple(render(prompt, as_sent, condition, documents) for prompt in self.prompts)
        return Question(sample, condition, documents, messages, changed.edit)

    def _is_asked(self, sample: Sample, condition: Condition) -> bool:
        if condition.task not in sample.tasks:
            return False
        if is_own_retrieval(condition) and TASKS[condition.task].wants_rejection:
            return sample.unanswerable
        return True

    def _within_limit(self) -> Iterator[tuple[Sample, list[Condition]]]:
        """Yield each sample that is asked, with its conditions. The limit counts the samples of each condition."""
        counts: Counter[Condition] = Counter()
        limit = self.spec.limit or math.inf
        runnable = [one for one in self.conditions if not one.perturbation or self.can_run(one)]
        for sample in self.samples:
            if asked := [one for one in runnable if self._is_asked(sample, one) and counts[one] < limit]:
                counts.update(asked)
                yield sample, asked
            if all(counts[condition] >= limit for condition in runnable):
                return

    def asked_samples(self) -> list[Sample]:
        return [sample for sample, _ in self._within_limit()]

    def questions(self) -> Iterator[Question]:
        """Yield the questions sample by sample, which reads the data once. They are sent in another order.

        A run that may stop early takes the samples in a seeded random order, since files are often sorted by topic.
        """
        chosen: Iterable[tuple[Sample, list[Condition]]] = self._within_limit()
        if self.spec.until_decided:
            chosen = sorted(chosen, key=lambda item: digest("order", str(self.spec.value("seed")), item[0].key))
        for sample, conditions in chosen:
            clean = cache(partial(self.question, sample))
            for condition in conditions:
                yield (
                    self.perturbed(clean(condition.clean), condition, sample)
                    if condition.perturbation
                    else clean(condition)
                )

    def can_run(self, condition: Condition) -> bool:
        return any(self.asks(arm, condition) and not self.lacks(arm, condition) for arm in self.arms)


def check_models(spec: RunSpec, config: Config) -> None:
    """Raise WorkbenchError if a model or the judge is not set up, or if --max-cost needs an unknown price."""
    names = list(spec.models)
    names += filter(None, (spec.judge, spec.writer))
    names += [
        config.scorers[name].model for name in spec.scorers if name in config.scorers and config.scorers[name].rubric
    ]
    for name in names:
        model = model_id_of(name, config)
        provider = provider_for(model, config)
        provider.check()
        provider.confirm_variables()
        needs_price = spec.max_cost is not None and not provider.states_cost
        if needs_price and Pricing(model, provider, config).price() is None:
            raise WorkbenchError(
                f"The price of {model} is unknown, so --max-cost cannot limit it. "
                f'Add [prices."{model}"] to the config file, or drop --max-cost.'
            )


def arms_of(spec: RunSpec, config: Config) -> tuple[Arm, ...]:
    """Return every combination of model, prompt and swept parameters.

    A swept value overrides the run's own, which overrides a named model's.
    """
    swept = {name: values for name, values in spec.vary.items() if axis_named(name).of_model}
    arms = []
    for model, prompt, *swept_values in product(spec.models, spec.prompts, *swept.values()):
        named = config.models.get(model)
        parameters = dict(named.parameters) if named else {}
        parameters.update(spec.parameters)
        parameters.update(zip(swept, swept_values, strict=True))
        arms.append(Arm(model, prompt, Settings(parameters), alias_of=named.model if named else None))
    return tuple(arms)


def _load_prompts(store: Store, spec: RunSpec) -> tuple[Prompt, ...]:
    prompts = tuple(load_prompt(name, store) for name in spec.prompts)
    distinct = {(prompt.name, prompt.body) for prompt in prompts}
    if len(distinct) < len(prompts):
        raise WorkbenchError("Two of the prompts are identical. Give different prompts.")
    return prompts


def _repeats_another_task(condition: Condition) -> bool:
    """Return whether this is a noise-only task run closed-book, which would repeat another task's questions."""
    return bool(condition.closed_book and TASKS[condition.task].fixed_noise)


def _paper_conditions(spec: RunSpec, dataset: Dataset) -> list[Condition]:
    """Return the conditions of the paper's tasks that the dataset supports.

    A task whose table has a closed-book column also gets a closed-book condition.
    """
    tasks = [task for task in rgb.TASKS if task.name in (spec.tasks or dataset.tasks)]
    for task in tasks or [rgb.NOISE]:
        dataset.require(task.name)
    conditions = []
    for task in tasks:
        conditions += conditions_for(task.name, spec)
        if any(column.closed_book for column in task.columns):
            conditions.append(Condition.of(task.name, task.noise_rates[0], passages=0))
    return list(dict.fromkeys(conditions))


def without_seen(samples: Iterable[Sample], seen: Sequence[StoredQuestion]) -> tuple[Sample, ...]:
    """Leave out the samples that ask one of these questions. In a conversation, the earlier turns must match too."""
    keys = {question.key for question in seen}
    wordings = {wording_of(question.text) for question in seen} - {""}
    return tuple(
        sample
        for sample in samples
        if sample.key not in keys and (sample.history or wording_of(sample.question) not in wordings)
    )


def _unseen_samples(store: Store, plan: Plan) -> tuple[Sample, ...]:
    """Return the samples that played no part in choosing the run's last prompt."""
    *rivals, chosen = plan.prompts
    seen = questions_used_to_choose(store, chosen, rivals, plan.spec.models)
    tasks = {condition.task for condition in plan.conditions}
    unseen = without_seen((sample for sample in plan.samples if tasks & set(sample.tasks)), seen)
    which = "held-back question" if plan.spec.part == HELD_BACK else "question"
    if not unseen:
        advice = "Use more data" if plan.spec.part else "Use more data, and try prompts with --part development"
        raise WorkbenchError(
            f"Every {which} of {plan.dataset.name} has been used to try prompts, so no unseen sample is left. {advice}."
        )
    untested = sorted(tasks.difference(*(sample.tasks for sample in unseen)))
    if rivals and untested:
        raise WorkbenchError(
            f"{plan.dataset.name} has no unseen {which} for {listed(untested)}, so a loss there would go unnoticed. "
            "Use more data, or choose only the other tasks."
        )
    return unseen


def _conditions_of(chosen_tasks: list[str], spec: RunSpec, dataset: Dataset) -> list[Condition]:
    """Return the conditions of the chosen tasks, or of all the dataset's tasks if none is chosen."""
    if spec.paper:
        return _paper_conditions(spec, dataset)
    for task in chosen_tasks:
        dataset.require(task)
    conditions: list[Condition] = []
    for task in chosen_tasks or dataset.tasks:
        conditions.extend(conditions_for(task, spec))
    if chosen_tasks:
        return conditions
    distinct = [condition for condition in conditions if not _repeats_another_task(condition)]
    return distinct or conditions


def _with_stress_tests(
    conditions: list[Condition], spec: RunSpec, dataset: Dataset, perturbations: Mapping[str, Perturbation]
) -> list[Condition]:
    """Add the conditions of the stress tests and of their clean requests. A stress run has no others."""
    clean = conditions_to_perturb(spec, dataset.tasks)
    perturbed = [
        condition.perturbed(name, spec.writer if perturbation.writer_prompt else None)
        for condition in clean
        for name, perturbation in perturbations.items()
    ]
    return list(dict.fromkeys([*([] if spec.stress else conditions), *clean, *perturbed]))


def _check_targets_and_sweeps(spec: RunSpec, conditions: list[Condition]) -> None:
    tasks = list(dict.fromkeys(condition.task for condition in conditions))
    scorer_metrics = [MeanMetric(name, is_rate=False) for name in spec.scorers]
    check_targets(spec.targets, map(task_of, conditions), scorer_metrics)
    for name in spec.vary:
        has_effect = axis_named(name).of_model or any(name in TASKS[task].factors for task in tasks)
        if not has_effect:
            raise WorkbenchError(f"--vary {name}: this setting has no effect on {', '.join(tasks)}.")


def _refuse_credentials_as_parameters(spec: RunSpec, config: Config) -> None:
    """Raise if a parameter looks like a credential, because a run's parameters are stored and shown."""

    def refuse(path: tuple[str, ...], value: str) -> str:
        if is_credential(path) and not is_word(value):
            raise WorkbenchError(
                f'The parameter "{path[1]}" looks like a credential, and the parameters of a run are stored and shown. '
                'Put it in the application\'s "parameters" instead, as "${NAME}" with the value in that variable.'
            )
        return value

    for arm in arms_of(spec, config):
        if is_application(arm.model_id):
            with_secrets_replaced(arm.parameters, ("parameters",), refuse)


def make_plan(store: Store, spec: RunSpec, config: Config, dataset: Dataset | None = None) -> Plan:
    """Load and check a run's prompts, data and conditions. `dataset` is the spec's, if it is loaded already."""
    chosen_tasks = [task_named(name).name for name in dict.fromkeys(spec.tasks)]
    if spec.borderline and not spec.judge:
        raise WorkbenchError("--borderline chooses which responses a judge gets, so it needs --judge too.")
    prompts = _load_prompts(store, spec)
    dataset = dataset or load_dataset(spec.data, ReadOptions(**spec.reading))
    conditions = _conditions_of(chosen_tasks, spec, dataset)
    conditions, notes = drop_equivalent_rates(conditions, dataset, keep_all=bool(spec.noise) or spec.paper)
    if (
        spec.paper
        and not spec.tasks
        and (lacking := [task.name for task in rgb.TASKS if task.name not in dataset.tasks])
    ):
        notes = [*notes, f"{dataset.name} has no samples for {listed(lacking)}, so those tables stay empty."]
    if perturbations := chosen_perturbations(spec, config):
        conditions = _with_stress_tests(conditions, spec, dataset, perturbations)
        notes = [] if spec.stress else notes
    _check_targets_and_sweeps(spec, conditions)
    _refuse_credentials_as_parameters(spec, config)
    models = tuple(dict.fromkeys(encodable(model) for model in spec.models))
    spec = replace(spec, data=dataset.source, models=models)
    plan = Plan(
        spec,
        dataset,
        prompts,
        arms_of(spec, config),
        tuple(conditions),
        notes=(*dataset.notes, *notes),
        perturbations=perturbations,
    )
    if spec.part:
        plan = replace(plan, only=samples_in_part(dataset, spec.part))
    if spec.unseen:
        plan = replace(plan, only=_unseen_samples(store, plan))
    if plan.only is not None and not plan.asked_samples():
        raise WorkbenchError(f"{dataset.name} has too few questions for these tasks to hold any back.")
    return plan
